// Annotation changes lines in place and adds at most one, so the two texts are aligned by that one
// line, with no search.
#include "source.h"

#include <string.h>

enum { CONTEXT_LINES = 3 };

typedef SMEM_LIST(content) lines;

typedef struct {
  const content *before, *after; // `before` is null for the added line
} row;

// As `patch` sees them: only a line feed ends a line.
static lines split_lines(content text) {
  lines lines = {0};
  for (size_t at = 0; at < text.length;) {
    const char *feed = memchr(text.bytes + at, '\n', text.length - at);
    const size_t end = feed ? (size_t)(feed - text.bytes) + 1 : text.length;
    PUSH(lines, (content){text.bytes + at, end - at});
    at = end;
  }
  return lines;
}

static bool is_changed(row row) { return !row.before || !same_content(*row.before, *row.after); }

static void print_line(FILE *out, char sign, const content *line) {
  (void)fputc(sign, out);
  (void)fwrite(line->bytes, 1, line->length, out);
  if (line->bytes[line->length - 1] != '\n') (void)fputs("\n\\ No newline at end of file\n", out);
}

static void print_rows(FILE *out, const row *rows, size_t start, size_t end) {
  while (start < end) {
    size_t stop = start;
    while (stop < end && is_changed(rows[stop])) stop++;
    for (size_t i = start; i < stop; i++)
      if (rows[i].before) print_line(out, '-', rows[i].before);
    for (size_t i = start; i < stop; i++) print_line(out, '+', rows[i].after);
    if (stop < end) print_line(out, ' ', rows[stop].after);
    start = stop + 1;
  }
}

static size_t added_line(const lines *before, const lines *after) {
  for (size_t i = 0; after->count > before->count && i < after->count; i++)
    if (memmem(after->items[i].bytes, after->items[i].length, INCLUDE_START,
               strlen(INCLUDE_START)) &&
        (i == before->count || !same_content(before->items[i], after->items[i])))
      return i;
  return NOWHERE;
}

void print_diff(FILE *out, const char *path, content before, content after) {
  const lines old = split_lines(before);
  const lines new = split_lines(after);
  const size_t added = added_line(&old, &new);
  row *rows = NEW(row, new.count);
  for (size_t i = 0; i < new.count; i++)
    rows[i] = (row){i == added ? NULL : &old.items[i - (i > added)], &new.items[i]};

  // A tab ends a name that has spaces.
  const char *name = FORMAT("%s%s%s", *path == '/' ? "" : "/", path, strchr(path, ' ') ? "\t" : "");
  (void)fprintf(out, "--- a%s\n+++ b%s\n", name, name);
  for (size_t at = 0; at < new.count; at++) {
    if (!is_changed(rows[at])) continue;
    const size_t start = at > CONTEXT_LINES ? at - CONTEXT_LINES : 0;
    for (size_t next = at + 1; next < new.count && next <= at + 2 * CONTEXT_LINES + 1; next++)
      if (is_changed(rows[next])) at = next;
    const size_t end = at + CONTEXT_LINES < new.count ? at + CONTEXT_LINES + 1 : new.count;
    (void)fprintf(out, "@@ -%zu,%zu +%zu,%zu @@\n", start + 1 - (start > added),
                  end - start - (start <= added && added < end), start + 1, end - start);
    print_rows(out, rows, start, end);
  }
}
