/* Versions of a plan. One schedule cannot suit every size of a run-time dimension: rows of 3 want
 * lanes across them, and rows of 1000 lanes along them and a tile that holds one. So the function
 * is planned for a few ranges of sizes, and the entry point takes the first version that fits. */
#include "ir/passes.h"
#include "ir/program.h"
#include "lower/fuse/measure.h"
#include "lower/plan.h"
#include "lower/schedule/schedule.h"
#include "runtime/error.h"

#include <math.h>
#include <sys/param.h>

/* What the function's arrays do with a dimension. */
typedef struct role {
  bool is_used;  /* it sizes an axis, and is not only a stride */
  bool is_inner; /* it sizes an axis after the first */
  bool is_minor; /* it sizes a parameter's last axis */
} role;

typedef struct planner {
  const ir_function *function;
  const lower_options *options;
  const machine_sizes *sizes;
  ir_extents dimensions;
  role *roles;
  size_range *ranges; /* of the version being tried; a typical size of 0 is still to be chosen */
  ir_extent *replacements;
  int64_t *typical;
  lower_plan *general;
  double code_left;
  frit_error *failure;
} planner;

static void note_roles(const planner *p, const ir_value *value) {
  int minor = minor_axis(value, ir_rank(value));
  for (int axis = 1; axis < ir_rank(value); axis++)
    for (size_t d = 0; ir_is_runtime(ir_extent_of(value, axis)) && d < p->dimensions.count; d++) {
      if (!ir_depends_on(ir_extent_of(value, axis), p->dimensions.items[d])) continue;
      p->roles[d].is_inner = true;
      p->roles[d].is_minor |= axis == minor && ir_code(value) == OP_PARAMETER;
    }
}

static double largest_array(const planner *p, frit_ops arrays) {
  double largest = 0;
  for (size_t i = 0; i < arrays.count; i++) {
    double size = 1;
    for (int axis = 0; axis < ir_rank(arrays.items[i]); axis++)
      size *=
          fabs((double)ir_evaluate(ir_extent_of(arrays.items[i], axis), p->dimensions, p->typical));
    largest = fmax(largest, size);
  }
  return largest;
}

/* Chooses one typical size for all the dimensions that have none: the first from `shared` on at
 * which the arrays have `elements`. */
static int64_t choose_typical(const planner *p, int64_t shared, int64_t elements) {
  for (;; shared *= 2) {
    for (size_t d = 0; d < p->dimensions.count; d++)
      p->typical[d] =
          p->ranges[d].typical ? p->ranges[d].typical : MIN(shared, MAX(p->ranges[d].high / 4, 1));
    double largest =
        fmax(largest_array(p, ir_parameters(p->function)), largest_array(p, p->function->results));
    if (fmax(largest, (double)shared) >= (double)elements) return shared;
  }
}

static bool uses_empty_array(const ir_function *function) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    for (size_t i = 0; i < node->operands.count; i++)
      if (ir_is_empty(ir_operand(node, i)) || (node->result_count && ir_is_empty(node->results)))
        return true;
    for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < bodies.count; i++)
        if (uses_empty_array(bodies.items[i])) return true;
    }
  }
  return false;
}

/* NULL with no error if an op cannot take sizes in these ranges. The same goes for a version that
 * leaves an op nothing to work on, since planning counts on the optimiser to remove such ops. */
static lower_plan *plan_ranges(const planner *p, frit_error **error) {
  (void)choose_typical(p, p->sizes->least_typical, p->sizes->large_array);
  for (size_t d = 0; d < p->dimensions.count; d++) {
    size_range range = p->ranges[d];
    p->replacements[d] = range.low == range.high
                             ? ir_fixed(range.low)
                             : ir_dimension_within(p->dimensions.items[d], range.low, range.high,
                                                   MAX(p->typical[d], MAX(range.low, 1)));
  }
  frit_error *failure = NULL;
  ir_function *resized = ir_resize(p->function, p->dimensions, p->replacements, &failure);
  if (!resized && frit_error_code(failure) == FRIT_ERROR_MEMORY) rt_fail_memory(error);
  frit_error_free(failure);
  bool is_usable = resized && !(p->general && uses_empty_array(resized));
  lower_plan *plan = is_usable ? plan_one(resized, p->options, error) : NULL;
  ir_release(resized);
  return plan;
}

