/* Reading files, and replacing them atomically. */
#include "jit/file.h"

#include "runtime/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PREFIX ".frit-" /* of a temporary name, which ends in random digits */
#define DESCRIPTORS "/proc/thread-self/fd"

enum { NOISE_DIGITS = 16, TEMPORARY_LENGTH = sizeof PREFIX - 1 + NOISE_DIGITS };

/* Far longer than a write takes, or than the clocks of a cluster differ. */
enum { ABANDONED_SECONDS = 600 };

static bool refused(const char *path, const char *action, frit_error **error) {
  return rt_fail(error, FRIT_ERROR_SYSTEM, "cannot %s %s: %s", action, path,
                 strerrordesc_np(errno));
}

static bool check_regular(const char *path, const struct stat *status, frit_error **error) {
  return S_ISREG(status->st_mode) ||
         rt_fail(error, FRIT_ERROR_SYSTEM, "%s is not a regular file", path);
}

static bool write_all(int descriptor, rt_bytes contents) {
  for (size_t done = 0; done < contents.size;) {
    ssize_t count = write(descriptor, contents.data + done, contents.size - done);
    if (count < 0 && errno != EINTR) return false;
    done += (size_t)MAX(count, 0);
  }
  return fsync(descriptor) == 0;
}

/* A file that is written but not yet in place. Where the file system allows, it has no name, and so
 * vanishes if the process is killed. */
typedef struct draft {
  int descriptor;
  bool named;
  char folder[PATH_MAX];
  char temporary[PATH_MAX + TEMPORARY_LENGTH]; /* its name, once it has one */
} draft;

static bool is_temporary(const char *name) {
  return strlen(name) == TEMPORARY_LENGTH && strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
         strspn(name + strlen(PREFIX), "0123456789abcdef") == NOISE_DIGITS;
}

/* Removes the named drafts of processes that were killed. */
static void sweep(const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  int descriptor = dirfd(listing);
  for (struct dirent *entry; descriptor >= 0 && (entry = readdir(listing));) {
    struct stat status;
    if (is_temporary(entry->d_name) &&
        fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        time(NULL) - status.st_mtime > ABANDONED_SECONDS)
      unlinkat(descriptor, entry->d_name, 0);
  }
  closedir(listing);
}

/* Not mkstemp, whose files ignore the umask and are their owner's alone. */
static bool open_draft(const char *path, draft *d) {
  const char *slash = strrchr(path, '/');
  uint64_t noise = 0;
  errno = ENAMETOOLONG;
  if (strlen(path) >= PATH_MAX || getentropy(&noise, sizeof noise) != 0) return false;
  snprintf(d->folder, sizeof d->folder, "%.*s", slash ? (int)(slash + 1 - path) : 2,
           slash ? path : "./");
  snprintf(d->temporary, sizeof d->temporary, "%s" PREFIX "%016" PRIx64, d->folder, noise);
  sweep(d->folder);
  bool can_name_later = access(DESCRIPTORS, X_OK) == 0;
  d->descriptor =
      can_name_later ? open(d->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE) : -1;
  d->named = d->descriptor < 0;
  if (d->named)
    d->descriptor = open(d->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  return d->descriptor >= 0;
}

static bool give_name(const draft *d, const char *path) {
  char self[sizeof DESCRIPTORS + 16];
  snprintf(self, sizeof self, DESCRIPTORS "/%d", d->descriptor);
  return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Only a rename can replace a file, and only a file with a name can be renamed. */
static bool put_in_place(draft *d, const char *path) {
  if (!d->named && give_name(d, path)) return true;
  if (!d->named) d->named = give_name(d, d->temporary);
  return d->named && rename(d->temporary, path) == 0;
}

/* Drafts the first file, does the others, and puts it in place on the way back. */
bool jit_write_files(const jit_file *files, size_t count, frit_error **error) {
  if (!count) return true;
  const char *path = files->path;
  struct stat status;
  if (stat(path, &status) == 0 && !check_regular(path, &status, error)) return false;
  draft d;
  if (!open_draft(path, &d)) return refused(path, "write", error);
  bool written = (write_all(d.descriptor, files->contents) || refused(path, "write", error)) &&
                 jit_write_files(files + 1, count - 1, error) &&
                 (put_in_place(&d, path) || refused(path, "write", error));
  if (!written && d.named) unlink(d.temporary);
  close(d.descriptor);
  return written;
}

static bool read_open(int descriptor, const char *path, size_t most, rt_arena *arena,
                      rt_bytes *contents, frit_error **error) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) return refused(path, "read", error);
  if (!check_regular(path, &status, error)) return false;
  size_t size = MIN((size_t)status.st_size, most), done = 0;
  char *bytes = RT_NEW(arena, char, size);
  if (!bytes) return rt_fail_memory(error);
  while (done < size) {
    ssize_t count = read(descriptor, bytes + done, size - done);
    if (count < 0 && errno != EINTR) return refused(path, "read", error);
    if (count == 0) break;
    done += (size_t)MAX(count, 0);
  }
  *contents = (rt_bytes){bytes, done};
  return true;
}

bool jit_read_file(const char *path, size_t most, rt_arena *arena, rt_bytes *contents,
                   frit_error **error) {
  *contents = (rt_bytes){0};
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block */
  if (descriptor < 0) return refused(path, "read", error);
  bool done = read_open(descriptor, path, most, arena, contents, error);
  close(descriptor);
  return done;
}
