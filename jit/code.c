/* Making an executable from object code. */
#include "jit/code.h"

#include "ir/extent/formula.h"
#include "runtime/clock.h"

static void release_code(rt_owner *owner) {
  jit_code *code = (jit_code *)owner;
  jit_unlink(&code->image);
  ir_release(code->source);
}

static bool own(rt_arena *arena, rt_bytes *bytes) {
  bytes->data = rt_arena_copy(arena, bytes->data, bytes->size, 1);
  return bytes->data;
}

static bool attach_code(frit_executable *executable, const jit_archive *archive,
                        const ir_function *source, frit_error **error) {
  rt_arena *arena = &executable->arena;
  jit_code *code = RT_NEW(arena, jit_code, 1);
  if (!code) return rt_fail_memory(error);
  *code = (jit_code){.owner = {release_code}, .archive = *archive, .source = ir_retain(source)};
  executable->owner = &code->owner;
  jit_archive *kept = &code->archive;
  kept->producer = jit_producer();
  if (source) kept->program = (rt_bytes){0};
  if (!own(arena, &kept->settings) || !own(arena, &kept->program) ||
      !own(arena, &kept->signature) || !own(arena, &kept->object))
    return rt_fail_memory(error);
  double start = rt_seconds();
  if (!jit_link(&code->image, kept->object, executable->signature.name, error)) return false;
  code->seconds[FRIT_PHASE_LINK] = rt_seconds() - start;
  executable->run = code->image.run;
  executable->scratch = code->image.scratch;
  return true;
}

static int64_t intern_dimension(rt_operation operation, const char *name, int64_t left,
                                int64_t right) {
  ir_extent extent =
      name ? ir_dimension(name)
           : ir_intern(operation, ir_extent_from_api(left), ir_extent_from_api(right));
  return ir_extent_is_valid(extent) ? ir_extent_to_api(extent) : 0;
}

frit_executable *jit_open(const jit_archive *archive, const ir_function *source,
                          const frit_options *options, frit_error **error) {
  frit_executable *executable =
      rt_executable_new(archive->signature, intern_dimension, options, error);
  if (!executable || attach_code(executable, archive, source, error)) return executable;
  frit_executable_free(executable);
  return NULL;
}

const char *frit_phase_name(frit_phase phase) {
  static const char *const names[JIT_PHASE_COUNT] = {"optimize", "plan",    "emit",
                                                     "passes",   "codegen", "link"};
  return (size_t)phase < COUNT_OF(names) ? names[phase] : NULL;
}

double frit_executable_phase_seconds(const frit_executable *executable, frit_phase phase) {
  const jit_code *code = jit_code_of(executable);
  return code && frit_phase_name(phase) ? code->seconds[phase] : 0;
}
