# The tickprof command.
if COMMAND
if MINGW
command_host_libs = -ldbghelp
# As much stack as on Linux: libbfd and its demangler recurse.
tickprof_LDFLAGS = -Wl,--stack,8388608
else
command_host_libs = -ldl -lmspack
endif

bin_PROGRAMS += tickprof
tickprof_SOURCES = \
	cli/annotate.c \
	cli/attach.c \
	cli/command.c \
	cli/command.h \
	cli/diff.c \
	cli/doctor.c \
	cli/doctor_accuracy.c \
	cli/doctor_checks.c \
	cli/doctor_trial.c \
	cli/doctor_trial.h \
	cli/export.c \
	cli/gprof.c \
	cli/gprof_arguments.c \
	cli/gprof_arguments.h \
	cli/implib.c \
	cli/failed_start.c \
	cli/failed_start.h \
	cli/launcher.c \
	cli/launcher.h \
	cli/main.c \
	cli/options.c \
	cli/pack.c \
	cli/repeat.c \
	cli/repeat.h \
	cli/report.c \
	cli/run.c \
	cli/summary.c \
	cli/top.c \
	cli/top_target.c \
	cli/top_target.h \
	cli/view.c \
	doctor/findings.h
if MINGW
# Not in a library, where the linker would pass it over before libbfd asks for it.
tickprof_SOURCES += host/lrealpath_windows.c
endif
tickprof_LDADD = libimplib.a libreport.a libshared.a $(BFD_LIBS) -lz -lm $(command_host_libs)
endif
