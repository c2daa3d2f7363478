/* A blocked product: the loops over its blocks, and the sums of one strip. */
#include "lower/emit/product.h"

#include <sys/param.h>

/* ---- Blocks ---- */

static const idx *size_of(emitter *e, const plan_stage *dot, const axis_list *dims, int first,
                          int end) {
  const idx *size = ix(e, 1);
  for (int i = first; i < end; i++)
    size = ix_mul(e, size, ix_extent(e, dot->node->space.items[dims->items[i]]));
  return size;
}

static const idx *run_length(emitter *e, const plan_stage *dot, const product_side *side) {
  return size_of(e, dot, &side->dims, side->outer, side->dims.count);
}

static const idx *run_count(emitter *e, const plan_stage *dot, const product_side *side) {
  return size_of(e, dot, &side->dims, 0, side->outer);
}

static const idx *block_count(emitter *e, const plan_stage *dot, const product_side *side) {
  return ix_mul(e, ix_div_up(e, run_count(e, dot, side), side->runs),
                ix_div_up(e, run_length(e, dot, side), side->length));
}

static const idx *at_least_one(emitter *e, const idx *count) {
  if (count->low >= 1) return count;
  val one = v_int(e, FRIT_I64, 1);
  return ix_counter(e, v_max(e, ix_value(e, count, FRIT_I64), one), 1, MAX(count->high, 1));
}

/* The size of part `number` of `total`, if parts have `most`. It is counted in the largest unit
 * that it can be, so that loops over it see that they have no tail. */
static const idx *part_size(emitter *e, const idx *total, int64_t most, const idx *number) {
  int64_t unit = ix_is_constant(total) ? most : 1;
  for (int64_t rest = total->constant % unit; rest;) {
    int64_t next = unit % rest;
    unit = rest;
    rest = next;
  }
  const idx *left = ix_sub(e, ix_div(e, total, ix(e, unit)), ix_times(e, number, most / unit));
  return ix_times(e, ix_min(e, ix(e, most / unit), left), unit);
}

static block block_at(const product *p, const product_side *side, const idx *number) {
  emitter *e = p->k->e;
  const idx *run = run_length(e, p->stage, side);
  const idx *part = take_digit(e, &number, at_least_one(e, ix_div_up(e, run, side->length)));
  block b = {.side = side,
             .first_run = ix_times(e, number, side->runs),
             .runs = part_size(e, run_count(e, p->stage, side), side->runs, number),
             .start = ix_times(e, part, side->length),
             .length = part_size(e, run, side->length, part)};
  b.size = ix_mul(e, b.runs, b.length);
  b.first = ix_add(e, ix_mul(e, b.first_run, run), b.start);
  return b;
}

static void spread_over(const product *p, const axis_list *dims, int first, int end,
                        const idx *number) {
  emitter *e = p->k->e;
  for (int i = end; i-- > first;) {
    const idx *extent = ix_extent(e, p->stage->node->space.items[dims->items[i]]);
    p->at[dims->items[i]] = i > first ? ix_mod(e, number, extent) : number;
    if (i > first) number = ix_div(e, number, extent);
  }
}

void go_to_run(const product *p, const block *b, const idx *run, const idx *position) {
  emitter *e = p->k->e;
  const product_side *side = b->side;
  spread_over(p, &side->dims, 0, side->outer, ix_add(e, b->first_run, run));
  spread_over(p, &side->dims, side->outer, side->dims.count, ix_add(e, b->start, position));
}

void go_to_place(const product *p, const block *b, const idx *place) {
  emitter *e = p->k->e;
  if (b->side->runs == 1)
    go_to_run(p, b, ix(e, 0), place);
  else
    go_to_run(p, b, ix_div(e, place, b->length), ix_mod(e, place, b->length));
}

loop along_run(emitter *e, const block *b, int lanes) {
  return (loop){.e = e, .begin = ix(e, 0), .count = b->length, .step = lanes, .lanes = lanes};
}

val row_element(const product *p) {
  return evaluate_operand(p->k, p->stage, !p->form->column_operand, p->at);
}

val column_element(const product *p) {
  return evaluate_operand(p->k, p->stage, p->form->column_operand, p->at);
}

/* ---- One strip ---- */

typedef struct strip {
  const product *p;
  const idx **rows; /* places; those past the block's end repeat its last */
  view sums;        /* [row of the strip, place of a column] */
  val is_first;     /* block of terms */
  var *running;
} strip;

