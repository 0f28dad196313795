/* symbols/pdb/pdb_dbghelp.c: reads PDBs and demangles with dbghelp.dll, a part of Windows. */
#include "host/windows_shared.h"
#include "support/arena.h"
#include "symbols/pdb/pdb.h"

#include <dbghelp.h>
#include <string.h>

enum { MAX_NAME_UNITS = 4096, LONGEST_INSTRUCTION = 15, BASE = 0x10000000 };
enum { TAG_FUNCTION = 5, TAG_LABEL = 9, TAG_PUBLIC = 10 };
enum { INCLUDE_32BIT_MODULES = 0x2000 }; /* an option that older headers lack */

/* New in Windows 8, and absent from older headers. */
struct inline_calls {
    DWORD(WINAPI *count)(HANDLE, DWORD64);
    BOOL(WINAPI *first)(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD *, DWORD *);
    BOOL(WINAPI *symbol)(HANDLE, DWORD64, ULONG, DWORD64 *, SYMBOL_INFOW *);
    BOOL(WINAPI *line)(HANDLE, DWORD64, ULONG, DWORD64, DWORD *, IMAGEHLP_LINEW64 *);
};

struct reader {
    HANDLE session; /* any unique value */
    struct inline_calls inlines;
    SYMBOL_INFOW *symbol;
    const struct pdb_query *query;
};

static struct inline_calls find_inline_calls(void)
{
    struct inline_calls calls = {
        (__typeof__(calls.count))nt_find(L"dbghelp.dll", "SymAddrIncludeInlineTrace"),
        (__typeof__(calls.first))nt_find(L"dbghelp.dll", "SymQueryInlineTrace"),
        (__typeof__(calls.symbol))nt_find(L"dbghelp.dll", "SymFromInlineContextW"),
        (__typeof__(calls.line))nt_find(L"dbghelp.dll", "SymGetLineFromInlineContextW")};
    return calls.count && calls.first && calls.symbol && calls.line ? calls
                                                                    : (struct inline_calls){0};
}

static const char *intern(const WCHAR *units, const char *(*keep)(const char *))
{
    struct text text = {0};
    text_add_utf16(&text, units, wcslen(units));
    need_memory(!text.failed);
    const char *kept = keep(text_string(&text));
    text_free(&text);
    return kept;
}

static void set_line(struct source_frame *frame, const IMAGEHLP_LINEW64 *line)
{
    frame->file = line->FileName ? intern(line->FileName, intern_path) : NULL;
    frame->line = pdb_line(line->LineNumber);
}

static void visit_inlined(const struct reader *reader, size_t index, DWORD64 address)
{
    const struct inline_calls *inlines = &reader->inlines;
    DWORD count = inlines->count ? inlines->count(reader->session, address) : 0;
    DWORD context = 0;
    DWORD unused = 0;
    if (!count || !inlines->first(reader->session, address, 0, address, address, &context, &unused))
        return;
    for (; count--; context++) {
        struct source_frame frame = {0};
        IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
        DWORD64 distance = 0;
        if (!inlines->symbol(reader->session, address, context, &distance, reader->symbol))
            continue;
        frame.name = intern(reader->symbol->Name, intern_name);
        if (inlines->line(reader->session, address, context, 0, &unused, &line))
            set_line(&frame, &line);
        reader->query->visit(reader->query->context, index, frame);
    }
}

/* dbghelp answers with the nearest symbol and line, however far back they are. Assembly has no
   procedures, but a line to each instruction. */
static void visit_frames(const struct reader *reader, size_t index, DWORD64 address)
{
    struct source_frame outer = {0};
    IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
    const SYMBOL_INFOW *symbol = reader->symbol;
    DWORD64 distance = 0;
    DWORD unused = 0;
    if (SymFromAddrW(reader->session, address, &distance, reader->symbol)) {
        bool in_procedure = symbol->Tag == TAG_FUNCTION && address - symbol->Address < symbol->Size;
        if (SymGetLineFromAddrW64(reader->session, address, &unused, &line) &&
            line.Address >= symbol->Address &&
            (in_procedure || address - line.Address < LONGEST_INSTRUCTION))
            set_line(&outer, &line);
        if (in_procedure) {
            outer.name = intern(symbol->Name, intern_name);
            visit_inlined(reader, index, address);
        }
    }
    reader->query->visit(reader->query->context, index, outer);
}

