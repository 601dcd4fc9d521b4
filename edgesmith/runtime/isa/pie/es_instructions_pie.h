/* PIE instructions as assembler macros, which emit their bytes, so any Xtensa assembler takes them. Each has the name
 * and the operands of the ESP32-S3's reference manual, with _ for its dots. All are used in Espressif's own libraries.
 *
 * A loaded vector, and an accumulator after a product, are free to use two instructions later. The first instruction of
 * a zero-overhead loop must be one of three bytes, since not every assembler can align one of four. */
#ifndef ES_INSTRUCTIONS_PIE_H
#define ES_INSTRUCTIONS_PIE_H

#include "es_pie.h"

/* clang-format off */
#if ES_PIE
#include "es_xtensa.h"

        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .set .La\n, \n
        .if \n < 8
        .set .Lq\n, \n
        .endif
        .endr

        .macro emit24 word
        .byte (\word) & 255, (\word) >> 8 & 255, (\word) >> 16
        .endm

        .macro emit32 word
        .byte (\word) & 255, (\word) >> 8 & 255, (\word) >> 16 & 255, (\word) >> 24 & 255
        .endm

/* An address's step is stored in units, as a signed number of so many bits. */
        .macro in_units step, unit, bits
        .if ((\step) % \unit) || ((\step) < -(\unit << (\bits - 1))) || ((\step) >= (\unit << (\bits - 1)))
        .error "the step is out of range"
        .endif
        .set .Lunits, ((\step) / \unit) & ((1 << \bits) - 1)
        .endm

/* Where the operands lie. The last three are for instructions of four bytes. */
#define QA(q) ((((q) & 1) << 15) | (((q) >> 1) << 20))
#define QX_QY(x, y) (((x) << 8) | (((y) & 3) << 11) | (((y) >> 2) << 14))
#define STEP8 (((.Lunits & 127) << 8) | ((.Lunits >> 7) << 22))
#define STEP6 (((.Lunits & 15) << 8) | ((.Lunits >> 4) << 26))
#define LOADS(q, a) ((((q) & 1) << 19) | (((q) >> 1) << 24) | ((a) << 4))
#define WX_WY(x, y) ((((x) & 3) << 14) | ((x) >> 2) | (((y) & 1) << 23) | (((y) >> 1) << 12))

