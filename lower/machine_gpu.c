/* The numbers of an NVIDIA GPU, each with its reason. Costs are those of an H100.
 *
 * A GPU is planned for as a CPU with very many slow cores. A warp, which is 32 threads that run in
 * step, is one core with vectors of 32 lanes. So "threads" here counts warps, and a rate is one
 * warp's share while the card is full. */
#include "lower/machine.h"

#include <limits.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };
#define NEVER (INT64_MAX / 1024)

static const machine_gpu gpu = {
    .block = 256, /* smaller ones cannot start fast enough to keep memory busy */
    .largest_team = 1024,
    .smallest_team = 4,
    .block_bytes = 48 * KIB,   /* what a block may have without asking */
    .shared_bytes = 228 * KIB, /* of one multiprocessor */
    .processors = 132,
    .thread_pace = 4,    /* it has a scheduler to itself, and seldom waits */
    .team_pace = 0.5,    /* it waits for shared memory at every step */
    .block_start = 1000, /* the whole card starts about one block in a cycle */
    .staged_bytes = 288, /* 6 x 6 in f64; over 20 warps then fit in a multiprocessor */
    .passes = 4,         /* with 16 bytes in flight for each thread, memory is kept busy */
    .scratch_bytes = 1024 * MIB,
    .warp_barrier = 5, /* with the trip through shared memory */
    .block_barrier = 12,
};

static void set_units(machine_units *units) {
  units->vector_bytes = units->shuffle_bytes = 4 * GPU_WARP;
  units->registers = 128;  /* of 255, so that a multiprocessor still holds 16 warps */
  units->per_cycle = 0.25; /* four warps share a scheduler */
  units->gather = 8;       /* the first-level cache serves one line in a cycle, for 16 warps */
  units->scatter = 16;     /* and each part of a line goes on to the second level */
  units->masked = 0;
}

static void set_memory(machine_memory *memory) {
  memory->l2_rate = 4;     /* the first-level cache, when warps compete for it */
  memory->l3_rate = 1.6;   /* the second-level cache */
  memory->main_rate = 0.8; /* 3 TB/s */
  memory->cached_bytes = 256 * KIB;
  memory->read_ahead_from = memory->transpose_from = memory->stream_from = NEVER;
  memory->own_copy_from = 4 * MIB; /* a shorter copy takes less time than a launch */
  memory->long_read = memory->long_write = 128;
  memory->long_row = 128; /* what a warp reads at once */
  memory->band_rows = 64; /* few enough to leave work for all warps */
  memory->crowded_rows = NEVER;
}

static const machine_tiles tiles = {
    .one = 32 * KIB, /* a team keeps its tiles in shared memory */
    .all = 44 * KIB,
    .in_lanes = GPU_WARP * 44 * KIB,
    .most_room = 1,
    .input = GPU_WARP * 8 * KIB,
    .least_share = 6,
    .in_registers = KIB,
    .on_stack = 4 * KIB, /* the driver sets this much aside for every thread that the card holds */
    .stack = 4 * KIB,
    .spills = 16 * KIB,
};

static void set_threads(machine_threads *threads) {
  threads->count = gpu.processors * 16;
  threads->item = threads->share = 1; /* the hardware starts and places warps */
  threads->part = 4 * KIB;
  threads->few_results = 256; /* about two blocks for each multiprocessor */
  threads->few_products = 4096;
  threads->shortest_product = 256;
}

/* A tile stays in registers only if every loop over it is unrolled. */
static void set_code(machine_code *code) {
  code->weight = 0.05;
  code->call = 4000;  /* about 2 microseconds for a launch */
  code->wait = 16000; /* and 9 to bring a value to the host */
  code->interior = 0;
  code->joined_pieces = INT_MAX / 8; /* a table is for the host's memcpy */
  code->hot = 1;
  code->hot_unroll = 2048; /* holds a factorisation of order 12 */
  code->kernel_unroll = 16384;
  code->unrolled_passes = 64;
  code->unrolled_vectors = 8;
  code->unrolled_copies = 512;
  code->unrolled_run = 12 * 12;
  code->group = 256;
}

lower_machine machine_for_gpu(void) {
  lower_machine machine = machine_for(LOWER_PTX, (machine_caches){16 * KIB, 32 * KIB, 32 * MIB});
  machine.gpu = gpu;
  machine.tiles = tiles;
  set_units(&machine.units);
  set_memory(&machine.memory);
  set_threads(&machine.threads);
  set_code(&machine.code);
  machine.lanes.most_vectors = 1;
  machine.lanes.fewest = 2;
  machine.lanes.long_run = INT_MAX / GPU_WARP; /* axes that adjoin are always joined */
  machine.lanes.square = GPU_WARP;
  machine.lanes.scalar_choices = 16;
  machine.algorithms.fold_registers = 32;
  machine.algorithms.dot_rows = 16;
  machine.algorithms.sort_network = 32; /* a longer line leaves the registers */
  machine.algorithms.sort_prefix = 0;   /* insertion is for one thread */
  machine.algorithms.radix_sort = NEVER;
  return machine;
}
