#include "report/cache.h"

#include "report/store.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ENTRY = 256 << 20 };

static bool name_entry(char path[PATH_MAX], const char *folder, smem_digest key) {
  return snprintf(path, PATH_MAX, "%s/%s.smem", folder, key.hex) < PATH_MAX;
}

static smem_digest seal(smem_digest key, const char *bytes, size_t length) {
  smem_digester d = smem_digest_start();
  smem_digest_text(&d, key.hex);
  smem_digest_bytes(&d, bytes, length);
  return smem_digest_finish(d);
}

const char *smem_cache_get(smem_arena *arena, const char *folder, smem_digest key, size_t *length) {
  char path[PATH_MAX];
  struct stat status;
  if (!name_entry(path, folder, key) || lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size < SMEM_DIGEST_DIGITS || status.st_size > LARGEST_ENTRY)
    return NULL;
  char *whole = smem_alloc(arena, (size_t)status.st_size + 1, 1);
  const int file = whole ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (file < 0) return NULL;
  const bool is_read = read(file, whole, (size_t)status.st_size) == status.st_size;
  (void)futimens(file, NULL);
  (void)close(file);
  const char *bytes = whole + SMEM_DIGEST_DIGITS;
  *length = (size_t)status.st_size - SMEM_DIGEST_DIGITS;
  const smem_digest expected = seal(key, bytes, *length);
  return is_read && memcmp(whole, expected.hex, SMEM_DIGEST_DIGITS) == 0 ? bytes : NULL;
}

void smem_cache_put(const char *folder, smem_digest key, const char *bytes, size_t length) {
  char path[PATH_MAX];
  const size_t total = SMEM_DIGEST_DIGITS + length;
  char *whole = name_entry(path, folder, key) && total <= LARGEST_ENTRY ? malloc(total) : NULL;
  if (!whole) return;
  const smem_digest digest = seal(key, bytes, length);
  memcpy(whole, digest.hex, SMEM_DIGEST_DIGITS);
  memcpy(whole + SMEM_DIGEST_DIGITS, bytes, length);
  // A link would be followed, and a pipe waited for.
  struct stat status;
  if (lstat(path, &status) != 0 || S_ISREG(status.st_mode) || remove(path) == 0)
    (void)smem_replace_file(path, whole, total);
  free(whole);
}
