# The tests. A unit test file needs one line here, and the code that it tests another, unless that
# is in libshared.a. End-to-end tests and their programs are found by name.
unit_sources = tests/unit/unit.c tests/unit/unit.h
unit_sources += tests/unit/machine.c tests/unit/machine.h
unit_sources += tests/unit/scratch.c tests/unit/scratch.h
unit_sources += tests/unit/simulation.c tests/unit/simulation.h
unit_libraries =

unit_sources += tests/unit/base_containers.c
unit_sources += tests/unit/base_dice.c
unit_sources += tests/unit/launch_idleness.c launch/idleness.c
unit_sources += tests/unit/languages_managed.c
unit_sources += tests/unit/pe_image.c
unit_sources += tests/unit/pe_links.c
unit_sources += tests/unit/python_objects.c runtime/languages/python/objects.c
unit_sources += tests/unit/record_code.c
unit_sources += tests/unit/record_commits.c
unit_sources += tests/unit/record_heap.c
unit_sources += tests/unit/base_secrets.c
unit_sources += tests/unit/base_mounts.c
unit_sources += tests/unit/base_settings.c
unit_sources += tests/unit/dllhook_choice.c
unit_sources += tests/unit/gmon_arcs.c
unit_sources += tests/unit/gmon_output.c
unit_sources += tests/unit/record_amend.c
unit_sources += tests/unit/record_call_sites.c
unit_sources += tests/unit/record_counting_cost.c
unit_sources += tests/unit/record_growth.c
unit_sources += tests/unit/record_modules.c
unit_sources += tests/unit/record_properties.c
unit_sources += tests/unit/record_racing.c
unit_sources += tests/unit/implib.c
unit_libraries += libimplib.a
unit_sources += tests/unit/record_round_trip.c
unit_sources += tests/unit/record_versions.c tests/recordings/version1.inc
unit_sources += tests/unit/report_languages.c report/model/language_code.c
unit_sources += tests/unit/sampler_audit.c
unit_sources += tests/unit/sampler_shares.c
unit_sources += tests/unit/sampler_kernel_time.c
unit_sources += tests/unit/sampler_stalls.c
unit_sources += tests/unit/sampler_threads.c
unit_sources += tests/unit/sampler_unwind_cygwin.c
unit_sources += tests/unit/sampler_unwind_dry_run.c tests/unit/sampler_unwind_tables.c
unit_sources += tests/unit/sampler_timeline.c
unit_sources += tests/unit/sampler_rate.c
unit_sources += tests/unit/sampler_visits.c tests/unit/sampler_window.c
unit_sources += tests/unit/sampler_unwind_i686.c tests/unit/sampler_unwind_x86_64.c
unit_sources += tests/unit/sampler_unwind_scene.c tests/unit/sampler_unwind_scene.h

if HAVE_CUNIT
check_PROGRAMS += tests/unit/run
TESTS += tests/unit/run$(EXEEXT)
endif
tests_unit_run_SOURCES = $(unit_sources)
tests_unit_run_CPPFLAGS = $(AM_CPPFLAGS) $(CUNIT_CFLAGS)
tests_unit_run_LDADD = $(unit_libraries) libshared.a $(CUNIT_LIBS)

EXTRA_DIST += pytest.ini tests/e2e tests/harness tests/programs tests/windows_model
EXTRA_DIST += tests/recordings/packed.tick.gz tests/recordings/a02860d tests/recordings/a6e3182
EXTRA_DIST += tests/recordings/d1b9790 tests/recordings/keep tests/recordings/everything.c

.PHONY: unit-tests check-cunit check-e2e
unit-tests: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

check-local: check-cunit check-e2e

check-cunit:
if !HAVE_CUNIT
	@echo "the unit tests need CUnit; install it and run configure again" >&2; exit 1
endif

# Elsewhere they need Wine and several build folders, which scripts/check brings together.
check-e2e: all
if ON_WINDOWS
	$(MAKE) $(AM_MAKEFLAGS) install prefix="$(abs_builddir)/test-install"
	TEST_INSTALL="$(abs_builddir)/test-install" TEST_ARCHES=$(host_cpu) PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest "$(srcdir)/tests/e2e"
endif

clean-local:
	rm -rf test-install

# For comparing the reader of DWARF with llvm-symbolizer.
if COMMAND
if !MINGW
noinst_PROGRAMS = dwarf-frames
dwarf_frames_SOURCES = tests/dwarf_frames.c
dwarf_frames_LDADD = $(tickprof_LDADD)
endif
endif
