// What every step of a run sees: the program, the inputs, and the lanes in hand with their
// registers. All other state belongs to one of the parts, and is reached only through its header.
// Each part has a `run_new_` function, called once, and a `run_reset_` one, called before each run.
#ifndef SMEM_RUN_CURSOR_H
#define SMEM_RUN_CURSOR_H

#include "ir/evaluate.h"
#include "run/run.h"

typedef uint32_t lane_set;
enum { MAX_WARPS = SMEM_MAX_THREADS / SMEM_WARP_SIZE };

#define LANE_BIT(lane) ((lane_set)1 << (lane))
#define FOR_LANES(lane, set)                                                                       \
  for (lane_set rest_##lane = (set), lane;                                                         \
       rest_##lane && ((lane) = first_lane(rest_##lane), true); rest_##lane &= rest_##lane - 1)

static inline unsigned first_lane(lane_set lanes) { return (unsigned)__builtin_ctz(lanes); }

typedef struct {
  unsigned index;
  unsigned block; // its rank in the cluster
  unsigned char *registers;
  // Only the scheduler writes these.
  lane_set present, alive; // lanes that exist; and have neither returned nor been given up
  lane_set returned;
  // Only branch.c writes this: what the branches that led each lane here rest on.
  uint16_t control[SMEM_WARP_SIZE];
} warp;

struct interpreter {
  smem_arena *arena;
  const smem_kernel *kernel;
  const kernel_facts *facts;
  const program *code;

  // Fixed while a run lasts.
  const run_setup *setup;
  run_controls controls;
  uint32_t run; // counts from 1, so that a table need not be cleared between runs
  unsigned blocks, block_threads, block_warps;
  unsigned warp_count; // of all blocks
  warp *warps[MAX_WARPS];
  unsigned char *common_registers;
  size_t common_capacity, private_capacity;

  // Each part adds its cost to `steps`. The faults are the fault log's, and the end the
  // scheduler's.
  run_result result;

  struct schedule *schedule;
  struct wait_queues *waits;
  struct fault_log *log;
  struct branch_state *branches;
  struct abridging *abridging;
  struct region_table *regions;
  struct storage *storage;
  struct happens_before *order;
  struct race_detector *detector;
  struct block_barriers *barriers;
  struct named_barriers *named;
  struct mbarriers *mbarriers;
  struct engines *engines;
  struct proxy_fences *fences;
  struct cluster_state *cluster;
  struct async_copies *copies;
  struct releases *releases;
  struct uniform_table *uniforms;
};

// The lanes of one warp at one step.
typedef struct {
  interpreter *m;
  warp *w;
  lane_set lanes; // a step removes those that stop or wait
  const step *at;
  const smem_inst *inst;
} cursor;

static inline unsigned thread_of(const warp *w, unsigned lane) {
  return w->index * SMEM_WARP_SIZE + lane;
}

static inline unsigned thread_limit(const interpreter *m) { return m->warp_count * SMEM_WARP_SIZE; }

static inline warp_register *register_at(const interpreter *m, const warp *w, slot at) {
  unsigned char *file = at & SLOT_PRIVATE ? w->registers : m->common_registers;
  return (warp_register *)(void *)(file + (at & ~(slot)SLOT_PRIVATE));
}

static inline scalar in_lane(const warp_register *r, unsigned lane) {
  return r->lanes[r->same ? 0 : lane];
}

static inline scalar operand(const cursor *c, unsigned index, unsigned lane) {
  return in_lane(register_at(c->m, c->w, c->at->in[index]), lane);
}

static inline int64_t signed_operand(const cursor *c, unsigned index, unsigned lane) {
  return smem_signed_value(operand(c, index, lane).bits,
                           c->m->kernel->insts[c->inst->operands[index]].bits);
}

// Prepares a register for writes to some lanes, and keeps the values of the others.
static inline scalar *open_register(const interpreter *m, const warp *w, slot at, lane_set lanes) {
  warp_register *r = register_at(m, w, at);
  if (r->same && (at & SLOT_PRIVATE) && lanes != w->alive)
    for (unsigned lane = 1; lane < SMEM_WARP_SIZE; lane++) r->lanes[lane] = r->lanes[0];
  r->same = false;
  return r->lanes;
}

static inline void set_register(const interpreter *m, const warp *w, slot at, lane_set lanes,
                                scalar value) {
  if (at == SLOT_UNUSED) return;
  if ((at & SLOT_PRIVATE) && lanes != w->alive) {
    scalar *values = open_register(m, w, at, lanes);
    FOR_LANES(lane, lanes) values[lane] = value;
    return;
  }
  warp_register *r = register_at(m, w, at);
  r->same = true;
  r->lanes[0] = value;
}

static inline void set_lane(const interpreter *m, const warp *w, slot at, unsigned lane,
                            scalar value) {
  if (at != SLOT_UNUSED) open_register(m, w, at, LANE_BIT(lane))[lane] = value;
}

// Room for `bytes` in memory that is reused from run to run. Its contents are not kept.
static inline void *run_reserve(smem_arena *arena, void *old, size_t *capacity, size_t bytes) {
  if (old && bytes <= *capacity) return old;
  *capacity = bytes > 2 * *capacity ? bytes : 2 * *capacity;
  return smem_alloc(arena, *capacity, 1);
}

// Adds to the digest of what the run does outside shared and local memory.
static inline void run_note_effect(interpreter *m, uint64_t where, uint64_t value) {
  m->result.effects += mix_bits(mix_bits(where) + value);
}

#endif
