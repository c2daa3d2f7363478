/* The composites that exist for the sake of derivatives. */
#include "builder/transform/composites.h"

#include "builder/composites.h"

#include <frit/transform.h>

frit_op ops_expand_stop_gradient(const ops_use *use) { return ops_operand(use, 0); }

frit_op frit_stop_gradient(frit_op x) {
  return builder_apply(&ops_stop_gradient.op, FRIT_OPS(x), NULL);
}

frit_op ops_expand_inverse_qr(const ops_use *use) {
  if (!compose_is_square(ops_operand(use, 0))) return NULL;
  frit_qr_result qr = frit_qr(ops_operand(use, 0));
  frit_op q = frit_householder_product(qr.q_and_r, qr.taus);
  return frit_substitute(qr.q_and_r, frit_adjoint(q), false, false);
}

frit_op inverse_qr(frit_op a) { return builder_apply(&ops_inverse_qr.op, FRIT_OPS(a), NULL); }
