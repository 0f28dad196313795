/* runtime/output/gmon_files.c: writes the files for gprof. */
#include "runtime/output/gmon_files.h"

#include "base/memory.h"
#include "gmon/module_view.h"
#include "gmon/static_functions.h"
#include "runtime/output/local_copy.h"
#include "runtime/output/losses.h"
#include "runtime/output/module_files.h"
#include "runtime/output/recording_file.h"
#include "win/files.h"
#include "win/log.h"

static uint64_t digest_of(const struct recording *recording)
{
    uint64_t sum = 1;
    uint64_t tick_ns = 1000000000U / record_gmon_rate_hz(recording->header);
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        /* Shut-down grows all the time, and less than a tick is not worth another writing. */
        sum += tally->flags & RECORD_TALLY_SHUT_DOWN ? tally->cpu_ns / tick_ns : tally->cpu_ns;
    }
    for (size_t i = 0; i < recording->arcs.count; i++)
        sum += recording_arc(recording, i)->count;
    return hash_mix(recording->header->start_filetime, sum);
}

/* Returns false if plain gprof would still mislead. */
static bool place_static_functions(struct gmon_profile *gmon, const struct record_module *module)
{
    size_t size = 0;
    struct pe_image image;
    const void *bytes = file_map(module->path, &size);
    bool is_same = bytes && size == module->file_bytes &&
                   pe_open(&image, bytes, size, PE_ON_DISK) == PE_OK &&
                   image.time_stamp == module->time_stamp && image.checksum == module->checksum;
    bool is_right = gmon_place_static_functions(gmon, is_same ? &image : NULL);
    if (bytes)
        UnmapViewOfFile(bytes);
    return is_right;
}

static void save_module(struct profiler *profiler, const struct recording *recording,
                        const struct record_module *module, const char *suffix,
                        struct text *misread_names)
{
    struct gmon_profile gmon = {0};
    struct vector bytes = {0};
    struct text path = {0};
    /* With its file unreadable, the best guess is that the module was not moved. */
    gmon_add_module(&gmon, recording, module,
                    module->link_base ? module->link_base : module->load_base);
    text_add_all(&path, text_string(&profiler->output.stem), suffix, NULL);
    bool is_main = (module->flags & RECORD_MODULE_MAIN) != 0;
    bool is_wanted = is_main || gmon.times.count || gmon.arcs.count;
    if (is_wanted && !module->link_base)
        losses_warn_of_unread_file(profiler, module);
    if (is_wanted && module->link_base && !place_static_functions(&gmon, module))
        text_add_all(misread_names, misread_names->bytes.count ? ", " : "",
                     record_module_name(module), NULL);
    if (is_main || (is_wanted && module->link_base)) {
        if (path.failed || !gmon_encode(&gmon, &bytes))
            output_warn(&profiler->output, suffix, ERROR_NOT_ENOUGH_MEMORY);
        else if (!file_write_whole(text_string(&path), bytes.items, bytes.count))
            output_warn(&profiler->output, suffix, GetLastError());
    }
    text_free(&path);
    vector_free(&bytes);
    gmon_free(&gmon);
}

static void warn_of_gprof(struct profiler *profiler, const struct text *misread_names)
{
    /* A shortage of memory may be the cause, and has its own warning. */
    if (!misread_names->bytes.count || profiler->output.has_warned_of_gprof || memory_has_run_out())
        return;
    profiler->output.has_warned_of_gprof = true;
    struct text line = {0};
    gmon_add_warning(&line, text_string(misread_names));
    log_line(&line);
}

/* Nobody has asked for gprof if there is no -pg, and another process, such as the launcher of run
 * or attach, began the profile. */
static bool may_go_to_gprof(const struct recording *recording)
{
    return recording_has_pg_calls(recording) || !recording->process ||
           recording->process->run_id == recording->header->process_id;
}

static void save_modules(struct profiler *profiler)
{
    struct recording recording;
    if (record_writer_read(&profiler->writer, &recording) != RECORDING_OK) {
        output_warn(&profiler->output, "", ERROR_NOT_ENOUGH_MEMORY);
        return;
    }
    uint64_t digest = digest_of(&recording);
    struct text misread_names = {0};
    for (size_t id = 1; digest != profiler->output.saved_digest && id < recording.modules.count;
         id++) {
        struct text suffix = {0};
        if (gmon_file_suffix(&suffix, &recording, id))
            save_module(profiler, &recording, recording_module(&recording, id),
                        text_string(&suffix), &misread_names);
        text_free(&suffix);
    }
    profiler->output.saved_digest = digest;
    if (may_go_to_gprof(&recording))
        warn_of_gprof(profiler, &misread_names);
    text_free(&misread_names);
    losses_warn_of_deep_stacks(profiler, &recording);
    recording_close(&recording);
}

void gmon_files_save(struct profiler *profiler)
{
    output_warn_of_recording(&profiler->output);
    module_files_read_missing(&profiler->modules);
    local_copy_deliver(&profiler->output, &profiler->writer);
    save_modules(profiler);
    losses_warn(profiler);
}
