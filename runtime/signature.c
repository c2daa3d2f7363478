/* Encoding and decoding signatures. In the encoding, row i of the table of extents is the extent -1
 * - i. */
#include "runtime/signature.h"

#include "runtime/error.h"

#include <inttypes.h>

size_t rt_row_of(const rt_signature *signature, int64_t extent) {
  size_t row = 0;
  for (; row < signature->dimensions.count; row++)
    if (signature->dimensions.items[row] == extent) return row;
  for (size_t i = 0; i < signature->formulas.count && signature->formulas.items[i].extent != extent;
       i++)
    row++;
  return row;
}

static void put_names(rt_text *out, rt_names names) {
  rt_put_word(out, names.count);
  for (size_t i = 0; i < names.count; i++) rt_put_string(out, names.items[i]);
}

static void put_dims(rt_text *out, const rt_signature *signature, frit_dims dims) {
  rt_put_word(out, dims.count);
  for (size_t axis = 0; axis < dims.count; axis++) {
    int64_t extent = dims.items[axis];
    rt_put_word(out, extent < 0 ? ~rt_row_of(signature, extent) : (uint64_t)extent);
  }
}

static void put_ports(rt_text *out, const rt_signature *signature, rt_ports ports) {
  rt_put_word(out, ports.count);
  for (size_t i = 0; i < ports.count; i++) {
    const rt_port *port = &ports.items[i];
    rt_put_string(out, port->name);
    rt_put_word(out, port->column_major);
    rt_put_word(out, (uint64_t)(port->source + 1));
    rt_put_word(out, port->shape.type);
    rt_put_word(out, port->shape.layout);
    put_dims(out, signature, port->shape.dims);
  }
}

static void put_strides(rt_text *out, const rt_signature *signature, rt_ports ports) {
  for (size_t i = 0; i < ports.count; i++) put_dims(out, signature, ports.items[i].strides);
}

static void put_steps(rt_text *out, rt_ports ports) {
  for (size_t p = 0; p < ports.count; p++) {
    const rt_port *port = &ports.items[p];
    rt_put_word(out, (uint64_t)port->step);
    rt_put_word(out, port->overwrite_count);
    for (size_t i = 0; i < port->overwrite_count; i++)
      rt_put_word(out, (uint64_t)port->overwrites[i]);
  }
}

static void put_formulas(rt_text *out, const rt_signature *signature) {
  rt_put_word(out, signature->formulas.count);
  for (size_t i = 0; i < signature->formulas.count; i++) {
    const rt_formula *formula = &signature->formulas.items[i];
    rt_put_word(out, formula->operation);
    rt_put_word(out, (uint64_t)formula->left);
    rt_put_word(out, (uint64_t)formula->right);
    rt_put_string(out, formula->text);
  }
  rt_put_word(out, signature->conditions.count);
  for (size_t i = 0; i < signature->conditions.count; i++) {
    const rt_condition *condition = &signature->conditions.items[i];
    rt_put_word(out, condition->lesser);
    rt_put_word(out, condition->greater);
    rt_put_word(out, condition->is_equality);
    rt_put_string(out, condition->message);
  }
}

void rt_signature_encode(rt_text *out, const rt_signature *signature) {
  rt_put_string(out, signature->name);
  rt_put_word(out, signature->features);
  rt_put_word(out, signature->kernel_count);
  put_names(out, signature->dimension_names);
  put_ports(out, signature, signature->parameters);
  put_ports(out, signature, signature->results);
  put_names(out, signature->targets);
  put_steps(out, signature->parameters);
  put_steps(out, signature->results);
  if (!rt_signature_is_extended(signature)) return;
  rt_put_word(out, (uint64_t)signature->architecture);
  rt_put_string(out, signature->ptx ? signature->ptx : "");
  rt_put_block(out, signature->constants);
  put_formulas(out, signature);
  if (!signature->has_strides) return;
  put_strides(out, signature, signature->parameters);
  put_strides(out, signature, signature->results);
}

typedef struct decoder {
  rt_reader in;
  rt_arena *arena; /* escapes when out of memory */
  rt_signature *signature;
} decoder;

