/* Drawing a machine on which arrays of a few kilobytes get the schedules of very large ones. */
#include "runtime/memory.h"
#include "tests/differential/setup.h"

static int64_t one_of(test_rng *rng, frit_dims values) {
  return values.items[test_between(rng, 0, (int64_t)values.count - 1)];
}

/* Half of the time, sets a field to one of the values. */
#define VARY(field, ...)                                                                           \
  ((field) =                                                                                       \
       test_between(rng, 0, 1) ? (__typeof__(field))one_of(rng, FRIT_DIMS(__VA_ARGS__)) : (field))

static void vary_memory(machine_memory *memory, test_rng *rng) {
  VARY(memory->read_ahead_from, 1, 256);
  VARY(memory->transpose_from, 1, 256);
  VARY(memory->stream_from, 1, 256);
  VARY(memory->own_copy_from, 1, 64);
  VARY(memory->expansion, 1, 2);
  VARY(memory->cached_bytes, 1, 256);
  VARY(memory->long_read, 64, 256);
  VARY(memory->long_write, 64, 128);
  VARY(memory->long_row, 8, 32, 128);
  VARY(memory->streams, 1, 3);
  VARY(memory->fetched_rows, 8, 100);
  VARY(memory->band_rows, 2, 3);
  VARY(memory->crowding, 16, 64);
  VARY(memory->crowded_rows, 2, 4);
  VARY(memory->way_bytes, 16, 64);
}

static void vary_threads(machine_threads *threads, test_rng *rng) {
  VARY(threads->count, 1, 2, 64);
  VARY(threads->item, 1, 16, 128);
  VARY(threads->share, 1, 64);
  VARY(threads->part, 4, 16, 100);
  VARY(threads->private_updates, 0);
  VARY(threads->fewest_parts, 2);
  VARY(threads->fewest_points, 2);
}

static void vary_code(machine_code *code, test_rng *rng) {
  code->hot = (double)one_of(rng, FRIT_DIMS(1, 1, 16, 4096));
  VARY(code->call, 1, 10);
  VARY(code->kernel, 200, 1000);
  VARY(code->stage_nodes, 4, 16);
  VARY(code->stored_update, 4, 32);
  VARY(code->copied_state, 0, 4);
  VARY(code->joined_pieces, 2);
  VARY(code->shared_elements, 1, 4);
  VARY(code->hot_unroll, 48, 128); /* which also keeps the compile short */
  VARY(code->cold_unroll, 1, 8);
  VARY(code->unrolled_run, 1, 4);
}

static void vary_algorithms(machine_algorithms *algorithms, test_rng *rng) {
  VARY(algorithms->sum_block, 4, 7, 32);
  algorithms->dot_rows = one_of(rng, FRIT_DIMS(2, 3, 8, 48));
  VARY(algorithms->block_rows, 6, 12, 20);
  VARY(algorithms->product_rows, 2, 3);
  VARY(algorithms->block_width, 32, 128);
  VARY(algorithms->attention_block, 2, 5);
  VARY(algorithms->attention_from, 1);
  VARY(algorithms->tall_block, 2);
  VARY(algorithms->bundle, 1, 2, 3);
  VARY(algorithms->lu_panel, 1, 2, 3);
  VARY(algorithms->lu_rows, 1, 3, 4);
  algorithms->sort_network = one_of(rng, FRIT_DIMS(1, 4, 32, 300));
  VARY(algorithms->radix_sort, 2, 16);
  VARY(algorithms->sparse_scatter, 0, 1);
  VARY(algorithms->library_call, 1, 100);
}

void shrink_machine(lower_machine *machine, test_rng *rng) {
  int64_t l2 = one_of(rng, FRIT_DIMS(512, 4096, 4096, 32768, 32768, 262144));
  *machine = machine_for(machine->isa, (machine_caches){l2 / 8, l2, l2 * test_between(rng, 1, 4)});
  vary_memory(&machine->memory, rng);
  vary_threads(&machine->threads, rng);
  vary_code(&machine->code, rng);
  VARY(machine->lanes.long_run, 1, 2);
  VARY(machine->lanes.whole_axis, 2, 8, 16);
  VARY(machine->lanes.square, 2, 4);
  VARY(machine->lanes.batch, 2, 4);
  VARY(machine->lanes.fewest, 2);
  vary_algorithms(&machine->algorithms, rng);
}

void shrink_gpu(lower_machine *machine, test_rng *rng) {
  vary_threads(&machine->threads, rng);
  machine->threads.count = (double)one_of(rng, FRIT_DIMS(1, 1, 4, 64));
  VARY(machine->threads.few_results, 2, 8);
  VARY(machine->threads.shortest_product, 2, 8);
  VARY(machine->memory.cached_bytes, 1, 256);
  VARY(machine->memory.band_rows, 2, 3);
  VARY(machine->memory.long_row, 8, 32);
  VARY(machine->memory.own_copy_from, 1, 64);
  VARY(machine->tiles.one, 256, 4096);
  VARY(machine->tiles.on_stack, 16, 256);
  VARY(machine->code.call, 1, 10);
  VARY(machine->code.wait, 0, 10);
  VARY(machine->code.kernel, 200, 1000);
  VARY(machine->code.stage_nodes, 4, 16);
  VARY(machine->code.shared_elements, 1, 4);
  VARY(machine->code.hot_unroll, 8, 48, 128);
  VARY(machine->code.unrolled_run, 1, 4);
  VARY(machine->lanes.whole_axis, 2, 8, 16);
  VARY(machine->algorithms.sum_block, 4, 7, 32);
  VARY(machine->algorithms.dot_rows, 2, 3, 8);
  VARY(machine->algorithms.lu_panel, 1, 2, 3);
  VARY(machine->algorithms.sort_network, 1, 4);
  VARY(machine->algorithms.sparse_scatter, 0, 1);
  VARY(machine->gpu.smallest_team, 2);
  VARY(machine->gpu.block_bytes, 64, 1024);
  VARY(machine->gpu.staged_bytes, 16, 40);
  VARY(machine->gpu.passes, 2, 3);
  VARY(machine->gpu.scratch_bytes, 1, 4096);
}
