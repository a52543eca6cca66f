// mbarriers. Each signal is given the phase that it has in this schedule, and has it in all if
//  1. an arrival, and any change of the bytes, comes after the end of the phase before;
//  2. a wait comes after the end of the phase before the one that it sees end, so that it cannot
//     take an older one for that;
//  3. a wait comes before an arrival of the next phase, so that it cannot miss its own;
//  4. what raises a phase's bytes or arrivals comes before one of its arrivals.
// In place of 1, a plain arrival may know all that the arrivals of the phase before did. If it
// overtakes one of those, that phase tells its waiters no less, and the counts stay the same.
//
// By induction the phases then end one by one, each when all its signals are in. Work in a queue
// arrives when it is issued here, which is the earliest that it can; only a wait tells of its end.
#include "pipeline/knowledge.h"

enum { MBARRIER_BYTES = 8, MAX_SETUPS = 64 };

static token phase_before(const explorer *x, uint32_t index, unsigned back) {
  const barrier_state *b = &x->phases[index];
  if (b->phases <= back) return (token){TOKEN_SET_UP, index, b->set_by};
  return (token){TOKEN_COMPLETED, index, (b->parity + 1 + back) % 2};
}

// False at a fork.
static bool find_barrier(explorer *x, unsigned team, unsigned block, uint32_t *found) {
  const move *m = move_of(x, team);
  term *key = value_for(x, team, m->key);
  for (int is_exact = 1; is_exact >= 0; is_exact--)
    for (*found = 0; *found < x->barriers.count; ++*found) {
      const barrier *b = &x->barriers.items[*found];
      if (b->block != block || b->region != m->e->region) continue;
      answer is_it =
          is_exact ? b->key == key : decide(x, team, term_eq(x->t, key, b->key), m->key->number);
      if (is_it == UNDECIDED) return false;
      if (is_it != YES) continue;
      if (!x->phases[*found].is_set_up) give_up_at(x, HITCH_NOT_SET_UP, m->e);
      return true;
    }
  give_up_at(x, key->uses & (USES_STATE | USES_GUESS) ? HITCH_BARRIER_UNKNOWN : HITCH_NOT_SET_UP,
             m->e);
}

static void note_use(explorer *x, unsigned team, uint32_t index, smem_queue queue) {
  const barrier *b = &x->barriers.items[index];
  if (x->follows_uses || b->block != x->teams.items[team].block)
    make_use(x, team, footprint_of_use(x, move_of(x, team)->e, b, queue), index);
}

// A test that succeeded in a phase before says nothing of the next one with its parity.
static void outdate_peeks(explorer *x, term *peek) {
  for (size_t i = 0; peek && i < x->teams.count * x->script->variables.count; i++)
    if (x->values[i] && x->values[i]->uses & USES_PEEK)
      x->values[i] = term_replace(x->t, x->values[i], peek, x->stale_peek);
}

static const event *signal_of(const explorer *x, const token *late) {
  for (const move *m = x->script->moves.items; m < x->script->moves.items + x->script->moves.count;
       m++) {
    const size_t at = (size_t)(m - x->script->moves.items);
    if (m->kind == MOVE_SIGNAL && m->key && m->e->region == x->barriers.items[late->of].region &&
        m->e->kind == (late->kind == TOKEN_WAITED ? EVENT_AWAIT : EVENT_HOLD) &&
        x->scratch[late->by].next_move[at] == at)
      return m->e;
  }
  return NULL;
}

