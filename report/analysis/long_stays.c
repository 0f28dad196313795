/* report/analysis/long_stays.c: follows the user's functions through work and waits alike.

   Length alone does not make a stay a stall, or main would be one. It must stand out from the other
   calls at its line, hold up a loop of its caller's, or stand out from the jobs that its caller
   waits for. */
#include "report/analysis/long_stays.h"

#include "report/analysis/streaks.h"
#include "support/arena.h"

#include <math.h>

#define USUAL_DEVIATIONS 3.5 /* of the logarithms of the lengths at one place */

enum {
    STAY_MIN_NS = 100000000,
    MIN_STEPS = 4,
    MIN_TURNS = 8,    /* fewer make no routine */
    USUAL_FACTOR = 4, /* an unusual length is at least so many times the typical one */
    RARE_SHARE = 4,   /* a rare call is made in one turn of so many, at most */
    MISSED_TURNS = 3, /* a loop is held up if it misses so many */
    REST_SHARE = 10   /* a callee is named if its caller has no more than this part to itself */
};

/* All of one thread's stays under one call, or its waits at one line. */
struct place {
    struct streak_counts counts;
    uint64_t turns;
    uint64_t first_ns, last_ns, end_ns; /* the starts of the first and the last, and its end */
    uint64_t total_ns, doubt_ns;
    uint64_t waited_ns, between_ns; /* of a pool's: in waits, and from one stay to the next */
    double log_sum, log_square_sum;
    uint32_t next; /* the position + 1 of another place in the same caller, or 0 */
};

struct stay {
    struct stall stall;
    struct stall callee; /* the longest stay just inside it, by the name that it would be given */
    uint64_t steps;
    /* One wait straight after another may well be another call. Its error may hide more. */
    uint64_t repeats, doubt_ns;
    uint64_t earlier_ns; /* it may have begun so much earlier, in the error of the step before */
    uint64_t longest_part_ns; /* one wait, or the time from one to the next */
    uint64_t waited_ns;
};

/* The same, as a stay of the pool that all the threads of its process form. */
static struct stall pooled(const struct stay_finder *finder, struct stall stay)
{
    stay.thread = UINT32_MAX - PROFILE_AT(finder->profile, thread, stay.thread)->process;
    return stay;
}

static uint32_t *first_place(struct stay_finder *finder, const struct stall *stay)
{
    return pair_value(&finder->first_places, stay->thread, stay->call.function);
}

static struct place *place_of(struct stay_finder *finder, const struct stall *stay)
{
    return PAIR_ITEM(&finder->place_index, stay->thread, stall_place(stay), &finder->places,
                     struct place, .first_ns = stay->start_ns);
}

static double log_length(const struct stall *stay)
{
    return log((double)max_u64(stay->length_ns, RECORD_STEP_NS));
}

static struct place *count_stay(struct stay_finder *finder, const struct stall *stall,
                                const struct stay *stay)
{
    struct place *place = place_of(finder, stall);
    if (!place->counts.all++) {
        uint32_t *first = first_place(finder, stall);
        place->next = *first;
        *first = (uint32_t)finder->places.count;
    }
    place->turns += 1 + stay->repeats;
    place->total_ns += stall->length_ns;
    place->waited_ns += stay->waited_ns;
    place->first_ns = min_u64(place->first_ns, stall->start_ns);
    place->last_ns = max_u64(place->last_ns, stall->start_ns);
    return place;
}

static void learn(struct stay_finder *finder, const struct stay *stay)
{
    struct place *place = count_stay(finder, &stay->stall, stay);
    uint64_t between_ns = place->end_ns ? excess_u64(stay->stall.start_ns, place->end_ns) : 0;
    double logarithm = log_length(&stay->stall);
    place->counts.singles += stay->steps == 1;
    place->doubt_ns += stay->doubt_ns;
    place->end_ns = stall_end_ns(&stay->stall);
    place->log_sum += logarithm;
    place->log_square_sum += logarithm * logarithm;
    struct stall of_pool = pooled(finder, stay->stall);
    count_stay(finder, &of_pool, stay)->between_ns += between_ns + stay->doubt_ns;
}

