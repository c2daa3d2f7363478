/* Running functions: the order of nodes, the lifetime of values, and control flow. */
#include "ir/interpret.h"
#include "ir/interpret/machine.h"

#include <frit/builder.h>

/* A function's working state. No function calls itself, so one frame serves all its calls. */
typedef struct frame {
  const ir_function *function;
  array *values;
  uint32_t *last_use; /* for each value, the id of a node */
  array *operands;    /* of the running node */
  body body;
} frame;

static void find_last_uses(frame *f) {
  const ir_function *function = f->function;
  for (uint32_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    for (size_t i = 0; i < node->operands.count; i++) f->last_use[ir_operand(node, i)->id] = n;
    for (size_t i = 0; i < node->result_count; i++) f->last_use[node->results[i].id] = n;
  }
  for (size_t i = 0; i < function->results.count; i++)
    f->last_use[function->results.items[i]->id] = UINT32_MAX;
}

static frame *new_frame(machine *m, const ir_function *function) {
  frame *f = RT_NEW(&m->arena, frame, 1);
  f->function = function;
  f->values = RT_NEW(&m->arena, array, function->value_count);
  f->last_use = RT_NEW(&m->arena, uint32_t, function->value_count);
  size_t most_operands = 0;
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (node->operands.count > most_operands) most_operands = node->operands.count;
    for (size_t i = 0; i < node->result_count; i++)
      f->values[node->results[i].id] = array_describe(m, node->results[i].shape);
  }
  f->operands = RT_NEW(&m->arena, array, most_operands);
  find_last_uses(f);
  f->body = (body){.machine = m,
                   .function = function,
                   .args = RT_NEW(&m->arena, array, function->parameters.count),
                   .results = RT_NEW(&m->arena, array, function->results.count)};
  return f;
}

static bool is_frame_of(const void *item, const void *function) {
  return ((const frame *)item)->function == function;
}

static frame *frame_of(machine *m, const ir_function *function) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)function);
  frame *f = rt_table_find(&m->frames, hash, is_frame_of, function);
  if (!f) rt_table_add(&m->frames, &m->arena, hash, f = new_frame(m, function));
  return f;
}

static void interpret_source(const step *s) {
  array *result = s->results;
  const ir_attrs *attrs = s->attrs;
  if (s->node->op->code == OP_CONSTANT && attrs->value->size > result->element_size) {
    result->data = (unsigned char *)attrs->value->bytes;
    return;
  }
  array_allocate(s->machine, result);
  if (s->node->op->code == OP_CONSTANT) {
    array_fill(result, attrs->value->bytes);
  } else if (s->node->op->code == OP_SIZE) {
    uint64_t size = 1;
    for (size_t i = 0; i < attrs->dims.count; i++)
      size *= (uint64_t)machine_extent(s->machine, attrs->dims.items[i]);
    array_fill(result, &size);
  } else {
    int64_t stride = (int64_t)array_stride(result, attrs->axis);
    for (int64_t i = 0; i < result->count; i++) {
      ir_element index =
          ir_element_from_int(result->type, i / stride % result->dims.items[attrs->axis]);
      array_store(result, i, &index);
    }
  }
}

static void interpret_elementwise(const step *s) {
  array_allocate(s->machine, s->results);
  for (int64_t i = 0; i < s->results->count; i++) {
    const void *operands[3] = {0};
    for (size_t k = 0; k < s->node->operands.count; k++) operands[k] = array_at(&s->operands[k], i);
    scalar_apply(s->node, operands, array_at(s->results, i));
  }
}

