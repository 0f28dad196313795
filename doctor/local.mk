# The program that `tickprof doctor` profiles.
if WINDOWS
bin_PROGRAMS += tickprof-doctor
tickprof_doctor_SOURCES = \
	win/files.c win/nt.c win/launch_config.c win/log.c win/size_limit.c \
	doctor/checks.c doctor/findings.h doctor/machine.c doctor/main.c doctor/workload.c
tickprof_doctor_LDADD = libcounted.a libgmon.a libshared.a
tickprof_doctor_LDFLAGS = -static

# The program is not linked with -pg, so its copy of the runtime starts nothing by itself.
noinst_LIBRARIES += libcounted.a
libcounted_a_SOURCES = doctor/counted.c
libcounted_a_CFLAGS = $(AM_CFLAGS) -O2 -pg
$(libcounted_a_OBJECTS): override CFLAGS =
endif
