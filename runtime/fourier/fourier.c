/* Running a long transform. Threads take whole lines if there are enough, and otherwise share the
 * columns of each. Either way a line gets the same arithmetic. */
#include "runtime/fourier/plan.h"
#include "runtime/services.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { THREAD_ELEMENTS = 4096 }; /* the fewest that are worth waking a thread */

/* Who is transforming a group of lines. */
typedef struct worker {
  const rt_fourier_plan *plan;
  const rt_services *helpers; /* NULL for one thread alone */
  char *buffer, *slot;
} worker;

/* ---- A smooth length ---- */

typedef struct step {
  const worker *w;
  const rt_group *whole; /* the one line that the first step reads, or the second writes */
  char *between;
  bool is_first;
  int64_t shares;
} step;

static void transform_columns(const void *context, int64_t begin, int64_t end, int64_t thread) {
  const step *s = context;
  const rt_fourier_plan *p = s->w->plan;
  int64_t columns = (s->is_first ? p->second : p->first).length,
          in_group = RT_GROUP_BYTES / p->size;
  int64_t groups = howmany(columns, in_group);
  for (int64_t g = groups * begin / s->shares; g < groups * end / s->shares; g++) {
    int64_t first = g * in_group;
    rt_group whole = {.count = (int)MIN(in_group, columns - first),
                      .stride = columns * s->whole->stride};
    rt_group between = {.count = whole.count, .stride = s->is_first ? 1 : columns};
    for (int l = 0; l < whole.count; l++) {
      whole.lines[l] = s->whole->lines[0] + (first + l) * s->whole->stride * p->size;
      between.lines[l] = s->between + (first + l) * (s->is_first ? p->first.length : 1) * p->size;
    }
    char *buffer = s->w->buffer + thread * p->buffer_bytes;
    if (s->is_first)
      p->routines->transform(&p->first, &whole, &between, &(rt_twist){&p->roots, p->twists, first},
                             buffer);
    else
      p->routines->transform(&p->second, &between, &whole, NULL, buffer);
  }
}

static void transform_smooth(const worker *w, const rt_group *from, const rt_group *to) {
  const rt_fourier_plan *p = w->plan;
  if (!p->between) {
    p->routines->transform(&p->first, from, to, NULL, w->buffer);
    return;
  }
  int64_t shares = w->helpers ? MAX(MIN(p->buffer_count, p->smooth / THREAD_ELEMENTS), 1) : 1;
  for (int i = 0; i < 2; i++) {
    step s = {w, i ? to : from, w->slot + (p->as_complex + p->padded) * p->size, !i, shares};
    if (w->helpers)
      rt_parallel(w->helpers, transform_columns, &s, shares, 1);
    else
      transform_columns(&s, 0, 1, 0);
  }
}

/* ---- Any length ---- */

static rt_group dense_group(const rt_fourier_plan *p, char *start, int64_t length, int count) {
  rt_group group = {.count = count, .stride = 1};
  for (int l = 0; l < count; l++) group.lines[l] = start + l * length * p->size;
  return group;
}

/* The convolution's inverse transform is the conjugate of that of the conjugate. */
static void transform_complex(const worker *w, const rt_group *from, const rt_group *to) {
  const rt_fourier_plan *p = w->plan;
  if (!p->padded) {
    transform_smooth(w, from, to);
    return;
  }
  rt_group padded =
      dense_group(p, w->slot + p->as_complex * p->in_group * p->size, p->smooth, from->count);
  for (int l = 0; l < from->count; l++) {
    p->routines->multiply(&(rt_product){padded.lines[l], from->lines[l], p->chirp, 1, from->stride,
                                        .count = p->mixed});
    memset(padded.lines[l] + p->mixed * p->size, 0, (size_t)((p->smooth - p->mixed) * p->size));
  }
  transform_smooth(w, &padded, &padded);
  for (int l = 0; l < from->count; l++)
    p->routines->multiply(&(rt_product){padded.lines[l], padded.lines[l], p->filter, 1, 1,
                                        p->smooth, .conjugates_to = true});
  transform_smooth(w, &padded, &padded);
  for (int l = 0; l < from->count; l++)
    p->routines->multiply(&(rt_product){to->lines[l], padded.lines[l], p->chirp, to->stride, 1,
                                        p->mixed, .conjugates_from = true});
}

