// frit.hpp, as an installed header. It exits with the line of the first check that fails.
#include <frit/frit.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#define CHECK(holds) ((holds) ? void() : (std::puts(#holds), std::exit(__LINE__)))

using frit::Op;

static void operators_mix_with_numbers() {
  frit::Builder b("mix");
  Op x = b.parameter("x", FRIT_F64, {b.dimension("n")}), k = b.parameter("k", FRIT_I64);
  Op y = 2 * x + 1 - x / 4.0;
  y *= frit_abs(-x);
  y = select(x > 0, y, -1);
  double xs[] = {4, -2}, ys[2], total, slopes[2];
  int64_t one = 1, large;
  b.build({y, sum(y), grad(x * x * x, x), k + (INT64_MAX - 1)})
      .compile()
      .run({xs, &one}, {ys, &total, slopes, &large}, {2});
  CHECK(ys[0] == 32 && ys[1] == -1 && total == 31);
  CHECK(slopes[0] == 48 && slopes[1] == 12 && large == INT64_MAX);
}

static void lambdas_are_bodies() {
  frit::Builder b("bodies");
  Op a = b.parameter("a", FRIT_F64, {3}), roots, sums, total = b.number(FRIT_F64, 0);
  frit::vmap({a}, {roots}, [&] {
    Op x = a;
    frit::repeat_while({x}, [&] { return abs(x * x - a) > 1e-12; }, [&] { x = (x + a / x) / 2; });
    roots = x;
  });
  frit::scan({total}, {a}, {sums}, [&] { sums = total += a; });
  frit::repeat(b.number(FRIT_I32, 4), {total}, [&](Op step) {
    frit::branch(step % 2 == 0, {total}, [&] { total *= 2; }, [&] { total += 1; });
  });
  double squares[] = {4, 9, 16}, found[3], running[3], last;
  b.build({roots, sums, total}).compile().run({squares}, {found, running, &last});
  CHECK(std::fabs(found[1] - 3) < 1e-12 && running[1] == 13 && last == (29 * 2 + 1) * 2 + 1);
}

template <class Record> static void expect_error(int line, const char *part, Record record) {
  frit::Builder b("wrong");
  try {
    b.build({record(b.parameter("x", FRIT_U8, {3}))});
  } catch (const frit::Error &error) {
    std::string message = error.what();
    std::puts(error.what());
    CHECK(error.code() == FRIT_ERROR_SHAPE && message.find(part) != message.npos);
    CHECK(message.find("wrapper.cpp:" + std::to_string(line) + ": ") != message.npos);
    return;
  }
  CHECK(!"it throws");
}

int main() {
  operators_mix_with_numbers();
  lambdas_are_bodies();
  expect_error(__LINE__, "256 does not fit in u8", [](Op x) { return x + 256; });
  expect_error(__LINE__, "0.5 does not fit in u8", [](Op x) { return x *= 0.5; });
  expect_error(__LINE__, "operand 0 is \"mask\"", [](Op x) { return (x > 1).named("mask") + x; });
}
