/* The innermost loops in plain C. See es_loops.h. */
#ifndef ES_LOOPS_PORTABLE_H
#define ES_LOOPS_PORTABLE_H

/* Widening adds 128 to each input. Steps count elements, and `count` is at least 1. */

/* Each four inputs become a word with the first and third, and `apart` halves further on, one with the others. */
ES_INLINE void es_widen_words(const int8_t *from, int32_t from_step, es_half *to, int32_t to_step, int32_t apart,
                              int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    const uint32_t inputs = *(const es_word *)(from + i * from_step) ^ 0x80808080u;
    *(es_word *)(to + i * to_step) = inputs & 0x00ff00ffu;
    *(es_word *)(to + i * to_step + apart) = inputs >> 8 & 0x00ff00ffu;
  }
}

/* es_widen_words on three rows at once, whose words interleave. */
ES_INLINE void es_widen_three(const int8_t *from, const int32_t *offsets, int32_t from_step, es_half *to, int32_t apart,
                              int32_t count) {
  for (int row = 0; row < 3; row++) es_widen_words(from + offsets[row], from_step, to + 2 * row, 6, apart, count);
}

ES_INLINE void es_widen_bytes(const int8_t *from, int32_t from_step, es_half *to, int32_t to_step, int32_t count) {
  for (int32_t i = 0; i < count; i++) to[i * to_step] = (int16_t)(from[i * from_step] + 128);
}

/* Convolution: a filter is widened once, to es_widen_words' order, and then meets many patches. */

ES_INLINE void es_widen_filter(const int8_t *weights, es_half *filter, int32_t words) {
  for (int32_t i = 0; i < 4 * words; i += 4) {
    filter[i] = weights[i];
    filter[i + 1] = weights[i + 2];
    filter[i + 2] = weights[i + 1];
    filter[i + 3] = weights[i + 3];
  }
}

ES_INLINE int32_t es_filter_sum(const es_half *filter, const es_half *patch, int32_t words) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < 4 * words; i++) sum += (uint32_t)(filter[i] * patch[i]);
  return (int32_t)sum;
}

/* Does the first of these filters, and any number of those that follow, but none that is ES_GENERAL or ES_CONSTANT.
 * Returns how many it did. Four patches at a time share each load of a weight. */
ES_INLINE int32_t es_filter_run(const int8_t *weights, int32_t words, const es_channel *channels, int32_t filters,
                                const es_pixels *pixels, int8_t *output, es_half *filter) {
  const es_channel channel = *channels;
  const int32_t step = pixels->patch_step, output_step = pixels->output_step, count = pixels->count;
  int32_t pixel = 0;
  (void)filters;
  es_widen_filter(weights, filter, words);
  for (; pixel + 4 <= count; pixel += 4) {
    const es_half *a = pixels->patches + pixel * step, *b = a + step, *c = b + step, *d = c + step;
    uint32_t sums[4] = {0, 0, 0, 0};
    ES_UNROLL_4
    for (int32_t i = 0; i < 4 * words; i++) {
      sums[0] += (uint32_t)(filter[i] * a[i]);
      sums[1] += (uint32_t)(filter[i] * b[i]);
      sums[2] += (uint32_t)(filter[i] * c[i]);
      sums[3] += (uint32_t)(filter[i] * d[i]);
    }
    ES_UNROLL_4
    for (int32_t i = 0; i < 4; i++) output[(pixel + i) * output_step] = es_requantize(&channel, (int32_t)sums[i]);
  }
  for (; pixel < count; pixel++) {
    output[pixel * output_step] = es_requantize(&channel, es_filter_sum(filter, pixels->patches + pixel * step, words));
  }
  return 1;
}

/* Depthwise convolution: each word of a patch holds one tap of two channels, and `half` picks the channel. */

ES_INLINE int32_t es_lane_sum(const int8_t *weights, const es_half *patch, int half, int32_t words) {
  uint32_t sum = 0;
  for (patch += half; words > 0; words--, weights += 4, patch += 8) {
    sum += (uint32_t)(weights[0] * patch[0] + weights[1] * patch[2] + weights[2] * patch[4] + weights[3] * patch[6]);
  }
  return (int32_t)sum;
}

ES_INLINE void es_lane_pixels(const int8_t *weights, int32_t words, int half, const es_channel *shared,
                              const es_pixels *pixels, const es_half *patches, int8_t *output) {
  const es_channel channel = *shared;
  for (int32_t pixel = 0; pixel < pixels->count; pixel++, patches += pixels->patch_step) {
    output[pixel * pixels->output_step] = es_requantize(&channel, es_lane_sum(weights, patches, half, words));
  }
}

ES_INLINE void es_nine_tap_pixels(const int8_t *weights, int half, const es_channel *shared, const es_pixels *pixels,
                                  const es_half *patches, int8_t *output) {
  const es_channel channel = *shared;
  const int32_t step = pixels->patch_step, output_step = pixels->output_step, count = pixels->count;
  const int32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3], w4 = weights[4];
  const int32_t w5 = weights[5], w6 = weights[6], w7 = weights[7], w8 = weights[8];
  for (int32_t pixel = 0; pixel < count; pixel++) {
    const es_half *x = patches + pixel * step + half;
    const int32_t sum =
        w0 * x[0] + w1 * x[2] + w2 * x[4] + w3 * x[6] + w4 * x[8] + w5 * x[10] + w6 * x[12] + w7 * x[14] + w8 * x[16];
    output[pixel * output_step] = es_requantize(&channel, sum);
  }
}

/* Dense layers: a weight is used once, so it is never widened. See es_dense.h for the sum that this gives. */

/* Spreads each word of inputs over two, which may overwrite inputs that start `words` words further on. Returns what
 * each sum starts from. */
ES_INLINE int32_t es_spread(const int8_t *input, es_half *spread, int32_t words) {
  uint32_t total = 0;
  for (int32_t i = 0; i < 4 * words; i += 2) {
    const int32_t even = input[i], odd = input[i + 1];
    spread[i] = (int16_t)odd;
    spread[i + 1] = (int16_t)(even - 127);
    total += (uint32_t)odd;
  }
  return (int32_t)(0 - 128 * total);
}

ES_INLINE int32_t es_paired_sum(const es_products *products, int32_t output) {
  const int8_t *weights = products->weights + output * 4 * products->words;
  const es_half *spread = products->spread;
  uint32_t sum = (uint32_t)products->start + (uint32_t)products->running[output];
  ES_UNROLL_4
  for (int32_t i = 0; i < 4 * products->words; i += 2) {
    sum += (uint32_t)((uint8_t)weights[i] * spread[i] + weights[i + 1] * spread[i + 1]);
  }
  return (int32_t)sum;
}

ES_INLINE void es_paired_sums(const es_products *products, int32_t *sums) {
  for (int32_t i = 0; i < products->count; i++) sums[i] = es_paired_sum(products, i);
}

/* Where es_rescale_small is exact. */
ES_INLINE void es_paired_outputs(const es_products *products, const es_scale *scale, int32_t scale_step,
                                 int32_t zero_point, int8_t *output) {
  for (int32_t i = 0; i < products->count; i++, scale += scale_step) {
    output[i] = (int8_t)es_clamp(es_rescale_small(es_paired_sum(products, i), *scale) + zero_point, INT8_MIN, INT8_MAX);
  }
}

#endif
