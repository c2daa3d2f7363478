/* Ahead-of-time output: the JIT's object code, with a frit_object as its only symbol. */
#include "jit/file.h"
#include "jit/header.h"
#include "jit/pipeline.h"

#include <llvm-c/Core.h>
#include <string.h>

static bool check_name(const char *name, frit_error **error) {
  static const char letters[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  if (!*name || (*name >= '0' && *name <= '9') || name[strspn(name, letters)])
    return rt_fail(error, FRIT_ERROR_ARGUMENT,
                   "the output's name prefixes its symbols, so it must be a C identifier, "
                   "got \"%s\"",
                   name);
  bool reserved = strncmp(name, "frit", 4) == 0 && (!name[4] || name[4] == '_');
  return !reserved ||
         rt_fail(error, FRIT_ERROR_ARGUMENT, "the name \"%s\" is the library's own", name);
}

static LLVMValueRef add_constant(const jit_job *job, const char *name, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobal(job->units->module, LLVMTypeOf(value), name);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  return global;
}

static LLVMValueRef hidden(LLVMValueRef global) {
  LLVMSetLinkage(global, LLVMInternalLinkage);
  return global;
}

static void define_object(const jit_job *job, const char *symbol) {
  rt_bytes signature = rt_bytes_of(&job->encoded_signature);
  LLVMTypeRef word = LLVMInt64TypeInContext(job->units->context);
  LLVMValueRef bytes =
      LLVMConstStringInContext2(job->units->context, signature.data, signature.size, true);
  bool is_new = rt_signature_is_extended(&job->signature) || job->options->code.profiles;
  unsigned version = is_new ? RT_LATEST_ABI_VERSION : RT_ABI_VERSION;
  LLVMValueRef fields[] = {LLVMConstInt(word, version, false),
                           hidden(LLVMGetNamedFunction(job->units->module, JIT_SYMBOL "_run")),
                           hidden(LLVMGetNamedFunction(job->units->module, JIT_SYMBOL "_scratch")),
                           hidden(add_constant(job, JIT_SYMBOL "_signature", bytes)),
                           LLVMConstInt(word, signature.size, false)};
  add_constant(job, symbol,
               LLVMConstStructInContext(job->units->context, fields, COUNT_OF(fields), false));
}

/* Debuggers and profilers need these to find a kernel's caller. The JIT goes without, to
 * compile sooner. */
static void add_unwind_tables(const jit_job *job) {
  enum { AT_EVERY_INSTRUCTION = 2 }; /* uwtable(async) */
  unsigned kind = LLVMGetEnumAttributeKindForName("uwtable", strlen("uwtable"));
  LLVMAttributeRef tables =
      LLVMCreateEnumAttribute(job->units->context, kind, AT_EVERY_INSTRUCTION);
  for (LLVMValueRef f = LLVMGetFirstFunction(job->units->module); f; f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f)) LLVMAddAttributeAtIndex(f, LLVMAttributeFunctionIndex, tables);
}

static const char *joined(jit_job *job, const char *stem, const char *suffix) {
  char *text = RT_NEW(&job->arena, char, strlen(stem) + strlen(suffix) + 1);
  if (text) stpcpy(stpcpy(text, stem), suffix);
  return text;
}

static bool write_output(jit_job *job, const char *path) {
  if (!path) return rt_fail(job->error, FRIT_ERROR_ARGUMENT, "the path is NULL");
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *symbol = joined(job, name, "_object");
  jit_file files[] = {{.path = joined(job, path, ".o")}, {.path = joined(job, path, ".h")}};
  if (!symbol || !files[0].path || !files[1].path) return rt_fail_memory(job->error);
  if (!check_name(name, job->error) || !jit_lower(job, FRIT_STAGE_LLVM) ||
      !jit_generate_ptx(job, true) || !jit_describe(job))
    return false;
  define_object(job, symbol);
  add_unwind_tables(job);
  if (!jit_generate(job, LLVMObjectFile)) return false;
  rt_text header = {0};
  jit_print_header(&header, &job->signature, name);
  files[0].contents = jit_output(job, 0);
  files[1].contents = rt_bytes_of(&header);
  bool written = header.failed ? rt_fail_memory(job->error)
                               : jit_write_files(files, COUNT_OF(files), job->error);
  rt_release(header.bytes);
  return written;
}

bool frit_compile_ahead(const frit_computation *computation, const frit_options *options,
                        const char *path, frit_error **error) {
  jit_job job;
  bool written = jit_begin(&job, computation, options, error) && write_output(&job, path);
  jit_end(&job);
  return written;
}
