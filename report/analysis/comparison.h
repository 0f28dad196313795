/* report/analysis/comparison.h: what changed between two profiles, and how much of it may be
 * chance.
 */
#ifndef REPORT_ANALYSIS_COMPARISON_H
#define REPORT_ANALYSIS_COMPARISON_H

#include "report/model/keys.h"

enum side { OLD, NEW, SIDE_COUNT };

extern const char *const side_names[SIDE_COUNT];

/* Of several measures, the last in this order decides. */
enum verdict { VERDICT_NOT_ASKED, VERDICT_PASSED, VERDICT_NONE, VERDICT_FAILED };

/* One amount, in both runs. */
struct delta {
    uint64_t amounts[SIDE_COUNT];
    uint64_t noise; /* measurement alone rarely gives a larger difference */
};

/* What a row is known by in both runs. */
struct matched_name {
    const char *name, *module;
    const char *file; /* of a line, without its folder; of a function, its `file_tail` */
    uint32_t line;
    bool is_caseless; /* as the name of an exe is */
};

/* The part of some wall-clock time that is known from when its waits began and ended, and not from
   a count of samples. */
struct known_waits {
    uint64_t ns, variance_us2;
};

struct change {
    struct matched_name matched;
    struct delta parts[PART_COUNT];
    struct known_waits waits[PART_COUNT][SIDE_COUNT];
    /* Of calls, and 0 where nothing counted them; or of the topic's events, if it is not sampled.
     */
    uint64_t counts[SIDE_COUNT];
    bool has_uncounted_calls[SIDE_COUNT];
    bool is_library_code;
    bool does_work; /* in either run; else it only starts threads, and is dropped */
};

struct comparison {
    const struct profile *profiles[SIDE_COUNT];
    const struct profile *other_runs[SIDE_COUNT]; /* the rest of each one's set */
    size_t other_run_counts[SIDE_COUNT];
    enum measure measure;
    enum key key;
    bool has_limit;
    double limit_percent;
    const struct growth *growth; /* behind a regression, or NULL; see growth.h */

    struct delta cpu, elapsed, whole; /* the last is of `measure` */
    struct vector changes;            /* one to a row; the largest beyond its noise first */
    struct vector notes;              /* strings: what limits the comparison */
    const char *cut_short;            /* why there can be no verdict, or NULL */

    const struct matched_name *names[SIDE_COUNT]; /* by the row's position in its grouping */
    bool renames_children;                        /* see comparison_program */
    bool keeps_first_apart;                       /* see comparison_processes */
    struct vector wall_noises;                    /* see comparison_noise.c */
    struct table wall_noise_index;
    double clock_variances[SIDE_COUNT];
    double drift; /* the share of any amount by which the runs may differ by chance */
};

/* Fills in the fields from `cpu` on. */
void comparison_make(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* A copy of its changes in the order of the change in self alone, which scripts rely on. */
struct vector comparison_by_self(const struct comparison *comparison);

/* What the limit is on: the whole of the measure. But threads overlap, so for wall-clock time that
   is the elapsed time, unless only some threads, phases or modules are selected. */
const struct delta *comparison_judged(const struct comparison *comparison);

/* Whether both runs are whole, and that grew by more than the limit and the noise. */
bool comparison_regressed(const struct comparison *comparison);

enum verdict comparison_verdict(const struct comparison *comparison);

/* Whether it passed with a noise above the limit, so that a regression may have gone unseen. */
bool comparison_is_too_noisy(const struct comparison *comparison);

/* Of a vector of comparisons, the first whose verdict decides. */
const struct comparison *comparison_worst(const struct vector *comparisons);

/* A step of comparison_make: notes each way in which a process of that side was cut short, is
   missing, or ended unlike its counterpart. */
void comparison_check_endings(struct comparison *comparison, enum side side);

/* Each adds a note on one side. After the second there is no verdict. */
void comparison_note(struct comparison *comparison, enum side side, const char *note);
void comparison_refuse(struct comparison *comparison, enum side side, const char *note);

/* The first step of comparison_make, which the next two depend on. */
void comparison_pair_processes(struct comparison *comparison);

/* What a process is known by in both runs: its exe's name; for the first exe, the new one's.
   Children of the first exe's name are renamed with it, unless the new run has some of the old
   name. */
const char *comparison_program(const struct comparison *comparison, enum side side,
                               const struct profile_process *process);

/* The names under which one side's processes are summed, by their positions. Each is that of its
   program; but where the first has children of its name, "app.exe [first process]" or
   "app.exe [children]". */
const struct matched_name *comparison_processes(const struct comparison *comparison,
                                                enum side side);

uint64_t matched_name_hash(struct matched_name matched);

/* Steps of comparison_make. The first fills in the amounts and the notes; the second, the noise. */
void comparison_match(struct comparison *comparison);
void comparison_add_noise(struct comparison *comparison);

/* A step of comparison_match, for wall-clock time: fills in one side of the changes' `waits`. Each
   of `rows` has the position of its change for a number. */
void comparison_add_waits(struct comparison *comparison, enum side side, struct groups *rows);

/* The noise of a part of the runs, given its amount on each side. */
uint64_t comparison_noise(const struct comparison *comparison, const uint64_t *amounts);

/* What it is ranked by: its self or its own amount, whichever changed more. */
const struct delta *change_leading(const struct change *change);

/* Its self; or its total, where only that is beyond the noise or has changed. */
const struct delta *change_judged(const struct change *change);

/* Of that: "slower", "faster" or "noise"; for a measure that is not sampled "more", "less", "same"
   or "noise". */
const char *change_direction(const struct comparison *comparison, const struct change *change);

uint64_t delta_size(const struct delta *delta);
bool delta_is_noise(const struct delta *delta);
double delta_percent(const struct delta *delta); /* needs some old amount */

#endif
