// The source lines that results point at. Each file is read once.
#ifndef SMEM_TOOLS_LINES_H
#define SMEM_TOOLS_LINES_H

#include "base.h"

#include <stdint.h>

// Adds "source", the text of its line, to a place, and "character", the column in characters.
void quote(json_t *place);

// A hash of that line without its spaces and comments. `file` is as a place names it.
uint64_t hash_of_code(const char *file, json_int_t line);

#endif
