// The names of what takes part in a fault, and the start of its finding.
#ifndef SMEM_WITNESS_WRITER_H
#define SMEM_WITNESS_WRITER_H

#include "witness/context.h"

typedef struct {
  const search_context *cx;
  smem_arena *arena;
  smem_findings *worded; // holds the one finding
  const fault *fault;
  smem_tag tag;
  unsigned block[3];
  bool has_requirement;
  const char *when; // ", when n = 17", or nothing
} writer;

const smem_place *place_in_finding(const writer *w, smem_id inst);
// Of a thread as a run numbers them; its block is named if there are several.
const char *thread_name(const writer *w, unsigned thread);
const char *actor_name(const writer *w, unsigned thread, access_kind kind);
const char *access_noun(access_kind kind);
const char *access_verb(access_kind kind);
const char *object_name(const writer *w, smem_id object);
// That of the fault's bytes.
const char *element_name(const writer *w, smem_id object);
// "this read of 'tile'"
const char *this_access(const writer *w, access_kind kind, smem_id object);
// "'full[2]'", "barrier 1" or "the cluster's barrier". `object` and `offset` are as in run_signal.
const char *barrier_name(const writer *w, smem_id inst, smem_id object, int64_t offset);

smem_finding *begin_finding(const writer *w, smem_id inst, smem_id object, const char *text);
void add_note(const writer *w, smem_finding *finding, smem_id inst, const char *text);

static inline unsigned warps_in_block(const writer *w) {
  return (w->block[0] * w->block[1] * w->block[2] + SMEM_WARP_SIZE - 1) / SMEM_WARP_SIZE;
}

#endif
