/* Arrays that lie in the host's own layout. The random tester covers the kernels; this, the calls.
 */
#include "tests/jit/sample.h"

#include <frit/dlpack.h>
#include <frit/frit.h>
#include <stddef.h>

typedef struct particle {
  double position[3], velocity[3];
  float mass;
  int32_t id;
} particle;

enum { STRIDE = sizeof(particle) };

static const char PUSH[] = "func push(%x: f64[n,3], %v: f64[n,3], %m: f32[n]) {\n"
                           "  %wide = convert %m {type = f64}\n"
                           "  %each = expand_dims %wide {axis = 1}\n"
                           "  %w = add %v, %each\n"
                           "  %y = add %x, %w\n"
                           "  return %y, %w }";

static frit_options *for_particles(void) {
  frit_options *options = test_options(2);
  for (size_t i = 0; i < 2; i++) {
    frit_options_set_parameter_strides(options, i, FRIT_DIMS(STRIDE, sizeof(double)));
    frit_options_set_result_strides(options, i, FRIT_DIMS(STRIDE, sizeof(double)));
    frit_options_set_in_place(options, i, i);
  }
  frit_options_set_parameter_strides(options, 2, FRIT_DIMS(STRIDE));
  return options;
}

static bool push(const frit_executable *e, particle *p, int count) {
  return frit_run_sized(e, FRIT_DIMS(count), (const void *[]){p->position, p->velocity, &p->mass},
                        (void *[]){p->position, p->velocity}, NULL);
}

START_TEST(fields_are_updated_in_place) {
  static const int counts[] = {1, 7, 1000, 100003};
  static test_ledger ledger;
  int count = counts[_i], wrong = 0;
  particle *p = test_allocate((size_t)count, sizeof *p);
  for (int i = 0; i < count; i++) p[i] = (particle){{i, 0, 1}, {1, 2, i}, 3, i};
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  const frit_executable *e = compiled(test_parse(PUSH), for_particles());
  ck_assert(push(e, p, count));
  ledger.made = 0;
  ck_assert(push(e, p, count));
  ck_assert_int_eq(ledger.made, 0);
  for (int i = 0; i < count; i++)
    wrong += p[i].position[0] != i + 11 || p[i].position[2] != 2 * i + 10 ||
             p[i].velocity[1] != 8 || p[i].mass != 3 || p[i].id != i;
  ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(results_may_interleave_but_not_overlap) {
  const frit_executable *e = compiled(test_parse(PUSH), for_particles());
  particle *p = test_allocate(5, sizeof *p);
  const void *args[] = {p->position, p->velocity, &p->mass};
  for (int shift = 1; shift <= 14; shift++) {
    frit_error *error = NULL;
    bool is_apart = shift % 7 == 3 || shift % 7 == 4;
    ck_assert(is_apart ==
              frit_run_sized(e, FRIT_DIMS(3), args, (void *[]){p, (double *)p + shift}, &error));
    if (!is_apart) test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "results 0 and 1 overlap");
  }
}
END_TEST

START_TEST(an_argument_in_the_way_is_copied) {
  frit_options *options = test_options(2);
  frit_options_set_result_strides(options, 0, FRIT_DIMS(8));
  const frit_executable *e = compiled(test_parse("func f(%x: f32[40]) { return %x }"), options);
  float x[80] = {0};
  for (int i = 0; i < 40; i++) x[i] = (float)i;
  ck_assert(frit_run(e, (const void *[]){x}, (void *[]){x}, NULL));
  for (ptrdiff_t i = 0; i < 40; i++) ck_assert(x[2 * i] == (float)i);
}
END_TEST

static const char TWICE[] = "func twice(%x: f32[h,w]) { %y = add %x, %x return %y }";

static const frit_executable *with_open_pitch(void) {
  frit_options *options = test_options(2);
  frit_options_set_parameter_strides(options, 0, FRIT_DIMS(FRIT_ANY_STRIDE, 4));
  frit_options_set_result_strides(options, 0, FRIT_DIMS(FRIT_ANY_STRIDE, FRIT_ANY_STRIDE));
  return compiled(test_parse(TWICE), options);
}

