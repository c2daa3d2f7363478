/* frit dump and frit compile: the commands that translate a program without running it. */
#include "call.h"

#include <frit/builder.h>
#include <frit/inspect.h>
#include <stdlib.h>

/* False after any failure, which it either reports or leaves in `error`. */
typedef bool translate_fn(const tool_options *options, const frit_computation *computation,
                          const frit_options *chosen, frit_error **error);

static tool_status translate(const tool_options *options, translate_fn *write) {
  program p;
  frit_computation *computation = program_open(&p, options) ? program_build(&p) : NULL;
  program_close(&p);
  if (!computation) return TOOL_FAILURE;
  frit_options *chosen = tool_compile_options(options);
  frit_error *error = NULL;
  bool is_written = write(options, computation, chosen, &error);
  frit_options_free(chosen);
  frit_computation_free(computation);
  return tool_report(error) && is_written ? TOOL_SUCCESS : TOOL_FAILURE;
}

static char *dump_sized(const tool_options *options, const frit_computation *computation,
                        const frit_options *chosen, frit_error **error) {
  frit_dims dimensions = frit_computation_dimensions(computation);
  int64_t *sizes = call_given_sizes(options, dimensions);
  char *text =
      sizes ? frit_dump_sized(computation, chosen, (frit_dims){sizes, dimensions.count}, error)
            : NULL;
  free(sizes);
  return text;
}

static bool write_dump(const tool_options *options, const frit_computation *computation,
                       const frit_options *chosen, frit_error **error) {
  char *text =
      options->size_count
          ? dump_sized(options, computation, chosen, error)
          : (options->dot ? frit_dump_dot : frit_dump)(computation, chosen, options->stage, error);
  if (!text) return false;
  fputs(text, stdout);
  frit_text_free(text);
  return true;
}

static bool write_object(const tool_options *options, const frit_computation *computation,
                         const frit_options *chosen, frit_error **error) {
  return frit_compile_ahead(computation, chosen, options->output, error);
}

tool_status command_dump(const tool_options *options) { return translate(options, write_dump); }

tool_status command_compile(const tool_options *options) {
  return translate(options, write_object);
}
