/* runtime/languages/node/names.c: a label is a kind and a colon; then for a function a mark of its
   tier, its name, a space, its script, and mostly its line and column. */
#include "runtime/languages/node/names.h"

#include <string.h>

enum { MAX_PATTERN_BYTES = 80 };

struct span {
    const char *at, *end;
};

static bool starts(struct span span, const char *start)
{
    size_t length = strlen(start);
    return (size_t)(span.end - span.at) >= length && memcmp(span.at, start, length) == 0;
}

static bool skip(struct span *span, const char *start)
{
    bool found = starts(*span, start);
    span->at += found ? strlen(start) : 0;
    return found;
}

/* Where `part` first is, or the end. */
static const char *find(struct span span, const char *part)
{
    while (span.at < span.end && !starts(span, part))
        span.at++;
    return span.at;
}

static void add(struct text *text, struct span span)
{
    text_add_bytes(text, span.at, (size_t)(span.end - span.at));
}

/* Takes a colon and a number off the end. Returns 0 if there are none. */
static uint32_t take_number(struct span *span)
{
    uint32_t number = 0;
    const char *at = span->end;
    for (uint32_t unit = 1; at > span->at && at[-1] >= '0' && at[-1] <= '9'; unit *= 10)
        number += unit * (uint32_t)(*--at - '0');
    if (at == span->end || at == span->at || at[-1] != ':' || span->end - at > 9)
        return 0;
    span->end = at - 1;
    return number;
}

/* Names and paths may both hold spaces, so look for what starts a path: C:\, \\, file:/, node:. */
static const char *find_space_before_script(struct span span)
{
    const char *last = span.end;
    for (; (span.at = find(span, " ")) < span.end; span.at++) {
        struct span word = {span.at + 1, span.end};
        word.end = find(word, " ");
        last = span.at;
        if (starts(word, "\\\\") || starts(word, "node:") || find(word, ":\\") < word.end ||
            find(word, ":/") < word.end)
            break;
    }
    return last;
}

static int32_t hex_digit(char letter)
{
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    return letter >= 'A' && letter <= 'F' ? letter - 'A' + 10 : -1;
}

/* An ES module is known by its URL. */
static void add_script(struct text *file, struct span script)
{
    if (!skip(&script, "file:")) {
        add(file, script);
        return;
    }
    skip(&script, "///");
    for (const char *at = script.at; at < script.end && *at != '?' && *at != '#'; at++) {
        char letter = (char)(*at == '/' ? '\\' : *at);
        if (letter == '%' && script.end - at > 2 && hex_digit(at[1]) >= 0 &&
            hex_digit(at[2]) >= 0) {
            letter = (char)(hex_digit(at[1]) * 16 + hex_digit(at[2]));
            at += 2;
        }
        text_add_bytes(file, &letter, 1);
    }
}

static void skip_tier(struct span *span)
{
    if (skip(span, "*") || skip(span, "+"))
        skip(span, "'");
    else if (!skip(span, "~"))
        skip(span, "^");
}

static void read_function(struct span span, struct node_name *name)
{
    skip_tier(&span);
    uint32_t column = take_number(&span);
    name->line = take_number(&span);
    if (!name->line) {
        name->line = column ? column : 1;
        column = 0;
    }
    const char *space = find_space_before_script(span);
    struct span script = {space + (space < span.end), span.end};
    add_script(&name->file, script);
    if (space > span.at) {
        add(&name->name, (struct span){span.at, space});
    } else if (name->line == 1 && column <= 1) {
        text_add(&name->name, "(top level)");
    } else {
        text_add(&name->name, "(anonymous:");
        text_add_number(&name->name, name->line);
        text_add(&name->name, ")");
    }
    name->language = "[JavaScript]";
    name->is_library = starts(script, "node:") || find(script, "\\node_modules\\") < script.end ||
                       find(script, "/node_modules/") < script.end;
}

static void read_pattern(struct span span, struct node_name *name)
{
    skip(&span, ":");
    if (skip(&span, ".> src: '"))
        span.end = find(span, "' flags: '");
    bool is_cut = span.end - span.at > MAX_PATTERN_BYTES;
    if (is_cut)
        for (span.end = span.at + MAX_PATTERN_BYTES;
             span.end > span.at && (*span.end & 0xc0) == 0x80;)
            span.end--;
    text_add(&name->name, "RegExp /");
    add(&name->name, span);
    text_add(&name->name, is_cut ? "..." : "/");
}

/* "JS:NAME-INDEX-TIER". What lacks an index is V8's own glue. */
static void read_wasm(struct span span, struct node_name *name)
{
    skip(&span, "JS:");
    name->is_library = find(span, "-<anonymous>-") < span.end;
    for (uint32_t dashes = 0; dashes < 2 && find(span, "-") < span.end;)
        dashes += *--span.end == '-';
    add(&name->name, span);
    name->language = "[WebAssembly]";
}

void node_name_read(const char *label, size_t length, bool is_wasm, struct node_name *name)
{
    struct span span = {label, label + length};
    name->language = "[V8]";
    name->is_library = true;
    if (is_wasm) {
        read_wasm(span, name);
    } else if (skip(&span, "JS:") || skip(&span, "Script:") || skip(&span, "Eval:")) {
        read_function(span, name);
    } else if (skip(&span, "RegExp")) {
        read_pattern(span, name);
    } else if (starts(span, "BytecodeHandler:") || starts(span, "Builtin:InterpreterEnt")) {
        text_add(&name->name, NODE_INTERPRETER);
    } else {
        if (!skip(&span, "Builtin:"))
            skip(&span, "Stub:");
        add(&name->name, span);
    }
}
