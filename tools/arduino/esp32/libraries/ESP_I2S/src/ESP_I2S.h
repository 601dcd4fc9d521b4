// An INMP441 wired to SCK 26, WS 25 and SD 33. It plays left.raw or right.raw, as int32 samples, in that slot.
// Any other pin or slot reads zeros. The driver keeps six buffers of 240 samples, and overwrites the oldest.
#pragma once

#include "Arduino.h"

enum i2s_mode_t { I2S_MODE_STD };
enum i2s_data_bit_width_t { I2S_DATA_BIT_WIDTH_32BIT = 32 };
enum i2s_slot_mode_t { I2S_SLOT_MODE_MONO = 1 };
enum i2s_std_slot_mask_t { I2S_STD_SLOT_LEFT = 1, I2S_STD_SLOT_RIGHT = 2 };

class I2SClass {
 public:
  void setPins(int8_t bclk, int8_t ws, int8_t dout, int8_t din = -1, int8_t mclk = -1);
  bool begin(i2s_mode_t mode, uint32_t rate, i2s_data_bit_width_t bits, i2s_slot_mode_t slots, int8_t slot_mask = -1);
  size_t readBytes(char *buffer, size_t size);

 private:
  bool take(int32_t *samples, uint32_t count);

  bool pins_exist_ = false, audible_ = false;
  int file_ = -1;
  uint64_t started_at_ = 0, sample_ns_ = 0, position_ = 0;
};
