/* Convolution and pooling with random options, against plain loops. */
#include "builder/ops/compose.h"
#include "tests/support/program.h"

#include <frit/frit.h>
#include <math.h>

/* A random window over the last two axes of a rank-4 array. */
typedef struct slide {
  int64_t extents[4], sizes[4], strides[4], low[4], high[4], dilations[4], base_dilations[4],
      counts[4];
} slide;

static slide random_slide(test_rng *rng, bool dilates, bool tiles) {
  slide s;
  for (int i = 0; i < 4; i++) {
    int moves = i >= 2 && test_between(rng, 0, 5);
    s.extents[i] = i < 2 ? 2 : test_between(rng, 2, 7);
    s.sizes[i] = test_between(rng, 1, 1 + 2 * moves);
    s.strides[i] = tiles ? s.sizes[i] : test_between(rng, 1, 1 + 2 * moves);
    s.low[i] = test_between(rng, -moves, 2 * moves);
    s.high[i] = test_between(rng, -moves, 2 * moves);
    s.dilations[i] = test_between(rng, 1, 1 + (moves && dilates && !tiles));
    s.base_dilations[i] = test_between(rng, 1, 1 + (moves && dilates));
    int64_t padded = s.low[i] + (s.extents[i] - 1) * s.base_dilations[i] + 1 + s.high[i];
    int64_t room = padded - ((s.sizes[i] - 1) * s.dilations[i] + 1);
    s.counts[i] = room < 0 ? 0 : room / s.strides[i] + 1;
  }
  return s;
}

static frit_window window_from(const slide *s, size_t first) {
  size_t count = 4 - first;
  return (frit_window){{s->strides + first, count},
                       {s->low + first, count},
                       {s->high + first, count},
                       {s->dilations + first, count},
                       {s->base_dilations + first, count}};
}

/* The row-major position in its plane of element `k` of window `w`, or -1 for padding. */
static int64_t source(const slide *s, int64_t w, int64_t k) {
  int64_t windows[] = {w / s->counts[3], w % s->counts[3]},
          within[] = {k / s->sizes[3], k % s->sizes[3]};
  int64_t position = 0;
  for (int i = 2; i < 4; i++) {
    int64_t at = windows[i - 2] * s->strides[i] + within[i - 2] * s->dilations[i] - s->low[i];
    if (at < 0 || at % s->base_dilations[i] || at / s->base_dilations[i] >= s->extents[i])
      return -1;
    position = position * s->extents[i] + at / s->base_dilations[i];
  }
  return position;
}

static int64_t area(const int64_t *dims) { return dims[2] * dims[3]; }
static frit_dims four(const int64_t *items) { return (frit_dims){items, 4}; }

/* Small whole numbers, so that sums are exact in any order and maxima tie. */
static test_array small_numbers(frit_dims dims, test_rng *rng) {
  test_array x = test_zeros(FRIT_F32, dims);
  for (size_t i = 0; i < x.count; i++) test_set(x, i, (double)test_between(rng, -4, 4));
  return x;
}

static test_array convolve(const slide *s, test_array x, test_array kernel,
                           frit_convolution_axes axes) {
  int64_t batch = x.dims.items[0] / axes.batch_groups, outs = kernel.dims.items[0],
          ins = kernel.dims.items[1];
  test_array y = test_zeros(FRIT_F32, FRIT_DIMS(batch, outs, s->counts[2], s->counts[3]));
  for (int64_t at = 0; at < (int64_t)y.count; at++) {
    int64_t out = at / area(s->counts) % outs, example = at / area(s->counts) / outs;
    example += out * axes.batch_groups / outs * batch;
    int64_t first = example * x.dims.items[1] + out * axes.feature_groups / outs * ins;
    double sum = 0;
    for (int64_t i = 0; i < ins * area(s->sizes); i++) {
      int64_t k = i % area(s->sizes), in = i / area(s->sizes);
      int64_t from =
          source(s, at % area(s->counts), axes.reversed.count ? area(s->sizes) - 1 - k : k);
      if (from >= 0)
        sum += test_get(x, (size_t)((first + in) * area(s->extents) + from)) *
               test_get(kernel, (size_t)(out * ins * area(s->sizes) + i));
    }
    test_set(y, (size_t)at, sum);
  }
  return y;
}

static frit_dims random_order(test_rng *rng) {
  int64_t *order = test_allocate(4, sizeof *order);
  for (int64_t i = 1; i < 4; i++) {
    int64_t other = test_between(rng, 0, i);
    order[i] = order[other];
    order[other] = i;
  }
  return four(order);
}

