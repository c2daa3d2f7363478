/* Convolutions and Fourier transforms, whose transposes are again such ops. Going through their
 * parts would store a convolution's windows, and lose a transform's fast routine. */
#include "builder/composites.h"
#include "builder/math/convolution.h"
#include "builder/math/formula.h"
#include "builder/transform/forward.h"
#include "builder/transform/transpose.h"

/* ---- Convolution ---- */

/* A tangent has no layout tag, so the axes are spelt out. */
void forward_convolution(const forward_step *s) {
  roles r;
  if (!convolution_roles(&r, s->x[0], s->x[1], s->node->attrs)) return;
  ir_attrs attrs = *s->node->attrs;
  attrs.expansion = NULL;
  attrs.input_axes = ir_view(&r.input);
  for (size_t i = 0; i < 2; i++) {
    if (!s->dx[i]) continue;
    frit_op term = builder_apply(s->node->op,
                                 FRIT_OPS(i ? s->x[0] : s->dx[0], i ? s->dx[1] : s->x[1]), &attrs);
    s->dy[0] = s->dy[0] ? frit_add(s->dy[0], term) : term;
  }
}

static int64_t item_or(frit_dims list, size_t i, int64_t fallback) {
  return list.count ? list.items[i] : fallback;
}

/* From the first element of an axis to its last, with `steps` between them. */
static int64_t reach(const ir_value *x, int64_t axis, frit_dims steps, size_t i) {
  return (ir_fixed_size_of(x, axis) - 1) * item_or(steps, i, 1);
}

static ir_list swapped(ir_list axes) {
  int64_t first = axes.items[BATCH];
  axes.items[BATCH] = axes.items[FEATURE];
  axes.items[FEATURE] = first;
  return axes;
}

/* [group * out, in, spatial...] as [group * in, out, spatial...]. */
static frit_op regrouped(frit_op kernel, int64_t groups) {
  if (!compose_ok(kernel)) return kernel;
  ir_extents spatial = ir_extents_part(kernel->shape.dims, SPATIAL, kernel->shape.dims.count);
  ir_list order = swapped(ir_list_range(0, ir_rank(kernel)));
  if (groups == 1) return frit_transpose(kernel, ir_view(&order));
  int64_t out = ir_fixed_size_of(kernel, BATCH) / groups, in = ir_fixed_size_of(kernel, FEATURE);
  ir_extent_list split =
      ir_extents_join(IR_EXTENTS(ir_fixed(groups), ir_fixed(out), ir_fixed(in)), spatial);
  ir_extent_list joined =
      ir_extents_join(IR_EXTENTS(ir_fixed(groups * in), ir_fixed(out)), spatial);
  kernel = compose_move_axis(compose_reshape(kernel, ir_extents_view(&split)), 2, 1);
  return compose_reshape(kernel, ir_extents_view(&joined));
}

static void transpose_convolution(const transpose_step *s) {
  const ir_attrs *old = s->node->attrs;
  frit_op x = ir_operand(s->node, 0), kernel = ir_operand(s->node, 1), ct = s->ct.items[0];
  bool to_input = transpose_is_linear(s, 0);
  roles r;
  if (!convolution_roles(&r, compose_full(s->builder, x->shape.type, x->shape.dims, 0),
                         compose_full(s->builder, kernel->shape.type, kernel->shape.dims, 0), old))
    return;
  ir_list low = {0}, high = {0}, unreversed = {0}, reversed = {0};
  for (size_t i = 0; i + SPATIAL < r.input.count; i++) {
    int64_t inputs = reach(x, r.input.items[SPATIAL + i], old->base_dilations, i);
    int64_t taps = reach(kernel, r.kernel.items[SPATIAL + i], old->dilations, i);
    int64_t outputs = reach(ct, r.output.items[SPATIAL + i], old->strides, i);
    int64_t before = item_or(ir_fixed_sizes(old->low), i, 0);
    ir_list_add(&low, to_input ? taps - before : before);
    ir_list_add(&high, to_input ? inputs - outputs + before : outputs - inputs + taps - before);
    if (ir_dims_has(old->axes, (int64_t)i))
      ir_list_add(&reversed, r.kernel.items[SPATIAL + i]);
    else
      ir_list_add(&unreversed, (int64_t)i);
  }
  if (to_input) {
    frit_window window = {.strides = old->base_dilations,
                          .dilations = old->dilations,
                          .base_dilations = old->strides,
                          .low = ir_view(&low),
                          .high = ir_view(&high)};
    frit_convolution_axes axes = {.input = ir_view(&r.output),
                                  .output = ir_view(&r.input),
                                  .reversed = ir_view(&unreversed),
                                  .feature_groups = r.feature_groups};
    kernel = regrouped(frit_transpose(s->x.items[1], ir_view(&r.kernel)), r.feature_groups);
    transpose_give(s, 0, frit_convolution(ct, kernel, &window, &axes));
    return;
  }
  ir_list lists[] = {swapped(r.input), swapped(r.output), swapped(r.kernel)};
  frit_window window = {.strides = old->dilations,
                        .dilations = old->strides,
                        .base_dilations = old->base_dilations,
                        .low = ir_view(&low),
                        .high = ir_view(&high)};
  frit_convolution_axes axes = {.input = ir_view(&lists[0]),
                                .kernel = ir_view(&lists[1]),
                                .output = ir_view(&lists[2]),
                                .batch_groups = r.feature_groups};
  transpose_give(
      s, 1, frit_reverse(frit_convolution(s->x.items[0], ct, &window, &axes), ir_view(&reversed)));
}

