/* Long sorts, selections, scatters, running folds, joins and calls, against plain loops. */
#include "tests/jit/sample.h"
#include "tests/lower/dump.h"

#include <sys/param.h>

static const frit_type types[] = {FRIT_BOOL, FRIT_U8,  FRIT_I16, FRIT_I32,
                                  FRIT_I64,  FRIT_F16, FRIT_F32, FRIT_F64};
enum { TYPE_COUNT = sizeof types / sizeof *types };

typedef struct ranked {
  double key;
  size_t position;
} ranked;

static int by_key_then_position(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return a->position < b->position ? -1 : 1;
}

/* With many ties, and both signs where the type has them. */
static test_array keys(frit_type type, frit_dims dims) {
  bool is_signed = type != FRIT_BOOL && type != FRIT_U8;
  return test_uniform(type, dims, is_signed ? -900 : 0, type == FRIT_BOOL ? 2 : 250, 3);
}

/* Checks the first elements of each row of `x` in sorted order, and where they came from. */
static void expect_order(const frit_computation *c, test_array x, bool descending) {
  size_t length = (size_t)x.dims.items[1];
  frit_shape shape = frit_computation_result_shape(c, 1);
  test_array values = test_zeros(x.type, shape.dims), places = test_zeros(shape.type, shape.dims);
  size_t kept = (size_t)shape.dims.items[1];
  ranked *row = test_allocate(length, sizeof *row);
  for (size_t r = 0; r < x.count / length; r++) {
    for (size_t i = 0; i < length; i++)
      row[i] = (ranked){(descending ? -1 : 1) * test_get(x, r * length + i), i};
    qsort(row, length, sizeof *row, by_key_then_position);
    for (size_t i = 0; i < kept; i++) {
      test_set(values, r * kept + i, test_get(x, r * length + row[i].position));
      test_set(places, r * kept + i, (double)row[i].position);
    }
  }
  for (size_t mode = 1; mode < test_mode_count(); mode++) {
    test_arrays got = test_run(mode, c, TEST_ARRAYS(x));
    test_expect_close(test_mode_name(mode), got.items[0], values, TEST_EXACT);
    test_expect_close(test_mode_name(mode), got.items[1], places, TEST_EXACT);
  }
}

START_TEST(a_long_sort_is_stable) {
  bool descending = _i % 2;
  test_array x = keys(types[_i / 2], _i % 3 ? FRIT_DIMS(5, 255 + _i) : FRIT_DIMS(1, 70001));
  frit_builder *b = frit_builder_new("sort");
  frit_op p = test_parameter(b, x);
  expect_order(
      test_build(b, FRIT_OPS(frit_sorted(p, 1, descending), frit_argsort(p, 1, descending))), x,
      descending);
}
END_TEST

/* For a small n the rows are none, whatever it is. */
START_TEST(a_long_sort_may_have_no_rows_in_a_range_of_sizes) {
  static const char text[] = "func f(%like: u8[n], %x: f32[n/300,300]) {\n"
                             " %y = argsort %x {axis = 1}\n return %y\n}";
  test_array like = test_zeros(FRIT_U8, FRIT_DIMS(_i ? 600 : 5));
  test_array x = test_zeros(FRIT_F32, FRIT_DIMS(_i ? 2 : 0, 300));
  test_array places = test_zeros(FRIT_I32, x.dims);
  for (size_t i = 0; i < x.count; i++) {
    test_set(x, i, -(double)i);
    test_set(places, i, (double)(299 - i % 300));
  }
  test_expect(test_parse(text), TEST_ARRAYS(like, x), TEST_ARRAYS(places), TEST_EXACT);
}
END_TEST

