#include "rules/silence.h"

#include <string.h>

typedef struct {
  const char *at, *end;
} cursor;

static bool is_word_byte(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool take(cursor *text, const char *word) {
  const size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

static bool ends_name(char c) { return c == ',' || c == ')' || c == ' ' || c == '\t' || c == '\n'; }

static uint32_t tags_named(cursor name) {
  if (!take(&name, "smem-")) return 0;
  if (name.end - name.at == 1 && *name.at == '*') return (1U << SMEM_TAG_PROVED) - 1;
  const smem_tag tag = smem_tag_named(name.at, (size_t)(name.end - name.at));
  return tag == SMEM_TAG_COUNT ? 0 : 1U << tag;
}

// Reads up to the closing parenthesis, which must be on the same line.
static uint32_t take_tags(cursor *text) {
  uint32_t tags = 0;
  while (text->at < text->end && *text->at != '\n') {
    if (take(text, ")")) return tags;
    const char *name = text->at;
    while (text->at < text->end && !ends_name(*text->at)) text->at++;
    if (text->at == name)
      text->at++;
    else
      tags |= tags_named((cursor){name, text->at});
  }
  return 0;
}

// An end with a list closes those tags. One without closes the innermost range, and one that
// names only another tool's checks closes the innermost range of that kind.
static void close_range(smem_arena *arena, smem_silences *silences, bool listed, uint32_t tags,
                        unsigned line) {
  for (size_t i = silences->open.count; i-- > 0;) {
    smem_silent_lines *range = &silences->open.items[i];
    const uint32_t closing = listed ? range->tags & tags : range->tags;
    if (listed && !closing && (tags || range->tags)) continue;
    SMEM_PUSH(arena, silences->closed, (smem_silent_lines){range->first, line, closing});
    range->tags &= ~closing;
    tags &= ~closing;
    if (!range->tags) memmove(range, range + 1, (--silences->open.count - i) * sizeof *range);
    if (!tags) return;
  }
}

static void read_directive(smem_arena *arena, smem_silences *silences, cursor *text,
                           unsigned line) {
  const bool next = take(text, "NEXTLINE");
  const bool begin = !next && take(text, "BEGIN");
  const bool end = !next && !begin && take(text, "END");
  if (text->at < text->end && is_word_byte(*text->at)) return;
  const bool listed = take(text, "(");
  const uint32_t tags = listed ? take_tags(text) : 0;
  if (begin)
    SMEM_PUSH(arena, silences->open, (smem_silent_lines){line, line, tags});
  else if (end)
    close_range(arena, silences, listed, tags, line);
  else if (tags)
    SMEM_PUSH(arena, silences->closed, (smem_silent_lines){line + next, line + next, tags});
}

void smem_read_comment(smem_arena *arena, smem_silences *silences, const char *text, size_t length,
                       unsigned line) {
  jmp_buf escape;
  jmp_buf *outer = smem_arena_guard(arena, &escape, SIZE_MAX);
  // Without memory the rest of the comment silences nothing, which is the safe side.
  if (setjmp(escape) == 0) {
    unsigned lines_passed = 0;
    for (cursor rest = {text, text + length}; rest.at < rest.end;) {
      const bool starts_word = rest.at == text || !is_word_byte(rest.at[-1]);
      if (starts_word && take(&rest, "NOLINT"))
        read_directive(arena, silences, &rest, line + lines_passed);
      else
        lines_passed += *rest.at++ == '\n';
    }
  }
  smem_arena_guard(arena, outer, SIZE_MAX);
}

bool smem_line_is_silent(const smem_silences *silences, unsigned line, smem_tag tag) {
  for (size_t i = 0; i < silences->closed.count; i++) {
    const smem_silent_lines *range = &silences->closed.items[i];
    if (range->first <= line && line <= range->last && (range->tags >> tag & 1)) return true;
  }
  return false;
}
