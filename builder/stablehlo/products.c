/* Rules for dots, convolutions, Fourier transforms and batch normalisation. */
#include "builder/composites.h"
#include "builder/stablehlo/translate.h"

/* The narrowest float type that holds the numbers of `type`; f64 stands in for 64-bit integers. */
static frit_type float_holding(frit_type type) {
  if (ir_type_in(type, IR_INEXACT)) return ir_real_type(type);
  return frit_type_size(type) > sizeof(int16_t) ? FRIT_F64 : FRIT_F32;
}

/* A float or complex type that holds the numbers of both. */
static frit_type inexact_holding(frit_type a, frit_type b) {
  frit_type x = float_holding(a), y = float_holding(b), real = x;
  if (x != y) real = x == FRIT_F64 || y == FRIT_F64 ? FRIT_F64 : FRIT_F32;
  if (!ir_type_in(a, IR_COMPLEX) && !ir_type_in(b, IR_COMPLEX)) return real;
  return real == FRIT_F64 ? FRIT_C128 : FRIT_C64;
}

/* frit's products have one type, and converting the operands to it must not change the result.
 * Integers wrap, so an integer result's own type serves, however narrow. */
static frit_type product_type(const hlo_frame *f) {
  frit_type lhs = hlo_operand(f, 0)->shape.type, rhs = hlo_operand(f, 1)->shape.type;
  frit_type result = hlo_declared(f, 0).type;
  if (ir_type_in(result, IR_INEXACT)) return inexact_holding(inexact_holding(lhs, result), rhs);
  if (ir_type_in(lhs, IR_INEXACT) || ir_type_in(rhs, IR_INEXACT))
    return inexact_holding(inexact_holding(lhs, FRIT_F32), rhs);
  if (result != FRIT_BOOL) return result;
  return lhs == rhs ? lhs : FRIT_I64;
}

static frit_op factor(const hlo_frame *f, size_t operand) {
  return compose_as(hlo_operand(f, operand), product_type(f));
}

static void give_product(hlo_frame *f, frit_op product) {
  hlo_give(f, hlo_converted(product, hlo_declared(f, 0).type));
}

/* One side of a pretty `[0] x [1]`, or else the generic attribute. */
static frit_dims dot_axes(const hlo_frame *f, const char *pretty, bool is_right,
                          const char *generic) {
  const hlo_attr *sides = hlo_option(f, pretty);
  if (!sides) return hlo_axes(f, generic);
  if (sides->kind != HLO_LIST || !sides->first || sides->first->kind != HLO_LIST)
    hlo_reject(f, FRIT_ERROR_PARSE, "its %s must be like [0] x [1]", pretty);
  return hlo_attr_ints(f, is_right ? sides->last : sides->first);
}

static void dot_general(hlo_frame *f) {
  frit_op lhs = factor(f, 0), rhs = factor(f, 1);
  give_product(
      f, frit_dot_general(lhs, rhs, dot_axes(f, "batching_dims", false, "lhs_batching_dimensions"),
                          dot_axes(f, "batching_dims", true, "rhs_batching_dimensions"),
                          dot_axes(f, "contracting_dims", false, "lhs_contracting_dimensions"),
                          dot_axes(f, "contracting_dims", true, "rhs_contracting_dimensions")));
}

static void ragged_dot(hlo_frame *f) {
  frit_dims ragged = hlo_axes(f, "lhs_ragged_dimensions");
  if (ragged.count != 1) hlo_reject(f, FRIT_ERROR_SHAPE, "needs one ragged dimension");
  ir_attrs attrs = {.axis = ragged.items[0],
                    .axes = hlo_axes(f, "rhs_group_dimensions"),
                    .lhs_batch = hlo_axes(f, "lhs_batching_dimensions"),
                    .rhs_batch = hlo_axes(f, "rhs_batching_dimensions"),
                    .lhs_contract = hlo_axes(f, "lhs_contracting_dimensions"),
                    .rhs_contract = hlo_axes(f, "rhs_contracting_dimensions")};
  frit_op lhs = factor(f, 0), rhs = factor(f, 1);
  give_product(f, builder_apply(&ops_ragged_dot.op, FRIT_OPS(lhs, rhs, hlo_operand(f, 2)), &attrs));
}

static void csr_product(hlo_frame *f) {
  hlo_give(f, frit_csr_matmul(hlo_operand(f, 0), hlo_operand(f, 2), hlo_operand(f, 1),
                              hlo_operand(f, 3)));
}

