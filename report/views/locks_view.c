/* report/views/locks_view.c: contended locks, with the lines that waited for and held each. */
#include "base/bytes.h"
#include "report/analysis/holders.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

enum { DEFAULT_LOCKS = 10, DEFAULT_USERS = 5 };

static const struct role {
    const char *name, *list_key;
    enum measure time, count, longest;
} roles[] = {
    {"waiter", "waiters", MEASURE_LOCK_WAIT, MEASURE_LOCK_WAITS, MEASURE_LONGEST_LOCK_WAIT},
    {"holder", "holders", MEASURE_HOLD, MEASURE_HOLDS, MEASURE_LONGEST_HOLD}};

struct printer {
    const struct profile *profile;
    struct layout layout;
    size_t most_users;    /* of a lock in each role; 0 for all */
    struct vector *users; /* by lock and role: rows of lines, the longest first */
    struct table name_uses;
    struct vector busy; /* by the position of such a row; empty if holds have no moments */
};

static uint64_t self_of(const struct row *row, enum measure measure)
{
    return row_amount(row, PART_SELF, measure);
}

static void find_users(struct printer *printer)
{
    printer->users =
        arena_alloc(printer->profile->locks.count * COUNT_OF(roles) * sizeof *printer->users);
    for (size_t role = 0; role < COUNT_OF(roles); role++) {
        struct vector rows =
            rows_of(groups_by(printer->profile, BY_LOCK_AND_LINE), PART_SELF, roles[role].time);
        FOR_EACH (const struct row, row, &rows)
            if (self_of(row, roles[role].count) || self_of(row, roles[role].time))
                *APPEND(&printer->users[row->lock * COUNT_OF(roles) + role], struct row) = *row;
        vector_free(&rows);
    }
}

static const char *name_of(const struct profile *profile, uint32_t function)
{
    return function ? PROFILE_AT(profile, function, function)->name : NULL;
}

static void add_busy(struct sheet *sheet, const struct printer *printer, const struct row *user,
                     const struct role *role)
{
    bool is_known = role->time == MEASURE_HOLD && printer->busy.count;
    struct busy busy =
        is_known ? ((const struct busy *)printer->busy.items)[user->position] : (struct busy){0};
    const char *function = name_of(printer->profile, busy.function);
    const char *call = name_of(printer->profile, busy.waits_in);
    if (is_known || sheet->layout.notation == AS_CSV) {
        cell_name(sheet, NULL, "busy_in", function);
        cell_name(sheet, NULL, "waits_in", call);
    }
    if (function && sheet->layout.notation == AS_TEXT) {
        sheet_subrow(sheet);
        sheet_put(sheet, NULL,
                  call ? arena_format("  waiting in %s, under %s", call, function)
                       : arena_format("  busy in %s", function));
    }
}

static void add_user(struct sheet *sheet, const struct printer *printer, const struct row *user,
                     const struct role *role)
{
    const struct profile *profile = user->groups->profile;
    bool is_csv = sheet->layout.notation == AS_CSV;
    cell_name(sheet, NULL, is_csv ? "lock" : NULL, PROFILE_AT(profile, lock, user->lock)->name);
    cell_amount(sheet, "time s", "seconds", UNIT_NS, self_of(user, role->time));
    cell_amount(sheet, "times", "count", UNIT_COUNT, self_of(user, role->count));
    cell_amount(sheet, "longest s", "longest_seconds", UNIT_NS, self_of(user, role->longest));
    cell_name(sheet, "who", is_csv ? "role" : NULL, role->name);
    cell_source(sheet, "line", user->file, user->line);
    cell_name(sheet, NULL, "module", module_name_of(profile, user->number));
    cell_name(sheet, "function", "function", user->name);
    add_busy(sheet, printer, user, role);
}

/* Returns whether there are more than it shows. */
static bool add_users(struct sheet *sheet, const struct printer *printer, uint32_t lock,
                      size_t role)
{
    const struct vector *users = &printer->users[lock * COUNT_OF(roles) + role];
    size_t count =
        printer->most_users ? (size_t)min_u64(users->count, printer->most_users) : users->count;
    for (size_t i = 0; i < count && sheet_row(sheet); i++)
        add_user(sheet, printer, (const struct row *)users->items + i, &roles[role]);
    return count < users->count;
}

/* Where it lies in its module, which tells two variables of one name apart; or NULL. */
static const char *address_of(const struct profile *profile, const struct profile_lock *lock)
{
    return lock->module ? arena_format("%s+0x%" PRIx32,
                                       PROFILE_AT(profile, module, lock->module)->name, lock->rva)
                        : NULL;
}

