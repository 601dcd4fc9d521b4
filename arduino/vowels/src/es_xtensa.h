/* Assembler macros that every Xtensa instruction set uses. */
#ifndef ES_XTENSA_H
#define ES_XTENSA_H

/* clang-format off */
        .macro function name, frame
        .section .text.\name, "ax", @progbits
        .literal_position
        .weak \name /* As ES_SHARED. */
        .type \name, @function
        .align 4
\name:  entry a1, \frame
        .endm

#endif
