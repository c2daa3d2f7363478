/* Run-time sizes. `sizes` has one for each dimension of the signature, or FRIT_UNKNOWN_SIZE. */
#ifndef FRIT_RUNTIME_SIZES_H
#define FRIT_RUNTIME_SIZES_H

#include "runtime/signature.h"

/* An extent of one of the signature's shapes. FRIT_UNKNOWN_SIZE if a size that it needs is. */
int64_t rt_bound_extent(const rt_signature *signature, int64_t extent, const int64_t *sizes);

bool rt_check_conditions(const rt_signature *signature, const int64_t *sizes, frit_error **error);

/* Sets each unknown size that the dims of the arrays for `ports` give. */
typedef frit_dims rt_dims_fn(const void *context, size_t port);
void rt_learn_sizes(const rt_signature *signature, rt_ports ports, rt_dims_fn *dims_of,
                    const void *context, int64_t *sizes);

/* The known ones, as in "LEAD n = 3 and m = 4". */
void rt_print_sizes(rt_text *text, const rt_signature *signature, const int64_t *sizes,
                    const char *lead);

#endif
