// Slots from an atomic counter. While a counter only grows, two additions to it return numbers that
// lie at least the earlier one's amount apart. That takes for granted that it stays below 2^31.
//
// A plain store resets the counter. If it may race with an addition, that is `racy` and hands out
// no slots. So it is ordered with each, and two additions share a run of the counter unless a store
// lies between them.
#include "proof/tickets.h"

#define UNLIMITED wide_power(31)

typedef struct ticket {
  const event *e;
  SMEM_LIST(const event *) resets;
  bool is_natural; // the counter starts, and is reset, at constants that are not negative
  wide greatest_start;
  wide limit; // of a natural one: it never gets above this
} ticket;

static bool only_adds(const inquiry *in, const event *e) {
  const smem_inst *inst = &in->tr->kernel->insts[e->inst];
  if (e->kind != EVENT_ACCESS || inst->op != SMEM_OP_ATOMIC || inst->imm != SMEM_ATOMIC_ADD ||
      !e->stored)
    return false;
  wide lo = 0, hi = 0;
  term_range_given(in->t, e->stored, e->guard, &lo, &hi);
  return lo >= 0 && lo <= MAX_DYNAMIC_BYTES;
}

static viewpoint anywhere(const inquiry *in, const event *e) {
  viewpoint view = other_thread(in->tr);
  for (const frame *f = e->frame; f; f = f->parent) view_iteration(&view, f, f->other);
  return view;
}

static term *is_in_range(const inquiry *in, const ticket *counter) {
  terms *t = in->t;
  const event *e = counter->e;
  if (!counter->is_natural) return t->truth;
  term *fits = term_at_most(t, term_add(t, e->result, e->stored), counter->limit);
  return term_and(t, term_at_least(t, e->result, 0),
                  counter->limit < UNLIMITED ? term_if(t, e->guard, fits) : t->truth);
}

// Whether the write can touch the counter; with `partly`, other than as a whole.
static bool may_touch(inquiry *in, const ticket *counter, const event *write, bool partly) {
  terms *t = in->t;
  const event *e = counter->e;
  viewpoint view = anywhere(in, write);
  term *start = seen_from(in->tr, &view, write->offset),
       *size = seen_from(in->tr, &view, write->size);
  inquiry_start(in, in->tr);
  inquiry_goal(in, term_lt(t, e->offset, term_add(t, start, size)));
  inquiry_goal(in, term_lt(t, start, term_add(t, e->offset, e->size)));
  if (partly) inquiry_goal(in, term_or(t, term_ne(t, start, e->offset), term_ne(t, size, e->size)));
  inquiry_happens(in, e, NULL);
  inquiry_happens(in, write, &view);
  // By induction: a write at a slot cannot be the first thing to take the counter out of its range.
  if (counter->is_natural && encloses(e->frame, write->frame))
    inquiry_given(in, seen_from(in->tr, &view, is_in_range(in, counter)));
  return !inquiry_refuted(in, EFFORT_NORMAL, NULL);
}

static bool is_constant_store(const event *e) {
  return e->kind == EVENT_ACCESS && e->offset && e->writes && !e->atomic && e->stored &&
         !e->is_setup && e->stored->lo >= 0 && e->stored->hi <= MAX_DYNAMIC_BYTES;
}

// Whether thread 0, or the first lane of the warp, certainly stores to the counter whenever the
// addition is made, in the same iterations.
static bool accompanies(inquiry *in, const event *store, const event *e) {
  const trace *tr = in->tr;
  terms *t = in->t;
  if (!is_constant_store(store) || store->region != e->region) return false;
  for (int per_warp = 0; per_warp < 1 + (tr->rank == tr->thread[0]); per_warp++) {
    viewpoint view = {.count = 3};
    for (int axis = 0; axis < 3; axis++)
      view.bindings[axis] =
          (binding){tr->thread[axis], term_times(t, tr->warp, per_warp && axis == 0 ? 32 : 0)};
    for (const frame *f = store->frame; !encloses(f, e->frame); f = f->parent)
      view_iteration(&view, f, term_constant(t, 0));
    term *sets = term_and(t, seen_from(tr, &view, store->guard),
                          term_eq(t, seen_from(tr, &view, store->offset), e->offset));
    inquiry_start(in, in->tr);
    inquiry_goal(in, term_not(t, sets));
    inquiry_happens(in, e, NULL);
    if (inquiry_refuted(in, EFFORT_QUICK, NULL)) return true;
  }
  return false;
}

