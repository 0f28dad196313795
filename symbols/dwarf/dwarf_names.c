/* symbols/dwarf/dwarf_names.c: follows an entry's references to its declaration, and qualifies the
   name by the entries around that. GCC gives no mangled name to what is private to a unit. */
#include "symbols/dwarf/dwarf_names.h"

#include "support/arena.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/fortran_names.h"
#include "symbols/sources/symbol.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_QUALIFIERS = 32, MAX_QUALIFIED_BYTES = 65536 };

/* What an entry says of itself, together with the entries that it refers to. */
struct declaration {
    uint64_t offset; /* of the last of them */
    uint64_t unit;
    const char *name, *mangled;
    uint32_t line;
    uint16_t tag;
    bool is_external, is_main;
};

/* The children of one entry, as a range of `children`. */
struct family {
    size_t first, end;
};

static struct declaration declaration_of(struct dwarf_file *file, uint64_t offset)
{
    struct declaration found = {0};
    for (size_t i = 0; offset && !found.mangled && i < DWARF_MAX_REFERENCES; i++) {
        Dwarf_Die entry = entry_at(file, offset);
        if (!entry)
            break;
        found.offset = offset;
        found.tag = entry_tag(file, entry);
        found.mangled = entry_text(file, entry, DW_AT_linkage_name);
        if (!found.mangled)
            found.mangled = entry_text(file, entry, DW_AT_MIPS_linkage_name);
        if (!found.name)
            found.name = entry_text(file, entry, DW_AT_name);
        offset = entry_reference(file, entry, DW_AT_abstract_origin);
        if (!offset)
            offset = entry_reference(file, entry, DW_AT_specification);
        if (!offset) {
            Dwarf_Off unit = 0;
            dwarf_file_ok(file, dwarf_CU_dieoffset_given_die(entry, &unit, &file->error));
            found.unit = unit;
            found.line = (uint32_t)entry_number(file, entry, DW_AT_decl_line);
            found.is_external = entry_has(file, entry, DW_AT_external);
            found.is_main = entry_has(file, entry, DW_AT_main_subprogram);
        }
        dwarf_dealloc_die(entry);
    }
    return found;
}

static struct family family_of(struct entry_names *names, uint64_t offset)
{
    uint32_t *position = entry_value(&names->family_index, offset);
    if (*position)
        return ((const struct family *)names->families.items)[*position - 1];
    struct family *family = APPEND(&names->families, struct family);
    *position = (uint32_t)names->families.count;
    Dwarf_Die parent = entry_at(names->file, offset);
    if (parent) {
        family->first = names->children.count;
        for (Dwarf_Die child = entry_child(names->file, parent); child;
             child = entry_next(names->file, child))
            *APPEND(&names->children, uint64_t) = entry_offset(names->file, child);
        family->end = names->children.count;
        dwarf_dealloc_die(parent);
    }
    return *family;
}

/* An entry does not point to its parent, so this goes down from the unit. 0 at the top level. */
static uint64_t parent_of(struct entry_names *names, struct declaration declaration)
{
    uint64_t parent = declaration.unit;
    for (size_t depth = 0; parent && depth < DWARF_MAX_DEPTH; depth++) {
        struct family left = family_of(names, parent);
        const uint64_t *children = names->children.items;
        if (left.first == left.end)
            break;
        while (left.end - left.first > 1) {
            size_t middle = left.first + (left.end - left.first) / 2;
            if (children[middle] <= declaration.offset)
                left.first = middle;
            else
                left.end = middle;
        }
        if (children[left.first] == declaration.offset)
            return depth ? parent : 0;
        parent = children[left.first];
    }
    return 0;
}

static void add_qualifiers(struct entry_names *names, struct declaration function,
                           struct vector *parts)
{
    struct declaration scope = function;
    for (size_t i = 0; i < MAX_QUALIFIERS; i++) {
        scope = declaration_of(names->file, parent_of(names, scope));
        /* A namespace is no part of the name of an extern "C" function. */
        if (!scope.offset || (!i && scope.tag == DW_TAG_namespace && function.is_external &&
                              !strchr(function.name, '<')))
            break;
        *APPEND(parts, struct declaration) = scope;
        if (scope.tag == DW_TAG_subprogram && scope.mangled)
            break;
    }
}

/* The parts are the function's declaration, and then those around it that its name needs. */
struct name_parts entry_names_read(struct entry_names *names, uint64_t offset,
                                   enum unit_language language, struct vector *parts)
{
    size_t first = parts->count;
    struct declaration found = declaration_of(names->file, offset);
    *APPEND(parts, struct declaration) = found;
    bool is_plain = found.name && !found.mangled;
    if (is_plain && language == LANGUAGE_CXX)
        add_qualifiers(names, found, parts);
    else if (is_plain && language == LANGUAGE_FORTRAN && !found.is_main)
        *APPEND(parts, struct declaration) = declaration_of(names->file, parent_of(names, found));
    return (struct name_parts){(uint32_t)first, (uint32_t)(parts->count - first)};
}

void entry_names_free(struct entry_names *names)
{
    table_free(&names->family_index);
    vector_free(&names->families);
    vector_free(&names->children);
}

/* NULL for what adds nothing to a name, such as a block. */
static const char *qualifier_of(struct declaration scope, const char *member)
{
    if (scope.tag == DW_TAG_subprogram && scope.mangled)
        return name_demangle_bare(scope.mangled);
    if (scope.name || scope.tag == DW_TAG_lexical_block)
        return scope.name;
    if (scope.tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    bool is_lambda = strncmp(member, "operator()", strlen("operator()")) == 0;
    return arena_format("{%s:%" PRIu32 "}", is_lambda ? "lambda" : "unnamed type", scope.line);
}

static const char *qualify(const struct declaration *parts, size_t count)
{
    const char *name = parts->name;
    for (size_t i = 1; i < count && strlen(name) < MAX_QUALIFIED_BYTES; i++) {
        const char *qualifier = qualifier_of(parts[i], name);
        if (qualifier)
            name = arena_format("%s::%s", qualifier, name);
    }
    return name;
}

/* The main program and the private procedures of a module have no mangled name in DWARF. */
static const char *fortran_symbol(const struct declaration *parts)
{
    if (parts->is_main)
        return FORTRAN_MAIN_SYMBOL;
    return parts[1].tag == DW_TAG_module && parts[1].name
               ? arena_format("__%s_MOD_%s", parts[1].name, parts->name)
               : parts->name;
}

const char *name_parts_join(const struct vector *parts, struct name_parts name,
                            enum unit_language language)
{
    const struct declaration *function = (const struct declaration *)parts->items + name.first;
    if (function->mangled || !function->name)
        return intern_name(function->mangled);
    return intern_name(language == LANGUAGE_FORTRAN ? fortran_symbol(function)
                                                    : qualify(function, name.count));
}
