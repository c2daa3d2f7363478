/* Packing the operands of a blocked product into tiles. */
#include "lower/emit/product.h"
#include "lower/emit/transfer.h"

#include <string.h>
#include <sys/param.h>

typedef val element_fn(const product *p);

static frit_type packed_type(const product *p) { return stage_node(p->stage)->results->shape.type; }

/* The terms in a packed block. Pairs get one more, for an odd term's missing partner. */
static int64_t packed_terms(const product *p) {
  int64_t terms = block_size(&p->form->terms);
  return p->form->has_pairs ? terms / 2 + 1 : terms;
}

/* Where the constant has each position of a side. */
static int64_t *offsets_in_constant(const product *p, const product_side *side, int64_t *count) {
  const ir_value *x = stage_operand(p->stage, p->form->column_operand)->value;
  const plan_link *links = p->stage->node->operand_links[p->form->column_operand];
  const ir_extent *space = p->stage->node->space.items;
  *count = 1;
  for (int i = 0; i < side->dims.count; i++) *count *= ir_fixed_size(space[side->dims.items[i]]);
  int64_t *offsets = RT_NEW(p->k->e->arena, int64_t, (size_t)*count), inner = 1;
  for (int i = side->dims.count; i-- > 0;) {
    size_t axis = 0;
    while (links[axis].dim != side->dims.items[i]) axis++;
    int64_t stride =
        ir_element_count(ir_extents_part(x->shape.dims, axis + 1, x->shape.dims.count));
    int64_t extent = ir_fixed_size_of(x, (int64_t)axis);
    for (int64_t at = 0; at < *count; at++) offsets[at] += at / inner % extent * stride;
    inner *= extent;
  }
  return offsets;
}

/* All the columns, for all the terms. */
static view packed_constant(const product *p) {
  emitter *e = p->k->e;
  const ir_value *x = stage_operand(p->stage, p->form->column_operand)->value;
  int64_t columns = 0, terms = 0, lanes = p->form->lanes;
  const int64_t *of_column = offsets_in_constant(p, &p->form->columns, &columns);
  const int64_t *of_term = offsets_in_constant(p, &p->form->terms, &terms);
  size_t size = frit_type_size(x->shape.type), count = (size_t)(roundup(columns, lanes) * terms);
  char *packed = rt_arena_array(e->arena, count, size);
  for (int64_t t = 0; t < terms; t++)
    for (int64_t c = 0; c < columns; c++)
      memcpy(packed + (size_t)((c / lanes * terms + t) * lanes + c % lanes) * size,
             x->node->attrs->value->bytes + (size_t)(of_column[c] + of_term[t]) * size, size);
  ir_extents dims = IR_EXTENTS(ir_fixed(howmany(columns, lanes)), ir_fixed(terms), ir_fixed(lanes));
  view all = memory_view(e, constant_bytes(e, packed, count * size),
                         (ir_shape){.type = x->shape.type, .dims = dims});
  all.offset = ix_lane(e, (int)lanes);
  all.rank = 2;
  return all;
}

static view transposed(emitter *e, view matrix) {
  const idx *strides[] = {matrix.strides[1], matrix.strides[0]};
  matrix.strides = (const idx **)rt_arena_copy(e->arena, (const void *)strides, 2, sizeof *strides);
  return matrix;
}

void make_packed_tiles(product *p) {
  emitter *e = p->k->e;
  const product_form *form = p->form;
  ir_extent rows = ir_fixed(block_size(&form->rows)), terms = ir_fixed(packed_terms(p));
  ir_extent vectors = ir_fixed(howmany(block_size(&form->columns), form->lanes));
  if (form->row_source == BY_PACKED_ALONG)
    p->packed_rows = new_tile(e, packed_type(p), IR_EXTENTS(rows, terms), 1);
  if (form->row_source == BY_PACKED_ACROSS)
    p->packed_rows = transposed(e, new_tile(e, packed_type(p), IR_EXTENTS(terms, rows), 1));
  if (form->column_source == BY_PACKED_AHEAD)
    p->packed_columns = packed_constant(p);
  else if (form->column_source != BY_UNPACKED)
    p->packed_columns = new_tile(e, packed_type(p), IR_EXTENTS(vectors, terms), form->lanes);
}

/* Evaluates an operand at each place of a block, into a row of a tile. */
static void pack_line(const product *p, const block *b, element_fn *element, view line) {
  emitter *e = p->k->e;
  int lanes = MIN(2 * v_native_lanes(e, packed_type(p)), MOST_LANES);
  while (lanes > 1 && lanes / 2 >= b->length->high) lanes /= 2;
  FOR (e, run, ix(e, 0), b->runs, false)
    for (loop along = along_run(e, b, lanes); loop_next(&along);) {
      go_to_run(p, b, run, along.index);
      const idx *place = ix_add(e, ix_mul(e, run, b->length), along.index);
      store(e, &line, &place, v_convert(e, element(p), line.type));
    }
}

