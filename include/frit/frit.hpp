// frit for C++17: operators, lambdas as bodies, ownership and exceptions. It adds no behaviour. An
// Op converts to and from a frit_op, so every function of the C API takes and gives them too.
#ifndef FRIT_FRIT_HPP
#define FRIT_FRIT_HPP

#include <frit/frit.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace frit {

// Building, compiling and running throw this. Recording does not: its first mistake waits for
// Builder::build.
class Error : public std::runtime_error {
public:
  explicit Error(const frit_error *error)
      : std::runtime_error(frit_error_message(error)), code_(frit_error_code(error)) {}
  frit_code code() const noexcept { return code_; }

private:
  frit_code code_;
};

// A recorded value, which lives as long as its builder.
struct Op {
  frit_op handle = nullptr;

  Op() = default;
  Op(frit_op recorded) : handle(recorded) {}
  // A template, so that x + 1 is never taken for arithmetic on the pointer.
  template <class T, std::enable_if_t<std::is_same_v<T, frit_op>, int> = 0> operator T() const {
    return handle;
  }
  frit_shape shape() const { return frit_op_shape(handle); }
  Op named(const char *name) const { return frit_named(handle, name); }
};

using Dims = std::vector<int64_t>;
using Ops = std::vector<Op>;
// The variables that a loop or branch changes: {x, v}.
using Variables = std::vector<std::reference_wrapper<Op>>;

// Where a call stands in the source. Parameters of this type are left out, and fill themselves in.
struct Place {
  frit_location location;

  Place(const char *file = __builtin_FILE(), int line = __builtin_LINE())
      : location{file, static_cast<uint32_t>(line), 0} {}
};

// An Op, or a number that takes the type of the other operand and must fit in it.
class Operand {
public:
  Operand(Op value, Place at = {__builtin_FILE(), __builtin_LINE()}) : op(value), place(at) {}
  Operand(frit_op value, Place at = {__builtin_FILE(), __builtin_LINE()}) : op(value), place(at) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Operand(T value, Place at = {__builtin_FILE(), __builtin_LINE()})
      : place(at), number_(static_cast<double>(value)), bits_(whole(value)), is_number_(true),
        is_whole_(std::is_integral_v<T>) {}

  frit_op like(const Operand &other) const {
    if (!is_number_) return op;
    frit_builder *builder = frit_op_builder(other.op);
    frit_type type = other.op.shape().type;
    // A double cannot hold every 64-bit integer.
    bool is_long =
        is_whole_ &&
        (type == FRIT_U64 ? number_ >= 0 : type == FRIT_I64 && (number_ < 0) == (bits_ < 0));
    return is_long ? frit_scalar_int(builder, type, bits_) : frit_number(builder, type, number_);
  }

  Op op;
  Place place;

private:
  template <class T> static int64_t whole(T value) {
    return std::is_integral_v<T> ? static_cast<int64_t>(value) : 0;
  }
  double number_ = 0;
  int64_t bits_ = 0;
  bool is_number_ = false, is_whole_ = false;
};

namespace detail {

// Gives its place to what is recorded while it lives.
class At {
public:
  explicit At(Place place) : outer_(frit_set_caller(place.location)) {}
  At(const At &) = delete;
  At &operator=(const At &) = delete;
  ~At() { frit_set_caller(outer_); }

private:
  frit_location outer_;
};

// A vector as one of the C API's borrowed lists.
template <class List, class Item> struct Borrowed {
  std::vector<Item> items;
  operator List() const { return {items.data(), items.size()}; }
};

inline frit_dims list(const Dims &dims) { return {dims.data(), dims.size()}; }

inline Borrowed<frit_ops, frit_op> list(const Ops &ops) {
  Borrowed<frit_ops, frit_op> made;
  for (Op op : ops) made.items.push_back(op.handle);
  return made;
}

inline Borrowed<frit_variables, frit_op *> list(const Variables &variables) {
  Borrowed<frit_variables, frit_op *> made;
  for (Op &variable : variables) made.items.push_back(&variable.handle);
  return made;
}

inline frit_builder *builder_of(const Variables &variables) {
  return variables.empty() ? nullptr : frit_op_builder(variables.front().get());
}

// Calls function(args..., &error), and throws if that fails.
template <class Function, class... Args> auto checked(Function function, Args... args) {
  frit_error *error = nullptr;
  auto result = function(args..., &error);
  std::unique_ptr<frit_error, void (*)(frit_error *)> owned(error, frit_error_free);
  if (error) throw Error(error);
  return result;
}

// Owns a handle of the C API, and converts to it.
template <class T, void (*release)(T *)> class Owner {
public:
  explicit Owner(T *handle) : handle_(handle, release) {}
  T *get() const noexcept { return handle_.get(); }
  operator T *() const noexcept { return get(); }

private:
  std::unique_ptr<T, void (*)(T *)> handle_;
};

inline Op apply(frit_op (*function)(frit_op, frit_op), const Operand &a, const Operand &b) {
  At at(a.place);
  frit_op left = a.like(b);
  return function(left, b.like(a));
}

} // namespace detail

