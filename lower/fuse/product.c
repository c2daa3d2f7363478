/* Cutting a large dot into blocks, and estimating what that costs. */
#include "lower/fuse/product.h"

#include "ir/accumulate.h"
#include "lower/fuse/measure.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_DIMS = 2 * FRIT_MAX_RANK };

typedef struct forming {
  const lower_machine *machine;
  const plan_region *region;
  const ir_node *dot;
  product_form *form;
  int count;
  double extents[MOST_DIMS]; /* nominal, by dimension of the space */
  bool is_fixed[MOST_DIMS];
  double strides[2][MOST_DIMS]; /* in the operand with the rows, and in that with the columns */
  int native;
  double bytes; /* of a packed element */
} forming;

enum { OF_ROWS, OF_COLUMNS };

static const ir_value *operand_for(const forming *f, int role) {
  return ir_operand(f->dot, f->form->column_operand ^ (role == OF_ROWS));
}

/* ---- The sides ---- */

/* `axes` has the operands' own for the next dimension of the space, or -1. */
static void add_dim(forming *f, axis_list *list, const int64_t axes[2]) {
  int dim = f->count++;
  bool is_single = true;
  for (size_t i = 0; i < 2; i++) {
    if (axes[i] < 0) continue;
    ir_extent extent = ir_extent_of(ir_operand(f->dot, i), axes[i]);
    f->extents[dim] = nominal_extent(extent);
    f->is_fixed[dim] = !ir_is_runtime(extent);
    is_single = ir_extent_is(extent, 1);
    f->strides[i == f->form->column_operand][dim] =
        source_stride(f->region, ir_operand(f->dot, i), (int)axes[i]);
  }
  if (!is_single) list->items[list->count++] = (int8_t)dim;
}

static void list_dims(forming *f) {
  const ir_attrs *attrs = f->dot->attrs;
  product_form *form = f->form;
  frit_dims batch[] = {attrs->lhs_batch, attrs->rhs_batch};
  frit_dims contract[] = {attrs->lhs_contract, attrs->rhs_contract};
  for (size_t i = 0; i < batch[0].count; i++)
    add_dim(f, &form->batch, (int64_t[]){batch[0].items[i], batch[1].items[i]});
  for (size_t i = 0; i < 2; i++)
    for (int d = 0; d < ir_rank(ir_operand(f->dot, i)); d++)
      if (!ir_dims_has(batch[i], d) && !ir_dims_has(contract[i], d))
        add_dim(f, i == form->column_operand ? &form->columns.dims : &form->rows.dims,
                (int64_t[]){i ? -1 : d, i ? d : -1});
  for (size_t i = 0; i < contract[0].count; i++)
    add_dim(f, &form->terms.dims, (int64_t[]){contract[0].items[i], contract[1].items[i]});
}

static double size_of(const forming *f, const axis_list *dims, int first, int end) {
  double size = 1;
  for (int i = first; i < end; i++) size *= f->extents[dims->items[i]];
  return size;
}

static double all_of(const forming *f, const product_side *side) {
  return size_of(f, &side->dims, 0, side->dims.count);
}

static double run_of(const forming *f, const product_side *side) {
  return size_of(f, &side->dims, side->outer, side->dims.count);
}

static bool is_fixed_from(const forming *f, const product_side *side, int first) {
  for (int i = first; i < side->dims.count; i++)
    if (!f->is_fixed[side->dims.items[i]]) return false;
  return true;
}

/* The least stride of a side in an operand. */
static double finest(const forming *f, const product_side *side, int role) {
  double least = INFINITY;
  for (int i = 0; i < side->dims.count; i++)
    least = fmin(least, fmax(f->strides[role][side->dims.items[i]], 1));
  return least;
}

static void sort_by_stride(const forming *f, product_side *side, int role) {
  int8_t *dims = side->dims.items;
  for (int i = 1; i < side->dims.count; i++)
    for (int j = i; j && f->strides[role][dims[j]] > f->strides[role][dims[j - 1]]; j--) {
      int8_t later = dims[j];
      dims[j] = dims[j - 1];
      dims[j - 1] = later;
    }
}

