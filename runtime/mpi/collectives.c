/* The handlers of the custom calls that builder/ops/collective.c records. Text can spell those
 * calls in any shape, so each checks what it is given. This uses only the public API. */
#include <frit/mpi.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct group {
  MPI_Comm communicator;
  int rank, size;
} group;

static bool check_mpi(const frit_invocation *call, int status) {
  if (status == MPI_SUCCESS) return true;
  char message[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, message, &length);
  return frit_invocation_fail(call, message);
}

static int64_t element_count(const frit_buffer *buffer) {
  int64_t count = 1;
  for (size_t i = 0; i < buffer->shape.dims.count; i++) count *= buffer->shape.dims.items[i];
  return count;
}

static bool require(const frit_invocation *call, bool holds) {
  return holds || frit_invocation_fail(call, "has operands or results of the wrong shape");
}

static bool check_size(const frit_invocation *call, group g, long long replicas) {
  if (replicas == g.size) return true;
  char message[100];
  snprintf(message, sizeof message, "was recorded for %lld replicas, and the communicator has %d",
           replicas, g.size);
  return frit_invocation_fail(call, message);
}

/* MPI counts the elements of one replica's part with an int. */
static bool check_count(const frit_invocation *call, int64_t count) {
  return count <= INT_MAX ||
         frit_invocation_fail(call, "one replica's part has more than 2^31 - 1 elements");
}

/* A configuration is a reduction's name, if any, and then "/4" if the call needs 4 replicas. */
static bool reduces_by(const frit_invocation *call, const char *name) {
  size_t length = strcspn(call->config, "/");
  return length == strlen(name) && strncmp(call->config, name, length) == 0;
}

/* Checks what every collective needs, and finds this replica's place. */
static bool begin(void *context, const frit_invocation *call, size_t operand_count, group *g) {
  *g = (group){.size = 1, .communicator = context ? *(const MPI_Comm *)context : MPI_COMM_NULL};
  int initialized = 0, finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (!initialized || finalized) return frit_invocation_fail(call, "MPI is not running");
  if (g->communicator == MPI_COMM_NULL)
    return frit_invocation_fail(call, "the communicator is null");
  if (!require(call, call->operand_count == operand_count && call->result_count == 1)) return false;
  if (operand_count && !require(call, call->operands->shape.type == call->results->shape.type))
    return false;
  const char *needed = strchr(call->config, '/');
  return check_mpi(call, MPI_Comm_rank(g->communicator, &g->rank)) &&
         check_mpi(call, MPI_Comm_size(g->communicator, &g->size)) &&
         (!needed || check_size(call, *g, strtoll(needed + 1, NULL, 10)));
}

/* Whether `stacked` holds `part` elements for each replica, along its first axis. */
static bool check_stacked(const frit_invocation *call, group g, const frit_buffer *stacked,
                          int64_t part) {
  return require(call, stacked->shape.dims.count > 0) && check_count(call, part) &&
         check_size(call, g, stacked->shape.dims.items[0]) &&
         require(call, element_count(stacked) == g.size * part);
}

/* Types that are only ever moved go as integers of their size. */
static MPI_Datatype datatype(const frit_buffer *buffer) {
  switch (buffer->shape.type) {
  case FRIT_I32: return MPI_INT32_T;
  case FRIT_I64: return MPI_INT64_T;
  case FRIT_U32: return MPI_UINT32_T;
  case FRIT_U64: return MPI_UINT64_T;
  case FRIT_F32: return MPI_FLOAT;
  case FRIT_F64: return MPI_DOUBLE;
  case FRIT_C64: return MPI_C_FLOAT_COMPLEX;
  case FRIT_C128: return MPI_C_DOUBLE_COMPLEX;
  default: return frit_type_size(buffer->shape.type) == 1 ? MPI_UINT8_T : MPI_UINT16_T;
  }
}

/* MPI's own min and max may drop a NaN, and do not order the zeros. */
static void keep_extremes(const void *from, void *into, int count, MPI_Datatype type, bool least) {
  for (int i = 0; i < count; i++) {
    double a = type == MPI_FLOAT ? ((const float *)from)[i] : ((const double *)from)[i];
    double b = type == MPI_FLOAT ? ((float *)into)[i] : ((double *)into)[i];
    bool a_is_less = a == b ? signbit(a) : a < b;
    if (isnan(b) || (!isnan(a) && a_is_less != least)) continue;
    if (type == MPI_FLOAT)
      ((float *)into)[i] = (float)a;
    else
      ((double *)into)[i] = a;
  }
}

// NOLINTBEGIN(readability-non-const-parameter): MPI_User_function fixes the types
static void keep_least(void *from, void *into, int *count, MPI_Datatype *type) {
  keep_extremes(from, into, *count, *type, true);
}

static void keep_greatest(void *from, void *into, int *count, MPI_Datatype *type) {
  keep_extremes(from, into, *count, *type, false);
}
// NOLINTEND(readability-non-const-parameter)

/* The form that MPI_Allreduce and MPI_Reduce_scatter_block share. */
typedef int reduce_fn(const void *from, void *into, int count, MPI_Datatype type, MPI_Op op,
                      MPI_Comm communicator);

static bool reduce(const frit_invocation *call, group g, reduce_fn *collective) {
  frit_type type = call->results->shape.type;
  bool least = reduces_by(call, "min"), greatest = reduces_by(call, "max");
  MPI_Op op = MPI_OP_NULL;
  if (reduces_by(call, "sum")) op = MPI_SUM;
  if (reduces_by(call, "product")) op = MPI_PROD;
  if ((least || greatest) && type != FRIT_C64 && type != FRIT_C128) op = least ? MPI_MIN : MPI_MAX;
  if (op == MPI_OP_NULL || frit_type_size(type) < sizeof(int32_t))
    return frit_invocation_fail(call, "has no such reduction for this type");
  bool own = (least || greatest) && (type == FRIT_F32 || type == FRIT_F64);
  if (own && !check_mpi(call, MPI_Op_create(least ? keep_least : keep_greatest, true, &op)))
    return false;
  int status =
      collective(call->operands->data, call->results->data, (int)element_count(call->results),
                 datatype(call->results), op, g.communicator);
  if (own) MPI_Op_free(&op);
  return check_mpi(call, status);
}

static bool replica_id(void *context, const frit_invocation *call) {
  group g;
  if (!begin(context, call, 0, &g) ||
      !require(call, call->results->shape.type == FRIT_U32 && !call->results->shape.dims.count))
    return false;
  *(uint32_t *)call->results->data = (uint32_t)g.rank;
  return true;
}

static bool all_reduce(void *context, const frit_invocation *call) {
  group g;
  return begin(context, call, 1, &g) &&
         require(call, element_count(call->operands) == element_count(call->results)) &&
         check_count(call, element_count(call->results)) && reduce(call, g, MPI_Allreduce);
}

static bool reduce_scatter(void *context, const frit_invocation *call) {
  group g;
  return begin(context, call, 1, &g) &&
         check_stacked(call, g, call->operands, element_count(call->results)) &&
         reduce(call, g, MPI_Reduce_scatter_block);
}

static bool all_gather(void *context, const frit_invocation *call) {
  group g;
  if (!begin(context, call, 1, &g) ||
      !check_stacked(call, g, call->results, element_count(call->operands)))
    return false;
  int count = (int)element_count(call->operands);
  MPI_Datatype type = datatype(call->operands);
  return check_mpi(call, MPI_Allgather(call->operands->data, count, type, call->results->data,
                                       count, type, g.communicator));
}

static bool all_to_all(void *context, const frit_invocation *call) {
  group g;
  if (!begin(context, call, 1, &g)) return false;
  int64_t part = element_count(call->operands) / g.size;
  if (!check_stacked(call, g, call->operands, part) || !check_stacked(call, g, call->results, part))
    return false;
  MPI_Datatype type = datatype(call->operands);
  return check_mpi(call, MPI_Alltoall(call->operands->data, (int)part, type, call->results->data,
                                      (int)part, type, g.communicator));
}

static bool collective_permute(void *context, const frit_invocation *call) {
  enum { TAG = 32767 }; /* the highest that every MPI allows */
  group g;
  if (!begin(context, call, 3, &g) || !check_count(call, element_count(call->results)))
    return false;
  const frit_buffer *x = call->operands, *sources = x + 1, *targets = x + 2;
  if (!require(call, element_count(x) == element_count(call->results) &&
                         sources->shape.type == FRIT_I64 && targets->shape.type == FRIT_I64 &&
                         element_count(sources) == element_count(targets)))
    return false;
  int from = MPI_PROC_NULL, to = MPI_PROC_NULL, count = (int)element_count(x);
  for (int64_t i = 0; i < element_count(sources); i++) {
    int64_t source = ((int64_t *)sources->data)[i], target = ((int64_t *)targets->data)[i];
    if (source < 0 || source >= g.size || target < 0 || target >= g.size)
      return frit_invocation_fail(call, "names a rank that the communicator lacks");
    if (source == g.rank) to = (int)target;
    if (target == g.rank) from = (int)source;
  }
  if (from == MPI_PROC_NULL && count)
    memset(call->results->data, 0, (size_t)count * frit_type_size(x->shape.type));
  return check_mpi(call,
                   MPI_Sendrecv(x->data, count, datatype(x), to, TAG, call->results->data, count,
                                datatype(x), from, TAG, g.communicator, MPI_STATUS_IGNORE));
}

void frit_options_set_communicator(frit_options *options, const MPI_Comm *communicator) {
  void *context = (void *)communicator;
  frit_options_set_custom_call(options, "frit_replica_id", replica_id, context);
  frit_options_set_custom_call(options, "frit_all_reduce", all_reduce, context);
  frit_options_set_custom_call(options, "frit_all_gather", all_gather, context);
  frit_options_set_custom_call(options, "frit_all_to_all", all_to_all, context);
  frit_options_set_custom_call(options, "frit_reduce_scatter", reduce_scatter, context);
  frit_options_set_custom_call(options, "frit_collective_permute", collective_permute, context);
}
