/* The public, read-only view of a computation. */
#include <frit/inspect.h>

#include "ir/infer.h"

#include <string.h>

static const ir_value *item(frit_ops values, size_t index) {
  return index < values.count ? values.items[index] : NULL;
}

static frit_shape shape_of(const ir_value *value) {
  return value ? ir_shape_to_api(value->shape) : (frit_shape){.type = FRIT_F32};
}

static frit_node_value source_of(const ir_value *value) {
  return value ? (frit_node_value){value->node, ir_result_index(value)} : (frit_node_value){0};
}

static frit_ops parameters(const frit_computation *computation) {
  return computation ? ir_parameters(computation) : (frit_ops){0};
}

static frit_ops results(const frit_computation *computation) {
  return computation ? computation->results : (frit_ops){0};
}

static frit_ops operands(const frit_node *node) { return node ? node->operands : (frit_ops){0}; }

const char *frit_computation_name(const frit_computation *computation) {
  return computation ? computation->name : NULL;
}

size_t frit_computation_parameter_count(const frit_computation *computation) {
  return parameters(computation).count;
}

frit_shape frit_computation_parameter_shape(const frit_computation *computation, size_t index) {
  return shape_of(item(parameters(computation), index));
}

const char *frit_computation_parameter_name(const frit_computation *computation, size_t index) {
  return frit_node_attribute_string(frit_computation_parameter(computation, index), "name");
}

const frit_node *frit_computation_parameter(const frit_computation *computation, size_t index) {
  return source_of(item(parameters(computation), index)).node;
}

size_t frit_computation_result_count(const frit_computation *computation) {
  return results(computation).count;
}

frit_shape frit_computation_result_shape(const frit_computation *computation, size_t index) {
  return shape_of(item(results(computation), index));
}

frit_node_value frit_computation_result(const frit_computation *computation, size_t index) {
  return source_of(item(results(computation), index));
}

frit_dims frit_computation_dimensions(const frit_computation *computation) {
  return computation ? ir_extents_to_api(ir_dimensions(computation)) : (frit_dims){0};
}

size_t frit_computation_node_count(const frit_computation *computation) {
  return computation ? computation->nodes.count : 0;
}

const frit_node *frit_computation_node(const frit_computation *computation, size_t index) {
  return index < frit_computation_node_count(computation) ? computation->nodes.items[index] : NULL;
}

bool frit_visit(const frit_computation *computation, frit_visit_fn *visit, void *context) {
  if (!computation || !visit) return false;
  for (size_t n = 0; n < computation->nodes.count; n++)
    if (!visit(context, computation->nodes.items[n])) return false;
  return true;
}

bool frit_verify(const frit_computation *computation, frit_error **error) {
  if (!computation) return rt_fail(error, FRIT_ERROR_ARGUMENT, "verify: the computation is NULL");
  return ir_verify(computation, error);
}

const char *frit_node_op_name(const frit_node *node) { return node ? node->op->name : NULL; }

size_t frit_node_index(const frit_node *node) { return node ? node->id : 0; }

size_t frit_node_operand_count(const frit_node *node) { return operands(node).count; }

frit_node_value frit_node_operand(const frit_node *node, size_t index) {
  return source_of(item(operands(node), index));
}

frit_shape frit_node_operand_shape(const frit_node *node, size_t index) {
  return shape_of(item(operands(node), index));
}

size_t frit_node_result_count(const frit_node *node) { return node ? node->result_count : 0; }

frit_shape frit_node_result_shape(const frit_node *node, size_t index) {
  return shape_of(index < frit_node_result_count(node) ? &node->results[index] : NULL);
}

const frit_computation *frit_node_expansion(const frit_node *node) {
  return node ? node->attrs->expansion : NULL;
}

const char *frit_node_label(const frit_node *node) { return node ? node->location.name : NULL; }

frit_location frit_node_location(const frit_node *node) {
  if (!node) return (frit_location){0};
  return (frit_location){node->location.file, node->location.line, node->location.column};
}

size_t frit_node_attribute_count(const frit_node *node) {
  return node ? (size_t)__builtin_popcountll(node->op->attrs) : 0;
}