/* The terms of one row or column. A pair's second half is 0 if there is no such term. */
static void pack_terms(const product *p, element_fn *element, const view *tile, const idx *row) {
  emitter *e = p->k->e;
  view line = view_within(e, *tile, &row, 1);
  if (p->form->has_pairs) {
    const idx *offset = ix_times(e, line.offset, 2);
    line = memory_view(e, line.base,
                       (ir_shape){.type = FRIT_I16, .dims = IR_EXTENTS(ir_fixed(2 * tile->size))});
    line.offset = offset;
    store(e, &line, &p->terms.size, v_int(e, FRIT_I16, 0));
  }
  pack_line(p, &p->terms, element, line);
}

void pack_rows(const product *p) {
  emitter *e = p->k->e;
  if (p->form->row_source == BY_PACKED_ALONG)
    FOR (e, row, ix(e, 0), p->rows.size, false) {
      go_to_place(p, &p->rows, row);
      pack_terms(p, row_element, &p->packed_rows, row);
    }
  if (p->form->row_source == BY_PACKED_ACROSS)
    FOR (e, term, ix(e, 0), p->terms.size, false) {
      go_to_place(p, &p->terms, term);
      pack_line(p, &p->rows, row_element, view_within(e, transposed(e, p->packed_rows), &term, 1));
    }
}

/* The lanes past the last column repeat it. */
static void pack_columns_along(const product *p) {
  emitter *e = p->k->e;
  int lanes = p->form->lanes, parts = ir_type_in(packed_type(p), IR_COMPLEX) ? 2 : 1;
  view lines =
      new_tile(e, packed_type(p), IR_EXTENTS(ir_fixed(lanes), ir_fixed(packed_terms(p))), 1);
  FOR (e, vector, ix(e, 0), ix_div_up(e, p->columns.size, lanes), false) {
    FOR (e, lane, ix(e, 0), ix(e, lanes), false) {
      const idx *column = ix_add(e, ix_times(e, vector, lanes), lane);
      go_to_place(p, &p->columns, ix_min(e, column, ix_plus(e, p->columns.size, -1)));
      pack_terms(p, column_element, &lines, lane);
    }
    emit_transfer(e, (transfer){.tile = p->packed_columns,
                                .memory = lines,
                                .in_tile = view_within(e, p->packed_columns, &vector, 1).offset,
                                .in_memory = ix(e, 0),
                                .length = ix(e, parts * packed_terms(p)),
                                .stride = lines.strides[0],
                                .examples = ix(e, lanes),
                                .how = BY_SLICED_COPY});
  }
}

/* A product and the term being packed, which packed_column finds through its pointer to the
 * product. */
typedef struct term_packing {
  product p;
  const idx *term;
} term_packing;

/* A last term that has no partner is taken twice, since the rows have 0 there. */
static val packed_column(const product *p) {
  emitter *e = p->k->e;
  const idx *term = ((const term_packing *)p)->term;
  if (!p->form->has_pairs) return column_element(p);
  val halves[2];
  for (int i = 0; i < 2; i++) {
    go_to_place(p, &p->terms,
                ix_min(e, ix_plus(e, ix_times(e, term, 2), i), ix_plus(e, p->terms.size, -1)));
    halves[i] = column_element(p);
  }
  return v_or(e, v_and(e, halves[0], v_int(e, FRIT_I32, UINT16_MAX)),
              v_shl(e, halves[1], v_int(e, FRIT_I32, 16)));
}

/* Runs that do not end with a vector are laid end to end first. */
static void pack_columns_across(const product *p, const idx *term) {
  emitter *e = p->k->e;
  const product_side *side = &p->form->columns;
  int lanes = p->form->lanes;
  term_packing packing = {*p, term};
  view line = {0};
  if (!p->form->has_pairs) go_to_place(p, &p->terms, term);
  if (side->runs > 1 && side->length % lanes) {
    line = new_tile(e, packed_type(p), IR_EXTENTS(ir_fixed(block_size(side))), 1);
    pack_line(&packing.p, &p->columns, packed_column, line);
  }
  block b = p->columns;
  if (line.base) b = (block){.runs = ix(e, 1), .length = b.size};
  FOR (e, run, ix(e, 0), b.runs, false)
    for (loop along = along_run(e, &b, lanes); loop_next(&along);) {
      if (!line.base) go_to_run(p, &b, run, along.index);
      val element = line.base ? load(e, &line, &along.index) : packed_column(&packing.p);
      const idx *first = ix_sub(e, along.index, ix_lane(e, lanes));
      const idx *vector = ix_div(e, ix_add(e, ix_mul(e, run, b.length), first), ix(e, lanes));
      /* Idle lanes may have been loaded from anywhere, and a subnormal there would be slow. */
      store(e, &p->packed_columns, (const idx *[]){vector, term},
            v_select(e, and_active(e, v_int(e, FRIT_BOOL, true)), element,
                     v_int(e, element.type, 0)));
    }
}

void pack_columns(const product *p) {
  emitter *e = p->k->e;
  if (p->form->column_source == BY_PACKED_ALONG) pack_columns_along(p);
  if (p->form->column_source == BY_PACKED_ACROSS)
    FOR (e, term, ix(e, 0), ix_div_up(e, p->terms.size, 1 + p->form->has_pairs), false)
      pack_columns_across(p, term);
}
