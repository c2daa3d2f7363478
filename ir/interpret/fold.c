/* The ops that work through axes: reduce, dot, cumulative and sort. Folds combine in balanced
 * trees, so that rounding errors grow with the logarithm of the length. */
#include "ir/interpret/machine.h"
#include "ir/interpret/matrix.h"

typedef struct reduction {
  const array *inputs;
  size_t count;
  body *combine;
  grid along;
} reduction;

static void combine_into(const reduction *r, ir_element *earlier, const ir_element *later) {
  for (size_t k = 0; k < r->count; k++) {
    r->combine->in[k] = earlier[k];
    r->combine->in[r->count + k] = later[k];
  }
  body_run(r->combine);
  for (size_t k = 0; k < r->count; k++) earlier[k] = r->combine->out[k];
}

/* Folds `length` elements into the first row of `rows`. Each halving uses one more row. */
static void fold_range(const reduction *r, uint64_t first, uint64_t length, ir_element *rows) {
  if (length == 1) {
    uint64_t offset = grid_at(&r->along, first);
    for (size_t k = 0; k < r->count; k++) array_load(&r->inputs[k], offset, &rows[k]);
    return;
  }
  uint64_t half = length - length / 2;
  fold_range(r, first, half, rows);
  fold_range(r, first + half, length - half, rows + r->count);
  combine_into(r, rows, rows + r->count);
}

void interpret_reduce(const step *s) {
  enum { MOST_ROWS = 64 };
  size_t count = s->node->result_count;
  reduction r = {s->operands, count, body_of(s->machine, s->attrs->body), {0}};
  grid kept;
  ir_list in_order = {0};
  for (int64_t d = 0; d < (int64_t)s->operands->dims.count; d++)
    if (ir_dims_has(s->attrs->axes, d)) ir_list_add(&in_order, d);
  grid_over(&r.along, s->operands, ir_view(&in_order));
  grid_beside(&kept, s->operands, s->attrs->axes);
  array room = array_temporary(s->machine, MOST_ROWS, count * sizeof(ir_element));
  ir_element *rows = (ir_element *)room.data;
  for (size_t k = 0; k < count; k++) array_allocate(s->machine, &s->results[k]);
  for (uint64_t i = 0; i < kept.count; i++) {
    for (size_t k = 0; k < count; k++) array_load(&s->operands[count + k], 0, &rows[k]);
    if (r.along.count) {
      r.along.first = grid_at(&kept, i);
      fold_range(&r, 0, r.along.count, rows + count);
      combine_into(&r, rows, rows + count);
    }
    for (size_t k = 0; k < count; k++) array_store(&s->results[k], i, &rows[k]);
  }
  array_release(&room);
}

typedef struct dot_side {
  const array *array;
  grid batch, free, contracted;
} dot_side;

static void split_side(dot_side *side, const array *a, frit_dims batch, frit_dims contracted) {
  ir_list taken = {0};
  ir_list_extend(&taken, batch);
  ir_list_extend(&taken, contracted);
  side->array = a;
  grid_over(&side->batch, a, batch);
  grid_over(&side->contracted, a, contracted);
  grid_beside(&side->free, a, ir_view(&taken));
}

static const void *term(const dot_side *side, uint64_t k) {
  return array_at(side->array, grid_at(&side->contracted, k));
}

static ir_element inner_product(frit_type type, const dot_side *lhs, const dot_side *rhs) {
  if (ir_type_in(type, IR_INEXACT)) {
    wide sum = 0;
    for (uint64_t k = 0; k < lhs->contracted.count; k++)
      sum += wide_times(wide_load(type, term(lhs, k)), wide_load(type, term(rhs, k)));
    return wide_round(type, sum);
  }
  uint64_t sum = 0; /* for bools it counts the true terms, and converts to whether there are any */
  for (uint64_t k = 0; k < lhs->contracted.count; k++)
    sum += (uint64_t)ir_element_to_int(type, term(lhs, k)) *
           (uint64_t)ir_element_to_int(type, term(rhs, k));
  return ir_element_from_int(type, (int64_t)sum);
}

