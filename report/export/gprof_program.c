/* report/export/gprof_program.c: the least program that gprof accepts. With its symbols in a file
   of their own, it takes only the architecture from the program, which may be gone. */
#include "base/bytes.h"
#include "report/export/export.h"
#include "support/arena.h"

#include <string.h>

enum { FILE_ALIGN = 512, PAGE_BYTES = 4096, PE_OFFSET = 64, FILE_HEADER_BYTES = 24 };
enum { IS_EXECUTABLE = 2, SECTION_IS_CODE = 0x60000020, DIRECTORY_COUNT = 16 };

void gprof_program(const struct profile *profile, struct vector *program)
{
    bool i686 = profile->header.machine == PE_MACHINE_I386;
    uint32_t fixed_bytes = i686 ? 96 : 112;
    uint32_t optional_bytes = fixed_bytes + 8 * DIRECTORY_COUNT;
    uint8_t *file = must_extend(program, (size_t)2 * FILE_ALIGN, 1);
    uint8_t *header = file + PE_OFFSET;
    uint8_t *optional = header + FILE_HEADER_BYTES;
    uint8_t *section = optional + optional_bytes;
    store_le(file, 'M' | 'Z' << 8, 2);
    store_le(file + 60, PE_OFFSET, 4);
    store_le(header, 'P' | 'E' << 8, 4);
    store_le(header + 4, i686 ? PE_MACHINE_I386 : PE_MACHINE_AMD64, 2);
    store_le(header + 6, 1, 2); /* sections */
    store_le(store_le(header + 20, optional_bytes, 2), IS_EXECUTABLE, 2);
    store_le(optional, i686 ? 0x10b : 0x20b, 2);
    store_le(store_le(optional + 32, PAGE_BYTES, 4), FILE_ALIGN, 4);
    store_le(store_le(optional + 56, (uint64_t)2 * PAGE_BYTES, 4), FILE_ALIGN, 4);
    store_le(optional + fixed_bytes - 4, DIRECTORY_COUNT, 4);
    memcpy(section, ".text", sizeof ".text");
    store_le(store_le(section + 8, FILE_ALIGN, 4), PAGE_BYTES, 4);  /* its size and place, loaded */
    store_le(store_le(section + 16, FILE_ALIGN, 4), FILE_ALIGN, 4); /* likewise in the file */
    store_le(section + 36, SECTION_IS_CODE, 4);
}
