/* The machine that code is planned for: what it has, what things cost on it, and the limits that
 * follow. Every number that tunes speed is here. machine.c and machine_gpu.c give each its value
 * and its reason.
 *
 * Any positive values give a right program, so tests shrink them to reach, on small arrays, the
 * strategies that are meant for large ones. Work is counted in instructions on single elements. */
#ifndef FRIT_LOWER_MACHINE_H
#define FRIT_LOWER_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lower_isa {
  LOWER_SSE2,
  LOWER_AVX2,   /* with FMA and F16C */
  LOWER_AVX512, /* F, DQ, BW and VL */
  LOWER_NEON,
  LOWER_PTX /* an NVIDIA GPU */
} lower_isa;

enum { GPU_WARP = 32 };

/* In bytes. The first two belong to one core. 0 for a size that is not known. */
typedef struct machine_caches {
  int64_t l1, l2, l3;
} machine_caches;

typedef struct machine_units {
  int vector_bytes;
  int shuffle_bytes; /* how far a shuffle moves an element at the lowest cost */
  int registers;     /* for vectors */
  bool has_fma;
  bool has_masks;          /* that make loads and stores of any type no slower */
  double per_cycle;        /* arithmetic instructions that start in one cycle; loads likewise */
  double latency;          /* cycles from one arithmetic instruction to the next that needs it */
  double pivot_latency;    /* the same for finding a pivot and dividing by it */
  double divergence;       /* instructions for each lane that tests or finds its own address */
  double window;           /* instructions that can wait for their operands while later ones run */
  double gather, scatter;  /* cycles for each lane */
  double idle_gather;      /* a gather's factor in a loop that lanes leave at different times */
  double cold_gather;      /* and in a scatter's batch, whose memory nothing has fetched ahead */
  double masked;           /* what a mask adds to a pass of a loop, in passes */
  int transpose;           /* instructions for each vector that is transposed */
  int update;              /* instructions to apply one update of a scatter whose place is known */
  int factorisation;       /* instructions in the code of one that is not unrolled */
  int divide, math, mixed; /* instructions: a division, exp or its like, a complex or half op */
} machine_units;

typedef struct machine_memory {
  double l2_rate, l3_rate, main_rate; /* bytes that reach one core in a cycle */
  int64_t cached_bytes;               /* an array up to this size stays near the core */
  int64_t read_ahead_from;            /* arrays of this size and more are prefetched, */
  int64_t transpose_from;             /* transposed in long rectangles, */
  int64_t stream_from;                /* and written past the cache */
  int64_t own_copy_from; /* bytes from which the copy that an update starts with is a kernel */
  int64_t read_ahead, row_read_ahead; /* bytes: in one long run, and in each of many rows */
  int64_t most_lines_ahead;           /* prefetches that may be issued together */
  int64_t long_read, long_write;      /* bytes in a run that memory serves at its full rate */
  double expansion;      /* over its sources, from which a large array may be computed twice */
  double most_expansion; /* and from which it is, whatever that costs */
  double scarcity;       /* what the traffic of such an array counts for, as it also takes memory */
  int64_t long_row;      /* bytes from which rows count as separate streams */
  int64_t streams;       /* how many of those the hardware's prefetcher follows */
  int64_t fetched_rows;  /* and how many can be read ahead by instructions */
  int64_t band_rows;     /* long rows that a reduction reads side by side */
  int64_t crowding, crowded_rows; /* tiles of this many rows, this many bytes apart, are padded */
  int64_t way_bytes;              /* lines that lie this far apart share a set of the first cache */
} machine_memory;

typedef struct machine_tiles {
  int64_t one, all;      /* bytes for one point of a kernel: the largest tile, and all together */
  int64_t in_lanes;      /* bytes that are live at once in all lanes */
  double most_room;      /* how many times those three a kernel with a large matrix may take */
  int64_t input;         /* bytes of one array that enters through a tile, in all lanes */
  int64_t least_share;   /* such an array has at most this many elements for each one read */
  int64_t in_registers;  /* bytes of a tile that may become registers */
  int64_t on_stack;      /* bytes of any other tile on the stack */
  int64_t stack, spills; /* bytes of all the latter, and of all the former */
} machine_tiles;

