// A lexer just deep enough to tell code from comments, literals and directives.
#include "source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RAW_DELIMITER = 16 };

// The pointers lead into one list, so insertions at one offset keep its order.
static int compare_edits(const void *left, const void *right) {
  const edit *a = *(const edit *const *)left;
  const edit *b = *(const edit *const *)right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  if (a->end != b->end) return a->end < b->end ? -1 : 1;
  return a < b ? -1 : a > b;
}

content apply_edits(content text, edits *wanted) {
  if (!wanted->count) return text;
  const edit **order = NEW(const edit *, wanted->count);
  for (size_t i = 0; i < wanted->count; i++) order[i] = &wanted->items[i];
  qsort((void *)order, wanted->count, sizeof *order, compare_edits);
  edits made = {0};
  text_builder result;
  FILE *out = start_text(&result);
  size_t done = 0;
  for (size_t i = 0; i < wanted->count; i++) {
    if (order[i]->start < done) continue;
    (void)fwrite(text.bytes + done, 1, order[i]->start - done, out);
    (void)fputs(order[i]->text, out);
    done = order[i]->end;
    PUSH(made, *order[i]);
  }
  (void)fwrite(text.bytes + done, 1, text.length - done, out);
  *wanted = made;
  const char *bytes = finish_text(&result);
  return (content){bytes, result.length};
}

