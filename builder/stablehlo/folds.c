/* Rules for the ops whose bodies work on scalars: reductions, windows, scatter, sort and map. */
#include "builder/composites.h"
#include "builder/stablehlo/translate.h"

#include <frit/control.h>

/* Such a body takes nothing but elements. So each scalar that it captures joins the operands as one
 * more array, which holds it everywhere. */
static frit_ops with_captured(const hlo_frame *f, frit_ops arrays) {
  frit_ops captured = hlo_captured(f);
  frit_op *spread = RT_NEW(f->arena, frit_op, captured.count);
  for (size_t i = 0; i < captured.count; i++) {
    if (ir_rank(captured.items[i]))
      hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "its body may only capture scalars, but captures %s",
                 ir_shape_text(captured.items[i]->shape).text);
    spread[i] = compose_broadcast(captured.items[i], builder_shape(arrays.items[0]).dims);
  }
  frit_ops all = COMPOSE_JOIN(f->builder, arrays, {spread, captured.count});
  hlo_check_builder(f);
  return all;
}

/* Makes body(2 * count elements, captured...) take two elements of every array of with_captured:
 * in adjacent pairs for a comparator, and otherwise in two halves, with the captured returned. */
static const ir_function *over_pairs(hlo_frame *f, const ir_function *body, size_t count,
                                     bool is_comparator) {
  size_t extra = hlo_captured(f).count, width = count + extra;
  if (body->parameters.count != 2 * count + extra)
    hlo_reject(f, FRIT_ERROR_SHAPE, "its body must take %zu arguments, but takes %zu", 2 * count,
               body->parameters.count - extra);
  if (!extra) return body;
  hlo_frame outer = hlo_open(f, body->name);
  frit_op *arguments = RT_NEW(f->arena, frit_op, body->parameters.count);
  for (size_t i = 0; i < 2 * width; i++) {
    size_t array = is_comparator ? i / 2 : i % width;
    size_t own = is_comparator ? i : i / width * count + array;
    size_t at = array < count ? own : count + array;
    arguments[at] =
        frit_parameter(outer.builder, NULL, body->parameters.items[at]->shape.type, FRIT_SCALAR);
  }
  frit_op *results = RT_NEW(f->arena, frit_op, body->results.count);
  frit_call(outer.builder, body, (frit_ops){arguments, body->parameters.count}, results,
            body->results.count);
  return hlo_close(&outer, COMPOSE_JOIN(outer.builder, {results, body->results.count},
                                        {arguments + 2 * count, is_comparator ? 0 : extra}));
}

frit_op hlo_promoted(frit_op x, frit_type type) {
  static const unsigned kinds[] = {IR_INTEGER, IR_FLOAT, IR_COMPLEX};
  frit_type own = x->shape.type;
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (ir_type_in(own, kinds[i]) && ir_type_in(type, kinds[i]) &&
        frit_type_size(type) >= frit_type_size(own))
      return compose_as(x, type);
  return x;
}

/* Operands [first, first + count), in the types of the body. */
static frit_ops promoted(const hlo_frame *f, size_t first, size_t count, const ir_function *body) {
  frit_op *items = RT_NEW(f->arena, frit_op, count);
  for (size_t i = 0; i < count; i++)
    items[i] = hlo_promoted(hlo_operand(f, first + i), body->parameters.items[i]->shape.type);
  return (frit_ops){items, count};
}

/* How many arrays an op has, given two lists of that length and `others` more operands. */
static size_t half(const hlo_frame *f, size_t others) {
  hlo_need_operands(f, others + 2);
  if ((f->operands.count - others) % 2)
    hlo_reject(f, FRIT_ERROR_SHAPE, "its %zu operands do not pair up", f->operands.count - others);
  return (f->operands.count - others) / 2;
}

typedef struct reduction {
  size_t count;
  const ir_function *body;
  frit_ops arrays, inits;
  frit_op *results;
} reduction;

static reduction prepare_reduction(hlo_frame *f, size_t others) {
  reduction r = {.count = half(f, others)};
  const ir_function *body = f->op->regions.count ? hlo_scalar_body(f, 0) : hlo_called_body(f);
  r.body = over_pairs(f, body, r.count, false);
  r.arrays = with_captured(f, promoted(f, 0, r.count, body));
  r.inits = COMPOSE_JOIN(f->builder, promoted(f, r.count, r.count, body), hlo_captured(f));
  r.results = RT_NEW(f->arena, frit_op, r.arrays.count);
  return r;
}

static void reduce(hlo_frame *f) {
  reduction r = prepare_reduction(f, 0);
  frit_reduce_n(r.arrays, r.inits, hlo_axes(f, "dimensions"), hlo_commutative(f, r.body),
                r.results);
  hlo_give_all(f, r.results, r.count);
}

frit_window hlo_window(const hlo_frame *f) {
  frit_window window = {.strides = hlo_ints(f, "window_strides|stride"),
                        .dilations = hlo_ints(f, "window_dilations|rhs_dilation|rhs_dilate"),
                        .base_dilations = hlo_ints(f, "base_dilations|lhs_dilation|lhs_dilate")};
  hlo_unzip(f, hlo_ints(f, "padding|pad"), &window.low, &window.high);
  return window;
}

static void reduce_window(hlo_frame *f) {
  reduction r = prepare_reduction(f, 0);
  frit_window window = hlo_window(f);
  frit_reduce_window(r.arrays, r.inits, r.body, hlo_axes(f, "window_dimensions"), &window,
                     r.results);
  hlo_give_all(f, r.results, r.count);
}

