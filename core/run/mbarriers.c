#include "run/mbarriers.h"

#include "run/cluster.h"
#include "run/engines.h"
#include "run/proxy_fences.h"
#include "run/race_detector.h"
#include "run/releases.h"
#include "run/scheduler.h"
#include "run/storage.h"
#include "run/telling.h"
#include "run/wait_queues.h"

enum { MBARRIER_BYTES = 8, MAX_VAIN_ROUNDS = 8 };

struct mbarriers {
  SMEM_LIST(mbarrier) all;
  unsigned vain_rounds;               // how often all tests have failed since the last arrival
  uint32_t awaited[SMEM_MAX_THREADS]; // the phase that was in hand when the thread began to wait
};

struct mbarriers *run_new_mbarriers(smem_arena *arena) {
  return SMEM_NEW(arena, struct mbarriers, 1);
}

void run_reset_mbarriers(interpreter *m) {
  m->mbarriers->all.count = 0;
  m->mbarriers->vain_rounds = 0;
}

static mbarrier *find_mbarrier(const interpreter *m, uint64_t address) {
  for (size_t i = 0; i < m->mbarriers->all.count; i++)
    if (m->mbarriers->all.items[i].address == address) return &m->mbarriers->all.items[i];
  return NULL;
}

// Null, and the lane is given up, if there is no such barrier.
static mbarrier *reach_mbarrier(cursor *c, unsigned lane, scalar address) {
  interpreter *m = c->m;
  const bool initialises = c->inst->op == SMEM_OP_MBARRIER_INIT;
  const access_kind kind = initialises ? ACCESS_WRITE : ACCESS_ATOMIC_WRITE;
  target at;
  run_locate(c, lane, address, c->inst->flags & SMEM_SHARED_SPACE, MBARRIER_BYTES, kind, &at);
  mbarrier *barrier = NULL;
  if (at.kind == REGION_SHARED && at.reaches &&
      !((at.rests | operand(c, 1, lane).rests) & RESTS_GUESS)) {
    const mbarrier *before = find_mbarrier(m, at.address);
    const bool is_same = initialises && before && before->latest == SMEM_NONE &&
                         before->expected == (int64_t)operand(c, 1, lane).bits;
    if (m->code->goal.races)
      run_check_races(c, LANE_BIT(lane), &at, MBARRIER_BYTES, kind, !is_same);
    if (initialises && !before)
      SMEM_PUSH(m->arena, m->mbarriers->all,
                (mbarrier){.address = at.address, .object = at.object, .offset = at.offset});
    for (uint64_t byte = at.address; initialises && byte < at.address + MBARRIER_BYTES; byte++)
      *run_shared_byte(m, byte) = (memory_byte){.written = true, .rests = RESTS_GUESS};
    barrier = find_mbarrier(m, at.address);
    if (c->inst->op == SMEM_OP_MBARRIER_ARRIVE &&
        (c->inst->imm == SMEM_ARRIVE_AFTER_COPIES ||
         c->inst->imm == SMEM_ARRIVE_AFTER_COPIES_COUNTED))
      run_note_late_arrival(c, lane, &at);
  }
  if (!barrier) run_give_up(c, LANE_BIT(lane));
  m->result.steps++;
  return barrier;
}

static void tell(interpreter *m, smem_id inst, unsigned thread, const mbarrier *barrier,
                 uint32_t phase) {
  run_tell_signal(m, (run_signal){inst, thread, 0, barrier->object, barrier->offset, phase, false});
}

