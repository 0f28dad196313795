/* symbols/pdb/pdb_labels.h: the public symbols and labels of a PDB, which llvm-symbolizer leaves
 * out.
 */
#ifndef SYMBOLS_PDB_PDB_LABELS_H
#define SYMBOLS_PDB_PDB_LABELS_H

#include "symbols/pdb/pdb.h"

/* Answers PDB_PUBLICS or PDB_LABELS with the llvm-pdbutil at `tool`. Returns false if that
   cannot read the file at `path`. */
bool pdb_labels_read(const char *tool, const char *path, const struct pdb_query *query);

#endif
