#include "run/counting_barriers.h"

#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/race_detector.h"
#include "run/releases.h"
#include "run/scheduler.h"
#include "run/storage.h"
#include "run/wait_queues.h"

#include <string.h>

enum { NAMED_BARRIER_COUNT = 16, MBARRIER_BYTES = 8, MAX_VAIN_ROUNDS = 8 };

typedef struct {
  run_time *clock; // of the arrivals so far, or null
  uint32_t arrived;
} named_barrier;

typedef struct {
  uint64_t address, phase;
  int64_t expected, pending;
  run_time *arrivals;
  vector_clock completed;
} mbarrier;

struct counting_barriers {
  named_barrier named[NAMED_BARRIER_COUNT];
  SMEM_LIST(mbarrier) mbarriers;
  unsigned vain_rounds; // how often all tests of mbarriers have failed since the last arrival
};

struct counting_barriers *run_new_counting_barriers(smem_arena *arena) {
  return SMEM_NEW(arena, struct counting_barriers, 1);
}

void run_reset_counting_barriers(interpreter *m) {
  memset(m->counters->named, 0, sizeof m->counters->named);
  m->counters->mbarriers.count = 0;
  m->counters->vain_rounds = 0;
}

// The hardware counts whole warps, so a warp arrives when all its lanes have.
void run_arrive_at_named(cursor *c) {
  interpreter *m = c->m;
  warp *w = c->w;
  const scalar number = operand(c, 0, first_lane(c->lanes)),
               count = operand(c, 1, first_lane(c->lanes));
  if (((number.rests | count.rests) & RESTS_GUESS) || number.bits >= NAMED_BARRIER_COUNT ||
      c->lanes != (w->present & ~w->returned) || count.bits % SMEM_WARP_SIZE) {
    run_give_up(c, c->lanes);
    return;
  }
  named_barrier *barrier = &m->counters->named[number.bits];
  run_publish(m, w, c->lanes, false, &barrier->clock);
  if (c->inst->imm) run_wait(c, AT_NAMED);
  barrier->arrived += SMEM_WARP_SIZE;
  if (barrier->arrived < (count.bits ? count.bits : m->thread_count)) return;
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *waiter = m->warps[i];
    if (!run_waiting(m, waiter, AT_NAMED) ||
        run_waits(m, waiter)[first_lane(run_waiting(m, waiter, AT_NAMED))].operands[0].bits !=
            number.bits)
      continue;
    run_acquire(m, waiter, run_waiting(m, waiter, AT_NAMED), barrier->clock);
    run_resume(m, waiter, run_waiting(m, waiter, AT_NAMED), AT_NAMED);
  }
  *barrier = (named_barrier){0};
}

static mbarrier *find_mbarrier(interpreter *m, uint64_t address) {
  for (size_t i = 0; i < m->counters->mbarriers.count; i++)
    if (m->counters->mbarriers.items[i].address == address) return &m->counters->mbarriers.items[i];
  return NULL;
}

// Null, and the lane is given up, if there is no such barrier.
static mbarrier *reach_mbarrier(cursor *c, unsigned lane) {
  interpreter *m = c->m;
  const bool initialises = c->inst->op == SMEM_OP_MBARRIER_INIT;
  const access_kind kind = initialises ? ACCESS_WRITE : ACCESS_ATOMIC_WRITE;
  const target at = run_locate(c, lane, operand(c, 0, lane), c->inst->flags & SMEM_SHARED_SPACE,
                               MBARRIER_BYTES, kind);
  mbarrier *barrier = NULL;
  if (at.kind == REGION_SHARED && at.reaches &&
      !((at.rests | operand(c, 1, lane).rests) & RESTS_GUESS)) {
    if (m->code->goal.races)
      run_check_races(c, LANE_BIT(lane), &at, MBARRIER_BYTES, kind, UINT64_MAX);
    if (initialises && !find_mbarrier(m, at.address))
      SMEM_PUSH(m->arena, m->counters->mbarriers, (mbarrier){.address = at.address});
    for (uint64_t byte = at.address; initialises && byte < at.address + MBARRIER_BYTES; byte++)
      *run_shared_byte(m, byte) = (memory_byte){.written = true, .rests = RESTS_GUESS};
    barrier = find_mbarrier(m, at.address);
    if (c->inst->op == SMEM_OP_MBARRIER_ARRIVE && c->inst->imm >= SMEM_ARRIVE_AFTER_COPIES)
      run_note_late_arrival(c, lane, &at);
  }
  if (!barrier) run_give_up(c, LANE_BIT(lane));
  m->result.steps++;
  return barrier;
}

