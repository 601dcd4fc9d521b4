// The board's end of the serial link to `edgesmith run`, `bench`, `predict` and `record`.
//
// A frame is a kind, a 16-bit number, a payload and a CRC-32, little-endian, between SLIP delimiters. Text may flow
// between frames. The computer sends one request at a time, and repeats it until the reply arrives.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace edgesmith {
namespace link {

constexpr uint8_t kVersion = 1;
constexpr size_t kMaxPayload = 1024;

enum Kind : uint8_t {
  kHello = 1,
  kBye,
  kReset,
  kWrite,
  kInvoke,
  kRead,
  kMeasure,
  kAudio,
  kAudioEnd,
  kRecord,
  kDone = 0x80,
  kFailed,
  kNoSession,
  kSamples,
};

struct Request {
  uint8_t kind;
  const uint8_t *data;
  size_t size;

  bool take(uint32_t *number);  // From the front of the payload.
};

struct Handlers {
  const char *(*request)(Request &request);  // Returns why it failed, or null.
  void (*text)(char character);              // What someone types in the Serial Monitor.
  void (*session_ended)();
};

void begin();
void update(const Handlers &handlers);
bool in_session();

// Each adds to the reply to the current request, and returns false if it does not fit.
bool reply(const void *data, size_t size);
bool reply(uint32_t number);
bool reply(const char *text);

// Sends a frame that answers no request, and keeps the session alive.
void push(Kind kind, const uint8_t *data, size_t size);

}  // namespace link
}  // namespace edgesmith
