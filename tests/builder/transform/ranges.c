/* Elementwise derivatives over the whole range of every type, against the textbook's formulas. */
#include "builder/composites.h"
#include "builder/transform/forward.h"
#include "tests/builder/transform/checks.h"
#include "tests/builder/transform/textbook.h"

#include <string.h>

typedef struct format {
  frit_type type;
  int least, greatest; /* the exponents of the least subnormal and the greatest number */
} format;

static const format formats[] = {{FRIT_F16, -24, 15},   {FRIT_BF16, -133, 127},
                                 {FRIT_F32, -149, 127}, {FRIT_F64, -1074, 1023},
                                 {FRIT_C64, -149, 127}, {FRIT_C128, -1074, 1023}};

typedef enum domain { REALS, POSITIVE, ALL } domain;

typedef struct row {
  const char *name;
  domain domain;
  slopes (*unary)(wide x);
  slopes (*binary)(wide x, wide y);
  int order; /* if set, a constant first operand */
} row;

#define UNARY(op, where) {.name = #op, .domain = (where), .unary = of_##op}
#define BINARY(op, where) {.name = #op, .domain = (where), .binary = of_##op}

// clang-format off
static const row rows[] = {
  UNARY(sqrt, ALL), UNARY(rsqrt, ALL), UNARY(cbrt, ALL), UNARY(square, ALL), UNARY(exp, ALL),
  {.name = "expm1", .domain = ALL, .unary = of_exp}, UNARY(log, ALL), UNARY(log1p, ALL),
  UNARY(logistic, ALL), UNARY(sin, ALL), UNARY(cos, ALL), UNARY(tan, ALL), UNARY(asin, ALL),
  UNARY(acos, ALL), UNARY(atan, ALL), UNARY(sinh, ALL), UNARY(cosh, ALL), UNARY(tanh, ALL),
  UNARY(asinh, ALL), UNARY(acosh, ALL), UNARY(atanh, ALL), UNARY(exp2, ALL), UNARY(log2, ALL),
  UNARY(erf, REALS), UNARY(erfc, REALS), UNARY(erf_inv, REALS), UNARY(bessel_i0e, REALS),
  UNARY(bessel_i1e, REALS), UNARY(lgamma, POSITIVE), UNARY(digamma, POSITIVE),
  {.name = "polygamma", .domain = POSITIVE, .unary = of_polygamma_3, .order = 3},
  {.name = "zeta", .domain = POSITIVE, .unary = of_zeta_2, .order = 2},
  BINARY(multiply, ALL), BINARY(divide, ALL), BINARY(atan2, ALL), BINARY(power, ALL),
  BINARY(remainder, REALS)};
// clang-format on

enum { EPSILONS = 12, MOST_NUMBERS = 1024 };

static bool is_complex(const format *f) { return ir_type_in(f->type, IR_COMPLEX); }

/* Numbers of both signs: `spread` from the least subnormal to the greatest, half as many up to
 * where exponentials leave the range, and those at the edges of domains. */
static test_numbers numbers(const format *f, int spread) {
  double *items = test_allocate(MOST_NUMBERS, sizeof *items), epsilon = test_epsilon(f->type);
  size_t count = 0;
  test_rng rng = {(uint64_t)spread};
  for (int i = 0; i <= spread; i++)
    items[count++] =
        ldexp(test_real(&rng, 1, 1.9), f->least + i * (f->greatest - f->least) / spread);
  for (int i = 1; i <= spread / 2; i++)
    items[count++] = 0.1 * pow(-8.0 * f->least, 2.0 * i / spread);
  const double edges[] = {0, 1, 2, 1 - epsilon, 1 + epsilon};
  for (size_t i = 0; i < COUNT_OF(edges); i++) items[count++] = edges[i];
  for (size_t i = 0; i < count; i++) items[count + i] = -items[i];
  return (test_numbers){items, 2 * count};
}

