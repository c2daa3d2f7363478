/* Functions as frit's text and as Graphviz. */
#ifndef FRIT_IR_PRINT_H
#define FRIT_IR_PRINT_H

#include "ir/ir.h"

/* The whole program: every function that `function` refers to, then `function`. */
void ir_print(rt_text *text, const ir_function *function);
/* The same, with a comment for each op that has a name or a caller's line. */
void ir_print_with_origins(rt_text *text, const ir_function *function);
void ir_print_dot(rt_text *text, const ir_function *function);

/* One node, with no indent or newline, for dumps and messages. Values are named `%id`, and a long
 * constant is cut short. */
void ir_print_node(rt_text *text, const ir_node *node);

/* That comment, or nothing. */
void ir_print_origin(rt_text *text, const ir_node *node);

/* Any bytes, escaped to stand inside a quoted Graphviz label. */
void ir_print_dot_escaped(rt_text *text, const char *string);

#endif
