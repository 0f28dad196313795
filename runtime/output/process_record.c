/* runtime/output/process_record.c: writes the recording's record of the process. */
#include "runtime/output/process_record.h"

#include "base/bytes.h"
#include "base/secrets.h"
#include "runtime/cygwin/cygwin.h"

#include <string.h>

static void append(struct profiler *profiler, const struct record_process *head, const char *line)
{
    struct vector bytes = {0};
    size_t line_bytes = (size_t)min_u64(strlen(line) + 1, RECORD_MAX_COMMAND_LINE_BYTES);
    struct record_process *record = vector_extend(&bytes, sizeof *head + line_bytes, 1);
    if (record) {
        memcpy(record, head, sizeof *head);
        record->id++;
        text_copy_field((char *)(record + 1), line_bytes, line);
        secrets_mask((char *)(record + 1));
        record = record_append_alone(&profiler->writer, RECORD_PROCESS, record, bytes.count);
    }
    if (record)
        __atomic_store_n(&profiler->process, record, __ATOMIC_RELEASE);
    vector_free(&bytes);
}

static void erase_line(struct record_process *record)
{
    memset(record + 1, 0, strlen(record_command_line(record)));
}

void process_record_open(struct profiler *profiler)
{
    struct record_process head = {.steady_ns = profiler->sampler.started_ns};
    struct text line = {0};
    /* A program that replaces another by exec ends as that one would have. */
    uint32_t parent_flags =
        run_link_find(&head, profiler->tree.view.config, profiler->writer.header->start_filetime,
                      RECORD_PROCESS_CYGWIN_CHILD);
    enum cygwin_origin origin = cygwin_origin();
    if (origin != CYGWIN_FROM_WINDOWS)
        head.flags |=
            (origin == CYGWIN_FROM_EXEC ? parent_flags : UINT32_MAX) & RECORD_PROCESS_CYGWIN_CHILD;
    if (process_tree_is_in_delay(&profiler->tree))
        head.flags |= RECORD_PROCESS_IN_DELAY;
    if (profiler->settings.command_lines && !(cygwin_is_usable() && cygwin_add_arguments(&line))) {
        const WCHAR *wide = GetCommandLineW();
        text_add_utf16(&line, wide, (size_t)lstrlenW(wide));
    }
    profiler->process = NULL;
    append(profiler, &head, text_string(&line));
    run_link_open(&profiler->run_link, &head);
    text_free(&line);
}

void process_record_take_cygwin_arguments(struct profiler *profiler)
{
    struct text line = {0};
    if (profiler->process && profiler->process->id == 1 && profiler->settings.command_lines &&
        !cygwin_is_usable() && cygwin_add_arguments(&line)) {
        struct record_process *earlier = profiler->process;
        append(profiler, earlier, text_string(&line));
        if (profiler->process != earlier)
            erase_line(earlier);
    }
    text_free(&line);
}

void process_record_erase_command_line(struct profiler *profiler)
{
    profiler->settings.command_lines = false;
    if (profiler->process)
        erase_line(profiler->process);
}

void process_record_ending(struct profiler *profiler, enum record_ending ending, uint32_t status)
{
    struct record_process *record = __atomic_load_n(&profiler->process, __ATOMIC_ACQUIRE);
    if (!record ||
        (record->ending && !(record->ending == RECORD_EXITED && ending == RECORD_CRASHED)))
        return;
    const struct run_share *share = profiler->run_link.share;
    if (share)
        record->child_count = __atomic_load_n(&share->child_count, __ATOMIC_RELAXED);
    record->status = status;
    __atomic_store_n(&record->ending, ending, __ATOMIC_RELEASE);
}

void process_record_exit(struct profiler *profiler, uint32_t status)
{
    const struct record_process *record = __atomic_load_n(&profiler->process, __ATOMIC_ACQUIRE);
    if (!record || !cygwin_is_present() || status > UINT16_MAX) {
        process_record_ending(profiler, RECORD_EXITED, status);
        return;
    }
    /* Cygwin gives a parent of its own kind the status of waitpid, and any other that with its two
       bytes swapped. */
    bool is_wait_status = record->flags & RECORD_PROCESS_CYGWIN_CHILD;
    uint32_t signal = (is_wait_status ? status : status >> 8) & 0x7f;
    uint32_t code = (is_wait_status ? status >> 8 : status) & 0xff;
    process_record_ending(profiler, signal ? RECORD_SIGNALLED : RECORD_EXITED,
                          signal ? signal : code);
}
