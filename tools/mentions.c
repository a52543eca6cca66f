#include "mentions.h"

#include "files.h"
#include "launch/gpu_fact.h"
#include "nvcc_dialect.h"
#include "source.h"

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

bool defines_macro_as(const char *argument, const char *identifier) {
  const char *value = strchr(argument, '=');
  return value && *identifier && (*argument != '-' || argument[1] == 'D') &&
         next_mention(argument, value, identifier);
}

// Whether a `##` has the identifier's start before it, or its end after it. One letter is mostly a
// macro's parameter.
static bool may_paste(const char *text, const char *identifier) {
  const size_t length = strlen(identifier);
  for (const char *at = text; (at = strstr(at, "##")); at += 2) {
    const char *end = at, *next = after_blanks(at + 2);
    while (end > text && isblank((unsigned char)end[-1])) end--;
    size_t before = 0, after = 0;
    while (end - before > text && continues_word(*(end - before - 1))) before++;
    while (continues_word(next[after])) after++;
    if ((before > 1 && before < length && !strncmp(identifier, end - before, before)) ||
        (after > 1 && after < length && !strncmp(identifier + length - after, next, after)))
      return true;
  }
  return false;
}

size_t count_mentions(const char *path, const char *identifier) {
  static json_t *counts; // a header is asked about for each file that includes it
  if (!*identifier) return SIZE_MAX;
  if (!counts) counts = json_object();
  if (!json_object_get(counts, identifier))
    json_object_set_new_nocheck(counts, identifier, json_object());
  json_t *known = json_object_get(counts, identifier);
  if (!json_object_get(known, path)) {
    const char *text = text_in(path);
    json_int_t count = may_paste(text, identifier) ? 2 : 0;
    for (const char *at = text; (at = next_mention(text, at, identifier)); at++) count++;
    json_object_set_new_nocheck(known, path, json_integer(count));
  }
  return (size_t)number_of(known, path);
}

bool may_define(const char *path, const char *function) {
  if (!count_mentions(path, function)) return false;
  const char *text = text_in(path);
  for (const char *at = text; (at = next_mention(text, at, function)); at++) {
    const char *next = after_blanks(at + strlen(function));
    if (*next != '(') return true; // perhaps a specialization, or a macro's argument
    for (int open = 0; *next && (open += (*next == '(') - (*next == ')'));) next++;
    if (!*next || !strchr(";,)]*+?:<>=!|%", *after_blanks(next + 1))) return true;
  }
  return false;
}

bool may_assign_field(const char *path, const char *field) {
  if (!count_mentions(path, field)) return false;
  const char *text = text_in(path);
  for (const char *at = text; (at = next_mention(text, at, field)); at++) {
    const char *next = after_blanks(at + strlen(field));
    next += strspn(next, "+-*/");
    if (at > text && strchr(".>", at[-1]) && (*next == '[' || (*next == '=' && next[1] != '=')))
      return true;
  }
  return false;
}

bool may_name_in_fortran(const char *path, const char *identifier) {
  size_t length = strlen(identifier);
  while (length && identifier[length - 1] == '_') length--;
  return strcasestr(text_in(path), copy_text(identifier, length));
}

bool includes_by_macro(const char *path) {
  static json_t *known;
  if (!known) known = json_object();
  if (json_object_get(known, path)) return flag_of(known, path);
  bool found = false;
  for (const char *at = text_in(path); !found && (at = strchr(at, '#')); at++) {
    const char *word = at + 1 + strspn(at + 1, " \t");
    found =
        starts_with(word, "include ") && continues_word(*after_blanks(word + strlen("include")));
  }
  json_object_set_new_nocheck(known, path, json_boolean(found));
  return found;
}

bool surely_defines_main(const char *path) {
  if (!count_mentions(path, "main")) return false;
  const scanned source = scan((content){text_in(path), strlen(text_in(path))});
  int conditions = 0, braces = 0;
  for (size_t i = 0; i + 2 < source.tokens.count; i++) {
    conditions += is_directive(&source, i, "if") - is_directive(&source, i, "endif");
    if (conditions || source.tokens.items[i].in_directive) continue;
    braces += token_is(&source, i, "{") - token_is(&source, i, "}");
    if (!braces && token_is(&source, i, "int") && token_is(&source, i + 1, "main") &&
        token_is(&source, i + 2, "("))
      return true;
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

static void add_folders(const job *job, const char *option, strings *folders) {
  for (size_t i = 0; i < job->command.count; i++) {
    const char *word = job->command.items[i];
    if (!starts_with(word, option)) continue;
    if (word[strlen(option)] || i + 1 < job->command.count)
      PUSH(*folders, resolve(job->directory, word[strlen(option)] ? word + strlen(option)
                                                                  : job->command.items[++i]));
  }
}

strings project_folders(const job *job) {
  strings folders = {0};
  add_folders(job, "-iquote", &folders);
  add_folders(job, "-I", &folders);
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

strings project_files(const job *job, const json_t *own_folders) {
  strings folders = project_folders(job), others = {0};
  add_folders(job, "-isystem", &others);
  for (size_t i = 0; i < others.count; i++)
    if (json_object_get(own_folders, others.items[i])) PUSH(folders, others.items[i]);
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
