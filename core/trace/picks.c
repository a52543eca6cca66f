// Limits for a variable that each iteration either keeps or sets to something else, as the index of
// a greatest element. The candidates are its first value, and what the iteration before could have
// picked. Each holds at the start, and stays only if the solver shows that a step keeps it.
#include "trace/question.h"
#include "trace/steps.h"

enum { MAX_PICKS = 3, MAX_DEPTH = 3 };

typedef struct {
  thread_state *here;
  recurrences *r;
  recurrence *v;
  term *first, *now, *next; // read as signed, as indices mostly are
  term *goes_on;
  bool may_keep;
  unsigned count;
  term *picks[MAX_PICKS];
} picker;

static void find_picks(picker *p, term *x, unsigned depth) {
  if (x == p->v->placeholder) {
    p->may_keep = true;
  } else if (x->kind == TERM_CHOICE && depth < MAX_DEPTH) {
    find_picks(p, x->args[1], depth + 1);
    find_picks(p, x->args[2], depth + 1);
  } else if (p->count < MAX_PICKS && !term_is_constant(x) &&
             !placeholder_in(p->here, p->r, x, false) &&
             !term_find(p->here->t, x, is_guessed_anew, p->r->counter)) {
    p->picks[p->count++] = x;
  }
}

static term *is_within(terms *t, term *x, term *limit, bool is_upper) {
  return is_upper ? term_le(t, x, limit) : term_le(t, limit, x);
}

// Keeps "within the first value, or within the last pick" if it is inductive. A pick may be null.
static bool try_limit(picker *p, term *pick, bool is_upper) {
  terms *t = p->here->t;
  term *counter = p->r->counter, *variable = p->now;
  term *before = is_within(t, variable, p->first, is_upper);
  term *after = is_within(t, p->next, p->first, is_upper);
  if (pick) {
    term *earlier = term_replace(t, pick, counter, term_plus(t, counter, -1));
    before = term_or(
        t, before,
        term_and(t, term_at_least(t, counter, 1), is_within(t, variable, earlier, is_upper)));
    after = term_or(t, after, is_within(t, p->next, pick, is_upper));
  }
  term *given = term_and(t, term_and(t, p->here->guard, p->goes_on), before);
  inquiry in = {0};
  inquiry_start(&in, p->here->tr);
  inquiry_goal(&in, term_not(t, after));
  inquiry_happens(&in, &(event){.guard = given, .facts = p->here->facts}, NULL);
  if (!inquiry_refuted(&in, EFFORT_QUICK, NULL)) return false;
  p->v->limits = p->v->limits ? term_and(t, p->v->limits, before) : before;
  return true;
}

static void limit_variable(void *context) {
  picker *p = context;
  thread_state *here = p->here;
  binding *bindings = SMEM_NEW(here->t->arena, binding, p->r->count);
  const size_t count = bind_placeholders(p->r, closed_values(here, p->r), bindings);
  const recurrence *v = p->v;
  find_picks(p, term_substitute(here->t, v->next.x, bindings, count), 0);
  if (!p->may_keep || !p->count) return;
  p->first = as_signed(here, v->first, v->bits);
  p->now = as_signed(here, (value){v->placeholder, 0}, v->bits);
  p->next = term_substitute(here->t, as_signed(here, v->next, v->bits), bindings, count);
  p->goes_on = term_substitute(here->t, p->r->continues, bindings, count);
  for (int is_upper = 0; is_upper < 2; is_upper++) {
    bool found = try_limit(p, NULL, is_upper);
    for (unsigned i = 0; i < p->count && !found; i++) found = try_limit(p, p->picks[i], is_upper);
  }
}

bool is_picked_by_data(thread_state *here, const recurrences *r, const recurrence *v) {
  term *next = v->next.x;
  return next && next->kind == TERM_CHOICE &&
         (next->args[1] == v->placeholder || next->args[2] == v->placeholder) &&
         term_find(here->t, next->args[0], is_guessed_anew, r->counter);
}

void limit_picked_values(thread_state *here, recurrences *r) {
  for (recurrence *v = r->variables; v < r->variables + r->count; v++)
    if (v->placeholder && !v->closed.x && v->bits > 1 && v->next.x &&
        v->next.x->kind == TERM_CHOICE && !(v->placeholder->uses & USES_WILD))
      terms_try(here->t, limit_variable, &(picker){.here = here, .r = r, .v = v});
}
