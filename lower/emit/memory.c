/* Addresses, and the loads and stores of one vector: plain, masked, or past the cache. */
#include "lower/emit/memory.h"

#include "lower/emit/gpu/team.h"

#include <string.h>
#include <sys/param.h>

enum {
  NARROWEST_STREAM = 16
}; /* bytes in the narrowest vector that can be stored past the cache */

/* Moves `*base` by the part of `offset` that is the same throughout the innermost loop, and returns
 * the rest. LLVM's strength reduction would try every way to regroup that part, which can take half
 * of a compile, but it cannot see into a frozen value. */
static const idx *move_to_loop_start(emitter *e, LLVMValueRef *base, LLVMTypeRef type,
                                     const idx *offset) {
  const idx *rest = offset;
  for (int i = 0; i < offset->count; i++)
    if (offset->terms[i].atom->id < e->scope->outer_atoms)
      rest = ix_replace(e, rest, offset->terms[i].atom, 0);
  if (e->team || rest == offset) return offset;
  val start = ix_value(e, ix_sub(e, offset, rest), FRIT_I64);
  start.ref = LLVMBuildFreeze(e->builder, start.ref, "");
  *base = pointer_at(e, *base, type, start);
  return rest;
}

const idx *varying_part(emitter *e, const idx *offset) {
  const idx *varying = ix_plus(e, offset, -offset->constant);
  for (int i = 0; i < offset->count; i++)
    if (offset->terms[i].atom->lanes == 1)
      varying = ix_replace(e, varying, offset->terms[i].atom, 0);
  return varying;
}

LLVMValueRef part_address(emitter *e, parts p, const idx *offset) {
  LLVMTypeRef type = v_llvm_type(e, p.type, 1);
  if (offset->lanes == 1) {
    const idx *variable = ix_plus(e, offset, -offset->constant);
    LLVMValueRef moved = p.array->base;
    variable = move_to_loop_start(e, &moved, type, variable);
    moved = pointer_at(e, moved, type, ix_value(e, variable, ix_type(e, variable)));
    return pointer_at(e, moved, type, v_int(e, FRIT_I64, offset->constant));
  }
  const idx *varying = varying_part(e, offset);
  LLVMValueRef shared = part_address(e, p, ix_sub(e, offset, varying));
  return pointer_at(e, shared, type, ix_value(e, varying, ix_type(e, varying)));
}

static LLVMValueRef mask_or_all(emitter *e, parts p, int lanes) {
  return p.mask ? p.mask : LLVMConstAllOnes(v_llvm_type(e, FRIT_BOOL, lanes));
}

/* Calls one of LLVM's four masked accesses. Depending on its version, the alignment of the pointer
 * at `args[pointer]` is an argument after it, or an attribute. */
static LLVMValueRef masked_access(emitter *e, const char *name, LLVMTypeRef types[2],
                                  LLVMValueRef args[3], unsigned pointer, unsigned aligned) {
  LLVMTypeRef signature =
      LLVMIntrinsicGetType(e->context, LLVMLookupIntrinsicID(name, strlen(name)), types, 2);
  if (LLVMCountParamTypes(signature) == 3) {
    LLVMValueRef call = v_call_overloaded(e, name, types, 2, args, 3);
    LLVMSetInstrParamAlignment(call, pointer + 1, aligned);
    return call;
  }
  LLVMValueRef longer[4];
  for (unsigned i = 0; i < 3; i++) longer[i + (i > pointer)] = args[i];
  longer[pointer + 1] = v_int(e, FRIT_I32, aligned).ref;
  return v_call_overloaded(e, name, types, 2, longer, 4);
}

static val masked_load(emitter *e, parts p, const char *intrinsic, LLVMValueRef pointer,
                       int lanes) {
  LLVMTypeRef types[] = {v_llvm_type(e, p.type, lanes), LLVMTypeOf(pointer)};
  return (val){
      masked_access(e, intrinsic, types,
                    (LLVMValueRef[]){pointer, mask_or_all(e, p, lanes), LLVMConstNull(types[0])}, 0,
                    part_bytes(p)),
      NULL, p.type};
}

static void masked_store(emitter *e, parts p, const char *intrinsic, LLVMValueRef pointer,
                         val value) {
  LLVMTypeRef types[] = {LLVMTypeOf(value.ref), LLVMTypeOf(pointer)};
  masked_access(e, intrinsic, types,
                (LLVMValueRef[]){value.ref, pointer, mask_or_all(e, p, v_lanes(value))}, 1,
                part_bytes(p));
}

