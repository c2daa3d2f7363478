/* The entry point. */
#include "lower/emit/entry.h"

#include "lower/emit/gpu/gpu.h"
#include "lower/fuse/library.h"
#include "lower/summary.h"

enum { ARGS, RESULTS, DIMS, SCRATCH, SERVICES, PARAMETER_COUNT };

static LLVMValueRef parameter(const entry *n, unsigned i) {
  return LLVMGetParam(n->e->function, i);
}
LLVMValueRef entry_number(const entry *n, int64_t value) {
  return v_int(n->e, FRIT_I64, value).ref;
}

LLVMValueRef in_scratch(const entry *n, size_t slot) {
  return pointer_at(n->e, parameter(n, SCRATCH), v_llvm_type(n->e, FRIT_U8, 1), n->slots[slot]);
}

LLVMValueRef entry_address(const entry *n, const plan_buffer *buffer) {
  if (buffer->memory == IN_CALL_OPERAND || buffer->memory == IN_CALL_RESULT) {
    entry caller = *n;
    caller.call = n->call->caller;
    const plan_value *array = (buffer->memory == IN_CALL_RESULT ? stage_result : stage_operand)(
        n->call->stage, buffer->index);
    return entry_address(&caller, array->buffer);
  }
  if (buffer->memory == IN_SCRATCH) return in_scratch(n, buffer->index);
  if (buffer->memory == IN_CONSTANT)
    return constant_address(n->e, buffer->value->node->attrs->value);
  return load_word(n->e, parameter(n, buffer->memory == IN_ARGUMENT ? ARGS : RESULTS),
                   buffer->index, pointer_type(n->e));
}

LLVMValueRef word_address(const entry *n, size_t i) {
  return pointer_at(n->e, n->words, v_llvm_type(n->e, FRIT_I64, 1),
                    v_int(n->e, FRIT_I64, (int64_t)i));
}

void set_word(entry *n, size_t i, LLVMValueRef value) {
  if (i >= n->most_words) n->most_words = i + 1;
  LLVMBuildStore(n->e->builder, value, word_address(n, i));
}

static LLVMValueRef size_of(const entry *n, ir_extents extents) {
  return ix_value(n->e, ix_size(n->e, extents), FRIT_I64).ref;
}

LLVMValueRef entry_service(const entry *n, size_t offset) {
  return load_word(n->e, parameter(n, SERVICES), offset / sizeof(int64_t), pointer_type(n->e));
}

LLVMValueRef call_service(const entry *n, size_t offset, LLVMTypeRef result, LLVMValueRef *args,
                          unsigned count) {
  emitter *e = n->e;
  LLVMTypeRef *types = RT_NEW(e->arena, LLVMTypeRef, count);
  args[0] = parameter(n, SERVICES);
  for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
  return LLVMBuildCall2(e->builder, LLVMFunctionType(result, types, count, false),
                        entry_service(n, offset), args, count, "");
}

void call_or_return(const entry *n, size_t offset, LLVMValueRef *args, unsigned count) {
  emitter *e = n->e;
  val status = {call_service(n, offset, v_llvm_type(e, FRIT_I32, 1), args, count), NULL, FRIT_I32};
  return_if(e, v_ne(e, status, v_int(e, FRIT_I32, 0)), status);
}

static LLVMValueRef interrupt_flag(const entry *n) {
  return entry_service(n, offsetof(rt_services, interrupt));
}

void set_array(entry *n, size_t i, LLVMValueRef data, ir_shape shape, size_t extents_at) {
  LLVMValueRef fields[WORDS_PER_ARRAY] = {data, entry_number(n, shape.type),
                                          entry_number(n, (int64_t)shape.dims.count),
                                          word_address(n, extents_at)};
  for (size_t field = 0; field < WORDS_PER_ARRAY; field++)
    set_word(n, i * WORDS_PER_ARRAY + field, fields[field]);
  for (size_t d = 0; d < shape.dims.count; d++)
    set_word(n, extents_at + d, size_of(n, IR_EXTENTS(shape.dims.items[d])));
}