/* Whether an operand is stored, but for views. */
static bool is_plain(const forming *f, int role) {
  const ir_value *x = operand_for(f, role);
  for (int depth = 0; depth < FRIT_MAX_RANK; depth++, x = ir_operand(x->node, 0)) {
    if (f->region && plan_node_of(f->region, x)->stage) return true;
    if (x->node->op->class != IR_CLASS_VIEW && ir_code(x) != OP_DYNAMIC_SLICE) break;
  }
  return !x->node->operands.count || !ir_class_is_pointwise(x->node->op->class);
}

/* Extends a side's run over the dimensions that adjoin it in memory, in the operands `first` to
 * `last`. If an operand is computed, a longer run makes lanes differ in their bounds tests, so the
 * run then stops at one vector. */
static void find_run(const forming *f, product_side *side, int first, int last) {
  const int8_t *dims = side->dims.items;
  for (side->outer = MAX(side->dims.count - 1, 0); side->outer; side->outer--)
    for (int role = first; role <= last; role++) {
      int inner = (int)dims[side->outer];
      if (f->strides[role][dims[side->outer - 1]] != f->strides[role][inner] * f->extents[inner] ||
          !f->is_fixed[inner] || (!is_plain(f, role) && run_of(f, side) >= f->native))
        return;
    }
}

/* Whether each element is a converted integer that fits in 16 bits. */
static bool is_narrow(const ir_value *x) {
  for (int depth = 0; depth < FRIT_MAX_RANK && x->node->operands.count; depth++) {
    const ir_value *from = ir_operand(x->node, 0);
    double fill = 1;
    if (ir_code(x) == OP_CONVERT)
      return ir_type_in(from->shape.type, IR_INTEGER) &&
             ir_largest_integer(from->shape.type) <= INT16_MAX;
    if (x->node->op->class != IR_CLASS_VIEW &&
        !(ir_code(x) == OP_PAD && ir_splat_number(ir_operand(x->node, 1), &fill) && fill == 0))
      break;
    x = from;
  }
  return false;
}

/* ---- Registers ---- */

/* For one term of a strip. Each complex product is four real ones, on sums of two parts. Only the
 * multiplications can be counted on to run at their full rate. */
static double step_cycles(const forming *f, int strip, int vectors) {
  const machine_units *units = &f->machine->units;
  double parts = ir_type_in(f->dot->results->shape.type, IR_COMPLEX) ? 2 : 1;
  double instructions = fmax(strip * vectors * parts * parts, (strip + vectors) * parts * 1.25);
  double fetching = vectors * parts * units->vector_bytes / f->machine->memory.l2_rate;
  return fmax(instructions / units->per_cycle, 1.25 * fmax(units->latency * parts, fetching));
}

static double padded(double size, double unit) { return ceil(size / unit) * unit; }

static void choose_strip(const forming *f) {
  product_form *form = f->form;
  const machine_algorithms *sizes = &f->machine->algorithms;
  int parts = ir_type_in(f->dot->results->shape.type, IR_COMPLEX) ? 2 : 1;
  double rows = all_of(f, &form->rows), least = INFINITY;
  for (int vectors = 1; vectors <= 2 * f->machine->lanes.most_vectors; vectors *= 2) {
    int free = MIN(sizes->fold_registers, f->machine->units.registers - parts * (vectors + 2));
    int fitting = free / (vectors * parts);
    double most = fmin(fmin(fitting, (double)sizes->product_rows), rows);
    if (vectors > 1 && (most < 1 || vectors * f->native > MOST_LANES)) return;
    int strip = (int)ceil(rows / ceil(rows / fmax(most, 1))), lanes = vectors * f->native;
    double cycles = ceil(rows / strip) * ceil(all_of(f, &form->columns) / lanes) *
                    step_cycles(f, strip, vectors);
    /* Fewer rows need fewer registers for their addresses, so they win where it is close. */
    if (cycles > least * (strip > sizes->product_rows / 3 ? 1.02 : 0.98)) continue;
    least = cycles;
    form->strip = strip;
    form->lanes = lanes;
  }
}

/* ---- Packing ---- */

