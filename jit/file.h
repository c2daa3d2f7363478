/* Whole files. */
#ifndef FRIT_JIT_FILE_H
#define FRIT_JIT_FILE_H

#include "runtime/bytes.h"
#include "runtime/memory.h"

typedef struct jit_file {
  const char *path;
  rt_bytes contents;
} jit_file;

/* Writes each beside its path, and renames them only once all are on the disk. So a reader sees
 * the old file or the new one, and a failure leaves nothing behind. A process that is killed
 * seldom leaves a temporary file, and a later write to that folder removes it. */
bool jit_write_files(const jit_file *files, size_t count, frit_error **error);

/* Reads at most `most` bytes into `arena`. */
bool jit_read_file(const char *path, size_t most, rt_arena *arena, rt_bytes *contents,
                   frit_error **error);

#endif