void call_host(entry *n, const char *target, LLVMValueRef config, size_t operands, size_t results) {
  LLVMValueRef args[] = {NULL,
                         LLVMBuildGlobalString(n->e->builder, target, "target"),
                         config,
                         n->words,
                         entry_number(n, (int64_t)operands),
                         entry_number(n, (int64_t)results)};
  call_or_return(n, offsetof(rt_services, custom), args, COUNT_OF(args));
}

/* Ends the run with `message` as its error, by calling the runtime's assertion handler with false.
 */
void fail_with_message(entry *n, LLVMValueRef message) {
  size_t false_at = (size_t)2 * WORDS_PER_ARRAY;
  set_word(n, false_at, entry_number(n, false));
  for (size_t i = 0; i < 2; i++)
    set_array(n, i, word_address(n, false_at), (ir_shape){.type = FRIT_BOOL}, false_at);
  call_host(n, "frit_assert", message, 1, 1);
}

static void return_if_stopped(entry *n) {
  emitter *e = n->e;
  val reason = {load_word(e, n->words, CONTEXT_STOP, v_llvm_type(e, FRIT_I64, 1)), NULL, FRIT_I64};
  RARELY(e, v_ne(e, reason, v_int(e, FRIT_I64, STOP_NONE))) {
    return_if(e, v_eq(e, reason, v_int(e, FRIT_I64, STOP_INTERRUPTED)),
              v_int(e, FRIT_I32, RT_INTERRUPTED));
    fail_with_message(n, LLVMBuildIntToPtr(e->builder, reason.ref, pointer_type(e), ""));
  }
}

static void launch(entry *n, const plan_kernel *plan, const idx *items) {
  emitter *e = n->e;
  const kernel_emitter *k = n->kernels[plan->number];
  if (e->dimensions.count) set_word(n, CONTEXT_DIMS, parameter(n, DIMS));
  if (k->worker_bytes) {
    set_word(n, CONTEXT_WORKER_SCRATCH, in_scratch(n, n->plan->slots.count));
    set_word(n, CONTEXT_WORKER_BYTES, entry_number(n, k->worker_bytes));
  }
  for (size_t i = 0; i < k->buffers.count; i++)
    set_word(n, CONTEXT_BUFFERS + i, entry_address(n, k->buffers.items[i]));
  LLVMValueRef count = ix_value(e, items, FRIT_I64).ref;
  LLVMValueRef function = kernel_function(e, plan);
  int64_t grain = plan->schedule->grain;
  if (items->high < 2 * grain) {
    LLVMValueRef args[] = {n->words, entry_number(n, 0), count, entry_number(n, 0)};
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, args, COUNT_OF(args),
                   "");
    return;
  }
  LLVMValueRef args[] = {NULL, function, n->words, count, entry_number(n, grain)};
  call_service(n, offsetof(rt_services, parallel), LLVMVoidTypeInContext(e->context), args,
               COUNT_OF(args));
}

static void start_state(const entry *n, const plan_stage *stage);

static void run_kernel(entry *n, const plan_kernel *plan) {
  const plan_stage *stage = plan->stages.items[0];
  if (is_disjoint(stage)) start_state(n, stage);
  val needed = v_int(n->e, FRIT_BOOL, true);
  if (is_identity_kernel(plan)) {
    LLVMValueRef source = entry_address(n, stage_operand(stage, 0)->buffer);
    needed.ref = LLVMBuildICmp(n->e->builder, LLVMIntNE, source,
                               entry_address(n, stage_result(stage, 0)->buffer), "");
  }
  bool may_stop = n->kernels[plan->number]->may_stop;
  if (is_gpu(n->e->machine)) {
    WHEN (n->e, needed) gpu_launch(n, plan);
    if (may_stop) gpu_return_if_stopped(n);
    return;
  }
  if (may_stop) set_word(n, CONTEXT_STOP, entry_number(n, STOP_NONE));
  if (may_stop && n->plan->options.polls) set_word(n, CONTEXT_INTERRUPT, interrupt_flag(n));
  /* A kernel that can have only one item runs it without looking at the count. */
  const idx *items = kernel_items(n->e, plan->schedule);
  WHEN (n->e, v_and(n->e, needed, ix_less(n->e, ix(n->e, 0), items))) launch(n, plan, items);
  if (may_stop) return_if_stopped(n);
}