static void end_phase(explorer *x, uint32_t index) {
  barrier_state *b = &x->phases[index];
  const token *late = find_late_token(x, index);
  if (late)
    give_up_at(x, late->kind == TOKEN_WAITED ? HITCH_MAY_MISS_PHASE : HITCH_MISCOUNTED,
               signal_of(x, late));
  // A wait that was blocked has not been made yet, and would miss the phase that it is for.
  for (unsigned team = 0; team < x->teams.count && !x->survey; team++)
    if (x->now[team].status == WAITING && x->now[team].barrier == index &&
        x->now[team].parity != b->parity)
      give_up_at(x, HITCH_MAY_MISS_PHASE, move_of(x, team)->e);
  pass_on(x, of_arrivals(x, index), of_phases(x, index), ALL_ENTRIES);
  forget_all(x, of_arrivals(x, index));
  if (x->barriers.items[index].is_lenient) begin_covering(x, index);
  drop_pledges(x, index);
  make_token(x, (token){TOKEN_COMPLETED, index, b->parity}, of_phases(x, index));
  outdate_peeks(x, x->barriers.items[index].peeks[b->parity ^ 1]);
  b->parity ^= 1;
  b->phases += b->phases < 2;
  b->pending = b->expected;
  b->bytes = term_constant(x->t, 0);
}

typedef struct {
  uint32_t barrier, blocks; // the latter have the bytes that it counts
  term *pending, *bytes;    // afterwards
  bool ends_phase;
} change;

// False at a fork.
static bool plan_change(explorer *x, unsigned team, term *arrivals, term *bytes, change *c) {
  terms *t = x->t;
  const move *m = move_of(x, team);
  const barrier_state *b = &x->phases[c->barrier];
  c->pending = term_sub(t, b->pending, arrivals);
  c->bytes =
      term_add(t, b->bytes, term_times(t, bytes, c->blocks ? __builtin_popcount(c->blocks) : 1));
  if (ask_facts(x, term_at_least(t, c->pending, 0)) != YES) give_up_at(x, HITCH_MISCOUNTED, m->e);
  answer ends = decide(x, team, term_at_most(t, c->pending, 0), m->amount->number);
  if (ends == YES) c->pending = term_constant(t, 0);
  if (ends == YES && x->survey && !term_is_constant(c->bytes)) return true;
  if (ends == YES)
    ends = decide(x, team, term_eq(t, c->bytes, term_constant(t, 0)), m->key->number);
  c->ends_phase = ends == YES;
  return ends != UNDECIDED;
}

static smem_queue queue_behind(const event *e, const smem_inst *inst) {
  if (inst->op == SMEM_OP_MBARRIER_BYTES)
    return inst->imm >= SMEM_BYTES_LANDED ? e[-2].queue : SMEM_QUEUE_NONE;
  if (inst->imm == SMEM_ARRIVE_AFTER_TENSOR_WORK) return SMEM_QUEUE_TENSOR;
  return inst->imm >= SMEM_ARRIVE_AFTER_COPIES ? SMEM_QUEUE_COPIES : SMEM_QUEUE_NONE;
}

static bool is_plain_arrival(const explorer *x, const move *m) {
  const smem_inst *inst = inst_at(x, m->e);
  return m->e->kind == EVENT_ARRIVAL && inst->imm == SMEM_ARRIVE_NOW &&
         !(inst->flags & SMEM_RELAXED) && !m->result && m->amount->x->lo == 1 &&
         m->amount->x->hi == 1;
}

// The earlier phases of a lenient barrier have to be followed as such, so all starts again. Each of
// its arrivals has to know all that the phase before did, or a later one could not stand for it.
static void check_phase_before(explorer *x, unsigned team, uint32_t index) {
  const move *m = move_of(x, team);
  barrier *b = &x->barriers.items[index];
  const bool is_later = x->phases[index].phases,
             knows_end = knows_token(x, team, phase_before(x, index, 0));
  b->is_strict |= !is_plain_arrival(x, m);
  if (!is_later && !knows_end) give_up_at(x, HITCH_NOT_SET_UP, m->e);
  if (knows_end && !b->is_lenient) return;
  if (!b->is_lenient && !b->is_strict) {
    x->is_lenient = b->is_lenient = true;
    start_again(x);
  }
  if (b->is_strict || (is_later && !may_overtake(x, team, index)))
    give_up_at(x, HITCH_RUNS_AHEAD, m->e);
}