static void interpret_while(const step *s) {
  size_t count = s->node->operands.count, carried = s->node->result_count;
  array room = array_temporary(s->machine, (int64_t)count, sizeof(array));
  array *state = s->operands, *args = (array *)room.data;
  for (;;) {
    array verdict;
    for (size_t i = 0; i < count; i++) args[i] = array_retain(state[i]);
    machine_call(s->machine, s->attrs->condition, args, &verdict);
    bool again = verdict.data[0];
    array_release(&verdict);
    if (!again) break;
    /* Handing the carried values over lets the body update them in place. */
    for (size_t i = 0; i < count; i++) args[i] = array_retain(state[i]);
    for (size_t i = 0; i < carried; i++) array_release(&state[i]);
    machine_call(s->machine, s->attrs->body, args, state);
  }
  for (size_t i = 0; i < carried; i++) array_move(&s->results[i], &state[i]);
  array_release(&room);
}

static void interpret_case(const step *s) {
  frit_computations branches = s->attrs->branches;
  uint64_t index = (uint64_t)ir_element_to_int(s->operands->type, s->operands->data);
  if (index >= branches.count) index = branches.count - 1;
  machine_call(s->machine, branches.items[index], s->operands + 1, s->results);
}

static void refuse_custom_call(const step *s) {
  rt_fail(s->machine->error, FRIT_ERROR_UNSUPPORTED,
          "custom_call: the interpreter cannot call \"%s\"", s->attrs->target);
  machine_abandon(s->machine);
}

static void interpret_assert(const step *s) {
  if (s->operands->count && memchr(s->operands->data, false, (size_t)s->operands->count)) {
    rt_fail(s->machine->error, FRIT_ERROR_CUSTOM_CALL, "%s", s->attrs->message);
    machine_abandon(s->machine);
  }
  array_move(s->results, s->operands);
}

static void dispatch(const step *s) {
  switch (s->node->op->code) {
  case OP_PAD: interpret_pad(s); return;
  case OP_CONCATENATE: interpret_concatenate(s); return;
  case OP_DYNAMIC_SLICE: interpret_dynamic_slice(s); return;
  case OP_GATHER: interpret_gather(s); return;
  case OP_DYNAMIC_UPDATE_SLICE: interpret_dynamic_update_slice(s); return;
  case OP_SCATTER: interpret_accumulating(s, interpret_scatter); return;
  case OP_REDUCE: interpret_accumulating(s, interpret_reduce); return;
  case OP_DOT_GENERAL: interpret_dot(s); return;
  case OP_CUMULATIVE: interpret_accumulating(s, interpret_cumulative); return;
  case OP_SORT: interpret_sort(s); return;
  case OP_WHILE: interpret_while(s); return;
  case OP_CASE: interpret_case(s); return;
  case OP_CUSTOM_CALL: refuse_custom_call(s); return;
  case OP_ASSERT: interpret_assert(s); return;
  case OP_CALL: machine_call(s->machine, s->attrs->expansion, s->operands, s->results); return;
  default: break;
  }
  switch (s->node->op->class) {
  case IR_CLASS_SOURCE: interpret_source(s); return;
  case IR_CLASS_VIEW: interpret_view(s); return;
  case IR_CLASS_MATRIX: interpret_matrices(s); return;
  default: interpret_elementwise(s); return;
  }
}

static bool has_elements(const array *arrays, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (arrays[i].count) return true;
  return false;
}

static void release_if_last(frame *f, const ir_node *node, const ir_value *value) {
  if (f->last_use[value->id] == node->id) array_release(&f->values[value->id]);
}

static void run_node(machine *m, frame *f, const ir_node *node) {
  size_t count = node->operands.count;
  /* The node holds the only reference to an operand that dies here, so it may reuse the memory. */
  for (size_t i = 0; i < count; i++)
    f->operands[i] = array_retain(f->values[ir_operand(node, i)->id]);
  for (size_t i = 0; i < count; i++) release_if_last(f, node, ir_operand(node, i));
  array *results = node->result_count ? &f->values[node->results->id] : NULL;
  if (node->op->code != OP_PARAMETER &&
      (node->effects || has_elements(results, node->result_count)))
    dispatch(&(step){m, node, node->attrs, f->operands, results});
  for (size_t i = 0; i < count; i++) array_release(&f->operands[i]);
  for (size_t i = 0; i < node->result_count; i++) release_if_last(f, node, &node->results[i]);
}

