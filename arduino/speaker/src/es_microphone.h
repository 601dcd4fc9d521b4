// An INMP441 on I2S. It reports a dead microphone and lost audio on the serial port.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "es_sketch.h"

namespace edgesmith {
namespace microphone {

constexpr size_t kBlock = 120;  // Samples in one read: half of one of the driver's buffers.

// `pause_ms` is the longest that the sketch will go without reading. Returns why it failed, or null.
const char *begin(const Settings &settings, uint32_t sample_rate, uint32_t pause_ms);

// Returns how many samples it read, at most kBlock. Each is the top 24 bits of an int32.
size_t read(int32_t *samples);

// Drops what was heard while no one was reading.
void catch_up();

}  // namespace microphone
}  // namespace edgesmith