/* Allows any sizes, except that inner axes are at most `longest` and last axes at least `shortest`.
 */
static void set_ranges(const planner *p, int64_t shortest, int64_t longest) {
  for (size_t d = 0; d < p->dimensions.count; d++)
    p->ranges[d] = (size_range){p->roles[d].is_minor ? shortest : 0,
                                p->roles[d].is_inner ? longest : IR_MAX_BYTES, 0};
}

/* A hash that two plans share if their kernels take the same strategies on the same axes. */
static uint64_t outline_of(const lower_plan *plan) {
  uint64_t hash = plan->slots.count;
  for (size_t k = 0; k < plan->kernels.count; k++) {
    const plan_kernel *kernel = plan->kernels.items[k];
    hash = rt_hash_word(hash, kernel->all_stages.count);
    if (!kernel->schedule) continue;
    const kernel_layout *layout = &kernel->schedule->layout;
    hash = rt_hash_word(rt_hash_word(hash, layout->axes),
                        axes_in(&layout->lane_axes) + (uint64_t)layout->blocked_axis);
    for (size_t s = 0; s < kernel->all_stages.count; s++)
      hash = rt_hash_word(rt_hash_word(hash, kernel->schedule->stages[s].how),
                          (uint64_t)kernel->schedule->stages[s].lane_dim);
  }
  return hash;
}

static double code_in(const lower_plan *plan) {
  double code = 0;
  for (size_t k = 0; k < plan->kernels.count; k++)
    code += kernel_code(plan, plan->kernels.items[k]);
  return code;
}

typedef enum need {
  IF_IT_PAYS, /* it runs otherwise than the general plan, and for long enough to matter */
  IF_UNCUT,   /* it has fewer kernels, as when folds are too short to be cut into parts */
  IF_AFFORDABLE,
  ALWAYS
} need;

static bool is_needed(const planner *p, const lower_plan *version, need when) {
  if (when == ALWAYS || code_in(version) > p->code_left) return when == ALWAYS;
  if (when == IF_UNCUT) return version->kernels.count < p->general->kernels.count;
  return when == IF_AFFORDABLE || (plan_report(version).work >= p->sizes->least_work &&
                                   outline_of(version) != outline_of(p->general));
}

/* Plans a version for `p->ranges`, and tells whether it was kept. */
static bool try_version(planner *p, need when) {
  lower_plan *general = p->general;
  if (p->failure || general->version_count == MOST_VERSIONS ||
      (when != ALWAYS && code_in(general) > 2 * p->code_left))
    return false;
  lower_plan *version = plan_ranges(p, &p->failure);
  if (!version || !is_needed(p, version, when)) {
    plan_free(version);
    return false;
  }
  version->arena.escape = NULL;
  version->ranges =
      rt_arena_copy(&version->arena, p->ranges, p->dimensions.count, sizeof *p->ranges);
  if (!version->ranges) rt_fail_memory(&p->failure);
  const lower_plan *last =
      general->version_count ? general->versions[general->version_count - 1] : general;
  version->first_kernel = last->first_kernel + last->kernels.count;
  general->versions[general->version_count++] = version;
  p->code_left -= code_in(version);
  return true;
}

/* A small size is taken as it is, so that its loops can unroll. */
static void try_typical(planner *p) {
  bool is_given = false;
  set_ranges(p, 0, IR_MAX_BYTES);
  for (size_t d = 0; p->options->typical_sizes && d < p->dimensions.count; d++) {
    int64_t size = p->options->typical_sizes[d];
    if (!size) continue;
    is_given = true;
    p->ranges[d] = size <= p->sizes->exact_typical
                       ? (size_range){size, size, size}
                       : (size_range){size / 2, MIN(2 * size, IR_MAX_BYTES), size};
  }
  if (is_given) (void)try_version(p, ALWAYS);
}