/* Each of these defines an instruction of one form. */
        .macro form_plain name, opcode
        .macro ee_\name
        emit24 \opcode
        .endm
        .endm

        .macro form_at name, opcode
        .macro ee_\name q, a
        emit24 (\opcode | QA(.L\q) | (.L\a << 4))
        .endm
        .endm

        .macro form_ip name, opcode, unit
        .macro ee_\name q, a, step
        in_units (\step), \unit, 8
        emit24 (\opcode | QA(.L\q) | (.L\a << 4) | STEP8)
        .endm
        .endm

        .macro form_xp name, opcode
        .macro ee_\name q, a, step
        emit24 (\opcode | QA(.L\q) | (.L\a << 4) | (.L\step << 8))
        .endm
        .endm

        .macro form_qacc_ip name, opcode, unit
        .macro ee_\name a, step
        in_units (\step), \unit, 8
        emit24 (\opcode | (.L\a << 4) | STEP8)
        .endm
        .endm

        .macro form_lanes name, opcode
        .macro ee_\name q, x, y
        emit24 (\opcode | QA(.L\q) | QX_QY(.L\x, .L\y))
        .endm
        .endm

        .macro form_logic name, opcode
        .macro ee_\name q, x, y
        .set .Lx, ((.L\x & 1) << 4) | ((.L\x >> 1) << 6)
        emit24 (\opcode | QA(.L\q) | .Lx | ((.L\y & 1) << 5) | ((.L\y >> 1) << 10))
        .endm
        .endm

        .macro form_shift name, opcode
        .macro ee_\name q, x
        emit24 (\opcode | (.L\q << 4) | QA(.L\x))
        .endm
        .endm

        .macro form_zip name, opcode
        .macro ee_\name low, high
        emit24 (\opcode | (.L\low << 12) | QA(.L\high))
        .endm
        .endm

        .macro form_funnel name, opcode
        .macro ee_\name q, low, high
        emit24 (\opcode | (.L\q << 4) | (.L\low << 12) | QA(.L\high))
        .endm
        .endm

        .macro form_product name, opcode
        .macro ee_\name x, y
        emit24 (\opcode | QX_QY(.L\x, .L\y))
        .endm
        .endm

        .macro form_product_ld_ip name, opcode
        .macro ee_\name u, a, step, x, y
        in_units (\step), 16, 6
        emit32 (\opcode | LOADS(.L\u, .L\a) | STEP6 | WX_WY(.L\x, .L\y))
        .endm
        .endm

        .macro form_lanes_ld_incp name, opcode
        .macro ee_\name u, a, q, x, y
        emit32 (\opcode | LOADS(.L\u, .L\a) | (.L\q << 16) | WX_WY(.L\x, .L\y))
        .endm
        .endm

        form_plain zero_accx, 0x250804
        form_plain zero_qacc, 0x250844
        form_at vldbc_8, 0xcd3b04
        form_at vldbc_32, 0xcd7704
        form_at srcmb_s8_qacc, 0xcd7a04 /* These two, and srs_accx, leave out a last operand that is always 0. */
        form_at srcmb_s16_qacc, 0xcd7204
        form_ip vld_128_ip, 0x830004, 16
        form_ip vld_h_64_ip, 0x880004, 8
        form_ip vldbc_32_ip, 0x820004, 4
        form_ip ld_128_usar_ip, 0x810004, 16
        form_ip vst_128_ip, 0x8a0004, 16
        form_xp vld_128_xp, 0x8d2004
        form_xp vst_128_xp, 0x8d7004
        form_qacc_ip ldqa_s8_128_ip, 0x110004, 16
        form_qacc_ip st_qacc_l_l_128_ip, 0x0c0004, 16
        form_qacc_ip st_qacc_h_l_128_ip, 0x0d0004, 16
        form_qacc_ip st_qacc_l_h_32_ip, 0x1d0004, 4
        form_qacc_ip st_qacc_h_h_32_ip, 0x120004, 4
        form_lanes vadds_s16, 0x8e0064
        form_lanes vadds_s32, 0x8e0074
        form_lanes vsubs_s32, 0x8e20e4
        form_lanes vmax_s8, 0x8e2044
        form_lanes vmax_s32, 0x8e2034
        form_lanes vmin_s8, 0x8e2074
        form_lanes vcmp_lt_s8, 0x8e2014
        form_lanes vcmp_lt_s16, 0x8e00f4
        form_logic andq, 0xcd3004
        form_logic orq, 0xcd7004
        form_logic xorq, 0xcd3104
        form_shift vsl_32, 0xcd3f04
        form_shift vsr_32, 0xcd3f84
        form_zip vzip_8, 0xcc03d4
        form_zip vzip_16, 0xcc03b4
        form_zip vzip_32, 0xcc03c4
        form_zip vunzip_8, 0xcc03a4
        form_zip vunzip_16, 0xcc0384
        form_zip vunzip_32, 0xcc0394
        form_funnel src_q, 0xcc0304
        form_funnel src_q_qup, 0xcc0704
        form_product vmulas_s8_qacc, 0x1a20c4
        form_product vmulas_s16_qacc, 0x1a2084
        form_product_ld_ip vmulas_s8_accx_ld_ip, 0xf002000e
        form_product_ld_ip vmulas_s8_qacc_ld_ip, 0xf003000e
        form_product_ld_ip vmulas_s16_qacc_ld_ip, 0xf001000e
        form_lanes_ld_incp vadds_s16_ld_incp, 0xe0200d0e
        form_lanes_ld_incp vsubs_s16_ld_incp, 0xe0400d0e

        .macro ee_vmulas_s8_qacc_ld_xp u, a, step, x, y
        emit32 (0xf013000e | LOADS(.L\u, .L\a) | (.L\step << 8) | WX_WY(.L\x, .L\y))
        .endm

        .macro ee_vsmulas_s8_qacc_ld_incp u, a, x, y, lane
        emit32 (0xe0200c0e | LOADS(.L\u, .L\a) | WX_WY(.L\x, .L\y) | (((\lane) & 1) << 20) | (((\lane) >> 1) << 16))
        .endm

        .macro ee_vldbc_8_ip q, a, step
        emit24 (0xc50004 | QA(.L\q) | (.L\a << 4) | (((\step) & 127) << 8))
        .endm

        .macro ee_srs_accx to, shift
        emit24 (0x7e1004 | (.L\to << 8) | (.L\shift << 4))
        .endm

        .macro ee_zero_q q
        emit24 (0xcd7fa4 | QA(.L\q))
        .endm

        .macro wur_sar_byte a
        emit24 (0xf30d00 | (.L\a << 4))
        .endm

#elif defined(__linux__) && defined(__ELF__)
        .section .note.GNU-stack, "", %progbits /* Or the linker makes the stack executable. */
#endif
/* clang-format on */

#endif