// ---- Handles ----

// Pass it to the frit_options_set_ functions.
struct Options : detail::Owner<frit_options, frit_options_free> {
  Options() : Owner(frit_options_new()) {}
};

struct Executable : detail::Owner<frit_executable, frit_executable_free> {
  using Owner::Owner;

  // Only calls with run-time dimensions need `sizes`.
  void run(std::initializer_list<const void *> args, std::initializer_list<void *> results,
           std::initializer_list<int64_t> sizes = {}) const {
    if (args.size() != frit_executable_parameter_count(get()) ||
        results.size() != frit_executable_result_count(get()))
      throw std::invalid_argument("frit: run needs one array for each parameter and each result");
    detail::checked(frit_run_sized, get(), frit_dims{sizes.begin(), sizes.size()}, args.begin(),
                    results.begin());
  }
};

struct Computation : detail::Owner<frit_computation, frit_computation_free> {
  using Owner::Owner;

  Executable compile(const frit_options *options = nullptr) const {
    return Executable(detail::checked(frit_compile, get(), options));
  }
  std::string dump(frit_stage stage, const frit_options *options = nullptr) const {
    return detail::Owner<char, frit_text_free>(detail::checked(frit_dump, get(), options, stage))
        .get();
  }
};

struct Builder : detail::Owner<frit_builder, frit_builder_free> {
  explicit Builder(const char *name) : Owner(frit_builder_new(name)) {}

  int64_t dimension(const char *name) const { return frit_dimension(get(), name); }
  Op parameter(const char *name, frit_type type, const Dims &dims = {}, Place place = {}) const {
    detail::At at(place);
    return frit_parameter(get(), name, type, detail::list(dims));
  }
  Op number(frit_type type, double value, Place place = {}) const {
    detail::At at(place);
    return frit_number(get(), type, value);
  }
  Computation build(const Ops &results) const {
    return Computation(detail::checked(frit_build, get(), detail::list(results)));
  }
};

// ---- Ops ----

#define FRIT_BINARY(name, function)                                                                \
  inline Op name(const Operand &a, const Operand &b) { return detail::apply(function, a, b); }
#define FRIT_ASSIGNING(symbol, function)                                                           \
  FRIT_BINARY(operator symbol, function)                                                           \
  inline Op &operator symbol##=(Op & a, const Operand & b) {                                       \
    return a = detail::apply(function, {a, b.place}, b);                                           \
  }
#define FRIT_UNARY(name, function)                                                                 \
  inline Op name(const Operand &x) {                                                               \
    detail::At at(x.place);                                                                        \
    return (function)(x.op);                                                                       \
  }