/* ---- Real lines ---- */

static void copy_real(const rt_fourier_plan *p, void *to, int64_t at, const void *from,
                      int64_t source, float sign) {
  if (p->size == 2 * sizeof(float))
    ((float *)to)[at] = sign * ((const float *)from)[source];
  else
    ((double *)to)[at] = sign * ((const double *)from)[source];
}

/* A real signal has no imaginary part at frequency 0, so what is there is ignored. */
static void make_complex(const rt_fourier_plan *p, char *to, const char *from) {
  int64_t n = p->length;
  memset(to, 0, (size_t)(n * p->size));
  for (int64_t k = 0; k < n; k++) {
    copy_real(p, to, 2 * k, from, p->kind == RT_RFFT ? k : 2 * MIN(k, n - k), 1);
    if (k && p->kind == RT_IRFFT)
      copy_real(p, to, 2 * k + 1, from, 2 * MIN(k, n - k) + 1, 2 * k < n ? 1 : -1);
  }
}

static void transform_odd(const worker *w, const rt_group *from, const rt_group *to) {
  const rt_fourier_plan *p = w->plan;
  rt_group whole = dense_group(p, w->slot, p->length, from->count);
  for (int l = 0; l < from->count; l++) make_complex(p, whole.lines[l], from->lines[l]);
  transform_complex(w, &whole, &whole);
  for (int l = 0; l < from->count; l++) {
    if (p->kind == RT_RFFT) {
      memcpy(to->lines[l], whole.lines[l], (size_t)((p->length / 2 + 1) * p->size));
      memset(to->lines[l] + p->size / 2, 0, (size_t)p->size / 2);
    }
    for (int64_t k = 0; p->kind == RT_IRFFT && k < p->length; k++)
      copy_real(p, to->lines[l], k, whole.lines[l], 2 * k, 1);
  }
}

static void transform_group(const worker *w, const rt_group *from, const rt_group *to) {
  const rt_fourier_plan *p = w->plan;
  if (p->as_complex) {
    transform_odd(w, from, to);
    return;
  }
  for (int l = 0; p->kind == RT_IRFFT && l < from->count; l++)
    p->routines->mix(to->lines[l], from->lines[l], p->real_powers, p->mixed);
  transform_complex(w, p->kind == RT_IRFFT ? to : from, to);
  for (int l = 0; p->kind == RT_RFFT && l < from->count; l++)
    p->routines->unmix(to->lines[l], p->real_powers, p->mixed);
}

/* ---- The call ---- */

typedef struct job {
  rt_fourier_plan plan;
  frit_buffer from, to;
  size_t axis;
  int64_t lines, inner; /* the elements after the axis */
  int64_t shares;
} job;

static rt_group group_in(const job *j, frit_buffer array, int64_t first) {
  rt_group group = {.count = (int)MIN(j->plan.in_group, j->lines - first), .stride = j->inner};
  int64_t outer_stride = array.shape.dims.items[j->axis] * j->inner;
  for (int l = 0; l < group.count; l++)
    group.lines[l] =
        (char *)array.data + ((first + l) / j->inner * outer_stride + (first + l) % j->inner) *
                                 (int64_t)frit_type_size(array.shape.type);
  return group;
}

static void transform_lines(const job *j, const worker *w, int64_t begin, int64_t end) {
  int64_t groups = howmany(j->lines, j->plan.in_group);
  for (int64_t g = groups * begin / j->shares; g < groups * end / j->shares; g++) {
    rt_group from = group_in(j, j->from, g * j->plan.in_group);
    rt_group to = group_in(j, j->to, g * j->plan.in_group);
    transform_group(w, &from, &to);
  }
}

