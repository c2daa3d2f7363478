/* Buffers between pages that trap, since sanitizers cannot see into compiled code. */
#ifndef FRIT_TESTS_SUPPORT_GUARD_H
#define FRIT_TESTS_SUPPORT_GUARD_H

#include <stdbool.h>
#include <stddef.h>

/* A buffer that does not fill its pages can touch only one guard. */
typedef enum test_placement {
  TEST_AGAINST_END,
  TEST_AGAINST_START,
  TEST_UNALIGNED /* one element past the start of a page */
} test_placement;

/* A byte to fill memory with before code runs. Neither is a valid bool. An element that nothing
 * writes may look right under one of them, but never under both. */
typedef enum test_poison {
  TEST_POISON_ONES = 0xFF, /* NaN as a float */
  TEST_POISON_LARGE = 0x6B /* large and finite in every type */
} test_poison;

typedef struct test_guarded {
  unsigned char *data, *pages;
  size_t size, pages_size;
} test_guarded;

/* The buffer and the rest of its pages hold TEST_POISON_ONES. */
test_guarded test_guard(size_t size, size_t element_size, test_placement placement);
void test_guard_make_read_only(test_guarded buffer);

/* Frees the buffer, and says whether the bytes around it were left alone. */
bool test_unguard(test_guarded buffer);

#endif
