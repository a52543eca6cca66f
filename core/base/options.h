// The plugin's options.
#ifndef SMEM_BASE_OPTIONS_H
#define SMEM_BASE_OPTIONS_H

#include "base/finding.h"

typedef enum { SMEM_CHECKS_ON, SMEM_CHECKS_OFF, SMEM_CHECKS_ERROR } smem_checks;

typedef struct {
  bool audit, strict, remarks, banks;
  smem_checks checks;
  uint32_t allowed;   // bit N silences smem_tag N
  const char *report; // a path, or null

  // Whether a comment on that line silences the tag. May be null.
  bool (*line_silences)(void *context, const smem_place *place, smem_tag tag);
  void *context;
} smem_options;

#endif
