/* symbols/sources/demangle.c: undecorates, folds and demangles names. */
#include "symbols/sources/demangle.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/files/libbfd.h"
#include "symbols/sources/fortran_names.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* From libiberty's demangle.h, which not every libbfd package installs. */
enum { DEMANGLE_PARAMETERS = 1, DEMANGLE_QUALIFIERS = 2, DEMANGLE_ANY_LENGTH = 1 << 18 };
int cplus_demangle_v3_callback(const char *mangled, int options,
                               void (*take)(const char *, size_t, void *), void *context);
int rust_demangle_callback(const char *mangled, int options,
                           void (*take)(const char *, size_t, void *), void *context);

enum { MAX_DEMANGLED_BYTES = 65536 };

/* The @N of stdcall and fastcall, or vectorcall's @@N, stands before or after a clone suffix. */
static void drop_argument_bytes(char *name)
{
    char *at = strchr(name, '@');
    if (!at || at == name)
        return;
    const char *digits = at + strspn(at, "@");
    const char *rest = digits + strspn(digits, "0123456789");
    if (rest != digits && (!*rest || *rest == '.'))
        memmove(at, rest, strlen(rest) + 1);
}

static char *find_suffix(char *name, const char *suffix)
{
    for (char *at = name; (at = strstr(at, suffix)); at++)
        if (at != name && (!at[strlen(suffix)] || at[strlen(suffix)] == '.'))
            return at;
    return NULL;
}

struct parsed_name name_parse(const char *symbol, bool underscored)
{
    static const char *const suffixes[] = {".cold", ".part", ".isra", ".constprop", ".localalias"};
    if (symbol[0] && symbol[1] && (symbol[0] == '@' || (underscored && symbol[0] == '_')))
        symbol++;
    char *name = arena_string(symbol, strlen(symbol));
    struct parsed_name parsed = {.name = name};
    if (name[0] == '?')
        return parsed;
    drop_argument_bytes(name);
    if (!strchr(name, '.'))
        return parsed;
    parsed.is_part = find_suffix(name, ".cold") || find_suffix(name, ".part");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *at = find_suffix(name, suffixes[i]);
        if (at) {
            *at = '\0';
            parsed.is_clone = true;
        }
    }
    return parsed;
}

const char *name_without_unit(const char *name)
{
    const char *suffix = strstr(name, ".lto_priv.");
    if (!suffix)
        suffix = strstr(name, ".llvm.");
    return suffix && suffix != name ? arena_string(name, (size_t)(suffix - name)) : name;
}

struct output {
    size_t bytes;
    jmp_buf overflow;
    char text[MAX_DEMANGLED_BYTES];
};

static void take_piece(const char *piece, size_t bytes, void *context)
{
    struct output *output = context;
    if (bytes > sizeof output->text - output->bytes)
        longjmp(output->overflow, 1);
    memcpy(output->text + output->bytes, piece, bytes);
    output->bytes += bytes;
}

/* A mangled name refers back to its own parts, so every few bytes can double what it stands for.
   The callback form of the demangler allocates nothing, so longjmp may leave it at any point.
   Returns the name itself if it is too long, or NULL if libbfd has to decide: it knows Rust's older
   names from those of C++, and takes suffixes off. */
static const char *demangle_bounded(const char *name, int options)
{
    struct output output;
    output.bytes = 0;
    if (setjmp(output.overflow))
        return name;
    if (name[1] == 'R')
        rust_demangle_callback(name, options, take_piece, &output);
    else if (cplus_demangle_v3_callback(name, options, take_piece, &output) && !strchr(name, '@') &&
             !strstr(name, "17h"))
        return arena_string(output.text, output.bytes);
    return NULL;
}

/* The demangler works on the stack, and so refuses a name of over 1,024 bytes unless told
   otherwise. It needs room for each byte, and for each pair of a template and a reference to a
   parameter. */
static bool fits_stack(const char *name)
{
    enum { MAX_SYMBOL_BYTES = 16384, MAX_PAIRS = 32768 };
    size_t bytes = 0;
    size_t templates = 0;
    size_t references = 0;
    for (const char *at = name; *at; at++, bytes++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return bytes <= MAX_SYMBOL_BYTES && templates * references <= MAX_PAIRS;
}

/* GCC numbers a function that is inside another, as Fortran's contained ones are: "light.0". */
static const char *without_number(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot && dot != name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")] &&
                   text_lacks(name, " :")
               ? arena_string(name, (size_t)(dot - name))
               : name;
}

static const char *demangle(const char *name, int options)
{
    const char *fortran = fortran_name(name);
    if (fortran)
        return fortran;
    if (name[0] != '_' || !isupper((unsigned char)name[1]))
        return without_number(name);
    if (name[1] != 'R' && fits_stack(name))
        options |= DEMANGLE_ANY_LENGTH;
    const char *bounded = demangle_bounded(name, options);
    if (bounded)
        return bounded;
    char *demangled = bfd_demangle(NULL, name, options);
    if (demangled)
        name = arena_string(demangled, strlen(demangled));
    free(demangled);
    return name;
}

const char *name_demangle(const char *name)
{
    return demangle(name, DEMANGLE_PARAMETERS | DEMANGLE_QUALIFIERS);
}

const char *name_demangle_bare(const char *name)
{
    return demangle(name, 0);
}

bool name_is_rust(const char *name)
{
    enum { HASH_DIGITS = 16 };
    if (strncmp(name, "_R", 2) == 0)
        return name_demangle(name) != name;
    for (const char *at = name; strncmp(name, "_ZN", 3) == 0 && (at = strstr(at, "17h")); at++)
        if (strspn(at + 3, "0123456789abcdef") == HASH_DIGITS && at[3 + HASH_DIGITS] == 'E')
            return true;
    return false;
}

bool name_is_unique(const char *name)
{
    if (fortran_name(name) || name_is_rust(name))
        return true;
    if (strncmp(name, "_Z", 2) != 0 || strstr(name, "_GLOBAL__N"))
        return false;
    /* A static function has an L after its namespaces, which are each a length and a name. */
    const char *at = name + 2 + strspn(name + 2, "ZN");
    while (isdigit((unsigned char)*at)) {
        char *end = NULL;
        size_t length = strtoul(at, &end, 10);
        at = end + strnlen(end, length);
    }
    return *at != 'L';
}

const char *name_word(const char *name)
{
    if (name[0] == '?') {
        const char *start = name + (strncmp(name, "??$", 3) == 0 ? 3 : 1);
        return arena_string(start, strcspn(start, "?@"));
    }
    const char *word = name = name_demangle_bare(name);
    int depth = 0;
    for (const char *at = name; *at && strncmp(word, "operator", strlen("operator")) != 0; at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (!depth && at[0] == ':' && at[1] == ':')
            word = at + 2;
    }
    bool is_operator = strncmp(word, "operator", strlen("operator")) == 0;
    return arena_string(word, is_operator ? 0 : strcspn(word, "<([~"));
}

const char *name_parse_export(const char *name)
{
    /* Microsoft's linker exports a stdcall function as _name@N, and a vectorcall one as name@@N. */
    return name_parse(name, strchr(name, '@') && !strstr(name, "@@") && strncmp(name, "_Z", 2) != 0)
        .name;
}
