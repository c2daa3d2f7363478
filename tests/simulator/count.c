/* Counting transactions and bank conflicts. A *request* is what the threads of one warp access when
 * each runs the same op for the same time. */
#include "tests/simulator/machine.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SECTOR = 32, BANKS = 32, BANK_BYTES = 4 };

static bool is_shared(const sim_access *a) { return a->address >> OFFSET_BITS == SHARED_NUMBER; }

/* Shared memory serves 8-byte elements to half a warp at a time. */
static int32_t group_of(const sim_access *a) {
  return a->thread / (is_shared(a) && a->size > BANK_BYTES ? WARP / 2 : WARP);
}

static int compare_requests(const sim_access *a, const sim_access *b) {
  return a->op != b->op       ? a->op - b->op
         : a->turn != b->turn ? a->turn - b->turn
                              : group_of(a) - group_of(b);
}

static int compare_accesses(const void *left, const void *right) {
  const sim_access *a = left, *b = right;
  int order = compare_requests(a, b);
  return order ? order : (a->address > b->address) - (a->address < b->address);
}

static void count_request(const sim_access *first, const sim_access *end) {
  int words[BANKS] = {0}, cycles = 1;
  for (const sim_access *a = first; a < end; a++) {
    uint64_t before = a > first ? a[-1].address : 0;
    if (!is_shared(a)) {
      sim.sectors += a->address / SECTOR != before / SECTOR;
      sim.used_bytes += a->address != before ? a->size : 0;
    } else if (a->address / BANK_BYTES != before / BANK_BYTES) {
      int in_bank = ++words[a->address / BANK_BYTES % BANKS];
      cycles = MAX(cycles, in_bank);
    }
  }
  sim.bank_conflicts += cycles - 1;
}

void sim_count(sim_access *accesses, size_t count) {
  qsort(accesses, count, sizeof *accesses, compare_accesses);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && !compare_requests(&accesses[first], &accesses[end])) end++;
    count_request(accesses + first, accesses + end);
  }
}