static bool outlasts_the_others(const struct place *place, const struct stall *stay,
                                uint64_t least_ns)
{
    if (place->counts.all <= MIN_TURNS)
        return false;
    double others = (double)(place->counts.all - 1);
    double own = log_length(stay);
    double mean = (place->log_sum - own) / others;
    double variance = (place->log_square_sum - own * own) / others - mean * mean;
    return log((double)least_ns) - mean >=
           fmax(log(USUAL_FACTOR), USUAL_DEVIATIONS * sqrt(fmax(variance, 0)));
}

/* Whether the caller does something else far more often, both before the stay and after it. */
static bool holds_up_a_loop(struct stay_finder *finder, const struct stall *stay,
                            const struct place *own, uint64_t least_ns)
{
    const struct place *places = finder->places.items;
    for (uint32_t at = *first_place(finder, stay); at; at = places[at - 1].next) {
        const struct place *turn = &places[at - 1];
        /* Waits in a row may also be one long call, so they count only against a small share. */
        bool is_small = own->total_ns <= turn->total_ns / RARE_SHARE;
        if ((is_small ? turn->turns : turn->counts.all) >=
                max_u64(MIN_TURNS, RARE_SHARE * own->counts.all) &&
            turn->first_ns < stay->start_ns && turn->last_ns > stay->start_ns &&
            excess_u64(turn->end_ns, turn->first_ns + turn->doubt_ns) / turn->turns <=
                least_ns / MISSED_TURNS)
            return true;
    }
    return false;
}

/* Whether the caller, on any of its threads, waits far more often, and does little from one wait to
   the next. A short job is seldom sampled, but the waits around it are. */
static bool outlasts_other_jobs(struct stay_finder *finder, const struct stall *stay,
                                uint64_t least_ns)
{
    struct stall of_pool = pooled(finder, *stay);
    const struct place *own = place_of(finder, &of_pool);
    const struct place *places = finder->places.items;
    for (uint32_t at = *first_place(finder, &of_pool); at; at = places[at - 1].next) {
        const struct place *rest = &places[at - 1];
        if (rest != own && rest->waited_ns > rest->total_ns / 2 &&
            own->total_ns <= rest->total_ns / RARE_SHARE &&
            rest->turns >= max_u64(MIN_TURNS, RARE_SHARE * own->counts.all) &&
            rest->first_ns < stay->start_ns && rest->last_ns > stay->start_ns &&
            excess_u64(rest->between_ns, own->total_ns) / rest->turns <= least_ns / USUAL_FACTOR)
            return true;
    }
    return false;
}

static bool is_unusual(struct stay_finder *finder, const struct stay *stay)
{
    const struct stall *stall = &stay->stall;
    /* One that is mostly a single wait or run is listed as that. */
    if (!stall->call.function || stall->length_ns + stay->earlier_ns < STAY_MIN_NS ||
        stay->steps < MIN_STEPS || stay->longest_part_ns > stall->length_ns / 2 ||
        !stall_is_sure(stall))
        return false;
    const struct place *place = place_of(finder, stall);
    uint64_t least_ns = stall_least_ns(stall);
    return !streak_may_be_chance(place->counts, stay->steps) &&
           (outlasts_the_others(place, stall, least_ns) ||
            holds_up_a_loop(finder, stall, place, least_ns) ||
            outlasts_other_jobs(finder, stall, least_ns));
}

static struct stall named(const struct stay *stay)
{
    struct stall stall = stay->stall;
    stall.error_ns = max_u64(stall.error_ns, stay->earlier_ns);
    if (stay->callee.length_ns >= stall.length_ns - stall.length_ns / REST_SHARE) {
        stall.function = stay->callee.function;
        stall.call = stay->callee.call;
    }
    return stall;
}

