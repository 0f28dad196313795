/* symbols/addresses.h: the addresses of a recording that need names, by build of a module. */
#ifndef SYMBOLS_ADDRESSES_H
#define SYMBOLS_ADDRESSES_H

#include "record/reader.h"

struct module_addresses {
    uint32_t first_id;     /* the lowest id of the same build; only that one has the fields below */
    bool is_used;          /* a report may show it, even if it has no addresses */
    struct vector rvas;    /* uint32_t, in order and each once */
    struct vector sampled; /* likewise: those of them that are on a stack */
};

/* Returns a module_addresses for each module id. */
struct vector addresses_list(const struct recording *recording);
void addresses_free(struct vector *list);

/* Puts a vector of uint32_t in order, and drops repeats. */
void addresses_sort(struct vector *rvas);

#endif
