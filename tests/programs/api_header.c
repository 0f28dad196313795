/* Uses all of tickprof.h, in the C that is both C89 and C++. Exits with 0 if that all worked. */
#include <tickprof.h>

static int filter(void *state, const struct tickprof_call *call)
{
    return state == call ? TICKPROF_STOP : TICKPROF_CONTINUE;
}

int main(void)
{
    struct tickprof_snapshot snapshot = TICKPROF_SNAPSHOT_INIT;
    int status = 0;
    int runs = 0;
    monstartup(0, 0);
    moncontrol(1);
    status |= profil(NULL, 0, 0, 0);
    status |= tickprof_phase_begin("phase");
    tickprof_counter_add("counter", 1);
    status |= tickprof_phase_end();
    status |= tickprof_snapshot_take(&snapshot);
    status |= tickprof_snapshot_difference(&snapshot, &snapshot, &snapshot);
    status |= tickprof_snapshot_print("label", &snapshot);
    status |= tickprof_set("RATE", "200");
    status |= tickprof_pause();
    status |= tickprof_resume();
    status |= tickprof_reset();
    status |= tickprof_dump("dump.tick");
    status |= tickprof_name_thread("thread");
    status |= tickprof_set_filter(filter, NULL);
    status |= tickprof_code_added(&runs, sizeof runs, "code");
    status |= tickprof_code_removed(&runs);
    TICKPROF_TIME(runs++, runs++);
    _mcleanup();
    return status || runs != 2 || snapshot.calls;
}
