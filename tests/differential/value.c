/* Finding, making and adapting the operands of a step, and taking in its results. */
#include "tests/differential/scope.h"

enum { TAME_PART = 4, TAME_MAGNITUDE = 6, LARGEST_CONSTANT = 64 };

value moved(frit_op op, value v) {
  v.op = op;
  return v;
}

value merged(frit_op op, value a, value b) {
  return (value){
      op,
      fmax(a.magnitude, b.magnitude),
      {fmax(a.error.absolute, b.error.absolute), fmax(a.error.relative, b.error.relative)},
      a.whole && b.whole};
}

value inexact(frit_op op, double magnitude, double error) {
  return (value){.op = op, .magnitude = fmax(magnitude, 1) + error, .error = {error, 0}};
}

frit_op argument(scope *s, frit_dims dims, test_array array) {
  generator *g = s->generator;
  frit_op op = frit_parameter(s->builder, NULL, array.type, dims);
  if (builder_ok(s->builder)) g->args[g->arg_count++] = array;
  return op;
}

static frit_op new_parameter(scope *s, frit_type type, frit_dims dims, value like) {
  if (!builder_ok(s->builder)) return frit_parameter(s->builder, NULL, type, dims);
  return argument(s, dims, draw_array(s, type, dims, like, s->generator->recipe.example));
}

/* A parameter or a constant within the bounds of `like`, at times broadcast from a smaller one. */
static frit_op new_source(scope *s, frit_type type, frit_dims dims, value like) {
  bool is_parameter = !s->depth && s->generator->arg_count < MOST_ARGS && (s->cut || chance(s, 85));
  if (is_parameter && (s->cut || chance(s, 80))) return new_parameter(s, type, dims, like);
  ir_list axes = {0}, kept = {0};
  for (size_t i = 0; i < dims.count; i++) {
    int64_t extent = dims.items[i];
    bool fits =
        is_parameter || (!is_runtime(extent) &&
                         bound_count(s, ir_view(&kept)) * (double)extent <= LARGEST_CONSTANT);
    if (!chance(s, 60) || !fits) continue;
    ir_list_add(&axes, (int64_t)i);
    ir_list_add(&kept, extent);
  }
  frit_op source = is_parameter ? new_parameter(s, type, ir_view(&kept), like)
                                : frit_constant(s->builder, type, ir_view(&kept),
                                                draw_array(s, type, ir_view(&kept), like, 0).data);
  return axes.count == dims.count ? source : frit_broadcast_in_dim(source, dims, ir_view(&axes));
}

value fresh(scope *s, frit_type type, frit_dims dims) {
  if (bound_count(s, dims) > most_elements(s))
    return exact(builder_reject(s->builder, "generator", "too many elements"));
  if (dims.count && type != FRIT_BOOL && chance(s, 6))
    return exact(frit_iota(s->builder, type, dims, draw(s, 0, (int64_t)dims.count - 1)));
  if (chance(s, 2))
    return exact(frit_broadcast(frit_convert(frit_size(s->builder, dims), type), dims));
  value v = exact(NULL);
  if (ir_type_in(type, IR_INEXACT) && (is_smooth(s) || chance(s, 55))) {
    v.magnitude = TAME_MAGNITUDE;
    v.whole = draw_whole(s);
  }
  return moved(new_source(s, type, dims, v), v);
}

value fresh_constant(scope *s, frit_type type, frit_dims dims) {
  value v = exact(NULL);
  if (ir_type_in(type, IR_INEXACT)) v = (value){.magnitude = TAME_MAGNITUDE, .whole = true};
  return moved(frit_constant(s->builder, type, dims, draw_array(s, type, dims, v, 0).data), v);
}

static bool meets(value v, need quality) {
  return quality == NEED_ANY || is_exact(v) || (quality == NEED_TAMABLE && isfinite(v.magnitude));
}

/* One of the values that `candidates` has a bit for. Late ones are likelier, to make chains. */
static value take(scope *s, uint64_t candidates) {
  int chosen = 63 - __builtin_clzll(candidates);
  while ((candidates &= ~(UINT64_C(1) << chosen)) && chance(s, 45))
    chosen = 63 - __builtin_clzll(candidates);
  s->used |= UINT64_C(1) << chosen;
  return s->values[chosen];
}

value pick(scope *s, unsigned types, int least_rank, need quality) {
  if (is_smooth(s) && types & IR_INEXACT) types &= IR_INEXACT;
  uint64_t candidates = 0;
  for (int i = 0; i < s->count; i++) {
    value v = s->values[i];
    if (ir_type_in(type_of(v), types) && rank_of(v) >= least_rank && meets(v, quality))
      candidates |= UINT64_C(1) << i;
  }
  if (candidates && chance(s, 93)) return take(s, candidates);
  ir_list dims = draw_dims(s, least_rank);
  return fresh(s, draw_type(s, types), ir_view(&dims));
}

