/* What the text and the Graphviz printers share: names for everything, and the parts of a node. */
#ifndef FRIT_IR_PRINT_PRINTER_H
#define FRIT_IR_PRINT_PRINTER_H

#include "ir/print/literal.h"
#include "ir/program.h"

/* A value goes by its parameter's name where that is a word of its own, and otherwise by number. */
typedef struct value_name {
  const char *word;
  uint32_t number;
} value_name;

typedef struct printer {
  rt_text *text;
  bool has_origins; /* comments give names and callers' lines */
  bool brief;       /* long constants are cut short */
  rt_arena arena;
  ir_program program;
  const char **function_names; /* by position in the program; NULL for the functions' own names */
  value_name *value_names;     /* by id, in the current function; NULL for the ids themselves */
} printer;

/* Collects the program into `p`, and gives each function a name that no other has. Without memory,
 * these mark the text as failed and return false. */
bool printer_name_functions(printer *p, const ir_function *main_function);

/* Makes `function` the current one. Numbers do not depend on where its parameters were recorded. */
bool printer_name_values(printer *p, const ir_function *function);

const char *printer_function_name(const printer *p, const ir_function *function);

/* "%a, %b" */
void print_values(const printer *p, frit_ops values);

/* "%a: f32[2]" */
void print_parameter(const printer *p, const ir_value *parameter);

/* "%2, %3 = qr %a" */
void print_use(const printer *p, const ir_node *node);

/* `lead` and then "{axis = 0}", or "f32[2], i32[]". Each prints nothing if it has none to show. */
void print_attributes(const printer *p, const ir_node *node, const char *lead);
void print_result_types(const printer *p, const ir_node *node, const char *lead);

#endif
