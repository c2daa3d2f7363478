/* Weighing estimates. */
#include "lower/estimate.h"

#include <math.h>

double estimate_cycles(const lower_machine *machine, estimate cost) {
  /* Arithmetic goes on during about half of the wait for memory. */
  double serial = fmax(cost.arithmetic, cost.traffic) + fmin(cost.arithmetic, cost.traffic) / 2;
  if (is_gpu(machine)) return serial / fmax(fmin(cost.items, machine->threads.count), 1);
  double shares = serial * machine->units.per_cycle / machine->threads.share;
  double threads = fmin(fmin(cost.items, shares), machine->threads.count);
  return serial / sqrt(fmax(threads, 1));
}

estimate estimate_both(const lower_machine *machine, estimate first, estimate second) {
  double cycles = estimate_cycles(machine, first) + estimate_cycles(machine, second);
  return (estimate){.arithmetic = cycles + machine->code.call, .code = first.code + second.code};
}

static double score(const lower_machine *machine, estimate cost) {
  return (estimate_cycles(machine, cost) + machine->code.call) *
         pow(machine->code.fixed + cost.code, machine->code.weight);
}

size_t choose(const lower_options *options, const estimate *candidates, size_t count) {
  if (count == 1) return 0;
  size_t cheapest = 0;
  double least = INFINITY;
  for (size_t i = 0; i < count; i++) {
    double own = score(&options->machine, candidates[i]);
    if (own >= least) continue;
    cheapest = i;
    least = own;
  }
  lower_picker picker = options->picker;
  if (!picker.pick) return cheapest;
  enum { MOST_EXTRA_CODE = 20000 }; /* twice this can keep LLVM busy for a minute */
  size_t picked = picker.pick(picker.context, count, cheapest);
  return candidates[picked].code <= candidates[cheapest].code + MOST_EXTRA_CODE ? picked : cheapest;
}
