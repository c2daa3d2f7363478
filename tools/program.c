/* Turns the files of a command line into an executable and its arguments. */
#include "program.h"

#include "file.h"
#include "npy.h"

#include <frit/builder.h>
#include <frit/stablehlo.h>
#include <frit/text.h>
#include <frit/transform.h>
#include <stdlib.h>
#include <string.h>

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && !strcasecmp(dot, extension);
}

/* The reader knows bytecode, and says how to export text instead. */
static bool is_stablehlo(const char *path) {
  return has_extension(path, ".mlir") || has_extension(path, ".mlirbc");
}

static bool read_array(const char *path, array *out) {
  size_t size;
  char *bytes = file_read(path, &size);
  if (!bytes) return false;
  char *problem = npy_decode(bytes, size, out);
  bool ok = !problem || tool_fail("%s: %s", path, problem);
  free(problem);
  free(bytes);
  return ok;
}

bool program_open(program *p, const tool_options *options) {
  const char *path = options->files[0];
  *p = (program){.options = options, .arg_count = options->file_count - 1};
  p->args = tool_allocate(p->arg_count, sizeof *p->args);
  if (!is_stablehlo(path) && !has_extension(path, ".frit"))
    return tool_fail("%s: a program's name must end in .frit or .mlir", path);
  p->text = file_read_program(path, &p->length);
  bool ok = p->text;
  for (size_t i = 0; ok && i < p->arg_count; i++)
    ok = read_array(options->files[i + 1], &p->args[i]);
  return ok;
}

void program_close(program *p) {
  for (size_t i = 0; i < p->arg_count; i++) free(p->args[i].data);
  free(p->args);
  free(p->text);
}

/* Keeps symbolic shapes where the program allows it, and else takes those of the arguments. */
static frit_computation *read_stablehlo(const program *p, const char *path, frit_error **error) {
  frit_computation *computation = frit_read_stablehlo(p->text, p->length, path, error);
  if (frit_error_code(*error) != FRIT_ERROR_UNSUPPORTED || !p->arg_count) return computation;
  frit_error_free(*error);
  *error = NULL;
  frit_shape *shapes = tool_allocate(p->arg_count, sizeof *shapes);
  for (size_t i = 0; i < p->arg_count; i++) shapes[i] = array_shape(&p->args[i]);
  computation =
      frit_read_stablehlo_specialized(p->text, p->length, path, shapes, p->arg_count, error);
  free(shapes);
  return computation;
}

/* Takes over `computation`. */
static frit_computation *differentiate(frit_computation *computation, const tool_options *options) {
  frit_error *error = NULL;
  frit_computation *derived =
      frit_value_and_grad(computation, options->grad_result, FRIT_SCALAR, &error);
  frit_computation_free(computation);
  tool_report(error);
  return derived;
}

frit_computation *program_build(const program *p) {
  const char *path = p->options->files[0];
  frit_error *error = NULL;
  frit_computation *computation = is_stablehlo(path) ? read_stablehlo(p, path, &error)
                                                     : frit_parse(p->text, p->length, path, &error);
  /* Without the tool's name in front, so that editors can follow "file:line:column". */
  if (error) fprintf(stderr, "%s\n", frit_error_message(error));
  frit_error_free(error);
  return computation && p->options->grad ? differentiate(computation, p->options) : computation;
}

frit_options *tool_compile_options(const tool_options *options) {
  frit_options *chosen = frit_options_new();
  frit_options_set_fusion(chosen, !options->no_fuse);
  frit_options_set_fast_math(chosen, options->fast_math);
  frit_options_set_cpu(chosen, options->cpu);
  frit_options_set_device(chosen, options->device);
  frit_options_set_threads(chosen, options->threads);
  frit_options_set_profiling(chosen, options->profile);
  frit_options_set_check_nans(chosen, options->check_nans);
  for (size_t i = 0; i < options->typical_count; i++)
    frit_options_set_typical_size(chosen, options->typical[i].name, options->typical[i].size);
  return chosen;
}

frit_executable *tool_compile(const tool_options *options, const frit_computation *computation,
                              frit_error **error) {
  frit_options *chosen = tool_compile_options(options);
  frit_executable *executable = frit_compile(computation, chosen, error);
  frit_options_free(chosen);
  return executable;
}

frit_executable *program_compile(const program *p, const tool_options *options) {
  frit_computation *computation = program_build(p);
  if (!computation) return NULL;
  frit_error *error = NULL;
  frit_executable *executable = tool_compile(options, computation, &error);
  frit_computation_free(computation);
  tool_report(error);
  return executable;
}
