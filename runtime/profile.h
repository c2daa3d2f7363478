/* Adding up the time of each kernel. */
#ifndef FRIT_RUNTIME_PROFILE_H
#define FRIT_RUNTIME_PROFILE_H

#include "runtime/abi.h"
#include "runtime/memory.h"

typedef struct rt_profile rt_profile;

/* NULL when out of memory. */
rt_profile *rt_profile_new(rt_arena *arena);
void rt_profile_release(rt_profile *profile);

/* For the kernel that one run is in. */
typedef struct rt_stopwatch {
  rt_profile *profile;
  double start;
  int threads;
} rt_stopwatch;

void rt_lap(const rt_services *services, const char *name, const char *sources, double bytes,
            double flops);

#endif
