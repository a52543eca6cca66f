#include "run/happens_before.h"

#include "ir/address_space.h"
#include "run/scheduler.h"
#include "run/wait_queues.h"

#include <string.h>

enum { WARP_AGENTS = 2 * SMEM_WARP_SIZE, MAX_CLOCKS = 2048 };
enum { MAX_AGENTS = 2 * SMEM_MAX_THREADS + MAX_ENGINES };

enum { ATOMIC_SLOTS = 8192 };

typedef struct {
  bool knows_warp; // `knows` is in use
  bool informed;   // it branched on an atomic's result since the last block barrier
  run_time (*knows)[WARP_AGENTS];
  vector_clock learned[SMEM_WARP_SIZE]; // from named barriers and mbarriers; may be null
  run_time signalled[SMEM_WARP_SIZE];   // its last atomic write
  run_time synchronised[SMEM_WARP_SIZE];
  run_time acquired[SMEM_WARP_SIZE];
} warp_knowledge;

struct happens_before {
  run_times times;
  run_time *known; // the vector clock that all threads had at the last block barrier
  warp_knowledge warps[MAX_WARPS];
  SMEM_LIST(run_time *) clocks; // reused from run to run
  size_t clocks_used;
  uint32_t *atomic_words; // for each hash of a word: the last run in which an atomic wrote it
};

static warp_knowledge *knowledge_of(const interpreter *m, const warp *w) {
  return &m->order->warps[w->index];
}

static size_t agent_count(const interpreter *m) {
  return (size_t)m->warp_count * WARP_AGENTS + (m->facts->has_engines ? MAX_ENGINES : 0);
}

struct happens_before *run_new_order(smem_arena *arena) {
  return SMEM_NEW(arena, struct happens_before, 1);
}

void run_reset_order(interpreter *m) {
  struct happens_before *order = m->order;
  order->times = (run_times){.now = 1};
  order->clocks_used = 0;
  if (!m->code->goal.races) return;
  if (!order->known) order->known = SMEM_NEW(m->arena, run_time, MAX_AGENTS);
  memset(order->known, 0, agent_count(m) * sizeof *order->known);
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp_knowledge *k = &order->warps[i];
    *k = (warp_knowledge){.knows = k->knows};
    if (!k->knows) k->knows = smem_alloc(m->arena, SMEM_WARP_SIZE, sizeof *k->knows);
  }
}

const run_times *run_times_of(const interpreter *m) { return &m->order->times; }

void run_tick(interpreter *m) { m->order->times.now++; }

bool run_is_known_to_all(const interpreter *m, unsigned agent, run_time time) {
  SMEM_ASSERT(m->arena, m->code->goal.races && agent < agent_count(m));
  return time <= m->order->known[agent];
}

run_time run_last_synchronised(const interpreter *m, const warp *w, unsigned lane) {
  return knowledge_of(m, w)->synchronised[lane];
}

run_time run_last_learned(const interpreter *m, const warp *w, unsigned lane) {
  const warp_knowledge *k = knowledge_of(m, w);
  return k->informed ? m->order->times.now : k->acquired[lane];
}

bool run_is_ordered(const interpreter *m, unsigned agent, run_time time, const warp *w,
                    unsigned lane) {
  const warp_knowledge *k = knowledge_of(m, w);
  if (time <= m->order->known[agent] || (k->learned[lane] && time <= k->learned[lane][agent]))
    return true;
  if (k->knows_warp && agent / WARP_AGENTS == w->index &&
      time <= k->knows[lane][agent % WARP_AGENTS])
    return true;
  // The IR does not say whether atomics release and acquire. If they might, no race is certain.
  const unsigned thread = agent / 2;
  if (thread >= thread_limit(m)) return k->informed;
  return k->informed &&
         time <= m->order->warps[thread / SMEM_WARP_SIZE].signalled[thread % SMEM_WARP_SIZE];
}

static void join_times(run_time *into, const run_time *from, size_t count) {
  for (size_t i = 0; i < count; i++) into[i] = from[i] > into[i] ? from[i] : into[i];
}

static void use_warp_rows(warp_knowledge *k) {
  if (!k->knows_warp) memset(k->knows, 0, SMEM_WARP_SIZE * sizeof *k->knows);
  k->knows_warp = true;
}

