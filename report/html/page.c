/* report/html/page.c: the HTML page, with the profile in it as html/model.js describes. */
#include "report/html/page.h"
#include "base/bytes.h"
#include "report/views/heading.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"

#include <string.h>

static void add_named(struct text *out, size_t position, const char *name, uint32_t number)
{
    text_add(out, position ? ",\n[" : "[");
    escape_add_json(out, name);
    text_add(out, ",");
    text_add_number(out, number);
}

static void add_names(struct text *out, const struct profile *profile)
{
    text_add(out, "{\"heading\":");
    escape_add_json(out, heading_of(profile));
    text_add(out, ",\n\"program\":");
    escape_add_json(out, PROFILE_AT(profile, module, profile->main_module)->name);
    text_add(out, ",\n\"modules\":[");
    for (size_t i = 0; i < profile->modules.count; i++) {
        text_add(out, i ? "," : "");
        escape_add_json(out, PROFILE_AT(profile, module, i)->name);
    }
    text_add(out, "],\n\"functions\":[");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        add_named(out, i, function->name, function->module);
        text_add(out, ",\"");
        text_add_number(out, function->calls);
        text_add(out, profile_calls_are_partial(profile, (uint32_t)i) ? "+\"" : "\"");
        if (strcmp(function->full_name, function->name) != 0) {
            text_add(out, ",");
            escape_add_json(out, function->full_name);
        }
        text_add(out, "]");
    }
    text_add(out, "],\n\"threads\":[");
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        add_named(out, i, thread->name, thread->system_id);
        text_add(out, "]");
    }
    text_add(out, "],\n\"phases\":[");
    for (size_t i = 0; i < profile->phases.count; i++) {
        const struct profile_phase *phase = PROFILE_AT(profile, phase, i);
        add_named(out, i, phase->name, phase->parent);
        text_add(out, "]");
    }
    text_add(out, "],\n");
}

static void add_numbers(struct text *out, size_t position, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(out, !i && position ? ",[" : !i ? "[" : ",");
        text_add_number(out, numbers[i]);
    }
    text_add(out, "]");
}

static void add_stacks(struct text *out, const struct profile *profile)
{
    text_add(out, "\"nodes\":[");
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        const uint64_t numbers[] = {node->parent, node->function, node->is_inlined};
        add_numbers(out, i, numbers, COUNT_OF(numbers));
    }
    text_add(out, "],\n\"tallies\":[");
    const struct profile_tally *tally = profile->tallies.items;
    for (size_t i = 0; i < profile->tallies.count; i++, tally++) {
        const uint64_t numbers[] = {tally->thread,      tally->phase,
                                    tally->node,        (tally->flags & RECORD_TALLY_CUT) != 0,
                                    tally->cost.cpu_ns, tally->cost.wall_ns};
        add_numbers(out, i, numbers, COUNT_OF(numbers));
    }
    text_add(out, "]}");
}

void html_export(struct text *page, const struct profile *profile, bool wall)
{
    (void)wall; /* it holds both kinds of time */
    if (!html_page_start[0])
        fail("--format html needs d3-flame-graph, which this build lacks; in the source folder run "
             "'sh report/html/libraries.sh fetch', then build again");
    struct text names = {0};
    add_names(&names, profile);
    const char *json = arena_take(&names);
    text_add(page, (const char *)html_page_start);
    /* With no '<', nothing in a name can end the script element or change how it is parsed. */
    for (const char *mark; (mark = strchr(json, '<')) != NULL; json = mark + 1) {
        text_add_bytes(page, json, (size_t)(mark - json));
        text_add(page, "\\u003c");
    }
    text_add(page, json);
    add_stacks(page, profile);
    text_add_all(page, (const char *)html_page_end, "\n", NULL);
}