/* Nothing here depends on the threads that a run has, so neither does the order of any sum. */
typedef struct machine_threads {
  double count;             /* that a schedule should be able to keep busy */
  double item, share;       /* vector instructions in one item, and the fewest worth a thread */
  int64_t part;             /* elements in one part of a reduction that is cut for threads */
  int64_t few_results;      /* a reduction with fewer results than this is cut */
  int64_t fewest_parts;     /* if it has this many */
  int64_t few_products;     /* the most results of a dot that is cut */
  int64_t shortest_product; /* the fewest terms in one of its parts */
  double private_updates;   /* that repay each element of a part's own copy of a scatter's array */
  double private_bytes;     /* of all those copies, beyond which there are only count / 2 parts */
  double polled_work;       /* from which a counted loop looks at the interrupt flag */
  int64_t fewest_points;    /* of a loop's parallel axis */
  double most_repetition;   /* of a loop's work, by points that lack one of its axes */
} machine_threads;

/* Sizes of code are in instructions. */
typedef struct machine_code {
  double fixed, weight;    /* how the estimate weighs code against time: see estimate.h */
  double call;             /* cycles to enter a kernel */
  double wait;             /* and for the entry point to read what one has made */
  int kernel, loop, stage; /* the most in a kernel and in a loop's bodies; a stage's own */
  int siblings;            /* the most in kernels that merge though neither reads the other */
  int stage_nodes;         /* that one stage inlines */
  int cheap;               /* work that is better repeated than stored and loaded */
  int inlined_terms;       /* of reductions that are computed where they are used */
  int64_t stored_update;   /* elements from which a stencil's new values are stored once */
  int64_t copied_state;    /* elements up to which a branch copies an array that it passes on */
  int shared_loop;         /* the most in stages that share a loop, */
  int64_t shared_elements; /* and the fewest elements for which they do */
  int interior;       /* the most in a body that is emitted again for the interior of its axis */
  int hoisted_blocks; /* in the largest loop that LLVM moves invariant code out of */
  int aligned_passes; /* from which an innermost loop starts on a cache line */
  int joined_pieces;  /* from which a join is a table */
  int repeated_tail;  /* the most in a body that is emitted again for the last pass */
  double hot;         /* vector instructions that a kernel must run to repay unrolling */
  int hot_unroll, cold_unroll; /* the most that one stage unrolls to, */
  int kernel_unroll;           /* and all stages together */
  int unrolled_passes;         /* of one loop, */
  int unrolled_vectors;        /* of one that runs in lanes, */
  int unrolled_copies;         /* and of a nest */
  int64_t unrolled_run;        /* parts of an example that are transposed without a loop */
  int64_t unrolled_sweep;      /* work in a sweep of Jacobi rotations without a loop */
  int group;                   /* the most in results that are folded side by side */
} machine_code;

typedef struct machine_lanes {
  int most_vectors;    /* that one loop or kernel works on at once */
  int fewest;          /* positions of a dimension that are worth lanes */
  int long_run;        /* vectors from which a masked tail costs little */
  int64_t whole_axis;  /* positions up to which a point takes a whole axis, not a block of it */
  int64_t square;      /* the least side of a rectangle that is transposed */
  int largest_radix;   /* of the shuffles that deal out adjoining examples */
  int choices;         /* elements among which selects beat a gather, */
  int scalar_choices;  /* and among which they keep a tile in registers */
  int shuffled_stride; /* up to which loads and a shuffle beat a gather; at most 4 */
  int batch;           /* updates of a scatter that are found together */
  int single;          /* lanes up to which single loads do */
} machine_lanes;

