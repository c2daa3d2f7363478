/* A random program is a series of steps, each of which records a few ops. */
#include "tests/differential/scope.h"

#include "tests/support/mode.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_BODY = 2 };

/* How often each step is taken: in most programs, and in smooth ones. */
static const struct {
  void (*take)(scope *s);
  int weight, smooth_weight;
  int deepest; /* the most bodies that it may lie within */
} steps[] = {
    {step_exact, 16, 0, DEEPEST_BODY},       {step_convert, 4, 0, DEEPEST_BODY},
    {step_select, 4, 4, DEEPEST_BODY},       {step_continuous, 10, 16, DEEPEST_BODY},
    {step_smooth, 5, 10, DEEPEST_BODY},      {step_math_anywhere, 2, 0, DEEPEST_BODY},
    {step_view, 16, 12, DEEPEST_BODY},       {step_pad, 3, 3, DEEPEST_BODY},
    {step_concatenate, 3, 3, DEEPEST_BODY},  {step_dynamic_slice, 4, 5, DEEPEST_BODY},
    {step_take, 2, 6, DEEPEST_BODY},         {step_gather_or_scatter, 6, 8, DEEPEST_BODY},
    {step_fold, 11, 9, DEEPEST_BODY},        {step_variadic_reduce, 4, 0, DEEPEST_BODY},
    {step_ordered_fold, 4, 0, DEEPEST_BODY}, {step_reduce_window, 3, 3, DEEPEST_BODY},
    {step_dot, 7, 6, DEEPEST_BODY},          {step_sort, 5, 2, DEEPEST_BODY},
    {step_factorise, 5, 3, DEEPEST_BODY},    {step_fused_transpose, 4, 1, 0},
    {step_large_product, 5, 0, 0},           {step_convolution, 3, 0, 0},
    {step_separate_arrays, 1, 1, 0},         {step_while, 4, 2, DEEPEST_BODY - 1},
    {step_case, 2, 2, DEEPEST_BODY - 1},     {step_call, 1, 1, DEEPEST_BODY - 1},
};

static void take_step(scope *s) {
  enum { HEAVIEST = 16 };
  if (s->generator->recipe.check == CHECK_ACCURACY) {
    step_long_sum(s);
    return;
  }
  size_t i;
  do i = (size_t)draw(s, 0, COUNT_OF(steps) - 1);
  while (draw(s, 1, HEAVIEST) > (is_smooth(s) ? steps[i].smooth_weight : steps[i].weight) ||
         s->depth > steps[i].deepest);
  steps[i].take(s);
}

test_rng recipe_stream(recipe r, uint64_t stream) {
  return (test_rng){rt_hash_word(rt_hash_word(0, r.seed), stream)};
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
    g->rng = recipe_stream(g->recipe, STREAM_STEPS + number);
    s->cut = number < 64 && g->recipe.cuts >> number & 1;
    take_step(s);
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

/* Copies what the results need. Unlike frit_build, that drops the unused parameters, other than
 * the first `kept`. */
static void extract(const scope *s, frit_ops results, size_t kept, random_program *program) {
  const ir_function *from = s->builder->function;
  rt_arena arena = {0};
  bool *live = ir_live_nodes(from, results, &arena);
  for (size_t i = 0; i < kept; i++) live[from->parameters.items[i]->node->id] = true;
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

/* The harness binds a run-time dimension from an argument's shape. */
static void add_sized_argument(scope *s, dimension d) {
  if (is_runtime(d.extent))
    argument(s, FRIT_DIMS(d.extent), test_zeros(FRIT_U8, FRIT_DIMS(d.size)));
}

/* A transform makes a program several times larger. */
static int64_t draw_step_count(scope *s) {
  switch (s->generator->recipe.check) {
  case CHECK_ACCURACY: return 1;
  case CHECK_GRADIENT:
  case CHECK_VMAP: return draw(s, 1, 6);
  default: return draw(s, 2, 12);
  }
}

random_program generate(recipe r) {
  generator *g = test_allocate(1, sizeof *g);
  g->recipe = r;
  g->rng = recipe_stream(r, STREAM_THEME);
  scope s = {.generator = g, .builder = frit_builder_new("random")};
  draw_theme(&s);
  add_sized_argument(&s, g->batch);
  add_sized_argument(&s, g->length);
  size_t sized = g->arg_count;
  take_steps(&s, draw_step_count(&s));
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
  extract(&s, (frit_ops){results, count}, sized, &program);
  frit_builder_free(s.builder);
  return program;
}