START_TEST(convolution) {
  test_rng rng = {(uint64_t)_i};
  slide s = random_slide(&rng, true, _i % 5 == 0);
  frit_convolution_axes axes = {.reversed = _i % 4 ? FRIT_SCALAR : FRIT_DIMS(0, 1),
                                .feature_groups = _i % 3 == 1 ? 3 : 1,
                                .batch_groups = _i % 3 == 2 ? 2 : 1};
  axes.input = random_order(&rng);
  axes.kernel = random_order(&rng);
  axes.output = random_order(&rng);
  test_array x = small_numbers(FRIT_DIMS(4, 6, s.extents[2], s.extents[3]), &rng);
  test_array kernel =
      small_numbers(FRIT_DIMS(6, 6 / axes.feature_groups, s.sizes[2], s.sizes[3]), &rng);
  frit_builder *b = frit_builder_new("convolution");
  frit_op operands[2];
  for (int i = 0; i < 2; i++) {
    ir_list inverse = {0};
    for (int axis = 0; axis < 4; axis++)
      ir_list_add(&inverse, ir_dims_find(i ? axes.kernel : axes.input, axis));
    operands[i] = frit_transpose(test_parameter(b, i ? kernel : x), ir_view(&inverse));
  }
  frit_window window = window_from(&s, 2);
  frit_op y =
      frit_transpose(frit_convolution(operands[0], operands[1], &window, &axes), axes.output);
  test_expect(test_build(b, FRIT_OPS(y)), TEST_ARRAYS(x, kernel),
              TEST_ARRAYS(convolve(&s, x, kernel, axes)), TEST_EPSILONS(1));
}
END_TEST

START_TEST(convolution_follows_a_layout_tag) {
  test_array x = TEST_ARRAY(FRIT_F32, FRIT_DIMS(1, 1, 3, 2), 1, 10, 2, 20, 3, 30);
  frit_builder *b = frit_builder_new("tagged");
  frit_op image = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(frit_dimension(b, "n"), 1, 3, 2));
  frit_op kernel = test_constant(b, TEST_ARRAY(FRIT_F32, FRIT_DIMS(1, 2, 1, 2), 1, 2, 3, 4));
  frit_op y = frit_convolution(frit_with_layout(image, FRIT_LAYOUT_NHWC), kernel, NULL, NULL);
  ck_assert_int_eq(frit_op_shape(y).layout, FRIT_LAYOUT_NHWC);
  test_expect(test_build(b, FRIT_OPS(y)), TEST_ARRAYS(x),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(1, 1, 2, 1), 115, 188)), TEST_EXACT);
}
END_TEST

static const frit_computation *sum_and_maximum(void) {
  frit_builder *b = frit_builder_new("both");
  frit_op x[4];
  for (int i = 0; i < 4; i++) x[i] = frit_parameter(b, NULL, FRIT_F32, FRIT_SCALAR);
  return test_build(b, FRIT_OPS(frit_add(x[0], x[2]), frit_maximum(x[1], x[3])));
}

START_TEST(reduce_window) {
  test_rng rng = {(uint64_t)_i};
  slide s = random_slide(&rng, true, _i % 3 == 0);
  test_array x = small_numbers(four(s.extents), &rng);
  test_array sums = test_zeros(FRIT_F32, four(s.counts)),
             maxima = TEST_ARRAY(FRIT_F32, sums.dims, -INFINITY);
  for (size_t at = 0; at < sums.count; at++)
    for (int64_t k = 0; k < area(s.sizes); k++) {
      int64_t from = source(&s, (int64_t)at % area(s.counts), k);
      if (from < 0) continue;
      double element = test_get(x, (size_t)((int64_t)at / area(s.counts) * area(s.extents) + from));
      test_set(sums, at, test_get(sums, at) + element);
      test_set(maxima, at, fmax(test_get(maxima, at), element));
    }
  frit_builder *b = frit_builder_new("pool");
  frit_op input = test_parameter(b, x), results[2];
  frit_window window = window_from(&s, 0);
  frit_reduce_window(FRIT_OPS(input, input),
                     FRIT_OPS(frit_scalar_like(input, 0), frit_scalar_like(input, -INFINITY)),
                     sum_and_maximum(), four(s.sizes), &window, results);
  test_expect(test_build(b, (frit_ops){results, 2}), TEST_ARRAYS(x), TEST_ARRAYS(sums, maxima),
              TEST_EXACT);
}
END_TEST

