/* Cholesky, and substitution with a triangular matrix. */
#include "lower/emit/matrix/matrix.h"

#include <math.h>

/* Sets `rest` to column `j` of some rows, less their products with row `j` of the factor so far. */
static void reduce_rows(const matrix_job *job, const view *l, bundle rows, const idx *j,
                        var *rest) {
  emitter *e = job->e;
  for (int r = 0; r < rows.count; r++)
    rest[r] = var_new(e, operand_element(job, 0, rows.at[r], j), job->lanes);
  FOR (e, k, ix(e, 0), j, job->unroll) {
    val factor = v_neg(e, v_conj(e, get(job, l, j, k)));
    for (int r = 0; r < rows.count; r++)
      var_set(e, rest[r], v_fma(e, get(job, l, rows.at[r], k), factor, var_get(e, rest[r])));
  }
}

void emit_cholesky(const matrix_job *job) {
  emitter *e = job->e;
  const view *l = &job->results[0];
  const idx *n = ix(e, job->rows);
  var definite = var_new(e, v_int(e, FRIT_BOOL, true), job->lanes), rest[MOST_BUNDLED];
  FOR (e, j, ix(e, 0), n, job->unroll) {
    read_ahead(job->kernel, j, job->rows);
    reduce_rows(job, l, (bundle){{j}, 1}, j, rest);
    val square = v_real(var_get(e, rest[0])),
        positive = v_gt(e, square, v_int(e, job->real_type, 0));
    var_set(e, definite, v_and(e, var_get(e, definite), positive));
    val root = v_sqrt(e, square), inverse = v_div(e, v_int(e, job->real_type, 1), root);
    set(job, l, j, j, v_convert(e, root, job->type));
    FOR_DEALT (e, number, ix(e, 0), bundle_count(job, ix_plus(e, j, 1), job->rows), job->unroll) {
      bundle rows = bundle_at(job, number, ix_plus(e, j, 1), job->rows);
      reduce_rows(job, l, rows, j, rest);
      for (int r = 0; r < rows.count; r++) {
        set(job, l, rows.at[r], j, v_mul(e, var_get(e, rest[r]), inverse));
        set(job, l, j, rows.at[r], v_int(e, job->type, 0));
      }
    }
  }
  val good = var_get(e, definite),
      nan = v_element(e, job->type, ir_element_from_complex(job->type, NAN, NAN).bytes);
  FOR_DEALT (e, i, ix(e, 0), n, job->unroll)
    FOR (e, j, ix(e, 0), n, job->unroll)
      set(job, l, i, j, v_select(e, good, get(job, l, i, j), nan));
}

static void substitute_row(const matrix_job *job, const idx *i, bundle columns) {
  emitter *e = job->e;
  const ir_attrs *attrs = stage_node(job->stage)->attrs;
  const view *x = &job->results[0];
  var sums[MOST_BUNDLED];
  for (int c = 0; c < columns.count; c++)
    sums[c] = var_new(e, operand_element(job, 1, i, columns.at[c]), job->lanes);
  /* The element solved last comes last, so that the others need not wait for it. */
  FOR_DIRECTED (e, k, attrs->lower ? ix(e, 0) : ix_plus(e, i, 1),
                attrs->lower ? i : ix(e, job->rows), job->unroll, !attrs->lower) {
    val factor = v_neg(e, operand_element(job, 0, i, k));
    for (int c = 0; c < columns.count; c++)
      var_set(e, sums[c], v_fma(e, factor, get(job, x, k, columns.at[c]), var_get(e, sums[c])));
  }
  for (int c = 0; c < columns.count; c++) {
    val rest = var_get(e, sums[c]);
    set(job, x, i, columns.at[c],
        attrs->unit_diagonal ? rest : v_div(e, rest, operand_element(job, 0, i, i)));
  }
}

void emit_substitute(const matrix_job *job) {
  emitter *e = job->e;
  const ir_node *node = stage_node(job->stage);
  int64_t columns = ir_fixed_size_of(node->results, -1);
  FOR_DEALT (e, number, ix(e, 0), bundle_count(job, ix(e, 0), columns), job->unroll) {
    bundle some = bundle_at(job, number, ix(e, 0), columns);
    FOR_DIRECTED (e, i, ix(e, 0), ix(e, job->rows), job->unroll, !node->attrs->lower)
      substitute_row(job, i, some);
  }
}
