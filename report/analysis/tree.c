/* report/analysis/tree.c: grows a tree from its root, always by the costliest branch that is left.
   What is pruned is never built, which matters bottom-up, where the whole tree has a row for every
   frame of every stack. */
#include "report/analysis/tree.h"

#include "base/bytes.h"
#include "support/arena.h"

enum { FALLBACK_ROWS = 20 };

/* Some stacks, and the node of the profile that the walk along them has reached. */
struct cursor {
    uint64_t ns;
    uint32_t node;
    bool is_cut;
};

struct branch {
    struct tree_row row;
    size_t first_cursor, cursor_count;
    uint32_t parent, first_child, last_child, next_sibling; /* the last three link those kept */
};

struct growth {
    const struct profile *profile;
    bool is_bottom_up;
    uint64_t (*node_ns)[2];     /* by node and `is_cut`: its total; or, bottom-up, its self */
    uint32_t *branch_of;        /* by function: its latest branch */
    struct vector branches;     /* the first is the root */
    struct vector cursors;      /* each branch has a range */
    struct vector waiting;      /* a binary heap of the numbers of branches not yet kept */
    struct vector next, passed; /* cursors, while one branch is split */
};

static struct branch *branch_at(const struct growth *growth, size_t number)
{
    return (struct branch *)growth->branches.items + number;
}

static bool is_costlier(const struct growth *growth, uint32_t a, uint32_t b)
{
    const struct tree_row *first = &branch_at(growth, a)->row;
    const struct tree_row *second = &branch_at(growth, b)->row;
    return first->total_ns != second->total_ns ? first->total_ns > second->total_ns : a < b;
}