/* As sliding windows, these would be 10^10 additions. */
START_TEST(running_folds_take_linear_time) {
  enum { N = 100000 };
  test_array ones = TEST_ARRAY(FRIT_I32, FRIT_DIMS(N), 1),
             expected = test_zeros(FRIT_I32, ones.dims);
  for (size_t i = 0; i < N; i++) test_set(expected, i, (double)(_i ? N - i : i + 1));
  frit_builder *b = frit_builder_new("cumsum");
  frit_window window = {.low = FRIT_DIMS(_i ? 0 : N - 1), .high = FRIT_DIMS(_i ? N - 1 : 0)};
  frit_op sums = NULL;
  frit_reduce_window(FRIT_OPS(test_parameter(b, ones)), FRIT_OPS(frit_scalar(b, FRIT_I32, 0)),
                     compose_reducer(b, OP_ADD, FRIT_I32), ones.dims, &window, &sums);
  test_expect(test_build(b, FRIT_OPS(sums)), TEST_ARRAYS(ones), TEST_ARRAYS(expected), TEST_EXACT);
}
END_TEST

/* Writes the hexadecimal digits of b after those of a, where 0 has none. It does not commute. */
static const frit_computation *append_digits(void) {
  frit_builder *b = frit_builder_new("append");
  frit_op x = frit_parameter(b, "a", FRIT_U32, FRIT_SCALAR),
          y = frit_parameter(b, "b", FRIT_U32, FRIT_SCALAR);
  frit_op blank = frit_and(frit_leading_zeros(y), frit_scalar_like(y, 0x3C));
  frit_op shifted = frit_shift_left(x, frit_subtract(frit_scalar_like(y, 32), blank));
  return test_build(b, FRIT_OPS(frit_or(shifted, y)));
}

static const struct {
  int64_t size, low, high;
  uint32_t folds[4];
} ordered[] = {
    {4, 3, 0, {0x1, 0x12, 0x123, 0x1234}}, {4, 0, 3, {0x1234, 0x234, 0x34, 0x4}},
    {6, 0, 5, {0x1234, 0x234, 0x34, 0x4}}, {3, 0, 2, {0x123, 0x234, 0x34, 0x4}},
    {3, 1, 1, {0x12, 0x123, 0x234, 0x34}},
};

START_TEST(a_window_is_folded_in_order) {
  test_array x = TEST_ARRAY(FRIT_U32, FRIT_DIMS(4), 1, 2, 3, 4);
  frit_builder *b = frit_builder_new("digits");
  frit_window window = {.low = FRIT_DIMS(ordered[_i].low), .high = FRIT_DIMS(ordered[_i].high)};
  frit_op folds = NULL;
  frit_reduce_window(FRIT_OPS(test_parameter(b, x)), FRIT_OPS(frit_scalar(b, FRIT_U32, 0)),
                     append_digits(), FRIT_DIMS(ordered[_i].size), &window, &folds);
  test_expect(test_build(b, FRIT_OPS(folds)), TEST_ARRAYS(x),
              TEST_ARRAYS(test_from_bytes(FRIT_U32, x.dims, ordered[_i].folds)), TEST_EXACT);
}
END_TEST

/* The gradient, for the cotangent `ct`, of a computation of one array. */
static void expect_pullback(const frit_computation *f, test_array x, test_array ct,
                            test_array expected) {
  const frit_computation *vjp = test_keep(frit_vjp(f, FRIT_DIMS(0), NULL));
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    test_arrays results = test_run(mode, vjp, TEST_ARRAYS(x, ct));
    test_expect_close(test_mode_name(mode), results.items[results.count - 1], expected, TEST_EXACT);
  }
}

/* All four windows hold the middle element. Along either axis the cotangents' sums have no bf16,
 * and only their total does. */
START_TEST(the_gradient_of_pooling_is_rounded_once) {
  test_array x = test_zeros(FRIT_BF16, FRIT_DIMS(3, 3));
  frit_builder *b = frit_builder_new("pool");
  frit_op sums = NULL;
  frit_reduce_window(FRIT_OPS(test_parameter(b, x)), FRIT_OPS(frit_scalar(b, FRIT_BF16, 0)),
                     compose_reducer(b, OP_ADD, FRIT_BF16), FRIT_DIMS(2, 2), NULL, &sums);
  expect_pullback(test_build(b, FRIT_OPS(sums)), x,
                  TEST_ARRAY(FRIT_BF16, FRIT_DIMS(2, 2), 512, 1, 1, -512),
                  TEST_ARRAY(FRIT_BF16, x.dims, 512, 512, 1, 512, 2, -512, 1, -512, -512));
}
END_TEST

/* The middle element gets 300 * 300 - 300 * 299, and either product overflows f16. */
START_TEST(the_gradient_of_a_convolution_is_rounded_once) {
  test_array x = test_zeros(FRIT_F16, FRIT_DIMS(1, 1, 3));
  frit_builder *b = frit_builder_new("filter");
  frit_op kernel = test_constant(b, TEST_ARRAY(FRIT_F16, FRIT_DIMS(1, 1, 2), 299, 300));
  frit_op y = frit_convolution(test_parameter(b, x), kernel, NULL, NULL);
  expect_pullback(test_build(b, FRIT_OPS(y)), x,
                  TEST_ARRAY(FRIT_F16, FRIT_DIMS(1, 1, 2), 300, -300),
                  TEST_ARRAY(FRIT_F16, x.dims, INFINITY, 300, -INFINITY));
}
END_TEST