/* One outlier leaves all other keys with the same leading bits, and too many for the spare room. */
START_TEST(a_very_long_sort_of_crowded_keys_is_stable) {
  enum { COUNT = (1 << 21) + 3, KEYS = 1000 };
  int32_t *x = test_allocate(COUNT, sizeof *x), *order = test_allocate(COUNT, sizeof *order);
  for (int i = 0; i < COUNT; i++) x[i] = i ? (int32_t)((int64_t)i * 7919 % KEYS) : INT32_MAX;
  const frit_computation *c = test_parse("func f(%x: i32[2097155]) {\n %i = argsort %x {axis = 0}\n"
                                         " %r = convert %i {type = i32}\n return %r\n}");
  ck_assert(
      frit_run(compiled(c, test_options(1 + _i)), (const void *[]){x}, (void *[]){order}, NULL));
  int wrong = 0;
  for (int i = 1; i < COUNT; i++)
    wrong +=
        x[order[i - 1]] == x[order[i]] ? order[i - 1] >= order[i] : x[order[i - 1]] > x[order[i]];
  ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(any_number_of_greatest_elements_is_found) {
  static const int64_t counts[] = {1, 128, 129, 3000, 40000, 129};
  test_array x = keys(_i % 2 ? FRIT_F64 : FRIT_I32, FRIT_DIMS(2, 40001));
  for (size_t i = 0; _i == 5 && i < x.count; i++) test_set(x, i, (double)i);
  frit_builder *b = frit_builder_new("top");
  frit_top_k_result top = frit_top_k(test_parameter(b, x), counts[_i]);
  expect_order(test_build(b, FRIT_OPS(top.values, top.indices)), x, true);
}
END_TEST

static frit_op add_squares(frit_op x, frit_op at, frit_op terms) {
  frit_builder *plus = frit_builder_new("plus");
  frit_op left = frit_parameter(plus, "a", frit_op_shape(x).type, FRIT_SCALAR);
  frit_op right = frit_parameter(plus, "b", frit_op_shape(x).type, FRIT_SCALAR);
  frit_index_axes axes = {.collapsed_axes = FRIT_DIMS(0),
                          .index_map = FRIT_DIMS(0),
                          .index_axis = (int64_t)frit_op_shape(at).dims.count};
  return frit_scatter(x, at, frit_multiply(terms, terms), &axes,
                      test_build(plus, FRIT_OPS(frit_add(left, right))));
}

static const frit_computation *segment_sum(test_array start, test_array ids, test_array terms) {
  frit_builder *b = frit_builder_new("segment_sum");
  frit_op x = test_parameter(b, start), at = test_parameter(b, ids), t = test_parameter(b, terms);
  return test_build(b, FRIT_OPS(add_squares(x, at, t)));
}

START_TEST(a_scatter_of_run_time_size_is_done_in_parts) {
  static const int64_t sizes[] = {0, 3, 5003};
  int64_t size = sizes[_i];
  test_array start = test_zeros(FRIT_F64, FRIT_DIMS(size)), sums = test_zeros(FRIT_F64, start.dims);
  test_array ids = test_uniform(FRIT_I32, FRIT_DIMS(size, 32), -2, (double)size + 2, 1);
  test_array terms = test_zeros(FRIT_F64, ids.dims);
  for (size_t i = 0; i < ids.count; i++) {
    double term = (double)(i % 7) - 3;
    size_t id = (size_t)test_get_int(ids, i);
    test_set(terms, i, term);
    if (id < sums.count) test_set(sums, id, test_get(sums, id) + term * term);
  }
  frit_builder *b = frit_builder_new("neighbours");
  int64_t n = frit_dimension(b, "n");
  frit_op x = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(n));
  frit_op at = frit_parameter(b, "at", FRIT_I32, FRIT_DIMS(n, 32));
  frit_op t = frit_parameter(b, "t", FRIT_F64, FRIT_DIMS(n, 32));
  const frit_computation *c = test_build(b, FRIT_OPS(add_squares(x, at, t)));
  test_expect(c, TEST_ARRAYS(start, ids, terms), TEST_ARRAYS(sums), TEST_EXACT);
  char *plan = frit_dump(c, NULL, FRIT_STAGE_FUSED, NULL);
  test_defer(release_dump, plan);
  ck_assert_ptr_nonnull(strstr(plan, "operand_batch = [0]"));
}
END_TEST

