// The hardware counts: each thread's k-th block barrier meets every other's k-th, wherever that is.
// So a barrier meets itself if all its threads have taken equally many before it. Only the stray
// ones need counting, since a thread that skips any other takes no more.
#include "order/pairing.h"

#include "order/agreement.h"

typedef SMEM_LIST(const event *) barriers;

static const frame *outermost(const frame *f) {
  while (f && f->parent) f = f->parent;
  return f;
}

static bool can_follow(const trace *tr, const event *e, const event *earlier) {
  return index_of(tr, e) >=
         (earlier->frame ? outermost(earlier->frame)->first : index_of(tr, earlier));
}

static term *counted(terms *t, term *sum, const event *x) {
  return term_add(t, sum, term_choice(t, x->guard, term_constant(t, 1), term_constant(t, 0)));
}

// Whether any two threads that take y take equally many of the loop's own in each iteration so far.
static bool keeps_step(inquiry *in, const barriers *strays, const frame *loop, const event *y) {
  terms *t = in->t;
  term *sum = term_constant(t, 0);
  for (size_t i = 0; i < strays->count; i++)
    if (strays->items[i]->frame == loop) sum = counted(t, sum, strays->items[i]);
  viewpoint other = other_thread(in->tr), first = {0}, second = other;
  inquiry_start(in, in->tr);
  inquiry_goal(in, term_ne(t, sum, seen_from(in->tr, &other, sum)));
  for (const frame *f = y->frame; f; f = f->parent) {
    view_iteration(&first, f, f->other);
    view_iteration(&second, f, f->other);
    if (f == outermost(loop)) inquiry_given(in, term_le(t, f->counter, f->other));
  }
  inquiry_happens(in, y, &first);
  inquiry_happens(in, y, &second);
  return inquiry_excluded(in);
}

static bool meets_itself(inquiry *in, const barriers *strays, const event *y) {
  term *before = term_constant(in->t, 0);
  const frame *asked = NULL;
  terms_spend(in->t, (int64_t)strays->count);
  for (size_t i = 0; i < strays->count; i++) {
    const event *x = strays->items[i];
    if (x < y && encloses(x->frame, y->frame)) before = counted(in->t, before, x);
    if (!x->frame || x->frame == asked || !can_follow(in->tr, y, x)) continue;
    asked = x->frame;
    if (!keeps_step(in, strays, x->frame, y)) return false;
  }
  return never_differs(in, y, before, in->t->truth);
}

bool pair_barriers(inquiry *in) {
  trace *tr = in->tr;
  event *events = tr->events.items, *end = events + tr->events.count;
  barriers strays = {0};
  for (const event *x = events; x < end; x++)
    if (x->kind == EVENT_BARRIER && stray_thread_takes_barrier(in, x))
      SMEM_PUSH(in->t->arena, strays, x);
  if (!strays.count) return true;
  tr->first_stray = strays.items[0];
  bool stands = true;
  for (event *y = events; y < end; y++) {
    y->is_unpaired = y->kind == EVENT_BARRIER && !meets_itself(in, &strays, y);
    // Its threads may be in different votes.
    scope *vote = &tr->lessons->insts[y->inst];
    if (!y->is_unpaired || !tr->slice->insts[y->inst].matters || *vote == SCOPE_THREAD) continue;
    *vote = SCOPE_THREAD;
    stands = false;
  }
  return stands;
}

// Before the first stray barrier the threads are in step, so the next barriers that they take meet.
bool is_paired_after(const trace *tr, const event *e, const event *barrier) {
  return !barrier->is_unpaired || !can_follow(tr, e, tr->first_stray);
}

bool may_lack_pairing(const trace *tr, const event *first, const event *second) {
  for (const event *x = tr->events.items;
       tr->first_stray && x < tr->events.items + tr->events.count; x++) {
    terms_spend(tr->t, 1);
    if (!is_paired_after(tr, first, x) && can_follow(tr, x, first) && can_follow(tr, second, x))
      return true;
  }
  return false;
}
