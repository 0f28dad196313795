/* symbols/dwarf_reader.c: asks libbfd, which reads a unit when an address first falls in it. */
#include "symbols/dwarf_reader.h"

#include "support/arena.h"
#include "support/message.h"
#include "symbols/libbfd.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_FRAMES = 256 };

struct dwarf {
    bfd *object;
    const char *path;
    uint64_t link_base;
    bool has_warned;
};

static bool has_complained;

/* libbfd would print a line for each bad entry. */
static void note_complaint(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
    has_complained = true;
}

struct dwarf *dwarf_open(const char *path, const struct pe_image *image)
{
    /* The symbol table stays unread: with it, libbfd guesses at addresses that DWARF lacks. */
    bfd *object = libbfd_open(path, image);
    if (!object)
        return NULL;
    if (!libbfd_has_dwarf(object)) {
        bfd_close(object);
        return NULL;
    }
    struct dwarf *dwarf = arena_alloc(sizeof *dwarf);
    *dwarf = (struct dwarf){.object = object, .path = path, .link_base = image->image_base};
    return dwarf;
}

static void read_frames(bfd *object, asection *section, uint64_t offset, struct vector *frames)
{
    const char *file = NULL;
    const char *name = NULL;
    unsigned line = 0;
    bool found = bfd_find_nearest_line(object, section, NULL, offset, &file, &name, &line);
    while (found && frames->count < MAX_FRAMES) {
        if (file && strcmp(file, "<unknown>") == 0)
            file = NULL;
        *APPEND(frames, struct source_frame) =
            (struct source_frame){intern_name(name), intern_path(file), file ? line : 0};
        found = bfd_find_inliner_info(object, &file, &name, &line);
    }
}

void dwarf_frames(struct dwarf *dwarf, uint32_t rva, struct vector *frames)
{
    uint64_t link_address = dwarf->link_base + rva;
    asection *section = dwarf->object->sections;
    while (section && !(section->flags & SEC_CODE && link_address - section->vma < section->size))
        section = section->next;
    frames->count = 0;
    if (!section)
        return;
    has_complained = false;
    bfd_error_handler_type previous = bfd_set_error_handler(note_complaint);
    read_frames(dwarf->object, section, link_address - section->vma, frames);
    bfd_set_error_handler(previous);
    if (has_complained && !dwarf->has_warned)
        warn_user("libbfd cannot read all the DWARF of %s, so some lines and inlined functions are "
                  "missing; build it again, with -gdwarf-4 if this stays",
                  dwarf->path);
    dwarf->has_warned |= has_complained;
}

void dwarf_close(struct dwarf *dwarf)
{
    bfd_close(dwarf->object);
}
