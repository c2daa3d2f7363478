/* Forms of the ops that only LAPACK runs, for the StableHLO reader. */
#ifndef FRIT_BUILDER_OPS_LAPACK_H
#define FRIT_BUILDER_OPS_LAPACK_H

#include <frit/linalg.h>

/* LAPACK's geqp3: the columns for which `first` is not 0 come first, and pivots count from 1. */
frit_pivoted_qr_result ops_geqp3(frit_op a, frit_op first);

#endif
