// A loop that goes on while `pace * i < room` has a last iteration, with `pace * i >= room - pace`.
// If it writes at `start + width * pace * i` in each, then `width * (room - pace)` is at most the
// distance from its first write to its last, and so at most the size of the memory.
#include "proof/filled_sizes.h"

enum { MAX_FILLINGS = 4 };

// As the first thread of the row has it, in the first iteration of each inner loop.
static term *for_first_thread(const trace *tr, const event *e, term *x) {
  term *zero = term_constant(tr->t, 0);
  viewpoint view = {.bindings = {{tr->thread[0], zero}}, .count = 1};
  for (const frame *f = e->frame; f->parent; f = f->parent) view_iteration(&view, f, zero);
  return seen_from(tr, &view, x);
}

static bool is_linear(terms *t, term *x, term *counter, term **slope, term **start) {
  term_factor(t, x, counter, slope, start);
  return !term_mentions(t, *slope, counter->symbol) && !term_mentions(t, *start, counter->symbol);
}

// Whether the comparison is `*pace * counter < *room`.
static bool is_loop_test(terms *t, term *test, term *counter, term **pace, term **room) {
  if (test->kind != TERM_AT_LEAST && test->kind != TERM_BELOW) return false;
  term *slack = term_plus(t, test->args[0], -test->value);
  slack = test->kind == TERM_BELOW ? term_times(t, slack, -1) : term_plus(t, slack, 1);
  if (!is_linear(t, slack, counter, pace, room)) return false;
  *pace = term_times(t, *pace, -1);
  return (*pace)->lo >= 1 && (term_is_constant(*pace) || (*pace)->kind != TERM_SUM);
}

static const frame *outermost(const frame *f) {
  while (f && f->parent) f = f->parent;
  return f;
}

static term *sizes_that_fit(inquiry *in, const event *write) {
  trace *tr = in->tr;
  terms *t = in->t;
  const frame *loop = outermost(write->frame);
  if (!loop || write->kind != EVENT_ACCESS || !write->writes || !write->offset ||
      !tr->checked[write->region] || !tr->kernel->objects[write->object].dynamic)
    return t->truth;
  term *guard = for_first_thread(tr, write, write->guard), *counter = loop->counter;
  term *step = NULL, *start = NULL;
  // The counter's range must not be what ends the loop.
  if (guard->uses & USES_GUESS || loop->is_stepped || counter->hi <= MAX_DYNAMIC_BYTES ||
      !is_linear(t, for_first_thread(tr, write, write->offset), counter, &step, &start))
    return t->truth;
  term *entered = term_replace(t, guard, counter, term_constant(t, 0));
  for (uint32_t i = 0; i < conjunct_count(guard); i++) {
    term *test = conjunct(guard, i), *pace = NULL, *room = NULL, *width = NULL, *rest = NULL;
    if (!is_loop_test(t, test, counter, &pace, &room)) continue;
    if (term_is_constant(pace))
      width = term_div_by(t, step, pace->lo);
    else
      term_factor(t, step, pace, &width, &rest);
    if (term_mul(t, width, pace) != step) continue;
    const event goes_on = {.guard = term_and(t, entered, test), .facts = tr->facts};
    if (width->lo >= 1 && always_holds(in, tr, &goes_on, guard))
      return term_if(
          t, entered,
          term_at_most(t, term_mul(t, width, term_sub(t, room, pace)), MAX_DYNAMIC_BYTES));
  }
  return t->truth;
}

static void note_filling(void *context) {
  fillings *earlier = context;
  term *fact = sizes_that_fit(earlier->in, &earlier->in->tr->events.items[earlier->next]);
  if (fact->uses & USES_PRODUCT) add_conjuncts(earlier->in->t, &earlier->facts, fact);
}

bool follows_from_fillings(fillings *earlier, const event *e, term *claim) {
  inquiry *in = earlier->in;
  trace *tr = in->tr;
  // An annotated object's bounds are proved from the offsets that this would simplify.
  if (tr->exact_facts || claim->uses & USES_COUNTER) return false;
  for (; earlier->next < index_of(tr, e) && earlier->facts.count < MAX_FILLINGS; earlier->next++) {
    const frame *loop = outermost(tr->events.items[earlier->next].frame);
    if (loop && loop->end > index_of(tr, e)) break;
    terms_try(in->t, note_filling, earlier);
  }
  if (!earlier->facts.count) return false;
  inquiry_start(in, tr);
  inquiry_goal(in, term_not(in->t, claim));
  for (size_t i = 0; i < earlier->facts.count; i++)
    inquiry_given(in, term_assuming(in->t, earlier->facts.items[i], e->guard));
  inquiry_happens(in, &(event){.guard = in->t->truth, .facts = tr->facts}, NULL);
  return inquiry_refuted(in, EFFORT_QUICK, NULL);
}