// `waits[lane].instance` is the address of the lane's barrier.
static void pass_tests(interpreter *m, warp *w, const mbarrier *barrier) {
  lane_set passed = 0;
  FOR_LANES(lane, run_waiting(m, w, AT_MBARRIER)) {
    const lane_wait *wait = &run_waits(m, w)[lane];
    const step *at = &m->code->steps[wait->at];
    const uint64_t asked = wait->operands[1].bits;
    const bool by_parity = m->kernel->insts[at->id].imm;
    if (wait->instance != barrier->address ||
        (by_parity ? ((barrier->phase ^ asked) & 1) == 0 : barrier->phase <= asked))
      continue;
    set_lane(m, w, at->to, lane, (scalar){.bits = 1});
    passed |= LANE_BIT(lane);
  }
  run_acquire(m, w, passed, barrier->completed);
  run_resume(m, w, passed, AT_MBARRIER);
}

static void arrive(cursor *c, unsigned lane, mbarrier *barrier) {
  interpreter *m = c->m;
  const smem_arrival how = (smem_arrival)c->inst->imm;
  const int64_t count = (int64_t)(uint32_t)operand(c, 1, lane).bits;
  m->counters->vain_rounds = 0;
  set_lane(m, c->w, c->at->to, lane, (scalar){.bits = barrier->phase});
  run_publish(m, c->w, LANE_BIT(lane), how >= SMEM_ARRIVE_AFTER_COPIES, &barrier->arrivals);
  if (how == SMEM_ARRIVE_AFTER_COPIES) return;
  if (how == SMEM_ARRIVE_AND_DROP) barrier->expected -= count;
  barrier->pending -= count;
  if (barrier->pending < 0) run_stop(m, RUN_CUT_SHORT);
  if (barrier->pending != 0) return;
  barrier->phase++;
  barrier->pending = barrier->expected;
  barrier->completed = barrier->arrivals;
  if (barrier->completed) barrier->arrivals = run_copy_clock(m, barrier->completed);
  for (unsigned i = 0; i < m->warp_count; i++) pass_tests(m, m->warps[i], barrier);
}

static bool comes_from(const smem_inst *insts, smem_id id, smem_id source, unsigned depth) {
  if (id == source || !depth || smem_op_has_effect(insts[id].op)) return id == source;
  bool found = false;
  for (uint32_t i = 0; i < insts[id].operand_count; i++) {
    const smem_id used = insts[id].operands[i];
    if (insts[used].op == SMEM_OP_CONST) continue;
    if (!comes_from(insts, used, source, depth - 1)) return false;
    found = true;
  }
  return found;
}

// Whether nothing but the test's success leads out of the loop around it.
static bool is_awaited(const interpreter *m, smem_id test) {
  enum { DEPTH = 8 };
  const smem_kernel *kernel = m->kernel;
  const smem_id loop = kernel->blocks[m->facts->block_of[test]].loop;
  if (loop == SMEM_NONE) return false;
  unsigned exits = 0;
  for (smem_id b = kernel->loops[loop].header; b < kernel->loops[loop].end; b++)
    for (unsigned i = 0; i < run_successor_count(&kernel->blocks[b]); i++) {
      const smem_id next = kernel->blocks[b].successors[i];
      if (run_loop_holds(kernel, loop, next) || m->facts->blocks[next].doomed) continue;
      if (!comes_from(kernel->insts, kernel->blocks[b].condition, test, DEPTH)) return false;
      exits++;
    }
  return exits == 1;
}

