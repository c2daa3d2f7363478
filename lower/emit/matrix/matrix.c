/* What the factorisations share: the loop over their batch, their operands, and scaling. */
#include "lower/emit/matrix/matrix.h"

#include "lower/emit/nest.h"

val operand_element(const matrix_job *job, size_t operand, const idx *i, const idx *j) {
  size_t batch = job->stage->node->space.count;
  job->at[batch] = i;
  job->at[batch + 1] = j;
  return evaluate(job->kernel, stage_operand(job->stage, operand), job->at);
}

void read_columns(const matrix_job *job, const view *tile, int64_t first, int64_t end) {
  emitter *e = job->e;
  if (job->schedule->how == BY_MATRIX_IN_INPUT) return;
  if (is_together(e)) { /* neighbouring threads then read neighbouring elements */
    const idx *width = ix(e, end - first);
    FOR_DEALT (e, flat, ix(e, 0), ix_times(e, width, job->rows), false) {
      const idx *i = ix_div(e, flat, width), *j = ix_plus(e, ix_mod(e, flat, width), first);
      set(job, tile, i, j, operand_element(job, 0, i, j));
    }
    return;
  }
  FOR (e, i, ix(e, 0), ix(e, job->rows), job->unroll)
    FOR (e, j, ix(e, first), ix(e, end), job->unroll)
      set(job, tile, i, j, operand_element(job, 0, i, j));
}

const idx *bundle_count(const matrix_job *job, const idx *first, int64_t end) {
  return ix_div_up(job->e, ix_sub(job->e, ix(job->e, end), first), job->schedule->bundle);
}

bundle bundle_at(const matrix_job *job, const idx *number, const idx *first, int64_t end) {
  emitter *e = job->e;
  const idx *start = ix_add(e, first, ix_times(e, number, job->schedule->bundle));
  bundle made = {0};
  for (; made.count < job->schedule->bundle && start->low + made.count < end; made.count++)
    made.at[made.count] = ix_min(e, ix_plus(e, start, made.count), ix(e, end - 1));
  return made;
}

static frit_type bits_type(const matrix_job *job) {
  return ir_integer_type(ir_type_bits(job->real_type), true);
}

var size_new(const matrix_job *job) {
  return var_new(job->e, v_int(job->e, bits_type(job), 0), job->lanes);
}

void size_include(const matrix_job *job, var size, val x) {
  emitter *e = job->e;
  if (x.imag) size_include(job, size, v_imag(e, x));
  val bits = v_bitcast(e, v_abs(e, v_real(x)), size.type);
  var_set(e, size, v_max(e, var_get(e, size), bits));
}

scaling scaling_for(const matrix_job *job, val size) {
  emitter *e = job->e;
  int64_t unit = INT64_C(1) << (job->real_type == FRIT_F32 ? 23 : 52),
          bias = job->real_type == FRIT_F32 ? 127 : 1023;
  val exponent = v_and(e, size, v_int(e, size.type, -unit));
  exponent = v_min(e, v_max(e, exponent, v_int(e, size.type, unit)),
                   v_int(e, size.type, (2 * bias - 1) * unit));
  val opposite = v_sub(e, v_int(e, size.type, 2 * bias * unit), exponent);
  return (scaling){v_bitcast(e, opposite, job->real_type), v_bitcast(e, exponent, job->real_type)};
}

void add_norm(emitter *e, var sum, val x) {
  var_set(e, sum, v_fma(e, v_real(x), v_real(x), var_get(e, sum)));
  if (x.imag) add_norm(e, sum, v_imag(e, x));
}

void emit_matrix(kernel_emitter *k, const stage_schedule *scheduled) {
  static void (*const algorithms[OP_COUNT])(const matrix_job *) = {
      [OP_QR] = emit_qr,
      [OP_HOUSEHOLDER_PRODUCT] = emit_householder_product,
      [OP_LU] = emit_lu,
      [OP_CHOLESKY] = emit_cholesky,
      [OP_SUBSTITUTE] = emit_substitute,
      [OP_EIGH] = emit_eigh,
      [OP_SVD] = emit_svd};
  const plan_stage *stage = scheduled->stage;
  const ir_node *node = stage_node(stage);
  const ir_value *a = ir_operand(node, 0);
  ir_extents batch = stage->node->space;
  matrix_job job = {.e = k->e,
                    .kernel = k,
                    .stage = stage,
                    .schedule = scheduled,
                    .at = new_point(k->e, batch.count + 2),
                    .type = a->shape.type,
                    .real_type = ir_real_type(a->shape.type),
                    .rows = ir_fixed_size_of(a, -2),
                    .columns = ir_fixed_size_of(a, -1),
                    .unroll = scheduled->unrolled};
  nest n = joint_nest_of(k, &scheduled->nest, job.at);
  while (nest_next(&n)) {
    for (size_t i = 0; i < node->result_count; i++)
      job.results[i] =
          view_within(k->e, *home_of(k, stage_result(stage, i)), job.at, (int)batch.count);
    job.lanes = job.results[0].own_lanes;
    algorithms[node->op->code](&job);
  }
  k->upcoming.count = 0;
}
