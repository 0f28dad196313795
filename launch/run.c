/* launch/run.c: starts a program with the runtime in it, and waits for it. */
#include "launch/launch.h"
#include "launch/leaving.h"
#include "launch/local_copies.h"
#include "launch/program.h"
#include "launch/waiting.h"
#include "launch/watch.h"
#include "record/format.h"
#include "win/inject.h"
#include "win/log.h"

/* The command line as given, except that a Unix path becomes the Windows path that Wine gives it.
 */
static WCHAR *command_line(const struct request *request, const char *path)
{
    static struct vector units;
    struct text line = {0};
    const WCHAR *rest = request->line;
    if (request->program[0] == '/') {
        text_add_all(&line, "\"", path, "\"", NULL);
        rest = request->rest;
    }
    text_add_utf16(&line, rest, (size_t)lstrlenW(rest));
    if (line.failed || !text_to_utf16(&units, text_string(&line)))
        launch_fail("cannot start ", request->program, ": ", ERROR_NOT_ENOUGH_MEMORY);
    text_free(&line);
    return units.items;
}

static void explain_no_start(const char *path, uint32_t status, bool has_recording)
{
    const char *name = text_file_name(path);
    struct text detail = {0};
    struct text dll = {0};
    if (status == LAUNCH_STATUS_NO_DLL) {
        text_add_all(&detail, " cannot start: ",
                     program_find_missing_dll(&dll, path) ? text_string(&dll)
                                                          : "a DLL that it needs",
                     " is missing; put it beside the program or on the PATH", NULL);
        launch_fail("", name, text_string(&detail), 0);
    }
    if (status == LAUNCH_STATUS_NO_ENTRY || status == LAUNCH_STATUS_NO_ORDINAL)
        launch_fail("", name,
                    " cannot start: one of its DLLs lacks a function; an older one may be first on "
                    "the PATH",
                    0);
    if (status == LAUNCH_STATUS_BAD_IMAGE)
        launch_fail("", name,
                    " cannot start: one of its DLLs is damaged or for another architecture", 0);
    if (record_status_is_crash(status))
        text_add_all(&detail, name,
                     " crashed as it started, most likely in a DLL's constructor or DllMain", NULL);
    else
        text_add_all(&detail, name,
                     has_recording ? " was profiled only from outside" : " was not profiled",
                     ": it ended before " INJECT_DLL " was loaded, or refused to load it", NULL);
    log_line(&detail);
}

/* Cygwin gives a native parent the signal in the second byte, which a shell would drop. */
static uint32_t shell_status_of_cygwin(uint32_t status)
{
    uint32_t signal = status <= UINT16_MAX && !(status & 0xff) ? status >> 8 & 0x7f : 0;
    return signal ? 128 + signal : status;
}

uint32_t launch_run(const struct request *request)
{
    struct text path = {0};
    PROCESS_INFORMATION program;
    program_find(&path, request->program, launch_config_get(request->config, "IF_NOT_FOUND"));
    bool is_cygwins = program_is_cygwins(text_string(&path));
    waiting_catch_interrupts();
    if (!inject_spawn(text_string(&path), command_line(request, text_string(&path)),
                      CREATE_SUSPENDED, false, &program))
        launch_fail("cannot start ", request->program, ": ", GetLastError());
    uint64_t made_ns = nt_now_ns();
    struct launch_config_view view = launch_give_config(request, program.dwProcessId, LAUNCH_RUN);
    uint32_t error = view.config && launch_config_hand_over(&view, program.hProcess)
                         ? inject_at_start(program.hProcess, program.hThread, request->folder)
                         : GetLastError();
    struct descendants all = {0};
    struct watch watch = {0};
    watch_open(&watch, &all, request->config);
    if (!error && view.config)
        error = descendants_open(&all, &program, view);
    if (error || !view.config) {
        TerminateProcess(program.hProcess, LAUNCH_ERROR);
        launch_fail("cannot profile ", request->program, ": ", error);
    }
    /* While we hold these open, the other end of a pipe cannot see that the program closed it. */
    CloseHandle(GetStdHandle(STD_INPUT_HANDLE));
    if (GetStdHandle(STD_OUTPUT_HANDLE) != GetStdHandle(STD_ERROR_HANDLE))
        CloseHandle(GetStdHandle(STD_OUTPUT_HANDLE));
    uint64_t start_ns = nt_now_ns();
    view.config->injection_us = (uint32_t)((start_ns - made_ns) / 1000);
    view.config->delay_end_ns = launch_moment(request, LAUNCH_KEY_DELAY, start_ns, start_ns);
    uint64_t end_ns =
        launch_moment(request, LAUNCH_KEY_LENGTH, view.config->delay_end_ns, UINT64_MAX);
    struct waiting waiting = {.program = text_file_name(text_string(&path)),
                              .wanted_until_ns =
                                  end_ns < UINT64_MAX ? end_ns : view.config->delay_end_ns};
    ResumeThread(program.hThread);
    while (waiting_goes_on(&waiting, &all) && nt_now_ns() < end_ns)
        watch_wait(&watch, &all, end_ns);
    if (nt_now_ns() >= end_ns)
        waiting_end_profile(&waiting, &all);
    local_copies_deliver(request);
    while (!all.program_has_ended)
        descendants_wait(&all, IDLENESS_STEP_MS);
    uint32_t status = all.program_status;
    if (all.program_state == LAUNCH_GIVEN)
        explain_no_start(text_string(&path), status, watch.program_has_recording);
    leaving_record_losses(&all, request->config);
    text_free(&path);
    return is_cygwins ? shell_status_of_cygwin(status) : status;
}
