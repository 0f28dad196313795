/* dllhook/thunk_template_x86_64.S: is copied, never run here. Only r10, r11 and the flags change. */
#include "dllhook/thunk_template.h"
#include "gmon/arcs_layout.h"

/* On entry:    (%rsp)  the caller's return address, "from" */
    .section .rdata, "dr"
    .globl thunk_template
thunk_template:
0:  movq %gs:0, %r10
1:  testq %r10, %r10
    jz 4f
    movl $0, %r11d /* the low 32 bits of "to" */
5:  addl (%rsp), %r11d
    andl ARCS_MASK(%r10), %r11d
    movq ARCS_SLOTS(%r10), %r10
    movq (%r10,%r11,2), %r10
    movq (%rsp), %r11
    cmpq %r11, ARC_FROM(%r10)
    jne 4f
    leaq 0(%rip), %r11
2:  cmpq %r11, ARC_TO(%r10)
    jne 4f
    incq ARC_COUNT(%r10)
    jmp *0(%rip)
3:  .org 0b + THUNK_TEMPLATE_BYTES, 0xcc
    .byte 1b - 0b, 5b - 0b, 2b - 0b, 3b - 0b
    .org 0b + THUNK_CALL_AT
4:
