// Two states have one shape if they differ only in values that pick no barrier and no address. Such
// states are replaced by one in which those values are linear in new symbols, with the facts that
// hold in both. Each symbol has an image in either state that gives that state back, so the new one
// covers both, whichever way the guesses below go.
#include "pipeline/knowledge.h"

#include <string.h>

enum {
  FIRST_ROUNDS = 3,
  MAX_JOINS = 64,
  MAX_CHECKPOINTS = 60000,
  MAX_SYMBOLS = 64,
  MAX_ARGS = 20,
  MAX_KEPT_BYTES = 320 << 20
};

typedef struct {
  term **values;
  uint64_t *rows; // null if they are part of the shape
  SMEM_LIST(known_fact) facts;
  uint32_t number;
  unsigned joins;
} checkpoint;

typedef struct {
  term **at;
  wide modulus; // its remainder by this is part of the shape; or 0
  wide lo, hi;
} slot;

struct checkpoints {
  table by_shape, symbols;
  SMEM_LIST(bool) can_end;
  SMEM_LIST(const checkpoint *) numbered;
  index_list edges; // in pairs
  SMEM_LIST(slot) slots;
};

struct checkpoints *new_checkpoints(explorer *x) {
  struct checkpoints *all = SMEM_NEW(x->t->arena, struct checkpoints, 1);
  SMEM_PUSH(x->t->arena, all->can_end, false);
  SMEM_PUSH(x->t->arena, all->numbered, NULL);
  return all;
}

static void add_to_shape(explorer *x, table_key *shape, slot s, bool keeps_constant) {
  term *value = *s.at;
  const bool is_kept =
      value && (value->uses & USES_PEEK || (keeps_constant && term_is_constant(value)));
  if (is_kept || !value) {
    key_add(shape, value ? value->id + 2 : 0);
    return;
  }
  const term *rest = s.modulus ? term_mod_by(x->t, value, s.modulus) : NULL;
  if (rest && !term_is_constant(rest)) s.modulus = 0;
  key_add(shape, s.modulus ? ~(uint64_t)rest->lo : 1);
  SMEM_PUSH(x->t->arena, x->checkpoints->slots, s);
}

static table_key shape_of(explorer *x) {
  const wide most = wide_power(64);
  table_key shape = {0};
  x->checkpoints->slots.count = 0;
  for (unsigned team = 0; team < x->teams.count; team++) {
    const team_state *s = &x->now[team];
    key_add(&shape, (uint64_t)s->at << 32 | s->barrier);
    key_add(&shape, (uint64_t)(s->count ? s->count->id : 0) << 32 | s->status << 16 |
                        s->is_repeating << 8 | s->parity << 4 | s->cluster_stage);
    for (size_t i = 0; i < x->script->variables.count && s->status != FINISHED; i++) {
      const variable *v = &x->script->variables.items[i];
      if (!live_at(x->script, s->at)[i]) values_of(x, team)[i] = NULL;
      if (v->is_tracked)
        add_to_shape(
            x, &shape,
            (slot){&values_of(x, team)[i], wide_max(v->modulus, 0), v->symbol->lo, v->symbol->hi},
            v->modulus == KEPT_EXACTLY || v->symbol->hi - v->symbol->lo <= UINT8_MAX);
    }
  }
  for (size_t i = 0; i < x->barriers.count; i++) {
    barrier_state *b = &x->phases[i];
    if (!b->is_set_up && !b->phases) continue;
    key_add(&shape, i << 32 | b->set_by << 8 | b->phases << 4 | b->parity << 1 | b->is_set_up);
    term **parts[] = {&b->expected, &b->pending, &b->bytes};
    for (int part = 0; part < 3; part++)
      add_to_shape(x, &shape, (slot){parts[part], 0, -most, most}, true);
  }
  for (size_t i = 0; i < x->cells.count * x->blocks; i++) {
    const wide half = wide_power(8 * (unsigned)x->cells.items[i / x->blocks].bytes - 1);
    add_to_shape(x, &shape, (slot){&x->posts[i], 0, -half, half - 1}, false);
  }
  const size_t words = row_count(x) * x->words;
  for (size_t i = 0; i < words && x->keeps_knowledge; i++)
    if (x->rows[i]) key_add(&shape, x->rows[i] ^ random_mix(i, 0));
  terms_spend(x->t, (int64_t)(x->keeps_knowledge ? words / 4 : x->checkpoints->slots.count));
  return shape;
}

typedef struct {
  term *old, *young, *general;
} match;

typedef struct {
  explorer *x;
  terms *t;
  unsigned earlier_joins, symbol_count;
  match symbols[MAX_SYMBOLS];
  table lifted;
} join;

static wide coefficient_of(term *sum, const term *part) {
  for (uint32_t i = 0; i < addend_count(sum); i++)
    if (addend(sum, i) == part) return coefficient(sum, i);
  return 0;
}

// By what `unit` has to be multiplied to give `sum` the same first part; 0 if there is no such
// number.
static wide ratio(term *sum, term *unit, unsigned uses) {
  wide whole = constant_part(sum), each = uses ? 0 : constant_part(unit);
  for (uint32_t i = 0; i < addend_count(unit); i++) {
    if (uses && !(addend(unit, i)->uses & uses)) continue;
    whole = coefficient_of(sum, addend(unit, i));
    each = coefficient(unit, i);
    break;
  }
  return each && whole % each == 0 ? whole / each : 0;
}

// `general` has what has been taken out of the other two.
static void take_out(terms *t, match *m, const match *part, wide times) {
  m->old = term_sub(t, m->old, term_times(t, part->old, times));
  m->young = term_sub(t, m->young, term_times(t, part->young, times));
  m->general = term_add(t, m->general, term_times(t, part->general, times));
}

static bool is_explained(const match *m) {
  return m->old == m->young && !(m->old->uses & USES_STATE);
}

static bool keeps(wide times, wide modulus) { return times && (!modulus || times % modulus == 0); }

// In the symbols that there are; or null.
static term *explain(const join *j, match m, wide modulus) {
  terms *t = j->t;
  for (unsigned i = j->symbol_count; i-- > 0 && m.old->uses & USES_STATE;) {
    const wide times = ratio(m.old, j->symbols[i].old, USES_STATE);
    if (keeps(times, modulus)) take_out(t, &m, &j->symbols[i], times);
  }
  for (unsigned i = 0; i < j->symbol_count && !is_explained(&m); i++) {
    const match *s = &j->symbols[i];
    const wide times = ratio(term_sub(t, m.young, m.old), term_sub(t, s->young, s->old), 0);
    match rest = m;
    if (keeps(times, modulus)) take_out(t, &rest, s, times);
    if (is_explained(&rest)) m = rest;
  }
  return is_explained(&m) ? term_add(t, m.general, m.old) : NULL;
}

static term *lift(join *j, term *old, term *young);

static term *lift_operation(join *j, term *old, term *young) {
  term *args[MAX_ARGS];
  if (old->kind != young->kind || old->symbol != young->symbol || old->count != young->count ||
      !old->count || old->count > MAX_ARGS)
    return NULL;
  if (term_is_comparison(old)) {
    term *form = lift(j, term_plus(j->t, old->args[0], -old->value),
                      term_plus(j->t, young->args[0], -young->value));
    if (form) form = term_plus(j->t, form, old->value);
    return form ? term_rebuild(j->t, old, &form) : NULL;
  }
  for (uint32_t i = 0; i < old->count && old->value == young->value; i++)
    if (!(args[i] = lift(j, old->args[i], young->args[i]))) return NULL;
  return old->value == young->value ? term_rebuild(j->t, old, args) : NULL;
}

// Takes out the parts that are one operation on arguments which can be explained.
static match without_operations(join *j, match m) {
  term *old = m.old;
  for (uint32_t i = 0; i < addend_count(old); i++) {
    match part = {.old = addend(old, i)};
    const wide times = coefficient(old, i);
    if (!(part.old->uses & USES_STATE) && coefficient_of(m.young, part.old) == times) continue;
    for (uint32_t at = 0; at < addend_count(m.young) && !part.general; at++) {
      part.young = addend(m.young, at);
      if (coefficient(m.young, at) == times) part.general = lift_operation(j, part.old, part.young);
    }
    if (part.general) take_out(j->t, &m, &part, times);
  }
  return m;
}

// A term that both are instances of, without a new symbol; or null.
static term *lift(join *j, term *old, term *young) {
  const match m = {old, young, term_constant(j->t, 0)};
  if (is_explained(&m)) return old;
  const table_key key = KEY(old->id, young->id, j->symbol_count);
  const match *known = *table_entry(j->t->arena, &j->lifted, key);
  if (known) return known->general;
  match *found = SMEM_NEW(j->t->arena, match, 1);
  if (term_is_formula(old) || term_is_formula(young))
    found->general = lift_operation(j, old, young);
  else if (!(found->general = explain(j, m, 0)))
    found->general = explain(j, without_operations(j, m), 0);
  *table_entry(j->t->arena, &j->lifted, key) = found;
  return found->general;
}

// The same for the same place and range, so that a state which is covered comes out as it was.
static term *symbol_for_range(join *j, wide lo, wide hi) {
  void **known = table_entry(
      j->t->arena, &j->x->checkpoints->symbols,
      KEY(j->symbol_count, (uint64_t)lo, (uint64_t)(lo >> 64), (uint64_t)hi, (uint64_t)(hi >> 64)));
  if (!*known) *known = term_variable(j->t, lo, hi, USES_STATE);
  return *known;
}

static term *divided(terms *t, term *multiple, wide by) {
  sum s;
  sum_start(&s, constant_part(multiple) / by);
  for (uint32_t i = 0; i < addend_count(multiple); i++)
    sum_add(t, &s, addend(multiple, i), coefficient(multiple, i) / by);
  return sum_finish(t, &s);
}

// A bound that has been passed goes to zero, or to where the value would leave its type. The first
// rounds of a loop often differ from the rest, so a lower bound stops at each.
static term *with_new_symbol(join *j, match m, const slot *s) {
  terms *t = j->t;
  term *old = m.old;
  for (uint32_t i = 0; i < addend_count(old); i++) {
    term *part = addend(old, i);
    if (!(part->uses & USES_STATE) && coefficient_of(m.young, part) == coefficient(old, i))
      take_out(t, &m, &(match){part, part, part}, coefficient(old, i));
  }
  wide step = constant_part(m.young) - constant_part(m.old);
  for (term *each = m.old;; each = m.young) {
    for (uint32_t i = 0; i < addend_count(each); i++) step = wide_gcd(coefficient(each, i), step);
    if (each == m.young) break;
  }
  step = wide_abs(step);
  SMEM_ASSERT(t->arena, step > 0);
  term *one = term_constant(t, 1);
  take_out(t, &m, &(match){one, one, one}, wide_mod(constant_part(m.old), step));
  m.old = divided(t, m.old, step);
  m.young = divided(t, m.young, step);
  const wide least = wide_ceil(s->lo - m.general->hi, step),
             most = wide_floor(s->hi - m.general->lo, step);
  wide lo = m.young->lo >= m.old->lo ? m.old->lo
            : m.young->lo >= 0       ? wide_min(m.young->lo, FIRST_ROUNDS)
                                     : least;
  wide hi = m.young->hi <= m.old->hi ? m.old->hi : m.young->hi <= 0 ? 0 : most;
  lo = wide_max(lo, least);
  hi = wide_max(wide_min(hi, most), lo + 1);
  if (j->symbol_count == MAX_SYMBOLS) give_up_at(j->x, HITCH_TOO_LARGE, NULL);
  term *made = symbol_for_range(j, lo, hi);
  j->symbols[j->symbol_count++] = (match){m.old, m.young, made};
  return term_add(t, m.general, term_times(t, made, step));
}

