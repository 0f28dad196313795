/* dwarf-frames FILE [go]: prints the frames of each address on standard input, innermost first, as
   llvm-symbolizer --no-demangle does but without columns. With "go" they come from Go's own table.
 */
#include "host/host.h"
#include "support/message.h"
#include "symbols/dwarf/dwarf_reader.h"
#include "symbols/sources/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct host_file file;
    struct pe_image image;
    if (argc < 2 || host_map(&file, argv[1]) ||
        pe_open(&image, file.bytes, file.size, PE_ON_DISK) != PE_OK)
        fail("name an exe or a DLL");
    extern const struct symbol_source go_source;
    static struct module_info module;
    void *go = argc > 2 ? go_source.open(&module, &(struct module_file){.image = image}) : NULL;
    struct dwarf *dwarf = argc > 2 ? NULL : dwarf_open(argv[1], &image);
    if (!dwarf && !go)
        fail("%s has no such data", argv[1]);
    struct vector frames = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        uint32_t rva = (uint32_t)(strtoull(line, NULL, 0) - image.image_base);
        frames.count = 0;
        if (go)
            go_source.frames(go, rva, &frames);
        else
            dwarf_frames(dwarf, rva, &frames);
        FOR_EACH (const struct source_frame, frame, &frames)
            printf("%s\n%s:%" PRIu32 "\n", frame->name ? frame->name : "??",
                   frame->file ? frame->file : "??", frame->line);
        puts(frames.count ? "" : "??\n??:0\n");
    }
    vector_free(&frames);
    if (dwarf)
        dwarf_close(dwarf);
    host_unmap(&file);
    return 0;
}
