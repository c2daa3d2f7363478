/* Collectives for a program that is written for so many `replicas`, and whose run fails on a
 * communicator of another size. 0 allows any, as the public ops do. */
#ifndef FRIT_BUILDER_OPS_COLLECTIVE_H
#define FRIT_BUILDER_OPS_COLLECTIVE_H

#include <frit/collective.h>

frit_op ops_replica_id(frit_builder *builder, int64_t replicas);
frit_op ops_all_reduce(frit_op x, frit_reduction reduction, int64_t replicas);
frit_op ops_collective_permute(frit_op x, frit_dims sources, frit_dims targets, int64_t replicas);

/* The `x` of the one replica whose bool scalar `is_root` is true. */
frit_op ops_broadcast_from(frit_op is_root, frit_op x, int64_t replicas);

#endif