static term *generalised(join *j, term *old, const slot *s) {
  const match m = {old, *s->at, term_constant(j->t, 0)};
  if (is_explained(&m)) return old;
  const table_key key = KEY(old->id, m.young->id, (uint64_t)s->modulus, (uint64_t)s->hi);
  term *found = *table_entry(j->t->arena, &j->lifted, key);
  if (found) return found;
  found = s->modulus ? explain(j, m, s->modulus) : lift(j, old, m.young);
  if (!found) found = with_new_symbol(j, s->modulus ? m : without_operations(j, m), s);
  return *table_entry(j->t->arena, &j->lifted, key) = found;
}

// For a term of the old state whose symbols all go on: in the new symbols, or as in the young
// state.
static term *renamed(const join *j, term *old, bool as_young) {
  binding names[MAX_SYMBOLS];
  size_t count = 0;
  for (symbol *const *each = term_symbols(j->t, old); *each; each++) {
    if (!((*each)->uses & USES_STATE)) continue;
    const match *s = j->symbols, *end = s + j->symbol_count;
    while (s < end && s->old->symbol != *each) s++;
    if (s == end) return NULL;
    names[count++] = (binding){s->old, as_young ? s->young : s->general};
  }
  return term_substitute(j->t, old, names, count);
}

// What the young state has of the same test may give a fact that holds in both, if the old one
// does not. Returns whether the fact stays as it was.
static bool lift_fact(join *j, known_fact old, bool has_changed, known_fact *both) {
  const state_head *young = j->x->head;
  term *there =
      old.slack && has_changed && term_is_constant(old.slack) ? NULL : renamed(j, old.holds, true);
  *both = (known_fact){.topic = old.topic};
  if (there && ask_facts(j->x, there) == YES &&
      !(has_changed && old.slack && !(old.slack->uses & USES_STATE))) {
    both->holds = renamed(j, old.holds, false);
    both->slack = old.slack ? renamed(j, old.slack, false) : NULL;
    return true;
  }
  for (unsigned i = young->fact_count; i-- > 0 && !both->holds;) {
    const known_fact *other = &young->facts[i];
    if (other->topic != old.topic) continue;
    if (old.slack && other->slack) {
      both->slack = lift(j, old.slack, other->slack);
      term *now = both->slack ? NULL : renamed(j, old.slack, true);
      const term *gap = now ? term_sub(j->t, other->slack, now) : NULL;
      if (gap && term_is_constant(gap) && gap->lo == 1 && j->earlier_joins < FIRST_ROUNDS)
        both->slack = term_plus(j->t, renamed(j, old.slack, false), 1);
      if (both->slack) both->holds = term_at_least(j->t, both->slack, 0);
    } else if (old.holds != j->t->truth) {
      both->holds = lift(j, old.holds, other->holds);
    }
  }
  if (!both->holds && there && ask_facts(j->x, there) == YES)
    *both = (known_fact){old.topic, renamed(j, old.holds, false), NULL};
  return false;
}

// Returns whether the checkpoint has changed.
static bool join_into(explorer *x, checkpoint *c) {
  const struct checkpoints *all = x->checkpoints;
  join j = {.x = x, .t = x->t, .earlier_joins = c->joins};
  bool has_changed = false;
  // Those with a remainder go first, so that the others can be explained by their coarser steps.
  for (int has_modulus = 1; has_modulus >= 0; has_modulus--)
    for (size_t i = 0; i < all->slots.count; i++) {
      if ((all->slots.items[i].modulus != 0) != has_modulus) continue;
      term *general = generalised(&j, c->values[i], &all->slots.items[i]);
      has_changed |= general != c->values[i];
      c->values[i] = general;
    }
  for (unsigned i = 0; i < j.symbol_count; i++)
    has_changed |= j.symbols[i].old != j.symbols[i].general;
  size_t kept = 0;
  bool keeps_facts = true;
  for (size_t i = 0; i < c->facts.count; i++) {
    known_fact both;
    keeps_facts &= lift_fact(&j, c->facts.items[i], has_changed, &both);
    if (both.holds) c->facts.items[kept++] = both;
  }
  c->facts.count = kept;
  return has_changed || !keeps_facts;
}

