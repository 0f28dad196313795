/* launch/early_end.c: makes and names such a recording. */
#include "launch/early_end.h"

#include "base/bytes.h"
#include "base/profile_names.h"
#include "record/modules.h"
#include "win/files.h"

enum { MAX_NAMES_TRIED = 1000 };

/* Any other status may be a killer's, and then the recording must pass for unfinished. */
static uint32_t ending_of(uint32_t status)
{
    enum { ABORT_STATUS = 3 };
    if (record_status_is_crash(status))
        return RECORD_CRASHED;
    return !status || status == ABORT_STATUS || status == RECORD_STATUS_CONTROL_C ? RECORD_EXITED
                                                                                  : 0;
}

static void add_process(struct record_writer *writer, const struct ended_process *ended,
                        uint32_t status, uint64_t created_ns)
{
    const struct launch_config *config = ended->config;
    PROCESS_BASIC_INFORMATION basic = {0};
    FILETIME times[4] = {0};
    nt.query_process(ended->process, ProcessBasicInformation, &basic, sizeof basic, NULL);
    GetProcessTimes(ended->process, &times[0], &times[1], &times[2], &times[3]);
    struct {
        struct record_process head;
        char command_line[8];
    } process = {.head = {.id = 1,
                          .flags = config->kind == LAUNCH_RUN ? RECORD_PROCESS_LAUNCHED : 0U,
                          .parent_id = (uint32_t)basic.InheritedFromUniqueProcessId,
                          .run_filetime = config->filetime,
                          .run_id = config->launcher_id,
                          .created_filetime = nt_filetime(times[0]),
                          .steady_ns = created_ns,
                          .ending = ending_of(status),
                          .status = status}};
    if (nt_now_ns() < config->delay_end_ns)
        process.head.flags |= RECORD_PROCESS_IN_DELAY;
    record_append_alone(writer, RECORD_PROCESS, &process, sizeof process);
    writer->header->process_id = GetProcessId(ended->process);
    writer->header->start_filetime = max_u64(process.head.created_filetime, config->filetime);
    writer->header->last_read_ns = created_ns;
    writer->header->flags |= RECORD_ALL_THREADS | RECORD_HAS_TIMELINE | RECORD_HAS_CALL_OWNERS |
                             (ended->settings->stacks ? RECORD_HAS_STACKS : 0U);
}

/* It stands at its link-time base. Samples that found it elsewhere bring a record of their own. */
static bool add_exe(struct record_writer *writer, const char *path)
{
    static struct module_map map;
    struct pe_image image;
    struct module *module = NULL;
    size_t size = 0;
    const void *bytes = file_map(path, &size);
    map.writer = writer;
    if (bytes && pe_open(&image, bytes, size, PE_ON_DISK) == PE_OK) {
        image.size = image.image_bytes;
        writer->header->machine = image.machine;
        module = module_map_load_at(&map, &image, (uintptr_t)image.image_base, path,
                                    RECORD_MODULE_MAIN, 0);
    }
    if (module)
        record_module_identify(module->record, bytes, size);
    if (bytes)
        UnmapViewOfFile(bytes);
    module_map_close(&map);
    return module != NULL;
}

/* Only gmon.out.tick is ever replaced, and not while another profile is writing it. */
static bool is_free(const char *path, bool may_replace)
{
    HANDLE file = file_open(path, 0, 0, OPEN_EXISTING);
    if (file)
        CloseHandle(file);
    return !file || (may_replace && !file_has_writer(path));
}

/* The names are those that the runtime would have tried. */
static bool save(const struct ended_process *ended, const struct vector *bytes)
{
    struct launch_config *config = ended->config;
    const char *prefix = launch_config_get(config, "GMON_OUT_PREFIX");
    struct text base = {0};
    bool is_saved = false;
    bool has_name = false;
    profile_name_base(&base, launch_config_get(config, setting_variable(SETTING_OUT)), prefix,
                      "\\");
    for (uint32_t turn = prefix || config->kind != LAUNCH_RUN; !has_name && turn < MAX_NAMES_TRIED;
         turn++) {
        struct text stem = {0};
        struct text path = {0};
        profile_name_stem(&stem, text_string(&base), GetProcessId(ended->process), turn);
        text_add_all(&path, text_string(&stem), ".tick", NULL);
        has_name = !path.failed && is_free(text_string(&path), turn == 0);
        if (has_name) {
            ((struct record_header *)bytes->items)->name_hash =
                prefix ? 0 : record_path_hash(text_string(&path));
            path_make_folders(text_string(&path));
            file_delete(text_string(&stem));
            is_saved = file_write_whole(text_string(&path), bytes->items, bytes->count);
        }
        if (is_saved)
            launch_config_announce(config, text_string(&stem));
        text_free(&stem);
        text_free(&path);
    }
    text_free(&base);
    return is_saved;
}

bool early_end_record(const struct ended_process *ended, uint32_t status, uint64_t created_ns)
{
    struct record_samples fresh = {0};
    struct vector bytes = {0};
    if (!record_samples_open(&fresh, ended->settings->rate_hz))
        return false;
    add_process(fresh.writer, ended, status, created_ns);
    bool is_made =
        add_exe(fresh.writer, ended->exe_path) && record_writer_copy(fresh.writer, &bytes);
    if (is_made && !ending_of(status))
        ((struct record_header *)bytes.items)->flags &= ~(uint32_t)RECORD_FINISHED;
    bool is_saved = is_made && save(ended, &bytes);
    vector_free(&bytes);
    record_samples_free(&fresh);
    return is_saved;
}
