/* symbols/pdb/pdb.h: finds and reads Microsoft's debug files, and demangles its names. */
#ifndef SYMBOLS_PDB_PDB_H
#define SYMBOLS_PDB_PDB_H

#include "symbols/files/module_file.h"
#include "symbols/sources/symbol.h"

#include <string.h>

struct pdb_file {
    const char *name;        /* as the module gives it; NULL if it names no PDB */
    const char *path;        /* NULL unless a file has the module's GUID and age */
    const char *module_path; /* NULL if the module is missing */
};

/* For a missing module, goes by the recorded build id. Warns if there is only a PDB of another
 * build. */
struct pdb_file pdb_file_find(const struct module_file *file);

/* The rest needs a reader of PDBs, and has an implementation for each: pdb_llvm.c and
   pdb_dbghelp.c. */

/* Microsoft's compiler marks code that has no line with these two. */
static inline uint32_t pdb_line(uint32_t line)
{
    return line == 0xfeefee || line == 0xf00f00 ? 0 : line;
}

/* Whether a label is spelled as compilers and assemblers spell places inside a function, such as
   $LN5, L$loop or copy.loop. */
static inline bool pdb_is_local_label(const char *name)
{
    return strpbrk(name, "$.") || strncmp(name, "??", 2) == 0 || strncmp(name, "@@", 2) == 0;
}

enum pdb_query_kind {
    /* The frames of each address in turn, innermost first. Outside any procedure, as in most
       assembly, there is one with no name. */
    PDB_FRAMES,
    PDB_PUBLICS, /* the name of a public symbol that is exactly at the address, if any */
    PDB_LABELS   /* the same, or else that of a label that is not local */
};

struct pdb_query {
    enum pdb_query_kind kind;
    const uint32_t *rvas; /* all different */
    size_t count;
    void (*visit)(void *context, size_t index, struct source_frame frame);
    void *context;
};

/* Returns NULL, or else a clause that tells the user what to do. Each call reads the PDB anew. */
const char *pdb_read(const struct pdb_file *pdb, const struct pdb_query *query);

/* NULL, or a warning if the reader is known to get the lines of inlined code wrong. */
const char *pdb_inlined_lines_problem(void);

/* Replaces each *names[i] that it can demangle. */
void pdb_demangle(const char **const *names, size_t count);

#endif
