/* Counter-based random numbers: the Threefry-2x32 and Philox-4x32 ciphers of Salmon and others,
 * applied to each element's position. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/math.h>
#include <frit/random.h>
#include <math.h>
#include <string.h>

/* Two u32 arrays. As halves of a u64, the low one is first. */
typedef struct pair {
  frit_op first, second;
} pair;

static pair halves(frit_op x) {
  return (pair){frit_convert(x, FRIT_U32), frit_convert(SHIFT_RIGHT(x, 32), FRIT_U32)};
}

static frit_op whole(pair x) {
  return frit_or(frit_convert(x.first, FRIT_U64), SHIFT_LEFT(frit_convert(x.second, FRIT_U64), 32));
}

static frit_op word(frit_op words, int64_t i) {
  return frit_reshape(frit_slice_axis(words, 0, i, i + 1), FRIT_SCALAR);
}

static pair threefry(pair key, pair x) {
  static const int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  frit_op parity = frit_xor(frit_xor(key.first, key.second), formula_word(key.first, 0x1BD11BDA));
  frit_op schedule[] = {key.first, key.second, parity};
  x = (pair){ADD(x.first, key.first), ADD(x.second, key.second)};
  for (int stage = 1; stage <= 5; stage++) {
    for (int i = 0; i < 4; i++) {
      x.first = ADD(x.first, x.second);
      frit_op count = frit_scalar_like(x.second, rotations[(stage - 1) % 2][i]);
      x.second = frit_xor(x.first, frit_rotate_left(x.second, count));
    }
    x.first = ADD(x.first, schedule[stage % 3]);
    x.second = ADD(x.second, ADD(schedule[(stage + 1) % 3], stage));
  }
  return x;
}

static void philox(pair key, pair *low, pair *high) {
  for (int round = 0; round < 10; round++) {
    pair from_low = halves(MUL(frit_convert(low->first, FRIT_U64), 0xD2511F53));
    pair from_high = halves(MUL(frit_convert(high->first, FRIT_U64), 0xCD9E8D57));
    *low = (pair){frit_xor(frit_xor(from_high.second, low->second), key.first), from_high.first};
    *high = (pair){frit_xor(frit_xor(from_low.second, high->second), key.second), from_low.first};
    key = (pair){ADD(key.first, 0x9E3779B9), ADD(key.second, 0xBB67AE85)};
  }
}

static frit_type unsigned_like(frit_type type) {
  return ir_integer_type(ir_type_bits(type), false);
}

/* Has the builder refuse dims that are too large to multiply out. */
static bool check_result(frit_op key, const ir_attrs *attrs, unsigned types, const char *kinds) {
  compose_full(frit_op_builder(key), attrs->type, attrs->dims, 0);
  return COMPOSE_REQUIRE(key, ir_type_in(attrs->type, types), "gives %s, not %s", kinds,
                         frit_type_name(attrs->type));
}

/* ---- JAX's keys ---- */

static pair read_key(frit_op key) {
  if (!COMPOSE_REQUIRE(
          key,
          ir_shape_equal(key->shape, (ir_shape){.type = FRIT_U32, .dims = IR_EXTENTS(ir_fixed(2))}),
          "needs a key of u32[2], got %s", COMPOSE_SHAPE(key)))
    return (pair){key, key};
  return (pair){word(key, 0), word(key, 1)};
}

/* Each element's row-major position. Most fit in 32 bits, which doubles the lanes. */
static pair positions(frit_builder *b, ir_extents dims) {
  if (ir_extents_fixed(dims) && ir_element_count(dims) <= UINT32_MAX) {
    frit_op flat = frit_iota(b, FRIT_U32, FRIT_DIMS(ir_element_count(dims)), 0);
    return (pair){compose_reshape(flat, dims), frit_scalar(b, FRIT_U32, 0)};
  }
  frit_op position = frit_scalar(b, FRIT_U64, 0);
  for (size_t axis = 0; axis < dims.count; axis++) {
    frit_op extent = frit_convert(compose_size(b, IR_EXTENTS(dims.items[axis])), FRIT_U64);
    position = ADD(MUL(position, extent), compose_iota(b, FRIT_U64, dims, (int64_t)axis));
  }
  return halves(position);
}

static frit_op unsigned_bits(frit_op key, frit_type type, ir_extents dims) {
  pair position = positions(frit_op_builder(key), dims);
  pair bits = threefry(read_key(key), (pair){position.second, position.first});
  if (type == FRIT_U64) return whole((pair){bits.second, bits.first});
  return compose_as(frit_xor(bits.first, bits.second), type);
}

