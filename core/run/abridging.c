// A loop's skeleton is what it computes from its own counters and from values outside it, without
// memory or branches. If that decides when the loop ends, the trips can be counted by running the
// skeleton alone. All else that those trips would have changed becomes a guess, on which no fault
// may rest. So what the run still shows, the whole run shows too.
#include "run/abridging.h"

#include "run/async_copies.h"
#include "run/block_barriers.h"
#include "run/compute.h"
#include "run/scheduler.h"
#include "run/storage.h"

enum { LEADING_TRIPS = 2, FEWEST_SKIPPED = 6, MAX_COUNTERS = 12, MAX_TESTS = 32 };

// What a condition in the skeleton decides. A test is one on which all threads branch alike.
enum { LEAVES_IF_FALSE = 1, LEAVES_IF_TRUE = 2, IS_TEST = 4 };

typedef struct {
  bool is_examined, can_abridge, has_barrier, has_copies;
  memory_set written;
  smem_id first, end; // its instructions
  bool *in_skeleton;  // for each of those, as are the next two
  bool *steers;       // a counter or a test rests on it
  uint8_t *roles;
  uint32_t back_edge;
} loop_outline;

typedef struct {
  uint32_t trips;    // since the warp came to the loop, or last skipped
  uint64_t outcomes; // two bits for each test: the ways that it has gone
} loop_progress;

struct abridging {
  loop_outline *outlines;
  loop_progress *progress; // for each loop and warp
  uint32_t seam;           // its phase, plus 1
  warp_register *saved;    // three sets of counters
};

struct abridging *run_new_abridging(smem_arena *arena, const smem_kernel *kernel) {
  struct abridging *state = SMEM_NEW(arena, struct abridging, 1);
  state->outlines = SMEM_NEW(arena, loop_outline, kernel->loop_count);
  return state;
}

void run_reset_abridging(interpreter *m) {
  struct abridging *state = m->abridging;
  state->seam = 0;
  if (!m->setup->abridges || state->saved) return;
  state->saved = SMEM_NEW(m->arena, warp_register, (size_t)3 * MAX_COUNTERS);
  state->progress = SMEM_NEW(m->arena, loop_progress, (size_t)m->kernel->loop_count * MAX_WARPS);
}

bool run_is_at_seam(const interpreter *m) { return m->abridging->seam == run_phase(m) + 1; }

static bool is_known(const loop_outline *o, smem_id id) {
  return id < o->first || o->in_skeleton[id - o->first];
}

static void find_skeleton(const interpreter *m, const smem_loop *loop, loop_outline *o) {
  const smem_block *header = &m->kernel->blocks[loop->header];
  o->back_edge = header->predecessors[1] == loop->latch;
  for (smem_id id = o->first; id < o->end; id++) {
    const smem_inst *inst = &m->kernel->insts[id];
    o->in_skeleton[id - o->first] =
        inst->op == SMEM_OP_PHI
            ? id < header->end
            : !smem_op_has_effect(inst->op) && !smem_op_is(inst->op, SMEM_KIND_FREE);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = o->first; id < o->end; id++)
      for (uint32_t i = 0; is_known(o, id) && i < m->kernel->insts[id].operand_count; i++) {
        if (is_known(o, m->kernel->insts[id].operands[i])) continue;
        o->in_skeleton[id - o->first] = false;
        changed = true;
      }
  }
}

// A trip that is left out must not be able to fail an assertion, or to order more than the trips
// that remain: only a block barrier that each trip takes, or a wait for copies, may synchronise.
static bool has_plain_effects(const interpreter *m, const smem_loop *loop, loop_outline *o) {
  bool synchronises = false;
  for (smem_id id = o->first; id < o->end; id++) {
    const smem_op op = m->kernel->insts[id].op;
    const smem_id block = m->facts->block_of[id];
    o->written |= run_writes(m->facts, id);
    if (op == SMEM_OP_BARRIER || op == SMEM_OP_WARP_BARRIER)
      synchronises = true;
    else if (smem_op_orders(op) == SMEM_ORDERS_COPIES)
      o->has_copies = true;
    else if (smem_op_orders(op) || m->facts->polls[id] ||
             !smem_op_is(op, SMEM_KINDS_VALUE | SMEM_KIND_ACCESS | SMEM_KIND_EXCHANGE))
      return false;
    o->has_barrier |= op == SMEM_OP_BARRIER && run_dominates(m->kernel, block, loop->latch);
  }
  return !synchronises || (o->has_barrier && !m->facts->blocks[loop->latch].varies);
}

