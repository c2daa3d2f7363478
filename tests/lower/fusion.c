/* Which programs become one kernel, why others do not, and what their code holds. */
#include "tests/lower/dump.h"

#include "runtime/memory.h"

static const char *const single_kernels[] = {
    "func gram_logdet(%a: f32[4096,6,6], %d: f32[4096,6]) {\n"
    " %aat = einsum %a, %a {equation = \"bij,bkj->bik\"}\n %diag = matrix_diag %d\n"
    " %gram = add %aat, %diag\n %sign, %log = slogdet %gram\n return %sign, %log\n}",

    "func any_batch(%a: f64[n,5,5], %b: f64[n,5]) {\n %x = solve %a, %b\n return %x\n}",

    "func density(%c: f32[999,8,8], %x: f32[999,8]) {\n %l = cholesky %c\n"
    " %z = cholesky_solve %l, %x\n %p = multiply %z, %x\n %q = sum %p {axes = [1]}\n return %q\n}",

    "func rows(%x: f32[300,1000]) {\n %y = softmax %x {axes = [1]}\n %i = argmax %y {axis = 1}\n "
    "return %y, %i\n}",

    "func network(%x: f32[2000,32], %u: f32[32,64], %v: f32[64,8]) {\n"
    " %h = matmul %x, %u\n %t = tanh %h\n %y = matmul %t, %v\n return %y\n}",

    "func pairs(%x: f32[2000,3]) {\n %d = einsum %x, %x {equation = \"ik,jk->ij\"}\n"
    " %e = exp %d\n %s = sum %e {axes = [1]}\n return %s\n}",

    "func step(%state: f64[4,4], %input: f64[4,4]) {\n %next = solve %input, %state\n return "
    "%next, %next\n}\n"
    "func filter(%start: f64[4,4], %inputs: f64[5000,4,4]) {\n"
    " %last, %all = scan %start, %inputs {count = 1, body = @step}\n return %all\n}",

    "func step(%i: i32[], %x: f32[500,2]) {\n %r = reverse %x {axes = [1]}\n %y = sin %r\n return "
    "%y\n}\n"
    "func orbits(%n: i32[], %x: f32[500,2]) {\n %y = for %n, %x {body = @step}\n return %y\n}",
};

START_TEST(becomes_one_kernel_with_no_intermediate_array) {
  static const char *const cpus[] = {"x86-64-v4", "x86-64-v3", "aarch64"};
  for (size_t i = 0; i < COUNT_OF(cpus); i++) {
    const char *plan = dump_for(cpus[i], FRIT_STAGE_FUSED, single_kernels[_i]);
    EXPECT_COUNT(plan, "1 kernel, no intermediate arrays", 1);
  }
}
END_TEST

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

START_TEST(refusals_give_their_reason) {
  const char *plan =
      dump(FRIT_STAGE_FUSED,
           "func f(%a: f64[300,300]) {\n %b = exp %a\n %sign, %log = slogdet %b\n return %log\n}");
  EXPECT_COUNT(plan, ": LAPACK\n", 1);
  ck_assert_ptr_nonnull(strstr(plan, "fusion stops: LAPACK works on whole arrays"));
  plan = dump(FRIT_STAGE_FUSED, "func f(%x: f32[100,100]) {\n %e = exp %x\n %t = transpose %e "
                                "{axes = [1,0]}\n %y = add %e, %t\n return %y\n}");
  EXPECT_COUNT(plan, "fusion stops: lanes and threads are better used apart", 1);
  plan = dump(FRIT_STAGE_FUSED, "func f(%x: f32[600,600]) {\n %p = matmul %x, %x\n %e = exp %p\n "
                                "%y = matmul %e, %x\n return %y\n}");
  EXPECT_COUNT(plan, "2 kernels", 1);
  EXPECT_COUNT(plan, "fusion stops: a large product works on blocks of whole arrays", 1);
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

START_TEST(a_loop_over_large_arrays_updates_them_in_place) {
  const char *plan =
      dump(FRIT_STAGE_FUSED,
           "func step(%x: f32[300,300], %tick: i32[]) {\n %y = matmul %x, %x\n return %y, %y\n}\n"
           "func f(%x: f32[300,300], %ticks: i32[50]) {\n"
           " %last, %all = scan %x, %ticks {count = 1, body = @step}\n return %all\n}");
  EXPECT_COUNT(plan, "entry point: while", 1);
  EXPECT_COUNT(plan, "in place, result 0", 2);
}
END_TEST

START_TEST(a_stencil_in_a_loop_stores_one_array) {
  const char *plan =
      dump(FRIT_STAGE_FUSED,
           "func step(%i: i32[], %x: f32[90000]) {\n"
           " %a = slice %x {starts = [0], limits = [89998], strides = [1]}\n"
           " %b = slice %x {starts = [2], limits = [90000], strides = [1]}\n %s = add %a, %b\n"
           " %one = constant {type = i32, value = 1}\n %y = dynamic_update_slice %x, %s, %one\n"
           " %j = add %i, %one\n return %j, %y\n}\n"
           "func going(%i: i32[], %x: f32[90000]) {\n %end = constant {type = i32, value = 9}\n"
           " %more = less %i, %end\n return %more\n}\n"
           "func f(%i: i32[], %x: f32[90000]) {\n"
           " %j, %y = while %i, %x {condition = @going, body = @step}\n return %y\n}");
  EXPECT_COUNT(plan, "f32[89998]  -> scratch", 1);
  EXPECT_COUNT(plan, "f32[90000]  -> in place", 1);
}
END_TEST

START_TEST(one_slice_of_a_stack_is_read_where_it_lies) {
  const char *plan = dump(FRIT_STAGE_FUSED, "func f(%x: f32[50,64,4], %i: i32[], %z: i32[]) {\n"
                                            " %s = dynamic_slice %x, %i, %z, %z {sizes = "
                                            "[1,64,4]}\n %y = sum %s {axes = [2]}\n return %y\n}");
  EXPECT_COUNT(plan, "lanes across", 1);
  EXPECT_COUNT(plan, "enters through a tile", 0);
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
  EXPECT_COUNT(dump(FRIT_STAGE_LLVM, single_kernels[0]), "masked.gather", 0);
  EXPECT_COUNT(dump(FRIT_STAGE_LLVM, single_kernels[1]), "masked.scatter", 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, becomes_one_kernel_with_no_intermediate_array, 0,
                      COUNT_OF(single_kernels));
  tcase_add_test(tests, each_example_of_a_batch_of_loops_has_a_lane);
  tcase_add_test(tests, refusals_give_their_reason);
  tcase_add_test(tests, a_long_chain_reuses_its_buffers_and_its_code);
  tcase_add_test(tests, a_loop_over_large_arrays_updates_them_in_place);
  tcase_add_test(tests, a_stencil_in_a_loop_stores_one_array);
  tcase_add_test(tests, one_slice_of_a_stack_is_read_where_it_lies);
  tcase_add_test(tests, rotates_are_vector_instructions);
  tcase_add_test(tests, examples_enter_by_shuffles_not_gathers);
}
