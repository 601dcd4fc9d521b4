/* Start-up and exception handlers for QEMU's de233_fpu core, with the windowed calling convention. */

#define PS_USER_WINDOWED 0x40020 /* WOE | UM */
#define PS_EXCM 0x10
#define CAUSE_ALLOCA 5

/* Store (s32e) or load (l32e) registers at consecutive words from base + offset. */
        .macro  transfer op, base, offset, registers:vararg
        .set    position, \offset
        .irp    register, \registers
        \op     \register, \base, position
        .set    position, position + 4
        .endr
        .endm

        .section .vectors, "ax"
        .begin  no-transform

        .org    0x000
overflow4:
        transfer s32e, a5, -16, a0, a1, a2, a3
        rfwo

        .org    0x040
underflow4:
        transfer l32e, a5, -16, a0, a1, a2, a3
        rfwu

        .org    0x080
overflow8:
        s32e    a0, a9, -16
        l32e    a0, a1, -12
        transfer s32e, a9, -12, a1, a2, a3
        transfer s32e, a0, -32, a4, a5, a6, a7
        rfwo

        .org    0x0c0
underflow8:
        transfer l32e, a9, -16, a0, a1, a2, a3
        l32e    a7, a1, -12
        transfer l32e, a7, -32, a4, a5, a6, a7
        rfwu

        .org    0x100
overflow12:
        s32e    a0, a13, -16
        l32e    a0, a1, -12
        transfer s32e, a13, -12, a1, a2, a3
        transfer s32e, a0, -48, a4, a5, a6, a7, a8, a9, a10, a11
        rfwo

        .org    0x140
underflow12:
        transfer l32e, a13, -16, a0, a1, a2, a3
        l32e    a11, a1, -12
        transfer l32e, a11, -48, a4, a5, a6, a7, a8, a9, a10, a11
        rfwu

        .org    0x300 /* Kernel exception. */
        j       fatal
        .org    0x340
        j       user_exception
        .org    0x3c0 /* Double exception. */
        j       fatal
        .end    no-transform

/* The core starts here, whatever the ELF file's entry point. */
        .section .reset, "ax"
        .begin  no-transform
        j       2f
        .align  4
1:      .word   sim_reset
2:      l32r    a0, 1b
        jx      a0
        .end    no-transform

        .text
        .align  4
        .global sim_reset
sim_reset:
        movi    a0, 0
        wsr     a0, windowbase
        rsync
        movi    a0, 1
        wsr     a0, windowstart
        wsr     a0, cpenable            /* The FPU. */
        movi    a0, PS_USER_WINDOWED
        wsr     a0, ps
        rsync
        movi    a1, sim_stack_top - 64
        addi    a2, a1, 32              /* The first spill looks for a caller's stack pointer. */
        s32e    a2, a1, -12
        movi    a0, 0
        call4   sim_start

fatal:
        rsr     a6, exccause
        rsr     a7, epc1
        rsr     a8, excvaddr
        movi    a2, 0                   /* The fault may have been in the stack or the windows, so start both afresh. */
        wsr     a2, lcount
        rsr     a2, windowbase
        ssl     a2
        movi    a2, 1
        sll     a2, a2
        wsr     a2, windowstart
        movi    a2, PS_USER_WINDOWED
        wsr     a2, ps
        rsync
        movi    a1, sim_stack_top - 64
        call4   sim_exception

/* MOVSP found its caller's registers spilled: refill them, and try again. */
alloca:
        rsr     a0, windowbase
        rotw    -1
        rsr     a2, ps
        extui   a3, a2, 8, 4            /* PS.OWB becomes the window to return to. */
        xor     a3, a3, a4
        rsr     a4, excsave1
        slli    a3, a3, 8
        xor     a2, a2, a3
        wsr     a2, ps
        rsync
        bbsi    a4, 31, 1f              /* The top bits of the return address give the size of the call. */
        j       underflow4
1:      rotw    -1
        bbsi    a8, 30, 2f
        j       underflow8
