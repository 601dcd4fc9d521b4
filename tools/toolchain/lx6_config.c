/* SPDX-License-Identifier: MIT

   The plugin that XTENSA_GNU_CONFIG names. It describes the ESP32's LX6 to GCC (13 and later) and binutils (2.40 and
   later). The opcode tables are those of QEMU's de233_fpu core, plus MULUH and MULSH, which that core lacks. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ATTRIBUTE_UNUSED
#include "core-de233_fpu/xtensa-modules.c.inc"
#include "xtensa-dynconfig.h"

int plugin_is_GPL_compatible; /* GCC loads no plugin without this. */

const struct xtensa_config_v1 xtensa_config_v1 = {
    /* Integer instructions. */
    .xchal_have_abs = 1,
    .xchal_have_addx = 1,
    .xchal_have_density = 1,
    .xchal_have_div32 = 1,
    .xchal_have_l32r = 1,
    .xchal_have_loops = 1,
    .xchal_have_mac16 = 1,
    .xchal_have_minmax = 1,
    .xchal_have_mul16 = 1,
    .xchal_have_mul32 = 1,
    .xchal_have_mul32_high = 1,
    .xchal_have_nsa = 1,
    .xchal_have_release_sync = 1,
    .xchal_have_s32c1i = 1,
    .xchal_have_sext = 1,
    .xchal_have_threadptr = 1,

    /* The single-precision FPU. */
    .xchal_have_booleans = 1,
    .xchal_have_fp = 1,
    .xchal_have_fp_div = 1,
    .xchal_have_fp_postinc = 1,
    .xchal_have_fp_recip = 1,
    .xchal_have_fp_rsqrt = 1,
    .xchal_have_fp_sqrt = 1,

    /* The windowed calling convention. */
    .xchal_have_windowed = 1,
    .xchal_num_aregs = 64,
    .xshal_abi = 0,
    .xthal_abi_windowed = 0,
    .xthal_abi_call0 = 1,

    /* Fetching, memory and debugging. */
    .xchal_inst_fetch_width = 4,
    .xchal_max_instruction_size = 3,
    .xshal_have_text_section_literals = 1,
    .xchal_dcache_linesize = 4,
    .xchal_dcache_linewidth = 2,
    .xchal_icache_linesize = 4,
    .xchal_icache_linewidth = 2,
    .xchal_mmu_min_pte_page_size = 12,
    .xchal_have_debug = 1,
    .xchal_debuglevel = 6,
    .xchal_num_dbreak = 2,
    .xchal_num_ibreak = 2,
};

const struct xtensa_config_v2 xtensa_config_v2 = {
    .xchal_m_stage = 3,
    .xtensa_march_latest = 260003,
    .xtensa_march_earliest = 260003,
};

const struct xtensa_config_v3 xtensa_config_v3 = {.xchal_have_clamps = 1};

/* Macros that GCC defines. */
const char *const xtensa_config_strings[] = {
    "__XCHAL_HAVE_CLAMPS=1", "__XCHAL_HAVE_FP=1",         "__XCHAL_HAVE_LOOPS=1",    "__XCHAL_HAVE_MAC16=1",
    "__XCHAL_HAVE_MINMAX=1", "__XCHAL_HAVE_MUL32_HIGH=1", "__XCHAL_HAVE_WINDOWED=1", NULL,
};

enum { MULUH = sizeof opcodes / sizeof *opcodes, MULSH, OPCODE_COUNT };
enum { MULUH_BITS = 0xa20000, MULSH_BITS = 0xb20000, OPCODE_MASK = 0xff000f };

static void encode_muluh(xtensa_insnbuf word) { word[0] = MULUH_BITS; }

static void encode_mulsh(xtensa_insnbuf word) { word[0] = MULSH_BITS; }

static int decode(const xtensa_insnbuf word) {
  uint32_t bits = word[0] & OPCODE_MASK;
  return bits == MULUH_BITS ? MULUH : bits == MULSH_BITS ? MULSH : Slot_inst_decode(word);
}

__attribute__((constructor)) static void add_high_multiplies(void) {
  /* An encoder for each of the three slots. Only the first, which holds 24-bit instructions, takes these. */
  static xtensa_opcode_encode_fn muluh[3] = {encode_muluh}, mulsh[3] = {encode_mulsh};
  static xtensa_opcode_internal extended[OPCODE_COUNT] = {
      [MULUH] = {.name = "muluh", .iclass_id = ICLASS_xt_mul32, .encode_fns = muluh},
      [MULSH] = {.name = "mulsh", .iclass_id = ICLASS_xt_mul32, .encode_fns = mulsh},
  };
  memcpy(extended, opcodes, sizeof opcodes);
  xtensa_modules.opcodes = extended;
  xtensa_modules.num_opcodes = OPCODE_COUNT;
  slots[0].opcode_decode_fn = decode;
}
