/* Sizes, random contents and the printed form of arrays. */
#include "array.h"

#include "tool.h"

#include <frit/builder.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PRINT_WHOLE_UP_TO = 1000, PRINT_EDGE = 3, RANDOM_INTEGER_LIMIT = 100, BF16_SHIFT = 16 };

frit_shape array_shape(const array *a) {
  return (frit_shape){.type = a->type, .dims = {a->dims, a->rank}};
}

size_t array_bytes(const array *a) {
  size_t bytes = frit_type_size(a->type);
  for (size_t axis = 0; axis < a->rank; axis++)
    if (__builtin_mul_overflow(bytes, a->dims[axis], &bytes)) bytes = SIZE_MAX;
  return bytes;
}

char *shape_text(frit_shape shape) {
  char *text = tool_format("%s[", frit_type_name(shape.type));
  for (size_t axis = 0; axis < shape.dims.count; axis++) {
    char *extent = frit_extent_text(shape.dims.items[axis]);
    text = tool_append(text, "%s%s", axis ? "," : "", extent ? extent : "?");
    frit_text_free(extent);
  }
  return tool_append(text, "]");
}

/* The type of a complex number's parts. Any other type is its own. */
static frit_type part_type(frit_type type) {
  return type == FRIT_C64 ? FRIT_F32 : type == FRIT_C128 ? FRIT_F64 : type;
}

static bool is_float(frit_type type) { return type >= FRIT_F16 && type <= FRIT_F64; }

typedef union scalar {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  _Float16 f16;
  float f32;
  double f64;
} scalar;

static scalar from_double(frit_type type, double x) {
  scalar single = {.f32 = (float)x};
  switch (type) {
  case FRIT_F16: return (scalar){.f16 = (_Float16)x};
  case FRIT_BF16: return (scalar){.u16 = (single.u32 + (1U << (BF16_SHIFT - 1))) >> BF16_SHIFT};
  case FRIT_F32: return single;
  default: return (scalar){.f64 = x};
  }
}

static double to_double(frit_type type, scalar x) {
  switch (type) {
  case FRIT_F16: return (double)x.f16;
  case FRIT_BF16: return (scalar){.u32 = (uint32_t)x.u16 << BF16_SHIFT}.f32;
  case FRIT_F32: return x.f32;
  default: return x.f64;
  }
}

static double random_normal(unsigned short state[3]) {
  double radius = sqrt(-2 * log(1 - erand48(state)));
  return radius * cos(2 * M_PI * erand48(state));
}

void array_randomize(array *a, uint64_t seed) {
  unsigned short state[3] = {0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)};
  frit_type type = part_type(a->type);
  size_t size = frit_type_size(type), bytes = array_bytes(a);
  int limit = type == FRIT_BOOL ? 2 : RANDOM_INTEGER_LIMIT;
  for (size_t offset = 0; offset < bytes; offset += size) {
    scalar x = is_float(type) ? from_double(type, random_normal(state))
                              : (scalar){.i64 = (int64_t)(erand48(state) * limit)};
    memcpy((char *)a->data + offset, &x, size);
  }
}

/* The fewest digits that read back as the same value. */
static void print_float(FILE *out, frit_type type, double x, bool always_signed) {
  char digits[32];
  if (isnan(x)) x = fabs(x);
  for (int precision = 1; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, x);
    if (to_double(type, from_double(type, strtod(digits, NULL))) == x) break;
  }
  /* Wider than the digits found, so that 100 is not printed as 1e+02. */
  if (strchr(digits, 'e') && fabs(x) >= 1 && fabs(x) < 1e15)
    snprintf(digits, sizeof digits, "%.15g", strtod(digits, NULL));
  fprintf(out, "%s%s", always_signed && !signbit(x) ? "+" : "", digits);
}

static void print_element(FILE *out, frit_type type, const char *data) {
  frit_type part = part_type(type);
  size_t size = frit_type_size(part);
  scalar x = {.u64 = 0};
  memcpy(&x, data, size);
  switch (type) {
  case FRIT_BOOL: fputs(x.u64 ? "true" : "false", out); break;
  case FRIT_I8: fprintf(out, "%d", x.i8); break;
  case FRIT_I16: fprintf(out, "%d", x.i16); break;
  case FRIT_I32: fprintf(out, "%" PRId32, x.i32); break;
  case FRIT_I64: fprintf(out, "%" PRId64, x.i64); break;
  case FRIT_U8:
  case FRIT_U16:
  case FRIT_U32:
  case FRIT_U64: fprintf(out, "%" PRIu64, x.u64); break;
  default: print_float(out, part, to_double(part, x), false);
  }
  if (part == type) return;
  memcpy(&x, data + size, size);
  print_float(out, part, to_double(part, x), true);
  fputc('i', out);
}

/* Prints the `bytes` at `data`, which span `axis` and all the axes after it. */
static void print_axis(FILE *out, const array *a, size_t axis, const char *data, size_t bytes) {
  if (axis == a->rank) {
    print_element(out, a->type, data);
    return;
  }
  int64_t extent = a->dims[axis];
  bool shorten = array_bytes(a) / frit_type_size(a->type) > PRINT_WHOLE_UP_TO;
  size_t step = bytes / extent;
  fputc('[', out);
  for (int64_t i = 0; i < extent; i++) {
    if (i && axis + 1 == a->rank) fputs(", ", out);
    if (i && axis + 1 < a->rank) fprintf(out, ",\n%*s", (int)axis + 1, "");
    if (shorten && i == PRINT_EDGE && extent > 2 * PRINT_EDGE) {
      fputs("...", out);
      i = extent - PRINT_EDGE - 1;
    } else {
      print_axis(out, a, axis + 1, data + i * step, step);
    }
  }
  fputc(']', out);
}

void array_print(FILE *out, const array *a) {
  size_t bytes = array_bytes(a);
  if (bytes)
    print_axis(out, a, 0, a->data, bytes);
  else
    fputs("[]", out);
  fputc('\n', out);
}
