# The launcher, behind `tickprof run` and `tickprof attach`.
launch_sources = \
	win/files.c win/inject.c win/nt.c win/launch_config.c win/log.c win/size_limit.c \
	launch/attach.c launch/launch.h launch/main.c launch/program.c launch/program.h \
	launch/descendants.c launch/descendants.h launch/idleness.c launch/idleness.h \
	launch/leaving.c launch/leaving.h launch/strays.c launch/strays.h launch/descendant.h \
	launch/waiting.c launch/waiting.h win/launch_tree.c \
	launch/completion.c launch/completion.h launch/early_end.c launch/early_end.h \
	launch/ended_process.h launch/guard.c launch/guard.h launch/watch.c launch/watch.h \
	win/cygwin_parent.h win/handles.c \
	sampler/outside/outside_sampler.c sampler/outside/outside_sampler.h \
	sampler/outside/remote_modules.c sampler/outside/remote_modules.h \
	sampler/outside/system_outside.c sampler/outside/system_outside.h \
	sampler/windows/generated_code.c \
	sampler/windows/describe.c sampler/windows/system_threads.c \
	sampler/windows/thread_list.c sampler/windows/windows_thread.c \
	launch/local_copies.c launch/local_copies.h launch/own_user.c launch/own_user.h \
	launch/recording_path.c launch/recording_path.h \
	launch/request.c launch/request.h launch/run.c launch/running.c launch/running.h

amend_sources = record/amend.c record/amend.h
libshared_a_SOURCES += $(amend_sources)

if LAUNCHER
bin_PROGRAMS += tickprof-launch
tickprof_launch_SOURCES = $(launch_sources)
tickprof_launch_LDADD = libshared.a
tickprof_launch_LDFLAGS = -static
endif

# On Cygwin the other objects are for another compiler, so this one starts from the sources. It
# follows tickprof.dll, whose dependencies cover the headers that they share.
if WINDOWS
if CROSS_LAUNCHER
cross_launch_sources = $(launch_sources) $(shared_sources) $(portable_runtime_sources) \
	$(amend_sources) base/memory_libc.c
launch/tickprof-launch.exe: $(cross_launch_sources) tickprof.dll
	$(AM_V_CCLD)$(MKDIR_P) launch && $(MINGW_CC) $(DEFS) $(AM_CPPFLAGS) $(AM_CFLAGS) -O2 -static \
		-o $@ `for file in $(cross_launch_sources); do echo "$(srcdir)/$$file"; done | grep '\.c$$'`
bin_SCRIPTS += launch/tickprof-launch.exe
CLEANFILES += launch/tickprof-launch.exe
endif
endif