const char *frit_node_attribute_name(const frit_node *node, size_t index) {
  if (index >= frit_node_attribute_count(node)) return NULL;
  uint64_t mask = node->op->attrs;
  while (index--) mask &= mask - 1;
  return ir_attr_table[__builtin_ctzll(mask)].name;
}

/* The id of the node's attribute `name`, or -1. */
static int find(const frit_node *node, const char *name) {
  for (uint64_t mask = node && name ? node->op->attrs : 0; mask; mask &= mask - 1)
    if (strcmp(ir_attr_table[__builtin_ctzll(mask)].name, name) == 0) return __builtin_ctzll(mask);
  return -1;
}

frit_attribute_kind frit_node_attribute_kind(const frit_node *node, const char *name) {
  static const frit_attribute_kind kinds[] = {[IR_KIND_BOOL] = FRIT_ATTRIBUTE_BOOL,
                                              [IR_KIND_INT] = FRIT_ATTRIBUTE_INT,
                                              [IR_KIND_INTS] = FRIT_ATTRIBUTE_INTS,
                                              [IR_KIND_EXTENTS] = FRIT_ATTRIBUTE_INTS,
                                              [IR_KIND_TYPE] = FRIT_ATTRIBUTE_TYPE,
                                              [IR_KIND_LAYOUT] = FRIT_ATTRIBUTE_LAYOUT,
                                              [IR_KIND_STRING] = FRIT_ATTRIBUTE_STRING,
                                              [IR_KIND_BLOB] = FRIT_ATTRIBUTE_ELEMENTS,
                                              [IR_KIND_FUNCTION] = FRIT_ATTRIBUTE_COMPUTATIONS,
                                              [IR_KIND_FUNCTIONS] = FRIT_ATTRIBUTE_COMPUTATIONS};
  int id = find(node, name);
  return id < 0 ? FRIT_ATTRIBUTE_NONE : kinds[ir_attr_table[id].kind];
}

/* The attribute's field if it is of `kind`, or NULL. */
static const void *field(const frit_node *node, const char *name, frit_attribute_kind kind) {
  if (frit_node_attribute_kind(node, name) != kind) return NULL;
  return ir_attr_field(node->attrs, find(node, name));
}

bool frit_node_attribute_bool(const frit_node *node, const char *name) {
  const bool *value = field(node, name, FRIT_ATTRIBUTE_BOOL);
  return value && *value;
}

int64_t frit_node_attribute_int(const frit_node *node, const char *name) {
  const int64_t *value = field(node, name, FRIT_ATTRIBUTE_INT);
  return value ? *value : 0;
}

frit_dims frit_node_attribute_ints(const frit_node *node, const char *name) {
  const frit_dims *value = field(node, name, FRIT_ATTRIBUTE_INTS);
  return value ? *value : (frit_dims){0};
}

frit_type frit_node_attribute_type(const frit_node *node, const char *name) {
  const frit_type *value = field(node, name, FRIT_ATTRIBUTE_TYPE);
  return value ? *value : FRIT_BOOL;
}

frit_layout frit_node_attribute_layout(const frit_node *node, const char *name) {
  const frit_layout *value = field(node, name, FRIT_ATTRIBUTE_LAYOUT);
  return value ? *value : FRIT_LAYOUT_NONE;
}

const char *frit_node_attribute_string(const frit_node *node, const char *name) {
  const ir_attr_STRING *value = (const ir_attr_STRING *)field(node, name, FRIT_ATTRIBUTE_STRING);
  return value ? *value : NULL;
}

frit_computations frit_node_attribute_computations(const frit_node *node, const char *name) {
  int id = find(node, name);
  return id < 0 ? (frit_computations){0} : ir_attr_functions(node->attrs, id);
}

const void *frit_node_attribute_elements(const frit_node *node, const char *name, size_t *count) {
  const ir_blob *blob = field(node, name, FRIT_ATTRIBUTE_ELEMENTS) ? node->attrs->value : NULL;
  if (count) *count = blob ? blob->size / frit_type_size(node->attrs->type) : 0;
  return blob ? blob->bytes : NULL;
}
