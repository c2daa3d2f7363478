/* What batches of small problems become on a GPU: their launches, traffic and registers. */
#include "runtime/memory.h"
#include "tests/gpu/gpu.h"

#include <frit/frit.h>

enum { BATCH = 1 << 12, FULL_BATCH = 1 << 20, STEPS = 20 };

static frit_op matrices(frit_builder *b, int64_t batch, int64_t rows, int64_t columns) {
  return frit_parameter(b, "", FRIT_F32, FRIT_DIMS(batch, rows, columns));
}

static const frit_computation *gram_logdet(int64_t batch, int64_t order) {
  frit_builder *b = frit_builder_new("gram_logdet");
  frit_op a = matrices(b, batch, order, order);
  frit_op d = frit_matrix_diag(frit_abs(frit_parameter(b, "", FRIT_F32, FRIT_DIMS(batch, order))));
  frit_op gram = frit_add(frit_einsum("bij,bkj->bik", FRIT_OPS(a, a)), d);
  return test_build(b, FRIT_OPS(frit_slogdet(gram).logabsdet));
}

static frit_op dominant(frit_builder *b, int64_t batch, int64_t order) {
  frit_op diagonal = frit_full(b, FRIT_F32, FRIT_DIMS(batch, order), 2.0 * (double)order);
  return frit_add(matrices(b, batch, order, order), frit_matrix_diag(diagonal));
}

static const frit_computation *solve(int64_t batch, int64_t order) {
  frit_builder *b = frit_builder_new("solve");
  frit_op a = dominant(b, batch, order);
  return test_build(b, FRIT_OPS(frit_solve(a, matrices(b, batch, order, 1))));
}

static const frit_computation *cholesky(int64_t batch, int64_t order) {
  frit_builder *b = frit_builder_new("cholesky");
  return test_build(b, FRIT_OPS(frit_cholesky(dominant(b, batch, order))));
}

static const frit_computation *slogdet_lu(int64_t batch, int64_t order) {
  frit_builder *b = frit_builder_new("slogdet_lu");
  frit_slogdet_result det = frit_slogdet_lu(dominant(b, batch, order));
  return test_build(b, FRIT_OPS(det.sign, det.logabsdet));
}

static const frit_computation *(*const problems[])(int64_t, int64_t) = {gram_logdet, solve,
                                                                        cholesky, slogdet_lu};

/* Runs on the simulator and on the CPU, and returns the bytes of the arguments and results. */
static int64_t run_both(const frit_computation *c) {
  size_t count = frit_computation_parameter_count(c), bytes = 0;
  test_array *args = test_allocate(count, sizeof *args);
  for (size_t i = 0; i < count; i++) {
    frit_shape shape = frit_computation_parameter_shape(c, i);
    args[i] = test_random(shape.type, shape.dims, i);
    bytes += test_bytes(args[i]);
  }
  const frit_executable *executables[] = {compiled(c, NULL), simulated(c)};
  sim.counts_accesses = true;
  test_arrays results[2];
  for (size_t i = 0; i < 2; i++) {
    frit_error *error = NULL;
    test_try_call(executables[i], c, (test_arrays){args, count},
                  (test_memory){.poison = TEST_POISON_ONES}, &results[i], &error);
    test_expect_success(error);
  }
  for (size_t i = 0; i < results->count; i++) {
    test_expect_close("on the GPU", results[1].items[i], results[0].items[i], TEST_EPSILONS(100));
    bytes += test_bytes(results[1].items[i]);
  }
  return (int64_t)bytes;
}

START_TEST(small_matrices_move_each_byte_once) {
  int64_t bytes = run_both(problems[_i](BATCH, 6));
  ck_assert_int_eq(sim.launches, 1);
  ck_assert_int_eq(sim.used_bytes, bytes);
  ck_assert_int_eq(32 * sim.sectors, bytes);
  ck_assert_int_le(sim.bank_conflicts, sim.sectors / 2);
}
END_TEST

START_TEST(transposes_move_each_byte_once) {
  frit_builder *b = frit_builder_new("transpose");
  frit_op x = matrices(b, 256, 128, _i ? 3 : 64);
  int64_t bytes = run_both(test_build(b, FRIT_OPS(frit_matrix_transpose(x))));
  ck_assert(32 * sim.sectors == bytes && !sim.bank_conflicts);
}
END_TEST

/* A filter with a solve in each step, over a batch of tracks. */
START_TEST(a_batch_of_scans_is_one_launch) {
  frit_builder *b = frit_builder_new("step");
  frit_op p = frit_parameter(b, "p", FRIT_F64, FRIT_DIMS(2, 2));
  frit_op z = frit_parameter(b, "z", FRIT_F64, FRIT_DIMS(2, 1)),
          one = frit_eye(b, FRIT_F64, FRIT_DIMS(2, 2));
  frit_op x = frit_solve(frit_add(p, one), z);
  const frit_computation *step =
      test_build(b, FRIT_OPS(frit_matmul(x, frit_matrix_transpose(x)), x));
  b = frit_builder_new("track");
  frit_op zs = frit_parameter(b, "zs", FRIT_F64, FRIT_DIMS(STEPS, 2, 1)), out[2];
  frit_scan(step, FRIT_OPS(frit_eye(b, FRIT_F64, FRIT_DIMS(2, 2))), FRIT_OPS(zs), false, out, 2);
  run_both(test_keep(
      frit_vmap(test_build(b, FRIT_OPS(out[1])), FRIT_DIMS(BATCH + 1), FRIT_SCALAR, NULL)));
  ck_assert_int_eq(sim.launches, 1);
}
END_TEST

/* The build names NVIDIA's assembler if it has one. That alone can tell of spills. */
static void expect_no_spill(const char *ptx, const char *assembler) {
  enter_new_folder();
  FILE *file = fopen("kernel.ptx", "w");
  ck_assert(file && fputs(ptx, file) > 0 && !fclose(file));
  ck_assert(setenv("PTXAS", assembler, true) == 0);
  // NOLINTNEXTLINE(cert-env33-c)
  ck_assert(!system("for sm in 80 90; do \"$PTXAS\" -arch sm_$sm -warn-spills -warn-lmem-usage "
                    "-Werror kernel.ptx || exit; done"));
}

START_TEST(small_matrices_stay_in_registers) {
  const char *assembler = getenv("FRIT_PTXAS");
  for (int64_t order = 2; order <= 8; order++) {
    char *ptx =
        frit_dump(problems[_i](FULL_BATCH, order), options_for("cuda"), FRIT_STAGE_ASM, NULL);
    ck_assert(ptx && !strstr(ptx, ".local"));
    if (order == 8 && assembler && *assembler) expect_no_spill(ptx, assembler);
    frit_text_free(ptx);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, small_matrices_move_each_byte_once, 0, COUNT_OF(problems));
  tcase_add_loop_test(tests, transposes_move_each_byte_once, 0, 2);
  tcase_add_test(tests, a_batch_of_scans_is_one_launch);
  tcase_add_loop_test(tests, small_matrices_stay_in_registers, 0, COUNT_OF(problems));
}