/* A random mantissa under the exponent of 1 is uniform in [1, 2). bf16 draws only a byte. */
static frit_op uniform(frit_op key, frit_type type, ir_extents dims) {
  frit_type drawn = type == FRIT_BF16 ? FRIT_U8 : unsigned_like(type);
  frit_op bits = SHIFT_RIGHT(unsigned_bits(key, drawn, dims),
                             ir_type_bits(drawn) - formula_mantissa_bits(type));
  frit_op one = frit_scalar(frit_op_builder(key), type, 1);
  return SUB(frit_bitcast(frit_or(compose_as(bits, unsigned_like(type)), formula_bits(one)), type),
             one);
}

frit_op ops_expand_random_fold_in(const ops_use *use) {
  frit_op data = ops_operand(use, 1);
  if (!COMPOSE_REQUIRE(data, ir_type_in(formula_type(data), IR_INTEGER) && !ir_rank(data),
                       "needs an integer scalar, got %s", COMPOSE_SHAPE(data)))
    return NULL;
  pair counter = {frit_scalar(use->builder, FRIT_U32, 0), compose_as(data, FRIT_U32)};
  pair key = threefry(read_key(ops_operand(use, 0)), counter);
  return frit_stack(FRIT_OPS(key.first, key.second), 0);
}

frit_op ops_expand_random_split(const ops_use *use) {
  ir_extents dims = use->attrs->dims;
  if (!compose_ok(compose_full(use->builder, FRIT_U64, dims, 0))) return NULL; /* checks the dims */
  pair position = positions(use->builder, dims);
  pair keys = threefry(read_key(ops_operand(use, 0)), (pair){position.second, position.first});
  return frit_stack(FRIT_OPS(keys.first, keys.second), -1);
}

frit_op ops_expand_random_bits(const ops_use *use) {
  if (!check_result(ops_operand(use, 0), use->attrs, IR_INTEGER, "integers")) return NULL;
  frit_op bits =
      unsigned_bits(ops_operand(use, 0), unsigned_like(use->attrs->type), use->attrs->dims);
  return frit_bitcast(bits, use->attrs->type);
}

frit_op ops_expand_random_uniform(const ops_use *use) {
  if (!check_result(ops_operand(use, 0), use->attrs, IR_FLOAT, "floats")) return NULL;
  return uniform(ops_operand(use, 0), use->attrs->type, use->attrs->dims);
}

/* The offset is the float just above -1, so that erf_inv stays finite. */
frit_op ops_expand_random_normal(const ops_use *use) {
  if (!check_result(ops_operand(use, 0), use->attrs, IR_FLOAT, "floats")) return NULL;
  double offset = ldexp(0.5, -formula_mantissa_bits(use->attrs->type)) - 1;
  frit_op centred =
      ADD(MUL(uniform(ops_operand(use, 0), use->attrs->type, use->attrs->dims), 2), offset);
  return MUL(M_SQRT2, frit_erf_inv(centred));
}

frit_op frit_random_fold_in(frit_op key, frit_op data) {
  return builder_apply(&ops_random_fold_in.op, FRIT_OPS(key, data), NULL);
}

static frit_op draw(const composite *op, frit_op key, frit_type type, frit_dims dims) {
  return builder_apply(&op->op, FRIT_OPS(key),
                       &(ir_attrs){.type = type, .dims = ir_extents_from_api(dims)});
}

frit_op frit_random_split(frit_op key, frit_dims dims) {
  return draw(&ops_random_split, key, FRIT_U32, dims);
}

frit_op frit_random_bits(frit_op key, frit_type type, frit_dims dims) {
  return draw(&ops_random_bits, key, type, dims);
}

frit_op frit_random_uniform(frit_op key, frit_type type, frit_dims dims) {
  return draw(&ops_random_uniform, key, type, dims);
}

frit_op frit_random_normal(frit_op key, frit_type type, frit_dims dims) {
  return draw(&ops_random_normal, key, type, dims);
}

/* ---- XLA's generator ---- */

/* Bits in u64 if `wide` and otherwise in u32, and the number of counter values that they used. */
typedef struct stream {
  frit_op bits;
  int64_t used;
} stream;

static frit_op count_from(frit_op counter, int64_t count) {
  return ADD(counter, frit_iota(frit_op_builder(counter), FRIT_U64, FRIT_DIMS(count), 0));
}

/* The first even axis, or else the first longest. */
static size_t pairing_axis(frit_dims dims) {
  size_t longest = 0;
  for (size_t axis = 0; axis < dims.count; axis++) {
    if (dims.items[axis] % 2 == 0) return axis;
    if (dims.items[axis] > dims.items[longest]) longest = axis;
  }
  return longest;
}

