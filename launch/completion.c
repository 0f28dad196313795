/* launch/completion.c: reads what an ended process's handle still tells, and writes its recording
   anew. */
#include "launch/completion.h"

#include "base/bytes.h"
#include "launch/early_end.h"
#include "launch/request.h"
#include "win/files.h"

#include <string.h>

/* Some crashes, such as __fastfail, end a process at once, so only its parent sees the status. */
static bool lacks_crash(const struct record_process *process, uint32_t status)
{
    return record_status_is_crash(status) &&
           (!process->ending || (process->ending == RECORD_EXITED && process->status != status));
}

/* In place, so that it needs no room and no turn at the file's name. */
static void record_crash(const char *path, size_t offset, uint32_t status)
{
    const uint32_t ending_and_status[] = {RECORD_CRASHED, status};
    OVERLAPPED place = {.Offset = (DWORD)offset};
    DWORD written = 0;
    HANDLE file = file_open(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, OPEN_EXISTING);
    if (!file)
        return;
    WriteFile(file, ending_and_status, sizeof ending_and_status, &written, &place);
    CloseHandle(file);
}

static uint64_t moment_of(FILETIME time)
{
    return excess_u64(nt_now_ns(), excess_u64(nt_now_filetime(), nt_filetime(time)) * 100);
}

static struct record_amendment read_amendment(const struct ended_process *ended)
{
    const struct launch_config *config = ended->config;
    struct record_amendment amendment = {.start_up = ended->start_up,
                                         .shut_down = ended->shut_down};
    if (config->ending_thread_id) {
        amendment.last_flag = RECORD_TALLY_SHUT_DOWN;
        amendment.last_thread_id = config->ending_thread_id;
    } else if (launch_config_is_starting_up(config)) {
        amendment.last_flag = RECORD_TALLY_START_UP;
        amendment.last_thread_id = ended->first_thread_id;
        /* No thread has ended yet, so the sum of their clocks will do. */
        if (ended->start_up.writer)
            amendment.clock_ns = ended->start_up.writer->header->last_clock_ns;
    }
    FILETIME times[4];
    if (GetProcessTimes(ended->process, &times[0], &times[1], &times[2], &times[3])) {
        amendment.created_ns = moment_of(times[0]) + config->injection_us * UINT64_C(1000);
        amendment.ended_ns = moment_of(times[1]);
        if (capabilities.times_other_processes) {
            amendment.kernel_ns = nt_filetime(times[2]) * 100;
            amendment.clock_ns = amendment.kernel_ns + nt_filetime(times[3]) * 100;
        }
    }
    return amendment;
}

static void complete(const struct ended_process *ended, const char *path, uint32_t status)
{
    struct record_amendment amendment = read_amendment(ended);
    struct recording recording;
    struct vector copy = {0};
    size_t size = 0;
    const uint8_t *bytes = file_map(path, &size);
    if (!bytes)
        return;
    bool is_its_own = recording_peek(&recording, bytes, size) &&
                      recording.header->process_id == GetProcessId(ended->process) &&
                      recording.process &&
                      recording.process->run_filetime == ended->config->filetime;
    if (is_its_own && lacks_crash(recording.process, status))
        record_crash(path, (size_t)((const uint8_t *)&recording.process->ending - bytes), status);
    /* One that is finished and has no shut-down was ended by the program's wish. */
    bool is_wanted = is_its_own &&
                     (amendment.last_flag || !(recording.header->flags & RECORD_FINISHED)) &&
                     (ended->config->state == LAUNCH_GIVEN ||
                      record_amendment_matters(&amendment, recording.header));
    if (is_wanted && vector_extend(&copy, size, 1))
        memcpy(copy.items, bytes, size);
    UnmapViewOfFile(bytes);
    if (copy.count && record_amend(&copy, &amendment))
        file_write_whole(path, copy.items, copy.count);
    vector_free(&copy);
}

/* The recording of a killed process is still on the local disk, if it was meant for a share. */
static void follow_placeholder(struct text *path)
{
    const size_t start = sizeof(struct record_header);
    size_t size = 0;
    const char *bytes = file_map(text_string(path), &size);
    if (!bytes)
        return;
    if (size > start &&
        memcmp(bytes, RECORD_PLACEHOLDER_MAGIC, strlen(RECORD_PLACEHOLDER_MAGIC)) == 0) {
        text_free(path);
        text_add_bytes(path, bytes + start, size - start);
    }
    UnmapViewOfFile(bytes);
}

/* Windows could not load the program, so none of its code has run. */
static bool is_no_start(uint32_t status)
{
    return status == LAUNCH_STATUS_BAD_IMAGE || status == LAUNCH_STATUS_NO_DLL ||
           status == LAUNCH_STATUS_NO_ORDINAL || status == LAUNCH_STATUS_NO_ENTRY;
}

/* A child that its parent has made and then dropped is not worth a file. */
static bool deserves_recording(const struct ended_process *ended, uint32_t status)
{
    return ended->exe_path && !is_no_start(status) &&
           (ended->config->kind == LAUNCH_RUN || record_status_is_crash(status) ||
            ended->start_up.writer);
}

bool completion_run(const struct ended_process *ended)
{
    DWORD status = 0;
    struct text path = {0};
    GetExitCodeProcess(ended->process, &status);
    bool has_started = ended->config->state != LAUNCH_GIVEN;
    if (!has_started && !(deserves_recording(ended, status) &&
                          early_end_record(ended, status, read_amendment(ended).created_ns)))
        return false;
    const char *stem = launch_config_get(ended->config, LAUNCH_KEY_STEM);
    text_add_all(&path, stem ? stem : "", ".tick", NULL);
    if (stem && !path.failed)
        follow_placeholder(&path);
    if (stem && !path.failed)
        complete(ended, text_string(&path), status);
    text_free(&path);
    return stem != NULL;
}
