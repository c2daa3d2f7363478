/* From a kernel in LLVM IR to a list of ops. */
#include "tests/simulator/machine.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

typedef struct numbered {
  LLVMValueRef instruction;
  int32_t number;
} numbered;

typedef struct decoder {
  sim_kernel *kernel;
  LLVMValueRef function;
  LLVMTargetDataRef layout;
  numbered *numbers; /* sorted by address */
  bool failed;
} decoder;

static int by_address(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const numbered *)left)->instruction,
            b = (uintptr_t)((const numbered *)right)->instruction;
  return (a > b) - (a < b);
}

static int32_t number_of(const decoder *d, LLVMValueRef instruction) {
  const numbered *found = bsearch(&(numbered){instruction, 0}, d->numbers, d->kernel->op_count,
                                  sizeof *d->numbers, by_address);
  return found->number;
}

static void refuse(decoder *d, LLVMValueRef value) {
  char *text = LLVMPrintValueToString(value);
  sim_fail("a kernel may not contain %s", text + strspn(text, " "));
  LLVMDisposeMessage(text);
  d->failed = true;
}

static int bits_of(decoder *d, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  switch (LLVMGetTypeKind(type)) {
  case LLVMVoidTypeKind:
  case LLVMLabelTypeKind: return 1;
  case LLVMHalfTypeKind: return 16;
  case LLVMFloatTypeKind: return 32;
  case LLVMDoubleTypeKind:
  case LLVMPointerTypeKind: return 64;
  case LLVMIntegerTypeKind:
    if (LLVMGetIntTypeWidth(type) <= 64) return (int)LLVMGetIntTypeWidth(type);
    break;
  default: break;
  }
  refuse(d, value);
  return 1;
}

static int64_t element_size(decoder *d, LLVMValueRef gep) {
  if (LLVMGetNumOperands(gep) != 2) refuse(d, gep);
  return (int64_t)LLVMABISizeOfType(d->layout, LLVMGetGEPSourceElementType(gep));
}

static uint64_t constant_bits(decoder *d, LLVMValueRef value) {
  int bits = bits_of(d, value);
  if (LLVMIsUndef(value)) return UINT64_MAX / 0xFF * POISON >> (64 - bits);
  if (LLVMIsAGlobalVariable(value)) return (uint64_t)SHARED_NUMBER << OFFSET_BITS;
  if (LLVMIsAConstantFP(value))
    value =
        LLVMConstBitCast(value, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), bits));
  if (LLVMIsAConstantInt(value)) return LLVMConstIntGetZExtValue(value);
  if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr)
    return constant_bits(d, LLVMGetOperand(value, 0)) +
           (uint64_t)(element_size(d, value) * LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1)));
  refuse(d, value);
  return 0;
}

static sim_operand add_constant(decoder *d, uint64_t bits) {
  sim_kernel *kernel = d->kernel;
  enum { STEP = 1024 };
  if (kernel->constant_count % STEP == 0) {
    uint64_t *more = sim_allocate(kernel->constant_count + STEP, sizeof *more);
    if (kernel->constants) memcpy(more, kernel->constants, kernel->constant_count * sizeof *more);
    free(kernel->constants);
    kernel->constants = more;
  }
  kernel->constants[kernel->constant_count] = bits;
  return ~(sim_operand)kernel->constant_count++;
}

static sim_operand operand_for(decoder *d, LLVMValueRef value) {
  if (LLVMIsAInstruction(value)) return number_of(d, value);
  for (unsigned i = 0; LLVMIsAArgument(value); i++)
    if (LLVMGetParam(d->function, i) == value) return ~(sim_operand)i;
  return add_constant(d, constant_bits(d, value));
}

static sim_edge edge_to(decoder *d, LLVMBasicBlockRef from, LLVMBasicBlockRef to, uint64_t value) {
  LLVMValueRef first = LLVMGetFirstInstruction(to), phi = first;
  sim_edge edge = {value, 0, 0, NULL};
  for (; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) edge.move_count++;
  edge.target = number_of(d, phi);
  sim_operand *move = edge.moves = sim_allocate(2 * (size_t)edge.move_count, sizeof *move);
  for (phi = first; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from) i++;
    *move++ = number_of(d, phi);
    *move++ = operand_for(d, LLVMGetIncomingValue(phi, i));
  }
  if ((size_t)edge.move_count > d->kernel->most_moves) d->kernel->most_moves = edge.move_count;
  return edge;
}

/* A branch becomes a switch on its condition. */
static void decode_jump(decoder *d, LLVMValueRef jump, sim_op *op) {
  op->edge_count = (int32_t)LLVMGetNumSuccessors(jump);
  op->edges = sim_allocate(op->edge_count, sizeof *op->edges);
  op->operands[0] = op->edge_count > 1 ? operand_for(d, LLVMGetOperand(jump, 0)) : ~0;
  for (int i = 0; i < op->edge_count; i++) {
    bool is_case = op->code == DO_Switch && i;
    op->edges[i] = edge_to(d, LLVMGetInstructionParent(jump),
                           LLVMGetSuccessor(jump, op->code == DO_Br ? op->edge_count - 1 - i : i),
                           is_case ? constant_bits(d, LLVMGetOperand(jump, 2 * i)) : 1);
  }
}

