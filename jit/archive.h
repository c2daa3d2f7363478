/* The file format of a saved executable: a magic word, the format's number, five blocks, and a
 * checksum of all that. Every version of frit must be able to read `settings` and `program`. */
#ifndef FRIT_JIT_ARCHIVE_H
#define FRIT_JIT_ARCHIVE_H

#include "runtime/bytes.h"
#include "runtime/options.h"

typedef struct jit_archive {
  rt_bytes settings; /* an encoded rt_code_options */
  rt_bytes program;  /* frit's text */
  rt_bytes producer; /* only the same producer can use the rest */
  rt_bytes signature;
  rt_bytes object; /* a block for each object file */
} jit_archive;

/* This build of frit. Two builds of one version differ in it if their sources or LLVMs do, so that
 * code from a compiler with a fault does not outlive the fault. */
rt_bytes jit_producer(void);

bool jit_archive_write(const jit_archive *archive, const char *path, frit_error **error);

/* The archive's bytes live in `arena`. */
bool jit_archive_read(const char *path, rt_arena *arena, jit_archive *archive, frit_error **error);

/* These shape the code too, so they tell cache entries apart. A loader brings its own. */
typedef struct jit_host_choices {
  bool polls, fails_callbacks;
} jit_host_choices;

void jit_encode_settings(rt_text *out, const rt_code_options *code, jit_host_choices host);
bool jit_decode_settings(rt_bytes settings, rt_arena *arena, rt_code_options *code,
                         frit_error **error);

#endif
