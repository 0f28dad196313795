/* launch/attach.c: profiles a running process for a while. */
#include "base/bytes.h"
#include "launch/launch.h"

/* After the header that this file implements. */
#include "launch/completion.h"
#include "launch/leaving.h"
#include "launch/local_copies.h"
#include "launch/own_user.h"
#include "launch/recording_path.h"
#include "launch/running.h"
#include "record/modules.h"
#include "win/files.h"
#include "win/inject.h"

#include <tlhelp32.h>

enum { TIMEOUT_MS = 20000, POLL_MS = 50 };

struct target {
    const char *name; /* its id, as text */
    uint32_t id;
    HANDLE process;
};

static HANDLE interrupted;

static BOOL WINAPI on_interrupt(DWORD event)
{
    SetEvent(interrupted);
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

/* tickprof top holds the other end of our standard input for as long as it watches. */
static DWORD WINAPI await_end_of_input(void *unused)
{
    char byte;
    (void)unused;
    for (DWORD count; ReadFile(GetStdHandle(STD_INPUT_HANDLE), &byte, 1, &count, NULL) && count;)
        continue;
    SetEvent(interrupted);
    return 0;
}

static bool has_ended(const struct target *target, DWORD wait_ms)
{
    return WaitForSingleObject(target->process, wait_ms) == WAIT_OBJECT_0;
}

static _Noreturn void fail_on(const struct target *target, uint32_t error)
{
    if (error == ERROR_INVALID_PARAMETER || (target->process && has_ended(target, 0)))
        launch_fail("there is no process ", target->name,
                    ": it is gone, or that is not its Windows id (tasklist shows those)", 0);
    if (error == ERROR_ACCESS_DENIED)
        launch_fail("cannot attach to process ", target->name,
                    ": access is denied; it is another user's, elevated or protected", 0);
    launch_fail("cannot attach to process ", target->name, ": ", error);
}

static uint32_t leave_to_other_launcher(const struct request *request, const struct target *target,
                                        uint32_t machine)
{
    struct text launcher = {0};
    PROCESS_INFORMATION other;
    DWORD status = LAUNCH_ERROR;
    if (machine != PE_MACHINE_I386 && machine != PE_MACHINE_AMD64)
        fail_on(target, machine ? ERROR_EXE_MACHINE_TYPE_MISMATCH : GetLastError());
    if (!inject_find_file(&launcher, request->folder, machine, INJECT_LAUNCHER) ||
        !inject_spawn(text_string(&launcher), GetCommandLineW(), 0, false, &other))
        fail_on(target, GetLastError());
    WaitForSingleObject(other.hProcess, INFINITE);
    GetExitCodeProcess(other.hProcess, &status);
    text_free(&launcher);
    return status;
}

static void call_in(const struct target *target, uintptr_t function, void *argument)
{
    HANDLE thread = CreateRemoteThread(target->process, NULL, 0, (LPTHREAD_START_ROUTINE)function,
                                       argument, 0, NULL);
    if (!thread)
        fail_on(target, GetLastError());
    if (WaitForSingleObject(thread, TIMEOUT_MS) != WAIT_OBJECT_0)
        launch_fail("cannot attach to process ", target->name,
                    ": it is suspended, or stuck in its loader", 0);
    CloseHandle(thread);
}

/* The address of tickprof_attach in the process, or 0 if the DLL is not loaded there. */
static uintptr_t find_entry(const struct target *target)
{
    HANDLE snapshot = INVALID_HANDLE_VALUE;
    for (uint32_t tries = 0; tries < 100 && snapshot == INVALID_HANDLE_VALUE; tries++)
        snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, target->id);
    MODULEENTRY32W module = {.dwSize = sizeof module};
    BOOL found = Module32FirstW(snapshot, &module);
    while (found && lstrcmpiW(module.szModule, L"" INJECT_DLL) != 0)
        found = Module32NextW(snapshot, &module);
    CloseHandle(snapshot);
    if (!found)
        return 0;
    /* Its file may have been replaced, so the loaded copy is what is read. */
    struct vector copy = {0};
    struct module loaded = {0};
    struct pe_exports exports;
    struct pe_export entry;
    found = vector_extend(&copy, module.modBaseSize, 1) &&
            ReadProcessMemory(target->process, module.modBaseAddr, copy.items, copy.count, NULL) &&
            pe_open(&loaded.image, copy.items, copy.count, PE_LOADED) == PE_OK &&
            pe_exports_open(&loaded.image, &exports) &&
            pe_export_by_name(&exports, "tickprof_attach", &entry);
    const struct copy_descriptor *descriptor = found ? module_find_descriptor(&loaded) : NULL;
    if (descriptor && descriptor->version != RUNTIME_VERSION)
        launch_fail("cannot attach to process ", target->name,
                    ": another release of tickprof has been attached to it; restart the program",
                    0);
    vector_free(&copy);
    return found ? (uintptr_t)module.modBaseAddr + entry.rva : 0;
}

static uint32_t state_of(const struct launch_config *config)
{
    return __atomic_load_n(&config->state, __ATOMIC_ACQUIRE);
}

