/* Arrays that outgrow the cache, which kernels read ahead and write past it. Each element of the
 * argument is its own position, so every result is known. */
#include "tests/support/program.h"

#include "runtime/memory.h"

#include <frit/frit.h>
#include <string.h>

static int64_t transposed(int64_t at, const int64_t *dims) {
  int64_t rows = dims[1], columns = dims[2], within = at % (rows * columns);
  return at - within + within % rows * columns + within / rows;
}

static int64_t without_first_column(int64_t at, const int64_t *dims) {
  return at + at / (dims[2] - 1) + 1;
}

static int64_t column_sum(int64_t at, const int64_t *dims) {
  return dims[1] * at + dims[2] * dims[1] * (dims[1] - 1) / 2;
}

#define PROGRAM(shape, op) "func f(%x: " shape ") {\n %r = " op "\n return %r\n}"
#define TRANSPOSE "transpose %x {axes = [0,2,1]}"

static const struct {
  const char *text;
  int64_t (*expected)(int64_t at, const int64_t *dims);
} cases[] = {
    {PROGRAM("i32[1,2560,2477]", TRANSPOSE), transposed},
    {PROGRAM("i64[1,1783,1801]", TRANSPOSE), transposed},
    {PROGRAM("i32[33,64,3001]", TRANSPOSE), transposed},
    {PROGRAM("i32[33,63,3101]", TRANSPOSE), transposed},
    {PROGRAM("i64[17,65,3001]", TRANSPOSE), transposed},
    {PROGRAM("i32[7,300007,3]", TRANSPOSE), transposed},
    {PROGRAM("i32[7,3,300007]", TRANSPOSE), transposed},
    {PROGRAM("i32[1,2003,3203]",
             "slice %x {starts = [0,0,1], limits = [1,2003,3203], strides = [1,1,1]}"),
     without_first_column},
    {PROGRAM("i64[1,1003,1001]", "sum %x {axes = [1]}"), column_sum},
};

START_TEST(every_element_arrives) {
  const frit_computation *c = test_parse(cases[_i].text);
  frit_shape shape = frit_computation_parameter_shape(c, 0);
  test_array x = test_zeros(shape.type, shape.dims);
  bool wide = shape.type == FRIT_I64;
  for (size_t i = 0; i < x.count; i++) {
    if (wide)
      ((int64_t *)x.data)[i] = (int64_t)i;
    else
      ((int32_t *)x.data)[i] = (int32_t)i;
  }
  test_array first = {0};
  for (size_t mode = 1; mode < test_mode_count(); mode++) {
    test_array result = test_run(mode, c, TEST_ARRAYS(x)).items[0];
    if (first.data) {
      ck_assert_msg(memcmp(result.data, first.data, test_bytes(first)) == 0, "%s differs",
                    test_mode_name(mode));
      continue;
    }
    first = result;
    for (size_t i = 0; i < result.count; i++)
      if (test_get_int(result, i) != cases[_i].expected((int64_t)i, shape.dims.items))
        ck_abort_msg("%s: element %zu is wrong", test_mode_name(mode), i);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_element_arrives, 0, COUNT_OF(cases));
}
