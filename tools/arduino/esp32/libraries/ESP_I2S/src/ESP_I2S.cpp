#include "ESP_I2S.h"

#include "standin.h"

namespace {
constexpr uint32_t kBufferSamples = 240, kFullBuffers = 5;
}

void I2SClass::setPins(int8_t bclk, int8_t ws, int8_t, int8_t din, int8_t) {
  pins_exist_ = bclk >= 0 && bclk < 34 && ws >= 0 && ws < 34 && din >= 0 && din < 40;  // 34 to 39 only read.
  audible_ = bclk == 26 && ws == 25 && din == 33;
}

bool I2SClass::begin(i2s_mode_t, uint32_t rate, i2s_data_bit_width_t, i2s_slot_mode_t, int8_t slot_mask) {
  if (!pins_exist_) return false;
  const bool right = slot_mask == I2S_STD_SLOT_RIGHT;
  file_ = machine::open(right ? "right.raw" : "left.raw");
  if (file_ < 0) {
    file_ = machine::open(right ? "left.raw" : "right.raw");
    audible_ = false;
  }
  standin::microphone_playing = file_ >= 0;
  started_at_ = standin::now();
  sample_ns_ = 1000000000 / rate;
  return true;
}

bool I2SClass::take(int32_t *samples, uint32_t count) {
  const int bytes = count * sizeof *samples;
  if (standin::microphone_playing) standin::microphone_playing = machine::read(file_, samples, bytes) == bytes;
  if (!standin::microphone_playing || !audible_) memset(samples, 0, bytes);
  position_ += count;
  return standin::microphone_playing || !standin::serial_closed;
}

size_t I2SClass::readBytes(char *buffer, size_t size) {
  if (sample_ns_ == 0) return 0;
  const uint64_t buffer_ns = kBufferSamples * sample_ns_;
  // A task has a core of its own here, so it is never late.
  while (!standin::in_task && standin::now() - started_at_ >= position_ * sample_ns_ + (kFullBuffers + 1) * buffer_ns) {
    int32_t overwritten[kBufferSamples];
    take(overwritten, kBufferSamples);
  }
  const uint32_t count = size / sizeof(int32_t);
  standin::wait_until(started_at_ + (position_ + count + kBufferSamples - 1) / kBufferSamples * buffer_ns);
  return take(reinterpret_cast<int32_t *>(buffer), count) ? size : 0;
}