static void visit_label(const struct reader *reader, size_t index, DWORD64 address)
{
    const SYMBOL_INFOW *symbol = reader->symbol;
    DWORD64 distance = 0;
    if (!SymFromAddrW(reader->session, address, &distance, reader->symbol) ||
        symbol->Address != address)
        return;
    const char *name = intern(symbol->Name, intern_name);
    if (name &&
        (symbol->Tag == TAG_PUBLIC || (symbol->Tag == TAG_LABEL && !pdb_is_local_label(name))))
        reader->query->visit(reader->query->context, index, (struct source_frame){.name = name});
}

static const WCHAR *wide_name(const char *path)
{
    const char *absolute = host_absolute_path(path);
    bool needs_prefix = strlen(absolute) >= MAX_PATH && absolute[1] == ':';
    return host_to_wide(arena_format("%s%s", needs_prefix ? "\\\\?\\" : "", absolute));
}

/* dbghelp finds the PDB by itself, so it is shown only the folder of the one that was checked. */
const char *pdb_read(const struct pdb_file *pdb, const struct pdb_query *query)
{
    static union {
        SYMBOL_INFOW symbol;
        WCHAR room[sizeof(SYMBOL_INFOW) + MAX_NAME_UNITS];
    } answer = {.symbol = {.SizeOfStruct = sizeof(SYMBOL_INFOW), .MaxNameLen = MAX_NAME_UNITS}};
    struct reader reader = {&answer, find_inline_calls(), &answer.symbol, query};
    IMAGEHLP_MODULEW64 module = {.SizeOfStruct = sizeof module};
    SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_AUTO_PUBLICS | SYMOPT_EXACT_SYMBOLS |
                  SYMOPT_IGNORE_CVREC | SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_NO_PROMPTS |
                  SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_DISABLE_SYMSRV_AUTODETECT |
                  INCLUDE_32BIT_MODULES);
    if (!SymInitializeW(reader.session, wide_name(arena_format("%s\\..", pdb->path)), FALSE))
        return arena_format("check dbghelp.dll, which did not start (error %lu)", GetLastError());
    /* A PDB can stand in for a missing module, if it is given a size. */
    const char *image = pdb->module_path ? pdb->module_path : pdb->path;
    bool loaded = SymLoadModuleExW(reader.session, NULL, wide_name(image), NULL, BASE,
                                   pdb->module_path ? 0 : INT32_MAX, NULL, 0) &&
                  SymGetModuleInfoW64(reader.session, BASE, &module) && module.SymType == SymPdb;
    for (size_t i = 0; loaded && i < query->count; i++)
        (query->kind == PDB_FRAMES ? visit_frames : visit_label)(&reader, i,
                                                                 BASE + (DWORD64)query->rvas[i]);
    SymCleanup(reader.session);
    if (!loaded && !pdb->module_path)
        return "pass --symbols DIR with the build that was profiled: dbghelp needs it for the PDB";
    return loaded ? NULL : arena_format("replace %s, which dbghelp cannot read", pdb->path);
}

const char *pdb_inlined_lines_problem(void)
{
    return NULL;
}

void pdb_demangle(const char **const *names, size_t count)
{
    static char meaning[MAX_NAME_UNITS];
    for (size_t i = 0; i < count; i++) {
        DWORD length =
            UnDecorateSymbolName(*names[i], meaning, sizeof meaning,
                                 UNDNAME_NO_ACCESS_SPECIFIERS | UNDNAME_NO_MS_KEYWORDS |
                                     UNDNAME_NO_MEMBER_TYPE | UNDNAME_NO_FUNCTION_RETURNS);
        if (length && length < sizeof meaning - 2)
            *names[i] = arena_string(meaning, length);
    }
}
