/* Loads and stores, chosen by how far apart the lanes lie. */
#include "lower/emit/gpu/team.h"
#include "lower/emit/memory.h"

#include <sys/param.h>

enum { MOST_RUNS = 4 }; /* that one shuffle of joined vectors can pick from */

/* Lane i of the result is lane first + step * (i / repeat) of `x`. */
static val rearranged(emitter *e, val x, int lanes, int first, int step, int repeat) {
  int picks[V_MAX_LANES];
  for (int i = 0; i < lanes; i++) picks[i] = first + step * (i / repeat);
  return v_shuffle(e, x, x, picks, lanes);
}

static val reversed(emitter *e, val x) {
  return rearranged(e, x, v_lanes(x), v_lanes(x) - 1, -1, 1);
}

/* Has each idle lane lie where an active one does. False unless the mask is known, and has one. */
static bool move_idle_lanes(emitter *e, val mask, int64_t *distances) {
  int64_t is_active[V_MAX_LANES];
  int last = -1;
  for (int i = 0; i < v_lanes(mask); i++) {
    if (!LLVMIsConstant(mask.ref) || !v_known(v_part(e, mask, i, 1), &is_active[i])) return false;
    if (is_active[i]) last = i;
  }
  for (int i = 0; i < v_lanes(mask) && last >= 0; i++)
    if (!is_active[i]) distances[i] = distances[last];
  return last >= 0;
}

/* If the lanes lie close together in a known pattern, loads all that is between them, without
 * reading past either end, and picks them out. */
static bool load_shuffled(emitter *e, parts p, const idx *offset, val *loaded) {
  int lanes = offset->lanes, picks[V_MAX_LANES], width = lanes;
  int64_t distances[V_MAX_LANES], least = INT64_MAX, most = INT64_MIN;
  const idx *first = NULL;
  if (2 * lanes > V_MAX_LANES || !ix_has_pattern(e, offset, &first, distances) ||
      (p.mask && !move_idle_lanes(e, mask_of(p), distances)))
    return false;
  p.mask = NULL;
  for (int i = 0; i < lanes; i++) {
    least = MIN(least, distances[i]);
    most = MAX(most, distances[i]);
  }
  int64_t room = MIN(MIN(MOST_RUNS, e->machine->lanes.shuffled_stride), lanes) * lanes;
  if ((uint64_t)most - (uint64_t)least >= (uint64_t)room) return false;
  int span = (int)(most - least + 1);
  while (width > span) width /= 2;
  int last = howmany(span, width) - 1, count = last > 1 ? 4 : 2, back = (last + 1) * width - span;
  val runs[MOST_RUNS];
  for (int r = 0; r < count; r++)
    runs[r] =
        r > last
            ? runs[last]
            : load_run(e, p, ix_plus(e, first, least + r * width - (r == last ? back : 0)), width);
  for (int i = 0; i < lanes; i++) {
    int place = (int)(distances[i] - least);
    picks[i] = place + (place >= last * width ? back : 0);
  }
  val low = v_join(e, runs, count / 2);
  *loaded = v_shuffle(e, low, v_join(e, runs + count / 2, count / 2), picks, lanes);
  return true;
}

static bool in_bounds(const view *array, const idx *offset) {
  return offset->low >= 0 && offset->high < array->size;
}

/* An atom of `offset` with so few values that it pays to try each, or NULL. */
static const atom *few_choices(const emitter *e, const view *array, const idx *offset) {
  const atom *found = NULL;
  for (int i = 0; i < offset->count; i++) {
    const atom *candidate = offset->terms[i].atom;
    if (candidate->kind != ATOM_DATA) continue;
    if (found && found->lanes > 1 && candidate->lanes > 1) return NULL;
    if (!found || candidate->lanes > 1) found = candidate;
  }
  if (!found || array->is_shared || !in_bounds(array, offset)) return NULL;
  const machine_lanes *limits = &e->machine->lanes;
  int64_t most = found->lanes > 1        ? limits->choices
                 : array->own_lanes == 1 ? limits->scalar_choices
                                         : 0;
  return found->high - found->low < most ? found : NULL;
}

static val is_choice(emitter *e, const atom *choice, int64_t number) {
  return v_eq(e, choice->value, v_int(e, choice->value.type, number));
}

/* Loads each lane by itself, for a machine that has no good gather. LLVM would take the lanes out
 * of a vector of whole addresses, and branch on each one's mask. Here an idle lane reads the
 * array's first part instead. */
static val load_each_lane(emitter *e, parts p, const idx *offset) {
  const idx *varying = p.mask ? offset : varying_part(e, offset);
  LLVMValueRef base = part_address(e, p, ix_sub(e, offset, varying));
  LLVMTypeRef type = v_llvm_type(e, p.type, 1);
  bool is_scaled_data = !p.mask && varying->count == 1 && varying->terms->atom->kind == ATOM_DATA;
  val steps =
      is_scaled_data ? varying->terms->atom->value : ix_value(e, varying, ix_type(e, varying));
  if (p.mask) steps = v_select(e, mask_of(p), steps, v_int(e, steps.type, 0));
  if (steps.type == FRIT_I32 && (is_scaled_data ? varying->terms->atom->low : varying->low) >= 0)
    steps = v_bitcast(e, steps, FRIT_U32);
  val scale = v_int(e, FRIT_I64, is_scaled_data ? varying->terms->times : 1);
  val all = v_spread(e, v_int(e, p.type, 0), offset->lanes);
  for (int i = 0; i < offset->lanes; i++) {
    val step = v_mul(e, v_convert(e, v_part(e, steps, i, 1), FRIT_I64), scale);
    LLVMValueRef one = LLVMBuildLoad2(e->builder, type, pointer_at(e, base, type, step), "");
    LLVMSetAlignment(one, part_bytes(p));
    all.ref = LLVMBuildInsertElement(e->builder, all.ref, one, v_int(e, FRIT_I32, i).ref, "");
  }
  return all;
}

