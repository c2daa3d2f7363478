/* The simulator itself, on kernels written by hand: it must see the faults that it is there for. */
#include "tests/simulator/simulator.h"
#include "tests/suite.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 64 };

/* Runs `body` in one block. It has its number in %t, and its word of `words` at %own. Returns the
 * reason for a failure, or "". */
static const char *run(const char *body, int32_t words[THREADS]) {
  char text[2048];
  snprintf(text, sizeof text,
           "@shared = external addrspace(3) global [0 x i8]\n"
           "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
           "declare void @llvm.nvvm.barrier0()\n"
           "declare void @llvm.nvvm.bar.warp.sync(i32)\n"
           "define ptx_kernel void @kernel0(i64 %%address) {\n"
           "  %%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
           "  %%words = inttoptr i64 %%address to ptr addrspace(1)\n"
           "  %%own = getelementptr i32, ptr addrspace(1) %%words, i32 %%t\n"
           "%s\n  ret void\n}\n",
           body);
  const rt_cuda_driver *d = &sim_driver;
  CUmodule module = NULL;
  CUfunction kernel = NULL;
  CUdeviceptr address = 0;
  size_t size = sizeof address;
  void *extra[] = {(void *)1, &address, (void *)2, &size, NULL};
  sim_start();
  sim.counts_accesses = true;
  ck_assert(!d->push_context((CUcontext)&sim));
  ck_assert(!d->allocate(&address, THREADS * sizeof *words, (CUmemoryPool)&sim, NULL));
  CUresult result = d->load_module(&module, text, 0, NULL, NULL);
  if (!result) result = d->function(&kernel, module, "kernel0");
  if (!result) result = d->launch(kernel, 1, 1, 1, THREADS, 1, 1, 1024, NULL, NULL, extra);
  if (!result) result = d->wait_for_stream(NULL);
  const char *reason = "";
  if (result) d->error_string(result, &reason);
  ck_assert(!d->download(words, address, THREADS * sizeof *words, NULL));
  ck_assert(!d->release(address, NULL) && (!module || !d->unload_module(module)));
  return reason;
}

#define SKIPPED_BY_ODD(barrier)                                                                    \
  "%odd = trunc i32 %t to i1\n br i1 %odd, label %after, label %wait\n"                            \
  "wait:\n call void @llvm.nvvm." barrier "\n br label %after\n after:"

static const struct {
  const char *body, *reason;
} faults[] = {
    {SKIPPED_BY_ODD("barrier0()"), "a barrier that others skip"},
    {SKIPPED_BY_ODD("bar.warp.sync(i32 -1)"), "a barrier that others skip"},
    {"%p = getelementptr i32, ptr addrspace(1) %own, i32 1\n store i32 0, ptr addrspace(1) %p",
     "thread 63 of block 0 used 4 bytes of global memory"},
    {"%p = getelementptr i32, ptr addrspace(1) %own, i32 -1\n store i32 0, ptr addrspace(1) %p",
     "out of bounds"},
    {"%p = getelementptr i8, ptr addrspace(1) %words, i32 2\n store i32 0, ptr addrspace(1) %p",
     "misaligned"},
    {"%p = getelementptr [32 x i8], ptr addrspace(3) @shared, i32 %t\n"
     "store i32 0, ptr addrspace(3) %p",
     "shared memory"},
    {"%a = alloca [8 x i32]\n %p = getelementptr i32, ptr %a, i32 %t\n store i32 0, ptr %p",
     "local memory"},
    {"%x = uitofp i32 %t to float\n %r = frem float %x, %x", "may not contain %r = frem"},
    {"%v = load <2 x i32>, ptr addrspace(1) %words", "may not contain %v = load"},
};

START_TEST(faults_are_seen) {
  const char *reason = run(faults[_i].body, (int32_t[THREADS]){0});
  ck_assert_msg(strstr(reason, faults[_i].reason), "got \"%s\"", reason);
}
END_TEST

/* Each thread reads what its neighbour wrote. */
#define EXCHANGE(stride, between)                                                                  \
  "%u = xor i32 %t, 1\n"                                                                           \
  "%mine = getelementptr " stride ", ptr addrspace(3) @shared, i32 %t\n"                           \
  "%theirs = getelementptr " stride ", ptr addrspace(3) @shared, i32 %u\n"                         \
  "store i32 %t, ptr addrspace(3) %mine\n" between "\n"                                            \
  "%x = load i32, ptr addrspace(3) %theirs\n store i32 %x, ptr addrspace(1) %own"
#define BARRIER "call void @llvm.nvvm.bar.warp.sync(i32 -1)"

static int count_right(const int32_t *words) {
  int right = 0;
  for (int i = 0; i < THREADS; i++) right += words[i] == (i ^ 1);
  return right;
}

START_TEST(a_missing_barrier_gives_wrong_values) {
  int32_t words[THREADS];
  ck_assert_str_eq(run(EXCHANGE("i32", BARRIER), words), "");
  ck_assert_int_eq(count_right(words), THREADS);
  ck_assert_str_eq(run(EXCHANGE("i32", ""), words), "");
  ck_assert_int_eq(count_right(words), THREADS / 2);
}
END_TEST

START_TEST(accesses_are_counted) {
  int32_t words[THREADS];
  run(EXCHANGE("i32", BARRIER), words);
  ck_assert(sim.sectors == 8 && sim.used_bytes == 256 && sim.bank_conflicts == 0);
  run(EXCHANGE("[4 x i32]", BARRIER), words); /* four threads at a bank, in each of four requests */
  ck_assert_int_eq(sim.bank_conflicts, 4 * 3);
  run("%i = and i32 %t, -8\n %p = getelementptr i32, ptr addrspace(1) %words, i32 %i\n"
      "%x = load i32, ptr addrspace(1) %p",
      words);
  ck_assert(sim.sectors == 8 && sim.used_bytes == 32);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, faults_are_seen, 0, sizeof faults / sizeof *faults);
  tcase_add_test(tests, a_missing_barrier_gives_wrong_values);
  tcase_add_test(tests, accesses_are_counted);
}
