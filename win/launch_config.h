/* win/launch_config.h: what `run` and `attach` tell the runtime in another process.

   It lies in shared memory named after that process, since the program can see its environment.
   Launchers and runtimes of either architecture read it. */
#ifndef WIN_LAUNCH_CONFIG_H
#define WIN_LAUNCH_CONFIG_H

#include "base/text.h"
#include "win/nt.h"

enum launch_kind { LAUNCH_RUN = 1, LAUNCH_CHILD, LAUNCH_ATTACH };
enum launch_state { LAUNCH_GIVEN, LAUNCH_RUNNING, LAUNCH_DONE };
enum launch_stop {
    LAUNCH_STOP_IN_ORDER = 1,
    LAUNCH_STOP_INTERRUPTED, /* its work is cut short */
    LAUNCH_STOP_TIME_IS_UP
};
enum { LAUNCH_CONFIG_BYTES = 1 << 18 };

/* Besides the settings, which go by the names of their variables. */
#define LAUNCH_KEY_JOURNAL "JOURNAL" /* a file to which each process adds a line with its stem */
#define LAUNCH_KEY_STEM \
    "STEM" /* the stem that was last announced; a child starts with its parent's */
#define LAUNCH_KEY_CHILDREN "CHILDREN" /* "off", or absent */
#define LAUNCH_KEY_FOLDER "FOLDER"     /* of the first launcher */
#define LAUNCH_KEY_ATTACHED "ATTACHED" /* present under `attach`, in children too */
#define LAUNCH_KEY_DELAY "DELAY_MS"    /* these two are the values of --delay and --seconds */
#define LAUNCH_KEY_LENGTH "LENGTH_MS"

/* After the journal's name: a file with a line LOCAL_PATH|STEM for each recording for a share. */
#define LAUNCH_LOCAL_COPIES_SUFFIX ".local"

struct launch_config {
    uint32_t kind;
    uint32_t state;             /* set by the runtime */
    uint32_t stop;              /* a launch_stop, set by the launcher; or 0 */
    uint32_t launcher_id;       /* the first one's; an attached profile stops when that ends */
    uint64_t filetime;          /* when the first launcher started */
    uint32_t work_ms;           /* set by the runtime: the CPU time profiled, less the sampler's */
    uint32_t injection_us;      /* for which whoever injected the runtime held the new process up */
    uint64_t followed_filetime; /* set by the runtime: it announces the children made since */
    uint64_t handed_handle;     /* see launch_config_hand_over */
    uint32_t awaits_sampler;    /* set by the runtime, until its sampler's thread runs */
    uint32_t ending_thread_id;  /* ... once it has stopped sampling, if shut-down is to count */
    uint64_t delay_end_ns;      /* as from nt_now_ns: what was recorded before is dropped */
    char strings[LAUNCH_CONFIG_BYTES - 64]; /* NAME=VALUE, each terminated, up to an empty one */
};

struct launch_config_view {
    struct launch_config *config; /* NULL if there is none */
    HANDLE section;
};

/* Makes a zeroed one for a process. Fails with ERROR_ALREADY_EXISTS if it has one. */
struct launch_config_view launch_config_make(uint32_t process_id);

/* Likewise, with the run and the settings of its parent. */
struct launch_config_view launch_config_make_for_child(uint32_t process_id,
                                                       const struct launch_config *parent);

struct launch_config_view launch_config_open(uint32_t process_id);
void launch_config_close(struct launch_config_view *view);

/* Lets it outlive its maker: `process` gets a handle to it, which the runtime there closes once it
   has its own. */
bool launch_config_hand_over(const struct launch_config_view *view, HANDLE process);

/* Returns false if there is no room. */
bool launch_config_add(struct launch_config *config, const char *name, const char *value);

void launch_config_copy_strings(struct launch_config *to, const struct launch_config *from);

/* The last value given for `name`, or NULL. */
const char *launch_config_get(const struct launch_config *config, const char *name);

/* Adds a line to the journal, or to a list beside it. `disposition` is CreateFile's. */
void launch_journal_add(const char *journal, const char *entry, DWORD disposition);

/* Tells the launcher and the command where the process's files are: the path of its gmon.out. */
void launch_config_announce(struct launch_config *config, const char *stem);

/* Whether the process has yet to take its first sample. */
static inline bool launch_config_is_starting_up(const struct launch_config *config)
{
    return __atomic_load_n(&config->state, __ATOMIC_ACQUIRE) == LAUNCH_GIVEN ||
           __atomic_load_n(&config->awaits_sampler, __ATOMIC_ACQUIRE);
}

/* Maps shared memory that is named after a process and RUNTIME_VERSION: new and zeroed with
   `make`, or else existing. Returns NULL on failure, and then leaves no section. */
void *launch_share(const char *prefix, uint32_t process_id, bool make, uint32_t bytes,
                   HANDLE *section);

/* Opens or makes the event that says that a process is being profiled. */
HANDLE launch_marker(uint32_t process_id, bool make);

#endif