/* Operand `which` of `arity`. Real parts take every combination of the numbers, as do the two parts
 * of a single complex operand. Two complex operands draw theirs. */
static test_array operand(const format *f, int arity, int which) {
  int parts = is_complex(f) ? 2 * arity : arity;
  test_numbers n = numbers(f, parts == 1 ? 160 : 16);
  test_array x =
      test_zeros(f->type, FRIT_DIMS((int64_t)(parts == 1 ? n.count : n.count * n.count)));
  test_rng rng = {(uint64_t)which + 1};
  for (size_t i = 0; i < x.count; i++) {
    size_t re = which ? i / n.count : i % n.count;
    size_t im = arity == 1 ? i / n.count : test_next(&rng) % n.count;
    test_set(x, i, __builtin_complex(n.items[re], is_complex(f) ? n.items[im] : 0));
  }
  return x;
}

/* A complex number's zero parts move a little toward their signs, off any branch cut. */
static wide element(test_array x, size_t at) {
  double complex z = test_get_complex(x, at);
  if (!ir_type_in(x.type, IR_COMPLEX) || z == 0) return z;
  return __builtin_complex(creal(z) + copysignl(1e-1000L, creal(z)),
                           cimag(z) + copysignl(1e-1000L, cimag(z)));
}

static const frit_computation *program(const row *r, test_array x) {
  frit_builder *b = frit_builder_new(r->name);
  frit_op operands[2];
  size_t count = 0;
  if (r->order) operands[count++] = frit_scalar(b, x.type, r->order);
  operands[count++] = test_parameter(b, x);
  if (r->binary) operands[count++] = test_parameter(b, x);
  const ir_op *op = builder_find_op(r->name, strlen(r->name));
  return test_build(b, FRIT_OPS(builder_apply(op, (frit_ops){operands, count}, NULL)));
}

/* What one sweep knows of each element. A slope of NaN is not checked. */
typedef struct sweep {
  const row *row;
  const format *format;
  test_array x, y;
  slopes *expected;
} sweep;

static bool in_range(const format *f, wide x) { return cabsl(x) < ldexpl(1.9L, f->greatest); }

/* A slope is checked where it, the value and any earlier slope are numbers of the type. */
static void find_slopes(sweep *s, test_array values) {
  s->expected = test_allocate(s->x.count, sizeof *s->expected);
  for (size_t i = 0; i < s->x.count; i++) {
    wide x = element(s->x, i), y = element(s->y, i);
    bool counts = in_range(s->format, test_get_complex(values, i)) &&
                  (s->row->domain != POSITIVE || creall(x) > 0);
    s->expected[i] = !counts         ? (slopes){.first = NAN, .second = NAN}
                     : s->row->unary ? s->row->unary(x)
                                     : s->row->binary(x, y);
    if (!in_range(s->format, s->expected[i].first)) s->expected[i].second = NAN;
  }
}

static void expect_slopes(const sweep *s, const char *what, test_array results, bool second) {
  for (size_t i = 0; i < results.count; i++) {
    const slopes *e = &s->expected[i];
    wide want = second ? e->second : e->first, got = test_get_complex(results, i);
    long double scale = fmaxl(cabsl(want), second ? e->second_scale : e->first_scale);
    long double unit = test_epsilon(s->format->type) * scale + ldexpl(1, s->format->least);
    /* With two operands, a subnormal slope may come from a yet smaller value with few digits. */
    if (s->row->binary && cabsl(want) * test_epsilon(s->format->type) < ldexpl(1, s->format->least))
      unit += cabsl(want);
    int allowed = ir_type_in(s->format->type, IR_HALF_FLOAT) ? 1 : EPSILONS;
    if (!in_range(s->format, want) || !in_range(s->format, scale) ||
        cabsl(got - want) <= allowed * unit)
      continue;
    double complex x = test_get_complex(s->x, i), y = test_get_complex(s->y, i);
    ck_abort_msg("%s %s, %s, at (%.9g, %g), (%g, %g): (%.8Lg, %Lg), not (%.8Lg, %Lg)",
                 frit_type_name(results.type), s->row->name, what, creal(x), cimag(x), creal(y),
                 cimag(y), creall(got), cimagl(got), creall(want), cimagl(want));
  }
}