// How many threads can add to one counter there.
static wide sharers(inquiry *in, const event *add) {
  const trace *tr = in->tr;
  viewpoint view = anywhere(in, add);
  inquiry_start(in, in->tr);
  inquiry_goal(in, term_eq(in->t, add->offset, seen_from(tr, &view, add->offset)));
  inquiry_goal(in, term_not(in->t, same_warp(tr)));
  if (inquiry_refuted(in, EFFORT_QUICK, NULL)) return SMEM_WARP_SIZE;
  return wide_min(block_limit(tr), SMEM_MAX_THREADS);
}

// Between two resets, an addition is made in one iteration only of a loop that resets with it.
static wide most_added(inquiry *in, const event *add) {
  const event *events = in->tr->events.items;
  wide lo = 0, most = 0;
  term_range_given(in->t, term_assuming(in->t, add->stored, add->guard), add->guard, &lo, &most);
  most = wide_min(most, UNLIMITED) * sharers(in, add);
  for (const frame *f = add->frame; f && most < UNLIMITED; f = f->parent) {
    for (const event *e = events + f->first; e < events + f->end && f->synchronises; e++)
      if (e->frame == f && accompanies(in, e, add)) return most;
    wide last = 0;
    term_range_given(in->t, f->counter, add->guard, &lo, &last);
    most *= wide_max(last + 1, 0);
  }
  return wide_min(most, UNLIMITED);
}

static void find_limit(inquiry *in, ticket *counter) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  wide added = 0;
  for (const event *e = events; e < end; e++) {
    bool adds = only_adds(in, e);
    bool resets = is_constant_store(e) && !(e->offset->uses & USES_GUESS);
    if (e->region != counter->e->region || !(adds || resets) || !may_touch(in, counter, e, false))
      continue;
    if (adds)
      added += most_added(in, e);
    else
      counter->greatest_start = wide_max(counter->greatest_start, e->stored->hi);
  }
  counter->limit = counter->greatest_start + added;
}

static bool sorts_writes(inquiry *in, ticket *counter) {
  bool initialised = false;
  counter->resets.count = 0;
  for (size_t i = 0; i < in->tr->events.count; i++) {
    const event *write = &in->tr->events.items[i];
    if (write->kind != EVENT_ACCESS || !write->writes || write->region != counter->e->region ||
        !may_touch(in, counter, write, only_adds(in, write)))
      continue;
    if (write->atomic || write->group) return false;
    SMEM_PUSH(in->t->arena, counter->resets, write);
    if (!counter->is_natural) continue;
    if (!is_constant_store(write) || may_touch(in, counter, write, true) ||
        write->stored->hi > counter->greatest_start)
      return false;
    initialised |= write < counter->e && accompanies(in, write, counter->e);
  }
  return initialised || !counter->is_natural;
}

tickets find_tickets(inquiry *in) {
  tickets all = {0};
  // Split barriers can order a reset against the trace, and what is not modelled may be one.
  for (size_t i = 0; i < in->tr->events.count && !in->tr->slice->has_split_barriers &&
                     !in->tr->slice->has_unmodelled && !in->tr->has_lost_write;
       i++) {
    const event *e = &in->tr->events.items[i];
    if (!e->result || !e->offset || !in->tr->checked[e->region] || !only_adds(in, e) ||
        in->tr->lessons->racy[e->inst])
      continue;
    ticket counter = {.e = e, .is_natural = true, .limit = UNLIMITED};
    find_limit(in, &counter);
    bool holds = sorts_writes(in, &counter);
    counter.is_natural = holds;
    if (holds || sorts_writes(in, &counter)) SMEM_PUSH(in->t->arena, all, counter);
  }
  return all;
}

