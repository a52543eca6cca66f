#include "run/engines.h"

#include "run/cluster.h"
#include "run/engine_access.h"
#include "run/scheduler.h"
#include "run/telling.h"
#include "run/wait_queues.h"

#include <string.h>

enum { KEPT_GROUPS = 8, GROUP_WARPS = SMEM_WARPGROUP_SIZE / SMEM_WARP_SIZE };

// One for the copies that an mbarrier counts, for a thread's stores or tcgen05 work, and for a
// warpgroup's wgmma.
typedef struct {
  smem_queue queue;
  uint64_t owner;
  vector_clock groups[KEPT_GROUPS]; // a ring of what the latest commits have closed
  uint32_t commits;
} engine;

// What is described, and is made when its barrier is known.
typedef struct {
  const step *at; // null for none
  scalar address, bytes;
} bulk_access;

struct engines {
  SMEM_LIST(engine) all;
  bulk_access (*described)[2]; // for each thread: the read and the write
};

struct engines *run_new_engines(smem_arena *arena) { return SMEM_NEW(arena, struct engines, 1); }

void run_reset_engines(interpreter *m) {
  struct engines *s = m->engines;
  s->all.count = 0;
  if (!m->facts->has_engines) return;
  if (!s->described) s->described = smem_alloc(m->arena, SMEM_MAX_THREADS, sizeof *s->described);
  memset(s->described, 0, thread_limit(m) * sizeof *s->described);
}

static engine *find_engine(const interpreter *m, smem_queue queue, uint64_t owner) {
  for (engine *e = m->engines->all.items; e < m->engines->all.items + m->engines->all.count; e++)
    if (e->queue == queue && e->owner == owner) return e;
  return NULL;
}

// Null, and the run is stopped, if there are too many.
static engine *engine_for(interpreter *m, smem_queue queue, uint64_t owner) {
  if (!find_engine(m, queue, owner) && m->engines->all.count < MAX_ENGINES)
    SMEM_PUSH(m->arena, m->engines->all, (engine){.queue = queue, .owner = owner});
  engine *found = find_engine(m, queue, owner);
  if (!found) run_stop(m, RUN_CUT_SHORT);
  return found;
}

static unsigned number_of(const interpreter *m, const engine *e) {
  return (unsigned)(e - m->engines->all.items);
}

static unsigned first_warp_of_group(const cursor *c) {
  return c->w->index - c->w->index % c->m->block_warps % GROUP_WARPS;
}

static uint64_t owner_of(const cursor *c, smem_queue queue, unsigned lane) {
  return queue == SMEM_QUEUE_MATRICES ? first_warp_of_group(c) : thread_of(c->w, lane);
}

static void stamp(interpreter *m, const engine *e, run_time **clock) {
  run_stamp(m, agent_of_engine(m, number_of(m, e)), run_times_of(m)->now, clock);
}

void run_start_work(cursor *c) {
  const smem_queue queue = smem_queue_of(c->inst);
  lane_set lanes = run_enabled_lanes(c);
  if (queue == SMEM_QUEUE_MATRICES) lanes &= -lanes;
  FOR_LANES(lane, lanes) {
    if (queue == SMEM_QUEUE_LOADS || queue == SMEM_QUEUE_MESSAGES) {
      c->m->engines->described[thread_of(c->w, lane)][c->inst->op == SMEM_OP_BULK_WRITE] =
          (bulk_access){c->at, operand(c, 0, lane), operand(c, 1, lane)};
      continue;
    }
    const engine *e = engine_for(c->m, queue, owner_of(c, queue, lane));
    if (e && c->inst->op == SMEM_OP_OPERAND_READ)
      run_read_operand(c, lane, number_of(c->m, e));
    else if (e)
      run_bulk_access(c, lane, operand(c, 0, lane), operand(c, 1, lane), number_of(c->m, e));
  }
}

