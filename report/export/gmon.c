/* report/export/gmon.c: the same gmon.out files that the runtime writes at exit. */
#include "gmon/module_view.h"
#include "gmon/static_functions.h"
#include "host/output_files.h"
#include "report/export/export.h"
#include "report/export/output_limits.h"
#include "report/load/read.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/pack_names.h"

struct target {
    const struct input *last_input; /* gmon_add_module takes all loads of a module at once */
    bool is_used;
    uint64_t link_base;
    struct gprof_module gprof; /* its link_base is 0 where there is no trace of the file */
    struct gmon_profile data;
    struct vector file;
};

/* The builds of all the recordings are numbered from 1, the exe first, as if in one recording. */
struct export
{
    struct recording whole; /* has only modules */
    struct namer namer;
    struct table numbers;
    struct vector targets;
    size_t used_count;         /* of DLLs */
    struct text misread_names; /* of modules in which plain gprof misleads */
};

static bool is_exe(const struct record_module *module)
{
    return (module->flags & RECORD_MODULE_MAIN) != 0;
}

static void add_target(struct export *export, const struct record_module *module)
{
    *APPEND(&export->whole.modules, const struct record_module *) = module;
    APPEND(&export->targets, struct target);
}

/* A DLL that did nothing gets a number too, since it does from the runtime. */
static struct target *target_of(struct export *export, const struct record_module *module,
                                const struct input *input)
{
    uint32_t next = (uint32_t) export->targets.count;
    uint32_t number = record_module_intern(&export->numbers, module, next);
    need_memory(number != 0);
    if (is_exe(module) && number != 1)
        fail("%s is of another program or build, and a gmon.out holds only one; export it by "
             "itself",
             input->path);
    if (number == next)
        add_target(export, module);
    return (struct target *)export->targets.items + number;
}

/* A module whose link-time base is recorded can do without its names. */
static void add_module(struct export *export, const struct record_module *module,
                       struct input *input)
{
    struct target *target = target_of(export, module, input);
    if (target->last_input == input)
        return;
    export->namer.flags =
        NAMER_FILLS_CACHE | (module->link_base && !is_exe(module) ? NAMER_QUIET : 0U);
    const struct packed_names *names = namer_names(&export->namer, input_names(input), module->id);
    if (names)
        pack_read_gprof(names, &target->gprof);
    if (!target->last_input)
        target->link_base = module->link_base ? module->link_base : target->gprof.link_base;
    if (!target->link_base && is_exe(module))
        fail("%s does not hold the link-time base of %s, which a gmon.out needs; use tickprof "
             "gprof instead",
             input->path, record_module_name(module));
    if (target->link_base)
        gmon_add_module(&target->data, &input->recording, module, target->link_base);
    need_memory(!target->data.failed);
    target->last_input = input;
}

/* By id, whether a module is on a stack or was called. */
static const bool *modules_in_use(const struct recording *recording)
{
    bool *in_use = arena_alloc(recording->modules.count * sizeof *in_use);
    for (size_t id = 1; id < recording->frames.count; id++)
        in_use[recording_frame(recording, id)->module] = true;
    for (size_t i = 0; i < recording->arcs.count; i++)
        in_use[recording_arc(recording, i)->to_module] = true;
    return in_use;
}

static void add_input(struct export *export, struct input *input)
{
    const struct record_module *exe = recording_main_module(&input->recording);
    if (!exe)
        fail("%s names no program: it ended as the profile began; run it again", input->path);
    add_module(export, exe, input);
    const bool *in_use = modules_in_use(&input->recording);
    struct vector used = {0};
    for (size_t id = 1; id < input->recording.modules.count; id++) {
        const struct record_module *module = recording_module(&input->recording, id);
        if (!module || module->flags & (RECORD_MODULE_MAIN | RECORD_MODULE_SYSTEM))
            continue;
        struct target *target = target_of(export, module, input);
        export->used_count += in_use[id] && !target->is_used;
        target->is_used |= in_use[id];
        if (in_use[id])
            *APPEND(&used, const struct record_module *) = module;
    }
    if (export->used_count >= LIMIT_GMON_FILES)
        fail("%s would make more than %d files for gprof; use tickprof gprof instead", input->path,
             LIMIT_GMON_FILES);
    for (size_t i = 0; i < used.count; i++)
        add_module(export, recording_item(&used, i), input);
    vector_free(&used);
}

static struct output encode(struct export *export, size_t number, const char *out)
{
    struct target *target = (struct target *)export->targets.items + number;
    struct text suffix = {0};
    gmon_file_suffix(&suffix, &export->whole, number);
    const char *path = arena_format("%s%s", out, arena_take(&suffix));
    struct gprof_module *gprof = &target->gprof;
    need_memory(gprof_symbols_sort(&gprof->symbols) && gprof_symbols_sort(&gprof->past_ends));
    if (!(gprof->link_base == target->link_base ? gmon_place_in_module(&target->data, gprof)
                                                : gmon_place_static_functions(&target->data, NULL)))
        text_add_all(&export->misread_names, export->misread_names.bytes.count ? ", " : "",
                     record_module_name(recording_module(&export->whole, number)), NULL);
    limits_encode_gmon(&target->data, &target->file, path);
    return (struct output){path, target->file.items, target->file.count, NULL};
}

static void warn_of_gprof(const struct text *misread_names)
{
    if (!misread_names->bytes.count)
        return;
    struct text line = {0};
    gmon_add_warning(&line, text_string(misread_names));
    warn_user("%s", arena_take(&line));
}

void gmon_export(const char *out, const char *const *paths, size_t count)
{
    struct input *inputs = arena_alloc(count * sizeof *inputs);
    struct export export = {0};
    struct vector outputs = {0};
    add_target(&export, NULL);
    for (size_t i = 0; i < count; i++) {
        input_open(&inputs[i], paths[i]);
        add_input(&export, &inputs[i]);
    }
    struct target *targets = export.targets.items;
    uint64_t bytes = 0;
    for (size_t i = 1; i < export.targets.count; i++) {
        if (i > 1 && !targets[i].data.times.count && !targets[i].data.arcs.count)
            continue;
        *APPEND(&outputs, struct output) = encode(&export, i, out);
        bytes += targets[i].file.count;
        if (bytes > LIMIT_OUTPUT_BYTES)
            fail("the files for gprof would pass 1 GiB; use tickprof gprof instead");
    }
    outputs_write(outputs.items, outputs.count);
    warn_of_gprof(&export.misread_names);
    text_free(&export.misread_names);
    for (size_t i = 1; i < export.targets.count; i++) {
        vector_free(&targets[i].gprof.symbols.list);
        vector_free(&targets[i].gprof.past_ends.list);
        gmon_free(&targets[i].data);
        vector_free(&targets[i].file);
    }
    for (size_t i = 0; i < count; i++)
        input_close(&inputs[i]);
    namer_free(&export.namer);
    recording_close(&export.whole);
    table_free(&export.numbers);
    vector_free(&export.targets);
    vector_free(&outputs);
}