/* A block is one wide element, or two narrow ones that are neighbours along one axis. */
static stream threefry_stream(frit_op state, ir_extents dims, bool wide) {
  if (!dims.count) return threefry_stream(state, IR_EXTENTS(ir_fixed(1)), wide);
  size_t axis = pairing_axis(ir_fixed_sizes(dims));
  int64_t outer = ir_element_count(ir_extents_part(dims, 0, axis)),
          extent = ir_fixed_size(dims.items[axis]);
  int64_t inner = ir_element_count(ir_extents_part(dims, axis + 1, dims.count));
  int64_t blocks = wide ? extent : (extent + 1) / 2, used = outer * blocks * inner;
  pair bits = threefry(halves(word(state, 0)), halves(count_from(word(state, 1), used)));
  if (wide) return (stream){whole(bits), used};
  frit_dims grid = FRIT_DIMS(outer, blocks, inner);
  frit_op both =
      frit_stack(FRIT_OPS(frit_reshape(bits.first, grid), frit_reshape(bits.second, grid)), 2);
  both = frit_reshape(both, FRIT_DIMS(outer, 2 * blocks, inner));
  return (stream){frit_slice_axis(both, 1, 0, extent), used};
}

static frit_op with_carry(frit_op high, frit_op low_before, frit_op low_after) {
  return ADD(high, frit_convert(LT(low_after, low_before), FRIT_U64));
}

/* A block is consecutive elements. In a short state, the key is also the counter's upper half. */
static stream philox_stream(frit_op state, ir_extents dims, bool wide) {
  int64_t count = ir_element_count(dims), per_block = wide ? 2 : 4;
  int64_t used = (count + per_block - 1) / per_block;
  frit_op start = word(state, 1), counter = count_from(start, used);
  pair low = halves(counter);
  pair high = halves(
      with_carry(word(state, ir_extent_is(ir_extent_of(state, 0), 3) ? 2 : 0), start, counter));
  philox(halves(word(state, 0)), &low, &high);
  frit_op blocks = frit_stack(wide ? FRIT_OPS(whole(low), whole(high))
                                   : FRIT_OPS(low.first, low.second, high.first, high.second),
                              1);
  return (stream){frit_slice_axis(frit_reshape(blocks, FRIT_DIMS(used * per_block)), 0, 0, count),
                  used};
}

static const char *const algorithms[] = {
    [FRIT_RNG_THREE_FRY] = "three_fry", [FRIT_RNG_PHILOX] = "philox"};

static bool uses(const ir_attrs *attrs, frit_rng_algorithm algorithm) {
  return attrs->method && strcmp(attrs->method, algorithms[algorithm]) == 0;
}

void ops_expand_rng_bit_generator(const ops_use *use) {
  frit_op state = ops_operand(use, 0);
  bool is_philox = uses(use->attrs, FRIT_RNG_PHILOX), wide = ir_type_bits(use->attrs->type) == 64;
  int64_t words = formula_type(state) == FRIT_U64 && ir_rank(state) == 1
                      ? ir_extent_or(ir_extent_of(state, 0), 0)
                      : 0;
  if (!COMPOSE_REQUIRE(state, is_philox || uses(use->attrs, FRIT_RNG_THREE_FRY),
                       "the method must be three_fry or philox") ||
      !COMPOSE_REQUIRE(state, words == 2 || (is_philox && words == 3),
                       "needs a state of u64[2], or u64[3] for philox, got %s",
                       COMPOSE_SHAPE(state)) ||
      !COMPOSE_REQUIRE(state, ir_extents_fixed(use->attrs->dims), "needs static dims, got %s",
                       ir_extents_text(use->attrs->dims).text) ||
      !check_result(state, use->attrs, IR_INTEGER | IR_FLOAT, "integers or floats"))
    return;
  stream drawn = (is_philox ? philox_stream : threefry_stream)(state, use->attrs->dims, wide);
  frit_op counter = word(state, 1), next[3] = {word(state, 0), ADD(counter, drawn.used)};
  if (words == 3) next[2] = with_carry(word(state, 2), counter, next[1]);
  frit_op bits =
      frit_bitcast(compose_as(drawn.bits, unsigned_like(use->attrs->type)), use->attrs->type);
  builder_return(use->builder, FRIT_OPS(frit_stack((frit_ops){next, (size_t)words}, 0),
                                        compose_reshape(bits, use->attrs->dims)));
}

frit_rng_result frit_rng_bit_generator(frit_op state, frit_rng_algorithm algorithm, frit_type type,
                                       frit_dims dims) {
  const char *method = (size_t)algorithm < COUNT_OF(algorithms) ? algorithms[algorithm] : NULL;
  frit_op results[2];
  builder_apply_n(&ops_rng_bit_generator.op, FRIT_OPS(state),
                  &(ir_attrs){.method = method, .type = type, .dims = ir_extents_from_api(dims)},
                  results, 2);
  return (frit_rng_result){results[0], results[1]};
}