/* Rows of 2 to 4, as of points and pixels, are common, and too short to pay for a loop. */
static void try_short_rows(planner *p, size_t d) {
  const machine_sizes *sizes = p->sizes;
  set_ranges(p, 0, IR_MAX_BYTES);
  for (int64_t size = 2; size <= sizes->exact_row; size++) {
    p->ranges[d] = (size_range){size, size, size};
    if (!try_version(p, size == 2 ? IF_IT_PAYS : IF_AFFORDABLE)) break;
  }
  /* The typical size is odd, so that the plan does not count on whole vectors. */
  p->ranges[d] = (size_range){0, sizes->short_axis / 2, sizes->short_axis / 8 | 1};
  (void)try_version(p, IF_IT_PAYS);
  p->ranges[d] = (size_range){0, sizes->short_axis, sizes->short_axis * 3 / 4 | 1};
  (void)try_version(p, IF_IT_PAYS);
}

static void try_modest(planner *p) {
  set_ranges(p, 0, IR_MAX_BYTES);
  int64_t most = choose_typical(p, 1, p->sizes->modest_array);
  for (size_t d = 0; d < p->dimensions.count; d++)
    if (p->roles[d].is_used) p->ranges[d] = (size_range){0, most, MAX(most / 4, 1)};
  (void)try_version(p, IF_UNCUT);
}

static void try_versions(planner *p) {
  enum { MOST_TRIED = 4 }; /* dimensions */
  const machine_sizes *sizes = p->sizes;
  size_t count = MIN(p->dimensions.count, MOST_TRIED);
  bool has_inner = false;
  try_typical(p);
  for (size_t d = count; d-- > 0;) {
    has_inner |= p->roles[d].is_inner;
    if (p->roles[d].is_minor) try_short_rows(p, d);
  }
  for (size_t d = 0; d < count; d++) {
    set_ranges(p, sizes->short_axis + 1, sizes->longest_row);
    p->ranges[d] = (size_range){0, sizes->few, MAX(sizes->few / 2, 1)};
    if (p->roles[d].is_used && !p->roles[d].is_inner) (void)try_version(p, IF_IT_PAYS);
  }
  set_ranges(p, sizes->short_axis + 1, sizes->longest_row);
  if (has_inner) (void)try_version(p, IF_IT_PAYS);
  set_ranges(p, sizes->short_axis + 1, IR_MAX_BYTES);
  if (has_inner) (void)try_version(p, IF_IT_PAYS);
  try_modest(p);
}

static bool survey(planner *p, rt_arena *arena) {
  ir_program program = {0};
  size_t count = p->dimensions.count;
  p->roles = RT_NEW(arena, role, count);
  p->ranges = RT_NEW(arena, size_range, count);
  p->replacements = RT_NEW(arena, ir_extent, count);
  p->typical = RT_NEW(arena, int64_t, count);
  if (!p->roles || !p->ranges || !p->replacements || !p->typical ||
      !ir_program_collect(&program, p->function, arena))
    return rt_fail_memory(&p->failure);
  for (size_t d = 0; d < count; d++)
    p->roles[d].is_used = ir_extents_has(ir_dimensions(p->function), p->dimensions.items[d]);
  for (size_t f = 0; f < program.functions.count; f++)
    for (size_t n = 0; n < program.functions.items[f]->nodes.count; n++)
      note_roles(p, program.functions.items[f]->nodes.items[n]->results);
  return true;
}

static void plan_general(planner *p) {
  set_ranges(p, 0, IR_MAX_BYTES);
  for (size_t d = 0;
       is_gpu(&p->options->machine) && p->options->typical_sizes && d < p->dimensions.count; d++)
    p->ranges[d].typical = p->options->typical_sizes[d];
  p->general = plan_ranges(p, &p->failure);
  if (!p->failure && !p->general) p->general = plan_one(p->function, p->options, &p->failure);
  if (p->general) p->code_left = fmax(code_in(p->general), p->sizes->code);
}

lower_plan *plan_create(const ir_function *optimized, const lower_options *options,
                        frit_error **error) {
  if (!optimized->dimensions.count) return plan_one(optimized, options, error);
  rt_arena arena = {0};
  planner p = {optimized, options, &options->machine.sizes, .dimensions = options->dimensions};
  if (survey(&p, &arena)) plan_general(&p);
  if (p.general && !is_gpu(&options->machine)) try_versions(&p);
  rt_arena_release(&arena);
  if (!p.failure) return p.general;
  rt_fail_like(error, p.failure);
  frit_error_free(p.failure);
  plan_free(p.general);
  return NULL;
}