static void dot(hlo_frame *f) {
  frit_op lhs = factor(f, 0), rhs = factor(f, 1);
  give_product(f, frit_matmul(lhs, rhs));
}

static void einsum(hlo_frame *f) {
  hlo_span text = hlo_text(f, "einsum_config|config");
  frit_op lhs = factor(f, 0), rhs = factor(f, 1);
  give_product(f,
               frit_einsum(rt_arena_string(f->arena, text.start, text.length), FRIT_OPS(lhs, rhs)));
}

/* From labels like [b, 0, 1, f], the axes of the two `letters` and then of 0, 1 and so on. */
static frit_dims labelled_axes(const hlo_frame *f, const hlo_attr *labels, const char *letters) {
  if (!labels || labels->kind != HLO_LIST)
    hlo_reject(f, FRIT_ERROR_PARSE, "needs dimension numbers like [b, 0, f]x[0, i, o]->[b, 0, f]");
  int64_t count = 0, axis = 0;
  for (const hlo_attr *label = labels->first; label; label = label->next) count++;
  int64_t *axes = RT_NEW(f->arena, int64_t, (size_t)count);
  for (const hlo_attr *label = labels->first; label; label = label->next) {
    int64_t role = -1;
    if (label->kind == HLO_INT && label->integer >= 0 && label->integer < count)
      role = label->integer + 2;
    for (int i = 0; i < 2; i++)
      if (label->kind == HLO_TEXT && hlo_span_equal(label->text, (hlo_span){letters + i, 1}))
        role = i;
    if (role < 0 || role >= count)
      hlo_reject(f, FRIT_ERROR_PARSE, "an axis must be labelled %c, %c or with a spatial number",
                 letters[0], letters[1]);
    axes[role] = axis++;
  }
  return (frit_dims){axes, (size_t)count};
}

/* The same list from the `raw` form, which names each role. An axis that it leaves out is 0. */
static frit_dims named_axes(const hlo_frame *f, const char *first, const char *second,
                            const char *spatial) {
  frit_dims rest = hlo_ints(f, spatial);
  int64_t *axes = RT_NEW(f->arena, int64_t, rest.count + 2);
  axes[0] = hlo_int_or(f, first, 0);
  axes[1] = hlo_int_or(f, second, 0);
  for (size_t i = 0; i < rest.count; i++) axes[i + 2] = rest.items[i];
  return (frit_dims){axes, rest.count + 2};
}

static void read_roles(const hlo_frame *f, frit_convolution_axes *axes) {
  const hlo_attr *numbers = hlo_option(f, "dimension_numbers|dim_numbers");
  if (numbers && numbers->kind == HLO_DICT) {
    axes->input = named_axes(f, "input_batch_dimension", "input_feature_dimension",
                             "input_spatial_dimensions");
    axes->kernel = named_axes(f, "kernel_output_feature_dimension",
                              "kernel_input_feature_dimension", "kernel_spatial_dimensions");
    axes->output = named_axes(f, "output_batch_dimension", "output_feature_dimension",
                              "output_spatial_dimensions");
    return;
  }
  const hlo_attr *input = numbers && numbers->kind == HLO_LIST ? numbers->first : NULL;
  axes->input = labelled_axes(f, input, "bf");
  axes->kernel = labelled_axes(f, input->next, "oi");
  axes->output = labelled_axes(f, input->next->next, "bf");
}

static void convolution(hlo_frame *f) {
  frit_convolution_axes axes = {.feature_groups = hlo_int_or(f, "feature_group_count", 1),
                                .batch_groups = hlo_int_or(f, "batch_group_count", 1)};
  read_roles(f, &axes);
  frit_dims flags = hlo_ints(f, "window_reversal|reverse");
  ir_list reversed = {0};
  for (size_t i = 0; i < flags.count; i++)
    if (flags.items[i]) ir_list_add(&reversed, (int64_t)i);
  axes.reversed = ir_view(&reversed);
  frit_window window = hlo_window(f);
  if (f->operands.count > 2)
    hlo_unzip(f, ir_extents_to_api(hlo_offsets(f, hlo_input(f, f->op, 2))), &window.low,
              &window.high);
  frit_op lhs = factor(f, 0), rhs = factor(f, 1);
  give_product(f, frit_convolution(lhs, rhs, &window, &axes));
}