static void call_library(entry *n, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  library_call described = library_call_of(node);
  LLVMValueRef fields[] = {
      entry_number(n, described.call.routine), entry_number(n, described.call.type),
      entry_number(n, described.call.flags),   size_of(n, described.batch),
      size_of(n, IR_EXTENTS(described.m)),     size_of(n, IR_EXTENTS(described.n)),
      size_of(n, IR_EXTENTS(described.k))};
  _Static_assert(COUNT_OF(fields) * sizeof(int64_t) == sizeof(rt_library_call),
                 "one for each field");
  size_t word = 0;
  for (; word < COUNT_OF(fields); word++) set_word(n, word, fields[word]);
  for (size_t i = 0; i < node->operands.count; i++)
    set_word(n, word++, entry_address(n, stage_operand(stage, i)->buffer));
  for (size_t i = 0; i < node->result_count; i++)
    set_word(n, word++, entry_address(n, stage_result(stage, i)->buffer));
  LLVMValueRef args[] = {NULL, n->words, word_address(n, COUNT_OF(fields)),
                         in_scratch(n, n->plan->slots.count)};
  call_or_return(n, offsetof(rt_services, library), args, COUNT_OF(args));
}

static void call_custom(entry *n, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  size_t count = node->operands.count, operands = count - node->result_count,
         extents_at = count * WORDS_PER_ARRAY;
  for (size_t i = 0; i < count; i++) {
    const plan_value *array =
        i < operands ? stage_operand(stage, i) : stage_result(stage, i - operands);
    set_array(n, i, entry_address(n, array->buffer), array->value->shape, extents_at);
    extents_at += array->value->shape.dims.count;
  }
  call_host(n, node->attrs->target,
            LLVMBuildGlobalString(n->e->builder, node->attrs->config, "config"), operands,
            node->result_count);
}

static void copy_array(const entry *n, const plan_value *to, const plan_value *from) {
  if (to->buffer == from->buffer || ir_is_empty(to->value)) return;
  emitter *e = n->e;
  ir_shape shape = to->value->shape;
  val bytes = ix_value(e, ix_times(e, ix_size(e, shape.dims), (int64_t)frit_type_size(shape.type)),
                       FRIT_I64);
  LLVMValueRef target = entry_address(n, to->buffer);
  if (is_gpu(e->machine))
    gpu_copy(n, target, entry_address(n, from->buffer), bytes);
  else
    LLVMBuildMemCpy(e->builder, target, 1, entry_address(n, from->buffer), 1, bytes.ref);
}

static val read_scalar(entry *n, const plan_value *value) {
  LLVMValueRef place = entry_address(n, value->buffer);
  if (is_gpu(n->e->machine)) place = gpu_fetch(n, 0, place, value->value->shape.type);
  view scalar = memory_view(n->e, place, value->value->shape);
  return load(n->e, &scalar, NULL);
}

static void list_buffer(void *n, size_t word, const plan_buffer *buffer) {
  set_word(n, word, entry_address(n, buffer));
}

static void run_join(entry *n, const plan_stage *stage) {
  emit_join(n->e, stage,
            &(join_context){parameter(n, ARGS), n->words,
                            entry_address(n, stage_result(stage, 0)->buffer), list_buffer, n});
}

static void run_region(entry *n, const plan_region *region);

static void run_body(entry *n, const plan_stage *stage, const plan_region *body) {
  run_region(n, body);
  for (size_t i = 0; i < body->roots.count; i++)
    copy_array(n, stage_result(stage, i), plan_value_of(body, body->roots.items[i]));
}

static void start_state(const entry *n, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    if (replaces_operand(stage->node, i))
      copy_array(n, stage_result(stage, i), replaced_operand(stage, i));
}

static void run_while(entry *n, const plan_stage *stage) {
  const plan_region *condition = stage->node->regions[0];
  start_state(n, stage);
  REPEAT (n->e, pass) {
    run_region(n, condition);
    keep_going_if(&pass, read_scalar(n, plan_value_of(condition, condition->roots.items[0])));
    if (n->plan->options.polls)
      return_if(n->e, is_interrupted(n->e, interrupt_flag(n)),
                v_int(n->e, FRIT_I32, RT_INTERRUPTED));
    run_body(n, stage, stage->node->regions[1]);
  }
}

