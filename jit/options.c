/* The setters that matter when compiling. */
#include "runtime/options.h"

#include "ir/extent.h"
#include "jit/target.h"

#include <frit/compile.h>

void frit_options_set_fusion(frit_options *options, bool fuse) {
  if (rt_options_writable(options)) options->code.unfused = !fuse;
}

void frit_options_set_fast_math(frit_options *options, bool fast) {
  if (rt_options_writable(options)) options->code.fast_math = fast;
}

void frit_options_set_cpu(frit_options *options, const char *cpu) {
  jit_target target;
  if (rt_options_writable(options) && jit_find_target(cpu, &target, &options->error))
    options->code.cpu = cpu ? target.name : NULL;
}

void frit_options_set_libdevice(frit_options *options, const char *path) {
  if (rt_options_writable(options)) options->libdevice = rt_options_string(options, path);
}

static void add_index(frit_options *options, rt_indices *list, size_t index) {
  if (!RT_PUSH(&options->arena, list, index)) rt_fail_memory(&options->error);
}

void frit_options_set_column_major_parameter(frit_options *options, size_t index) {
  if (rt_options_writable(options))
    add_index(options, &options->code.column_major_parameters, index);
}

void frit_options_set_column_major_result(frit_options *options, size_t index) {
  if (rt_options_writable(options)) add_index(options, &options->code.column_major_results, index);
}

static void add_strides(frit_options *options, rt_strides added) {
  if (!rt_options_writable(options)) return;
  frit_dims *bytes = &added.bytes;
  if (bytes->count > FRIT_MAX_RANK || (bytes->count && !bytes->items)) {
    rt_fail(&options->error, FRIT_ERROR_ARGUMENT, "strides must be a list of at most %d",
            FRIT_MAX_RANK);
    return;
  }
  bytes->items = rt_arena_copy(&options->arena, bytes->items, bytes->count, sizeof(int64_t));
  if (!bytes->items || !RT_PUSH(&options->arena, &options->code.strides, added))
    rt_fail_memory(&options->error);
}

void frit_options_set_parameter_strides(frit_options *options, size_t index, frit_dims strides) {
  add_strides(options, (rt_strides){false, index, strides});
}

void frit_options_set_result_strides(frit_options *options, size_t index, frit_dims strides) {
  add_strides(options, (rt_strides){true, index, strides});
}

void frit_options_set_profiling(frit_options *options, bool profile) {
  if (rt_options_writable(options)) options->code.profiles = profile;
}

void frit_options_set_check_nans(frit_options *options, bool check) {
  if (rt_options_writable(options)) options->code.checks_nans = check;
}

void frit_options_set_in_place(frit_options *options, size_t parameter, size_t result) {
  if (rt_options_writable(options)) add_index(options, &options->code.in_place, parameter);
  if (rt_options_writable(options)) add_index(options, &options->code.in_place, result);
}

void frit_options_set_typical_size(frit_options *options, const char *dimension, int64_t size) {
  if (!rt_options_writable(options)) return;
  rt_typical_size typical = {rt_options_string(options, dimension), size};
  if (!dimension || size < 1 || size > IR_MAX_BYTES)
    rt_fail(&options->error, FRIT_ERROR_ARGUMENT,
            "a typical size needs a dimension's name, and must be from 1 to 2^48");
  else if (!RT_PUSH(&options->arena, &options->code.typical_sizes, typical))
    rt_fail_memory(&options->error);
}

void frit_options_set_cache_directory(frit_options *options, const char *directory) {
  if (!rt_options_writable(options)) return;
  options->cache_directory = rt_options_string(options, directory);
  if (directory && !*directory)
    rt_fail(&options->error, FRIT_ERROR_ARGUMENT, "the cache directory's name is empty");
}
