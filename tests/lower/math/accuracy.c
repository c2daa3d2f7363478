/* The worst error of each compiled maths function, on every CPU whose code this machine runs.
 *
 * The reference is the C library in the next wider type. As a suite this takes a sample. With
 * FRIT_ACCURACY set to a function's name or to "all", it takes a larger sample and prints the
 * errors; with FRIT_EXHAUSTIVE set too, a function of one f32 gets every value. */
#include "builder/record.h"
#include "tests/support/program.h"

#include <float.h>
#include <frit/compile.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 4096, MOST_CPUS = 8, QUICK_BLOCKS = 12, LONG_BLOCKS = 1024 };

static double rsqrt(double x) { return 1 / sqrt(x); }
static long double rsqrtl(long double x) { return 1 / sqrtl(x); }
static double logistic(double x) { return 1 / (1 + exp(-x)); }
static long double logisticl(long double x) { return 1 / (1 + expl(-x)); }

typedef struct function {
  ir_opcode code;
  double bound; /* in ULP */
  double (*unary)(double);
  long double (*unary_long)(long double);
  long double (*binary)(long double, long double);
} function;

#define UNARY(code, name, bound) {code, bound, name, name##l, NULL}
static const function functions[] = {
    UNARY(OP_SQRT, sqrt, 0.5),     UNARY(OP_RSQRT, rsqrt, 1.5),
    UNARY(OP_CBRT, cbrt, 1),       UNARY(OP_EXP, exp, 1.3),
    UNARY(OP_EXPM1, expm1, 2),     UNARY(OP_LOG, log, 1),
    UNARY(OP_LOG1P, log1p, 2),     UNARY(OP_LOGISTIC, logistic, 2),
    UNARY(OP_SIN, sin, 1),         UNARY(OP_COS, cos, 1),
    UNARY(OP_TAN, tan, 1),         UNARY(OP_ASIN, asin, 1),
    UNARY(OP_ACOS, acos, 1),       UNARY(OP_ATAN, atan, 1),
    UNARY(OP_SINH, sinh, 2),       UNARY(OP_COSH, cosh, 2),
    UNARY(OP_TANH, tanh, 2),       UNARY(OP_ASINH, asinh, 2),
    UNARY(OP_ACOSH, acosh, 2),     UNARY(OP_ATANH, atanh, 1.01),
    UNARY(OP_EXP2, exp2, 1),       UNARY(OP_LOG2, log2, 1),
    UNARY(OP_ERF, erf, 2),         UNARY(OP_ERFC, erfc, 2.5),
    UNARY(OP_LGAMMA, lgamma, 1),   {OP_REMAINDER, 0, .binary = fmodl},
    {OP_POWER, 1, .binary = powl}, {OP_ATAN2, 2, .binary = atan2l}};

/* With their negatives, and in all pairs, these fill one block. */
static const double edges[32] = {0,
                                 INFINITY,
                                 NAN,
                                 1,
                                 2,
                                 3,
                                 0.5,
                                 0.625,
                                 1e-10,
                                 20,
                                 87.5,
                                 88.7,
                                 88.8,
                                 89.4,
                                 103.5,
                                 104.5,
                                 709.7,
                                 710.4,
                                 745,
                                 746,
                                 1e-40,
                                 3e19,
                                 1e155,
                                 1e-310,
                                 FLT_MAX,
                                 FLT_MIN,
                                 FLT_TRUE_MIN,
                                 DBL_MAX,
                                 DBL_MIN,
                                 DBL_TRUE_MIN,
                                 1 - FLT_EPSILON / 2,
                                 1 - DBL_EPSILON / 2};

typedef union block {
  float f32[BLOCK];
  double f64[BLOCK];
} block;

typedef struct trial {
  const function *function;
  frit_type type;
  size_t cpu_count;
  struct cpu {
    const char *name;
    frit_executable *vector, *scalar;
    double worst, x, y;
  } cpus[MOST_CPUS];
  block x, y, result, truth;
} trial;

static double get(const trial *t, const block *values, size_t i) {
  return t->type == FRIT_F32 ? values->f32[i] : values->f64[i];
}

static void set(const trial *t, block *values, size_t i, double number) {
  if (t->type == FRIT_F32)
    values->f32[i] = (float)number;
  else
    values->f64[i] = number;
}

