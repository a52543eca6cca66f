#include "run/collectives.h"

#include "run/happens_before.h"
#include "run/misuse.h"
#include "run/scheduler.h"
#include "run/wait_queues.h"

scalar run_vote_result(smem_vote_op op, uint64_t yes, uint64_t voters, scalar ballot) {
  if (op == SMEM_VOTE_ALL) ballot.bits = yes == voters;
  if (op == SMEM_VOTE_ANY) ballot.bits = yes != 0;
  if (op == SMEM_VOTE_COUNT) ballot.bits = yes;
  return ballot;
}

static const step *step_of(const interpreter *m, const warp *w, unsigned lane) {
  return &m->code->steps[run_waits(m, w)[lane].at];
}

// The lane that `lane` reads, by the rule for shfl.sync in the PTX ISA.
static unsigned shuffle_source(smem_shuffle_op op, unsigned lane, uint64_t b, uint64_t c) {
  const int own = (int)lane, distance = (int)(b & 31), segment = (int)(c >> 8 & 31);
  const int limit = (own & segment) | ((int)(c & 31) & ~segment);
  int source = (own & segment) | (distance & ~segment);
  if (op == SMEM_SHUFFLE_UP) source = own - distance;
  if (op == SMEM_SHUFFLE_DOWN) source = own + distance;
  if (op == SMEM_SHUFFLE_XOR) source = own ^ distance;
  const bool valid = op == SMEM_SHUFFLE_UP ? source >= limit : source <= limit;
  return valid ? (unsigned)source : lane;
}

static void shuffle(interpreter *m, warp *w, lane_set lanes, const smem_inst *inst) {
  FOR_LANES(lane, lanes) {
    const scalar *own = run_waits(m, w)[lane].operands;
    const unsigned source =
        shuffle_source((smem_shuffle_op)inst->imm, lane, own[2].bits, own[3].bits);
    scalar value = {.rests = RESTS_GUESS};
    if (lanes & LANE_BIT(source)) value = run_waits(m, w)[source].operands[1];
    value.rests |= own[2].rests | own[3].rests | (w->control[source] & RESTS_GUESS);
    set_lane(m, w, step_of(m, w, lane)->to, lane, value);
  }
}

static void vote(interpreter *m, warp *w, lane_set lanes, const smem_inst *inst, bool complete) {
  scalar ballot = {.rests = complete ? 0 : RESTS_GUESS};
  FOR_LANES(lane, lanes) {
    const scalar *own = run_waits(m, w)[lane].operands;
    if (own[1].bits) ballot.bits |= LANE_BIT(lane);
    ballot.rests |= own[0].rests | own[1].rests | w->control[lane];
  }
  const scalar result =
      run_vote_result((smem_vote_op)inst->imm, (unsigned)__builtin_popcountll(ballot.bits),
                      (unsigned)__builtin_popcount(lanes), ballot);
  FOR_LANES(lane, lanes) set_lane(m, w, step_of(m, w, lane)->to, lane, result);
}

bool run_complete_collectives(interpreter *m, warp *w, bool force) {
  bool resumed = false;
  for (lane_set left = run_waiting(m, w, AT_COLLECTIVE); left;) {
    const unsigned leader = first_lane(left);
    const smem_inst *inst = &m->kernel->insts[step_of(m, w, leader)->id];
    const uint64_t mask = run_waits(m, w)[leader].operands[0].bits;
    lane_set here = 0;
    FOR_LANES(lane, left) {
      const smem_inst *other = &m->kernel->insts[step_of(m, w, lane)->id];
      if (other->op == inst->op && other->imm == inst->imm &&
          run_waits(m, w)[lane].operands[0].bits == mask)
        here |= LANE_BIT(lane);
    }
    left &= ~here;
    const bool complete = here == ((lane_set)mask & w->present & ~w->returned);
    if (!complete && (!force || inst->op == SMEM_OP_WARP_BARRIER)) continue;
    if (inst->op == SMEM_OP_WARP_BARRIER)
      run_order_lanes(m, w, here);
    else if (inst->op == SMEM_OP_SHUFFLE)
      shuffle(m, w, here, inst);
    else if (inst->op == SMEM_OP_VOTE)
      vote(m, w, here, inst, complete);
    run_resume(m, w, here, AT_COLLECTIVE);
    m->result.steps += 6;
    resumed = true;
  }
  return resumed;
}

void run_arrive_at_collective(cursor *c) {
  if (c->m->code->goal.masks) run_check_own_bits(c);
  FOR_LANES(lane, c->lanes) {
    const scalar mask = operand(c, 0, lane);
    if ((mask.rests & RESTS_GUESS) || !(mask.bits & LANE_BIT(lane))) run_give_up(c, LANE_BIT(lane));
  }
  run_wait(c, AT_COLLECTIVE);
  run_complete_collectives(c->m, c->w, false);
}
