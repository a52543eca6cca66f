#include "lines.h"

#include "files.h"
#include "report/text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_QUOTED_LINE = 2000 };

typedef struct {
  content text;
  offsets starts;
  uint64_t *hashes; // of each line; 0 until it is asked for
} file_lines;

static const file_lines *lines_of(const char *file) {
  static json_t *indices;
  static SMEM_LIST(file_lines) files;
  if (!indices) indices = json_object();
  if (!json_object_get(indices, file)) {
    file_lines lines = {0};
    if (!read_file(bytes_of(file), &lines.text)) lines.starts = line_starts(lines.text);
    lines.hashes = NEW(uint64_t, lines.starts.count + 1);
    json_object_set_new(indices, file, json_integer((json_int_t)files.count));
    PUSH(files, lines);
  }
  return &files.items[number_of(indices, file)];
}

static bool has_line(const file_lines *lines, json_int_t line) {
  return line > 0 && (size_t)line <= lines->starts.count;
}

static size_t skipped_in(const file_lines *lines, json_int_t line) {
  return line == 1 ? bom_length(lines->text) : 0;
}

static char *text_of_line(const file_lines *lines, json_int_t line) {
  const char *start = lines->text.bytes + lines->starts.items[line - 1] + skipped_in(lines, line);
  return copy_text(start, strcspn(start, "\r\n"));
}

void quote(json_t *place) {
  if (!json_is_object(place)) return;
  const file_lines *lines = lines_of(text_of(place, "file"));
  const json_int_t line = number_of(place, "line");
  if (!has_line(lines, line)) return;
  char *text = text_of_line(lines, line);
  const size_t length = strnlen(text, LONGEST_QUOTED_LINE);
  text[length] = 0;
  json_object_set_new(place, "source", smem_json_text(text));

  const size_t column = (size_t)number_of(place, "column"), skipped = skipped_in(lines, line);
  const size_t before = column > skipped ? column - skipped - 1 : 0;
  if (before < length) text[before] = 0;
  json_auto_t *prefix = smem_json_text(text);
  json_int_t character = 1;
  for (const char *at = json_string_value(prefix); *at; at++) character += (*at & 0xC0) != 0x80;
  json_object_set_new(place, "character", json_integer(character));
}

uint64_t hash_of_code(const char *file, json_int_t line) {
  const file_lines *lines = lines_of(file);
  if (!has_line(lines, line)) return 0;
  if (lines->hashes[line]) return lines->hashes[line];
  char *code = text_of_line(lines, line), *to = code;
  for (const char *at = code; *at && !starts_with(at, "//"); at++) {
    if (starts_with(at, "/*")) {
      if (!(at = strstr(at + 2, "*/"))) break;
      at++;
    } else if (!isspace((unsigned char)*at)) {
      *to++ = *at;
    }
  }
  *to = 0;
  return lines->hashes[line] = smem_hash_text(SMEM_HASH_SEED, code);
}
