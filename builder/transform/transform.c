/* The public transforms: checking what is asked, and composing the three that do the work. */
#include "builder/transform/arrays.h"
#include "builder/transform/batch.h"
#include "builder/transform/forward.h"
#include "builder/transform/transpose.h"
#include "ir/element.h"

#include <frit/transform.h>
#include <inttypes.h>
#include <string.h>

/* A larger basis is computed where it is read, rather than stored. */
enum { LARGEST_CONSTANT_BASIS = 64 };

typedef struct request {
  const ir_function *function;
  frit_dims parameters; /* the shared ones, or those to differentiate for */
  int64_t result;
  ir_extents batch;
  bool with_value;
  bool forward_only;
} request;

static frit_computation *run(const char *name, workspace_fn *transform, request r,
                             frit_error **error) {
  if (r.function) return workspace_run(name, transform, &r, error);
  rt_fail(error, FRIT_ERROR_ARGUMENT, "%s: the computation is NULL", name);
  return NULL;
}

static void check_position(workspace *w, const ir_function *function, const char *kind, int64_t i,
                           size_t count) {
  if (i < 0 || (uint64_t)i >= count)
    workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL, "there is no %s %" PRId64 "; \"%s\" has %zu", kind,
                   i, function->name, count);
}

static void check_inexact(workspace *w, const char *kind, int64_t i, const ir_value *value) {
  if (!ir_type_in(value->shape.type, IR_INEXACT))
    workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL,
                   "%s %" PRId64 " is %s, and only floating-point values have derivatives", kind, i,
                   ir_shape_text(value->shape).text);
}

static const bool *listed_parameters(workspace *w, const ir_function *function, frit_dims list) {
  if (list.count && !list.items)
    workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL, "the list of parameters is NULL");
  bool *listed = marks_new(w, function->parameters.count, false);
  for (size_t i = 0; i < list.count; i++) {
    check_position(w, function, "parameter", list.items[i], function->parameters.count);
    if (listed[list.items[i]])
      workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL, "parameter %" PRId64 " is listed twice",
                     list.items[i]);
    listed[list.items[i]] = true;
  }
  return listed;
}

/* The parameters of `function` to differentiate for. */
static frit_dims chosen_parameters(workspace *w, const ir_function *function, frit_dims list) {
  frit_ops all = ir_parameters(function);
  listed_parameters(w, function, list);
  for (size_t i = 0; i < list.count; i++)
    check_inexact(w, "parameter", list.items[i], all.items[list.items[i]]);
  if (list.count) return list;
  int64_t *items = RT_NEW(&w->arena, int64_t, all.count);
  for (size_t i = 0; i < all.count; i++)
    if (ir_type_in(all.items[i]->shape.type, IR_INEXACT)) items[list.count++] = (int64_t)i;
  if (!list.count)
    workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL, "\"%s\" has no floating-point parameter",
                   function->name);
  return (frit_dims){items, list.count};
}

/* `function` with just one of its results. */
static const ir_function *chosen_result(workspace *w, const ir_function *function, int64_t result) {
  frit_ops all = function->results;
  if (result == FRIT_ONLY_RESULT) {
    const bool *inexact = marks_inexact(w, all);
    if (marks_count(inexact, all.count) != 1)
      workspace_fail(w, FRIT_ERROR_ARGUMENT, NULL, "\"%s\" has %zu floating-point results%s",
                     function->name, marks_count(inexact, all.count),
                     marks_count(inexact, all.count) ? "; say which one to differentiate" : "");
    for (result = 0; !inexact[result];) result++;
  }
  check_position(w, function, "result", result, all.count);
  check_inexact(w, "result", result, all.items[result]);
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  return region_close(w, &r,
                      FRIT_OPS(record_inline(w, r.builder, function, r.parameters).items[result]));
}

static frit_ops at_positions(workspace *w, frit_ops list, frit_dims positions) {
  frit_op *items = values_new(w, positions.count);
  for (size_t i = 0; i < positions.count; i++) items[i] = list.items[positions.items[i]];
  return (frit_ops){items, positions.count};
}

/* Further parameters, with no names, shaped like `like`. */
static frit_ops add_parameters(workspace *w, const region *r, frit_ops like) {
  frit_op *items = values_new(w, like.count);
  for (size_t i = 0; i < like.count; i++)
    items[i] = ir_parameter(r->builder->function, NULL, like.items[i]->shape);
  return (frit_ops){items, like.count};
}

/* Derivatives as results: each present, and tagged like the value that it belongs to. */
static frit_ops finished(workspace *w, frit_builder *builder, frit_ops derivatives, frit_ops like) {
  derivatives = values_or_zeros(w, builder, derivatives, like, marks_new(w, like.count, true));
  frit_op *items = values_new(w, like.count);
  for (size_t i = 0; i < like.count; i++) {
    frit_op x = derivatives.items[i];
    frit_layout layout = like.items[i]->shape.layout;
    items[i] = x->shape.layout == layout ? x : frit_with_layout(x, layout);
  }
  return (frit_ops){items, like.count};
}

