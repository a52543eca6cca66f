#include "run/branch.h"

#include "run/abridging.h"
#include "run/scheduler.h"
#include "run/storage.h"

#include <string.h>

typedef struct {
  uint32_t *iterations; // for each loop and lane
  // For each bit of a lane's control: the block where the branches that set it meet again.
  smem_id control_ends[RESTS_BIT_COUNT][SMEM_WARP_SIZE];
} warp_path;

struct branch_state {
  warp_path *warps[MAX_WARPS];
};

struct branch_state *run_new_branch_state(smem_arena *arena) {
  return SMEM_NEW(arena, struct branch_state, 1);
}

void run_reset_branch_state(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count; i++) {
    memset(m->warps[i]->control, 0, sizeof m->warps[i]->control);
    if (m->branches->warps[i]) continue;
    m->branches->warps[i] = SMEM_NEW(m->arena, warp_path, 1);
    m->branches->warps[i]->iterations =
        smem_alloc(m->arena, m->kernel->loop_count, SMEM_WARP_SIZE * sizeof(uint32_t));
  }
}

static warp_path *path_of(const cursor *c) { return c->m->branches->warps[c->w->index]; }

// The last warp never is, nor any whose accesses are being recorded.
static bool is_idle(const cursor *c) {
  const interpreter *m = c->m;
  return (m->setup->idle_warps >> c->w->index & 1) && c->w->index + 1 < m->warp_count &&
         !m->controls.on_request;
}

uint64_t run_instance(const cursor *c, unsigned lane) {
  const smem_kernel *kernel = c->m->kernel;
  uint64_t instance = 0;
  for (smem_id loop = kernel->blocks[c->m->facts->block_of[c->at->id]].loop; loop != SMEM_NONE;
       loop = kernel->loops[loop].parent)
    if (c->m->code->counted[loop])
      instance = mix_bits(instance + path_of(c)->iterations[loop * SMEM_WARP_SIZE + lane]);
  return instance;
}

// Returns the lanes whose control changed, and in `ended` what it no longer rests on.
static lane_set end_control(const cursor *c, lane_set lanes, smem_id block,
                            uint16_t *restrict ended) {
  warp *w = c->w;
  lane_set changed = 0;
  unsigned controls = 0;
  for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++) controls |= w->control[lane];
  // These loops go over all lanes, so that they are vectorised.
  uint16_t any = 0;
  memset(ended, 0, SMEM_WARP_SIZE * sizeof *ended);
  FOR_LANES(bit, controls) {
    const smem_id *ends = path_of(c)->control_ends[bit];
    const uint16_t flag = (uint16_t)(1U << bit);
    for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++)
      ended[lane] |= ends[lane] == block ? w->control[lane] & flag : 0;
  }
  for (unsigned lane = 0; lane < SMEM_WARP_SIZE; lane++) any |= ended[lane];
  FOR_LANES(lane, any ? lanes : 0) {
    w->control[lane] &= (uint16_t)~ended[lane];
    if (ended[lane]) changed |= LANE_BIT(lane);
  }
  return changed;
}

static void copy_register(const cursor *c, slot to, slot from, lane_set lanes) {
  const warp_register *source = register_at(c->m, c->w, from);
  if (source->same) {
    set_register(c->m, c->w, to, lanes, source->lanes[0]);
    return;
  }
  scalar *values = open_register(c->m, c->w, to, lanes);
  FOR_LANES(lane, lanes) values[lane] = source->lanes[lane];
}

// A phi where branches meet rests on what they rested on.
static void add_rests(const cursor *c, slot at, lane_set lanes, lane_set changed,
                      const uint16_t *ended) {
  warp_register *r = register_at(c->m, c->w, at);
  bool alike = r->same && changed == c->w->alive;
  FOR_LANES(lane, changed) alike &= ended[lane] == ended[first_lane(changed)];
  if (alike) {
    r->lanes[0].rests |= ended[first_lane(lanes)];
    return;
  }
  scalar *values = open_register(c->m, c->w, at, 0);
  FOR_LANES(lane, changed) values[lane].rests |= ended[lane];
}

static void copy_phis(const cursor *c, const smem_block *block, uint32_t edge, lane_set lanes,
                      lane_set changed, const uint16_t *ended) {
  const program *code = c->m->code;
  const smem_inst *insts = c->m->kernel->insts;
  smem_id end = block->first;
  while (end < block->end && insts[end].op == SMEM_OP_PHI) end++;
  // The phis are assigned at once, so one that another reads is saved first.
  for (int pass = 0; pass < 2; pass++) {
    slot saved = code->phi_scratch;
    for (smem_id id = block->first; id < end; id++) {
      if (!code->needed[id]) continue;
      const smem_id source = insts[id].operands[edge];
      const bool saves = source >= block->first && source < end;
      if (pass == 0 && saves) copy_register(c, saved, code->slots[source], lanes);
      if (pass == 1) {
        copy_register(c, code->slots[id], saves ? saved : code->slots[source], lanes);
        if (changed) add_rests(c, code->slots[id], lanes, changed, ended);
        c->m->result.steps++;
      }
      if (saves) saved += sizeof(warp_register);
    }
  }
}