static frit_op route_to_maxima(frit_op x, frit_op source_values, frit_dims sizes,
                               const frit_window *window) {
  frit_builder *b = frit_op_builder(x);
  return frit_select_and_scatter(x, source_values, frit_scalar_like(x, 100),
                                 compose_reducer(b, OP_GREATER_EQUAL, FRIT_F32),
                                 compose_reducer(b, OP_ADD, FRIT_F32), sizes, window);
}

START_TEST(select_and_scatter) {
  test_rng rng = {(uint64_t)_i};
  slide s = random_slide(&rng, false, _i % 2);
  test_array x = small_numbers(four(s.extents), &rng), given = small_numbers(four(s.counts), &rng);
  test_array expected = TEST_ARRAY(FRIT_F32, x.dims, 100);
  for (size_t at = 0; at < given.count; at++) {
    int64_t plane = (int64_t)at / area(s.counts) * area(s.extents), best = -1;
    for (int64_t k = 0; k < area(s.sizes); k++) {
      int64_t from = source(&s, (int64_t)at % area(s.counts), k);
      if (from >= 0 &&
          (best < 0 || test_get(x, (size_t)(plane + from)) > test_get(x, (size_t)best)))
        best = plane + from;
    }
    if (best >= 0)
      test_set(expected, (size_t)best, test_get(expected, (size_t)best) + test_get(given, at));
  }
  frit_builder *b = frit_builder_new("unpool");
  frit_window window = {.strides = four(s.strides), .low = four(s.low), .high = four(s.high)};
  frit_op input = test_parameter(b, x);
  frit_op y = route_to_maxima(input, test_parameter(b, given), four(s.sizes), &window);
  test_expect(test_build(b, FRIT_OPS(y)), TEST_ARRAYS(x, given), TEST_ARRAYS(expected), TEST_EXACT);
}
END_TEST

static frit_op zeros(frit_builder *b, frit_dims dims) { return frit_full(b, FRIT_F32, dims, 0); }

START_TEST(mistakes_are_named) {
  frit_builder *b = frit_builder_new("features");
  frit_convolution(zeros(b, FRIT_DIMS(1, 3, 8)), zeros(b, FRIT_DIMS(4, 2, 3)), NULL, NULL);
  test_expect_error(
      b, "input f32[1,3,8], in 1 group(s), differ from those in axis 1 of the kernel f32[4,2,3]");
  b = frit_builder_new("axes");
  frit_convolution(zeros(b, FRIT_DIMS(1, 3, 8)), zeros(b, FRIT_DIMS(4, 3, 3)), NULL,
                   &(frit_convolution_axes){.output = FRIT_DIMS(0, 1, 1)});
  test_expect_error(b, "output_axes [0,1,1] must name each axis");
  b = frit_builder_new("strides");
  frit_convolution(zeros(b, FRIT_DIMS(1, 3, 8)), zeros(b, FRIT_DIMS(4, 3, 3)),
                   &(frit_window){.strides = FRIT_DIMS(0)}, NULL);
  test_expect_error(b, "convolution: strides [0] must be at least 1");
  b = frit_builder_new("source");
  route_to_maxima(zeros(b, FRIT_DIMS(6)), zeros(b, FRIT_DIMS(6)), FRIT_DIMS(2), NULL);
  test_expect_error(b, "the source f32[6] needs the dims [5]");
  b = frit_builder_new("body");
  frit_op result = NULL;
  frit_reduce_window(FRIT_OPS(zeros(b, FRIT_DIMS(6))), FRIT_OPS(zeros(b, FRIT_SCALAR)), NULL,
                     FRIT_DIMS(2), NULL, &result);
  test_expect_error(b, "reduce_window");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, convolution, 0, 30);
  tcase_add_test(tests, convolution_follows_a_layout_tag);
  tcase_add_loop_test(tests, reduce_window, 0, 15);
  tcase_add_loop_test(tests, running_folds_take_linear_time, 0, 2);
  tcase_add_loop_test(tests, a_window_is_folded_in_order, 0, COUNT_OF(ordered));
  tcase_add_test(tests, the_gradient_of_pooling_is_rounded_once);
  tcase_add_test(tests, the_gradient_of_a_convolution_is_rounded_once);
  tcase_add_loop_test(tests, select_and_scatter, 0, 20);
  tcase_add_test(tests, mistakes_are_named);
}
