/* Float arithmetic that gives the same bits on an ESP32 and on a computer, without a maths library. */
#ifndef ES_FLOAT_H
#define ES_FLOAT_H

#include <stdint.h>

#ifdef __GNUC__
#define ES_FLOAT_INLINE static inline __attribute__((always_inline))
#else
#define ES_FLOAT_INLINE static inline
#endif

#define ES_DB_PER_OCTAVE 3.01029996f

/* a * b + c, rounded once. Compilers fuse that expression or not as they please, so callers never write it out. */
ES_FLOAT_INLINE float es_madd(float a, float b, float c) {
#if defined(__FP_FAST_FMAF)
  return __builtin_fmaf(a, b, c);
#elif UINTPTR_MAX > 0xffffffff
  return (float)((double)a * b + c);
#else
  return a * b + c; /* No FPU: speed matters more than the last bit. */
#endif
}

typedef union {
  float value;
  int32_t bits;
} EsFloatBits;

/* Within 2e-4, for a positive normal number. */
ES_FLOAT_INLINE float es_log2(float x) {
  EsFloatBits number = {x};
  const int32_t octave = (number.bits >> 23) - 127;
  number.bits -= octave * (1 << 23);
  const float m = number.value;
  return es_madd(es_madd(es_madd(es_madd(-0.0791504f, m, 0.6288157f), m, -2.0810602f), m, 4.0283728f), m, -2.4967739f) +
         (float)octave;
}

/* Within 1e-5 of its value, for x from -126 to 126. */
ES_FLOAT_INLINE float es_exp2(float x) {
  const int32_t octave = (int32_t)(x + 127.0f) - 127;
  const float f = x - (float)octave;
  EsFloatBits number = {
      es_madd(es_madd(es_madd(es_madd(0.0135342f, f, 0.0520115f), f, 0.2414428f), f, 0.6930038f), f, 1.0000026f)};
  number.bits += octave * (1 << 23);
  return number.value;
}

#endif
