/* reduce_window, and select_and_scatter, which is the gradient of a pooling by it. */
#include "builder/composites.h"
#include "builder/math/formula.h"
#include "builder/math/window.h"
#include "ir/facts.h"

static bool read_window(sliding *w, frit_op x, const ir_attrs *attrs) {
  ir_list axes = ir_list_range(0, ir_rank(x));
  return COMPOSE_REQUIRE(x, attrs->sizes.count == axes.count,
                         "window sizes %s need an entry for each axis of %s",
                         ir_extents_text(attrs->sizes).text, COMPOSE_SHAPE(x)) &&
         window_read(w, x, ir_view(&axes), attrs->sizes, attrs);
}

static bool check_init(frit_op x, frit_op init) {
  return COMPOSE_REQUIRE(x, !ir_rank(init) && formula_type(init) == formula_type(x),
                         "the init for %s must be a scalar of its type, got %s", COMPOSE_SHAPE(x),
                         COMPOSE_SHAPE(init));
}

/* body(init, x) for each element. */
static frit_op fold_into(frit_op init, frit_op x, const ir_function *body) {
  return frit_reduce(x, init, FRIT_SCALAR, body);
}

/* Whether each window reaches from one end of an axis to its own element. */
static bool is_running_fold(const sliding *w, frit_op x) {
  if (w->count != 1) return false;
  const struct window_axis *a = w->axes;
  ir_extent extent = ir_extent_of(x, a->axis), reach = ir_plus(a->size, -1);
  return ir_extent_most(extent) > 1 && ir_surely_at_most(extent, a->size) && a->stride == 1 &&
         a->dilation == 1 && a->base_dilation == 1 &&
         ((ir_extent_equal(a->low, reach) && ir_extent_is(a->high, 0)) ||
          (ir_extent_equal(a->high, reach) && ir_extent_is(a->low, 0)));
}

/* (a, b) -> body(b, a). A single op that commutes is kept, as derivative rules know it by sight. */
static const ir_function *swapped(frit_builder *parent, const ir_function *body, frit_type type) {
  frit_dims commuting =
      FRIT_DIMS(OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM, OP_AND, OP_OR, OP_XOR);
  if (!body || body->parameters.count != 2 || body->results.count != 1 ||
      ir_dims_has(commuting, ir_reducer_op(body, 0)))
    return body;
  frit_builder *b = builder_child(parent, body->name);
  frit_op x = frit_parameter(b, "x", type, FRIT_SCALAR),
          y = frit_parameter(b, "y", type, FRIT_SCALAR);
  builder_return(
      b, FRIT_OPS(compose_primitive(OP_CALL, FRIT_OPS(y, x), &(ir_attrs){.expansion = body})));
  return builder_close(parent, b);
}

/* A window is folded from its first element to its last. A running fold from the far end meets them
 * the other way round, so it puts each new element before what it has. */
static frit_op running_fold(const struct window_axis *a, frit_op x, const ir_function *body) {
  bool reverse = !ir_extent_is(a->high, 0);
  if (reverse) body = swapped(frit_op_builder(x), body, formula_type(x));
  return frit_cumulative(x, a->axis, reverse, body);
}

void ops_expand_reduce_window(const ops_use *use) {
  size_t count = use->operands.count / 2;
  if (!count || use->operands.count % 2) {
    builder_reject(use->builder, NULL, "needs arrays, then an init for each, got %zu operands",
                   use->operands.count);
    return;
  }
  const frit_op *arrays = use->operands.items, *inits = arrays + count;
  frit_op x = arrays[0];
  frit_op *slid = (frit_op *)builder_array(use->builder, 2 * count, sizeof(frit_op));
  sliding w;
  if (!slid || !read_window(&w, x, use->attrs)) return;
  for (size_t i = 0; i < count; i++)
    if (!check_init(arrays[i], inits[i]) ||
        !COMPOSE_REQUIRE(x, ir_extents_equal(x->shape.dims, arrays[i]->shape.dims),
                         "needs arrays of the same dims, got %s and %s", COMPOSE_SHAPE(x),
                         COMPOSE_SHAPE(arrays[i])))
      return;
  frit_op *results = slid + count;
  if (count == 1 && is_running_fold(&w, x)) {
    results[0] = fold_into(inits[0], running_fold(w.axes, x, use->attrs->body), use->attrs->body);
  } else {
    ir_list within = ir_list_range(ir_rank(x), ir_rank(x) + w.count);
    for (size_t i = 0; i < count; i++) slid[i] = window_slide(&w, arrays[i], inits[i]);
    frit_reduce_n((frit_ops){slid, count}, (frit_ops){inits, count}, ir_view(&within),
                  use->attrs->body, results);
  }
  builder_return(use->builder, (frit_ops){results, count});
}