// `waits[lane].instance` is the address of the lane's barrier. Returns whether any lane goes on.
static bool pass_tests(interpreter *m, warp *w, const mbarrier *barrier) {
  lane_set passed = 0, acquiring = 0;
  FOR_LANES(lane, run_waiting(m, w, AT_MBARRIER)) {
    const lane_wait *wait = &run_waits(m, w)[lane];
    const step *at = &m->code->steps[wait->at];
    const smem_inst *test = &m->kernel->insts[at->id];
    const uint64_t asked = wait->operands[1].bits;
    if (wait->instance != barrier->address ||
        (test->imm ? ((barrier->phase ^ asked) & 1) == 0 : barrier->phase <= asked))
      continue;
    set_lane(m, w, at->to, lane, (scalar){.bits = 1});
    if (!passed) tell(m, at->id, thread_of(w, lane), barrier, barrier->phase - 1);
    passed |= LANE_BIT(lane);
    if (!run_is_relaxed(m, test)) acquiring |= LANE_BIT(lane);
  }
  run_acquire(m, w, acquiring, barrier->completed);
  run_resume(m, w, passed, AT_MBARRIER);
  if (passed) run_tick(m);
  return passed;
}

static bool pass_all_tests(interpreter *m, const mbarrier *barrier) {
  bool any = false;
  for (unsigned i = 0; i < m->warp_count; i++) any |= pass_tests(m, m->warps[i], barrier);
  return any;
}

static bool wakes_late(const interpreter *m) { return m->setup->order == ORDER_EVEN_FIRST; }

static void end_phase_if_due(interpreter *m, mbarrier *barrier) {
  if (barrier->pending < 0) run_stop(m, RUN_CUT_SHORT);
  if (barrier->pending || barrier->bytes) return;
  barrier->phase++;
  barrier->pending = barrier->expected;
  barrier->completed = barrier->arrivals;
  if (barrier->completed) barrier->arrivals = run_copy_clock(m, barrier->completed);
  if (!wakes_late(m)) pass_all_tests(m, barrier);
}

static void arrive(cursor *c, unsigned lane, mbarrier *barrier, int64_t count) {
  interpreter *m = c->m;
  const smem_arrival how = (smem_arrival)c->inst->imm;
  set_lane(m, c->w, c->at->to, lane, (scalar){.bits = barrier->phase});
  if (how == SMEM_ARRIVE_AFTER_TENSOR_WORK) run_commit_tensor_work(c, lane, &barrier->arrivals);
  run_release_to(c, LANE_BIT(lane),
                 how == SMEM_ARRIVE_AFTER_COPIES || how == SMEM_ARRIVE_AFTER_COPIES_COUNTED,
                 &barrier->arrivals);
  if (how == SMEM_ARRIVE_AND_DROP) barrier->expected -= count;
  if (how != SMEM_ARRIVE_AFTER_COPIES) barrier->pending -= count;
}

// `blocks` are those whose bytes it counts; 0 without a multicast.
static void signal_barrier(cursor *c, unsigned lane, scalar address, uint32_t blocks) {
  interpreter *m = c->m;
  mbarrier *barrier = reach_mbarrier(c, lane, address);
  if (!barrier) return;
  const scalar amount = operand(c, 1, lane);
  const int64_t count = (int64_t)(uint32_t)amount.bits;
  m->mbarriers->vain_rounds = 0;
  barrier->latest = c->at->id;
  barrier->rests |= amount.rests | c->w->control[lane];
  tell(m, c->at->id, thread_of(c->w, lane), barrier, barrier->phase);
  if (c->inst->op == SMEM_OP_MBARRIER_ARRIVE)
    arrive(c, lane, barrier, count);
  else
    barrier->bytes += c->inst->imm == SMEM_BYTES_EXPECTED
                          ? count
                          : -count * (blocks ? __builtin_popcount(blocks) : 1);
  if (c->inst->op == SMEM_OP_MBARRIER_BYTES && c->inst->imm >= SMEM_BYTES_LANDED)
    run_land(c, lane, barrier->address, blocks, &barrier->arrivals);
  end_phase_if_due(m, barrier);
}

