/* Rules for the ops that make arrays or move their elements. A dynamic_* op shares its static
 * twin's rule: the operands that it has in addition take the place of attributes. */
#include "builder/stablehlo/translate.h"

#include <frit/random.h>

hlo_value hlo_constant(const hlo_frame *f, const hlo_dense *constant) {
  ir_shape shape = constant->shape;
  frit_op op =
      f->reader->test && f->is_entry
          ? hlo_feed(f, constant)
          : ir_emit(f->builder->function, OP_CONSTANT, (frit_ops){0},
                    &(ir_attrs){.type = shape.type, .dims = shape.dims, .value = constant->blob});
  return (hlo_value){.op = op, .terms = hlo_constant_terms(f, constant), .constant = constant};
}

static void constant(hlo_frame *f) {
  const hlo_attr *attr = hlo_option(f, "value");
  if (!attr || attr->kind != HLO_DENSE) hlo_reject(f, FRIT_ERROR_PARSE, "needs a dense value");
  hlo_value value = hlo_constant(f, attr->dense);
  *hlo_give(f, value.op) = value;
}

static void iota(hlo_frame *f) {
  hlo_give(f, compose_iota(f->builder, hlo_declared(f, 0).type, hlo_result_dims(f, 0),
                           hlo_axis(f, "iota_dimension|dim")));
}

static void broadcast_in_dim(hlo_frame *f) {
  hlo_give_evaluated(f, compose_broadcast_in_dim(hlo_operand(f, 0), hlo_result_dims(f, 0),
                                                 hlo_axes(f, "broadcast_dimensions|dims")));
}

static void broadcast(hlo_frame *f) {
  hlo_give(f, compose_broadcast(hlo_operand(f, 0), hlo_result_dims(f, 0)));
}

static void reshape(hlo_frame *f) {
  hlo_give_evaluated(f, compose_reshape(hlo_operand(f, 0), hlo_result_dims(f, 0)));
}

static void transpose(hlo_frame *f) {
  hlo_give(f, frit_transpose(hlo_operand(f, 0), hlo_axes(f, "permutation|dims")));
}

static void reverse(hlo_frame *f) {
  hlo_give(f, frit_reverse(hlo_operand(f, 0), hlo_axes(f, "dimensions|dims")));
}

static void concatenate(hlo_frame *f) {
  hlo_need_operands(f, 1);
  hlo_give_evaluated(f, frit_concatenate(f->operands, hlo_axis(f, "dimension|dim")));
}

/* A list that is an operand if the op has one at that position, and otherwise an attribute. */
static frit_dims numbers(const hlo_frame *f, size_t operand, const char *names) {
  if (operand >= f->operands.count) return hlo_ints(f, names);
  return hlo_numbers(f, hlo_input(f, f->op, operand));
}

static ir_extents extents(const hlo_frame *f, size_t operand, const char *names) {
  if (operand >= f->operands.count) return ir_fixed_extents(hlo_axes(f, names));
  return hlo_extents(f, hlo_input(f, f->op, operand));
}

static ir_extents offsets(const hlo_frame *f, size_t operand, const char *names) {
  if (operand >= f->operands.count) return ir_fixed_extents(hlo_ints(f, names));
  return hlo_offsets(f, hlo_input(f, f->op, operand));
}

static void slice(hlo_frame *f) {
  hlo_give_evaluated(f, compose_slice(hlo_operand(f, 0), extents(f, 1, "start_indices"),
                                      extents(f, 2, "limit_indices"), numbers(f, 3, "strides")));
}

/* Whether two values are the same formula of the same values, as far as `*budget` ops can tell. */
static bool is_same_formula(frit_op a, frit_op b, int *budget) {
  if (a == b) return true;
  const ir_node *x = a->node, *y = b->node;
  if (--*budget < 0 || x->op != y->op || x->op->code == OP_PARAMETER ||
      a - x->results != b - y->results || x->operands.count != y->operands.count ||
      !ir_attrs_equal(x->attrs, y->attrs, x->op->attrs))
    return false;
  for (size_t i = 0; i < x->operands.count; i++)
    if (!is_same_formula(ir_operand(x, i), ir_operand(y, i), budget)) return false;
  return true;
}

