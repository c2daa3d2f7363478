/* Saved executables, the cache and ahead-of-time output. */
#include "jit/archive.h"
#include "jit/build_id.h"
#include "jit/file.h"
#include "runtime/config.h"
#include "runtime/signature.h"
#include "tests/jit/sample.h"

#include <elf.h>
#include <fcntl.h>
#include <frit/frit.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <utime.h>

static rt_arena arena;

static void release_all(void) {
  rt_arena_release(&arena);
  test_release_all();
}

static rt_bytes contents(const char *path) {
  rt_bytes bytes;
  ck_assert(jit_read_file(path, SIZE_MAX, &arena, &bytes, NULL));
  return bytes;
}

static void overwrite(const char *path, rt_bytes bytes) {
  FILE *file = fopen(path, "wb");
  ck_assert(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
}

static const frit_executable *loaded(const char *path) {
  frit_error *error = NULL;
  frit_executable *executable = frit_load(path, NULL, &error);
  test_expect_success(error);
  return test_keep_executable(executable);
}

START_TEST(a_saved_executable_loads_without_compiling) {
  ck_assert(frit_save(compiled(sample(), NULL), "saved", NULL));
  const frit_executable *e = loaded("saved");
  ck_assert(runs_sample(e, 100) && !was_compiled(e));
  ck_assert_str_eq(ir_shape_text(ir_shape_from_api(frit_executable_result_shape(e, 0))).text,
                   "f32[n,3]");
  ck_assert(frit_save(e, "again", NULL));
  ck_assert(rt_bytes_equal(contents("saved"), contents("again")));
  ck_assert_int_eq(count_files(".", NULL), 2);
}
END_TEST

START_TEST(a_damaged_file_is_refused) {
  ck_assert(frit_save(compiled(sample(), NULL), "saved", NULL));
  rt_bytes file = contents("saved");
  for (size_t at = 0; at < file.size; at += at < 100 || at + 50 > file.size ? 1 : 37) {
    overwrite("damaged", (rt_bytes){file.data, at});
    ck_assert(!frit_load("damaged", NULL, NULL));
    ((char *)file.data)[at] ^= 4;
    overwrite("damaged", file);
    ((char *)file.data)[at] ^= 4;
    ck_assert(!frit_load("damaged", NULL, NULL));
  }
  frit_error *error = NULL;
  ck_assert(!frit_load("damaged", NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_PARSE, "damaged: the file is damaged");
  overwrite("text", (rt_bytes){SAMPLE_TEXT, sizeof SAMPLE_TEXT});
  ck_assert(!frit_load("text", NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_PARSE, "not a saved frit executable");
  ck_assert(!frit_load("missing", NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_SYSTEM, "cannot read missing: No such file");
  ck_assert(!frit_load(".", NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_SYSTEM, "not a regular file");
}
END_TEST

START_TEST(another_versions_file_is_compiled_with_its_own_options) {
  frit_options *options = test_options(0);
  frit_options_set_fusion(options, false);
  frit_options_set_column_major_parameter(options, 0);
  frit_options_set_column_major_result(options, 0);
  ck_assert(frit_save(compiled(sample(), options), "saved", NULL));
  jit_archive archive;
  ck_assert(jit_archive_read("saved", &arena, &archive, NULL));
  archive.producer = archive.signature = archive.object = (rt_bytes){"other", 5};
  ck_assert(jit_archive_write(&archive, "saved", NULL));
  const frit_executable *e = loaded("saved");
  ck_assert(runs_sample(e, 100) && was_compiled(e));
  ck_assert(frit_executable_kernel_count(e) > 1 && frit_executable_result_is_column_major(e, 0));
}
END_TEST

START_TEST(another_cpus_file_is_compiled_for_this_one) {
  ck_assert(frit_save(compiled(sample(), NULL), "saved", NULL));
  jit_archive archive;
  rt_signature signature;
  ck_assert(jit_archive_read("saved", &arena, &archive, NULL));
  ck_assert(rt_signature_decode(archive.signature, NULL, &arena, &signature, NULL));
  bool on_arm = frit_cpu_is_supported("aarch64");
  signature.features = on_arm ? RT_X86_64 : RT_AARCH64;
  rt_text encoded = {0}, settings = {0};
  rt_signature_encode(&encoded, &signature);
  jit_encode_settings(&settings, &(rt_code_options){.cpu = on_arm ? "x86-64" : "aarch64"},
                      (jit_host_choices){0});
  archive.signature = rt_bytes_of(&encoded);
  archive.settings = rt_bytes_of(&settings);
  ck_assert(jit_archive_write(&archive, "saved", NULL));
  rt_release(encoded.bytes);
  rt_release(settings.bytes);
  const frit_executable *e = loaded("saved");
  ck_assert(runs_sample(e, 100) && was_compiled(e));
}
END_TEST

START_TEST(a_failed_write_leaves_nothing) {
  const frit_executable *e = compiled(sample(), NULL);
  overwrite("saved", (rt_bytes){"old", 3});
  ck_assert_int_eq(mkdir("kernel.h", S_IRWXU), 0);
  frit_error *full = NULL, *error = NULL;
  /* Check records every assertion in a file, so none may come while the limit holds. */
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max});
  bool written = frit_save(e, "saved", &full) || frit_compile_ahead(sample(), NULL, "big", NULL);
  setrlimit(RLIMIT_FSIZE, &usual);
  ck_assert(!written);
  test_expect_failure(&full, FRIT_ERROR_SYSTEM, "cannot write saved: File too large");
  ck_assert(!frit_save(e, "missing/saved", &error));
  test_expect_failure(&error, FRIT_ERROR_SYSTEM, "cannot write missing/saved");
  ck_assert(!frit_compile_ahead(sample(), NULL, "kernel", &error));
  test_expect_failure(&error, FRIT_ERROR_SYSTEM, "kernel.h is not a regular file");
  ck_assert(rt_bytes_equal(contents("saved"), (rt_bytes){"old", 3}));
  ck_assert_int_eq(count_files(".", NULL), 2);
}
END_TEST

static bool has_nameless_files(void) {
  int descriptor = open(".", O_WRONLY | O_TMPFILE, S_IRWXU);
  return descriptor >= 0 && close(descriptor) == 0;
}

START_TEST(a_process_killed_while_saving_leaves_nothing) {
  const frit_executable *e = compiled(sample(), NULL);
  pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, 200});
    signal(SIGXFSZ, SIG_DFL);
    _exit(frit_save(e, "saved", NULL));
  }
  int status = 0;
  ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
  ck_assert_int_eq(count_files(".", NULL), !has_nameless_files());
}
END_TEST

