// Where teams meet: a warp, a warpgroup, a named barrier, the block or the cluster. A named barrier
// has the same rounds in each schedule if each arrival comes after the end of the round before.
#include "pipeline/knowledge.h"

enum { MAX_BARRIERS = 512 };

uint32_t barrier_for(explorer *x, barrier wanted) {
  for (uint32_t i = 0; i < x->barriers.count; i++) {
    const barrier *b = &x->barriers.items[i];
    if (b->block == wanted.block && b->region == wanted.region && b->key == wanted.key) return i;
  }
  if (x->barriers.count == x->barrier_room) {
    if (x->barrier_room >= MAX_BARRIERS) give_up_at(x, HITCH_TOO_LARGE, NULL);
    x->barrier_room += x->barrier_room / 2;
    start_again(x);
  }
  SMEM_PUSH(x->t->arena, x->barriers, wanted);
  return (uint32_t)x->barriers.count - 1;
}

typedef struct {
  unsigned first, end;
} party;

static party run_of(const explorer *x, unsigned index, unsigned threads) {
  const team *all = x->teams.items, *own = &all[index];
  party p = {index, index};
  while (p.first && all[p.first - 1].block == own->block &&
         all[p.first - 1].rank / threads == own->rank / threads)
    p.first--;
  while (p.end < x->teams.count && all[p.end].block == own->block &&
         all[p.end].rank / threads == own->rank / threads)
    p.end++;
  return p;
}

static bool has_finished(const explorer *x, unsigned team) {
  return x->now[team].status == FINISHED;
}

static void let_go(explorer *x, unsigned team) {
  x->now[team] =
      (team_state){.at = x->now[team].at + 1, .cluster_stage = x->now[team].cluster_stage};
  x->scratch[team].moved_at = ++x->clock;
}

// Lanes may meet at different instructions of one kind.
static bool are_gathered(const explorer *x, party p, unsigned team, bool at_one_move) {
  const smem_op op = inst_at(x, move_of(x, team)->e)->op;
  for (unsigned other = p.first; other < p.end; other++) {
    const team_state *s = &x->now[other];
    if (!has_finished(x, other) &&
        (s->status != GATHERING || move_of(x, other)->kind == MOVE_STALL ||
         s->barrier != x->now[team].barrier ||
         (at_one_move ? s->at != x->now[team].at : inst_at(x, move_of(x, other)->e)->op != op)))
      return false;
  }
  return true;
}

// The caller lets its own team go.
static void let_others_go(explorer *x, party p, unsigned team) {
  for (unsigned other = p.first; other < p.end; other++)
    if (other != team && !has_finished(x, other)) let_go(x, other);
}

static bool may_come_to(const explorer *x, unsigned team, uint32_t at) {
  const uint32_t *next = x->scratch[team].next_move;
  bool may_come = !has_finished(x, team) && next[at] == at;
  for (uint32_t before = 0; before < at && may_come; before++) {
    const move *m = &x->script->moves.items[before];
    may_come = m->kind != MOVE_ENTER || m->partner < at || next[before] == before;
  }
  return may_come;
}

// It waits for each team of its crew that has the move, and learns nothing.
bool stall(explorer *x, unsigned index) {
  const team *own = &x->teams.items[index];
  const uint32_t at = x->now[index].at;
  x->now[index].status = GATHERING;
  for (unsigned other = own->crew; other < own->crew_end; other++)
    if ((x->now[other].status != GATHERING || x->now[other].at != at) && may_come_to(x, other, at))
      return false;
  for (unsigned other = own->crew; other < own->crew_end; other++)
    if (other != index && x->now[other].status == GATHERING && x->now[other].at == at)
      let_go(x, other);
  return true;
}

// Any exchange between all lanes tells each that the others have come that far.
static bool meet_in_warp(explorer *x, unsigned index) {
  const team *own = &x->teams.items[index];
  const party crew = {own->crew, own->crew_end};
  const event *e = move_of(x, index)->e;
  if (own->crew_size->hi > SMEM_WARP_SIZE) {
    x->result->lacks_threads[e->inst] = true;
    return stall(x, index);
  }
  if (!are_gathered(x, crew, index, false)) return false;
  if (e->kind != EVENT_WARP_BARRIER || !x->script->mispairs_warps)
    share_among(x, crew.first, crew.end, e->kind == EVENT_WARP_BARRIER ? ALL_ENTRIES : TOKENS);
  for (unsigned other = crew.first; other < crew.end; other++)
    if (has_finished(x, other) || x->now[other].at != x->now[index].at) {
      x->result->lacks_threads[e->inst] = true;
      if (!has_finished(x, other)) x->result->lacks_threads[move_of(x, other)->e->inst] = true;
    }
  let_others_go(x, crew, index);
  return true;
}

