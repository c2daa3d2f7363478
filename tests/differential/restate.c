/* Copying a computation node by node, with other extents, types or spellings. */
#include "tests/differential/restate.h"

#include "builder/record.h"

#include <frit/frit.h>
#include <string.h>

typedef struct restater {
  const frit_computation *entry;
  test_arrays args;
  unsigned changes;
} restater;

static const frit_computation *copy_function(const restater *r, const frit_computation *from,
                                             frit_builder *parent);

static frit_type wide_type(frit_type type) {
  return ir_type_in(type, IR_FLOAT) ? FRIT_F64 : ir_type_in(type, IR_COMPLEX) ? FRIT_C128 : type;
}

static test_array widened_array(test_array array) {
  if (wide_type(array.type) == array.type)
    return test_from_bytes(array.type, array.dims, array.data);
  test_array wide = test_zeros(wide_type(array.type), array.dims);
  for (size_t i = 0; i < array.count; i++) test_set(wide, i, test_get_complex(array, i));
  return wide;
}

test_arrays widened(test_arrays arrays) {
  test_array *items = test_allocate(arrays.count, sizeof *items);
  for (size_t i = 0; i < arrays.count; i++) items[i] = widened_array(arrays.items[i]);
  return (test_arrays){items, arrays.count};
}

static void release_blob(void *blob) { ir_blob_release(blob); }

static const ir_blob *widened_blob(const ir_blob *blob, frit_type type) {
  int64_t count = (int64_t)(blob->size / frit_type_size(type));
  test_array wide = widened_array(test_from_bytes(type, FRIT_DIMS(count), blob->bytes));
  ir_blob *copy = ir_blob_new(wide.data, test_bytes(wide));
  test_defer(release_blob, copy);
  return copy;
}

/* An axis that is indexed cannot be empty when it is static, so a size of 0 stays a run-time one.
 */
static ir_extents new_dims(const restater *r, ir_extents dims) {
  if (!(r->changes & STATIC_SIZES)) return dims;
  ir_extents dimensions = ir_dimensions(r->entry);
  ir_list sizes = test_bound_dims(r->entry, r->args, ir_extents_to_api(dimensions));
  ir_extent_list replacements = {0};
  for (size_t d = 0; d < dimensions.count; d++)
    ir_extents_add(&replacements, sizes.items[d] ? ir_fixed(sizes.items[d]) : dimensions.items[d]);
  ir_extent *items = test_allocate(dims.count, sizeof *items);
  for (size_t i = 0; i < dims.count; i++)
    items[i] = ir_substitute(dims.items[i], dimensions, replacements.items);
  return (ir_extents){items, dims.count};
}

static ir_attrs new_attrs(const restater *r, const ir_node *node, frit_builder *builder) {
  ir_attrs attrs = *node->attrs;
  attrs.dims = new_dims(r, attrs.dims);
  attrs.starts = new_dims(r, attrs.starts);
  attrs.low = new_dims(r, attrs.low);
  attrs.high = new_dims(r, attrs.high);
  attrs.limits = new_dims(r, attrs.limits);
  attrs.sizes = new_dims(r, attrs.sizes);
  if (r->changes & WIDE_FLOATS) {
    if (attrs.value) attrs.value = widened_blob(attrs.value, attrs.type);
    attrs.type = wide_type(attrs.type);
  }
  attrs.condition = copy_function(r, attrs.condition, builder);
  attrs.body = copy_function(r, attrs.body, builder);
  attrs.expansion =
      node->op == &ir_ops[OP_CALL] ? copy_function(r, attrs.expansion, builder) : NULL;
  const frit_computation **branches = test_allocate(attrs.branches.count, sizeof *branches);
  for (size_t i = 0; i < attrs.branches.count; i++)
    branches[i] = copy_function(r, attrs.branches.items[i], builder);
  attrs.branches.items = branches;
  return attrs;
}

/* The generator gives reduce_window one array, and every list in full. */
static frit_op plain_window(frit_op x, frit_op init, const ir_attrs *attrs) {
  int64_t rank = (int64_t)attrs->sizes.count;
  ir_list gaps = {0}, axes = {0}, sizes = {0}, strides = {0}, dilations = {0};
  for (int64_t axis = 0; axis < rank; axis++) {
    ir_list_add(&gaps, attrs->base_dilations.items[axis] - 1);
    int64_t size = ir_fixed_size(attrs->sizes.items[axis]);
    if (size == 1 && attrs->strides.items[axis] == 1) continue;
    ir_list_add(&axes, axis);
    ir_list_add(&sizes, size);
    ir_list_add(&strides, attrs->strides.items[axis]);
    ir_list_add(&dilations, attrs->dilations.items[axis]);
  }
  frit_op padded = frit_pad(x, init, ir_extents_to_api(attrs->low), ir_extents_to_api(attrs->high),
                            ir_view(&gaps));
  frit_op windows =
      frit_windows(padded, ir_view(&axes), ir_view(&sizes), ir_view(&strides), ir_view(&dilations));
  ir_list within = ir_list_range(rank, rank + (int64_t)axes.count);
  return frit_reduce(windows, init, ir_view(&within), attrs->body);
}

/* `map` holds the copy of each value. A node's results have consecutive ids. */
static void copy_node(const restater *r, const ir_node *node, frit_builder *builder, frit_op *map) {
  frit_op *operands = test_allocate(node->operands.count, sizeof *operands);
  for (size_t i = 0; i < node->operands.count; i++) operands[i] = map[ir_operand(node, i)->id];
  frit_op *results = &map[node->results->id];
  ir_attrs attrs = new_attrs(r, node, builder);
  if (r->changes & PLAIN_WINDOWS && strcmp(node->op->name, "reduce_window") == 0)
    *results = plain_window(operands[0], operands[1], &attrs);
  else
    builder_record_n(builder, node->op, (frit_ops){operands, node->operands.count}, &attrs, results,
                     node->result_count);
}

static frit_ops copy_nodes(const restater *r, const frit_computation *from, frit_builder *builder) {
  frit_op *map = test_allocate(from->value_count, sizeof *map);
  for (size_t n = 0; n < from->nodes.count; n++) copy_node(r, from->nodes.items[n], builder, map);
  frit_op *results = test_allocate(from->results.count, sizeof *results);
  for (size_t i = 0; i < from->results.count; i++) results[i] = map[from->results.items[i]->id];
  return (frit_ops){results, from->results.count};
}

static const frit_computation *copy_function(const restater *r, const frit_computation *from,
                                             frit_builder *parent) {
  frit_builder *child = from ? builder_child(parent, from->name) : NULL;
  if (!child) return NULL;
  builder_return(child, copy_nodes(r, from, child));
  return builder_close(parent, child);
}

const frit_computation *restate(const frit_computation *computation, test_arrays args,
                                unsigned changes, frit_error **error) {
  restater r = {computation, args, changes};
  frit_builder *builder = frit_builder_new("restated");
  frit_computation *copy = frit_build(builder, copy_nodes(&r, computation, builder), error);
  frit_builder_free(builder);
  return test_keep(copy);
}
