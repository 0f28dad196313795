/* report/views/locks_view.c: contended locks, with who waited and who held them. */
#include "base/text.h"
#include "report/analysis/contention.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

enum { DEFAULT_LOCKS = 10, DEFAULT_USERS = 5 };

/* NULL if every kind of lock that is covered could be seen. */
static const char *unseen_note(const struct profile *profile)
{
    const struct profile_locking *locking = &profile->locking;
    if (!locking->unseen_module)
        return NULL;
    return arena_format(
        "winpthreads is linked statically into %s%s, so its pthread mutexes and "
        "std::mutex cannot be seen; link without -static, or see --wall and --stalls",
        locking->unseen_module, locking->has_more_unseen ? " and others" : "");
}

const char *locks_heading(const struct profile *profile, const struct vector *contentions)
{
    struct lock_cost sum = {0};
    struct text text = {0};
    FOR_EACH (const struct contention, contention, contentions) {
        sum.count += contention->waits.count;
        sum.sum_ns += contention->waits.sum_ns;
    }
    text_printf(&text, "Locks:    %zu contended; %s wait%s of %.3f s in all, in %.3f s\n",
                contentions->count, grouped_count(sum.count), sum.count == 1 ? "" : "s",
                seconds_of(sum.sum_ns), seconds_of(profile->elapsed_ns));
    if (profile->locking.lost_waits)
        text_printf(&text, "Lost:     %" PRIu64 " waits, for lack of room\n",
                    profile->locking.lost_waits);
    if (profile->locking.recording_count < profile->recording_count)
        text_printf(&text, "Lost:     %zu of the %zu recordings, which hold no lock profile\n",
                    profile->recording_count - profile->locking.recording_count,
                    profile->recording_count);
    if (unseen_note(profile)) {
        text_add(&text, "Note:     ");
        escape_add_text(&text, unseen_note(profile), "");
        text_add(&text, "\n");
    }
    return arena_take(&text);
}

static void add_users(struct text_table *table, const struct profile *profile,
                      const struct profile_lock *lock, const struct vector *users, size_t most,
                      const char *role)
{
    for (size_t i = 0; i < users->count && (!most || i < most); i++) {
        const struct lock_user *user = (const struct lock_user *)users->items + i;
        struct row row = {.name = PROFILE_AT(profile, function, user->site->function)->name,
                          .number = user->site->function,
                          .file = user->site->file,
                          .line = user->site->line};
        text_table_add(table, lock->name);
        text_table_add_seconds(table, user->cost.sum_ns);
        text_table_add_grouped(table, user->cost.count);
        text_table_add_seconds(table, user->cost.longest_ns);
        text_table_add(table, role);
        row_cells_add_line(table, &row);
        text_table_add_function(table, profile, &row);
    }
}

static void print_title(FILE *out, const struct profile *profile,
                        const struct contention *contention)
{
    const struct profile_lock *lock = contention->lock;
    const struct lock_cost *waits = &contention->waits;
    escape_terminal(out, lock->name);
    fprintf(out, " (%s", lock_kind_name(lock->kind));
    if (profile->recording_count > 1 && !lock->module)
        fprintf(out, " of process %" PRIu32, lock->process_id);
    fprintf(out, "): %s wait%s, %.3f s in all, the longest %.3f s", grouped_count(waits->count),
            waits->count == 1 ? "" : "s", seconds_of(waits->sum_ns), seconds_of(waits->longest_ns));
    if (waits->unended_count)
        fprintf(out, "; %" PRIu64 " never ended", waits->unended_count);
    fputc('\n', out);
}

void locks_view(FILE *out, const struct profile *profile, const struct view *view)
{
    static const struct column columns[] = {{NULL, "lock", 0},
                                            {"time s", "seconds", 9},
                                            {"times", "count", 8},
                                            {"longest s", "longest_seconds", 10},
                                            {"who", "role", 0},
                                            {NULL, "file", 0},
                                            {NULL, "line", 1},
                                            {"line", NULL, 0},
                                            {NULL, "module", 0},
                                            {"function", "function", 0},
                                            {0}};
    const struct contention *contentions = view->locks->items;
    size_t top = view->layout.max_rows;
    size_t most = top ? top : view->layout.csv ? SIZE_MAX : DEFAULT_LOCKS;
    size_t most_users = view->layout.csv ? 0 : top > DEFAULT_USERS ? top : DEFAULT_USERS;
    struct text_table table = {.columns = columns, .layout = view->layout};
    table.layout.max_rows = 0;
    for (size_t i = 0; i < view->locks->count && i < most; i++) {
        const struct contention *contention = &contentions[i];
        add_users(&table, profile, contention->lock, &contention->waiters, most_users, "waiter");
        add_users(&table, profile, contention->lock, &contention->holders, most_users, "holder");
        if (view->layout.csv)
            continue;
        print_title(out, profile, contention);
        text_table_print(out, &table);
        if (contention->waiters.count > most_users || contention->holders.count > most_users)
            fputs("(and more lines; raise --top to see them)\n", out);
        fputc('\n', out);
    }
    if (view->layout.csv)
        text_table_print(out, &table);
    else if (!view->locks->count)
        fputs("No thread waited for a lock that can be seen.\n", out);
    else
        fputs("A holder's line is where it let go, and its time is how long it kept others "
              "waiting.\n",
              out);
    if (!view->layout.csv && view->locks->count > most)
        fprintf(out, "(%zu more locks; --top %zu shows them)\n", view->locks->count - most,
                view->locks->count);
}

static void print_users(FILE *out, const struct profile *profile, const char *key,
                        const struct vector *users)
{
    fprintf(out, "\"%s\": [", key);
    FOR_EACH (const struct lock_user, user, users) {
        fputs(user == users->items ? "{" : ", {", out);
        json_string(out, "function", PROFILE_AT(profile, function, user->site->function)->name);
        json_string(out, "module", rows_module_name(profile, user->site->function));
        json_source(out, user->site->file, user->site->line);
        json_seconds(out, "seconds", user->cost.sum_ns);
        json_seconds(out, "longest_seconds", user->cost.longest_ns);
        fprintf(out, "\"count\": %" PRIu64 "}", user->cost.count);
    }
    fputc(']', out);
}

void locks_json(FILE *out, const struct profile *profile, const struct view *view)
{
    fputs(",\n ", out);
    json_count(out, "lost_waits", profile->locking.lost_waits);
    json_string(out, "unseen_locks", unseen_note(profile));
    fputs("\"locks\": [", out);
    for (size_t i = 0;
         i < view->locks->count && (!view->layout.max_rows || i < view->layout.max_rows); i++) {
        const struct contention *contention = (const struct contention *)view->locks->items + i;
        const struct profile_lock *lock = contention->lock;
        fputs(i ? ",\n  {" : "\n  {", out);
        json_string(out, "name", lock->name);
        json_string(out, "kind", lock_kind_name(lock->kind));
        json_string(out, "module",
                    lock->module ? PROFILE_AT(profile, module, lock->module)->name : NULL);
        json_count(out, "waits", contention->waits.count);
        json_count(out, "unended_waits", contention->waits.unended_count);
        json_seconds(out, "wait_seconds", contention->waits.sum_ns);
        json_seconds(out, "longest_seconds", contention->waits.longest_ns);
        print_users(out, profile, "waiters", &contention->waiters);
        fputs(", ", out);
        print_users(out, profile, "holders", &contention->holders);
        fputc('}', out);
    }
    fputc(']', out);
}
