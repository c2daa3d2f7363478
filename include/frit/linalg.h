/* Linear algebra.
 *
 * A matrix is the last two axes, [m,n], and k is min(m, n). Axes before them are a batch. Any
 * extent may be a run-time one, but only matrices of fixed size fuse. Factorisations and all that
 * is built on them take f32, f64, c64 and c128. A singular or non-finite matrix never fails the
 * call or affects its neighbours. */
#ifndef FRIT_LINALG_H
#define FRIT_LINALG_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* Products */

/* NumPy's einsum: "bij,bjk->bik". Labels are ASCII letters, and a label repeated in one operand
 * takes a diagonal. "..." stands for the other axes, which broadcast. Without "->", the result has
 * those axes, then the labels that occur once, in ASCII order. Operands are contracted in pairs, in
 * a cheap order. */
FRIT_API frit_op frit_einsum(const char *equation, frit_ops operands);

/* NumPy's matmul: batches broadcast, and an operand of rank 1 is a vector. */
FRIT_API frit_op frit_matmul(frit_op a, frit_op b);

/* StableHLO's dot_general. The result has the batch axes, then the rest of `lhs`, then of `rhs`. */
FRIT_API frit_op frit_dot_general(frit_op lhs, frit_op rhs, frit_dims lhs_batch,
                                  frit_dims rhs_batch, frit_dims lhs_contract,
                                  frit_dims rhs_contract);

/* frit_dot_general with the products and their sums in `type`, which the result has. The operands
 * are read as they are, and may differ in type: i8 with FRIT_I32, say, or bf16 with FRIT_F32. */
FRIT_API frit_op frit_dot_general_as(frit_type type, frit_op lhs, frit_op rhs, frit_dims lhs_batch,
                                     frit_dims rhs_batch, frit_dims lhs_contract,
                                     frit_dims rhs_contract);

/* The cross product of the vectors in the last axis, which has extent 3. The others broadcast. */
FRIT_API frit_op frit_cross(frit_op a, frit_op b);

/* The exponential of square matrices. */
FRIT_API frit_op frit_matrix_exp(frit_op a);

/* A sparse matrix times the vector or matrix `x`. Row i has the entries from row_starts[i] to below
 * row_starts[i + 1], and entry j is values[j] in column columns[j]. */
FRIT_API frit_op frit_csr_matmul(frit_op values, frit_op columns, frit_op row_starts, frit_op x);

/* lhs [m,k] and rhs [g,k,n] -> [m,n]. The first group_sizes[0] rows are multiplied by rhs[0], the
 * next group_sizes[1] by rhs[1], and so on. Rows past the last group give zeros. */
FRIT_API frit_op frit_ragged_dot(frit_op lhs, frit_op rhs, frit_op group_sizes);

/* Parts of matrices, of any type */

/* [m,n] -> [n,m]. The adjoint is also conjugated. */
FRIT_API frit_op frit_matrix_transpose(frit_op a);
FRIT_API frit_op frit_adjoint(frit_op a);

/* [n] -> [n,n], with zeros off the diagonal. */
FRIT_API frit_op frit_matrix_diag(frit_op diagonal);

/* [m,n] -> [k]. */
FRIT_API frit_op frit_matrix_diag_part(frit_op a);

/* `a` with its diagonal replaced by `diagonal`, [k]. */
FRIT_API frit_op frit_matrix_set_diag(frit_op a, frit_op diagonal);

/* Zeros above, or below, the diagonal on which column - row is `offset`. */
FRIT_API frit_op frit_tril(frit_op a, int64_t offset);
FRIT_API frit_op frit_triu(frit_op a, int64_t offset);

FRIT_API frit_op frit_trace(frit_op a);

/* Norms. They are real, and overflow only if the result does. */

typedef enum frit_norm {
  FRIT_NORM_1,         /* the sum of magnitudes; for a matrix, that of its greatest column */
  FRIT_NORM_2,         /* the Euclidean length; for a matrix, the greatest singular value */
  FRIT_NORM_INFINITY,  /* the greatest magnitude; for a matrix, the greatest sum over a row */
  FRIT_NORM_FROBENIUS, /* the Euclidean length of all the elements */
  FRIT_NORM_NUCLEAR    /* the sum of a matrix's singular values */
} frit_norm;

/* Takes the elements along `axes` as one vector. */
FRIT_API frit_op frit_vector_norm(frit_op x, frit_norm norm, frit_dims axes);
FRIT_API frit_op frit_matrix_norm(frit_op a, frit_norm norm);

