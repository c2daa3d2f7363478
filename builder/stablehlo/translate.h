/* Recording a parsed module through the builder. A function is recorded once for each set of
 * argument shapes that it is called with, since those decide what its `?` extents are. */
#ifndef FRIT_BUILDER_STABLEHLO_TRANSLATE_H
#define FRIT_BUILDER_STABLEHLO_TRANSLATE_H

#include "builder/ops/compose.h"
#include "builder/stablehlo/rules.h"

#include <frit/signal.h>
#include <frit/stablehlo.h>

/* What is known of an integer before the run. */
typedef enum hlo_term_kind {
  HLO_UNKNOWN,
  HLO_KNOWN, /* it is `value` */
  /* The rest are steps in dividing `value` by `divisor`; see rounding.c. */
  HLO_QUOTIENT,
  HLO_QUOTIENT_LESS_1,
  HLO_REMAINDER,
  HLO_REMAINDER_WRAPPED, /* plus the divisor */
  HLO_SIGN,
  HLO_NOT_POSITIVE,
  HLO_INEXACT,
  HLO_ROUNDED_UP
} hlo_term_kind;

typedef struct hlo_term {
  hlo_term_kind kind;
  ir_extent value;
  int64_t divisor;
} hlo_term;

static inline hlo_term hlo_known(ir_extent value) {
  return ir_extent_is_valid(value) ? (hlo_term){HLO_KNOWN, value, 0} : (hlo_term){0};
}

static inline bool hlo_is_number(hlo_term term) {
  return term.kind == HLO_KNOWN && !ir_is_runtime(term.value);
}

/* What a slot holds. `terms` has one for each element of a small integer array, or is NULL. The op
 * is recorded all the same, and is dropped later if it only served to spell a shape. */
typedef struct hlo_value {
  frit_op op;
  const hlo_term *terms;
  const hlo_dense *constant;
  const hlo_op *source;
} hlo_value;

/* A `?` in the entry's arguments. Those found to be equal form a tree, whose root names them. */
typedef struct hlo_unknown {
  size_t parent;
  const char *name; /* the program's own, once it is found */
  ir_extent extent;
  bool is_measured; /* by get_dimension_size, whose result has 32 bits */
} hlo_unknown;

typedef struct hlo_reader {
  hlo_module *module;
  frit_stablehlo_test *test; /* NULL unless one is being read */
  RT_VECTOR(frit_builder *) open_builders;
  RT_VECTOR(ir_function *) built;
  rt_table instances;
  size_t op_count;
  RT_VECTOR(hlo_unknown) unknowns;
  bool has_learnt; /* something about the unknowns, so the module must be recorded afresh */
} hlo_reader;

/* The recording of one region, and of the op in it that is being translated. */
struct hlo_frame {
  hlo_reader *reader;
  rt_arena *arena;
  const hlo_function *function;
  hlo_value *values; /* by slot */
  frit_builder *builder;
  int depth;
  bool is_entry; /* it records straight into the entry's builder */

  const hlo_op *op;
  const hlo_rule *rule; /* for a custom call, that of its target */
  frit_ops operands;
  uint32_t given; /* results so far */
};

/* translate.c */

/* A frame that records into the same builder. */
hlo_frame hlo_nested(const hlo_frame *outer);
/* A frame with a builder of its own. `outer` needs only its reader, if there is no op around. */
hlo_frame hlo_open(const hlo_frame *outer, const char *name);
/* Builds the frame's function, which lives as long as the reader. */
const ir_function *hlo_close(hlo_frame *f, frit_ops results);
/* Gives a new frame the slots of `function`. */
void hlo_enter_function(hlo_frame *f, const hlo_function *function);
/* Translates a region whose arguments are set, and gives what it returns. */
frit_ops hlo_run(hlo_frame *f, const hlo_region *region);
/* Translates the current op by `rule`. */
void hlo_apply(hlo_frame *f, const hlo_rule *rule);

/* Fails at the current op. */
_Noreturn void hlo_reject(const hlo_frame *f, frit_code code, const char *format, ...)
    RT_PRINTF(3, 4);
/* Fails if the builder has. Until then, every op has its true shape. */
void hlo_check_builder(const hlo_frame *f);
/* Whether `actual` is `declared` with some extent for each `?`. */
bool hlo_shape_fits(ir_shape actual, ir_shape declared);

/* Sets the current op's next result. */
hlo_value *hlo_give(hlo_frame *f, frit_op result);
void hlo_give_all(hlo_frame *f, const frit_op *results, size_t count);
/* The declared shape of a result of the current op. */
ir_shape hlo_declared(const hlo_frame *f, size_t result);

static inline frit_op hlo_operand(const hlo_frame *f, size_t i) { return f->operands.items[i]; }
static inline hlo_value *hlo_input(const hlo_frame *f, const hlo_op *op, size_t i) {
  return &f->values[op->operands.items[i]];
}
/* For ops that take any number: fails unless there are at least `count` operands. */
void hlo_need_operands(const hlo_frame *f, size_t count);

/* options.c: the current op's attributes, by any of their '|'-separated names. */