static void run_case(entry *n, const plan_stage *stage) {
  val chosen = read_scalar(n, stage_operand(stage, 0));
  start_state(n, stage);
  for (size_t b = 0; b < stage->node->region_count; b++)
    WHEN (n->e, is_branch_taken(n->e, chosen, b, stage->node->region_count))
      run_body(n, stage, stage->node->regions[b]);
}

static void run_call(entry *n, const plan_stage *stage) {
  entry_call call = {stage, n->call};
  n->call = &call;
  run_region(n, stage->node->regions[0]);
  n->call = call.caller;
}

static void run_region(entry *n, const plan_region *region) {
  for (size_t i = 0; i < region->kernels.count; i++) {
    const plan_kernel *kernel = region->kernels.items[i];
    const plan_stage *stage = kernel->stages.items[0];
    bool is_timed = n->plan->options.profiles && has_own_work(kernel);
    if (is_timed) start_lap(n);
    if (kernel->kind == KERNEL_LOOPS)
      run_kernel(n, kernel);
    else if (kernel->kind == KERNEL_LIBRARY)
      call_library(n, stage);
    else if (stage_node(stage)->op->code == OP_WHILE)
      run_while(n, stage);
    else if (stage_node(stage)->op->code == OP_CASE)
      (stage_node(stage)->attrs->apart ? run_call : run_case)(n, stage);
    else if (stage_node(stage)->op->code == OP_CONCATENATE)
      run_join(n, stage);
    else
      (is_gpu(n->e->machine) ? gpu_assert : call_custom)(n, stage);
    if (is_timed) end_lap(n, kernel);
  }
}

val *slot_offsets(emitter *e, const lower_plan *plan, frit_type type) {
  val *offsets = RT_NEW(e->arena, val, plan->slots.count + 1);
  offsets[0] = v_int(e, type, 0);
  for (size_t i = 0; i < plan->slots.count; i++) {
    plan_slot slot = plan->slots.items[i];
    val bytes = v_int(e, type, slot.bytes);
    for (size_t d = 0; d < slot.times.count; d++)
      bytes = v_mul(e, bytes,
                    v_convert(e, ix_value(e, ix_extent(e, slot.times.items[d]), FRIT_I64), type));
    bytes = v_add(e, bytes, v_int(e, type, RT_SCRATCH_ALIGNMENT - 1));
    if (v_is(bytes, IR_INTEGER)) bytes = v_and(e, bytes, v_int(e, type, -RT_SCRATCH_ALIGNMENT));
    offsets[i + 1] = v_add(e, offsets[i], bytes);
  }
  return offsets;
}

void emit_entry(emitter *e, const lower_plan *plan, kernel_emitter *const *kernels,
                const char *name) {
  LLVMTypeRef parameters[PARAMETER_COUNT];
  for (int i = 0; i < PARAMETER_COUNT; i++) parameters[i] = pointer_type(e);
  begin_function(e, name, v_llvm_type(e, FRIT_I32, 1), parameters, PARAMETER_COUNT);
  entry n = {.e = e, .plan = plan, .kernels = kernels, .most_words = CONTEXT_BUFFERS};
  if (e->pool) e->pool_address = entry_service(&n, offsetof(rt_services, constants));
  bind_dimensions(e, parameter(&n, DIMS));
  end_prologue(e);
  n.words = LLVMBuildArrayAlloca(e->prologue, v_llvm_type(e, FRIT_I64, 1), entry_number(&n, 1), "");
  n.slots = slot_offsets(e, plan, FRIT_I64);
  if (is_gpu(e->machine)) gpu_clear_stop(&n);
  run_region(&n, plan->main);
  for (size_t i = 0; i < plan->main->roots.count; i++) {
    const plan_value *root = plan_value_of(plan->main, plan->main->roots.items[i]);
    if (is_copied_last(plan, i))
      copy_array(&n,
                 &(plan_value){.value = root->value,
                               .buffer = &(plan_buffer){.memory = IN_RESULT, .index = i}},
                 root);
  }
  LLVMBuildRet(e->builder, v_int(e, FRIT_I32, 0).ref);
  LLVMSetOperand(n.words, 0, entry_number(&n, (int64_t)n.most_words));
}