static checkpoint *new_checkpoint(explorer *x) {
  struct checkpoints *all = x->checkpoints;
  if (all->can_end.count == MAX_CHECKPOINTS || all->can_end.count * x->state_bytes > MAX_KEPT_BYTES)
    give_up_at(x, HITCH_TOO_LARGE, NULL);
  checkpoint *c = SMEM_NEW(x->t->arena, checkpoint, 1);
  c->number = (uint32_t)all->can_end.count;
  SMEM_PUSH(x->t->arena, all->can_end, false);
  SMEM_PUSH(x->t->arena, all->numbered, c);
  const size_t words = row_count(x) * x->words;
  if (!x->keeps_knowledge && !x->survey)
    c->rows = memcpy(SMEM_NEW(x->t->arena, uint64_t, words), x->rows, words * sizeof *x->rows);
  c->values = SMEM_NEW(x->t->arena, term *, all->slots.count);
  for (size_t i = 0; i < all->slots.count; i++) c->values[i] = *all->slots.items[i].at;
  for (unsigned i = 0; i < x->head->fact_count; i++)
    SMEM_PUSH(x->t->arena, c->facts, x->head->facts[i]);
  return c;
}

bool is_covered(explorer *x) {
  struct checkpoints *all = x->checkpoints;
  if (x->t->work < x->work_floor) give_up_at(x, HITCH_TOO_LARGE, NULL);
  tidy_knowledge(x);
  const table_key shape = shape_of(x);
  checkpoint *c = *table_entry(x->t->arena, &all->by_shape, shape);
  const bool is_new = !c;
  if (is_new) c = *table_entry(x->t->arena, &all->by_shape, shape) = new_checkpoint(x);
  SMEM_PUSH(x->t->arena, all->edges, x->head->checkpoint);
  SMEM_PUSH(x->t->arena, all->edges, c->number);
  x->head->checkpoint = c->number;
  x->head->joins = 0;
  if (is_new) return false;
  if (x->survey) return true;
  const bool knows_less = c->rows && join_knowledge(x, c->rows);
  if (!join_into(x, c) && !knows_less) return true;
  if (++c->joins == MAX_JOINS) give_up_at(x, HITCH_TOO_LARGE, NULL);
  x->head->joins = c->joins;
  for (size_t i = 0; i < all->slots.count; i++) *all->slots.items[i].at = c->values[i];
  x->head->fact_count = (unsigned)c->facts.count;
  for (size_t i = 0; i < c->facts.count; i++) x->head->facts[i] = c->facts.items[i];
  x->epoch++;
  return false;
}

bool is_outdated(const explorer *x, const state_head *state) {
  return state->checkpoint &&
         x->checkpoints->numbered.items[state->checkpoint]->joins != state->joins;
}

void note_end(explorer *x) { x->checkpoints->can_end.items[x->head->checkpoint] = true; }

bool can_always_end(const explorer *x) {
  const struct checkpoints *all = x->checkpoints;
  bool *can_end = all->can_end.items;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = all->edges.count; i > 0; i -= 2) {
      const uint32_t from = all->edges.items[i - 2], to = all->edges.items[i - 1];
      changed |= can_end[to] && !can_end[from];
      can_end[from] |= can_end[to];
    }
    terms_spend(x->t, (int64_t)all->edges.count / 8);
  }
  for (size_t i = 0; i < all->can_end.count; i++)
    if (!can_end[i]) return false;
  return true;
}
