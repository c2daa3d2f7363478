/* Proving that a reducer gives the same results with its accumulators and its elements swapped.
 * There are two proofs, and each result needs one: its formula is symmetric, or the body only
 * compares and picks, and picks the same in every way that its operands can be ordered. */
#include "ir/facts.h"

enum { MOST_NODES = 96, MOST_COMPARED = 4 };

/* ---- Symmetric formulas ---- */

/* Two formulas are the same exactly when they have the same position in the list. */
typedef struct formula {
  ir_opcode code;
  const ir_attrs *attrs;
  int operands[3];
} formula;

typedef struct formulas {
  formula items[4 * MOST_NODES]; /* two for each node, in each order of the operands */
  int count;
} formulas;

static int formula_number(formulas *all, formula wanted) {
  for (int i = 0; i < all->count; i++) {
    const formula *old = &all->items[i];
    if (old->code == wanted.code && old->attrs == wanted.attrs &&
        old->operands[0] == wanted.operands[0] && old->operands[1] == wanted.operands[1] &&
        old->operands[2] == wanted.operands[2])
      return i;
  }
  all->items[all->count] = wanted;
  return all->count++;
}

static formula swapped(formula f, ir_opcode code) {
  return (formula){code, f.attrs, {f.operands[1], f.operands[0]}};
}

static formula sorted(formula f) { return f.operands[0] > f.operands[1] ? swapped(f, f.code) : f; }

/* |x|, x * x and x != x give the same for x = a - b as for x = b - a. */
static bool ignores_sign(const ir_node *node) {
  ir_opcode code = node->op->code;
  if (code != OP_ABS && code != OP_MULTIPLY && code != OP_EQUAL && code != OP_NOT_EQUAL)
    return false;
  const ir_value *x = ir_operand(node, 0);
  return ir_code(x) == OP_SUBTRACT && ir_type_in(x->shape.type, IR_FLOAT) &&
         (code == OP_ABS || ir_operand(node, 1) == x);
}

static formula formula_of(formulas *all, const ir_node *node, const int *numbers) {
  formula f = {node->op->code, node->op->attrs ? node->attrs : NULL, {0}};
  for (size_t i = 0; i < node->operands.count; i++)
    f.operands[i] = numbers[ir_operand(node, i)->id];
  if (ignores_sign(node))
    f.operands[0] = f.operands[1] = formula_number(all, sorted(all->items[f.operands[0]]));
  if (f.code == OP_GREATER) return swapped(f, OP_LESS);
  if (f.code == OP_GREATER_EQUAL) return swapped(f, OP_LESS_EQUAL);
  frit_dims unordered = FRIT_DIMS(OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM, OP_AND, OP_OR,
                                  OP_XOR, OP_EQUAL, OP_NOT_EQUAL);
  return ir_dims_has(unordered, f.code) ? sorted(f) : f;
}

static void number_values(formulas *all, const ir_function *body, bool swap, int *numbers) {
  size_t count = body->results.count;
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    formula f = {.code = OP_PARAMETER};
    if (node->op->code == OP_PARAMETER)
      f.operands[0] = (int)((ir_parameter_position(node->results) + swap * count) % (2 * count));
    else
      f = formula_of(all, node, numbers);
    numbers[node->results->id] = formula_number(all, f);
  }
}

static bool is_symmetric(const ir_function *body, size_t i) {
  formulas all;
  all.count = 0;
  int numbers[2][MOST_NODES];
  for (int swap = 0; swap < 2; swap++) number_values(&all, body, swap, numbers[swap]);
  uint32_t result = body->results.items[i]->id;
  return numbers[0][result] == numbers[1][result];
}

/* ---- Bodies that compare and pick ---- */

/* The ways in which two numbers can be ordered, by a pair that is so. Integers have the first
 * three. */
static const double orderings[][2] = {{0, 1},
                                      {1, 0},
                                      {0, 0},
                                      {__builtin_nan(""), 0},
                                      {0, __builtin_nan("")},
                                      {__builtin_nan(""), __builtin_nan("")}};

/* What is known of a value: which accumulator's pair it was picked from, or that it is a truth. */
enum { UNKNOWN = -2, TRUTH = -1 };
typedef struct pick {
  int from;
  double value;
} pick;

static pick truth(bool holds) { return (pick){TRUTH, holds}; }

static pick pick_of(const ir_node *node, const pick *picks) {
  pick unknown = {UNKNOWN, 0};
  if (!node->operands.count) return unknown;
  pick a = picks[ir_operand(node, 0)->id],
       b = picks[ir_operand(node, node->operands.count > 1)->id];
  if (node->op->code == OP_SELECT)
    return a.from == TRUTH ? picks[ir_operand(node, a.value != 0 ? 1 : 2)->id] : unknown;
  if (a.from == UNKNOWN || a.from != b.from) return unknown;
  switch (node->op->code) {
  case OP_EQUAL: return truth(a.value == b.value);
  case OP_NOT_EQUAL: return truth(a.value != b.value);
  case OP_LESS: return truth(a.value < b.value);
  case OP_LESS_EQUAL: return truth(a.value <= b.value);
  case OP_GREATER: return truth(a.value > b.value);
  case OP_GREATER_EQUAL: return truth(a.value >= b.value);
  case OP_NOT: return a.from == TRUTH ? truth(a.value == 0) : unknown;
  case OP_AND: return a.from == TRUTH ? truth(a.value * b.value != 0) : unknown;
  case OP_OR: return a.from == TRUTH ? truth(a.value + b.value != 0) : unknown;
  default: return unknown;
  }
}

static pick picked(const ir_function *body, const size_t *ordering, bool swap, size_t i) {
  size_t count = body->results.count;
  pick picks[MOST_NODES];
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    if (node->op->code != OP_PARAMETER) {
      picks[node->results->id] = pick_of(node, picks);
      continue;
    }
    size_t position = ir_parameter_position(node->results), from = position % count;
    picks[node->results->id] =
        (pick){(int)from, orderings[ordering[from]][(position / count) ^ swap]};
  }
  return picks[body->results.items[i]->id];
}

static bool is_float(const ir_function *body, size_t i) {
  return ir_type_in(body->results.items[i]->shape.type, IR_INEXACT);
}

/* Floats that are equal may still differ, as 0 and -0 do, so a tie needs an index to break it. A
 * body with no other accumulator has none. */
static bool picks_alike(const ir_function *body, size_t i) {
  size_t count = body->results.count, ordering[MOST_COMPARED] = {0};
  if (count > MOST_COMPARED || (count == 1 && is_float(body, 0))) return false;
  for (size_t carry = 0; carry < count;) {
    pick one = picked(body, ordering, false, i), other = picked(body, ordering, true, i);
    bool both_nan = __builtin_isnan(one.value) && __builtin_isnan(other.value);
    if (one.from != (int)i || other.from != (int)i || (one.value != other.value && !both_nan))
      return false;
    for (carry = 0; carry < count; carry++) {
      if (++ordering[carry] < (is_float(body, carry) ? COUNT_OF(orderings) : 3)) break;
      ordering[carry] = 0;
    }
  }
  return true;
}

static bool is_small_and_plain(const ir_function *body) {
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    if (node->operands.count > 3 || node->result_count != 1) return false;
  }
  return body->nodes.count <= MOST_NODES;
}

bool ir_reducer_commutes(const ir_function *reducer) {
  if (ir_reducer_has_identity(reducer)) return true;
  if (!is_small_and_plain(reducer)) return false;
  for (size_t i = 0; i < reducer->results.count; i++)
    if (!is_symmetric(reducer, i) && !picks_alike(reducer, i)) return false;
  return true;
}