const hlo_attr *hlo_option(const hlo_frame *f, const char *names);
int64_t hlo_int(const hlo_frame *f, const char *names);
int64_t hlo_int_or(const hlo_frame *f, const char *names, int64_t otherwise);
/* Whether an attribute is there, with no value or a true one. */
bool hlo_flag(const hlo_frame *f, const char *names);
double hlo_float(const hlo_frame *f, const char *names);
double hlo_float_or(const hlo_frame *f, const char *names, double otherwise);
hlo_span hlo_text(const hlo_frame *f, const char *names);
/* The position of an enumerator among `choices`, which end with NULL. */
int hlo_choice(const hlo_frame *f, const char *names, const char *const *choices);
/* Every integer in `attr` in order, however it nests; none if it is NULL. */
frit_dims hlo_attr_ints(const hlo_frame *f, const hlo_attr *attr);
frit_dims hlo_ints(const hlo_frame *f, const char *names);
/* hlo_int and hlo_ints for axes and extents, to which frit gives a meaning if they are negative. */
int64_t hlo_axis(const hlo_frame *f, const char *names);
frit_dims hlo_axes(const hlo_frame *f, const char *names);
/* The first and the second of each pair. */
void hlo_unzip(const hlo_frame *f, frit_dims pairs, frit_dims *firsts, frit_dims *seconds);

/* terms.c */

/* The terms of a constant, or NULL if it could not be part of a shape. */
const hlo_term *hlo_constant_terms(const hlo_frame *f, const hlo_dense *constant);
/* hlo_give for a result that is one primitive on the op's operands, with what is known of it. */
void hlo_give_evaluated(hlo_frame *f, frit_op result);
bool hlo_same_terms(const hlo_term *a, const hlo_term *b, ir_shape shape);
/* Whether every element of a value has a term that is known. */
bool hlo_is_known(const hlo_value *value);
/* The elements of a value, which must be known: as sizes, as offsets that may be negative, or as
 * plain numbers. */
ir_extents hlo_extents(const hlo_frame *f, const hlo_value *value);
ir_extents hlo_offsets(const hlo_frame *f, const hlo_value *value);
frit_dims hlo_numbers(const hlo_frame *f, const hlo_value *value);

/* rounding.c */

/* The step of a division that an op on these three terms is, if it is one. */
hlo_term hlo_follow_rounding(ir_opcode code, const hlo_term *x);
/* A quotient or remainder as a known term, if its dividend cannot be negative. */
hlo_term hlo_settled(hlo_term term);

/* control.c */

/* A region of the current op, as a function of its own scalars and then of hlo_captured. */
const ir_function *hlo_scalar_body(hlo_frame *f, size_t region);
/* The values from outside that the current op's regions need as extra operands. */
frit_ops hlo_captured(const hlo_frame *f);
/* The function of scalars that the current op, a custom call, names. */
const ir_function *hlo_called_body(hlo_frame *f);
/* Checks the values that the current op passes to a region, and sets its arguments to them. */
void hlo_set_arguments(hlo_frame *inner, const hlo_region *region, const hlo_value *arguments,
                       size_t count);
/* The rule for `prefix` and `name` joined, or NULL. */
const hlo_rule *hlo_rule_for(const hlo_frame *f, const char *prefix, hlo_span name);
/* hlo_run for the body of a function, during which it may not be called. */
frit_ops hlo_run_function(hlo_frame *f, hlo_function *function);

/* elementwise.c */

/* StableHLO's convert. */
frit_op hlo_converted(frit_op x, frit_type type);

/* arrays.c */

/* Records a constant in the frame's builder. */
hlo_value hlo_constant(const hlo_frame *f, const hlo_dense *constant);
/* The current op's dimension numbers, for a gather or a scatter. */
frit_index_axes hlo_index_axes(const hlo_frame *f);

/* folds.c */

/* `x` as a body's `type`, if the specification lets it be promoted: to one of its own kind that is
 * at least as wide. Otherwise `x`, which the op that it is given to then refuses. */
frit_op hlo_promoted(frit_op x, frit_type type);
/* The current op's window, for a reduction or a convolution. */
frit_window hlo_window(const hlo_frame *f);

/* argmax.c */

/* `body`, or frit's own if it is that of JAX's argmax or argmin. */
const ir_function *hlo_commutative(const hlo_frame *f, const ir_function *body);

/* dimensions.c */

enum { HLO_MAX_UNKNOWNS = 4096 };
/* The variant of a rule whose last operand is its result's shape. */
enum { HLO_SHAPE_LAST = 1 };

/* The shape of an argument of the entry, with a run-time dimension for each `?`. `next` counts the
 * unknowns so far. */
ir_shape hlo_bind_unknowns(const hlo_frame *f, size_t argument, ir_shape declared, size_t *next);
/* Makes the entry fail, before all else, on a dimension that is measured and needs over 32 bits. */
void hlo_assert_sizes_fit(const hlo_frame *f);
/* Learns JAX's names for dimensions from the current op, a call to `callee`. */
void hlo_learn_names(const hlo_frame *f, const hlo_function *callee);
/* `x` with `dims` in place of those of its own that only the run can tell from them. The program
 * may know more of the sizes than frit does, and so write as one two extents that frit keeps apart.
 */
frit_op hlo_conformed(frit_op x, ir_extents dims);

/* The dims of a result of the current op: as declared, or else as its shape operand says. */
ir_extents hlo_result_dims(const hlo_frame *f, size_t result);

/* test.c */

/* A new parameter of the test, to be given `constant`. */
frit_op hlo_feed(const hlo_frame *f, const hlo_dense *constant);

#endif
