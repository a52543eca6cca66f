#include "trace/question.h"

enum { MAX_FACTS = 96 };

viewpoint other_thread(const trace *tr) {
  viewpoint view = {.count = 3};
  for (int axis = 0; axis < 3; axis++)
    view.bindings[axis] = (binding){tr->thread[axis], tr->other[axis]};
  return view;
}

void view_iteration(viewpoint *view, const frame *f, term *iteration) {
  view->bindings[view->count++] = (binding){f->counter, iteration};
}

term *seen_from(const trace *tr, const viewpoint *view, term *x) {
  return view ? term_substitute_again(tr->t, x, view->bindings, view->count) : x;
}

void inquiry_start(inquiry *in, trace *tr) {
  in->tr = tr;
  in->t = tr->t;
  in->q.goals.count = in->q.context.count = in->known.count = 0;
  in->q.starts[0] = in->q.starts[1] = NULL;
}

static term_list copied(terms *t, const term_list *list) {
  term_list copy = {0};
  for (size_t i = 0; i < list->count; i++) SMEM_PUSH(t->arena, copy, list->items[i]);
  return copy;
}

inquiry inquiry_copy(const inquiry *in) {
  inquiry copy = *in;
  copy.q.goals = copied(in->tr->t, &in->q.goals);
  copy.q.context = copied(in->tr->t, &in->q.context);
  copy.known = copied(in->tr->t, &in->known);
  return copy;
}

void inquiry_goal(inquiry *in, term *formula) { add_conjuncts(in->tr->t, &in->q.goals, formula); }

void inquiry_given(inquiry *in, term *formula) {
  add_conjuncts(in->tr->t, &in->q.context, formula);
}

term *residual(terms *t, term *wanted, const term *known) {
  term *left = t->truth;
  for (uint32_t i = 0; i < conjunct_count(wanted); i++)
    if (!term_implies(known, conjunct(wanted, i))) left = term_and(t, left, conjunct(wanted, i));
  return left;
}

static void know(inquiry *in, const viewpoint *view, term *formula) {
  add_conjuncts(in->tr->t, &in->known, seen_from(in->tr, view, formula));
}

void inquiry_happens(inquiry *in, const event *e, const viewpoint *view) {
  terms *t = in->tr->t;
  inquiry_given(in, seen_from(in->tr, view, e->guard));
  for (const frame *f = e->frame; f; f = f->parent) know(in, view, f->invariant);
  // The newest facts are the likeliest to help, and the launch's always count.
  const fact *f = e->facts;
  for (int taken = 0; f && f != in->tr->facts; f = f->previous, taken++)
    if (taken < MAX_FACTS || f->guard == t->truth)
      know(in, view, term_if(t, residual(t, f->guard, e->guard), f->holds));
  for (; f; f = f->previous) know(in, view, f->holds);
}

bool inquiry_refuted(inquiry *in, effort level, model *example) {
  question_take_relevant(in->tr->t, &in->q, &in->known);
  return solver_refutes(in->tr->solver, &in->q, level, example);
}

bool inquiry_excluded(inquiry *in) {
  in->example.count = 0;
  return inquiry_refuted(in, in->effort, &in->example);
}

bool always_holds(inquiry *in, trace *tr, const event *e, term *formula) {
  for (uint32_t i = 0; i < conjunct_count(formula); i++) {
    inquiry_start(in, tr);
    inquiry_goal(in, term_not(tr->t, conjunct(formula, i)));
    inquiry_happens(in, e, NULL);
    if (!inquiry_refuted(in, EFFORT_NORMAL, NULL)) return false;
  }
  return true;
}

term *has_landed(const trace *tr, const event *copy, const viewpoint *view, const event *later) {
  if (!copy->group || tr->slice->insts[later->inst].is_drained) return tr->t->truth;
  return term_lt(tr->t, copy->group, seen_from(tr, view, later->landed));
}

term *threads_differ(const trace *tr) {
  term *differ = tr->t->falsity;
  for (int axis = 0; axis < 3; axis++)
    differ = term_or(tr->t, differ, term_ne(tr->t, tr->thread[axis], tr->other[axis]));
  return differ;
}

term *same_warp(const trace *tr) {
  viewpoint view = other_thread(tr);
  return term_eq(tr->t, tr->warp, seen_from(tr, &view, tr->warp));
}

static wide most_bytes(const trace *tr, const event *access) {
  const smem_object *object = &tr->kernel->objects[access->object];
  return object->dynamic ? MAX_DYNAMIC_BYTES : (wide)object->bytes;
}

term *reaches_inside(const trace *tr, const event *access) {
  term *end = term_add(tr->t, access->offset, access->size);
  return term_and(tr->t, term_at_least(tr->t, end, 1),
                  term_at_most(tr->t, access->offset, most_bytes(tr, access) - 1));
}

term *plausibly_inside(const trace *tr, const event *access) {
  term *end = term_add(tr->t, access->offset, access->size);
  return term_and(tr->t, term_at_least(tr->t, access->offset, 0),
                  term_at_most(tr->t, end, most_bytes(tr, access)));
}
