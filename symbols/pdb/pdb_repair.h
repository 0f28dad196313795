/* symbols/pdb/pdb_repair.h: mends two known flaws for which LLVM refuses a whole PDB. */
#ifndef SYMBOLS_PDB_PDB_REPAIR_H
#define SYMBOLS_PDB_PDB_REPAIR_H

#include "base/vector.h"
#include "host/host.h"

/* Returns the bytes of a mended copy, or an empty vector if the file has neither flaw. */
struct vector pdb_repair(struct host_file file);

#endif
