# The runtime: libgmon.a, its header and its pkg-config file.

# The sampler's decisions, which the unit tests also run against a simulated Windows.
portable_runtime_sources = \
	base/open_calls.h \
	dllhook/choice.c dllhook/choice.h \
	gmon/arcs.c gmon/arcs.h gmon/arcs_layout.h \
	gmon/ended_calls.c gmon/ended_calls.h \
	record/code_map.c record/code_map.h \
	record/code_names.c record/code_names.h \
	record/copy_descriptor.h \
	record/frame_tree.c record/frame_tree.h \
	record/commit_log.c record/commit_log.h \
	record/page_map.c record/page_map.h \
	record/heap_blocks.c record/heap_blocks.h \
	record/heap_cells.c record/heap_cells.h \
	record/modules.c record/modules.h \
	record/tallies.c record/tallies.h \
	record/timeline.c record/timeline.h \
	runtime/languages/dotnet/events.c runtime/languages/dotnet/events.h \
	runtime/languages/dotnet/ready_to_run.c runtime/languages/dotnet/ready_to_run.h \
	runtime/languages/node/frames.c runtime/languages/node/frames.h \
	runtime/languages/node/lines.c runtime/languages/node/lines.h \
	runtime/languages/node/names.c runtime/languages/node/names.h \
	sampler/audit.c sampler/audit.h \
	sampler/clock.c sampler/clock.h \
	sampler/unwind/eh_frame.c sampler/unwind/eh_frame.h sampler/unwind/dwarf.c \
	sampler/accounting.c sampler/accounting.h \
	sampler/lifetime.c sampler/lifetime.h \
	sampler/progress.c sampler/progress.h \
	sampler/readings.c sampler/readings.h \
	sampler/schedule.c sampler/schedule.h \
	sampler/visits.c sampler/visits.h \
	sampler/rate.c sampler/rate.h sampler/watch.c sampler/watch.h \
	sampler/sampler.c sampler/sampler.h \
	sampler/windows/system_calls.c sampler/windows/system_calls.h \
	sampler/state.h sampler/system.h \
	sampler/unwind/unwind.c sampler/unwind/unwind.h sampler/unwind/i686.c sampler/unwind/x86_64.c \
	sampler/unwind/cygwin.c sampler/unwind/follow.c sampler/unwind/pdata.c \
	sampler/unwind/go.c sampler/unwind/go.h \
	sampler/unwind/i686.h sampler/unwind/i686_frames.c \
	sampler/unwind/dispatchers.c sampler/unwind/deep.c sampler/unwind/arm64ec.c \
	sampler/unwind/dry_run.c sampler/unwind/dry_run.h \
	sampler/unwind/function_tables.c sampler/unwind/function_tables.h \
	sampler/kernel_time.c sampler/kernel_time.h \
	sampler/window.c sampler/window.h

libshared_a_SOURCES += $(portable_runtime_sources)

EXTRA_DIST += runtime/entry/dll.def runtime/entry/exports.txt runtime/tickprof.pc.in tools/combine.c

if WINDOWS
# The runtime has no C library and keeps off the vector registers, whatever CFLAGS says.
# So <windows.h> must leave out __faststorefence, whose SSE built-in is then an error from GCC 14 on.
# Leaving out the header of all such intrinsics also halves the time of the build.
runtime_cflags = $(AM_CFLAGS) -O2 -ffreestanding -mgeneral-regs-only -fno-stack-protector \
	-D__INTRINSIC_DEFINED___faststorefence -D_X86INTRIN_H_INCLUDED -D__X86INTRIN_H \
	-mno-stack-arg-probe -U_FORTIFY_SOURCE $(RUNTIME_CC_FLAGS) $(runtime_arch_cflags)