static void decode_local(decoder *d, LLVMValueRef room, sim_op *op) {
  sim_kernel *kernel = d->kernel;
  size_t size = LLVMABISizeOfType(d->layout, LLVMGetAllocatedType(room));
  op->operands[0] =
      add_constant(d, (uint64_t)(FIRST_LOCAL_NUMBER + kernel->local_count) << OFFSET_BITS);
  kernel->locals[kernel->local_count++] = (sim_local){kernel->local_bytes, size};
  kernel->local_bytes += size;
}

static bool find_code(LLVMValueRef instruction, sim_op *op) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const char *name =
      opcode == LLVMCall ? LLVMGetValueName2(LLVMGetCalledValue(instruction), &(size_t){0}) : "";
  static const struct {
    sim_code code;
    LLVMOpcode opcode;
    const char *name;
  } listed[] = {
#define INSTRUCTION(opcode, ptx) {DO_##opcode, LLVM##opcode, ""},
#define INTRINSIC(id, name, ptx) {DO_##id, LLVMCall, name},
#include "tests/simulator/instructions.def"
#undef INSTRUCTION
#undef INTRINSIC
  };
  for (size_t i = 0; i < COUNT_OF(listed); i++) {
    if (listed[i].opcode != opcode || strncmp(name, listed[i].name, strlen(listed[i].name)) != 0)
      continue;
    op->code = listed[i].code;
    if (op->code == DO_LIBDEVICE) op->detail = sim_find_function(name + strlen(listed[i].name));
    return op->detail >= 0;
  }
  return false;
}

static void decode_op(decoder *d, LLVMValueRef instruction, sim_op *op) {
  if (!find_code(instruction, op)) {
    refuse(d, instruction);
    return;
  }
  op->bits = bits_of(d, instruction);
  if (op->code == DO_Br || op->code == DO_Switch) decode_jump(d, instruction, op);
  if (op->code == DO_Alloca) decode_local(d, instruction, op);
  if (op->edges || op->code == DO_Alloca || op->code == DO_PHI) return;
  int count = LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) != NULL);
  for (int i = 0; i < (int)COUNT_OF(op->operands); i++)
    op->operands[i] = i < count ? operand_for(d, LLVMGetOperand(instruction, i)) : ~0;
  if (count)
    op->operand_bits = bits_of(d, LLVMGetOperand(instruction, op->code == DO_GetElementPtr));
  if (op->code == DO_GetElementPtr) op->detail = element_size(d, instruction);
  if (op->code == DO_ICmp) op->detail = LLVMGetICmpPredicate(instruction);
  if (op->code == DO_FCmp) op->detail = LLVMGetFCmpPredicate(instruction);
}

/* With `numbers`, also lists them there. */
static size_t count_instructions(LLVMValueRef function, numbered *numbers) {
  int32_t count = 0;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i), count++)
      if (numbers) numbers[count] = (numbered){i, count};
  return (size_t)count;
}

static unsigned most_threads(LLVMValueRef function) {
  static const char key[] = "nvvm.maxntid";
  LLVMAttributeRef limit =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, sizeof key - 1);
  return limit ? strtoul(LLVMGetStringAttributeValue(limit, &(unsigned){0}), NULL, 10) : 1024;
}

bool sim_decode(LLVMValueRef function, sim_kernel *kernel) {
  size_t count = count_instructions(function, NULL);
  *kernel = (sim_kernel){.ops = sim_allocate(count, sizeof(sim_op)),
                         .locals = sim_allocate(count, sizeof(sim_local)),
                         .op_count = count,
                         .parameter_count = LLVMCountParams(function),
                         .most_threads = most_threads(function)};
  decoder d = {kernel, function, LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)),
               sim_allocate(count, sizeof(numbered)), false};
  for (size_t i = 0; i <= kernel->parameter_count; i++) add_constant(&d, 0);
  count_instructions(function, d.numbers);
  qsort(d.numbers, count, sizeof *d.numbers, by_address);
  for (size_t i = 0; i < count && !d.failed; i++)
    decode_op(&d, d.numbers[i].instruction, &kernel->ops[d.numbers[i].number]);
  free(d.numbers);
  return !d.failed;
}

void sim_free_kernel(sim_kernel *kernel) {
  for (size_t i = 0; i < kernel->op_count; i++) {
    for (int32_t e = 0; e < kernel->ops[i].edge_count; e++) free(kernel->ops[i].edges[e].moves);
    free(kernel->ops[i].edges);
  }
  free(kernel->ops);
  free(kernel->constants);
  free(kernel->locals);
}