/* Whether `from` is `to` with some axes left out, and which axes of `to` it has. */
static bool find_axes(frit_dims from, frit_dims to, ir_list *axes) {
  axes->count = 0;
  for (size_t i = 0; i < to.count && axes->count < from.count; i++)
    if (to.items[i] == from.items[axes->count]) ir_list_add(axes, (int64_t)i);
  return axes->count == from.count;
}

value obtain(scope *s, frit_type type, frit_dims dims, need quality) {
  uint64_t candidates = 0;
  ir_list axes;
  bool may_convert = chance(s, 40) && (!is_smooth(s) || ir_type_in(type, IR_INEXACT));
  for (int i = 0; i < s->count; i++) {
    value v = s->values[i];
    if ((type_of(v) == type ? meets(v, quality) : may_convert && is_exact(v)) &&
        find_axes(dims_of(v), dims, &axes))
      candidates |= UINT64_C(1) << i;
  }
  if (!candidates || chance(s, s->depth ? 10 : 30) || bound_count(s, dims) > most_elements(s))
    return fresh(s, type, dims);
  value v = take(s, candidates);
  if (type_of(v) != type) v = exact(frit_convert(v.op, type));
  if (!find_axes(dims_of(v), dims, &axes) || axes.count == dims.count) return v;
  return moved(frit_broadcast_in_dim(v.op, dims, ir_view(&axes)), v);
}

frit_op obtain_indices(scope *s, frit_dims dims, int64_t extent) {
  frit_type type = chance(s, 60) ? FRIT_I32 : draw_type(s, IR_INTEGER);
  frit_op indices = obtain(s, type, dims, NEED_EXACT).op;
  if (chance(s, 40)) return indices;
  return frit_remainder(indices, frit_scalar_like(indices, (double)bound_extent(s, extent) + 1));
}

frit_op without_nan(frit_op x) {
  if (!ir_type_in(frit_op_shape(x).type, IR_FLOAT)) return x;
  return frit_select(frit_equal(x, x), x, frit_scalar_like(x, 1));
}

static frit_op tame_part(frit_op x, value v, bool whole) {
  if (isinf(v.magnitude)) x = without_nan(x);
  if (v.magnitude > TAME_MAGNITUDE)
    x = frit_clamp(x, frit_scalar_like(x, -TAME_PART), frit_scalar_like(x, TAME_PART));
  return whole && !v.whole ? frit_round_even(x) : x;
}

value tame(value v, bool whole) {
  whole = v.whole || (whole && is_exact(v));
  if (v.magnitude <= 16 * TAME_MAGNITUDE && whole == v.whole) return v;
  frit_op op =
      ir_type_in(type_of(v), IR_COMPLEX)
          ? frit_complex(tame_part(frit_real(v.op), v, whole), tame_part(frit_imag(v.op), v, whole))
          : tame_part(v.op, v, whole);
  return (value){op, TAME_MAGNITUDE + 1, v.error, whole}; /* rounding may add up to 1 */
}

/* Whether the sizes meet all that the ops so far need of them. Once they do not, they never do. */
static bool sizes_suit(const scope *s) {
  const ir_function *function = s->builder->function;
  ir_list sizes = bound_dims(s, ir_extents_to_api(ir_dimensions(function)));
  return ir_check_conditions(function, sizes.items, NULL);
}

/* With static sizes, such an axis could not be indexed. */
static bool has_empty_formula(const scope *s, frit_dims dims) {
  for (size_t i = 0; i < dims.count; i++)
    if (is_runtime(dims.items[i]) && !frit_dimension_name(dims.items[i]) &&
        bound_extent(s, dims.items[i]) <= 0)
      return true;
  return false;
}

void offer(scope *s, value v) {
  if (!builder_ok(s->builder) || s->count == MOST_VALUES || !sizes_suit(s) ||
      has_empty_formula(s, dims_of(v)) || bound_count(s, dims_of(v)) > most_elements(s))
    return;
  if (!ir_type_in(type_of(v), IR_INEXACT)) v = exact(v.op);
  if (is_smooth(s)) v = (value){.op = v.op, .magnitude = v.magnitude};
  if (isfinite(v.magnitude)) {
    bool may_overflow = v.magnitude > (type_of(v) == FRIT_F16 ? 6e4 : 1e12);
    if (!is_exact(v) && (may_overflow || v.error.absolute > v.magnitude / 16)) return;
    if (may_overflow) v = exact(v.op);
  }
  if (s->cut) {
    test_rng uncut = s->generator->rng;
    value like = v;
    if (is_smooth(s)) like.magnitude = fmin(v.magnitude, TAME_MAGNITUDE);
    v.op = new_source(s, type_of(v), dims_of(v), like);
    s->generator->rng = uncut;
  }
  s->values[s->count++] = v;
}
