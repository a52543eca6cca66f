// What a team's expressions come to in the state in hand, and what the facts say of them.
#include "pipeline/explorer.h"

enum { FACTS_OF_TOPIC = 3, FEW_VALUES = 64, MAX_SUMS = 8 };

typedef struct {
  explorer *x;
  unsigned team, rank;
  const term_list *sums;
  term *images[MAX_SUMS];
  size_t known;
  const index_list *variables; // or null
} instance;

typedef struct {
  terms *t;
  term *in;
} marker_search;

static bool is_shared_marker(term *part, void *context) {
  const marker_search *search = context;
  return part->symbol && part->uses & USES_PEEK &&
         term_mentions(search->t, search->in, part->symbol);
}

// Two tests of one phase have one marker, but need not have one outcome.
static bool repeats_marker(const instance *in, size_t index) {
  term *const *values = values_of(in->x, in->team);
  for (size_t i = 0; in->variables && i < in->variables->count && in->variables->items[i] != index;
       i++) {
    term *earlier = values[in->variables->items[i]];
    if (earlier &&
        term_find(in->x->t, values[index], is_shared_marker, &(marker_search){in->x->t, earlier}))
      return true;
  }
  return false;
}

// A variable that has no value may have any.
static term *instance_part(term *part, void *context) {
  const instance *in = context;
  const explorer *x = in->x;
  for (size_t i = 0; i < in->known; i++)
    if (part == in->sums->items[i]) return in->images[i];
  if (part == x->script->stride) return x->stride;
  const unsigned block = x->teams.items[in->team].block;
  for (int axis = 0; axis < 3 && x->blocks_agree; axis++)
    if (has_constant_divisor(part, TERM_MOD) && part->args[0] == x->tr->block_index[axis] &&
        part->args[1]->lo == x->tr->kernel->cluster[axis])
      return term_mod(x->t, x->block_index[block][axis], part->args[1]);
  if (!part->symbol) return NULL;
  for (int axis = 0; axis < 3; axis++) {
    if (part == x->tr->thread[axis])
      return term_constant(x->t, thread_index(x->tr, in->rank, axis));
    if (part == x->tr->block_index[axis]) return x->block_index[x->blocks_agree ? 0 : block][axis];
  }
  const variable *v = variable_in(x->script, part);
  if (!v) return NULL;
  const size_t index = (size_t)(v - x->script->variables.items);
  term *value = values_of(x, in->team)[index];
  if (value && value->uses & USES_PEEK && repeats_marker(in, index))
    return term_variable(x->t, part->lo, part->hi, USES_PEEK);
  return value ? value : term_variable(x->t, part->lo, part->hi, USES_STATE);
}

term *value_in_thread(explorer *x, unsigned team, unsigned rank, term *of) {
  return term_generalise(x->t, of, instance_part, &(instance){.x = x, .team = team, .rank = rank});
}

static bool is_count(term *part, void *of_script) {
  return part->symbol &&
         (part->uses & USES_STATE || variable_in(of_script, part) || is_of_grid(part, NULL));
}

// What it comes to at most before any round or tile is counted.
static wide uncounted_part(const explorer *x, term *sum) {
  wide most = constant_part(sum);
  for (uint32_t i = 0; i < addend_count(sum); i++)
    if (!term_find(x->t, addend(sum, i), is_count, x->script))
      most += term_times(x->t, addend(sum, i), coefficient(sum, i))->hi;
  return most;
}

// A count of steps that wrapped around would leave a ring of three stages out of step, after four
// thousand million of them. The verdict says that none is taken to.
term *unwrapped(explorer *x, term *sum, term *modulus) {
  if (term_is_constant(sum) || sum->lo < 0 || sum->lo >= modulus->lo || sum->hi < modulus->lo ||
      uncounted_part(x, sum) >= modulus->lo)
    return term_mod(x->t, sum, modulus);
  x->result->assumes_no_overflow = true;
  return sum;
}