/* Each lane of `a` and `b` holds two i16. */
static val sum_of_pairs(emitter *e, val a, val b) {
  int lanes = v_native_lanes(e, FRIT_I32), count = v_lanes(b) / lanes;
  const char *name = e->isa == LOWER_SSE2   ? "llvm.x86.sse2.pmadd.wd"
                     : e->isa == LOWER_AVX2 ? "llvm.x86.avx2.pmadd.wd"
                                            : "llvm.x86.avx512.pmaddw.d.512";
  val *sums = RT_NEW(e->arena, val, (size_t)count);
  for (int i = 0; i < count; i++) {
    LLVMValueRef halves[] = {v_spread(e, a, lanes).ref, v_part(e, b, i * lanes, lanes).ref};
    for (size_t side = 0; side < 2; side++)
      halves[side] =
          LLVMBuildBitCast(e->builder, halves[side], v_llvm_type(e, FRIT_I16, 2 * lanes), "");
    sums[i] = (val){v_call_overloaded(e, name, NULL, 0, halves, 2), NULL, FRIT_I32};
  }
  return v_join(e, sums, count);
}

static void add_term(const strip *s, const idx *term, val columns) {
  const product *p = s->p;
  emitter *e = p->k->e;
  for (int r = 0; r < p->form->strip; r++) {
    if (p->form->row_source == BY_UNPACKED) go_to_place(p, &p->rows, s->rows[r]);
    val row = p->form->row_source == BY_UNPACKED
                  ? row_element(p)
                  : load(e, &p->packed_rows, (const idx *[]){s->rows[r], term});
    val sum = var_get(e, s->running[r]);
    var_set(e, s->running[r],
            p->form->has_pairs
                ? v_add(e, sum, sum_of_pairs(e, row, v_spread(e, columns, p->form->lanes)))
                : multiply_add(e, row, columns, sum));
  }
}

/* The packed columns from the place `first`, for a term. */
static val packed_columns_at(const product *p, const idx *first, const idx *term) {
  emitter *e = p->k->e;
  if (p->form->column_source == BY_PACKED_AHEAD) {
    first = ix_add(e, first, p->columns.first);
    term = ix_add(e, term, p->terms.first);
  }
  return load(e, &p->packed_columns,
              (const idx *[]){ix_div(e, first, ix(e, p->form->lanes)), term});
}

/* Adds the block's terms for the vector of columns from the place `first`. If the columns are not
 * packed, `at` has them. */
static void sum_vector(const strip *s, const idx *first) {
  const product *p = s->p;
  const product_form *form = p->form;
  emitter *e = p->k->e;
  bool is_packed = form->row_source != BY_UNPACKED && form->column_source != BY_UNPACKED;
  val zero = v_int(e, stage_node(p->stage)->results->shape.type, 0);
  for (int r = 0; r < form->strip; r++) s->running[r] = var_new(e, zero, form->lanes);
  const idx *length =
      is_packed ? ix_div_up(e, p->terms.size, 1 + form->has_pairs) : p->terms.length;
  FOR (e, run, ix(e, 0), is_packed ? ix(e, 1) : p->terms.runs, false)
    FOR (e, position, ix(e, 0), length, false) {
      const idx *term = ix_add(e, ix_mul(e, run, length), position);
      if (!is_packed) go_to_run(p, &p->terms, run, position);
      add_term(s, term,
               form->column_source == BY_UNPACKED ? column_element(p)
                                                  : packed_columns_at(p, first, term));
    }
  const idx *columns = ix_add(e, first, ix_lane(e, form->lanes));
  for (int r = 0; r < form->strip; r++)
    s->running[r] =
        var_new(e, v_convert(e, var_get(e, s->running[r]), form->sum_type), form->lanes);
  WHEN (e, v_not(e, s->is_first))
    for (int r = 0; r < form->strip; r++)
      var_set(e, s->running[r],
              v_add(e, var_get(e, s->running[r]),
                    load(e, &s->sums, (const idx *[]){ix(e, r), columns})));
  for (int r = 0; r < form->strip; r++)
    store(e, &s->sums, (const idx *[]){ix(e, r), columns}, var_get(e, s->running[r]));
}

static void sum_strip(const strip *s) {
  const product *p = s->p;
  emitter *e = p->k->e;
  int lanes = p->form->lanes;
  if (p->form->column_source != BY_UNPACKED) {
    FOR (e, vector, ix(e, 0), ix_div_up(e, p->columns.size, lanes), false)
      sum_vector(s, ix_times(e, vector, lanes));
    return;
  }
  FOR (e, run, ix(e, 0), p->columns.runs, false)
    for (loop along = along_run(e, &p->columns, lanes); loop_next(&along);) {
      go_to_run(p, &p->columns, run, along.index);
      sum_vector(s, ix_add(e, ix_mul(e, run, p->columns.length),
                           ix_sub(e, along.index, ix_lane(e, lanes))));
    }
}

