/* UNIDIRECTIONAL_SEQUENCE_LSTM. The hidden and cell states carry on from one invocation to the next. */
#ifndef ES_LSTM_H
#define ES_LSTM_H

#include "es_float32.h"
#include "es_int16.h"
#include "es_sigmoid.h"

enum { ES_INPUT_GATE, ES_FORGET_GATE, ES_CELL_GATE, ES_OUTPUT_GATE, ES_GATES };

typedef struct {
  int32_t frames; /* Time steps times batches. */
  int32_t batches;
  int32_t run; /* Successive frames of one batch: 1 if time is the outer axis. */
  int32_t inputs, units;
} es_lstm_shape;

typedef struct {
  es_lstm_shape shape;
  int32_t element_bytes; /* Of the input, the output and the hidden state: 1 or 2. */
  int32_t input_zero, hidden_zero;
  es_int16_window direct[ES_GATES], recurrent[ES_GATES]; /* Dense layers that give Q3.12. Rows are whole words. */
  es_sigmoid_layer cell_curve;
  es_scale kept, added, shown; /* For the products of the forget, input and output gates. */
  int32_t cell_low, cell_high;
} es_lstm_layer;

/* `scratch` holds 8 * units + max(inputs, units) + 3 int16 values. */
void es_lstm(const es_lstm_layer *layer, const void *input, void *hidden, int16_t *cell, void *output, void *scratch);

typedef struct {
  es_lstm_shape shape;
  es_float_window direct, recurrent; /* Dense layers, each with the four gates' outputs one after another. */
  float cell_limit;
} es_lstm_float_layer;

/* `scratch` holds 8 * units floats. */
void es_lstm_float(const es_lstm_float_layer *layer, const float *input, float *hidden, float *cell, float *output,
                   void *scratch);

#endif