static void fft(hlo_frame *f) {
  static const char *const types[] = {"FFT", "IFFT", "RFFT", "IRFFT", NULL};
  static frit_op (*const transforms[])(frit_op, int64_t) = {frit_fft, frit_ifft, frit_rfft};
  size_t type = (size_t)hlo_choice(f, "fft_type|type", types);
  frit_dims length = hlo_axes(f, "fft_length|length");
  frit_op x = hlo_operand(f, 0);
  hlo_give(f, type < COUNT_OF(transforms) ? transforms[type](x, (int64_t)length.count)
                                          : frit_irfft(x, length));
}

/* Batch normalisation. Operand 0 has a feature axis; the other operands have only that. It
 * works on f16 and bf16 in f32, where their squares neither overflow nor lose their digits. */

static frit_op widened(const hlo_frame *f, size_t operand) {
  return compose_widen(hlo_operand(f, operand));
}

static void give_rounded(hlo_frame *f, frit_op result) {
  hlo_give(f, compose_as(result, hlo_operand(f, 0)->shape.type));
}

static frit_op per_feature(const hlo_frame *f, frit_op values) {
  return compose_broadcast_in_dim(values, hlo_operand(f, 0)->shape.dims,
                                  FRIT_DIMS(hlo_axis(f, "feature_index")));
}

static frit_op over_batch(const hlo_frame *f, frit_op (*fold)(frit_op, frit_dims), frit_op x) {
  ir_list axes =
      compose_other_axes(ir_rank(hlo_operand(f, 0)), FRIT_DIMS(hlo_axis(f, "feature_index")));
  return fold(x, ir_view(&axes));
}

static frit_op deviation(const hlo_frame *f, frit_op variance) {
  return frit_sqrt(frit_add(variance, frit_scalar_like(variance, (float)hlo_float(f, "epsilon"))));
}

static frit_op standardised(const hlo_frame *f, frit_op mean, frit_op variance) {
  frit_op centred = frit_subtract(widened(f, 0), per_feature(f, mean));
  return frit_divide(centred, per_feature(f, deviation(f, variance)));
}

static void give_normalised(hlo_frame *f, frit_op mean, frit_op variance) {
  frit_op standard = standardised(f, mean, variance);
  frit_op scaled = frit_multiply(per_feature(f, widened(f, 1)), standard);
  give_rounded(f, frit_add(scaled, per_feature(f, widened(f, 2))));
}

static void batch_norm_inference(hlo_frame *f) { give_normalised(f, widened(f, 3), widened(f, 4)); }

static void batch_norm_training(hlo_frame *f) {
  frit_op mean = over_batch(f, frit_mean, widened(f, 0));
  frit_op centred = frit_subtract(widened(f, 0), per_feature(f, mean));
  frit_op variance = over_batch(f, frit_mean, frit_multiply(centred, centred));
  give_normalised(f, mean, variance);
  give_rounded(f, mean);
  give_rounded(f, variance);
}

static void batch_norm_grad(hlo_frame *f) {
  frit_op variance = widened(f, 3), gradient = widened(f, 4);
  frit_op standard = standardised(f, widened(f, 2), variance);
  frit_op weighted = frit_multiply(gradient, standard);
  frit_op centred = frit_subtract(gradient, per_feature(f, over_batch(f, frit_mean, gradient)));
  frit_op along = frit_multiply(standard, per_feature(f, over_batch(f, frit_mean, weighted)));
  frit_op gain = per_feature(f, frit_divide(widened(f, 1), deviation(f, variance)));
  give_rounded(f, frit_multiply(gain, frit_subtract(centred, along)));
  give_rounded(f, over_batch(f, frit_sum, weighted));
  give_rounded(f, over_batch(f, frit_sum, gradient));
}

const hlo_rule hlo_product_rules[] = {
    HLO_RULE("stablehlo.dot", dot, 2),
    HLO_RULE("stablehlo.dot_general", dot_general, 2),
    HLO_RULE("chlo.ragged_dot", ragged_dot, 3),
    HLO_RULE("@cpu_csr_sparse_dense_ffi", csr_product, 4),
    HLO_RULE("stablehlo.einsum", einsum, 2),
    HLO_RULE("stablehlo.convolution", convolution, 2),
    HLO_RULE("stablehlo.dynamic_conv", convolution, 3, .reads_sizes = true),
    HLO_RULE("stablehlo.fft", fft, 1),
    HLO_RULE("stablehlo.batch_norm_inference", batch_norm_inference, 5),
    HLO_RULE("stablehlo.batch_norm_training", batch_norm_training, 3),
    HLO_RULE("stablehlo.batch_norm_grad", batch_norm_grad, 5),
    {0},
};
