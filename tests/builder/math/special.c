/* Special functions, against values from mpmath at 30 digits. */
#include "tests/support/program.h"

#include <frit/frit.h>
#include <math.h>

typedef struct known {
  double x, value;
} known;

typedef struct known_pair {
  double x, y, value;
} known_pair;

static const frit_type types[] = {FRIT_F32, FRIT_F64};

static test_array column(frit_type type, const void *rows, size_t count, size_t width, size_t at) {
  test_array array = test_zeros(type, FRIT_DIMS((int64_t)count));
  for (size_t i = 0; i < count; i++) test_set(array, i, ((const double *)rows)[i * width + at]);
  return array;
}

static void expect_unary(frit_op (*function)(frit_op), frit_type type, const known *rows,
                         size_t count, double epsilons) {
  test_array x = column(type, rows, count, 2, 0);
  frit_builder *b = frit_builder_new("unary");
  test_expect(test_build(b, FRIT_OPS(function(test_parameter(b, x)))), TEST_ARRAYS(x),
              TEST_ARRAYS(column(type, rows, count, 2, 1)),
              TEST_RELATIVE(epsilons * test_epsilon(type)));
}

static void expect_binary(frit_op (*function)(frit_op, frit_op), frit_type type,
                          const known_pair *rows, size_t count) {
  test_array x = column(type, rows, count, 3, 0), y = column(type, rows, count, 3, 1);
  frit_builder *b = frit_builder_new("binary");
  frit_op first = test_parameter(b, x), second = test_parameter(b, y);
  test_expect(test_build(b, FRIT_OPS(function(first, second))), TEST_ARRAYS(x, y),
              TEST_ARRAYS(column(type, rows, count, 3, 2)), TEST_RELATIVE(4 * test_epsilon(type)));
}

#define ROWS(rows) rows, sizeof(rows) / sizeof((rows)[0])

START_TEST(digamma) {
  static const known rows[] = {{0x1p-20, -1048576.5772140962},
                               {0.25, -4.2274535333762655},
                               {1, -0.57721566490153287},
                               {2.5, 0.70315664064524319},
                               {5.75, 1.6597303710679365},
                               {6, 1.7061176684318005},
                               {9.5, 2.1977378764029494},
                               {10, 2.2517525890667209},
                               {1000, 6.907255195648812},
                               {0x1p90, 62.383246250395075},
                               {-0.25, 2.9141391202135276},
                               {-3.75, -1.6923885983113303},
                               {-1000.125, 14.492855717113763},
                               {0, -INFINITY},
                               {-0.0, INFINITY},
                               {-7, NAN},
                               {INFINITY, INFINITY},
                               {-INFINITY, NAN},
                               {NAN, NAN}};
  expect_unary(frit_digamma, types[_i], ROWS(rows), 6);
}
END_TEST

START_TEST(erf_inv) {
  static const known rows[] = {{0x1p-100, 6.9910977464389686e-31},
                               {0.125, 0.11123545184094996},
                               {-0.5, -0.47693627620446988},
                               {0.875, 1.0847870400692832},
                               {1 - 0x1p-8, 2.0404520146056093},
                               {0x1p-9 - 1, -2.1900999683537679},
                               {1 - 0x1p-12, 2.5939005131344874},
                               {1 - 0x1p-20, 3.4655050258033309},
                               {1 - 0x1p-24, 3.8325068569007108},
                               {0, 0},
                               {1, INFINITY},
                               {-1, -INFINITY},
                               {1.5, NAN},
                               {NAN, NAN}};
  static const known beyond_f32[] = {{1 - 0x1p-30, 4.3280282758009463},
                                     {1 - 0x1p-53, 5.8635847487551676}};
  expect_unary(frit_erf_inv, types[_i], ROWS(rows), 2);
  if (types[_i] == FRIT_F64) expect_unary(frit_erf_inv, FRIT_F64, ROWS(beyond_f32), 2);
}
END_TEST

START_TEST(bessel) {
  static const known order_0[] = {{0x1p-30, 0.99999999906867743},
                                  {0.5, 0.6450352704491501},
                                  {-3, 0.24300035416182539},
                                  {8.875, 0.13593688260120868},
                                  {9, 0.134959524581723},
                                  {-15, 0.10389953144882272},
                                  {21.875, 0.085798037935700955},
                                  {22, 0.08555103200662495},
                                  {500, 0.017845706500153168},
                                  {0x1p80, 3.6283589033831295e-13},
                                  {0, 1},
                                  {-INFINITY, 0},
                                  {NAN, NAN}};
  static const known order_1[] = {{0x1p-30, 4.6566128687405839e-10},
                                  {0.5, 0.1564208031848717},
                                  {-3, -0.19682671329730086},
                                  {8.875, 0.12803266918818507},
                                  {9, 0.12722498393589121},
                                  {-15, -0.10037417504516666},
                                  {21.875, 0.083813421701905269},
                                  {22, 0.083583512274423677},
                                  {500, 0.017827851852898056},
                                  {0x1p80, 3.6283589033831295e-13},
                                  {0, 0},
                                  {INFINITY, 0},
                                  {NAN, NAN}};
  expect_unary(frit_bessel_i0e, types[_i], ROWS(order_0), 4);
  expect_unary(frit_bessel_i1e, types[_i], ROWS(order_1), 4);
}
END_TEST