/* From no updates to enough for the most parts, and from no elements to more than the updates. */
START_TEST(the_run_counts_the_parts_of_a_scatter_of_unrelated_sizes) {
  static const int64_t sizes[][2] = {{0, 5}, {9, 0}, {70001, 9}, {11, 50003}, {503, 200003}};
  test_array sums = test_zeros(FRIT_F64, FRIT_DIMS(sizes[_i][0]));
  test_array ids = test_uniform(FRIT_I32, FRIT_DIMS(sizes[_i][1]), -2, (double)sums.count + 2, 1);
  test_array terms = test_zeros(FRIT_F64, ids.dims), like = test_zeros(FRIT_F64, sums.dims);
  for (size_t i = 0; i < ids.count; i++) {
    size_t id = (size_t)test_get_int(ids, i);
    test_set(terms, i, (double)(i % 7) - 2);
    if (id < sums.count) test_set(sums, id, test_get(sums, id) + test_get(terms, i));
  }
  static const char text[] =
      "func plus(%a: f64[], %b: f64[]) {\n %c = add %a, %b\n return %c\n}\n"
      "func f(%like: f64[n], %ids: i32[m], %terms: f64[m]) {\n %zero = zeros_like %like\n"
      " %y = scatter %zero, %ids, %terms {collapsed_axes = [0], index_map = [0], index_axis = 1,"
      " body = @plus}\n return %y\n}";
  test_expect(test_parse(text), TEST_ARRAYS(like, ids, terms), TEST_ARRAYS(sums), TEST_EXACT);
  ck_assert_ptr_nonnull(strstr(dump(FRIT_STAGE_FUSED, text), "operand_batch = [0]"));
}
END_TEST

START_TEST(a_long_scatter_adds_every_update_that_is_in_bounds) {
  int64_t segments = _i % 2 ? 1000 : 7;
  frit_type type = _i / 2 ? FRIT_F32 : FRIT_I32;
  test_array start = test_from_numbers(type, FRIT_DIMS(segments), (test_numbers){&(double){5}, 1});
  test_array ids = test_uniform(FRIT_I32, FRIT_DIMS(100003), -2, (double)segments + 2, 1);
  test_array terms = test_zeros(type, ids.dims);
  test_array sums = test_from_bytes(type, start.dims, start.data);
  for (size_t i = 0; i < ids.count; i++) {
    double term = (double)(i % 7) - 3;
    size_t id = (size_t)test_get_int(ids, i);
    test_set(terms, i, term);
    if (id < sums.count) test_set(sums, id, test_get(sums, id) + term * term);
  }
  test_expect(segment_sum(start, ids, terms), TEST_ARRAYS(start, ids, terms), TEST_ARRAYS(sums),
              TEST_EXACT);
}
END_TEST

/* The last part has one pair, so only the run can tell which batches lie clear of the end. */
START_TEST(an_uneven_scatter_of_pairs_loads_whole_vectors) {
  const char *text =
      "func plus(%a: f64, %b: f64) { %sum = add %a, %b return %sum }\n"
      "func f(%x: f64[5000], %ids: i32[100001,2], %terms: f64[100001,2]) {\n"
      " %y = scatter %x, %ids, %terms {collapsed_axes = [0], index_map = [0], index_axis = 2,"
      " body = @plus}\n return %y\n}";
  test_array start = test_zeros(FRIT_F64, FRIT_DIMS(5000)), sums = test_zeros(FRIT_F64, start.dims);
  test_array ids = test_uniform(FRIT_I32, FRIT_DIMS(100001, 2), 0, 4999, 1);
  test_array terms = test_zeros(FRIT_F64, ids.dims);
  for (size_t i = 0; i < ids.count; i++) {
    size_t id = (size_t)test_get_int(ids, i);
    test_set(terms, i, (double)(i % 7));
    test_set(sums, id, test_get(sums, id) + test_get(terms, i));
  }
  test_expect(test_parse(text), TEST_ARRAYS(start, ids, terms), TEST_ARRAYS(sums), TEST_EXACT);
  ck_assert_ptr_nonnull(strstr(dump(FRIT_STAGE_LLVM, text), "load <8 x i32>"));
}
END_TEST

