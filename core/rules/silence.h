// Which lines of one file are covered by NOLINT, NOLINTNEXTLINE, or NOLINTBEGIN to NOLINTEND.
// Only a comment that names a tag, or `smem-*`, counts: a bare NOLINT was written for another
// tool, and must not switch off a proof.
#ifndef SMEM_RULES_SILENCE_H
#define SMEM_RULES_SILENCE_H

#include "base/finding.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  unsigned first, last;
  uint32_t tags;
} smem_silent_lines;

typedef struct {
  SMEM_LIST(smem_silent_lines) closed, open; // a range that is never closed silences nothing
} smem_silences;

// Give it the file's comments in order. `line` is where the comment starts.
void smem_read_comment(smem_arena *arena, smem_silences *silences, const char *text, size_t length,
                       unsigned line);

bool smem_line_is_silent(const smem_silences *silences, unsigned line, smem_tag tag);

#ifdef __cplusplus
}
#endif

#endif
