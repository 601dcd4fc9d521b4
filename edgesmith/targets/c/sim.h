/* What the emulator offers to a program: the host's streams, and exact instruction counts. */
#ifndef SIM_H
#define SIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SIM_EXIT = 1, SIM_READ = 3, SIM_WRITE = 4, SIM_OPEN = 5, SIM_CLOSE = 6, SIM_SELECT_ONE = 29 };

typedef struct {
  uint32_t instructions; /* From the function's `entry` to its `retw`. */
  uint32_t stack_bytes;  /* The high-water mark, as FreeRTOS measures it. */
} SimCost;

/* A request to the host, with the arguments of the POSIX function of that name. */
int sim_call(int request, int a, int b, int c);

int sim_read(void *data, int bytes); /* From stdin. Returns fewer bytes only at its end. */
void sim_write(const void *data, int bytes);
void sim_log(const char *text); /* To stderr. */
__attribute__((noreturn)) void sim_exit(int status);
__attribute__((noreturn)) void sim_fail(const char *reason);

SimCost sim_measure(void (*function)(void *), void *argument);

/* Instructions since boot. Call it at least once in every 1.6 billion. */
uint64_t sim_instructions(void);

#ifdef __cplusplus
}
#endif

#endif
