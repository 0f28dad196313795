# From an address to names and lines.
if COMMAND
libreport_a_SOURCES += \
	record/packed.c record/packed.h \
	symbols/addresses.c symbols/addresses.h \
	symbols/code_names.c symbols/code_names.h \
	symbols/disassemble.c symbols/disassemble.h \
	symbols/dwarf/dwarf_ahead.c symbols/dwarf/dwarf_ahead.h \
	symbols/dwarf/dwarf_file.c symbols/dwarf/dwarf_file.h \
	symbols/dwarf/dwarf_lines.c symbols/dwarf/dwarf_lines.h \
	symbols/dwarf/dwarf_names.c symbols/dwarf/dwarf_names.h \
	symbols/dwarf/dwarf_reader.c symbols/dwarf/dwarf_reader.h \
	symbols/dwarf/dwarf_spans.c symbols/dwarf/dwarf_spans.h \
	symbols/dwarf/dwarf_units.c symbols/dwarf/dwarf_units.h \
	symbols/dwarf/source_dwarf.c \
	symbols/files/build_id.c symbols/files/build_id.h \
	symbols/files/debug_file.c symbols/files/debug_file.h \
	symbols/files/fetch.c symbols/files/fetch.h \
	symbols/files/libbfd.h \
	symbols/files/module_file.c symbols/files/module_file.h \
	symbols/files/moved_files.c symbols/files/moved_files.h \
	symbols/files/name_warnings.c symbols/files/name_warnings.h \
	symbols/files/store.c symbols/files/store.h \
	symbols/files/stored_file.h \
	symbols/files/stored_module.c symbols/files/stored_module.h \
	symbols/files/symbol_path.c symbols/files/symbol_path.h \
	symbols/folded_calls.c symbols/folded_calls.h \
	symbols/listings.c symbols/listings.h \
	symbols/name_cache.c symbols/name_cache.h \
	symbols/namer.c symbols/namer.h \
	symbols/pack_names.c symbols/pack_names.h \
	symbols/packed_answers.c symbols/packed_answers.h \
	symbols/pdb/cursor.h \
	symbols/pdb/dbi.c symbols/pdb/dbi.h \
	symbols/pdb/msf.c symbols/pdb/msf.h \
	symbols/pdb/pdb.h \
	symbols/pdb/pdb_file.c \
	symbols/pdb/pdb_lines.c symbols/pdb/pdb_lines.h \
	symbols/pdb/pdb_reader.c symbols/pdb/pdb_reader.h \
	symbols/pdb/pdb_symbols.c symbols/pdb/pdb_symbols.h \
	symbols/pdb/pdb_types.c symbols/pdb/pdb_types.h \
	symbols/pdb/source_pdb.c \
	symbols/source_match.c symbols/source_match.h \
	symbols/sources/code_map.c symbols/sources/code_map.h \
	symbols/sources/demangle.c symbols/sources/demangle.h \
	symbols/sources/entry_points.c symbols/sources/entry_points.h \
	symbols/sources/fortran_names.c symbols/sources/fortran_names.h \
	symbols/sources/function_ids.c symbols/sources/function_ids.h \
	symbols/sources/source.h \
	symbols/sources/source_coff.c \
	symbols/sources/source_exports.c \
	symbols/sources/source_flow.c symbols/sources/source_flow.h \
	symbols/sources/source_go.c \
	symbols/sources/source_unwind.c \
	symbols/sources/symbol.c symbols/sources/symbol.h \
	symbols/symbols.c symbols/symbols.h
if MINGW
libreport_a_SOURCES += symbols/pdb/demangle_dbghelp.c
else
libreport_a_SOURCES += symbols/pdb/demangle_llvm.c
endif
endif
