/* Blocks. Their ops are recorded in the caller's builder, on placeholders. At the end those ops are
 * outlined as the body of a loop, branch or call, and sealed so that nothing else can use them. */
#include "builder/ops/compose.h"
#include "builder/outline.h"

#include <frit/block.h>
#include <frit/control.h>
#include <frit/transform.h>

typedef enum block_kind { FOR, WHILE, IF, SCAN, VMAP } block_kind;

static const char *const kind_names[] = {"for", "while", "if", "scan", "vmap"};

struct builder_block {
  builder_block *outer;
  int depth;
  block_kind kind;
  frit_variables state, sequences, outputs;
  frit_ops initial, whole; /* what `state` and `sequences` held before the block */
  frit_op control;         /* the count or the predicate */
  bool reverse;
  frit_ops placeholders;
  size_t first; /* its first node */
  /* A while's test and an if's first branch end early: before this node, with these results. */
  bool has_middle;
  size_t middle;
  frit_ops middle_results;
};

static size_t next_node(const frit_builder *builder) { return builder->function->nodes.count; }

static bool misuse(frit_builder *builder, const char *who, const char *why) {
  return builder && ir_fail(builder->function, FRIT_ERROR_ARGUMENT, who, "%s", why);
}

/* ---- Variables ---- */

static frit_builder *builder_behind(frit_variables list) {
  return list.count && list.items && list.items[0] ? frit_op_builder(*list.items[0]) : NULL;
}

static frit_variables keep_addresses(frit_builder *builder, const char *who, frit_variables list) {
  frit_op **items = (frit_op **)builder_array(builder, list.count, sizeof(frit_op *));
  for (size_t i = 0; items && i < list.count; i++) {
    items[i] = list.items ? list.items[i] : NULL;
    if (!items[i]) misuse(builder, who, "the address of a variable is NULL");
  }
  return (frit_variables){items, builder_ok(builder) ? list.count : 0};
}

/* Empty after any failure. */
static frit_ops read_variables(frit_builder *builder, const char *who, frit_variables list) {
  frit_op *items = builder_array(builder, list.count, sizeof(frit_op));
  for (size_t i = 0; items && i < list.count; i++) items[i] = *list.items[i];
  frit_ops values = {items, list.count};
  return builder_check_values(builder, who, values) ? values : (frit_ops){0};
}

/* Takes the first of `values`, and gives the rest. */
static frit_ops assign(frit_variables list, frit_ops values) {
  if (!values.items || values.count < list.count) return (frit_ops){0};
  for (size_t i = 0; i < list.count; i++) *list.items[i] = values.items[i];
  return compose_part(values, list.count, values.count);
}

/* ---- Beginning ---- */

/* Each stands for one of `values`, or for one slice of it. */
static frit_ops placeholders_for(frit_builder *builder, frit_ops values, bool is_sliced) {
  frit_op *items = builder_array(builder, values.count, sizeof(frit_op));
  for (size_t i = 0; items && i < values.count; i++) {
    ir_shape shape = values.items[i]->shape;
    if (is_sliced)
      shape =
          (ir_shape){.type = shape.type, .dims = ir_extents_part(shape.dims, 1, shape.dims.count)};
    items[i] = ir_placeholder(builder->function, shape);
  }
  return (frit_ops){items, items ? values.count : 0};
}

static void check_sequences(frit_builder *builder, const builder_block *b) {
  const char *who = kind_names[b->kind];
  if (!b->whole.count) misuse(builder, who, "needs an array to go along");
  for (size_t i = 0; i < b->whole.count && builder_ok(builder); i++) {
    frit_op x = b->whole.items[i], first = b->whole.items[0];
    if (!ir_rank(x))
      builder_reject(builder, who, "needs an axis to go along, got %s", COMPOSE_SHAPE(x));
    else if (!ir_extent_equal(ir_extent_of(x, 0), ir_extent_of(first, 0)))
      builder_reject(builder, who, "%s and %s differ in their first axis", COMPOSE_SHAPE(first),
                     COMPOSE_SHAPE(x));
  }
}