runtime_sources = \
	$(shared_sources) $(portable_runtime_sources) \
	base/freestanding.c base/symbol.inc \
	win/capabilities.h \
	win/fault_guard.c win/fault_guard.h \
	win/quick_clock.c win/quick_clock.h \
	win/file_names.c win/file_names.h \
	win/files.c win/files.h \
	win/handles.c win/handles.h \
	win/inject.c win/inject.h \
	win/launch_config.c win/launch_config.h \
	win/launch_tree.c win/launch_tree.h \
	win/log.c win/log.h \
	win/memory.c \
	win/own_memory.c win/own_memory.h \
	win/nt.c win/nt.h \
	win/private_stack.h \
	win/network.c win/network.h \
	win/size_limit.c win/size_limit.h \
	dllhook/slots.c dllhook/slots.h \
	dllhook/ntdll_patch.c dllhook/ntdll_patch.h \
	dllhook/patch.c dllhook/patch.h \
	dllhook/thunk_template.h \
	dllhook/thunks.c dllhook/thunks.h \
	gmon/trial.S gmon/trial.h \
	gmon/mcount.h gmon/vectors.c gmon/vectors.inc \
	sampler/windows/capture.c sampler/windows/capture.h \
	sampler/windows/goroutines.c sampler/windows/goroutines.h \
	sampler/windows/generated_code.c sampler/windows/generated_code.h \
	sampler/windows/describe.c sampler/windows/describe.h \
	sampler/windows/mixed_stacks.c sampler/windows/mixed_stacks.h \
	sampler/windows/pthread_name.c sampler/windows/pthread_name.h \
	sampler/windows/raised_names.c sampler/windows/raised_names.h \
	sampler/windows/samples.c sampler/windows/system_threads.c \
	sampler/windows/table_list.c sampler/windows/table_list.h \
	sampler/windows/wait_mark.c sampler/windows/wait_mark.h \
	sampler/windows/workers.c sampler/windows/workers.h \
	sampler/windows/thread_list.c sampler/windows/thread_list.h \
	sampler/windows/windows_thread.c sampler/windows/windows_thread.h \
	sampler/windows/stack_copier.c sampler/windows/stack_copier.h \
	sampler/windows/suspend_gate.c sampler/windows/suspend_gate.h \
	sampler/windows/system_windows.c sampler/windows/system_windows.h \
	runtime/cygwin/cygwin.c runtime/cygwin/cygwin.h \
	runtime/core/backtrace.c runtime/core/backtrace.h \
	runtime/core/copies.c runtime/core/copies.h \
	runtime/core/counters.c runtime/core/counters.h \
	runtime/core/counting.c runtime/core/counting.h \
	runtime/core/heap.c runtime/core/heap.h \
	runtime/core/heap_ending.c runtime/core/heap_ending.h \
	runtime/core/heap_lock.c runtime/core/heap_lock.h \
	runtime/core/io.c runtime/core/io.h \
	runtime/core/io_files.c runtime/core/io_files.h \
	runtime/core/io_handles.c runtime/core/io_handles.h \
	runtime/core/io_opens.c runtime/core/io_opens.h \
	runtime/core/commits.c runtime/core/commits.h \
	runtime/core/process_memory.c runtime/core/process_memory.h \
	runtime/core/io_pending.c runtime/core/io_pending.h \
	runtime/core/io_state.h \
	runtime/core/locks.c runtime/core/locks.h \
	runtime/core/process_tree.c runtime/core/process_tree.h \
	runtime/core/profiler.h \
	runtime/core/reentry_guard.c runtime/core/reentry_guard.h \
	runtime/core/run_link.c runtime/core/run_link.h \
	runtime/core/sampler_lock.c runtime/core/sampler_lock.h \
	runtime/core/sampler_thread.c runtime/core/sampler_thread.h \
	runtime/core/start_up.c runtime/core/start_up.h \
	runtime/core/thread_tallies.c runtime/core/thread_tallies.h \
	runtime/core/threads.c runtime/core/threads.h \
	runtime/core/under_way.c runtime/core/under_way.h \
	runtime/core/wait_objects.c runtime/core/wait_objects.h \
	runtime/core/wait_records.c runtime/core/wait_records.h \
	runtime/core/waits.c runtime/core/waits.h \
	runtime/core/wake_board.c runtime/core/wake_board.h \
	runtime/output/finish.c runtime/output/finish.h \
	runtime/output/gmon_files.c runtime/output/gmon_files.h \
	runtime/output/losses.c runtime/output/losses.h \
	runtime/output/module_files.c runtime/output/module_files.h \
	runtime/output/process_record.c runtime/output/process_record.h \
	runtime/output/local_copy.c runtime/output/local_copy.h \
	runtime/output/old_files.c runtime/output/old_files.h \
	runtime/output/recording_file.c runtime/output/recording_file.h \
	runtime/hooks/allocators.c runtime/hooks/allocators.h \
	runtime/hooks/children.c runtime/hooks/children.h \
	runtime/hooks/exits.c runtime/hooks/exits.h \
	runtime/hooks/faults.c runtime/hooks/faults.h \
	runtime/hooks/imports.c runtime/hooks/imports.h \
	runtime/hooks/allocator_dlls.c runtime/hooks/allocator_dlls.h \
	runtime/hooks/allocator_wrappers.h \
	runtime/hooks/memory_calls.c runtime/hooks/memory_calls.h \
	runtime/hooks/io_calls.c runtime/hooks/io_calls.h \
	runtime/hooks/io_completions.c runtime/hooks/io_completions.h \
	runtime/hooks/loader.c runtime/hooks/loader.h \
	runtime/hooks/lock_calls.c runtime/hooks/lock_calls.h \
	runtime/hooks/openmp_locks.c runtime/hooks/openmp_locks.h \
	runtime/hooks/rwlock_calls.c runtime/hooks/rwlock_calls.h \
	runtime/hooks/notices.c runtime/hooks/notices.h \
	runtime/hooks/redirects.c runtime/hooks/redirects.h \
	runtime/hooks/thread_calls.c runtime/hooks/thread_calls.h \
	runtime/hooks/signal_calls.c runtime/hooks/signal_calls.h \
	runtime/hooks/wait_calls.c runtime/hooks/wait_calls.h \
	runtime/languages/dotnet.c runtime/languages/dotnet.h \
	runtime/languages/node.c runtime/languages/node.h \
	runtime/languages/node/v8.h \
	runtime/languages/language.h \
	runtime/languages/languages.c runtime/languages/languages.h \
	runtime/languages/python/builtins.c runtime/languages/python/builtins.h \
	runtime/languages/python/layout.c runtime/languages/python/layout.h \
	runtime/languages/python/objects.c runtime/languages/python/objects.h \
	runtime/languages/python.c runtime/languages/python.h \
	runtime/languages/python/snapshot.c runtime/languages/python/snapshot.h \
	runtime/languages/python/splice.c runtime/languages/python/splice.h \
	runtime/api/control.c runtime/api/control.h \
	runtime/api/filter.c runtime/api/filter.h \
	runtime/api/own_allocator.c runtime/api/own_allocator.h \
	runtime/api/own_code.c runtime/api/own_code.h \
	runtime/api/phase_switch.h \
	runtime/api/phases.c runtime/api/phases.h \
	runtime/api/profil.c runtime/api/profil.h \
	runtime/api/snapshot.c runtime/api/snapshot.h \
	runtime/api/snapshot_math.c \
	runtime/call_cost.c runtime/call_cost.h \
	runtime/calls.c runtime/calls.h \
	runtime/detach.c runtime/detach.h \
	runtime/primary.c runtime/primary.h \
	runtime/sampler_loop.c runtime/sampler_loop.h \
	runtime/start.c runtime/start.h \
	runtime/entry/classic.c \
	runtime/entry/cygwin_fork.c runtime/entry/cygwin_fork.h \
	runtime/entry/public.c \
	runtime/entry/stock.c runtime/entry/stock.h \
	runtime/entry/etext.S