static void dynamic_reduce_window(hlo_frame *f) {
  enum { SIZES, STRIDES, BASE_DILATIONS, DILATIONS, PADDING, LISTS };
  frit_dims lists[LISTS];
  reduction r = prepare_reduction(f, COUNT_OF(lists));
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    lists[i] = i == SIZES || i == PADDING
                   ? ir_extents_to_api(hlo_offsets(f, hlo_input(f, f->op, 2 * r.count + i)))
                   : hlo_numbers(f, hlo_input(f, f->op, 2 * r.count + i));
  frit_window window = {.strides = lists[STRIDES],
                        .base_dilations = lists[BASE_DILATIONS],
                        .dilations = lists[DILATIONS]};
  hlo_unzip(f, lists[PADDING], &window.low, &window.high);
  frit_reduce_window(r.arrays, r.inits, r.body, lists[SIZES], &window, r.results);
  hlo_give_all(f, r.results, r.count);
}

static void select_and_scatter(hlo_frame *f) {
  if (hlo_captured(f).count)
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "its bodies may only capture constants");
  const ir_function *select = hlo_scalar_body(f, 0), *scatter = hlo_scalar_body(f, 1);
  frit_type type = hlo_declared(f, 0).type;
  frit_op x = hlo_operand(f, 0), source = hlo_promoted(hlo_operand(f, 1), type);
  frit_op init = hlo_promoted(hlo_operand(f, 2), type);
  ir_list ones = compose_per_axis(x, 1);
  frit_dims sizes =
      hlo_option(f, "window_dimensions") ? hlo_axes(f, "window_dimensions") : ir_view(&ones);
  frit_window window = hlo_window(f);
  hlo_give(f, frit_select_and_scatter(x, source, init, select, scatter, sizes, &window));
}

static void scatter(hlo_frame *f) {
  size_t count = half(f, 1);
  const ir_function *body = hlo_scalar_body(f, 0), *paired = over_pairs(f, body, count, false);
  frit_ops arrays = with_captured(f, promoted(f, 0, count, body));
  frit_ops updates = with_captured(f, promoted(f, count + 1, count, body));
  frit_index_axes axes = hlo_index_axes(f);
  frit_op *results = RT_NEW(f->arena, frit_op, arrays.count);
  ops_scatter(arrays, hlo_operand(f, count), updates, &axes, hlo_flag(f, "unique_indices"), paired,
              results);
  hlo_give_all(f, results, count);
}

static void sort(hlo_frame *f) {
  hlo_need_operands(f, 1);
  const ir_function *body = over_pairs(f, hlo_scalar_body(f, 0), f->operands.count, true);
  frit_ops arrays = with_captured(f, f->operands);
  frit_op *results = RT_NEW(f->arena, frit_op, arrays.count);
  frit_sort(arrays, hlo_int_or(f, "dimension", -1), body, results);
  hlo_give_all(f, results, f->operands.count);
}

static void map(hlo_frame *f) {
  hlo_need_operands(f, 1);
  const ir_function *body = hlo_scalar_body(f, 0);
  hlo_give(f, frit_map(with_captured(f, f->operands), body));
}

static int64_t top_count(const hlo_frame *f, size_t operand, const char *name) {
  if (operand >= f->operands.count) return hlo_axis(f, name);
  frit_dims k = ir_extents_to_api(hlo_extents(f, hlo_input(f, f->op, operand)));
  if (k.count != 1) hlo_reject(f, FRIT_ERROR_SHAPE, "needs a scalar k");
  return k.items[0];
}

static void top_k(hlo_frame *f) {
  frit_top_k_result top = frit_top_k(hlo_operand(f, 0), top_count(f, 1, "k"));
  hlo_give(f, top.values);
  hlo_give(f, top.indices);
}

/* Exact, as XLA's is on a CPU. The operands are values, indices, and two unused inits. */
static void approximate_top_k(hlo_frame *f) {
  int64_t axis = hlo_axis(f, "reduction_dim"), k = top_count(f, 4, "top_k");
  frit_op sorted[2];
  frit_sort(compose_part(f->operands, 0, 2), axis, hlo_called_body(f), sorted);
  hlo_check_builder(f);
  /* Unless it is asked to aggregate, it gives more than k. */
  ir_extents declared = hlo_declared(f, 0).dims;
  if ((size_t)axis < declared.count) k = ir_extent_or(declared.items[axis], k);
  for (size_t i = 0; i < 2; i++) hlo_give(f, frit_slice_axis(sorted[i], axis, 0, k));
}

const hlo_rule hlo_fold_rules[] = {
    HLO_RULE("stablehlo.reduce", reduce, HLO_ANY_COUNT, 1, HLO_FORM_REDUCE),
    HLO_RULE("stablehlo.reduce_window", reduce_window, HLO_ANY_COUNT, 1),
    HLO_RULE("@stablehlo.dynamic_reduce_window", dynamic_reduce_window, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.select_and_scatter", select_and_scatter, 3, 2),
    HLO_RULE("stablehlo.scatter", scatter, HLO_ANY_COUNT, 1),
    HLO_RULE("stablehlo.sort", sort, HLO_ANY_COUNT, 1),
    HLO_RULE("stablehlo.map", map, HLO_ANY_COUNT, 1),
    HLO_RULE("chlo.top_k", top_k, 1),
    HLO_RULE("@mhlo.topk", top_k, 1),
    HLO_RULE("@stablehlo.dynamic_top_k", top_k, 2),
    HLO_RULE("@ApproxTopK", approximate_top_k, 4),
    HLO_RULE("@stablehlo.dynamic_approx_top_k", approximate_top_k, 5),
    {0},
};