void interpret_dot(const step *s) {
  dot_side lhs, rhs;
  split_side(&lhs, &s->operands[0], s->attrs->lhs_batch, s->attrs->lhs_contract);
  split_side(&rhs, &s->operands[1], s->attrs->rhs_batch, s->attrs->rhs_contract);
  array_allocate(s->machine, s->results);
  uint64_t at = 0;
  for (uint64_t b = 0; b < lhs.batch.count; b++)
    for (uint64_t i = 0; i < lhs.free.count; i++)
      for (uint64_t j = 0; j < rhs.free.count; j++) {
        lhs.contracted.first = grid_at(&lhs.batch, b) + grid_at(&lhs.free, i);
        rhs.contracted.first = grid_at(&rhs.batch, b) + grid_at(&rhs.free, j);
        ir_element sum = inner_product(s->results->type, &lhs, &rhs);
        array_store(s->results, at++, &sum);
      }
}

/* Combines each element from `first` on, 2 * `span` apart, with the one `span` before it. */
static void sweep(array *a, const grid *line, body *combine, uint64_t first, uint64_t span) {
  for (uint64_t i = first; i < line->count; i += 2 * span) {
    array_load(a, grid_at(line, i - span), &combine->in[0]);
    array_load(a, grid_at(line, i), &combine->in[1]);
    body_run(combine);
    array_store(a, grid_at(line, i), combine->out);
  }
}

/* Brent and Kung's scan: totals of ever larger blocks, then the elements between their ends. */
void interpret_cumulative(const step *s) {
  array *result = s->results;
  array_move(result, s->operands);
  array_make_writable(s->machine, result);
  body *combine = body_of(s->machine, s->attrs->body);
  grid lines, line;
  grid_beside(&lines, result, FRIT_DIMS(s->attrs->axis));
  grid_over(&line, result, FRIT_DIMS(s->attrs->axis));
  if (s->attrs->reverse) {
    lines.first = grid_at(&line, line.count - 1);
    line.strides[0] = -line.strides[0];
  }
  for (uint64_t i = 0; i < lines.count; i++) {
    line.first = grid_at(&lines, i);
    uint64_t span = 1;
    for (; span < line.count; span *= 2) sweep(result, &line, combine, 2 * span - 1, span);
    for (; span > 0; span /= 2) sweep(result, &line, combine, 3 * span - 1, span);
  }
}

static bool comes_before(const step *s, body *compare, uint64_t a, uint64_t b) {
  for (size_t k = 0; k < s->node->operands.count; k++) {
    array_load(&s->operands[k], a, &compare->in[2 * k]);
    array_load(&s->operands[k], b, &compare->in[2 * k + 1]);
  }
  body_run(compare);
  return compare->out->bytes[0];
}

/* A stable sort of element offsets. Whatever the comparison answers, they stay a permutation. */
static void merge_sort(const step *s, body *compare, uint64_t *offsets, uint64_t *spare,
                       uint64_t count) {
  if (count < 2) return;
  uint64_t half = count / 2;
  merge_sort(s, compare, offsets, spare, half);
  merge_sort(s, compare, offsets + half, spare, count - half);
  memcpy(spare, offsets, half * sizeof *offsets);
  for (uint64_t left = 0, right = half, to = 0; left < half; to++) {
    bool overtakes = right < count && comes_before(s, compare, offsets[right], spare[left]);
    offsets[to] = overtakes ? offsets[right++] : spare[left++];
  }
}

void interpret_sort(const step *s) {
  size_t count = s->node->operands.count;
  body *compare = body_of(s->machine, s->attrs->body);
  grid lines, line;
  grid_beside(&lines, s->operands, FRIT_DIMS(s->attrs->axis));
  grid_over(&line, s->operands, FRIT_DIMS(s->attrs->axis));
  array room = array_temporary(s->machine, 2 * (int64_t)line.count, sizeof(uint64_t));
  uint64_t *offsets = (uint64_t *)room.data;
  for (size_t k = 0; k < count; k++) array_allocate(s->machine, &s->results[k]);
  for (uint64_t n = 0; n < lines.count; n++) {
    line.first = grid_at(&lines, n);
    for (uint64_t i = 0; i < line.count; i++) offsets[i] = grid_at(&line, i);
    merge_sort(s, compare, offsets, offsets + line.count, line.count);
    for (size_t k = 0; k < count; k++)
      for (uint64_t i = 0; i < line.count; i++)
        array_copy(&s->results[k], grid_at(&line, i), &s->operands[k], offsets[i]);
  }
  array_release(&room);
}
