/* The life of a transform, its lists, and the functions that it records. */
#include "builder/transform/workspace.h"

/* Calls that call others twice can double the work at each level without recording a thing. */
enum { MAX_VISITS = 2 * IR_MAX_NODES };

static const ir_function *attempt(workspace *w, workspace_fn *transform, const void *request) {
  if (setjmp(w->escape)) return NULL;
  return transform(w, request);
}

ir_function *workspace_run(const char *name, workspace_fn *transform, const void *request,
                           frit_error **error) {
  workspace w = {.name = name};
  w.arena.escape = &w.escape;
  ir_function *result = ir_retain(attempt(&w, transform, request));
  if (w.error) rt_fail_like(error, w.error);
  if (!result) rt_fail_memory(error);
  frit_error_free(w.error);
  for (size_t i = 0; i < w.open.count; i++) frit_builder_free(w.open.items[i]);
  for (size_t i = 0; i < w.closed.count; i++) ir_release(w.closed.items[i]);
  rt_arena_release(&w.arena);
  return result;
}

void workspace_check(workspace *w, const frit_builder *builder) {
  if (builder_ok(builder)) return;
  rt_fail_like(&w->error, frit_builder_error(builder));
  longjmp(w->escape, 1);
}

void workspace_visit(workspace *w, frit_builder *builder, const ir_node *node) {
  if (++w->visits > MAX_VISITS)
    workspace_fail(w, FRIT_ERROR_LIMIT, NULL,
                   "the computation is too large once calls are inlined");
  ir_locate(builder->function, node->location);
  workspace_check(w, builder);
}

void workspace_fail(workspace *w, frit_code code, const ir_node *node, const char *format, ...) {
  rt_text message = {0};
  if (node) ir_print_place(&message, node->location);
  rt_print(&message, "%s: ", node ? node->op->name : w->name);
  va_list arguments;
  va_start(arguments, format);
  rt_vprint(&message, format, arguments);
  va_end(arguments);
  rt_fail_with(&w->error, code, &message);
  longjmp(w->escape, 1);
}

frit_op *values_new(workspace *w, size_t count) { return RT_NEW(&w->arena, frit_op, count); }

frit_ops values_none(workspace *w, size_t count) { return (frit_ops){values_new(w, count), count}; }

frit_ops values_join(workspace *w, frit_ops first, frit_ops second) {
  frit_op *items = values_new(w, first.count + second.count);
  for (size_t i = 0; i < first.count; i++) items[i] = first.items[i];
  for (size_t i = 0; i < second.count; i++) items[first.count + i] = second.items[i];
  return (frit_ops){items, first.count + second.count};
}

frit_ops values_one(workspace *w, frit_op item) {
  return values_join(w, FRIT_OPS(item), (frit_ops){0});
}

frit_ops values_results(workspace *w, const ir_node *node) {
  frit_op *items = values_new(w, node->result_count);
  for (size_t i = 0; i < node->result_count; i++) items[i] = &node->results[i];
  return (frit_ops){items, node->result_count};
}

frit_ops values_pick(workspace *w, frit_ops list, const bool *marks) {
  frit_op *items = values_new(w, list.count);
  size_t count = 0;
  for (size_t i = 0; i < list.count; i++)
    if (marks[i]) items[count++] = list.items[i];
  return (frit_ops){items, count};
}

frit_ops values_place(workspace *w, frit_ops base, const bool *marks, frit_ops picked) {
  frit_op *items = values_new(w, base.count);
  for (size_t i = 0, next = 0; i < base.count; i++)
    items[i] = marks[i] ? picked.items[next++] : base.items[i];
  return (frit_ops){items, base.count};
}

frit_ops values_or_zeros(workspace *w, frit_builder *builder, frit_ops list, frit_ops like,
                         const bool *marks) {
  frit_op *items = values_new(w, list.count);
  size_t count = 0;
  for (size_t i = 0; i < list.count; i++) {
    if (!marks[i]) continue;
    ir_shape shape = like.items[i]->shape;
    items[count++] =
        list.items[i] ? list.items[i] : compose_full(builder, shape.type, shape.dims, 0);
  }
  workspace_check(w, builder);
  return (frit_ops){items, count};
}

frit_ops values_read(workspace *w, const frit_op *table, frit_ops keys) {
  frit_op *items = values_new(w, keys.count);
  for (size_t i = 0; i < keys.count; i++) items[i] = table[keys.items[i]->id];
  return (frit_ops){items, keys.count};
}

void values_write(frit_op *table, frit_ops keys, frit_ops items) {
  for (size_t i = 0; i < keys.count; i++) table[keys.items[i]->id] = items.items[i];
}

bool *marks_new(workspace *w, size_t count, bool value) {
  bool *marks = RT_NEW(&w->arena, bool, count);
  for (size_t i = 0; value && i < count; i++) marks[i] = true;
  return marks;
}

bool *marks_present(workspace *w, frit_ops list) {
  bool *marks = marks_new(w, list.count, false);
  for (size_t i = 0; i < list.count; i++) marks[i] = list.items[i];
  return marks;
}

