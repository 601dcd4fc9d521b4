#include "es_depthwise.h"

#include "es_copy.h"

/* Finds the input rows inside the image, and fills the planes with padding, which widening then leaves alone. */
ES_FAST static void start_row(const es_depthwise_layer *layer, int32_t row, int32_t *offsets, es_lanes *lanes) {
  const es_axis *x = &layer->window.x;
  const es_rows under = es_rows_under(&layer->window, row);
  const int32_t taps = layer->window.y.taps, reach = (x->outputs - 1) * x->stride + (x->taps - 1) * x->dilation + 1;
  int32_t rows = 0, above = 0;
  for (int32_t tap = 0; tap < taps; tap++) {
    const int32_t offset = es_row_offset(&under, tap);
    if (offset >= 0) {
      offsets[rows++] = offset;
    } else if (!rows) {
      above++;
    }
  }
  lanes->rows = rows;
  lanes->columns = es_min(x->size, reach - x->padding);
  lanes->inside = lanes->filters.patches + 2 * (x->padding * taps + above);
  if (rows < taps || lanes->columns < reach) {
    es_fill(lanes->filters.patches, (uint32_t)(layer->input_zero_point + 128) * 0x10001u, 4 * layer->plane);
  }
}

/* One row of any layer, a channel at a time. */
ES_FAST static void any_lanes(const es_depthwise_layer *layer, const es_lanes *lanes, const int8_t *input) {
  const es_filters *filters = &lanes->filters;
  const int32_t words = layer->words, runs = layer->runs, run_step = 2 * layer->window.x.dilation * lanes->taps;
  for (int32_t index = 0; index < filters->output_step; index++) {
    const int32_t channel = index / lanes->multiplier, half = channel >> 1 & 1, plane = (channel & 1) * lanes->plane;
    if (index % lanes->multiplier == 0 && lanes->channels % 4) {
      for (int32_t row = 0; row < lanes->rows; row++) {
        es_widen_bytes(input + lanes->offsets[row] + channel, lanes->channels, lanes->inside + plane + half + 2 * row,
                       2 * lanes->taps, lanes->columns);
      }
    } else if (index % (4 * lanes->multiplier) == 0) {
      es_widen_lanes(lanes, input + channel);
    }
    const int8_t *weights = filters->weights + index * runs * 4 * words;
    const es_half *patch = filters->patches + plane;
    for (int32_t pixel = 0; pixel < filters->pixels; pixel++, patch += filters->patch_step) {
      int32_t sum = es_lane_sum(weights, patch, half, words);
      for (int32_t run = 1; run < runs; run++) {
        sum = es_wrapping_add(sum, es_lane_sum(weights + run * 4 * words, patch + run * run_step, half, words));
      }
      filters->output[pixel * filters->output_step + index] = es_requantize(filters->channel + index, sum);
    }
  }
}

void es_depthwise(const es_depthwise_layer *layer, const int8_t *input, int8_t *output, void *scratch, int first,
                  int count) {
  const int32_t taps = layer->window.y.taps, width = layer->window.x.outputs;
  const int32_t filters = layer->window.channels * layer->multiplier;
  es_lanes lanes;
  lanes.filters.weights = layer->weights, lanes.filters.words = layer->words;
  lanes.filters.channel = layer->channels, lanes.filters.end = layer->channels + filters;
  lanes.filters.patches = (es_half *)scratch + 2 * taps, lanes.filters.patch_step = 2 * layer->window.x.stride * taps;
  lanes.filters.pixels = width, lanes.filters.output_step = filters;
  lanes.plane = layer->plane, lanes.multiplier = layer->multiplier, lanes.offsets = (int32_t *)scratch;
  lanes.taps = taps, lanes.channels = layer->window.channels;
  for (int32_t row = 0; row < count; row++) {
    start_row(layer, first + row, (int32_t *)scratch, &lanes);
    lanes.filters.output = output + row * width * filters;
    if (layer->lanes) {
      layer->lanes(&lanes, input);
    } else {
      any_lanes(layer, &lanes, input);
    }
  }
  es_limit(output, count * width * filters, layer->low, layer->high);
}