/* The rule needs spatial axes that are fixed, and some elements. */
static bool has_convolution_rule(const ir_node *node, frit_ops known) {
  frit_op x = ir_operand(node, 0), kernel = ir_operand(node, 1);
  if (node->attrs->batch_groups > 1 || !(known.items[0] || known.items[1]) ||
      ir_rank(x) <= SPATIAL || ir_rank(x) + 1 >= FRIT_MAX_RANK ||
      node->attrs->input_axes.count != (size_t)ir_rank(x) || ir_extents_empty(x->shape.dims) ||
      ir_extents_empty(node->results->shape.dims) || !ir_extents_fixed(kernel->shape.dims) ||
      !ir_extents_fixed(node->attrs->low) || !ir_extents_fixed(node->attrs->high))
    return false;
  for (int d = 0; d < ir_rank(x); d++)
    if (d != node->attrs->input_axes.items[BATCH] && ir_is_runtime(ir_extent_of(x, d)))
      return false;
  return true;
}

/* ---- Fourier transforms ---- */

/* Half a spectrum stands for all of it, so most of its frequencies count twice. */
static frit_op weighted_conjugate(frit_op half, int64_t length, double once, double twice) {
  frit_type real = ir_real_type(half->shape.type);
  frit_builder *builder = frit_op_builder(half);
  frit_op doubled = MUL(frit_iota(builder, FRIT_I32, FRIT_DIMS(length / 2 + 1), 0), 2);
  frit_op weights =
      frit_select(frit_or(EQ(doubled, 0), EQ(doubled, length)), frit_scalar(builder, real, once),
                  frit_scalar(builder, real, twice));
  return frit_complex(MUL(frit_real(half), weights), frit_negate(MUL(frit_imag(half), weights)));
}

static void transpose_fourier(const transpose_step *s) {
  const ir_op *op = s->node->op;
  const ir_attrs *attrs = s->node->attrs;
  frit_op ct = s->ct.items[0], x = ir_operand(s->node, 0);
  if (op == &ops_rfft.op) {
    ir_extents sizes =
        ir_extents_part(x->shape.dims, (size_t)(ir_rank(x) - attrs->count), x->shape.dims.count);
    double count = (double)ir_element_count(sizes);
    ct = frit_irfft(weighted_conjugate(ct, ir_fixed_size_of(x, -1), count, count / 2),
                    ir_extents_to_api(sizes));
  } else if (op == &ops_irfft.op) {
    double count = (double)ir_element_count(attrs->sizes);
    ct = frit_rfft(ct, (int64_t)attrs->sizes.count);
    workspace_check(s->w, s->builder);
    ct = weighted_conjugate(ct, ir_fixed_size_of(s->node->results, -1), 1 / count, 2 / count);
  } else {
    ct = builder_apply(op, FRIT_OPS(ct), &(ir_attrs){.count = attrs->count});
  }
  transpose_give(s, 0, ct);
}

transpose_fn *transpose_rule_of(const ir_node *node, frit_ops known) {
  const ir_op *op = node->op;
  if (op == &ops_convolution.op)
    return has_convolution_rule(node, known) ? transpose_convolution : NULL;
  bool is_fourier =
      op == &ops_fft.op || op == &ops_ifft.op || op == &ops_rfft.op || op == &ops_irfft.op;
  return is_fourier && !ir_extents_empty(ir_operand(node, 0)->shape.dims) ? transpose_fourier
                                                                          : NULL;
}
