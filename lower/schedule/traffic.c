/* Estimating a kernel's traffic with memory: how many bytes it moves, how often it comes back to
 * them, and whether it takes them in runs that memory serves well. */
#include "lower/schedule/draft.h"

#include <math.h>

/* What one pass touches by one access. */
typedef struct footprint {
  double bytes, run; /* in all, and in one piece */
  int run_axis;      /* the kernel's axis along which a later pass carries that on; or NO_AXIS */
  axis_set axes;     /* that move it */
  int64_t pitch;     /* bytes from one piece to the next, or 0 if only the run will tell */
} footprint;

/* Whether each index follows one dimension, unlike those through a reshape or of a gather. */
static bool is_regular(const memory_access *access) {
  for (int d = 0; d < ir_rank(access->array->value); d++)
    if (access->links[d].drivers & ~axis_bit(access->links[d].dim)) return false;
  return true;
}

static double element_bytes(const memory_access *access) {
  return (double)frit_type_size(access->array->value->shape.type);
}

static footprint footprint_of(const draft *d, const memory_access *access) {
  const ir_value *array = access->array->value;
  footprint f = {element_bytes(access), element_bytes(access), NO_AXIS, 0, 0};
  double lanes = lanes_across(d->layout);
  for (int dim = minor_of(access); dim != NO_AXIS; dim = minor_axis(array, dim)) {
    int axis = driving_axis(access, dim, d->layout->axes);
    double extent = nominal_extent(ir_extent_of(array, dim)), covered = extent;
    if (axes_in(&d->layout->lane_axes) & axis_bit(axis)) {
      covered = fmin(lanes, extent);
      lanes /= covered;
    } else if (axis != NO_AXIS) {
      covered = is_blocked(d->layout, axis) ? (double)d->layout->block : 1;
    }
    f.axes |= axis_bit(axis);
    f.bytes *= covered;
    if (f.run_axis != NO_AXIS && f.bytes == f.run * covered)
      f.pitch = ir_extent_or(stride_in_memory(access->array, dim), 0) *
                (int64_t)frit_type_size(ir_real_type(array->shape.type));
    if (f.run_axis != NO_AXIS) continue;
    f.run *= covered;
    if (covered < extent) f.run_axis = axis;
  }
  f.bytes = fmin(f.bytes, most_reads(access->stage) * element_bytes(access) / d->passes);
  return f;
}

static axis_set axes_of(const draft *d, int digit) {
  return digit == LANE_STRETCH ? axes_in(&d->layout->lane_axes) : axis_bit(digit);
}

/* The axes on which one pass differs from the one before. */
static axis_set fastest_axes(const draft *d) {
  for (int i = 0; i < d->layout->order.count; i++)
    if (digit_steps(d->kernel, d->layout, d->layout->order.items[i]) > 1)
      return axes_of(d, d->layout->order.items[i]);
  return 0;
}

/* The most rows that a pass reads by one access, and that it writes, of those that lie so as to
 * compete for a few of the cache's sets. Large arrays often start at the same place in a page. */
typedef struct crowd {
  double rows[2];
} crowd;

static bool is_crowded(const draft *d, footprint f) {
  return f.pitch && f.pitch % d->machine->memory.way_bytes == 0;
}

/* If the cache cannot hold the next lines of all the rows that a pass touches, those that were
 * fetched ahead are gone before their turn. Only long runs are then served well. */
static double crowding_penalty(const draft *d, const memory_access *access, footprint f,
                               crowd all) {
  const machine_memory *memory = &d->machine->memory;
  double rows = f.bytes / f.run + (is_crowded(d, f) ? all.rows[!access->writes] : 0);
  if (rows <= (double)machine_rows_held(d->machine, f.pitch)) return 1;
  double shortfall = fmax(1, (double)memory->long_write / f.run);
  return access->writes ? shortfall : sqrt(shortfall);
}

