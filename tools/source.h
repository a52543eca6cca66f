// The few things that the command has to find in the text of a source file. Every other byte
// stays as it is, whatever the file's encoding and line ends.
#ifndef SMEM_TOOLS_SOURCE_H
#define SMEM_TOOLS_SOURCE_H

#include "files.h"

#include <stdint.h>

#define NOWHERE SIZE_MAX
#define INCLUDE_START "#include <smem/"

typedef struct {
  size_t start, end;
  const char *text;
} edit;

typedef SMEM_LIST(edit) edits;

// Of two edits that overlap, only the first is made.
content apply_edits(content text, edits *edits);

typedef struct {
  size_t start, end;
  bool in_directive;
  size_t directive_end; // on a directive's '#': where the line after it starts; else 0
} token;

typedef SMEM_LIST(token) tokens;

typedef struct {
  content text;
  offsets lines;
  tokens tokens;
  // The tokens `__shared__` and `SMEM_SHARED`. No edit changes which is the nth of them.
  offsets keywords;
} scanned;

scanned scan(content text);
bool token_is(const scanned *source, size_t index, const char *spelling);

// NOWHERE if the text has no such place. Both count from 1, and the column in bytes.
size_t offset_of(const scanned *source, size_t line, size_t column);

// Which keyword belongs to the variable declared at `offset`; NOWHERE if a macro hides it.
size_t keyword_of(const scanned *source, size_t offset);

// Whether it declares something named `smem` that would clash with the library's namespace.
bool takes_library_name(content text);

// Adds the line that includes <smem/HEADER>, if the text uses the macros and has no such line.
content with_include(content text, const char *header);

// A unified diff between texts whose lines correspond, but for that one.
void print_diff(FILE *out, const char *path, content before, content after);

#endif
