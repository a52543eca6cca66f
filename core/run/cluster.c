#include "run/cluster.h"

#include "run/fault_log.h"
#include "run/proxy_fences.h"
#include "run/scheduler.h"
#include "run/telling.h"
#include "run/wait_queues.h"

#include <string.h>

// The latest of one agent to one block.
typedef struct {
  fault access;
  unsigned agent, block;
  bool is_over; // a thread of that block has come after it
} remote_access;

struct cluster_state {
  lane_set arrived[MAX_WARPS], released[MAX_WARPS]; // the latter may pass their wait
  run_time *arrivals;
  vector_clock completed;
  uint32_t rounds;
  SMEM_LIST(remote_access) accesses;
  uint32_t *latest; // by block and agent: 1 + an index, which may be stale
};

enum { AGENT_LIMIT = 2 * SMEM_MAX_THREADS + MAX_ENGINES };

struct cluster_state *run_new_cluster(smem_arena *arena) {
  return SMEM_NEW(arena, struct cluster_state, 1);
}

void run_reset_cluster(interpreter *m) {
  struct cluster_state *s = m->cluster;
  *s = (struct cluster_state){.accesses = s->accesses, .latest = s->latest};
  s->accesses.count = 0;
  if ((m->blocks > 1 || m->facts->has_engines) && !s->latest)
    s->latest = SMEM_NEW(m->arena, uint32_t, (size_t)m->blocks *AGENT_LIMIT);
}

scalar run_block_index(const cursor *c) {
  const unsigned *extents = c->m->kernel->cluster;
  const uint64_t axis = c->inst->imm;
  unsigned rank = c->w->block;
  for (uint64_t i = 0; i < axis; i++) rank /= extents[i];
  scalar index = c->m->setup->block_index[axis];
  index.bits += rank % extents[axis] - index.bits % extents[axis];
  return index;
}

unsigned run_take_block(const cursor *c, uint64_t *address) {
  const uint64_t mark = *address / BLOCK_PITCH;
  if (c->m->blocks == 1 || !mark || mark > c->m->blocks) return c->w->block;
  *address %= BLOCK_PITCH;
  return (unsigned)mark - 1;
}

scalar run_moved_to(const cursor *c, scalar address, unsigned block) {
  run_take_block(c, &address.bits);
  if (block != c->w->block) address.bits += (block + UINT64_C(1)) * BLOCK_PITCH;
  return address;
}

scalar run_address_in_block(const cursor *c, scalar address, scalar rank) {
  uint64_t own = address.bits;
  if (c->inst->imm) rank = (scalar){.bits = run_take_block(c, &own) & ~1U};
  if (rank.bits >= c->m->blocks || !c->m->kernel->cluster[0]) return (scalar){.rests = RESTS_GUESS};
  address.rests |= rank.rests;
  return run_moved_to(c, address, (unsigned)rank.bits);
}

uint32_t run_named_blocks(cursor *c, unsigned lane) {
  const scalar blocks = operand(c, smem_blocks_operand(c->inst), lane);
  if (blocks.bits && !(blocks.bits >> c->m->blocks) && !(blocks.rests & RESTS_GUESS))
    return (uint32_t)blocks.bits;
  run_give_up(c, LANE_BIT(lane));
  return 0;
}

void run_count_cluster(const interpreter *m, uint64_t *expected, uint64_t *arrived) {
  *expected = *arrived = 0;
  for (unsigned i = 0; i < m->warp_count; i++) {
    const lane_set living = m->warps[i]->present & ~m->warps[i]->returned;
    *expected += (unsigned)__builtin_popcount(living);
    *arrived += (unsigned)__builtin_popcount(living & m->cluster->arrived[i]);
  }
}

static void pass_waits(interpreter *m, const warp *w) {
  const lane_set passing = run_waiting(m, w, AT_CLUSTER) & m->cluster->released[w->index];
  m->cluster->released[w->index] &= ~passing;
  run_acquire(m, w, passing, m->cluster->completed);
  run_resume(m, w, passing, AT_CLUSTER);
}

