/* A join of very many stored pieces: a loop over a table of them, whatever their number. */
#include "lower/emit/entry.h"
#include "lower/emit/flow.h"

enum { LIST, POSITION, SKIPPED, LENGTH, COLUMNS };

static int64_t bytes_before(const ir_node *slice) {
  const ir_value *whole = ir_operand(slice, 0);
  int64_t elements = 0;
  for (int d = 0; d < ir_rank(whole); d++)
    elements = elements * ir_fixed_size_of(whole, d) + ir_fixed_size(slice->attrs->starts.items[d]);
  return elements * (int64_t)frit_type_size(whole->shape.type);
}

/* The buffer that a piece lies in, beneath reshapes and a slice. Adds the bytes that come first. */
static const plan_buffer *buffer_beneath(const plan_value *piece, int64_t *skipped) {
  for (; !piece->buffer; piece = operand_of(piece, 0))
    if (ir_code(piece->value) == OP_SLICE) *skipped += bytes_before(piece->value->node);
  return piece->buffer;
}

/* For each piece: which of `lists` has its address, where in that, the bytes to skip, and its
 * length along the axis. */
static view make_table(emitter *e, const plan_stage *join, const join_context *context) {
  const ir_node *node = stage_node(join);
  int64_t *rows = RT_NEW(e->arena, int64_t, COLUMNS * node->operands.count), others = 0;
  for (size_t i = 0; i < node->operands.count; i++) {
    int64_t *row = rows + COLUMNS * i;
    const plan_buffer *buffer = buffer_beneath(stage_operand(join, i), &row[SKIPPED]);
    row[LIST] = buffer->memory != IN_ARGUMENT;
    row[POSITION] = row[LIST] ? others++ : (int64_t)buffer->index;
    row[LENGTH] = ir_fixed_size_of(ir_operand(node, i), node->attrs->axis);
    if (row[LIST]) context->list(context->entry, (size_t)row[POSITION], buffer);
  }
  ir_extent *dims = rt_arena_copy(
      e->arena, (ir_extent[]){ir_fixed((int64_t)node->operands.count), ir_fixed(COLUMNS)}, 2,
      sizeof *dims);
  return memory_view(e, constant_bytes(e, rows, COLUMNS * node->operands.count * sizeof *rows),
                     (ir_shape){.type = FRIT_I64, .dims = {dims, 2}});
}

void emit_join(emitter *e, const plan_stage *join, const join_context *context) {
  const ir_node *node = stage_node(join);
  ir_shape shape = node->results->shape;
  size_t axis = (size_t)node->attrs->axis;
  view table = make_table(e, join, context);
  LLVMTypeRef byte = v_llvm_type(e, FRIT_U8, 1);
  const idx *inner = ix_size(e, ir_extents_part(shape.dims, axis + 1, shape.dims.count));
  val unit = ix_value(e, ix_times(e, inner, (int64_t)frit_type_size(shape.type)), FRIT_I64);
  var written = var_new(e, v_int(e, FRIT_I64, 0), 1);
  FOR (e, row, ix(e, 0), ix_size(e, ir_extents_part(shape.dims, 0, axis)), false)
    FOR (e, piece, ix(e, 0), ix(e, (int64_t)node->operands.count), false) {
      val fields[COLUMNS];
      for (int i = 0; i < COLUMNS; i++)
        fields[i] = load(e, &table, (const idx *[]){piece, ix(e, i)});
      LLVMValueRef list = LLVMBuildSelect(e->builder, v_convert(e, fields[LIST], FRIT_BOOL).ref,
                                          context->listed, context->arguments, "");
      LLVMValueRef start =
          load_word(e, pointer_at(e, list, pointer_type(e), fields[POSITION]), 0, pointer_type(e));
      val bytes = v_mul(e, fields[LENGTH], unit), before = var_get(e, written);
      val offset = v_add(e, fields[SKIPPED], v_mul(e, bytes, ix_value(e, row, FRIT_I64)));
      LLVMValueRef source = pointer_at(e, start, byte, offset);
      LLVMBuildMemCpy(e->builder, pointer_at(e, context->result, byte, before), 1, source, 1,
                      bytes.ref);
      var_set(e, written, v_add(e, before, bytes));
    }
}
