/* Buffers between pages that trap. */
#include "tests/support/guard.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A guard is many pages wide, so that a strided overrun does not step over it. */
enum { GUARD_SIZE = 1 << 20 };

static void require(bool succeeded, const char *call) {
  if (succeeded) return;
  perror(call);
  abort();
}

test_guarded test_guard(size_t size, size_t element_size, test_placement placement) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE),
         lead = placement == TEST_UNALIGNED ? element_size : 0;
  size_t pages_size = (lead + size + page - 1) / page * page;
  unsigned char *mapping =
      mmap(NULL, pages_size + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(mapping != MAP_FAILED, "mmap");
  unsigned char *pages = mapping + GUARD_SIZE;
  require(mprotect(pages, pages_size, PROT_READ | PROT_WRITE) == 0, "mprotect");
  memset(pages, TEST_POISON_ONES, pages_size);
  if (placement == TEST_AGAINST_END) lead = pages_size - size;
  return (test_guarded){pages + lead, pages, size, pages_size};
}

void test_guard_make_read_only(test_guarded buffer) {
  require(mprotect(buffer.pages, buffer.pages_size, PROT_READ) == 0, "mprotect");
}

static bool holds_poison(const unsigned char *from, const unsigned char *to) {
  while (from < to && *from == TEST_POISON_ONES) from++;
  return from == to;
}

bool test_unguard(test_guarded buffer) {
  bool intact = holds_poison(buffer.pages, buffer.data) &&
                holds_poison(buffer.data + buffer.size, buffer.pages + buffer.pages_size);
  require(munmap(buffer.pages - GUARD_SIZE, buffer.pages_size + 2 * GUARD_SIZE) == 0, "munmap");
  return intact;
}
