/* What harness.c needs from the machine that it runs on. */
#ifndef HARNESS_PORT_H
#define HARNESS_PORT_H

#include <stdint.h>

typedef struct {
  uint64_t cost; /* In the units of port_clock. */
  uint64_t stack_bytes;
} Usage;

void port_start(void);
void port_read(void *data, uint32_t bytes); /* Exits at the end of the input. */
void port_write(const void *data, uint32_t bytes);
void port_flush(void);
void *port_allocate(uint32_t bytes);                 /* Aligned to 16 bytes, and never freed. */
void port_check(const void *memory, uint32_t bytes); /* Fails if anything has written just outside an allocation. */
uint64_t port_clock(void);
Usage port_measure(void (*function)(void *), void *argument);

#endif
