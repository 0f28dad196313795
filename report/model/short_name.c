/* report/model/short_name.c: shortens a demangled name in one pass from left to right. */
#include "report/model/short_name.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <ctype.h>
#include <string.h>

enum { MAX_QUOTE_DEPTH = 16 };

struct scan {
    const char *name;
    const char *at;      /* NULL once a bracket has no partner, or the name is not C++ */
    struct vector out;   /* of char */
    size_t prefix_bytes; /* of `out`, which hold words such as "virtual thunk to " */
    bool in_conversion;  /* past "operator ", where a space does not end a return type */
    bool is_done;
};

static bool starts(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static bool is_word(char character)
{
    return isalnum((uint8_t)character) || character == '_' || character == '$' ||
           (uint8_t)character >= 0x80;
}

static const char *word_end(const char *at)
{
    while (is_word(*at))
        at++;
    return at;
}

/* The end of the word at `at`; or, if that is "operator", of the sign that follows it. */
static const char *token_end(const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<",   ">>",
                                        "<=",  ">=",  "==",  "!=",  "&&", "||", "++", "--",   "+=",
                                        "-=",  "*=",  "/=",  "%=",  "&=", "|=", "^=", "\"\" "};
    const char *end = word_end(at);
    if (end != at + strlen("operator") || !starts(at, "operator"))
        return end;
    /* Microsoft writes no space between operator< and its template arguments. */
    if (starts(end, "<<") && is_word(end[2]))
        return end + 1;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (starts(end, signs[i]))
            return end + strlen(signs[i]);
    return *end && strchr("<>=!&|+-*/%^~,", *end) ? end + 1 : end;
}

/* Each of these three takes an opening bracket, and returns what follows its partner, or NULL. */
static const char *group_end(const char *at, char closer)
{
    char opener = *at;
    for (size_t depth = 0; *at; at++) {
        depth += *at == opener;
        if (*at == closer && !--depth)
            return at + 1;
    }
    return NULL;
}

static const char *template_end(const char *at)
{
    for (size_t depth = 0; at && *at;) {
        if (is_word(*at)) {
            at = token_end(at);
        } else if (*at == '(') {
            at = group_end(at, ')');
            /* In an expression such as (N)<(3), the sign is no bracket. */
            if (at && (*at == '<' || starts(at, ">=")))
                at += at[1] == '<' || at[1] == '=' ? 2 : 1;
        } else if (starts(at, "->")) {
            at += 2;
        } else {
            depth += *at == '<';
            if (*at++ == '>' && !--depth)
                return at;
        }
    }
    return NULL;
}

/* Microsoft's quotes nest: `dynamic initializer for 'table''. */
static const char *quote_end(const char *at)
{
    for (size_t depth = 0; *at && depth < MAX_QUOTE_DEPTH; at++) {
        if (*at == '`' || (*at == '\'' && at[-1] == ' ' && (is_word(at[1]) || at[1] == '`')))
            depth++;
        else if (*at == '\'' && !--depth)
            return at + 1;
    }
    return NULL;
}

static void add(struct scan *scan, const char *bytes, size_t count)
{
    if (count)
        memcpy(must_extend(&scan->out, count, 1), bytes, count);
}

static void copy_to(struct scan *scan, const char *end)
{
    if (end)
        add(scan, scan->at, (size_t)(end - scan->at));
    scan->at = end;
}

static bool follows(const struct scan *scan, const char *text)
{
    return (size_t)(scan->at - scan->name) >= strlen(text) && starts(scan->at - strlen(text), text);
}

static void drop_return_type(struct scan *scan, const char *next)
{
    scan->out.count = scan->prefix_bytes;
    scan->at = next ? next + strspn(next, " *&") : NULL;
}

static void take_word(struct scan *scan)
{
    const char *word = scan->at;
    const char *end = token_end(word);
    if (starts(word, "decltype (") || starts(word, "decltype(")) {
        scan->at = group_end(strchr(word, '('), ')');
        return;
    }
    copy_to(scan, end);
    if (!starts(word, "operator"))
        return;
    if (end == word + strlen("operator") && *end == ' ')
        scan->in_conversion = true;
    else if (starts(end, " <"))
        scan->at++;
}

