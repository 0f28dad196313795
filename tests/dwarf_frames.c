/* dwarf-frames FILE [go|alone]: prints the frames of each address on standard input, innermost
   first, as llvm-symbolizer --no-demangle does but without columns. With "go" they come from Go's
   own table. With "alone" no units are read ahead on other threads. */
#include "host/host.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/dwarf/dwarf_reader.h"
#include "symbols/sources/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    struct host_file file;
    struct pe_image image;
    if (argc < 2 || host_map(&file, argv[1]) ||
        pe_open(&image, file.bytes, file.size, PE_ON_DISK) != PE_OK)
        fail("name an exe or a DLL");
    extern const struct symbol_source go_source;
    static struct module_info module;
    const char *mode = argc > 2 ? argv[2] : "";
    bool is_go = strcmp(mode, "go") == 0;
    void *go = is_go ? go_source.open(&module, &(struct module_file){.image = image}) : NULL;
    struct dwarf *dwarf = is_go ? NULL : dwarf_open(argv[1], &image);
    if (!dwarf && !go)
        fail("%s has no such data", argv[1]);
    struct vector frames = {0};
    struct vector rvas = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);)
        *APPEND(&rvas, uint32_t) = (uint32_t)(strtoull(line, NULL, 0) - image.image_base);
    if (dwarf && strcmp(mode, "alone") != 0)
        dwarf_read_ahead(dwarf, rvas.items, rvas.count);
    FOR_EACH (const uint32_t, rva, &rvas) {
        frames.count = 0;
        if (go)
            go_source.frames(go, *rva, &frames);
        else
            dwarf_frames(dwarf, *rva, &frames);
        FOR_EACH (const struct source_frame, frame, &frames)
            printf("%s\n%s:%" PRIu32 "\n", frame->name ? frame->name : "??",
                   frame->file ? frame->file : "??", frame->line);
        puts(frames.count ? "" : "??\n??:0\n");
    }
    vector_free(&rvas);
    vector_free(&frames);
    if (dwarf)
        dwarf_close(dwarf);
    host_unmap(&file);
    return 0;
}
