/* gmon/mcount_x86_64.S: counts a call. Only r10, r11 and the flags change. */
#include "base/symbol.inc"
#include "gmon/arcs_layout.h"
#include "gmon/vectors.inc"

#define TEB_EXPANSION_SLOTS 0x1780

/* On entry:   8(%rsp)  the counted function's return address, "from"
                (%rsp)  our return address, in the counted function or its thunk, "to" */
.macro COUNTING_ENTRY name, entry
    .p2align 6
    FUNCTION \name
    .seh_proc \name
    .seh_endprologue
    movl mcount_tls_offset(%rip), %r10d
    testl %r10d, %r10d
    jle 6f
    movq %gs:(%r10), %r10
1:  testq %r10, %r10
    jz 7f
    movl 8(%rsp), %r11d
    addl (%rsp), %r11d
    andl ARCS_MASK(%r10), %r11d
    movq ARCS_SLOTS(%r10), %r10
    movq (%r10,%r11,2), %r10
    movq 8(%rsp), %r11
    cmpq %r11, ARC_FROM(%r10)
    jne 2f
    movq (%rsp), %r11
    cmpq %r11, ARC_TO(%r10)
    jne 2f
    incq ARC_COUNT(%r10)
    ret

6:  jz 7f
    movq %gs:TEB_EXPANSION_SLOTS, %r11
    testq %r11, %r11
    jz 7f
    notl %r10d
    movq (%r11,%r10), %r10
    jmp 1b

7:  movl $\entry, %r11d
    jmp missed

    /* Not at home. With two registers the table has to be found again. */
2:  movslq mcount_tls_offset(%rip), %r11
    testl %r11d, %r11d
    js 8f
    movq %gs:(%r11), %r10
3:  cmpl $0, ARCS_MASK(%r10)
    je 4f
    movl $\entry, %r11d
    jmp probe
5:  ret
4:  movzwl ARCS_MUTED(%r10), %r11d
    orw ARCS_PAUSED(%r10), %r11w
    jne 5b
    movq ARCS_DETOUR(%r10), %r10
    testq %r10, %r10
    jz 7b
    movl $\entry, %r11d
    jmp *%r10

8:  notq %r11
    addq %gs:TEB_EXPANSION_SLOTS, %r11
    movq (%r11), %r10
    jmp 3b
    .seh_endproc
.endm

    .text
    COUNTING_ENTRY __fentry__, CALL_BEFORE_PROLOGUE
    COUNTING_ENTRY tickprof_count_import, CALL_THROUGH_THUNK

/* The stack as above, the table in r10 and the CALL_... value in r11d. */
    .p2align 4
probe:
    .seh_proc probe
    pushq %rax
    .seh_stackalloc 8
    pushq %rcx
    .seh_stackalloc 8
    .seh_endprologue
    imull $ARCS_MULTIPLIER, 16(%rsp), %eax
    addl 24(%rsp), %eax
    imull $ARCS_MULTIPLIER, %eax, %eax
    movl %eax, %ecx
    shrl $16, %ecx
    xorl %ecx, %eax
    andl ARCS_MASK(%r10), %eax
    movq ARCS_SLOTS(%r10), %r10
    leaq (%r10,%rax,2), %r10
1:  addq $8, %r10
    movq (%r10), %rax
    movq ARC_TO(%rax), %rcx
    testq %rcx, %rcx
    jz 2f
    cmpq %rcx, 16(%rsp)
    jne 1b
    movq ARC_FROM(%rax), %rcx
    cmpq %rcx, 24(%rsp)
    jne 1b
    testl $ARCS_REVIEW_MASK, ARC_COUNT(%rax)
    jz 2f
    incq ARC_COUNT(%rax)
    popq %rcx
    popq %rax
    ret
2:  popq %rcx
    popq %rax
    jmp missed
    .seh_endproc

/* Clang calls these after the prologue, so only the unwind data can tell where "from" is. */
    FUNCTION _mcount
    FUNCTION mcount
    movl $CALL_AFTER_PROLOGUE, %r11d
    jmp missed

/* The stack as above, aligned in any way, and the CALL_... value in r11d. */
.macro CALL_C name, function, keeps_vectors
    .seh_proc \name
    pushq %rbp
    .seh_pushreg %rbp
    subq $48, %rsp
    .seh_stackalloc 48
    movq %rsp, %rbp
    .seh_setframe %rbp, 0
    .seh_endprologue
    movq %rax, (%rbp)
    movq %rcx, 8(%rbp)
    movq %rdx, 16(%rbp)
    movq %r8, 24(%rbp)
    movq %r9, 32(%rbp)
    andq $-16, %rsp
    .if \keeps_vectors
    andq $-64, %rsp
    subq $8 * 64, %rsp
    SAVE_VECTORS %rsp, vectors_known_level(%rip)
    .endif
    subq $32, %rsp
    .if \keeps_vectors
    cmpl $CALL_THROUGH_THUNK, %r11d
    je 8f
    movq 56(%rbp), %rcx
    movq 64(%rbp), %rdx
    call mcount_filtered_at_home
    testb %al, %al
    jnz 9f
    movl $CALL_BEFORE_PROLOGUE, %r11d
8:
    .endif
    movq 56(%rbp), %rcx
    leaq 64(%rbp), %rdx
    movl %r11d, %r8d
    movq 48(%rbp), %r9
    call \function
    .if \keeps_vectors
9:  addq $32, %rsp
    RESTORE_VECTORS %rsp, vectors_known_level(%rip)
    .endif
    movq (%rbp), %rax
    movq 8(%rbp), %rcx
    movq 16(%rbp), %rdx
    movq 24(%rbp), %r8
    movq 32(%rbp), %r9
    leaq 48(%rbp), %rsp
    popq %rbp
    ret
    .seh_endproc
.endm

    .p2align 4
missed:
    CALL_C missed, mcount_missed, 0

    .p2align 6
    FUNCTION mcount_filter_detour
    CALL_C mcount_filter_detour, mcount_filtered, 1

    FUNCTION vectors_save
    SAVE_VECTORS %rcx, %edx
    ret

    FUNCTION vectors_restore
    RESTORE_VECTORS %rcx, %edx
    ret
