/* Finding an op's rule, and the ops that are refused for a reason. */
#include "builder/stablehlo/rules.h"

#define REFUSED(op, why) {.name = "stablehlo." op, .form = HLO_FORM_REFUSED, .reason = (why)}

static const char no_feeds[] = "frit reaches the host by custom calls alone";
static const char no_quantised[] = "frit has no quantised types";

static const hlo_rule refusals[] = {
    REFUSED("infeed", no_feeds),
    REFUSED("outfeed", no_feeds),
    REFUSED("recv", no_feeds),
    REFUSED("send", no_feeds),
    REFUSED("uniform_dequantize", no_quantised),
    REFUSED("uniform_quantize", no_quantised),
    REFUSED("rng", "its state is hidden, and frit's ops are pure; use rng_bit_generator"),
    {0},
};

typedef struct entry {
  hlo_span name;
  const hlo_rule *rule;
} entry;

static void index_rules(hlo_module *module) {
  static const hlo_rule *const lists[] = {hlo_elementwise_rules,
                                          hlo_array_rules,
                                          hlo_fold_rules,
                                          hlo_control_rules,
                                          hlo_product_rules,
                                          hlo_matrix_rules,
                                          hlo_dimension_rules,
                                          hlo_collective_rules,
                                          hlo_check_rules,
                                          hlo_custom_rules,
                                          refusals};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    for (const hlo_rule *rule = lists[i]; rule->name; rule++) {
      entry *added = RT_NEW(&module->arena, entry, 1);
      *added = (entry){hlo_span_of(rule->name), rule};
      hlo_table_add(&module->rules, &module->arena, &added->name);
    }
}

const hlo_rule *hlo_find_rule(hlo_module *module, hlo_span name) {
  if (!module->rules.count) index_rules(module);
  const entry *found = hlo_table_find(&module->rules, name);
  return found ? found->rule : NULL;
}
