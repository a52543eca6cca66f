// The plugin's options.
#ifndef SMEM_BASE_OPTIONS_H
#define SMEM_BASE_OPTIONS_H

#include "base/finding.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SMEM_CHECKS_ON, SMEM_CHECKS_OFF, SMEM_CHECKS_ERROR } smem_checks;

enum { SMEM_MOST_GPUS = 32, SMEM_LAST_GPU = 999 };

typedef struct {
  bool audit, strict, remarks, banks, dump_ir, self_check;
  smem_checks checks;
  uint32_t allowed;   // bit N silences smem_tag N
  const char *report; // a path, or null
  const char *links;  // likewise; see report/links.h
  // The compute capabilities of the GPUs that can run the code; see smem_gpus_of. The first
  // decides the limit on dynamic bytes.
  uint16_t gpus[SMEM_MOST_GPUS];
  uint32_t gpu_count;
  bool report_inputs; // it lists the files that were read
  // Only the `smem` command sets these.
  const char *cache, *build; // a folder for check/recall.h, and what tells builds of smem apart
  const char *lookups;       // a path; see report/lookups.h
  bool repair;               // look for barriers to add, and give no verdict
  const char *kernels;       // patterns, one on each line; null for all kernels

  // Whether a comment on that line silences the tag. May be null.
  bool (*line_silences)(void *context, const smem_place *place, smem_tag tag);
  void *context;
} smem_options;

// Applies one option, such as "checks=off". Returns null, or what is wrong with it. The options
// keep pointing into `text`.
const char *smem_parse_option(smem_arena *arena, smem_options *options, const char *text);

// Whether one of the patterns, which may be null, matches the name, with or without its template
// arguments.
bool smem_picks_kernel(const char *patterns, const char *name);

#ifdef __cplusplus
}
#endif

#endif
