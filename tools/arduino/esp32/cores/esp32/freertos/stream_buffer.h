// Stream buffers that never wait.
#pragma once

#include <stdlib.h>

#include "FreeRTOS.h"

struct StreamBufferDef_t {
  size_t capacity, start, count;
  uint8_t *bytes() { return reinterpret_cast<uint8_t *>(this + 1); }
};
typedef StreamBufferDef_t *StreamBufferHandle_t;

inline StreamBufferHandle_t xStreamBufferCreate(size_t capacity, size_t) {
  const auto buffer = static_cast<StreamBufferHandle_t>(malloc(sizeof(StreamBufferDef_t) + capacity));
  if (buffer) *buffer = {capacity, 0, 0};
  return buffer;
}

inline size_t xStreamBufferSpacesAvailable(StreamBufferHandle_t buffer) { return buffer->capacity - buffer->count; }

inline size_t xStreamBufferSend(StreamBufferHandle_t buffer, const void *data, size_t size, TickType_t) {
  size_t done = 0;
  for (; done < size && buffer->count < buffer->capacity; done++) {
    buffer->bytes()[(buffer->start + buffer->count++) % buffer->capacity] = static_cast<const uint8_t *>(data)[done];
  }
  return done;
}

inline size_t xStreamBufferReceive(StreamBufferHandle_t buffer, void *data, size_t size, TickType_t) {
  size_t done = 0;
  for (; done < size && buffer->count > 0; done++, buffer->count--) {
    static_cast<uint8_t *>(data)[done] = buffer->bytes()[buffer->start];
    buffer->start = (buffer->start + 1) % buffer->capacity;
  }
  return done;
}
