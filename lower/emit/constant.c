/* Constant arrays in the object's read-only data. */
#include "lower/emit/kernel.h"

typedef struct placed_constant {
  const ir_blob *blob;
  LLVMValueRef global;
} placed_constant;

static bool holds_blob(const void *item, const void *blob) {
  return ((const placed_constant *)item)->blob == blob;
}

LLVMValueRef constant_bytes(emitter *e, const void *bytes, size_t size) {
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
  placed_constant *placed = rt_table_find(&e->constants, hash, holds_blob, blob);
  if (placed) return placed->global;
  placed = RT_NEW(e->arena, placed_constant, 1);
  *placed = (placed_constant){blob, constant_bytes(e, blob->bytes, blob->size)};
  (void)rt_table_add(&e->constants, e->arena, hash, placed);
  return placed->global;
}
