/* Reading an einsum equation against its operands. */
#include "builder/ops/equation.h"

#include <string.h>

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

typedef struct place {
  frit_op operand;
  int axis;
} place;

typedef struct reader {
  frit_builder *builder;
  const char *text, *at;
  frit_ops operands;
  einsum_equation *result;
  int uses[EQUATION_LABELS];
  place source[EQUATION_LABELS]; /* what gave a label its extent */
  int ellipsis_rank;
} reader;

/* One operand's part of the text, or the output's. */
typedef struct subscripts {
  ir_list letters;
  int ellipsis; /* how many letters come before it, or -1 if there is none */
} subscripts;

#define REQUIRE(r, holds, ...) ((holds) || (builder_reject((r)->builder, NULL, __VA_ARGS__), false))

static bool accept(reader *r, const char *token) {
  r->at += strspn(r->at, " \t");
  if (strncmp(r->at, token, strlen(token)) != 0) return false;
  r->at += strlen(token);
  return true;
}

static bool read_subscripts(reader *r, subscripts *part) {
  *part = (subscripts){.ellipsis = -1};
  for (;;) {
    if (accept(r, "...")) {
      if (!REQUIRE(r, part->ellipsis < 0, "the equation has two ellipses for one array"))
        return false;
      part->ellipsis = (int)part->letters.count;
    } else if (*r->at && strchr(letters, *r->at)) {
      if (!REQUIRE(r, part->letters.count < FRIT_MAX_RANK,
                   "the equation has more than %d labels for one array", FRIT_MAX_RANK))
        return false;
      ir_list_add(&part->letters, strchr(letters, *r->at++) - letters);
    } else {
      return REQUIRE(r, !*r->at || *r->at == ',' || strncmp(r->at, "->", 2) == 0,
                     "character %td of the equation is not a letter, \",\", \"...\" or \"->\"",
                     r->at - r->text + 1);
    }
  }
}

static ir_list labels_of(const subscripts *part, int ellipsis_rank) {
  ir_list labels = {0};
  for (int i = 0; i <= (int)part->letters.count; i++) {
    for (int back = ellipsis_rank; i == part->ellipsis && back-- > 0;)
      ir_list_add(&labels, EQUATION_LETTERS + back);
    if (i < (int)part->letters.count) ir_list_add(&labels, part->letters.items[i]);
  }
  return labels;
}

/* An extent of 1 stretches to that of another operand, but the sides of a diagonal must agree. */
static bool bind_axis(reader *r, frit_op x, const ir_list *labels, int axis) {
  int64_t label = labels->items[axis];
  ir_extent extent = ir_extent_of(x, axis);
  int first = ir_dims_find(ir_view(labels), label);
  if (!r->uses[label]++ || ir_extent_is(r->result->extents[label], 1)) {
    r->result->extents[label] = extent;
    r->source[label] = (place){x, axis};
  }
  place other = first == axis ? r->source[label] : (place){x, first};
  ir_extent wanted = first == axis ? r->result->extents[label] : ir_extent_of(x, first);
  char name[] = "...";
  if (label < EQUATION_LETTERS) memcpy(name, (char[]){letters[label], 0}, 2);
  return REQUIRE(r, ir_extent_equal(extent, wanted) || (ir_extent_is(extent, 1) && first == axis),
                 "\"%s\" is axis %d of %s and axis %d of %s, whose extents differ", name,
                 other.axis, COMPOSE_SHAPE(other.operand), axis, COMPOSE_SHAPE(x));
}

static bool bind_operand(reader *r, size_t i, const subscripts *part) {
  frit_op x = r->operands.items[i];
  int spare = ir_rank(x) - (int)part->letters.count;
  if (!REQUIRE(r, spare == 0 || (spare > 0 && part->ellipsis >= 0),
               "the equation has %zu labels for operand %zu, but %s has rank %d",
               part->letters.count, i, COMPOSE_SHAPE(x), ir_rank(x)))
    return false;
  if (spare > r->ellipsis_rank) r->ellipsis_rank = spare;
  r->result->inputs[i] = labels_of(part, spare);
  for (int axis = 0; axis < ir_rank(x); axis++)
    if (!bind_axis(r, x, &r->result->inputs[i], axis)) return false;
  return true;
}

static bool read_inputs(reader *r) {
  size_t count = 1;
  for (const char *at = r->text; *at && *at != '-'; at++) count += *at == ',';
  if (!REQUIRE(r, count == r->operands.count, "the equation names %zu operands, but there are %zu",
               count, r->operands.count))
    return false;
  for (size_t i = 0; i < count; i++) {
    subscripts part;
    if (!read_subscripts(r, &part) || !bind_operand(r, i, &part)) return false;
    accept(r, ",");
  }
  return true;
}

static bool read_explicit_output(reader *r, subscripts *part) {
  if (!read_subscripts(r, part) ||
      !REQUIRE(r, !*r->at, "the equation goes on after its output, at character %td",
               r->at - r->text + 1))
    return false;
  for (size_t i = 0; i < part->letters.count; i++) {
    int64_t label = part->letters.items[i];
    if (!REQUIRE(r, r->uses[label], "the output's label \"%c\" is in no operand", letters[label]) ||
        !REQUIRE(r, !ir_dims_has((frit_dims){part->letters.items, i}, label),
                 "the output repeats the label \"%c\"", letters[label]))
      return false;
  }
  return REQUIRE(r, part->ellipsis >= 0 || !r->ellipsis_rank,
                 "the output needs a \"...\" for the axes that the operands' stands for");
}

static bool read_output(reader *r) {
  subscripts part = {.ellipsis = 0};
  if (accept(r, "->")) {
    if (!read_explicit_output(r, &part)) return false;
  } else {
    for (int label = 0; label < EQUATION_LETTERS; label++)
      if (r->uses[label] == 1) ir_list_add(&part.letters, label);
  }
  r->result->output = labels_of(&part, r->ellipsis_rank);
  return r->result->output.count <= FRIT_MAX_RANK ||
         ir_fail(r->builder->function, FRIT_ERROR_LIMIT, NULL,
                 "the result would have rank %zu; the rank limit is %d", r->result->output.count,
                 FRIT_MAX_RANK);
}

bool equation_read(frit_builder *builder, const char *text, frit_ops operands,
                   einsum_equation *result) {
  if (operands.count > EQUATION_MAX_OPERANDS)
    return ir_fail(builder->function, FRIT_ERROR_LIMIT, NULL, "takes at most %d operands, got %zu",
                   EQUATION_MAX_OPERANDS, operands.count);
  *result = (einsum_equation){.inputs = builder_array(builder, operands.count, sizeof(ir_list))};
  if (!text) text = "";
  reader r = {.builder = builder, .text = text, .at = text, .operands = operands, .result = result};
  return result->inputs && read_inputs(&r) && read_output(&r);
}