/* Factorisations */

typedef struct frit_qr_result {
  frit_op q_and_r; /* [m,n]: R, with the Householder reflectors below it */
  frit_op taus;    /* [k] */
} frit_qr_result;

/* QR in the packed form of LAPACK's geqrf. */
FRIT_API frit_qr_result frit_qr(frit_op a);

typedef struct frit_qr_explicit_result {
  frit_op q, r;
} frit_qr_explicit_result;

/* a = q r, with q [m,k] and r [k,n], or q [m,m] and r [m,n] if `full_matrices`. */
FRIT_API frit_qr_explicit_result frit_qr_explicit(frit_op a, bool full_matrices);

/* The first n columns of Q, from reflectors [m,n] and taus [j], m >= n >= j: LAPACK's orgqr. */
FRIT_API frit_op frit_householder_product(frit_op reflectors, frit_op taus);

/* Q b, or adjoint(Q) b, for the [m,m] Q of a packed QR and b [m,p]: LAPACK's ormqr. */
FRIT_API frit_op frit_apply_q(frit_op q_and_r, frit_op taus, frit_op b, bool adjoint);

typedef struct frit_lu_result {
  frit_op l_and_u;     /* [m,n]: U, with L below it; L's diagonal is 1 */
  frit_op pivots;      /* i32[k]: step i swapped rows i and pivots[i], counting from 0 */
  frit_op permutation; /* i32[m]: row i of L U is row permutation[i] of the matrix */
} frit_lu_result;

/* LU with partial pivoting. */
FRIT_API frit_lu_result frit_lu(frit_op a);

/* The lower triangular l with a = l adjoint(l), or all NaN if `a` is not positive definite. Reads
 * the lower triangle. */
FRIT_API frit_op frit_cholesky(frit_op a);

typedef struct frit_eigh_result {
  frit_op values;  /* [n], real and ascending */
  frit_op vectors; /* [n,n], as columns */
} frit_eigh_result;

/* The eigendecomposition of a symmetric or Hermitian matrix. Reads the lower triangle. Here and in
 * frit_svd, a matrix that is not finite gives all NaN. */
FRIT_API frit_eigh_result frit_eigh(frit_op a);
FRIT_API frit_op frit_eigh_values(frit_op a);

typedef struct frit_svd_result {
  frit_op values; /* [k], real and descending */
  frit_op u, vh;  /* [m,k] and [k,n], or [m,m] and [n,n] for full matrices */
} frit_svd_result;

/* a = u diag(values) vh. */
FRIT_API frit_svd_result frit_svd(frit_op a, bool full_matrices);
FRIT_API frit_op frit_svd_values(frit_op a);

/* The factorisations from here to frit_pivoted_qr are always calls of LAPACK. They do not fuse, and
 * have no derivative. */

typedef struct frit_eig_result {
  frit_op values;  /* [n], complex, in no set order */
  frit_op vectors; /* [n,n], complex, as columns of length 1 */
} frit_eig_result;

/* The eigenvalues of any square matrix, with vectors v for which a v = w v, or with frit_eig_left
 * adjoint(v) a = w adjoint(v). Here and in frit_schur, a matrix that is not finite gives all NaN.
 */
FRIT_API frit_eig_result frit_eig(frit_op a);
FRIT_API frit_eig_result frit_eig_left(frit_op a);
FRIT_API frit_op frit_eig_values(frit_op a);

typedef struct frit_schur_result {
  frit_op t; /* upper triangular, but if real with a 2 by 2 block for each pair of complex values */
  frit_op z; /* unitary */
} frit_schur_result;

/* a = z t adjoint(z). */
FRIT_API frit_schur_result frit_schur(frit_op a);

typedef struct frit_hessenberg_result {
  frit_op q_and_h; /* h, with the reflectors of q below its first subdiagonal */
  frit_op taus;    /* [n-1] */
} frit_hessenberg_result;

/* a = q h adjoint(q): LAPACK's gehrd. */
FRIT_API frit_hessenberg_result frit_hessenberg(frit_op a);

typedef struct frit_tridiagonal_result {
  frit_op reflectors;             /* [n,n], of q, in the triangle that was read */
  frit_op diagonal, off_diagonal; /* [n] and [n-1], real */
  frit_op taus;                   /* [n-1] */
} frit_tridiagonal_result;

/* a = q t adjoint(q) with t tridiagonal, from one triangle of a Hermitian matrix: LAPACK's sytrd.
 */