START_TEST(abandoned_temporary_files_are_swept) {
  static const char *const names[] = {".frit-0123456789abcdef", ".frit-0123456789abcdeg",
                                      ".frit-0123", ".frit-fedcba9876543210"};
  for (size_t i = 0; i < COUNT_OF(names); i++) overwrite(names[i], (rt_bytes){"x", 1});
  for (size_t i = 0; i < 3; i++) ck_assert_int_eq(utime(names[i], &(struct utimbuf){1, 1}), 0);
  ck_assert(frit_save(compiled(sample(), NULL), "saved", NULL));
  for (size_t i = 0; i < COUNT_OF(names); i++) ck_assert((access(names[i], F_OK) == 0) == (i > 0));
}
END_TEST

START_TEST(another_build_of_this_version_is_a_miss) {
  frit_options *options = test_options(0);
  frit_options_set_cache_directory(options, ".");
  compiled(sample(), options);
  char entry[NAME_MAX + 1];
  jit_archive archive;
  ck_assert(count_files(".", entry) == 1 && jit_archive_read(entry, &arena, &archive, NULL));
  ck_assert_str_ne(JIT_BUILD_ID, RT_VERSION); /* which is Meson's fallback */
  char *id =
      memmem(archive.producer.data, archive.producer.size, JIT_BUILD_ID, strlen(JIT_BUILD_ID));
  ck_assert_ptr_nonnull(id);
  *id ^= 1;
  ck_assert(jit_archive_write(&archive, entry, NULL));
  ck_assert(was_compiled(loaded(entry)) && was_compiled(compiled(sample(), options)));
}
END_TEST

