#include "es_dense.h"

#include "es_copy.h"
#include "es_loops.h"

ES_INLINE es_products spread(const int8_t *input, int32_t inputs, void *scratch, const int8_t *weights,
                             const int32_t *running, int32_t count) {
  es_products products = {weights, (const es_half *)scratch, (inputs + 3) >> 2, 0, running, count};
  if (__builtin_expect((uintptr_t)input & 3, 0)) {
    es_copy(ES_DENSE_STAGING(scratch, inputs), input, inputs);
    input = ES_DENSE_STAGING(scratch, inputs);
  }
  products.start = es_spread(input, (es_half *)scratch, products.words);
  return products;
}

ES_INLINE void finish(const es_dense_layer *layer, es_products *products, const es_scale *scale, int8_t *output) {
  const int32_t count = products->count;
  if (layer->small) {
    es_paired_outputs(products, scale, layer->scale_step, layer->zero_point, output);
  } else {
    products->count = 1;
    for (int32_t i = 0; i < count; i++, scale += layer->scale_step) {
      int32_t sum;
      es_paired_sums(products, &sum);
      output[i] = (int8_t)es_clamp(es_wrapping_add(es_rescale(sum, *scale), layer->zero_point), INT8_MIN, INT8_MAX);
      products->weights += 4 * products->words;
      products->running++;
    }
  }
  es_limit(output, count, layer->low, layer->high);
}

ES_FAST void es_dense(const es_dense_layer *layer, const int8_t *input, int8_t *output, void *scratch, int first,
                      int count) {
  const int8_t *weights = layer->weights + first * ((layer->inputs + 3) & ~3);
  es_products products = spread(input, layer->inputs, scratch, weights, layer->bias + first, count);
  finish(layer, &products, layer->scales + first * layer->scale_step, output + first);
}

ES_FAST void es_dense_piece(const es_dense_layer *layer, const int8_t *input, int8_t *output, void *scratch, void *sums,
                            int first) {
  const int32_t left = layer->inputs - first;
  const int8_t *weights = layer->weights + first / layer->piece * ((layer->piece + 3) & ~3) * layer->outputs;
  const int32_t *running = first ? (const int32_t *)sums : layer->bias;
  es_products products = spread(input, es_min(left, layer->piece), scratch, weights, running, layer->outputs);
  if (left > layer->piece) {
    es_paired_sums(&products, (int32_t *)sums);
  } else {
    finish(layer, &products, layer->scales, output);
  }
}
