// Takes one team as far as it can go: through loops, accesses and posted numbers, to its signals.
#include "pipeline/knowledge.h"

#include <string.h>

enum { MAX_CURSOR_VALUES = 36, MAX_CELLS = 24 };

// It is then a function of the loop's counter in all footprints, as in any trace.
_Noreturn static void give_up_cursor(explorer *x, variable *v) {
  v->modulus = 0;
  x->footprints = new_footprints(x);
  start_again(x);
}

// Null at a fork.
static term *as_cursor(explorer *x, unsigned team, variable *v, const expression *of) {
  terms *t = x->t;
  term *value = value_for(x, team, of);
  if (!v->modulus) return value;
  if (v->modulus > 0) {
    term *rest = term_mod_by(t, value, v->modulus);
    if (term_is_constant(rest)) return value;
    if (!(rest = pin_down(x, team, rest, of->number))) return NULL;
    if (!term_is_constant(rest)) give_up_cursor(x, v);
    return term_add(t, term_times(t, term_div_by(t, value, v->modulus), v->modulus), rest);
  }
  if (!(value = pin_down(x, team, value, of->number))) return NULL;
  if (value->uses & USES_PEEK) return value;
  if (!term_is_constant(value) || v->seen.count == MAX_CURSOR_VALUES) give_up_cursor(x, v);
  for (size_t i = 0; i < v->seen.count; i++)
    if (v->seen.items[i] == value) return value;
  SMEM_PUSH(t->arena, v->seen, value);
  return value;
}

// False at a fork. What the iteration before has left in its inner loops and loads is dropped.
static bool begin_iteration(explorer *x, unsigned team, const frame *f, bool is_first) {
  variable *all = x->script->variables.items;
  const size_t count = x->script->variables.count;
  term **values = values_of(x, team), **next = x->next_values;
  const bool *live =
      live_at(x->script, (is_first ? x->now[team].at : move_of(x, team)->partner) + 1);
  for (size_t i = 0; i < count; i++) {
    next[i] = is_within(&all[i], f) ? NULL : values[i];
    if (all[i].frame != f || !all[i].is_tracked || !live[i]) continue;
    if (!all[i].carried)
      next[i] = is_first ? term_constant(x->t, 0) : term_plus(x->t, values[i], 1);
    else if (!(next[i] = as_cursor(x, team, &all[i], is_first ? all[i].first : all[i].next)))
      return false;
  }
  memcpy(values, next, count * sizeof(term *));
  terms_spend(x->t, (int64_t)count / 4);
  return true;
}

// What follows a loop that is not entered names its variables only where that is not chosen.
static void skip_loop(explorer *x, unsigned team, const frame *f) {
  for (size_t i = 0; i < x->script->variables.count; i++) {
    const variable *v = &x->script->variables.items[i];
    if (v->is_tracked && is_within(v, f)) values_of(x, team)[i] = term_constant(x->t, 0);
  }
}

static bool is_in(uint32_t blocks, unsigned block) { return blocks >> block & 1; }

static bool is_all_of(const explorer *x, const footprint *f, const cell *c) {
  const piece *only = f->pieces.items;
  const term *skipped = term_sub(x->t, c->offset, only->offset);
  return f->pieces.count == 1 && skipped->lo >= 0 && skipped->hi + c->bytes <= only->size->lo;
}

// Uses of an mbarrier can only race with what overwrites it, so they are left out until that
// happens.
static void overwrite(explorer *x, footprint *f, uint32_t blocks, uint32_t multicast) {
  find_overlaps(x, f);
  for (size_t i = 0; i < f->barriers.count; i++) {
    barrier_state *b = &x->phases[f->barriers.items[i]];
    if (!b->is_set_up || !is_in(blocks, x->barriers.items[f->barriers.items[i]].block) || x->survey)
      continue;
    if (!x->follows_uses) {
      x->follows_uses = true;
      start_again(x);
    }
    if (f->writes && !f->is_of_barriers) b->is_set_up = false;
  }
  for (size_t i = 0; i < f->cells.count && f->writes; i++) {
    term **posts = x->posts + (size_t)f->cells.items[i] * x->blocks;
    const wide half = wide_power(8 * (unsigned)x->cells.items[f->cells.items[i]].bytes - 1);
    term *sent = multicast && is_all_of(x, f, &x->cells.items[f->cells.items[i]])
                     ? term_variable(x->t, -half, half - 1, USES_STATE)
                     : NULL;
    for (unsigned block = 0; block < x->blocks; block++)
      if (is_in(blocks, block)) posts[block] = sent;
  }
}

