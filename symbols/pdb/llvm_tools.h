/* symbols/pdb/llvm_tools.h: finds and runs LLVM's programs, on POSIX. */
#ifndef SYMBOLS_PDB_LLVM_TOOLS_H
#define SYMBOLS_PDB_LLVM_TOOLS_H

#include "base/text.h"

/* The path of the newest NAME-VERSION in the PATH, or else of NAME, or else NULL. */
const char *llvm_find(const char *name);

/* Adds the tool's output to `output`, and sets *succeeded. Returns 0 or an errno value. */
int llvm_run(const char *const *arguments, const struct text *input, struct text *output,
             bool *succeeded);

/* Ends the next line in place and returns it, or NULL after the last whole one. */
char *llvm_next_line(char **rest);

#endif
