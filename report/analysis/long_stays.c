/* report/analysis/long_stays.c: follows the user's functions through work and waits alike.

   Length alone does not make a stay a stall, or main would be one. It must stand out from the other
   calls at its line, hold up a loop of its caller's, or stand out from the jobs that its caller
   waits for. */
#include "report/analysis/long_stays.h"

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
    uint32_t pool; /* the number of the same place in the thread's pool */
    uint32_t next; /* the number of another place in the same caller, or 0 */
};

/* Of steps in a row. Only the innermost stay takes a step; it adds its sums to the next as it ends.
 */
struct sums {
    uint64_t steps;
    /* One wait straight after another may well be another call. Its error may hide more. */
    uint64_t repeats, doubt_ns;
    uint64_t waited_ns;
    uint64_t error_ns;        /* the largest */
    uint64_t longest_part_ns; /* one wait, or the time from one to the next */
    /* The work before the first wait is a part too, whose start depends on the stay's. */
    uint64_t earlier_wait_end_ns, first_work_end_ns;
    bool has_wait;
};

struct stay {
    struct stall stall;
    struct sums sums;
    uint64_t earlier_ns; /* it may have begun so much earlier, in the error of the step before */
    /* The longest stay just inside it, by the name that it would be given. */
    uint64_t callee_ns;
    struct profile_site callee_call;
    uint32_t callee;
    uint32_t place;
};

static void add_sums(struct sums *sums, const struct sums *later)
{
    if (!sums->steps)
        sums->earlier_wait_end_ns = later->earlier_wait_end_ns;
    if (sums->has_wait)
        sums->longest_part_ns =
            max_u64(sums->longest_part_ns,
                    excess_u64(later->first_work_end_ns, later->earlier_wait_end_ns));
    else
        sums->first_work_end_ns = max_u64(sums->first_work_end_ns, later->first_work_end_ns);
    sums->has_wait |= later->has_wait;
    sums->steps += later->steps;
    sums->repeats += later->repeats;
    sums->doubt_ns += later->doubt_ns;
    sums->waited_ns += later->waited_ns;
    sums->error_ns = max_u64(sums->error_ns, later->error_ns);
    sums->longest_part_ns = max_u64(sums->longest_part_ns, later->longest_part_ns);
}

static uint64_t longest_part_ns(const struct stay *stay)
{
    uint64_t from_ns = max_u64(stay->sums.earlier_wait_end_ns, stay->stall.start_ns);
    return max_u64(stay->sums.longest_part_ns, excess_u64(stay->sums.first_work_end_ns, from_ns));
}

/* The same, as a stay of the pool that all the threads of its process form. */
static struct stall pooled(const struct stay_finder *finder, struct stall stay)
{
    stay.thread = UINT32_MAX - PROFILE_AT(finder->path->profile, thread, stay.thread)->process;
    return stay;
}

static uint32_t *first_place(struct stay_finder *finder, const struct stall *stay)
{
    return pair_value(&finder->first_places, stay->thread, stay->call.function);
}

static struct place *place_at(struct stay_finder *finder, uint32_t number)
{
    return ITEM_AT(&finder->places, number, struct place);
}

static double log_length(const struct stall *stay)
{
    return log((double)max_u64(stay->length_ns, RECORD_STEP_NS));
}

static void begin_place(struct stay_finder *finder, uint32_t number, const struct stall *stall)
{
    uint32_t *first = first_place(finder, stall);
    *place_at(finder, number) = (struct place){.first_ns = stall->start_ns, .next = *first};
    *first = number;
}

/* Begins a stay's place, and that of its pool if no other thread has. */
static void begin_places(struct stay_finder *finder, const struct stay *stay)
{
    struct stall of_pool = pooled(finder, stay->stall);
    uint32_t pool = streak_place_number(finder->path, &of_pool);
    if (!place_at(finder, pool)->counts.all)
        begin_place(finder, pool, &of_pool);
    begin_place(finder, stay->place, &stay->stall);
    place_at(finder, stay->place)->pool = pool;
}

static void count_stay(struct place *place, const struct stay *stay)
{
    place->counts.all++;
    place->turns += 1 + stay->sums.repeats;
    place->total_ns += stay->stall.length_ns;
    place->waited_ns += stay->sums.waited_ns;
    place->first_ns = min_u64(place->first_ns, stay->stall.start_ns);
    place->last_ns = max_u64(place->last_ns, stay->stall.start_ns);
}

