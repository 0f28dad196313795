/* dllhook/thunk_template_i686.S: is copied, never run here. Only the flags change. */
#include "dllhook/thunk_template.h"
#include "base/open_calls.h"
#include "gmon/arcs_layout.h"

#define INNERMOST ARCS_OPEN_CALLS + OPEN_CALLS_INNERMOST
#define ANY_ADDRESS 0x7fffffff /* takes four bytes */

/* Once two are saved: 8(%esp)  the caller's return address, "from"
                       4(%esp)  eax
                        (%esp)  edx */
    .section .rdata, "dr"
    .globl _thunk_template
_thunk_template:
0:  subl $8, %esp /* on Zen 3, pushes and pops are slower */
    movl %eax, 4(%esp)
    movl %edx, (%esp)
    movl %fs:0, %eax
1:  testl %eax, %eax
    jz 4f
    /* open_calls_note, for a call at the same depth as the last. */
    leal 8(%esp), %edx
    cmpl %edx, INNERMOST + OPEN_CALL_SLOT(%eax)
    jne 4f
    movl 8(%esp), %edx
    movl %edx, INNERMOST + OPEN_CALL_RETURN(%eax)
    movl %ebp, INNERMOST + OPEN_CALL_FRAME(%eax)
    addl $ANY_ADDRESS, %edx /* "to" */
6:  andl ARCS_MASK(%eax), %edx
    movl ARCS_SLOTS(%eax), %eax
    movl (%eax,%edx), %eax
    movl 8(%esp), %edx
    cmpl %edx, ARC_FROM(%eax)
    jne 4f
    cmpl $ANY_ADDRESS, ARC_TO(%eax)
2:  jne 4f
    movl ARC_COUNT(%eax), %edx
    incl %edx
    jz 4f /* the carry is left to the call */
    movl %edx, ARC_COUNT(%eax)
    movl (%esp), %edx
    movl 4(%esp), %eax
    addl $8, %esp
    jmp *ANY_ADDRESS
3:
4:  popl %edx
    popl %eax
    jmp 5f
    .org 0b + THUNK_TEMPLATE_BYTES, 0xcc
    .byte 1b - 0b, 6b - 0b, 2b - 0b, 3b - 0b
    .org 0b + THUNK_CALL_AT
5:
