/* A stable radix sort. An item holds one word of a key above the key's position. */
#include "runtime/order.h"

#include "runtime/services.h"

#include <string.h>
#include <sys/param.h>

enum {
  DIGITS = 256,
  INSERTED = 40,    /* items up to which insertion beats counting digits */
  BUCKET_BITS = 11, /* of the first split: a float's sign, exponent and two bits more */
  BUCKETS = 1 << BUCKET_BITS,
  SPLIT_FROM = 1 << 16,   /* items that outgrow a core's cache */
  MOST_CHUNKS = 32,       /* whose counts fit in the spare room of that many */
  THREAD_ITEMS = 1 << 13, /* that are worth a thread */
  VECTOR = 16             /* words in a fixed loop, which compilers turn into vector code */
};

typedef struct line {
  const uint32_t *words[RT_MOST_WORDS];
  size_t word_count;
  int64_t length, wanted;
  uint64_t *items, *spare;
  int64_t room; /* in `spare` */
  int32_t *order;
} line;

static uint64_t item_of(const uint32_t *word, int64_t position) {
  return (uint64_t)word[position] << 32 | (uint64_t)position;
}

static void insertion_sort(uint64_t *items, int64_t count) {
  for (int64_t i = 1; i < count; i++) {
    uint64_t item = items[i];
    int64_t gap = i;
    for (; gap > 0 && items[gap - 1] > item; gap--) items[gap] = items[gap - 1];
    items[gap] = item;
  }
}

/* A byte at a time from bit `lowest`, but for those with no bit in `differing`. */
static void radix_sort(uint64_t *items, uint64_t *spare, int64_t count, int lowest,
                       uint64_t differing) {
  uint64_t *from = items, *to = spare;
  for (int shift = lowest; shift < 64; shift += 8) {
    if (!(differing >> shift & (DIGITS - 1))) continue;
    uint32_t next[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++) next[(from[i] >> shift & (DIGITS - 1)) + 1]++;
    for (int digit = 1; digit < DIGITS; digit++) next[digit] += next[digit - 1];
    for (int64_t i = 0; i < count; i++) to[next[from[i] >> shift & (DIGITS - 1)]++] = from[i];
    uint64_t *done = to;
    to = from;
    from = done;
  }
  if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}

/* Moves the items that lack `bit` to the front, in any order, and returns their count. */
static int64_t partition(uint64_t *items, int64_t count, uint64_t bit) {
  int64_t front = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t item = items[i];
    items[i] = items[front];
    items[front] = item;
    front += !(item & bit);
  }
  return front;
}

/* `lowest` is 32 if the items are in order of position, and otherwise 0. */
static void sort_items(const line *l, uint64_t *items, int64_t count, int lowest) {
  if (count <= INSERTED) {
    insertion_sort(items, count);
    return;
  }
  uint64_t differing = 0;
  for (int64_t i = 0; i < count; i++) differing |= items[i] ^ items[0];
  if (count <= l->room) {
    radix_sort(items, l->spare, count, lowest, differing);
  } else if (differing >> lowest) {
    int64_t front = partition(items, count, UINT64_C(1) << (63 - __builtin_clzll(differing)));
    sort_items(l, items, front, 0);
    sort_items(l, items + front, count - front, 0);
  }
}

/* Sorts items [begin, end), which hold word `word`, and then their ties by the words after it. */
static void sort_range(const line *l, int64_t begin, int64_t end, size_t word) {
  uint64_t *items = l->items;
  sort_items(l, items + begin, end - begin, 32);
  for (int64_t first = begin, last = begin; word + 1 < l->word_count && first < end; first = last) {
    while (last < end && items[last] >> 32 == items[first] >> 32) last++;
    if (last - first == 1) continue;
    for (int64_t i = first; i < last; i++)
      items[i] = item_of(l->words[word + 1], (uint32_t)items[i]);
    sort_range(l, first, last, word + 1);
  }
}

static void write_order(const line *l, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < MIN(end, l->wanted); i++) l->order[i] = (int32_t)l->items[i];
}

/* ---- The first few of a line ---- */

static void lower_to(uint32_t *restrict least, const uint32_t *restrict words) {
  for (int i = 0; i < VECTOR; i++) least[i] = MIN(least[i], words[i]);
}

