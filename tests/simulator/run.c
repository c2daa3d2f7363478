/* Running a grid. Blocks, their warps and those warps' threads each go in a shuffled order, and
 * each as far as it can. So code that lacks a barrier meets memory that is stale or poisoned. */
#include "tests/simulator/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef enum thread_state { READY, WAITING, RETURNED, EXITED } thread_state;

typedef struct thread {
  thread_state state;
  int32_t number, next; /* the op that it is at */
  uint64_t *registers;
  char *locals;
  int32_t *turns; /* how often it has run each op, while accesses are counted */
} thread;

typedef struct block {
  const sim_kernel *kernel;
  unsigned number, size;
  thread *threads;
  char *shared;
  size_t shared_bytes;
  uint64_t *moved; /* room for the values of one edge's moves */
  sim_access *accesses;
  size_t access_count, access_room;
} block;

static void shuffle(unsigned *order, unsigned count) {
  static _Thread_local unsigned seed;
  for (unsigned i = 0; i < count; i++) {
    unsigned other = (unsigned)rand_r(&seed) % (i + 1);
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
}

static uint64_t value_of(const block *b, const thread *t, sim_operand operand) {
  return operand < 0 ? b->kernel->constants[~operand] : t->registers[operand];
}

static void note_access(block *b, thread *t, uint64_t address, size_t size) {
  if (b->access_count == b->access_room) {
    sim_access *more = sim_allocate(b->access_room = 2 * b->access_room + 1024, sizeof *more);
    if (b->accesses) memcpy(more, b->accesses, b->access_count * sizeof *more);
    free(b->accesses);
    b->accesses = more;
  }
  b->accesses[b->access_count++] =
      (sim_access){t->next, t->turns[t->next]++, t->number, (int32_t)size, address};
}

static char *memory_at(block *b, thread *t, uint64_t address, size_t size) {
  uint64_t number = address >> OFFSET_BITS, offset = address - (number << OFFSET_BITS);
  const char *space = number < SHARED_NUMBER    ? "global"
                      : number == SHARED_NUMBER ? "shared"
                                                : "local";
  char *found = NULL;
  if (number < SHARED_NUMBER) {
    found = sim_global(address, size);
  } else if (number == SHARED_NUMBER) {
    if (offset + size <= b->shared_bytes) found = b->shared + offset;
  } else if (number - FIRST_LOCAL_NUMBER < b->kernel->local_count) {
    sim_local local = b->kernel->locals[number - FIRST_LOCAL_NUMBER];
    if (offset + size <= local.size) found = t->locals + local.offset + offset;
  }
  if (t->turns && number <= SHARED_NUMBER) note_access(b, t, address, size);
  if (found && !(offset & (size - 1))) return found;
  sim_fail("thread %d of block %u used %zu bytes of %s memory at %#" PRIx64 ", which is %s",
           t->number, b->number, size, space, address, found ? "misaligned" : "out of bounds");
  return NULL;
}

static void jump(const block *b, thread *t, const sim_op *op, uint64_t value) {
  const sim_edge *edge = op->edges + op->edge_count - 1;
  while (edge > op->edges && edge->value != value) edge--;
  for (int32_t i = 0; i < edge->move_count; i++)
    b->moved[i] = value_of(b, t, edge->moves[2 * i + 1]);
  for (int32_t i = 0; i < edge->move_count; i++) t->registers[edge->moves[2 * i]] = b->moved[i];
  t->next = edge->target - 1;
}

static bool access_memory(block *b, thread *t, const sim_op *op, uint64_t first, uint64_t second) {
  bool stores = op->code == DO_Store;
  size_t size = howmany(stores ? op->operand_bits : op->bits, 8);
  char *memory = memory_at(b, t, stores ? second : first, size);
  t->registers[t->next] = 0;
  if (memory)
    memcpy(stores ? memory : (void *)&t->registers[t->next], stores ? (void *)&first : memory,
           size);
  return memory;
}

static bool run_thread(block *b, thread *t) {
  for (;; t->next++) {
    const sim_op *op = &b->kernel->ops[t->next];
    uint64_t first = value_of(b, t, op->operands[0]), second = value_of(b, t, op->operands[1]);
    uint64_t *result = &t->registers[t->next];
    switch (op->code) {
    case DO_Br:
    case DO_Switch: jump(b, t, op, first); break;
    case DO_Load:
    case DO_Store:
      if (!access_memory(b, t, op, first, second)) return false;
      break;
    case DO_THREAD: *result = t->number; break;
    case DO_THREADS: *result = b->size; break;
    case DO_BLOCK: *result = b->number; break;
    case DO_LANES_BEFORE: *result = (UINT64_C(1) << t->number % WARP) - 1; break;
    case DO_Unreachable: return sim_fail("a thread reached code that should be unreachable");
    case DO_Ret: t->state = RETURNED; return true;
    case DO_EXIT: t->state = EXITED; return true;
    case DO_BLOCK_BARRIER:
    case DO_WARP_BARRIER:
    case DO_SHUFFLE:
    case DO_BALLOT:
    case DO_MATCH: t->state = WAITING; return true;
    default: *result = sim_compute(op, first, second, value_of(b, t, op->operands[2]));
    }
  }
}

/* ---- Threads that meet ---- */

static uint64_t operand_at(const block *b, const thread *t, int i) {
  return value_of(b, t, b->kernel->ops[t->next].operands[i]);
}

/* What a thread gets from an op at which those of `mask` have met. */
static uint64_t outcome(const block *b, const thread *warp, uint32_t mask, const thread *t) {
  sim_code code = b->kernel->ops[t->next].code;
  if (code == DO_SHUFFLE) {
    uint64_t segment = operand_at(b, t, 3) >> 8;
    uint64_t source = (t->number % WARP & segment) | (operand_at(b, t, 2) % WARP & ~segment);
    return mask >> source & 1 ? operand_at(b, &warp[source], 1)
                              : sim_fail("a thread shuffles from one that takes no part");
  }
  uint64_t bits = 0, wanted = code == DO_MATCH ? operand_at(b, t, 1) : true;
  for (int i = 0; code != DO_WARP_BARRIER && i < WARP; i++)
    if (mask >> i & 1 && operand_at(b, &warp[i], 1) == wanted) bits |= UINT64_C(1) << i;
  return bits;
}

static void go_on(thread *t) {
  t->state = READY;
  t->next++;
}

/* Lets the threads that `t` waits for go on with it, if they have all come. */
static bool meet_in_warp(const block *b, thread *warp, unsigned count, const thread *t) {
  if (t->state != WAITING || b->kernel->ops[t->next].code == DO_BLOCK_BARRIER) return false;
  uint32_t mask = (uint32_t)operand_at(b, t, 0), present = 0;
  if (!(mask >> t->number % WARP & 1) || (uint64_t)mask >> count) return false;
  for (unsigned i = 0; i < count; i++) {
    if (!(mask >> i & 1) || warp[i].state == EXITED) continue;
    if (warp[i].state != WAITING || warp[i].next != t->next || operand_at(b, &warp[i], 0) != mask)
      return false;
    present |= UINT32_C(1) << i;
  }
  for (unsigned i = 0; i < count; i++)
    if (present >> i & 1) warp[i].registers[t->next] = outcome(b, warp, present, &warp[i]);
  for (unsigned i = 0; i < count; i++)
    if (present >> i & 1) go_on(&warp[i]);
  return true;
}

static bool run_warp(block *b, thread *warp, unsigned count) {
  for (bool has_met = true; has_met;) {
    unsigned order[WARP];
    shuffle(order, count);
    for (unsigned i = 0; i < count; i++)
      if (warp[order[i]].state == READY && !run_thread(b, &warp[order[i]])) return false;
    has_met = false;
    for (unsigned i = 0; i < count; i++) has_met |= meet_in_warp(b, warp, count, &warp[i]);
  }
  return true;
}

/* `waiting` is one of the block's threads, none of which can go on by itself. */
static bool meet_in_block(const block *b, const thread *waiting) {
  int32_t barrier = waiting->next;
  for (thread *t = b->threads; t < b->threads + b->size; t++) {
    if (t->state == EXITED) continue;
    if (b->kernel->ops[barrier].code != DO_BLOCK_BARRIER || t->state != WAITING ||
        t->next != barrier)
      return sim_fail("thread %d of block %u waits at a barrier that others skip", waiting->number,
                      b->number);
    go_on(t);
  }
  return true;
}

static bool run_block(block *b) {
  enum { MOST_WARPS = 32 };
  memset(b->shared, POISON, b->shared_bytes);
  for (thread *t = b->threads; t < b->threads + b->size; t++) {
    t->state = READY;
    t->next = 0;
    memset(t->locals, POISON, b->kernel->local_bytes);
    if (t->turns) memset(t->turns, 0, b->kernel->op_count * sizeof *t->turns);
  }
  for (;;) {
    unsigned order[MOST_WARPS], warps = howmany(b->size, WARP);
    shuffle(order, warps);
    for (unsigned i = 0; i < warps; i++)
      if (!run_warp(b, b->threads + order[i] * WARP, MIN(WARP, b->size - order[i] * WARP)))
        return false;
    const thread *waiting = b->threads;
    while (waiting < b->threads + b->size && waiting->state != WAITING) waiting++;
    if (waiting == b->threads + b->size) return true;
    if (!meet_in_block(b, waiting)) return false;
  }
}

bool sim_run(const sim_kernel *kernel, unsigned blocks, unsigned threads, size_t shared_bytes) {
  size_t ops = kernel->op_count;
  uint64_t *registers = sim_allocate(threads * ops, sizeof *registers);
  int32_t *turns = sim.counts_accesses ? sim_allocate(threads * ops, sizeof *turns) : NULL;
  char *locals = sim_allocate(threads, kernel->local_bytes);
  block b = {.kernel = kernel,
             .size = threads,
             .threads = sim_allocate(threads, sizeof(thread)),
             .shared = sim_allocate(shared_bytes, 1),
             .shared_bytes = shared_bytes,
             .moved = sim_allocate(kernel->most_moves, sizeof(uint64_t))};
  for (unsigned i = 0; i < threads; i++)
    b.threads[i] = (thread){.number = (int32_t)i,
                            .registers = registers + i * ops,
                            .locals = locals + i * kernel->local_bytes,
                            .turns = turns ? turns + i * ops : NULL};
  unsigned *order = sim_allocate(blocks, sizeof *order);
  shuffle(order, blocks);
  bool ran = true;
  for (unsigned i = 0; ran && i < blocks; i++) {
    b.number = order[i];
    b.access_count = 0;
    ran = run_block(&b);
    if (b.access_count) sim_count(b.accesses, b.access_count);
  }
  void *used[] = {registers, turns, locals, b.threads, b.shared, b.moved, b.accesses, order};
  for (size_t i = 0; i < COUNT_OF(used); i++) free(used[i]);
  return ran;
}
