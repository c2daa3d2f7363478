/* What the commands of the frit tool share. The tool uses the public API alone. */
#ifndef FRIT_TOOLS_TOOL_H
#define FRIT_TOOLS_TOOL_H

#include <frit/compile.h>

typedef enum tool_status { TOOL_SUCCESS, TOOL_FAILURE, TOOL_USAGE } tool_status;

/* --size or --typical NAME=N */
typedef struct tool_size {
  const char *name;
  int64_t size;
} tool_size;

/* The command line. What was not given is zero. */
typedef struct tool_options {
  char *const *files; /* at least one */
  size_t file_count;
  tool_size *sizes, *typical;
  size_t size_count, typical_count;
  const char *output, *cpu, *device;
  frit_stage stage;
  int threads;
  bool no_fuse, fast_math, dot, json, fused_only, grad, profile, check_nans;
  int64_t grad_result; /* FRIT_ONLY_RESULT if not given */
} tool_options;

/* What the command line says about compiling, for frit_options_free. */
frit_options *tool_compile_options(const tool_options *options);

frit_executable *tool_compile(const tool_options *options, const frit_computation *computation,
                              frit_error **error);

/* Prints "frit: MESSAGE" as a line on standard error, and returns false. */
__attribute__((format(printf, 1, 2))) bool tool_fail(const char *format, ...);

/* Reports and frees the error, if there is one. True if there is none. */
bool tool_report(frit_error *error);

/* Returns `allocation`, or exits the tool if it is NULL. The functions below never fail either. */
void *tool_require(void *allocation);

/* Zeroed memory for free(), aligned to a cache line. */
void *tool_allocate(size_t count, size_t size);

/* Text for free(). Appending takes over `text`. */
__attribute__((format(printf, 1, 2))) char *tool_format(const char *format, ...);
__attribute__((format(printf, 2, 3))) char *tool_append(char *text, const char *format, ...);

tool_status command_dump(const tool_options *options);
tool_status command_run(const tool_options *options);
tool_status command_bench(const tool_options *options);
tool_status command_check(const tool_options *options);
tool_status command_compile(const tool_options *options);

#endif
