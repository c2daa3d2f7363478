/* What a way of running some code is thought to cost, and choosing among several such ways. Fusion
 * and scheduling both list their legal candidates, estimate each, and call choose. */
#ifndef FRIT_LOWER_ESTIMATE_H
#define FRIT_LOWER_ESTIMATE_H

#include "lower/lower.h"

typedef struct estimate {
  double arithmetic; /* cycles in instructions, on one thread */
  double traffic;    /* cycles in waiting for memory, on one thread */
  double code;       /* instructions that LLVM has to generate */
  double items;      /* pieces that threads can share; 0 counts as 1 */
} estimate;

/* The time of one run. Code for a CPU must suit any number of threads, so there it is the geometric
 * mean of its time on one thread and on as many as the machine plans for. */
double estimate_cycles(const lower_machine *machine, estimate cost);

/* The cost of running one after the other. */
estimate estimate_both(const lower_machine *machine, estimate first, estimate second);

/* The position of the cheapest candidate, the first among equals, unless a test picks another. It
 * has the least cycles * (code.fixed + code) ^ code.weight: at a weight of 0.3, twice the code must
 * save a fifth of the time. */
size_t choose(const lower_options *options, const estimate *candidates, size_t count);

#endif
