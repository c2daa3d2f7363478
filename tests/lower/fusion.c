/* What fusion makes of programs that are built in C, and what their code holds. See also plans/. */
#include "tests/lower/dump.h"

#include "runtime/memory.h"

static const char *const batches[] = {
    "func gram_logdet(%a: f32[4096,6,6], %d: f32[4096,6]) {\n"
    " %aat = einsum %a, %a {equation = \"bij,bkj->bik\"}\n %diag = matrix_diag %d\n"
    " %gram = add %aat, %diag\n %sign, %log = slogdet %gram\n return %sign, %log\n}",

    "func any_batch(%a: f64[n,5,5], %b: f64[n,5]) {\n %x = solve %a, %b\n return %x\n}",
};

START_TEST(each_example_of_a_batch_of_loops_has_a_lane) {
  const frit_computation *one =
      test_parse("func more(%x: f32[], %n: i32[]) {\n %one = constant {type = f32, value = 1}\n %c "
                 "= greater %x, %one\n return %c\n}\n"
                 "func halve(%x: f32[], %n: i32[]) {\n %h = constant {type = f32, value = 0.5}\n "
                 "%y = multiply %x, %h\n"
                 " %one = constant {type = i32, value = 1}\n %m = add %n, %one\n return %y, %m\n}\n"
                 "func halvings(%x: f32[]) {\n %zero = constant {type = i32, value = 0}\n"
                 " %y, %n = while %x, %zero {condition = @more, body = @halve}\n return %n\n}");
  const frit_computation *all = test_keep(frit_vmap(one, FRIT_DIMS(37), FRIT_SCALAR, NULL));
  char *plan = frit_dump(all, NULL, FRIT_STAGE_FUSED, NULL);
  test_defer(release_dump, plan);
  EXPECT_COUNT(plan, "lanes across [37]", 1);
  EXPECT_COUNT(plan, "1 kernel, no intermediate arrays", 1);
  test_array x = test_zeros(FRIT_F32, FRIT_DIMS(37)), expected = test_zeros(FRIT_I32, x.dims);
  for (size_t i = 0; i < x.count; i++) {
    test_set(x, i, (double)(UINT64_C(1) << (i * 7 % 37)));
    test_set(expected, i, (double)(i * 7 % 37));
  }
  test_expect(all, TEST_ARRAYS(x), TEST_ARRAYS(expected), TEST_EXACT);
}
END_TEST

/* Each step uses the last twice, at different indices, so none can be inlined or fused. */
static const frit_computation *chain(int length) {
  frit_builder *b = frit_builder_new("chain");
  frit_op x = frit_parameter(b, "x", FRIT_I32, FRIT_DIMS(50000));
  for (int i = 0; i < length; i++)
    x = frit_add(frit_multiply(frit_popcount(x), x),
                 frit_reverse(frit_xor(x, frit_negate(x)), FRIT_DIMS(0)));
  return test_build(b, FRIT_OPS(x));
}

START_TEST(a_long_chain_reuses_its_buffers_and_its_code) {
  frit_executable *e = frit_compile(chain(200), NULL, NULL);
  ck_assert_uint_ge(frit_executable_kernel_count(e), 100);
  ck_assert_uint_le(frit_executable_scratch_size(e, FRIT_SCALAR), sizeof(int32_t) * 50000 * 3);
  frit_executable_free(e);
  char *code = frit_dump(chain(200), NULL, FRIT_STAGE_LLVM, NULL);
  test_defer(release_dump, code);
  ck_assert_int_le(occurrences(code, "\ndefine "), 8);
}
END_TEST

START_TEST(rotates_are_vector_instructions) {
  const char *program =
      "func f(%x: u32[4096], %n: u32[4096]) {\n %a = rotate_left %x, %n\n"
      " %l = constant {type = u32, value = 13}\n %r = constant {type = u32, value = 19}\n"
      " %high = shift_left %a, %l\n %low = shift_right %a, %r\n %b = or %high, %low\n return %b\n}";
  const char *assembly = dump(FRIT_STAGE_ASM, program);
  ck_assert_ptr_nonnull(strstr(assembly, "vprolvd"));
  ck_assert_ptr_nonnull(strstr(assembly, "vprold\t$13, %zmm"));
}
END_TEST

START_TEST(examples_enter_by_shuffles_not_gathers) {
  EXPECT_COUNT(dump(FRIT_STAGE_LLVM, batches[0]), "masked.gather", 0);
  EXPECT_COUNT(dump(FRIT_STAGE_LLVM, batches[1]), "masked.scatter", 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, each_example_of_a_batch_of_loops_has_a_lane);
  tcase_add_test(tests, a_long_chain_reuses_its_buffers_and_its_code);
  tcase_add_test(tests, rotates_are_vector_instructions);
  tcase_add_test(tests, examples_enter_by_shuffles_not_gathers);
}