START_TEST(the_cache_reuses_and_rebuilds) {
  frit_options *options = test_options(0);
  frit_options_set_cache_directory(options, "new/cache");
  ck_assert(was_compiled(compiled(sample(), options)));
  const frit_executable *hit = compiled(sample(), options);
  ck_assert(runs_sample(hit, 100) && !was_compiled(hit));
  ck_assert(frit_save(hit, "saved", NULL) && runs_sample(loaded("saved"), 100));

  char entry[PATH_MAX] = "new/cache/";
  ck_assert_int_eq(count_files("new/cache", entry + strlen(entry)), 1);
  ck_assert_int_eq(truncate(entry, 300), 0);
  ck_assert(was_compiled(compiled(sample(), options)));
  ck_assert(!was_compiled(compiled(sample(), options)));

  frit_options_set_fast_math(options, true);
  ck_assert(was_compiled(compiled(sample(), options)));
  ck_assert(was_compiled(compiled(test_parse("func sample(%x: f32[n,3]) { return %x }"), options)));
  ck_assert_int_eq(count_files("new/cache", NULL), 3);

  frit_options_set_cache_directory(options, "saved/cannot/exist");
  ck_assert(runs_sample(compiled(sample(), options), 100));
}
END_TEST

START_TEST(ahead_of_time_output_is_for_the_chosen_cpu) {
  frit_options *options = test_options(0);
  frit_options_set_cpu(options, _i ? "aarch64" : "x86-64-v3");
  ck_assert(frit_compile_ahead(sample(), options, "./wave", NULL));
  const Elf64_Ehdr *object = (const void *)contents("wave.o").data;
  ck_assert(object->e_type == ET_REL && object->e_machine == (_i ? EM_AARCH64 : EM_X86_64));
  ck_assert(memmem(object, contents("wave.o").size, ".eh_frame", sizeof ".eh_frame"));
  rt_bytes header = contents("wave.h");
  const char *text = rt_arena_string(&arena, header.data, header.size);
  ck_assert(strstr(text, "arg0: x, f32[n,3], row-major") && strstr(text, _i ? "neon" : "avx2"));
}
END_TEST

START_TEST(names_cannot_break_the_header) {
  frit_builder *b = frit_builder_new("*/ one\n#error");
  frit_op x = frit_parameter(b, "*/ two\\", FRIT_F32, FRIT_SCALAR);
  const frit_computation *c = test_build(b, FRIT_OPS(x));
  ck_assert(frit_compile_ahead(c, NULL, "odd", NULL));
  rt_bytes header = contents("odd.h");
  const char *text = rt_arena_string(&arena, header.data, header.size);
  ck_assert(strstr(text, "\\x2a/ one\\x0a#error") && strstr(text, "\\x2a/ two\\x5c"));

  static const char *const refused[] = {"", "./", "2d", "a-b", "a.o", "frit", "frit_load"};
  for (size_t i = 0; i < COUNT_OF(refused); i++)
    ck_assert(!frit_compile_ahead(c, NULL, refused[i], NULL));
  ck_assert_int_eq(count_files(".", NULL), 2);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_new_folder, release_all);
  tcase_add_test(tests, a_saved_executable_loads_without_compiling);
  tcase_add_test(tests, a_damaged_file_is_refused);
  tcase_add_test(tests, another_versions_file_is_compiled_with_its_own_options);
  tcase_add_test(tests, another_cpus_file_is_compiled_for_this_one);
  tcase_add_test(tests, a_failed_write_leaves_nothing);
  tcase_add_test(tests, a_process_killed_while_saving_leaves_nothing);
  tcase_add_test(tests, abandoned_temporary_files_are_swept);
  tcase_add_test(tests, another_build_of_this_version_is_a_miss);
  tcase_add_test(tests, the_cache_reuses_and_rebuilds);
  tcase_add_loop_test(tests, ahead_of_time_output_is_for_the_chosen_cpu, 0, 2);
  tcase_add_test(tests, names_cannot_break_the_header);
}