static void choose_column_source(const forming *f) {
  product_form *form = f->form;
  const ir_value *x = operand_for(f, OF_COLUMNS);
  double stride = f->strides[OF_COLUMNS][form->columns.dims.items[form->columns.dims.count - 1]];
  if (ir_code(x) == OP_CONSTANT && !ir_splat_element(x) && !form->batch.count &&
      !ir_type_in(x->shape.type, IR_COMPLEX)) {
    form->column_source = BY_PACKED_AHEAD;
  } else if (stride > 1 && finest(f, &form->terms, OF_COLUMNS) == 1) {
    form->column_source = BY_PACKED_ALONG;
  } else {
    bool has_one_strip = all_of(f, &form->rows) <= form->strip && !form->has_pairs;
    form->column_source = has_one_strip ? BY_UNPACKED : BY_PACKED_ACROSS;
    find_run(f, &form->columns, OF_COLUMNS, OF_COLUMNS);
  }
}

static void choose_row_source(const forming *f) {
  product_form *form = f->form;
  bool is_along = finest(f, &form->terms, OF_ROWS) <= finest(f, &form->rows, OF_ROWS);
  bool has_one_strip = all_of(f, &form->rows) <= form->strip;
  if (is_plain(f, OF_ROWS) && (is_along || has_one_strip) && !form->has_pairs) {
    form->row_source = BY_UNPACKED;
  } else if (is_along || form->has_pairs) {
    form->row_source = BY_PACKED_ALONG;
  } else {
    form->row_source = BY_PACKED_ACROSS;
    sort_by_stride(f, &form->rows, OF_ROWS);
    find_run(f, &form->rows, OF_ROWS, OF_ROWS);
  }
}

/* ---- Blocks ---- */

/* Blocks of about `size` positions, and of even size. A run is cut at multiples of `unit`. */
static void cut_side(const forming *f, product_side *side, double size, int64_t unit) {
  double run = run_of(f, side), runs = all_of(f, side) / run;
  size = fmax(size, 1);
  side->runs = 1;
  side->length = (int64_t)run;
  if (run > size || !is_fixed_from(f, side, side->outer))
    side->length = (int64_t)padded(ceil(run / ceil(run / size)), (double)unit);
  else
    side->runs = (int64_t)ceil(runs / ceil(runs / floor(size / run)));
  if (is_fixed_from(f, side, side->outer)) side->length = MIN(side->length, (int64_t)run);
}

static double blocks_of(const forming *f, const product_side *side) {
  double run = run_of(f, side);
  return ceil(all_of(f, side) / run / (double)side->runs) * ceil(run / (double)side->length);
}

static double item_count(const forming *f) {
  const product_form *form = f->form;
  return size_of(f, &form->batch, 0, form->batch.count) * blocks_of(f, &form->rows) *
         blocks_of(f, &form->columns);
}

/* Columns that are not packed are read a few long rows at a time. */
static void cut_terms(const forming *f) {
  product_form *form = f->form;
  const machine_algorithms *sizes = &f->machine->algorithms;
  double width = padded((double)block_size(&form->columns), form->lanes) * f->bytes;
  double most = fmin((double)sizes->block_bytes / width, 2 * (double)sizes->sum_block);
  if (all_of(f, &form->terms) > most) most = fmin(most, (double)sizes->sum_block);
  if (form->column_source == BY_UNPACKED) most = fmin(most, (double)f->machine->memory.band_rows);
  int64_t unit = 1;
  while (unit < f->native && 8 * (double)unit <= most) unit *= 2;
  cut_side(f, &form->terms, fmax(floor(most / (double)unit), 1) * (double)unit, unit);
}

/* Smaller blocks are packed more often, so they are halved only until most threads have one. */
static void cut_blocks(const forming *f) {
  product_form *form = f->form;
  const machine_algorithms *sizes = &f->machine->algorithms;
  bool is_unpacked = form->column_source == BY_UNPACKED;
  double rows = fmin(all_of(f, &form->rows), (double)sizes->block_rows);
  double columns =
      fmin(all_of(f, &form->columns),
           (double)(is_unpacked ? f->machine->memory.long_read : sizes->block_width) / f->bytes);
  for (;;) {
    cut_side(f, &form->columns, columns, form->lanes);
    cut_terms(f);
    if (form->row_source != BY_UNPACKED)
      rows = fmin(rows, (double)sizes->block_bytes / f->bytes / (double)block_size(&form->terms));
    cut_side(f, &form->rows, rows, form->strip);
    rows = (double)block_size(&form->rows);
    columns = (double)block_size(&form->columns);
    double work = rows * columns * all_of(f, &form->terms) / f->native;
    if (2 * item_count(f) > f->machine->threads.count ||
        work < f->machine->threads.share * f->machine->threads.count ||
        fmax(rows / form->strip, columns / form->lanes) < 8)
      return;
    if (rows / form->strip >= 8 && (rows > 1.5 * columns || columns / form->lanes < 8))
      rows = ceil(rows / 2);
    else
      columns = ceil(columns / 2);
  }
}

