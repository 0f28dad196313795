# From an address to names and lines.
if COMMAND
libreport_a_SOURCES += \
	record/packed.c record/packed.h \
	symbols/addresses.c symbols/addresses.h \
	symbols/build_id.c symbols/build_id.h \
	symbols/code_map.c symbols/code_map.h \
	symbols/code_names.c symbols/code_names.h \
	symbols/debug_file.c symbols/debug_file.h \
	symbols/demangle.c symbols/demangle.h \
	symbols/disassemble.c symbols/disassemble.h \
	symbols/dwarf_file.c symbols/dwarf_file.h \
	symbols/dwarf_lines.c symbols/dwarf_lines.h \
	symbols/dwarf_names.c symbols/dwarf_names.h \
	symbols/dwarf_reader.c symbols/dwarf_reader.h \
	symbols/dwarf_spans.c symbols/dwarf_spans.h \
	symbols/entry_points.c symbols/entry_points.h \
	symbols/fetch.c symbols/fetch.h \
	symbols/function_ids.c symbols/function_ids.h \
	symbols/libbfd.h \
	symbols/listings.c symbols/listings.h \
	symbols/module_file.c symbols/module_file.h \
	symbols/msf.c symbols/msf.h \
	symbols/moved_files.c symbols/moved_files.h \
	symbols/name_cache.c symbols/name_cache.h \
	symbols/namer.c symbols/namer.h \
	symbols/pack_names.c symbols/pack_names.h \
	symbols/packed_answers.c symbols/packed_answers.h \
	symbols/pdb.h \
	symbols/pdb_file.c \
	symbols/source.h \
	symbols/source_coff.c \
	symbols/source_dwarf.c \
	symbols/source_exports.c \
	symbols/source_flow.c \
	symbols/source_pdb.c \
	symbols/source_unwind.c \
	symbols/store.c symbols/store.h \
	symbols/stored_file.h \
	symbols/stored_module.c symbols/stored_module.h \
	symbols/symbol.c symbols/symbol.h \
	symbols/symbol_path.c symbols/symbol_path.h \
	symbols/symbols.c symbols/symbols.h
if MINGW
libreport_a_SOURCES += symbols/pdb_dbghelp.c
else
libreport_a_SOURCES += \
	symbols/llvm_tools.c symbols/llvm_tools.h \
	symbols/pdb_labels.c symbols/pdb_labels.h \
	symbols/pdb_llvm.c \
	symbols/pdb_repair.c symbols/pdb_repair.h
endif
endif
