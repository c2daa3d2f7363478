/* A quick slice of the random programs, and a check that they reach every strategy, op and type. */
#include "ir/program.h"
#include "tests/differential/setup.h"
#include "tests/differential/trial.h"
#include "tests/suite.h"

#include <frit/compile.h>

enum {
  GROUPS = 8,
  GPU_GROUPS = 8,
  PROGRAMS_PER_GROUP = 25,
  COVERAGE_PROGRAMS = 2000,
  MOST_SEEDS = 10000
};

START_TEST(programs_agree) {
  series s = {(uint64_t)_i * PROGRAMS_PER_GROUP, PROGRAMS_PER_GROUP, ALL_CHECKS, .shrinks = true,
              .on_gpu = _i >= GROUPS};
  ck_assert_uint_eq(try_series(s, 1, stderr)->faults, 0);
}
END_TEST

/* Which strategies a seed reaches depends on the CPU. So seeds are planned, which is quick, and
 * those that promise a new strategy are tried. */
START_TEST(programs_reach_every_strategy) {
  strategy_set gpu_only = strategy_bit(BY_WARP_TEAM) | strategy_bit(BY_BLOCK_TEAM) |
                          strategy_bit(BY_HELD_STORES) | strategy_bit(BY_STAGED_COPY) |
                          strategy_bit(BY_MATRIX_IN_TEAM);
  strategy_set missing = _i ? gpu_only : (strategy_bit(STRATEGY_COUNT) - 1) & ~gpu_only;
  bool lacks_fma = frit_cpu_is_supported("x86-64") && !frit_cpu_is_supported("x86-64-v3");
  if (lacks_fma) missing &= ~strategy_bit(BY_LOG_OF_PRODUCT);
  for (uint64_t seed = 0; missing && seed < MOST_SEEDS; seed++) {
    recipe r = recipe_for(seed, 1U << CHECK_VALUES | 1U << CHECK_ACCURACY);
    r.on_gpu = _i;
    setup s = draw_setup(r);
    strategy_set planned = planned_strategies(&s, generate(r).computation);
    test_release_all();
    if (!(planned & missing)) continue;
    verdict v = try_apart(r, NULL);
    if (went_wrong(&v)) report(stderr, r, &v);
    ck_assert(!went_wrong(&v));
    missing &= ~v.strategies;
  }
  for (strategy one = 0; one < STRATEGY_COUNT; one++)
    ck_assert_msg(!(missing & strategy_bit(one)), "no program has %s", strategy_name(one));
}
END_TEST

/* Adds to `types`, for each opcode, the types of its first results. */
static void note_ops(const ir_function *entry, unsigned *types) {
  rt_arena arena = {0};
  ir_program program = {0};
  ck_assert(ir_program_collect(&program, entry, &arena));
  for (size_t i = 0; i < program.functions.count; i++)
    for (size_t n = 0; n < program.functions.items[i]->nodes.count; n++) {
      const ir_node *node = program.functions.items[i]->nodes.items[n];
      if (node->result_count) types[node->op->code] |= 1U << node->results->shape.type;
    }
  rt_arena_release(&arena);
}

START_TEST(programs_cover_the_ops) {
  unsigned types[OP_COUNT] = {0};
  for (uint64_t seed = 0; seed < COVERAGE_PROGRAMS; seed++) {
    note_ops(generate((recipe){.seed = seed, .limit = 5}).computation, types);
    test_release_all();
  }
  for (int code = 0; code < OP_COUNT; code++)
    ck_assert_msg(types[code] || code == OP_CUSTOM_CALL || code == OP_ASSERT, "no program has %s",
                  ir_ops[code].name);
  const ir_opcode factorisations[] = {OP_QR, OP_LU, OP_CHOLESKY, OP_SUBSTITUTE};
  for (size_t i = 0; i < COUNT_OF(factorisations); i++)
    ck_assert_uint_eq(types[factorisations[i]], IR_LAPACK);
  const ir_opcode of_any_type[] = {OP_ADD,     OP_CONVERT, OP_GATHER,
                                   OP_SCATTER, OP_REDUCE,  OP_DOT_GENERAL};
  for (size_t i = 0; i < COUNT_OF(of_any_type); i++)
    ck_assert_uint_eq(types[of_any_type[i]], IR_ANY);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, programs_agree, 0, GROUPS + GPU_GROUPS);
  tcase_add_loop_test(tests, programs_reach_every_strategy, 0, 2);
  tcase_add_test(tests, programs_cover_the_ops);
}
