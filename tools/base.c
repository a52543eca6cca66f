#include "base.h"

#include "report/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

smem_arena *memory;

static void say(const char *prefix, const char *format, va_list arguments) {
  char *text = NULL;
  (void)fflush(stdout);
  if (vasprintf(&text, format, arguments) < 0) return;
  (void)fprintf(stderr, "smem: %s%s\n", prefix, printable(text));
  free(text);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say("error: ", format, arguments);
  va_end(arguments);
  exit(EXIT_TROUBLE);
}

void tell(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say("", format, arguments);
  va_end(arguments);
}

FILE *start_text(text_builder *builder) {
  builder->stream = open_memstream(&builder->bytes, &builder->length);
  if (!builder->stream) fail("out of memory");
  return builder->stream;
}

char *finish_text(text_builder *builder) {
  if (ferror(builder->stream) || fclose(builder->stream) != 0) fail("out of memory");
  char *text = copy_text(builder->bytes, builder->length);
  free(builder->bytes);
  return text;
}

char *copy_text(const char *text, size_t length) {
  return memcpy(NEW(char, length + 1), text, length);
}

bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) && same(text + strlen(text) - strlen(suffix), suffix);
}

bool same(const char *a, const char *b) { return strcmp(a, b) == 0; }

bool contains(const strings *list, const char *text) {
  for (size_t i = 0; i < list->count; i++)
    if (same(list->items[i], text)) return true;
  return false;
}

void push_all(strings *list, const strings *more) {
  for (size_t i = 0; i < more->count; i++) PUSH(*list, more->items[i]);
}

strings split(const char *text, const char *separators) {
  strings parts = {0};
  char *rest = copy_text(text, strlen(text));
  for (const char *part = NULL; (part = strsep(&rest, separators));)
    if (*part) PUSH(parts, part);
  return parts;
}

const char *counted(size_t count, const char *noun) {
  return FORMAT("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

long parse_number(const char *what, const char *text, long least, long most) {
  char *end = NULL;
  errno = 0;
  const long number = strtol(text, &end, 10);
  if (errno || end == text || *end || number < least || number > most)
    fail("%s must be a number from %ld to %ld, not '%s'", what, least, most, text);
  return number;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options) {
  const char *argument = argv[optind];
  const int code = getopt_long(argc, argv, FORMAT("-:%s", letters), options, NULL);
  if (code == '?') fail("unknown option '%s' (see smem %s --help)", argument, argv[0]);
  if (code == ':') fail("'%s' needs a value", argument);
  if (code != -1 && optarg && !*optarg) fail("an argument is empty");
  return code;
}

const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

json_int_t number_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

bool flag_of(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

size_t size_of(const json_t *object, const char *key) {
  return json_array_size(json_object_get(object, key));
}

void add_once(json_t *array, json_t *item) {
  for (size_t i = 0; i < json_array_size(array); i++)
    if (json_equal(json_array_get(array, i), item)) return;
  json_array_append(array, item);
}

json_t *member(json_t *table, const char *key, json_t *(*make)(void)) {
  if (!json_object_get(table, key)) json_object_set_new(table, key, make());
  return json_object_get(table, key);
}

json_int_t count_up(json_t *counts, const char *key) {
  const json_int_t count = number_of(counts, key) + 1;
  json_object_set_new(counts, key, json_integer(count));
  return count;
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

json_t *sorted_values(json_t *table) {
  strings keys = {0};
  for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at))
    PUSH(keys, json_object_iter_key(at));
  if (keys.count) qsort((void *)keys.items, keys.count, sizeof *keys.items, compare_keys);
  json_t *values = json_array();
  for (size_t i = 0; i < keys.count; i++) {
    json_array_append(values, json_object_get(table, keys.items[i]));
    json_object_set_new(table, keys.items[i], json_integer((json_int_t)i));
  }
  return values;
}

char *bytes_of(const char *json_text) {
  char *bytes = copy_text(json_text, strlen(json_text));
  smem_restore_bytes(bytes);
  return bytes;
}

// Control characters, and those that change the direction of text or end a line.
static bool is_obeyed(unsigned code) {
  return code < ' ' || (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// Takes the next character of `*text`. A byte that is not UTF-8 stands for itself.
static unsigned next_character(const char **text) {
  const unsigned char *at = (const unsigned char *)*text;
  const size_t length = smem_character_length(*text);
  unsigned code = length > 1 ? at[0] & (0x7FU >> length) : at[0];
  for (size_t i = 1; i < length; i++) code = code << 6 | (at[i] & 0x3FU);
  *text += length ? length : 1;
  return code;
}

const char *printable(const char *json_text) {
  char *text = bytes_of(json_text), *to = text;
  for (const char *at = text; *at;) {
    const char *start = at;
    const unsigned code = next_character(&at);
    if (is_obeyed(code) && code != '\t' && code != '\n' && !(code == '\r' && *at == '\n'))
      *to++ = '?';
    else
      while (start < at) *to++ = *start++;
  }
  *to = 0;
  return text;
}

const char *printable_line(const char *json_text) {
  char *text = bytes_of(json_text);
  for (char *at = text; (at = strchr(at, '\n'));) *at = '?';
  return printable(text);
}

void print_json(FILE *out, const json_t *value, size_t flags, char also_escaped) {
  char *text = json_dumps(value, flags);
  const char *written = text;
  for (const char *at = text; *at;) {
    const char *start = at;
    const unsigned code = next_character(&at);
    if (code != (unsigned char)also_escaped && (code == '\n' || !is_obeyed(code))) continue;
    (void)fwrite(written, 1, (size_t)(start - written), out);
    (void)fprintf(out, "\\u%04x", code);
    written = at;
  }
  (void)fputs(written, out);
  free(text);
}

bool is_terminal(FILE *out) {
  const char *terminal = getenv("TERM");
  return isatty(fileno(out)) && !(terminal && same(terminal, "dumb"));
}

const char *painted(FILE *out, const char *colour, const char *text) {
  return is_terminal(out) && !getenv("NO_COLOR") ? FORMAT("\033[%sm%s\033[0m", colour, text) : text;
}
