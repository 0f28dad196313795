/* report/model/toolchain_code.c: the folders and the names of GCC's, clang's and MSVC's code. */
#include "report/model/toolchain_code.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <ctype.h>
#include <string.h>

/* Where headers are installed, then where the runtimes' own sources lay when they were built. */
static const char folders[] =
    "/include/c++/|/lib/gcc/|/lib/clang/|-mingw32/include/|/mingw-w64/include/|/mingw/include/|"
    "/mingw32/include/|/mingw64/include/|/ucrt64/include/|/clang32/include/|/clang64/include/|"
    "/w64devkit/include/|-mingw32/sysroot/|/usr/include/|/vc/tools/msvc/|/vc/include/|"
    "/windows kits/|/crt/include/|/include/ucrt/|"
    "/libstdc++-v3/|/libgcc/|/libgomp/|/libgfortran/|/libquadmath/|/mingw-w64-crt/|"
    "/mingw-w64-headers/|/mingw-w64-libraries/|/winpthreads/|/newlib/libc/|/newlib/libm/|/winsup/|"
    "/libcxx/src/|/libcxx/include/|/libcxxabi/|/libunwind/src/|/compiler-rt/|/vctools/crt/|"
    "/minkernel/crts/|/rustc/|/rustlib/src/|";

static const char prefixes[] =
    "std::|__|_Unwind_|_GCC_specific_|_pei386_|_CRT_|_Cxx|_RTC_|_Mtx_|_Cnd_|_Thrd_|GOMP_|gomp_|"
    "omp_|_gfortran|operator new|operator delete|Concurrency::|";

/* The C library, as far as it takes time. Each name may also start with _, and end in f or l. */
static const char c_names[] =
    "malloc|calloc|realloc|free|malloc_base|calloc_base|realloc_base|free_base|aligned_malloc|"
    "aligned_free|memchr|memcmp|memcpy|memmove|memset|strcat|strchr|strcmp|strcoll|strcpy|strcspn|"
    "strdup|stricmp|strlen|strncat|strncmp|strncpy|strnicmp|strnlen|strpbrk|strrchr|strspn|strstr|"
    "strtok|wcschr|wcscmp|wcscpy|wcslen|wcsncmp|wcsnlen|wmemchr|wmemcmp|wmemcpy|wmemmove|wmemset|"
    "mbrtowc|wcrtomb|mbstowcs|wcstombs|atof|atoi|atol|strtod|strtof|strtol|strtold|strtoll|strtoul|"
    "strtoull|tolower|toupper|isalnum|isalpha|isdigit|islower|isspace|isupper|qsort|bsearch|rand|"
    "printf|fprintf|sprintf|snprintf|vprintf|vfprintf|vsprintf|vsnprintf|scanf|fscanf|sscanf|fopen|"
    "fclose|fflush|fgetc|fgets|fputc|fputs|fread|fseek|ftell|fwrite|getc|putc|putchar|puts|"
    "lock_file|unlock_file|errno|initterm|chkstk|alloca_probe|alldiv|allmul|allrem|aulldiv|aullrem|"
    "ftol2|nanosleep|usleep|clock_gettime|gettimeofday|sem_wait|sem_post|acos|acosh|asin|asinh|"
    "atan|atan2|atanh|cbrt|ceil|cos|cosh|erf|erfc|exp|exp2|expm1|fabs|floor|fma|fmax|fmin|fmod|"
    "frexp|hypot|ldexp|lgamma|llrint|llround|log|log10|log1p|log2|lrint|lround|modf|nearbyint|pow|"
    "remainder|rint|round|scalbn|sin|sincos|sinh|sqrt|tan|tanh|tgamma|trunc|";

/* Whether the string starts with one of a list's items. */
static bool starts_with_any(const char *string, const char *list)
{
    for (const char *end; (end = strchr(list, '|')); list = end + 1)
        if (*string == *list && strncmp(string, list, (size_t)(end - list)) == 0)
            return true;
    return false;
}

enum owner { USER = 1, TOOLCHAIN, EITHER };

static enum owner owner_of(const char *file)
{
    char *path = arena_format("/%s", file);
    for (char *at = path; *at; at++)
        *at = (char)(*at == '\\' ? '/' : tolower((uint8_t)*at));
    for (const char *at = path; *at; at++)
        if ((*at == '/' || *at == '-') && starts_with_any(at, folders))
            return TOOLCHAIN;
    /* A header such as <vector> may be in any folder, and assemblers often record none. */
    const char *extension = strrchr(text_file_name(path), '.');
    return !extension || strcmp(extension, ".s") == 0 || strcmp(extension, ".asm") == 0 ? EITHER
                                                                                        : USER;
}

/* A demangled template starts with its return type, so the mangled name is the surer guide. */
static bool is_mangled_standard(const char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;
    const char *scope = symbol + 2 + strspn(symbol + 2, "ZNVKROL");
    return starts_with_any(scope, "St|Sa|Sb|Ss|Si|So|Sd|9__gnu_cxx|10__cxxabiv1|11__gnu_debug|"
                                  "14__gnu_internal|");
}

/* Skips a return type and a calling convention, as in "int __cdecl std::max<int>(int, int)". */
static const char *after_convention(const char *name)
{
    for (const char *at = strstr(name, "__"); at; at = strstr(at + 1, "__"))
        if (starts_with_any(at, "__cdecl |__thiscall |__stdcall |__fastcall |__vectorcall |"))
            return strchr(at, ' ') + 1;
    return name;
}

static bool has_reserved_name(const struct profile_function *function)
{
    const char *symbol = function->symbol;
    if (strncmp(symbol, "_Z", 2) == 0)
        return is_mangled_standard(symbol) || starts_with_any(symbol, "_Znw|_Zna|_Zdl|_Zda|");
    /* Cython's names are reserved ones too, but stand for the user's code. */
    return starts_with_any(*symbol == '?' ? after_convention(function->name) : symbol, prefixes) &&
           !starts_with_any(symbol, "__pyx|__Pyx|");
}

static uint64_t hash_of(const char *string, size_t length)
{
    return hash_bytes(length, (const uint8_t *)string, length);
}

static bool is_c_name(struct table *names, const char *name)
{
    if (!names->count)
        for (const char *at = c_names, *end; (end = strchr(at, '|')); at = end + 1)
            *pair_value(names, hash_of(at, (size_t)(end - at)), 0) = 1;
    name += *name == '_';
    size_t length = strlen(name);
    return pair_find(names, hash_of(name, length), 0) ||
           (length && strchr("fl", name[length - 1]) &&
            pair_find(names, hash_of(name, length - 1), 0));
}

bool toolchain_code_has(struct toolchain_code *known, const struct profile_function *function)
{
    if (!function->symbol)
        return false;
    if (function->file) {
        uint32_t *owner = pair_value(&known->files, (uintptr_t)function->file, 0);
        if (!*owner)
            *owner = owner_of(function->file);
        if (*owner != EITHER)
            return *owner == TOOLCHAIN;
    }
    return has_reserved_name(function) || is_c_name(&known->c_names, function->symbol);
}

void toolchain_code_free(struct toolchain_code *known)
{
    table_free(&known->files);
    table_free(&known->c_names);
}
