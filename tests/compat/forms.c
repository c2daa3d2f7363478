/* Writes a program in each form that frit can keep it in, and runs any of them. check.sh builds
 * this with a release, and gives it either that release's library or today's. So it may use only
 * what the oldest release has.
 *
 *     forms write PROGRAM.frit      writes printed.frit, saved, ahead.o and ahead.h
 *     forms record FORM RESULTS     runs a .frit, a saved executable, or ahead.o linked as a .so
 *     forms compare FORM RESULTS    runs it again, and fails unless the results agree
 */
#include <frit/frit.h>

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS = 128, MOST_TEXT = 1 << 22, RUN_TIME_SIZE = 1003 };

static frit_error *error;

static void require(bool holds, const char *subject) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", subject, error ? frit_error_message(error) : "failed");
  exit(EXIT_FAILURE);
}

/* The handler of the programs' custom call, which copies its one operand, of f32. */
static bool copy(void *context, const frit_invocation *call) {
  (void)context;
  memcpy(call->results->data, call->operands->data,
         (size_t)call->operands->shape.dims.items[0] * sizeof(float));
  return strcmp(call->config, "as it is") == 0;
}

static frit_computation *parse(const char *path) {
  static char text[MOST_TEXT];
  FILE *file = fopen(path, "rb");
  require(file, path);
  size_t length = fread(text, 1, sizeof text, file);
  fclose(file);
  frit_computation *computation = frit_parse(text, length, path, &error);
  require(computation, path);
  return computation;
}

/* The first parameter and result are column-major, which the code's forms must remember. */
static void write_forms(const char *path, frit_options *options) {
  const frit_computation *computation = parse(path);
  FILE *file = fopen("printed.frit", "wb");
  const char *text = frit_print(computation, &error);
  require(file && text && fputs(text, file) >= 0 && fclose(file) == 0, "printed.frit");
  frit_options_set_column_major_parameter(options, 0);
  frit_options_set_column_major_result(options, 0);
  require(frit_save(frit_compile(computation, options, &error), "saved", &error), "saved");
  require(frit_compile_ahead(computation, options, "ahead", &error), "ahead.o");
}

static const frit_executable *open_form(const char *path, const frit_options *options) {
  const char *suffix = strrchr(path, '.');
  if (!suffix) return frit_load(path, options, &error);
  if (strcmp(suffix, ".frit") == 0) return frit_compile(parse(path), options, &error);
  void *library = dlopen(path, RTLD_NOW);
  if (!library) require(false, dlerror());
  return frit_load_object(dlsym(library, "ahead_object"), options, &error);
}

/* The numbers of an array, where a complex element is two. */
typedef struct numbers {
  frit_type type;
  size_t count;
  void *data;
} numbers;

static numbers allocate(frit_shape shape) {
  numbers x = {shape.type, 1, NULL};
  if (x.type == FRIT_C64 || x.type == FRIT_C128)
    x = (numbers){x.type == FRIT_C64 ? FRIT_F32 : FRIT_F64, 2, NULL};
  for (size_t i = 0; i < shape.dims.count; i++)
    x.count *= shape.dims.items[i] < 0 ? RUN_TIME_SIZE : (size_t)shape.dims.items[i];
  x.data = calloc(x.count + 1, frit_type_size(x.type));
  require(x.data, "memory");
  return x;
}

/* Floats from 0.1 to 0.9, and integers from 0 to 3. The same on every run. */
static void *draw(frit_shape shape) {
  static uint32_t state = 1;
  numbers x = allocate(shape);
  for (size_t i = 0; i < x.count; i++) {
    state = state * 1664525 + 1013904223;
    double fraction = 0.1 + 0.8 * ldexp(state, -32);
    if (x.type == FRIT_F32)
      ((float *)x.data)[i] = (float)fraction;
    else if (x.type == FRIT_F64)
      ((double *)x.data)[i] = fraction;
    else
      ((uint8_t *)x.data)[i * frit_type_size(x.type)] = state >> (x.type == FRIT_BOOL ? 31 : 30);
  }
  return x.data;
}

static double number_at(numbers x, size_t i) {
  return x.type == FRIT_F32 ? ((const float *)x.data)[i] : ((const double *)x.data)[i];
}

/* A later compiler may regroup sums and round differently. A NaN agrees with nothing, since a
 * program that gave them would check little. */
static bool agree(numbers got, numbers recorded) {
  if (got.type != FRIT_F32 && got.type != FRIT_F64)
    return memcmp(got.data, recorded.data, got.count * frit_type_size(got.type)) == 0;
  double largest = 0;
  for (size_t i = 0; i < got.count; i++) largest = fmax(largest, fabs(number_at(recorded, i)));
  double slack = largest * (got.type == FRIT_F32 ? 1e-4 : 1e-9);
  for (size_t i = 0; i < got.count; i++)
    if (!(fabs(number_at(got, i) - number_at(recorded, i)) <= slack)) return false;
  return isfinite(slack);
}

static void run(const frit_executable *e, void **results) {
  const void *args[MOST_ARRAYS];
  size_t arg_count = frit_executable_parameter_count(e), count = frit_executable_result_count(e);
  frit_dims sizes = {(int64_t[]){RUN_TIME_SIZE}, frit_executable_dimensions(e).count};
  require(arg_count <= MOST_ARRAYS && count <= MOST_ARRAYS && sizes.count <= 1, "its signature");
  for (size_t i = 0; i < arg_count; i++) args[i] = draw(frit_executable_parameter_shape(e, i));
  for (size_t i = 0; i < count; i++) results[i] = allocate(frit_executable_result_shape(e, i)).data;
  require(frit_run_sized(e, sizes, args, results, &error), "the run");
  for (size_t i = 0; i < arg_count; i++) free((void *)args[i]);
}

static bool record_or_compare(const frit_executable *e, const char *path, bool records) {
  static void *results[MOST_ARRAYS];
  run(e, results);
  FILE *file = fopen(path, records ? "wb" : "rb");
  require(file, path);
  bool all_agree = true;
  for (size_t i = 0; i < frit_executable_result_count(e); i++) {
    numbers recorded = allocate(frit_executable_result_shape(e, i));
    numbers got = {recorded.type, recorded.count, results[i]};
    size_t size = frit_type_size(got.type);
    if (records) {
      require(fwrite(got.data, size, got.count, file) == got.count, path);
    } else {
      require(fread(recorded.data, size, got.count, file) == got.count, path);
      bool agrees = agree(got, recorded);
      if (!agrees) fprintf(stderr, "result %zu is not the one recorded\n", i);
      all_agree &= agrees;
    }
    free(recorded.data);
  }
  require(records || fgetc(file) == EOF, path);
  require(fclose(file) == 0, path);
  return all_agree;
}

int main(int argc, char **argv) {
  frit_options *options = frit_options_new();
  frit_options_set_custom_call(options, "copy", copy, NULL);
  if (argc == 3 && strcmp(argv[1], "write") == 0) {
    write_forms(argv[2], options);
    return EXIT_SUCCESS;
  }
  require(argc == 4, "usage: forms write PROGRAM, or forms record|compare FORM RESULTS");
  const frit_executable *e = open_form(argv[2], options);
  require(e, argv[2]);
  require(record_or_compare(e, argv[3], strcmp(argv[1], "record") == 0), argv[2]);
  return EXIT_SUCCESS;
}
