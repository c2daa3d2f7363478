/* Fuzzes the reader of saved executables. */
#include "jit/archive.h"
#include "runtime/signature.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

/* The checksum stops nearly every changed file, so the parts behind it are also read directly. */
static void read_parts(rt_bytes file) {
  rt_reader in = {.rest = file};
  rt_arena arena = {0};
  rt_code_options code;
  rt_signature signature;
  for (int word = 0; word < 2; word++) (void)rt_take_word(&in);
  (void)jit_decode_settings(rt_take_block(&in), &arena, &code, NULL);
  for (int block = 0; block < 2; block++) (void)rt_take_block(&in);
  (void)rt_signature_decode(rt_take_block(&in), NULL, &arena, &signature, NULL);
  rt_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  read_parts((rt_bytes){(const char *)data, size});
  int file = memfd_create("saved", 0);
  require(file >= 0 && write(file, data, size) == (ssize_t)size, "cannot make a file", NULL);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  frit_error *error = NULL;
  frit_executable *executable = frit_load(path, NULL, &error);
  require(!executable != !error, "not exactly one of a result and an error", error);
  frit_executable_free(executable);
  frit_error_free(error);
  close(file);
  return 0;
}
