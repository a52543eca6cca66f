#include "mentions.h"

#include "files.h"
#include "launch/gpu_fact.h"
#include "nvcc_dialect.h"

#include <ctype.h>
#include <string.h>

static const char *text_in(const char *path) {
  static json_t *indices;
  static strings texts;
  if (!indices) indices = json_object();
  if (!json_object_get(indices, path)) {
    content text;
    json_object_set_new_nocheck(indices, path, json_integer((json_int_t)texts.count));
    PUSH(texts, read_file(path, &text) ? "" : text.bytes);
  }
  return texts.items[number_of(indices, path)];
}

static bool continues_word(char c) { return isalnum((unsigned char)c) || c == '_' || c & 0x80; }

static const char *next_mention(const char *text, const char *from, const char *word) {
  for (const char *at = from; (at = strstr(at, word)); at++)
    if ((at == text || !continues_word(at[-1])) && !continues_word(at[strlen(word)])) return at;
  return NULL;
}

static const char *after_blanks(const char *at) { return at + strspn(at, " \t\r\n"); }

size_t count_mentions(const char *path, const char *identifier) {
  if (!*identifier) return SIZE_MAX;
  const char *text = text_in(path);
  size_t count = 0;
  for (const char *at = text; (at = next_mention(text, at, identifier)); at++) count++;
  return count;
}

bool may_define_main(const char *path) {
  const char *text = text_in(path);
  for (const char *at = text; (at = next_mention(text, at, "int")); at++) {
    const char *name = after_blanks(at + strlen("int"));
    if (starts_with(name, "main") && *after_blanks(name + strlen("main")) == '(') return true;
  }
  return false;
}

bool asks_about_gpu(const char *path) {
  return strstr(text_in(path), "cudaGetDeviceProperties") ||
         strstr(text_in(path), "cudaDeviceGetAttribute");
}

static const char *word_at(const char *start) {
  const char *end = start;
  while (continues_word(*end)) end++;
  return copy_text(start, (size_t)(end - start));
}

strings keepers_of_answers(const char *path) {
  strings names = {0};
  const char *word = "", *assigned = "", *function = "";
  int braces = 0, brackets = 0; // open in a function's body, and in a subscript
  bool wants_first_argument = false;
  for (const char *text = text_in(path), *at = text; *at; at++) {
    const char *keeper = NULL;
    if (continues_word(*at) && (at == text || !continues_word(at[-1])) && !brackets) {
      word = at;
      wants_first_argument |= starts_with(at, "cudaDeviceGetAttribute");
      if (at > text && strchr(".>", at[-1]) &&
          smem_fact_of_property(word_at(at)).kind == SMEM_FACT_ANSWER)
        keeper = assigned;
    } else if (*at == ',' && wants_first_argument) {
      keeper = word;
      wants_first_argument = false;
    } else if (*at == '=') {
      assigned = word;
    } else if (*at == '(' && !braces) {
      function = word;
    } else if (strchr(";{}", *at)) {
      braces += *at == '{' && *function ? 1 : *at == '}' && braces ? -1 : 0;
      if (!braces) function = "";
      assigned = "";
      brackets = 0;
    }
    brackets += (*at == '[') - (*at == ']');
    if (keeper && continues_word(*keeper)) PUSH(names, word_at(keeper));
    if (keeper && *function) PUSH(names, word_at(function));
  }
  return names;
}

static strings include_folders(const job *job) {
  strings folders = {0};
  for (size_t i = 0; i < job->command.count; i++) {
    const char *word = job->command.items[i];
    const size_t length = starts_with(word, "-iquote") ? strlen("-iquote") : strlen("-I");
    if (!starts_with(word, "-I") && !starts_with(word, "-iquote")) continue;
    if (word[length] || i + 1 < job->command.count)
      PUSH(folders,
           resolve(job->directory, word[length] ? word + length : job->command.items[++i]));
  }
  return folders;
}

static void add_header(const char *here, const strings *folders, const char *name, strings *files,
                       json_t *seen) {
  for (size_t i = 0; i <= folders->count; i++) {
    const char *path = resolve(i ? folders->items[i - 1] : here, name);
    if (!file_exists(path) || is_directory(path)) continue;
    if (!json_object_get(seen, path)) PUSH(*files, path);
    json_object_set_new_nocheck(seen, path, json_true());
    return;
  }
}

strings project_files(const job *job) {
  const strings folders = include_folders(job);
  json_auto_t *seen = json_object();
  strings files = {0};
  PUSH(files, job->file);
  for (size_t i = 1; i < job->command.count; i++)
    if (same(job->command.items[i - 1], "-include") &&
        !ends_with(job->command.items[i], COMPAT_HEADER))
      add_header(job->directory, &folders, job->command.items[i], &files, seen);
  for (size_t next = 0; next < files.count; next++) {
    const char *text = text_in(files.items[next]);
    for (const char *at = text; (at = next_mention(text, at, "include")); at++) {
      const char *open = after_blanks(at + strlen("include"));
      if (*open != '"' && *open != '<') continue;
      const char *name = copy_text(open + 1, strcspn(open + 1, "\">\n"));
      add_header(parent_of(files.items[next]), &folders, name, &files, seen);
    }
  }
  return files;
}
