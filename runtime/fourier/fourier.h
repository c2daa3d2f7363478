/* The built-in custom call behind long Fourier transforms, along one axis. Its text is the name of
 * the kind, a space and the axis. Its first result is the transform, and its second, of u8, is
 * workspace. */
#ifndef FRIT_RUNTIME_FOURIER_FOURIER_H
#define FRIT_RUNTIME_FOURIER_FOURIER_H

#include <frit/runtime.h>

#define RT_FOURIER_TARGET "frit_fourier"

/* The inverses divide by the length. Real transforms are along the last axis. */
typedef enum rt_fourier_kind {
  RT_FFT,
  RT_IFFT,
  RT_RFFT,
  RT_IRFFT,
  RT_FOURIER_KINDS
} rt_fourier_kind;

static inline const char *rt_fourier_name(rt_fourier_kind kind) {
  return (const char *const[]){"fft", "ifft", "rfft", "irfft"}[kind];
}

/* In bytes, for at most `lines` of this length. `type` is the complex one. */
int64_t rt_fourier_workspace(rt_fourier_kind kind, frit_type type, int64_t length, int64_t lines);

frit_custom_call_fn rt_handle_fourier;

#endif
