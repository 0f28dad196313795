/* report/html/data_objects.c: the locks that tallies waited for and the files that they used, for
   the page. */
#include "report/html/data.h"
#include "report/model/keys.h"
#include "support/arena.h"

#include <inttypes.h>

static void add_name(struct text *out, const char *name, const char *detail)
{
    json_open(out, NULL, '[');
    json_string(out, NULL, name);
    json_string(out, NULL, detail);
    json_close(out, ']');
}

static void add_locks(struct text *out, const struct profile *profile)
{
    FOR_EACH (const struct profile_lock, lock, &profile->locks) {
        const char *place = "";
        if (lock->module)
            place = arena_format(" at %s+0x%" PRIx32,
                                 PROFILE_AT(profile, module, lock->module)->name, lock->rva);
        else if (profile->recording_count > 1)
            place = arena_format(" of process %" PRIu32, lock->process_id);
        add_name(out, lock->name, lock->kind ? arena_format("%s%s", lock->kind, place) : "");
    }
}

/* A name in brackets, such as [pipe], is no path. */
static void add_files(struct text *out, const struct html_run *run)
{
    for (uint32_t i = 0; i < run->profile->files.count; i++) {
        const char *path = PROFILE_AT(run->profile, file, i)->path;
        add_name(out,
                 run->is_private || *path == '[' ? path : arena_format("[file %" PRIu32 "]", i),
                 "");
    }
}

static void add_kind(struct text *out, const struct html_run *run, enum key key)
{
    const struct profile *profile = run->profile;
    if (!profile->topics[key_topic(key)].recording_count)
        return;
    json_open(out, NULL, '{');
    json_string(out, "key", key_names[key]);
    json_count(out, "hidesNames", key == BY_FILE && !run->is_private);
    json_open(out, "measures", '[');
    FOR_EACH_MEASURE (measure)
        if (measures[measure].id && measures[measure].topic == key_topic(key))
            json_string(out, NULL, measures[measure].id);
    json_close(out, ']');
    json_open(out, "names", '[');
    if (key == BY_LOCK)
        add_locks(out, profile);
    else
        add_files(out, run);
    json_close(out, ']');
    json_open(out, "ofTallies", '[');
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        json_count(out, NULL, key == BY_LOCK ? tally->lock : tally->file);
    json_close(out, ']');
    json_close(out, '}');
}

void data_add_objects(struct text *out, const struct html_run *run)
{
    json_open(out, "objects", '[');
    add_kind(out, run, BY_LOCK);
    add_kind(out, run, BY_FILE);
    json_close(out, ']');
}