static test_array filled(test_array like, double number) {
  test_array x = test_zeros(like.type, like.dims);
  for (size_t i = 0; i < x.count; i++) test_set(x, i, number);
  return x;
}

/* Compiled for f32 and f64, whose code the other types are made of. */
static test_arrays run(const sweep *s, const frit_computation *f, test_arrays args) {
  bool compiles = test_mode_count() > 1 && ir_type_in(s->format->type, IR_WIDE_FLOAT);
  return test_run(compiles, f, args);
}

static void sweep_unary(sweep *s) {
  s->x = s->y = operand(s->format, 1, 0);
  const frit_computation *f = program(s->row, s->x);
  const frit_computation *back = made(frit_value_and_grad(f, 0, FRIT_SCALAR, &transform_error));
  test_arrays got = run(s, made(frit_jvp(back, FRIT_SCALAR, &transform_error)),
                        TEST_ARRAYS(s->x, filled(s->x, 1)));
  find_slopes(s, got.items[0]);
  expect_slopes(s, "reverse", got.items[1], false);
  expect_slopes(s, "forward", got.items[2], false);
  expect_slopes(s, "forward over reverse", got.items[3], true);
  got = test_interpret(made(frit_grad(back, 1, FRIT_SCALAR, &transform_error)), TEST_ARRAYS(s->x));
  expect_slopes(s, "reverse twice", got.items[0], true);
}

static void sweep_binary(sweep *s) {
  s->x = operand(s->format, 2, 0);
  s->y = operand(s->format, 2, 1);
  const frit_computation *f = program(s->row, s->x);
  test_arrays got = run(s, made(frit_value_and_grad(f, 0, FRIT_SCALAR, &transform_error)),
                        TEST_ARRAYS(s->x, s->y));
  find_slopes(s, got.items[0]);
  for (int64_t i = 0; i < 2; i++) {
    expect_slopes(s, i ? "reverse, by the second" : "reverse, by the first", got.items[1 + i], i);
    test_arrays tangent = test_interpret(made(frit_jvp(f, FRIT_DIMS(i), &transform_error)),
                                         TEST_ARRAYS(s->x, s->y, filled(s->x, 1)));
    expect_slopes(s, i ? "forward, by the second" : "forward, by the first", tangent.items[1], i);
  }
}

START_TEST(slopes_hold_over_the_whole_range) {
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    sweep s = {.row = &rows[_i], .format = &formats[i]};
    if (is_complex(s.format) && s.row->domain != ALL) continue;
    (s.row->unary ? sweep_unary : sweep_binary)(&s);
  }
}
END_TEST

static void expect_row(const ir_op *op) {
  size_t i = 0;
  while (i < COUNT_OF(rows) && strcmp(rows[i].name, op->name) != 0) i++;
  ck_assert_msg(i < COUNT_OF(rows), "%s has no row", op->name);
}

START_TEST(every_maths_function_has_a_row) {
  for (int code = 0; code < OP_COUNT; code++)
    if (ir_ops[code].class == IR_CLASS_MATH) expect_row(&ir_ops[code]);
  for (size_t id = 0; id < COMPOSITE_COUNT; id++) {
    const composite *c = all_composites[id];
    bool is_function = c->elementwise && c != &ops_derivative && c->op.types & IR_FLOAT;
    if (is_function && forward_rule_of(&c->op).widens) expect_row(&c->op);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, slopes_hold_over_the_whole_range, 0, (int)COUNT_OF(rows));
  tcase_add_test(tests, every_maths_function_has_a_row);
}