void frit_reduce_window(frit_ops operands, frit_ops inits, const frit_computation *body,
                        frit_dims sizes, const frit_window *window, frit_op *results) {
  frit_builder *builder = builder_of(operands) ? builder_of(operands) : builder_of(inits);
  if (operands.count != inits.count)
    builder_reject(builder, "reduce_window", "got %zu arrays but %zu inits", operands.count,
                   inits.count);
  ir_attrs attrs = window_attrs(window);
  attrs.sizes = ir_extents_from_api(sizes);
  attrs.body = body;
  builder_apply_n(&ops_reduce_window.op,
                  builder_ok(builder) ? COMPOSE_JOIN(builder, operands, inits) : operands, &attrs,
                  results, operands.count);
}

/* select_and_scatter numbers the positions along the window's axes, and gives padding -1. */

/* Keeps one of two (element, position) pairs. It shows `select` the earlier one first, so that it
 * does not matter in which order a reduction meets them. */
static const ir_function *chooser(frit_builder *parent, const ir_function *select, frit_type type,
                                  frit_type index_type) {
  frit_builder *b = builder_child(parent, "choose");
  frit_op x = frit_parameter(b, "x", type, FRIT_SCALAR),
          i = frit_parameter(b, "i", index_type, FRIT_SCALAR);
  frit_op y = frit_parameter(b, "y", type, FRIT_SCALAR),
          j = frit_parameter(b, "j", index_type, FRIT_SCALAR);
  frit_op in_order = LT(i, j);
  frit_op earlier = frit_select(in_order, x, y), later = frit_select(in_order, y, x);
  frit_op keeps_earlier =
      compose_primitive(OP_CALL, FRIT_OPS(earlier, later), &(ir_attrs){.expansion = select});
  if (COMPOSE_REQUIRE(x,
                      formula_type(keeps_earlier) == FRIT_BOOL && !ir_rank(keeps_earlier) &&
                          select->results.count == 1,
                      "select must give one bool scalar")) {
    frit_op keeps_x = frit_or(LT(j, 0), frit_and(GT(i, -1), EQ(keeps_earlier, in_order)));
    builder_return(b, FRIT_OPS(frit_select(keeps_x, x, y), frit_select(keeps_x, i, j)));
  }
  return builder_close(parent, b);
}

/* The operand's axes, split by whether the window slides along them. */
typedef struct axis_split {
  ir_list moving, still;
  ir_extent_list moving_dims;
} axis_split;

static axis_split split_axes(const sliding *w, frit_op x) {
  axis_split split = {0};
  for (int i = 0; i < w->count; i++) {
    ir_list_add(&split.moving, w->axes[i].axis);
    ir_extents_add(&split.moving_dims, ir_extent_of(x, w->axes[i].axis));
  }
  split.still = compose_other_axes(ir_rank(x), ir_view(&split.moving));
  return split;
}

static frit_op number_positions(frit_op x, const axis_split *split) {
  ir_extents dims = ir_extents_view(&split->moving_dims);
  ir_extent count = ir_extents_product(dims);
  frit_op flat =
      compose_iota(frit_op_builder(x), ir_extent_most(count) <= INT32_MAX ? FRIT_I32 : FRIT_I64,
                   IR_EXTENTS(count), 0);
  return compose_broadcast_in_dim(compose_reshape(flat, dims), x->shape.dims,
                                  ir_view(&split->moving));
}

/* Gives each element of `x` the value that `per_tile` has for its tile, or else `fill`. */
static frit_op spread(const sliding *w, frit_op per_tile, frit_op fill, frit_op x) {
  for (const struct window_axis *a = w->axes; a < w->axes + w->count && compose_ok(x); a++) {
    ir_extent_list merged = compose_dims(per_tile, 0, IR_SCALAR);
    frit_op column = frit_expand_dims(per_tile, a->axis + 1);
    if (!compose_ok(x)) break;
    ir_extent_list repeated = compose_dims(column, 0, IR_SCALAR);
    repeated.items[a->axis + 1] = a->size;
    ir_extent covered = ir_product(merged.items[a->axis], a->size);
    merged.items[a->axis] = covered;
    per_tile = compose_reshape(compose_broadcast(column, ir_extents_view(&repeated)),
                               ir_extents_view(&merged));
    per_tile =
        compose_pad_axis(per_tile, fill, a->axis, ir_times(a->low, -1),
                         ir_difference(ir_sum(ir_extent_of(x, a->axis), a->low), covered), 0);
  }
  return per_tile;
}