static void take_lines(const void *context, int64_t begin, int64_t end, int64_t thread) {
  const rt_fourier_plan *p = &((const job *)context)->plan;
  worker w = {p, NULL, p->buffers + thread * p->buffer_bytes, p->slots + thread * p->slot_bytes};
  transform_lines(context, &w, begin, end);
}

static void run(job *j, const rt_services *services) {
  const rt_fourier_plan *p = &j->plan;
  worker all = {p, services, p->buffers, p->slots};
  rt_group filter = dense_group(p, p->filter, 0, p->filter != NULL);
  if (p->filter) transform_smooth(&all, &filter, &filter);
  j->shares = MAX(MIN(p->slot_count, j->lines * p->smooth / THREAD_ELEMENTS), 1);
  if (p->between && j->shares < services->workers)
    transform_lines(j, &all, 0, j->shares);
  else
    rt_parallel(services, take_lines, j, j->shares, 1);
}

/* RT_FOURIER_KINDS if the text names none. */
static rt_fourier_kind read_config(const char *config, size_t *axis) {
  size_t length = strcspn(config, " ");
  rt_fourier_kind kind = 0;
  while (kind < RT_FOURIER_KINDS &&
         (strncmp(config, rt_fourier_name(kind), length) != 0 || rt_fourier_name(kind)[length]))
    kind++;
  *axis = strtoul(config + length, NULL, 10);
  return kind;
}

/* Counts the lines too. `signal` is the side that has the transform's whole length. */
static bool have_right_shapes(job *j, frit_shape signal, frit_shape spectrum, bool is_real) {
  frit_type real = spectrum.type == FRIT_C64 ? FRIT_F32 : FRIT_F64;
  if ((spectrum.type != FRIT_C64 && spectrum.type != FRIT_C128) ||
      signal.type != (is_real ? real : spectrum.type) || signal.dims.count != spectrum.dims.count ||
      j->axis >= signal.dims.count || (is_real && j->axis + 1 != signal.dims.count))
    return false;
  j->lines = j->inner = 1;
  for (size_t d = 0; d < signal.dims.count; d++) {
    int64_t extent = signal.dims.items[d];
    if (spectrum.dims.items[d] != (is_real && d == j->axis ? extent / 2 + 1 : extent)) return false;
    if (d != j->axis) j->lines *= extent;
    if (d > j->axis) j->inner *= extent;
  }
  return signal.dims.items[j->axis] > 0 && signal.dims.items[j->axis] <= INT32_MAX;
}

bool rt_handle_fourier(void *context, const frit_invocation *call) {
  static const char misshapen[] = "its arrays do not have the shapes that it takes";
  (void)context;
  job j = {0};
  rt_fourier_kind kind = read_config(call->config, &j.axis);
  if (kind == RT_FOURIER_KINDS || call->operand_count != 1 || call->result_count != 2)
    return frit_invocation_fail(call, misshapen);
  j.from = call->operands[0];
  j.to = call->results[0];
  frit_shape signal = (kind == RT_IRFFT ? j.to : j.from).shape, room = call->results[1].shape;
  frit_shape spectrum = (kind == RT_IRFFT ? j.from : j.to).shape;
  if (!have_right_shapes(&j, signal, spectrum, kind == RT_RFFT || kind == RT_IRFFT))
    return frit_invocation_fail(call, misshapen);
  int64_t length = signal.dims.items[j.axis];
  if (room.dims.count != 1 ||
      room.dims.items[0] < rt_fourier_workspace(kind, spectrum.type, length, j.lines))
    return frit_invocation_fail(call, misshapen);
  if (!j.lines) return true;
  (void)rt_plan_fourier(&j.plan, kind, spectrum.type, length, j.lines, call->results[1].data);
  run(&j, &rt_run_of_invocation(call)->services);
  return true;
}
