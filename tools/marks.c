#include "marks.h"

#include <string.h>

static const char HEADER[] = "smem/macros.h";
static const char KEYWORD[] = "__shared__";

static bool is_one_of(const char *name, const char *const *names) {
  while (*names && !same(name, *names)) names++;
  return *names;
}

static bool is_plain_macro(const char *name) {
  static const char *const NAMES[] = {"SMEM_SHARED", "SMEM_SHARED_NATURAL", "SMEM_VIEW",
                                      "SMEM_MACROS_H", NULL};
  return is_one_of(name, NAMES);
}

static bool is_macro(const char *name) {
  static const char *const NAMES[] = {"SMEM_SHARED_ALIGNED", "SMEM_CHUNK", "SMEM_BLOCK",
                                      "SMEM_REQUIRES", NULL};
  return is_one_of(name, NAMES) || is_plain_macro(name);
}

static const char *word_at(const char *text) {
  size_t length = 0;
  while (is_word_byte(text[length])) length++;
  return copy_text(text, length);
}

static bool gives_macros(const char *header) {
  return ends_with(header, HEADER) || ends_with(header, "smem/smem.cuh");
}

// What a compile does with the names of the macros.
typedef struct {
  const char *defined;
  const char *used; // where a macro would change the meaning
  bool has_header;
} name_uses;

static void find_names(source_file *file, name_uses *uses) {
  uses->has_header |= gives_macros(file->path);
  if (gives_macros(file->path) ||
      (!strstr(file->original.bytes, "SMEM_") && !strstr(file->original.bytes, "smem/")))
    return;
  const scanned *source = tokens_of(file);
  size_t directive = 0;
  for (size_t at = 0; at < source->tokens.count; at++) {
    const token *token = &source->tokens.items[at];
    if (token->directive_end) directive = at;
    uses->has_header |= gives_macros(included_name(source, at));
    if (!starts_with(source->text.bytes + token->start, "SMEM_")) continue;
    const char *name = spelling_of(source, at);
    if (!is_macro(name)) continue;
    const bool in_definition = token->in_directive && is_directive(source, directive, "define");
    if (in_definition && at == directive + 2) uses->defined = name;
    if (is_plain_macro(name) || token_is(source, at + 1, "(") ||
        (token->in_directive && !in_definition))
      uses->used = name;
  }
}

static void refuse_clashes(const workspace *workspace, size_t job) {
  name_uses uses = {0};
  const strings *command = &workspace->jobs.items[job].command;
  for (size_t i = 0; i < command->count; i++) {
    const char *word = command->items[i];
    uses.has_header |= gives_macros(word);
    const char *name = word_at(word + (starts_with(word, "-D") ? strlen("-D") : 0));
    if (is_macro(name)) uses.defined = name;
  }
  const strings *sources = &workspace->outcomes[job].sources;
  for (size_t i = 0; i < sources->count; i++) {
    source_file *file = find_file(workspace, sources->items[i]);
    if (file) find_names(file, &uses);
  }
  const char *taken = uses.defined || uses.has_header ? uses.defined : uses.used;
  for (size_t i = 0; taken && i < sources->count; i++) {
    source_file *file = find_file(workspace, sources->items[i]);
    if (file && !file->refusal)
      file->refusal = FORMAT("'%s' has a name '%s' of its own, which <%s> would define",
                             short_path(sources->items[0]), taken, HEADER);
  }
}

// By text, since a library's headers are many. One that a comment names does no harm.
static void find_function_macros(content text, json_t *names) {
  for (const char *at = text.bytes; (at = strstr(at, "define"));) {
    at += strlen("define");
    const size_t gap = strspn(at, " \t");
    if (!gap) continue;
    const char *name = word_at(at + gap);
    if (at[gap + strlen(name)] == '(') json_object_set_new_nocheck(names, name, json_true());
  }
}

marks open_marks(workspace *workspace) {
  marks marks = {
      .workspace = workspace, .indices = json_object(), .function_macros = json_object()};
  for (size_t job = 0; job < workspace->jobs.count; job++) refuse_clashes(workspace, job);
  for (size_t i = 0; i < workspace->files.count; i++)
    find_function_macros(workspace->files.items[i]->original, marks.function_macros);
  return marks;
}

// A macro may quote or paste its arguments, which would show what was written in them.
static const char *enclosing_macro(const marks *marks, const scanned *source, size_t index) {
  int closed = 0;
  while (index-- > 1) {
    if (source->tokens.items[index].in_directive) continue;
    closed += token_is(source, index, ")") - token_is(source, index, "(");
    if (closed >= 0) continue;
    closed = 0;
    const char *name = spelling_of(source, index - 1);
    if (json_object_get(marks->function_macros, name)) return name;
  }
  return NULL;
}

static const char *obstacle_at(const marks *marks, source_file *file, size_t index) {
  if (file->refusal) return file->refusal;
  const char *macro = enclosing_macro(marks, tokens_of(file), index);
  return macro ? FORMAT("the place is in an argument of the macro '%s'", macro) : NULL;
}

static const char *key_of(const source_file *file, edit edit) {
  return FORMAT("%p %zu %zu", (const void *)file, edit.start, edit.end);
}

static mark *find_mark(const marks *marks, const char *key) {
  const json_t *index = json_object_get(marks->indices, key);
  return index ? marks->all.items[json_integer_value(index)] : NULL;
}

static mark *add_mark(marks *marks, const char *key, mark made) {
  mark *kept = NEW(mark, 1);
  *kept = made;
  json_object_set_new_nocheck(marks->indices, key, json_integer((json_int_t)marks->all.count));
  PUSH(marks->all, kept);
  return kept;
}

