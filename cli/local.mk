# The tickprof command.
noinst_LIBRARIES += libimplib.a
libimplib_a_SOURCES = \
	dllhook/implib/imports.c dllhook/implib/implib.h dllhook/implib/imports.h \
	dllhook/implib/archive.c dllhook/implib/archive.h \
	dllhook/implib/read_dll.c \
	dllhook/implib/read_library.c \
	dllhook/implib/object.c dllhook/implib/object.h \
	dllhook/implib/write.c

if COMMAND
noinst_LIBRARIES += libreport.a
libreport_a_SOURCES = \
	symbols/source_unwind.c \
	report/export/callgrind.c \
	report/model/checks.c \
	report/model/checks.h \
	symbols/code_map.c \
	symbols/code_map.h \
	symbols/source_coff.c \
	symbols/debug_file.c \
	symbols/debug_file.h \
	symbols/dwarf_reader.c \
	symbols/dwarf_reader.h \
	report/model/comparison.c \
	report/model/comparison.h \
	report/views/diff_report.c \
	support/escape.c \
	support/escape.h \
	symbols/source_exports.c \
	report/model/selection.c \
	report/model/selection.h \
	report/export/folded.c \
	report/views/views.h \
	report/export/frames.c \
	report/export/frames.h \
	report/export/gmon.c \
	report/export/gprof_input.c \
	report/views/text_table.c \
	report/views/text_table.h \
	report/views/heading.c \
	report/views/heading.h \
	host/host.h \
	symbols/source_dwarf.c \
	symbols/source_dwarf.h \
	report/model/read.c \
	report/model/read.h \
	support/json.c \
	support/json.h \
	report/views/json_report.c \
	symbols/libbfd.h \
	report/export/output_limits.c \
	report/export/output_limits.h \
	support/message.c \
	support/message.h \
	symbols/module_file.c \
	symbols/module_file.h \
	symbols/demangle.c \
	symbols/demangle.h \
	host/output_files.c \
	host/output_files.h \
	symbols/pdb.h \
	symbols/pdb_file.c \
	symbols/source_pdb.c \
	symbols/source_pdb.h \
	report/model/phase_sums.c \
	report/model/phase_sums.h \
	report/export/pprof.c \
	report/model/profile.c \
	report/model/profile.h \
	report/model/aggregate.c \
	report/model/lookup.h report/model/name.c report/model/lookup.c \
	report/model/callers.c \
	report/model/callers.h \
	report/model/classify.c \
	report/model/classify.h \
	report/model/rows.c \
	report/model/rows.h \
	report/export/speedscope.c \
	symbols/symbol.c \
	symbols/symbol.h \
	support/arena.c \
	support/arena.h \
	support/arena_blocks.c \
	symbols/symbols.c \
	symbols/symbols.h \
	report/views/text_report.c \
	symbols/function_ids.c \
	symbols/function_ids.h \
	report/model/waits.c \
	report/model/waits.h

if MINGW
libreport_a_SOURCES += \
	win/files.c win/inject.c win/nt.c win/size_limit.c \
	host/console_windows.c \
	host/process_windows.c \
	host/command_line_windows.c \
	host/files_windows.c \
	host/windows_shared.h \
	symbols/pdb_dbghelp.c
command_host_libs = -ldbghelp
# As much stack as on Linux: libbfd and its demangler recurse.
tickprof_LDFLAGS = -static -Wl,--stack,8388608
else
libreport_a_SOURCES += host/process_posix.c host/files_posix.c symbols/pdb_llvm.c
endif

bin_PROGRAMS += tickprof
tickprof_SOURCES = \
	cli/attach.c \
	cli/command.c \
	cli/command.h \
	cli/diff.c \
	cli/doctor.c \
	cli/export.c \
	cli/gprof.c \
	cli/implib.c \
	cli/launcher.c \
	cli/launcher.h \
	cli/main.c \
	cli/report.c \
	cli/run.c \
	cli/summary.c \
	cli/summary.h \
	doctor/findings.h
tickprof_LDADD = libimplib.a libreport.a libshared.a $(BFD_LIBS) -lz -lm $(command_host_libs)
endif