// Copies publish nothing but themselves. tcgen05.commit releases like any arrival.
static void apply_change(explorer *x, unsigned team, const change *c) {
  const event *e = move_of(x, team)->e;
  const smem_inst *inst = inst_at(x, e);
  const smem_queue queue = queue_behind(e, inst);
  const holder phase = of_arrivals(x, c->barrier);
  check_phase_before(x, team, c->barrier);
  note_use(x, team, c->barrier, queue);
  if (queue)
    hand_over_queue(x, team, queue,
                    c->blocks && queue != SMEM_QUEUE_TENSOR ? c->blocks : UINT32_MAX, phase);
  if (e->kind == EVENT_ARRIVAL) {
    const bool is_relaxed = inst->flags & SMEM_RELAXED || queue == SMEM_QUEUE_COPIES;
    release_to(x, team, phase, is_relaxed ? TOKENS_AND_SETUPS : ALL_ENTRIES);
  } else if (inst->op == SMEM_OP_MBARRIER_BYTES && inst->imm != SMEM_BYTES_EXPECTED) {
    release_to(x, team, phase, TOKENS_OF_THE_PAST);
  } else {
    make_token(x, (token){TOKEN_PROMISED, c->barrier, team}, of_team(team));
  }
  x->phases[c->barrier].pending = c->pending;
  x->phases[c->barrier].bytes = c->bytes;
  if (c->ends_phase) end_phase(x, c->barrier);
}

static bool pin_number(explorer *x, unsigned team, const expression *of, wide *number) {
  const term *value = pin_down(x, team, value_for(x, team, of), of->number);
  if (value && !term_is_constant(value)) give_up_at(x, HITCH_BARRIER_UNKNOWN, move_of(x, team)->e);
  if (value) *number = value->lo;
  return value;
}

// Returns how many barriers the signal goes to, or 0 at a fork.
static unsigned find_barriers(explorer *x, unsigned team, change *all) {
  const move *m = move_of(x, team);
  const smem_inst *inst = inst_at(x, m->e);
  wide own = x->teams.items[team].block, blocks = 0;
  if ((m->block && !pin_number(x, team, m->block, &own)) ||
      (m->blocks && !pin_number(x, team, m->blocks, &blocks)))
    return 0;
  if (own < 0 || own >= x->blocks || blocks >> x->blocks || (m->blocks && !blocks))
    give_up_at(x, HITCH_OUTSIDE_CLUSTER, m->e);
  const bool in_pairs =
      inst->op == SMEM_OP_MBARRIER_BYTES && inst->imm == SMEM_BYTES_LANDED_IN_PAIRS;
  unsigned count = 0;
  for (unsigned block = 0; block < x->blocks; block++) {
    uint32_t counted = (uint32_t)blocks & 1U << block;
    if (in_pairs) counted = (block ^ own) & 1 ? 0 : (uint32_t)blocks & 3U << (block & ~1U);
    if (m->blocks ? !counted : block != own) continue;
    all[count] = (change){.blocks = counted};
    if (!find_barrier(x, team, block, &all[count++].barrier)) return 0;
  }
  if (!count) give_up_at(x, HITCH_OUTSIDE_CLUSTER, m->e);
  return count;
}

static term *marker(explorer *x, term **kept, wide most) {
  if (!*kept) *kept = term_variable(x->t, most == 1 ? 0 : -most - 1, most, USES_PEEK);
  return *kept;
}

static bool arrive(explorer *x, unsigned team) {
  terms *t = x->t;
  const move *m = move_of(x, team);
  const smem_inst *inst = inst_at(x, m->e);
  change all[SMEM_MAX_CLUSTER];
  const unsigned count = find_barriers(x, team, all);
  term *amount = term_mul(t, value_for(x, team, m->amount), x->teams.items[team].size);
  term *none = term_constant(t, 0), *bytes = none;
  if (inst->op == SMEM_OP_MBARRIER_BYTES)
    bytes = term_times(t, amount, inst->imm == SMEM_BYTES_EXPECTED ? 1 : -1);
  for (unsigned i = 0; i < count; i++)
    if (!plan_change(x, team, m->e->kind == EVENT_ARRIVAL ? amount : none, bytes, &all[i]))
      return false;
  for (const change *c = all; c < all + count; c++) {
    barrier_state *b = &x->phases[c->barrier];
    if (m->result)
      values_of(x, team)[m->result - 1] =
          marker(x, &x->barriers.items[c->barrier].tokens[b->parity], INT64_MAX);
    if (inst->op == SMEM_OP_MBARRIER_ARRIVE && inst->imm == SMEM_ARRIVE_AND_DROP)
      b->expected = term_sub(t, b->expected, amount);
    apply_change(x, team, c);
  }
  const smem_queue queue = queue_behind(m->e, inst);
  if (count && ends_at_barrier(queue)) leave_queue(x, team, queue);
  return count;
}

