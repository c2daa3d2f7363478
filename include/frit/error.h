/* Errors.
 *
 * A call that can fail takes `frit_error **error` last, and returns NULL or false when it fails.
 * Start with `*error` set to NULL. The first error sticks: a call never replaces one that is
 * already there, so a single check after a series of calls is enough. `error` may be NULL. */
#ifndef FRIT_ERROR_H
#define FRIT_ERROR_H

#include <frit/types.h>

FRIT_BEGIN_DECLS

typedef struct frit_error frit_error;

typedef enum frit_code {
  FRIT_OK,
  FRIT_ERROR_ARGUMENT,    /* a call was given something that it cannot use */
  FRIT_ERROR_SHAPE,       /* an op's operands or attributes do not fit together */
  FRIT_ERROR_PARSE,       /* malformed text, or a damaged file */
  FRIT_ERROR_UNSUPPORTED, /* well formed, but outside what frit does */
  FRIT_ERROR_LIMIT,       /* past a documented limit of size or nesting */
  FRIT_ERROR_MEMORY,      /* an allocation failed */
  FRIT_ERROR_SYSTEM,      /* the operating system refused: a file, a thread */
  FRIT_ERROR_CUSTOM_CALL, /* a custom call reported a failure, or an assertion failed */
  FRIT_ERROR_INTERNAL,    /* a fault in frit */
  FRIT_ERROR_INTERRUPTED, /* the flag of frit_options_set_interrupt_flag ended a run */
  FRIT_ERROR_DEVICE       /* a GPU, its driver or libdevice is missing, or has failed */
} frit_code;

/* FRIT_OK for NULL. */
FRIT_API frit_code frit_error_code(const frit_error *error);

/* One line that names the cause, valid until the error is freed. "no error" for NULL. */
FRIT_API const char *frit_error_message(const frit_error *error);

/* NULL is allowed. */
FRIT_API void frit_error_free(frit_error *error);

FRIT_END_DECLS

#endif
