/* Writes a few valid inputs for each fuzzer whose format has no files among the examples.
 * Run it in the folder that holds einsum/, npy/ and saved/. */
#include "tools/file.h"
#include "tools/npy.h"
#include "tools/tool.h"

#include <frit/frit.h>
#include <stdlib.h>
#include <string.h>

static bool write_equations(void) {
  static const char *const EQUATIONS[] = {"bij,bjk->bik\n234,245", "...aa->...\n233",
                                          "ij,jk,kl\n23,34,45", "...i,...i->...\n12,22"};
  bool ok = true;
  for (size_t i = 0; i < sizeof EQUATIONS / sizeof *EQUATIONS; i++) {
    file_output file = {.path = tool_format("einsum/%zu", i),
                        .body = EQUATIONS[i],
                        .body_size = strlen(EQUATIONS[i])};
    ok &= file_write_all(&file, 1);
    free(file.path);
  }
  return ok;
}

static bool write_arrays(void) {
  static const double zeros[2 * 3 * 2];
  bool ok = true;
  for (frit_type type = 0; frit_type_name(type); type++) {
    array a = {.type = type, .rank = type % 3, .dims = {2, 3}};
    file_output file = {.path = tool_format("npy/%s", frit_type_name(type)),
                        .body = zeros,
                        .body_size = array_bytes(&a)};
    file.head = npy_header(&a, &file.head_size);
    ok &= file_write_all(&file, 1);
    free(file.head);
    free(file.path);
  }
  return ok;
}

static bool write_executable(void) {
  static const char TEXT[] = "func f(%x: f32[n,2]) {\n%y = slice %x {starts = [1,0]}\nreturn %y\n}";
  frit_options *options = frit_options_new();
  frit_options_set_typical_size(options, "n", 100);
  frit_options_set_parameter_strides(options, 0, FRIT_DIMS(FRIT_ANY_STRIDE, 8));
  frit_error *error = NULL;
  frit_computation *computation = frit_parse(TEXT, strlen(TEXT), NULL, &error);
  frit_executable *executable = frit_compile(computation, options, &error);
  frit_options_free(options);
  frit_save(executable, "saved/slice", &error);
  frit_executable_free(executable);
  frit_computation_free(computation);
  return tool_report(error);
}

int main(void) { return !(write_equations() && write_arrays() && write_executable()); }