static void push_waiting(struct growth *growth, uint32_t number)
{
    size_t at = growth->waiting.count;
    APPEND(&growth->waiting, uint32_t);
    uint32_t *heap = growth->waiting.items;
    for (; at && is_costlier(growth, number, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = number;
}

static uint32_t pop_waiting(struct growth *growth)
{
    uint32_t *heap = growth->waiting.items;
    uint32_t costliest = heap[0];
    size_t count = --growth->waiting.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_costlier(growth, heap[child + 1], heap[child]);
        if (!is_costlier(growth, heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return costliest;
}

static uint32_t function_at(const struct growth *growth, struct cursor cursor)
{
    return PROFILE_AT(growth->profile, node, cursor.node)->function;
}

/* Whether a node gets no row of its own next to `row`. */
static bool is_passed_over(const struct growth *growth, struct tree_row *row, struct cursor cursor)
{
    uint32_t number = function_at(growth, cursor);
    const struct profile_function *function = PROFILE_AT(growth->profile, function, number);
    row->is_recursive |= number == row->function;
    return number == row->function || (function->only_starts_threads && !function->self.wall_ns);
}

static void step_to_callees(struct growth *growth, struct tree_row *row, struct cursor from)
{
    const struct profile_node *nodes = growth->profile->nodes.items;
    *APPEND(&growth->passed, struct cursor) = from;
    while (growth->passed.count) {
        from = ((const struct cursor *)growth->passed.items)[--growth->passed.count];
        for (uint32_t at = nodes[from.node].first_child; at; at = nodes[at].next_sibling) {
            struct cursor to = {growth->node_ns[at][from.is_cut], at, from.is_cut};
            if (to.ns)
                *APPEND(is_passed_over(growth, row, to) ? &growth->passed : &growth->next,
                        struct cursor) = to;
        }
    }
}

static void step_to_caller(struct growth *growth, struct tree_row *row, struct cursor cursor)
{
    if (!cursor.node)
        return;
    do
        cursor.node = PROFILE_AT(growth->profile, node, cursor.node)->parent;
    while (cursor.node && is_passed_over(growth, row, cursor));
    if (cursor.node || cursor.is_cut)
        *APPEND(&growth->next, struct cursor) = cursor;
}

/* Groups `next` by function into the children of a branch, and empties it. */
static void add_children(struct growth *growth, uint32_t parent)
{
    uint32_t first = (uint32_t)growth->branches.count;
    uint64_t children_ns = 0;
    FOR_EACH (const struct cursor, cursor, &growth->next) {
        uint32_t function = function_at(growth, *cursor);
        if (growth->branch_of[function] < first) {
            growth->branch_of[function] = (uint32_t)growth->branches.count;
            *APPEND(&growth->branches, struct branch) =
                (struct branch){.row.function = function, .parent = parent};
        }
        branch_at(growth, growth->branch_of[function])->row.total_ns += cursor->ns;
        branch_at(growth, growth->branch_of[function])->cursor_count++;
        children_ns += cursor->ns;
    }
    struct branch *above = branch_at(growth, parent);
    above->row.self_ns = above->row.total_ns - children_ns;
    above->row.pruned_ns = children_ns;
    above->row.pruned_count = (uint32_t)growth->branches.count - first;
    /* The parent needs its range no more. */
    size_t place = above->first_cursor;
    if (growth->next.count > above->cursor_count) {
        place = growth->cursors.count;
        must_extend(&growth->cursors, growth->next.count, sizeof(struct cursor));
    }
    for (uint32_t i = first; i < growth->branches.count; i++) {
        place += branch_at(growth, i)->cursor_count;
        branch_at(growth, i)->first_cursor = place;
        push_waiting(growth, i);
    }
    FOR_EACH (const struct cursor, cursor, &growth->next) {
        struct branch *child = branch_at(growth, growth->branch_of[function_at(growth, *cursor)]);
        ((struct cursor *)growth->cursors.items)[--child->first_cursor] = *cursor;
    }
    growth->next.count = 0;
}

static void keep(struct growth *growth, uint32_t number)
{
    struct branch *branch = branch_at(growth, number);
    struct branch *parent = branch_at(growth, branch->parent);
    branch->row.name = branch->row.function
                           ? PROFILE_AT(growth->profile, function, branch->row.function)->name
                           : "[cut stack]";
    branch->row.depth = branch->parent ? parent->row.depth + 1 : 0;
    parent->row.child_count++;
    parent->row.pruned_count--;
    parent->row.pruned_ns -= branch->row.total_ns;
    if (parent->last_child)
        branch_at(growth, parent->last_child)->next_sibling = number;
    else
        parent->first_child = number;
    parent->last_child = number;
    const struct cursor *cursors = (struct cursor *)growth->cursors.items + branch->first_cursor;
    for (size_t i = 0; i < branch->cursor_count; i++)
        (growth->is_bottom_up ? step_to_caller : step_to_callees)(growth, &branch->row, cursors[i]);
    add_children(growth, number);
}

static void add_root(struct growth *growth, bool wall, enum heap_figure heap)
{
    const struct profile *profile = growth->profile;
    struct tree_row *root = &APPEND(&growth->branches, struct branch)->row;
    root->total_ns = heap ? heap_figure_of(profile->heap.cost, heap) : cost_ns(profile->cost, wall);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        growth->node_ns[tally->node][(tally->flags & RECORD_TALLY_CUT) != 0] +=
            heap ? heap_figure_of(profile_heap_cost(profile, tally), heap)
                 : cost_ns(tally->cost, wall);
    for (uint32_t node = (uint32_t)profile->nodes.count - 1; node > 0; node--)
        for (int is_cut = 0; is_cut <= 1; is_cut++) {
            uint64_t ns = growth->node_ns[node][is_cut];
            if (!growth->is_bottom_up)
                growth->node_ns[PROFILE_AT(profile, node, node)->parent][is_cut] += ns;
            else if (ns)
                *APPEND(&growth->next, struct cursor) = (struct cursor){ns, node, is_cut};
        }
    if (!growth->is_bottom_up) {
        step_to_callees(growth, root, (struct cursor){0});
        if (growth->node_ns[0][true])
            *APPEND(&growth->next, struct cursor) =
                (struct cursor){growth->node_ns[0][true], 0, true};
    }
    add_children(growth, 0);
}

static void list_rows(const struct growth *growth, struct vector *rows)
{
    for (uint32_t at = branch_at(growth, 0)->first_child; at;) {
        *APPEND(rows, struct tree_row) = branch_at(growth, at)->row;
        uint32_t next = branch_at(growth, at)->first_child;
        for (; at && !next; at = branch_at(growth, at)->parent)
            next = branch_at(growth, at)->next_sibling;
        at = next;
    }
}

struct tree tree_of(const struct profile *profile, enum tree_direction direction, bool wall,
                    enum heap_figure heap, size_t max_rows)
{
    struct vector times = {0};
    struct growth growth = {
        .profile = profile,
        .is_bottom_up = direction == TREE_BOTTOM_UP,
        .node_ns = must_extend(&times, profile->nodes.count, sizeof *growth.node_ns),
        .branch_of = arena_alloc(profile->functions.count * sizeof *growth.branch_of)};
    add_root(&growth, wall, heap);
    struct tree tree = {
        .min_ns = (uint64_t)((double)branch_at(&growth, 0)->row.total_ns * TREE_MIN_PERCENT / 100),
        .max_rows = max_rows};
    for (size_t kept = 0; growth.waiting.count && (!tree.max_rows || kept < tree.max_rows);
         kept++) {
        uint32_t number = pop_waiting(&growth);
        if (!tree.max_rows && branch_at(&growth, number)->row.total_ns < tree.min_ns) {
            if (kept)
                break;
            tree.max_rows = FALLBACK_ROWS;
        }
        keep(&growth, number);
    }
    tree.root = branch_at(&growth, 0)->row;
    list_rows(&growth, &tree.rows);
    struct vector *vectors[] = {&times,          &growth.branches, &growth.cursors,
                                &growth.waiting, &growth.next,     &growth.passed};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        vector_free(vectors[i]);
    return tree;
}
