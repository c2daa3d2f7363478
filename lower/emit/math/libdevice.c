/* Calls to NVIDIA's libdevice, which takes SLEEF's place on a GPU. */
#include "lower/emit/math/functions.h"

#include <stdio.h>

/* libdevice's f32 functions are several ULP off, so f32 goes through f64 and is rounded once. */
val libdevice_function(emitter *e, ir_opcode code, const val *operands) {
  char name[32];
  (void)snprintf(name, sizeof name, "__nv_%s", c_function_name(code));
  LLVMValueRef args[2];
  for (int i = 0; i < ir_ops[code].arity; i++) args[i] = v_convert(e, operands[i], FRIT_F64).ref;
  val wide = {v_call(e, name, v_llvm_type(e, FRIT_F64, 1), args, (unsigned)ir_ops[code].arity),
              NULL, FRIT_F64};
  return v_convert(e, wide, operands[0].type);
}