START_TEST(a_scatter_has_the_same_bits_on_any_number_of_threads) {
  test_array start = test_zeros(FRIT_F64, FRIT_DIMS(100));
  test_array ids = test_uniform(FRIT_I32, FRIT_DIMS(300007), 0, 100, 1);
  test_array terms = test_random(FRIT_F64, ids.dims, 2), sums[4];
  const frit_computation *c = segment_sum(start, ids, terms);
  for (int i = 0; i < 4; i++) {
    sums[i] = test_zeros(FRIT_F64, start.dims);
    ck_assert(frit_run(compiled(c, test_options(i + 1)),
                       (const void *[]){start.data, ids.data, terms.data}, (void *[]){sums[i].data},
                       NULL));
    test_expect_close("the sums", sums[i], sums[0], TEST_EXACT);
  }
}
END_TEST

START_TEST(long_running_folds_carry_across_their_parts) {
  static const int64_t lengths[] = {63, 65536, 100003};
  test_array x = test_uniform(FRIT_I32, FRIT_DIMS(lengths[_i]), -1000, 1000, 4);
  test_array sums = test_zeros(FRIT_I32, x.dims), peaks = test_zeros(FRIT_I32, x.dims);
  double sum = 0, peak = -INFINITY;
  for (size_t i = 0; i < x.count; i++) {
    sum += test_get(x, i);
    peak = MAX(peak, sum);
    test_set(sums, i, sum);
    test_set(peaks, i, peak);
  }
  frit_builder *b = frit_builder_new("running");
  frit_op running = frit_cumsum(test_parameter(b, x), 0);
  test_expect(test_build(b, FRIT_OPS(running, frit_cummax(running, 0))), TEST_ARRAYS(x),
              TEST_ARRAYS(sums, peaks), TEST_EXACT);
}
END_TEST

/* In groups, as JAX writes it. One piece in each is computed. */
/* Enough lines for each lane to take one, at lengths around those of whole networks. */
START_TEST(many_lines_are_sorted_by_a_stable_network) {
  static const int64_t lengths[] = {13, 32, 33, 100, 257, 1025};
  test_array x = keys(types[_i % TYPE_COUNT], FRIT_DIMS(35, lengths[_i % 6]));
  frit_builder *b = frit_builder_new("sort");
  frit_op p = test_parameter(b, x);
  expect_order(test_build(b, FRIT_OPS(frit_sorted(p, 1, _i % 2), frit_argsort(p, 1, _i % 2))), x,
               _i % 2);
  b = frit_builder_new("top");
  frit_top_k_result top = frit_top_k(test_parameter(b, x), 1 + _i % 4);
  expect_order(test_build(b, FRIT_OPS(top.values, top.indices)), x, true);
}
END_TEST

START_TEST(compaction_is_shared_among_threads) {
  static const char text[] =
      "func put(%old: f32[], %new: f32[]) {\n return %new\n}\n"
      "func f(%x: f32[100003]) {\n"
      " %zero = constant {type = f32, dims = [100003], value = 0}\n"
      " %less = constant {type = i32, dims = [100003], value = -1}\n"
      " %kept = greater %x, %zero\n %ones = convert %kept {type = i32}\n"
      " %count = cumsum %ones {axis = 0}\n %before = add %count, %less\n"
      " %place = select %kept, %before, %less\n"
      " %y = scatter %zero, %place, %x {collapsed_axes = [0], index_map = [0], index_axis = 1,"
      " body = @put}\n return %y\n}";
  test_array x = test_random(FRIT_F32, FRIT_DIMS(100003), 1), y = test_zeros(x.type, x.dims);
  for (size_t i = 0, count = 0; i < x.count; i++)
    if (test_get(x, i) > 0) test_set(y, count++, test_get(x, i));
  test_expect(test_parse(text), TEST_ARRAYS(x), TEST_ARRAYS(y), TEST_EXACT);
  EXPECT_COUNT(dump(FRIT_STAGE_FUSED, text), "unique = true", 1);
}
END_TEST

START_TEST(a_unique_scatter_folds_with_its_constant) {
  static const char text[] =
      "func most(%a: i32[], %b: i32[]) {\n %c = maximum %a, %b\n return %c\n}\n"
      "func f(%at: i32[100003], %x: i32[100003]) {\n"
      " %start = constant {type = i32, dims = [150000], value = 7}\n"
      " %y = scatter %start, %at, %x {collapsed_axes = [0], index_map = [0], index_axis = 1,"
      " unique = true, body = @most}\n return %y\n}";
  test_array x = test_uniform(FRIT_I32, FRIT_DIMS(100003), 0, 20, 1);
  test_array at = test_zeros(x.type, x.dims), y = test_zeros(x.type, FRIT_DIMS(150000));
  for (size_t i = 0; i < x.count; i++) test_set(at, i, 2 * (double)i);
  for (size_t i = 0; i < y.count; i++) test_set(y, i, i % 2 ? 7 : MAX(test_get(x, i / 2), 7));
  test_expect(test_parse(text), TEST_ARRAYS(at, x), TEST_ARRAYS(y), TEST_EXACT);
}
END_TEST

