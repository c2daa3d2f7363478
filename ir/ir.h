/* The SSA form. A function is a list of nodes, each after its operands, and is closed: it reaches
 * other functions only through attributes. It only grows while it is recorded, is immutable once
 * finished, and is shared by reference count. Passes write a new function. */
#ifndef FRIT_IR_IR_H
#define FRIT_IR_IR_H

#include "ir/op.h"
#include "runtime/error.h"
#include "runtime/table.h"
#include "runtime/text.h"

enum {
  IR_MAX_NODES = 1 << 21, /* in one function, also after inlining */
  IR_MAX_NESTING = 128,   /* of computations within computations, as their author counts them */
  /* Of functions within functions, expansions included; code may recurse this deep. A `for` puts
   * two functions around its body, and composites without a body nest a few deep. */
  IR_MAX_DEPTH = 3 * IR_MAX_NESTING + 32
};

/* Where an op came from: a place in a text, or with column 0, a line of the program that recorded
 * it. `file` is NULL if that is not known, and `name` if nobody named the op. */
typedef struct ir_location {
  const char *file;
  uint32_t line, column;
  const char *name;
} ir_location;

/* What a node does besides giving its results, in the code that it runs too. Such a node is kept
 * though nothing uses it. Calls of the host stay in order with every other effect. */
typedef enum ir_effect { IR_ASSERTS = 1, IR_CALLS_HOST = 2 } ir_effect;

/* What an op, `who`, needs of the run-time dimensions. It is checked before a run starts. */
typedef struct ir_condition {
  ir_extent lesser, greater;
  bool is_equality; /* and not just lesser <= greater */
  const char *who;
  ir_location location;
} ir_condition;

typedef struct frit_node ir_node;

typedef struct frit_value {
  ir_node *node;
  uint32_t id; /* dense within the function, for side tables */
  ir_shape shape;
} ir_value;

struct frit_node {
  ir_function *function;
  const ir_op *op;
  const ir_attrs *attrs; /* never NULL; within a function, equal attributes are the same pointer */
  frit_ops operands;
  ir_value *results; /* if there are none, a blank one that belongs to no table */
  uint32_t result_count;
  uint32_t id; /* the position in the function */
  unsigned effects;
  bool is_sealed; /* it was recorded in a block of a builder that has ended, and may not be used */
  ir_location location;
};

struct frit_computation {
  atomic_size_t references;
  rt_arena arena;
  const char *name;
  RT_VECTOR(ir_node *) nodes;
  RT_VECTOR(ir_value *) parameters;
  frit_ops results;
  uint32_t value_count;
  unsigned effects; /* of all its nodes */
  uint32_t depth;   /* 0 when it refers to no function */
  uint32_t nesting; /* the same, but for the expansions of composites */
  /* The run-time dimensions, callees' too, in order of appearance. ir_extract puts the parameters
   * first, so in a built computation this is the order in which they name them. */
  RT_VECTOR(ir_extent) dimensions;
  RT_VECTOR(ir_condition) conditions; /* callees' too */

  /* Recording */
  frit_error *error;                 /* the first failure, after which nothing more is recorded */
  ir_location location;              /* given to new nodes and to errors; see ir_locate */
  const char *last_file, *last_name; /* copies that locations share */
  const char
      *context; /* the composite being expanded, which errors then name instead of its part */
  frit_builder *builder;
  ir_node poison_node;
  ir_value poison; /* an f32 scalar that stands for every result after a failure */

  rt_table attrs;
  RT_VECTOR(const ir_function *) callees;
  RT_VECTOR(const ir_blob *) blobs;
};

/* NULL when out of memory. */
ir_function *ir_function_new(const char *name);
ir_function *ir_retain(const ir_function *function);
void ir_release(const ir_function *function);

/* location.c. Sets the location of what is recorded next. Its strings are copied. */
void ir_locate(ir_function *function, ir_location location);
/* That location, or for a builder that has none, the one given to this thread's ir_set_caller. */
ir_location ir_here(ir_function *function);
/* Returns the one before. The file's name is borrowed. */
ir_location ir_set_caller(ir_location caller);
/* "file:line:column: ", or as much of it as is known. */
void ir_print_place(rt_text *text, ir_location location);