static bool any_at_most(const uint32_t *words, uint32_t bound) {
  uint32_t any = 0;
  for (int i = 0; i < VECTOR; i++) any |= words[i] <= bound;
  return any;
}

/* A first word that the wanted keys do not exceed. The line is dealt out to several times as many
 * piles as are wanted, and it is the wanted-th least of the piles' least words. */
static uint32_t find_bound(const line *l) {
  int64_t piles = roundup(2 * l->wanted, VECTOR);
  uint32_t *least = (uint32_t *)l->spare;
  memcpy(least, l->words[0], (size_t)piles * sizeof *least);
  for (int64_t row = piles; row + piles <= l->length; row += piles)
    for (int64_t i = 0; i < piles; i += VECTOR) lower_to(least + i, l->words[0] + row + i);
  for (int64_t i = 0; i < piles; i++) l->items[i] = item_of(least, i);
  sort_items(l, l->items, piles, 32);
  return (uint32_t)(l->items[l->wanted - 1] >> 32);
}

/* Gathers the candidates, and returns their count. Of keys that equal the bound, the first do. */
static int64_t select_items(const line *l) {
  const uint32_t *words = l->words[0];
  uint32_t bound = find_bound(l);
  int64_t count = 0, ties_left = l->word_count == 1 ? l->wanted : l->length;
  for (int64_t first = 0; first < l->length; first += VECTOR) {
    if (first + VECTOR <= l->length && !any_at_most(words + first, bound)) continue;
    for (int64_t i = first; i < MIN(first + VECTOR, l->length); i++) {
      bool ties = words[i] == bound;
      ties_left -= ties;
      l->items[count] = item_of(words, i);
      count += (words[i] < bound) | (ties & (ties_left >= 0));
    }
  }
  return count;
}

static bool selects(const line *l) {
  return l->length >= RT_SELECTION_SHARE * MAX(l->wanted, VECTOR);
}

/* ---- A long line, split into buckets by its leading bits ---- */

typedef struct split {
  const line *line;
  int shift;
  int64_t workers;
  int64_t chunk;             /* items in each of the parts that threads take */
  uint32_t (*next)[BUCKETS]; /* for each part: its counts, and then where its items go */
  uint32_t starts[BUCKETS + 1];
} split;

static size_t bucket_of(const split *s, int64_t i) {
  return s->line->words[0][i] >> s->shift & (BUCKETS - 1);
}

static void count_chunks(const void *context, int64_t begin, int64_t end, int64_t worker) {
  const split *s = context;
  (void)worker;
  for (int64_t c = begin; c < end; c++) {
    uint32_t counts[BUCKETS] = {0};
    for (int64_t i = c * s->chunk; i < MIN((c + 1) * s->chunk, s->line->length); i++)
      counts[bucket_of(s, i)]++;
    memcpy(s->next[c], counts, sizeof counts);
  }
}

static void deal_chunks(const void *context, int64_t begin, int64_t end, int64_t worker) {
  const split *s = context;
  const line l = *s->line;
  (void)worker;
  for (int64_t c = begin; c < end; c++) {
    uint32_t next[BUCKETS];
    memcpy(next, s->next[c], sizeof next);
    for (int64_t i = c * s->chunk, last = MIN(i + s->chunk, l.length); i < last; i++)
      l.items[next[bucket_of(s, i)]++] = item_of(l.words[0], i);
  }
}

static void sort_buckets(const void *context, int64_t begin, int64_t end, int64_t worker) {
  const split *s = context;
  line own = *s->line;
  if (own.room == own.length) {
    own.spare += s->starts[begin];
  } else {
    own.room /= s->workers;
    own.spare += worker * own.room;
  }
  for (int64_t b = begin; b < end; b++) {
    sort_range(&own, s->starts[b], s->starts[b + 1], 0);
    write_order(&own, s->starts[b], s->starts[b + 1]);
  }
}

/* Without `services`, it keeps to this thread. */
static void share(const rt_services *services, rt_kernel_fn *work, const split *s, int64_t count) {
  if (services)
    rt_parallel(services, work, s, count, 1);
  else
    work(s, 0, count, 0);
}