FRIT_API frit_tridiagonal_result frit_tridiagonal(frit_op a, bool lower);

typedef struct frit_pivoted_qr_result {
  frit_op q_and_r, taus; /* as from frit_qr */
  frit_op permutation;   /* i32[n]: column j of q r is column permutation[j] of `a` */
} frit_pivoted_qr_result;

/* QR with the columns ordered so that the diagonal of r falls in magnitude, which shows the rank.
 */
FRIT_API frit_pivoted_qr_result frit_pivoted_qr(frit_op a);

/* Determinants */

/* det = sign * exp(logabsdet). A zero determinant is (0, -inf). */
typedef struct frit_slogdet_result {
  frit_op sign;      /* -1, 0 or 1; for a complex matrix, 0 or of magnitude 1 */
  frit_op logabsdet; /* real */
} frit_slogdet_result;

/* By QR, which is stable for every matrix, but may round an exactly singular one to a tiny
 * determinant. */
FRIT_API frit_slogdet_result frit_slogdet(frit_op a);

/* By pivoted LU, as in NumPy. It takes half the arithmetic, and finds a repeated row exactly. */
FRIT_API frit_slogdet_result frit_slogdet_lu(frit_op a);

/* The logabsdet of frit_slogdet where the sign is not negative, and NaN elsewhere. For a complex
 * matrix, the principal complex logarithm of the determinant. */
FRIT_API frit_op frit_logdet(frit_op a);

/* By pivoted LU. */
FRIT_API frit_op frit_det(frit_op a);

/* Solving a x = b. Except in frit_substitute, `b` is a vector if its rank is one less than that of
 * `a`, and otherwise a matrix of right-hand sides; and the two batches broadcast. */

/* For triangular a [m,m] and b [m,n] with the same batch. Reads only that triangle, and not the
 * diagonal if `unit_diagonal`. */
FRIT_API frit_op frit_substitute(frit_op a, frit_op b, bool lower, bool unit_diagonal);

typedef enum frit_triangular_option {
  FRIT_TRIANGULAR_UPPER = 0,
  FRIT_TRIANGULAR_LOWER = 1,         /* which triangle of `a` is read */
  FRIT_TRIANGULAR_UNIT_DIAGONAL = 2, /* its diagonal is taken to be 1 */
  FRIT_TRIANGULAR_TRANSPOSE = 4,     /* solve with its transpose */
  FRIT_TRIANGULAR_CONJUGATE = 8,     /* solve with its conjugate; with TRANSPOSE, its adjoint */
  FRIT_TRIANGULAR_RIGHT_SIDE = 16    /* solve x a = b */
} frit_triangular_option;

/* `options` is any of frit_triangular_option, joined with `|`. */
FRIT_API frit_op frit_triangular_solve(frit_op a, frit_op b, unsigned options);

/* By pivoted LU. A singular matrix gives infinities or NaN. */
FRIT_API frit_op frit_solve(frit_op a, frit_op b);
FRIT_API frit_op frit_inverse(frit_op a);

/* From the results of frit_lu, or of frit_cholesky, so that one factorisation serves many. */
FRIT_API frit_op frit_lu_solve(frit_op l_and_u, frit_op permutation, frit_op b);
FRIT_API frit_op frit_cholesky_solve(frit_op l, frit_op b);

/* For a [m,n] of full rank, by QR: the x that minimises |a x - b| if m >= n, and otherwise the
 * solution of least norm. A run-time m must be at least n. */
FRIT_API frit_op frit_lstsq(frit_op a, frit_op b);

typedef struct frit_lstsq_result {
  frit_op x;
  frit_op rank; /* i32, for each matrix */
} frit_lstsq_result;

/* For a of any rank, by SVD: of the x that minimise |a x - b|, the one of least norm. A singular
 * value counts as 0 if it is at most `tolerance` times the greatest. NumPy's choice is max(m, n)
 * times the type's epsilon. */
FRIT_API frit_lstsq_result frit_lstsq_svd(frit_op a, frit_op b, double tolerance);

/* For the matrix whose row i has lower[i], diagonal[i] and upper[i] around its diagonal, with
 * partial pivoting. Those three are [m], and lower[0] and upper[m-1] are not read. `b` is [m] or
 * [m,n], with the same batch. */
FRIT_API frit_op frit_tridiagonal_solve(frit_op lower, frit_op diagonal, frit_op upper, frit_op b);

FRIT_END_DECLS

#endif
