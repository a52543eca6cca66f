// What can be told about a kernel without values: which instructions the proof depends on,
// and what each loop does.
#ifndef SMEM_TRACE_SLICE_H
#define SMEM_TRACE_SLICE_H

#include "base/arena.h"
#include "ir/addresses.h"

typedef struct {
  bool matters;    // the proof needs its value
  bool is_drained; // all earlier copies of the thread are complete
  smem_id block;
} sliced_inst;

typedef struct {
  bool live;         // the proof needs to look inside
  bool has_results;  // what follows depends on how it ends
  bool synchronises; // the order of its iterations matters
  bool writes_shared, writes_elsewhere;
  bool acts; // it accesses memory or synchronises, other than by testing an mbarrier
  bool has_fence;
  bool signals;         // it has a barrier or a group of copies, or waits in an inner loop
  bool wants_constants; // it shifts or divides by a changing value, or goes through a local table
  bool fills_table;     // of those, one that writes the table
  bool toggles;         // it takes an exclusive or of a number that it carries along
  smem_id exit;         // its only exit block; SMEM_NONE or SMEM_LOST
} sliced_loop;

typedef struct {
  bool is_open;         // else each write to the object is a store
  uint64_t bytes, most; // of so many bytes, and of a number from 0 to this
} stored_range;

typedef struct {
  const smem_kernel *kernel;
  unsigned options;
  const smem_addresses *addresses;
  sliced_inst *insts;
  sliced_loop *loops;
  stored_range *stored; // for each object
  bool *doomed;         // for each block: every path from it aborts the launch or is impossible
  bool *aborts;         // of those: every path aborts the launch
  bool *is_inspected;   // for each parameter: it is a pointer whose bits may decide something
  bool uses_axis[3];
  bool reads_tables; // a load from a local table matters
  bool has_detached; // an access to another block, or one that is neither plain nor a cp.async
  bool has_async, has_split_barriers, has_warp_operations, has_unmodelled, trusts_collectives;
} slice;

enum {
  SLICE_STORED_VALUES = 1 << 0,    // the values written to shared memory matter too
  SLICE_MASKS = 1 << 1,            // so does each call that has a mask
  SLICE_COUNTED_BARRIERS = 1 << 2, // the block barriers that meet anywhere are one split barrier
  SLICE_STEPWISE = 1 << 3,         // for a stepwise trace
  SLICE_SUMS = 1 << 4,             // the integers that go through shared memory or up a warp matter
};

slice *slice_kernel(smem_arena *arena, const smem_kernel *kernel, unsigned options);

// A shuffle up a whole warp, where sums are followed.
bool may_pass_sum(const slice *f, const smem_inst *inst);

static inline bool may_load_shared_address(const slice *f, smem_id load) {
  const smem_inst *inst = &f->kernel->insts[load];
  return inst->flags & SMEM_POINTER && inst->bits == 64 && f->addresses->of[load].shared &&
         smem_may_touch_shared(f->addresses, inst, 0);
}

static inline bool is_counted_barrier(const slice *f, smem_id id) {
  return (f->options & SLICE_COUNTED_BARRIERS) && smem_meets_anywhere(f->kernel, id);
}

// Of a shuffle or a vote: whether it can give all lanes one value.
bool may_agree_across_lanes(const smem_inst *inst);

static inline bool may_end_thread(const smem_inst *inst) {
  return inst->op == SMEM_OP_UNMODELLED && inst->imm != 1;
}

static inline unsigned successor_count(const smem_block *block) {
  return block->exit == SMEM_EXIT_BRANCH ? 2 : block->exit == SMEM_EXIT_JUMP;
}

static inline bool loop_contains(const smem_loop *loop, smem_id block) {
  return block >= loop->header && block < loop->end;
}

#endif
