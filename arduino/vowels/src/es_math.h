/* Integer arithmetic that rounds as TFLite Micro does. */
#ifndef ES_MATH_H
#define ES_MATH_H

#include <stdint.h>

#include "es_config.h"

/* Four bytes of any tensor, read or written at once. */
typedef uint32_t __attribute__((may_alias)) es_word;
typedef int16_t __attribute__((may_alias)) es_s16; /* In scratch that is also written in words. */

/* A real factor: multiplier * 2^(shift - 31). */
typedef struct {
  int32_t multiplier, shift;
} es_scale;

ES_INLINE int32_t es_min(int32_t a, int32_t b) { return a < b ? a : b; }
ES_INLINE int32_t es_max(int32_t a, int32_t b) { return a > b ? a : b; }
ES_INLINE int32_t es_clamp(int32_t value, int32_t low, int32_t high) { return es_min(es_max(value, low), high); }
ES_INLINE int8_t es_saturate_s8(int32_t value) { return (int8_t)es_clamp(value, INT8_MIN, INT8_MAX); }
ES_INLINE int32_t es_saturate_s16(int32_t value) { return es_clamp(value, INT16_MIN, INT16_MAX); }

/* Sums and shifts that wrap around, where C leaves overflow undefined. */
ES_INLINE int32_t es_wrapping_add(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }
ES_INLINE int32_t es_shift_left(int32_t value, int bits) { return (int32_t)((uint32_t)value << bits); }

/* a * b / 2^32, rounded down. */
ES_INLINE int32_t es_high_product(int32_t a, int32_t b) { return (int32_t)(((int64_t)a * b) >> 32); }

/* a * b / 2^31, halves rounded up. The caller rules out a = b = INT32_MIN. */
ES_INLINE int32_t es_rounded_product(int32_t a, int32_t b) {
  uint32_t low = (uint32_t)a * (uint32_t)b;
  return (int32_t)(2 * (uint32_t)es_high_product(a, b) + (((low >> 30) + 1) >> 1));
}

/* value / 2^bits, halves rounded away from zero, for 0 to 31 bits. */
ES_INLINE int32_t es_rounded_shift(int32_t value, int bits) {
  uint32_t magnitude = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
  magnitude = (magnitude + (UINT32_C(1) << bits >> 1)) >> bits;
  return (int32_t)(value < 0 ? 0 - magnitude : magnitude);
}

/* total / count, halves rounded away from zero. */
ES_INLINE int32_t es_rounded_quotient(int32_t total, int32_t count) {
  return (total + (total > 0 ? count >> 1 : -(count >> 1))) / count;
}

ES_INLINE int32_t es_rescale(int32_t value, es_scale scale) {
  int32_t left = es_max(scale.shift, 0);
  return es_rounded_shift(es_rounded_product(es_shift_left(value, left), scale.multiplier), left - scale.shift);
}

/* For 64-bit sums, TFLite Micro keeps 16 bits of the multiplier and rounds once. The shift is below 8. */
ES_INLINE int32_t es_rescale_wide(uint64_t sum, es_scale scale) {
  sum *= (uint32_t)es_min(((scale.multiplier >> 15) + 1) >> 1, INT16_MAX);
  return (int32_t)((((int64_t)sum >> (14 - scale.shift)) + 1) >> 1);
}

/* es_rescale in half the instructions, for a negative shift and a value of magnitude below 2^29. */
ES_INLINE int32_t es_rescale_small(int32_t value, es_scale scale) {
  const int32_t twice = es_high_product(es_shift_left(value, 2), scale.multiplier);
  return (((twice + 2 * (twice >> 31) + 1) >> -scale.shift) + 1) >> 1;
}

/* A scale and a zero point, ready for a loop. The scale's shift is at least ES_SLOPE_LEAST_SHIFT, and what it is
 * above 0 is left to the caller. */
typedef struct {
  int32_t multiplier, negative, added, right;
} es_slope;

enum { ES_SLOPE_LEAST_SHIFT = -22 };

ES_INLINE es_slope es_slope_of(es_scale scale, int32_t zero_point) {
  const int32_t right = es_max(-scale.shift, 0);
  const es_slope slope = {scale.multiplier, right ? -2 : 0, (zero_point * 2 + (right > 0)) * (1 << right) + 1,
                          right + 1};
  return slope;
}

/* es_rescale, plus the zero point. It takes four times a value of magnitude below 2^29. */
ES_INLINE int32_t es_along(es_slope slope, int32_t four_times) {
  const int32_t twice = es_high_product(four_times, slope.multiplier);
  return (twice + (twice >> 31 & slope.negative) + slope.added) >> slope.right;
}

#endif
