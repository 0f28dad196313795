/* report/views/phases_view.c: time by phase, and by phase and thread. */
#include "report/model/phase_sums.h"
#include "report/views/views.h"

static void print_phase_table(FILE *out, const struct profile *profile, const struct view *view,
                              const struct vector *list, bool by_thread)
{
    const struct column columns[] = {{"CPU %", "cpu_percent", 6},
                                     {"total s", "cpu_seconds", 9},
                                     {"self s", "self_seconds", 9},
                                     {"wall s", "wall_seconds", 9},
                                     {NULL, "thread_id", 1},
                                     {NULL, "thread", 0},
                                     {by_thread ? "thread" : NULL, by_thread ? NULL : "", 0},
                                     {"phase", "phase", 0},
                                     {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    FOR_EACH (const struct phase_sum, sum, list) {
        text_table_add_share(&table, sum->total.cpu_ns, profile->cost.cpu_ns);
        text_table_add_seconds(&table, sum->self.cpu_ns);
        text_table_add_seconds(&table, sum->total.wall_ns);
        text_table_add_thread(&table, profile, sum->thread);
        text_table_add(&table, phase_path(profile, sum->phase));
    }
    text_table_print(out, &table);
}

/* CSV holds one table, so it gets the one by thread, from which the other can be summed. */
void phases_view(FILE *out, const struct profile *profile, const struct view *view)
{
    bool csv = view->layout.csv;
    struct vector whole = phases_sum(profile, 0);
    struct vector parts = phases_sum(profile, PHASES_BY_THREAD);
    const struct phase_sum *sums = parts.items;
    bool several_threads = false;
    for (size_t i = 0; i < parts.count; i++)
        several_threads |= sums[i].thread != sums[0].thread;
    print_phase_table(out, profile, view, csv ? &parts : &whole, csv);
    if (!csv && profile->phases.count == 1) {
        fputs("\nNo phase was recorded; mark them with tickprof_phase_begin.\n", out);
    } else if (!csv && several_threads) {
        fputc('\n', out);
        print_phase_table(out, profile, view, &parts, true);
    }
    vector_free(&whole);
    vector_free(&parts);
}