START_TEST(open_strides_are_dimensions) {
  const frit_executable *e = with_open_pitch();
  ck_assert_str_eq(frit_executable_dimension_name(e, 2), "parameter0.stride0");
  ck_assert_int_eq(frit_executable_result_strides(e, 0).items[1],
                   frit_executable_dimensions(e).items[4]);
  float m[2][4] = {{1, 2, 0, 0}, {3, 4, 0, 0}};
  const void *left[] = {m};
  void *right[] = {&m[0][2]};
  ck_assert(frit_run_sized(e, FRIT_DIMS(2, 2, 16, 4, 16), left, right, NULL)); /* transposed */
  ck_assert(m[0][2] == 2 && m[0][3] == 6 && m[1][2] == 4 && m[1][3] == 8 && m[1][1] == 4);
  frit_error *error = NULL;
  ck_assert(!frit_run_sized(e, FRIT_DIMS(2, 2, 18, 16, 4), left, right, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT,
                      "the strides of argument 0 must be multiples of 4 bytes, got 18");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(2, 2, 16, 4, 4), left, right, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "make its rows overlap");
}
END_TEST

/* The first needs no copy. The others step backwards, and in a way that was not compiled for. */
START_TEST(tensors_give_their_strides) {
  static int64_t strides[][2] = {{6, 1}, {-6, 1}, {6, 2}};
  static test_ledger ledger;
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  const frit_executable *e = with_open_pitch();
  float x[18], y[18] = {0};
  for (int i = 0; i < 18; i++) x[i] = (float)i;
  DLTensor from = {x + 6, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, (int64_t[]){2, 3}, strides[_i], 0};
  DLTensor to = from;
  to.data = y + 6;
  ledger.made = 0;
  ck_assert(frit_run_dlpack(e, &from, 1, &to, 1, NULL));
  ck_assert(!ledger.made == !_i);
  for (int64_t i = 0; i < 6; i++) {
    int64_t at = 6 + i / 3 * strides[_i][0] + i % 3 * strides[_i][1];
    ck_assert(y[at] == 2 * x[at]);
    y[at] = 0;
  }
  for (int i = 0; i < 18; i++) ck_assert(y[i] == 0);
}
END_TEST

START_TEST(wrong_strides_are_refused) {
  static const struct {
    size_t index, count;
    int64_t strides[2];
    const char *part;
  } cases[] = {{1, 2, {8, 4}, "parameter 1 is declared with strides, but twice has 1"},
               {0, 1, {4}, "one for each axis"},
               {0, 2, {8, 1}, "they count bytes"},
               {0, 2, {-8, 4}, "from 0 to 2^48"}};
  frit_options *options = test_options(2);
  frit_options_set_parameter_strides(options, cases[_i].index,
                                     (frit_dims){cases[_i].strides, cases[_i].count});
  frit_error *error = NULL;
  ck_assert(!frit_compile(test_parse(TWICE), options, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, cases[_i].part);
}
END_TEST

START_TEST(a_stride_past_the_limit_is_refused) {
  frit_options *options = test_options(2);
  frit_options_set_parameter_strides(options, 0,
                                     FRIT_DIMS(_i ? INT64_MAX : (INT64_C(1) << 48) + 4, 4));
  frit_error *error = NULL;
  ck_assert(!frit_compile(test_parse(TWICE), options, &error));
  test_expect_failure(&error, FRIT_ERROR_LIMIT, "from 0 to 2^48");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, fields_are_updated_in_place, 0, 4);
  tcase_add_test(tests, results_may_interleave_but_not_overlap);
  tcase_add_test(tests, an_argument_in_the_way_is_copied);
  tcase_add_test(tests, open_strides_are_dimensions);
  tcase_add_loop_test(tests, tensors_give_their_strides, 0, 3);
  tcase_add_loop_test(tests, wrong_strides_are_refused, 0, 4);
  tcase_add_loop_test(tests, a_stride_past_the_limit_is_refused, 0, 2);
}
