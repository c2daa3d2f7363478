/* Factorisations inside a kernel. Each is written for one matrix, and runs on one in each lane: a
 * pivot or a special case is a select, so that no matrix affects its neighbours. On a GPU a team of
 * threads may share one instead, and then deals out the loops that are FOR_DEALT. */
#ifndef FRIT_LOWER_EMIT_MATRIX_MATRIX_H
#define FRIT_LOWER_EMIT_MATRIX_MATRIX_H

#include "lower/emit/gpu/team.h"
#include "lower/emit/kernel.h"

typedef struct matrix_job {
  emitter *e;
  kernel_emitter *kernel;
  const plan_stage *stage;
  const stage_schedule *schedule;
  const idx **at; /* the batch's indices, with room for two more */
  int lanes;
  frit_type type, real_type;
  int64_t rows, columns; /* of the first operand */
  view results[3];       /* tiles, without the batch's axes */
  /* Small matrices unroll wholly, and live in registers. Others are worked on in their tiles. */
  bool unroll;
} matrix_job;

/* An element of an operand. For a vector, `j` is NULL, as it is for the tiles below. */
val operand_element(const matrix_job *job, size_t operand, const idx *i, const idx *j);
/* Copies columns [first, end) of the first operand into a tile of its shape. */
void read_columns(const matrix_job *job, const view *tile, int64_t first, int64_t end);

static inline val get(const matrix_job *job, const view *tile, const idx *i, const idx *j) {
  return load(job->e, tile, (const idx *[]){i, j});
}
static inline void set(const matrix_job *job, const view *tile, const idx *i, const idx *j, val x) {
  store(job->e, tile, (const idx *[]){i, j}, x);
}

/* Rows or columns that are worked on side by side, to hide latency and share loads. One that would
 * lie past the end repeats the last, so work on it must not depend on the others' stores. */
typedef struct bundle {
  const idx *at[MOST_BUNDLED];
  int count;
} bundle;

const idx *bundle_count(const matrix_job *job, const idx *first, int64_t end);
bundle bundle_at(const matrix_job *job, const idx *number, const idx *first, int64_t end);

/* The largest size among some numbers' parts, in a form that NaN wins: the bits of a float. */
var size_new(const matrix_job *job);
void size_include(const matrix_job *job, var size, val x);

/* Powers of two that bring that size near 1, and back. Both are normal numbers. */
typedef struct scaling {
  val down, up;
} scaling;
scaling scaling_for(const matrix_job *job, val size);

/* Adds the squares of the parts of `x`. */
void add_norm(emitter *e, var sum, val x);

/* I - tau v v^H. v starts with a 1 in row `k`, and goes on down column `k` of `vectors`. */
typedef struct reflector {
  const view *vectors;
  const idx *k;
  int64_t rows;
  val tau;
} reflector;

/* Multiplies columns [first, end) of `target` by the reflector. */
void apply_reflector(const matrix_job *job, reflector h, const view *target, const idx *first,
                     int64_t end);
/* Turns column `k`, from the diagonal down, into a reflector as LAPACK's larfg does: beta goes on
 * the diagonal, and the vector below it. Returns tau. */
val make_reflector(const matrix_job *job, const view *a, const idx *k, int64_t rows);

void emit_qr(const matrix_job *job);
void emit_householder_product(const matrix_job *job);
void emit_lu(const matrix_job *job);
void emit_cholesky(const matrix_job *job);
void emit_substitute(const matrix_job *job);
void emit_eigh(const matrix_job *given);
void emit_svd(const matrix_job *given);

#endif
