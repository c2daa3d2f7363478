/* Rules for factorisations and solves: StableHLO's own, and the LAPACK calls that JAX makes. */
#include "builder/stablehlo/translate.h"

#include <inttypes.h>

static frit_op cholesky_of(frit_op a, bool lower) {
  return lower ? frit_cholesky(a) : frit_adjoint(frit_cholesky(frit_adjoint(a)));
}

static void cholesky(hlo_frame *f) {
  frit_op a = hlo_operand(f, 0);
  hlo_give(f, compose_as(cholesky_of(compose_widen(a), hlo_int_or(f, "lower", 0)), a->shape.type));
}

/* `transposition` is 0 for none, 1 for the transpose and 2 for the adjoint. */
static void solve(hlo_frame *f, bool left, bool lower, bool unit_diagonal, int transposition) {
  unsigned options = (left ? 0 : FRIT_TRIANGULAR_RIGHT_SIDE) | (lower ? FRIT_TRIANGULAR_LOWER : 0) |
                     (unit_diagonal ? FRIT_TRIANGULAR_UNIT_DIAGONAL : 0) |
                     (transposition ? FRIT_TRIANGULAR_TRANSPOSE : 0) |
                     (transposition == 2 ? FRIT_TRIANGULAR_CONJUGATE : 0);
  frit_op a = compose_widen(hlo_operand(f, 0)), b = compose_widen(hlo_operand(f, 1));
  hlo_give(f, compose_as(frit_triangular_solve(a, b, options), hlo_operand(f, 1)->shape.type));
}

static void triangular_solve(hlo_frame *f) {
  static const char *const transpositions[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT", NULL};
  solve(f, hlo_int(f, "left_side"), hlo_int(f, "lower"), hlo_int(f, "unit_diagonal"),
        hlo_choice(f, "transpose_a", transpositions));
}

/* The position among `letters` of an option, which is an ASCII code. */
static int letter(const hlo_frame *f, const char *name, const char *letters) {
  int64_t code = hlo_int(f, name);
  for (int i = 0; letters[i]; i++)
    if (letters[i] == code) return i;
  hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "its %s must be the code of a letter in %s, got %" PRId64,
             name, letters, code);
}

static bool is_lower(const hlo_frame *f) { return letter(f, "uplo", "UL"); }

/* JAX only reads `info` to turn a failure's results into NaN, which frit's ops have done already.
 * As a constant 0 it lets that test fold away. */
static void give_info(hlo_frame *f) {
  hlo_check_builder(f);
  ir_extent_list batch = compose_dims(hlo_operand(f, 0), 2, IR_SCALAR);
  hlo_give(f, compose_full(f->builder, FRIT_I32, ir_extents_view(&batch), 0));
}

/* A result that LAPACK would leave unwritten. */
static void give_unused(hlo_frame *f) {
  hlo_give(
      f, compose_full(f->builder, hlo_declared(f, f->given).type, hlo_result_dims(f, f->given), 0));
}

static void getrf(hlo_frame *f) {
  frit_lu_result lu = frit_lu(hlo_operand(f, 0));
  hlo_give(f, lu.l_and_u);
  hlo_give(f, frit_add(lu.pivots, frit_full_like(lu.pivots, 1))); /* LAPACK counts from 1 */
  give_info(f);
}

static void geqrf(hlo_frame *f) {
  frit_qr_result qr = frit_qr(hlo_operand(f, 0));
  hlo_give(f, qr.q_and_r);
  hlo_give(f, qr.taus);
}

static void orgqr(hlo_frame *f) {
  hlo_give(f, frit_householder_product(hlo_operand(f, 0), hlo_operand(f, 1)));
}

static void ormqr(hlo_frame *f) {
  frit_op packed = hlo_operand(f, 0), taus = hlo_operand(f, 1), b = hlo_operand(f, 2);
  bool adjoint = hlo_int(f, "transpose");
  /* Only the columns that have a tau hold reflectors. */
  if (ir_rank(taus) && ir_rank(packed) &&
      !ir_extent_equal(ir_extent_of(taus, -1), ir_extent_of(packed, -1)))
    packed = frit_slice_axis(packed, -1, 0, ir_extent_to_api(ir_extent_of(taus, -1)));
  hlo_give(f, hlo_int(f, "left")
                  ? frit_apply_q(packed, taus, b, adjoint)
                  : frit_adjoint(frit_apply_q(packed, taus, frit_adjoint(b), !adjoint)));
}

static void potrf(hlo_frame *f) {
  hlo_give(f, cholesky_of(hlo_operand(f, 0), is_lower(f)));
  give_info(f);
}

static void trsm(hlo_frame *f) {
  solve(f, letter(f, "side", "RL"), is_lower(f), letter(f, "diag", "NU"),
        letter(f, "trans_x", "NTC"));
}

static void syevd(hlo_frame *f) {
  frit_op a = is_lower(f) ? hlo_operand(f, 0) : frit_adjoint(hlo_operand(f, 0));
  frit_eigh_result eigh =
      letter(f, "mode", "NV") ? frit_eigh(a) : (frit_eigh_result){frit_eigh_values(a), a};
  hlo_give(f, eigh.vectors);
  hlo_give(f, eigh.values);
  give_info(f);
}

static void gesdd(hlo_frame *f) {
  enum { VALUES, THIN, FULL };
  frit_op a = hlo_operand(f, 0);
  int mode = letter(f, "mode", "NSA");
  hlo_give(f, a); /* the workspace */
  if (mode == VALUES) {
    hlo_give(f, frit_svd_values(a));
    give_unused(f);
    give_unused(f);
  } else {
    frit_svd_result svd = frit_svd(a, mode == FULL);
    hlo_give_all(f, (frit_op[]){svd.values, svd.u, svd.vh}, 3);
  }
  give_info(f);
}

/* The letter for the type is left out of LAPACK's names. */
const hlo_rule hlo_matrix_rules[] = {
    HLO_RULE("stablehlo.cholesky", cholesky, 1),
    HLO_RULE("stablehlo.triangular_solve", triangular_solve, 2),
    HLO_RULE("@lapack_getrf_ffi", getrf, 1),
    HLO_RULE("@lapack_geqrf_ffi", geqrf, 1),
    HLO_RULE("@lapack_orgqr_ffi", orgqr, 2),
    HLO_RULE("@lapack_ungqr_ffi", orgqr, 2),
    HLO_RULE("@lapack_ormqr_ffi", ormqr, 3),
    HLO_RULE("@lapack_unmqr_ffi", ormqr, 3),
    HLO_RULE("@lapack_potrf_ffi", potrf, 1),
    HLO_RULE("@lapack_trsm_ffi", trsm, 2),
    HLO_RULE("@lapack_syevd_ffi", syevd, 1),
    HLO_RULE("@lapack_heevd_ffi", syevd, 1),
    HLO_RULE("@lapack_gesdd_ffi", gesdd, 1),
    HLO_RULE("@lapack_gesvd_ffi", gesdd, 1),
    {0},
};
