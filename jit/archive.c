/* Writing and reading saved executables. */
#include "jit/archive.h"

#include "jit/build_id.h"
#include "jit/file.h"
#include "runtime/abi.h"
#include "runtime/config.h"
#include "runtime/error.h"

#include <inttypes.h>
#include <llvm/Config/llvm-config.h>

enum { FORMAT = 1, WORD = sizeof(uint64_t) };

/* Its odd bytes show up a transfer in text mode. */
static const rt_bytes magic = {"\211frit\r\n\032", WORD};

#define BUILD RT_VERSION " " JIT_BUILD_ID " LLVM " LLVM_VERSION_STRING

rt_bytes jit_producer(void) {
  static const struct {
    char abi_version;
    char build[sizeof BUILD];
  } producer = {RT_ABI_VERSION, BUILD};
  return (rt_bytes){(const char *)&producer, sizeof producer};
}

/* 64-bit FNV-1a. Unlike the hash of frit's tables, it must never change. */
static uint64_t checksum(rt_bytes bytes) {
  uint64_t sum = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < bytes.size; i++)
    sum = (sum ^ (unsigned char)bytes.data[i]) * UINT64_C(0x100000001b3);
  return sum;
}

bool jit_archive_write(const jit_archive *archive, const char *path, frit_error **error) {
  rt_text out = {0};
  rt_text_append(&out, magic.data, magic.size);
  rt_put_word(&out, FORMAT);
  rt_put_block(&out, archive->settings);
  rt_put_block(&out, archive->program);
  rt_put_block(&out, archive->producer);
  rt_put_block(&out, archive->signature);
  rt_put_block(&out, archive->object);
  rt_put_word(&out, checksum(rt_bytes_of(&out)));
  bool written = out.failed ? rt_fail_memory(error)
                            : jit_write_files(&(jit_file){path, rt_bytes_of(&out)}, 1, error);
  rt_release(out.bytes);
  return written;
}

bool jit_archive_read(const char *path, rt_arena *arena, jit_archive *archive, frit_error **error) {
  rt_bytes file;
  if (!jit_read_file(path, magic.size, arena, &file, error)) return false;
  if (!rt_bytes_equal(file, magic))
    return rt_fail(error, FRIT_ERROR_PARSE, "%s: not a saved frit executable", path);
  if (!jit_read_file(path, SIZE_MAX, arena, &file, error)) return false;
  rt_reader in = {.rest = file};
  rt_take_word(&in);
  uint64_t format = rt_take_word(&in);
  if (format > FORMAT)
    return rt_fail(error, FRIT_ERROR_UNSUPPORTED,
                   "%s: the file has format %" PRIu64 ", and this frit reads up to %d", path,
                   format, FORMAT);
  archive->settings = rt_take_block(&in);
  archive->program = rt_take_block(&in);
  archive->producer = rt_take_block(&in);
  archive->signature = rt_take_block(&in);
  archive->object = rt_take_block(&in);
  uint64_t expected = rt_take_word(&in);
  if (in.failed || in.rest.size || expected != checksum((rt_bytes){file.data, file.size - WORD}))
    return rt_fail(error, FRIT_ERROR_PARSE, "%s: the file is damaged or cut short", path);
  return true;
}

static void put_indices(rt_text *out, rt_indices list) {
  rt_put_word(out, list.count);
  for (size_t i = 0; i < list.count; i++) rt_put_word(out, list.items[i]);
}

static void put_strides(rt_text *out, rt_strides strides) {
  rt_put_word(out, strides.is_result);
  rt_put_word(out, strides.index);
  rt_put_word(out, strides.bytes.count);
  for (size_t i = 0; i < strides.bytes.count; i++)
    rt_put_word(out, (uint64_t)strides.bytes.items[i]);
}

void jit_encode_settings(rt_text *out, const rt_code_options *code, jit_host_choices host) {
  rt_put_string(out, code->cpu ? code->cpu : "native");
  rt_put_word(out, code->unfused);
  rt_put_word(out, code->fast_math);
  put_indices(out, code->column_major_parameters);
  put_indices(out, code->column_major_results);
  put_indices(out, code->in_place);
  rt_put_word(out, host.polls);
  rt_put_word(out, host.fails_callbacks);
  rt_put_word(out, (uint64_t)code->architecture);
  rt_put_word(out, code->typical_sizes.count);
  for (size_t i = 0; i < code->typical_sizes.count; i++) {
    rt_put_string(out, code->typical_sizes.items[i].name);
    rt_put_word(out, (uint64_t)code->typical_sizes.items[i].size);
  }
  rt_put_word(out, code->profiles);
  rt_put_word(out, code->checks_nans);
  rt_put_word(out, code->strides.count);
  for (size_t i = 0; i < code->strides.count; i++) put_strides(out, code->strides.items[i]);
}

static bool take_indices(rt_reader *in, rt_arena *arena, rt_indices *list) {
  for (size_t count = rt_take_count(in); count > 0; count--)
    if (!RT_PUSH(arena, list, rt_take_word(in))) return false;
  return true;
}

static bool take_strides(rt_reader *in, rt_arena *arena, rt_code_options *code) {
  rt_strides strides = {.is_result = rt_take_at_most(in, true)};
  strides.index = rt_take_word(in);
  strides.bytes.count = rt_take_at_most(in, FRIT_MAX_RANK);
  int64_t *bytes = RT_NEW(arena, int64_t, strides.bytes.count);
  for (size_t i = 0; bytes && i < strides.bytes.count; i++) bytes[i] = (int64_t)rt_take_word(in);
  strides.bytes.items = bytes;
  return bytes && RT_PUSH(arena, &code->strides, strides);
}

bool jit_decode_settings(rt_bytes settings, rt_arena *arena, rt_code_options *code,
                         frit_error **error) {
  rt_reader in = {.rest = settings};
  *code = (rt_code_options){.cpu = rt_take_string(&in)};
  code->unfused = rt_take_at_most(&in, true);
  code->fast_math = rt_take_at_most(&in, true);
  if (!take_indices(&in, arena, &code->column_major_parameters) ||
      !take_indices(&in, arena, &code->column_major_results) ||
      (in.rest.size && !take_indices(&in, arena, &code->in_place))) /* not in the first release */
    return rt_fail_memory(error);
  for (int unused = 0; unused < 2 && in.rest.size; unused++) (void)rt_take_word(&in);
  if (in.rest.size) code->architecture = (int)rt_take_at_most(&in, INT16_MAX);
  for (size_t count = in.rest.size ? rt_take_count(&in) : 0; count > 0; count--) {
    rt_typical_size typical = {.name = rt_take_string(&in)};
    typical.size = (int64_t)rt_take_at_most(&in, INT64_C(1) << 48);
    if (!RT_PUSH(arena, &code->typical_sizes, typical)) return rt_fail_memory(error);
  }
  code->profiles = in.rest.size && rt_take_at_most(&in, true);
  code->checks_nans = in.rest.size && rt_take_at_most(&in, true);
  for (size_t count = in.rest.size ? rt_take_count(&in) : 0; count > 0; count--)
    if (!take_strides(&in, arena, code)) return rt_fail_memory(error);
  return !in.failed || rt_fail(error, FRIT_ERROR_PARSE, "the saved options are damaged");
}
