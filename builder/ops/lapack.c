/* Factorisations that only LAPACK runs, as the custom calls of runtime/library/handlers.c. */
#include "builder/ops/lapack.h"

#include "builder/composites.h"

/* A result with the batch of `a`, and then `minor`. */
static frit_op model(frit_op a, frit_type type, ir_extents minor) {
  ir_extent_list dims = compose_dims(a, 2, minor);
  return compose_full(frit_op_builder(a), type, ir_extents_view(&dims), 0);
}

static frit_op whole(frit_op a, frit_type type) {
  return model(a, type, IR_EXTENTS(ir_extent_of(a, -2), ir_extent_of(a, -1)));
}

/* An element for each column of `a` but the last `fewer`. */
static frit_op by_column(frit_op a, frit_type type, int64_t fewer) {
  return model(a, type, IR_EXTENTS(ir_at_least_0(ir_plus(ir_extent_of(a, -1), -fewer))));
}

static frit_ops call(const char *target, const char *config, frit_ops operands, frit_ops models) {
  frit_builder *builder = builder_of(operands);
  ir_attrs attrs = {.target = target, .config = config, .count = (int64_t)models.count};
  return compose_results(builder, builder_record(builder, &ir_ops[OP_CUSTOM_CALL],
                                                 COMPOSE_JOIN(builder, operands, models), &attrs));
}

static bool is_fixed_square(frit_op a) {
  ir_extent side;
  return compose_is_square(a) && compose_lesser_side(a, &side) &&
         COMPOSE_REQUIRE(a, !ir_is_runtime(side), "needs matrices of a fixed size, got %s",
                         COMPOSE_SHAPE(a));
}

void ops_expand_eig(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!is_fixed_square(a)) return;
  frit_type type = ir_complex_type(ir_real_type(a->shape.type));
  frit_op models[] = {by_column(a, type, 0), whole(a, type)};
  const char *side = !use->attrs->vectors ? "" : use->attrs->left ? "left" : "right";
  builder_return(use->builder,
                 call("frit_eig", side, use->operands, (frit_ops){models, *side ? 2 : 1}));
}

static frit_eig_result eig_with_vectors(frit_op a, bool left) {
  frit_op results[2];
  builder_apply_n(&ops_eig.op, FRIT_OPS(a), &(ir_attrs){.vectors = true, .left = left}, results,
                  COUNT_OF(results));
  return (frit_eig_result){results[0], results[1]};
}

frit_eig_result frit_eig(frit_op a) { return eig_with_vectors(a, false); }
frit_eig_result frit_eig_left(frit_op a) { return eig_with_vectors(a, true); }
frit_op frit_eig_values(frit_op a) { return builder_apply(&ops_eig.op, FRIT_OPS(a), NULL); }

void ops_expand_schur(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!is_fixed_square(a)) return;
  frit_op square = whole(a, a->shape.type);
  builder_return(use->builder, call("frit_schur", NULL, use->operands, FRIT_OPS(square, square)));
}

frit_schur_result frit_schur(frit_op a) {
  frit_op results[2];
  builder_apply_n(&ops_schur.op, FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_schur_result){results[0], results[1]};
}

void ops_expand_hessenberg(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!is_fixed_square(a)) return;
  frit_op models[] = {whole(a, a->shape.type), by_column(a, a->shape.type, 1)};
  builder_return(use->builder, call("frit_hessenberg", NULL, use->operands, (frit_ops){models, 2}));
}

frit_hessenberg_result frit_hessenberg(frit_op a) {
  frit_op results[2];
  builder_apply_n(&ops_hessenberg.op, FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_hessenberg_result){results[0], results[1]};
}

void ops_expand_tridiagonal(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!is_fixed_square(a)) return;
  frit_type type = a->shape.type, real = ir_real_type(type);
  frit_op models[] = {whole(a, type), by_column(a, real, 0), by_column(a, real, 1),
                      by_column(a, type, 1)};
  builder_return(use->builder, call("frit_tridiagonal", use->attrs->lower ? "lower" : "upper",
                                    use->operands, (frit_ops){models, COUNT_OF(models)}));
}

frit_tridiagonal_result frit_tridiagonal(frit_op a, bool lower) {
  frit_op results[4];
  builder_apply_n(&ops_tridiagonal.op, FRIT_OPS(a), &(ir_attrs){.lower = lower}, results,
                  COUNT_OF(results));
  return (frit_tridiagonal_result){results[0], results[1], results[2], results[3]};
}

frit_pivoted_qr_result ops_geqp3(frit_op a, frit_op first) {
  frit_op poison = builder_poison(frit_op_builder(a));
  ir_extent k;
  if (!compose_lesser_side(a, &k) ||
      !compose_is_vector_of(first, "the pivots", FRIT_I32, a, ir_extent_of(a, -1)))
    return (frit_pivoted_qr_result){poison, poison, poison};
  frit_op models[] = {whole(a, a->shape.type), model(a, a->shape.type, IR_EXTENTS(k)), first};
  frit_ops results = call("frit_pivoted_qr", NULL, FRIT_OPS(a, first), (frit_ops){models, 3});
  if (!compose_ok(a)) return (frit_pivoted_qr_result){poison, poison, poison};
  return (frit_pivoted_qr_result){results.items[0], results.items[1], results.items[2]};
}

void ops_expand_pivoted_qr(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_matrix(a)) return;
  frit_pivoted_qr_result qr = ops_geqp3(a, model(a, FRIT_I32, IR_EXTENTS(ir_extent_of(a, -1))));
  frit_op permutation = frit_subtract(qr.permutation, frit_scalar_like(qr.permutation, 1));
  builder_return(use->builder, FRIT_OPS(qr.q_and_r, qr.taus, permutation));
}

frit_pivoted_qr_result frit_pivoted_qr(frit_op a) {
  frit_op results[3];
  builder_apply_n(&ops_pivoted_qr.op, FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_pivoted_qr_result){results[0], results[1], results[2]};
}
