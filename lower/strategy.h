/* The names of the strategies. */
#ifndef FRIT_LOWER_STRATEGY_H
#define FRIT_LOWER_STRATEGY_H

#include <stdbool.h>

typedef enum strategy {
#define STRATEGY(name, words) BY_##name,
#include "lower/strategies.def"
#undef STRATEGY
  STRATEGY_COUNT
} strategy;

__extension__ typedef unsigned __int128 strategy_set;
_Static_assert(STRATEGY_COUNT <= 128, "a set has a bit for each strategy");

static inline strategy_set strategy_bit(strategy one) { return (strategy_set)1 << one; }

static inline const char *strategy_name(strategy one) {
  static const char *const names[] = {
#define STRATEGY(name, words) words,
#include "lower/strategies.def"
#undef STRATEGY
  };
  return names[one];
}

static inline bool is_streamed(strategy traffic) {
  return traffic == BY_STREAMED || traffic == BY_STREAMED_LINES || traffic == BY_STREAMED_RUN;
}

#endif
