# The tickprof command.
noinst_LIBRARIES += libimplib.a
libimplib_a_SOURCES = \
	dllhook/implib/implib.c dllhook/implib/implib.h dllhook/implib/parts.h \
	dllhook/implib/archive.c dllhook/implib/archive.h \
	dllhook/implib/dll.c \
	dllhook/implib/library.c \
	dllhook/implib/object.c dllhook/implib/object.h \
	dllhook/implib/write.c

if COMMAND
noinst_LIBRARIES += libreport.a
libreport_a_SOURCES = \
	report/bounds.c \
	report/callgrind_export.c \
	report/checks.c \
	report/checks.h \
	report/code_map.c \
	report/code_map.h \
	report/coff.c \
	report/debug_file.c \
	report/debug_file.h \
	report/dwarf.c \
	report/dwarf.h \
	report/comparison.c \
	report/comparison.h \
	report/diff_report.c \
	report/escape.c \
	report/escape.h \
	report/exports.c \
	report/filter.c \
	report/filter.h \
	report/folded_export.c \
	report/formats.h \
	report/frames.c \
	report/frames.h \
	report/gmon_export.c \
	report/gprof_input.c \
	report/grid.c \
	report/grid.h \
	report/heading.c \
	report/heading.h \
	report/host.h \
	report/inlined.c \
	report/inlined.h \
	report/input.c \
	report/input.h \
	report/json.c \
	report/json.h \
	report/json_report.c \
	report/libbfd.h \
	report/limits.c \
	report/limits.h \
	report/message.c \
	report/message.h \
	report/module_file.c \
	report/module_file.h \
	report/names.c \
	report/names.h \
	report/output.c \
	report/output.h \
	report/pdb.h \
	report/pdb_file.c \
	report/pdb_names.c \
	report/pdb_names.h \
	report/phases.c \
	report/phases.h \
	report/pprof_export.c \
	report/profile.c \
	report/profile.h \
	report/profile_add.c \
	report/loader.h report/loader_arcs.c report/loader_places.c \
	report/relatives.c \
	report/relatives.h \
	report/roles.c \
	report/roles.h \
	report/rows.c \
	report/rows.h \
	report/speedscope_export.c \
	report/source.c \
	report/source.h \
	report/store.c \
	report/store.h \
	report/store_arena.c \
	report/symbols.c \
	report/symbols.h \
	report/text_report.c \
	report/unplaced.c \
	report/unplaced.h \
	report/waits.c \
	report/waits.h

if MINGW
libreport_a_SOURCES += \
	win/files.c win/inject.c win/nt.c win/size_limit.c \
	report/host_console_windows.c \
	report/host_launch_windows.c \
	report/host_line_windows.c \
	report/host_windows.c \
	report/host_windows.h \
	report/pdb_dbghelp.c
command_host_libs = -ldbghelp
# As much stack as on Linux: libbfd and its demangler recurse.
tickprof_LDFLAGS = -static -Wl,--stack,8388608
else
libreport_a_SOURCES += report/host_launch_posix.c report/host_posix.c report/pdb_llvm.c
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
	cli/launch.c \
	cli/launch.h \
	cli/main.c \
	cli/report.c \
	cli/run.c \
	cli/summary.c \
	cli/summary.h \
	doctor/findings.h
tickprof_LDADD = libimplib.a libreport.a libshared.a $(BFD_LIBS) -lz -lm $(command_host_libs)
endif
