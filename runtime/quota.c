/* Reading CPU quotas from both versions of Linux's control groups. Whatever cannot be read sets no
 * limit. */
#include "runtime/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The process's place in the one hierarchy that controls its CPU time. */
typedef struct group {
  int version;
  char path[PATH_MAX];
} group;

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* Without its newline. The rest of a longer line is dropped. */
static bool read_line(FILE *file, char line[PATH_MAX]) {
  if (!file || feof(file) || ferror(file) || !fgets(line, PATH_MAX, file)) return false;
  char *end = strchr(line, '\n');
  if (end) *end = '\0';
  for (int c = 0; !end && c != '\n' && c != EOF;) c = getc(file);
  return true;
}

static bool lists_cpu(char *list) {
  while (list)
    if (strcmp(strsep(&list, ","), "cpu") == 0) return true;
  return false;
}

/* Lines read "number:controllers:path". Version 2 lists none, and has those that version 1 lacks.
 */
static bool find_group(const char *process, group *found) {
  FILE *file = open_in(process, "cgroup");
  found->version = 0;
  for (char line[PATH_MAX]; found->version != 1 && read_line(file, line);) {
    char *path = line;
    strsep(&path, ":");
    char *controllers = strsep(&path, ":");
    if (!path) continue;
    bool unified = !*controllers;
    if (!unified && !lists_cpu(controllers)) continue;
    found->version = unified ? 2 : 1;
    memcpy(found->path, path, strlen(path) + 1);
  }
  if (file) fclose(file);
  return found->version;
}

/* Reads the file's first two numbers. A word, such as "max", gives 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  FILE *file = open_in(folder, name);
  char line[PATH_MAX], *rest = line;
  if (!read_line(file, line)) *line = '\0';
  if (file) fclose(file);
  for (int i = 0; i < 2; i++) numbers[i] = strtoll(rest, &rest, 10);
}

static int own_quota(int version, const char *folder) {
  long long numbers[2];
  read_numbers(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us", numbers);
  long long quota = numbers[0];
  if (quota <= 0) return INT_MAX;
  if (version == 1) read_numbers(folder, "cpu.cfs_period_us", numbers);
  long long period = numbers[version == 2];
  return period > 0 ? (int)MIN((quota - 1) / period + 1, INT_MAX) : INT_MAX;
}

/* A mount shows the groups from `root` down. A container's often starts at its own group. */
static int quota_in_mount(const group *own, const char *root, const char *mount) {
  size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
  if (strncmp(own->path, root, hidden) != 0) return INT_MAX;
  const char *shown = own->path + hidden;
  char folder[PATH_MAX];
  if ((*shown && *shown != '/') || strncmp(shown, "/../", 4) == 0 ||
      snprintf(folder, sizeof folder, "%s%s", mount, strcmp(shown, "/") ? shown : "") >= PATH_MAX)
    return INT_MAX;
  int quota = INT_MAX;
  for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + strlen(mount), '/')) {
    *end = '\0';
    int here = own_quota(own->version, folder);
    quota = MIN(quota, here);
  }
  return quota;
}

/* The table of mounts writes a space in a path as \040. */
static char *unescape(char *path) {
  char *to = path;
  for (const char *from = path; *from; to++) {
    bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
    *to = escaped ? (char)strtol((char[]){from[1], from[2], from[3], '\0'}, NULL, 8) : *from;
    from += escaped ? 4 : 1;
  }
  *to = '\0';
  return path;
}

/* A line reads "id parent device root mount ... - type source options". */
static int quota_in_line(const group *own, char *line) {
  char *options = strstr(line, " - ");
  if (!options) return INT_MAX;
  *options = '\0';
  options += strlen(" - ");
  const char *type = strsep(&options, " ");
  strsep(&options, " ");
  if (own->version == 2 ? strcmp(type, "cgroup2") != 0
                        : strcmp(type, "cgroup") != 0 || !lists_cpu(options))
    return INT_MAX;
  for (int i = 0; i < 3; i++) strsep(&line, " ");
  char *root = strsep(&line, " "), *mount = strsep(&line, " ");
  return mount ? quota_in_mount(own, unescape(root), unescape(mount)) : INT_MAX;
}

int rt_cpu_quota(const char *process) {
  group own;
  FILE *mounts = find_group(process, &own) ? open_in(process, "mountinfo") : NULL;
  int quota = INT_MAX;
  for (char line[PATH_MAX]; read_line(mounts, line);) {
    int here = quota_in_line(&own, line);
    quota = MIN(quota, here);
  }
  if (mounts) fclose(mounts);
  return quota;
}
