# The fuzzers, which only scripts/fuzz builds. What stand_ins.c defines stays out of the libraries.
EXTRA_DIST += tests/fuzz/seeds.py tests/fuzz/seed_code.c tests/fuzz/seed_library.def
EXTRA_DIST += tests/fuzz/seed_go.c

if COMMAND
EXTRA_PROGRAMS = fuzz-implib fuzz-pdb fuzz-pe fuzz-recording fuzz-settings fuzz-unwind
fuzz_with_report = tests/fuzz/fuzz.h tests/fuzz/stand_ins.c
fuzz_report_libs = libreport.a libshared.a $(BFD_LIBS) -lz -lm

fuzz_implib_SOURCES = tests/fuzz/implib.c
fuzz_implib_LDADD = libimplib.a libshared.a
fuzz_pdb_SOURCES = tests/fuzz/pdb.c $(fuzz_with_report)
fuzz_pdb_LDADD = $(fuzz_report_libs)
fuzz_pe_SOURCES = tests/fuzz/pe.c $(fuzz_with_report)
fuzz_pe_LDADD = $(fuzz_report_libs)
fuzz_recording_SOURCES = tests/fuzz/recording.c $(fuzz_with_report)
fuzz_recording_LDADD = $(fuzz_report_libs)
fuzz_settings_SOURCES = tests/fuzz/settings.c
fuzz_settings_LDADD = libshared.a
fuzz_unwind_SOURCES = tests/fuzz/unwind.c
fuzz_unwind_LDADD = libshared.a
endif