/* The `sizes` of limits that are written as `starts + sizes`, or NULL. */
static const hlo_value *added_sizes(const hlo_frame *f) {
  const hlo_op *sum = hlo_input(f, f->op, 2)->source;
  if (!sum || strcmp(sum->rule->name, "stablehlo.add") != 0) return NULL;
  for (size_t i = 0; i < 2; i++) {
    int budget = 64 * FRIT_MAX_RANK;
    if (is_same_formula(hlo_input(f, sum, i)->op, hlo_operand(f, 1), &budget))
      return hlo_input(f, sum, 1 - i);
  }
  return NULL;
}

/* How far a slice with a static result reaches along each axis, from its start. */
static ir_extents declared_spans(const hlo_frame *f, frit_dims strides) {
  ir_extents dims = hlo_declared(f, 0).dims;
  ir_extent *spans = RT_NEW(f->arena, ir_extent, dims.count);
  for (size_t i = 0; i < dims.count; i++) {
    int64_t count = ir_fixed_size(dims.items[i]), last = 0;
    if (i >= strides.count || strides.items[i] < 1 ||
        __builtin_mul_overflow(count - 1, strides.items[i], &last) || last > IR_MAX_BYTES)
      hlo_reject(f, FRIT_ERROR_SHAPE, "cannot give %s with the strides %s",
                 ir_shape_text(hlo_declared(f, 0)).text, ir_dims_text(strides).text);
    spans[i] = ir_fixed(count ? last + 1 : 0);
  }
  return (ir_extents){spans, dims.count};
}

/* The starts may be computed, so long as the slice's sizes can be told. JAX writes a dynamic_slice
 * of symbolic sizes as the slice from `starts` to `starts + sizes`. */
static void real_dynamic_slice(hlo_frame *f) {
  bool is_static = ir_extents_fixed(hlo_declared(f, 0).dims);
  const hlo_value *sizes = added_sizes(f);
  bool is_known = hlo_is_known(hlo_input(f, f->op, 1)) && hlo_is_known(hlo_input(f, f->op, 2));
  if (!sizes && (is_known || !is_static)) {
    slice(f);
    return;
  }
  frit_dims strides = numbers(f, 3, NULL);
  ir_extents spans = is_static ? declared_spans(f, strides) : hlo_extents(f, sizes);
  frit_op *starts = RT_NEW(f->arena, frit_op, spans.count);
  for (size_t i = 0; i < spans.count; i++) {
    frit_op start = frit_slice_axis(hlo_operand(f, 1), 0, (int64_t)i, (int64_t)i + 1);
    starts[i] = frit_reshape(start, FRIT_SCALAR);
  }
  frit_op block = compose_dynamic_slice(hlo_operand(f, 0), (frit_ops){starts, spans.count}, spans);
  ir_extents origin = {RT_NEW(f->arena, ir_extent, spans.count), spans.count};
  hlo_give(f, compose_slice(block, origin, spans, strides));
}

static void pad(hlo_frame *f) {
  hlo_give(f,
           compose_pad(hlo_operand(f, 0), hlo_operand(f, 1), offsets(f, 2, "edge_padding_low|low"),
                       offsets(f, 3, "edge_padding_high|high"),
                       numbers(f, 4, "interior_padding|interior")));
}

static void dynamic_slice(hlo_frame *f) {
  hlo_need_operands(f, 1);
  hlo_give(f, frit_dynamic_slice(hlo_operand(f, 0), compose_part(f->operands, 1, f->operands.count),
                                 hlo_axes(f, "slice_sizes|sizes")));
}

static void dynamic_update_slice(hlo_frame *f) {
  hlo_need_operands(f, 2);
  hlo_give(f, frit_dynamic_update_slice(hlo_operand(f, 0), hlo_operand(f, 1),
                                        compose_part(f->operands, 2, f->operands.count)));
}

