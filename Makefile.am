AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNINGS)

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md .clang-format .clang-tidy bench docs examples scripts
TESTS =

# Portable code that the runtime and the command share.
shared_sources = \
	base/bytes.h \
	base/dice.c base/dice.h \
	base/memory.h \
	pe/go_table.c pe/go_table.h \
	pe/pe.c pe/pe.h pe/pe_debug.c pe/pe_links.c \
	pe/pe_chains.h \
	pe/exports.h \
	pe/pe_symbols.c pe/pe_symbols.h \
	pe/x86.c pe/x86.h \
	base/printf_like.h \
	base/profile_names.c base/profile_names.h \
	base/search.h \
	base/secrets.c base/secrets.h \
	base/runtime_version.h \
	base/settings.c base/settings.h \
	base/table.c base/table.h \
	base/mounts.c base/mounts.h \
	base/python_names.c base/python_names.h \
	base/text.c base/text.h base/utf8.h \
	base/vector.c base/vector.h \
	gmon/file.c gmon/file.h \
	gmon/gprof_symbols.c gmon/gprof_symbols.h \
	gmon/module_view.c gmon/module_view.h \
	gmon/static_functions.c gmon/static_functions.h \
	record/build_id.c record/build_id.h \
	record/call_sites.c record/call_sites.h \
	record/reader_chunks.c record/reader_counting.c record/reader_modules.c \
	record/format.h \
	record/reader.c record/reader.h record/reader_backtraces.c \
	record/format_code.h record/reader_code.c \
	record/format_commits.h record/reader_commits.c \
	record/format_waits.h record/reader_waits.c \
	record/format_heap.h record/format_io.h record/format_kernel.h record/reader_io.c \
	record/writer.c record/writer.h

noinst_LIBRARIES += libshared.a
libshared_a_SOURCES = $(shared_sources) base/memory_libc.c

include runtime/local.mk
include launch/local.mk
include doctor/local.mk
include dllhook/implib/local.mk
include support/local.mk
include host/local.mk
include symbols/local.mk
include report/local.mk
include cli/local.mk
include report/html/local.mk
include packaging/local.mk
include tests/local.mk
include tests/fuzz/local.mk
