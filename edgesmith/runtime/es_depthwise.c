#include "es_depthwise.h"

#include "es_copy.h"
#include "es_loops.h"

/* What is the same for every channel of an output row. */
typedef struct {
  const int32_t *offsets; /* Of the input rows that are inside the image. */
  int32_t rows, columns;  /* How many of the window's rows, and of the planes' columns, are inside the image. */
  es_half *inside;        /* The first of those in the first plane. */
  es_pixels pixels;
} row_plan;

/* Fills the planes with padding, which widening then leaves alone. */
ES_FAST static void start_row(const es_depthwise_layer *layer, void *scratch, int32_t row, row_plan *plan) {
  const es_axis *x = &layer->window.x;
  const int32_t taps = layer->window.y.taps;
  int32_t *offsets = (int32_t *)scratch, rows = 0, above = 0;
  es_half *planes = (es_half *)(offsets + taps);
  for (int32_t tap = 0; tap < taps; tap++) {
    const int32_t offset = es_row_offset(&layer->window, row, tap);
    if (offset >= 0) {
      offsets[rows++] = offset;
    } else if (!rows) {
      above++;
    }
  }
  const int32_t reach = (x->outputs - 1) * x->stride + (x->taps - 1) * x->dilation + 1;
  plan->offsets = offsets;
  plan->rows = rows;
  plan->columns = es_min(x->size, reach - x->padding);
  plan->inside = planes + 2 * (x->padding * taps + above);
  plan->pixels.patches = planes;
  plan->pixels.patch_step = 2 * x->stride * taps;
  plan->pixels.count = x->outputs;
  plan->pixels.output_step = layer->window.channels * layer->multiplier;
  if (rows < taps || plan->columns < reach) {
    es_fill(planes, (uint32_t)(layer->input_zero_point + 128) * 0x10001u, 4 * layer->plane);
  }
}

ES_INLINE void widen_four(const es_depthwise_layer *layer, const row_plan *plan, const int8_t *input) {
  const int32_t channels = layer->window.channels, step = 2 * layer->window.y.taps, plane = layer->plane;
  const int32_t columns = plan->columns, *offset = plan->offsets, *const end = offset + plan->rows;
  for (es_half *to = plan->inside; offset != end; offset++, to += 2) {
    es_widen_words(input + *offset, channels, to, step, plane, columns);
  }
}

ES_FAST static void widen(const es_depthwise_layer *layer, const row_plan *plan, const int8_t *input, int32_t lanes) {
  if (layer->window.channels % 4 == 0) {
    widen_four(layer, plan, input);
    return;
  }
  for (int32_t lane = 0; lane < lanes; lane++) {
    for (int32_t row = 0; row < plan->rows; row++) {
      es_half *to = plan->inside + 2 * row + (lane & 1) * layer->plane + (lane >> 1);
      es_widen_bytes(input + plan->offsets[row] + lane, layer->window.channels, to, 2 * layer->window.y.taps,
                     plan->columns);
    }
  }
}

ES_INLINE int nine_taps(const es_depthwise_layer *layer) {
  return layer->runs == 1 && layer->window.y.taps * layer->window.x.taps == 9;
}

/* Filters `first` to `end` of one row. Their input channels are the ones in the planes. */
ES_FAST static void filter(const es_depthwise_layer *layer, const es_pixels *pixels, int32_t first, int32_t end,
                           int8_t *output) {
  const int32_t words = layer->words, runs = layer->runs, nine = nine_taps(layer);
  const int32_t run_step = 2 * layer->window.x.dilation * layer->window.y.taps;
  const int8_t *weights = layer->weights + first * runs * 4 * words;
  for (int32_t index = first; index < end; index++, weights += runs * 4 * words) {
    const es_channel *channel = layer->channels + index;
    const int32_t lane = index / layer->multiplier, half = lane & 2 ? 1 : 0;
    const es_half *patch = pixels->patches + (lane & 1) * layer->plane;
    if (nine && channel->kind != ES_GENERAL) {
      es_nine_tap_pixels(weights, half, channel, pixels, patch, output + index);
      continue;
    }
    for (int32_t pixel = 0; pixel < pixels->count; pixel++, patch += pixels->patch_step) {
      int32_t sum = es_lane_sum(weights, patch, half, words);
      for (int32_t run = 1; __builtin_expect(run < runs, 0); run++) {
        sum = es_wrapping_add(sum, es_lane_sum(weights + run * 4 * words, patch + run * run_step, half, words));
      }
      output[pixel * pixels->output_step + index] = es_requantize(channel, sum);
    }
  }
}

ES_FAST void es_depthwise(const es_depthwise_layer *layer, const int8_t *input, int8_t *output, void *scratch,
                          int first, int count) {
  const int32_t channels = layer->window.channels, multiplier = layer->multiplier;
  const int32_t row_bytes = layer->window.x.outputs * channels * multiplier;
  for (int32_t row = 0; row < count; row++) {
    row_plan plan;
    start_row(layer, scratch, first + row, &plan);
    for (int32_t channel = 0; channel < channels; channel += 4) {
      const int32_t lanes = es_min(4, channels - channel);
      widen(layer, &plan, input + channel, lanes);
      filter(layer, &plan.pixels, channel * multiplier, (channel + lanes) * multiplier, output + row * row_bytes);
    }
  }
  es_limit(output, count * row_bytes, layer->low, layer->high);
}

ES_FAST static void filter_3x3(const es_depthwise_layer *layer, const row_plan *plan, const int8_t *input,
                               int8_t *output) {
  const es_pixels pixels = plan->pixels;
  const es_half *even = pixels.patches, *odd = even + layer->plane;
  const int8_t *weights = layer->weights;
  const es_channel *channel = layer->channels, *const end = channel + layer->window.channels;
  for (; channel != end; channel += 4, weights += 48, input += 4, output += 4) {
    widen_four(layer, plan, input);
    es_nine_tap_pixels(weights, 0, channel, &pixels, even, output);
    es_nine_tap_pixels(weights + 12, 0, channel + 1, &pixels, odd, output + 1);
    es_nine_tap_pixels(weights + 24, 1, channel + 2, &pixels, even, output + 2);
    es_nine_tap_pixels(weights + 36, 1, channel + 3, &pixels, odd, output + 3);
  }
}

ES_FAST void es_depthwise_3x3(const es_depthwise_layer *layer, const int8_t *input, int8_t *output, void *scratch,
                              int first, int count) {
  const int32_t row_bytes = layer->window.x.outputs * layer->window.channels;
  for (int32_t row = 0; row < count; row++) {
    row_plan plan;
    start_row(layer, scratch, first + row, &plan);
    filter_3x3(layer, &plan, input, output + row * row_bytes);
  }
  es_limit(output, count * row_bytes, layer->low, layer->high);
}