// Threads that have returned are excused.
static void end_round_if_due(interpreter *m) {
  struct cluster_state *s = m->cluster;
  uint64_t expected = 0, arrived = 0;
  run_count_cluster(m, &expected, &arrived);
  if (!arrived || arrived < expected) return;
  s->completed = s->arrivals;
  s->arrivals = NULL;
  s->rounds++;
  memcpy(s->released, s->arrived, sizeof s->released);
  memset(s->arrived, 0, sizeof s->arrived);
  for (unsigned i = 0; i < m->warp_count; i++) pass_waits(m, m->warps[i]);
}

void run_use_cluster_barrier(cursor *c) {
  interpreter *m = c->m;
  struct cluster_state *s = m->cluster;
  const lane_set midway = s->arrived[c->w->index] | s->released[c->w->index];
  run_give_up(c, m->kernel->cluster[0] ? c->lanes & (c->inst->imm ? ~midway : midway) : c->lanes);
  if (!c->lanes) return;
  if (c->inst->imm) {
    run_tell_signal(m, (run_signal){c->at->id, thread_of(c->w, first_lane(c->lanes)), 0, SMEM_NONE,
                                    0, 0, false});
    run_wait(c, AT_CLUSTER);
    pass_waits(m, c->w);
    return;
  }
  run_release_to(c, c->lanes, false, &s->arrivals);
  s->arrived[c->w->index] |= c->lanes;
  end_round_if_due(m);
}

static bool has_ended(const interpreter *m, unsigned block) {
  for (unsigned i = block * m->block_warps; i < (block + 1) * m->block_warps; i++)
    if (m->warps[i]->returned != m->warps[i]->present) return false;
  return true;
}

// Relaxed signals order the uses of mbarriers, which the clocks do not show. Nor do they show that
// a phase ends only after the bytes that it counts.
void run_note_remote(const cursor *c, unsigned lane, const target *to, access_kind kind,
                     unsigned engine) {
  interpreter *m = c->m;
  struct cluster_state *s = m->cluster;
  remote_access made = {.access = run_access_fault(c, lane, to, FAULT_ABSENT_PEER, kind),
                        .block = to->block,
                        .agent = is_by_engine(kind) ? agent_of_engine(m, engine)
                                                    : agent_of(thread_of(c->w, lane), false)};
  made.access.value = to->block;
  made.access.other_value =
      s->rounds || to->block == c->w->block || run_has_heard_of(m, c->w, lane, to->block);
  if (!made.access.other_value || has_ended(m, to->block)) run_add_fault(m, &made.access);
  if (c->inst->op == SMEM_OP_MBARRIER_BYTES ||
      (m->facts->has_relaxed && c->inst->op == SMEM_OP_MBARRIER_ARRIVE))
    return;
  uint32_t *latest = &s->latest[to->block * AGENT_LIMIT + made.agent];
  remote_access *old =
      *latest && *latest <= s->accesses.count ? &s->accesses.items[*latest - 1] : NULL;
  if (old && old->agent == made.agent && old->block == made.block) {
    *old = made;
    return;
  }
  SMEM_PUSH(m->arena, s->accesses, made);
  *latest = (uint32_t)s->accesses.count;
}

// A block lives until its last thread ends, so it is enough that any of them comes after an access.
void run_leave_cluster(const cursor *c) {
  interpreter *m = c->m;
  struct cluster_state *s = m->cluster;
  const bool is_last = has_ended(m, c->w->block);
  for (remote_access *r = s->accesses.items; r < s->accesses.items + s->accesses.count; r++) {
    if (r->block != c->w->block) continue;
    FOR_LANES(lane, r->is_over ? 0 : c->lanes)
    r->is_over |= run_is_ordered(m, r->agent, r->access.time, c->w, lane);
    if (is_last && !r->is_over) run_add_fault(m, &r->access);
  }
  m->result.steps += s->accesses.count / 8;
  end_round_if_due(m);
}

void run_keep_cluster_clocks(const interpreter *m) {
  run_keep_clock(m->cluster->arrivals);
  run_keep_clock(m->cluster->completed);
}
