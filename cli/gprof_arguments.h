/* cli/gprof_arguments.h: lets tickprof gprof take the command line of GNU gprof. */
#ifndef CLI_GPROF_ARGUMENTS_H
#define CLI_GPROF_ARGUMENTS_H

#include "cli/command.h"

/* If words[0] is an option of gprof's, returns how many words it fills, and otherwise 0. Fails on
   one that cannot work with a recording. */
size_t gprof_option_length(const char *const *words);

struct gprof_operands {
    const char *exe;            /* or NULL */
    struct operands recordings; /* where gmon.out was named, gmon.out.tick */
};

struct gprof_operands gprof_sort_operands(struct operands operands);

/* Fails unless `exe` is the program of some process in `run`, the recordings of `operand`. */
void gprof_check_exe(const char *exe, const char *operand, const struct run_files *run);

#endif
