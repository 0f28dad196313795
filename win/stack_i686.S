/* win/stack_i686.S: the calls of fault_guard.c and private_stack.h that move the stack pointer. */
#include "base/symbol.inc"

    .text
/* 8(%ebp): the job, 12(%ebp): its context, 16(%ebp): where to save the stack pointer. */
    FUNCTION _guarded_call
    pushl %ebp
    movl %esp, %ebp
    pushl %ebx
    pushl %esi
    pushl %edi
    subl $8, %esp
    pushl 12(%ebp)
    movl 16(%ebp), %eax
    movl %esp, (%eax)
    call *8(%ebp)
    movl $1, %eax
    jmp 1f
    FUNCTION _guarded_call_abandon
    movl %ecx, %esp
    xorl %eax, %eax
1:  addl $12, %esp
    popl %edi
    popl %esi
    popl %ebx
    popl %ebp
    ret

/* 8(%ebp): the job, 12(%ebp): its context, 16(%ebp): the top of the other stack. */
    FUNCTION _call_on_stack
    pushl %ebp
    movl %esp, %ebp
    movl 16(%ebp), %eax
    movl %ebp, (%eax)
    leal -12(%eax), %esp
    pushl 12(%ebp)
    call *8(%ebp)
    FUNCTION _call_on_stack_return
    leave
    ret
