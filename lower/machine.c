/* The machine's numbers, each with its reason. Costs are those of recent x86-64 server cores. They
 * only rank candidates, so they need to be right to within a factor, not exactly. */
#include "lower/machine.h"

#include "runtime/memory.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

machine_caches machine_host_caches(void) {
  return (machine_caches){sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
                          sysconf(_SC_LEVEL3_CACHE_SIZE)};
}

/* A large last level is shared with many cores, so a caller can count on only part of it. */
static machine_caches usable(machine_caches caches) {
  return (machine_caches){.l1 = caches.l1 > 0 ? caches.l1 : 32 * KIB,
                          .l2 = caches.l2 > 0 ? caches.l2 : MIB,
                          .l3 = caches.l3 > 0 ? MIN(caches.l3, 32 * MIB) : 32 * MIB};
}

static machine_units units_for(lower_isa isa) {
  return (machine_units){
      .vector_bytes = isa == LOWER_AVX512 ? 64
                      : isa == LOWER_AVX2 ? 32
                                          : 16,
      .shuffle_bytes = isa == LOWER_AVX512 ? 64 : 16, /* AVX2 shuffles within its two halves */
      .registers = isa == LOWER_AVX512 || isa == LOWER_NEON ? 32 : 16,
      .has_fma = isa != LOWER_SSE2,
      .has_masks = isa == LOWER_AVX512 || isa == LOWER_PTX,
      .per_cycle = 2,
      .latency = 4,
      .pivot_latency = 40,
      .divergence = 6,
      .window = 48, /* about half of the scheduler's entries */
      .gather = 1,
      .scatter = 2,
      .idle_gather = isa == LOWER_AVX512 || isa == LOWER_PTX ? 1 : 3, /* idle lanes load too */
      .cold_gather = isa == LOWER_PTX ? 1 : 6,
      .masked = isa == LOWER_AVX512 ? 0.5 : 1.5,
      .transpose = 4, /* a load, a store and about two shuffles */
      .update = 5,
      .factorisation = 300,
      .divide = 10,
      .math = 20, /* the length of the inline exp, log and tanh */
      .mixed = 3,
  };
}

static machine_memory memory_for(machine_caches caches) {
  return (machine_memory){
      .l2_rate = 32,
      .l3_rate = 10,
      .main_rate = 5,
      .cached_bytes = caches.l2 / 2,    /* beside one other array of its size */
      .read_ahead_from = caches.l3 / 8, /* a few such arrays may have been evicted */
      .transpose_from = caches.l3 / 4,
      .stream_from = caches.l3 * 3 / 4, /* it would be evicted before anything read it */
      .own_copy_from = caches.l1 / 2,   /* a shorter copy takes less time than calling it */
      .read_ahead = 4 * KIB,            /* the hardware's prefetcher stops at the end of a page */
      .row_read_ahead = 4 * RT_CACHE_LINE, /* times a vector's rows, that is a page in flight */
      .most_lines_ahead = 32,              /* more would wait for a free fill buffer */
      .long_read = 4 * KIB,
      .long_write = 4 * RT_CACHE_LINE, /* writes are buffered, so they need less */
      .expansion = 4,
      .most_expansion = 256, /* memory then grows with the square of the input */
      .scarcity = 4,
      .long_row = KIB,
      .streams = 32,
      .fetched_rows = caches.l1 / (4 * RT_CACHE_LINE), /* a few lines of each fill the cache */
      .band_rows = 8,  /* a quarter of the streams, leaving room for other operands */
      .crowding = 512, /* such rows fall in 8 of the first level's 64 sets */
      .crowded_rows = 24,
      .way_bytes = 4 * KIB,
  };
}

static machine_tiles tiles_for(machine_units units, machine_caches caches) {
  int64_t one = caches.l2 / MAX(units.vector_bytes / 8, 4);
  return (machine_tiles){
      .one = one, /* so that the lanes of an f64 vector fill the second level */
      .all = 2 * one,
      .in_lanes = caches.l2 + caches.l2 / 8, /* those lanes, and their smaller tiles */
      .most_room = 4, /* past twice the order that fits, LAPACK's blocked code is faster */
      .input = caches.l2,
      .least_share = 6,    /* a gather costs about that many times a transposed load */
      .in_registers = KIB, /* half of the largest register file */
      .on_stack = 16 * KIB,
      .stack = 48 * KIB, /* a host's thread may have little stack */
      .spills = 128 * KIB,
  };
}

static const machine_threads threads = {
    .count = 16,
    .item = 2048,  /* finding an item's place takes divisions, which this hides */
    .share = 8192, /* about the time that it takes to wake a thread */
    .part = 16 * KIB,
    .few_results = 8,
    .few_products = 8 * 8,
    .shortest_product = 2,
    .fewest_parts = 4,    /* fewer do not repay a second kernel */
    .private_updates = 2, /* filling and folding an element is a tenth of the work of an update */
    .private_bytes = 8 * MIB, /* a quarter of the last cache */
    .polled_work = 1e9,       /* less is over before a person would press a key */
    .fewest_points = 4,       /* the narrowest vector of f32 */
    .most_repetition = 16,    /* lanes make up for about this much */
};

/* LLVM takes some tens of microseconds for an instruction, and more in a large function. */
static const machine_code code = {
    .fixed = 300, /* what an empty kernel costs to compile */
    .weight = 0.3,
    .call = 100,
    .kernel = 6000,
    .loop = 24000, /* more, because the alternative sends all the loop's state through memory */
    .stage = 12,
    .siblings = 400,    /* beyond this, a call and a second read are small beside the work */
    .stage_nodes = 384, /* bounds a basic block, which LLVM schedules in quadratic time */
    .cheap = 3,         /* a store, a load and an address */
    .inlined_terms = 4, /* points in space, pixels and quaternions */
    .stored_update = 1024,
    .copied_state = 32, /* these may stay in registers */
    .shared_loop = 256,
    .shared_elements = 32, /* fewer are unrolled, and stay in registers anyway */
    .interior = 400,
    .joined_pieces = 48,   /* their code would take as long as the rest of a small compile */
    .hoisted_blocks = 256, /* hoisting then takes about as long as generating the code */
    .aligned_passes = 64,  /* the padding before the loop is then little beside it */
    .repeated_tail = 128,
    .hot = 4096,
    .hot_unroll = 1024, /* holds a factorisation of order 10 */
    .cold_unroll = 64,  /* little more than the loops that it replaces */
    .kernel_unroll = 4096,
    .unrolled_passes = 16, /* unrolling keeps a tile in registers, and a longer one would not fit */
    .unrolled_vectors = 4,
    .unrolled_copies = 64,
    .unrolled_run = 6 * 6,
    .unrolled_sweep = 5 * 5 * 5, /* each rotation has a branch, so sweeps grow costly sooner */
    .group = 96,
};

static const machine_lanes lanes = {
    .most_vectors = 4, /* with two units, enough to cover half an instruction's latency each */
    .fewest = 4,
    .long_run = 16,
    .whole_axis = 64,
    .square = 16,       /* a cache line of f32 */
    .largest_radix = 7, /* a round takes radix - 1 shuffles for each vector */
    .choices = 16,
    .scalar_choices = 4,
    .shuffled_stride = 4,
    .batch = 8,
    .single = 4,
};

static machine_algorithms algorithms_for(machine_units units, machine_caches caches) {
  return (machine_algorithms){
      .fold_registers = units.registers * 3 / 4, /* the rest are for the terms */
      .sum_block = 512,                          /* in f32, the worst error of one block is 3e-5 */
      .dot_rows = 48,     /* a multiple of every usual number of accumulators */
      .product_rows = 8,  /* more could evict each other from a set of the first level */
      .block_rows = 384,  /* packing the columns then takes a few percent of the time */
      .block_width = KIB, /* and so does packing the rows */
      .block_bytes = caches.l2 / 2,
      .attention_block = 128,          /* the tiles of a vector of rows then fill the first level */
      .attention_from = 2 * caches.l2, /* smaller scores cost little to store */
      .tall_block = 10,                /* the stacked triangles are then a tenth of the work */
      .bundle = 4,                     /* covers the latency */
      .lu_panel = 4,
      .lu_rows = 2,         /* 8 factors and 4 pivot rows stay in 16 registers */
      .sort_network = 2048, /* a vector of such lines stays in the second level */
      .sort_prefix = 128,
      .radix_sort = 256,   /* the values of a digit, each of which is counted in every pass */
      .sparse_scatter = 4, /* visiting the updates three times then beats copying all twice */
      .library_call = 1500,
      .direct = 11,
      .iterated = 150,
  };
}

static const machine_sizes sizes = {
    .few = 7,             /* less than one vector */
    .short_axis = 32,     /* with so few vectors, a masked one is much of the work */
    .longest_row = 4096,  /* a few such rows fit a tile */
    .least_typical = 128, /* fills the widest vectors several times */
    .large_array = 1 << 21,
    .modest_array = 1 << 16,
    .exact_row = 4,
    .exact_typical = 64,
    .least_work = 1 << 16, /* some ten microseconds */
    .code = 8192,
};

lower_machine machine_for(lower_isa isa, machine_caches caches) {
  caches = usable(caches);
  machine_units units = units_for(isa);
  return (lower_machine){isa,
                         caches,
                         units,
                         memory_for(caches),
                         tiles_for(units, caches),
                         threads,
                         code,
                         lanes,
                         algorithms_for(units, caches),
                         sizes,
                         {0}};
}

double machine_rate(const lower_machine *machine, double footprint) {
  if (footprint <= (double)machine->caches.l1) return INFINITY;
  if (footprint <= (double)machine->caches.l2) return machine->memory.l2_rate;
  return footprint <= (double)machine->caches.l3 ? machine->memory.l3_rate
                                                 : machine->memory.main_rate;
}

int64_t machine_rows_held(const lower_machine *machine, int64_t pitch) {
  enum { FEWEST_WAYS = 4 };
  const machine_memory *memory = &machine->memory;
  int64_t common = MIN(pitch & -pitch, memory->way_bytes);
  if (is_gpu(machine)) return INT64_MAX;
  return MAX(common >= memory->crowding ? machine->caches.l1 / common : memory->fetched_rows,
             FEWEST_WAYS);
}

int64_t machine_row_padding(const lower_machine *machine, int64_t rows, int64_t row,
                            int64_t element_bytes) {
  bool crowds = rows >= machine->memory.crowded_rows && row > 1 &&
                row * element_bytes % machine->memory.crowding == 0;
  return crowds ? howmany(RT_CACHE_LINE, element_bytes) : 0;
}
