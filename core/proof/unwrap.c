// An unsigned index such as `i * blockDim.x` wraps around in the language, but not in a loop that
// makes the access in every iteration. Two indices in a row are inside the object, so they differ
// by little, and the step is the only such number that they differ by modulo 2^32. Accesses are
// proved, checked or assumed to be inside.
#include "proof/unwrap.h"

#include "proof/filled_sizes.h"

enum { MAX_KEPT = 3 };
#define NEAR wide_power(26)

static bool happened_before_too(inquiry *in, const event *e, const frame *f, term *guard) {
  terms *t = in->t;
  term *before = term_replace(t, guard, f->counter, term_plus(t, f->counter, -1));
  event here = *e;
  here.guard = guard;
  return always_holds(in, in->tr, &here, term_if(t, term_at_least(t, f->counter, 1), before));
}

static term *unwrapped(inquiry *in, const event *e, term *wrap) {
  terms *t = in->t;
  term *start = wrap->args[0], *steps = term_constant(t, 0), *guard = e->guard;
  wide longest = wrap->args[1]->lo - 2 * NEAR;
  for (const frame *f = e->frame; f; f = f->parent) {
    term *step = NULL, *rest = NULL;
    term_factor(t, start, f->counter, &step, &rest);
    if (!term_mentions(t, start, f->counter->symbol)) continue;
    if (term_mentions(t, step, f->counter->symbol) || term_mentions(t, rest, f->counter->symbol) ||
        step->lo <= -longest || step->hi >= longest || !happened_before_too(in, e, f, guard))
      break;
    steps = term_add(t, steps, term_mul(t, step, f->counter));
    start = rest;
    guard = term_replace(t, guard, f->counter, term_constant(t, 0));
  }
  if (start == wrap->args[0]) return wrap;
  // A read may start a little before its object, and come inside in a later iteration.
  wide before = stays_inside(in->tr, e) ? 0 : NEAR;
  return term_add(t, term_plus(t, term_mod(t, term_plus(t, start, before), wrap->args[1]), -before),
                  steps);
}

static bool is_wrapped_product(term *x, void *kept) {
  const term_list *list = kept;
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == x) return false;
  return term_is_wrap(x) && x->uses & USES_PRODUCT && !(x->uses & USES_GUESS);
}

// Products have wide ranges, where the solver may still see that nothing wraps.
static void drop_idle_wraps(inquiry *in, fillings *earlier, event *e) {
  term_list kept = {0};
  for (term *wrap;
       kept.count < MAX_KEPT && (wrap = term_find(in->t, e->offset, is_wrapped_product, &kept));) {
    term *fits = term_between(in->t, wrap->args[0], 0, wrap->args[1]->lo - 1);
    inquiry_start(in, in->tr);
    inquiry_goal(in, term_not(in->t, fits));
    inquiry_happens(in, e, NULL);
    SMEM_PUSH(in->t->arena, kept, wrap);
    if (inquiry_refuted(in, EFFORT_QUICK, NULL) || follows_from_fillings(earlier, e, fits))
      e->offset = term_replace(in->t, e->offset, wrap, wrap->args[0]);
  }
}

static bool is_wrap_in(term *x, void *context) {
  const frame *f = context;
  return term_is_wrap(x) && x->symbols & f->counter->symbols && x->args[1]->lo >= 4 * NEAR;
}

static bool changes_inside(terms *t, term *x, const event *e, const frame *f) {
  for (const frame *inner = e->frame; inner != f->parent; inner = inner->parent)
    if (term_mentions(t, x, inner->counter->symbol)) return true;
  return false;
}

// The same for an offset `pitch * wrap + rest` of which only the wrap changes with the loop. If the
// pitch is not 0, to wrap around would be too long a step; if it is, the offset does not tell.
static void unwrap_factor(inquiry *in, event *e, const frame *f) {
  terms *t = in->t;
  term *wrap = term_find(t, e->offset, is_wrap_in, (void *)f), *pitch = NULL, *rest = NULL;
  term *step = NULL, *start = NULL;
  if (!wrap) return;
  term_factor(t, e->offset, wrap, &pitch, &rest);
  term_factor(t, wrap->args[0], f->counter, &step, &start);
  const wide modulus = wrap->args[1]->lo, longest = modulus - 2 * NEAR;
  if (term_mentions(t, rest, f->counter->symbol) || changes_inside(t, pitch, e, f) ||
      changes_inside(t, step, e, f) || changes_inside(t, start, e, f) || step->lo <= -longest ||
      step->hi >= longest)
    return;
  term *guard = e->guard;
  for (const frame *inner = e->frame; inner != f->parent; inner = inner->parent) {
    if (!happened_before_too(in, e, inner, guard)) return;
    guard = term_replace(t, guard, inner->counter, term_constant(t, 0));
  }
  term *plain = term_add(t, term_mod_by(t, start, modulus), term_mul(t, step, f->counter));
  term *fits = term_between(t, plain, 0, modulus - 1);
  term *implied = term_if(t, term_ne(t, pitch, term_constant(t, 0)),
                          term_and(t, fits, term_replace(t, e->guard, wrap, plain)));
  e->offset = term_add(t, rest, term_mul(t, pitch, plain));
  e->unwrapped = e->unwrapped ? term_and(t, e->unwrapped, fits) : fits;
  e->implied = e->implied ? term_and(t, e->implied, implied) : implied;
}

void unwrap_offsets(inquiry *in) {
  fillings earlier = {.in = in};
  terms *t = in->t;
  for (event *e = in->tr->events.items; e < in->tr->events.items + in->tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || !e->offset || !in->tr->checked[e->region]) continue;
    for (uint32_t i = 0; i < addend_count(e->offset); i++) {
      term *part = addend(e->offset, i);
      if (!term_is_wrap(part) || !(part->uses & USES_COUNTER) || part->args[1]->lo < 4 * NEAR)
        continue;
      wide factor = coefficient(e->offset, i);
      term *rest = term_sub(t, e->offset, term_times(t, part, factor));
      if (rest->lo <= -NEAR / 4 || rest->hi >= NEAR / 4) continue;
      term *plain = unwrapped(in, e, part);
      e->offset = term_add(t, rest, term_times(t, plain, factor));
      if (plain != part) e->unwrapped = term_between(t, plain, 0, part->args[1]->lo - 1);
      if (e->on_claim) e->on_claim = term_replace(t, e->on_claim, part, plain);
      break;
    }
    const bool is_free = !e->unwrapped && !e->on_claim && stays_inside(in->tr, e);
    for (const frame *f = e->frame; f && is_free && e->offset->uses & USES_PRODUCT; f = f->parent)
      unwrap_factor(in, e, f);
    if (e->offset->uses & USES_PRODUCT) drop_idle_wraps(in, &earlier, e);
  }
}