run_time *run_copy_clock(interpreter *m, vector_clock clock) {
  if (m->order->clocks_used == MAX_CLOCKS) {
    run_stop(m, RUN_CUT_SHORT);
    m->order->clocks_used--;
  }
  if (m->order->clocks_used == m->order->clocks.count)
    SMEM_PUSH(m->arena, m->order->clocks, SMEM_NEW(m->arena, run_time, MAX_AGENTS + 1));
  run_time *copy = m->order->clocks.items[m->order->clocks_used++];
  if (clock)
    memmove(copy, clock, agent_count(m) * sizeof *copy);
  else
    memset(copy, 0, agent_count(m) * sizeof *copy);
  m->result.steps += m->warp_count;
  return copy;
}

bool run_lacks_clocks(const interpreter *m) { return m->order->clocks_used > MAX_CLOCKS / 2; }

// The word after a clock's last agent marks it.
void run_keep_clock(vector_clock clock) {
  if (clock) ((run_time *)clock)[MAX_AGENTS] = 1;
}

void run_reuse_clocks(interpreter *m) {
  struct happens_before *order = m->order;
  for (unsigned thread = 0; thread < thread_limit(m); thread++)
    run_keep_clock(order->warps[thread / SMEM_WARP_SIZE].learned[thread % SMEM_WARP_SIZE]);
  size_t kept = 0;
  for (size_t i = 0; i < order->clocks_used; i++) {
    run_time *clock = order->clocks.items[i];
    if (!clock[MAX_AGENTS]) continue;
    clock[MAX_AGENTS] = 0;
    order->clocks.items[i] = order->clocks.items[kept];
    order->clocks.items[kept++] = clock;
  }
  order->clocks_used = kept;
  if (run_lacks_clocks(m)) run_stop(m, RUN_CUT_SHORT);
}

void run_publish(interpreter *m, const warp *w, lane_set lanes, bool with_copies,
                 run_time **clock) {
  if (!m->code->goal.races) return;
  if (!*clock) *clock = run_copy_clock(m, NULL);
  run_time *own = *clock + (size_t)w->index * WARP_AGENTS;
  warp_knowledge *k = knowledge_of(m, w);
  vector_clock joined = NULL;
  FOR_LANES(lane, lanes) {
    if (k->learned[lane] && k->learned[lane] != joined) {
      joined = k->learned[lane];
      join_times(*clock, joined, agent_count(m));
      m->result.steps += m->warp_count;
    }
    if (k->knows_warp) join_times(own, k->knows[lane], WARP_AGENTS);
    own[agent_of(lane, false)] = k->synchronised[lane] = m->order->times.now;
    if (with_copies) own[agent_of(lane, true)] = m->order->times.now;
  }
  m->result.steps += k->knows_warp ? 8 : 1;
  m->order->times.now++;
}

void run_stamp(interpreter *m, unsigned agent, run_time time, run_time **clock) {
  if (!m->code->goal.races) return;
  if (!*clock) *clock = run_copy_clock(m, NULL);
  if (time > (*clock)[agent]) (*clock)[agent] = time;
  m->order->times.now++;
}

void run_join(interpreter *m, vector_clock from, run_time **clock) {
  if (!from) return;
  if (!*clock) *clock = run_copy_clock(m, NULL);
  join_times(*clock, from, agent_count(m));
}

bool run_has_heard_of(const interpreter *m, const warp *w, unsigned lane, unsigned block) {
  const warp_knowledge *k = knowledge_of(m, w);
  const size_t agents = (size_t)m->block_warps * WARP_AGENTS;
  for (size_t i = 0; k->learned[lane] && i < agents; i++)
    if (k->learned[lane][block * agents + i]) return true;
  return k->informed;
}

void run_acquire(interpreter *m, const warp *w, lane_set lanes, vector_clock clock) {
  if (!clock) return;
  warp_knowledge *k = knowledge_of(m, w);
  vector_clock before = NULL, after = clock;
  FOR_LANES(lane, lanes) {
    k->acquired[lane] = m->order->times.now;
    if (k->learned[lane] == clock) continue;
    if (k->learned[lane] != before) {
      before = k->learned[lane];
      bool adds = false;
      for (size_t i = 0; before && i < agent_count(m); i++) adds |= before[i] > clock[i];
      run_time *both = adds ? run_copy_clock(m, clock) : NULL;
      if (both) join_times(both, before, agent_count(m));
      after = both ? both : clock;
      m->result.steps += m->warp_count;
    }
    k->learned[lane] = after;
  }
  m->order->times.now++;
}

