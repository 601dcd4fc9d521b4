#include "es_sigmoid.h"

/* The table's entries lie 2^bits apart. Returns its value less one half, times 2^bits; `limit` is that past its end.
 * The curve is odd about one half, and the extra step below zero makes the rounding that follows odd too. */
ES_INLINE int32_t centred(const es_sigmoid_layer *layer, int32_t value, int bits, int32_t limit) {
  const int32_t x = (value * layer->multiplier + (int32_t)(UINT32_C(1) << layer->shift >> 1)) >> layer->shift;
  const int32_t distance = x < 0 ? -x : x;
  int32_t height = limit;
  if (distance >> bits < 255) {
    const uint16_t *entry = layer->table + (distance >> bits);
    height = ((entry[0] - 32768) << bits) + (distance & ((1 << bits) - 1)) * (entry[1] - entry[0]);
  }
  return x < 0 ? -height - 1 : height;
}

int32_t es_logistic_of(const es_sigmoid_layer *layer, int32_t value) {
  return 16384 + ((centred(layer, value, 9, INT32_C(32766) << 9) + 512) >> 10);
}

int32_t es_tanh_of(const es_sigmoid_layer *layer, int32_t value) {
  return (centred(layer, value, 8, INT32_C(32767) << 8) + 128) >> 8;
}

void es_logistic_int16(const es_sigmoid_layer *layer, const int16_t *input, int16_t *output, int count) {
  for (int i = 0; i < count; i++) output[i] = (int16_t)es_logistic_of(layer, input[i]);
}

void es_tanh_int16(const es_sigmoid_layer *layer, const int16_t *input, int16_t *output, int count) {
  for (int i = 0; i < count; i++) output[i] = (int16_t)es_tanh_of(layer, input[i]);
}
