# The program that `tickprof doctor` profiles.
if WINDOWS
bin_PROGRAMS += tickprof-doctor
tickprof_doctor_SOURCES = \
	win/files.c win/nt.c win/launch_config.c win/log.c win/size_limit.c \
	doctor/findings.h doctor/machine.c doctor/main.c doctor/workload.c
tickprof_doctor_LDADD = libshared.a
tickprof_doctor_LDFLAGS = -static
endif
