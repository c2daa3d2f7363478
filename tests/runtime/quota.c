/* CPU quotas, read from a made-up /proc/self and hierarchy of control groups. */
#include "runtime/quota.h"
#include "runtime/memory.h"
#include "tests/jit/sample.h"

#include <limits.h>
#include <sys/stat.h>

#define ROOT "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
#define V1                                                                                         \
  "30 20 0:3 / sets rw - cgroup cgroup rw,cpuset\n31 20 0:4 / g rw shared:9 - cgroup cgroup "      \
  "rw,cpuacct,cpu\n"
#define V2 "32 20 0:5 / g rw shared:4 - cgroup2 cgroup2 rw\n"

static const struct {
  int expected;
  const char *groups, *mounts, *files[4][2];
} cases[] = {
    {2, "0::/\n", ROOT V2, {{"g/cpu.max", "200000 100000\n"}}},
    {INT_MAX, "0::/\n", ROOT V2, {{"g/cpu.max", "max 100000\n"}}},
    {1, "0::/a\n", V2, {{"g/a/cpu.max", "1000 100000\n"}}},
    {3, "0::/a/b\n", V2, {{"g/a/cpu.max", "250000 100000\n"}, {"g/a/b/cpu.max", "max 100000\n"}}},
    {4, "0::/a/b\n", V2, {{"g/a/cpu.max", "900 100\n"}, {"g/a/b/cpu.max", "400 100\n"}}},
    {INT_MAX, "0::/a\n", V2, {{"g/a/b/cpu.max", "100 100\n"}, {"cpu.max", "100 100\n"}}},
    {5, "0::/a\n", "32 20 0:5 / g\\040h rw - cgroup2 none rw\n", {{"g h/a/cpu.max", "5 1\n"}}},
    {6,
     "3:cpuset:/x\n2:cpuacct,cpu:/a/b\n0::/y\n",
     ROOT V1,
     {{"g/a/b/cpu.cfs_quota_us", "-1\n"},
      {"g/a/cpu.cfs_quota_us", "300000\n"},
      {"g/a/cpu.cfs_period_us", "50000\n"}}},
    /* A container whose mount starts at its own group, and a group that only looks like that one.
     */
    {7,
     "1:cpu:/box/b\n",
     "31 20 0:4 /box g rw - cgroup cgroup rw,cpu\n",
     {{"g/b/cpu.cfs_quota_us", "7\n"}, {"g/b/cpu.cfs_period_us", "1\n"}}},
    {INT_MAX, "0::/boxes\n", "32 20 0:5 /box g rw - cgroup2 none rw\n", {{"g/cpu.max", "1 1\n"}}},
    {INT_MAX, "0::/\n", V2, {{"g/cpu.max", "100 0\n"}}},
    {INT_MAX, "nonsense\n0::/\n", "\n - \n - cgroup2\n", {{NULL}}},
    {INT_MAX, "", "", {{NULL}}},
};

static void write_file(const char *name, const char *text) {
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - name), name);
    mkdir(folder, S_IRWXU);
  }
  FILE *file = fopen(name, "w");
  ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(the_tightest_quota_counts) {
  ck_assert_int_eq(rt_cpu_quota("self"), INT_MAX);
  write_file("self/cgroup", cases[_i].groups);
  write_file("self/mountinfo", cases[_i].mounts);
  for (size_t i = 0; cases[_i].files[i][0]; i++)
    write_file(cases[_i].files[i][0], cases[_i].files[i][1]);
  ck_assert_int_eq(rt_cpu_quota("self"), cases[_i].expected);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_new_folder, test_release_all);
  tcase_add_loop_test(tests, the_tightest_quota_counts, 0, COUNT_OF(cases));
}
