/* report/analysis/moved_lines.c: aligns two lists of lines, as an edit distance does. An edit moves
   lines but keeps their order, so the best pairing is that in order which changes amounts least. */
#include "report/analysis/moved_lines.h"

#include "support/arena.h"

#include <math.h>

/* A line with less than one part in so many is dropped, which bounds the table. */
enum { MAX_LINES = 500 };

/* Pairing lines that lie differently in the function costs this part of the smaller amount. So
   where the amounts leave a doubt, a line is taken not to have moved. */
#define COST_OF_MOVING 0.25

static bool comes_earlier(const void *first, const void *second)
{
    return ((const struct costly_line *)first)->line < ((const struct costly_line *)second)->line;
}

static void prepare(struct vector *lines)
{
    double sum = 0;
    size_t kept = 0;
    FOR_EACH (const struct costly_line, line, lines)
        sum += line->amount;
    FOR_EACH (const struct costly_line, line, lines)
        if (line->amount * MAX_LINES > sum)
            ((struct costly_line *)lines->items)[kept++] = *line;
    lines->count = kept;
    need_memory(vector_sort(lines, sizeof(struct costly_line), comes_earlier));
}

/* The best pairing of the lines so far. */
struct pairing {
    double cost, most_growth;
    const struct costly_line *most_grown;
};

/* Either line may be NULL, for one that the other build lacks. */
static struct pairing extended(struct pairing pairing, const struct costly_line *old,
                               const struct costly_line *new)
{
    double growth = (new ? new->amount : 0) - (old ? old->amount : 0);
    pairing.cost += fabs(growth);
    if (old && new && old->line - old->first_line != new->line - new->first_line)
        pairing.cost += COST_OF_MOVING * fmin(old->amount, new->amount);
    if (growth > pairing.most_growth) {
        pairing.most_growth = growth;
        pairing.most_grown = new;
    }
    return pairing;
}

static struct pairing cheaper(struct pairing a, struct pairing b)
{
    return b.cost < a.cost ? b : a;
}

const struct costly_line *moved_lines_most_grown(struct vector *old, struct vector *new)
{
    prepare(old);
    prepare(new);
    const struct costly_line *lines = new->items;
    struct pairing *best = arena_alloc((new->count + 1) * sizeof *best);
    for (size_t i = 0; i < new->count; i++)
        best[i + 1] = extended(best[i], NULL, &lines[i]);
    FOR_EACH (const struct costly_line, line, old) {
        struct pairing diagonal = best[0];
        best[0] = extended(best[0], line, NULL);
        for (size_t i = 0; i < new->count; i++) {
            struct pairing paired = extended(diagonal, line, &lines[i]);
            diagonal = best[i + 1];
            best[i + 1] = cheaper(paired, cheaper(extended(diagonal, line, NULL),
                                                  extended(best[i], NULL, &lines[i])));
        }
    }
    return best[new->count].most_grown;
}
