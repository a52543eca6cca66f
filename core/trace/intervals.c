// Bounds for the variables that have no closed form, such as the top of a stack. Candidates come
// from the constants in the loop. Those that hold at the start, and that the step keeps while all
// the others hold, are invariants by induction.
#include "trace/question.h"
#include "trace/steps.h"

enum { MAX_CONSTANTS = 6, MAX_BOUNDS = 32, MAX_BOUND = 1 << 20 };

typedef struct {
  recurrence *v;
  wide limit;
  bool is_upper, holds;
} bound;

typedef struct {
  thread_state *here;
  recurrences *r;
  unsigned constant_count, count;
  wide constants[MAX_CONSTANTS];
  bound bounds[MAX_BOUNDS];
} search;

static bool is_open(const recurrence *v) {
  return v->placeholder && !v->closed.x && v->bits > 1 && v->next.x &&
         !(v->placeholder->uses & USES_WILD);
}

static void add_constant(search *s, wide value) {
  for (unsigned i = 0; i < s->constant_count; i++)
    if (s->constants[i] == value) return;
  if (s->constant_count < MAX_CONSTANTS && wide_abs(value) <= MAX_BOUND)
    s->constants[s->constant_count++] = value;
}

static bool note_constants(term *x, void *context) {
  if (x->kind == TERM_MOD && term_is_constant(x->args[1]))
    add_constant(context, x->args[1]->lo - 1);
  if (term_is_comparison(x) && x->args[0]->symbol && !x->args[0]->symbol->guess) {
    add_constant(context, x->value);
    add_constant(context, x->value - 1);
  }
  return false;
}

static term *keeps_to(const search *s, const bound *b, term *x) {
  return (b->is_upper ? term_at_most : term_at_least)(s->here->t, x, b->limit);
}

static void propose(search *s, recurrence *v) {
  const term *first = read_as_placeholder(s->here, v, v->first);
  for (unsigned i = 0; i < 2 * s->constant_count && s->count < MAX_BOUNDS; i++) {
    bound b = {v, s->constants[i / 2], i % 2, true};
    if (b.is_upper ? first->hi <= b.limit : first->lo >= b.limit) s->bounds[s->count++] = b;
  }
}

// Returns whether any was dropped.
static bool drop_unkept(search *s, term *const *next, term *goes_on) {
  thread_state *here = s->here;
  term *given = term_and(here->t, here->guard, goes_on);
  for (const bound *b = s->bounds; b < s->bounds + s->count; b++)
    if (b->holds) given = term_and(here->t, given, keeps_to(s, b, b->v->placeholder));
  bool dropped = false;
  inquiry in = {0};
  for (bound *b = s->bounds; b < s->bounds + s->count; b++) {
    if (!b->holds) continue;
    inquiry_start(&in, here->tr);
    inquiry_goal(&in, term_not(here->t, keeps_to(s, b, next[b->v - s->r->variables])));
    inquiry_happens(&in, &(event){.guard = given, .facts = here->facts}, NULL);
    b->holds = inquiry_refuted(&in, EFFORT_QUICK, NULL);
    dropped |= !b->holds;
  }
  return dropped;
}

static void search_bounds(void *context) {
  search *s = context;
  thread_state *here = s->here;
  recurrences *r = s->r;
  binding *bindings = SMEM_NEW(here->t->arena, binding, r->count);
  size_t count = bind_placeholders(r, closed_values(here, r), bindings);
  term **next = SMEM_NEW(here->t->arena, term *, r->count);
  term *goes_on = term_substitute(here->t, r->continues, bindings, count);
  add_constant(s, 0);
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (!is_open(v)) continue;
    next[i] = term_substitute(here->t, read_as_placeholder(here, v, v->next), bindings, count);
    add_constant(s, v->first.x->hi);
    add_constant(s, next[i]->hi);
    term_find(here->t, next[i], note_constants, s);
  }
  term_find(here->t, goes_on, note_constants, s);
  for (uint32_t i = 0; i < r->count; i++)
    if (next[i]) propose(s, &r->variables[i]);
  while (drop_unkept(s, next, goes_on)) continue;
  for (const bound *b = s->bounds; b < s->bounds + s->count; b++) {
    if (b->holds && b->is_upper) b->v->hi = wide_min(b->v->hi, b->limit);
    if (b->holds && !b->is_upper) b->v->lo = wide_max(b->v->lo, b->limit);
  }
}

void bound_open_variables(thread_state *here, recurrences *r) {
  bool any = false;
  for (uint32_t i = 0; i < r->count; i++) any |= is_open(&r->variables[i]);
  if (any) terms_try(here->t, search_bounds, &(search){.here = here, .r = r});
}