/* Records the function's first error as "file:line:column: who: message", and returns false.
 * `who` may be NULL. */
bool ir_fail(ir_function *function, frit_code code, const char *who, const char *format, ...)
    RT_PRINTF(4, 5);

/* Checks an op, infers its shapes and appends it, copying what it is given. `attrs` may be NULL.
 * Returns NULL if this or anything earlier failed. */
ir_node *ir_append(ir_function *function, const ir_op *op, frit_ops operands,
                   const ir_attrs *attrs);

/* The first of ir_append's checks: that operands and attributes are safe to look at. */
bool ir_check_inputs(ir_function *function, const ir_op *op, frit_ops operands,
                     const ir_attrs *attrs);

/* One of those: that each is a formula that frit made, or a number. `what` names the list. */
bool ir_check_extents(ir_function *function, const char *who, const char *what, ir_extents list,
                      bool may_be_negative);

/* conditions.c. Notes that lesser <= greater, or that they are equal, must hold. False if it never
 * can, which is for the caller to report, or after a failure. */
bool ir_require(ir_function *function, const char *who, ir_extent lesser, ir_extent greater,
                bool is_equality);
bool ir_note_condition(ir_function *function, ir_condition added);
/* False when out of memory. */
bool ir_note_dimensions(ir_function *function, ir_extent extent);
/* The failure for an IR_NO_EXTENT. */
bool ir_fail_formula(ir_function *function, const char *who);
void ir_print_condition(rt_text *text, ir_condition condition);
/* `sizes` has one for each of the function's dimensions. */
bool ir_check_conditions(const ir_function *function, const int64_t *sizes, frit_error **error);

/* ir_append for a primitive, giving its first result or the poison. */
ir_value *ir_emit(ir_function *function, ir_opcode code, frit_ops operands, const ir_attrs *attrs);

ir_value *ir_parameter(ir_function *function, const char *name, ir_shape shape);

/* Stands for a value while a builder records a block. It is a parameter that the function does not
 * list, so nothing that is built may depend on it. */
ir_value *ir_placeholder(ir_function *function, ir_shape shape);

/* An array that holds one element everywhere. */
ir_value *ir_splat(ir_function *function, frit_type type, ir_extents dims, const void *element);

/* Sets the results and returns the function. After any failure it reports that, releases the
 * function and returns NULL. `function` may be NULL, for out of memory. */
ir_function *ir_finish(ir_function *function, frit_ops results, frit_error **error);

/* Appends a copy of `node`. `map`, indexed by the ids of its function's values, supplies the
 * operands and receives the results. */
void ir_copy_node(ir_function *function, const ir_node *node, ir_value **map);

/* For each node of `function`, whether `results` depend on it. NULL when out of memory. */
bool *ir_live_nodes(const ir_function *function, frit_ops results, rt_arena *arena);

/* A finished copy of `function` with the given results, every parameter and effect, and no dead
 * node. */
ir_function *ir_extract(const ir_function *function, frit_ops results, frit_error **error);

static inline ir_opcode ir_code(const ir_value *value) { return value->node->op->code; }
static inline int ir_rank(const ir_value *value) { return (int)value->shape.dims.count; }
static inline size_t ir_result_index(const ir_value *value) {
  return (size_t)(value - value->node->results);
}
static inline ir_value *ir_operand(const ir_node *node, size_t i) {
  return node->operands.items[i];
}
static inline frit_ops ir_parameters(const ir_function *function) {
  return (frit_ops){function->parameters.items, function->parameters.count};
}

static inline ir_extents ir_dimensions(const ir_function *function) {
  return (ir_extents){function->dimensions.items, function->dimensions.count};
}

/* The extent of an axis. A negative axis counts from the end. */
static inline ir_extent ir_extent_of(const ir_value *value, int64_t axis) {
  return value->shape.dims.items[axis < 0 ? axis + ir_rank(value) : axis];
}
/* The size of an axis that shape inference or an earlier test has found to be fixed. */
static inline int64_t ir_fixed_size_of(const ir_value *value, int64_t axis) {
  return ir_fixed_size(ir_extent_of(value, axis));
}

#endif
