/* gmon/mcount_i686.S: counts a call. Only the flags change: any register may hold an argument. */
#include "base/open_calls.h"
#include "base/symbol.inc"
#include "gmon/arcs_layout.h"
#include "gmon/vectors.inc"

#define TEB_EXPANSION_SLOTS 0xf94
#define FAVOURITE_TLS_OFFSET (0xe10 + 4 * FAVOURITE_TLS_INDEX)
#define X87_STATE 512 /* offsets in struct vectors */
#define X87_SAVED 620
#define SAVED_ENTRY 624 /* just past it */
#define VECTORS_BYTES 640
#define X87_TOP 0x3800
#define INNERMOST ARCS_OPEN_CALLS + OPEN_CALLS_INNERMOST
#define OUTER_BYTES ARCS_OPEN_CALLS + OPEN_CALLS_OUTER_BYTES
#define OUTER ARCS_OPEN_CALLS + OPEN_CALLS_OUTER

.macro PUSH_SAVED register
    pushl \register
    .cfi_adjust_cfa_offset 4
.endm

.macro POP_SAVED register
    popl \register
    .cfi_adjust_cfa_offset -4
.endm

/* \from is the counted function's return address, once two registers have been saved:
       8(%esp)  our return address, in the counted function or its thunk, "to"
       4(%esp)  eax
        (%esp)  edx */
.macro COUNTING_ENTRY name, entry, from
    .p2align 6
    FUNCTION \name
    .cfi_startproc
    subl $8, %esp /* on Zen 3, pushes make a call a tenth longer */
    .cfi_adjust_cfa_offset 8
    movl %eax, 4(%esp)
    movl %edx, (%esp)
    cmpl $FAVOURITE_TLS_OFFSET, _mcount_tls_offset
    jne 6f
    movl %fs:FAVOURITE_TLS_OFFSET, %eax
1:  testl %eax, %eax
    jz 7f
    .if \entry == CALL_THROUGH_THUNK
    /* open_calls_note, for a call at the same depth as the last. */
    leal 12(%esp), %edx
    cmpl %edx, INNERMOST + OPEN_CALL_SLOT(%eax)
    jne 11f
15: movl \from, %edx
    movl %edx, INNERMOST + OPEN_CALL_RETURN(%eax)
    movl %ebp, INNERMOST + OPEN_CALL_FRAME(%eax)
    .else
    movl \from, %edx
    .endif
    addl 8(%esp), %edx
    andl ARCS_MASK(%eax), %edx
    movl ARCS_SLOTS(%eax), %eax
    movl (%eax,%edx), %eax
    movl \from, %edx
    cmpl %edx, ARC_FROM(%eax)
    jne 2f
    movl 8(%esp), %edx
    cmpl %edx, ARC_TO(%eax)
    jne 2f
17: incl ARC_COUNT(%eax)
    jz 9f
18: movl (%esp), %edx
    movl 4(%esp), %eax
    addl $8, %esp
    .cfi_def_cfa_offset 4
    ret
    .cfi_def_cfa_offset 12
9:  incl ARC_COUNT + 4(%eax)
    jmp 18b

    /* Not at home. With two registers the table has to be found again. */
2:  movl _mcount_tls_offset, %eax
    testl %eax, %eax
    js 8f
    movl %fs:(%eax), %eax
3:  cmpl $0, ARCS_MASK(%eax)
    je 4f
    imull $ARCS_MULTIPLIER, 8(%esp), %edx
    addl \from, %edx
    imull $ARCS_MULTIPLIER, %edx, %edx
    PUSH_SAVED %edx
    shrl $16, %edx
    xorl (%esp), %edx
    addl $4, %esp
    .cfi_adjust_cfa_offset -4
    andl ARCS_MASK(%eax), %edx
    addl ARCS_SLOTS(%eax), %edx
10: addl $4, %edx
    movl (%edx), %eax
    movl ARC_TO(%eax), %eax
    testl %eax, %eax
    jz 7f
    cmpl %eax, 8(%esp)
    jne 10b
    movl (%edx), %eax
    movl ARC_FROM(%eax), %eax
    cmpl %eax, \from
    jne 10b
    movl (%edx), %eax
    testl $ARCS_REVIEW_MASK, ARC_COUNT(%eax)
    jnz 17b
    jmp 7f

4:  movzwl ARCS_MUTED(%eax), %edx
    orw ARCS_PAUSED(%eax), %dx
    jne 18b
    movl ARCS_DETOUR(%eax), %eax
    testl %eax, %eax
    jz 7f
    movl $\entry, %edx
    jmp *%eax

6:  movl _mcount_tls_offset, %eax
    testl %eax, %eax
    jz 7f
    js 5f
    movl %fs:(%eax), %eax
    jmp 1b
5:  movl %fs:TEB_EXPANSION_SLOTS, %edx
    testl %edx, %edx
    jz 7f
    notl %eax
    movl (%edx,%eax), %eax
    jmp 1b

7:  movl $\entry, %edx
    jmp missed