static const ir_function *jvp(workspace *w, const ir_function *function, frit_dims chosen) {
  frit_ops parameters = ir_parameters(function);
  region r = region_open(w, function->name, parameters, (frit_ops){0});
  frit_ops given = add_parameters(w, &r, at_positions(w, parameters, chosen));
  frit_op *tangents = values_new(w, parameters.count);
  for (size_t i = 0; i < chosen.count; i++) tangents[chosen.items[i]] = given.items[i];
  const bool *inexact = marks_inexact(w, function->results);
  duals results = forward_inline(w, r.builder, function,
                                 (duals){r.parameters, {tangents, parameters.count}}, inexact);
  frit_ops changes = finished(w, r.builder, values_pick(w, results.tangents, inexact),
                              values_pick(w, function->results, inexact));
  return region_close(w, &r, values_join(w, results.values, changes));
}

/* Records what frit_vjp gives, for `cotangents` of the floating-point results. */
static frit_ops record_vjp(workspace *w, const region *r, const ir_function *function,
                           frit_dims chosen, frit_ops cotangents) {
  const ir_function *linear = jvp(w, function, chosen);
  size_t count = function->results.count;
  frit_ops arguments = values_join(w, r->parameters, values_none(w, chosen.count));
  const tape *t = transpose_record(w, r->builder, linear, arguments, true);
  frit_ops sums = transpose_return(t, values_join(w, values_none(w, count), cotangents),
                                   values_none(w, arguments.count));
  return values_join(w, values_before(walk_results(&t->known), count),
                     finished(w, r->builder, values_from(sums, r->parameters.count),
                              at_positions(w, r->parameters, chosen)));
}

static const ir_function *vjp(workspace *w, const ir_function *function, frit_dims chosen) {
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  frit_ops inexact = values_pick(w, function->results, marks_inexact(w, function->results));
  return region_close(w, &r, record_vjp(w, &r, function, chosen, add_parameters(w, &r, inexact)));
}

/* `function` has one result. */
static const ir_function *grad(workspace *w, const ir_function *function, frit_dims chosen,
                               bool with_value) {
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  ir_shape shape = function->results.items[0]->shape;
  frit_op ones = compose_full(r.builder, shape.type, shape.dims, 1);
  frit_ops results = record_vjp(w, &r, function, chosen, FRIT_OPS(ones));
  return region_close(w, &r, values_from(results, !with_value));
}

/* For each element of an array of `shape`, the array that is 1 only there. */
static frit_op basis(workspace *w, frit_builder *builder, ir_shape shape) {
  ir_extent_list both = ir_extents_join(shape.dims, shape.dims);
  ir_extents dims = ir_extents_view(&both);
  if (ir_extents_fixed(shape.dims) && ir_element_count(shape.dims) <= LARGEST_CONSTANT_BASIS) {
    size_t count = (size_t)ir_element_count(shape.dims);
    size_t size = frit_type_size(shape.type);
    char *eye = RT_NEW(&w->arena, char, count *count *size);
    ir_element one = ir_element_from_double(shape.type, 1);
    for (size_t i = 0; i < count; i++) memcpy(eye + (i * count + i) * size, one.bytes, size);
    return frit_constant(builder, shape.type, ir_extents_to_api(dims), eye);
  }
  int64_t rank = (int64_t)shape.dims.count;
  frit_op same = compose_full(builder, FRIT_BOOL, dims, 1);
  for (int64_t axis = 0; axis < rank; axis++)
    same = frit_and(same, frit_equal(compose_iota(builder, FRIT_I32, dims, axis),
                                     compose_iota(builder, FRIT_I32, dims, rank + axis)));
  return frit_convert(same, shape.type);
}

/* Between real and complex, only the mode that starts from the real side loses nothing. */
static bool prefers_forward(ir_shape input, ir_shape output) {
  bool from_real = ir_type_in(input.type, IR_FLOAT);
  if (from_real != ir_type_in(output.type, IR_FLOAT)) return from_real;
  return ir_element_guess(input.dims) <= ir_element_guess(output.dims);
}

/* `function` has one result. Either mode is batched over a basis of the side that it starts
 * from. */
