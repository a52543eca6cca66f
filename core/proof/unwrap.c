// An unsigned index such as `i * blockDim.x` wraps around in the language, but not in a loop that
// makes the access in every iteration. Two indices in a row are inside the object, so they differ
// by little, and the step is the only such number that they differ by modulo 2^32. Accesses are
// proved, checked or assumed to be inside.
#include "proof/prover.h"

enum { MAX_KEPT = 3 };
#define NEAR wide_power(26)

static bool happened_before_too(prover *p, const event *e, const frame *f, term *guard) {
  terms *t = p->t;
  term *before = term_replace(t, guard, f->counter, term_plus(t, f->counter, -1));
  event here = *e;
  here.guard = guard;
  return always_holds(&p->in, p->tr, &here, term_if(t, term_at_least(t, f->counter, 1), before));
}

static term *unwrapped(prover *p, const event *e, term *wrap) {
  terms *t = p->t;
  term *start = wrap->args[0], *steps = term_constant(t, 0), *guard = e->guard;
  wide longest = wrap->args[1]->lo - 2 * NEAR;
  for (const frame *f = e->frame; f; f = f->parent) {
    term *step = NULL, *rest = NULL;
    term_factor(t, start, f->counter, &step, &rest);
    if (!term_mentions(t, start, f->counter->symbol)) continue;
    if (term_mentions(t, step, f->counter->symbol) || term_mentions(t, rest, f->counter->symbol) ||
        step->lo <= -longest || step->hi >= longest || !happened_before_too(p, e, f, guard))
      break;
    steps = term_add(t, steps, term_mul(t, step, f->counter));
    start = rest;
    guard = term_replace(t, guard, f->counter, term_constant(t, 0));
  }
  return start == wrap->args[0] ? wrap : term_add(t, term_mod(t, start, wrap->args[1]), steps);
}

static bool is_wrapped_product(term *x, void *kept) {
  const term_list *list = kept;
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == x) return false;
  return term_is_wrap(x) && x->uses & USES_PRODUCT && !(x->uses & USES_GUESS);
}

// Products have wide ranges, where the solver may still see that nothing wraps.
static void drop_idle_wraps(prover *p, event *e) {
  term_list kept = {0};
  for (term *wrap;
       kept.count < MAX_KEPT && (wrap = term_find(p->t, e->offset, is_wrapped_product, &kept));) {
    inquiry_start(&p->in, p->tr);
    inquiry_goal(&p->in,
                 term_not(p->t, term_between(p->t, wrap->args[0], 0, wrap->args[1]->lo - 1)));
    inquiry_happens(&p->in, e, NULL);
    SMEM_PUSH(p->t->arena, kept, wrap);
    if (inquiry_refuted(&p->in, EFFORT_QUICK, NULL))
      e->offset = term_replace(p->t, e->offset, wrap, wrap->args[0]);
  }
}

void unwrap_offsets(prover *p) {
  terms *t = p->t;
  for (event *e = p->tr->events.items; e < p->tr->events.items + p->tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || !e->offset || !p->tr->checked[e->region]) continue;
    for (uint32_t i = 0; i < addend_count(e->offset); i++) {
      term *part = addend(e->offset, i);
      if (!term_is_wrap(part) || !(part->uses & USES_COUNTER) || part->args[1]->lo < 4 * NEAR)
        continue;
      wide factor = coefficient(e->offset, i);
      term *rest = term_sub(t, e->offset, term_times(t, part, factor));
      if (rest->lo <= -NEAR / 4 || rest->hi >= NEAR / 4) continue;
      term *plain = unwrapped(p, e, part);
      e->offset = term_add(t, rest, term_times(t, plain, factor));
      if (plain != part) e->unwrapped = term_between(t, plain, 0, part->args[1]->lo - 1);
      if (e->on_claim) e->on_claim = term_replace(t, e->on_claim, part, plain);
      break;
    }
    if (e->offset->uses & USES_PRODUCT) drop_idle_wraps(p, e);
  }
}
