#include "cache_folder.h"

#include "base/digest.h"
#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DISK_BLOCK = 4096, ABANDONED_AFTER_SECONDS = 3600 };

static const char *folder;
static uint64_t most_bytes;

static const char *default_folder(void) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (base && *base == '/') return FORMAT("%s/smem", base);
  return home && *home == '/' ? FORMAT("%s/.cache/smem", home) : NULL;
}

static bool make_folders(const char *path) {
  if (is_directory(path)) return true;
  if (!file_exists(parent_of(path)) && !make_folders(parent_of(path))) return false;
  if (mkdir(path, S_IRWXU) == 0) return true;
  return errno == EEXIST && is_directory(path);
}

const char *make_cache_folder(const request *request) {
  const char *path = request->cache_folder ? request->cache_folder : default_folder();
  if (request->no_cache || !path) return NULL;
  if (!make_folders(path)) {
    if (request->cache_folder) fail("cannot make the cache folder '%s': %s", path, strerror(errno));
    return NULL;
  }
  most_bytes = (uint64_t)request->cache_mebibytes << 20;
  return folder = resolve(NULL, path);
}

typedef struct {
  const char *name;
  struct timespec used;
  uint64_t bytes;
} stored;

static int newest_first(const void *first, const void *second) {
  const struct timespec a = ((const stored *)first)->used, b = ((const stored *)second)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
  return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static bool is_entry(const char *name) {
  return strspn(name, "0123456789abcdef") == SMEM_DIGEST_DIGITS &&
         same(name + SMEM_DIGEST_DIGITS, ".smem");
}

// What a writer leaves if it is killed.
static bool is_unfinished(const char *name) {
  static const char START[] = ".smem-";
  if (!starts_with(name, START)) return false;
  const char *numbers = name + strlen(START);
  return *numbers && !numbers[strspn(numbers, "0123456789-")];
}

// The folder may hold the user's files too.
static void trim(void) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  const int at = dirfd(listing);
  SMEM_LIST(stored) all = {0};
  for (const struct dirent *file = NULL; at >= 0 && (file = readdir(listing));) {
    const char *name = file->d_name;
    struct stat status;
    if (fstatat(at, name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const uint64_t blocks = (uint64_t)status.st_size / DISK_BLOCK + 1;
    if (is_entry(name))
      PUSH(all, (stored){FORMAT("%s", name), status.st_mtim, blocks * DISK_BLOCK});
    else if (is_unfinished(name) && status.st_mtime + ABANDONED_AFTER_SECONDS < time(NULL))
      (void)unlinkat(at, name, 0);
  }
  if (all.count) qsort(all.items, all.count, sizeof *all.items, newest_first);
  uint64_t total = 0;
  for (size_t i = 0; i < all.count; i++)
    if ((total += all.items[i].bytes) > most_bytes) (void)unlinkat(at, all.items[i].name, 0);
  (void)closedir(listing);
}

void trim_cache_at_exit(void) {
  static bool is_due;
  if (folder && !is_due) (void)atexit(trim);
  is_due = true;
}