static bool has_known_exits(const interpreter *m, smem_id loop, loop_outline *o) {
  const smem_loop *shape = &m->kernel->loops[loop];
  const block_facts *facts = m->facts->blocks;
  bool has_exit = false;
  for (smem_id b = shape->header; b < shape->end; b++) {
    const smem_block *block = &m->kernel->blocks[b];
    if (block->exit != SMEM_EXIT_BRANCH) continue;
    const smem_id *to = block->successors, test = block->condition;
    const bool is_own =
        test >= o->first && is_known(o, test) && m->kernel->insts[test].op != SMEM_OP_PHI;
    uint8_t role = (run_loop_holds(m->kernel, loop, to[0]) ? 0 : LEAVES_IF_TRUE) |
                   (run_loop_holds(m->kernel, loop, to[1]) ? 0 : LEAVES_IF_FALSE);
    if (role && !is_own) return false;
    has_exit |= role != 0;
    if (!role && !facts[to[0]].varies && !facts[to[1]].varies) role = IS_TEST;
    if (is_own) o->roles[test - o->first] |= role;
  }
  return has_exit;
}

static void find_what_steers(const interpreter *m, loop_outline *o) {
  const smem_inst *insts = m->kernel->insts;
  for (smem_id id = o->first; id < o->end && insts[id].op == SMEM_OP_PHI; id++) {
    const smem_id next = insts[id].operands[o->back_edge];
    if (is_known(o, id) && next >= o->first) o->steers[next - o->first] = true;
  }
  for (smem_id id = o->end; id-- > o->first;) {
    o->steers[id - o->first] |= o->roles[id - o->first] != 0;
    for (uint32_t i = 0; o->steers[id - o->first] && i < insts[id].operand_count; i++)
      if (insts[id].operands[i] >= o->first) o->steers[insts[id].operands[i] - o->first] = true;
  }
}

static const loop_outline *outline_of(interpreter *m, smem_id loop) {
  loop_outline *o = &m->abridging->outlines[loop];
  if (o->is_examined) return o;
  const smem_loop *shape = &m->kernel->loops[loop];
  o->is_examined = true;
  o->first = m->kernel->blocks[shape->header].first;
  o->end = m->kernel->blocks[shape->end - 1].end;
  o->in_skeleton = SMEM_NEW(m->arena, bool, o->end - o->first);
  o->roles = SMEM_NEW(m->arena, uint8_t, o->end - o->first);
  o->steers = SMEM_NEW(m->arena, bool, o->end - o->first);
  find_skeleton(m, shape, o);
  o->can_abridge = has_plain_effects(m, shape, o) && has_known_exits(m, loop, o);
  find_what_steers(m, o);
  return o;
}

typedef struct {
  cursor c;
  const smem_loop *loop;
  const loop_outline *outline;
  unsigned counter_count;
  smem_id counters[MAX_COUNTERS]; // the header's phis that are in the skeleton
  uint64_t outcomes;              // of the latest trip
} skip;

static bool find_counters(skip *s) {
  const interpreter *m = s->c.m;
  const loop_outline *o = s->outline;
  for (smem_id id = o->first; id < o->end; id++) {
    const smem_inst *inst = &m->kernel->insts[id];
    if (m->code->moves_data[id] && (run_writes(m->facts, id) & GLOBAL_MEMORY)) return false;
    if ((o->roles[id - o->first] & ~IS_TEST) && !m->code->needed[id]) return false;
    if (inst->op != SMEM_OP_PHI || !is_known(o, id) || !m->code->needed[id]) continue;
    if (s->counter_count == MAX_COUNTERS) return false;
    s->counters[s->counter_count++] = id;
  }
  return true;
}

static void save_counters(const skip *s, bool of_next_trip, warp_register *into) {
  const interpreter *m = s->c.m;
  for (unsigned i = 0; i < s->counter_count; i++) {
    smem_id id = s->counters[i];
    if (of_next_trip) id = m->kernel->insts[id].operands[s->outline->back_edge];
    const warp_register *from = register_at(m, s->c.w, m->code->slots[id]);
    into[i].same = from->same;
    for (unsigned lane = 0; lane < (from->same ? 1 : SMEM_WARP_SIZE); lane++)
      into[i].lanes[lane] = from->lanes[lane];
  }
}