bool is_word_byte(char byte) {
  return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

static size_t past(content text, size_t from, const char *closer) {
  const char *found = memmem(text.bytes + from, text.length - from, closer, strlen(closer));
  return found ? (size_t)(found - text.bytes) + strlen(closer) : text.length;
}

// Past `closer`, or up to the end of the line, which a backslash continues.
static size_t past_on_line(content text, size_t at, char closer) {
  while (at < text.length && !is_line_end(text.bytes[at])) {
    const char byte = text.bytes[at++];
    if (closer && byte == closer) break;
    if (byte != '\\' || at == text.length) continue;
    if (is_line_end(text.bytes[at]))
      at = next_line(text, at);
    else if (closer)
      at++;
  }
  return at;
}

static size_t token_end(content text, size_t start) {
  const char *bytes = text.bytes;
  if (bytes[start] == '"' || bytes[start] == '\'')
    return past_on_line(text, start + 1, bytes[start]);
  if (!is_word_byte(bytes[start])) return start + 1;
  size_t end = start;
  // An apostrophe in a number separates digits.
  while (is_word_byte(bytes[end]) || (bytes[end] == '\'' && isdigit((unsigned char)bytes[start])))
    end++;
  if (bytes[end] != '"' || bytes[end - 1] != 'R' || end - start > strlen("u8R")) return end;
  const size_t delimiter = strcspn(bytes + end + 1, "(");
  if (delimiter > LONGEST_RAW_DELIMITER) return end;
  return past(text, end, FORMAT(")%.*s\"", (int)delimiter, bytes + end + 1));
}

bool token_is(const scanned *source, size_t index, const char *spelling) {
  if (index >= source->tokens.count) return false;
  const token *token = &source->tokens.items[index];
  return token->end - token->start == strlen(spelling) &&
         starts_with(source->text.bytes + token->start, spelling);
}

scanned scan(content text) {
  scanned source = {.text = text};
  size_t directive = NOWHERE; // the index of its '#'
  bool starts_line = true;
  for (size_t at = bom_length(text); at < text.length;) {
    const char *here = text.bytes + at;
    if (is_line_end(*here)) {
      at = next_line(text, at);
      if (directive != NOWHERE) source.tokens.items[directive].directive_end = at;
      directive = NOWHERE;
      starts_line = true;
    } else if (isspace((unsigned char)*here)) {
      at++;
    } else if (*here == '\\' && is_line_end(here[1])) {
      at = next_line(text, at);
    } else if (starts_with(here, "//")) {
      at = past_on_line(text, at, 0);
    } else if (starts_with(here, "/*")) {
      at = past(text, at + 2, "*/");
    } else {
      const size_t index = source.tokens.count;
      if (starts_line && *here == '#') directive = index;
      starts_line = false;
      PUSH(source.tokens, (token){at, token_end(text, at), directive != NOWHERE,
                                  directive == index ? text.length : 0});
      at = source.tokens.items[index].end;
    }
  }
  return source;
}

size_t token_from(const scanned *source, size_t offset) {
  size_t low = 0;
  for (size_t high = source->tokens.count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (source->tokens.items[middle].end <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const char *spelling_of(const scanned *source, size_t index) {
  if (index >= source->tokens.count) return "";
  const token *token = &source->tokens.items[index];
  return copy_text(source->text.bytes + token->start, token->end - token->start);
}

span declaration_around(const scanned *source, size_t offset) {
  size_t start = 0;
  int depth = 0;
  bool opens_namespace = false;
  for (size_t at = 0; at < source->tokens.count; at++) {
    const token *token = &source->tokens.items[at];
    if (token->in_directive) continue;
    opens_namespace |= !depth && token_is(source, at, "namespace");
    opens_namespace |= token_is(source, at, "extern") && token_is(source, at + 2, "{");
    const bool opens = token_is(source, at, "{");
    const bool closes = token_is(source, at, "}");
    if (opens && !opens_namespace) depth++;
    if (closes && depth) depth--;
    if (depth || !(opens || closes || token_is(source, at, ";"))) continue;
    if (token->end > offset) return (span){start, token->end};
    start = token->end;
    opens_namespace = false;
  }
  return (span){start, source->text.length};
}

const char *name_declared(const scanned *source, span declaration) {
  const char *name = "";
  int depth = 0;
  for (size_t at = token_from(source, declaration.start); at + 1 < source->tokens.count; at++) {
    if (source->tokens.items[at].in_directive) continue;
    if (token_is(source, at, "{") || token_is(source, at, ";")) break;
    depth += token_is(source, at, "(") - token_is(source, at, ")");
    if (depth || !is_word_byte(source->text.bytes[source->tokens.items[at].start])) continue;
    const bool opens_class =
        token_is(source, at - 1, "struct") || token_is(source, at - 1, "class");
    if (opens_class || token_is(source, at + 1, "(")) name = spelling_of(source, at);
  }
  return name;
}

bool is_directive(const scanned *source, size_t index, const char *prefix) {
  return source->tokens.items[index].directive_end && index + 1 < source->tokens.count &&
         starts_with(source->text.bytes + source->tokens.items[index + 1].start, prefix);
}

// Tracks how deep the conditionals nest, and returns the least depth that this token touches.
static int follow_conditionals(const scanned *source, size_t index, int *depth) {
  if (is_directive(source, index, "if")) return (*depth)++;
  if (is_directive(source, index, "endif")) return --*depth;
  return *depth - is_directive(source, index, "el");
}

// Before the paragraph of the first code, so that its comment stays with it; but never above the
// comment that opens the file.
static size_t before_first_code(const scanned *source) {
  const size_t first = source->tokens.items[0].start;
  size_t comment_free = bom_length(source->text);
  size_t paragraph = NOWHERE;
  for (size_t at = comment_free; at < first;) {
    const char *here = source->text.bytes + at;
    if (starts_with(here, "/*")) {
      at = past(source->text, at + 2, "*/");
    } else if (starts_with(here, "//")) {
      at = past_on_line(source->text, at, 0);
    } else if (is_line_end(*here)) {
      const bool blank = at == comment_free;
      comment_free = at = next_line(source->text, at);
      if (blank) paragraph = at;
    } else {
      at++;
    }
  }
  return paragraph == NOWHERE ? comment_free : paragraph;
}

// After the last #include, or else the last directive, that precedes all code and is compiled
// whenever the code up to `last_use` is. That admits an include guard, and no other conditional.
static size_t include_offset(const scanned *source, size_t last_use) {
  size_t first_code = 0;
  int depth = 0;
  for (; first_code < last_use && source->tokens.items[first_code].in_directive; first_code++)
    follow_conditionals(source, first_code, &depth);
  int outer = depth;
  for (size_t at = first_code; at < last_use; at++) {
    const int least = follow_conditionals(source, at, &depth);
    if (least < outer) outer = least;
  }

  size_t after_include = NOWHERE;
  size_t after_other = NOWHERE;
  depth = 0;
  for (size_t at = 0; at < first_code; at++) {
    const size_t end = source->tokens.items[at].directive_end;
    if (!end || end > source->tokens.items[last_use].start) continue;
    if (follow_conditionals(source, at, &depth) < outer) after_include = after_other = NOWHERE;
    // Any other pragma may be meant for the code after it.
    const bool binds = is_directive(source, at, "pragma") && !token_is(source, at + 2, "once");
    if (depth == outer && !binds)
      *(is_directive(source, at, "include") ? &after_include : &after_other) = end;
  }
  if (after_include != NOWHERE) return after_include;
  return after_other != NOWHERE ? after_other : before_first_code(source);
}

const char *included_name(const scanned *source, size_t index) {
  if (!is_directive(source, index, "include") || index + 2 >= source->tokens.count) return "";
  const char *name = source->text.bytes + source->tokens.items[index + 2].start + 1;
  return copy_text(name, strcspn(name, ">\"\r\n"));
}

bool is_compiled_with(const scanned *source, size_t index, size_t later) {
  int depth = 0;
  for (; index < later; index++)
    if (follow_conditionals(source, index, &depth) < 0) return false;
  return true;
}

edit include_line(const scanned *source, size_t last_use, const char *header) {
  const content text = source->text;
  const size_t at = include_offset(source, last_use);
  const char *line_end = text.bytes + next_line(text, at);
  while (line_end > text.bytes && !is_line_end(line_end[-1])) line_end--;
  const char *ending = "\n";
  if (line_end > text.bytes && line_end[-1] == '\r')
    ending = "\r";
  else if (line_end > text.bytes + 1 && line_end[-2] == '\r')
    ending = "\r\n";
  return (edit){at, at, FORMAT("#include <%s>%s", header, ending)};
}
