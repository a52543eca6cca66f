#include "files.h"

#include "report/store.h"
#include "report/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20 };
static const char TOO_LARGE[] = "it is larger than the limit of 256 MiB";

bool same_content(content a, content b) {
  return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

// The files that the run is going to replace.
typedef struct {
  const char *option, *path;
  bool exists;
  struct stat status;
} output;

static SMEM_LIST(output) outputs;

void note_input(const char *path) {
  struct stat input;
  for (const output *one = outputs.items; one && one < outputs.items + outputs.count; one++)
    if (same(path, one->path) ||
        (one->exists && stat(path, &input) == 0 && input.st_dev == one->status.st_dev &&
         input.st_ino == one->status.st_ino))
      fail("%s would overwrite the input '%s'", one->option, one->path);
}

const char *read_file(const char *path, content *result) {
  note_input(path);
  FILE *file = fopen(path, "re");
  if (!file) return strerror(errno);
  struct stat status;
  const char *failure =
      fstat(fileno(file), &status) == 0 && status.st_size > LARGEST_FILE ? TOO_LARGE : NULL;
  text_builder text;
  FILE *out = start_text(&text);
  char block[1 << 16];
  for (size_t total = 0; !failure && !feof(file);) {
    const size_t length = fread(block, 1, sizeof block, file);
    if (ferror(file)) failure = strerror(errno);
    if ((total += length) > LARGEST_FILE) failure = TOO_LARGE;
    (void)fwrite(block, 1, length, out);
  }
  (void)fclose(file);
  result->bytes = finish_text(&text);
  result->length = text.length;
  return failure;
}

json_t *read_json(const char *path, const char *what) {
  content text;
  const char *failure = read_file(path, &text);
  if (failure) fail("cannot read the %s '%s': %s", what, path, failure);
  if (strlen(text.bytes) != text.length) fail("the %s '%s' is not UTF-8 text", what, path);
  const char *start = text.bytes + bom_length(text);
  if (!start[strspn(start, " \t\r\n")]) fail("the %s '%s' is empty", what, path);

  json_auto_t *unicode = smem_json_text(start);
  json_error_t error;
  json_t *value = json_loads(json_string_value(unicode), JSON_DECODE_ANY, &error);
  if (!value)
    fail("the %s '%s' is not valid JSON: line %d, column %d: %s", what, path, error.line,
         error.column, error.text);
  return value;
}

const char *json_as_text(const json_t *value) {
  text_builder text;
  FILE *out = start_text(&text);
  print_json(out, value, JSON_INDENT(1), 0);
  (void)fputc('\n', out);
  return finish_text(&text);
}

static bool is_standard_output(const char *path) { return !path || same(path, "-"); }

// Two spellings of a file that does not exist yet are the same here too.
static const char *resolve_new(const char *path) {
  return resolve(resolve(NULL, parent_of(path)), base_name(path));
}

void claim_output(const char *option, const char *path) {
  if (is_standard_output(path)) return;
  output new = {.option = option, .path = path};
  new.exists = stat(path, &new.status) == 0;
  if (new.exists && S_ISDIR(new.status.st_mode)) fail("cannot write '%s': it is a directory", path);
  const bool is_device = new.exists && !S_ISREG(new.status.st_mode);
  // An option whose value was forgotten takes the first source as its output.
  const char *real = resolve_new(path);
  if (!is_device && (is_source_name(path) || is_source_name(real) ||
                     same(base_name(real), "compile_commands.json")))
    fail("%s would overwrite the input '%s'", option, path);
  if ((new.exists && !is_writable(path)) || (!is_device && !is_writable(parent_of(real))))
    fail("cannot write '%s': %s", path, strerror(errno));
  if (is_device) return;
  for (size_t i = 0; i < outputs.count; i++)
    if (same(resolve_new(outputs.items[i].path), real))
      fail("%s and %s would overwrite each other in '%s'", outputs.items[i].option, option, path);
  PUSH(outputs, new);
}

void flush_standard_output(void) {
  if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write the output: %s", strerror(errno));
}

void write_output(const char *path, const char *text) {
  if (is_standard_output(path)) {
    (void)fputs(text, stdout);
    flush_standard_output();
    return;
  }
  const char *failure = smem_replace_file(path, text, strlen(text));
  if (failure) fail("cannot write '%s': %s", path, failure);
}

bool is_directory(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_exists(const char *path) { return access(path, F_OK) == 0; }

bool is_writable(const char *path) { return access(path, W_OK) == 0; }

bool is_source_name(const char *path) {
  static const char *const ENDINGS[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                        ".h",   ".hpp", ".hh",  ".hxx", ".inl", ".inc",
                                        ".ipp", ".tpp", ".tcc", ".hip"};
  for (size_t i = 0; i < COUNT(ENDINGS); i++)
    if (ends_with(path, ENDINGS[i])) return true;
  return false;
}

const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *parent_of(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return ".";
  return slash == path ? "/" : copy_text(path, (size_t)(slash - path));
}

static const char *current_directory(void) {
  static const char *directory;
  if (!directory && !(directory = getcwd(NULL, 0)))
    fail("cannot find the current directory: %s", strerror(errno));
  return directory;
}

const char *resolve(const char *directory, const char *path) {
  if (*path != '/') path = FORMAT("%s/%s", directory ? directory : current_directory(), path);
  char real[PATH_MAX];
  return realpath(path, real) ? FORMAT("%s", real) : path;
}

const char *below(const char *directory, const char *path) {
  const size_t length = same(directory, "/") ? 0 : strlen(directory);
  return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *short_path(const char *path) {
  const char *rest = below(current_directory(), path);
  return rest ? rest : path;
}

size_t bom_length(content text) { return starts_with(text.bytes, "\xEF\xBB\xBF") ? 3 : 0; }

size_t next_line(content text, size_t offset) {
  while (offset < text.length) {
    const char byte = text.bytes[offset++];
    if (byte == '\n' || (byte == '\r' && text.bytes[offset] != '\n')) break;
  }
  return offset;
}

offsets line_starts(content text) {
  offsets starts = {0};
  for (size_t at = 0; at < text.length; at = next_line(text, at)) PUSH(starts, at);
  return starts;
}