static rt_names take_names(decoder *d) {
  size_t count = rt_take_count(&d->in);
  rt_names names = {RT_NEW(d->arena, const char *, count), count};
  for (size_t i = 0; i < count; i++) names.items[i] = rt_take_string(&d->in);
  return names;
}

static frit_dims take_dims(decoder *d) {
  size_t rank = rt_take_at_most(&d->in, FRIT_MAX_RANK);
  int64_t *extents = RT_NEW(d->arena, int64_t, rank);
  for (size_t axis = 0; axis < rank; axis++) extents[axis] = (int64_t)rt_take_word(&d->in);
  return (frit_dims){extents, rank};
}

static rt_ports take_ports(decoder *d) {
  size_t count = rt_take_count(&d->in);
  rt_ports ports = {RT_NEW(d->arena, rt_port, count), count};
  for (size_t i = 0; i < count; i++) {
    rt_port *port = &ports.items[i];
    port->name = rt_take_string(&d->in);
    port->column_major = rt_take_at_most(&d->in, true);
    port->source = (int64_t)rt_take_at_most(&d->in, d->signature->parameters.count) - 1;
    port->shape.type = (frit_type)rt_take_at_most(&d->in, FRIT_C128);
    port->shape.layout = (frit_layout)rt_take_at_most(&d->in, FRIT_LAYOUT_NDHWC);
    port->shape.dims = take_dims(d);
  }
  return ports;
}

static void take_steps(decoder *d, rt_ports ports) {
  for (size_t p = 0; p < ports.count; p++) {
    rt_port *port = &ports.items[p];
    port->step = (int64_t)rt_take_at_most(&d->in, INT64_MAX);
    port->overwrite_count = rt_take_at_most(&d->in, RT_MOST_OVERWRITTEN);
    for (size_t i = 0; i < port->overwrite_count; i++)
      port->overwrites[i] = (int64_t)rt_take_word(&d->in);
  }
}

static bool take_dimensions(decoder *d, rt_dimension_fn *dimension) {
  rt_names names = take_names(d);
  int64_t *extents = RT_NEW(d->arena, int64_t, names.count);
  d->signature->dimension_names = names;
  d->signature->dimensions = (frit_dims){extents, names.count};
  for (size_t i = 0; i < names.count; i++) {
    extents[i] = dimension ? dimension(RT_DIMENSION, names.items[i], 0, 0) : -1 - (int64_t)i;
    if (!extents[i]) return false;
  }
  return true;
}

static int64_t extent_of_row(const rt_signature *signature, size_t row) {
  size_t count = signature->dimensions.count;
  return row < count ? signature->dimensions.items[row]
                     : signature->formulas.items[row - count].extent;
}

/* One of the rows so far. */
static size_t take_row(decoder *d) {
  size_t row = rt_take_word(&d->in);
  d->in.failed |= row >= rt_row_count(d->signature);
  return row;
}

static bool take_formulas(decoder *d, rt_dimension_fn *dimension) {
  rt_signature *signature = d->signature;
  size_t count = rt_take_count(&d->in);
  signature->formulas.items = RT_NEW(d->arena, rt_formula, count);
  for (; signature->formulas.count < count; signature->formulas.count++) {
    rt_formula *f = &signature->formulas.items[signature->formulas.count];
    f->operation = (rt_operation)rt_take_at_most(&d->in, RT_MAXIMUM);
    bool is_number = f->operation == RT_NUMBER;
    f->left = (int64_t)(is_number ? rt_take_word(&d->in) : take_row(d));
    f->right = (int64_t)(is_number ? rt_take_word(&d->in) : take_row(d));
    f->text = rt_take_string(&d->in);
    f->extent = !dimension ? -1 - (int64_t)rt_row_count(signature) : f->left;
    if (!dimension || is_number || d->in.failed) continue;
    f->extent = dimension(f->operation, NULL, extent_of_row(signature, (size_t)f->left),
                          extent_of_row(signature, (size_t)f->right));
    if (!f->extent) return false;
  }
  count = rt_take_count(&d->in);
  signature->conditions = (rt_conditions){RT_NEW(d->arena, rt_condition, count), count};
  for (rt_condition *c = signature->conditions.items; count--; c++) {
    c->lesser = take_row(d);
    c->greater = take_row(d);
    c->is_equality = rt_take_at_most(&d->in, true);
    c->message = rt_take_string(&d->in);
  }
  return true;
}