bool *marks_inexact(workspace *w, frit_ops list) {
  bool *marks = marks_new(w, list.count, false);
  for (size_t i = 0; i < list.count; i++)
    marks[i] = ir_type_in(list.items[i]->shape.type, IR_INEXACT);
  return marks;
}

bool *marks_not(workspace *w, const bool *marks, size_t count) {
  bool *others = marks_new(w, count, false);
  for (size_t i = 0; i < count; i++) others[i] = !marks[i];
  return others;
}

bool *marks_and(workspace *w, const bool *a, const bool *b, size_t count) {
  bool *both = marks_new(w, count, false);
  for (size_t i = 0; i < count; i++) both[i] = a[i] && b[i];
  return both;
}

bool *marks_read(workspace *w, const bool *table, frit_ops keys) {
  bool *marks = marks_new(w, keys.count, false);
  for (size_t i = 0; i < keys.count; i++) marks[i] = table[keys.items[i]->id];
  return marks;
}

size_t marks_count(const bool *marks, size_t count) {
  size_t marked = 0;
  for (size_t i = 0; i < count; i++) marked += marks[i];
  return marked;
}

region region_open(workspace *w, const char *name, frit_ops varying, frit_ops fixed) {
  /* The slot comes first, so that no jump can lose the builder. */
  (void)RT_PUSH(&w->arena, &w->open, NULL);
  frit_builder *builder = w->open.items[w->open.count - 1] = frit_builder_new(name);
  workspace_check(w, builder);
  frit_ops like = values_join(w, varying, fixed);
  frit_op *items = values_new(w, like.count);
  for (size_t i = 0; i < like.count; i++) {
    const ir_value *model = like.items[i];
    const char *given = ir_code(model) == OP_PARAMETER ? model->node->attrs->name : NULL;
    items[i] = ir_parameter(builder->function, given, model->shape);
    int64_t number = 0;
    if (i >= varying.count && ir_known_integer(model, &number))
      items[i] = frit_scalar_int(builder, model->shape.type, number);
  }
  workspace_check(w, builder);
  frit_ops all = {items, like.count};
  return (region){builder, all, values_before(all, varying.count), values_from(all, varying.count)};
}

const ir_function *region_close(workspace *w, const region *r, frit_ops results) {
  (void)RT_PUSH(&w->arena, &w->closed, NULL);
  ir_function *function = builder_finish(r->builder, results, &w->error);
  if (!function) longjmp(w->escape, 1);
  w->closed.items[w->closed.count - 1] = function;
  frit_builder_free(w->open.items[--w->open.count]); /* regions nest, so this is r's */
  return function;
}

frit_ops record_op(workspace *w, frit_builder *builder, const ir_op *op, frit_ops operands,
                   const ir_attrs *attrs) {
  const ir_node *node = builder_record(builder, op, operands, attrs);
  workspace_check(w, builder);
  return values_results(w, node);
}

frit_ops record_afresh(workspace *w, frit_builder *builder, const ir_node *node, frit_ops operands,
                       ir_attrs attrs, ir_extents leading) {
  attrs.expansion = NULL;
  frit_ops results = record_op(w, builder, node->op, operands, &attrs);
  bool fit = results.count == node->result_count;
  for (size_t i = 0; fit && i < results.count; i++) {
    ir_extent_list dims = ir_extents_join(leading, node->results[i].shape.dims);
    ir_shape wanted = {.type = node->results[i].shape.type, .dims = ir_extents_view(&dims)};
    fit = ir_shape_equal(results.items[i]->shape, wanted);
  }
  if (!fit)
    workspace_fail(w, FRIT_ERROR_SHAPE, node,
                   "the expansion \"%s\" does not give this op's results",
                   node->attrs->expansion->name);
  return results;
}

walk walk_begin(workspace *w, frit_builder *builder, const ir_function *function,
                frit_ops arguments) {
  workspace_check(w, builder);
  walk at = {w, builder, function, .table = values_new(w, function->value_count)};
  values_write(at.table, ir_parameters(function), arguments);
  return at;
}

bool walk_next(walk *at) {
  for (size_t n = at->node ? at->node->id + 1 : 0; n < at->function->nodes.count; n++) {
    at->node = at->function->nodes.items[n];
    if (at->node->op->code == OP_PARAMETER) continue;
    workspace_visit(at->w, at->builder, at->node);
    at->operands = values_read(at->w, at->table, at->node->operands);
    return true;
  }
  return false;
}

void walk_set(const walk *at, frit_ops results) {
  workspace_check(at->w, at->builder);
  for (size_t i = 0; i < results.count; i++) at->table[at->node->results[i].id] = results.items[i];
}

frit_ops walk_results(const walk *at) {
  return values_read(at->w, at->table, at->function->results);
}

frit_ops record_inline(workspace *w, frit_builder *builder, const ir_function *function,
                       frit_ops arguments) {
  walk at = walk_begin(w, builder, function, arguments);
  while (walk_next(&at))
    walk_set(&at, at.node->op == &ir_ops[OP_CALL]
                      ? record_inline(w, builder, at.node->attrs->expansion, at.operands)
                      : record_op(w, builder, at.node->op, at.operands, at.node->attrs));
  return walk_results(&at);
}
