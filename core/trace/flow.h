// What can be told about a kernel without values: where addresses come from, which instructions
// the proof depends on, and what each loop does.
#ifndef SMEM_TRACE_FLOW_H
#define SMEM_TRACE_FLOW_H

#include "base/arena.h"
#include "ir/kernel.h"

#define FLOW_MANY (SMEM_NONE - 1)

typedef struct {
  bool matters;      // the proof needs its value
  bool shared;       // it may be, or be made from, a shared address
  bool owned;        // on every path it is a pointer into a chunk
  bool escapes;      // a local whose address goes where it cannot be followed
  bool holds_shared; // a local that may hold a shared address
  bool written;      // a root through which the kernel writes
  smem_id root;      // the instruction whose memory it points into; SMEM_NONE or FLOW_MANY
  smem_id claim;     // the claim that it derives from on every path, or SMEM_NONE
  smem_id block;
} inst_flow;

typedef struct {
  bool live;         // the proof needs to look inside
  bool has_results;  // what follows depends on how it ends
  bool synchronises; // the order of its iterations matters
  bool writes_shared, writes_elsewhere;
  bool acts;            // it accesses memory or synchronises, other than by testing an mbarrier
  bool wants_constants; // it shifts or divides by a changing value, or fills a local table
  smem_id exit;         // its only exit block; SMEM_NONE or FLOW_MANY
} loop_flow;

typedef struct {
  const smem_kernel *kernel;
  inst_flow *insts;
  loop_flow *loops;
  bool *doomed; // for each block: every path from it aborts the launch or is impossible
  bool *aborts; // of those: every path aborts the launch
  bool uses_axis[3];
  bool has_async, has_split_barriers, has_warp_operations, trusts_collectives;
  bool shared_escapes, local_escapes, writes_anywhere, writes_elsewhere;
} flow;

// With `stored_values`, the values written to shared memory matter too.
flow *flow_analyse(smem_arena *arena, const smem_kernel *kernel, bool stored_values);

// Fills in `root`, `shared` and what follows from them.
void flow_follow_addresses(flow *f);

bool may_touch_shared(const flow *f, const smem_inst *inst, unsigned operand);
// Whether it may touch memory that is neither shared nor a private local.
bool may_touch_elsewhere(const flow *f, const smem_inst *inst, unsigned operand);
// The local that the operand points into, if its contents can be followed; else SMEM_NONE.
smem_id private_local(const flow *f, smem_id address);

// Of a shuffle or a vote: whether it can give all lanes one value.
bool may_agree_across_lanes(const smem_inst *inst);

static inline unsigned successor_count(const smem_block *block) {
  return block->exit == SMEM_EXIT_BRANCH ? 2 : block->exit == SMEM_EXIT_JUMP;
}

static inline bool loop_contains(const smem_loop *loop, smem_id block) {
  return block >= loop->header && block < loop->end;
}

#endif
