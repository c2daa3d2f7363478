/* Compiles only if what runtime/cuda/driver.h declares is what cuda.h does. */
#if __has_include(<cuda.h>)
#include <cuda.h>

#define RT_CUDA_TYPES_GIVEN
#include "runtime/cuda/driver.h"

#define SAME_TYPE(a, ...) _Static_assert(__builtin_types_compatible_p(a, __VA_ARGS__), #a)

#define X(field, symbol, ...) SAME_TYPE(__typeof__(symbol), CUresult(__VA_ARGS__));
RT_CUDA_FUNCTIONS(X)
#undef X

#define X(name, value) _Static_assert((name) == (value), #name);
RT_CUDA_CONSTANTS(X)
#undef X

SAME_TYPE(CUresult, unsigned);
SAME_TYPE(CUdevice_attribute, unsigned);
SAME_TYPE(CUjit_option, unsigned);
SAME_TYPE(CUmemPool_attribute, unsigned);
SAME_TYPE(CUdevice, int);
SAME_TYPE(CUdeviceptr, unsigned long long);

#define SAME_PLACE(theirs, ours)                                                                   \
  _Static_assert(offsetof(CUmemPoolProps, theirs) == offsetof(rt_cuda_pool_properties, ours), #ours)
SAME_PLACE(allocType, allocation_type);
SAME_PLACE(handleTypes, handle_types);
SAME_PLACE(location.type, location_type);
SAME_PLACE(location.id, device);
_Static_assert(sizeof(CUmemPoolProps) == sizeof(rt_cuda_pool_properties), "the size of a pool's");
#endif