8:  notl %eax
    addl %fs:TEB_EXPANSION_SLOTS, %eax
    movl (%eax), %eax
    jmp 3b

    .if \entry == CALL_THROUGH_THUNK
    /* The rest of open_calls_note. A closed table leaves that to the C code. */
11: cmpl $0, ARCS_MASK(%eax)
    je 4b
    PUSH_SAVED %ecx
    movl OUTER_BYTES(%eax), %ecx
    cmpl %edx, INNERMOST + OPEN_CALL_SLOT(%eax)
    jb 13f
    cmpl $OPEN_CALLS_MAX_OUTER * OPEN_CALL_BYTES, %ecx
    je 14f
    .irp field, OPEN_CALL_SLOT, OPEN_CALL_RETURN, OPEN_CALL_FRAME
    movl INNERMOST + \field(%eax), %edx
    movl %edx, OUTER + \field(%eax,%ecx)
    .endr
    leal 16(%esp), %edx
    addl $OPEN_CALL_BYTES, %ecx
    jmp 14f
12: subl $OPEN_CALL_BYTES, %ecx
13: testl %ecx, %ecx
    jz 14f
    cmpl %edx, OUTER - OPEN_CALL_BYTES + OPEN_CALL_SLOT(%eax,%ecx)
    jbe 12b
14: movl %ecx, OUTER_BYTES(%eax)
    movl %edx, INNERMOST + OPEN_CALL_SLOT(%eax)
    POP_SAVED %ecx
    jmp 15b
    .endif
    .cfi_endproc
.endm

    .text
    /* After the prologue, which has set up ebp; and with -mfentry, before it. */
    COUNTING_ENTRY _mcount, CALL_AFTER_PROLOGUE, 4(%ebp)
    COUNTING_ENTRY __fentry__, CALL_BEFORE_PROLOGUE, 12(%esp)
    COUNTING_ENTRY _tickprof_count_import, CALL_THROUGH_THUNK, 12(%esp)

/* Clang's spelling. */
    FUNCTION __mcount
    jmp _mcount

/* Some functions of the C runtime take their arguments on the x87 stack. */
.macro SAVE_X87 area
    fnstsw %ax
    andl $X87_TOP, %eax
    movl %eax, X87_SAVED(\area)
    jz 9f
    fnsave X87_STATE(\area)
9:
.endm

.macro RESTORE_X87 area
    cmpl $0, X87_SAVED(\area)
    jz 9f
    frstor X87_STATE(\area)
9:
.endm

/* The stack as above, and the CALL_... value in edx. It becomes an ordinary frame, so that a walk
   by frame pointers passes through. */
.macro CALL_C function, keeps_vectors
    .cfi_startproc
    .cfi_def_cfa_offset 12
    PUSH_SAVED 4(%esp)
    movl %ebp, 8(%esp)
    leal 8(%esp), %ebp
    .cfi_def_cfa %ebp, 8
    .cfi_offset %ebp, -8
    pushl %ecx
    andl $-16, %esp
    .if \keeps_vectors
    andl $-64, %esp
    subl $VECTORS_BYTES, %esp
    SAVE_VECTORS %esp, _vectors_known_level
    cmpl $CALL_THROUGH_THUNK, %edx
    je 8f
    movl %edx, SAVED_ENTRY(%esp)
    cmpl $CALL_AFTER_PROLOGUE, %edx
    movl 8(%ebp), %edx
    jne 1f
    movl (%ebp), %edx
    movl 4(%edx), %edx
1:  movl 4(%ebp), %eax
    call _mcount_filtered_at_home
    testb %al, %al
    jnz 10f
    movl SAVED_ENTRY(%esp), %edx
8:  SAVE_X87 %esp
    .endif
    movl (%ebp), %ecx
    leal 4(%ecx), %eax
    cmpl $CALL_AFTER_PROLOGUE, %edx
    je 1f
    leal 8(%ebp), %eax
1:  pushl %ecx
    pushl %edx
    pushl %eax
    pushl 4(%ebp)
    call \function
    .if \keeps_vectors
    addl $16, %esp
    RESTORE_X87 %esp
10: RESTORE_VECTORS %esp, _vectors_known_level
    .endif
    movl -4(%ebp), %edx
    movl -8(%ebp), %eax
    movl -12(%ebp), %ecx
    leave
    .cfi_def_cfa %esp, 4
    .cfi_restore %ebp
    ret
    .cfi_endproc
.endm

missed:
    CALL_C _mcount_missed, 0

    .p2align 6
    FUNCTION _mcount_filter_detour
    CALL_C _mcount_filtered, 1

    FUNCTION _vectors_save
    movl 4(%esp), %ecx
    SAVE_X87 %ecx
    SAVE_VECTORS %ecx, 8(%esp)
    ret

    FUNCTION _vectors_restore
    movl 4(%esp), %ecx
    RESTORE_X87 %ecx
    RESTORE_VECTORS %ecx, 8(%esp)
    ret