static const ir_function *jacobian(workspace *w, const ir_function *function, frit_dims chosen,
                                   bool forward_only) {
  ir_shape input = function->parameters.items[chosen.items[0]]->shape;
  ir_shape output = function->results.items[0]->shape;
  bool forward = forward_only || prefers_forward(input, output);
  ir_shape start = forward ? input : output;
  const ir_function *one = (forward ? jvp : vjp)(w, function, chosen);
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  frit_ops arguments = values_join(w, r.parameters, FRIT_OPS(basis(w, r.builder, start)));
  frit_op all = batch_map(w, r.builder, one, start.dims, arguments).items[1];
  if (forward) all = array_move_axes(all, 0, (int64_t)input.dims.count, (int64_t)output.dims.count);
  return region_close(w, &r, FRIT_OPS(all));
}

static const ir_function *run_vmap(workspace *w, const void *asked) {
  const request *r = asked;
  const bool *shared = listed_parameters(w, r->function, r->parameters);
  w->repeats_effects = true;
  region out = region_open(w, r->function->name, (frit_ops){0}, (frit_ops){0});
  ir_function *function = out.builder->function;
  function->context = w->name;
  compose_full(out.builder, FRIT_BOOL, r->batch, 0); /* checks the batch's dims */
  workspace_check(w, out.builder);
  for (size_t i = 0; i < r->function->parameters.count; i++) {
    const ir_value *old = r->function->parameters.items[i];
    ir_extent_list dims = ir_extents_join(r->batch, old->shape.dims);
    ir_shape batched = {.type = old->shape.type, .dims = ir_extents_view(&dims)};
    ir_parameter(function, old->node->attrs->name, shared[i] ? old->shape : batched);
  }
  function->context = NULL;
  return region_close(w, &out,
                      batch_map(w, out.builder, r->function, r->batch, ir_parameters(function)));
}

static const ir_function *run_jvp(workspace *w, const void *asked) {
  const request *r = asked;
  return jvp(w, r->function, chosen_parameters(w, r->function, r->parameters));
}

static const ir_function *run_vjp(workspace *w, const void *asked) {
  const request *r = asked;
  return vjp(w, r->function, chosen_parameters(w, r->function, r->parameters));
}

static const ir_function *run_grad(workspace *w, const void *asked) {
  const request *r = asked;
  frit_dims chosen = chosen_parameters(w, r->function, r->parameters);
  return grad(w, chosen_result(w, r->function, r->result), chosen, r->with_value);
}

static const ir_function *run_jacobian(workspace *w, const void *asked) {
  const request *r = asked;
  frit_dims chosen = chosen_parameters(w, r->function, r->parameters);
  return jacobian(w, chosen_result(w, r->function, r->result), chosen, r->forward_only);
}

static const ir_function *run_hessian(workspace *w, const void *asked) {
  const request *r = asked;
  return jacobian(w, run_grad(w, asked), r->parameters, true);
}

frit_computation *frit_vmap(const frit_computation *computation, frit_dims batch, frit_dims shared,
                            frit_error **error) {
  return run("vmap", run_vmap, (request){computation, shared, .batch = ir_extents_from_api(batch)},
             error);
}

frit_computation *frit_jvp(const frit_computation *computation, frit_dims with_respect_to,
                           frit_error **error) {
  return run("jvp", run_jvp, (request){computation, .parameters = with_respect_to}, error);
}

frit_computation *frit_vjp(const frit_computation *computation, frit_dims with_respect_to,
                           frit_error **error) {
  return run("vjp", run_vjp, (request){computation, .parameters = with_respect_to}, error);
}

frit_computation *frit_grad(const frit_computation *computation, int64_t result,
                            frit_dims with_respect_to, frit_error **error) {
  return run("grad", run_grad, (request){computation, with_respect_to, .result = result}, error);
}

frit_computation *frit_value_and_grad(const frit_computation *computation, int64_t result,
                                      frit_dims with_respect_to, frit_error **error) {
  return run("grad", run_grad, (request){computation, with_respect_to, result, .with_value = true},
             error);
}

frit_computation *frit_jacobian(const frit_computation *computation, int64_t result,
                                int64_t parameter, frit_error **error) {
  request r = {computation, FRIT_DIMS(parameter), .result = result};
  frit_error *first = NULL;
  frit_computation *made = run("jacobian", run_jacobian, r, &first);
  /* Forward mode also takes what cannot be reversed, such as an unbounded loop. */
  r.forward_only = frit_error_code(first) == FRIT_ERROR_UNSUPPORTED &&
                   ir_type_in(computation->parameters.items[parameter]->shape.type, IR_FLOAT);
  if (r.forward_only)
    made = run("jacobian", run_jacobian, r, error);
  else if (first)
    rt_fail_like(error, first);
  frit_error_free(first);
  return made;
}

frit_computation *frit_hessian(const frit_computation *computation, int64_t result,
                               int64_t parameter, frit_error **error) {
  return run("hessian", run_hessian, (request){computation, FRIT_DIMS(parameter), .result = result},
             error);
}
