/* report/views/annotate_json.c: annotated functions as one JSON object. */
#include "report/views/annotate_view.h"

#include "report/views/sheet.h"
#include "support/arena.h"
#include "support/json.h"

static void add_cost(struct text *json, const struct profile *profile,
                     const struct annotated_cost *cost)
{
    json_seconds(json, "self_seconds", cost->self[MEASURE_CPU]);
    json_seconds(json, "total_seconds", cost->total[MEASURE_CPU]);
    json_seconds(json, "self_wall_seconds", cost->self[MEASURE_WALL]);
    json_seconds(json, "total_wall_seconds", cost->total[MEASURE_WALL]);
    FOR_EACH_MEASURE (measure) {
        const struct measure_info *info = &measures[measure];
        if ((measure_is_sampled(measure) && measure != MEASURE_KERNEL) ||
            !profile_has(profile, measure))
            continue;
        json_amount(json, info->key, info->unit, cost->self[measure]);
        json_amount(json, arena_format("total_%s", info->key), info->unit, cost->total[measure]);
    }
    json_known(json, "calls", cost->calls);
}

static void add_file(struct text *json, const struct profile *profile,
                     const struct annotated_file *file)
{
    json_open(json, NULL, '{');
    json_string(json, "file", file->file);
    json_string(json, "found_path", file->found_path);
    json_string(json, "encoding_error", file->encoding_error);
    json_flag(json, "changed", file->is_changed);
    json_flag(json, "missing", file->is_missing);
    json_flag(json, "newer", file->is_newer);
    json_flag(json, "too_short", file->is_too_short);
    json_open(json, "lines", '[');
    FOR_EACH (const struct annotated_line, line, &file->lines) {
        json_open(json, NULL, '{');
        json_count(json, "line", line->number);
        add_cost(json, profile, &line->cost);
        json_string(json, "text", line->text);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void add_instruction(struct text *json, const struct profile *profile,
                            const struct annotated_instruction *item)
{
    json_open(json, NULL, '{');
    json_count(json, "offset", item->rva);
    json_count(json, "bytes", item->bytes);
    json_string(json, "file", item->file);
    json_known(json, "line", item->line);
    json_string(json, "inlined", item->inlined);
    json_string(json, "target", item->target);
    json_count(json, "target_offset", item->target_offset);
    add_cost(json, profile, &item->cost);
    json_string(json, "text", item->text);
    json_close(json, '}');
}

static void add_annotation(struct text *json, const struct profile *profile,
                           const struct annotation *annotation)
{
    const struct profile_function *function = PROFILE_AT(profile, function, annotation->function);
    struct annotated_cost cost = {0};
    annotated_cost_add(&cost, function_row(profile, annotation->function));
    json_open(json, NULL, '{');
    json_string(json, "name", function->full_name);
    json_string(json, "short_name", function->short_name);
    json_string(json, "module", module_name_of(profile, annotation->function));
    add_cost(json, profile, &cost);
    json_seconds(json, "no_line_seconds", annotation->lineless.self[MEASURE_CPU]);
    json_flag(json, "code_missing", annotation->lacks_code);
    json_open(json, "files", '[');
    FOR_EACH (const struct annotated_file, file, &annotation->files)
        add_file(json, profile, file);
    json_close(json, ']');
    json_open(json, "instructions", '[');
    FOR_EACH (const struct annotated_instruction, item, &annotation->instructions)
        add_instruction(json, profile, item);
    json_close(json, ']');
    json_close(json, '}');
}

void annotate_json(FILE *out, const struct profile *profile, const struct vector *annotations)
{
    struct text json = {0};
    json_open(&json, NULL, '{');
    FOR_EACH_MEASURE (measure)
        if (profile_has(profile, measure))
            json_amount(&json, measures[measure].key, measures[measure].unit,
                        profile->whole[measure]);
    json_open(&json, "functions", '[');
    FOR_EACH (const struct annotation, annotation, annotations)
        add_annotation(&json, profile, annotation);
    json_close(&json, ']');
    json_close(&json, '}');
    json_print(out, &json);
}