static void load_counters(const skip *s, const warp_register *from) {
  for (unsigned i = 0; i < s->counter_count; i++) {
    const slot to = s->c.m->code->slots[s->counters[i]];
    if (from[i].same)
      set_register(s->c.m, s->c.w, to, s->c.lanes, from[i].lanes[0]);
    else
      FOR_LANES(lane, s->c.lanes) set_lane(s->c.m, s->c.w, to, lane, from[i].lanes[lane]);
  }
}

// Returns whether all the lanes are certain to go round again.
static bool run_skeleton(skip *s) {
  cursor *c = &s->c;
  const loop_outline *o = s->outline;
  unsigned tests = 0;
  s->outcomes = 0;
  for (c->at = &c->m->code->steps[c->m->code->blocks[s->loop->header].start];; c->at++) {
    const smem_id id = c->at->id;
    if ((c->at->kind == STEP_EXIT || c->at->kind == STEP_SKIP) && id + 1 == s->loop->end)
      return true;
    if (c->at->kind != STEP_INST || !is_known(o, id) || !o->steers[id - o->first]) continue;
    c->inst = &c->m->kernel->insts[id];
    c->m->result.steps++;
    run_compute(c);
    const warp_register *result = register_at(c->m, c->w, c->at->to);
    const uint8_t role = o->roles[id - o->first];
    if ((role & IS_TEST) && tests < MAX_TESTS)
      s->outcomes |= UINT64_C(1) << (2 * tests++ + !in_lane(result, first_lane(c->lanes)).bits);
    FOR_LANES(lane, role & ~IS_TEST ? c->lanes : 0) {
      const scalar test = in_lane(result, lane);
      if ((test.rests & RESTS_GUESS) || (role & (test.bits ? LEAVES_IF_TRUE : LEAVES_IF_FALSE)))
        return false;
    }
  }
}

static void forget_the_rest(const skip *s) {
  interpreter *m = s->c.m;
  const loop_outline *o = s->outline;
  for (smem_id id = o->first; m->kernel->insts[id].op == SMEM_OP_PHI; id++)
    if (!is_known(o, id))
      set_register(m, s->c.w, m->code->slots[id], s->c.lanes, (scalar){.rests = RESTS_GUESS});
  if (o->written & SHARED_MEMORY) run_rest_shared_on(m, RESTS_GUESS);
  FOR_LANES(lane, o->written & LOCAL_MEMORY ? s->c.lanes : 0)
  run_rest_local_on(&s->c, lane, RESTS_GUESS);
  // The trips that are left out may have waited for any copy in flight.
  if (o->has_copies) run_land_copies(&s->c);
  if (o->has_barrier) m->abridging->seam = run_phase(m) + 1;
  m->result.abridged = true;
}

// Goes on to the trip before the last, or before one in which a test goes a new way. Returns
// whether it stopped for the latter.
static bool skip_trips(skip *s, loop_progress *progress) {
  interpreter *m = s->c.m;
  warp_register *present = m->abridging->saved, *before = present + MAX_COUNTERS;
  warp_register *next = before + MAX_COUNTERS;
  save_counters(s, false, present);
  uint64_t trips = 0;
  bool is_novel = false;
  for (; m->result.steps <= m->controls.step_limit && run_skeleton(s); trips++) {
    is_novel = trips >= FEWEST_SKIPPED && (s->outcomes & ~progress->outcomes);
    progress->outcomes |= s->outcomes;
    if (is_novel) break;
    save_counters(s, false, before);
    save_counters(s, true, next);
    load_counters(s, next);
    m->result.steps += s->counter_count;
  }
  load_counters(s, trips > FEWEST_SKIPPED ? before : present);
  if (trips > FEWEST_SKIPPED) forget_the_rest(s);
  return is_novel;
}

void run_begin_trip(const cursor *c, smem_id loop, lane_set lanes, bool is_first) {
  interpreter *m = c->m;
  loop_progress *progress = &m->abridging->progress[(size_t)loop * MAX_WARPS + c->w->index];
  if (is_first) *progress = (loop_progress){0};
  const loop_outline *o = outline_of(m, loop);
  if (!o->can_abridge) return;
  // Threads that meet at a barrier must all skip alike, which a warp that has parted may not.
  if (o->has_barrier && lanes != c->w->alive) run_stop(m, RUN_CUT_SHORT);
  skip s = {
      .c = {.m = m, .w = c->w, .lanes = lanes}, .loop = &m->kernel->loops[loop], .outline = o};
  if (progress->trips++ != LEADING_TRIPS || !find_counters(&s)) return;
  if (skip_trips(&s, progress)) progress->trips = 0;
}
