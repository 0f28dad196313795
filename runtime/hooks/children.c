/* runtime/hooks/children.c: catches new processes before their first instruction. */
#include "runtime/hooks/children.h"

#include "runtime/core/waits.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/hooks/redirects.h"
#include "win/inject.h"
#include "win/launch_tree.h"
#include "win/log.h"

enum { THREAD_STARTS_SUSPENDED = 1 };

/* Every way to start a process ends in this call, which makes the first thread suspended. */
typedef NTSTATUS NTAPI create_function(HANDLE *, HANDLE *, ACCESS_MASK, ACCESS_MASK, void *, void *,
                                       ULONG, ULONG, void *, void *, void *);

static struct profiler *owner;
static create_function *real_create;

static uint32_t pass_config_on(HANDLE process, HANDLE thread)
{
    uint64_t start_ns = nt_now_ns();
    struct launch_config_view theirs =
        launch_config_make_for_child(GetProcessId(process), owner->tree.view.config);
    uint32_t error = GetLastError();
    const char *folder = theirs.config ? launch_config_get(theirs.config, LAUNCH_KEY_FOLDER) : NULL;
    if (folder) {
        error = launch_config_hand_over(&theirs, process) ? inject_at_start(process, thread, folder)
                                                          : GetLastError();
        theirs.config->injection_us = (uint32_t)((nt_now_ns() - start_ns) / 1000);
        launch_tree_announce(&theirs, process, thread);
    }
    launch_config_close(&theirs);
    return error;
}

static void follow(HANDLE process, HANDLE thread)
{
    static uint32_t has_warned;
    uint32_t error = pass_config_on(process, thread);
    if (!error || __atomic_exchange_n(&has_warned, 1, __ATOMIC_RELAXED))
        return;
    struct text line = {0};
    text_add(&line, "a child process runs unprofiled: ");
    log_add_cause(&line, error);
    log_line(&line);
}

static bool follows_children(void)
{
    return owner->tree.view.config &&
           !launch_config_get(owner->tree.view.config, LAUNCH_KEY_CHILDREN);
}

static NTSTATUS NTAPI on_create(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                                ACCESS_MASK thread_access, void *process_attributes,
                                void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                                void *parameters, void *outcome, void *attributes)
{
    uint64_t began_ns = nt_now_ns();
    NTSTATUS status = real_create(process, thread, process_access, thread_access,
                                  process_attributes, thread_attributes, process_flags,
                                  thread_flags, parameters, outcome, attributes);
    if (status != 0 || !(thread_flags & THREAD_STARTS_SUSPENDED) || !profiler_is_running(owner))
        return status;
    waits_note_start(owner, RECORD_STARTED_PROCESS, *process, began_ns, CALLER);
    struct thread_state *state = threads_adopt(owner);
    /* The other architecture's launcher is started from in here. */
    if (state && !state->thread.info.in_profiler) {
        struct own_work work = own_work_begin(state);
        cygwin_leave_thunks_to(*process, &owner->modules);
        if (follows_children())
            follow(*process, *thread);
        own_work_end(work);
    }
    return status;
}

static bool needs_children(const struct module *module)
{
    (void)module;
    return follows_children() || cygwin_is_present() || owner->settings.waits;
}

void children_open(struct profiler *profiler)
{
    static const struct redirect list[] = {LASTING("NtCreateUserProcess", on_create, real_create)};
    owner = profiler;
    real_create = (create_function *)nt_find(L"ntdll.dll", "NtCreateUserProcess");
    redirects_add(REDIRECT_SET(list, needs_children));
}
