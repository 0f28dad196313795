/* host/browser_posix.c: finds and starts a browser on Linux, WSL, Cygwin and MSYS2. */
#include "host/browser.h"

#include "base/bytes.h"
#include "host/file_state.h"
#include "host/host.h"
#include "support/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127, PATIENCE_MS = 1000, STEP_MS = 10 };

/* Each has a folder in the user's home once it has run. */
static bool has_confined_browser(const char *home)
{
    static const char *const folders[] = {"snap/firefox",
                                          "snap/chromium",
                                          "snap/brave",
                                          "snap/opera",
                                          "snap/vivaldi",
                                          ".var/app/org.mozilla.firefox",
                                          ".var/app/org.chromium.Chromium",
                                          ".var/app/com.google.Chrome",
                                          ".var/app/com.microsoft.Edge",
                                          ".var/app/com.brave.Browser",
                                          ".var/app/org.gnome.Epiphany"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (host_exists(arena_format("%s/%s", home, folders[i])))
            return true;
    return host_exists("/snap/bin/firefox") || host_exists("/snap/bin/chromium");
}

/* A snap can read the home folder, but for what is hidden there; a flatpak only the downloads. */
static const char *usual_folder(void)
{
    const char *home = getenv("HOME");
    if (home && *home && has_confined_browser(home)) {
        const char *downloads = arena_format("%s/Downloads", home);
        return arena_format("%s/tickprof-pages", host_exists(downloads) ? downloads : home);
    }
    return host_cache_folder() ? arena_format("%s/pages", host_cache_folder()) : NULL;
}

static int make_private(const char *folder)
{
    struct stat status;
    host_make_folders(folder);
    if (lstat(folder, &status))
        return errno;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return EACCES;
    return chmod(folder, S_IRWXU) ? errno : 0;
}

int host_make_page_folder(const char **folder)
{
    umask(S_IRWXG | S_IRWXO);
    *folder = usual_folder();
    if (*folder && !make_private(*folder))
        return 0;
    *folder =
        arena_format("%s/tickprof-pages-%lu", host_temporary_folder(), (unsigned long)geteuid());
    return make_private(*folder);
}

/* The shell gets the path as $1 and `program` as $2, so nothing in them is taken for a command. */
static _Noreturn void become(const char *script, const char *path, const char *program)
{
    int nothing = open("/dev/null", O_RDWR);
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    execl("/bin/sh", "sh", "-c", script, "sh", path, program, (char *)NULL);
    _exit(CANNOT_RUN);
}

/* One that still runs after a while is the browser itself. */
static bool start(const char *script, const char *path, const char *program)
{
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be thrown away */
    pid_t child = fork();
    if (!child)
        become(script, path, program);
    for (uint32_t waited_ms = 0; child > 0 && waited_ms < PATIENCE_MS; waited_ms += STEP_MS) {
        int ending = 0;
        if (waitpid(child, &ending, WNOHANG) == child)
            return ending == 0;
        host_sleep(STEP_MS);
    }
    return child > 0;
}

/* An entry of $BROWSER is a program, or a command in which %s may stand for the page. */
static bool start_entry(const char *entry, const char *path)
{
    if (host_is_file(entry) && strchr(entry, '/'))
        return start("exec \"$2\" \"$1\"", path, entry);
    const char *mark = strstr(entry, "%s");
    if (!mark)
        return start(arena_format("%s \"$1\"", entry), path, "");
    int quotes = mark > entry && mark[2] == mark[-1] && strchr("'\"", mark[-1]);
    return start(
        arena_format("%.*s\"$1\"%s", (int)(mark - entry) - quotes, entry, mark + 2 + quotes), path,
        "");
}

bool host_open_in_browser(const char *path)
{
    for (const char *rest = getenv("BROWSER"); rest && *(rest += strspn(rest, ": "));) {
        const char *entry = arena_string(rest, strcspn(rest, ":"));
        if (start_entry(entry, path))
            return true;
        rest += strlen(entry);
    }
    /* Explorer ends with 1 even where it has opened the file. */
    const char *by_explorer =
        "page=$(\"$2\" -w \"$1\") && { explorer.exe \"$page\"; test $? -le 1; }";
    if (host_exists("/proc/self/winpid")) /* Cygwin and MSYS2 */
        return start(by_explorer, path, "cygpath");
    const char *wsl = getenv("WSL_DISTRO_NAME");
    if (wsl && *wsl && (start_entry("wslview", path) || start(by_explorer, path, "wslpath")))
        return true;
    return start_entry("xdg-open", path) || start_entry("x-www-browser", path);
}
