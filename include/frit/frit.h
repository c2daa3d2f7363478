/* All of frit's API, except frit/dlpack.h and frit/mpi.h, which need other projects' headers.
 *
 * What holds for every op: axes may be negative, counting from the end. Types are never promoted.
 * An op that fails gives poisoned handles, and frit_build reports the first failure. */
#ifndef FRIT_FRIT_H
#define FRIT_FRIT_H

#include <frit/allocator.h>
#include <frit/array.h>
#include <frit/block.h>
#include <frit/builder.h>
#include <frit/collective.h>
#include <frit/compile.h>
#include <frit/control.h>
#include <frit/elementwise.h>
#include <frit/error.h>
#include <frit/inspect.h>
#include <frit/linalg.h>
#include <frit/math.h>
#include <frit/profile.h>
#include <frit/random.h>
#include <frit/reduce.h>
#include <frit/run.h>
#include <frit/runtime.h>
#include <frit/signal.h>
#include <frit/stablehlo.h>
#include <frit/text.h>
#include <frit/transform.h>
#include <frit/types.h>

#endif
