/* pe/go_table.h: reads the table of functions (the pclntab) that every Go program carries for its
   own tracebacks, from Go 1.18 on. It never reads outside the image, and allocates nothing. */
#ifndef PE_GO_TABLE_H
#define PE_GO_TABLE_H

#include "pe/pe.h"

struct go_table {
    const uint8_t *bytes; /* from its header to the end of its section */
    uint32_t size;
    uint32_t names, units, files, values, functions; /* the offsets of its parts */
    uint32_t function_count;
    uint32_t text_rva;
    uint32_t descriptor_rva; /* of the runtime's `moduledata` */
    bool has_start_lines;    /* the layout of Go 1.20 and later */
};

enum go_function_flags { GO_IS_TOP_FRAME = 1, GO_WRITES_SP = 2 };

struct go_function {
    uint32_t rva, end_rva; /* with the padding after it */
    uint32_t record;       /* its offset in the table */
    uint8_t flags;
};

/* What the table gives for each instruction. */
enum go_value { GO_FRAME_BYTES, GO_FILE, GO_LINE, GO_INLINED_CALL };

/* `base` is what the image's pointers count from. Returns false if it has no such table. */
bool go_table_open(struct go_table *table, const struct pe_image *image, uint64_t base);

/* `index` is below function_count. Returns false if the entry is damaged. */
bool go_function_by_index(const struct go_table *table, uint32_t index,
                          struct go_function *function);

/* Finds the function whose code holds `rva`. */
bool go_function_at(const struct go_table *table, uint32_t rva, struct go_function *function);

/* Negative where there is none. */
int32_t go_value_at(const struct go_table *table, struct go_function function, enum go_value which,
                    uint32_t rva);

/* These return NULL if the table is damaged. go_name_at also checks that a name starts there. */
const char *go_name_at(const struct go_table *table, uint32_t offset);
const char *go_function_name(const struct go_table *table, struct go_function function);
const char *go_file_at(const struct go_table *table, struct go_function function, uint32_t rva);

bool go_function_is(const struct go_table *table, struct go_function function, const char *name);

/* Where its inlined calls are listed, from the start of the functions' data; or UINT32_MAX. */
uint32_t go_inlined_calls(const struct go_table *table, struct go_function function);

/* The bytes from `rva` to the end of its section, or NULL. */
const uint8_t *go_section_rest(const struct pe_image *image, uint64_t rva, uint32_t *size);

#endif