void run_land(cursor *c, unsigned lane, uint64_t barrier, uint32_t blocks, run_time **clock) {
  const engine *e = engine_for(c->m, SMEM_QUEUE_LOADS, barrier);
  const bulk_access *described = c->m->engines->described[thread_of(c->w, lane)];
  for (int i = 0; i < 2 && e; i++) {
    // A read belongs to the write that comes right after it.
    if (!described[i].at ||
        (!i && c->m->kernel->insts[described[0].at->id].place != c->inst->place))
      continue;
    cursor issue = {c->m, c->w, c->lanes, described[i].at,
                    &c->m->kernel->insts[described[i].at->id]};
    if (!blocks || !i)
      run_bulk_access(&issue, lane, described[i].address, described[i].bytes, number_of(c->m, e));
    for (unsigned block = 0; block < c->m->blocks && i; block++)
      if (blocks >> block & 1)
        run_bulk_access(&issue, lane, run_moved_to(c, described[i].address, block),
                        described[i].bytes, number_of(c->m, e));
    c->lanes = issue.lanes;
  }
  if (e) stamp(c->m, e, clock);
}

void run_commit_tensor_work(cursor *c, unsigned lane, run_time **clock) {
  const engine *e = find_engine(c->m, SMEM_QUEUE_TENSOR, thread_of(c->w, lane));
  if (e) stamp(c->m, e, clock);
}

static void close_group(interpreter *m, engine *e, run_time *clock) {
  stamp(m, e, &clock);
  e->groups[e->commits++ % KEPT_GROUPS] = clock;
}

// A wgmma is one operation of four warps. So they meet at its commit, and whoever has waited for it
// comes after what they all did before.
static void commit_matrices(cursor *c) {
  interpreter *m = c->m;
  const unsigned first = first_warp_of_group(c);
  if (c->lanes != UINT32_MAX || first % m->block_warps + GROUP_WARPS > m->block_warps) {
    run_give_up(c, c->lanes);
    return;
  }
  run_wait(c, AT_WARPGROUP);
  for (unsigned i = first; i < first + GROUP_WARPS; i++)
    if (!run_waiting(m, m->warps[i], AT_WARPGROUP)) return;
  run_time *clock = NULL;
  for (unsigned i = first; i < first + GROUP_WARPS; i++) {
    run_publish(m, m->warps[i], UINT32_MAX, false, &clock);
    run_resume(m, m->warps[i], UINT32_MAX, AT_WARPGROUP);
  }
  engine *e = engine_for(m, SMEM_QUEUE_MATRICES, first);
  if (e) close_group(m, e, clock);
}

void run_follow_queue(cursor *c) {
  interpreter *m = c->m;
  const smem_queue queue = smem_queue_of(c->inst);
  const bool is_of_warp = queue == SMEM_QUEUE_MATRICES;
  if (c->inst->op == SMEM_OP_QUEUE_COMMIT && is_of_warp) {
    commit_matrices(c);
    return;
  }
  FOR_LANES(lane, is_of_warp ? c->lanes & -c->lanes : c->lanes) {
    engine *e = find_engine(m, queue, owner_of(c, queue, lane));
    if (e && c->inst->op == SMEM_OP_QUEUE_COMMIT) close_group(m, e, NULL);
    if (!e || c->inst->op == SMEM_OP_QUEUE_COMMIT) continue;
    const uint64_t asked = operand(c, 0, lane).bits,
                   pending = asked < KEPT_GROUPS ? asked : KEPT_GROUPS - 1;
    run_tell_signal(
        m, (run_signal){c->at->id, thread_of(c->w, lane), 0, SMEM_NONE, 0, e->commits, false});
    if (e->commits > pending)
      run_acquire(m, c->w, is_of_warp ? c->lanes : LANE_BIT(lane),
                  e->groups[(e->commits - 1 - pending) % KEPT_GROUPS]);
  }
}

void run_keep_engine_clocks(const interpreter *m) {
  for (size_t i = 0; i < m->engines->all.count; i++)
    for (unsigned group = 0; group < KEPT_GROUPS; group++)
      run_keep_clock(m->engines->all.items[i].groups[group]);
}
