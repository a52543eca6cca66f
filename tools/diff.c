// The edits say where the texts differ, so there is nothing to search for.
#include "source.h"

#include <string.h>

enum { CONTEXT_LINES = 3 };

typedef struct {
  char sign;
  content line;
} row;

typedef SMEM_LIST(row) rows;

// As `patch` sees them: only a line feed ends a line.
static size_t line_end(content text, size_t at) {
  const char *feed = memchr(text.bytes + at, '\n', text.length - at);
  return feed ? (size_t)(feed - text.bytes) + 1 : text.length;
}

static size_t line_start(content text, size_t at) {
  while (at && text.bytes[at - 1] != '\n') at--;
  return at;
}

static content part(content text, size_t start, size_t end) {
  return (content){text.bytes + start, end - start};
}

static void add_rows(rows *rows, char sign, content text) {
  for (size_t at = 0; at < text.length; at = line_end(text, at))
    PUSH(*rows, (row){sign, part(text, at, line_end(text, at))});
}

// Whole lines that are inserted leave the line after them as it was.
static void add_change(rows *rows, content before, content after) {
  size_t common = 0;
  while (common < before.length && common < after.length) {
    const size_t old_end = before.length - common;
    const size_t new_end = after.length - common;
    const content last = part(before, line_start(before, old_end - 1), old_end);
    if (!same_content(last, part(after, line_start(after, new_end - 1), new_end))) break;
    common += last.length;
  }
  add_rows(rows, '-', part(before, 0, before.length - common));
  add_rows(rows, '+', part(after, 0, after.length - common));
  add_rows(rows, ' ', part(before, before.length - common, before.length));
}

static rows rows_of(content text, const edits *made) {
  rows rows = {0};
  size_t done = 0;
  for (size_t i = 0; i < made->count;) {
    const size_t start = line_start(text, made->items[i].start);
    size_t end = start;
    edits group = {0};
    while (i < made->count && (!group.count || line_start(text, made->items[i].start) < end)) {
      const edit *next = &made->items[i++];
      PUSH(group, (edit){next->start - start, next->end - start, next->text});
      end = line_end(text, next->end);
    }
    add_rows(&rows, ' ', part(text, done, start));
    add_change(&rows, part(text, start, end), apply_edits(part(text, start, end), &group));
    done = end;
  }
  add_rows(&rows, ' ', part(text, done, text.length));
  return rows;
}

static void print_row(FILE *out, const row *row) {
  (void)fputc(row->sign, out);
  (void)fwrite(row->line.bytes, 1, row->line.length, out);
  if (row->line.bytes[row->line.length - 1] != '\n')
    (void)fputs("\n\\ No newline at end of file\n", out);
}

// The lines that one side has among these rows, as a hunk's header names them.
static const char *range_of(const rows *rows, size_t start, size_t end, char other_side) {
  size_t before = 0;
  size_t inside = 0;
  for (size_t i = 0; i < end; i++)
    if (rows->items[i].sign != other_side) ++*(i < start ? &before : &inside);
  return FORMAT("%zu,%zu", before + (inside > 0), inside);
}

void print_diff(FILE *out, const char *path, content text, const edits *made) {
  const rows rows = rows_of(text, made);
  // A tab ends a name that has spaces.
  const char *name = FORMAT("%s%s%s", *path == '/' ? "" : "/", path, strchr(path, ' ') ? "\t" : "");
  (void)fprintf(out, "--- a%s\n+++ b%s\n", name, name);
  for (size_t at = 0; at < rows.count; at++) {
    if (rows.items[at].sign == ' ') continue;
    const size_t start = at > CONTEXT_LINES ? at - CONTEXT_LINES : 0;
    for (size_t next = at + 1; next < rows.count && next <= at + 2 * CONTEXT_LINES + 1; next++)
      if (rows.items[next].sign != ' ') at = next;
    const size_t end = at + CONTEXT_LINES < rows.count ? at + CONTEXT_LINES + 1 : rows.count;
    (void)fprintf(out, "@@ -%s +%s @@\n", range_of(&rows, start, end, '+'),
                  range_of(&rows, start, end, '-'));
    for (size_t i = start; i < end; i++) print_row(out, &rows.items[i]);
  }
}