static bool access(explorer *x, unsigned team, const move *m) {
  if (m->e->kind == EVENT_RELEASE) {
    for (size_t i = 0; i < m->accesses.count; i++) note_release(x, team, m->accesses.items[i]);
    return true;
  }
  const term *mask =
      m->blocks ? pin_down(x, team, value_for(x, team, m->blocks), m->blocks->number) : NULL;
  if (m->blocks && !mask) return false;
  if (mask && (!term_is_constant(mask) || mask->lo >> x->blocks))
    give_up_at(x, HITCH_OUTSIDE_CLUSTER, m->e);
  footprint *f = footprint_of(x, team, m);
  const uint32_t blocks = mask ? (uint32_t)mask->lo : blocks_reached(x, team, f);
  if (x->survey && smem_has_own_proxy(f->queue) && !m->e->descriptor)
    for (const piece *p = f->pieces.items; p < f->pieces.items + f->pieces.count; p++)
      survey_start(x, p->e->region, value_in_thread(x, team, x->teams.items[team].rank, p->offset),
                   p->size);
  // Each block's barrier tells only of the bytes in that block.
  for (unsigned block = 0; block < x->blocks && mask; block++)
    if (is_in(blocks, block)) make_accesses(x, team, f, 1U << block);
  if (!mask) make_accesses(x, team, f, blocks);
  if (m->e->kind == EVENT_ACCESS) overwrite(x, f, blocks, mask ? blocks : 0);
  return true;
}

// Only the threads whose test has succeeded make it, so it may know what the others must not keep.
static bool access_after_test(explorer *x, unsigned team, const move *m) {
  for (uint32_t i = 0; i < x->barriers.count; i++)
    for (unsigned parity = 0; parity < 2; parity++) {
      term *peek = x->barriers.items[i].peeks[parity];
      if (!peek || decide_guard(x, team, &m->guard, peek) != NO) continue;
      if (x->phases[i].parity == parity) return false;
      borrow_knowledge(x, team, of_phases(x, i));
      const bool is_made = access(x, team, m);
      return_knowledge(x, team);
      return is_made;
    }
  return access(x, team, m);
}

static term *in_range_of(terms *t, term *value, wide lo, wide bytes) {
  const wide period = wide_power(8 * (unsigned)bytes);
  return term_plus(t, term_mod_by(t, term_plus(t, value, -lo), period), lo);
}

// Posts are signed. If no race is open, a load gets what the store before it in this schedule has
// left.
static void load(explorer *x, unsigned team, const move *m) {
  const cell wanted = {m->e->region, value_for(x, team, m->key), m->e->size->lo};
  const symbol *own = x->script->variables.items[m->result - 1].symbol;
  term **value = &values_of(x, team)[m->result - 1];
  *value = NULL;
  if (wanted.offset->uses & (USES_STATE | USES_GUESS)) return;
  size_t at = 0;
  while (at < x->cells.count &&
         !(x->cells.items[at].region == wanted.region &&
           x->cells.items[at].offset == wanted.offset && x->cells.items[at].bytes == wanted.bytes))
    at++;
  if (at == x->cells.count) {
    if (at == MAX_CELLS) give_up_at(x, HITCH_TOO_LARGE, m->e);
    SMEM_PUSH(x->t->arena, x->cells, wanted);
    start_again(x);
  }
  term **post = &x->posts[at * x->blocks + x->teams.items[team].block];
  const wide half = wide_power(8 * (unsigned)wanted.bytes - 1);
  if (!*post) *post = term_variable(x->t, -half, half - 1, USES_STATE);
  x->result->is_posted[m->e->inst] = true;
  *value = own->lo < 0 ? *post : in_range_of(x->t, *post, own->lo, wanted.bytes);
}

