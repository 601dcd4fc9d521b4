#include "es_microphone.h"

#include <Arduino.h>

// Not __has_include: arduino-cli finds a library only when something includes it.
#if defined(ESP_ARDUINO_VERSION_MAJOR) && ESP_ARDUINO_VERSION_MAJOR < 3

namespace edgesmith {
namespace microphone {

const char *begin(const Settings &, uint32_t, uint32_t) { return "it needs version 3 of the ESP32 core"; }
size_t read(int32_t *) { return 0; }
void catch_up() {}

}  // namespace microphone
}  // namespace edgesmith

#else

#include <ESP_I2S.h>
#include <freertos/FreeRTOS.h>
#include <freertos/stream_buffer.h>
#include <freertos/task.h>

namespace edgesmith {
namespace microphone {
namespace {

constexpr size_t kBlockBytes = kBlock * sizeof(int32_t);
constexpr uint32_t kDriverSamples = 5 * 240;  // It has six buffers, and is always filling one.
constexpr uint32_t kReaderStackBytes = 3072;
constexpr uint32_t kReminderSeconds = 10;

I2SClass i2s;
uint32_t rate;
bool right_slot;

// If the sketch pauses for longer than the driver can wait, a task of its own moves the audio to this queue.
StreamBufferHandle_t queue;
uint32_t capacity = kDriverSamples;
volatile bool lost;

uint32_t stale_samples;
uint32_t read_at;
uint32_t flat_samples;
int32_t previous_sample;

void reader(void *) {
  for (;;) {
    int32_t block[kBlock];
    if (i2s.readBytes(reinterpret_cast<char *>(block), kBlockBytes) != kBlockBytes) {
      delay(1);
    } else if (xStreamBufferSpacesAvailable(queue) < kBlockBytes) {
      lost = true;
    } else {
      xStreamBufferSend(queue, block, kBlockBytes, 0);
    }
  }
}

size_t fetch(int32_t *samples) {
  if (queue) return xStreamBufferReceive(queue, samples, kBlockBytes, 0) / sizeof *samples;
  if (millis() - read_at > kDriverSamples * 1000 / rate) lost = true;
  const size_t count = i2s.readBytes(reinterpret_cast<char *>(samples), kBlockBytes) / sizeof *samples;
  read_at = millis();
  return count;
}

// Even in a silent room a working microphone hisses. A data line that nothing drives stays low or high.
void watch(const int32_t *samples, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (samples[i] != previous_sample && samples[i] >> 8 != 0 && samples[i] >> 8 != -1) {
      previous_sample = samples[i];
      flat_samples = 0;
      return;
    }
  }
  const uint32_t before = flat_samples;
  flat_samples = (flat_samples + count) % (kReminderSeconds * rate);
  if (before >= rate || flat_samples < rate) return;
  Serial.print("The microphone is silent. Check its wires against settings.h, and that its L/R pin goes to ");
  Serial.println(right_slot ? "3V3, or set ES_SLOT to ES_LEFT." : "GND, or set ES_SLOT to ES_RIGHT.");
}

}  // namespace

const char *begin(const Settings &settings, uint32_t sample_rate, uint32_t pause_ms) {
  rate = sample_rate;
  right_slot = settings.right_slot;
  i2s.setPins(settings.pin_sck, settings.pin_ws, -1, settings.pin_sd);
  if (!i2s.begin(I2S_MODE_STD, rate, I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_MONO,
                 right_slot ? I2S_STD_SLOT_RIGHT : I2S_STD_SLOT_LEFT)) {
    return "I2S did not start. Check the pins in settings.h";
  }
  const uint32_t needed = pause_ms * (rate / 1000) * 3 / 2;
  if (needed > kDriverSamples) {
    capacity = needed + kDriverSamples / 2;
    queue = xStreamBufferCreate(capacity * sizeof(int32_t), 1);
    if (!queue || xTaskCreate(reader, "microphone", kReaderStackBytes, nullptr, 5, nullptr) != pdPASS) {
      return "there is not enough free RAM to hold audio while the model and on_result run. Lower ES_CALLBACK_MS";
    }
  }
  read_at = millis();
  return nullptr;
}

size_t read(int32_t *samples) {
  const size_t count = fetch(samples);
  if (stale_samples > 0) {
    stale_samples -= count < stale_samples ? count : stale_samples;
    lost = false;
    return 0;
  }
  if (lost) {
    Serial.println("Some audio was lost while the sketch was busy. Raise ES_CALLBACK_MS in settings.h.");
    lost = false;
  }
  watch(samples, count);
  return count;
}

void catch_up() { stale_samples = capacity + 2 * kBlock; }

}  // namespace microphone
}  // namespace edgesmith

#endif
