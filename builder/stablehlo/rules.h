/* What the reader knows about each op: how it is written, and how it is recorded. */
#ifndef FRIT_BUILDER_STABLEHLO_RULES_H
#define FRIT_BUILDER_STABLEHLO_RULES_H

#include "builder/stablehlo/syntax.h"

typedef enum hlo_form {
  HLO_FORM_PLAIN,
  HLO_FORM_RETURN,
  HLO_FORM_CONSTANT,
  HLO_FORM_SLICE,
  HLO_FORM_MEMBER,
  HLO_FORM_REDUCE,
  HLO_FORM_WHILE,
  HLO_FORM_SCAN,
  HLO_FORM_SHARDED,
  HLO_FORM_REFUSED
} hlo_form;

typedef struct hlo_frame hlo_frame;

enum { HLO_ANY_COUNT = -1 };

typedef struct hlo_rule {
  const char *name; /* "@target" for a custom call */
  void (*translate)(hlo_frame *f);
  int operands, regions; /* how many it must have */
  hlo_form form;
  bool reads_sizes; /* from operands, whose values must then be known even if no shape has a `?` */
  union {
    frit_op (*unary)(frit_op);
    frit_op (*binary)(frit_op, frit_op);
    int variant;
    const char *reason; /* for refusing it */
  };
} hlo_rule;

#define HLO_RULE(op, function, ...) {.name = (op), .translate = (function), .operands = __VA_ARGS__}

/* Each file of rules lists its own, ending with a rule that has no name. */
extern const hlo_rule hlo_elementwise_rules[], hlo_array_rules[], hlo_fold_rules[],
    hlo_control_rules[], hlo_product_rules[], hlo_matrix_rules[], hlo_dimension_rules[],
    hlo_collective_rules[], hlo_check_rules[], hlo_custom_rules[];

/* NULL if there is none. */
const hlo_rule *hlo_find_rule(hlo_module *module, hlo_span name);

#endif
