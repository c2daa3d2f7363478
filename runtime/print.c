/* The handler of frit_debug_print. */
#include "runtime/services.h"
#include "runtime/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An array of more than MOST_SHOWN elements shows only EDGE positions at each end of an axis. */
enum { MOST_SHOWN = 1000, EDGE = 3 };

static void print_element(rt_text *text, frit_type type, const void *element) {
  const float *f32 = element;
  const double *f64 = element;
  switch (type) {
  case FRIT_BOOL: rt_print(text, "%s", *(const uint8_t *)element ? "true" : "false"); break;
  case FRIT_I64: rt_print(text, "%" PRId64, *(const int64_t *)element); break;
  case FRIT_U64: rt_print(text, "%" PRIu64, *(const uint64_t *)element); break;
  case FRIT_F32: rt_print(text, "%.7g", *f32); break;
  case FRIT_F64: rt_print(text, "%.15g", *f64); break;
  case FRIT_C64: rt_print(text, "(%.7g, %.7g)", f32[0], f32[1]); break;
  case FRIT_C128: rt_print(text, "(%.15g, %.15g)", f64[0], f64[1]); break;
  default: rt_print(text, "<%s>", frit_type_name(type)); /* frit_debug_print widens these */
  }
}

static int64_t count_from(frit_dims dims, size_t axis) {
  int64_t count = 1;
  for (; axis < dims.count; axis++) count *= dims.items[axis];
  return count;
}

static void print_array(rt_text *text, frit_shape shape, const char *data, size_t axis) {
  if (axis == shape.dims.count) {
    print_element(text, shape.type, data);
    return;
  }
  int64_t all = count_from(shape.dims, 0), extent = all ? shape.dims.items[axis] : 0;
  int64_t step = count_from(shape.dims, axis + 1) * (int64_t)frit_type_size(shape.type);
  rt_print(text, "[");
  for (int64_t i = 0; i < extent; i++) {
    bool skips = all > MOST_SHOWN && i == EDGE && extent - EDGE > i;
    if (skips) i = extent - EDGE;
    rt_print(text, "%s", skips ? ", ..., " : i ? ", " : "");
    print_array(text, shape, data + i * step, axis + 1);
  }
  rt_print(text, "]");
}

bool rt_handle_print(void *context, const frit_invocation *call) {
  (void)context;
  rt_text line = {0};
  const char *rest = call->config;
  for (size_t i = 0; i < call->operand_count; i++) {
    const char *gap = strstr(rest, "{}");
    rt_text_append(&line, rest, gap ? (size_t)(gap - rest) : strlen(rest));
    if (!gap) rt_print(&line, " ");
    rest = gap ? gap + 2 : "";
    print_array(&line, call->operands[i].shape, call->operands[i].data, 0);
  }
  rt_print(&line, "%s\n", rest);
  bool is_written = !line.failed && fputs(line.bytes, stdout) >= 0 && fflush(stdout) == 0;
  rt_release(line.bytes);
  return is_written || frit_invocation_fail(call, "cannot write to the standard output");
}
