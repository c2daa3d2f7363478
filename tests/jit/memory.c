/* Every allocation failing in turn, and memory over many compiles. */
#include "tests/jit/sample.h"

#include <frit/frit.h>

static float rows[1000][3];

static bool is_made(char *text) {
  bool made = text;
  frit_text_free(text);
  return made;
}

static frit_computation *parsed(const char *text, frit_error **error) {
  return frit_parse(text, strlen(text), NULL, error);
}

static frit_computation *waves(frit_options *options, frit_error **error) {
  frit_options_set_fusion(options, false);
  frit_options_set_column_major_parameter(options, 0);
  frit_options_set_column_major_result(options, 0);
  return parsed("func f(%x: f32[1000,3]) { %s = sin %x %y = add %s, %x return %y }", error);
}

static bool save_and_load(frit_options *options, frit_error **error) {
  frit_options_set_cache_directory(options, "cache");
  frit_computation *c = waves(options, error);
  frit_executable *e = frit_compile(c, options, error);
  frit_executable *copy = frit_save(e, "saved", error) ? frit_load("saved", NULL, error) : NULL;
  bool done = frit_run(copy, (const void *[]){rows}, (void *[]){rows}, error);
  frit_executable_free(copy);
  frit_executable_free(e);
  frit_computation_free(c);
  return done;
}

static bool compile_ahead(frit_options *options, frit_error **error) {
  frit_computation *c = waves(options, error);
  bool done = frit_compile_ahead(c, options, "ahead", error);
  frit_computation_free(c);
  return done;
}

static bool plan_versions(frit_options *options, frit_error **error) {
  frit_options_set_typical_size(options, "n", 3);
  frit_computation *c =
      parsed("func f(%x: f32[n]) { %y = slice %x {starts = [1]} return %y }", error);
  char *text = frit_dump_sized(c, options, FRIT_DIMS(5), error);
  frit_computation_free(c);
  return is_made(text);
}

static bool record_and_check(frit_options *options, frit_error **error) {
  frit_builder *b = frit_builder_new("f");
  frit_location outer = frit_set_caller((frit_location){__FILE__, __LINE__, 0});
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_SCALAR), y = x;
  frit_begin_if(frit_less(x, x), FRIT_VARIABLES(&y));
  y = frit_named(frit_exp(y), "grown");
  frit_end(b);
  frit_computation *c = frit_build(b, FRIT_OPS(frit_grad_of(y, x)), error);
  frit_set_caller(outer);
  frit_options_set_check_nans(options, true);
  char *text = frit_dump(c, options, FRIT_STAGE_OPTIMIZED, error);
  frit_computation_free(c);
  frit_builder_free(b);
  return is_made(text);
}

static bool profile_with_strides(frit_options *options, frit_error **error) {
  frit_options_set_profiling(options, true);
  frit_options_set_parameter_strides(options, 0, FRIT_DIMS(sizeof *rows));
  frit_options_set_result_strides(options, 0, FRIT_DIMS(sizeof *rows));
  frit_computation *c =
      parsed("func f(%x: f32[9]) { %y = reverse %x {axes = [0]} return %y }", error);
  frit_executable *e = frit_compile(c, options, error);
  char *text = frit_run(e, (const void *[]){rows}, (void *[]){rows}, error)
                   ? frit_executable_profile_text(e, error)
                   : NULL;
  frit_executable_free(e);
  frit_computation_free(c);
  return is_made(text);
}

/* Each is run once for every allocation that it makes, so they are kept small. */
static bool (*const uses[])(frit_options *options, frit_error **error) = {
    save_and_load, compile_ahead, plan_versions, record_and_check, profile_with_strides};

/* Returns whether all of it worked. Whatever fails must say that memory ran out. */
static bool try_use(int index) {
  frit_error *error = NULL;
  frit_options *options = frit_options_new();
  bool done = uses[index](options, &error);
  ck_assert_msg(done ? !error : frit_error_code(error) == FRIT_ERROR_MEMORY, "%s",
                frit_error_message(error));
  frit_options_free(options);
  frit_error_free(error);
  return done;
}

START_TEST(any_allocation_may_fail) {
  static test_ledger ledger;
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  bool done = false;
  do {
    ledger.made = 0;
    ledger.failing++;
    done = try_use(_i);
    ck_assert_int_eq(ledger.live, 0);
    remove_folder(strdup("cache"));
  } while (ledger.made >= ledger.failing);
  ck_assert(done);
  frit_set_allocator(NULL, NULL, NULL);
}
END_TEST

static long resident_bytes(void) {
  char line[200] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  ck_assert(file && fgets(line, sizeof line, file) && fclose(file) == 0);
  return strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* FRIT_TEST_CYCLES sets a longer run. */
START_TEST(compiling_does_not_accumulate_memory) {
  const char *chosen = getenv("FRIT_TEST_CYCLES");
  long cycles = chosen ? strtol(chosen, NULL, 10) : 400, settled = 0;
  const frit_computation *c = sample();
  for (long cycle = 0; cycle < cycles; cycle++) {
    if (cycle == cycles / 10) settled = resident_bytes();
    frit_executable *e = frit_compile(c, NULL, NULL);
    ck_assert(runs_sample(e, 10));
    frit_executable_free(e);
  }
  ck_assert_int_lt(resident_bytes() - settled, (1 << 20) + 500 * cycles);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_new_folder, test_release_all);
  tcase_add_loop_test(tests, any_allocation_may_fail, 0, sizeof uses / sizeof *uses);
  /* AddressSanitizer holds on to freed memory. */
  if (!test_sanitized("__asan_init")) tcase_add_test(tests, compiling_does_not_accumulate_memory);
}
