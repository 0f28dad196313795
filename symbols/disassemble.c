/* symbols/disassemble.c: collects what libopcodes prints of each instruction. */
#include "symbols/disassemble.h"

#include "support/arena.h"
#include "symbols/files/libbfd.h"

#include <dis-asm.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 256 };

struct printer {
    char text[MAX_TEXT_BYTES];
    size_t length;
    uint64_t target_rva;
};

/* Makes one space of several. */
static int add_text(struct printer *printer, const char *format, va_list arguments)
{
    char piece[MAX_TEXT_BYTES] = "";
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    int count = vsnprintf(piece, sizeof piece, format, arguments);
#pragma GCC diagnostic pop
    for (const char *at = piece; *at && printer->length + 1 < sizeof printer->text; at++)
        if (*at != ' ' || (printer->length && printer->text[printer->length - 1] != ' '))
            printer->text[printer->length++] = *at;
    return count;
}

static int print_plain(void *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int count = add_text(printer, format, arguments);
    va_end(arguments);
    return count;
}

static int print_styled(void *printer, enum disassembler_style style, const char *format, ...)
{
    (void)style;
    va_list arguments;
    va_start(arguments, format);
    int count = add_text(printer, format, arguments);
    va_end(arguments);
    return count;
}

static void print_address(bfd_vma rva, struct disassemble_info *info)
{
    ((struct printer *)info->stream)->target_rva = rva;
    print_plain(info->stream, "0x%llx", (unsigned long long)rva);
}

/* i686 code names memory by its link-time address, as in "call *0x40a1b4". */
static uint64_t absolute_target(const char *text, uint64_t link_base)
{
    const char *number = strstr(text, "0x");
    char *end = NULL;
    uint64_t address = number && number > text ? strtoull(number, &end, 16) : 0;
    return address > link_base && number[-1] != '$' && *end != '(' ? address - link_base : 0;
}

struct vector disassemble(struct machine_code code)
{
    struct printer printer;
    struct disassemble_info info;
    init_disassemble_info(&info, &printer, print_plain, print_styled);
    info.arch = bfd_arch_i386;
    info.mach = code.is_i686 ? bfd_mach_i386_i386 : bfd_mach_x86_64;
    info.endian = BFD_ENDIAN_LITTLE;
    info.buffer = (bfd_byte *)(uintptr_t)code.bytes; /* NOLINT(performance-no-int-to-ptr): read */
    info.buffer_vma = code.extent.rva;
    info.buffer_length = code.extent.bytes;
    info.print_address_func = print_address;
    disassemble_init_for_target(&info);
    disassembler_ftype decode = disassembler(info.arch, false, info.mach, NULL);
    struct vector list = {0};
    for (uint32_t at = 0; at < code.extent.bytes;) {
        printer = (struct printer){.length = 0};
        int bytes = decode ? decode(code.extent.rva + at, &info) : 0;
        if (bytes <= 0 || (uint32_t)bytes > code.extent.bytes - at) {
            printer = (struct printer){.length = 0};
            print_plain(&printer, ".byte 0x%x", code.bytes[at]);
            bytes = 1;
        }
        if (code.is_i686 && !printer.target_rva)
            printer.target_rva = absolute_target(printer.text, code.link_base);
        printer.length -= printer.length && printer.text[printer.length - 1] == ' ';
        *APPEND(&list, struct instruction) = (struct instruction){
            .rva = code.extent.rva + at,
            .bytes = (uint32_t)bytes,
            .target_rva = printer.target_rva <= UINT32_MAX ? (uint32_t)printer.target_rva : 0,
            .text = arena_string(printer.text, printer.length)};
        at += (uint32_t)bytes;
    }
    disassemble_free_target(&info);
    return list;
}