static void learn(struct stay_finder *finder, const struct stay *stay)
{
    if (!place_at(finder, stay->place)->counts.all)
        begin_places(finder, stay);
    struct place *place = place_at(finder, stay->place);
    uint64_t between_ns = place->end_ns ? excess_u64(stay->stall.start_ns, place->end_ns) : 0;
    double logarithm = log_length(&stay->stall);
    count_stay(place, stay);
    place->counts.singles += stay->sums.steps == 1;
    place->doubt_ns += stay->sums.doubt_ns;
    place->end_ns = stall_end_ns(&stay->stall);
    place->log_sum += logarithm;
    place->log_square_sum += logarithm * logarithm;
    struct place *pool = place_at(finder, place->pool);
    count_stay(pool, stay);
    pool->between_ns += between_ns + stay->sums.doubt_ns;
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
    for (uint32_t at = *first_place(finder, stay); at; at = places[at].next) {
        const struct place *turn = &places[at];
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
                                const struct place *own, uint64_t least_ns)
{
    struct stall of_pool = pooled(finder, *stay);
    const struct place *places = finder->places.items;
    for (uint32_t at = *first_place(finder, &of_pool); at; at = places[at].next) {
        const struct place *rest = &places[at];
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
        stay->sums.steps < MIN_STEPS || longest_part_ns(stay) > stall->length_ns / 2 ||
        !stall_is_sure(stall))
        return false;
    const struct place *place = place_at(finder, stay->place);
    uint64_t least_ns = stall_least_ns(stall);
    return !streak_may_be_chance(place->counts, stay->sums.steps) &&
           (outlasts_the_others(place, stall, least_ns) ||
            holds_up_a_loop(finder, stall, place, least_ns) ||
            outlasts_other_jobs(finder, stall, place_at(finder, place->pool), least_ns));
}

static struct stall named(const struct stay *stay)
{
    struct stall stall = stay->stall;
    stall.error_ns = max_u64(stall.error_ns, stay->earlier_ns);
    if (stay->callee_ns >= stall.length_ns - stall.length_ns / REST_SHARE) {
        stall.function = stay->callee;
        stall.call = stay->callee_call;
    }
    return stall;
}

static uint64_t end_of(const struct streak_step *step)
{
    return step->start_ns + step->length_ns;
}

static void judge(struct stay_finder *finder, struct stay *stay)
{
    if (finder->open.count && stay->stall.length_ns > stay[-1].callee_ns) {
        struct stall stall = named(stay);
        stay[-1].callee_ns = stall.length_ns;
        stay[-1].callee = stall.function;
        stay[-1].callee_call = stall.call;
    }
    if (is_unusual(finder, stay)) {
        struct stall stall = named(stay);
        streak_list(&stall, &finder->outermost, finder->found);
    }
}

static void close_stays(struct stay_finder *finder, size_t kept)
{
    while (finder->open.count > kept) {
        struct stay *stay = (struct stay *)finder->open.items + --finder->open.count;
        stay->stall.length_ns = excess_u64(end_of(&finder->last), stay->stall.start_ns);
        uint64_t period_ns = max_u64(finder->last.period_ns, finder->last.own_period_ns);
        stay->stall.error_ns = max_u64(period_ns * 3 / 2, stay->sums.error_ns);
        if (finder->open.count)
            add_sums(&stay[-1].sums, &stay->sums);
        if (finder->found)
            judge(finder, stay);
        else
            learn(finder, stay);
    }
}

/* Waits that were sampled in every round show the loop's true pace. */
static uint64_t doubt_of(const struct streak_step *step)
{
    return min_u64(excess_u64(step->error_ns, 2 * step->period_ns), step->length_ns);
}

static void count_step(struct stay_finder *finder, const struct streak_step *step)
{
    struct sums *innermost = &((struct stay *)finder->open.items)[finder->open.count - 1].sums;
    struct sums sums = {
        .steps = 1, .error_ns = step->error_ns, .earlier_wait_end_ns = finder->waited_ns};
    if (step->is_wait) {
        bool repeats = finder->last.is_wait && step->tally == finder->last.tally;
        sums.repeats = repeats && innermost->steps;
        sums.doubt_ns = repeats ? doubt_of(step) : 0;
        sums.waited_ns = sums.longest_part_ns = step->length_ns;
        sums.has_wait = true;
        finder->waited_ns = end_of(step);
    } else {
        sums.first_work_end_ns = end_of(step);
    }
    add_sums(innermost, &sums);
}

/* How many of the open stays the step continues. */
static size_t count_continued(const struct stay_finder *finder, const struct streak_step *step)
{
    const struct stay *open = finder->open.items;
    size_t most = (size_t)min_u64(finder->open.count, finder->path->count);
    if (step->start_ns > end_of(&finder->last) + 2 * RECORD_STEP_NS)
        return 0;
    size_t depth = (size_t)min_u64(finder->path->kept, most);
    while (depth < most && open[depth].place == finder->path->frames[depth].place)
        depth++;
    return depth;
}

/* A loop may show as nothing but its waits. */
static void learn_wait(struct stay_finder *finder, const struct streak_step *step)
{
    struct stay wait = {
        .stall = {.start_ns = step->start_ns,
                  .length_ns = step->length_ns,
                  .thread = step->tally->thread,
                  .call = streak_call(finder->path, finder->path->count)},
        .sums = {.steps = 1, .doubt_ns = doubt_of(step), .waited_ns = step->length_ns}};
    wait.place = streak_place_number(finder->path, &wait.stall);
    learn(finder, &wait);
}

void stay_finder_add(struct stay_finder *finder, const struct streak_step *step)
{
    const struct streak_path *path = finder->path;
    close_stays(finder, count_continued(finder, step));
    if (!finder->open.count)
        finder->waited_ns = 0;
    for (size_t depth = finder->open.count; depth < path->count; depth++) {
        struct stay *stay = APPEND(&finder->open, struct stay);
        stay->stall.start_ns = step->start_ns;
        stay->stall.thread = step->tally->thread;
        stay->stall.phase = step->tally->phase;
        stay->stall.function = path->frames[depth].site->function;
        stay->stall.call = streak_call(path, depth);
        stay->stall.is_stay = true;
        stay->earlier_ns = depth && finder->last.is_wait ? finder->last.error_ns : 0;
        stay->place = path->frames[depth].place;
    }
    count_step(finder, step);
    if (step->is_wait && !finder->found)
        learn_wait(finder, step);
    finder->last = *step;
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
    table_free(&finder->first_places);
}
