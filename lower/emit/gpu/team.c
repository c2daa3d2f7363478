/* Barriers, and passing values between the threads of a team. */
#include "lower/emit/gpu/team.h"

#include <stdio.h>
#include <string.h>

static val word(emitter *e, int64_t number) { return v_int(e, FRIT_U32, number); }

static val call(emitter *e, const char *name, LLVMValueRef *args, unsigned count) {
  return (val){v_call_overloaded(e, name, NULL, 0, args, count), NULL, FRIT_U32};
}

val read_register(emitter *e, const char *name) {
  char intrinsic[64];
  (void)snprintf(intrinsic, sizeof intrinsic, "llvm.nvvm.read.ptx.sreg.%s", name);
  return call(e, intrinsic, NULL, 0);
}

/* Its size is given at the launch. */
static LLVMValueRef shared_memory(emitter *e) {
  LLVMValueRef memory = LLVMGetNamedGlobal(e->module, "shared");
  if (memory) return memory;
  memory = LLVMAddGlobalInAddressSpace(e->module, LLVMArrayType2(v_llvm_type(e, FRIT_U8, 1), 0),
                                       "shared", GPU_SHARED_SPACE);
  LLVMSetAlignment(memory, 16);
  return memory;
}

void begin_team(emitter *e, int threads, val stride) {
  team *made = e->team = RT_NEW(e->arena, team, 1);
  val thread = read_register(e, "tid.x"), member = v_and(e, thread, word(e, threads - 1));
  *made = (team){.threads = threads,
                 .member = ix_counter(e, member, 0, threads - 1),
                 .warp_mask = word(e, UINT32_MAX),
                 .is_apart = threads == 1,
                 .shared = shared_memory(e)};
  if (threads < GPU_WARP)
    made->warp_mask = v_shl(e, word(e, (INT64_C(1) << threads) - 1),
                            v_and(e, thread, word(e, GPU_WARP - threads)));
  if (threads > GPU_WARP) return;
  val before = v_mul(e, v_div(e, thread, word(e, threads)), stride);
  made->shared = pointer_at(e, made->shared, v_llvm_type(e, FRIT_U8, 1), before);
}

static val wait_for_block(emitter *e) {
  static const char since_21[] = "llvm.nvvm.barrier.cta.sync.aligned.all";
  if (LLVMLookupIntrinsicID(since_21, strlen(since_21)))
    return call(e, since_21, (LLVMValueRef[]){word(e, 0).ref}, 1);
  return call(e, "llvm.nvvm.barrier0", NULL, 0);
}

void sync_team(emitter *e) {
  team *t = e->team;
  LLVMValueRef last = LLVMGetLastInstruction(LLVMGetInsertBlock(e->builder));
  if (t->threads == 1 || (last && last == t->last_barrier)) return;
  t->last_barrier = t->threads > GPU_WARP
                        ? wait_for_block(e).ref
                        : call(e, "llvm.nvvm.bar.warp.sync", &t->warp_mask.ref, 1).ref;
}

alone alone_in(emitter *e) {
  alone made = {{e, v_int(e, FRIT_BOOL, true), false, NULL, false}, is_together(e)};
  if (!made.is_needed) return made;
  sync_team(e);
  made.first.condition = ix_equal(e, e->team->member, ix(e, 0));
  return made;
}

bool alone_next(alone *self) {
  bool is_inside = branch_next(&self->first);
  if (!self->is_needed) return is_inside;
  self->first.e->team->is_apart = is_inside;
  if (!is_inside) sync_team(self->first.e);
  return is_inside;
}

loop dealt_over(emitter *e, const idx *begin, const idx *end, bool unroll) {
  loop made = loop_over(e, begin, end, unroll, false);
  if (!is_together(e)) return made;
  sync_team(e);
  made.step = made.lanes = e->team->threads;
  made.ends_in_barrier = true;
  return made;
}

/* ---- Passing values ---- */

static val shuffle_word(emitter *e, val x, val source) {
  int width = e->team->threads < GPU_WARP ? e->team->threads : GPU_WARP;
  LLVMValueRef args[] = {e->team->warp_mask.ref, x.ref, source.ref,
                         word(e, (GPU_WARP - width) << 8 | (GPU_WARP - 1)).ref};
  return call(e, "llvm.nvvm.shfl.sync.idx.i32", args, COUNT_OF(args));
}

static val shuffle_bits(emitter *e, val bits, val source) {
  val low = v_convert(e, shuffle_word(e, v_convert(e, bits, FRIT_U32), source), bits.type);
  if (bits.type != FRIT_U64) return low;
  val width = v_int(e, FRIT_U64, 32);
  val high = shuffle_word(e, v_convert(e, v_shr(e, bits, width), FRIT_U32), source);
  return v_or(e, low, v_shl(e, v_convert(e, high, FRIT_U64), width));
}

static val mail_bits(emitter *e, val bits, val source) {
  team *t = e->team;
  bool was_apart = t->is_apart;
  t->is_apart = false;
  if (!t->mailbox.base) t->mailbox = new_tile(e, FRIT_U64, IR_EXTENTS(ir_fixed(t->threads)), 1);
  t->is_apart = true;
  sync_team(e);
  store_at(e, &t->mailbox, t->member, v_convert(e, bits, FRIT_U64));
  sync_team(e);
  t->is_apart = was_apart;
  return v_convert(e, load_at(e, &t->mailbox, ix_counter(e, source, 0, t->threads - 1)), bits.type);
}

val value_of_member(emitter *e, val x, val source, int reach) {
  if (x.imag) {
    val real = value_of_member(e, v_real(x), source, reach);
    return v_complex(e, real, value_of_member(e, v_imag(e, x), source, reach));
  }
  if (LLVMIsConstant(x.ref)) return x;
  val bits = x.type == FRIT_BOOL ? v_convert(e, x, FRIT_U32)
                                 : v_bitcast(e, x, ir_integer_type(ir_type_bits(x.type), false));
  bits = (reach < GPU_WARP ? shuffle_bits : mail_bits)(e, bits, source);
  return x.type == FRIT_BOOL ? v_convert(e, bits, FRIT_BOOL) : v_bitcast(e, bits, x.type);
}

val value_of_partner(emitter *e, val x, int half) {
  val partner = v_xor(e, ix_value(e, e->team->member, FRIT_U32), word(e, half));
  return value_of_member(e, x, partner, half);
}

val members_where(emitter *e, val holds) {
  val ballot =
      call(e, "llvm.nvvm.vote.ballot.sync", (LLVMValueRef[]){e->team->warp_mask.ref, holds.ref}, 2);
  return v_and(e, ballot, e->team->warp_mask);
}

val members_equal(emitter *e, val x) {
  return call(e, "llvm.nvvm.match.any.sync.i64", (LLVMValueRef[]){e->team->warp_mask.ref, x.ref},
              2);
}

val members_before(emitter *e) { return read_register(e, "lanemask.lt"); }

void release_stores(emitter *e) {
  team *t = e->team;
  for (size_t i = 0; i < t->held.count; i++)
    LLVMBuildStore(e->builder, t->held.items[i].value.ref, t->held.items[i].pointer);
  t->held.count = 0;
  t->holds_in = NULL;
}

void exit_thread(emitter *e) {
  call(e, "llvm.nvvm.exit", NULL, 0);
  return_nothing(e);
}
