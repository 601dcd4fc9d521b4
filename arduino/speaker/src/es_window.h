/* A window that slides over images laid out [batch][y][x][channel]. */
#ifndef ES_WINDOW_H
#define ES_WINDOW_H

#include <stddef.h>

#include "es_math.h"

typedef struct {
  int32_t size, outputs, taps, stride, dilation, padding;
} es_axis;

/* Rows are counted through all the batches. Row y of the input is stored at y % ring. */
typedef struct {
  es_axis y, x;
  int32_t channels, ring;
} es_window;

/* Where the input row under one tap of an output row starts, or -1 in the padding. */
ES_INLINE int32_t es_row_offset(const es_window *window, int32_t row, int32_t tap) {
  const es_axis *y = &window->y;
  const int32_t batch = row / y->outputs;
  const int32_t at = (row - batch * y->outputs) * y->stride - y->padding + tap * y->dilation;
  if (at < 0 || at >= y->size) return -1;
  return (batch * y->size + at) % window->ring * window->x.size * window->channels;
}

#endif
