/* Control flow and variables. */
#include "lower/emit/flow.h"
#include "lower/emit/gpu/team.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { RARE_ODDS = 2000 };

void open_scope(emitter *e, LLVMValueRef mask) {
  scope *inner = RT_NEW(e->arena, scope, 1);
  *inner =
      (scope){.outer = e->scope, .mask = mask, .outer_atoms = e->scope ? e->scope->outer_atoms : 0};
  e->scope = inner;
}

void close_scope(emitter *e) {
  e->scope->closed = true;
  e->scope = e->scope->outer;
}

LLVMBasicBlockRef new_block(emitter *e) {
  return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}

static void jump_and_enter(emitter *e, LLVMBasicBlockRef block) {
  LLVMBuildBr(e->builder, block);
  LLVMPositionBuilderAtEnd(e->builder, block);
}

/* Goes on in a new block if `condition` holds. */
static void else_jump(emitter *e, val condition, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef next = new_block(e);
  LLVMBuildCondBr(e->builder, condition.ref, next, otherwise);
  LLVMPositionBuilderAtEnd(e->builder, next);
}

LLVMValueRef begin_function(emitter *e, const char *name, LLVMTypeRef result,
                            LLVMTypeRef *parameters, unsigned count) {
  enter_function(
      e, LLVMAddFunction(e->module, name, LLVMFunctionType(result, parameters, count, false)));
  return e->function;
}

void enter_function(emitter *e, LLVMValueRef function) {
  e->function = function;
  v_add_attribute(e, e->function, "nounwind");
  e->scope = NULL;
  e->team = NULL;
  e->is_mostly_unmasked = false;
  e->indices = e->atoms = (rt_table){0};
  e->spill_bytes = e->stack_bytes = e->worker_bytes = 0;
  open_scope(e, NULL);
  e->idle_tiles.count = 0;
  LLVMPositionBuilderAtEnd(e->builder, new_block(e));
}

void end_prologue(emitter *e) {
  LLVMBasicBlockRef first = LLVMGetInsertBlock(e->builder);
  jump_and_enter(e, new_block(e));
  LLVMPositionBuilderBefore(e->prologue, LLVMGetBasicBlockTerminator(first));
}

/* It goes before all else: LLVM may split the prologue at a division, and gives a slot after that
 * no fixed place. */
LLVMValueRef stack_slot(emitter *e, LLVMTypeRef type) {
  LLVMBasicBlockRef prologue = LLVMGetInsertBlock(e->prologue);
  LLVMPositionBuilderBefore(e->prologue, LLVMGetFirstInstruction(prologue));
  LLVMValueRef slot = LLVMBuildAlloca(e->prologue, type, "");
  LLVMPositionBuilderBefore(e->prologue, LLVMGetBasicBlockTerminator(prologue));
  return slot;
}

LLVMTypeRef pointer_type(emitter *e) { return LLVMPointerTypeInContext(e->context, 0); }

LLVMValueRef pointer_at(emitter *e, LLVMValueRef base, LLVMTypeRef type, val offset) {
  int64_t known = 1;
  if (v_known(offset, &known) && !known) return base;
  return LLVMBuildGEP2(e->builder, type, base, &offset.ref, 1, "");
}

LLVMValueRef load_word(emitter *e, LLVMValueRef words, size_t i, LLVMTypeRef type) {
  LLVMValueRef word =
      pointer_at(e, words, v_llvm_type(e, FRIT_I64, 1), v_int(e, FRIT_I64, (int64_t)i));
  return LLVMBuildLoad2(e->builder, type, word, "");
}

void bind_dimensions(emitter *e, LLVMValueRef dims) {
  e->dimension_sizes = RT_NEW(e->arena, LLVMValueRef, e->dimensions.count);
  for (size_t i = 0; i < e->dimensions.count; i++)
    e->dimension_sizes[i] = load_word(e, dims, i, v_llvm_type(e, FRIT_I64, 1));
}