static void fail_tests(interpreter *m, warp *w, lane_set lanes) {
  FOR_LANES(lane, lanes)
  set_lane(m, w, m->code->steps[run_waits(m, w)[lane].at].to, lane, (scalar){0});
  run_resume(m, w, lanes, AT_MBARRIER);
}

void run_use_mbarrier(cursor *c) {
  FOR_LANES(lane, c->lanes) {
    if (c->inst->when != SMEM_NONE) {
      const scalar when = in_lane(register_at(c->m, c->w, c->at->when), lane);
      if ((when.rests & RESTS_GUESS) || (!when.bits && c->inst->op == SMEM_OP_MBARRIER_TEST))
        run_give_up(c, LANE_BIT(lane));
      if (!when.bits || !(c->lanes & LANE_BIT(lane))) continue;
    }
    mbarrier *barrier = reach_mbarrier(c, lane);
    if (!barrier) continue;
    const int64_t count = (int64_t)(uint32_t)operand(c, 1, lane).bits;
    if (c->inst->op == SMEM_OP_MBARRIER_INIT)
      *barrier = (mbarrier){.address = barrier->address, .expected = count, .pending = count};
    else if (c->inst->op == SMEM_OP_MBARRIER_ARRIVE)
      arrive(c, lane, barrier);
    else
      run_waits(c->m, c->w)[lane].instance = barrier->address;
  }
  if (c->inst->op != SMEM_OP_MBARRIER_TEST) return;
  const lane_set testing = c->lanes;
  run_wait(c, AT_MBARRIER);
  for (size_t i = 0; i < c->m->counters->mbarriers.count && run_waiting(c->m, c->w, AT_MBARRIER);
       i++)
    pass_tests(c->m, c->w, &c->m->counters->mbarriers.items[i]);
  if (c->m->setup->order != ORDER_FORWARD && !is_awaited(c->m, c->at->id))
    fail_tests(c->m, c->w, testing & run_waiting(c->m, c->w, AT_MBARRIER));
}

bool run_fail_mbarrier_tests(interpreter *m) {
  if (++m->counters->vain_rounds > MAX_VAIN_ROUNDS) return false;
  bool any = false;
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    any |= run_waiting(m, w, AT_MBARRIER) != 0;
    fail_tests(m, w, run_waiting(m, w, AT_MBARRIER));
  }
  return any;
}

// The hardware releases a named barrier that waits only for threads that have exited.
void run_report_stuck_signals(interpreter *m) {
  fault found = {.kind = FAULT_STUCK, .inst = SMEM_NONE, .other = SMEM_NONE, .object = SMEM_NONE};
  bool any_returned = false;
  for (unsigned i = 0; i < m->warp_count; i++) any_returned |= m->warps[i]->returned != 0;
  for (unsigned i = m->warp_count; i-- > 0;) {
    const warp *w = m->warps[i];
    if (run_waiting(m, w, AT_NAMED) && any_returned) return;
    FOR_LANES(lane, run_waiting(m, w, AT_NAMED) | run_waiting(m, w, AT_MBARRIER)) {
      const lane_wait *wait = &run_waits(m, w)[lane];
      const mbarrier *barrier =
          run_waiting(m, w, AT_MBARRIER) & LANE_BIT(lane) ? find_mbarrier(m, wait->instance) : NULL;
      const smem_id id = m->code->steps[wait->at].id;
      if (barrier && !is_awaited(m, id)) return;
      found.rests |= w->control[lane];
      const uint64_t arrived = barrier ? (uint64_t)(barrier->expected - barrier->pending)
                                       : m->counters->named[wait->operands[0].bits].arrived;
      // The barrier that some have reached tells more than one that waits for those in turn.
      if (found.inst != SMEM_NONE && arrived <= found.other_value) continue;
      found.inst = id;
      found.thread = thread_of(w, lane);
      found.value = barrier ? (uint64_t)barrier->expected : wait->operands[1].bits;
      found.other_value = arrived;
    }
  }
  if (found.inst != SMEM_NONE) run_add_fault(m, &found);
}
