/* symbols/pdb.h: finds and reads Microsoft's debug files, and demangles its names. */
#ifndef SYMBOLS_PDB_H
#define SYMBOLS_PDB_H

#include "symbols/module_file.h"
#include "symbols/symbol.h"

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

/* Takes one frame of the address at `index`. Addresses come in order, and frames innermost first.
   A frame with no file may bear the name of any public symbol before the address. */
typedef void pdb_visit(void *context, size_t index, struct source_frame frame);

/* Returns NULL, or else a clause that tells the user what to do. Each call reads the PDB anew. */
const char *pdb_read(const struct pdb_file *pdb, const uint32_t *rvas, size_t count,
                     pdb_visit *visit, void *context);

/* Replaces each *names[i] that it can demangle. */
void pdb_demangle(const char **const *names, size_t count);

#endif