term *value_for(explorer *x, unsigned team, const expression *of) {
  if (!of->variables.count && !of->is_local && !of->sums.count && !x->stride) return of->x;
  table_key key = KEY(of->number, of->is_local ? team : 0);
  bool is_repeatable = true;
  for (size_t i = 0; i < of->variables.count; i++) {
    const term *value = values_of(x, team)[of->variables.items[i]];
    is_repeatable &= value != NULL;
    key_add(&key, value ? value->id : 0);
  }
  terms_spend(x->t, 2);
  void **known = table_entry(x->t->arena, &x->instances, key);
  if (*known && is_repeatable) return *known;
  instance in = {.x = x,
                 .team = team,
                 .rank = x->teams.items[team].rank,
                 .sums = &of->sums,
                 .variables = &of->variables};
  for (; in.known < of->sums.count && in.known < MAX_SUMS; in.known++) {
    term *const *parts = of->sums.items[in.known]->args;
    in.images[in.known] =
        unwrapped(x, term_generalise(x->t, parts[0], instance_part, &in), parts[1]);
  }
  term *value = term_generalise(x->t, of->x, instance_part, &in);
  if (is_repeatable) *known = value;
  return value;
}

static bool solves_facts(explorer *x, unsigned left_out, model *example) {
  enum { MOVES = 400 };
  inquiry *in = &x->in;
  inquiry_start(in, x->tr);
  for (const known_fact *f = x->head->facts; f < x->head->facts + x->head->fact_count; f++)
    if (f->holds != x->t->truth && !(f->holds->uses & left_out)) inquiry_goal(in, f->holds);
  for (size_t i = 0; i < x->premises.count; i++)
    if (!(x->premises.items[i]->uses & left_out))
      SMEM_PUSH(x->t->arena, in->known, x->premises.items[i]);
  question_take_relevant(x->t, &in->q, &in->known);
  return in->q.goals.count && finds_solution(x->tr->solver, &in->q, MOVES, example);
}

model example_of_state(explorer *x) {
  model example = {0};
  if (!solves_facts(x, 0, &example) && !solves_facts(x, USES_PRODUCT | USES_HOST, &example))
    example.count = 0;
  return example;
}

static bool is_impossible(explorer *x, term *formula) {
  inquiry *in = &x->in;
  inquiry_start(in, x->tr);
  inquiry_goal(in, formula);
  for (unsigned i = 0; i < x->head->fact_count; i++)
    if (x->head->facts[i].holds != x->t->truth)
      add_conjuncts(x->t, &in->known, x->head->facts[i].holds);
  for (size_t i = 0; i < x->premises.count; i++)
    SMEM_PUSH(x->t->arena, in->known, x->premises.items[i]);
  return inquiry_refuted(in, EFFORT_NORMAL, NULL);
}

typedef struct {
  uint64_t epoch;
  answer answer;
} recent_answer;

answer ask_facts(explorer *x, term *formula) {
  if (term_is_constant(formula)) return formula->lo ? YES : NO;
  if (formula->uses & USES_PEEK) return PEEKED;
  void **known = table_entry(x->t->arena, &x->answers, KEY(formula->id));
  if (!*known) *known = SMEM_NEW(x->t->arena, recent_answer, 1);
  recent_answer *recent = *known;
  if (recent->epoch == x->epoch) return recent->answer;
  term *opposite = term_not(x->t, formula);
  answer found = UNDECIDED;
  for (unsigned i = 0; i < x->head->fact_count && found == UNDECIDED; i++)
    if (term_implies(x->head->facts[i].holds, formula))
      found = YES;
    else if (term_implies(x->head->facts[i].holds, opposite))
      found = NO;
  terms_spend(x->t, x->head->fact_count);
  if (found == UNDECIDED)
    found = is_impossible(x, opposite) ? YES : is_impossible(x, formula) ? NO : UNDECIDED;
  *recent = (recent_answer){x->epoch, found};
  return found;
}