static void signal_barriers(cursor *c, unsigned lane) {
  const scalar address = operand(c, 0, lane);
  if (smem_blocks_operand(c->inst) == SMEM_NONE) {
    signal_barrier(c, lane, address, 0);
    return;
  }
  const uint32_t named = run_named_blocks(c, lane);
  const bool in_pairs =
      c->inst->op == SMEM_OP_MBARRIER_BYTES && c->inst->imm == SMEM_BYTES_LANDED_IN_PAIRS;
  uint64_t plain = address.bits;
  const unsigned like = run_take_block(c, &plain);
  for (unsigned block = 0; block < c->m->blocks; block++) {
    uint32_t counted = named & 1U << block;
    if (in_pairs) counted = (block ^ like) & 1 ? 0 : named & 3U << (block & ~1U);
    if (counted) signal_barrier(c, lane, run_moved_to(c, address, block), counted);
  }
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

static void begin_tests(cursor *c) {
  interpreter *m = c->m;
  const lane_set testing = c->lanes;
  run_wait(c, AT_MBARRIER);
  for (lane_set left = testing; left;) {
    const uint64_t address = run_waits(m, c->w)[first_lane(left)].instance;
    FOR_LANES(lane, left) if (run_waits(m, c->w)[lane].instance == address) left &= ~LANE_BIT(lane);
    pass_tests(m, c->w, find_mbarrier(m, address));
  }
  if (m->setup->order != ORDER_FORWARD && !is_awaited(m, c->at->id))
    fail_tests(m, c->w, testing & run_waiting(m, c->w, AT_MBARRIER));
}

void run_use_mbarrier(cursor *c) {
  const lane_set enabled = run_enabled_lanes(c);
  const bool tests = c->inst->op == SMEM_OP_MBARRIER_TEST;
  if (tests) run_give_up(c, c->lanes & ~enabled);
  FOR_LANES(lane, enabled) {
    if (!tests && c->inst->op != SMEM_OP_MBARRIER_INIT) {
      signal_barriers(c, lane);
      continue;
    }
    mbarrier *barrier = reach_mbarrier(c, lane, operand(c, 0, lane));
    const scalar count = operand(c, 1, lane);
    if (barrier && tests) {
      run_waits(c->m, c->w)[lane].instance = barrier->address;
      c->m->mbarriers->awaited[thread_of(c->w, lane)] = barrier->phase;
    } else if (barrier) {
      *barrier = (mbarrier){.address = barrier->address,
                            .object = barrier->object,
                            .offset = barrier->offset,
                            .expected = (uint32_t)count.bits,
                            .pending = (uint32_t)count.bits,
                            .rests = count.rests,
                            .set_up = c->at->id,
                            .latest = SMEM_NONE};
    }
  }
  if (tests) begin_tests(c);
}

// One warp at a time, so that the others may be two phases late.
bool run_wake_late_tests(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count && wakes_late(m); i++)
    for (size_t j = 0; j < m->mbarriers->all.count && run_waiting(m, m->warps[i], AT_MBARRIER); j++)
      if (pass_tests(m, m->warps[i], &m->mbarriers->all.items[j])) return true;
  return false;
}

bool run_fail_mbarrier_tests(interpreter *m) {
  if (++m->mbarriers->vain_rounds > MAX_VAIN_ROUNDS) return false;
  bool any = false;
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    lane_set failing = 0;
    FOR_LANES(lane, run_waiting(m, w, AT_MBARRIER))
    if (!run_awaited_mbarrier(m, w, lane)) failing |= LANE_BIT(lane);
    any |= failing != 0;
    fail_tests(m, w, failing);
  }
  return any;
}

const mbarrier *run_awaited_mbarrier(const interpreter *m, const warp *w, unsigned lane) {
  const lane_wait *wait = &run_waits(m, w)[lane];
  return is_awaited(m, m->code->steps[wait->at].id) ? find_mbarrier(m, wait->instance) : NULL;
}

bool run_has_missed_phase(const interpreter *m, const warp *w, unsigned lane) {
  return run_awaited_mbarrier(m, w, lane)->phase > m->mbarriers->awaited[thread_of(w, lane)];
}

void run_keep_mbarrier_clocks(const interpreter *m) {
  for (size_t i = 0; i < m->mbarriers->all.count; i++) {
    run_keep_clock(m->mbarriers->all.items[i].arrivals);
    run_keep_clock(m->mbarriers->all.items[i].completed);
  }
}
