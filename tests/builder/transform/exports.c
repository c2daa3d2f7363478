/* Derivatives and batches of the programs exported from JAX, in shared_dir/programs. */
#include "ir/ir.h"
#include "jit/file.h"
#include "tests/builder/transform/checks.h"

#include <frit/inspect.h>
#include <frit/stablehlo.h>
#include <stdio.h>
#include <stdlib.h>

/* Differences can check the first few, which are in double precision and of order 1. */
enum { DIFFERENCED = 9 };
static const char *const programs[] = {
    "complex_green_function", "fem_hex_conduction",   "kalman_rts_smoother", "newton_power_flow",
    "ode_thermostat",         "qmc_slater_jastrow",   "qr_calibration_fit",  "random_asian_option",
    "special_count_model",    "bf16_lora_projection", "cnn_classifier",      "gmm_em_step",
    "kabsch_alignment",       "lennard_jones_forces", "nucleus_filter",      "principal_stresses",
    "transformer_block"};

static rt_bytes read_part(rt_arena *arena, const char *program, const char *name) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/programs/%s/%s", getenv("FRIT_SHARED_DIR"), program, name);
  rt_bytes bytes = {0};
  ck_assert_msg(jit_read_file(path, INT32_MAX, arena, &bytes, NULL), "cannot read %s", path);
  return bytes;
}

START_TEST(an_exported_program_transforms) {
  rt_arena arena = {0};
  const char *name = programs[_i];
  rt_bytes text = read_part(&arena, name, "program.mlir");
  const frit_computation *f =
      made(frit_read_stablehlo(text.data, text.size, name, &transform_error));
  test_array *items = test_allocate(f->parameters.count, sizeof *items);
  for (size_t i = 0; i < f->parameters.count; i++) {
    char file[32];
    (void)snprintf(file, sizeof file, "arg%zu.npy", i);
    rt_bytes npy = read_part(&arena, name, file);
    frit_shape shape = frit_computation_parameter_shape(f, i);
    size_t size =
        (size_t)ir_element_count(f->parameters.items[i]->shape.dims) * frit_type_size(shape.type);
    items[i] = test_from_bytes(shape.type, shape.dims, npy.data + npy.size - size);
  }
  test_arrays args = {items, f->parameters.count};
  check_batching(name, f, &args, FRIT_DIMS(1), FRIT_SCALAR, NULL);
  made(frit_vjp(f, FRIT_SCALAR, &transform_error));
  if (_i < DIFFERENCED) check_derivatives(name, f, args, FRIT_SCALAR);
  rt_arena_release(&arena);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_exported_program_transforms, 0, (int)COUNT_OF(programs));
}
