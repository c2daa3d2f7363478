/* Constant arrays: in the object's read-only data, or for a GPU in a pool that is copied there. */
#include "lower/emit/kernel.h"

typedef struct placed_constant {
  const ir_blob *blob;
  LLVMValueRef global;
  int64_t offset;
} placed_constant;

static bool holds_blob(const void *item, const void *blob) {
  return ((const placed_constant *)item)->blob == blob;
}

int64_t add_to_pool(emitter *e, const void *bytes, size_t size) {
  static const char padding[RT_CACHE_LINE];
  rt_text *pool = e->pool->bytes;
  int64_t offset = (int64_t)pool->length;
  rt_text_append(pool, bytes, size);
  rt_text_append(pool, padding, -size % sizeof padding);
  return offset;
}

static LLVMValueRef in_pool(emitter *e, int64_t offset) {
  LLVMValueRef number = v_int(e, FRIT_I64, offset).ref;
  return LLVMBuildGEP2(e->prologue, v_llvm_type(e, FRIT_U8, 1), e->pool_address, &number, 1, "");
}

LLVMValueRef constant_bytes(emitter *e, const void *bytes, size_t size) {
  if (e->pool) return in_pool(e, add_to_pool(e, bytes, size));
  LLVMValueRef contents = LLVMConstStringInContext2(e->context, bytes, size, true);
  LLVMValueRef global = LLVMAddGlobal(e->module, LLVMTypeOf(contents), "constant");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, RT_CACHE_LINE);
  return global;
}

LLVMValueRef constant_address(emitter *e, const ir_blob *blob) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)blob);
  rt_table *table = e->pool ? &e->pool->placed : &e->constants;
  placed_constant *placed = rt_table_find(table, hash, holds_blob, blob);
  if (!placed) {
    placed = RT_NEW(e->arena, placed_constant, 1);
    placed->blob = blob;
    if (e->pool)
      placed->offset = add_to_pool(e, blob->bytes, blob->size);
    else
      placed->global = constant_bytes(e, blob->bytes, blob->size);
    (void)rt_table_add(table, e->arena, hash, placed);
  }
  return e->pool ? in_pool(e, placed->offset) : placed->global;
}

const char *keep_text(emitter *e, rt_text *text) {
  jmp_buf *escape = e->arena->escape;
  e->arena->escape = NULL; /* until the text is released */
  const char *kept = text->failed ? NULL : rt_arena_string(e->arena, text->bytes, text->length);
  e->arena->escape = escape;
  rt_release(text->bytes);
  if (!kept) longjmp(*escape, 1);
  return kept;
}
