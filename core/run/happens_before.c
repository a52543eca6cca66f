// Happens-before. What a thread knows of the others has three layers: what all knew at the last
// block barrier, a row for its own warp, and a shared vector clock from named barriers and
// mbarriers. Most kernels need only the first.
#include "run/machine.h"

#include <string.h>

enum { WARP_AGENTS = 2 * SMEM_WARP_SIZE, MAX_AGENTS = 2 * SMEM_MAX_THREADS, MAX_CLOCKS = 2048 };

static size_t agent_count(const interpreter *m) { return (size_t)m->warp_count * WARP_AGENTS; }

void run_reset_order(interpreter *m) {
  m->now = 1;
  m->settled = 0;
  m->clocks_used = 0;
  m->mbarriers.count = 0;
  m->vain_rounds = 0;
  memset(m->named, 0, sizeof m->named);
  if (!m->code->goal.races) return;
  if (!m->known) m->known = SMEM_NEW(m->arena, run_time, MAX_AGENTS);
  memset(m->known, 0, agent_count(m) * sizeof *m->known);
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    if (!w->knows) w->knows = smem_alloc(m->arena, SMEM_WARP_SIZE, sizeof *w->knows);
    w->knows_warp = false;
    memset((void *)w->learned, 0, sizeof w->learned);
    memset(w->signalled, 0, sizeof w->signalled);
    memset(w->synchronised, 0, sizeof w->synchronised);
  }
}

bool run_is_ordered(const interpreter *m, unsigned agent, run_time time, const warp *w,
                    unsigned lane) {
  if (time <= m->known[agent] || (w->learned[lane] && time <= w->learned[lane][agent])) return true;
  if (w->knows_warp && agent / WARP_AGENTS == w->index &&
      time <= w->knows[lane][agent % WARP_AGENTS])
    return true;
  // The IR does not say whether atomics release and acquire. If they might, no race is certain.
  const unsigned thread = agent / 2;
  return w->informed &&
         time <= m->warps[thread / SMEM_WARP_SIZE]->signalled[thread % SMEM_WARP_SIZE];
}

static void join_times(run_time *into, const run_time *from, size_t count) {
  for (size_t i = 0; i < count; i++) into[i] = from[i] > into[i] ? from[i] : into[i];
}

static void use_warp_rows(warp *w) {
  if (!w->knows_warp) memset(w->knows, 0, SMEM_WARP_SIZE * sizeof *w->knows);
  w->knows_warp = true;
}

run_time *run_copy_clock(interpreter *m, vector_clock clock) {
  if (m->clocks_used == MAX_CLOCKS) {
    run_stop(m, RUN_CUT_SHORT);
    m->clocks_used--;
  }
  if (m->clocks_used == m->clocks.count)
    SMEM_PUSH(m->arena, m->clocks, SMEM_NEW(m->arena, run_time, MAX_AGENTS));
  run_time *copy = m->clocks.items[m->clocks_used++];
  if (clock)
    memmove(copy, clock, agent_count(m) * sizeof *copy);
  else
    memset(copy, 0, agent_count(m) * sizeof *copy);
  m->result.steps += m->warp_count;
  return copy;
}

void run_publish(interpreter *m, warp *w, lane_set lanes, bool with_copies, run_time **clock) {
  if (!m->code->goal.races) return;
  if (!*clock) *clock = run_copy_clock(m, NULL);
  run_time *own = *clock + (size_t)w->index * WARP_AGENTS;
  vector_clock joined = NULL;
  FOR_LANES(lane, lanes) {
    if (w->learned[lane] && w->learned[lane] != joined) {
      joined = w->learned[lane];
      join_times(*clock, joined, agent_count(m));
      m->result.steps += m->warp_count;
    }
    if (w->knows_warp) join_times(own, w->knows[lane], WARP_AGENTS);
    own[agent_of(lane, false)] = w->synchronised[lane] = m->now;
    if (with_copies) own[agent_of(lane, true)] = m->now;
  }
  m->result.steps += w->knows_warp ? 8 : 1;
  m->now++;
}

void run_acquire(interpreter *m, warp *w, lane_set lanes, vector_clock clock) {
  if (!clock) return;
  vector_clock before = NULL, after = clock;
  FOR_LANES(lane, lanes) {
    if (w->learned[lane] == clock) continue;
    if (w->learned[lane] != before) {
      before = w->learned[lane];
      bool adds = false;
      for (size_t i = 0; before && i < agent_count(m); i++) adds |= before[i] > clock[i];
      run_time *both = adds ? run_copy_clock(m, clock) : NULL;
      if (both) join_times(both, before, agent_count(m));
      after = both ? both : clock;
      m->result.steps += m->warp_count;
    }
    w->learned[lane] = after;
  }
}

// Threads that have returned take no part, so their last accesses stay unordered.
void run_order_block(interpreter *m) {
  if (!m->code->goal.races) return;
  bool all_take_part = true;
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    run_publish(m, w, w->at_barrier, false, &m->known);
    all_take_part &= w->at_barrier == w->present;
    memset((void *)w->learned, 0, sizeof w->learned);
    w->knows_warp = w->informed = false;
  }
  if (all_take_part) m->settled = m->now - 1;
}

void run_order_lanes(interpreter *m, warp *w, lane_set lanes) {
  if (!m->code->goal.races) return;
  use_warp_rows(w);
  run_time row[WARP_AGENTS] = {0};
  vector_clock spread = NULL;
  FOR_LANES(lane, lanes) {
    join_times(row, w->knows[lane], WARP_AGENTS);
    row[agent_of(lane, false)] = w->synchronised[lane] = m->now;
    if (w->learned[lane] != spread) {
      run_acquire(m, w, lanes, w->learned[lane]);
      spread = w->learned[lane];
    }
  }
  FOR_LANES(lane, lanes) memcpy(w->knows[lane], row, sizeof row);
  m->result.steps += 16;
  m->now++;
}

// A thread can learn of others only from a word that an atomic has written before. Words that share
// a slot of the table make it learn too much, which can only hide a race.
void run_order_atomics(cursor *c, lane_set lanes) {
  enum { SLOTS = 8192 };
  interpreter *m = c->m;
  uint32_t *written_in_run = run_reserve(m, &m->atomic_words, SLOTS * sizeof *written_in_run);
  const uint64_t window = c->inst->flags & SMEM_SHARED_SPACE ? SMEM_SHARED_WINDOW : 0;
  FOR_LANES(lane, lanes) {
    const scalar address = operand(c, 0, lane);
    const uint64_t word = (address.bits + window) / 4;
    uint32_t *run = &written_in_run[(word + mix_bits(word / SLOTS)) % SLOTS];
    c->w->informed |=
        m->facts->polls[c->at->id] && (*run == m->run || (address.rests & RESTS_GUESS));
    if (c->inst->op == SMEM_OP_LOAD) continue;
    *run = m->run;
    c->w->signalled[lane] = m->now;
  }
  m->now += c->inst->op != SMEM_OP_LOAD;
}

void run_finish_copies(warp *w, unsigned lane, run_time issued) {
  use_warp_rows(w);
  run_time *known = &w->knows[lane][agent_of(lane, true)];
  if (issued > *known) *known = issued;
}
