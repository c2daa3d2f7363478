/* The composites that exist for the sake of derivatives. */
#include "builder/transform/composites.h"

#include "builder/ops/compose.h"
#include "builder/transform/slopes.h"

#include <frit/transform.h>

static void expand_stop_gradient(frit_builder *builder, frit_ops operands, const ir_attrs *attrs) {
  (void)attrs;
  builder_return(builder, operands);
}

static const composite stop_gradient = {COMPOSITE_OP("stop_gradient", 1, IR_ANY, 0),
                                        expand_stop_gradient, true};

frit_op frit_stop_gradient(frit_op x) {
  return builder_apply(&stop_gradient.op, FRIT_OPS(x), NULL);
}

static void expand_inverse_qr(frit_builder *builder, frit_ops operands, const ir_attrs *attrs) {
  (void)attrs;
  if (!compose_is_square(operands.items[0])) return;
  frit_qr_result qr = frit_qr(operands.items[0]);
  frit_op q = frit_householder_product(qr.q_and_r, qr.taus);
  builder_return(builder, FRIT_OPS(frit_substitute(qr.q_and_r, frit_adjoint(q), false, false)));
}

static const composite inverse_by_qr = {COMPOSITE_OP("inverse_qr", 1, IR_LAPACK, 0),
                                        expand_inverse_qr, false};

frit_op inverse_qr(frit_op a) { return builder_apply(&inverse_by_qr.op, FRIT_OPS(a), NULL); }

const composite *const transform_composites[] = {&stop_gradient, &inverse_by_qr, &slope_composite,
                                                 NULL};
