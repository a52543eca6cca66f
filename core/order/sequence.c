#include "order/sequence.h"

const frame *shared_frame(const event *a, const event *b) {
  const frame *f = a->frame;
  while (f && !(f->synchronises && encloses(f, b->frame))) f = f->parent;
  return f;
}

bool first_ordering(ordering *o) { return o->first <= o->second || next_ordering(o); }

bool next_ordering(ordering *o) {
  if (o->split && !o->is_far) return o->is_far = true;
  o->split = o->split ? o->split->parent : shared_frame(o->first, o->second);
  o->is_far = false;
  return o->split != NULL;
}

static term *second_iteration(const inquiry *in, const ordering *o) {
  return o->is_far ? o->split->other : term_plus(in->t, o->split->counter, 1);
}

const frame *top_frame(const ordering *o) {
  return o->split ? o->split : shared_frame(o->first, o->second);
}

viewpoint second_view(const inquiry *in, const ordering *o, bool other) {
  viewpoint view = other ? other_thread(in->tr) : (viewpoint){0};
  const frame *top = top_frame(o);
  for (const frame *f = o->second->frame; f != top; f = f->parent)
    view_iteration(&view, f, f->other);
  if (o->split) view_iteration(&view, o->split, second_iteration(in, o));
  return view;
}

term *is_iteration(terms *t, const frame *f, term *iteration) {
  return term_between(t, iteration, 0, f->counter->hi);
}

// In a loop whose iterations are not ordered, either event can be in the earlier one.
static void tell_of_growth(inquiry *in, const frame *f, const viewpoint *view) {
  terms *t = in->t;
  if (f->growth == t->truth) return;
  viewpoint swapped = *view;
  swapped.bindings[swapped.count++] = (binding){f->other, f->counter};
  for (int axis = 0; axis < 3; axis++)
    swapped.bindings[swapped.count++] = (binding){in->tr->other[axis], in->tr->thread[axis]};
  term *one_run = t->truth;
  for (const frame *outer = f->parent; outer; outer = outer->parent)
    one_run =
        term_and(t, one_run, term_eq(t, outer->counter, seen_from(in->tr, view, outer->counter)));
  term *rises = term_if(t, term_lt(t, f->counter, f->other), f->growth);
  inquiry_given(in, term_if(t, one_run, term_and(t, rises, seen_from(in->tr, &swapped, rises))));
}

void both_happen(inquiry *in, const ordering *o, const viewpoint *view) {
  terms *t = in->t;
  inquiry_start(in, in->tr);
  inquiry_happens(in, o->first, NULL);
  inquiry_happens(in, o->second, view);
  const frame *f = o->first->frame;
  for (; f && !f->synchronises; f = f->parent)
    if (encloses(f, o->second->frame)) tell_of_growth(in, f, view);
  f = o->split;
  if (!f) return;
  term *later = second_iteration(in, o);
  inquiry_given(in, is_iteration(t, f, later));
  if (o->is_far) inquiry_given(in, term_at_least(t, term_sub(t, later, f->counter), 2));
  if (o->first->group || (o->first->offset && o->first->offset->uses & USES_GUESS))
    inquiry_given(in, term_replace(t, f->growth, f->other, later));
}
