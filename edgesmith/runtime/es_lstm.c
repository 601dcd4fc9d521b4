#include "es_lstm.h"

#include "es_element.h"

ES_INLINE int32_t saturate(int32_t value) { return es_clamp(value, INT16_MIN, INT16_MAX); }

/* Where a frame's batch keeps its state. */
static int32_t state_of(const es_lstm_shape *shape, int32_t frame) {
  return frame / shape->run % shape->batches * shape->units;
}

static ES_FAST void project(const es_int16_window *gates, const void *values, int32_t start, int32_t count,
                            int32_t bytes, int32_t zero, int16_t *centred, int16_t *sums) {
  for (int32_t i = 0; i < count; i++) centred[i] = (int16_t)(es_load(values, start + i, bytes) - zero);
  for (int32_t i = count; i < gates->shape.channels; i++) centred[i] = 0;
  for (int gate = 0; gate < ES_GATES; gate++) {
    es_conv_int16(gates + gate, centred, sums + gate * gates->shape.filters, 0, 1, 1);
  }
}

ES_FAST void es_lstm(const es_lstm_layer *layer, const void *input, void *hidden, int16_t *cell, void *output,
                     void *scratch) {
  const int32_t units = layer->shape.units, bytes = layer->element_bytes, high = bytes == 1 ? INT8_MAX : INT16_MAX;
  const uint16_t *table = layer->cell_curve.table;
  int16_t *direct = (int16_t *)scratch, *recurrent = direct + ES_GATES * units, *centred = recurrent + ES_GATES * units;
  for (int32_t frame = 0; frame < layer->shape.frames; frame++) {
    const int32_t state = state_of(&layer->shape, frame);
    project(layer->direct, input, frame * layer->shape.inputs, layer->shape.inputs, bytes, layer->input_zero, centred,
            direct);
    project(layer->recurrent, hidden, state, units, bytes, layer->hidden_zero, centred, recurrent);
    for (int32_t unit = 0; unit < units; unit++) {
      int32_t gates[ES_GATES];
#pragma GCC unroll 4
      for (int gate = 0; gate < ES_GATES; gate++) {
        const int32_t sum = saturate(direct[gate * units + unit] + recurrent[gate * units + unit]);
        gates[gate] = gate == ES_CELL_GATE ? es_tanh_of(table, 3 * sum) : es_logistic_of(table, 3 * sum);
      }
      const int32_t kept = saturate(es_rescale(gates[ES_FORGET_GATE] * cell[state + unit], layer->kept));
      const int32_t added = saturate(es_rescale(gates[ES_INPUT_GATE] * gates[ES_CELL_GATE], layer->added));
      cell[state + unit] = (int16_t)es_clamp(kept + added, layer->cell_low, layer->cell_high);
      int32_t shown =
          es_tanh_of(table, es_sigmoid_input(&layer->cell_curve, cell[state + unit])) * gates[ES_OUTPUT_GATE];
      shown = es_clamp(es_wrapping_add(es_rescale(shown, layer->shown), layer->hidden_zero), -high - 1, high);
      es_store(hidden, state + unit, bytes, shown);
      es_store(output, frame * units + unit, bytes, shown);
    }
  }
}

void es_lstm_float(const es_lstm_float_layer *layer, const float *input, float *hidden, float *cell, float *output,
                   void *scratch) {
  const int32_t units = layer->shape.units;
  float *direct = (float *)scratch, *recurrent = direct + ES_GATES * units;
  for (int32_t frame = 0; frame < layer->shape.frames; frame++) {
    const int32_t state = state_of(&layer->shape, frame);
    es_conv_float(&layer->direct, input + frame * layer->shape.inputs, direct, 0, 1, 1);
    es_conv_float(&layer->recurrent, hidden + state, recurrent, 0, 1, 1);
    for (int32_t unit = 0; unit < units; unit++) {
      float gates[ES_GATES], *memory = cell + state + unit;
      for (int gate = 0; gate < ES_GATES; gate++) {
        const float sum = direct[gate * units + unit] + recurrent[gate * units + unit];
        gates[gate] = gate == ES_CELL_GATE ? es_tanh(sum) : es_logistic(sum);
      }
      *memory = gates[ES_FORGET_GATE] * *memory + gates[ES_INPUT_GATE] * gates[ES_CELL_GATE];
      es_clamp_float(-layer->cell_limit, layer->cell_limit, memory, memory, 1);
      output[frame * units + unit] = hidden[state + unit] = es_tanh(*memory) * gates[ES_OUTPUT_GATE];
    }
  }
}
