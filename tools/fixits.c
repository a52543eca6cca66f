#include "fixits.h"

#include "compile.h"

#include <stdlib.h>
#include <string.h>

// Undoes LLVM's write_escaped, and moves past the closing quote.
static const char *read_quoted(const char **cursor) {
  const char *at = *cursor;
  char *text = NEW(char, strlen(at) + 1);
  char *to = text;
  while (*at && *at != '"') {
    if (*at != '\\' || !at[1]) {
      *to++ = *at++;
    } else if (strspn(at + 1, "01234567") >= 3) {
      *to++ = (char)strtol(copy_text(at + 1, 3), NULL, 8);
      at += 4;
    } else {
      *to++ = at[1];
      if (at[1] == 't') to[-1] = '\t';
      if (at[1] == 'n') to[-1] = '\n';
      at += 2;
    }
  }
  *cursor = at + (*at == '"');
  return text;
}

static bool skip(const char **cursor, const char *expected) {
  if (!starts_with(*cursor, expected)) return false;
  *cursor += strlen(expected);
  return true;
}

static bool read_number(const char **cursor, const char *lead, size_t *number) {
  if (!skip(cursor, lead)) return false;
  char *end = NULL;
  *number = strtoul(*cursor, &end, 10);
  *cursor = end;
  return true;
}

// fix-it:"FILE":{LINE:COLUMN-LINE:COLUMN}:"TEXT"
static bool read_fixit(const char *at, fixit *fixit) {
  if (!skip(&at, "fix-it:\"")) return false;
  fixit->file = read_quoted(&at);
  if (!read_number(&at, ":{", &fixit->line) || !read_number(&at, ":", &fixit->column) ||
      !read_number(&at, "-", &fixit->end_line) || !read_number(&at, ":", &fixit->end_column) ||
      !skip(&at, "}:\""))
    return false;
  fixit->text = read_quoted(&at);
  return !strchr(fixit->text, '\n');
}

fixits read_fixits(const char *log) {
  fixits fixits = {0};
  const strings lines = split(log, "\n");
  bool wanted = false;
  bool in_cure = false;
  for (size_t i = 0; i < lines.count; i++) {
    fixit fixit;
    if (read_fixit(lines.items[i], &fixit)) {
      if (wanted) PUSH(fixits, fixit);
      in_cure = true;
      continue;
    }
    if (in_cure) wanted = in_cure = false;
    if (is_error(lines.items[i])) wanted = ends_with(lines.items[i], "[smem-deref-mut]");
  }
  return fixits;
}