val gather_parts(emitter *e, parts p, const idx *offset) {
  return masked_load(e, p, "llvm.masked.gather", part_address(e, p, offset), offset->lanes);
}

void scatter_parts(emitter *e, parts p, const idx *offset, val value) {
  masked_store(e, p, "llvm.masked.scatter", part_address(e, p, offset), value);
}

void prefetch(emitter *e, const view *array, const idx *offset) {
  enum { TO_READ = 0, INTO_EVERY_LEVEL = 3, DATA = 1 };
  LLVMTypeRef type = pointer_type(e);
  LLVMValueRef args[] = {part_address(e, parts_of(array, NULL), offset),
                         v_int(e, FRIT_I32, TO_READ).ref, v_int(e, FRIT_I32, INTO_EVERY_LEVEL).ref,
                         v_int(e, FRIT_I32, DATA).ref};
  v_call_overloaded(e, "llvm.prefetch", &type, 1, args, COUNT_OF(args));
}

/* A run of lanes, and the widest vector that fits in it. Two of those, which overlap, cover it. */
typedef struct active_run {
  int first, count, width;
} active_run;

/* Whether the active lanes are a known run of neighbours, on a machine where plain accesses to
 * those beat a masked one. */
static bool is_one_run(emitter *e, parts p, active_run *run) {
  if (e->machine->units.has_masks || !LLVMIsConstant(p.mask)) return false;
  *run = (active_run){.width = 1};
  for (int i = 0; i < v_lanes(mask_of(p)); i++) {
    int64_t is_active = 0;
    if (!v_known(v_part(e, mask_of(p), i, 1), &is_active)) return false;
    if (!is_active) continue;
    if (!run->count) run->first = i;
    if (i != run->first + run->count++) return false;
  }
  while (2 * run->width <= run->count) run->width *= 2;
  return run->count;
}

static LLVMValueRef plain_store(emitter *e, val value, LLVMValueRef pointer, unsigned aligned) {
  LLVMValueRef stored = LLVMBuildStore(e->builder, value.ref, pointer);
  LLVMSetAlignment(stored, aligned);
  return stored;
}

/* Whether LLVM would test and branch for each lane of a masked access. */
static bool lacks_masks(const emitter *e, parts p) {
  return !e->machine->units.has_masks && (e->isa != LOWER_AVX2 || part_bytes(p) < sizeof(int32_t));
}

/* Copies the active lanes of a run from or to `vector`, in a loop. */
static void copy_active(emitter *e, parts p, const idx *first, const view *vector, bool stores) {
  int lanes = v_lanes(mask_of(p));
  view mask = new_tile(e, FRIT_BOOL, IR_EXTENTS(ir_fixed(lanes)), 1);
  store_at(e, &mask, ix_lane(e, lanes), mask_of(p));
  parts from = parts_of(stores ? vector : p.array, NULL),
        to = parts_of(stores ? p.array : vector, NULL);
  FOR (e, lane, ix(e, 0), ix(e, lanes), false)
    WHEN (e, load_at(e, &mask, lane)) {
      const idx *place = ix_add(e, first, lane);
      plain_store(e, load_run(e, from, stores ? lane : place, 1),
                  part_address(e, to, stores ? place : lane), part_bytes(p));
    }
}

/* Loads a whole vector, idle lanes included. Only at an end of the array does it copy the active
 * lanes one by one. */
static val load_unless_outside(emitter *e, parts p, const idx *first, int lanes) {
  open_scope(e, NULL);
  var loaded = var_new(e, v_int(e, p.type, 0), lanes);
  val is_inside = v_and(e, ix_less(e, ix(e, -1), first),
                        ix_less(e, ix_plus(e, first, lanes - 1), p.array->end));
  WHEN (e, is_inside) var_set(e, loaded, load_run(e, parts_of(p.array, NULL), first, lanes));
  RARELY(e, v_not(e, is_inside)) {
    view vector = new_tile(e, p.type, IR_EXTENTS(ir_fixed(lanes)), 1);
    store_at(e, &vector, ix_lane(e, lanes), var_get(e, loaded));
    copy_active(e, p, first, &vector, false);
    var_set(e, loaded, load_at(e, &vector, ix_lane(e, lanes)));
  }
  close_scope(e);
  return var_get(e, loaded);
}

