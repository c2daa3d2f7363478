/* The operations from which extents are computed, for the compiler and the runtime alike. */
#ifndef FRIT_RUNTIME_FORMULA_H
#define FRIT_RUNTIME_FORMULA_H

#include <stdbool.h>
#include <stdint.h>

/* Part of the ABI: add only at the end. */
typedef enum rt_operation {
  RT_NUMBER,
  RT_DIMENSION,
  RT_SUM,
  RT_PRODUCT,
  RT_QUOTIENT, /* rounded down, and 0 unless the divisor is positive */
  RT_MINIMUM,
  RT_MAXIMUM
} rt_operation;

/* Stands for any result this far from 0 or further, and stays so in later operations. */
#define RT_TOO_LARGE (INT64_C(1) << 62)

static inline int64_t rt_saturated(int64_t x) {
  return x > RT_TOO_LARGE ? RT_TOO_LARGE : x < -RT_TOO_LARGE ? -RT_TOO_LARGE : x;
}

static inline bool rt_is_too_large(int64_t x) { return x >= RT_TOO_LARGE || x <= -RT_TOO_LARGE; }

/* For the operations with two operands. */
static inline int64_t rt_apply(rt_operation operation, int64_t a, int64_t b) {
  int64_t product = 0;
  switch (operation) {
  case RT_SUM: return rt_is_too_large(a) ? a : rt_is_too_large(b) ? b : rt_saturated(a + b);
  case RT_PRODUCT:
    if (!__builtin_mul_overflow(a, b, &product)) return rt_saturated(product);
    return (a < 0) == (b < 0) ? RT_TOO_LARGE : -RT_TOO_LARGE;
  case RT_QUOTIENT: return b <= 0 ? 0 : rt_is_too_large(a) ? a : a / b - (a % b < 0);
  case RT_MINIMUM: return a < b ? a : b;
  default: return a > b ? a : b;
  }
}

#endif
