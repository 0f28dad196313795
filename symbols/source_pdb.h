/* symbols/source_pdb.h: keeps a PDB's answers for a module, and trusts only the provable ones. */
#ifndef SYMBOLS_SOURCE_PDB_H
#define SYMBOLS_SOURCE_PDB_H

#include "symbols/code_map.h"
#include "symbols/function_ids.h"
#include "symbols/pdb.h"

/* Set the first four, and the rest to zero. */
struct pdb_names {
    struct pdb_file file;
    const struct vector *bounds;
    struct unplaced *unplaced;
    bool is_i686;
    bool has_names, has_lines;
    const char *problem; /* from pdb_read */
    struct vector answers, frames;
    struct table by_rva;
};

/* Reads the addresses that are new, in one batch. The rest know only of addresses given here. */
void pdb_names_read(struct pdb_names *names, const uint32_t *rvas, size_t count);

/* Replaces the contents of a vector of source_frame. */
void pdb_names_frames(const struct pdb_names *names, uint32_t rva, struct vector *frames);

/* The function that holds an address; its name is NULL if that is unknown. */
struct symbol pdb_names_find(struct pdb_names *names, uint32_t rva);
void pdb_names_free(struct pdb_names *names);

#endif
