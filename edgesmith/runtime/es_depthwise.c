#include "es_depthwise.h"

#include "es_copy.h"
#include "es_loops.h"

/* What is the same for every channel of an output row. */
struct es_depthwise_plan {
  const int32_t *offsets; /* Of the input rows that are inside the image. */
  int32_t rows, columns;  /* How many of the window's rows, and of the planes' columns, are inside the image. */
  es_half *inside;        /* The first of those in the first plane. */
  es_pixels pixels;
};

/* Fills the planes with padding, which widening then leaves alone. */
ES_FAST static void start_row(const es_depthwise_layer *layer, void *scratch, int32_t row, es_depthwise_plan *plan) {
  const es_axis *x = &layer->window.x;
  const int32_t taps = layer->window.y.taps;
  int32_t *offsets = (int32_t *)scratch, rows = 0, above = 0;
  es_half *planes = (es_half *)(offsets + taps);
  const es_rows under = es_rows_under(&layer->window, row);
  for (int32_t tap = 0; tap < taps; tap++) {
    const int32_t offset = es_row_offset(&under, tap);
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

ES_INLINE void widen_four(const es_depthwise_layer *layer, const es_depthwise_plan *plan, const int8_t *input) {
  const int32_t channels = layer->window.channels, taps = layer->window.y.taps;
  if (__builtin_expect(plan->rows == 3 && taps == 3, 1)) {
    es_widen_three(input, plan->offsets, channels, plan->inside, layer->plane, plan->columns);
    return;
  }
  for (int32_t row = 0; row < plan->rows; row++) {
    es_widen_words(input + plan->offsets[row], channels, plan->inside + 2 * row, 2 * taps, layer->plane, plan->columns);
  }
}

/* One output row, where channels come in fours. `nine` and a `multiplier` of 1 are constants where they hold. */
ES_INLINE void filter_fours(const es_depthwise_layer *layer, const es_depthwise_plan *shared, const int8_t *input,
                            int8_t *output, int nine, int32_t multiplier) {
  const es_depthwise_plan plan = *shared;
  const int32_t words = nine ? 3 : layer->words, plane = layer->plane;
  const int8_t *weights = layer->weights, *const end = input + layer->window.channels;
  for (const es_channel *channel = layer->channels; input != end; input += 4) {
    widen_four(layer, &plan, input);
    ES_UNROLL_4
    for (int lane = 0; lane < 4; lane++) {
      const es_half *patches = plan.pixels.patches + (lane & 1) * plane;
      int32_t left = multiplier;
      do {
        if (nine) {
          es_nine_tap_pixels(weights, lane >> 1, channel, &plan.pixels, patches, output);
        } else {
          es_lane_pixels(weights, words, lane >> 1, channel, &plan.pixels, patches, output);
        }
        weights += 4 * words, channel++, output++;
      } while (--left);
    }
  }
}

ES_FAST void es_depthwise_nine(const es_depthwise_layer *layer, const es_depthwise_plan *plan, const int8_t *input,
                               int8_t *output) {
  filter_fours(layer, plan, input, output, 1, 1);
}

ES_FAST void es_depthwise_nine_multiplied(const es_depthwise_layer *layer, const es_depthwise_plan *plan,
                                          const int8_t *input, int8_t *output) {
  filter_fours(layer, plan, input, output, 1, layer->multiplier);
}

ES_FAST void es_depthwise_fours(const es_depthwise_layer *layer, const es_depthwise_plan *plan, const int8_t *input,
                                int8_t *output) {
  filter_fours(layer, plan, input, output, 0, layer->multiplier);
}

ES_FAST static void filter_one(const es_depthwise_layer *layer, const es_pixels *pixels, int32_t lane, int32_t index,
                               int8_t *output) {
  const int32_t words = layer->words, runs = layer->runs, half = lane >> 1;
  const int8_t *weights = layer->weights + index * runs * 4 * words;
  const es_channel *channel = layer->channels + index;
  const es_half *patch = pixels->patches + (lane & 1) * layer->plane;
  if (runs == 1 && channel->kind != ES_GENERAL) {
    es_lane_pixels(weights, words, half, channel, pixels, patch, output);
    return;
  }
  const int32_t run_step = 2 * layer->window.x.dilation * layer->window.y.taps;
  for (int32_t pixel = 0; pixel < pixels->count; pixel++, patch += pixels->patch_step) {
    int32_t sum = 0;
    for (int32_t run = 0; run < runs; run++) {
      sum = es_wrapping_add(sum, es_lane_sum(weights + run * 4 * words, patch + run * run_step, half, words));
    }
    output[pixel * pixels->output_step] = es_requantize(channel, sum);
  }
}

ES_FAST void es_depthwise_any(const es_depthwise_layer *layer, const es_depthwise_plan *plan, const int8_t *input,
                              int8_t *output) {
  const int32_t channels = layer->window.channels;
  for (int32_t channel = 0, index = 0; channel < channels; channel++) {
    const int32_t lane = channel & 3;
    if (channels & 3) {
      es_half *to = plan->inside + (lane & 1) * layer->plane + (lane >> 1);
      for (int32_t row = 0; row < plan->rows; row++) {
        es_widen_bytes(input + plan->offsets[row] + channel, channels, to + 2 * row, 2 * layer->window.y.taps,
                       plan->columns);
      }
    } else if (lane == 0) {
      widen_four(layer, plan, input + channel);
    }
    for (int32_t left = layer->multiplier; left; left--, index++) {
      filter_one(layer, &plan->pixels, lane, index, output + index);
    }
  }
}

void es_depthwise(const es_depthwise_layer *layer, const int8_t *input, int8_t *output, void *scratch, int first,
                  int count) {
  const int32_t row_bytes = layer->window.x.outputs * layer->window.channels * layer->multiplier;
  for (int32_t row = 0; row < count; row++) {
    es_depthwise_plan plan;
    start_row(layer, scratch, first + row, &plan);
    layer->row(layer, &plan, input, output + row * row_bytes);
  }
  es_limit(output, count * row_bytes, layer->low, layer->high);
}