static void take_space(struct scan *scan)
{
    if (scan->in_conversion) {
        copy_to(scan, scan->at + 1);
    } else if (follows(scan, " to") || follows(scan, " for")) {
        scan->out.count = 0;
        const char *end = scan->at + 1;
        scan->at = scan->name;
        copy_to(scan, end);
        scan->prefix_bytes = scan->out.count;
    } else {
        drop_return_type(scan, scan->at);
    }
}

static void take_template(struct scan *scan)
{
    const char *end = template_end(scan->at);
    /* With no name before it, it is a name: Microsoft's <lambda_1>. */
    if (scan->out.count == scan->prefix_bytes || follows(scan, "::")) {
        copy_to(scan, end && *end != '<' ? end : NULL); /* no such name is a template */
    } else {
        add(scan, SHORT_ARGUMENTS, strlen(SHORT_ARGUMENTS));
        scan->at = end;
    }
}

static void take_parenthesis(struct scan *scan)
{
    const char *end = group_end(scan->at, ')');
    if (starts(scan->at, "(anonymous namespace)::")) {
        scan->at = end + strlen("::");
    } else if (!end || follows(scan, ".") || (scan->in_conversion && follows(scan, " "))) {
        copy_to(scan, end); /* Go's main.(*T).f, or operator void (*)() */
    } else if (scan->out.count == scan->prefix_bytes) {
        drop_return_type(scan, scan->at + 1); /* the name is inside: void (*f(int))(char) */
    } else {
        /* Parameters end the name, unless something local to the function follows. */
        end += strspn(end, " &'_46abcdefghijklmnopqrstuvwxyz");
        scan->is_done = !starts(end, "::");
        scan->in_conversion = false;
        scan->at = end;
    }
}

static void take_brace(struct scan *scan)
{
    const char *end = group_end(scan->at, '}');
    if (end && starts(scan->at, "{lambda")) {
        copy_to(scan, scan->at + strlen("{lambda"));
        for (scan->at = end - 1; isdigit((uint8_t)scan->at[-1]) || scan->at[-1] == '#';)
            scan->at--;
    }
    copy_to(scan, end);
}

static void take_quote(struct scan *scan)
{
    const char *end = quote_end(scan->at);
    if (!end || !starts(end, "::") || starts(scan->at, "`dynamic "))
        copy_to(scan, end); /* `scalar deleting destructor' */
    else if (isdigit((uint8_t)scan->at[1]) || starts(scan->at, "`anonymous namespace'") ||
             starts(scan->at, "`anonymous-namespace'"))
        scan->at = end + strlen("::");
    else
        scan->at++; /* the function that holds a local name */
}

static void take_next(struct scan *scan)
{
    char next = *scan->at;
    if (is_word(next))
        take_word(scan);
    else if (next == ' ')
        take_space(scan);
    else if (next == '<')
        take_template(scan);
    else if (next == '(')
        take_parenthesis(scan);
    else if (next == '{')
        take_brace(scan);
    else if (next == '`')
        take_quote(scan);
    else if (starts(scan->at, "[abi:"))
        scan->at = group_end(scan->at, ']');
    else if (starts(scan->at, "'::"))
        scan->at++;
    else if (next == '*' && follows(scan, "::"))
        drop_return_type(scan, scan->at); /* int (Class::*f())() */
    else
        copy_to(scan, scan->at + 1);
}

const char *short_name_of(const char *name)
{
    if (!strpbrk(name, "(<`") && !strstr(name, "[abi:"))
        return name;
    struct scan scan = {.name = name, .at = name};
    while (scan.at && *scan.at && !scan.is_done)
        take_next(&scan);
    const char *result =
        scan.at && scan.out.count ? arena_string(scan.out.items, scan.out.count) : name;
    vector_free(&scan.out);
    return result;
}
