/* Writing the header. The user's names appear only in comments, so none can clash with a keyword,
 * a macro or each other. */
#include "jit/header.h"

#include <inttypes.h>
#include <string.h>

/* Escapes all that could end the comment, start another, or join lines. */
static void print_in_comment(rt_text *text, const char *string) {
  for (const char *c = string; *c; c++) {
    bool plain = *c >= ' ' && *c <= '~' && !strchr("*\\?", *c);
    if (plain)
      rt_text_append(text, c, 1);
    else
      rt_print(text, "\\x%02x", (unsigned char)*c);
  }
}

static void document_ports(rt_text *text, const rt_signature *signature, rt_ports ports,
                           const char *kind) {
  for (size_t i = 0; i < ports.count; i++) {
    const rt_port *port = &ports.items[i];
    rt_text line = {0};
    rt_print(&line, "%s%zu: %s%s", kind, i, port->name, *port->name ? ", " : "");
    rt_print_shape(&line, signature, port->shape);
    if (!port->strides.count) rt_print(&line, ", %s-major", port->column_major ? "column" : "row");
    for (size_t d = 0; d < port->strides.count; d++) {
      int64_t stride = port->strides.items[d];
      rt_print(&line, "%s%s%" PRId64, d ? ", " : ", with strides in bytes of ",
               stride < 0 ? "size" : "",
               stride < 0 ? (int64_t)rt_row_of(signature, stride) : stride);
    }
    rt_print(text, "\n *   ");
    text->failed |= line.failed;
    if (!line.failed) print_in_comment(text, line.bytes);
    rt_release(line.bytes);
  }
}

static const char *c_type(frit_type type) {
  static const char *const names[] = {
      [FRIT_BOOL] = "bool",    [FRIT_I8] = "int8_t",     [FRIT_I16] = "int16_t",
      [FRIT_I32] = "int32_t",  [FRIT_I64] = "int64_t",   [FRIT_U8] = "uint8_t",
      [FRIT_U16] = "uint16_t", [FRIT_U32] = "uint32_t",  [FRIT_U64] = "uint64_t",
      [FRIT_F16] = "uint16_t", [FRIT_BF16] = "uint16_t", [FRIT_F32] = "float",
      [FRIT_F64] = "double",   [FRIT_C64] = "void",      [FRIT_C128] = "void"};
  return names[type];
}

static void print_load(rt_text *text, const rt_signature *signature, const char *name) {
  rt_print(text,
           "/* The executable, for %s_call or any function of frit/run.h. Free it with\n"
           " * frit_executable_free. `options` may be NULL. Fails on a CPU that lacks any of:\n"
           " *   ",
           name);
  rt_print_features(text, signature->features, "", " ");
  if (signature->architecture)
    rt_print(text, "\n * Its kernels need an NVIDIA GPU of sm_%d or later.",
             signature->architecture);
  if (signature->targets.count) rt_print(text, "\n * The code makes these custom calls:");
  for (size_t i = 0; i < signature->targets.count; i++) {
    rt_print(text, "\n *   ");
    print_in_comment(text, signature->targets.items[i]);
  }
  rt_print(text,
           " */\n"
           "static inline frit_executable *%s_load(const frit_options *options,\n"
           "    frit_error **error) {\n"
           "  return frit_load_object(&%s_object, options, error);\n"
           "}\n\n",
           name, name);
}

/* C has no empty arrays, so each list ends with a spare item. */
static void print_list(rt_text *text, const char *type, const char *kind, size_t count,
                       const char *spare) {
  rt_print(text, "  %s%ss[] = {", type, kind);
  for (size_t i = 0; i < count; i++) rt_print(text, "%s%zu, ", kind, i);
  rt_print(text, "%s};\n", spare);
}

static void print_call(rt_text *text, const rt_signature *signature, const char *name) {
  rt_ports args = signature->parameters, results = signature->results;
  size_t sizes = signature->dimensions.count;
  rt_print(text, "/* Runs it, from any number of threads at once.%s",
           signature->has_strides ? "" : " Arrays are dense.");
  for (size_t i = 0; i < sizes; i++) {
    rt_print(text, "\n *   size%zu: the dimension ", i);
    print_in_comment(text, signature->dimension_names.items[i]);
  }
  document_ports(text, signature, args, "arg");
  document_ports(text, signature, results, "result");
  rt_print(text, " */\nstatic inline bool %s_call(const frit_executable *executable,\n", name);
  for (size_t i = 0; i < sizes; i++) rt_print(text, "    int64_t size%zu,\n", i);
  for (size_t i = 0; i < args.count; i++)
    rt_print(text, "    const %s *arg%zu,\n", c_type(args.items[i].shape.type), i);
  for (size_t i = 0; i < results.count; i++)
    rt_print(text, "    %s *result%zu,\n", c_type(results.items[i].shape.type), i);
  rt_print(text, "    frit_error **error) {\n");
  print_list(text, "const int64_t ", "size", sizes, "0");
  print_list(text, "const void *const ", "arg", args.count, "NULL");
  print_list(text, "void *const ", "result", results.count, "NULL");
  rt_print(text,
           "  const frit_dims bound = {sizes, %zu};\n"
           "  return frit_run_sized(executable, bound, args, results, error);\n"
           "}\n\n",
           sizes);
}

void jit_print_header(rt_text *text, const rt_signature *signature, const char *name) {
  rt_print(text, "/* The computation ");
  print_in_comment(text, signature->name);
  rt_print(text,
           ", compiled by frit %s. Do not edit.\n"
           " * Link with %s.o and `pkg-config --libs frit-runtime`. */\n"
           "#ifndef FRIT_OBJECT_%s_H\n"
           "#define FRIT_OBJECT_%s_H\n\n"
           "#include <frit/run.h>\n\n"
           "FRIT_BEGIN_DECLS\n\n"
           "extern const frit_object %s_object;\n\n",
           frit_version(), name, name, name, name);
  print_load(text, signature, name);
  print_call(text, signature, name);
  rt_print(text, "FRIT_END_DECLS\n\n#endif\n");
}