static void sort_in_buckets(const rt_services *services, const line *l) {
  uint32_t differing = 1, total = 0;
  for (int64_t i = 0; i < l->length; i++) differing |= l->words[0][i] ^ l->words[0][0];
  int64_t workers = services ? services->workers : 1, chunks = MIN(workers, MOST_CHUNKS);
  split s = {.line = l,
             .workers = workers,
             .shift = MAX(32 - __builtin_clz(differing) - BUCKET_BITS, 0),
             .chunk = howmany(l->length, chunks),
             .next = (uint32_t(*)[BUCKETS])l->spare};
  share(services, count_chunks, &s, chunks);
  for (int b = 0; b < BUCKETS; b++) {
    for (int64_t c = 0; c < chunks; c++) {
      uint32_t count = s.next[c][b];
      s.next[c][b] = total;
      total += count;
    }
    s.starts[b + 1] = total;
  }
  share(services, deal_chunks, &s, chunks);
  share(services, sort_buckets, &s, BUCKETS);
}

/* ---- The call ---- */

static void order_line(const rt_services *services, const line *l) {
  if (!selects(l) && l->length >= SPLIT_FROM) {
    sort_in_buckets(services, l);
    return;
  }
  int64_t count = selects(l) ? select_items(l) : l->length;
  for (int64_t i = 0; !selects(l) && i < count; i++) l->items[i] = item_of(l->words[0], i);
  sort_range(l, 0, count, 0);
  write_order(l, 0, count);
}

static int64_t last_extent(frit_buffer buffer) {
  return buffer.shape.dims.items[buffer.shape.dims.count - 1];
}

/* There are no more workers than lines, so each has the workspace of one. */
static line line_of(const frit_invocation *call, int64_t index, int64_t worker) {
  line l = {.word_count = call->operand_count,
            .length = last_extent(call->operands[0]),
            .wanted = last_extent(call->results[0])};
  size_t w = 0;
  do l.words[w] = (const uint32_t *)call->operands[w].data + index * l.length;
  while (++w < l.word_count);
  l.order = (int32_t *)call->results[0].data + index * l.wanted;
  l.room = last_extent(call->results[1]) - l.length;
  l.items = (uint64_t *)call->results[1].data + worker * (l.length + l.room);
  l.spare = l.items + l.length;
  return l;
}

static void order_lines(const void *call, int64_t begin, int64_t end, int64_t worker) {
  for (int64_t i = begin; i < end; i++) {
    line l = line_of(call, i, worker);
    order_line(NULL, &l);
  }
}

/* The lines in `buffer`, or -1 unless it has this type and they this length. */
static int64_t line_count(frit_buffer buffer, frit_type type, int64_t length) {
  int64_t count = 1;
  if (buffer.shape.type != type || !buffer.shape.dims.count || last_extent(buffer) != length)
    return -1;
  for (size_t d = 0; d + 1 < buffer.shape.dims.count; d++) count *= buffer.shape.dims.items[d];
  return count;
}

static int64_t checked_lines(const frit_invocation *call) {
  if (!call->operand_count || call->operand_count > RT_MOST_WORDS || call->result_count != 2 ||
      !call->operands[0].shape.dims.count || !call->results[0].shape.dims.count)
    return -1;
  int64_t length = last_extent(call->operands[0]), wanted = last_extent(call->results[0]);
  int64_t lines = line_count(call->results[0], FRIT_I32, wanted);
  for (size_t w = 0; w < call->operand_count; w++)
    if (line_count(call->operands[w], FRIT_U32, length) != lines) return -1;
  bool fits = wanted <= length && length <= INT32_MAX && call->results[1].shape.dims.count &&
              last_extent(call->results[1]) >= rt_order_workspace(length);
  return fits && line_count(call->results[1], FRIT_U64, last_extent(call->results[1])) == lines
             ? lines
             : -1;
}

bool rt_handle_order(void *context, const frit_invocation *call) {
  (void)context;
  const rt_services *services = &rt_run_of_invocation(call)->services;
  int64_t lines = checked_lines(call);
  if (lines < 0)
    return frit_invocation_fail(call, "its arrays do not have the shapes that it takes");
  int64_t length = last_extent(call->operands[0]);
  if (!last_extent(call->results[0])) return true;
  if (lines >= services->workers || length < SPLIT_FROM) {
    rt_parallel(services, order_lines, call, lines, howmany(THREAD_ITEMS, length));
    return true;
  }
  for (int64_t i = 0; i < lines; i++) {
    line l = line_of(call, i, 0);
    order_line(services, &l);
  }
  return true;
}
