/* Ending a run early, for a failed assertion or an interrupt. A kernel cannot return a status, so
 * it leaves its reason in the context and returns, and the entry point looks there afterwards. */
#include "lower/emit/gpu/gpu.h"
#include "lower/emit/nest.h"

#include <stdio.h>
#include <string.h>

static void stop_kernel(kernel_emitter *k, LLVMValueRef reason) {
  emitter *e = k->e;
  k->may_stop = true;
  if (e->team) {
    LLVMSetVolatile(LLVMBuildStore(e->builder, reason, gpu_pointer(e, WORD_STOP)), true);
    exit_thread(e);
    return;
  }
  LLVMValueRef word = pointer_at(e, LLVMGetParam(k->function, 0), v_llvm_type(e, FRIT_I64, 1),
                                 v_int(e, FRIT_I64, CONTEXT_STOP));
  LLVMSetOrdering(LLVMBuildStore(e->builder, reason, word), LLVMAtomicOrderingMonotonic);
  return_nothing(e);
}

val is_interrupted(emitter *e, LLVMValueRef flag) {
  LLVMValueRef value = LLVMBuildLoad2(e->builder, v_llvm_type(e, FRIT_I32, 1), flag, "");
  LLVMSetVolatile(value, true);
  return v_ne(e, (val){value, NULL, FRIT_I32}, v_int(e, FRIT_I32, 0));
}

void emit_poll(kernel_emitter *k) {
  RARELY(k->e, is_interrupted(k->e, k->interrupt)) {
    stop_kernel(k, v_int(k->e, FRIT_I64, STOP_INTERRUPTED).ref);
  }
}

static LLVMValueRef message_address(emitter *e, const ir_node *assertion) {
  rt_text message = {0};
  ir_print_place(&message, assertion->location);
  rt_print(&message, "%s", assertion->attrs->message);
  const char *text = keep_text(e, &message);
  if (e->pool) return v_int(e, FRIT_I64, 1 + add_to_pool(e, text, strlen(text) + 1)).ref;
  return LLVMBuildPtrToInt(e->builder, LLVMBuildGlobalString(e->builder, text, "message"),
                           v_llvm_type(e, FRIT_I64, 1), "");
}

/* The branch comes after the loops, so that they stay free of it. */
void emit_assert(kernel_emitter *k, const stage_schedule *scheduled) {
  emitter *e = k->e;
  const idx **at = new_point(e, scheduled->stage->node->space.count);
  nest n = joint_nest_of(k, &scheduled->nest, at);
  var failed = var_new(e, v_int(e, FRIT_BOOL, false), 1);
  while (nest_next(&n)) {
    val fails = v_not(e, evaluate(k, stage_operand(scheduled->stage, 0), at));
    var_set(e, failed, v_or(e, var_get(e, failed), any_active(e, fails)));
  }
  val has_failed = var_get(e, failed);
  for (int half = is_together(e) ? e->team->threads / 2 : 0; half > 0; half /= 2)
    has_failed = v_or(e, has_failed, value_of_partner(e, has_failed, half));
  RARELY(e, has_failed) stop_kernel(k, message_address(e, stage_node(scheduled->stage)));
}
