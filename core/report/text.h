// JSON holds only Unicode, but file names and source text are any bytes. A byte that is not part
// of a UTF-8 character travels as the private-use character U+EF00 + byte.
#ifndef SMEM_REPORT_TEXT_H
#define SMEM_REPORT_TEXT_H

#include <jansson.h>
#include <stdint.h>

// The length of the well-formed UTF-8 character that `text` begins with, or 0.
size_t smem_character_length(const char *text);

// JSON's null for a null `bytes`; a null pointer when memory is exhausted.
json_t *smem_json_text(const char *bytes);

// Turns such a string back into its bytes, in place.
void smem_restore_bytes(char *text);

// Names that must be the same on every run are built from this hash; start from SMEM_HASH_SEED.
#define SMEM_HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t smem_hash_text(uint64_t hash, const char *text);

#endif