static frit_executable *compile(const trial *t, const char *cpu, frit_dims dims) {
  frit_builder *b = frit_builder_new("function");
  frit_op operands[] = {frit_parameter(b, "x", t->type, dims),
                        frit_parameter(b, "y", t->type, dims)};
  const ir_op *op = &ir_ops[t->function->code];
  frit_op result = builder_apply(op, (frit_ops){operands, (size_t)op->arity}, NULL);
  frit_options *options = frit_options_new();
  frit_options_set_cpu(options, cpu);
  frit_error *error = NULL;
  frit_executable *executable = frit_compile(test_build(b, FRIT_OPS(result)), options, &error);
  frit_options_free(options);
  ck_assert_msg(executable, "%s", frit_error_message(error));
  return executable;
}

static void run(const frit_executable *executable, const void *x, const void *y, void *result) {
  if (!frit_run(executable, (const void *[]){x, y}, (void *[]){result}, NULL)) ck_abort();
}

static double wider_than_f32(const function *f, double x, double y) {
  return f->unary ? f->unary(x) : (double)f->binary(x, y);
}

static long double wider_than_f64(const function *f, double x, double y) {
  return f->unary ? f->unary_long(x) : f->binary(x, y);
}

static double rounded_truth(const trial *t, double x, double y) {
  return t->type == FRIT_F32 ? (float)wider_than_f32(t->function, x, y)
                             : (double)wider_than_f64(t->function, x, y);
}

/* For a result other than the `rounded` truth. Infinities, NaN and signs of zero must be exact. */
static double error_of(const trial *t, double x, double y, double got, double rounded) {
  bool single = t->type == FRIT_F32;
  ir_opcode code = t->function->code;
  if (!isfinite(got) || !isfinite(rounded) || got == rounded) return INFINITY;
  long double exact =
      single ? wider_than_f32(t->function, x, y) : wider_than_f64(t->function, x, y);
  /* lgamma crosses zero, and near there only its absolute error is bounded. */
  double least = code == OP_LGAMMA && x < 0 ? 1 : single ? FLT_MIN : DBL_MIN;
  int exponent = ilogb(fmax(fabs((double)exact), least));
  return (double)(fabsl(got - exact) / ldexp(single ? FLT_EPSILON : DBL_EPSILON, exponent));
}

/* A correctly rounded result counts as no error, which keeps the exhaustive run short. */
static void measure_block(trial *t) {
  for (size_t i = 0; i < BLOCK; i++)
    set(t, &t->truth, i, rounded_truth(t, get(t, &t->x, i), get(t, &t->y, i)));
  for (struct cpu *cpu = t->cpus; cpu < t->cpus + t->cpu_count; cpu++) {
    run(cpu->vector, &t->x, &t->y, &t->result);
    if (memcmp(&t->result, &t->truth, BLOCK * frit_type_size(t->type)) == 0) continue;
    for (size_t i = 0; i < BLOCK; i++) {
      double got = get(t, &t->result, i), rounded = get(t, &t->truth, i);
      if (got == rounded ? !signbit(got) == !signbit(rounded) : isnan(got) && isnan(rounded))
        continue;
      double x = get(t, &t->x, i), y = get(t, &t->y, i), error = error_of(t, x, y, got, rounded);
      if (error <= cpu->worst) continue;
      cpu->worst = error;
      cpu->x = x;
      cpu->y = y;
    }
  }
}

static void expect_scalars_equal_lanes(trial *t) {
  size_t size = frit_type_size(t->type);
  for (struct cpu *cpu = t->cpus; cpu < t->cpus + t->cpu_count; cpu++) {
    block scalars;
    run(cpu->vector, &t->x, &t->y, &t->result);
    for (size_t at = 0; at < BLOCK * size; at += size)
      run(cpu->scalar, (char *)&t->x + at, (char *)&t->y + at, (char *)&scalars + at);
    test_expect_close(cpu->name, test_from_bytes(t->type, FRIT_DIMS(BLOCK), &scalars),
                      test_from_bytes(t->type, FRIT_DIMS(BLOCK), &t->result), TEST_EXACT);
  }
}

static double edge(size_t i) { return i & 1 ? -edges[i / 2] : edges[i / 2]; }

/* By turns: any magnitude, a moderate one, and an even spread over where most functions bend. */
static double sample(const trial *t, test_rng *rng, size_t turn) {
  int range = turn % 3 ? 12 : t->type == FRIT_F32 ? 150 : 1075;
  double x = test_real(rng, -4, 4) + test_real(rng, -1e-9, 1e-9);
  return turn % 3 == 2 ? x : ldexp(x, (int)test_between(rng, -range, range));
}

/* The last x at which a function that grows is finite, by bisection over the bit patterns. */
static double last_finite(const trial *t, double y) {
  union {
    double number;
    uint64_t bits;
  } low = {1}, high = {t->type == FRIT_F32 ? FLT_MAX : DBL_MAX}, middle;
  while (low.bits < high.bits) {
    middle.bits = high.bits - (high.bits - low.bits) / 2;
    if (isinf(rounded_truth(t, middle.number, y)))
      high.bits = middle.bits - 1;
    else
      low = middle;
  }
  return low.number;
}

