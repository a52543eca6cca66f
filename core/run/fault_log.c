#include "run/fault_log.h"

#include "run/abridging.h"
#include "run/block_barriers.h"

// An unrolled loop repeats one pair of places many times. Past the first limit only new pairs of
// places are kept, so that those cannot crowd out the rest.
enum { MAX_REPEATED_FAULTS = 512, MAX_FAULTS = 2048, PLACE_SLOTS = 8192 };

typedef struct {
  uint64_t hash; // of two places and a kind
  uint32_t run;
} pair_slot;

struct fault_log {
  uint32_t *last_fault; // for each instruction: 1 + an index, or 0
  pair_slot *seen;      // null until there is a fault
  bool raced;
};

struct fault_log *run_new_fault_log(smem_arena *arena, const smem_kernel *kernel) {
  struct fault_log *log = SMEM_NEW(arena, struct fault_log, 1);
  log->last_fault = SMEM_NEW(arena, uint32_t, kernel->inst_count);
  return log;
}

void run_reset_fault_log(interpreter *m) {
  for (size_t i = 0; i < m->result.faults.count; i++)
    m->log->last_fault[m->result.faults.items[i].inst] = 0;
  m->result.faults.count = 0;
  m->log->raced = false;
}

static uint64_t place_hash(const interpreter *m, smem_id inst) {
  uint64_t hash = 0;
  for (const smem_place *at = inst == SMEM_NONE ? NULL : m->kernel->insts[inst].place; at;
       at = at->caller)
    hash = mix_bits(hash + ((uint64_t)at->line << 32) + at->column);
  return hash;
}

static bool has_room(interpreter *m, const fault *found) {
  if (m->result.faults.count >= MAX_FAULTS) return false;
  if (!m->log->seen) m->log->seen = SMEM_NEW(m->arena, pair_slot, PLACE_SLOTS);
  const uint64_t hash = place_hash(m, found->inst) + place_hash(m, found->other) + found->kind;
  // Pairs never share a slot, or what is kept would depend on the numbers of their lines.
  for (size_t step = 0; step < PLACE_SLOTS; step++) {
    pair_slot *slot = &m->log->seen[(hash + step) % PLACE_SLOTS];
    if (slot->run == m->run && slot->hash == hash) break;
    if (slot->run == m->run) continue;
    *slot = (pair_slot){hash, m->run};
    return true;
  }
  return m->result.faults.count < MAX_REPEATED_FAULTS;
}

fault *run_add_fault(interpreter *m, const fault *found) {
  run_result *result = &m->result;
  SMEM_ASSERT(m->arena, found->inst < m->kernel->inst_count);
  if (found->kind == FAULT_RACE && run_is_at_seam(m)) return NULL;
  for (uint32_t i = m->log->last_fault[found->inst]; i; i = result->faults.items[i - 1].next) {
    fault *known = &result->faults.items[i - 1];
    if (known->kind == found->kind && known->other == found->other &&
        known->object == found->object)
      return known;
  }
  if (!has_room(m, found)) return NULL;
  m->log->raced |= found->kind == FAULT_RACE;
  SMEM_PUSH(m->arena, result->faults, *found);
  fault *added = &result->faults.items[result->faults.count - 1];
  added->phase = run_phase(m);
  added->next = m->log->last_fault[found->inst];
  m->log->last_fault[found->inst] = (uint32_t)result->faults.count;
  return added;
}

bool run_has_raced(const interpreter *m) { return m->log->raced; }

bool run_has_fault_at(const interpreter *m, smem_id inst) { return m->log->last_fault[inst]; }

static bool lanes_collide_in(const interpreter *m, smem_id inst) {
  const fault *faults = m->result.faults.items;
  for (uint32_t i = m->log->last_fault[inst]; i; i = faults[i - 1].next)
    if (faults[i - 1].kind == FAULT_RACE && faults[i - 1].other == inst &&
        faults[i - 1].same_instant)
      return true;
  return false;
}

// No barrier between two accesses helps while the lanes collide in one of them.
void run_close_fault_log(interpreter *m) {
  for (size_t i = 0; i < m->result.faults.count; i++) {
    fault *race = &m->result.faults.items[i];
    if (race->kind == FAULT_RACE && race->values_differ && !race->same_instant)
      race->same_instant = lanes_collide_in(m, race->inst) || lanes_collide_in(m, race->other);
  }
}
