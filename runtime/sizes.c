/* Run-time sizes: finding them from shapes, computing extents from them, and checking them. */
#include "runtime/sizes.h"

#include "frit/run.h"
#include "runtime/error.h"
#include "runtime/executable.h"

#include <inttypes.h>

/* Clears `*is_bound` if it meets a dimension that has no size yet. */
static int64_t row_value(const rt_signature *signature, size_t row, const int64_t *sizes,
                         bool *is_bound) {
  if (row < signature->dimensions.count) {
    *is_bound &= sizes[row] != FRIT_UNKNOWN_SIZE;
    return sizes[row];
  }
  const rt_formula *f = &signature->formulas.items[row - signature->dimensions.count];
  if (f->operation == RT_NUMBER) return f->left;
  return rt_apply(f->operation, row_value(signature, (size_t)f->left, sizes, is_bound),
                  row_value(signature, (size_t)f->right, sizes, is_bound));
}

int64_t rt_bound_extent(const rt_signature *signature, int64_t extent, const int64_t *sizes) {
  if (extent >= 0) return extent;
  size_t row = rt_row_of(signature, extent);
  bool is_bound = row < rt_row_count(signature);
  int64_t value = is_bound ? row_value(signature, row, sizes, &is_bound) : 0;
  return is_bound ? value : FRIT_UNKNOWN_SIZE;
}

void rt_print_sizes(rt_text *text, const rt_signature *signature, const int64_t *sizes,
                    const char *lead) {
  for (size_t i = 0; i < signature->dimensions.count; i++) {
    if (sizes[i] == FRIT_UNKNOWN_SIZE) continue;
    rt_print(text, "%s %s = %" PRId64, lead, signature->dimension_names.items[i], sizes[i]);
    lead = " and";
  }
}

bool rt_check_conditions(const rt_signature *signature, const int64_t *sizes, frit_error **error) {
  for (size_t i = 0; i < signature->conditions.count; i++) {
    const rt_condition *c = &signature->conditions.items[i];
    int64_t lesser = row_value(signature, c->lesser, sizes, &(bool){true});
    int64_t greater = row_value(signature, c->greater, sizes, &(bool){true});
    if (c->is_equality ? lesser == greater : lesser <= greater) continue;
    rt_text message = {0};
    rt_print(&message, "%s: %s", signature->name, c->message);
    rt_print_sizes(&message, signature, sizes, ", but");
    return rt_fail_with(error, FRIT_ERROR_SHAPE, &message);
  }
  return true;
}

/* Tries each unknown dimension as the only one in `extent`, taking that to be a * size + b. */
static bool solve(const rt_signature *signature, int64_t extent, int64_t wanted, int64_t *sizes) {
  size_t row = rt_row_of(signature, extent);
  for (size_t i = 0; i < signature->dimensions.count; i++) {
    if (sizes[i] != FRIT_UNKNOWN_SIZE) continue;
    bool is_bound = true;
    sizes[i] = 0;
    int64_t base = row_value(signature, row, sizes, &is_bound);
    sizes[i] = 1;
    int64_t slope = rt_apply(RT_SUM, row_value(signature, row, sizes, &is_bound), -base);
    sizes[i] = slope ? rt_apply(RT_SUM, rt_saturated(wanted), -base) / slope : -1;
    if (is_bound && sizes[i] >= 0 && row_value(signature, row, sizes, &is_bound) == wanted)
      return true;
    sizes[i] = FRIT_UNKNOWN_SIZE;
  }
  return false;
}

/* Plain dimensions come first, since a formula such as n * m may leave one open. */
void rt_learn_sizes(const rt_signature *signature, rt_ports ports, rt_dims_fn *dims_of,
                    const void *context, int64_t *sizes) {
  bool has_learnt = signature->dimensions.count;
  for (int round = 0; has_learnt; round++) {
    has_learnt = !round && signature->formulas.count;
    for (size_t p = 0; p < ports.count; p++) {
      frit_dims wanted = ports.items[p].shape.dims, given = dims_of(context, p);
      for (size_t axis = 0; given.items && given.count == wanted.count && axis < given.count;
           axis++) {
        if (wanted.items[axis] >= 0 || given.items[axis] < 0) continue;
        size_t row = rt_row_of(signature, wanted.items[axis]);
        if (row >= signature->dimensions.count)
          has_learnt |=
              round && rt_bound_extent(signature, wanted.items[axis], sizes) == FRIT_UNKNOWN_SIZE &&
              solve(signature, wanted.items[axis], given.items[axis], sizes);
        else if (sizes[row] == FRIT_UNKNOWN_SIZE)
          sizes[row] = given.items[axis];
      }
    }
  }
}

static frit_dims listed_dims(const void *list, size_t i) { return ((const frit_dims *)list)[i]; }

void frit_executable_find_sizes(const frit_executable *executable, const frit_dims *argument_dims,
                                int64_t *sizes) {
  if (executable && argument_dims && sizes)
    rt_learn_sizes(&executable->signature, executable->signature.parameters, listed_dims,
                   argument_dims, sizes);
}

int64_t frit_executable_extent(const frit_executable *executable, int64_t extent, frit_dims sizes) {
  if (extent >= 0) return extent;
  if (!executable || !sizes.items || sizes.count != executable->signature.dimensions.count)
    return FRIT_UNKNOWN_SIZE;
  int64_t size = rt_bound_extent(&executable->signature, extent, sizes.items);
  return size < 0 ? FRIT_UNKNOWN_SIZE : size;
}
