/* report/views/sort.c: the orders of --sort. Ties keep the order of self time. */
#include "report/views/views.h"

#include "support/arena.h"

static bool has_more_cpu(const void *a, const void *b)
{
    return ((const struct row *)a)->total.cpu_ns > ((const struct row *)b)->total.cpu_ns;
}

static bool has_more_wall(const void *a, const void *b)
{
    return ((const struct row *)a)->total.wall_ns > ((const struct row *)b)->total.wall_ns;
}

static bool has_more_calls(const void *a, const void *b)
{
    return ((const struct row *)a)->calls > ((const struct row *)b)->calls;
}

void view_sort(const struct view *view, struct vector *rows)
{
    if (view->sort == SORT_CALLS)
        need_memory(vector_sort(rows, sizeof(struct row), has_more_calls));
    else if (view->sort == SORT_TOTAL)
        need_memory(
            vector_sort(rows, sizeof(struct row), view->wall ? has_more_wall : has_more_cpu));
}
