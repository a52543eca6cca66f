// Paths, and reading and writing whole files.
#ifndef SMEM_TOOLS_FILES_H
#define SMEM_TOOLS_FILES_H

#include "base.h"

// A text that may hold any byte; it also ends in a null character.
typedef struct {
  const char *bytes;
  size_t length;
} content;

bool same_content(content a, content b);

// Returns null, or why the file cannot be read.
const char *read_file(const char *path, content *result);
// `what` names the file in the error that ends the program if it cannot be read as JSON.
json_t *read_json(const char *path, const char *what);
const char *json_as_text(const json_t *value);

// Ends the program now if `path` could not be written after a long run, and later as soon as it
// turns out to be an input, under any name. `option` is the one that asked for it.
void claim_output(const char *option, const char *path);
// For a file that the run depends on. read_file calls it.
void note_input(const char *path);
// Ends the program if that fails.
void flush_standard_output(void);
// Replaces the file whole; a null path or "-" is standard output.
void write_output(const char *path, const char *text);

bool is_directory(const char *path);
bool file_exists(const char *path);
bool is_writable(const char *path);
bool is_source_name(const char *path);
const char *base_name(const char *path);
const char *parent_of(const char *path);
// Absolute, and without links if it exists. A null `directory` is the current one.
const char *resolve(const char *directory, const char *path);
// The rest of `path` after `directory` and a slash, or null if it lies elsewhere.
const char *below(const char *directory, const char *path);
// Relative to the current directory if it lies inside.
const char *short_path(const char *path);

size_t bom_length(content text);
// The start of the line after the one that holds `offset`. Lines end as they do for Clang.
size_t next_line(content text, size_t offset);
typedef SMEM_LIST(size_t) offsets;
offsets line_starts(content text);

#endif