// A wgmma is one operation of its four warps, so one warp's wait tells that all have issued it.
// Their reads before it are taken to be over too, since its registers may hold what they loaded.
static bool commit_matrices(explorer *x, unsigned team) {
  const party group = run_of(x, team, SMEM_WARPGROUP_SIZE);
  if (!are_gathered(x, group, team, true)) return false;
  for (unsigned age = MATRIX_GROUPS - 1; age > 0; age--) {
    forget_all(x, of_group(x, team, age));
    pass_on(x, of_group(x, team, age - 1), of_group(x, team, age), ALL_ENTRIES);
  }
  for (unsigned other = group.first; other < group.end; other++) {
    if (has_finished(x, other)) give_up_at(x, HITCH_THREADS_PART, move_of(x, team)->e);
    release_to(x, other, of_group(x, team, 0), TOKENS_AND_READS);
    hand_over_queue(x, other, SMEM_QUEUE_MATRICES, UINT32_MAX, of_group(x, team, 0));
  }
  let_others_go(x, group, team);
  return true;
}

static void end_round(explorer *x, uint32_t index, party block, unsigned team) {
  make_token(x, (token){TOKEN_COMPLETED, index, 0}, of_arrivals(x, index));
  x->phases[index] = (barrier_state){.phases = 1};
  for (unsigned other = block.first; other < block.end; other++) {
    if (x->now[other].status != WAITING || x->now[other].barrier != index) continue;
    pass_on(x, of_arrivals(x, index), of_team(other), ALL_ENTRIES);
    if (other != team) let_go(x, other);
  }
  forget_all(x, of_arrivals(x, index));
}

// A barrier without a count waits for each thread that has not finished.
static bool end_round_of_all(explorer *x, unsigned team) {
  const party block = run_of(x, team, SMEM_MAX_THREADS);
  const team_state own = x->now[team];
  const event *e = move_of(x, team)->e;
  bool lacks_any = false;
  for (unsigned other = block.first; other < block.end; other++) {
    lacks_any |= has_finished(x, other);
    if (!has_finished(x, other) &&
        (x->now[other].status != WAITING || x->now[other].barrier != own.barrier))
      return false;
  }
  for (unsigned other = block.first; other < block.end; other++)
    if (!has_finished(x, other) && x->now[other].at != own.at &&
        (e->kind == EVENT_BARRIER || move_of(x, other)->e->kind == EVENT_BARRIER))
      give_up_at(x, HITCH_THREADS_PART, e);
  x->result->lacks_threads[e->inst] |= lacks_any;
  end_round(x, own.barrier, block, team);
  return true;
}

// The hardware counts whole warps. Returns whether the team goes on.
static bool arrive_as_crew(explorer *x, unsigned index) {
  terms *t = x->t;
  const team *own = &x->teams.items[index];
  const party crew = {own->crew, own->crew_end};
  const event *e = move_of(x, index)->e;
  const uint32_t number = x->now[index].barrier;
  term *count = x->now[index].count;
  barrier_state *b = &x->phases[number];
  if (count && !are_gathered(x, crew, index,
                             !smem_meets_anywhere(x->tr->kernel, e->inst) &&
                                 own->crew_size->hi <= SMEM_WARP_SIZE))
    return false;
  // The first lane arrives and waits for a tile's whole warp.
  if (count && inst_at(x, e)->imm == SMEM_WAIT_FOR_TILE && has_finished(x, crew.first))
    give_up_at(x, HITCH_MISCOUNTED, e);
  if (!b->is_set_up) *b = (barrier_state){true, 0, b->phases, 0, count, count, NULL};
  if (b->expected != count) give_up_at(x, HITCH_MISCOUNTED, e);
  answer is_last = NO;
  if (count) {
    b->pending = term_sub(t, b->pending, own->crew_size);
    is_last = ask_facts(x, term_eq(t, b->pending, term_constant(t, 0)));
    if (is_last != YES && ask_facts(x, term_at_least(t, b->pending, 1)) != YES)
      give_up_at(x, HITCH_MISCOUNTED, e);
  }
  bool waits = false;
  for (unsigned other = count ? crew.first : index; other < (count ? crew.end : index + 1);
       other++) {
    if (has_finished(x, other)) continue;
    const smem_inst *inst = inst_at(x, move_of(x, other)->e);
    if (x->now[other].count != count) give_up_at(x, HITCH_MISCOUNTED, e);
    if (b->phases && !knows_token(x, other, (token){TOKEN_COMPLETED, number, 0}))
      give_up_at(x, HITCH_RUNS_AHEAD, e);
    release_to(x, other, of_arrivals(x, number), ALL_ENTRIES);
    const bool stays = inst->op == SMEM_OP_BARRIER || inst->imm;
    if (other == index) waits = stays;
    if (stays)
      x->now[other].status = WAITING;
    else if (other != index)
      let_go(x, other);
  }
  if (is_last == YES) end_round(x, number, run_of(x, index, SMEM_MAX_THREADS), index);
  return is_last == YES || !waits || (!count && end_round_of_all(x, index));
}

