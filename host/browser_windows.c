/* host/browser_windows.c: has the shell open a page. */
#include "host/browser.h"
#include "host/windows_shared.h"
#include "support/arena.h"

#include <errno.h>
#include <objbase.h>
#include <shellapi.h>

/* Windows gives other users no access to either of these folders, or to what is made in them. */
int host_make_page_folder(const char **folder)
{
    *folder = host_cache_folder() ? arena_format("%s\\pages", host_cache_folder())
                                  : arena_format("%s\\tickprof-pages", host_temporary_folder());
    host_make_folders(*folder);
    return host_exists(*folder) ? 0 : EACCES;
}

typedef void any_function(void);
typedef HRESULT WINAPI start_com(void *reserved, DWORD flags);
typedef BOOL WINAPI execute(SHELLEXECUTEINFOW *request);

/* The shell's DLLs are slow to load, and no other command needs them. */
static any_function *system_function(const WCHAR *dll, const char *name)
{
    HMODULE module = LoadLibraryExW(dll, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    return module ? (any_function *)GetProcAddress(module, name) : NULL;
}

static bool shell_open(const char *file, const char *argument)
{
    struct text line = {0};
    if (argument)
        text_add_argument(&line, argument);
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                                 .lpFile = host_to_wide(file),
                                 .lpParameters = argument ? host_to_wide(arena_take(&line)) : NULL,
                                 .nShow = SW_SHOWNORMAL};
    execute *shell = (execute *)system_function(L"shell32.dll", "ShellExecuteExW");
    return shell && shell(&request);
}

bool host_open_in_browser(const char *path)
{
    const char *browser = host_variable("BROWSER");
    /* The shell may hand the file to an extension that needs COM. */
    start_com *initialize = (start_com *)system_function(L"ole32.dll", "CoInitializeEx");
    if (initialize)
        initialize(NULL, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
    host_stop_console_relay();
    bool is_open = (browser && *browser && shell_open(browser, path)) || shell_open(path, NULL);
    host_start_console_relay();
    return is_open;
}
