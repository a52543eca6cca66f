#include "path_state.h"

#include "files.h"
#include "report/lookups.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_READ_PROGRAM = 16 << 20 };

static bool digest_file(const char *path, smem_digest *digest) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  smem_digester d = smem_digest_start();
  char block[1 << 16];
  ssize_t length = 0;
  while ((length = read(file, block, sizeof block)) > 0)
    smem_digest_bytes(&d, block, (size_t)length);
  (void)close(file);
  if (!length) *digest = smem_digest_finish(d);
  return !length;
}

static path_state look_at(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return (path_state){.kind = errno == ENOENT || errno == ENOTDIR ? SMEM_SAW_NOTHING : 0};
  path_state state = {.kind = S_ISDIR(status.st_mode) ? SMEM_SAW_FOLDER : 0};
  if (S_ISREG(status.st_mode) && digest_file(path, &state.contents)) state.kind = SMEM_SAW_FILE;
  if (state.kind) state.real_path = resolve(NULL, path);
  return state;
}

const path_state *state_of_path(const char *path) {
  static json_t *indices;
  static SMEM_LIST(const path_state *) states;
  if (!indices) indices = json_object();
  const json_t *index = json_object_get(indices, path);
  if (index) return states.items[json_integer_value(index)];
  json_object_set_new_nocheck(indices, path, json_integer((json_int_t)states.count));
  path_state *state = NEW(path_state, 1);
  *state = look_at(path);
  PUSH(states, state);
  return state;
}

const char *stamp_of_program(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
  if (status.st_size <= LARGEST_READ_PROGRAM) return state_of_path(path)->contents.hex;
  return FORMAT("%lld %lld", (long long)status.st_size, (long long)status.st_mtime);
}