var var_new(emitter *e, val initial, int lanes) {
  LLVMTypeRef type = v_llvm_type(e, initial.type, lanes);
  var variable = {stack_slot(e, type), NULL, initial.type, lanes};
  if (initial.imag) variable.imag_slot = stack_slot(e, type);
  var_set(e, variable, initial);
  return variable;
}

val var_get(emitter *e, var variable) {
  LLVMTypeRef type = v_llvm_type(e, variable.type, variable.lanes);
  val value = {LLVMBuildLoad2(e->builder, type, variable.slot, ""), NULL, variable.type};
  if (variable.imag_slot) value.imag = LLVMBuildLoad2(e->builder, type, variable.imag_slot, "");
  return value;
}

void var_set(emitter *e, var variable, val value) {
  value = v_spread(e, value, variable.lanes);
  LLVMBuildStore(e->builder, value.ref, variable.slot);
  if (variable.imag_slot) LLVMBuildStore(e->builder, value.imag, variable.imag_slot);
}

val and_active(emitter *e, val x) {
  return e->scope->mask ? v_and(e, x, (val){e->scope->mask, NULL, FRIT_BOOL}) : x;
}

val any_active(emitter *e, val x) { return v_lanes(x) > 1 ? v_any(e, and_active(e, x)) : x; }

static void enter_branch(emitter *e, val condition, LLVMBasicBlockRef after) {
  bool varies = v_lanes(condition) > 1;
  if (varies) condition = and_active(e, condition);
  else_jump(e, v_any(e, condition), after);
  open_scope(e, varies ? condition.ref : e->scope->mask);
}

void set_odds(emitter *e, LLVMValueRef jump, int taken, int not_taken) {
  static const char kind[] = "prof", name[] = "branch_weights";
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(e->context, name, sizeof name - 1),
                               LLVMValueAsMetadata(v_int(e, FRIT_I32, taken).ref),
                               LLVMValueAsMetadata(v_int(e, FRIT_I32, not_taken).ref)};
  LLVMSetMetadata(jump, LLVMGetMDKindIDInContext(e->context, kind, sizeof kind - 1),
                  LLVMMetadataAsValue(
                      e->context, LLVMMDNodeInContext2(e->context, weights, COUNT_OF(weights))));
}

bool branch_next(branch *taken) {
  emitter *e = taken->e;
  if (taken->entered) {
    if (taken->after) {
      close_scope(e);
      jump_and_enter(e, taken->after);
    }
    return false;
  }
  taken->entered = true;
  int64_t known = 0;
  if (v_known(taken->condition, &known)) return known;
  taken->after = new_block(e);
  LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
  enter_branch(e, taken->condition, taken->after);
  if (taken->rare) set_odds(e, LLVMGetBasicBlockTerminator(before), 1, RARE_ODDS);
  return true;
}

/* Tells LLVM something about the loop that ends in `jump_back`. `number` may be NULL. */
static void give_hint(emitter *e, LLVMValueRef jump_back, const char *name, LLVMValueRef number) {
  static const char kind[] = "llvm.loop";
  LLVMMetadataRef hint[] = {LLVMMDStringInContext2(e->context, name, strlen(name)),
                            number ? LLVMValueAsMetadata(number) : NULL};
  LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(e->context, NULL, 0),
                             LLVMMDNodeInContext2(e->context, hint, number ? 2 : 1)};
  LLVMMetadataRef hints = LLVMMDNodeInContext2(e->context, parts, COUNT_OF(parts));
  LLVMMetadataReplaceAllUsesWith(parts[0], hints); /* a loop's hints start with themselves */
  LLVMSetMetadata(jump_back, LLVMGetMDKindIDInContext(e->context, kind, sizeof kind - 1),
                  LLVMMetadataAsValue(e->context, hints));
}

/* LLVM takes quadratic time to hoist from a loop, and has no registers to spare in a large one. */
static void limit_hoisting(emitter *e, LLVMBasicBlockRef top, LLVMValueRef jump_back) {
  for (int blocks = 0; blocks < e->machine->code.hoisted_blocks; blocks++) {
    top = LLVMGetNextBasicBlock(top);
    if (!top) return;
  }
  give_hint(e, jump_back, "llvm.licm.disable", NULL);
}

