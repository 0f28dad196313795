/* symbols/symbols.h: tells which function of a module, and which line, holds an address. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "base/vector.h"
#include "record/packed.h"
#include "symbols/files/module_file.h"
#include "symbols/sources/symbol.h"

struct symbols;

/* Answers from a module's files, or from its PDB alone. The file must stay mapped. */
struct symbols *symbols_open(const struct module_file *file);

/* Answers from the packed names that are added, which must outlive it, and so only about the
   addresses that symbols/addresses.h lists. A profile's modules are all of this kind. */
struct symbols *symbols_open_packed(void);
void symbols_add_packed(struct symbols *symbols, const struct packed_names *names);

void symbols_close(struct symbols *symbols);

/* Some sources read in batches. So prefetch addresses before asking about them. */
void symbols_prefetch(struct symbols *symbols, const uint32_t *rvas, size_t count);

/* Optional: lets the sources read the lines of these addresses on several cores. */
void symbols_expect_lines(struct symbols *symbols, const uint32_t *rvas, size_t count);

struct symbols_status symbols_status(const struct symbols *symbols);
bool symbols_had_problem(const struct symbols *symbols); /* in reading its debug data */

/* The function whose code holds the address, whatever was inlined into it. */
struct symbol symbols_find(struct symbols *symbols, uint32_t rva);

/* From a module's files: if several functions were folded into the code that starts at `rva`, fills
   an empty vector with their names, first the one that symbols_find gives. */
void symbols_aliases(struct symbols *symbols, uint32_t rva, struct vector *names);

/* From packed names: the same of the function that holds the address, and of one that it calls. */
struct folding symbols_folding(const struct symbols *symbols, uint32_t rva);

/* A symbol_level for that function, then one for each function inlined there, outermost first;
   valid until the next question. */
const struct vector *symbols_chain(struct symbols *symbols, uint32_t rva);

/* The address's line in the innermost function, or else the outermost. All zeros if unknown. */
struct source_frame symbols_source(struct symbols *symbols, uint32_t rva, bool innermost);

/* From a module's files: adds to a vector of source_check, for the sources of the address. */
void symbols_checks(struct symbols *symbols, uint32_t rva, struct vector *checks);

/* Where a function starts. One with no address has a file but no line. */
struct source_frame symbols_start(struct symbols *symbols, struct symbol symbol);

/* From a module's files: the stretch of one function's code that holds the address, or zeros. */
struct pe_range symbols_extent_at(const struct symbols *symbols, uint32_t rva);

/* From packed names: fills an empty vector with a pe_range for the stretch at the function's start,
   and for each other that holds a recorded address. */
void symbols_extents(const struct symbols *symbols, struct symbol symbol, struct vector *ranges);

#endif