if X86_64
runtime_arch_cflags = -mcmodel=small
runtime_sources += win/stack_x86_64.S gmon/mcount_x86_64.S dllhook/thunk_template_x86_64.S \
	dllhook/ntdll_patch_x86_64.S
dll_entry = dll_entry
else
runtime_arch_cflags = -fno-omit-frame-pointer -fno-asynchronous-unwind-tables
runtime_sources += win/stack_i686.S gmon/mcount_i686.S dllhook/thunk_template_i686.S \
	dllhook/ntdll_patch_i686.S
dll_entry = _dll_entry@12
endif

# The order of the sources is that of the code, which first.S and last.S enclose.
noinst_LIBRARIES += libruntime.a
libruntime_a_SOURCES = runtime/first.S $(runtime_sources) runtime/last.S
libruntime_a_CFLAGS = $(runtime_cflags)
$(libruntime_a_OBJECTS): override CFLAGS =
$(libruntime_a_OBJECTS): override CCASFLAGS =

tools/combine$(EXEEXT_FOR_BUILD): $(srcdir)/tools/combine.c $(srcdir)/base/bytes.h
	$(AM_V_CCLD)$(MKDIR_P) tools && $(CC_FOR_BUILD) -I$(srcdir) -o $@ $(srcdir)/tools/combine.c
CLEANFILES += tools/combine$(EXEEXT_FOR_BUILD)

# One object that shows the linker only the names in exports.txt.
runtime/tickprof.$(OBJEXT): tools/combine$(EXEEXT_FOR_BUILD) $(srcdir)/runtime/entry/exports.txt \
		$(libruntime_a_OBJECTS)
	$(AM_V_GEN)tools/combine $@ $(srcdir)/runtime/entry/exports.txt $(libruntime_a_OBJECTS)

# The same runtime, for `run` and `attach` to load.
noinst_LIBRARIES += libdllentry.a
libdllentry_a_SOURCES = runtime/entry/dll.c
libdllentry_a_CFLAGS = $(runtime_cflags)
$(libdllentry_a_OBJECTS): override CFLAGS =

tickprof.dll: libdllentry.a libruntime.a $(srcdir)/runtime/entry/dll.def
	$(AM_V_CCLD)$(CC) -shared -nostdlib -s -o $@ -Wl,--entry=$(dll_entry),--enable-stdcall-fixup \
		-Wl,--dynamicbase,--nxcompat $(srcdir)/runtime/entry/dll.def \
		-Wl,--whole-archive libdllentry.a libruntime.a -Wl,--no-whole-archive -lkernel32
bin_SCRIPTS = tickprof.dll
CLEANFILES += tickprof.dll

lib_LIBRARIES = libgmon.a
libgmon_a_SOURCES = runtime/entry/monstartup.c runtime/entry/profile_ctl.c
libgmon_a_CFLAGS = $(runtime_cflags)
$(libgmon_a_OBJECTS): override CFLAGS =
libgmon_a_LIBADD = runtime/tickprof.$(OBJEXT)
include_HEADERS = include/tickprof.h

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = runtime/tickprof.pc
runtime/tickprof.pc: $(srcdir)/runtime/tickprof.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) runtime && sed 's/[@]VERSION@/$(VERSION)/' $(srcdir)/runtime/tickprof.pc.in >$@

CLEANFILES += runtime/tickprof.$(OBJEXT) runtime/tickprof.pc
endif