/* Scatters along one axis that merges the moving ones, with the others as a batch. */
static frit_op scatter_to(frit_op chosen, frit_op source, frit_op init, const ir_function *body,
                          frit_op x, const axis_split *split) {
  ir_extent_list merged = {0};
  ir_list order = split->still, restored = {0};
  for (size_t i = 0; i < split->still.count; i++)
    ir_extents_add(&merged, ir_extent_of(x, split->still.items[i]));
  ir_extent_list apart = merged;
  ir_list batch = ir_list_range(0, (int64_t)merged.count);
  frit_dims target = FRIT_DIMS((int64_t)merged.count);
  ir_extents_add(&merged, ir_extents_product(ir_extents_view(&split->moving_dims)));
  ir_extents_extend(&apart, ir_extents_view(&split->moving_dims));
  ir_list_extend(&order, ir_view(&split->moving));
  for (int axis = 0; axis < ir_rank(x); axis++)
    ir_list_add(&restored, ir_dims_find(ir_view(&order), axis));
  frit_index_axes axes = {.collapsed_axes = target,
                          .operand_batch = ir_view(&batch),
                          .index_batch = ir_view(&split->still),
                          .index_map = target,
                          .index_axis = ir_rank(x)};
  frit_op y =
      frit_scatter(compose_broadcast(init, ir_extents_view(&merged)), chosen, source, &axes, body);
  return frit_transpose(compose_reshape(y, ir_extents_view(&apart)), ir_view(&restored));
}

frit_op ops_expand_select_and_scatter(const ops_use *use) {
  frit_op x = ops_operand(use, 0), source = ops_operand(use, 1), init = ops_operand(use, 2);
  sliding w;
  if (!read_window(&w, x, use->attrs) || !check_init(source, init) ||
      !COMPOSE_REQUIRE(x, use->attrs->condition && use->attrs->body,
                       "needs a select and a scatter computation"))
    return NULL;
  axis_split split = split_axes(&w, x);
  frit_op position = number_positions(x, &split), kept[2] = {0};
  frit_op zero = frit_scalar_like(x, 0), nowhere = frit_scalar_like(position, -1);
  ir_list within = ir_list_range(ir_rank(x), ir_rank(x) + w.count);
  frit_reduce_n(
      FRIT_OPS(window_slide(&w, x, zero), window_slide(&w, position, nowhere)),
      FRIT_OPS(zero, nowhere), ir_view(&within),
      chooser(use->builder, use->attrs->condition, formula_type(x), formula_type(position)), kept);
  frit_op chosen = kept[1];
  if (!COMPOSE_REQUIRE(x, ir_extents_equal(chosen->shape.dims, source->shape.dims),
                       "the source %s needs the dims %s, one element for each window of %s",
                       COMPOSE_SHAPE(source), ir_extents_text(chosen->shape.dims).text,
                       COMPOSE_SHAPE(x)))
    return NULL;
  if (!window_tiles(&w)) {
    return scatter_to(chosen, source, init, use->attrs->body, x, &split);
  }
  /* No two tiles meet, so each element can look up its own result. */
  frit_op is_chosen = EQ(spread(&w, chosen, nowhere, x), position);
  frit_op received = spread(&w, fold_into(init, source, use->attrs->body), init, x);
  return frit_select(is_chosen, received, init);
}

frit_op frit_select_and_scatter(frit_op operand, frit_op source, frit_op init,
                                const frit_computation *select, const frit_computation *scatter,
                                frit_dims sizes, const frit_window *window) {
  ir_attrs attrs = window_attrs(window);
  if (attrs.dilations.count || attrs.base_dilations.count)
    return builder_reject(frit_op_builder(operand), "select_and_scatter", "takes no dilations");
  attrs.sizes = ir_extents_from_api(sizes);
  attrs.condition = select;
  attrs.body = scatter;
  return builder_apply(&ops_select_and_scatter.op, FRIT_OPS(operand, source, init), &attrs);
}
