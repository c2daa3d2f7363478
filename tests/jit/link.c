/* Code generation and linking, on modules written in LLVM's own text. */
#include "jit/link.h"

#include "jit/pipeline.h"
#include "tests/jit/sample.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

#define MODULE(declarations, body)                                                                 \
  declarations "\ndefine i64 @" JIT_SYMBOL                                                         \
               "_scratch(ptr %dims, i64 %workers) { ret i64 %workers }"                            \
               "\ndefine i32 @" JIT_SYMBOL "_run(ptr %x, ptr %y, ptr %d, ptr %s, ptr %r) {\n" body \
               "\nret i32 0 }"

static void generate(jit_job *job, const char *cpu, const char *text, LLVMCodeGenFileType type) {
  *job = (jit_job){.unit_count = 1};
  ck_assert(jit_find_target(cpu, &job->target, NULL));
  jit_unit *unit = job->units;
  ck_assert(jit_open_unit(unit, &job->target, true, NULL));
  const char *triple = LLVMGetTarget(unit->module);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
  char *message = NULL;
  bool failed = LLVMParseIRInContext(unit->context, buffer, &unit->module, &message);
  ck_assert_msg(!failed, "%s", message);
  LLVMSetTarget(unit->module, triple);
  ck_assert(jit_generate(job, type));
}

static bool link_text(jit_image *image, const char *text, frit_error **error) {
  jit_job job;
  generate(&job, frit_cpu_is_supported("x86-64") ? "x86-64" : NULL, text, LLVMObjectFile);
  rt_text objects = {0};
  rt_put_block(&objects, jit_output(&job, 0));
  bool linked = jit_link(image, rt_bytes_of(&objects), "test", error);
  rt_release(objects.bytes);
  jit_end(&job);
  return linked;
}

START_TEST(sleef_libm_and_half_conversions_resolve) {
  const char *text = MODULE("declare double @Sleef_exp_u10(double)\ndeclare double @cbrt(double)",
                            "%a = load double, ptr %x\n"
                            "%b = call double @Sleef_exp_u10(double %a)\n"
                            "%c = call double @cbrt(double %b)\n"
                            "%h = fptrunc double %c to half\n"
                            "%w = fpext half %h to double\n"
                            "store double %w, ptr %y");
  jit_image image = {0};
  frit_error *error = NULL;
  link_text(&image, text, &error);
  test_expect_success(error);
  double x = 3, y = 0;
  ck_assert_int_eq(image.run((const void *)&x, (void *)&y, NULL, NULL, NULL), 0);
  ck_assert_double_eq(y, 2.71875);
  ck_assert_int_eq(image.scratch(NULL, 5), 5);
  jit_unlink(&image);
}
END_TEST

START_TEST(link_failures_are_errors) {
  jit_image image = {0};
  frit_error *error = NULL;
  ck_assert(!link_text(&image, MODULE("declare void @nowhere()", "call void @nowhere()"), &error));
  test_expect_failure(&error, FRIT_ERROR_INTERNAL, "nowhere");
  jit_unlink(&image);
  image = (jit_image){0};
  ck_assert(!jit_link(&image, (rt_bytes){"not an object", 13}, "test", &error));
  test_expect_failure(&error, FRIT_ERROR_INTERNAL, "reading the object");
  jit_unlink(&image);
}
END_TEST

START_TEST(vectors_keep_their_width_and_nothing_is_contracted) {
  static const char *const expected[][2] = {
      {"x86-64", "xmm"}, {"x86-64-v3", "ymm"}, {"x86-64-v4", "zmm"}, {"aarch64", ".4s"}};
  const char *text = MODULE("", "%a = load <16 x float>, ptr %x\n"
                                "%b = fmul <16 x float> %a, %a\n"
                                "%c = fadd <16 x float> %b, %a\n"
                                "store <16 x float> %c, ptr %y");
  jit_job job;
  generate(&job, expected[_i][0], text, LLVMAssemblyFile);
  rt_bytes code = jit_output(&job, 0);
  ck_assert(memmem(code.data, code.size, expected[_i][1], 3));
  ck_assert(!memmem(code.data, code.size, "fmadd", 5) && !memmem(code.data, code.size, "fmla", 4));
  jit_end(&job);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, sleef_libm_and_half_conversions_resolve);
  tcase_add_test(tests, link_failures_are_errors);
  tcase_add_loop_test(tests, vectors_keep_their_width_and_nothing_is_contracted, 0, 4);
}