// Whether the phase that a wait for the parity would see end, now or later, is the only one that
// it can see.
static bool sees_one_phase(explorer *x, unsigned team, uint32_t index, unsigned parity) {
  return knows_token(x, team, phase_before(x, index, parity != x->phases[index].parity));
}

// A test that does not wait is followed where all that its success does is to spare a later wait
// for the same phase. That wait is then taken to be made.
static bool await(explorer *x, unsigned team) {
  const move *m = move_of(x, team);
  change found[SMEM_MAX_CLUSTER];
  if (!find_barriers(x, team, found)) return false;
  barrier *b = &x->barriers.items[found->barrier];
  wide parity = 0;
  if (inst_at(x, m->e)->imm) {
    if (!pin_number(x, team, m->amount, &parity)) return false;
  } else {
    const term *given = term_congruent(x->t, value_for(x, team, m->amount), wide_power(64));
    parity = given == b->tokens[1];
    if (given != b->tokens[parity]) give_up_at(x, HITCH_BARRIER_UNKNOWN, m->e);
  }
  const answer happens = decide_guard(x, team, &m->guard, b->peeks[parity]);
  if (happens == PEEKED && !m->e->result) give_up_at(x, HITCH_TEST_STEERS, m->e);
  if (happens == NO || happens == UNDECIDED) return happens == NO;
  const bool is_certain = sees_one_phase(x, team, found->barrier, (unsigned)parity);
  if (m->e->result) {
    if (!knows_token(x, team, phase_before(x, found->barrier, 2)) && !is_certain)
      give_up_at(x, HITCH_NOT_SET_UP, m->e);
    note_use(x, team, found->barrier, SMEM_QUEUE_NONE);
    const bool acquires = is_certain && !(inst_at(x, m->e)->flags & SMEM_RELAXED);
    if (m->result)
      values_of(x, team)[m->result - 1] =
          acquires ? marker(x, &b->peeks[parity], 1) : x->stale_peek;
    return true;
  }
  if (!is_certain)
    give_up_at(x, x->phases[found->barrier].phases ? HITCH_RUNS_AHEAD : HITCH_NOT_SET_UP, m->e);
  x->now[team].status = WAITING;
  x->now[team].barrier = found->barrier;
  x->now[team].parity = (uint8_t)parity;
  return resume(x, team);
}

bool resume(explorer *x, unsigned team) {
  const move *m = move_of(x, team);
  if (inst_at(x, m->e)->op != SMEM_OP_MBARRIER_TEST) return resume_meeting(x, team);
  const uint32_t index = x->now[team].barrier;
  if (!x->phases[index].is_set_up) give_up_at(x, HITCH_NOT_SET_UP, m->e);
  if (x->now[team].parity == x->phases[index].parity) return false;
  pass_on(x, of_phases(x, index), of_team(team),
          inst_at(x, m->e)->flags & SMEM_RELAXED ? TOKENS : ALL_ENTRIES);
  note_use(x, team, index, SMEM_QUEUE_NONE);
  make_token(x, (token){TOKEN_WAITED, index, team}, of_team(team));
  return true;
}

