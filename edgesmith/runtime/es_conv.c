#include "es_conv.h"

#include "es_loops.h"

/* Gives `count` runs of `size` halves the value that the input's zero point widens to. */
ES_FAST static void pad(es_half *to, int32_t to_step, int32_t count, int32_t size, int32_t zero_point) {
  if (to_step == size) size *= count, count = 1;
  if ((size | (int32_t)((uintptr_t)to >> 1)) & 1) {
    for (int32_t i = 0; i < size; i++) {
      for (int32_t run = 0; run < count; run++) to[run * to_step + i] = (int16_t)(zero_point + 128);
    }
    return;
  }
  for (int32_t run = 0; run < count; run++, to += to_step) {
    for (int32_t i = 0; i < size >> 1; i++) ((es_word *)to)[i] = (uint32_t)(zero_point + 128) * 0x10001u;
  }
}

typedef struct {
  int32_t count, from_step, to_step;
} loop;

/* Widens the rows under one output row, from tap `tap` on. Of the loops over pixels and over channels, the longer goes
 * inside. */
ES_FAST static void widen(const es_conv_layer *layer, const int8_t *input, int32_t row, int32_t tap, const loop *pixels,
                          es_half *to) {
  const int32_t depth = layer->depth, unit = depth & 3 ? 1 : 4;
  const es_rows rows = es_rows_under(&layer->window, row);
  loop inner = *pixels, outer = {depth / unit, unit, unit};
  if (inner.from_step == depth && inner.to_step == depth) outer.count *= inner.count, inner.count = 1;
  if (outer.count > inner.count) {
    const loop longer = outer;
    outer = inner, inner = longer;
  }
  for (to += tap * depth; tap < layer->window.y.taps; tap++, to += depth) {
    const int32_t offset = es_row_offset(&rows, tap);
    if (__builtin_expect(offset < 0, 0)) {
      pad(to, pixels->to_step, pixels->count, depth, layer->input_zero_point);
      continue;
    }
    int32_t line = 0;
    do {
      const int8_t *from = input + offset + line * outer.from_step;
      if (unit == 4) {
        es_widen_words(from, inner.from_step, to + line * outer.to_step, inner.to_step, 2, inner.count);
      } else {
        es_widen_bytes(from, inner.from_step, to + line * outer.to_step, inner.to_step, inner.count);
      }
    } while (++line < outer.count);
  }
}

/* Fills the strip for `rows` by `columns` output pixels, from (row, column) on. */
ES_INLINE void gather(const es_conv_layer *layer, const int8_t *input, es_half *strip, int32_t row, int32_t rows,
                      int32_t column, int32_t columns) {
  const es_axis *x = &layer->window.x;
  const int32_t shares = layer->shares_columns, channels = layer->window.channels;
  const int32_t count = shares ? (columns - 1) * x->stride + x->taps : columns, step = shares ? 1 : x->stride;
  for (int32_t phase = 0; phase < (shares ? 1 : x->taps); phase++) {
    /* Of the `count` pixels from `left` on, those from `start` to `end` are inside the image. */
    const int32_t left = column * x->stride - x->padding + phase * x->dilation;
    const int32_t start = es_clamp((step - 1 - left) / step, 0, count);
    const int32_t end = es_clamp((x->size - left + step - 1) / step, start, count);
    const loop pixels = {end - start, step * channels, shares ? layer->column : layer->patch_step};
    for (int32_t r = 0; r < rows; r++) {
      es_half *to = strip + r * columns * layer->patch_step + phase * layer->column;
      if (start) pad(to, pixels.to_step, start, layer->column, layer->input_zero_point);
      if (end < count) {
        pad(to + end * pixels.to_step, pixels.to_step, count - end, layer->column, layer->input_zero_point);
      }
      if (start < end) {
        widen(layer, input + (left + start * step) * channels, row + r, r ? layer->shared_rows : 0, &pixels,
              to + start * pixels.to_step);
      }
    }
  }
}

/* Takes `count` filters along the strip, and returns the next filter's weights. */
ES_FAST static const int8_t *apply(const int8_t *weights, int32_t words, const es_channel *channel, int32_t count,
                                   const es_pixels *pixels, int8_t *output, es_half *filter) {
  const int32_t length = pixels->count, step = pixels->output_step;
  for (const es_channel *end = channel + count; channel != end;) {
    int32_t done = 1;
    if (channel->kind == ES_CONSTANT) {
      const int8_t value = (int8_t)channel->rounding;
      for (int32_t pixel = 0; pixel < length; pixel++) output[pixel * step] = value;
      channel++, output++;
      continue;
    }
    if (__builtin_expect(channel->kind == ES_GENERAL, 0)) {
      es_widen_filter(weights, filter, words);
      for (int32_t pixel = 0; pixel < length; pixel++) {
        const es_half *patch = pixels->patches + pixel * pixels->patch_step;
        output[pixel * step] = es_requantize(channel, es_filter_sum(filter, patch, words));
      }
    } else {
      done = es_filter_run(weights, words, channel, (int32_t)(end - channel), pixels, output, filter);
    }
    weights += 4 * words * done, channel += done, output += done;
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
