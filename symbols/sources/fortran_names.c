/* symbols/sources/fortran_names.c: each compiler writes names in one case, and its marks in the
   other. That tells them from the names of C. */
#include "symbols/sources/fortran_names.h"

#include "support/arena.h"

#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789_$."
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$."

/* gfortran's __module_MOD_name, and Intel's MODULE_mp_NAME. */
static const char *split_at(const char *symbol, const char *mark, const char *letters)
{
    const char *at = strstr(symbol, mark);
    if (!at || at == symbol || strspn(symbol, letters) <= (size_t)(at - symbol))
        return NULL;
    const char *name = at + strlen(mark);
    return *name && !name[strspn(name, letters)]
               ? arena_format("%.*s::%s", (int)(at - symbol), symbol, name)
               : NULL;
}

/* Flang's _QMmoduleSsubmoduleFhostPname. The main program is a host with no name. */
static const char *flang_name(const char *at)
{
    enum { MAX_SCOPES = 8 };
    const char *name = "";
    for (int i = 0; i < MAX_SCOPES && *at && strchr("MSFP", *at); i++) {
        int length = (int)strspn(at + 1, LOWER);
        if (length)
            name = arena_format("%s%s%.*s", name, *name ? "::" : "", length, at + 1);
        if (*at == 'P')
            return length && !at[1 + length] ? name : NULL;
        at += 1 + length;
    }
    return NULL;
}

const char *fortran_name(const char *symbol)
{
    size_t main_bytes = strlen(FORTRAN_MAIN_SYMBOL);
    if (strncmp(symbol, FORTRAN_MAIN_SYMBOL, main_bytes) == 0 &&
        (!symbol[main_bytes] || symbol[main_bytes] == '.'))
        return arena_format("MAIN%s", symbol + main_bytes);
    if (strcmp(symbol, "_QQmain") == 0)
        return "MAIN";
    if (strncmp(symbol, "_Q", 2) == 0)
        return flang_name(symbol + 2);
    return strncmp(symbol, "__", 2) == 0 ? split_at(symbol + 2, "_MOD_", LOWER)
                                         : split_at(symbol, "_mp_", UPPER);
}
