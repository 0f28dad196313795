/* cli/view.c: tickprof view. */
#include "cli/command.h"
#include "host/browser.h"
#include "host/encoding.h"
#include "host/file_state.h"
#include "host/output_files.h"
#include "report/html/page.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/labels.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_PREFIX "tickprof-"

enum { MAX_PAGES = 10, MAX_AGE_SECONDS = 24 * 60 * 60 };

static const char *encoding;
static bool full_names;

static const struct option_spec options[] = {
    {"--full-names", NULL, "whole C++ names", .flag = &full_names},
    {"--encoding", "NAME",
     "of the source files, such as windows-1252 or Shift_JIS; UTF-8 by default",
     .value = &encoding},
    {0}};

static const char *path_in(const char *folder, const char *name)
{
    return arena_format("%s%c%s", folder, host_is_windows() ? '\\' : '/', name);
}

static void note_page(void *names, const char *name)
{
    if (!text_starts_caseless(name, PAGE_PREFIX))
        return;
    const char *number = name + strlen(PAGE_PREFIX);
    if (text_starts_caseless(number + strspn(number, "0123456789"), ".html"))
        *APPEND(names, const char *) = arena_format("%s", name);
}

/* A page's name holds its time. */
static bool is_newer(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b) > 0;
}

static void remove_old_pages(const char *folder)
{
    struct vector names = {0};
    size_t count = 1; /* the page that is to come */
    host_list_folder(folder, note_page, &names);
    need_memory(vector_sort(&names, sizeof(const char *), is_newer));
    FOR_EACH (const char *const, name, &names)
        if (++count > MAX_PAGES || host_age_seconds(path_in(folder, *name)) > MAX_AGE_SECONDS)
            host_remove(path_in(folder, *name));
    vector_free(&names);
}

static const char *write_privately(const struct text *page)
{
    const char *folder = NULL;
    int error = host_make_page_folder(&folder);
    if (error)
        fail("cannot make the private folder %s: %s; use tickprof export --format html --sources",
             folder, strerror(error));
    remove_old_pages(folder);
    const char *path = host_absolute_path(
        path_in(folder, arena_format(PAGE_PREFIX "%" PRIu64 ".html", host_now_filetime())));
    need_memory(!page->failed);
    outputs_write(
        &(struct output){.path = path, .bytes = text_string(page), .size = page->bytes.count}, 1);
    return path;
}

static int run(struct arguments *given)
{
    struct operands files = command_recordings_or_run(given, false);
    enum measure measure = command_measure(given, BY_FUNCTION);
    uint32_t code_page = code_page_named(encoding);
    struct profile profile;
    struct text page = {0};
    struct html_run contents =
        html_run_load(&profile, files.items, files.count, PROFILE_LISTINGS, &given->selection);
    contents.is_private = true;
    checks_need(&profile, measure, "this recording");
    profile.listings.code_page = code_page;
    if (!full_names)
        labels_apply(&profile, 1);
    html_profile(&page, &contents, measure);
    const char *path = write_privately(&page);
    text_free(&page);
    html_run_free(&contents);
    profile_free(&profile);
    if (!host_open_in_browser(path))
        warn_user("no browser could be started; open this file in one, or set BROWSER");
    escape_terminal(stdout, path);
    putchar('\n');
    return 0;
}

const struct command view_command = {
    .name = "view",
    .summary = "Open a recording in your browser, with its timeline, flame graph and source",
    .usage = "[FILE...] [OPTION...]",
    .about = ABOUT_FILE
    "The page also holds command lines, so it goes to a file that only you can read, "
    "whose path is printed. $BROWSER chooses the browser.",
    .options = options,
    .groups = TAKES_MEASURES | TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
