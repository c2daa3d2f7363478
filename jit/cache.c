/* The disk cache: saved executables, named by a hash of all that decides their code. An entry is
 * compared in full before use, so a collision is only a miss. */
#include "jit/code.h"

#include "ir/print.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t mix(uint64_t hash, rt_bytes bytes) {
  return rt_hash_bytes(hash, bytes.data, bytes.size);
}

static char *entry_path(const jit_job *job, const jit_archive *wanted) {
  const char *tuning = jit_tuning(&job->target);
  uint64_t hash = rt_hash_bytes(job->target.features, tuning, strlen(tuning));
  hash = rt_hash_bytes(hash, &job->target.caches, sizeof job->target.caches);
  hash = mix(mix(mix(hash, wanted->producer), wanted->settings), wanted->program);
  rt_text path = {0};
  rt_print(&path, "%s/%016" PRIx64 ".fritx", job->options->cache_directory, hash);
  return rt_text_finish(&path, job->error);
}

static frit_executable *open_entry(jit_job *job, const jit_archive *wanted, const char *path) {
  jit_archive found;
  bool matches = jit_archive_read(path, &job->arena, &found, NULL) &&
                 rt_bytes_equal(found.producer, wanted->producer) &&
                 rt_bytes_equal(found.settings, wanted->settings) &&
                 rt_bytes_equal(found.program, wanted->program);
  return matches ? jit_open(&found, job->source, job->options, NULL) : NULL;
}

/* If one cannot be made, writing the entry fails in its turn. */
static void make_parents(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, ACCESSPERMS);
    *slash = '/';
  }
}

static frit_executable *make_entry(jit_job *job, const jit_archive *wanted, char *path) {
  frit_executable *executable = jit_compile(job, wanted->settings);
  if (!executable) return NULL;
  jit_archive entry = jit_code_of(executable)->archive;
  entry.program = wanted->program;
  make_parents(path);
  jit_archive_write(&entry, path, NULL);
  return executable;
}

frit_executable *jit_compile_cached(jit_job *job, rt_bytes settings) {
  rt_text program = {0};
  ir_print_with_origins(&program, job->source);
  jit_archive wanted = {
      .settings = settings, .program = rt_bytes_of(&program), .producer = jit_producer()};
  if (program.failed) rt_fail_memory(job->error);
  char *path = program.failed ? NULL : entry_path(job, &wanted);
  frit_executable *executable = path ? open_entry(job, &wanted, path) : NULL;
  if (path && !executable) executable = make_entry(job, &wanted, path);
  frit_text_free(path);
  rt_release(program.bytes);
  return executable;
}