static val load_parts(emitter *e, parts p, const idx *offset) {
  int lanes = offset->lanes;
  const idx *first = NULL;
  int64_t stride = 0;
  /* Under a mask some lane is active, so an index that all lanes share is in bounds. */
  bool affine = ix_is_affine(e, offset, &first, &stride);
  if (affine && (stride == 0 || stride == 1)) return load_run(e, p, first, lanes);
  if (affine && stride == -1) {
    if (p.mask) p.mask = reversed(e, mask_of(p)).ref;
    return reversed(e, load_run(e, p, ix_plus(e, first, 1 - lanes), lanes));
  }
  val shuffled;
  if (load_shuffled(e, p, offset, &shuffled)) return shuffled;
  if (!affine || p.mask || lanes > e->machine->lanes.single)
    return e->machine->units.has_masks && part_bytes(p) >= sizeof(int32_t)
               ? gather_parts(e, p, offset)
               : load_each_lane(e, p, offset);
  val singles[V_MAX_LANES];
  for (int i = 0; i < lanes; i++) singles[i] = load_run(e, p, ix_plus(e, first, i * stride), 1);
  return v_join(e, singles, lanes);
}

static void store_parts(emitter *e, parts p, const idx *offset, val value) {
  int lanes = offset->lanes;
  const idx *first = NULL;
  int64_t stride = 0;
  bool affine = ix_is_affine(e, offset, &first, &stride);
  if (affine && (stride == 0 || stride == 1)) {
    store_run(e, p, first, value);
  } else if (affine && stride == -1) {
    if (p.mask) p.mask = reversed(e, mask_of(p)).ref;
    store_run(e, p, ix_plus(e, first, 1 - lanes), reversed(e, value));
  } else if (affine && !p.mask && lanes <= e->machine->lanes.single) {
    for (int i = 0; i < lanes; i++)
      store_run(e, p, ix_plus(e, first, i * stride), v_part(e, value, i, 1));
  } else {
    scatter_parts(e, p, offset, value);
  }
}

/* Whether the lanes are neighbouring complex elements, which then move as one run of parts. */
static bool as_one_run(emitter *e, parts *p, const idx *offset, const idx **first) {
  int64_t stride = 0;
  if (p->array->imag != 1 || !ix_is_affine(e, offset, first, &stride) || stride != 2 ||
      2 * offset->lanes > V_MAX_LANES)
    return false;
  if (p->mask) p->mask = rearranged(e, mask_of(*p), 2 * offset->lanes, 0, 1, 2).ref;
  return true;
}

val load_at(emitter *e, const view *array, const idx *offset) {
  const atom *choice = few_choices(e, array, offset);
  if (choice) {
    val chosen = load_at(e, array, ix_replace(e, offset, choice, choice->low));
    for (int64_t n = choice->low + 1; n <= choice->high; n++) {
      val candidate = load_at(e, array, ix_replace(e, offset, choice, n));
      chosen = v_select(e, is_choice(e, choice, n), candidate, chosen);
    }
    return chosen;
  }
  parts p = parts_of(array, in_bounds(array, offset) ? NULL : e->scope->mask);
  const idx *first = NULL;
  if (!ir_type_in(array->type, IR_COMPLEX))
    return v_convert(e, load_parts(e, p, offset), array->type);
  if (!as_one_run(e, &p, offset, &first)) {
    val real = load_parts(e, p, offset);
    return v_complex(e, real, load_parts(e, p, ix_plus(e, offset, array->imag)));
  }
  val run = load_run(e, p, first, 2 * offset->lanes),
      real = rearranged(e, run, offset->lanes, 0, 2, 1);
  return v_complex(e, real, rearranged(e, run, offset->lanes, 1, 2, 1));
}

void store_at(emitter *e, const view *array, const idx *offset, val value) {
  if (is_together(e)) {
    ALONE (e) store_at(e, array, offset, value);
    return;
  }
  const atom *choice = array->own_lanes >= offset->lanes ? few_choices(e, array, offset) : NULL;
  for (int64_t n = choice ? choice->low : 0; choice && n <= choice->high; n++) {
    const idx *place = ix_replace(e, offset, choice, n);
    val old = load_at(e, array, place);
    store_at(e, array, place, v_select(e, is_choice(e, choice, n), value, old));
  }
  if (choice) return;
  int lanes = offset->lanes, picks[V_MAX_LANES];
  /* An inactive lane may write what it likes to its own copy of an element. */
  parts p = parts_of(array, array->own_lanes > 1 ? NULL : e->scope->mask);
  const idx *first = NULL;
  value = v_spread(e, value, lanes);
  if (!value.imag) {
    store_parts(e, p, offset, v_convert(e, value, p.type));
  } else if (as_one_run(e, &p, offset, &first)) {
    for (int i = 0; i < 2 * lanes; i++) picks[i] = i / 2 + (i % 2) * lanes;
    store_run(e, p, first, v_shuffle(e, v_real(value), v_imag(e, value), picks, 2 * lanes));
  } else {
    store_parts(e, p, offset, v_real(value));
    store_parts(e, p, ix_plus(e, offset, array->imag), v_imag(e, value));
  }
}
