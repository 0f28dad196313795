/* runtime/core/process_tree.c: this process among its launcher, its parent and its children. */
#include "runtime/core/process_tree.h"

#include "dllhook/intercept.h"
#include "runtime/core/profiler.h"
#include "runtime/core/threads.h"
#include "runtime/cygwin/cygwin.h"
#include "win/files.h"
#include "win/handles.h"
#include "win/inject.h"
#include "win/log.h"
#include "win/size_limit.h"

/* A killed parent's recording stops at its last round. */
enum { SLACK_IN_100_NS = 1000000, THREAD_STARTS_SUSPENDED = 1 };

/* Every way to start a process ends in this call, which makes the first thread suspended. */
typedef NTSTATUS NTAPI create_function(HANDLE *, HANDLE *, ACCESS_MASK, ACCESS_MASK, void *, void *,
                                       ULONG, ULONG, void *, void *, void *);

static struct launch_config_view view;
static HANDLE marker;
static create_function *real_create;

void process_tree_open(void)
{
    view = launch_config_open(GetCurrentProcessId());
    view.section = handle_keep(view.section);
    real_create = (create_function *)nt_find(L"ntdll.dll", "NtCreateUserProcess");
    cygwin_open(!view.config);
    if (view.config && view.config->kind == LAUNCH_ATTACH)
        cygwin_note_main();
}

struct launch_config *process_tree_config(void)
{
    return view.config;
}

static void add_to_journal(const char *journal, const char *stem)
{
    struct text line = {0};
    DWORD written = 0;
    HANDLE file = file_open(journal, FILE_APPEND_DATA | SYNCHRONIZE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, OPEN_EXISTING);
    text_add_all(&line, stem, "\n", NULL);
    if (file && !line.failed && size_limit_allows(file, line.bytes.count))
        WriteFile(file, line.bytes.items, (DWORD)line.bytes.count, &written, NULL);
    if (file)
        CloseHandle(file);
    text_free(&line);
}

void process_tree_announce(const char *stem)
{
    marker = handle_keep(launch_marker(GetCurrentProcessId(), true));
    if (!view.config)
        return;
    const char *journal = launch_config_get(view.config, LAUNCH_KEY_JOURNAL);
    if (journal && stem)
        add_to_journal(journal, stem);
    __atomic_store_n(&view.config->state, LAUNCH_RUNNING, __ATOMIC_RELEASE);
}

void process_tree_close(void)
{
    struct launch_config_view closing = view;
    HANDLE closing_marker = marker;
    view = (struct launch_config_view){0};
    marker = NULL;
    handle_close(closing_marker);
    /* The name goes first, so that it is free by the time that the launcher has gone. */
    if (closing.config) {
        handle_close(closing.section);
        closing.section = NULL;
        __atomic_store_n(&closing.config->state, LAUNCH_DONE, __ATOMIC_RELEASE);
    }
    launch_config_close(&closing);
}

bool process_tree_read_setting(struct text *value, const char *variable)
{
    if (!view.config)
        return (cygwin_is_usable() ? cygwin_read_variable : environment_read)(value, variable);
    const char *given = launch_config_get(view.config, variable);
    if (given)
        text_add(value, given);
    return given != NULL;
}

uint32_t process_tree_process_id(void)
{
    return cygwin_is_usable() ? cygwin_process_id() : GetCurrentProcessId();
}

bool process_tree_make_absolute(struct text *absolute, const char *path)
{
    return (cygwin_is_usable() ? cygwin_make_absolute : path_make_absolute)(absolute, path);
}

static uint32_t parent_id(void)
{
    uintptr_t answer[6] = {0}; /* PROCESS_BASIC_INFORMATION, which ends with the parent's id */
    nt.query_process(NT_THIS_PROCESS, ProcessBasicInformation, answer, sizeof answer, NULL);
    return (uint32_t)answer[5];
}

bool process_tree_is_child(void)
{
    if (view.config)
        return view.config->kind == LAUNCH_CHILD;
    HANDLE parent = launch_marker(parent_id(), false);
    if (parent)
        CloseHandle(parent);
    return parent != NULL;
}

bool process_tree_made(const struct record_header *old)
{
    FILETIME times[4];
    if (view.config)
        return view.config->kind == LAUNCH_CHILD && old->start_filetime >= view.config->filetime;
    if (old->process_id != parent_id() ||
        !GetProcessTimes(NT_THIS_PROCESS, &times[0], &times[1], &times[2], &times[3]))
        return false;
    /* Ids come round again, so it must also have been running when this process was made. */
    return old->start_filetime + old->elapsed_ns / 100 + SLACK_IN_100_NS >= nt_filetime(times[0]);
}

static uint32_t pass_config_on(HANDLE process, HANDLE thread)
{
    struct launch_config_view theirs = launch_config_make(GetProcessId(process));
    const char *folder = launch_config_get(view.config, LAUNCH_KEY_FOLDER);
    uint32_t error = GetLastError();
    if (theirs.config && folder) {
        theirs.config->kind = LAUNCH_CHILD;
        theirs.config->filetime = view.config->filetime;
        launch_config_copy_strings(theirs.config, view.config);
        error = launch_config_hand_over(&theirs, process) ? inject_at_start(process, thread, folder)
                                                          : GetLastError();
    }
    launch_config_close(&theirs);
    return error;
}

static void follow(HANDLE process, HANDLE thread)
{
    static uint32_t told;
    uint32_t error = pass_config_on(process, thread);
    if (!error || __atomic_exchange_n(&told, 1, __ATOMIC_RELAXED))
        return;
    struct text line = {0};
    text_add(&line, "a child process runs unprofiled: ");
    log_add_cause(&line, error);
    log_line(&line);
}

static bool follows_children(void)
{
    return view.config && view.config->kind != LAUNCH_ATTACH &&
           !launch_config_get(view.config, LAUNCH_KEY_CHILDREN);
}

static NTSTATUS NTAPI on_create(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                                ACCESS_MASK thread_access, void *process_attributes,
                                void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                                void *parameters, void *outcome, void *attributes)
{
    NTSTATUS status = real_create(process, thread, process_access, thread_access,
                                  process_attributes, thread_attributes, process_flags,
                                  thread_flags, parameters, outcome, attributes);
    if (status != 0 || !(thread_flags & THREAD_STARTS_SUSPENDED) || !profile_is_running())
        return status;
    struct thread_state *state = threads_adopt(false);
    /* The other architecture's launcher is started from in here. */
    if (state && !state->thread.info.in_profiler) {
        struct own_work work = own_work_begin(state);
        cygwin_leave_thunks_to(*process, &profile.modules);
        if (follows_children())
            follow(*process, *thread);
        own_work_end(work);
    }
    return status;
}

bool process_tree_follow_children(struct module *module)
{
    if (!real_create || !(follows_children() || cygwin_is_present()))
        return true;
    struct intercept intercept = {"NtCreateUserProcess", (any_function *)real_create,
                                  (any_function *)on_create};
    return intercept_imports(module, &intercept, 1);
}
