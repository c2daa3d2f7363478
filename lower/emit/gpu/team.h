/* The threads of a GPU that run one item of a kernel. Emitted code is that of one thread, so values
 * have one lane, and what a schedule calls lanes are the threads of the team.
 *
 * A team is either *together* or *apart*. Together, every thread computes the same values, tiles
 * are shared, and a store is made once, between barriers. So any algorithm is right as it stands.
 * Apart, each thread has work and tiles of its own: in a loop that is dealt out among them, or
 * throughout a kernel that has a point for each. */
#ifndef FRIT_LOWER_EMIT_GPU_TEAM_H
#define FRIT_LOWER_EMIT_GPU_TEAM_H

#include "lower/emit/view.h"

enum { GPU_GLOBAL_SPACE = 1, GPU_SHARED_SPACE = 3 };

typedef struct held_store {
  LLVMValueRef pointer;
  val value;
} held_store;

typedef struct team {
  int threads;       /* a power of two. Over a warp, it is a whole block */
  const idx *member; /* this thread's place in it */
  val warp_mask;     /* its threads among those of this warp */
  bool is_apart;
  LLVMValueRef shared;  /* its part of the block's shared memory, */
  int64_t shared_bytes; /* and how much of that is taken */
  LLVMValueRef last_barrier;
  view mailbox; /* through which the warps of a block pass values */

  const scope *holds_in; /* where stores to memory wait for release_stores; may be NULL */
  RT_VECTOR(held_store) held;
} team;

/* One of the GPU's special registers, such as "tid.x", as a u32. */
val read_register(emitter *e, const char *name);

/* Gives the present function a team. `stride` is its bytes of shared memory, as a u32. */
void begin_team(emitter *e, int threads, val stride);

static inline bool is_together(const emitter *e) { return e->team && !e->team->is_apart; }

/* The lanes of a value, where a schedule has `lanes`. */
static inline int lanes_in_value(const emitter *e, int lanes) { return e->team ? 1 : lanes; }

/* Waits for the whole team, and makes its stores visible to it. Every thread must come here. */
void sync_team(emitter *e);

/* Where a team is together, runs on its first thread alone, between barriers. */
typedef struct alone {
  branch first;
  bool is_needed;
} alone;
alone alone_in(emitter *e);
bool alone_next(alone *self);
#define ALONE(e) for (alone one = alone_in(e); alone_next(&one);)

/* FOR, with the passes dealt among the threads of a team that is together, between barriers. So no
 * pass may touch what another writes. */
loop dealt_over(emitter *e, const idx *begin, const idx *end, bool unroll);
#define FOR_DEALT(e, i, begin, end, unroll)                                                        \
  for (loop i##_loop = dealt_over(e, begin, end, unroll); loop_next(&i##_loop);)                   \
    for (const idx *i = i##_loop.index; i; (i) = NULL)

/* ---- Passing values. Every thread of the team must reach each of these calls ---- */

/* The `x` of the member `source`, whose number differs from this one's in no bit above `reach`. */
val value_of_member(emitter *e, val x, val source, int reach);
/* The `x` of the member whose number differs in just the bit `half`. */
val value_of_partner(emitter *e, val x, int half);

/* In a team within a warp: a bit for each thread of the warp for which a bool holds, for each whose
 * i64 equals this one's, and for each before this one. */
val members_where(emitter *e, val holds);
val members_equal(emitter *e, val x);
val members_before(emitter *e);

/* Emits the stores that were held. */
void release_stores(emitter *e);

/* Ends the thread. Barriers no longer wait for it. */
void exit_thread(emitter *e);

#endif
