/* cli/main.c: picks the command to run. */
#include "base/bytes.h"
#include "cli/command.h"
#include "host/host.h"
#include "support/message.h"

#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,  &attach_command,   &top_command,    &report_command,
    &view_command, &annotate_command, &gprof_command,  &export_command,
    &diff_command, &pack_command,     &implib_command, &doctor_command};

static void print_help(FILE *out)
{
    fputs("Usage: tickprof COMMAND [ARGUMENT...]\n\n"
          "A sampling profiler for Windows and Cygwin programs. Start with tickprof run app.exe,\n"
          "or link with -pg and tickprof's libgmon.a. Either way leaves a gmon.out.tick.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\ntickprof COMMAND --help lists a command's options; tickprof --version, the version.\n",
          out);
}

int main(int count, char **words)
{
    (void)count;
    words = host_start(words);
    if (!words[0] || !words[1]) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    if (strcmp(words[1], "--version") == 0) {
        puts("tickprof " PACKAGE_VERSION);
        command_exit(0);
    }
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 ||
        strcmp(words[1], "help") == 0) {
        print_help(stdout);
        command_exit(0);
    }
    static struct arguments given;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(words[1], commands[i]->name) == 0)
            given.command = commands[i];
    if (!given.command)
        fail("unknown command %s; see tickprof --help", words[1]);
    options_parse(&given, words + 2);
    command_exit(given.command->run(&given));
}
