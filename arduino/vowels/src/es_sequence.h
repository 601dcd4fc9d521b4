// Classifies a sequence one frame at a time, from your code or from lines of numbers in the Serial Monitor.
#pragma once

#include "es_sketch.h"

namespace edgesmith {

// Runs the model on one time step: a value for each channel, in the units of the training data.
void add_frame(const float *values);

// Gives the callback the class of the frames so far, and starts a new sequence.
void end_sequence();

namespace sequence {

// The generated files define this.
struct Data {
  const float *mean;   // [channels]
  const float *scale;  // [channels]
  float *frame;        // [channels]
  double *sums;        // [classes]
};
extern const Data data;

extern const Application application;

}  // namespace sequence
}  // namespace edgesmith