// The condition under which no reset lies between the two additions.
static term *in_one_run(inquiry *in, const ticket *a, const ticket *b, const viewpoint *view) {
  term *same = in->t->truth;
  for (size_t i = 0; i < a->resets.count; i++) {
    const event *reset = a->resets.items[i];
    if ((reset < a->e) != (reset < b->e)) return in->t->falsity;
    for (const frame *f = reset->frame; f; f = f->parent) {
      bool has_a = encloses(f, a->e->frame), has_b = encloses(f, b->e->frame);
      if (has_a != has_b || (has_a && !f->synchronises)) return in->t->falsity;
      if (has_a)
        same =
            term_and(in->t, same, term_eq(in->t, f->counter, seen_from(in->tr, view, f->counter)));
    }
  }
  return same;
}

static bool is_slot(term *x, void *result) { return x->symbol == ((term *)result)->symbol; }

// The thread whose slot the access uses: its own, or one that a shuffle brought.
static bool draws(const inquiry *in, const event *access, const ticket *counter,
                  viewpoint *drawer) {
  term *result = counter->e->result;
  if (!encloses(counter->e->frame, access->frame) || !(access->offset->symbols & result->symbols))
    return false;
  term *slot = term_find(in->t, access->offset, is_slot, result);
  if (!slot) return false;
  *drawer = (viewpoint){.count = 3};
  for (int axis = 0; axis < 3; axis++)
    drawer->bindings[axis] = (binding){in->tr->thread[axis], slot->args[slot->count - 3 + axis]};
  return true;
}

// An addition, as the thread at `drawer` makes it for the access at `view`.
typedef struct {
  const ticket *counter;
  term *happens, *in_range, *offset, *slot, *amount, *thread[3];
} drawing;

static drawing drawing_of(const inquiry *in, const ticket *counter, const viewpoint *drawer,
                          const viewpoint *view) {
  const event *e = counter->e;
  drawing d = {counter,
               e->guard,
               is_in_range(in, counter),
               e->offset,
               e->result,
               e->stored,
               {in->tr->thread[0], in->tr->thread[1], in->tr->thread[2]}};
  term **parts[] = {&d.happens, &d.in_range,  &d.offset,    &d.slot,
                    &d.amount,  &d.thread[0], &d.thread[1], &d.thread[2]};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    *parts[i] = seen_from(in->tr, view, seen_from(in->tr, drawer, *parts[i]));
  return d;
}

static term *slots_differ(inquiry *in, const drawing *a, const drawing *b, const viewpoint *view) {
  terms *t = in->t;
  const event *x = a->counter->e, *y = b->counter->e;
  if (x->region != y->region || x->size != y->size) return t->truth;
  term *are_two = x == y ? t->falsity : t->truth;
  for (int axis = 0; axis < 3; axis++)
    are_two = term_or(t, are_two, term_ne(t, a->thread[axis], b->thread[axis]));
  for (const frame *f = x->frame; f && x == y; f = f->parent)
    are_two = term_or(t, are_two, term_ne(t, f->counter, seen_from(in->tr, view, f->counter)));
  term *both = term_and(t, term_and(t, a->happens, b->happens), term_eq(t, a->offset, b->offset));
  both = term_and(t, term_and(t, both, are_two), in_one_run(in, a->counter, b->counter, view));
  return term_if(t, both,
                 term_or(t, term_le(t, term_add(t, a->slot, a->amount), b->slot),
                         term_le(t, term_add(t, b->slot, b->amount), a->slot)));
}

void tell_of_tickets(inquiry *in, const tickets *all, const event *first, const event *second,
                     const viewpoint *view) {
  const ticket *end = all->items + all->count;
  viewpoint drawer;
  for (const ticket *a = all->items; a < end; a++) {
    if (draws(in, second, a, &drawer)) inquiry_given(in, drawing_of(in, a, &drawer, view).in_range);
    if (!draws(in, first, a, &drawer)) continue;
    drawing one = drawing_of(in, a, &drawer, NULL);
    inquiry_given(in, one.in_range);
    for (const ticket *b = all->items; b < end; b++) {
      if (!draws(in, second, b, &drawer)) continue;
      drawing other = drawing_of(in, b, &drawer, view);
      inquiry_given(in, slots_differ(in, &one, &other, view));
    }
  }
}
