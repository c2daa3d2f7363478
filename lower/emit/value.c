/* Constants, calls, and moving lanes about. */
#include "lower/emit/value.h"

#include "ir/element.h"

#include <string.h>

LLVMTypeRef v_llvm_type(emitter *e, frit_type type, int lanes) {
  LLVMTypeRef lane = NULL;
  switch (ir_real_type(type)) {
  case FRIT_BOOL: lane = LLVMInt1TypeInContext(e->context); break;
  case FRIT_F32: lane = LLVMFloatTypeInContext(e->context); break;
  case FRIT_F64: lane = LLVMDoubleTypeInContext(e->context); break;
  default: lane = LLVMIntTypeInContext(e->context, (unsigned)ir_type_bits(type));
  }
  return lanes == 1 ? lane : LLVMVectorType(lane, (unsigned)lanes);
}

static LLVMValueRef real_constant(emitter *e, frit_type type, const void *element) {
  frit_type word = ir_integer_type(ir_type_bits(type), false);
  uint64_t bits = (uint64_t)ir_element_to_int(word, element);
  if (type == FRIT_BOOL) return LLVMConstInt(v_llvm_type(e, type, 1), bits != 0, false);
  return LLVMConstBitCast(LLVMConstInt(v_llvm_type(e, word, 1), bits, false),
                          v_llvm_type(e, type, 1));
}

val v_element(emitter *e, frit_type type, const void *element) {
  frit_type part = ir_real_type(type);
  val x = {real_constant(e, part, element), NULL, type};
  if (part != type) x.imag = real_constant(e, part, (const char *)element + frit_type_size(part));
  return x;
}

val v_int(emitter *e, frit_type type, int64_t number) {
  return v_element(e, type, ir_element_from_int(type, number).bytes);
}

val v_float(emitter *e, frit_type type, double number) {
  return v_element(e, type, ir_element_from_double(type, number).bytes);
}

val v_table(emitter *e, frit_type type, const double *numbers, int lanes) {
  if (lanes == 1) return v_float(e, type, numbers[0]);
  LLVMValueRef items[V_MAX_LANES];
  for (int i = 0; i < lanes; i++) items[i] = v_float(e, type, numbers[i]).ref;
  return (val){LLVMConstVector(items, (unsigned)lanes), NULL, type};
}

bool v_known(val x, int64_t *number) {
  if (!v_is(x, IR_BOOL | IR_INTEGER) || v_lanes(x) != 1 || !LLVMIsAConstantInt(x.ref)) return false;
  *number = v_is(x, IR_SIGNED) ? LLVMConstIntGetSExtValue(x.ref)
                               : (int64_t)LLVMConstIntGetZExtValue(x.ref);
  return true;
}

void v_add_attribute(emitter *e, LLVMValueRef function, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(e->context, kind, 0));
}

LLVMValueRef v_call(emitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                    unsigned count) {
  LLVMValueRef callee = LLVMGetNamedFunction(e->module, name);
  if (!callee) {
    LLVMTypeRef *types = RT_NEW(e->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
    callee = LLVMAddFunction(e->module, name, LLVMFunctionType(result, types, count, false));
    if (!LLVMGetIntrinsicID(callee)) {
      v_add_attribute(e, callee, "nounwind");
      v_add_attribute(e, callee, "willreturn");
      v_add_attribute(e, callee, "memory"); /* with the value 0: none */
    }
  }
  return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
}

LLVMValueRef v_call_overloaded(emitter *e, const char *name, LLVMTypeRef *types,
                               unsigned type_count, LLVMValueRef *args, unsigned count) {
  unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(e->module, id, types, type_count);
  return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
}

val v_intrinsic(emitter *e, const char *name, const val *operands, unsigned count) {
  enum { MOST_OPERANDS = 3 };
  int lanes = 1;
  for (unsigned i = 0; i < count; i++)
    if (v_lanes(operands[i]) > lanes) lanes = v_lanes(operands[i]);
  LLVMValueRef args[MOST_OPERANDS];
  for (unsigned i = 0; i < count; i++) args[i] = v_spread(e, operands[i], lanes).ref;
  LLVMTypeRef type = v_llvm_type(e, operands[0].type, lanes);
  return (val){v_call_overloaded(e, name, &type, 1, args, count), NULL, operands[0].type};
}

int v_lanes(val x) {
  LLVMTypeRef type = LLVMTypeOf(x.ref);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

int v_native_lanes(const emitter *e, frit_type type) {
  return e->team ? 1 : e->machine->units.vector_bytes / (int)frit_type_size(ir_real_type(type));
}

static LLVMValueRef as_vector(emitter *e, LLVMValueRef x) {
  LLVMTypeRef type = LLVMTypeOf(x);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) return x;
  return LLVMBuildInsertElement(e->builder, LLVMGetPoison(LLVMVectorType(type, 1)), x,
                                v_int(e, FRIT_I32, 0).ref, "");
}

static LLVMValueRef shuffle(emitter *e, LLVMValueRef a, LLVMValueRef b, const int *picks,
                            int lanes) {
  if (lanes == 1 && LLVMGetTypeKind(LLVMTypeOf(a)) != LLVMVectorTypeKind) return picks[0] ? b : a;
  LLVMTypeRef i32 = LLVMInt32TypeInContext(e->context);
  LLVMValueRef mask[V_MAX_LANES];
  for (int i = 0; i < lanes; i++)
    mask[i] = picks[i] < 0 ? LLVMGetPoison(i32) : LLVMConstInt(i32, (unsigned)picks[i], false);
  LLVMValueRef first = as_vector(e, a), second = a == b ? first : as_vector(e, b);
  LLVMValueRef picked =
      LLVMBuildShuffleVector(e->builder, first, second, LLVMConstVector(mask, (unsigned)lanes), "");
  return lanes > 1 ? picked : LLVMBuildExtractElement(e->builder, picked, LLVMConstNull(i32), "");
}

val v_shuffle(emitter *e, val a, val b, const int *picks, int lanes) {
  a.ref = shuffle(e, a.ref, b.ref, picks, lanes);
  if (a.imag) a.imag = shuffle(e, a.imag, b.imag, picks, lanes);
  return a;
}

val v_part(emitter *e, val x, int first, int lanes) {
  int picks[V_MAX_LANES], have = v_lanes(x);
  if (lanes == have && (first == 0 || have == 1)) return x;
  for (int i = 0; i < lanes; i++) picks[i] = first + i < have ? first + i : have - 1;
  return v_shuffle(e, x, x, picks, lanes);
}

val v_spread(emitter *e, val x, int lanes) { return v_part(e, x, 0, lanes); }

val v_join(emitter *e, const val *parts, int count) {
  if (count == 1) return parts[0];
  val low = v_join(e, parts, count / 2), high = v_join(e, parts + count / 2, count / 2);
  int picks[V_MAX_LANES], lanes = 2 * v_lanes(low);
  for (int i = 0; i < lanes; i++) picks[i] = i;
  return v_shuffle(e, low, high, picks, lanes);
}

val v_any(emitter *e, val x) {
  if (v_lanes(x) == 1) return x;
  if (LLVMIsConstant(x.ref)) {
    val any = v_int(e, FRIT_BOOL, false);
    for (int i = 0; i < v_lanes(x); i++) any = v_or(e, any, v_part(e, x, i, 1));
    return any;
  }
  LLVMTypeRef type = LLVMTypeOf(x.ref);
  x.ref = v_call_overloaded(e, "llvm.vector.reduce.or", &type, 1, &x.ref, 1);
  return x;
}
