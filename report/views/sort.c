/* report/views/sort.c: the orders of --sort. Ties keep the order of self time. */
#include "report/views/views.h"

#include "support/arena.h"

static uint64_t total_ns(const struct row *row, bool wall)
{
    return row->comes_last ? 0 : cost_ns(row->total, wall);
}

static bool has_more_cpu(const void *a, const void *b)
{
    return total_ns(a, false) > total_ns(b, false);
}

static bool has_more_wall(const void *a, const void *b)
{
    return total_ns(a, true) > total_ns(b, true);
}

static bool has_more_calls(const void *a, const void *b)
{
    return ((const struct row *)a)->calls > ((const struct row *)b)->calls;
}

static bool has_more_bytes(const void *a, const void *b)
{
    return ((const struct row *)a)->heap_total.bytes > ((const struct row *)b)->heap_total.bytes;
}

void view_sort(const struct view *view, struct vector *rows)
{
    if (view->heap)
        need_memory(view->sort != SORT_TOTAL ||
                    vector_sort(rows, sizeof(struct row), has_more_bytes));
    else if (view->sort == SORT_CALLS)
        need_memory(vector_sort(rows, sizeof(struct row), has_more_calls));
    else if (view->sort == SORT_TOTAL)
        need_memory(
            vector_sort(rows, sizeof(struct row), view->wall ? has_more_wall : has_more_cpu));
}
