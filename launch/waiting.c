/* launch/waiting.c: waits for the children that outlive a program, and says so. */
#include "launch/waiting.h"

#include "launch/leaving.h"
#include "win/log.h"

enum {
    MAX_NAMED = 5,
    STEP_NS = IDLENESS_STEP_MS * 1000000,
    /* Ctrl-C reaches the children too, and they need a moment to end. */
    AFTER_INTERRUPT_NS = 500000000,
    /* A program that ends this soon after Ctrl-C was ended by it. */
    INTERRUPT_REACH_NS = 2000000000
};

static uint64_t interrupt_ns;

/* The program shares the console, and gets the event itself. A handler is not inherited, as
   ignoring the event would be. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        return FALSE;
    __atomic_store_n(&interrupt_ns, nt_now_ns(), __ATOMIC_RELAXED);
    return TRUE;
}

void waiting_catch_interrupts(void)
{
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

static void add_name(struct text *line, const struct descendant *descendant)
{
    static WCHAR wide[32768];
    struct text path = {0};
    DWORD units = ARRAYSIZE(wide);
    if (QueryFullProcessImageNameW(descendant->process, 0, wide, &units))
        text_add_utf16(&path, wide, units);
    text_add_all(line, path.bytes.count ? text_file_name(text_string(&path)) : "a child",
                 " (process ", NULL);
    text_add_number(line, descendant->process_id);
    text_add(line, ")");
    text_free(&path);
}

static void say(const char *subject, const char *before, const struct descendants *all,
                const char *after)
{
    struct text line = {0};
    text_add_all(&line, subject, before, NULL);
    for (size_t i = 0; i < all->alive.count && i < MAX_NAMED; i++) {
        text_add(&line, i ? ", " : "");
        add_name(&line, (const struct descendant *)all->alive.items + i);
    }
    if (all->alive.count > MAX_NAMED) {
        text_add(&line, " and ");
        text_add_number(&line, all->alive.count - MAX_NAMED);
        text_add(&line, " more");
    }
    text_add(&line, after);
    log_line(&line);
}

static bool was_interrupted(const struct waiting *waiting, uint64_t now_ns)
{
    uint64_t moment_ns = __atomic_load_n(&interrupt_ns, __ATOMIC_RELAXED);
    return moment_ns && moment_ns + INTERRUPT_REACH_NS > waiting->began_ns &&
           now_ns > moment_ns + AFTER_INTERRUPT_NS;
}

static bool has_gone_idle(struct waiting *waiting, struct descendants *all, uint64_t now_ns)
{
    if (now_ns - waiting->step_ns < STEP_NS || now_ns < waiting->wanted_until_ns)
        return false;
    bool has_newcomer = all->newest_ns > waiting->step_ns;
    /* Steps keep to their grid, but those that a stopped launcher has missed are not made up. */
    waiting->step_ns = now_ns - (now_ns - waiting->step_ns) % STEP_NS;
    return idleness_step(&waiting->idleness, descendants_work_ns(all), has_newcomer);
}

bool waiting_goes_on(struct waiting *waiting, struct descendants *all)
{
    if (!all->program_has_ended || !all->alive.count)
        return all->alive.count > 0;
    uint64_t now_ns = nt_now_ns();
    if (!waiting->began_ns) {
        waiting->began_ns = waiting->step_ns = now_ns;
        say(waiting->program, " has ended; waiting for ", all, "; Ctrl-C ends the wait");
    }
    bool is_early = was_interrupted(waiting, now_ns);
    if (!is_early && !has_gone_idle(waiting, all, now_ns))
        return true;
    leaving_detach_all(all, is_early ? LAUNCH_STOP_INTERRUPTED : LAUNCH_STOP_IN_ORDER);
    if (all->alive.count)
        say(is_early ? "the wait was interrupted" : "the processes that are left are idle",
            "; still running, but no longer profiled: ", all, "");
    return false;
}

void waiting_end_profile(const struct waiting *waiting, struct descendants *all)
{
    leaving_detach_all(all, LAUNCH_STOP_TIME_IS_UP);
    if (!all->program_has_ended)
        say("the profile is complete, and 'tickprof report' reads it; ",
            "no longer profiled: ", all, "; the summary follows when the program ends");
    else if (all->alive.count)
        say(waiting->program,
            " has ended and the time is up; still running, but no longer profiled: ", all, "");
}