/* The idle lanes repeat active ones. */
static val load_active(emitter *e, parts p, const idx *first, int lanes, active_run run) {
  int picks[V_MAX_LANES], overlap = 2 * run.width - run.count;
  p.mask = NULL;
  first = ix_plus(e, first, run.first);
  val head = load_run(e, p, first, run.width);
  val tail = run.count == run.width
                 ? head
                 : load_run(e, p, ix_plus(e, first, run.count - run.width), run.width);
  for (int i = 0; i < lanes; i++) {
    int place = i - run.first;
    picks[i] = place < 0 || place >= run.count ? i % run.width
               : place < run.width             ? place
                                               : place + overlap;
  }
  return v_shuffle(e, head, tail, picks, lanes);
}

val load_run(emitter *e, parts p, const idx *first, int lanes) {
  active_run run;
  if (p.mask && lanes > 1 && is_one_run(e, p, &run)) return load_active(e, p, first, lanes, run);
  if (p.mask && lanes > e->machine->lanes.single && lacks_masks(e, p))
    return load_unless_outside(e, p, first, lanes);
  int size = (int)part_bytes(p);
  int64_t ahead = p.array->traffic == BY_READ_AHEAD       ? e->machine->memory.read_ahead
                  : p.array->traffic == BY_READ_NEXT_PASS ? lanes * size
                                                          : 0;
  for (int byte = 0; ahead && byte + RT_CACHE_LINE <= lanes * size; byte += RT_CACHE_LINE)
    prefetch(e, p.array, ix_plus(e, first, (ahead + byte) / size));
  LLVMValueRef pointer = part_address(e, p, first);
  if (p.mask && lanes > 1) return masked_load(e, p, "llvm.masked.load", pointer, lanes);
  LLVMValueRef loaded = LLVMBuildLoad2(e->builder, v_llvm_type(e, p.type, lanes), pointer, "");
  LLVMSetAlignment(loaded, part_bytes(p));
  return (val){loaded, NULL, p.type};
}

static void streaming_store(emitter *e, val value, LLVMValueRef pointer, unsigned aligned) {
  static const char kind[] = "nontemporal";
  LLVMMetadataRef one = LLVMValueAsMetadata(v_int(e, FRIT_I32, 1).ref);
  LLVMSetMetadata(plain_store(e, value, pointer, aligned),
                  LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)),
                  LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, &one, 1)));
}

static val bytes_past(emitter *e, LLVMValueRef pointer, int64_t boundary) {
  val number = {LLVMBuildPtrToInt(e->builder, pointer, v_llvm_type(e, FRIT_I64, 1), ""), NULL,
                FRIT_I64};
  return v_and(e, number, v_int(e, FRIT_I64, boundary - 1));
}

const idx *place_in_line(emitter *e, const view *array, const idx *offset) {
  val bytes = bytes_past(e, part_address(e, parts_of(array, NULL), offset), RT_CACHE_LINE);
  return ix_div(e, ix_counter(e, bytes, 0, RT_CACHE_LINE - 1),
                ix(e, (int64_t)frit_type_size(array->type)));
}

static int stream_unit(parts p) {
  return p.array->traffic == BY_STREAMED ? NARROWEST_STREAM : RT_CACHE_LINE;
}

/* A vector can be stored past the cache only at an aligned address, which the caller's array need
 * not have. There it goes word by word, which beats mixing cached and streamed stores in one line.
 */
static void stream_run(emitter *e, parts p, LLVMValueRef pointer, val value) {
  LLVMBasicBlockRef after = NULL;
  WHEN (e, v_eq(e, bytes_past(e, pointer, stream_unit(p)), v_int(e, FRIT_I64, 0))) {
    streaming_store(e, value, pointer, (unsigned)stream_unit(p));
    after = skip_ahead(e);
  }
  if (p.array->traffic == BY_STREAMED && part_bytes(p) >= sizeof(int32_t))
    streaming_store(e, value, pointer, part_bytes(p));
  else
    plain_store(e, value, pointer, part_bytes(p));
  land(e, after);
}

static void store_active(emitter *e, parts p, const idx *first, val value, active_run run) {
  for (int start = 0; start < run.count; start += run.width) {
    int lane = run.first + MIN(start, run.count - run.width);
    plain_store(e, v_part(e, value, lane, run.width), part_address(e, p, ix_plus(e, first, lane)),
                part_bytes(p));
  }
}

