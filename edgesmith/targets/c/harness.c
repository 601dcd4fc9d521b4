/* Runs a compiled model on requests from the standard input. Numbers are little-endian, and PROBE is defined as 0 or 1.

   Once, in:        u32 arena bytes, u32 inputs, u32 outputs, then u32 bytes for each input and output.
   Then, in:        u32 invocations; for each, u8 flags and the inputs.
   For each, out:   with PROBE, an Event and its data for every probe, then an Event whose node is -1;
                    a Usage, zero unless MEASURE was set; the outputs. */
#include "harness_port.h"

enum { RESET = 1, MEASURE = 2 };

typedef struct {
  int32_t node, tensor;
  uint32_t offset, bytes;
  uint64_t cost;
} Event;

void model_init(void *arena);
void *model_input(void *arena, int index);
void model_invoke(void *arena);
const void *model_output(void *arena, int index);

static uint64_t resumed, cost_of_clock;

void model_probe(int node, int tensor, const void *data, int offset, int bytes) {
  uint64_t cost = port_clock() - resumed;
  Event event = {node, tensor, offset, tensor < 0 ? 0 : bytes, cost > cost_of_clock ? cost - cost_of_clock : 0};
  port_write(&event, sizeof event);
  if (event.bytes) port_write(data, event.bytes);
  resumed = port_clock();
}

int main(void) {
  struct {
    uint32_t arena_bytes, inputs, outputs;
  } layout;
  port_start();
  port_read(&layout, sizeof layout);
  uint32_t *input_bytes = port_allocate(4 * (layout.inputs + layout.outputs));
  uint32_t *output_bytes = input_bytes + layout.inputs;
  port_read(input_bytes, 4 * (layout.inputs + layout.outputs));

  volatile uint8_t *memory = port_allocate(layout.arena_bytes);
  for (uint32_t i = 0; i < layout.arena_bytes; i++) memory[i] = 0xa5; /* A model may not count on a clear arena. */
  void *arena = (void *)memory;
  model_init(arena);
  resumed = port_clock();
  cost_of_clock = port_clock() - resumed;

  for (;;) {
    uint32_t invocations;
    port_read(&invocations, sizeof invocations);
    while (invocations--) {
      uint8_t flags;
      Usage usage = {0, 0};
      port_read(&flags, sizeof flags);
      if (flags & RESET) model_init(arena);
      for (uint32_t i = 0; i < layout.inputs; i++) port_read(model_input(arena, i), input_bytes[i]);
      if (PROBE) resumed = port_clock();
      if (flags & MEASURE) {
        usage = port_measure(model_invoke, arena);
      } else {
        model_invoke(arena);
      }
      if (PROBE) model_probe(-1, -1, 0, 0, 0);
      port_check(arena, layout.arena_bytes);
      port_write(&usage, sizeof usage);
      for (uint32_t i = 0; i < layout.outputs; i++) port_write(model_output(arena, i), output_bytes[i]);
    }
    port_flush();
  }
}