static uint64_t end_of(struct stay_step step)
{
    return step.start_ns + step.length_ns;
}

static void close_stays(struct stay_finder *finder, size_t kept)
{
    while (finder->open.count > kept) {
        struct stay *stay = (struct stay *)finder->open.items + --finder->open.count;
        stay->stall.length_ns = excess_u64(end_of(finder->last), stay->stall.start_ns);
        if (!finder->found) {
            learn(finder, stay);
            continue;
        }
        struct stall stall = named(stay);
        if (finder->open.count && stall.length_ns > stay[-1].callee.length_ns)
            stay[-1].callee = stall;
        if (is_unusual(finder, stay))
            streak_list(&stall, &finder->outermost, finder->found);
    }
}

/* Waits that were sampled in every round show the loop's true pace. */
static uint64_t doubt_of(const struct stay_finder *finder, struct stay_step step)
{
    uint64_t period_ns = streak_period_ns(finder->profile, step.tally->thread);
    return min_u64(excess_u64(step.error_ns, 2 * period_ns), step.length_ns);
}

static void count_step(struct stay_finder *finder, struct stay_step step)
{
    bool repeats = step.is_wait && finder->last.is_wait && step.tally == finder->last.tally;
    if (step.is_wait || ((const struct stay *)finder->open.items)->steps == 0)
        finder->waited_ns = step.is_wait ? end_of(step) : 0;
    FOR_EACH (struct stay, stay, &finder->open) {
        uint64_t from_ns =
            step.is_wait ? step.start_ns : max_u64(finder->waited_ns, stay->stall.start_ns);
        stay->repeats += repeats && stay->steps;
        stay->doubt_ns += repeats ? doubt_of(finder, step) : 0;
        stay->waited_ns += step.is_wait ? step.length_ns : 0;
        stay->steps++;
        stay->stall.error_ns = max_u64(stay->stall.error_ns, step.error_ns);
        stay->longest_part_ns = max_u64(stay->longest_part_ns, excess_u64(end_of(step), from_ns));
    }
}

void stay_finder_add(struct stay_finder *finder, struct stay_step step, const struct vector *path)
{
    if (step.start_ns > end_of(finder->last) + 2 * RECORD_STEP_NS)
        close_stays(finder, 0);
    struct stall stall = {.start_ns = step.start_ns,
                          .error_ns = streak_period_ns(finder->profile, step.tally->thread) * 3 / 2,
                          .thread = step.tally->thread,
                          .phase = step.tally->phase,
                          .is_stay = true};
    for (size_t depth = 0; depth < path->count; depth++) {
        const struct profile_site *site = (const struct profile_site *)path->items + depth;
        const struct stay *open = finder->open.items;
        stall.function = site->function;
        if (depth >= finder->open.count || open[depth].stall.thread != stall.thread ||
            stall_place(&open[depth].stall) != stall_place(&stall)) {
            close_stays(finder, depth);
            *APPEND(&finder->open, struct stay) = (struct stay){
                .stall = stall,
                .earlier_ns = depth && finder->last.is_wait ? finder->last.error_ns : 0};
        }
        stall.call = *site;
    }
    close_stays(finder, path->count);
    count_step(finder, step);
    /* A loop may show as nothing but its waits. */
    stall.function = 0;
    stall.length_ns = step.length_ns;
    if (step.is_wait && !finder->found)
        learn(finder, &(struct stay){.stall = stall,
                                     .steps = 1,
                                     .doubt_ns = doubt_of(finder, step),
                                     .waited_ns = step.length_ns});
    finder->last = step;
}

void stay_finder_end_pass(struct stay_finder *finder)
{
    close_stays(finder, 0);
}

void stay_finder_free(struct stay_finder *finder)
{
    vector_free(&finder->open);
    vector_free(&finder->outermost);
    vector_free(&finder->places);
    table_free(&finder->place_index);
    table_free(&finder->first_places);
}
