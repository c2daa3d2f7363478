/* A random program is a series of steps, each of which records a few ops. */
#include "tests/differential/scope.h"

#include "tests/support/mode.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_BODY = 2 };

static const struct {
  void (*take)(scope *s);
  int weight;
  bool has_body;
} steps[] = {
    {step_exact, 16, false},
    {step_convert, 4, false},
    {step_select, 4, false},
    {step_continuous, 10, false},
    {step_smooth, 5, false},
    {step_math_anywhere, 2, false},
    {step_view, 16, false},
    {step_pad, 3, false},
    {step_concatenate, 3, false},
    {step_dynamic_slice, 4, false},
    {step_gather_or_scatter, 6, false},
    {step_fold, 11, false},
    {step_variadic_reduce, 2, false},
    {step_dot, 7, false},
    {step_sort, 2, false},
    {step_factorise, 5, false},
    {step_while, 4, true},
    {step_case, 2, true},
    {step_call, 1, true},
};

static size_t draw_step(scope *s) {
  enum { HEAVIEST = 16 };
  for (;;) {
    size_t i = (size_t)draw(s, 0, COUNT_OF(steps) - 1);
    if (draw(s, 1, HEAVIEST) <= steps[i].weight && (!steps[i].has_body || s->depth < DEEPEST_BODY))
      return i;
  }
}

/* Forgets that inference refused an op. Any other error is a fault. */
static void recover(frit_builder *builder) {
  frit_error **error = &builder->function->error;
  frit_code code = frit_error_code(*error);
  if (code == FRIT_ERROR_INTERNAL || code == FRIT_ERROR_ARGUMENT || code == FRIT_ERROR_MEMORY) {
    fprintf(stderr, "generator: %s\n", frit_error_message(*error));
    abort();
  }
  frit_error_free(*error);
  *error = NULL;
}

void take_steps(scope *s, int64_t count) {
  generator *g = s->generator;
  test_rng outer = g->rng;
  for (int64_t i = 0; i < count && builder_ok(s->builder); i++) {
    /* With a stream of its own, a step stays the same when the shrinker changes those before it. */
    unsigned number = (unsigned)g->step_count++;
    g->rng.state = rt_hash_word(rt_hash_word(0, g->recipe.seed), number);
    s->cut = number < 64 && g->recipe.cuts >> number & 1;
    steps[draw_step(s)].take(s);
    recover(s->builder);
  }
  s->cut = false;
  g->rng = outer;
}

scope *open_body(scope *parent, const char *name, const value *operands, size_t count) {
  scope *body = test_allocate(1, sizeof *body);
  body->generator = parent->generator;
  body->builder = builder_child(parent->builder, name);
  body->depth = parent->depth + 1;
  for (size_t i = 0; i < count; i++)
    body->values[body->count++] =
        moved(frit_parameter(body->builder, NULL, type_of(operands[i]), dims_of(operands[i])),
              operands[i]);
  return body;
}

const frit_computation *close_body(scope *parent, scope *body, frit_ops results) {
  if (!body->builder) return NULL;
  builder_return(body->builder, results);
  return builder_close(parent->builder, body->builder);
}

/* The values that nothing uses, and now and then one that is used as well. */
static uint64_t draw_results(scope *s) {
  uint64_t results = 0;
  for (int i = 0; i < s->count; i++)
    if (chance(s, s->used >> i & 1 ? 10 : 90) || i == s->count - 1) results |= UINT64_C(1) << i;
  return results;
}

/* Copies what the results need. Unlike frit_build, that drops the unused parameters. */
static void extract(const scope *s, frit_ops results, random_program *program) {
  const ir_function *from = s->builder->function;
  rt_arena arena = {0};
  bool *live = ir_live_nodes(from, results, &arena);
  live[0] |= ir_is_runtime(ir_extent_from_api(s->generator->batch));
  ir_value **map = test_allocate(from->value_count, sizeof *map);
  test_array *args = test_allocate(from->parameters.count, sizeof *args);
  ir_function *to = ir_function_new("random");
  for (size_t i = 0; i < from->parameters.count; i++) {
    if (!live[from->parameters.items[i]->node->id]) continue;
    args[to->parameters.count] = s->generator->args[i];
    ir_copy_node(to, from->parameters.items[i]->node, map);
  }
  for (size_t n = 0; n < from->nodes.count; n++)
    if (live[n] && from->nodes.items[n]->op->code != OP_PARAMETER)
      ir_copy_node(to, from->nodes.items[n], map);
  frit_op copies[MOST_VALUES];
  for (size_t i = 0; i < results.count; i++) copies[i] = map[results.items[i]->id];
  program->args = (test_arrays){args, to->parameters.count};
  program->computation = test_keep(ir_finish(to, (frit_ops){copies, results.count}, NULL));
  rt_arena_release(&arena);
}

random_program generate(recipe r) {
  generator *g = test_allocate(1, sizeof *g);
  g->recipe = r;
  g->rng.state = r.seed;
  scope s = {.generator = g, .builder = frit_builder_new("random")};
  draw_theme(&s);
  if (ir_is_runtime(ir_extent_from_api(
          g->batch))) { /* the harness binds a dimension from an argument's shape */
    frit_parameter(s.builder, "sized", FRIT_U8, FRIT_DIMS(g->batch));
    g->args[g->arg_count++] = test_zeros(FRIT_U8, FRIT_DIMS(g->batch_size));
  }
  take_steps(&s, draw(&s, 2, 14));
  random_program program = {.results = r.results ? r.results : draw_results(&s),
                            .step_count = g->step_count < 64 ? g->step_count : 64,
                            .value_count = s.count};
  allowance *allowances = test_allocate(MOST_VALUES, sizeof *allowances);
  frit_op results[MOST_VALUES];
  size_t count = 0;
  for (int i = 0; i < s.count; i++) {
    if (!(program.results >> i & 1)) continue;
    allowances[count] = s.values[i].error;
    results[count++] = s.values[i].op;
  }
  program.allowances = allowances;
  extract(&s, (frit_ops){results, count}, &program);
  frit_builder_free(s.builder);
  return program;
}
