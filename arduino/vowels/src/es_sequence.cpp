#include "es_sequence.h"

#include <Arduino.h>
#include <stdlib.h>

namespace edgesmith {
namespace {

using sequence::data;

uint32_t frames;
uint32_t microseconds;

char word_so_far[32];
size_t word_size;
uint32_t values_in_line;
bool bad_line, bad_sequence, after_return;

const Tensor &frame_tensor() { return engine.engine()->format->inputs[0]; }
const Tensor &score_tensor() { return engine.engine()->format->outputs[0]; }

void begin(const Settings &settings) {
  if (!engine.engine() || !settings.serial_input) return;
  Serial.print("Send one frame a line (");
  Serial.print(frame_tensor().count);
  Serial.println(" numbers), then an empty line.");
}

void restart() {
  frames = microseconds = word_size = values_in_line = 0;
  bad_line = bad_sequence = false;
}

void end_word() {
  if (word_size == 0) return;
  word_so_far[word_size] = '\0';
  char *end;
  const float value = strtof(word_so_far, &end);
  bad_line |= end != word_so_far + word_size || !(value - value == 0);
  if (values_in_line < frame_tensor().count) data.frame[values_in_line] = value;
  values_in_line++;
  word_size = 0;
}

void end_line() {
  if (values_in_line == 0) return bad_sequence ? reset() : end_sequence();
  if (!bad_line && values_in_line == frame_tensor().count) {
    add_frame(data.frame);
  } else if (!bad_sequence) {
    bad_sequence = true;
    Serial.print("Line ");
    Serial.print(frames + 1);
    Serial.print(" does not hold ");
    Serial.print(frame_tensor().count);
    Serial.println(" numbers. Send an empty line, then the sequence again.");
  }
  values_in_line = 0;
  bad_line = false;
}

void text(char character) {
  const bool second_half_of_line_end = after_return && character == '\n';
  after_return = character == '\r';
  if (character == '\r' || character == '\n') {
    end_word();
    if (!second_half_of_line_end) end_line();
  } else if (character == ',' || character == ';' || character == ' ' || character == '\t') {
    end_word();
  } else if (word_size + 1 < sizeof word_so_far) {
    word_so_far[word_size++] = character;
  } else {
    bad_line = true;
  }
}

}  // namespace

const Application sequence::application = {begin, nullptr, restart, nullptr, text};

void add_frame(const float *values) {
  if (!ready()) return;
  const Tensor &frame = frame_tensor(), &scores = score_tensor();
  for (uint32_t c = 0; c < frame.count; c++) {
    const float value = (values[c] - data.mean[c]) / data.scale[c] / frame.scale;
    frame.set(input(), c, frame.type == Type::kFloat32 ? value : roundf(value) + frame.zero_point);
  }
  invoke();
  for (uint32_t c = 0; c < scores.count; c++) data.sums[c] = (frames ? data.sums[c] : 0) + scores.get(output(), c);
  frames++;
  microseconds += engine.microseconds();
}

void end_sequence() {
  if (!ready() || frames == 0) return;
  const Tensor &scores = score_tensor();
  uint32_t best = 0;
  for (uint32_t c = 1; c < scores.count; c++) {
    if (data.sums[c] > data.sums[best]) best = c;
  }
  float total = 0;  // The score is the softmax of the frames' mean.
  for (uint32_t c = 0; c < scores.count; c++) total += expf((data.sums[c] - data.sums[best]) * scores.scale / frames);
  const uint32_t spent = microseconds;
  reset();
  announce(best, 1 / total, spent);
}

}  // namespace edgesmith