START_TEST(a_unique_scatter_into_one_row_is_not_shared) {
  static const char text[] =
      "func put(%old: f64[], %new: f64[]) {\n return %new\n}\n"
      "func f(%x: f64[1,3], %rows: i32[70000], %u: f64[70000,3]) {\n"
      " %y = scatter %x, %rows, %u {window_axes = [1], collapsed_axes = [0], index_map = [0],"
      " index_axis = 1, unique = true, body = @put}\n return %y\n}";
  enum { FITTING = 5 };
  test_array x = test_zeros(FRIT_F64, FRIT_DIMS(1, 3)), y = test_zeros(x.type, x.dims);
  test_array rows = test_zeros(FRIT_I32, FRIT_DIMS(70000));
  test_array updates = test_random(FRIT_F64, FRIT_DIMS(70000, 3), 1);
  for (size_t i = 0; i < rows.count; i++) test_set(rows, i, (double)i - FITTING);
  for (size_t i = 0; i < y.count; i++) test_set(y, i, test_get(updates, FITTING * y.count + i));
  test_expect(test_parse(text), TEST_ARRAYS(x, rows, updates), TEST_ARRAYS(y), TEST_EXACT);
  EXPECT_COUNT(dump(FRIT_STAGE_FUSED, text), "one item", 1);
}
END_TEST

START_TEST(a_callee_with_many_uses_is_compiled_once) {
  enum { ADDITIONS = 130, CALLS = 70 };
  test_array x = TEST_ARRAY(FRIT_I32, FRIT_DIMS(3), 1, 2, 3), y = test_zeros(x.type, x.dims);
  frit_builder *b = frit_builder_new("step");
  frit_op sum = test_parameter(b, x), term = test_parameter(b, x);
  for (int i = 0; i < ADDITIONS; i++) sum = frit_add(sum, term);
  const frit_computation *step = test_build(b, FRIT_OPS(sum));
  b = frit_builder_new("steps");
  sum = term = test_parameter(b, x);
  for (int i = 0; i < CALLS; i++) frit_call(b, step, FRIT_OPS(sum, term), &sum, 1);
  const frit_computation *steps = test_build(b, FRIT_OPS(sum));
  for (size_t i = 0; i < x.count; i++) test_set(y, i, test_get(x, i) * (1 + ADDITIONS * CALLS));
  test_expect(steps, TEST_ARRAYS(x), TEST_ARRAYS(y), TEST_EXACT);
  ck_assert_uint_le(frit_executable_kernel_count(compiled(steps, NULL)), 2);
}
END_TEST

START_TEST(the_gradient_of_all_pairs_stores_none_of_them) {
  frit_builder *b = frit_builder_new("energy");
  frit_op x = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(3000, 3));
  frit_op apart = frit_subtract(frit_expand_dims(x, 0), frit_expand_dims(x, 1));
  frit_op squares = frit_sum(frit_multiply(apart, apart), FRIT_DIMS(2));
  frit_op energy = frit_sum(frit_rsqrt(frit_add(squares, frit_scalar_like(x, 1))), FRIT_DIMS(0, 1));
  const frit_computation *both =
      test_keep(frit_value_and_grad(test_build(b, FRIT_OPS(energy)), 0, FRIT_DIMS(0), NULL));
  ck_assert_uint_lt(frit_executable_scratch_size(compiled(both, NULL), FRIT_SCALAR), 1 << 20);
}
END_TEST

