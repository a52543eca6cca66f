// A writer locks the report, reads it, and renames a new one over it. One that waited for the lock
// may find that it holds a file which has been replaced meanwhile, and then starts again.
#include "report/store.h"

#include "report/report.h"
#include "report/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const UNIT_KEYS[] = {"file", "architecture", "defines", "setup"};
enum { UNIT_KEY_COUNT = sizeof UNIT_KEYS / sizeof *UNIT_KEYS, TEMPORARY_NAMES = 1000 };
enum { NAME_ROOM = PATH_MAX + NAME_MAX };

// Returns 0 or an errno, as do the next two.
static int write_and_close(int file, const char *bytes, size_t length) {
  int error = 0;
  while (length && !error) {
    const ssize_t written = write(file, bytes, length);
    if (written < 0) {
      if (errno != EINTR) error = errno;
      continue;
    }
    bytes += written;
    length -= (size_t)written;
  }
  return close(file) != 0 && !error ? errno : error;
}

static int write_and_rename(const char *path, const struct stat *old, const char *bytes,
                            size_t length) {
  const char *slash = strrchr(path, '/');
  const int folder = slash ? (int)(slash + 1 - path) : 0;
  char temporary[PATH_MAX + 64];
  int file = -1;
  // Not mkstemp, whose mode ignores the umask.
  for (int attempt = 0; file < 0; attempt++) {
    (void)snprintf(temporary, sizeof temporary, "%.*s.smem-%ld-%d", folder, path, (long)getpid(),
                   attempt);
    file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && (errno != EEXIST || attempt == TEMPORARY_NAMES)) return errno;
  }
  if (old) {
    // Only root may give a file away, and some file systems have no modes.
    (void)!fchown(file, old->st_uid, old->st_gid);
    (void)fchmod(file, old->st_mode & ALLPERMS);
  }
  int error = write_and_close(file, bytes, length);
  if (!error && rename(temporary, path) != 0) error = errno;
  if (error) (void)unlink(temporary);
  return error;
}

static int replace(const char *path, const char *bytes, size_t length) {
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    return file < 0 ? errno : write_and_close(file, bytes, length);
  }
  char target[PATH_MAX];
  if (exists && (access(path, W_OK) != 0 || !realpath(path, target))) return errno;

  // An interrupt waits, or it would leave the temporary file behind.
  sigset_t all;
  sigset_t before;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_BLOCK, &all, &before);
  const int error = write_and_rename(exists ? target : path, exists ? &old : NULL, bytes, length);
  if (error == EFBIG) {
    // The signal that comes with it would end the program before it could name the cause.
    sigset_t too_large;
    (void)sigemptyset(&too_large);
    (void)sigaddset(&too_large, SIGXFSZ);
    (void)sigtimedwait(&too_large, NULL, &(struct timespec){0});
  }
  (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

const char *smem_replace_file(const char *path, const char *bytes, size_t length) {
  const int error = replace(path, bytes, length);
  return error ? strerror(error) : NULL;
}

static const char *key_text(const json_t *unit, size_t key) {
  const char *text = json_string_value(json_object_get(unit, UNIT_KEYS[key]));
  return text ? text : "";
}

// A stored unit need not have a setup, and then stands for any.
static int compare_units(const json_t *stored, const json_t *unit) {
  int order = 0;
  for (size_t key = 0; key < UNIT_KEY_COUNT && !order; key++)
    if (json_object_get(stored, UNIT_KEYS[key]))
      order = strcmp(key_text(stored, key), key_text(unit, key));
  return order;
}

// `units` is sorted, so that the report does not depend on which compile finished first.
static const char *write_merged(const char *path, json_t *units, json_t *unit) {
  json_auto_t *document = json_pack("{ss si so}", "format", SMEM_REPORT_FORMAT, "version",
                                    SMEM_REPORT_VERSION, "units", units);
  if (!document) return strerror(ENOMEM);
  size_t at = 0;
  while (at < json_array_size(units) && compare_units(json_array_get(units, at), unit) < 0) at++;
  if (at < json_array_size(units) && compare_units(json_array_get(units, at), unit) == 0)
    (void)json_array_remove(units, at);
  char *text = json_array_insert(units, at, unit) ? NULL : json_dumps(document, JSON_INDENT(1));
  if (!text) return strerror(ENOMEM);
  const size_t length = strlen(text);
  text[length] = '\n';
  const char *failure = smem_replace_file(path, text, length + 1);
  free(text);
  return failure;
}

// Null, with errno set, if that fails.
static FILE *open_locked(const char *path, struct stat *held) {
  for (;;) {
    FILE *file = fopen(path, "a+e");
    if (!file) return NULL;
    if (flock(fileno(file), LOCK_EX) != 0 && errno != EINTR) {
      const int error = errno;
      (void)fclose(file);
      errno = error;
      return NULL;
    }
    struct stat named;
    if (flock(fileno(file), LOCK_EX | LOCK_NB) == 0 && fstat(fileno(file), held) == 0 &&
        stat(path, &named) == 0 && held->st_ino == named.st_ino && held->st_dev == named.st_dev)
      return file;
    (void)fclose(file);
  }
}

static const char *merge_locked(FILE *file, const char *path, json_t *unit) {
  json_auto_t *old = fseek(file, 0, SEEK_SET) == 0 ? json_loadf(file, 0, NULL) : NULL;
  const char *format = NULL;
  int version = 0;
  json_t *units = NULL;
  if (json_unpack(old, "{ss si so}", "format", &format, "version", &version, "units", &units) ||
      strcmp(format, SMEM_REPORT_FORMAT) != 0 || !json_is_array(units))
    return "it exists and is not a report; remove it or choose another path";
  if (version != SMEM_REPORT_VERSION)
    return "it is a report of another version; remove it or choose another path";
  return write_merged(path, json_incref(units), unit);
}

static const char *merge(const char *path, json_t *unit) {
  struct stat held;
  FILE *file = open_locked(path, &held);
  if (!file) return strerror(errno);
  const char *failure =
      held.st_size ? merge_locked(file, path, unit) : write_merged(path, json_array(), unit);
  if (failure && !held.st_size) (void)unlink(path);
  (void)fclose(file);
  return failure;
}

static void name_in_folder(char name[NAME_ROOM], const char *folder, const json_t *unit,
                           size_t key_count) {
  uint64_t hash = SMEM_HASH_SEED;
  for (size_t key = 0; key < key_count; key++) hash = smem_hash_text(hash, key_text(unit, key));
  const char *source = strrchr(key_text(unit, 0), '/');
  (void)snprintf(name, NAME_ROOM, "%s/%.128s.%.32s.%016" PRIx64 ".json", folder,
                 source ? source + 1 : key_text(unit, 0), key_text(unit, 1), hash);
}

const char *smem_store_unit(json_t *unit, const char *path) {
  struct stat status;
  if (*path && path[strlen(path) - 1] == '/') (void)mkdir(path, ACCESSPERMS);
  if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) return merge(path, unit);
  if (!S_ISDIR(status.st_mode)) return write_merged(path, json_array(), unit);

  char own[NAME_ROOM];
  name_in_folder(own, path, unit, UNIT_KEY_COUNT);
  const char *failure = write_merged(own, json_array(), unit);
  name_in_folder(own, path, unit, UNIT_KEY_COUNT - 1); // the same unit, stored without a setup
  if (!failure) (void)unlink(own);
  return failure;
}
