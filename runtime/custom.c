/* Custom calls: handing arrays to a handler, and the handlers that are built in. */
#include "runtime/error.h"
#include "runtime/fourier/fourier.h"
#include "runtime/order.h"
#include "runtime/services.h"

#include <inttypes.h>
#include <string.h>

enum { BUFFERS_ON_STACK = 16 };

/* `invocation` comes first, so that frit_invocation_fail can find the error. */
typedef struct pending_call {
  frit_invocation invocation;
  frit_error **reason;
  const rt_run *run;
} pending_call;

const rt_run *rt_run_of_invocation(const frit_invocation *invocation) {
  return ((const pending_call *)invocation)->run;
}

bool frit_invocation_fail(const frit_invocation *invocation, const char *message) {
  return invocation && rt_fail(((const pending_call *)invocation)->reason, FRIT_ERROR_CUSTOM_CALL,
                               "%s: %s", invocation->target, message ? message : "failed");
}

static bool are_scalars(const frit_buffer *buffers, size_t count, frit_type type) {
  for (size_t i = 0; i < count; i++)
    if (buffers[i].shape.type != type || buffers[i].shape.dims.count) return false;
  return true;
}

/* `config`, with {0} to {9} replaced by `values`. */
static void print_filled(rt_text *text, const char *config, const frit_buffer *values,
                         size_t count) {
  for (const char *c = config; *c; c++) {
    if (c[0] == '{' && c[1] >= '0' && c[1] <= '9' && c[2] == '}' && (size_t)(c[1] - '0') < count) {
      rt_print(text, "%" PRId64, *(const int64_t *)values[c[1] - '0'].data);
      c += 2;
    } else {
      rt_text_append(text, c, 1);
    }
  }
}

/* Gives true if its first operand is true. Otherwise it fails, with `config` as the message. */
static bool check_assertion(void *context, const frit_invocation *call) {
  (void)context;
  if (!call->operand_count || !are_scalars(call->operands, 1, FRIT_BOOL) ||
      !are_scalars(call->operands + 1, call->operand_count - 1, FRIT_I64) ||
      call->result_count != 1 || !are_scalars(call->results, 1, FRIT_BOOL))
    return frit_invocation_fail(call, "takes a bool[] and any i64[], and gives a bool[]");
  if (*(const uint8_t *)call->operands[0].data) {
    *(bool *)call->results[0].data = true;
    return true;
  }
  rt_text message = {0};
  print_filled(&message, call->config, call->operands + 1, call->operand_count - 1);
  return rt_fail_with(((const pending_call *)call)->reason, FRIT_ERROR_CUSTOM_CALL, &message);
}

static const rt_handler *last_for(const rt_handler *handlers, size_t count, const char *target) {
  while (count-- > 0)
    if (strcmp(handlers[count].target, target) == 0) return &handlers[count];
  return NULL;
}

static const rt_handler *find(const rt_handler *handlers, size_t count, const char *target) {
  static const rt_handler built_in[] = {{"frit_assert", check_assertion, NULL},
                                        {FRIT_PRINT_TARGET, rt_handle_print, NULL},
                                        {RT_ORDER_TARGET, rt_handle_order, NULL},
                                        {RT_FOURIER_TARGET, rt_handle_fourier, NULL},
                                        {"frit_eig", rt_handle_eig, NULL},
                                        {"frit_schur", rt_handle_schur, NULL},
                                        {"frit_hessenberg", rt_handle_hessenberg, NULL},
                                        {"frit_tridiagonal", rt_handle_tridiagonal, NULL},
                                        {"frit_pivoted_qr", rt_handle_pivoted_qr, NULL}};
  const rt_handler *own = last_for(handlers, count, target);
  return own ? own : last_for(built_in, COUNT_OF(built_in), target);
}

const rt_handler *rt_find_handler(const frit_options *options, const char *target) {
  return find(options->handlers.items, options->handlers.count, target);
}

static bool invoke(const rt_run *run, frit_invocation invocation) {
  const rt_handler *handler = find(run->handlers, run->handler_count, invocation.target);
  frit_error *reason = NULL;
  pending_call call = {invocation, &reason, run};
  bool done = handler && handler->function(handler->context, &call.invocation);
  if (!done) {
    frit_invocation_fail(&call.invocation, NULL); /* unless the handler gave a reason */
    rt_fail_like(run->error, reason);
  }
  frit_error_free(reason);
  return done;
}

int32_t rt_custom(const rt_services *services, const char *target, const char *config,
                  const rt_array *arrays, int64_t operand_count, int64_t result_count) {
  const rt_run *run = rt_run_of(services);
  size_t count = (size_t)(operand_count + result_count);
  frit_buffer few[BUFFERS_ON_STACK] = {0};
  frit_buffer *buffers = count <= COUNT_OF(few) ? few : rt_allocate(count * sizeof *buffers);
  if (!buffers) {
    rt_fail_memory(run->error);
    return RT_FAILED;
  }
  for (size_t i = 0; i < count; i++)
    buffers[i] = (frit_buffer){
        arrays[i].data,
        {.type = (frit_type)arrays[i].type, .dims = {arrays[i].dims, (size_t)arrays[i].rank}}};
  bool done = invoke(run, (frit_invocation){target, config, buffers, (size_t)operand_count,
                                            buffers + operand_count, (size_t)result_count});
  if (buffers != few) rt_release(buffers);
  return done ? 0 : RT_FAILED;
}