/* Whether the active lanes are the first `count`, as in the last vector of a row. */
static val are_first_lanes(emitter *e, val mask, const idx **count) {
  LLVMTypeRef word = LLVMIntTypeInContext(e->context, (unsigned)v_lanes(mask));
  LLVMValueRef bits = LLVMBuildBitCast(e->builder, mask.ref, word, "");
  LLVMValueRef ones = v_call_overloaded(e, "llvm.ctpop", &word, 1, &bits, 1);
  ones = LLVMBuildIntCast2(e->builder, ones, v_llvm_type(e, FRIT_I64, 1), false, "");
  *count = ix_counter(e, (val){ones, NULL, FRIT_I64}, 0, v_lanes(mask));
  LLVMValueRef next = LLVMBuildAdd(e->builder, bits, LLVMConstInt(word, 1, false), "");
  return (val){LLVMBuildIsNull(e->builder, LLVMBuildAnd(e->builder, bits, next, ""), ""), NULL,
               FRIT_BOOL};
}

static void store_masked(emitter *e, parts p, const idx *first, val value) {
  int lanes = v_lanes(value);
  if (lanes <= e->machine->lanes.single || !lacks_masks(e, p)) {
    masked_store(e, p, "llvm.masked.store", part_address(e, p, first), value);
    return;
  }
  view vector = new_tile(e, p.type, IR_EXTENTS(ir_fixed(lanes)), 1);
  store_at(e, &vector, ix_lane(e, lanes), value);
  const idx *count = NULL;
  val is_start = are_first_lanes(e, mask_of(p), &count);
  WHEN (e, is_start)
    LLVMBuildMemCpy(e->builder, part_address(e, p, first), part_bytes(p), vector.base,
                    part_bytes(p), ix_value(e, ix_times(e, count, part_bytes(p)), FRIT_I64).ref);
  WHEN (e, v_not(e, is_start)) copy_active(e, p, first, &vector, true);
}

/* Without mask registers a masked store is slow, so it is kept for vectors with an idle lane. */
static void store_unless_idle(emitter *e, parts p, const idx *first, val value) {
  LLVMBasicBlockRef after = NULL;
  open_scope(e, NULL);
  WHEN (e, v_not(e, v_any(e, v_not(e, mask_of(p))))) {
    store_run(e, parts_of(p.array, NULL), first, value);
    after = skip_ahead(e);
  }
  store_masked(e, p, first, value);
  close_scope(e);
  if (after) land(e, after);
}

void store_run(emitter *e, parts p, const idx *first, val value) {
  LLVMValueRef pointer = part_address(e, p, first);
  int lanes = v_lanes(value);
  bool tests_mask = (e->is_mostly_unmasked && !e->machine->units.has_masks) ||
                    (lanes > e->machine->lanes.single && lacks_masks(e, p));
  active_run run;
  if (e->team && e->team->holds_in == e->scope && !p.array->own_lanes) {
    (void)RT_PUSH(e->arena, &e->team->held, (held_store){pointer, value});
  } else if (p.mask && lanes > 1 && is_one_run(e, p, &run)) {
    store_active(e, p, first, value, run);
  } else if (p.mask && lanes > 1 && tests_mask) {
    store_unless_idle(e, p, first, value);
  } else if (p.mask && lanes > 1) {
    store_masked(e, p, first, value);
  } else if (is_streamed(p.array->traffic) && lanes * (int)part_bytes(p) >= stream_unit(p)) {
    WHEN (e, p.array->is_read_too) plain_store(e, value, pointer, part_bytes(p));
    WHEN (e, v_not(e, p.array->is_read_too)) stream_run(e, p, pointer, value);
  } else {
    plain_store(e, value, pointer, part_bytes(p));
  }
}

val element_addresses(emitter *e, const view *array, const idx *offset) {
  LLVMValueRef pointers = part_address(e, parts_of(array, NULL), offset);
  return (val){LLVMBuildPtrToInt(e->builder, pointers, v_llvm_type(e, FRIT_I64, offset->lanes), ""),
               NULL, FRIT_I64};
}

void finish_streaming(emitter *e) {
  if (e->isa != LOWER_NEON) v_call_overloaded(e, "llvm.x86.sse.sfence", NULL, 0, NULL, 0);
}
