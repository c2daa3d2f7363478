/* A checked call on DLPack tensors. frit.h leaves this header out, as it needs DLPack's own. */
#ifndef FRIT_DLPACK_H
#define FRIT_DLPACK_H

#include <dlpack/dlpack.h>
#include <frit/run.h>

FRIT_BEGIN_DECLS

/* frit_run_sized, after checking each tensor's device, type and shape, and with the run-time
 * dimensions read from the shapes. A bool has type code 6 and 8 bits. Any strides are accepted:
 * a tensor is copied only if they are not those that were compiled for; see FRIT_ANY_STRIDE.
 *
 * If the executable is for a GPU, the tensors may instead all be in that GPU's memory. They must
 * then be dense, and are used where they lie. The call runs on the default stream, and waits. */
FRIT_API bool frit_run_dlpack(const frit_executable *executable, const DLTensor *args,
                              size_t arg_count, const DLTensor *results, size_t result_count,
                              frit_error **error);

/* The same for tensors on the executable's GPU, but it only queues its work on `stream`, which is a
 * CUstream or a cudaStream_t. It waits only where the host has to read a value: for an assertion,
 * or for a loop or branch that is too large for one kernel. For an executable on the CPU, it is
 * frit_run_dlpack. */
FRIT_API bool frit_run_dlpack_on_stream(const frit_executable *executable, const DLTensor *args,
                                        size_t arg_count, const DLTensor *results,
                                        size_t result_count, void *stream, frit_error **error);

FRIT_END_DECLS

#endif