// Over every axis, or over those given.
#define FRIT_REDUCTION(name)                                                                       \
  inline Op name(const Operand &x, const Dims &axes) {                                             \
    detail::At at(x.place);                                                                        \
    return (frit_##name)(x.op, detail::list(axes));                                                \
  }                                                                                                \
  inline Op name(const Operand &x) {                                                               \
    detail::At at(x.place);                                                                        \
    return (frit_##name)(x.op, frit_all_axes(x.op));                                               \
  }

FRIT_ASSIGNING(+, frit_add)
FRIT_ASSIGNING(-, frit_subtract)
FRIT_ASSIGNING(*, frit_multiply)
FRIT_ASSIGNING(/, frit_divide)
FRIT_ASSIGNING(%, frit_remainder)
FRIT_ASSIGNING(&, frit_and)
FRIT_ASSIGNING(|, frit_or)
FRIT_ASSIGNING(^, frit_xor)
FRIT_ASSIGNING(<<, frit_shift_left)
FRIT_ASSIGNING(>>, frit_shift_right)
FRIT_BINARY(operator==, frit_equal)
FRIT_BINARY(operator!=, frit_not_equal)
FRIT_BINARY(operator<, frit_less)
FRIT_BINARY(operator<=, frit_less_equal)
FRIT_BINARY(operator>, frit_greater)
FRIT_BINARY(operator>=, frit_greater_equal)
FRIT_BINARY(minimum, frit_minimum)
FRIT_BINARY(maximum, frit_maximum)
FRIT_BINARY(pow, frit_power)
FRIT_BINARY(atan2, frit_atan2)
FRIT_BINARY(matmul, frit_matmul)
FRIT_BINARY(solve, frit_solve)
FRIT_BINARY(grad, frit_grad_of)
FRIT_BINARY(jacobian, frit_jacobian_of)
FRIT_UNARY(operator-, frit_negate)
FRIT_UNARY(operator~, frit_not)
FRIT_UNARY(abs, frit_abs)
FRIT_UNARY(floor, frit_floor)
FRIT_UNARY(ceil, frit_ceil)
FRIT_UNARY(square, frit_square)
FRIT_UNARY(sqrt, frit_sqrt)
FRIT_UNARY(rsqrt, frit_rsqrt)
FRIT_UNARY(exp, frit_exp)
FRIT_UNARY(log, frit_log)
FRIT_UNARY(sin, frit_sin)
FRIT_UNARY(cos, frit_cos)
FRIT_UNARY(tanh, frit_tanh)
FRIT_REDUCTION(sum)
FRIT_REDUCTION(product)
FRIT_REDUCTION(mean)
FRIT_REDUCTION(min)
FRIT_REDUCTION(max)
FRIT_REDUCTION(any)
FRIT_REDUCTION(all)

#undef FRIT_BINARY
#undef FRIT_ASSIGNING
#undef FRIT_UNARY
#undef FRIT_REDUCTION

// One of `yes` and `no` may be a number.
inline Op select(const Operand &condition, const Operand &yes, const Operand &no) {
  detail::At at(condition.place);
  frit_op first = yes.like(no);
  return frit_select(condition.op, first, no.like(yes));
}

// ---- Loops and branches, as in block.h. Each lambda is called once, to record it. ----

// body(step) runs `count` times.
template <class Body> void repeat(Op count, const Variables &state, Body body, Place place = {}) {
  detail::At at(place);
  body(Op(frit_begin_for(count, detail::list(state))));
  frit_end(frit_op_builder(count));
}

template <class Condition, class Body>
void repeat_while(const Variables &state, Condition condition, Body body, Place place = {}) {
  detail::At at(place);
  frit_builder *builder = detail::builder_of(state);
  frit_begin_while(detail::list(state));
  frit_continue_if(Op(condition()));
  body();
  frit_end(builder);
}

template <class Yes, class No>
void branch(Op predicate, const Variables &state, Yes yes, No no, Place place = {}) {
  detail::At at(place);
  frit_begin_if(predicate, detail::list(state));
  yes();
  frit_begin_else(frit_op_builder(predicate));
  no();
  frit_end(frit_op_builder(predicate));
}

template <class Body>
void scan(const Variables &state, const Variables &sequences, const Variables &outputs, Body body,
          bool reverse = false, Place place = {}) {
  detail::At at(place);
  frit_builder *builder = detail::builder_of(sequences);
  frit_begin_scan(detail::list(state), detail::list(sequences), detail::list(outputs), reverse);
  body();
  frit_end(builder);
}

template <class Body>
void vmap(const Variables &batches, const Variables &outputs, Body body, Place place = {}) {
  detail::At at(place);
  frit_builder *builder = detail::builder_of(batches);
  frit_begin_vmap(detail::list(batches), detail::list(outputs));
  body();
  frit_end(builder);
}

} // namespace frit

#endif
