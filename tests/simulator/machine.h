/* What the parts of the simulator share. */
#ifndef FRIT_TESTS_SIMULATOR_MACHINE_H
#define FRIT_TESTS_SIMULATOR_MACHINE_H

#include "runtime/memory.h"
#include "runtime/text.h"
#include "tests/simulator/simulator.h"

#include <llvm-c/Core.h>

/* The simulator allocates with malloc, so that tests of frit's own allocations do not see it. */
void *sim_allocate(size_t count, size_t size);

/* Keeps the first fault's message, and returns false. */
bool sim_fail(const char *format, ...) RT_PRINTF(1, 2);

/* An address is the number of an allocation, then an offset in that. So nothing lies next to an
 * allocation, and the host cannot follow the address. */
enum { OFFSET_BITS = 40, SHARED_NUMBER = 1 << 16, FIRST_LOCAL_NUMBER = SHARED_NUMBER + 1 };
enum { POISON = 0xAB, WARP = 32 };

/* driver.c: the bytes of global memory at `address`, or NULL unless all `size` are allocated. */
char *sim_global(uint64_t address, size_t size);

typedef enum sim_code {
#define INSTRUCTION(opcode, ptx) DO_##opcode,
#define INTRINSIC(id, name, ptx) DO_##id,
#include "tests/simulator/instructions.def"
#undef INSTRUCTION
#undef INTRINSIC
} sim_code;

/* A thread's register if it is 0 or more. Otherwise its complement numbers a constant. */
typedef int32_t sim_operand;

typedef struct sim_edge {
  uint64_t value; /* of a switch's case */
  int32_t target; /* an op */
  int32_t move_count;
  sim_operand *moves; /* for the target's phis: a register, then its value */
} sim_edge;

/* Its result goes to the register of its own number. Values are bit patterns, padded with zeros. */
typedef struct sim_op {
  sim_code code;
  int bits, operand_bits; /* of the result, and of the first operand; for a GEP, of the index */
  sim_operand operands[4];
  int64_t detail;  /* a comparison's predicate, a GEP's element size, or a place in sim_functions */
  sim_edge *edges; /* the first is where a false condition or a switch's default leads */
  int32_t edge_count;
} sim_op;

typedef struct sim_local {
  size_t offset, size;
} sim_local;

/* The first constants are the parameters, which a launch sets. */
typedef struct sim_kernel {
  sim_op *ops;
  uint64_t *constants;
  sim_local *locals;
  size_t op_count, constant_count, parameter_count, local_count, local_bytes, most_moves;
  unsigned most_threads;
} sim_kernel;

/* decode.c. sim_free_kernel must follow in any case. */
bool sim_decode(LLVMValueRef function, sim_kernel *kernel);
void sim_free_kernel(sim_kernel *kernel);

/* compute.c: the result of an op that depends on its operands alone. */
uint64_t sim_compute(const sim_op *op, uint64_t a, uint64_t b, uint64_t c);
/* The `detail` of a call of libdevice, or -1. */
int sim_find_function(const char *name);

/* run.c */
bool sim_run(const sim_kernel *kernel, unsigned blocks, unsigned threads, size_t shared_bytes);

/* count.c: the `turn`th time that a thread ran an op, it accessed memory. */
typedef struct sim_access {
  int32_t op, turn, thread, size;
  uint64_t address;
} sim_access;
/* Adds those of one block to the simulator's counts, and reorders them. */
void sim_count(sim_access *accesses, size_t count);

#endif
