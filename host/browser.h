/* host/browser.h: where to keep a page that is for this user alone, and how to show it. */
#ifndef HOST_BROWSER_H
#define HOST_BROWSER_H

#include <stdbool.h>

/* Makes a folder that only this user can enter, and that their browser can read, and sets *folder.
   Every file that we write afterwards is private too. Returns 0 or an errno value. */
int host_make_page_folder(const char **folder);

/* Starts the user's browser on an absolute path. The browser outlives us, and holds none of our
   streams. Returns false if there is none, or if it failed at once. */
bool host_open_in_browser(const char *path);

#endif