/* Arguments ever closer to overflow, where a formula's steps can overflow before its result. */
static void measure_near_overflow(trial *t) {
  enum { STEPS = 64 };
  double closest = t->type == FRIT_F32 ? FLT_MANT_DIG - 2 : DBL_MANT_DIG - 2;
  for (size_t row = 0; row < BLOCK / STEPS; row++) {
    double y = 1 + (double)row / 4, last = last_finite(t, y);
    for (size_t i = 0; i < STEPS; i++) {
      set(t, &t->x, row * STEPS + i, last * (1 - exp2(-closest * (double)i / STEPS) / y));
      set(t, &t->y, row * STEPS + i, y);
    }
  }
  measure_block(t);
}

/* A formula that works on the bits of an exponent can turn a NaN's payload into a number. */
static void measure_nans(trial *t) {
  test_rng rng = {t->function->code};
  for (size_t i = 0; i < BLOCK; i++) {
    double nan;
    uint64_t bits = UINT64_MAX << 51 | (uint64_t)test_between(&rng, 0, (INT64_C(1) << 51) - 1);
    memcpy(&nan, &bits, sizeof nan);
    set(t, &t->x, i, i % 3 == 2 ? 2 : i % 2 ? nan : -nan);
    set(t, &t->y, i, i % 3 ? nan : 2);
  }
  measure_block(t);
}

static void measure_sample(trial *t, size_t blocks) {
  for (size_t i = 0; i < BLOCK; i++) {
    set(t, &t->x, i, edge(i % 64));
    set(t, &t->y, i, edge(i / 64));
  }
  measure_block(t);
  measure_near_overflow(t);
  measure_nans(t);
  test_rng rng = {t->function->code};
  for (size_t turn = 0; turn < blocks; turn++) {
    for (size_t i = 0; i < BLOCK; i++) {
      set(t, &t->x, i, sample(t, &rng, turn));
      set(t, &t->y, i, sample(t, &rng, turn));
    }
    measure_block(t);
  }
}

static void measure_every_f32(trial *t) {
  for (uint64_t first = 0; first <= UINT32_MAX; first += BLOCK) {
    for (uint32_t i = 0; i < BLOCK; i++)
      memcpy(&t->x.f32[i], &(uint32_t){(uint32_t)first + i}, sizeof(float));
    measure_block(t);
  }
}

static void conclude(trial *t, bool print) {
  const char *name = ir_ops[t->function->code].name, *type = frit_type_name(t->type);
  for (struct cpu *cpu = t->cpus; cpu < t->cpus + t->cpu_count; cpu++) {
    frit_executable_free(cpu->vector);
    frit_executable_free(cpu->scalar);
    if (print)
      printf("%-10s %s %-10s %5.2f ULP at %.17g, %g\n", name, type, cpu->name, cpu->worst, cpu->x,
             cpu->y);
  }
  fflush(stdout);
  for (struct cpu *cpu = t->cpus; cpu < t->cpus + t->cpu_count; cpu++)
    ck_assert_msg(cpu->worst <= t->function->bound, "%s %s on %s is off by %g ULP at %a, %a", name,
                  type, cpu->name, cpu->worst, cpu->x, cpu->y);
}

START_TEST(errors_stay_within_their_bounds) {
  trial *t = test_allocate(1, sizeof *t);
  t->function = &functions[_i / 2];
  t->type = _i % 2 ? FRIT_F64 : FRIT_F32;
  const char *chosen = getenv("FRIT_ACCURACY");
  if (chosen && strcmp(chosen, "all") != 0 && strcmp(chosen, ir_ops[t->function->code].name) != 0)
    return;
  const char *cpu = NULL;
  for (size_t i = 0; (cpu = frit_cpu_name(i)); i++)
    if (frit_cpu_is_supported(cpu) && strcmp(cpu, "native") != 0)
      t->cpus[t->cpu_count++] = (struct cpu){.name = cpu,
                                             .vector = compile(t, cpu, FRIT_DIMS(BLOCK)),
                                             .scalar = compile(t, cpu, FRIT_SCALAR)};
  measure_sample(t, chosen ? LONG_BLOCKS : QUICK_BLOCKS);
  expect_scalars_equal_lanes(t);
  if (getenv("FRIT_EXHAUSTIVE") && t->type == FRIT_F32 && t->function->unary) measure_every_f32(t);
  conclude(t, chosen);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, errors_stay_within_their_bounds, 0, 2 * COUNT_OF(functions));
}