static void take_strides(decoder *d, rt_ports ports) {
  for (rt_port *port = ports.items; port < ports.items + ports.count; port++) {
    port->strides = take_dims(d);
    d->in.failed |= port->strides.count && port->strides.count != port->shape.dims.count;
  }
}

/* Turns rows into the extents that stand for them. */
static void name_dims(decoder *d, frit_dims dims) {
  for (size_t axis = 0; axis < dims.count; axis++) {
    int64_t *extent = (int64_t *)&dims.items[axis];
    d->in.failed |= *extent < 0 && (size_t)~*extent >= rt_row_count(d->signature);
    if (*extent < 0 && !d->in.failed) *extent = extent_of_row(d->signature, (size_t)~*extent);
  }
}

static void name_extents(decoder *d, rt_ports ports) {
  for (size_t p = 0; p < ports.count; p++) {
    name_dims(d, ports.items[p].shape.dims);
    name_dims(d, ports.items[p].strides);
  }
}

static bool decode(rt_bytes encoded, rt_dimension_fn *dimension, rt_arena *arena,
                   rt_signature *signature, frit_error **error) {
  encoded.data = rt_arena_copy(arena, encoded.data, encoded.size, 1);
  decoder d = {{.rest = encoded}, arena, signature};
  *signature = (rt_signature){.name = rt_take_string(&d.in)};
  signature->features = rt_take_word(&d.in);
  signature->kernel_count = rt_take_word(&d.in);
  if (!take_dimensions(&d, dimension)) return rt_fail_memory(error);
  signature->parameters = take_ports(&d);
  signature->results = take_ports(&d);
  signature->targets = take_names(&d);
  if (d.in.rest.size) { /* the first release ended here, and its steps are all 0 */
    take_steps(&d, signature->parameters);
    take_steps(&d, signature->results);
  }
  if (d.in.rest.size) {
    signature->architecture = (int)rt_take_at_most(&d.in, INT16_MAX);
    signature->ptx = rt_take_string(&d.in);
    signature->constants = rt_take_block(&d.in);
  }
  if (d.in.rest.size && !take_formulas(&d, dimension)) return rt_fail_memory(error);
  signature->has_strides = d.in.rest.size;
  if (signature->has_strides) {
    take_strides(&d, signature->parameters);
    take_strides(&d, signature->results);
  }
  name_extents(&d, signature->parameters);
  name_extents(&d, signature->results);
  return !d.in.failed || rt_fail(error, FRIT_ERROR_PARSE, "the code's signature is damaged");
}

bool rt_signature_decode(rt_bytes encoded, rt_dimension_fn *dimension, rt_arena *arena,
                         rt_signature *signature, frit_error **error) {
  jmp_buf escape;
  arena->escape = &escape;
  if (setjmp(escape)) {
    arena->escape = NULL;
    return rt_fail_memory(error);
  }
  bool decoded = decode(encoded, dimension, arena, signature, error);
  arena->escape = NULL;
  return decoded;
}

static const char *text_of_row(const rt_signature *signature, size_t row) {
  size_t count = signature->dimensions.count;
  return row < count ? signature->dimension_names.items[row]
                     : signature->formulas.items[row - count].text;
}

void rt_print_shape(rt_text *text, const rt_signature *signature, frit_shape shape) {
  rt_print(text, "%s[", frit_type_name(shape.type));
  for (size_t axis = 0; axis < shape.dims.count; axis++) {
    int64_t extent = shape.dims.items[axis];
    if (axis) rt_print(text, ",");
    if (extent < 0)
      rt_print(text, "%s", text_of_row(signature, rt_row_of(signature, extent)));
    else
      rt_print(text, "%" PRId64, extent);
  }
  rt_print(text, "]");
}