2:      rotw    -1
        j       underflow12

/* The LX6 has MULSH and MULUH, but no little-endian core in QEMU does. They trap to here, where they are emulated
   without a branch, so that each has the same cost, which sim.c takes off again. */
user_exception:
        wsr     a0, excsave1
        rsr     a0, exccause
        beqi    a0, CAUSE_ALLOCA, alloca
        bnez    a0, fatal

        movi    a0, saved
        s32i    a1, a0, 4
        s32i    a2, a0, 8
        s32i    a3, a0, 12
        rsr     a2, excsave1
        s32i    a2, a0, 0
        rsr     a2, epc1
        s32i    a2, a0, 64
        rsr     a2, ps
        s32i    a2, a0, 68
        addi    a2, a2, -PS_EXCM        /* Outside exception mode, touching a4 to a15 spills any caller's values. */
        wsr     a2, ps
        rsync
        .irp    n, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        s32i    a\n, a0, 4 * \n
        .endr
        l32i    a2, a0, 68
        wsr     a2, ps
        rsync
        l32i    a2, a0, 64
        wsr     a2, epc1

        l8ui    a3, a2, 0               /* The instruction's bytes are t0, rs, and a2 (MULUH) or b2 (MULSH). */
        l8ui    a4, a2, 1
        l8ui    a5, a2, 2
        movi    a6, 0xef
        and     a6, a5, a6
        addi    a6, a6, -0xa2
        extui   a7, a3, 0, 4
        or      a6, a6, a7
        bnez    a6, fatal
        srli    a3, a3, 4
        addx4   a3, a3, a0
        l32i    a6, a3, 0               /* a6 = register t */
        extui   a3, a4, 0, 4
        addx4   a3, a3, a0
        l32i    a7, a3, 0               /* a7 = register s */
        srli    a4, a4, 4
        addx4   a4, a4, a0              /* a4 = where register r is saved */

        extui   a8, a6, 16, 16          /* a12 = the high word of the unsigned product, from four half products */
        extui   a9, a7, 16, 16
        mul16u  a10, a6, a7
        extui   a10, a10, 16, 16
        mul16u  a11, a8, a7
        add     a10, a10, a11
        mul16u  a11, a6, a9
        extui   a12, a10, 0, 16
        add     a11, a11, a12
        mul16u  a12, a8, a9
        extui   a10, a10, 16, 16
        extui   a11, a11, 16, 16
        add     a12, a12, a10
        add     a12, a12, a11

        movi    a8, 0                   /* For MULSH, a negative factor takes off the other factor. */
        movi    a9, 0
        movltz  a8, a7, a6
        movltz  a9, a6, a7
        add     a8, a8, a9
        extui   a5, a5, 4, 1
        sub     a8, a12, a8
        movnez  a12, a8, a5
        s32i    a12, a4, 0

        addi    a2, a2, 3               /* Go on to the next instruction, or back to the start of a running loop. */
        rsr     a3, lend
        rsr     a4, lcount
        rsr     a5, lbeg
        sub     a3, a3, a2
        movi    a6, 1
        moveqz  a3, a6, a4
        addi    a6, a4, -1
        moveqz  a2, a5, a3
        moveqz  a4, a6, a3
        wsr     a4, lcount
        wsr     a2, epc1

        l32i    a3, a0, 72              /* sim_traps */
        addi    a3, a3, 1
        s32i    a3, a0, 72
        .irp    n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0
        l32i    a\n, a0, 4 * \n
        .endr
        rfe

/* sim.c times these two to learn what counting and a trap cost. */
        .align  4
        .global sim_two_instructions
sim_two_instructions:
        entry   a1, 32
        retw

        .align  4
        .global sim_three_instructions
sim_three_instructions:
        entry   a1, 32
        mulsh   a2, a2, a2
        retw

        .bss
        .align  4
saved:  .space  72                      /* a0 to a15, EPC1 and PS */
        .global sim_traps
sim_traps:
        .space  4
