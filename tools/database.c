#include "database.h"

#include "files.h"
#include "translate.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

// Names as in "g++", "g++-13" and "aarch64-linux-gnu-g++".
static const struct {
  const char *name;
  compiler_kind kind;
} COMPILERS[] = {
    {"nvcc_wrapper", NVCC_WRAPPER},
    {"nvcc", NVCC},
    {"clang", CLANG},
    {"clang++", CLANG},
    {"gcc", HOST_COMPILER_ONLY},
    {"g++", HOST_COMPILER_ONLY},
    {"cc", HOST_COMPILER_ONLY},
    {"c++", HOST_COMPILER_ONLY},
    {"icx", HOST_COMPILER_ONLY},
    {"icpx", HOST_COMPILER_ONLY},
    {"mpicc", HOST_COMPILER_ONLY},
    {"mpicxx", HOST_COMPILER_ONLY},
    {"mpic++", HOST_COMPILER_ONLY},
};

static compiler_kind kind_of(const char *program) {
  const char *name = base_name(program);
  for (size_t i = 0; i < COUNT(COMPILERS); i++) {
    for (const char *at = name; at; at = strchr(at, '-'), at += at != NULL) {
      if (!starts_with(at, COMPILERS[i].name)) continue;
      const char *rest = at + strlen(COMPILERS[i].name);
      if (!rest[strspn(rest, "-.0123456789")]) return COMPILERS[i].kind;
    }
  }
  return OTHER_PROGRAM;
}

static const char *variable(const char *name, const strings *assignments) {
  for (size_t i = assignments->count; i--;)
    if (starts_with(assignments->items[i], FORMAT("%s=", name)))
      return assignments->items[i] + strlen(name) + 1;
  const char *value = getenv(name);
  return value ? value : "";
}

static void push_variable(strings *arguments, const char *name, const strings *assignments) {
  if (!split_words(variable(name, assignments), AS_ENVIRONMENT, arguments))
    fail("a quote is open in $%s", name);
}

strings with_nvcc_environment(const strings *arguments, const strings *assignments) {
  strings all = {0};
  const char *host_compiler = variable("NVCC_CCBIN", assignments);
  if (*host_compiler) PUSH(all, FORMAT("-ccbin=%s", host_compiler));
  push_variable(&all, "NVCC_PREPEND_FLAGS", assignments);
  push_all(&all, arguments);
  push_variable(&all, "NVCC_APPEND_FLAGS", assignments);
  return all;
}

const char *input_path(const char *directory, const char *file) {
  const char *folder = resolve(directory, parent_of(file));
  return FORMAT("%s/%s", same(folder, "/") ? "" : folder, base_name(file));
}

// Kokkos's script keeps nvcc from splitting a macro's value.
static void protect_commas(strings *arguments) {
  for (size_t i = 0; i < arguments->count; i++) {
    if (!starts_with(arguments->items[i], "-D")) continue;
    char *to = NEW(char, 2 * strlen(arguments->items[i]) + 1);
    const char *from = arguments->items[i];
    for (arguments->items[i] = to; *from; *to++ = *from++)
      if (*from == ',' && from[-1] != '\\') *to++ = '\\';
  }
}

// One simple command. Launchers such as ccache and `cmake -E env` come before the compiler.
static void read_command(entry *entry, const strings *words) {
  size_t at = 0;
  while (at + 1 < words->count && strchr(words->items[at], '=')) at++;
  entry->kind = OTHER_PROGRAM;
  for (size_t i = at; i < words->count && entry->kind == OTHER_PROGRAM; i++) {
    if (*words->items[i] == '-' && !same(words->items[i], "-E") && !same(words->items[i], "--"))
      break;
    if (!strchr(words->items[i], '=')) entry->kind = kind_of(words->items[i]);
    if (entry->kind != OTHER_PROGRAM) at = i;
  }
  entry->compiler = words->items[at];
  entry->is_unknown = entry->kind == OTHER_PROGRAM;
  entry->arguments = (strings){words->items + at + 1, words->count - at - 1, 0};
  if (entry->kind == NVCC_WRAPPER) protect_commas(&entry->arguments);
  if (entry->kind != NVCC && entry->kind != CLANG && has_nvcc_option(&entry->arguments))
    entry->kind = NVCC_WRAPPER;
  if (entry->kind != CLANG && entry->kind != HOST_COMPILER_ONLY)
    entry->arguments = with_nvcc_environment(&entry->arguments, &(strings){words->items, at, 0});
}

static bool names_input(const entry *entry) {
  for (size_t i = 0; i < entry->arguments.count; i++)
    if (same(base_name(entry->arguments.items[i]), base_name(entry->input))) return true;
  return false;
}

// Of "cd build && nvcc a.cu && touch done", the step that most looks like the source's compile.
static void read_steps(entry *best, const strings *words) {
  entry step = *best;
  int best_score = -1;
  for (size_t start = 0, end = 0; start < words->count; start = ++end) {
    while (end < words->count && !same(words->items[end], "&&") && !same(words->items[end], ";") &&
           !same(words->items[end], "||") && !same(words->items[end], "|"))
      end++;
    if (end == start) continue;
    if (end == start + 2 && same(words->items[start], "cd")) {
      step.directory = resolve(step.directory, words->items[start + 1]);
      continue;
    }
    read_command(&step, &(strings){words->items + start, end - start, 0});
    const int score = 2 * (step.kind != OTHER_PROGRAM) + names_input(&step);
    if (score <= best_score) continue;
    best_score = score;
    *best = step;
  }
}

// Null, or what is wrong with the entry.
static const char *read_words(const json_t *item, strings *words) {
  if (!*text_of(item, "file")) return "has no \"file\"";
  EACH (argument, item, "arguments") {
    if (!json_is_string(argument)) return "has an argument that is not a string";
    PUSH(*words, bytes_of(json_string_value(argument)));
  }
  if (words->count) return NULL;
  // Ninja writes an empty command for a phony target.
  if (!json_is_string(json_object_get(item, "command")))
    return "has no \"command\" and no \"arguments\"";
  return split_words(bytes_of(text_of(item, "command")), AS_SHELL, words)
             ? NULL
             : "has a command with an open quote";
}

database read_database(const char *path) {
  if (is_directory(path)) {
    path = FORMAT("%s%scompile_commands.json", path, ends_with(path, "/") ? "" : "/");
    if (!file_exists(path))
      fail("there is no '%s'; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", path);
  }
  json_auto_t *items = read_json(path, "compile database");
  if (!json_is_array(items)) fail("the compile database '%s' is not a list of commands", path);
  database database = {.path = path};
  const char *home = parent_of(resolve(NULL, path));
  for (size_t i = 0; i < json_array_size(items); i++) {
    const json_t *item = json_array_get(items, i);
    strings words = {0};
    const char *fault = read_words(item, &words);
    if (fault) fail("entry %zu of the compile database '%s' %s", i + 1, path, fault);
    entry entry = {.directory = resolve(home, bytes_of(text_of(item, "directory")))};
    entry.input = input_path(entry.directory, bytes_of(text_of(item, "file")));
    read_steps(&entry, &words);
    if (entry.compiler) PUSH(database.entries, entry);
  }
  return database;
}