// Two that lie at no fixed distance might be one.
static void set_up_one(explorer *x, unsigned team, term *key, term *count) {
  const event *e = move_of(x, team)->e;
  const unsigned block = x->teams.items[team].block;
  for (const barrier *b = x->barriers.items; b < x->barriers.items + x->barriers.count; b++) {
    const term *apart = b->region == e->region ? term_sub(x->t, key, b->key) : NULL;
    if (apart && b->key != key && apart->lo < MBARRIER_BYTES && apart->hi > -MBARRIER_BYTES)
      give_up_at(x, HITCH_BARRIER_UNKNOWN, e);
  }
  if (e->block || (key->uses | count->uses) & (USES_STATE | USES_COUNTER))
    give_up_at(x, HITCH_BARRIER_UNKNOWN, e);
  const uint32_t index = barrier_for(x, (barrier){.block = block, .region = e->region, .key = key});
  if (x->survey) survey_start(x, e->region, key, NULL);
  forget_tokens(x, index);
  forget_all(x, of_arrivals(x, index));
  forget_all(x, of_phases(x, index));
  for (int parity = 0; parity < 2; parity++)
    outdate_peeks(x, x->barriers.items[index].peeks[parity]);
  x->phases[index] = (barrier_state){.is_set_up = true,
                                     .set_by = team,
                                     .expected = count,
                                     .pending = count,
                                     .bytes = term_constant(x->t, 0)};
  make_token(x, (token){TOKEN_SET_UP, index, team}, of_team(team));
}

typedef struct {
  term *guard, *key, *count;
} setup;

static setup in_iteration(terms *t, setup s, const frame *f, wide iteration) {
  term *number = term_constant(t, iteration);
  return (setup){term_replace(t, s.guard, f->counter, number),
                 term_replace(t, s.key, f->counter, number),
                 term_replace(t, s.count, f->counter, number)};
}

// False at a fork, which comes before anything has been done.
static bool set_up_each(explorer *x, unsigned team, setup s, const frame *f, bool only_asks) {
  if (s.guard == x->t->falsity) return true;
  if (!f || f->is_stepped) {
    const answer happens = decide(x, team, s.guard, UINT32_MAX);
    if (happens == PEEKED) give_up_at(x, HITCH_TEST_STEERS, move_of(x, team)->e);
    if (happens == YES && !only_asks) set_up_one(x, team, s.key, s.count);
    return happens != UNDECIDED;
  }
  for (wide i = 0; i <= f->counter->hi; i++) {
    if (ask_facts(x, term_and(x->t, s.guard, term_at_least(x->t, f->counter, i))) == NO) break;
    if (i == MAX_SETUPS) give_up_at(x, HITCH_TOO_LARGE, move_of(x, team)->e);
    if (!set_up_each(x, team, in_iteration(x->t, s, f, i), f->parent, only_asks)) return false;
  }
  return true;
}

static bool set_up(explorer *x, unsigned index) {
  const team *own = &x->teams.items[index];
  const event *e = move_of(x, index)->e;
  for (int only_asks = 1; only_asks >= 0; only_asks--)
    for (unsigned rank = own->rank; rank < own->end; rank++) {
      term *guard = value_in_thread(x, index, rank, e->guard);
      if (guard != x->t->falsity) guard = term_and(x->t, guard, is_member(x, index, rank));
      if (guard != x->t->falsity &&
          !set_up_each(x, index,
                       (setup){guard, value_in_thread(x, index, rank, e->key),
                               value_in_thread(x, index, rank, e->amount)},
                       e->frame, only_asks))
        return false;
    }
  return true;
}

bool make_signal(explorer *x, unsigned team) {
  const event *e = move_of(x, team)->e;
  if (!smem_op_is(inst_at(x, e)->op, SMEM_KIND_MBARRIER)) return come_to_meeting(x, team);
  return e->kind == EVENT_SETUP   ? set_up(x, team)
         : e->kind == EVENT_AWAIT ? await(x, team)
                                  : arrive(x, team);
}

bool land_unknown_bytes(explorer *x) {
  bool any = false;
  for (uint32_t i = 0; i < x->barriers.count; i++) {
    const barrier_state *b = &x->phases[i];
    if (!b->is_set_up || !b->bytes || b->pending->hi > 0 || term_is_constant(b->bytes) ||
        b->bytes->hi <= 0 || b->bytes->lo >= 0)
      continue;
    survey_balance(x, b->bytes);
    end_phase(x, i);
    any = true;
  }
  return any;
}
