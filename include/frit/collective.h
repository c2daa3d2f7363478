/* Ops across the replicas of a program: processes that each run the same executable on their own
 * data. They are custom calls, whose handlers frit/mpi.h supplies. Recording them needs no MPI.
 * Every replica must reach the same collectives in the same order. */
#ifndef FRIT_COLLECTIVE_H
#define FRIT_COLLECTIVE_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* On bools, sum and max are "or", product and min are "and". Complex types have no min or max. */
typedef enum frit_reduction {
  FRIT_REDUCTION_SUM,
  FRIT_REDUCTION_PRODUCT,
  FRIT_REDUCTION_MIN,
  FRIT_REDUCTION_MAX
} frit_reduction;

/* This replica's rank, as a u32 scalar. */
FRIT_API frit_op frit_replica_id(frit_builder *builder);

/* Every replica's `x`, reduced element by element. */
FRIT_API frit_op frit_all_reduce(frit_op x, frit_reduction reduction);

/* Every replica's `x`, concatenated along `axis` in order of rank. A run fails unless there are
 * exactly `replicas` of them. */
FRIT_API frit_op frit_all_gather(frit_op x, int64_t axis, int64_t replicas);

/* frit_all_reduce, cut into `replicas` equal parts along `axis`. Each replica gets its own. */
FRIT_API frit_op frit_reduce_scatter(frit_op x, frit_reduction reduction, int64_t axis,
                                     int64_t replicas);

/* Cuts `x` into `replicas` equal parts along `split_axis`, and sends each replica its part. The
 * parts that arrive are concatenated along `join_axis`, in order of rank. */
FRIT_API frit_op frit_all_to_all(frit_op x, int64_t split_axis, int64_t join_axis,
                                 int64_t replicas);

/* The `x` of the replica whose rank is `root`. */
FRIT_API frit_op frit_collective_broadcast(frit_op x, int64_t root);

/* Sends the `x` of replica sources[i] to replica targets[i]. Neither list repeats a rank. A replica
 * that is no target gets zeros. */
FRIT_API frit_op frit_collective_permute(frit_op x, frit_dims sources, frit_dims targets);

FRIT_END_DECLS

#endif
