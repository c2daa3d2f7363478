/* The matrix ops: each matrix of the batch is widened, factorised and rounded back. */
#include "ir/interpret/machine.h"
#include "ir/interpret/matrix.h"

enum { MOST_ARRAYS = 3 };

wide wide_load(frit_type type, const void *element) {
  return wide_of(ir_element_to_double(type, element), scalar_imaginary(type, element));
}

ir_element wide_round(frit_type type, wide z) {
  return ir_element_from_complex(type, (double)creall(z), (double)cimagl(z));
}

/* Zeros in the shape of one example of `a`, which is a matrix or a vector. */
static matrix example_of(machine *m, const array *a, size_t batch_rank) {
  const int64_t *dims = a->dims.items + batch_rank;
  return a->dims.count - batch_rank == 2 ? matrix_zeros(&m->scratch, dims[0], dims[1])
                                         : matrix_zeros(&m->scratch, 1, dims[0]);
}

static void load(matrix to, const array *from, int64_t example) {
  int64_t count = to.rows * to.columns;
  for (int64_t i = 0; i < count; i++)
    to.items[i] = wide_load(from->type, array_at(from, example * count + i));
}

static void store(array *to, int64_t example, matrix from) {
  int64_t count = from.rows * from.columns;
  for (int64_t i = 0; i < count; i++) {
    ir_element element = wide_round(to->type, from.items[i]);
    array_store(to, example * count + i, &element);
  }
}

/* Fills `out`, or replaces its first matrix with an operand that was overwritten. */
static void factorise(const step *s, const matrix *in, matrix *out) {
  switch (s->node->op->code) {
  case OP_QR: matrix_qr(out[0] = in[0], out[1]); return;
  case OP_HOUSEHOLDER_PRODUCT: matrix_householder_product(in[0], in[1], out[0]); return;
  case OP_LU: matrix_lu(out[0] = in[0], out[1], out[2]); return;
  case OP_CHOLESKY: matrix_cholesky(out[0] = in[0]); return;
  case OP_SUBSTITUTE:
    matrix_substitute(in[0], out[0] = in[1], s->attrs->lower, s->attrs->unit_diagonal);
    return;
  case OP_EIGH: matrix_eigh(in[0], out[0], out[1]); return;
  default: matrix_svd(&s->machine->scratch, in[0], out[0], out[1], out[2]); return;
  }
}

void interpret_matrices(const step *s) {
  machine *m = s->machine;
  size_t batch_rank = s->operands->dims.count - 2;
  int64_t batch =
      ir_element_count(ir_fixed_extents((frit_dims){s->operands->dims.items, batch_rank}));
  for (size_t k = 0; k < s->node->result_count; k++) array_allocate(m, &s->results[k]);
  for (int64_t example = 0; example < batch; example++) {
    matrix in[MOST_ARRAYS] = {0}, out[MOST_ARRAYS] = {0};
    for (size_t k = 0; k < s->node->operands.count; k++) {
      in[k] = example_of(m, &s->operands[k], batch_rank);
      load(in[k], &s->operands[k], example);
    }
    for (size_t k = 0; k < s->node->result_count; k++)
      out[k] = example_of(m, &s->results[k], batch_rank);
    factorise(s, in, out);
    for (size_t k = 0; k < s->node->result_count; k++) store(&s->results[k], example, out[k]);
    rt_arena_release(&m->scratch);
  }
}