static void post(explorer *x, unsigned team, const move *m) {
  terms *t = x->t;
  term *start = value_for(x, team, m->key);
  for (size_t at = 0; at < x->cells.count; at++) {
    const cell *c = &x->cells.items[at];
    const term *skipped = term_sub(t, c->offset, start);
    if (c->region != m->e->region || !term_is_constant(skipped) || skipped->lo < 0 ||
        skipped->lo + c->bytes > m->e->size->lo)
      continue;
    term *value = value_for(x, team, m->amount);
    if (c->bytes < m->e->size->lo)
      value = in_range_of(t, term_div_by(t, value, wide_power(8 * (unsigned)skipped->lo)),
                          -wide_power(8 * (unsigned)c->bytes - 1), c->bytes);
    // A test's outcome is only kept where it can be outdated.
    x->posts[at * x->blocks + x->teams.items[team].block] = value->uses & USES_PEEK ? NULL : value;
  }
}

// The plain trace answers for what neither can model.
static void note_lost(explorer *x, const event *e) {
  x->result->is_lost[e->inst] = true;
  if (x->is_lost_in_plain && !x->is_lost_in_plain[e->inst]) give_up_at(x, HITCH_LOST, e);
}

// Whether it is enough to take the move as made, or an optional one as not made.
static bool may_rest_on_test(const explorer *x, const move *m) {
  if (m->is_optional) return !smem_op_has(inst_at(x, m->e)->op, SMEM_HAS_MASK);
  return m->kind == MOVE_ACCESS || m->kind == MOVE_UNKNOWN || m->kind == MOVE_STALL ||
         (m->kind == MOVE_SIGNAL && m->e->awaited);
}

// Returns whether the team goes on to the next move.
static bool make_move(explorer *x, unsigned team, const move *m) {
  team_state *own = &x->now[team];
  if (own->is_repeating) {
    if (!begin_iteration(x, team, m->frame, false)) return false;
    own->at = m->partner;
    return true;
  }
  answer happens = decide_guard(x, team, &m->guard, NULL);
  if (happens == UNDECIDED) return false;
  if (happens == PEEKED && !may_rest_on_test(x, m)) give_up_at(x, HITCH_TEST_STEERS, m->e);
  if (happens == NO || (happens == PEEKED && m->is_optional)) {
    if (m->result)
      values_of(x, team)[m->result - 1] = m->kind == MOVE_LOAD ? NULL : term_constant(x->t, 0);
    if (m->kind != MOVE_ENTER) return true;
    skip_loop(x, team, m->frame);
    own->at = m->partner;
    return true;
  }
  switch (m->kind) {
  case MOVE_ENTER: return begin_iteration(x, team, m->frame, true);
  case MOVE_REPEAT: own->status = AT_BACK_EDGE; return false;
  case MOVE_ACCESS: return (happens == PEEKED ? access_after_test : access)(x, team, m);
  case MOVE_SIGNAL: return make_signal(x, team);
  case MOVE_STALL: return stall(x, team);
  case MOVE_LOAD: load(x, team, m); break;
  case MOVE_UNKNOWN: note_lost(x, m->e); break;
  case MOVE_POST: post(x, team, m); break;
  }
  return true;
}

bool advance(explorer *x, unsigned team) {
  team_state *own = &x->now[team];
  const uint64_t before = x->clock;
  while (own->status != FINISHED && own->status != AT_BACK_EDGE) {
    const status old = own->status;
    if (old == RUNNING) own->at = x->scratch[team].next_move[own->at];
    if (own->at == x->script->moves.count) {
      memset(values_of(x, team), 0, x->script->variables.count * sizeof(term *));
      finish_team(x, team);
      x->clock++;
      break;
    }
    terms_spend(x->t, 4);
    const bool is_blocked = old == GATHERING || old == WAITING;
    if (!is_blocked) own->status = RUNNING;
    if (is_blocked ? !resume(x, team) : !make_move(x, team, move_of(x, team))) {
      if (own->status != old && own->status != AT_FORK) x->scratch[team].moved_at = ++x->clock;
      break;
    }
    *own = (team_state){.at = own->at + 1, .cluster_stage = own->cluster_stage};
    x->scratch[team].moved_at = ++x->clock;
  }
  return x->clock != before;
}
