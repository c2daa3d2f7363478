/* All that the runtime knows about compiled code. It travels with the code in encoded form, which
 * is part of the ABI: add only at its end, or else raise RT_ABI_VERSION. */
#ifndef FRIT_RUNTIME_SIGNATURE_H
#define FRIT_RUNTIME_SIGNATURE_H

#include "runtime/abi.h"
#include "runtime/bytes.h"
#include "runtime/cpu.h"
#include "runtime/formula.h"
#include "runtime/memory.h"

#include <frit/runtime.h>

enum { RT_MOST_OVERWRITTEN = 4 };

/* A parameter or a result. */
typedef struct rt_port {
  const char *name;
  frit_shape shape;
  bool column_major;
  frit_dims strides; /* in bytes, each a number or a dimension; none if it is dense */
  int64_t source;    /* the parameter that a result merely repeats, or -1 */

  /* The step of the code that last reads a parameter, or that first writes a result. A result may
   * overlap a parameter whose step comes before its own. */
  int64_t step;
  /* Parameters whose very buffer a result may have, whatever their step. */
  int64_t overwrites[RT_MOST_OVERWRITTEN];
  size_t overwrite_count;
} rt_port;

typedef struct rt_ports {
  rt_port *items;
  size_t count;
} rt_ports;

typedef struct rt_names {
  const char **items;
  size_t count;
} rt_names;

/* A row of the table of extents, whose first rows are the dimensions. */
typedef struct rt_formula {
  rt_operation operation;
  int64_t left, right; /* earlier rows; or in `left`, a number */
  int64_t extent;      /* that stands for it in shapes */
  const char *text;
} rt_formula;

typedef struct rt_formulas {
  rt_formula *items;
  size_t count;
} rt_formulas;

typedef struct rt_condition {
  size_t lesser, greater; /* rows */
  bool is_equality;
  const char *message;
} rt_condition;

typedef struct rt_conditions {
  rt_condition *items;
  size_t count;
} rt_conditions;

typedef struct rt_signature {
  const char *name;
  rt_features features;
  size_t kernel_count;
  frit_dims dimensions;     /* the extents that stand for run-time dimensions */
  rt_names dimension_names; /* one for each of those */
  rt_ports parameters, results;
  rt_names targets; /* of custom calls */

  /* Kernels for a GPU. Without them, the architecture is 0. */
  int architecture; /* as in sm_80 */
  const char *ptx;
  rt_bytes constants;

  rt_formulas formulas;
  rt_conditions conditions;
  bool has_strides; /* as some port does */
} rt_signature;

/* Code with its encoded signature. An ahead-of-time object file holds one of these. */
struct frit_object {
  int64_t abi_version;
  rt_entry_fn *run;
  rt_scratch_fn *scratch;
  rt_bytes signature;
};

/* The negative extent that stands in this process for the dimension `name`, or for an operation on
 * two extents. 0 when out of memory. */
typedef int64_t rt_dimension_fn(rt_operation operation, const char *name, int64_t left,
                                int64_t right);

void rt_signature_encode(rt_text *out, const rt_signature *signature);

/* The signature lives in `arena`. Without `dimension`, rows are numbered from -1 down. */
bool rt_signature_decode(rt_bytes encoded, rt_dimension_fn *dimension, rt_arena *arena,
                         rt_signature *signature, frit_error **error);

/* Whether it has parts that came after the first ABI. */
static inline bool rt_signature_is_extended(const rt_signature *signature) {
  return signature->architecture || signature->formulas.count || signature->conditions.count ||
         signature->has_strides;
}

static inline size_t rt_row_count(const rt_signature *signature) {
  return signature->dimensions.count + signature->formulas.count;
}

/* The row that a negative extent stands for, or the count of rows. */
size_t rt_row_of(const rt_signature *signature, int64_t extent);

/* As in "f32[n,6]". */
void rt_print_shape(rt_text *text, const rt_signature *signature, frit_shape shape);

#endif
