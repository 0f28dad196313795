/* runtime/languages/languages.c: the table of language runtimes. */
#include "runtime/languages/languages.h"

#include "runtime/languages/dotnet.h"
#include "runtime/languages/language.h"
#include "runtime/languages/node.h"
#include "runtime/languages/python.h"

static const struct language *const languages[] = {
    &python_language,
    &dotnet_language,
    &node_language,
    NULL,
};

static void note_module(struct profiler *profiler, const struct module *module)
{
    for (const struct language *const *language = languages; *language; language++)
        if ((*language)->note_module)
            (*language)->note_module(profiler, module);
}

void languages_open(struct profiler *profiler)
{
    profiler->mixed.names.writer = &profiler->writer;
    profiler->loader.note_module = note_module;
    for (const struct language *const *language = languages; *language; language++)
        if ((*language)->open)
            (*language)->open(profiler);
}

void languages_close(struct profiler *profiler)
{
    for (const struct language *const *language = languages; *language; language++)
        if ((*language)->close)
            (*language)->close(profiler);
    mixed_stacks_close(&profiler->mixed);
}