// An idle warp goes round a loop that only reads, once other warps have shown it to be long.
static smem_id destination(const cursor *c, smem_id to) {
  enum { LONG_LOOP_VISITS = 48 };
  const interpreter *m = c->m;
  const smem_id loop = m->kernel->blocks[to].loop;
  if (loop == SMEM_NONE || m->code->bypass[loop] == SMEM_NONE || !is_idle(c) ||
      run_loop_holds(m->kernel, loop, c->at->id) || m->result.visits[to] < LONG_LOOP_VISITS)
    return to;
  return m->code->bypass[loop];
}

static void enter(const cursor *c, smem_id to, lane_set lanes) {
  if (!lanes) return;
  interpreter *m = c->m;
  const smem_id from = c->at->id;
  to = destination(c, to);
  const smem_block *block = &m->kernel->blocks[to];
  uint16_t ended[SMEM_WARP_SIZE];
  const lane_set changed = m->code->blocks[to].is_join ? end_control(c, lanes, to, ended) : 0;
  for (uint32_t edge = 0; edge < block->predecessor_count; edge++)
    if (block->predecessors[edge] == from) {
      copy_phis(c, block, edge, lanes, changed, ended);
      break;
    }
  const smem_id loop = block->loop;
  if (loop != SMEM_NONE && m->code->counted[loop] && m->kernel->loops[loop].header == to) {
    uint32_t *counts = &path_of(c)->iterations[(size_t)loop * SMEM_WARP_SIZE];
    const bool repeats = run_loop_holds(m->kernel, loop, from);
    FOR_LANES(lane, lanes) counts[lane] = repeats ? counts[lane] + 1 : 0;
  }
  if (m->setup->abridges && m->blocks == 1 && loop != SMEM_NONE &&
      m->kernel->loops[loop].header == to)
    run_begin_trip(c, loop, lanes, !run_loop_holds(m->kernel, loop, from));
  m->result.visits[to] += m->result.visits[to] < UINT8_MAX;
  m->result.warp_visits[to] += c->w->index == 0 && m->result.warp_visits[to] < UINT8_MAX;
  run_make_ready(m, c->w, m->code->blocks[to].start, lanes);
}

// An assertion on a guess is taken to hold, as its author says.
static void pass_assertion(cursor *c, bool expected) {
  FOR_LANES(lane, c->lanes) {
    const scalar condition = operand(c, 0, lane);
    if ((condition.bits != 0) == expected || (condition.rests & RESTS_GUESS)) continue;
    if (c->w->control[lane] & RESTS_GUESS)
      run_give_up(c, LANE_BIT(lane));
    else
      run_break_condition(c->m, c->m->kernel->blocks[c->at->id].condition,
                          condition.rests | c->w->control[lane]);
  }
  enter(c, c->m->kernel->blocks[c->at->id].successors[!expected], c->lanes);
}

// The stores that a branch skips leave no mark on memory, so later loads answer for them. A guess
// that decides on synchronisation leaves nothing to rely on.
static void rest_on(cursor *c, unsigned lane, uint32_t rests) {
  warp *w = c->w;
  const block_facts *facts = &c->m->facts->blocks[c->at->id];
  if ((rests & RESTS_DATA) && run_leaves_loop(c->m->kernel, c->at->id)) rests |= RESTS_RAW_DATA;
  const unsigned meetings = EFFECT_ORDERS | (c->m->code->goal.masks ? EFFECT_EXCHANGES : 0);
  if ((rests & RESTS_GUESS) && (facts->effects & meetings)) run_give_up(c, LANE_BIT(lane));
  if (facts->effects & EFFECT_WRITES_SHARED) run_rest_shared_on(c->m, rests);
  if (facts->effects & EFFECT_WRITES_LOCAL) run_rest_local_on(c, lane, rests);
  FOR_LANES(bit, rests & ~(uint32_t)w->control[lane])
  path_of(c)->control_ends[bit][lane] = facts->join;
  w->control[lane] |= (uint16_t)rests;
}

static void branch(cursor *c, const smem_block *block) {
  const warp_register *condition = register_at(c->m, c->w, c->at->in[0]);
  lane_set taken = 0;
  if (condition->same && !condition->lanes[0].rests) {
    taken = condition->lanes[0].bits ? c->lanes : 0;
  } else {
    FOR_LANES(lane, c->lanes) {
      const scalar value = in_lane(condition, lane);
      if (value.bits) taken |= LANE_BIT(lane);
      if ((value.rests & ~(uint32_t)c->w->control[lane]) || (value.rests & RESTS_DATA))
        rest_on(c, lane, value.rests);
    }
    c->m->result.steps++;
  }
  enter(c, block->successors[0], c->lanes & taken);
  enter(c, block->successors[1], c->lanes & ~taken);
}

void run_leave_block(cursor *c) {
  const smem_block *block = &c->m->kernel->blocks[c->at->id];
  const block_facts *blocks = c->m->facts->blocks;
  if (c->at->kind == STEP_SKIP) {
    if (blocks[c->at->id].join == SMEM_NONE)
      run_return(c);
    else
      enter(c, blocks[c->at->id].join, c->lanes);
    return;
  }
  switch (block->exit) {
  case SMEM_EXIT_JUMP: enter(c, block->successors[0], c->lanes); break;
  case SMEM_EXIT_BRANCH:
    if (blocks[block->successors[0]].doomed)
      pass_assertion(c, false);
    else if (blocks[block->successors[1]].doomed)
      pass_assertion(c, true);
    else
      branch(c, block);
    break;
  case SMEM_EXIT_RETURN: run_return(c); break;
  default: run_stop(c->m, RUN_IMPOSSIBLE);
  }
}
