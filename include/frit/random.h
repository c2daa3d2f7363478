/* Counter-based random numbers. Each element is a pure function of a key and its own position, so
 * the numbers fuse with the code that uses them and are the same on any number of threads. They are
 * not fit for cryptography.
 *
 * A key is any u32[2]. The keys and numbers are those of JAX's default generator: the key of a
 * 64-bit seed is {seed >> 32, seed & 0xFFFFFFFF}. */
#ifndef FRIT_RANDOM_H
#define FRIT_RANDOM_H

#include <frit/types.h>

FRIT_BEGIN_DECLS

/* A new key for each value of the integer scalar `data`, such as a step of a loop. Only the low 32
 * bits of `data` count. */
FRIT_API frit_op frit_random_fold_in(frit_op key, frit_op data);

/* Independent keys, as u32[dims..., 2]. */
FRIT_API frit_op frit_random_split(frit_op key, frit_dims dims);

/* Integers of `type` with every bit random. */
FRIT_API frit_op frit_random_bits(frit_op key, frit_type type, frit_dims dims);

/* Floats of `type`, uniform in [0, 1). */
FRIT_API frit_op frit_random_uniform(frit_op key, frit_type type, frit_dims dims);

/* Floats of `type`, normal with mean 0 and variance 1. */
FRIT_API frit_op frit_random_normal(frit_op key, frit_type type, frit_dims dims);

typedef enum frit_rng_algorithm { FRIT_RNG_THREE_FRY, FRIT_RNG_PHILOX } frit_rng_algorithm;

typedef struct frit_rng_result {
  frit_op state; /* for the next call */
  frit_op bits;
} frit_rng_result;

/* StableHLO's rng_bit_generator, with the bits that XLA gives. `state` is u64[2], a key and a
 * counter, or for Philox also u64[3], whose counter has 128 bits. `type` is an integer or float
 * type, and `dims` are static. */
FRIT_API frit_rng_result frit_rng_bit_generator(frit_op state, frit_rng_algorithm algorithm,
                                                frit_type type, frit_dims dims);

FRIT_END_DECLS

#endif
