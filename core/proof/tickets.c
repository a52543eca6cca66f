// Slots from an atomic counter. While a counter only grows, two additions to it return numbers that
// lie at least the earlier one's amount apart. That takes for granted that it stays below 2^31.
//
// A plain store resets the counter. If it may race with an addition, that is `racy` and hands out
// no slots. So it is ordered with each, and two additions share a run of the counter unless a store
// lies between them.
//
// One lane may draw for an active group, and shuffle the result to the others. Two lanes then have
// two draws, or they have one draw and one mask, in which their ranks differ.
#include "proof/tickets.h"

#include "proof/active_groups.h"

#define UNLIMITED wide_power(31)

typedef struct ticket {
  const event *e;
  const event *shuffle; // that gives the result to an active group, or null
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

// Of the result of `e`, which is the addition or its shuffle.
static term *is_in_range(const inquiry *in, const ticket *counter, const event *e) {
  terms *t = in->t;
  if (!counter->is_natural) return t->truth;
  term *fits = term_at_most(t, term_add(t, e->result, counter->e->stored), counter->limit);
  return term_and(t, term_at_least(t, e->result, 0),
                  counter->limit < UNLIMITED ? term_if(t, e->guard, fits) : t->truth);
}

static bool uses_result(const inquiry *in, const event *access, const event *e) {
  return e && access->offset && encloses(e->frame, access->frame) &&
         term_mentions(in->t, access->offset, e->result->symbol);
}

// The mask names the thread, which its rank does not count.
static term *is_in_group(const inquiry *in, const event *shuffle, term *rank) {
  return rank ? term_if(in->t, shuffle->guard, term_lt(in->t, rank, size_of_group(in, shuffle)))
              : in->t->truth;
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
    inquiry_given(in, seen_from(in->tr, &view, is_in_range(in, counter, e)));
  const event *shuffle = counter->shuffle;
  if (counter->is_natural && uses_result(in, write, shuffle)) {
    term *has_place = is_in_group(in, shuffle, rank_in_group(in, shuffle, write->offset));
    inquiry_given(
        in, seen_from(in->tr, &view, term_and(t, is_in_range(in, counter, shuffle), has_place)));
  }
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

// A group's addition of so much for each lane comes to the same as one by each member. A member may
// have its leader at another such addition, which is then counted in the same way.
static event by_each_member(inquiry *in, const event *add, const event *shuffle) {
  event share = *add;
  share.guard = shuffle->guard;
  term *amount = add->stored;
  if (addend_count(amount) == 1 && addend(amount, 0) == size_of_group(in, shuffle) &&
      constant_part(amount) == 0)
    share.stored = term_constant(in->t, coefficient(amount, 0));
  return share;
}

// `shuffles` has one or null for each event; without it, no group is known to be complete.
static void find_limit(inquiry *in, ticket *counter, const event *const *shuffles) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  wide added = 0;
  for (const event *e = events; e < end; e++) {
    bool adds = only_adds(in, e);
    bool resets = is_constant_store(e) && !(e->offset->uses & USES_GUESS);
    if (e->region != counter->e->region || !(adds || resets)) continue;
    const event *shuffle = shuffles ? shuffles[e - events] : NULL;
    const event write = shuffle ? by_each_member(in, e, shuffle) : *e;
    if (!may_touch(in, counter, &write, false)) continue;
    if (adds)
      added += most_added(in, &write);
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

static bool may_draw(const inquiry *in, const event *e) {
  return e->result && e->offset && in->tr->checked[e->region] && only_adds(in, e) &&
         !in->tr->lessons->racy[e->inst];
}

// For each event, the shuffle that gives its draw to a group. Null if there is none at all.
static const event *const *find_shuffles(inquiry *in) {
  const trace *tr = in->tr;
  const event **shuffles = NULL;
  for (size_t i = 0; i < tr->events.count && tr->slice->trusts_collectives; i++) {
    const event *e = &tr->events.items[i];
    const bool is_word = may_draw(in, e) && e->size == term_constant(in->t, sizeof(int32_t));
    const event *shuffle = is_word ? shuffle_of_result(in, e) : NULL;
    if (!shuffle) continue;
    if (!shuffles) shuffles = SMEM_NEW(in->t->arena, const event *, tr->events.count);
    shuffles[i] = shuffle;
  }
  return shuffles;
}

static tickets find_counters(inquiry *in, const event *const *shuffles) {
  tickets all = {0};
  const bool are_complete = shuffles && groups_are_complete(in);
  for (size_t i = 0; i < in->tr->events.count; i++) {
    const event *e = &in->tr->events.items[i];
    if (!may_draw(in, e)) continue;
    ticket counter = {
        .e = e, .shuffle = shuffles ? shuffles[i] : NULL, .is_natural = true, .limit = UNLIMITED};
    find_limit(in, &counter, are_complete ? shuffles : NULL);
    bool holds = sorts_writes(in, &counter);
    counter.is_natural = holds;
    if (holds || sorts_writes(in, &counter))
      SMEM_PUSH(in->t->arena, all, counter);
    else if (counter.shuffle)
      return find_counters(in, NULL); // or its members would go unchecked by groups_hold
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

static bool are_alike(const ticket *a, const ticket *b) {
  if (a->e->region != b->e->region || a->is_natural != b->is_natural || a->limit != b->limit ||
      a->resets.count != b->resets.count)
    return false;
  for (size_t i = 0; i < a->resets.count; i++)
    if (a->resets.items[i] != b->resets.items[i]) return false;
  return true;
}

static const ticket *shuffled_by(const tickets *all, const event *shuffle) {
  for (const ticket *a = all->items; a < all->items + all->count; a++)
    if (a->shuffle == shuffle) return a;
  return NULL;
}

// That two lanes which meet read the same lane, and that either would have drawn as much from the
// same run of the same counter. So it does not matter which of them leads.
static term *draw_alike(inquiry *in, const tickets *all, const ordering *o, const viewpoint *view) {
  const ticket *a = shuffled_by(all, o->first), *b = shuffled_by(all, o->second);
  if (!a || !b || !are_alike(a, b)) return in->t->falsity;
  term *own[] = {o->first->source, a->e->offset, a->e->stored};
  term *other[] = {o->second->source, b->e->offset, b->e->stored};
  term *alike = in_one_run(in, a, b, view);
  for (size_t i = 0; i < sizeof own / sizeof *own; i++)
    alike = term_and(in->t, alike, term_eq(in->t, own[i], seen_in_group(in, o, view, other[i])));
  return alike;
}

static bool meet_only_alike(inquiry *in, barrier_index *index, const tickets *all,
                            const event *first, const event *second) {
  ordering o = {.first = first, .second = second};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view;
    if (!may_meet(in, index, &o, &view)) continue;
    inquiry_goal(in, term_not(in->t, draw_alike(in, all, &o, &view)));
    if (!inquiry_refuted(in, EFFORT_NORMAL, NULL)) return false;
  }
  return true;
}

// A group's leader may be at any shuffle that no barrier keeps apart from a member's.
static bool groups_hold(inquiry *in, barrier_index *index, const tickets *all) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  for (const ticket *a = all->items; a < all->items + all->count; a++)
    for (const event *e = events; e < end && a->shuffle; e++) {
      terms_spend(in->t, 1);
      if (!is_indexed_shuffle(in->tr, e)) continue;
      if (!meet_only_alike(in, index, all, a->shuffle, e) ||
          (!shuffled_by(all, e) && !meet_only_alike(in, index, all, e, a->shuffle)))
        return false;
    }
  return true;
}

tickets find_tickets(inquiry *in, barrier_index *index) {
  const trace *tr = in->tr;
  // Split barriers can order a reset against the trace, and what is not modelled may be one.
  if (tr->slice->has_split_barriers || tr->slice->has_unmodelled || tr->has_lost_write)
    return (tickets){0};
  tickets all = find_counters(in, find_shuffles(in));
  // The counters' ranges were found with the groups' help, so they fall with them.
  return groups_hold(in, index, &all) ? all : find_counters(in, NULL);
}

static bool is_slot(term *x, void *result) { return x->symbol == ((term *)result)->symbol; }

// An addition, as it is made for the access of one thread.
typedef struct {
  const ticket *counter;
  term *happens, *in_range, *offset, *slot, *amount, *thread[3];
  bool is_of_group; // then `thread` is not the leader, but the member that makes the access
  term *rank;       // of that member, if the access uses it; else null
} drawing;

// The thread whose slot the access uses: its own, or one that a shuffle brought.
static bool find_drawer(const inquiry *in, const event *access, const ticket *counter,
                        viewpoint *drawer) {
  if (!uses_result(in, access, counter->e)) return false;
  term *slot = term_find(in->t, access->offset, is_slot, counter->e->result);
  *drawer = (viewpoint){.count = 3};
  for (int axis = 0; axis < 3; axis++)
    drawer->bindings[axis] = (binding){in->tr->thread[axis], slot->args[slot->count - 3 + axis]};
  return true;
}

// Whether the access, at `view`, uses a slot of the counter. A member of a group stands in for its
// leader, since they draw alike.
static bool draws(const inquiry *in, const event *access, const ticket *counter,
                  const viewpoint *view, drawing *d) {
  const trace *tr = in->tr;
  const bool is_of_group = uses_result(in, access, counter->shuffle);
  viewpoint drawer = {0};
  if (!is_of_group && !find_drawer(in, access, counter, &drawer)) return false;
  const event *e = is_of_group ? counter->shuffle : counter->e;
  *d = (drawing){.counter = counter,
                 .happens = e->guard,
                 .in_range = is_in_range(in, counter, e),
                 .offset = counter->e->offset,
                 .slot = e->result,
                 .amount = counter->e->stored,
                 .thread = {tr->thread[0], tr->thread[1], tr->thread[2]},
                 .is_of_group = is_of_group};
  if (is_of_group) {
    d->rank = rank_in_group(in, e, access->offset);
    d->in_range = term_and(in->t, d->in_range, is_in_group(in, e, d->rank));
  }
  term **parts[] = {&d->happens, &d->in_range,  &d->offset,    &d->slot,     &d->amount,
                    &d->rank,    &d->thread[0], &d->thread[1], &d->thread[2]};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (*parts[i])
      *parts[i] = seen_from(tr, view, seen_from(tr, is_of_group ? NULL : &drawer, *parts[i]));
  return true;
}

static term *drawers_differ(terms *t, const drawing *a, const drawing *b) {
  term *differ = t->falsity;
  for (int axis = 0; axis < 3; axis++)
    differ = term_or(t, differ, term_ne(t, a->thread[axis], b->thread[axis]));
  return differ;
}

// The condition under which the additions are two, where no group hides who has made them.
static term *are_two(inquiry *in, const drawing *a, const drawing *b, const viewpoint *view) {
  terms *t = in->t;
  if (a->counter != b->counter) return t->truth;
  term *two = drawers_differ(t, a, b);
  for (const frame *f = a->counter->e->frame; f; f = f->parent)
    two = term_or(t, two, term_ne(t, f->counter, seen_from(in->tr, view, f->counter)));
  return two;
}

// What holds if they are one. A leader passes each result to one shuffle, so two members that have
// it were there together: they are lanes of one mask, and the higher one's rank counts the lower.
static term *as_one_draw(terms *t, const drawing *a, const drawing *b) {
  term *same = term_eq(t, a->slot, b->slot);
  if (!a->rank || !b->rank) return same;
  return term_and(t, same, term_if(t, drawers_differ(t, a, b), term_ne(t, a->rank, b->rank)));
}

static term *slots_differ(inquiry *in, const drawing *a, const drawing *b, const viewpoint *view) {
  terms *t = in->t;
  const event *x = a->counter->e, *y = b->counter->e;
  if (x->region != y->region || x->size != y->size) return t->truth;
  term *both = term_and(t, term_and(t, a->happens, b->happens), term_eq(t, a->offset, b->offset));
  both = term_and(t, both, in_one_run(in, a->counter, b->counter, view));
  term *apart = term_or(t, term_le(t, term_add(t, a->slot, a->amount), b->slot),
                        term_le(t, term_add(t, b->slot, b->amount), a->slot));
  if (!a->is_of_group && !b->is_of_group)
    return term_if(t, term_and(t, both, are_two(in, a, b, view)), apart);
  const bool may_be_one = a->counter->shuffle && b->counter->shuffle;
  return term_if(t, both, may_be_one ? term_or(t, apart, as_one_draw(t, a, b)) : apart);
}

void tell_of_tickets(inquiry *in, const tickets *all, const event *first, const event *second,
                     const viewpoint *view) {
  const ticket *end = all->items + all->count;
  drawing one, other;
  for (const ticket *a = all->items; a < end; a++) {
    if (draws(in, second, a, view, &other)) inquiry_given(in, other.in_range);
    if (!draws(in, first, a, NULL, &one)) continue;
    inquiry_given(in, one.in_range);
    for (const ticket *b = all->items; b < end; b++)
      if (draws(in, second, b, view, &other))
        inquiry_given(in, slots_differ(in, &one, &other, view));
  }
}