frit_index_axes hlo_index_axes(const hlo_frame *f) {
  return (frit_index_axes){
      .window_axes = hlo_ints(f, "offset_dims|update_window_dims"),
      .collapsed_axes = hlo_ints(f, "collapsed_slice_dims|inserted_window_dims"),
      .operand_batch = hlo_ints(f, "operand_batching_dims|input_batching_dims"),
      .index_batch = hlo_ints(f, "start_indices_batching_dims|scatter_indices_batching_dims"),
      .index_map = hlo_ints(f, "start_index_map|scatter_dims_to_operand_dims"),
      .index_axis = hlo_int_or(f, "index_vector_dim", 0)};
}

static void gather(hlo_frame *f) {
  frit_index_axes axes = hlo_index_axes(f);
  hlo_give(f, frit_gather(hlo_operand(f, 0), hlo_operand(f, 1), &axes,
                          ir_extents_to_api(extents(f, 2, "slice_sizes"))));
}

static void rng_bit_generator(hlo_frame *f) {
  static const char *const names[] = {"THREE_FRY", "PHILOX", "DEFAULT", NULL};
  /* The default is that of XLA's CPU back end. */
  frit_rng_algorithm algorithm =
      hlo_choice(f, "rng_algorithm|algorithm", names) ? FRIT_RNG_PHILOX : FRIT_RNG_THREE_FRY;
  frit_rng_result result =
      frit_rng_bit_generator(hlo_operand(f, 0), algorithm, hlo_declared(f, 1).type,
                             ir_extents_to_api(hlo_result_dims(f, 1)));
  hlo_give(f, result.state);
  hlo_give(f, result.bits);
}

const hlo_rule hlo_array_rules[] = {
    HLO_RULE("stablehlo.constant", constant, 0, .form = HLO_FORM_CONSTANT),
    HLO_RULE("chlo.constant", constant, 0, .form = HLO_FORM_CONSTANT),
    HLO_RULE("arith.constant", constant, 0, .form = HLO_FORM_CONSTANT),
    HLO_RULE("stablehlo.iota", iota, 0),
    HLO_RULE("stablehlo.dynamic_iota", iota, 1, .variant = HLO_SHAPE_LAST),
    HLO_RULE("stablehlo.broadcast", broadcast, 1),
    HLO_RULE("stablehlo.broadcast_in_dim", broadcast_in_dim, 1),
    HLO_RULE("stablehlo.dynamic_broadcast_in_dim", broadcast_in_dim, 2, .variant = HLO_SHAPE_LAST),
    HLO_RULE("stablehlo.reshape", reshape, 1),
    HLO_RULE("stablehlo.dynamic_reshape", reshape, 2, .variant = HLO_SHAPE_LAST),
    HLO_RULE("stablehlo.transpose", transpose, 1),
    HLO_RULE("stablehlo.reverse", reverse, 1),
    HLO_RULE("stablehlo.concatenate", concatenate, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.slice", slice, 1, .form = HLO_FORM_SLICE),
    HLO_RULE("stablehlo.real_dynamic_slice", real_dynamic_slice, 4, .reads_sizes = true),
    HLO_RULE("stablehlo.pad", pad, 2),
    HLO_RULE("stablehlo.dynamic_pad", pad, 5, .reads_sizes = true),
    HLO_RULE("stablehlo.dynamic_slice", dynamic_slice, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.dynamic_update_slice", dynamic_update_slice, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.gather", gather, 2),
    HLO_RULE("stablehlo.dynamic_gather", gather, 3, .reads_sizes = true),
    HLO_RULE("stablehlo.rng_bit_generator", rng_bit_generator, 1),
    HLO_RULE("@stablehlo.dynamic_rng_bit_generator", rng_bit_generator, 2,
             .variant = HLO_SHAPE_LAST),
    {0},
};
