#include "es_conv.h"

#include "es_loops.h"

/* Widens `count` pixels of `depth` channels. The longer of the two loops goes inside. */
ES_FAST static void widen(const int8_t *from, int32_t from_step, es_half *to, int32_t to_step, int32_t count,
                          int32_t depth) {
  const int32_t unit = depth & 3 ? 1 : 4;
  int32_t lines = depth / unit, line_from = unit, line_to = unit;
  if (from_step == depth && to_step == depth) lines *= count, count = 1;
  if (lines > count) {
    const int32_t pixels = count;
    line_from = from_step, line_to = to_step, from_step = to_step = unit;
    count = lines, lines = pixels;
  }
  for (int32_t line = 0; line < lines; line++) {
    if (unit == 4) {
      es_widen_words(from + line * line_from, from_step, to + line * line_to, to_step, 2, count);
    } else {
      es_widen_bytes(from + line * line_from, from_step, to + line * line_to, to_step, count);
    }
  }
}

ES_FAST static void pad(es_half *to, int32_t to_step, int32_t count, int32_t depth, int32_t value) {
  for (int32_t pixel = 0; pixel < count; pixel++, to += to_step) {
    if (depth & 3) {
      for (int32_t i = 0; i < depth; i++) to[i] = (int16_t)value;
    } else {
      for (int32_t i = 0; i < depth; i += 4) *(es_word *)(to + i) = *(es_word *)(to + i + 2) = value * 0x10001;
    }
  }
}

/* Fills the strip for `rows` by `columns` output pixels, from (row, column) on. */
ES_FAST static void gather(const es_conv_layer *layer, const int8_t *input, es_half *strip, int32_t row, int32_t rows,
                           int32_t column, int32_t columns) {
  const es_axis *x = &layer->window.x;
  const int32_t shares = layer->shares_columns, depth = layer->depth, value = layer->input_zero_point + 128;
  const int32_t count = shares ? (columns - 1) * x->stride + x->taps : columns, step = shares ? 1 : x->stride;
  const int32_t to_step = shares ? layer->column : layer->patch_step;
  for (int32_t phase = 0; phase < (shares ? 1 : x->taps); phase++) {
    /* Of the `count` pixels from `left` on, those from `start` to `end` are inside the image. */
    const int32_t left = column * x->stride - x->padding + phase * x->dilation;
    const int32_t start = es_clamp((step - 1 - left) / step, 0, count);
    const int32_t end = es_clamp((x->size - left + step - 1) / step, start, count);
    for (int32_t r = 0; r < rows; r++) {
      for (int32_t tap = r ? layer->shared_rows : 0; tap < layer->window.y.taps; tap++) {
        es_half *to = strip + r * columns * layer->patch_step + phase * layer->column + tap * depth;
        const int32_t offset = es_row_offset(&layer->window, row + r, tap), channels = layer->window.channels;
        if (offset < 0 || start == end) {
          pad(to, to_step, count, depth, value);
          continue;
        }
        if (start) pad(to, to_step, start, depth, value);
        widen(input + offset + (left + start * step) * channels, step * channels, to + start * to_step, to_step,
              end - start, depth);
        if (end < count) pad(to + end * to_step, to_step, count - end, depth, value);
      }
    }
  }
}

ES_FAST static void general_pixels(const es_half *filter, int32_t words, const es_channel *channel,
                                   const es_pixels *pixels, int8_t *output) {
  for (int32_t pixel = 0; pixel < pixels->count; pixel++) {
    const int32_t sum = es_filter_sum(filter, pixels->patches + pixel * pixels->patch_step, words);
    output[pixel * pixels->output_step] = es_requantize(channel, sum);
  }
}

/* Takes `count` filters along the strip, and returns the next filter's weights. */
ES_FAST static const int8_t *apply(const int8_t *weights, int32_t words, const es_channel *channel, int32_t count,
                                   const es_pixels *shared, int8_t *output, es_half *filter) {
  const es_pixels pixels = *shared;
  for (const es_channel *end = channel + count; channel != end; channel++, output++) {
    if (channel->kind == ES_CONSTANT) {
      const int8_t value = (int8_t)channel->rounding;
      for (int32_t pixel = 0; pixel < pixels.count; pixel++) output[pixel * pixels.output_step] = value;
      continue;
    }
    es_widen_filter(weights, filter, words);
    weights += 4 * words;
    if (__builtin_expect(channel->kind == ES_GENERAL, 0)) {
      general_pixels(filter, words, channel, shared, output);
    } else {
      es_filter_pixels(filter, words, channel, &pixels, output);
    }
  }
  return weights;
}

ES_FAST void es_conv(const es_conv_layer *layer, const int8_t *input, int8_t *output, void *scratch, int first,
                     int count) {
  es_half *strip = (es_half *)scratch;
  const int32_t width = layer->window.x.outputs, filters = layer->filters;
  const int32_t group = filters / (layer->window.channels / layer->depth);
  const int8_t *weights = layer->weights, *next = weights;
  for (int32_t filter = 0, block; filter < filters; filter += block, weights = next) {
    block = es_min(layer->block, group - filter % group);
    for (int32_t row = 0; row < count; row += layer->tile_rows) {
      for (int32_t column = 0; column < width; column += layer->tile_columns) {
        const int32_t rows = es_min(layer->tile_rows, count - row),
                      columns = es_min(layer->tile_columns, width - column);
        const es_pixels pixels = {strip, layer->patch_step, rows * columns, filters};
        gather(layer, input + filter / group * layer->depth, strip, first + row, rows, column, columns);
        next = apply(weights, layer->words, layer->channels + filter, block, &pixels,
                     output + (row * width + column) * filters + filter, strip + layer->strip);
      }
    }
  }
  es_limit(output, count * width * filters, layer->low, layer->high);
}
