/* The parts of the C and C++ libraries that depend on an operating system. A program may define its own instead. */
#include <stddef.h>

#include "sim.h"

#define REPLACEABLE __attribute__((weak))

extern char sim_heap[]; /* In sim.ld. */

REPLACEABLE void exit(int status) { sim_exit(status); }

REPLACEABLE void abort(void) { sim_fail("it called abort"); }

REPLACEABLE void __assert_func(const char *file, int line, const char *function, const char *expression) {
  sim_log("an assertion failed in ");
  sim_log(file);
  sim_log(": ");
  sim_fail(expression);
}

REPLACEABLE uint32_t __stack_chk_guard = 0x5eed5eed;

REPLACEABLE void __stack_chk_fail(void) { sim_fail("a function overran a buffer on its stack"); }

REPLACEABLE int *__errno(void) {
  static int number;
  return &number;
}

/* Memory is never used twice, so it is always clear. */
static void *allocate(size_t bytes) {
  static char *next = sim_heap;
  void *memory = next;
  next += (bytes + 15) & ~15u;
  return memory;
}

REPLACEABLE void *malloc(size_t bytes) { return allocate(bytes); }
REPLACEABLE void *calloc(size_t count, size_t bytes) { return allocate(count * bytes); }
REPLACEABLE void free(void *memory) {}

/* Newlib's conversions between numbers and text call these. */
REPLACEABLE void *_malloc_r(void *thread, size_t bytes) { return allocate(bytes); }
REPLACEABLE void *_calloc_r(void *thread, size_t count, size_t bytes) { return allocate(count * bytes); }
REPLACEABLE void *_realloc_r(void *thread, void *memory, size_t bytes) { return NULL; }
REPLACEABLE void _free_r(void *thread, void *memory) {}

/* A program that has started never runs its destructors. */
REPLACEABLE void *__dso_handle;
REPLACEABLE int atexit(void (*function)(void)) { return 0; }
REPLACEABLE int __cxa_atexit(void (*function)(void *), void *argument, void *library) { return 0; }
REPLACEABLE void __cxa_pure_virtual(void) { sim_fail("it called a pure virtual function"); }