static void print_lock(const struct printer *printer, const struct row *row)
{
    const struct profile_lock *lock = PROFILE_AT(printer->profile, lock, row->number);
    uint64_t waits = self_of(row, MEASURE_LOCK_WAITS);
    FILE *out = printer->layout.out;
    escape_terminal(out, arena_format("%s (%s", lock->name, lock->kind));
    if (printer->profile->recording_count > 1 && !lock->module)
        fprintf(out, " of process %" PRIu32, lock->process_id);
    else if (lock->module && pair_find(&printer->name_uses, 0, hash_string(lock->name)) > 1)
        escape_terminal(out, arena_format(" at %s", address_of(printer->profile, lock)));
    if (waits)
        fprintf(out, "): %s, %.3f s in all, the longest %.3f s", count_text(waits, "wait"),
                seconds_of(self_of(row, MEASURE_LOCK_WAIT)),
                seconds_of(self_of(row, MEASURE_LONGEST_LOCK_WAIT)));
    else if (self_of(row, MEASURE_LOCK_WAIT))
        fprintf(out, "): %.3f s of waits that began before the range",
                seconds_of(self_of(row, MEASURE_LOCK_WAIT)));
    else
        fprintf(out, "): held for %.3f s while threads outside this selection waited",
                seconds_of(self_of(row, MEASURE_HOLD)));
    if (self_of(row, MEASURE_UNENDED_LOCK_WAITS))
        fprintf(out, "; %" PRIu64 " still waiting when the profile or the thread ended",
                self_of(row, MEASURE_UNENDED_LOCK_WAITS));
    fputc('\n', out);
    struct sheet sheet = sheet_open(printer->layout, NULL);
    bool has_more = false;
    for (size_t role = 0; role < COUNT_OF(roles); role++)
        has_more |= add_users(&sheet, printer, row->number, role);
    sheet_close(&sheet);
    fputs(has_more ? "(and more lines; raise --top to see them)\n\n" : "\n", out);
}

static void add_lock_json(const struct printer *printer, const struct row *row)
{
    const struct profile_lock *lock = PROFILE_AT(printer->profile, lock, row->number);
    struct text *json = printer->layout.json;
    json_string(json, "name", lock->name);
    json_string(json, "kind", lock->kind);
    json_string(json, "module",
                lock->module ? PROFILE_AT(printer->profile, module, lock->module)->name : NULL);
    json_string(json, "address", address_of(printer->profile, lock));
    json_count(json, "waits", self_of(row, MEASURE_LOCK_WAITS));
    json_count(json, "unended_waits", self_of(row, MEASURE_UNENDED_LOCK_WAITS));
    json_seconds(json, "wait_seconds", self_of(row, MEASURE_LOCK_WAIT));
    json_seconds(json, "longest_seconds", self_of(row, MEASURE_LONGEST_LOCK_WAIT));
    for (size_t role = 0; role < COUNT_OF(roles); role++) {
        struct sheet users = sheet_open(printer->layout, roles[role].list_key);
        add_users(&users, printer, row->number, role);
        sheet_close(&users);
    }
}

void locks_view(const struct profile *profile, const struct view *view)
{
    enum notation notation = view->layout.notation;
    size_t top = view->layout.max_rows;
    struct printer printer = {profile, view->layout,
                              .most_users =
                                  notation == AS_TEXT ? (size_t)max_u64(top, DEFAULT_USERS) : 0};
    struct vector locks = rows_of(groups_by(profile, BY_LOCK), PART_SELF, view->measure);
    size_t count = (size_t)min_u64(locks.count, top                   ? top
                                                : notation == AS_TEXT ? DEFAULT_LOCKS
                                                                      : SIZE_MAX);
    printer.layout.max_rows = 0;
    find_users(&printer);
    if (view->holders && profile->lock_intervals.count)
        printer.busy = holders_busy(view->holders, groups_by(profile, BY_LOCK_AND_LINE));
    FOR_EACH (const struct row, lock, &locks)
        ++*pair_value(&printer.name_uses, 0, hash_string(lock->name));
    struct sheet sheet = sheet_open(printer.layout, "locks");
    for (size_t i = 0; i < count; i++) {
        const struct row *lock = (const struct row *)locks.items + i;
        if (notation == AS_TEXT)
            print_lock(&printer, lock);
        else if (notation == AS_JSON && sheet_row(&sheet))
            add_lock_json(&printer, lock);
        for (size_t role = 0; notation == AS_CSV && role < COUNT_OF(roles); role++)
            add_users(&sheet, &printer, lock->number, role);
    }
    if (sheet_blank_row(&sheet))
        add_user(&sheet, &printer, row_at(groups_by(profile, BY_LOCK_AND_LINE), 0), roles);
    sheet_close(&sheet);
    if (notation == AS_TEXT && !count)
        print_no_rows(profile, view, "table");
    else if (notation == AS_TEXT)
        fputs("A holder's line is where it released the lock, and its time is how long it kept "
              "others waiting.\n",
              view->layout.out);
    if (notation == AS_TEXT && count < locks.count)
        fprintf(view->layout.out, "(%s; --top %zu shows all)\n",
                count_text(locks.count - count, "more lock"), locks.count);
    for (size_t i = 0; i < profile->locks.count * COUNT_OF(roles); i++)
        vector_free(&printer.users[i]);
    table_free(&printer.name_uses);
    vector_free(&printer.busy);
    vector_free(&locks);
}
