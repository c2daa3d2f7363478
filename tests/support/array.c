/* Arrays for tests, and seeded random numbers. */
#include "tests/support/array.h"

#include "ir/element.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct deferred {
  struct deferred *earlier;
  void (*release)(void *object);
  void *object;
} deferred;

static deferred *latest;

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "test harness: %s\n", what);
  abort();
}

void test_defer(void (*release)(void *object), void *object) {
  deferred *added = malloc(sizeof *added);
  require(added, "out of memory");
  *added = (deferred){latest, release, object};
  latest = added;
}

void test_release_all(void) {
  while (latest) {
    deferred *done = latest;
    latest = done->earlier;
    done->release(done->object);
    free(done);
  }
}

void *test_allocate(size_t count, size_t item_size) {
  void *block = calloc(count ? count : 1, item_size);
  require(block, "out of memory");
  test_defer(free, block);
  return block;
}

test_array test_zeros(frit_type type, frit_dims dims) {
  require(ir_extents_fixed(ir_extents_from_api(dims)), "an array needs a number for each extent");
  int64_t *extents = test_allocate(dims.count, sizeof *extents);
  for (size_t i = 0; i < dims.count; i++) extents[i] = dims.items[i];
  size_t count = (size_t)ir_element_count(ir_extents_from_api(dims));
  return (test_array){
      type, {extents, dims.count}, count, test_allocate(count, frit_type_size(type))};
}

test_array test_from_bytes(frit_type type, frit_dims dims, const void *bytes) {
  test_array array = test_zeros(type, dims);
  if (array.count) memcpy(array.data, bytes, test_bytes(array));
  return array;
}

static void set_parts(test_array array, size_t at, double real, double imaginary) {
  ir_element element = ir_element_from_complex(array.type, real, imaginary);
  memcpy(test_element(array, at), element.bytes, frit_type_size(array.type));
}

test_array test_from_numbers(frit_type type, frit_dims dims, test_numbers numbers) {
  test_array array = test_zeros(type, dims);
  size_t parts = ir_type_in(type, IR_COMPLEX) ? 2 : 1;
  require(numbers.count == parts || numbers.count == parts * array.count,
          "the count of numbers does not fit the dims");
  for (size_t i = 0; i < array.count; i++) {
    const double *element = &numbers.items[i * parts % numbers.count];
    set_parts(array, i, element[0], parts == 2 ? element[1] : 0);
  }
  return array;
}

test_array test_random(frit_type type, frit_dims dims, uint64_t seed) {
  if (ir_type_in(type, IR_INEXACT)) return test_uniform(type, dims, -1, 1, seed);
  test_array array = test_zeros(type, dims);
  test_rng rng = {seed};
  for (size_t i = 0; i < array.count; i++) {
    uint64_t word = test_next(&rng) & (type == FRIT_BOOL ? 1 : UINT64_MAX);
    memcpy(test_element(array, i), &word, frit_type_size(type));
  }
  return array;
}

test_array test_uniform(frit_type type, frit_dims dims, double low, double high, uint64_t seed) {
  test_array array = test_zeros(type, dims);
  test_rng rng = {seed};
  for (size_t i = 0; i < array.count; i++) {
    double real = ir_type_in(type, IR_INEXACT)
                      ? test_real(&rng, low, high)
                      : (double)test_between(&rng, (int64_t)low, (int64_t)high - 1);
    set_parts(array, i, real, ir_type_in(type, IR_COMPLEX) ? test_real(&rng, low, high) : 0);
  }
  return array;
}

void *test_element(test_array array, size_t at) {
  require(at < array.count, "an element's position is out of range");
  return (char *)array.data + at * frit_type_size(array.type);
}

double test_get(test_array array, size_t at) {
  return ir_element_to_double(array.type, test_element(array, at));
}

double complex test_get_complex(test_array array, size_t at) {
  if (!ir_type_in(array.type, IR_COMPLEX)) return test_get(array, at);
  const char *imaginary = (char *)test_element(array, at) + frit_type_size(array.type) / 2;
  return __builtin_complex(test_get(array, at), ir_element_to_double(array.type, imaginary));
}

int64_t test_get_int(test_array array, size_t at) {
  return ir_element_to_int(array.type, test_element(array, at));
}

void test_set(test_array array, size_t at, double complex number) {
  set_parts(array, at, creal(number), cimag(number));
}

double test_epsilon(frit_type type) {
  switch (ir_real_type(type)) {
  case FRIT_F16: return 0x1p-10;
  case FRIT_BF16: return 0x1p-7;
  case FRIT_F32: return 0x1p-23;
  case FRIT_F64: return 0x1p-52;
  default: return 0;
  }
}

/* SplitMix64, for which every seed is a good one. */
uint64_t test_next(test_rng *rng) {
  uint64_t z = rng->state += UINT64_C(0x9E3779B97F4A7C15);
  z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
  return z ^ z >> 31;
}

int64_t test_between(test_rng *rng, int64_t low, int64_t high) {
  uint64_t span = (uint64_t)high - (uint64_t)low + 1, word = test_next(rng);
  return (int64_t)((uint64_t)low + (span ? word % span : word));
}

double test_real(test_rng *rng, double low, double high) {
  return low + (high - low) * ((double)(test_next(rng) >> 11) * 0x1p-53);
}
