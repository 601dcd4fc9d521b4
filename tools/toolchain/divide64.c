/* 64-bit division, which libgcc builds only inside GCC's own tree. This takes a step for each bit of the quotient, so
   it is slower than the real one: keep it out of measured code. */
#include <stdint.h>

static uint64_t divide(uint64_t dividend, uint64_t divisor, uint64_t *remainder) {
  if (!(dividend >> 32 | divisor >> 32) || !divisor) { /* Division by zero faults here, as it does on the chip. */
    *remainder = (uint32_t)dividend % (uint32_t)divisor;
    return (uint32_t)dividend / (uint32_t)divisor;
  }
  uint64_t quotient = 0;
  for (int bit = dividend ? __builtin_clzll(divisor) - __builtin_clzll(dividend) : -1; bit >= 0; bit--) {
    quotient <<= 1;
    if (dividend >= divisor << bit) {
      dividend -= divisor << bit;
      quotient |= 1;
    }
  }
  *remainder = dividend;
  return quotient;
}

static uint64_t magnitude(int64_t value) { return value < 0 ? 0 - (uint64_t)value : (uint64_t)value; }

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
  uint64_t remainder;
  return divide(dividend, divisor, &remainder);
}

uint64_t __umoddi3(uint64_t dividend, uint64_t divisor) {
  uint64_t remainder;
  divide(dividend, divisor, &remainder);
  return remainder;
}

int64_t __divdi3(int64_t dividend, int64_t divisor) {
  uint64_t quotient = __udivdi3(magnitude(dividend), magnitude(divisor));
  return (dividend < 0) != (divisor < 0) ? 0 - quotient : quotient;
}

int64_t __moddi3(int64_t dividend, int64_t divisor) {
  uint64_t remainder = __umoddi3(magnitude(dividend), magnitude(divisor));
  return dividend < 0 ? 0 - remainder : remainder;
}