static void begin(frit_builder *builder, builder_block given) {
  const char *who = kind_names[given.kind];
  builder_block *b = builder_ok(builder) ? builder_array(builder, 1, sizeof *b) : NULL;
  if (!b) return;
  *b = given;
  b->outer = builder->block;
  b->depth = b->outer ? b->outer->depth + 1 : 1;
  if (b->depth > IR_MAX_NESTING)
    ir_fail(builder->function, FRIT_ERROR_LIMIT, who, "blocks nest more than %d deep",
            IR_MAX_NESTING);
  b->state = keep_addresses(builder, who, given.state);
  b->sequences = keep_addresses(builder, who, given.sequences);
  b->outputs = keep_addresses(builder, who, given.outputs);
  b->initial = read_variables(builder, who, b->state);
  b->whole = read_variables(builder, who, b->sequences);
  if (b->kind == SCAN || b->kind == VMAP) check_sequences(builder, b);
  if (!builder_ok(builder)) return;
  b->first = next_node(builder);
  builder->block = b;
  if (b->kind == IF) return;
  frit_ops counter = placeholders_for(builder, (frit_ops){&b->control, b->kind == FOR}, false);
  frit_ops state = placeholders_for(builder, b->initial, false);
  frit_ops slices = placeholders_for(builder, b->whole, true);
  b->placeholders = COMPOSE_JOIN(builder, counter, state, slices);
  assign(b->state, state);
  assign(b->sequences, slices);
}

frit_op frit_begin_for(frit_op count, frit_variables state) {
  frit_builder *builder = count ? frit_op_builder(count) : builder_behind(state);
  if (builder_check_values(builder, "for", FRIT_OPS(count)))
    begin(builder, (builder_block){.kind = FOR, .state = state, .control = count});
  return builder_ok(builder) ? builder->block->placeholders.items[0] : builder_poison(builder);
}

void frit_begin_while(frit_variables state) {
  begin(builder_behind(state), (builder_block){.kind = WHILE, .state = state});
}

void frit_begin_if(frit_op predicate, frit_variables state) {
  frit_builder *builder = predicate ? frit_op_builder(predicate) : builder_behind(state);
  if (builder_check_values(builder, "if", FRIT_OPS(predicate)))
    begin(builder, (builder_block){.kind = IF, .state = state, .control = predicate});
}

void frit_begin_scan(frit_variables state, frit_variables sequences, frit_variables outputs,
                     bool reverse) {
  begin(builder_behind(sequences.count ? sequences : state),
        (builder_block){.kind = SCAN, state, sequences, outputs, .reverse = reverse});
}

void frit_begin_vmap(frit_variables batches, frit_variables outputs) {
  begin(builder_behind(batches),
        (builder_block){.kind = VMAP, .sequences = batches, .outputs = outputs});
}

/* ---- The middle ---- */

/* A parameter of the computation stays usable, wherever it was declared. */
static void seal_since(frit_builder *builder, size_t first) {
  for (size_t n = first; n < next_node(builder); n++) {
    ir_node *node = builder->function->nodes.items[n];
    node->is_sealed |= node->op->code != OP_PARAMETER;
  }
}

static builder_block *reach_middle(frit_builder *builder, block_kind kind, const char *who) {
  builder_block *b = builder_ok(builder) ? builder->block : NULL;
  if (!b || b->kind != kind || b->has_middle) {
    if (builder)
      ir_fail(builder->function, FRIT_ERROR_ARGUMENT, who,
              "must come once, directly within frit_begin_%s", kind_names[kind]);
    return NULL;
  }
  b->has_middle = true;
  b->middle = next_node(builder);
  return b;
}

void frit_begin_else(frit_builder *builder) {
  builder_block *b = reach_middle(builder, IF, "else");
  if (!b) return;
  b->middle_results = read_variables(builder, "else", b->state);
  seal_since(builder, b->first);
  assign(b->state, b->initial);
}

