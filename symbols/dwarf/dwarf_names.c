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
    bool is_read;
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
    struct family *family =
        PAIR_ITEM(&names->family_index, offset, 0, &names->families, struct family, 0);
    Dwarf_Die parent = family->is_read ? NULL : entry_at(names->file, offset);
    family->is_read = true;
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

static const char *qualify(struct entry_names *names, struct declaration function)
{
    const char *name = function.name;
    struct declaration scope = function;
    for (size_t i = 0; i < MAX_QUALIFIERS && strlen(name) < MAX_QUALIFIED_BYTES; i++) {
        scope = declaration_of(names->file, parent_of(names, scope));
        /* A namespace is no part of the name of an extern "C" function. */
        if (!scope.offset ||
            (!i && scope.tag == DW_TAG_namespace && function.is_external && !strchr(name, '<')))
            break;
        const char *qualifier = qualifier_of(scope, name);
        if (qualifier)
            name = arena_format("%s::%s", qualifier, name);
        if (scope.tag == DW_TAG_subprogram && scope.mangled)
            break;
    }
    return name;
}

/* The main program and the private procedures of a module have no mangled name in DWARF. */
static const char *fortran_symbol(struct entry_names *names, struct declaration procedure)
{
    if (procedure.is_main)
        return FORTRAN_MAIN_SYMBOL;
    struct declaration scope = declaration_of(names->file, parent_of(names, procedure));
    return scope.tag == DW_TAG_module && scope.name
               ? arena_format("__%s_MOD_%s", scope.name, procedure.name)
               : procedure.name;
}

const char *entry_names_get(struct entry_names *names, uint64_t offset, enum unit_language language)
{
    size_t known = names->names.count;
    const char **name = PAIR_ITEM(&names->name_index, offset, 0, &names->names, const char *, 0);
    if (names->names.count != known) {
        struct declaration found = declaration_of(names->file, offset);
        if (found.mangled)
            *name = intern_name(found.mangled);
        else if (found.name && language == LANGUAGE_FORTRAN)
            *name = intern_name(fortran_symbol(names, found));
        else if (found.name)
            *name = intern_name(language == LANGUAGE_CXX ? qualify(names, found) : found.name);
    }
    return *name;
}

void entry_names_free(struct entry_names *names)
{
    table_free(&names->name_index);
    table_free(&names->family_index);
    vector_free(&names->names);
    vector_free(&names->families);
    vector_free(&names->children);
}