typedef struct machine_algorithms {
  int fold_registers;               /* that may hold accumulators */
  int64_t sum_block;                /* terms that a sum adds before it sets them aside */
  int64_t dot_rows;                 /* of the left operand that share each load of the right one */
  int64_t product_rows;             /* the most in a strip of a blocked product; */
  int64_t block_rows;               /* the most in one of its blocks; */
  int64_t block_width, block_bytes; /* bytes in a row of its packed columns, and in all of them */
  int64_t attention_block;          /* scores of a row that are computed together */
  int64_t attention_from;           /* bytes of scores from which attention is folded in blocks */
  int64_t tall_block;               /* rows, for each column, in a block of a tall matrix */
  int bundle;              /* rows or columns that a factorisation works on together; up to 4 */
  int lu_panel, lu_rows;   /* columns factored together, and rows updated together; up to 4 */
  int64_t sort_network;    /* the longest line that is sorted by the same steps in every lane */
  int64_t sort_prefix;     /* the longest start of a sorted line that is found by insertion */
  int64_t radix_sort;      /* the shortest line that is sorted by the digits of its keys */
  double sparse_scatter;   /* an operand's elements for each update, from which it is sparse */
  double library_call;     /* cycles to enter LAPACK */
  double direct, iterated; /* cycles that LAPACK spends on each element, beside arithmetic */
} machine_algorithms;

/* A *team* is the threads that share one point of a kernel. */
typedef struct machine_gpu {
  int block;                       /* threads in a block of teams that each fit in a warp */
  int smallest_team, largest_team; /* of those that are tried */
  int processors;
  /* How many warps of a full card one on an idle card is worth: with a point in each thread, and in
   * teams. */
  double thread_pace, team_pace;
  double block_start;                /* cycles */
  int64_t block_bytes, shared_bytes; /* of shared memory, in a block and in a multiprocessor */
  int64_t staged_bytes;              /* of each example, that go through it at once */
  int64_t passes;                    /* of a short kernel, whose loads go out together */
  int64_t scratch_bytes;             /* for the tiles that fit nowhere else, of all teams at once */
  double warp_barrier, block_barrier; /* instructions */
} machine_gpu;

/* The ranges of run-time dimensions that may get a version of the plan. */
typedef struct machine_sizes {
  int64_t few; /* positions of a leading axis that leave lanes or threads idle */
  int64_t short_axis, longest_row; /* the bounds on other axes, for which tiles then have room */
  int64_t least_typical; /* a dimension with no typical size is planned for at least this, */
  int64_t large_array;   /* and for arrays of this many elements */
  int64_t modest_array;  /* elements, up to which a fold is not worth cutting */
  int64_t exact_row;     /* a last axis up to this gets code for each length */
  int64_t exact_typical; /* a typical size up to this gets code for just that size */
  double least_work;     /* instructions, below which no version repays its code */
  double code;           /* that versions may add, or as much as the plan has itself */
} machine_sizes;

typedef struct lower_machine {
  lower_isa isa;
  machine_caches caches;
  machine_units units;
  machine_memory memory;
  machine_tiles tiles;
  machine_threads threads;
  machine_code code;
  machine_lanes lanes;
  machine_algorithms algorithms;
  machine_sizes sizes;
  machine_gpu gpu;
} lower_machine;

/* A cache of unknown size gets that of a typical server. */
lower_machine machine_for(lower_isa isa, machine_caches caches);

machine_caches machine_host_caches(void);

lower_machine machine_for_gpu(void);
static inline bool is_gpu(const lower_machine *machine) { return machine->isa == LOWER_PTX; }

/* Bytes in a cycle from the cache that holds `footprint` bytes. Infinite for the first level, whose
 * cost is that of the load instructions. */
double machine_rate(const lower_machine *machine, double footprint);

/* For how many rows, `pitch` bytes apart, the first cache can hold the next few lines. A pitch
 * with a large power of two puts them in few of its sets. */
int64_t machine_rows_held(const lower_machine *machine, int64_t pitch);

/* The elements to add to each row of a tile, so that a column spreads over the cache's sets. */
int64_t machine_row_padding(const lower_machine *machine, int64_t rows, int64_t row,
                            int64_t element_bytes);

#endif
