// What every part of the command uses. The program is short-lived: it allocates from one arena,
// and leaves at the first error that stops the whole run.
#ifndef SMEM_TOOLS_BASE_H
#define SMEM_TOOLS_BASE_H

#include "base/arena.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

extern smem_arena *memory;

#define NEW(type, count) SMEM_NEW(memory, type, count)
#define PUSH(list, ...) SMEM_PUSH(memory, list, __VA_ARGS__)
#define FORMAT(...) smem_format(memory, __VA_ARGS__)
#define COUNT(array) (sizeof(array) / sizeof *(array))

// Visits the items of the array `object[key]`; there are none if it is not an array.
#define EACH(item, object, key)                                                                    \
  for (size_t item##_at = 0; item##_at < json_array_size(json_object_get(object, key));            \
       item##_at++)                                                                                \
    for (json_t *item = json_array_get(json_object_get(object, key), item##_at); item; item = NULL)

// Visits the names of an object's members; there are none if it is not an object.
#define KEYS(key, object)                                                                          \
  for (const char *key = json_object_iter_key(json_object_iter(object)); key;                      \
       key = json_object_iter_key(json_object_iter_next(object, json_object_key_to_iter(key))))

typedef SMEM_LIST(const char *) strings;

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tell(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A growing text: print to `stream`, then take it with finish_text.
typedef struct {
  FILE *stream;
  char *bytes;
  size_t length;
} text_builder;
FILE *start_text(text_builder *builder);
char *finish_text(text_builder *builder);

char *copy_text(const char *text, size_t length);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool same(const char *a, const char *b);
bool contains(const strings *list, const char *text);
void push_all(strings *list, const strings *more);
strings split(const char *text, const char *separators);
const char *counted(size_t count, const char *noun);
long parse_number(const char *what, const char *text, long least, long most);

// getopt_long, but operands come in order, as OPERAND, and a bad option ends the program.
enum { OPERAND = 1 };
struct option;
int next_option(int argc, char **argv, const char *letters, const struct option *options);

// Lenient readers of JSON: a missing or mistyped member is "", 0 or false.
const char *text_of(const json_t *object, const char *key);
json_int_t number_of(const json_t *object, const char *key);
bool flag_of(const json_t *object, const char *key);
size_t size_of(const json_t *object, const char *key);
void add_once(json_t *array, json_t *item);
// The member `key` of `table`, which is first made with `make` if there is none.
json_t *member(json_t *table, const char *key, json_t *(*make)(void));
// Returns the new count.
json_int_t count_up(json_t *counts, const char *key);
// The values in the order of their keys. In `table` each is then replaced by its index.
json_t *sorted_values(json_t *table);

// The bytes that a JSON string stands for.
char *bytes_of(const char *json_text);
// The same, with '?' for each character that a terminal would obey, except tabs and line ends.
const char *printable(const char *json_text);
const char *printable_line(const char *json_text);
// Writes those characters as escapes, and `also_escaped`, which must not be part of JSON's syntax.
void print_json(FILE *out, const json_t *value, size_t flags, char also_escaped);

// Whether `out` is a terminal that obeys escape sequences.
bool is_terminal(FILE *out);
// `colour` is such a sequence's parameters, as "1;31". $NO_COLOR turns it off.
const char *painted(FILE *out, const char *colour, const char *text);

#endif
