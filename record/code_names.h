/* record/code_names.h: adds the names of generated and interpreted functions to the recording. */
#ifndef RECORD_CODE_NAMES_H
#define RECORD_CODE_NAMES_H

#include "record/format_code.h"
#include "record/writer.h"

/* The strings are UTF-8 (text_add_utf16 converts), and are cut to RECORD_MAX_CODE_TEXT_BYTES. */
struct named_function {
    const char *name;
    const char *file;     /* as the program knows it; NULL or "" if there is none */
    const char *language; /* shown where a module's name would be, such as "[Python]" */
    uint32_t first_line;  /* or 0 */
    uint32_t flags;       /* record_function_flag */
};

enum { CODE_NAMES_MAX_BYTES = 64 << 20 }; /* of records: some 500,000 functions */

/* Set `writer`, and zero the rest. */
struct code_names {
    struct record_writer *writer;
    struct name_node *root;
    struct name_node *newest;
    uint32_t last_id;
    uint32_t used_bytes;
};

/* Returns the function's id, for code_frame_address and code_map_add, or 0 if there is no room. One
   that was added before keeps its id and takes no more room. Ids last as long as the profile, over
   resets too. Past the limit, a language's new functions share the name "[names left out]". Any
   thread; it takes no lock, but allocates. */
uint32_t code_names_add(struct code_names *names, const struct named_function *function);

/* No other thread may be using it. */
void code_names_close(struct code_names *names);

#endif