/* The body computes again what it uses of the test, so an effect there could happen twice. */
void frit_continue_if(frit_op condition) {
  const char *who = "continue_if";
  frit_builder *builder = frit_op_builder(condition);
  builder_block *b = reach_middle(builder, WHILE, who);
  if (!b || !builder_check_values(builder, who, FRIT_OPS(condition))) return;
  b->middle_results = COMPOSE_JOIN(builder, FRIT_OPS(condition));
  for (size_t i = 0; i < b->state.count; i++)
    if (*b->state.items[i] != b->placeholders.items[i])
      misuse(builder, who, "must come before the state is changed");
  for (size_t n = b->first; n < b->middle; n++)
    if (builder->function->nodes.items[n]->effects)
      misuse(builder, who, "must come before the block's effects");
}

/* ---- Ending ---- */

static void record_vmap(frit_builder *builder, const builder_block *b, const ir_function *body,
                        frit_ops captured, frit_op *results) {
  int64_t *shared = builder_array(builder, captured.count, sizeof *shared);
  if (!shared) return;
  for (size_t i = 0; i < captured.count; i++) shared[i] = (int64_t)(b->whole.count + i);
  frit_dims batch = FRIT_DIMS(ir_extent_to_api(ir_extent_of(b->whole.items[0], 0)));
  frit_computation *batched =
      frit_vmap(body, batch, (frit_dims){shared, captured.count}, &builder->function->error);
  frit_call(builder, batched, COMPOSE_JOIN(builder, b->whole, captured), results, b->outputs.count);
  frit_computation_free(batched);
}

/* `parts` has the function that ends at frit_end, then the one that ends at the middle. */
static void record_block(frit_builder *builder, const builder_block *b, const outline_part *parts,
                         frit_ops captured, frit_op *results) {
  const ir_function *last = parts[0].function, *early = parts[1].function;
  size_t count = b->state.count + b->outputs.count;
  switch (b->kind) {
  case FOR: frit_for(b->control, last, b->initial, captured, results); break;
  case WHILE: frit_while(early, last, b->initial, captured, results); break;
  case IF: frit_if(b->control, early, last, captured, results, count); break;
  case SCAN:
    frit_scan(last, b->initial, COMPOSE_JOIN(builder, b->whole, captured), b->reverse, results,
              count);
    break;
  case VMAP: record_vmap(builder, b, last, captured, results); break;
  }
}

/* The block's nodes are left with no use and no effect, so building drops them. */
static void retire(frit_builder *builder, const builder_block *b) {
  seal_since(builder, b->first);
  for (size_t n = b->first; n < next_node(builder); n++)
    builder->function->nodes.items[n]->effects = 0;
  for (size_t i = 0; i < b->placeholders.count; i++)
    b->placeholders.items[i]->node->is_sealed = true;
  builder->block = b->outer;
}

void frit_end(frit_builder *builder) {
  if (!builder_ok(builder)) return;
  const builder_block *b = builder->block;
  if (!b) {
    misuse(builder, "end", "no block has begun");
    return;
  }
  const char *who = kind_names[b->kind];
  if (b->kind == IF && !b->has_middle) frit_begin_else(builder);
  if (b->kind == WHILE && !b->has_middle) misuse(builder, who, "needs a frit_continue_if");
  frit_ops state = read_variables(builder, who, b->state);
  frit_ops given = COMPOSE_JOIN(builder, state, read_variables(builder, who, b->outputs));
  size_t middle = b->has_middle ? b->middle : b->first;
  outline_part parts[] = {
      {b->kind == IF ? "otherwise" : "step", given, middle, next_node(builder), NULL},
      {b->kind == IF ? "then" : "more", b->middle_results, b->first, middle, NULL}};
  frit_ops captured = outline_since(builder, b->first, b->placeholders, parts, 1 + b->has_middle);
  retire(builder, b);
  frit_op *results = builder_array(builder, given.count, sizeof(frit_op));
  if (builder_ok(builder)) record_block(builder, b, parts, captured, results);
  if (!builder_ok(builder)) return;
  assign(b->sequences, b->whole);
  assign(b->outputs, assign(b->state, (frit_ops){results, given.count}));
}
