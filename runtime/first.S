/* runtime/first.S: opens the runtime's code with the placeholder functions of record/format.h.
   They never run. gprof needs a global function for each kind of time that the exe's own code did
   not use, for a caller in another module, and for what it would credit to the wrong function. */
#include "base/symbol.inc"

.macro PLACEHOLDER name
    .p2align 4
    FUNCTION \name
    int3
.endm

    .text
    PLACEHOLDER C_NAME(tickprof_other_modules)
    PLACEHOLDER C_NAME(tickprof_overhead)
    PLACEHOLDER C_NAME(tickprof_not_sampled)
    /* gmon/gprof_symbols.c finds these two by name. */
    PLACEHOLDER C_NAME(tickprof_calls_to_static_functions)
    PLACEHOLDER C_NAME(tickprof_unnamed_functions)
    PLACEHOLDER C_NAME(tickprof_runtime)

    .bss
    .globl C_NAME(runtime_state_begin)
C_NAME(runtime_state_begin):