/* Step i squares element i. Saving the whole array at each step would take 32 MB. */
START_TEST(reverse_mode_saves_what_a_step_reads) {
  enum { COUNT = 4096, STEPS = 1000 };
  test_array x = test_random(FRIT_F64, FRIT_DIMS(COUNT), 1), slope = test_zeros(x.type, x.dims);
  frit_builder *b = frit_builder_new("step");
  frit_op i = frit_parameter(b, "i", FRIT_I32, FRIT_SCALAR), state = test_parameter(b, x);
  frit_op old = frit_dynamic_slice(state, FRIT_OPS(i), FRIT_DIMS(1));
  const frit_computation *step = test_build(
      b, FRIT_OPS(frit_dynamic_update_slice(state, frit_multiply(old, old), FRIT_OPS(i))));
  b = frit_builder_new("f");
  frit_for(frit_scalar(b, FRIT_I32, STEPS), step, FRIT_OPS(test_parameter(b, x)), (frit_ops){0},
           &state);
  const frit_computation *gradient = test_keep(
      frit_grad(test_build(b, FRIT_OPS(frit_sum(state, FRIT_DIMS(0)))), 0, FRIT_DIMS(0), NULL));
  for (size_t at = 0; at < COUNT; at++) test_set(slope, at, at < STEPS ? 2 * test_get(x, at) : 1);
  test_expect(gradient, TEST_ARRAYS(x), TEST_ARRAYS(slope), TEST_EXACT);
  ck_assert_uint_lt(frit_executable_scratch_size(compiled(gradient, NULL), FRIT_SCALAR), 1 << 20);
}
END_TEST

START_TEST(a_long_join_is_a_table) {
  enum { ROWS = 3, GROUP = 16, GROUPS = 12, PIECES = GROUP * GROUPS, WIDTH = 2 * PIECES };
  frit_builder *b = frit_builder_new("join");
  test_array args[PIECES], joined = test_random(FRIT_F32, FRIT_DIMS(ROWS, WIDTH), 1);
  frit_op pieces[PIECES], groups[GROUPS];
  for (size_t i = 0, column = 0; i < PIECES; i++) {
    size_t width = 1 + i % 3;
    bool is_negated = i % GROUP == 5;
    args[i] = test_zeros(FRIT_F32, FRIT_DIMS(ROWS, (int64_t)width));
    for (size_t k = 0; k < args[i].count; k++)
      test_set(args[i], k,
               (is_negated ? -1 : 1) * test_get(joined, k / width * WIDTH + column + k % width));
    pieces[i] = test_parameter(b, args[i]);
    if (is_negated) pieces[i] = frit_negate(pieces[i]);
    column += width;
  }
  for (size_t g = 0; g < GROUPS; g++)
    groups[g] = frit_concatenate((frit_ops){pieces + g * GROUP, GROUP}, 1);
  const frit_computation *c =
      test_build(b, FRIT_OPS(frit_concatenate((frit_ops){groups, GROUPS}, 1)));
  test_expect(c, (test_arrays){args, PIECES}, TEST_ARRAYS(joined), TEST_EXACT);
  char *plan = frit_dump(c, NULL, FRIT_STAGE_FUSED, NULL);
  test_defer(release_dump, plan);
  EXPECT_COUNT(plan, "entry point: concatenate", 1);
}
END_TEST

/* Runs of rows go into a table, and other pieces into groups of 16. */
START_TEST(no_kernel_holds_all_of_a_long_join) {
  enum { RUNS, RUNS_OF_COMPUTED, EVERY_OTHER_ROW, COMPUTED };
  enum { PIECES = 120, WIDTH = 3 };
  frit_builder *b = frit_builder_new("join");
  test_array x = test_random(FRIT_F32, FRIT_DIMS(200, WIDTH), 1);
  test_array joined = test_zeros(FRIT_F32, FRIT_DIMS(2 * PIECES, WIDTH));
  frit_op source = test_parameter(b, x), pieces[PIECES];
  if (_i == RUNS_OF_COMPUTED) source = frit_negate(source);
  int64_t step = _i == EVERY_OTHER_ROW ? 2 : 1;
  size_t written = 0;
  for (int64_t i = 0; i < PIECES; i++) {
    int64_t first = 37 * i % 190, end = first + step * (1 + i % 3);
    pieces[i] = frit_slice(source, FRIT_DIMS(first, 0), FRIT_DIMS(end, WIDTH), FRIT_DIMS(step, 1));
    if (_i == COMPUTED) pieces[i] = frit_negate(pieces[i]);
    for (int64_t row = first; row < end; row += step)
      for (int64_t k = 0; k < WIDTH; k++)
        test_set(joined, written++, (_i % 2 ? -1 : 1) * test_get(x, (size_t)(row * WIDTH + k)));
  }
  const frit_computation *c =
      test_build(b, FRIT_OPS(frit_concatenate((frit_ops){pieces, PIECES}, 0)));
  test_expect(c, TEST_ARRAYS(x), TEST_ARRAYS(joined), TEST_EXACT);
  char *plan = frit_dump(c, NULL, FRIT_STAGE_FUSED, NULL);
  test_defer(release_dump, plan);
  EXPECT_COUNT(plan, "entry point: concatenate", _i < EVERY_OTHER_ROW);
  EXPECT_COUNT(plan, "= with_layout", _i < EVERY_OTHER_ROW ? 0 : 8);
}
END_TEST