mark *mark_at(const marks *marks, spot spot) {
  return spot.within ? find_mark(marks, key_of(spot.file, *spot.within)) : NULL;
}

// Looks from a variable's name to one end of its declaration, which may define a struct or a union.
static size_t keyword_towards(const scanned *source, size_t at, bool forwards) {
  int depth = 0;
  // Backwards, the index wraps around past the first token.
  for (; at < source->tokens.count; at = forwards ? at + 1 : at - 1) {
    if (source->tokens.items[at].in_directive) continue;
    depth +=
        token_is(source, at, forwards ? "{" : "}") - token_is(source, at, forwards ? "}" : "{");
    if (depth < 0 || (!depth && token_is(source, at, ";"))) break;
    if (!depth && token_is(source, at, KEYWORD)) return at;
  }
  return NOWHERE;
}

// NOWHERE if a macro hides the name or the keyword.
static size_t keyword_of(const scanned *source, size_t offset) {
  const size_t name = token_from(source, offset);
  if (name == source->tokens.count || source->tokens.items[name].in_directive) return NOWHERE;
  const size_t before = keyword_towards(source, name, false);
  if (before != NOWHERE) return before;
  // Elsewhere than at the end, it would be of the declaration after a macro's.
  const size_t after = keyword_towards(source, name, true);
  return after != NOWHERE && token_is(source, after + 1, ";") ? after : NOWHERE;
}

static mark *foreign_mark(marks *marks, const char *path, mark made) {
  const char *key = FORMAT("%s:%lld", path, made.line);
  if (find_mark(marks, key)) return find_mark(marks, key);
  made.file = NEW(source_file, 1);
  made.file->path = path;
  made.obstacle = "it is not in one of the project's own files";
  return add_mark(marks, key, made);
}

mark *mark_for_object(marks *marks, const json_t *object) {
  const json_t *place = json_object_get(object, "place");
  const spot spot = spot_of(marks->workspace, place);
  mark made = {
      .file = spot.file, .name = text_of(object, "name"), .line = number_of(place, "line")};
  if (!spot.file) return foreign_mark(marks, bytes_of(text_of(place, "file")), made);
  const scanned *source = tokens_of(spot.file);
  const size_t keyword = keyword_of(source, spot.offset);
  if (keyword == NOWHERE) {
    made.edit = (edit){spot.offset, NOWHERE, NULL};
  } else {
    const token *token = &source->tokens.items[keyword];
    made.edit = (edit){token->start, token->end, "SMEM_SHARED_NATURAL"};
  }
  const char *key = key_of(made.file, made.edit);
  if (find_mark(marks, key)) return find_mark(marks, key);
  made.obstacle = keyword == NOWHERE && !spot.file->refusal
                      ? "a macro declares it"
                      : obstacle_at(marks, spot.file, keyword);
  return add_mark(marks, key, made);
}

mark *mark_for_view(marks *marks, const json_t *fix) {
  const json_t *place = json_object_get(fix, "place");
  const spot spot = spot_of(marks->workspace, place);
  if (!spot.file) return NULL;
  const char *here = spot.file->original.bytes + spot.offset;
  const bool follows = *text_of(fix, "text") == ' ';
  const bool space_before =
      follows || (spot.offset > bom_length(spot.file->original) && is_word_byte(here[-1]));
  const char *text =
      FORMAT("%sSMEM_VIEW%s", space_before ? " " : "", !follows || is_word_byte(*here) ? " " : "");
  mark made = {.file = spot.file, .edit = {spot.offset, spot.offset, text}};
  const char *key = key_of(made.file, made.edit);
  mark *view = find_mark(marks, key);
  if (!view) view = add_mark(marks, key, made);
  if (view->obstacle || view->is_tried) return view;
  // Its file may have been refused since it was last asked for.
  const scanned *source = tokens_of(spot.file);
  const size_t next = token_from(source, spot.offset);
  const token *tokens = source->tokens.items;
  const bool is_between =
      next < source->tokens.count &&
      (follows ? next && tokens[next - 1].end == spot.offset : tokens[next].start == spot.offset);
  const char *obstacle =
      is_between ? obstacle_at(marks, spot.file, next) : "the place for it was not found";
  if (obstacle)
    view->obstacle =
        FORMAT("it needs a SMEM_VIEW in '%s', but %s", short_path(spot.file->path), obstacle);
  return view;
}

static void add_include(source_file *file) {
  const scanned *source = tokens_of(file);
  size_t first = NOWHERE;
  size_t last = 0;
  for (size_t i = 0; i < file->wanted.count; i++) {
    const size_t use = token_from(source, file->wanted.items[i].start);
    if (use < first) first = use;
    if (use > last) last = use;
  }
  for (size_t at = 0; at < first; at++)
    if (gives_macros(included_name(source, at)) && is_compiled_with(source, at, last)) return;
  // It comes before a view that begins the same line.
  edits all = {0};
  PUSH(all, include_line(source, last, HEADER));
  for (size_t i = 0; i < file->wanted.count; i++) PUSH(all, file->wanted.items[i]);
  file->wanted = all;
}

void try_marks(const marks *marks) {
  workspace *workspace = marks->workspace;
  for (size_t i = 0; i < marks->all.count; i++) {
    const mark *mark = marks->all.items[i];
    if (mark->is_tried) PUSH(mark->file->wanted, mark->edit);
  }
  for (size_t i = 0; i < workspace->files.count; i++)
    if (workspace->files.items[i]->wanted.count) add_include(workspace->files.items[i]);
  try_edits(workspace);
}
