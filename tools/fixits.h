// The fix-its of the type rules, as -fdiagnostics-parseable-fixits prints them.
#ifndef SMEM_TOOLS_FIXITS_H
#define SMEM_TOOLS_FIXITS_H

#include "base.h"

typedef struct {
  const char *file, *text;
  size_t line, column, end_line, end_column;
} fixit;

typedef SMEM_LIST(fixit) fixits;

// For each smem-deref-mut error in the log, the first cure that it or its notes offer.
fixits read_fixits(const char *log);

#endif