START_TEST(a_long_join_of_run_time_length_is_grouped) {
  enum { PIECES = 64 };
  frit_builder *b = frit_builder_new("join");
  test_array x = test_uniform(FRIT_I32, FRIT_DIMS(_i * 19), -99, 99, 1);
  test_array joined = test_zeros(FRIT_I32, FRIT_DIMS(PIECES * x.dims.items[0]));
  frit_op source = frit_parameter(b, "x", FRIT_I32, FRIT_DIMS(frit_dimension(b, "n"))),
          pieces[PIECES];
  for (size_t i = 0; i < PIECES; i++) pieces[i] = i % 3 ? source : frit_negate(source);
  for (size_t i = 0; i < joined.count; i++)
    test_set(joined, i, (i / x.count % 3 ? 1 : -1) * test_get(x, i % x.count));
  const frit_computation *c =
      test_build(b, FRIT_OPS(frit_concatenate((frit_ops){pieces, PIECES}, 0)));
  test_expect(c, TEST_ARRAYS(x), TEST_ARRAYS(joined), TEST_EXACT);
  char *plan = frit_dump(c, NULL, FRIT_STAGE_FUSED, NULL);
  test_defer(release_dump, plan);
  ck_assert(strstr(plan, "= with_layout"));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_long_join_of_run_time_length_is_grouped, 0, 2);
  tcase_add_loop_test(tests, a_long_sort_is_stable, 0, 2 * TYPE_COUNT);
  tcase_add_loop_test(tests, a_long_sort_may_have_no_rows_in_a_range_of_sizes, 0, 2);
  tcase_add_loop_test(tests, a_very_long_sort_of_crowded_keys_is_stable, 0, 2);
  tcase_add_loop_test(tests, any_number_of_greatest_elements_is_found, 0, 6);
  tcase_add_loop_test(tests, a_long_scatter_adds_every_update_that_is_in_bounds, 0, 4);
  tcase_add_loop_test(tests, a_scatter_of_run_time_size_is_done_in_parts, 0, 3);
  tcase_add_test(tests, an_uneven_scatter_of_pairs_loads_whole_vectors);
  tcase_add_test(tests, a_scatter_has_the_same_bits_on_any_number_of_threads);
  tcase_add_loop_test(tests, long_running_folds_carry_across_their_parts, 0, 3);
  tcase_add_loop_test(tests, many_lines_are_sorted_by_a_stable_network, 0, TYPE_COUNT);
  tcase_add_loop_test(tests, the_run_counts_the_parts_of_a_scatter_of_unrelated_sizes, 0, 5);
  tcase_add_test(tests, compaction_is_shared_among_threads);
  tcase_add_test(tests, a_unique_scatter_folds_with_its_constant);
  tcase_add_test(tests, a_unique_scatter_into_one_row_is_not_shared);
  tcase_add_test(tests, a_callee_with_many_uses_is_compiled_once);
  tcase_add_test(tests, the_gradient_of_all_pairs_stores_none_of_them);
  tcase_add_test(tests, reverse_mode_saves_what_a_step_reads);
  tcase_add_test(tests, a_long_join_is_a_table);
  tcase_add_loop_test(tests, no_kernel_holds_all_of_a_long_join, 0, 4);
}