// Forgetting a fact is always sound. The newest come last.
void add_known_fact(explorer *x, known_fact fact) {
  state_head *head = x->head;
  unsigned kept = 0, alike = 0;
  for (unsigned i = 0; i < head->fact_count; i++) {
    const known_fact *old = &head->facts[i];
    if (old->topic != fact.topic) continue;
    if (old->holds == fact.holds && old->slack == fact.slack) return;
    alike += !term_implies(fact.holds, old->holds);
  }
  for (unsigned i = head->fact_count == MAX_FACTS; i < head->fact_count; i++) {
    const known_fact old = head->facts[i];
    if (old.topic != fact.topic ||
        !(term_implies(fact.holds, old.holds) || alike-- >= FACTS_OF_TOPIC))
      head->facts[kept++] = old;
  }
  head->facts[kept] = fact;
  head->fact_count = kept + 1;
}

static answer decide_with_slack(explorer *x, unsigned team, term *formula, uint32_t topic,
                                term *slack) {
  const answer found = ask_facts(x, formula);
  if (found == UNDECIDED) {
    x->now[team].status = AT_FORK;
    x->scratch[team].open = formula;
    x->scratch[team].topic = topic;
  } else if (found != PEEKED && (slack || !term_is_constant(formula))) {
    if (slack && found == NO) slack = term_plus(x->t, term_times(x->t, slack, -1), -1);
    add_known_fact(x, (known_fact){topic, found ? formula : term_not(x->t, formula), slack});
  }
  return found;
}

answer decide(explorer *x, unsigned team, term *formula, uint32_t topic) {
  return decide_with_slack(x, team, formula, topic, NULL);
}

static term *slack_of(explorer *x, unsigned team, const expression *test) {
  if (!test->form) return NULL;
  term *above = term_plus(x->t, value_for(x, team, test->form), -test->x->value);
  return test->x->kind == TERM_AT_LEAST ? above : term_plus(x->t, term_times(x->t, above, -1), -1);
}

answer decide_guard(explorer *x, unsigned team, const expression_list *guard, term *failed_peek) {
  answer all = YES;
  // What is settled comes first, so that no fork is made under a guard that fails anyway.
  for (int may_fork = 0; may_fork < 2; may_fork++)
    for (size_t i = 0; i < guard->count; i++) {
      const expression *part = guard->items[i];
      term *formula = value_for(x, team, part);
      if (failed_peek) formula = term_replace(x->t, formula, failed_peek, term_constant(x->t, 0));
      if (!may_fork && ask_facts(x, formula) != NO) continue;
      term *slack = part->form && !failed_peek ? slack_of(x, team, part) : NULL;
      const answer one = decide_with_slack(x, team, formula, part->number, slack);
      if (one == NO || one == UNDECIDED) return one;
      if (one == PEEKED) all = one;
    }
  return all;
}

static bool is_choice(term *x, void *unused) {
  (void)unused;
  return x->kind == TERM_CHOICE;
}

static bool names_value(const explorer *x, term *is_it) {
  for (unsigned i = 0; i < x->head->fact_count; i++)
    if (x->head->facts[i].holds == is_it) return true;
  return false;
}

term *pin_down(explorer *x, unsigned team, term *value, uint32_t topic) {
  terms *t = x->t;
  while (value->hi - value->lo >= FEW_VALUES) {
    const term *choice = term_find(t, value, is_choice, NULL);
    const answer taken = choice ? decide(x, team, choice->args[0], topic) : PEEKED;
    if (taken == UNDECIDED) return NULL;
    if (taken == PEEKED) return value;
    term *simpler = term_assuming(t, value, taken ? choice->args[0] : term_not(t, choice->args[0]));
    if (simpler == value) return value;
    value = simpler;
  }
  if (term_is_constant(value)) return term_constant(t, value->lo);
  if (value->uses & USES_PEEK) return value;
  wide first = value->lo;
  for (wide guess = value->lo; guess <= value->hi; guess++)
    if (names_value(x, term_eq(t, value, term_constant(t, guess)))) first = guess;
  // A bound stands for all the values that are ruled out, which would not all stay known.
  for (; first < value->hi; first++) {
    const answer is_it = decide(x, team, term_at_most(t, value, first), topic);
    if (is_it == UNDECIDED) return NULL;
    if (is_it == YES) break;
  }
  term *found = term_constant(t, first);
  add_known_fact(x, (known_fact){topic, term_eq(t, value, found), NULL});
  return found;
}