/* ---- The estimate ---- */

/* For each element of an operand whose lanes run along `side`. */
static double packing_cycles(const forming *f, const product_side *side, int role) {
  if (!side->dims.count) return 1;
  double stride = f->strides[role][side->dims.items[side->dims.count - 1]], run = run_of(f, side);
  double each = stride <= 1                                   ? 2
                : stride <= f->machine->lanes.shuffled_stride ? 2 * stride
                                                              : f->native;
  return (each * ceil(run / f->native) + 2) / run;
}

static double column_cycles(const forming *f) {
  const product_form *form = f->form;
  if (form->column_source == BY_PACKED_AHEAD) return 0;
  if (form->column_source == BY_UNPACKED)
    return packing_cycles(f, &form->columns, OF_COLUMNS) - 2.0 / f->native;
  if (form->column_source != BY_PACKED_ALONG) return packing_cycles(f, &form->columns, OF_COLUMNS);
  return packing_cycles(f, &form->terms, OF_COLUMNS) +
         f->machine->units.transpose / f->machine->units.per_cycle / f->native;
}

static estimate cost_of(const forming *f) {
  const product_form *form = f->form;
  double batch = size_of(f, &form->batch, 0, form->batch.count);
  double rows = all_of(f, &form->rows), columns = all_of(f, &form->columns),
         terms = all_of(f, &form->terms);
  double row_blocks = blocks_of(f, &form->rows), column_blocks = blocks_of(f, &form->columns);
  double strips = row_blocks * ceil((double)block_size(&form->rows) / form->strip) * column_blocks *
                  ceil((double)block_size(&form->columns) / form->lanes);
  int vectors = form->lanes / f->native;
  double cycles = strips * (terms * step_cycles(f, form->strip, vectors) / (1 + form->has_pairs) +
                            blocks_of(f, &form->terms) * form->strip * vectors * 2);
  cycles += row_blocks * columns * terms * column_cycles(f);
  if (form->row_source != BY_UNPACKED)
    cycles += column_blocks * rows * terms *
              packing_cycles(f, form->row_source == BY_PACKED_ALONG ? &form->terms : &form->rows,
                             OF_ROWS);
  return (estimate){
      .arithmetic = batch * cycles, .code = 4 * form->strip * vectors, .items = item_count(f)};
}

bool form_product(const lower_machine *machine, const plan_region *region, const ir_node *dot,
                  size_t column_operand, product_form *form) {
  frit_type type = dot->results->shape.type;
  *form = (product_form){.column_operand = column_operand};
  forming f = {machine, region, dot, form, .native = native_lanes(machine, type)};
  if (is_gpu(machine) || ir_type_in(type, IR_BOOL | IR_HALF_FLOAT) || ir_is_empty(dot->results) ||
      ir_is_empty(ir_operand(dot, 0)) ||
      dot->results->shape.dims.count + dot->attrs->lhs_contract.count > FRIT_MAX_RANK)
    return false;
  list_dims(&f);
  if (!form->columns.dims.count || !form->terms.dims.count) return false;
  form->has_pairs = type == FRIT_I32 && machine->isa != LOWER_NEON &&
                    is_narrow(ir_operand(dot, 0)) && is_narrow(ir_operand(dot, 1));
  f.bytes = (double)frit_type_size(form->has_pairs ? FRIT_I16 : type);
  sort_by_stride(&f, &form->terms,
                 finest(&f, &form->terms, OF_COLUMNS) < finest(&f, &form->terms, OF_ROWS) &&
                     finest(&f, &form->terms, OF_ROWS) > 1);
  find_run(&f, &form->terms, OF_ROWS, OF_COLUMNS);
  choose_strip(&f);
  choose_column_source(&f);
  choose_row_source(&f);
  cut_blocks(&f);
  bool is_long = !is_fixed_from(&f, &form->terms, 0) ||
                 blocks_of(&f, &form->terms) > (double)machine->algorithms.sum_block;
  form->sum_type = is_long ? ir_wider_type(type) : type;
  form->cost = cost_of(&f);
  return true;
}
