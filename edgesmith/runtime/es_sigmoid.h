/* The logistic function and tanh of int16, in Q0.15. Both come from one table of the logistic function. */
#ifndef ES_SIGMOID_H
#define ES_SIGMOID_H

#include "es_math.h"

typedef struct {
  const uint16_t *table;     /* 65536 / (1 + exp(-x)) for 256 values of x, from 0 in steps of 1/24. */
  int32_t multiplier, shift; /* value * multiplier / 2^shift is x * 3 * 4096. */
} es_sigmoid_layer;

int32_t es_logistic_of(const es_sigmoid_layer *layer, int32_t value);
int32_t es_tanh_of(const es_sigmoid_layer *layer, int32_t value);

void es_logistic_int16(const es_sigmoid_layer *layer, const int16_t *input, int16_t *output, int count);
void es_tanh_int16(const es_sigmoid_layer *layer, const int16_t *input, int16_t *output, int count);

#endif
