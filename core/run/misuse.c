#include "run/misuse.h"

#include "run/fault_log.h"
#include "run/scheduler.h"
#include "run/wait_queues.h"

// A table of offsets obeys rules that the kernel does not state. And sizes that misalign a vector
// in global memory are not those that the kernel is meant for.
void run_check_alignment(cursor *c, unsigned lane, const target *to, access_kind kind) {
  const unsigned index = smem_op_addresses(c->inst->op) > 1 && !access_writes(kind);
  const unsigned needed = c->inst->alignment[index];
  if (!needed || to->address % needed == 0 || (to->rests & RESTS_GUESS) ||
      (operand(c, index, lane).rests & RESTS_DATA))
    return;
  if (to->kind == REGION_GLOBAL)
    run_break_condition(c->m, c->inst->operands[index], c->w->control[lane]);
  // Where the object starts is the linker's choice, so that alone is not held against it.
  if (to->kind != REGION_SHARED || to->offset % needed == 0) return;
  fault found = run_access_fault(c, lane, to, FAULT_MISALIGNED, kind);
  found.value = needed;
  run_add_fault(c->m, &found);
}

void run_check_own_bits(cursor *c) {
  FOR_LANES(lane, c->lanes) {
    const scalar mask = operand(c, 0, lane);
    const uint32_t rests = mask.rests | c->w->control[lane];
    if ((rests & RESTS_GUESS) || (mask.bits & LANE_BIT(lane))) continue;
    run_add_fault(c->m, &(fault){.kind = FAULT_OUTSIDE_MASK,
                                 .inst = c->at->id,
                                 .other = SMEM_NONE,
                                 .object = SMEM_NONE,
                                 .thread = thread_of(c->w, lane),
                                 .value = mask.bits,
                                 .rests = rests});
    return;
  }
}

static smem_id waits_at(const interpreter *m, const warp *w, unsigned lane) {
  return m->code->steps[run_waits(m, w)[lane].at].id;
}

// From Volta on, lanes meet at any two instructions of one kind with one mask.
static bool makes_same_call(const interpreter *m, const warp *w, unsigned lane, unsigned other) {
  if (!(run_waiting(m, w, AT_COLLECTIVE) & LANE_BIT(other))) return false;
  const smem_inst *a = &m->kernel->insts[waits_at(m, w, lane)];
  const smem_inst *b = &m->kernel->insts[waits_at(m, w, other)];
  const lane_wait *waits = run_waits(m, w);
  return a->op == b->op && a->imm == b->imm &&
         waits[lane].operands[0].bits == waits[other].operands[0].bits;
}

// A warp barrier whose lanes have gone on to the block's is a divergent barrier.
static lane_set absent_lanes(const interpreter *m, const warp *w, unsigned lane) {
  lane_set absent = (lane_set)run_waits(m, w)[lane].operands[0].bits & w->alive;
  if (m->kernel->insts[waits_at(m, w, lane)].op == SMEM_OP_WARP_BARRIER &&
      (absent & run_waiting(m, w, AT_BARRIER)))
    return 0;
  FOR_LANES(other, absent) if (makes_same_call(m, w, lane, other)) absent &= ~LANE_BIT(other);
  return absent;
}

// A lane that has returned is not waited for. If each other one waits at a call that is not
// complete, or at the block's barrier, which needs them all, then none ever goes on.
static bool find_in_warp(interpreter *m, const warp *w) {
  const lane_set calling = run_waiting(m, w, AT_COLLECTIVE);
  if ((calling | run_waiting(m, w, AT_BARRIER) | w->returned) != w->present) return false;
  const lane_wait *waits = run_waits(m, w);
  fault found = {.kind = FAULT_ABSENT_LANE, .inst = SMEM_NONE, .object = SMEM_NONE};
  FOR_LANES(lane, calling) {
    const lane_set absent = waits_at(m, w, lane) < found.inst ? absent_lanes(m, w, lane) : 0;
    if (!absent) continue;
    const unsigned other = first_lane(absent);
    found.inst = waits_at(m, w, lane);
    found.other = waits_at(m, w, other);
    found.thread = thread_of(w, lane);
    found.other_thread = thread_of(w, other);
    found.value = waits[lane].operands[0].bits;
    found.other_value = waits[other].operands[0].bits;
    found.rests = waits[lane].operands[0].rests | w->control[lane] | w->control[other];
  }
  return found.inst != SMEM_NONE && found.other != SMEM_NONE && run_add_fault(m, &found);
}

bool run_find_absent_lanes(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count; i++)
    if (find_in_warp(m, m->warps[i])) return true;
  return false;
}
