/* host/lrealpath_windows.c: replaces a function that libbfd takes from libiberty.

   libiberty's own imports user32.dll, to put the path in lower case. That DLL is slow to load, and
   the command has no other use for it. */
#include <stdlib.h>
#include <string.h>
#include <windows.h>

char *lrealpath(const char *path);

/* Returns the absolute path, or else a copy, from malloc. */
char *lrealpath(const char *path)
{
    char *absolute = _fullpath(NULL, path, 0);
    return absolute ? absolute : _strdup(path);
}