/* How many times its bytes a run costs. Part of a cache line costs all of it, and far from the core
 * a short run costs the wait for its start. */
static double run_penalty(const draft *d, const memory_access *access, footprint f) {
  const machine_memory *memory = &d->machine->memory;
  bool carries_on = fastest_axes(d) & axis_bit(f.run_axis);
  double rows = f.bytes / f.run;
  if (f.run_axis == NO_AXIS || (carries_on && rows <= (double)memory->streams)) return 1;
  bool is_fetched = carries_on && !is_gpu(d->machine) && rows <= (double)memory->fetched_rows;
  double wanted = (double)(access->writes || is_fetched ? memory->long_write : memory->long_read);
  bool is_far = nominal_bytes(access->array->value) >= (double)memory->transpose_from;
  double touched = f.run + (f.pitch % RT_CACHE_LINE ? RT_CACHE_LINE - element_bytes(access) : 0);
  return fmax(fmax(touched, RT_CACHE_LINE) / f.run, is_far ? sqrt(wanted / f.run) : 1);
}

/* The bytes that go by before an access comes back to the same ones. */
static double reuse_distance(const draft *d, footprint f) {
  double bytes = f.bytes;
  for (int i = 0; i < d->layout->order.count; i++) {
    int digit = (int)d->layout->order.items[i];
    double steps = digit_steps(d->kernel, d->layout, digit);
    /* A GPU's lanes may run over many axes, and come back as soon as one of those is lacking. */
    bool comes_back =
        is_gpu(d->machine) ? axes_of(d, digit) & ~f.axes : !(f.axes & axes_of(d, digit));
    if (steps > 1 && comes_back) break;
    bytes *= steps;
  }
  return bytes;
}

static double distinct_bytes(const memory_access *access) {
  return fmin(nominal_bytes(access->array->value),
              most_reads(access->stage) * element_bytes(access));
}

/* On a CPU, a store that goes through the cache first reads its line. So does one that is meant to
 * go past it, unless it fills the line. */
static double write_factor(const draft *d, const memory_access *access, footprint f) {
  if (!access->writes || is_gpu(d->machine)) return 1;
  strategy traffic = result_in(d->made, access->array)->traffic;
  bool is_always_masked =
      points_on(d->kernel->extents, axes_in(&d->layout->lane_axes)) < lanes_across(d->layout);
  if (is_always_masked || (traffic == BY_STREAMED_LINES && f.pitch % RT_CACHE_LINE)) return 2;
  return is_streamed(traffic) && f.run >= RT_CACHE_LINE ? 1 : 2;
}

double memory_traffic(const draft *d) {
  const kernel_survey *survey = d->survey;
  double all = 0, cycles = 0;
  crowd rivals = {0};
  for (size_t i = 0; i < survey->accesses.count; i++) {
    const memory_access *access = &survey->accesses.items[i];
    all += distinct_bytes(access);
    footprint f = footprint_of(d, access);
    if (is_crowded(d, f))
      rivals.rows[access->writes] = fmax(rivals.rows[access->writes], f.bytes / f.run);
  }
  double rate = machine_rate(d->machine, all);
  for (size_t i = 0; i < survey->accesses.count; i++) {
    const memory_access *access = &survey->accesses.items[i];
    double first = distinct_bytes(access);
    if (access->stage->node->method == METHOD_PRODUCT && !access->writes) {
      cycles += first / rate;
      continue;
    }
    footprint f = footprint_of(d, access);
    double penalty = fmax(run_penalty(d, access, f), crowding_penalty(d, access, f, rivals));
    if (!is_regular(access)) {
      cycles += first * penalty / rate;
      continue;
    }
    double again = fmax(f.bytes * d->passes - first, 0);
    cycles += first * write_factor(d, access, f) * penalty / rate +
              again / machine_rate(d->machine, reuse_distance(d, f));
  }
  return cycles;
}
