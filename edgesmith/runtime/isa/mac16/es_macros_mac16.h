/* Assembler macros for the MAC16 unit.
 *
 * One `mula` multiplies two 16-bit halves into a 40-bit accumulator, and its `.ldinc` form also steps a pointer and
 * loads the word there into one of m0 to m3. The loops are scheduled so that nothing waits: a loaded word, and the
 * accumulator once read, are free to use three instructions later, and a product two. A taken branch costs three more.
 * A weight is widened by masking it in the top of a half, so every sum is 256 times too large. */
#ifndef ES_MACROS_MAC16_H
#define ES_MACROS_MAC16_H

#include "es_channel.h"
#include "es_mac16.h"

/* clang-format off */
#if ES_MAC16
#include "es_xtensa.h"

#define TOPS 0xff00ff00
#define BOTTOMS 0x00ff00ff

/* The first instruction of a zero-overhead loop may not cross a word, and the assembler would pad for that on every
 * turn of the loop around it. This starts what follows at a given byte of a word. It must be jumped over. */
        .macro at_byte byte
        .align 4
        .if \byte
        .space \byte
        .endif
        .endm

/* The first and third weights of `word` into `even`, and the others into `word`. */
        .macro split word, even, tops
        slli \even, \word, 8
        and \even, \even, \tops
        and \word, \word, \tops
        .endm

/* m0 and m1 hold words from `even`, and m2 and m3 words from `odd`, which is half a word out of step. With a `skip`,
 * the words that this loads ahead from `even` are that much further on. */
        .macro four_terms even, odd, skip
        mula.dd.lh.ldinc m2, \odd, m0, m2
        .ifnb \skip
        add \even, \even, \skip
        .endif
        mula.dd.hl.ldinc m0, \even, m0, m3
        mula.dd.lh.ldinc m3, \odd, m1, m3
        mula.dd.hl.ldinc m1, \even, m1, m2
        .endm

/* What an ES_SIGNED channel adds, from its `control`. */
        .macro rounding_of control
        srai \control, \control, 7
        slli \control, \control, 7
        addi \control, \control, 64
        .endm

        .macro round_signed value, rounding, spare
        addi \spare, \value, -128
        movltz \value, \spare, \value
        add \value, \value, \rounding
        .endm

/* The accumulator, less its low 8 bits, as a result. */
        .macro return_sum
        rsr a2, acclo
        rsr a3, acchi
        ssai 8
        src a2, a3, a2
        retw
        .endm

        .macro clear_sum spare
        movi \spare, 0
        wsr \spare, acclo
        wsr \spare, acchi
        .endm

#elif defined(__linux__) && defined(__ELF__)
        .section .note.GNU-stack, "", %progbits /* Or the linker makes the stack executable. */
#endif
/* clang-format on */

#endif
