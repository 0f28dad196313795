/* win/launch_config.h: what `run` and `attach` tell the runtime in another process.

   Orders lie in shared memory named after that process, since the program can see its environment.
   Launchers and runtimes of either architecture and of any release read them, so fields are only
   ever added in place of `reserved`, and strings at the end. */
#ifndef WIN_LAUNCH_CONFIG_H
#define WIN_LAUNCH_CONFIG_H

#include "base/text.h"
#include "win/nt.h"

enum orders_kind { ORDERS_RUN = 1, ORDERS_CHILD, ORDERS_ATTACH };
enum orders_state { ORDERS_GIVEN, ORDERS_RUNNING, ORDERS_DONE };
enum { ORDERS_BYTES = 1 << 18 };

/* Besides the settings, which go by the names of their variables. */
#define ORDER_JOURNAL "JOURNAL"   /* a file to which each process adds a line with its stem */
#define ORDER_CHILDREN "CHILDREN" /* "off", or absent */
#define ORDER_FOLDER "FOLDER"     /* of the first launcher */

struct orders {
    uint32_t kind;
    uint32_t state;       /* set by the runtime */
    uint32_t stop;        /* set by an attached launcher */
    uint32_t launcher_id; /* an attached profile also stops when this process ends */
    uint64_t filetime;    /* when the first launcher started */
    uint64_t reserved[5];
    char strings[ORDERS_BYTES - 64]; /* NAME=VALUE, each terminated, up to an empty one */
};

struct orders_view {
    struct orders *orders; /* NULL if there are none */
    HANDLE section;
};

/* Makes zeroed orders for a process. Fails with ERROR_ALREADY_EXISTS if it has some. */
struct orders_view orders_make(uint32_t process_id);

struct orders_view orders_open(uint32_t process_id);
void orders_close(struct orders_view *view);

/* Lets the orders outlive their maker: `process` gets a handle to them. */
bool orders_hand_over(const struct orders_view *view, HANDLE process);

/* Returns false if there is no room. */
bool orders_add(struct orders *orders, const char *name, const char *value);

void orders_copy_strings(struct orders *to, const struct orders *from);

/* The last value given for `name`, or NULL. */
const char *orders_get(const struct orders *orders, const char *name);

/* Opens or makes the event that says that a process is being profiled. */
HANDLE orders_marker(uint32_t process_id, bool make);

#endif