static bool come_to_named(explorer *x, unsigned team) {
  const move *m = move_of(x, team);
  term *number = m->key ? pin_down(x, team, value_for(x, team, m->key), m->key->number)
                        : term_constant(x->t, 0);
  if (!number) return false;
  if (!term_is_constant(number) || number->lo < 0 ||
      number->lo >= smem_barrier_numbers(m->key ? inst_at(x, m->e)->imm : 0))
    give_up_at(x, HITCH_BARRIER_UNKNOWN, m->e);
  term *count = NULL;
  if (m->key && inst_at(x, m->e)->imm != SMEM_WAIT_FOR_BLOCK &&
      !(count = pin_down(x, team, value_for(x, team, m->amount), m->amount->number)))
    return false;
  if (count && count->uses & USES_STATE) give_up_at(x, HITCH_MISCOUNTED, m->e);
  x->now[team].barrier = barrier_for(
      x, (barrier){.block = x->teams.items[team].block, .region = REGION_ELSEWHERE, .key = number});
  x->now[team].count = count;
  x->now[team].status = GATHERING;
  return arrive_as_crew(x, team);
}

// Threads that have finished are excused.
static bool wait_for_cluster(explorer *x, unsigned team) {
  const uint32_t index = x->now[team].barrier;
  if (x->now[team].cluster_stage == 1) {
    for (unsigned other = 0; other < x->teams.count; other++)
      if (!has_finished(x, other) && x->now[other].cluster_stage != 1) return false;
    pass_on(x, of_arrivals(x, index), of_phases(x, index), ALL_ENTRIES);
    forget_all(x, of_arrivals(x, index));
    for (unsigned other = 0; other < x->teams.count; other++)
      x->now[other].cluster_stage = has_finished(x, other) ? 0 : 2;
  }
  pass_on(x, of_phases(x, index), of_team(team), ALL_ENTRIES);
  x->now[team].cluster_stage = 0;
  return true;
}

static bool come_to_cluster(explorer *x, unsigned team) {
  const event *e = move_of(x, team)->e;
  const uint32_t index = barrier_for(x, (barrier){.region = REGION_ELSEWHERE});
  if ((e->kind == EVENT_AWAIT) != (x->now[team].cluster_stage != 0))
    give_up_at(x, HITCH_MISCOUNTED, e);
  if (e->kind == EVENT_AWAIT) {
    x->now[team].status = WAITING;
    x->now[team].barrier = index;
    return wait_for_cluster(x, team);
  }
  release_to(x, team, of_arrivals(x, index),
             inst_at(x, e)->flags & SMEM_RELAXED ? TOKENS_AND_SETUPS : ALL_ENTRIES);
  x->now[team].cluster_stage = 1;
  return true;
}

static void make_progress(explorer *x, unsigned team, const smem_inst *inst) {
  const smem_queue queue =
      smem_op_orders(inst->op) == SMEM_ORDERS_COPIES ? SMEM_QUEUE_COPIES : smem_queue_of(inst);
  const uint64_t pending =
      inst->op == SMEM_OP_QUEUE_WAIT ? x->tr->kernel->insts[inst->operands[0]].imm : inst->imm;
  if (inst->op == SMEM_OP_FENCE)
    make_fence(x, team, inst);
  else if (inst->op == SMEM_OP_ASYNC_COMMIT || inst->op == SMEM_OP_QUEUE_COMMIT)
    commit_queue(x, team, queue);
  else if (queue != SMEM_QUEUE_MATRICES)
    wait_for_queue(x, team, queue, pending);
  else if (pending < MATRIX_GROUPS)
    pass_on(x, of_group(x, team, (unsigned)pending), of_team(team), ALL_ENTRIES);
}

bool come_to_meeting(explorer *x, unsigned team) {
  const move *m = move_of(x, team);
  const smem_inst *inst = inst_at(x, m->e);
  const bool is_of_warp = smem_op_has(inst->op, SMEM_HAS_MASK);
  if (inst->op == SMEM_OP_CLUSTER_BARRIER) return come_to_cluster(x, team);
  if (inst->op == SMEM_OP_BARRIER || inst->op == SMEM_OP_NAMED_BARRIER)
    return come_to_named(x, team);
  if (!is_of_warp && m->is_optional) {
    make_progress(x, team, inst);
    return true;
  }
  x->now[team].status = GATHERING;
  return resume_meeting(x, team);
}

bool resume_meeting(explorer *x, unsigned team) {
  if (move_of(x, team)->kind == MOVE_STALL) return stall(x, team);
  const smem_op op = inst_at(x, move_of(x, team)->e)->op;
  if (op == SMEM_OP_CLUSTER_BARRIER) return wait_for_cluster(x, team);
  if (op == SMEM_OP_QUEUE_COMMIT) return commit_matrices(x, team);
  if (smem_op_has(op, SMEM_HAS_MASK)) return meet_in_warp(x, team);
  if (x->now[team].status == GATHERING) return arrive_as_crew(x, team);
  return !x->now[team].count && end_round_of_all(x, team);
}