/* Runs the kernel's stages on each vector of the strip's finished sums. */
static void finish_strip(const strip *s, const idx *first_row) {
  const product *p = s->p;
  kernel_emitter *k = p->k;
  emitter *e = k->e;
  int lanes = k->layout->lanes;
  FOR (e, r, ix(e, 0), ix_min(e, ix(e, p->form->strip), ix_sub(e, p->rows.size, first_row)),
       false) {
    go_to_place(p, &p->rows, ix_add(e, first_row, r));
    for (int dim = 0; dim < ir_rank(stage_node(p->stage)->results); dim++)
      if (p->stage->axis[dim] != NO_AXIS) k->at[p->stage->axis[dim]] = p->at[dim];
    loop across = along_run(e, &(block){.length = p->columns.size}, lanes);
    across.one_copy = k->schedule->tail == BY_MASKED_PASSES;
    while (loop_next(&across)) {
      k->active_lanes = across.span;
      place_lanes(k, ix_add(e, p->columns.first, ix_sub(e, across.index, ix_lane(e, lanes))));
      k->product_sums = load(e, &s->sums, (const idx *[]){r, across.index});
      emit_pass(k);
    }
  }
}

/* ---- Items ---- */

const idx *product_items(emitter *e, const kernel_schedule *schedule) {
  const product_form *form = schedule->layout.product;
  const plan_stage *dot = schedule->kernel->stages.items[0];
  const idx *blocks =
      ix_mul(e, block_count(e, dot, &form->rows), block_count(e, dot, &form->columns));
  return ix_mul(e, size_of(e, dot, &form->batch, 0, form->batch.count), blocks);
}

static void sum_block(const product *p, view sums, val is_first, val is_last) {
  emitter *e = p->k->e;
  int count = p->form->strip;
  int64_t is_only = 0;
  strip s = {p, RT_NEW(e->arena, const idx *, (size_t)count), sums, is_first,
             RT_NEW(e->arena, var, (size_t)count)};
  FOR (e, number, ix(e, 0), ix_div_up(e, p->rows.size, count), false) {
    const idx *first_row = ix_times(e, number, count);
    bool is_whole = ix_mod(e, p->rows.size, ix(e, count)) == ix(e, 0);
    for (int r = 0; r < count; r++) {
      s.rows[r] = ix_plus(e, first_row, r);
      if (!is_whole && r) s.rows[r] = ix_min(e, s.rows[r], ix_plus(e, p->rows.size, -1));
    }
    if (!v_known(is_first, &is_only))
      s.sums.offset = ix_add(e, sums.offset, ix_mul(e, first_row, sums.strides[0]));
    sum_strip(&s);
    WHEN (e, is_last) finish_strip(&s, first_row);
  }
}

/* With one block of terms, one strip of sums is enough, and the next item may find its columns
 * packed already. */
void emit_product(kernel_emitter *k, const idx *begin, const idx *end) {
  emitter *e = k->e;
  const product_form *form = k->layout->product;
  product p = {k, form, .stage = k->schedule->kernel->stages.items[0]};
  p.at = new_point(e, p.stage->node->space.count);
  make_packed_tiles(&p);
  const idx *blocks = at_least_one(e, block_count(e, p.stage, &form->terms));
  int64_t rows = blocks == ix(e, 1) ? form->strip : roundup(block_size(&form->rows), form->strip);
  view sums = new_tile(
      e, form->sum_type,
      IR_EXTENTS(ir_fixed(rows), ir_fixed(roundup(block_size(&form->columns), form->lanes))), 1);
  var packed = var_new(e, v_int(e, FRIT_I64, -1), 1);
  FOR (e, counted, begin, end, false) {
    const idx *item = ix_counter(e, ix_value(e, counted, FRIT_I64), 0, end->high - 1);
    p.rows = block_at(&p, &form->rows, take_digit(e, &item, block_count(e, p.stage, &form->rows)));
    val wanted = ix_value(e, item, FRIT_I64);
    p.columns =
        block_at(&p, &form->columns, take_digit(e, &item, block_count(e, p.stage, &form->columns)));
    spread_over(&p, &form->batch, 0, form->batch.count, item);
    FOR (e, number, ix(e, 0), blocks, false) {
      p.terms = block_at(&p, &form->terms, number);
      WHEN (e, blocks == ix(e, 1) ? v_ne(e, var_get(e, packed), wanted) : v_int(e, FRIT_BOOL, true))
        pack_columns(&p);
      pack_rows(&p);
      sum_block(&p, sums, ix_equal(e, number, ix(e, 0)),
                ix_equal(e, number, ix_plus(e, blocks, -1)));
    }
    var_set(e, packed, wanted);
  }
}
