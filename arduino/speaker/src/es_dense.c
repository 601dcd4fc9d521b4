#include "es_dense.h"

#include "es_copy.h"
#include "es_loops.h"

/* Adds `inputs` terms to each of `count` running sums. The results go to `sums`, or if that is NULL, to `output`. */
ES_FAST static void multiply(const es_dense_layer *layer, const int8_t *input, int32_t inputs, es_half *spread,
                             const int8_t *weights, const int32_t *running, int32_t *sums, int8_t *output,
                             const es_scale *scale, int32_t count) {
  if ((uintptr_t)input & 3) {
    es_copy(ES_DENSE_STAGING(spread, inputs), input, inputs);
    input = ES_DENSE_STAGING(spread, inputs);
  }
  const int32_t words = (inputs + 3) >> 2, start = es_spread(input, spread, words);
  const int32_t *const end = running + count;
  if (sums) {
    do {
      *sums++ = es_wrapping_add(es_paired_sum(weights, spread, words, start), *running);
      weights += 4 * words;
    } while (++running != end);
    return;
  }
  const int small = layer->small;
  do {
    const int32_t sum = es_wrapping_add(es_paired_sum(weights, spread, words, start), *running);
    const int32_t value = __builtin_expect(small, 1) ? es_rescale_small(sum, *scale) : es_rescale(sum, *scale);
    *output++ = (int8_t)es_clamp(es_wrapping_add(value, layer->zero_point), layer->low, layer->high);
    weights += 4 * words;
    scale += layer->scale_step;
  } while (++running != end);
}

void es_dense(const es_dense_layer *layer, const int8_t *input, int8_t *output, void *scratch, int first, int count) {
  multiply(layer, input, layer->inputs, (es_half *)scratch, layer->weights + first * ((layer->inputs + 3) & ~3),
           layer->bias + first, 0, output + first, layer->scales + first * layer->scale_step, count);
}

void es_dense_piece(const es_dense_layer *layer, const int8_t *input, int8_t *output, void *scratch, void *sums,
                    int first) {
  const int32_t left = layer->inputs - first;
  const int8_t *weights = layer->weights + first / layer->piece * ((layer->piece + 3) & ~3) * layer->outputs;
  multiply(layer, input, es_min(left, layer->piece), (es_half *)scratch, weights,
           first ? (const int32_t *)sums : layer->bias, left > layer->piece ? (int32_t *)sums : 0, output,
           layer->scales, layer->outputs);
}