enum { STARTING, UNROLLING, LOOPING, IN_TAIL };

loop loop_over(emitter *e, const idx *begin, const idx *end, bool unroll, bool down) {
  return (loop){.e = e,
                .begin = begin,
                .count = ix_sub(e, end, begin),
                .step = 1,
                .lanes = 1,
                .unroll = unroll,
                .down = down};
}

static const idx *whole_passes(const loop *self) {
  return ix_div(self->e, self->count, ix(self->e, self->step));
}
static const idx *remainder_of(const loop *self) {
  return ix_mod(self->e, self->count, ix(self->e, self->step));
}

/* Sets the index and span of a pass, and gives its mask. */
static LLVMValueRef place(loop *self, const idx *pass, const idx *span) {
  emitter *e = self->e;
  const idx *offset =
      self->down ? ix_sub(e, ix_plus(e, self->count, -1), pass) : ix_times(e, pass, self->step);
  self->index = ix_add(e, ix_add(e, self->begin, offset), ix_lane(e, self->lanes));
  self->span = span;
  if (self->lanes == 1 || span->low >= self->step || (e->team && !self->keeps_idle))
    return e->scope->mask;
  if (e->team)
    self->index = ix_min(e, self->index, ix_add(e, self->begin, ix_plus(e, self->count, -1)));
  return v_lt(e, ix_value(e, ix_lane(e, self->lanes), FRIT_I32), ix_value(e, span, FRIT_I32)).ref;
}

static bool begin_looping(loop *self, const idx *passes, bool masked) {
  emitter *e = self->e;
  self->phase = LOOPING;
  frit_type type = ix_type(e, passes);
  self->passes = ix_value(e, passes, type);
  self->after = new_block(e);
  if (passes->low < 1) else_jump(e, ix_less(e, ix(e, 0), passes), self->after);
  LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
  self->top = new_block(e);
  jump_and_enter(e, self->top);
  self->counter = LLVMBuildPhi(e->builder, v_llvm_type(e, type, 1), "");
  LLVMAddIncoming(self->counter, (LLVMValueRef[]){v_int(e, type, 0).ref}, &before, 1);
  open_scope(e, e->scope->mask);
  e->scope->outer_atoms = e->atoms.count;
  const idx *pass = ix_counter(e, (val){self->counter, NULL, type}, 0,
                               passes->high < IX_UNBOUNDED ? passes->high - 1 : passes->high);
  const idx *span = ix(e, self->step);
  if (masked) span = ix_min(e, span, ix_sub(e, self->count, ix_times(e, pass, self->step)));
  e->scope->mask = place(self, pass, span);
  return true;
}

static void end_looping(loop *self) {
  emitter *e = self->e;
  close_scope(e);
  frit_type type = self->passes.type;
  val next = v_add(e, (val){self->counter, NULL, type}, v_int(e, type, 1));
  LLVMBasicBlockRef last = LLVMGetInsertBlock(e->builder);
  LLVMAddIncoming(self->counter, &next.ref, &last, 1);
  val goes_on = v_ne(e, next, self->passes);
  LLVMValueRef jump_back = LLVMBuildCondBr(e->builder, goes_on.ref, self->top, self->after);
  /* A short body that straddles two cache lines takes twice as long to fetch. */
  if (last == self->top && !e->team &&
      self->count->high / self->step >= e->machine->code.aligned_passes)
    give_hint(e, jump_back, "llvm.loop.align", v_int(e, FRIT_I32, RT_CACHE_LINE).ref);
  else
    limit_hoisting(e, self->top, jump_back);
  LLVMPositionBuilderAtEnd(e->builder, self->after);
}

