/* Custom calls: those that frit knows become its own ops, and any other goes to the host. */
#include "builder/stablehlo/translate.h"

#include <frit/control.h>

/* The text of `backend_config`, or of the dictionary that XLA's FFI has in its place. */
static hlo_span config_of(const hlo_frame *f) {
  const hlo_attr *config = hlo_option(f, "mhlo.backend_config");
  if (!config) config = hlo_option(f, "backend_config");
  if (!config) return hlo_span_of("");
  return config->kind == HLO_TEXT ? config->text : config->source;
}

static const char *copy_of(const hlo_frame *f, hlo_span text) {
  return rt_arena_string(f->arena, text.start, text.length);
}

static void call_host(hlo_frame *f, hlo_span target) {
  size_t count = f->op->results.count;
  frit_op *models = RT_NEW(f->arena, frit_op, count), *results = RT_NEW(f->arena, frit_op, count);
  for (size_t i = 0; i < count; i++)
    models[i] = compose_full(f->builder, hlo_declared(f, i).type, hlo_result_dims(f, i), 0);
  ir_attrs attrs = {.name = copy_of(f, hlo_find_origin(f->reader->module, f->op->origin)),
                    .target = copy_of(f, target),
                    .config = copy_of(f, config_of(f)),
                    .count = (int64_t)count,
                    .effect = hlo_flag(f, "has_side_effect")};
  builder_record_n(f->builder, &ir_ops[OP_CUSTOM_CALL],
                   COMPOSE_JOIN(f->builder, f->operands, {models, count}), &attrs, results, count);
  hlo_give_all(f, results, count);
}

/* Takes "lapack_d", or the like for another library or type, off the front of a name. */
static bool take_typed_prefix(hlo_span *name, const char *library) {
  hlo_span rest = *name;
  if (!hlo_take_prefix(&rest, library) || !rest.length || !strchr("sdcz", *rest.start))
    return false;
  *name = (hlo_span){rest.start + 1, rest.length - 1};
  return true;
}

static const hlo_rule *rule_of_target(const hlo_frame *f, hlo_span name) {
  const hlo_rule *rule = hlo_rule_for(f, "@", name);
  if (rule) return rule;
  if (hlo_take_prefix(&name, "mhlo.")) return hlo_rule_for(f, "chlo.", name);
  if (take_typed_prefix(&name, "lapack_")) return hlo_rule_for(f, "@lapack_", name);
  return take_typed_prefix(&name, "blas_") ? hlo_rule_for(f, "@blas_", name) : NULL;
}

static void custom_call(hlo_frame *f) {
  hlo_span target = hlo_text(f, "call_target_name|first");
  const hlo_rule *rule = rule_of_target(f, target);
  /* Operands that only give the results' shapes come last. */
  size_t shape_count = hlo_ints(f, "indices_of_shape_operands").count;
  hlo_need_operands(f, shape_count);
  f->operands.count -= shape_count;
  if (rule)
    hlo_apply(f, rule);
  else
    call_host(f, target);
}

/* Effects run in the order of the text, so a token has nothing to say. It is an empty array. */
static void give_token(hlo_frame *f) {
  hlo_give(f, compose_full(f->builder, FRIT_BOOL, IR_EXTENTS(ir_fixed(0)), 0));
}

const hlo_rule hlo_custom_rules[] = {
    HLO_RULE("stablehlo.custom_call", custom_call, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.after_all", give_token, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.create_token", give_token, 0),
    {0},
};
