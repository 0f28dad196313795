/* win/stack_x86_64.S: the calls of fault_guard.c and private_stack.h that move the stack pointer. */
#include "base/symbol.inc"

    .text
/* rcx: the job, rdx: its context, r8: where to save the stack pointer. */
    FUNCTION guarded_call
    .seh_proc guarded_call
    .irp register, rbp, rbx, rsi, rdi, r12, r13, r14, r15
    pushq %\register
    .seh_pushreg %\register
    .endr
    subq $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    movq %rsp, (%r8)
    movq %rcx, %rax
    movq %rdx, %rcx
    call *%rax
    movl $1, %eax
    jmp 1f
    FUNCTION guarded_call_abandon
    movq %rcx, %rsp
    xorl %eax, %eax
1:  addq $40, %rsp
    .irp register, r15, r14, r13, r12, rdi, rsi, rbx, rbp
    popq %\register
    .endr
    ret
    .seh_endproc

/* rcx: the job, rdx: its context, r8: the top of the other stack. */
    FUNCTION call_on_stack
    .seh_proc call_on_stack
    pushq %rbp
    .seh_pushreg %rbp
    movq %rsp, %rbp
    .seh_setframe %rbp, 0
    .seh_endprologue
    movq %rbp, (%r8)
    leaq -32(%r8), %rsp
    movq %rcx, %rax
    movq %rdx, %rcx
    call *%rax
    FUNCTION call_on_stack_return
    leaq 0(%rbp), %rsp
    popq %rbp
    ret
    .seh_endproc
