// The few things that the command has to find in the text of a source file. Every other byte
// stays as it is, whatever the file's encoding and line ends.
#ifndef SMEM_TOOLS_SOURCE_H
#define SMEM_TOOLS_SOURCE_H

#include "files.h"

#include <stdint.h>

#define NOWHERE SIZE_MAX

typedef struct {
  size_t start, end;
  const char *text;
} edit;

typedef SMEM_LIST(edit) edits;

// Of two edits that overlap, only the first is made. `wanted` is left with those that were, in the
// order of the text.
content apply_edits(content text, edits *wanted);

// The unified diff of those edits.
void print_diff(FILE *out, const char *path, content text, const edits *made);

typedef struct {
  size_t start, end;
  bool in_directive;
  size_t directive_end; // on a directive's '#': where the line after it starts; else 0
} token;

typedef SMEM_LIST(token) tokens;

typedef struct {
  content text;
  tokens tokens;
} scanned;

scanned scan(content text);
bool is_word_byte(char byte);
bool token_is(const scanned *source, size_t index, const char *spelling);
const char *spelling_of(const scanned *source, size_t index);

// The index of the token that holds `offset`, or else of the next.
size_t token_from(const scanned *source, size_t offset);

typedef struct {
  size_t start, end;
} span;

// The outermost function, class or other declaration that holds `offset`, short of a namespace.
span declaration_around(const scanned *source, size_t offset);

// A guess at the name of that function or class: the word before its parameters, or after `struct`.
const char *name_declared(const scanned *source, span declaration);

// Whether the token is the '#' of a directive whose name begins so.
bool is_directive(const scanned *source, size_t index, const char *prefix);

// What the #include at this token names; "" if it is none.
const char *included_name(const scanned *source, size_t index);

// Whether the conditionals let this token be compiled whenever the later one is.
bool is_compiled_with(const scanned *source, size_t index, size_t later);

// Includes the header for all the code up to the token `last_use`.
edit include_line(const scanned *source, size_t last_use, const char *header);

#endif
