#include "sim.h"

enum { STDIN, STDOUT, STDERR };
enum { FAULT_STATUS = 99, WINDOWS = 8, PAINTED_WORDS = 8192, PAINT = 0x57acc0de, TIMER_INTERRUPT = 1 << 6 };

/* In sim_start.S. */
extern volatile uint32_t sim_traps;
void sim_two_instructions(void *);
void sim_three_instructions(void *); /* One of them traps. */

/* In sim.ld. */
extern void (*sim_constructors[])(void), (*sim_constructors_end[])(void);

int main(void);

static uint32_t cost_of_counting, cost_of_trap;

int sim_call(int request, int a, int b, int c) {
  register int a2 __asm__("a2") = request, a3 __asm__("a3") = a, a4 __asm__("a4") = b, a5 __asm__("a5") = c;
  /* Assemblers disagree on whether `simcall` has an operand. */
  __asm__ volatile(".byte 0x00, 0x51, 0x00" : "+a"(a2), "+a"(a3) : "a"(a4), "a"(a5) : "memory");
  return a2;
}

int sim_read(void *data, int bytes) {
  int done = 0, got;
  while (done < bytes && (got = sim_call(SIM_READ, STDIN, (int)data + done, bytes - done)) > 0) done += got;
  return done;
}

void sim_write(const void *data, int bytes) {
  for (int done = 0, put; done < bytes; done += put) {
    if ((put = sim_call(SIM_WRITE, STDOUT, (int)data + done, bytes - done)) <= 0) sim_exit(1);
  }
}

void sim_log(const char *text) {
  for (; *text; text++) sim_call(SIM_WRITE, STDERR, (int)text, 1);
}

void sim_exit(int status) {
  for (;;) sim_call(SIM_EXIT, status, 0, 0);
}

void sim_fail(const char *reason) {
  sim_log(reason);
  sim_log("\n");
  sim_exit(FAULT_STATUS);
}

static void log_number(const char *label, uint32_t number) {
  sim_log(label);
  for (int shift = 28; shift >= 0; shift -= 4) {
    sim_call(SIM_WRITE, STDERR, (int)&"0123456789abcdef"[number >> shift & 15], 1);
  }
}

void sim_exception(uint32_t cause, uint32_t at, uint32_t address) {
  log_number("exception ", cause);
  log_number(" at ", at);
  log_number(", address ", address);
  sim_fail("");
}

static inline uint32_t read_ticks(void) {
  uint32_t ticks;
  __asm__ volatile("rsr %0, ccount" : "=r"(ticks) : : "memory");
  return ticks;
}

/* A tick is 25 ns and an instruction 64 ns, so rounding gives the exact count. No product here overflows. */
static inline uint32_t to_instructions(uint32_t ticks) { return (ticks >> 6) * 25 + (((ticks & 63) * 25 + 32) >> 6); }

uint64_t sim_instructions(void) {
  static uint32_t last_ticks, last_traps;
  static uint64_t total;
  uint32_t ticks = read_ticks(), traps = sim_traps;
  total += to_instructions(ticks - last_ticks) - (traps - last_traps) * cost_of_trap;
  last_ticks = ticks;
  last_traps = traps;
  return total;
}

/* Calls deeply enough to push every caller's registers out to the stack, so that no count depends on who asks. */
__attribute__((noipa)) static void spill_windows(int depth) {
  if (depth) spill_windows(depth - 1);
  __asm__ volatile(""); /* Not a tail call. */
}

__attribute__((noipa)) SimCost sim_measure(void (*function)(void *), void *argument) {
  spill_windows(WINDOWS);
  volatile uint32_t *top; /* The four words under the stack pointer hold the caller's registers. */
  __asm__ volatile("mov %0, a1" : "=r"(top));
  volatile uint32_t *bottom = top - PAINTED_WORDS;
  for (volatile uint32_t *word = bottom; word < top - 4; word++) *word = PAINT;
  /* The timer's interrupt is never taken, but it shows as pending if the ticks come all the way round. */
  __asm__ volatile("wsr %0, ccompare0" : : "r"(read_ticks() - 1));

  uint32_t traps = sim_traps, start = read_ticks();
  function(argument);
  uint32_t ticks = read_ticks() - start;

  uint32_t pending;
  __asm__ volatile("rsr %0, interrupt" : "=r"(pending));
  if (pending & TIMER_INTERRUPT) sim_fail("it takes too many instructions to count (about a billion)");
  while (bottom < top - 4 && *bottom == PAINT) bottom++;
  return (SimCost){to_instructions(ticks) - cost_of_counting - (sim_traps - traps) * cost_of_trap,
                   (top - bottom) * sizeof *top};
}

void sim_start(void) {
  cost_of_counting = sim_measure(sim_two_instructions, 0).instructions - 2;
  cost_of_trap = sim_measure(sim_three_instructions, 0).instructions - 3;
  for (void (**constructor)(void) = sim_constructors; constructor < sim_constructors_end; constructor++) {
    (*constructor)();
  }
  sim_exit(main());
}
