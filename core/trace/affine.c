// Closed forms for variables that change by the same amount in each iteration.
#include "trace/question.h"
#include "trace/steps.h"

static bool is_invariant(thread_state *here, const recurrences *r, term *x) {
  return !term_mentions(here->t, x, r->counter->symbol) && !placeholder_in(here, r, x, false);
}

// Induction: in an iteration that goes on, and whose accesses are inside their objects, the step
// stays inside the type. Accesses are proved, checked or assumed to be inside.
static bool never_wraps(thread_state *here, const recurrences *r, const recurrence *v, term *step,
                        size_t first_event, bool *rests_on_accesses) {
  terms *t = here->t;
  term *next = term_add(t, v->placeholder, step), *first = read_as_placeholder(here, v, v->first);
  inquiry in = {0};
  inquiry_start(&in, here->tr);
  inquiry_goal(&in, term_not(t, term_between(t, next, v->placeholder->lo, v->placeholder->hi)));
  inquiry_happens(
      &in, &(event){.guard = term_and(t, here->guard, r->continues), .facts = here->facts}, NULL);
  if (step->lo >= 0) inquiry_given(&in, term_le(t, first, v->placeholder));
  if (step->hi <= 0) inquiry_given(&in, term_le(t, v->placeholder, first));
  if (inquiry_refuted(&in, EFFORT_QUICK, NULL)) return true;
  *rests_on_accesses = true;
  size_t known = in.q.context.count;
  for (size_t i = first_event; i < here->tr->events.count; i++) {
    const event *e = &here->tr->events.items[i];
    if (e->kind != EVENT_ACCESS || !e->offset || !here->tr->checked[e->region] ||
        !stays_inside(here->tr, e) || e->frame->counter != r->counter ||
        !term_mentions(t, e->offset, v->placeholder->symbol))
      continue;
    inquiry_given(&in, term_if(t, e->guard, plausibly_inside(here->tr, e)));
  }
  return in.q.context.count > known && inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

// `i + 64 <= 128` also holds just below 2^32, but the loop ends long before it gets there.
static bool ends_before_wrapping(thread_state *here, recurrences *r, const recurrence *v,
                                 term *step) {
  terms *t = here->t;
  term *first = read_as_placeholder(here, v, v->first);
  if (step->lo <= 0) return false;
  wide safe = (v->placeholder->hi / 2 - first->hi) / step->hi;
  if (safe < 1) return false;
  term *counter = term_variable(t, 0, safe, USES_COUNTER);
  term *x = term_add(t, first, term_mul(t, counter, step));
  wide limit = iteration_limit(here, term_replace(t, r->continues, v->placeholder, x), counter);
  if (limit < safe) r->last_iteration = wide_min(r->last_iteration, limit);
  return limit < safe;
}

void close_affine(thread_state *here, recurrences *r, recurrence *v, size_t first_event) {
  terms *t = here->t;
  unsigned reading = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
  term *step = term_sub(t, v->next.x, v->placeholder);
  bool exact = v->next.exact & reading, rests_on_accesses = false;
  v->keeps_origin = !(step->uses & (USES_OBJECT | USES_WILD));
  v->grows = exact && step->lo >= 0;
  if (!exact || !is_invariant(here, r, step)) {
    step = term_congruent(t, step, wide_power(v->bits));
    if (!is_invariant(here, r, step)) return;
    exact = ends_before_wrapping(here, r, v, step) ||
            never_wraps(here, r, v, step, first_event, &rests_on_accesses);
  }
  if (wide_abs(step->lo) > wide_power(64) || wide_abs(step->hi) > wide_power(64)) return;
  term *first = exact ? read_as_placeholder(here, v, v->first) : v->first.x;
  v->closed = (value){term_add(t, first, term_mul(t, r->counter, step)), exact ? reading : 0};
  v->is_periodic = step->lo == 0 && step->hi == 0;
  if (!exact || (step->lo <= 0 && step->hi >= 0)) return;
  wide last = step->lo > 0 ? (v->placeholder->hi - first->lo) / step->lo
                           : (first->hi - v->placeholder->lo) / -step->hi;
  // If only a bounds check keeps it from wrapping, the last iteration must not seem to end the
  // loop: that would prove the check needless.
  r->last_iteration = wide_min(r->last_iteration, last + rests_on_accesses);
}