static void order_in_cluster(interpreter *m, warp *const *warps) {
  run_time *clock = NULL;
  for (unsigned i = 0; i < m->block_warps; i++)
    run_publish(m, warps[i], run_waiting(m, warps[i], AT_BARRIER), false, &clock);
  for (unsigned i = 0; i < m->block_warps; i++)
    run_acquire(m, warps[i], run_waiting(m, warps[i], AT_BARRIER), clock);
}

// Threads that have returned take no part, so their last accesses stay unordered.
void run_order_block(interpreter *m, unsigned block) {
  if (!m->code->goal.races) return;
  if (m->blocks > 1) {
    order_in_cluster(m, m->warps + (size_t)block * m->block_warps);
    return;
  }
  bool all_take_part = true;
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    warp_knowledge *k = knowledge_of(m, w);
    run_publish(m, w, run_waiting(m, w, AT_BARRIER), false, &m->order->known);
    all_take_part &= run_waiting(m, w, AT_BARRIER) == w->present;
    memset((void *)k->learned, 0, sizeof k->learned);
    k->knows_warp = k->informed = false;
  }
  for (unsigned i = 0; i < m->warp_count; i++)
    FOR_LANES(lane, m->facts->has_engines ? run_waiting(m, m->warps[i], AT_BARRIER) : 0)
  m->order->warps[i].acquired[lane] = m->order->times.now - 1;
  if (all_take_part) m->order->times.settled = m->order->times.now - 1;
}

void run_order_lanes(interpreter *m, const warp *w, lane_set lanes) {
  if (!m->code->goal.races) return;
  warp_knowledge *k = knowledge_of(m, w);
  use_warp_rows(k);
  run_time row[WARP_AGENTS] = {0};
  vector_clock spread = NULL;
  FOR_LANES(lane, lanes) {
    join_times(row, k->knows[lane], WARP_AGENTS);
    row[agent_of(lane, false)] = k->synchronised[lane] = k->acquired[lane] = m->order->times.now;
    if (k->learned[lane] != spread) {
      run_acquire(m, w, lanes, k->learned[lane]);
      spread = k->learned[lane];
    }
  }
  FOR_LANES(lane, lanes) memcpy(k->knows[lane], row, sizeof row);
  m->result.steps += 16;
  m->order->times.now++;
}

// A thread can learn of others only from a word that an atomic has written before. Words that share
// a slot of the table make it learn too much, which can only hide a race.
void run_order_atomics(cursor *c, lane_set lanes) {

  interpreter *m = c->m;
  warp_knowledge *k = knowledge_of(m, c->w);
  if (!m->order->atomic_words) m->order->atomic_words = SMEM_NEW(m->arena, uint32_t, ATOMIC_SLOTS);
  uint32_t *written_in_run = m->order->atomic_words;
  const uint64_t window = c->inst->flags & SMEM_SHARED_SPACE ? SMEM_SHARED_WINDOW : 0;
  FOR_LANES(lane, lanes) {
    const scalar address = operand(c, 0, lane);
    const uint64_t word = (address.bits + window) / 4;
    uint32_t *run = &written_in_run[(word + mix_bits(word / ATOMIC_SLOTS)) % ATOMIC_SLOTS];
    k->informed |= m->facts->polls[c->at->id] && (*run == m->run || (address.rests & RESTS_GUESS));
    if (c->inst->op == SMEM_OP_LOAD) continue;
    *run = m->run;
    k->signalled[lane] = m->order->times.now;
  }
  m->order->times.now += c->inst->op != SMEM_OP_LOAD;
}

void run_finish_copies(interpreter *m, const warp *w, unsigned lane, run_time issued) {
  warp_knowledge *k = knowledge_of(m, w);
  use_warp_rows(k);
  run_time *known = &k->knows[lane][agent_of(lane, true)];
  if (issued > *known) *known = issued;
}
