// The words, numbers and punctuation of maps and types. White space between them is skipped.
#ifndef SMEM_LAYOUT_SCANNER_H
#define SMEM_LAYOUT_SCANNER_H

#include "layout/failure.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char *rest;
  smem_error *error;
} smem_scanner;

// The length of the ASCII identifier or number at the start of `text`.
size_t smem_word_length(const char *text);

// Passes over the next word and returns its length, which is 0 if there is none.
size_t smem_scan_word(smem_scanner *scanner, const char **word);

// Passes over `token` if it comes next; a word matches only a whole word.
bool smem_scan_if(smem_scanner *scanner, const char *token);

// These fail with an error.
bool smem_scan(smem_scanner *scanner, const char *token);
bool smem_scan_number(smem_scanner *scanner, uint64_t most, uint64_t *number);
bool smem_scan_end(smem_scanner *scanner);
bool smem_scan_expected(smem_scanner *scanner, const char *what);

#endif