START_TEST(zeta) {
  static const known_pair rows[] = {{2, 1, 1.6449340668482264},
                                    {1.0625, 0.5, 18.050021021803595},
                                    {3.5, 0x1p-10, 34359738369.123138},
                                    {6, 0.875, 2.2533846860078888},
                                    {12, 3, 1.9459283080482987e-06},
                                    {20, 16, 1.1938616189502356e-24},
                                    {2, 1e6, 1.0000005000001667e-06},
                                    {2, -0.5, 8.934802200544679},
                                    {3, -20.25, -62.011392762371919},
                                    {4, -1000.75, 259.7575760903411},
                                    {1, 2, INFINITY},
                                    {0.5, 2, NAN},
                                    {2, -3, INFINITY},
                                    {3, 0, NAN},
                                    {2.5, -0.5, NAN},
                                    {2, INFINITY, 0},
                                    {INFINITY, 1, 1},
                                    {2, NAN, NAN}};
  expect_binary(frit_zeta, types[_i], ROWS(rows));
}
END_TEST

START_TEST(polygamma) {
  static const known_pair rows[] = {{0, 3, 0.92278433509846713},
                                    {1, 1, 1.6449340668482264},
                                    {1, -30.25, 19.706691341963047},
                                    {2, 0.5, -16.82879664423432},
                                    {3, 7.25, 0.0064330375979401565},
                                    {6, 100, -1.2364199496131948e-10},
                                    {2, 0, -INFINITY},
                                    {1, -2, INFINITY},
                                    {-1, 2, NAN},
                                    {1.5, 2, NAN}};
  expect_binary(frit_polygamma, types[_i], ROWS(rows));
}
END_TEST

/* Here n! or zeta(n + 1, x) is out of range, and their product is not. The error of one rounding
 * grows n times, or log(n!) times. */
START_TEST(polygamma_of_high_order) {
  static const known_pair rows[] = {
      {20, 200, -1.2191178556361742e-29},  {30, 100, -1.0236429687189538e-29},
      {40, 30, -3.042973522079723e-13},    {60, 40, -2.0171001213402937e-16},
      {200, 150, -4.3209480046542491e-63}, {150, 1000, -4.1017783919253753e-190},
      {3, 0x1p30, 1.6155871361495813e-27}, {2, -0.5, -0.82879664423432},
      {4, -10.5, -0.00040701383905697659}};
  frit_type type = types[_i];
  test_array n = column(type, ROWS(rows), 3, 0), x = column(type, ROWS(rows), 3, 1);
  frit_builder *b = frit_builder_new("polygamma");
  frit_op order = test_parameter(b, n);
  test_expect(test_build(b, FRIT_OPS(frit_polygamma(order, test_parameter(b, x)))),
              TEST_ARRAYS(n, x), TEST_ARRAYS(column(type, ROWS(rows), 3, 2)),
              TEST_RELATIVE(1000 * test_epsilon(type)));
}
END_TEST

START_TEST(half_floats_round_once) {
  static const known rows[] = {
      {1, -0.57721566490153287}, {2.5, 0.70315664064524319}, {-3.75, -1.6923885983113303}};
  expect_unary(frit_digamma, _i ? FRIT_F16 : FRIT_BF16, ROWS(rows), 0);
}
END_TEST

START_TEST(operands_must_be_floats_of_one_type) {
  frit_builder *b = frit_builder_new("mixed");
  frit_zeta(frit_scalar(b, FRIT_F16, 2), frit_scalar(b, FRIT_F32, 1));
  test_expect_error(b, "zeta");
  b = frit_builder_new("integers");
  frit_digamma(frit_scalar(b, FRIT_I32, 2));
  test_expect_error(b, "i32");
  ck_assert_ptr_null(frit_erf_inv(NULL));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, digamma, 0, 2);
  tcase_add_loop_test(tests, erf_inv, 0, 2);
  tcase_add_loop_test(tests, bessel, 0, 2);
  tcase_add_loop_test(tests, zeta, 0, 2);
  tcase_add_loop_test(tests, polygamma, 0, 2);
  tcase_add_loop_test(tests, polygamma_of_high_order, 0, 2);
  tcase_add_loop_test(tests, half_floats_round_once, 0, 2);
  tcase_add_test(tests, operands_must_be_floats_of_one_type);
}
