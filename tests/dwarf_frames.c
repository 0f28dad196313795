/* dwarf-frames FILE: prints the frames of each address on standard input, innermost first, as
   llvm-symbolizer --no-demangle does but without columns. */
#include "host/host.h"
#include "support/message.h"
#include "symbols/dwarf/dwarf_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct host_file file;
    struct pe_image image;
    if (argc != 2 || host_map(&file, argv[1]) ||
        pe_open(&image, file.bytes, file.size, PE_ON_DISK) != PE_OK)
        fail("name an exe or a DLL");
    struct dwarf *dwarf = dwarf_open(argv[1], &image);
    if (!dwarf)
        fail("%s has no DWARF", argv[1]);
    struct vector frames = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        dwarf_frames(dwarf, (uint32_t)(strtoull(line, NULL, 0) - image.image_base), &frames);
        FOR_EACH (const struct source_frame, frame, &frames)
            printf("%s\n%s:%" PRIu32 "\n", frame->name ? frame->name : "??",
                   frame->file ? frame->file : "??", frame->line);
        puts(frames.count ? "" : "??\n??:0\n");
    }
    vector_free(&frames);
    dwarf_close(dwarf);
    host_unmap(&file);
    return 0;
}