static bool begin_tail(loop *self) {
  emitter *e = self->e;
  const idx *left = remainder_of(self);
  if (left == ix(e, 0) || (self->one_copy && self->phase == LOOPING)) return false;
  self->phase = IN_TAIL;
  self->after = new_block(e);
  enter_branch(e, ix_less(e, e->team ? ix_lane(e, self->lanes) : ix(e, 0), left), self->after);
  if (self->short_end) {
    self->begin = ix(e, 0);
    self->count = ix(e, self->short_end);
  }
  left = self->short_end ? remainder_of(self) : ix_within(e, left, 1, self->step - 1);
  e->scope->mask = place(self, whole_passes(self), left);
  return true;
}

/* Each thread of a team counts its own passes, so that no copy of the code is needed for the last.
 */
static bool begin_dealing(loop *self) {
  emitter *e = self->e;
  const idx *member = e->team->member;
  if (self->count->high > self->step) {
    self->one_copy = true;
    return begin_looping(self, ix_div_up(e, ix_sub(e, self->count, member), self->step), false);
  }
  self->phase = IN_TAIL;
  self->after = new_block(e);
  enter_branch(e, ix_less(e, member, self->count), self->after);
  (void)place(self, ix(e, 0), self->count);
  return true;
}

static bool next_copy(loop *self) {
  emitter *e = self->e;
  if (self->phase == IN_TAIL) {
    close_scope(e);
    jump_and_enter(e, self->after);
    return false;
  }
  if (self->phase == LOOPING) {
    end_looping(self);
    return begin_tail(self);
  }
  const idx *passes = whole_passes(self);
  if (self->phase == STARTING) {
    if (self->count->high <= 0) return false;
    bool is_even = remainder_of(self) == ix(e, 0), is_dealt = e->team && self->lanes > 1;
    self->one_copy |= is_dealt && self->keeps_idle;
    if (is_dealt && !self->keeps_idle && !is_even && !(self->unroll && ix_is_constant(passes)))
      return begin_dealing(self);
    if (self->one_copy && !is_even)
      return begin_looping(self, ix_div_up(e, self->count, self->step), true);
    if (!ix_is_constant(passes) || (!self->unroll && passes->constant > 1))
      return begin_looping(self, passes, false);
    self->phase = UNROLLING;
  }
  if (self->unrolled == passes->constant) return begin_tail(self);
  (void)place(self, ix(e, self->unrolled++), ix(e, self->step));
  return true;
}

bool loop_next(loop *self) {
  bool is_inside = next_copy(self);
  if (self->e->team && self->lanes > 1) self->e->team->is_apart = is_inside;
  if (!is_inside && self->ends_in_barrier) sync_team(self->e);
  return is_inside;
}

bool cycle_next(cycle *self) {
  emitter *e = self->e;
  if (self->top) {
    close_scope(e);
    limit_hoisting(e, self->top, LLVMBuildBr(e->builder, self->top));
    LLVMPositionBuilderAtEnd(e->builder, self->after);
    return false;
  }
  self->top = new_block(e);
  self->after = new_block(e);
  jump_and_enter(e, self->top);
  open_scope(e, e->scope->mask);
  return true;
}

void keep_going_if(cycle *self, val condition) {
  else_jump(self->e, any_active(self->e, condition), self->after);
}

LLVMBasicBlockRef skip_ahead(emitter *e) {
  LLVMBasicBlockRef target = new_block(e);
  LLVMBuildBr(e->builder, target);
  LLVMPositionBuilderAtEnd(e->builder, new_block(e));
  return target;
}

void land(emitter *e, LLVMBasicBlockRef target) { jump_and_enter(e, target); }

void return_if(emitter *e, val condition, val result) {
  LLVMBasicBlockRef otherwise = new_block(e);
  else_jump(e, condition, otherwise);
  LLVMBuildRet(e->builder, result.ref);
  LLVMPositionBuilderAtEnd(e->builder, otherwise);
}

void return_nothing(emitter *e) {
  LLVMBuildRetVoid(e->builder);
  LLVMPositionBuilderAtEnd(e->builder, new_block(e));
}
