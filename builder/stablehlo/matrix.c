/* Rules for factorisations and solves: StableHLO's own, and the LAPACK calls that JAX makes. */
#include "builder/composites.h"
#include "builder/ops/lapack.h"
#include "builder/stablehlo/translate.h"

#include <frit/math.h>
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

static void geqp3(hlo_frame *f) {
  frit_pivoted_qr_result qr = ops_geqp3(hlo_operand(f, 0), hlo_operand(f, 1));
  hlo_give_all(f, (frit_op[]){qr.q_and_r, qr.permutation, qr.taus}, 3);
}

/* The values of a real matrix come as two arrays of parts. */
static void give_eigenvalues(hlo_frame *f, frit_op values) {
  if (ir_type_in(hlo_operand(f, 0)->shape.type, IR_COMPLEX))
    hlo_give(f, values);
  else
    hlo_give_all(f, (frit_op[]){frit_real(values), frit_imag(values)}, 2);
}

static void geev(hlo_frame *f) {
  frit_op a = hlo_operand(f, 0);
  frit_eig_result sides[2] = {0};
  if (letter(f, "compute_left", "NV")) sides[0] = frit_eig_left(a);
  if (letter(f, "compute_right", "NV")) sides[1] = frit_eig(a);
  frit_op values = sides[1].values ? sides[1].values : sides[0].values;
  give_eigenvalues(f, values ? values : frit_eig_values(a));
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    if (sides[i].vectors)
      hlo_give(f, sides[i].vectors);
    else
      give_unused(f);
  }
  give_info(f);
}

static void gees(hlo_frame *f) {
  letter(f, "sort", "N");
  frit_schur_result schur = frit_schur(hlo_operand(f, 0));
  hlo_give_all(f, (frit_op[]){schur.t, schur.z}, 2);
  give_eigenvalues(f, frit_eig_values(schur.t));
  give_info(f); /* how many values were sorted to the front */
  give_info(f);
}

static void gehrd(hlo_frame *f) {
  frit_op a = hlo_operand(f, 0);
  frit_hessenberg_result reduced = frit_hessenberg(a);
  hlo_give_all(f, (frit_op[]){reduced.q_and_h, reduced.taus}, 2);
  if (hlo_int(f, "low") != 1 || hlo_int(f, "high") != ir_fixed_size_of(a, -1))
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "its low and high must span the whole matrix");
  give_info(f);
}

static void sytrd(hlo_frame *f) {
  frit_tridiagonal_result t = frit_tridiagonal(hlo_operand(f, 0), is_lower(f));
  hlo_give_all(f, (frit_op[]){t.reflectors, t.diagonal, t.off_diagonal, t.taus}, 4);
  give_info(f);
}

/* A singular system gives some infinities here, and JAX makes it all NaN if `info` says so. */
static void gtsv(hlo_frame *f) {
  hlo_give_all(f, f->operands.items, 3); /* the workspace */
  frit_op x = builder_apply(&ops_tridiagonal_solve.op, f->operands, NULL);
  hlo_give(f, x);
  hlo_give(f, frit_convert(frit_any(frit_not(frit_is_finite(x)), FRIT_DIMS(-2, -1)), FRIT_I32));
}

static void perturbed_solve(hlo_frame *f) {
  hlo_give(
      f, builder_apply(&ops_tridiagonal_solve.op, f->operands, &(ir_attrs){.method = "perturbed"}));
}

/* Up to JAX 0.4.35: four options, three sizes, a factor, and then the matrices. */
static void blas_trsm(hlo_frame *f) {
  enum { LEFT, LOWER, TRANSPOSITION, UNIT_DIAGONAL, OPTIONS };
  enum { FACTOR = OPTIONS + 3 };
  int64_t options[OPTIONS];
  for (size_t i = 0; i < OPTIONS; i++) {
    frit_dims numbers = hlo_numbers(f, hlo_input(f, f->op, i));
    if (numbers.count != 1) hlo_reject(f, FRIT_ERROR_SHAPE, "operand %zu must be a scalar", i);
    options[i] = numbers.items[0];
  }
  f->operands = COMPOSE_JOIN(
      f->builder, FRIT_OPS(hlo_operand(f, FACTOR + 1),
                           frit_multiply(hlo_operand(f, FACTOR), hlo_operand(f, FACTOR + 2))));
  hlo_check_builder(f);
  solve(f, options[LEFT], options[LOWER], options[UNIT_DIAGONAL], (int)options[TRANSPOSITION]);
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
    HLO_RULE("@lapack_geqp3_ffi", geqp3, 2),
    HLO_RULE("@lapack_geev_ffi", geev, 1),
    HLO_RULE("@lapack_gees_ffi", gees, 1),
    HLO_RULE("@lapack_gehrd_ffi", gehrd, 1),
    HLO_RULE("@lapack_sytrd_ffi", sytrd, 1),
    HLO_RULE("@lapack_hetrd_ffi", sytrd, 1),
    HLO_RULE("@lapack_gtsv_ffi", gtsv, 4),
    HLO_RULE("@tridiagonal_solve_perturbed_ffi", perturbed_solve, 4),
    HLO_RULE("@blas_trsm", blas_trsm, 10),
    {0},
};
