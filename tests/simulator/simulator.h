/* A GPU for tests. It takes the place of NVIDIA's driver, and runs the LLVM IR from which frit
 * would have made PTX, one thread at a time and in a shuffled order. libdevice's functions become
 * the C library's.
 *
 * As on a real GPU, a fault in a kernel is reported by the next call that waits: an access outside
 * an allocation, an odd address, or a barrier that some threads skip. Loading fails on any
 * instruction that is not in instructions.def. */
#ifndef FRIT_TESTS_SIMULATOR_SIMULATOR_H
#define FRIT_TESTS_SIMULATOR_SIMULATOR_H

#include "runtime/cuda/driver.h"

/* Tests may change any of this between calls. */
typedef struct simulator {
  int gpus, architecture;
  size_t free_bytes;
  int64_t failing_call; /* the one of `calls` that is to fail, counted from 1; 0 for none */
  bool counts_accesses;

  int64_t calls, launches, waits, allocations; /* the last are those not yet freed */
  int64_t copies;                              /* of any kind */
  CUstream last_stream;
  /* Transactions of 32 bytes with global memory, the bytes that threads wanted of those, and the
   * extra cycles that shared memory took for threads that met at a bank. */
  int64_t sectors, used_bytes, bank_conflicts;
} simulator;

extern simulator sim;
extern const rt_cuda_driver sim_driver;

/* From here on, frit's GPU is a new simulated one. */
void sim_start(void);

/* The same, unless the environment has FRIT_TEST_REAL_GPU, or the simulator is running already. */
void sim_start_unless_real(void);

#endif