void machine_call(machine *m, const ir_function *function, array *args, array *results) {
  frame *f = frame_of(m, function);
  for (size_t i = 0; i < function->parameters.count; i++)
    array_move(&f->values[function->parameters.items[i]->id], &args[i]);
  for (size_t n = 0; n < function->nodes.count; n++) run_node(m, f, function->nodes.items[n]);
  frit_ops returned = function->results;
  for (size_t i = 0; i < returned.count; i++)
    results[i] = array_retain(f->values[returned.items[i]->id]);
  for (size_t i = 0; i < returned.count; i++) array_release(&f->values[returned.items[i]->id]);
}

static const ir_node *only_op(const ir_function *function) {
  if (function->parameters.count != 2 || function->results.count != 1) return NULL;
  const ir_node *node = function->results.items[0]->node;
  bool direct = ir_is_elementwise(node->op) && node->operands.count == 2 &&
                ir_operand(node, 0) == function->parameters.items[0] &&
                ir_operand(node, 1) == function->parameters.items[1];
  return direct ? node : NULL;
}

body *body_of(machine *m, const ir_function *function) {
  body *b = &frame_of(m, function)->body;
  if (b->in) return b;
  b->only = only_op(function);
  b->in = RT_NEW(&m->arena, ir_element, function->parameters.count);
  b->out = RT_NEW(&m->arena, ir_element, function->results.count);
  for (size_t i = 0; i < function->parameters.count; i++) b->args[i].data = b->in[i].bytes;
  return b;
}

void body_run(body *b) {
  if (b->only) {
    scalar_apply(b->only, (const void *[]){&b->in[0], &b->in[1], NULL}, b->out);
    return;
  }
  machine_call(b->machine, b->function, b->args, b->results);
  for (size_t i = 0; i < b->function->results.count; i++) {
    array_load(&b->results[i], 0, &b->out[i]);
    array_release(&b->results[i]);
  }
}

static bool check_sizes(ir_extents dimensions, const int64_t *sizes, frit_error **error) {
  for (size_t i = 0; i < dimensions.count; i++)
    if (!sizes || sizes[i] < 0)
      return rt_fail(error, FRIT_ERROR_ARGUMENT, "the dimension %s needs a size of 0 or more",
                     ir_dimension_name(dimensions.items[i]));
  return true;
}

static bool run_entry(machine *m, const ir_function *function, const void *const *args,
                      void *const *results) {
  if (setjmp(m->escape)) return rt_fail_memory(m->error);
  body *entry = &frame_of(m, function)->body;
  for (size_t i = 0; i < function->parameters.count; i++)
    entry->args[i].data = (unsigned char *)args[i];
  machine_call(m, function, entry->args, entry->results);
  /* A result may still be an argument, which writing another result could overwrite. */
  for (size_t i = 0; i < function->results.count; i++)
    if (!entry->results[i].owner) array_make_writable(m, &entry->results[i]);
  for (size_t i = 0; i < function->results.count; i++) {
    const array *result = &entry->results[i];
    if (result->count)
      memcpy(results[i], result->data, (size_t)result->count * result->element_size);
  }
  return true;
}

bool ir_interpret(const ir_function *function, const int64_t *sizes, const void *const *args,
                  void *const *results, frit_error **error) {
  if (!check_sizes(ir_dimensions(function), sizes, error) ||
      !ir_check_conditions(function, sizes, error))
    return false;
  machine m = {.error = error, .dimensions = ir_dimensions(function), .sizes = sizes};
  m.arena.escape = m.scratch.escape = &m.escape;
  bool ran = run_entry(&m, function, args, results);
  array_release_all(&m);
  release_wide_bodies(&m);
  rt_arena_release(&m.scratch);
  rt_arena_release(&m.arena);
  return ran;
}