static void start(const struct request *request, const struct target *target,
                  const struct launch_config *config)
{
    uintptr_t entry = find_entry(target);
    if (!entry) {
        void *path = inject_copy_path(target->process, request->folder);
        if (!path)
            fail_on(target, GetLastError());
        call_in(target, (uintptr_t)nt_find(L"kernel32.dll", "LoadLibraryW"), path);
        VirtualFreeEx(target->process, path, 0, MEM_RELEASE);
        entry = state_of(config) == LAUNCH_GIVEN ? find_entry(target) : 0;
    }
    if (entry)
        call_in(target, entry, NULL);
    if (state_of(config) != LAUNCH_GIVEN)
        return;
    if (has_ended(target, 0))
        fail_on(target, 0);
    launch_fail("cannot attach to process ", target->name,
                entry ? ": an earlier profile of it could not be cleared away"
                      : ": it is in another session or a sandbox, or refused to load " INJECT_DLL,
                0);
}

/* Writes a line with the path of the recording that the process has already. */
static uint32_t tell_of_recording(const struct target *target, const char *answer_path)
{
    struct text path = {0};
    if (!recording_path_find(&path, target->process))
        launch_fail("process ", target->name,
                    " is being profiled already, but its recording cannot be found; give top that "
                    "file, usually gmon.out.tick in the folder where the program started",
                    0);
    text_add(&path, "\n");
    struct text answer = {0};
    if (!path_make_absolute(&answer, answer_path) ||
        !file_write_whole(text_string(&answer), path.bytes.items, path.bytes.count))
        launch_fail("cannot write ", answer_path, ": ", GetLastError());
    text_free(&path);
    text_free(&answer);
    return 0;
}

static void complete_recording(void *unused, struct descendant *ended)
{
    (void)unused;
    if (state_of(ended->view.config) == LAUNCH_RUNNING)
        completion_run(&(struct ended_process){.process = ended->process,
                                               .config = ended->view.config,
                                               .first_thread_id = ended->thread_id});
}

static void await_end(const struct request *request, struct descendants *all)
{
    uint64_t end_ns = launch_moment(request, LAUNCH_KEY_LENGTH, nt_now_ns(), UINT64_MAX);
    while (!all->program_has_ended && nt_now_ns() < end_ns &&
           WaitForSingleObject(interrupted, 0) == WAIT_TIMEOUT)
        descendants_wait(all,
                         (uint32_t)min_u64(POLL_MS, excess_u64(end_ns, nt_now_ns()) / 1000000 + 1));
}

uint32_t launch_attach(const struct request *request)
{
    const DWORD access = PROCESS_CREATE_THREAD | PROCESS_QUERY_INFORMATION | PROCESS_VM_OPERATION |
                         PROCESS_VM_READ | PROCESS_VM_WRITE | SYNCHRONIZE;
    static struct text id;
    const char *program = launch_config_get(request->config, "PROGRAM");
    struct target target = {.id = program ? running_find(program, access)
                                          : launch_number(request, "PID")};
    text_add_number(&id, target.id);
    target.name = text_string(&id);
    if (target.id == GetCurrentProcessId())
        fail_on(&target, ERROR_INVALID_PARAMETER);
    target.process = OpenProcess(access, FALSE, target.id);
    if (!target.process || has_ended(&target, 0))
        fail_on(&target, GetLastError());
    interrupted = CreateEventW(NULL, TRUE, FALSE, NULL);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    uint32_t machine = inject_machine_of(target.process);
    if (machine != INJECT_OWN_MACHINE)
        return leave_to_other_launcher(request, &target, machine);
    struct launch_config_view view = {0};
    bool is_profiled = launch_marker(target.id, false) != NULL;
    const char *watch = launch_config_get(request->config, "WATCH"); /* from tickprof top */
    if (is_profiled && watch)
        return tell_of_recording(&target, watch);
    if (!is_profiled)
        view = launch_give_config(request, target.id, LAUNCH_ATTACH);
    if (is_profiled || (!view.config && GetLastError() == ERROR_ALREADY_EXISTS))
        launch_fail(
            "process ", target.name,
            " is being profiled already; 'tickprof report' reads its recording while it runs", 0);
    if (!view.config)
        fail_on(&target, GetLastError());
    if (watch && !CreateThread(NULL, 0, await_end_of_input, NULL, 0, NULL))
        fail_on(&target, GetLastError());
    own_user_admit(view.section);
    launch_config_add(view.config, LAUNCH_KEY_ATTACHED, "yes");
    if (watch) /* it shows one process */
        launch_config_add(view.config, LAUNCH_KEY_CHILDREN, "off");
    struct descendants all = {.on_end = complete_recording};
    uint32_t error =
        descendants_open(&all, &(PROCESS_INFORMATION){.hProcess = target.process}, view);
    if (error)
        fail_on(&target, error);
    start(request, &target, view.config);
    await_end(request, &all);
    leaving_detach_all(&all, LAUNCH_STOP_IN_ORDER);
    local_copies_deliver(request);
    leaving_record_losses(&all, request->config);
    return 0;
}
