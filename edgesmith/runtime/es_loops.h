/* The innermost loops of the int8 kernels. Each has a MAC16 form and a portable form, which give the same bytes.
 *
 * Inputs reach them widened to 16 bits, and weights as int8 straight from flash, four to a word. All pointers are
 * aligned to 4 bytes. The MAC16 forms load ahead, so 8 bytes past the next pixel's start must be readable. */
#ifndef ES_LOOPS_H
#define ES_LOOPS_H

#include "es_channel.h"

typedef int16_t __attribute__((may_alias)) es_half;

/* A line of output pixels of one channel, and the patches of widened input that they come from. */
typedef struct {
  const es_half *patches;
  int32_t patch_step; /* In halves, and even. */
  int32_t count, output_step;
} es_pixels;

/* One piece of a dense layer's input, spread out, and the outputs that it goes into. */
typedef struct {
  const int8_t *weights;
  const es_half *spread;
  int32_t words, start;   /* `start` is what es_spread returned. */
  const int32_t *running; /* The sums so far. */
  int32_t count;
} es_products;

#if ES_MAC16
#include "es_loops_mac16.h"
#else
#include "es_loops_portable.h"
#endif

#endif
