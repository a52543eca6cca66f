// What split barriers order; split.h says why. Only the arrivals and waits of nearby iterations are
// put into a question, which can lose a proof but never make a false one.
#include "order/split.h"

enum { MAX_MOMENTS = 40 };

// One execution of an arrival or a wait, in terms of the thread and iterations of another event.
typedef struct {
  const signal *signal;
  term *happens, *key, *phase;
} moment;

typedef struct {
  split *s;
  const event *from;
  bool later; // arrivals after it, or else waits before it
  const signal *signal;
  bool same_iteration;
  unsigned count;
  moment items[MAX_MOMENTS];
} moments;

static void add_moment(moments *m, const viewpoint *view, term *condition, const event *x) {
  const trace *tr = m->s->tr;
  term *happens = term_and(tr->t, condition, seen_from(tr, view, x->guard));
  happens = residual(tr->t, term_assuming(tr->t, happens, m->from->guard), m->from->guard);
  if (happens == tr->t->falsity || m->count == MAX_MOMENTS) return;
  m->items[m->count++] = (moment){m->signal, happens, seen_from(tr, view, x->key),
                                  seen_from(tr, view, m->signal->phase)};
}

// Any lane of a warp may be the one that makes a matrix access.
static bool covers_access(const moments *m) {
  return !m->from->by_any_lane || m->signal->by_whole_warps;
}

// The nearest event of these kinds between the access and the arrival, in the arrival's iteration.
static const event *lies_between(const moments *m, event_kind kind, event_kind or_kind) {
  const event *x = m->signal->e, *stop = m->s->tr->events.items;
  if (x->frame) stop += x->frame->first;
  if (m->same_iteration && m->from > stop) stop = m->from;
  for (const event *e = x; e-- > stop;)
    if (e->frame == x->frame && (e->kind == kind || e->kind == or_kind) &&
        (e->kind != EVENT_HOLD || e->key == x->key))
      return e;
  return NULL;
}

// The first thread of a warp or a block can arrive for the others, after a barrier with them.
static void add_deputy(moments *m, const viewpoint *view, term *exists) {
  split *s = m->s;
  const trace *tr = s->tr;
  const event *meeting = lies_between(m, EVENT_BARRIER, EVENT_WARP_BARRIER);
  bool in_warp = meeting && meeting->kind == EVENT_WARP_BARRIER;
  if (!meeting || meeting->is_unpaired || term_implies(meeting->guard, m->signal->e->guard) ||
      (in_warp && (meeting->mask->lo != UINT32_MAX || tr->rank != tr->thread[0] ||
                   !warp_barriers_meet(s->index))) ||
      !covers_all_lanes(s->index, m->from, meeting))
    return;
  viewpoint deputy = *view;
  for (int axis = 0; axis < 3; axis++)
    deputy.bindings[deputy.count++] =
        (binding){tr->thread[axis], term_times(s->t, tr->warp, in_warp && axis == 0 ? 32 : 0)};
  term *meet =
      term_and(s->t, seen_from(tr, view, meeting->guard), seen_from(tr, &deputy, meeting->guard));
  add_moment(
      m, &deputy,
      term_and(s->t, term_and(s->t, exists, meet), has_landed(s->tr, m->from, view, meeting)),
      m->signal->e);
}

// An arrival publishes a copy that has landed, or for which the phase is held open. One that the
// copies themselves make publishes nothing else.
static void add_arrival(moments *m, const viewpoint *view, term *exists) {
  terms *t = m->s->t;
  const event *x = m->signal->e,
              *hold = m->from->group ? lies_between(m, EVENT_HOLD, EVENT_HOLD) : NULL;
  const smem_inst *inst = &m->s->tr->kernel->insts[x->inst];
  if (inst->op == SMEM_OP_MBARRIER_ARRIVE && inst->imm == SMEM_ARRIVE_AFTER_COPIES_COUNTED) {
    if (m->from->group) add_moment(m, view, exists, x);
    return;
  }
  term *publishes =
      hold ? seen_from(m->s->tr, view, hold->guard) : has_landed(m->s->tr, m->from, view, x);
  if (covers_access(m)) add_moment(m, view, term_and(t, exists, publishes), x);
  add_deputy(m, view, exists);
}

// Of the loops below `bound`, the first iterations count for an arrival and the last for a wait.
static void descend(moments *m, const frame *bound, const viewpoint *view, term *exists) {
  terms *t = m->s->t;
  const frame *f = m->signal->e->frame;
  if (exists == t->falsity) return;
  if (f == bound) {
    if (m->later)
      add_arrival(m, view, exists);
    else if (covers_access(m))
      add_moment(m, view, exists, m->signal->e);
    return;
  }
  while (f->parent != bound) f = f->parent;
  for (unsigned away = 0; away <= m->s->reach && m->count < MAX_MOMENTS; away++) {
    viewpoint inner = *view;
    term *iteration = m->later ? term_constant(t, away)
                               : term_plus(t, seen_from(m->s->tr, view, f->last), -(wide)away);
    view_iteration(&inner, f, iteration);
    descend(m, f, &inner, term_and(t, exists, is_iteration(t, f, iteration)));
  }
}

static void find_moments(moments *m, const signal *x) {
  terms *t = m->s->t;
  SMEM_ASSERT(t->arena, x->phase);
  const frame *top = shared_frame(m->from, x->e);
  m->signal = x;
  m->same_iteration = true;
  if (m->later ? x->e > m->from : x->e < m->from) descend(m, top, &(viewpoint){0}, t->truth);
  m->same_iteration = false;
  for (const frame *f = top; f; f = f->parent)
    for (wide away = 1; away <= (f == top ? m->s->reach : 1); away++) {
      viewpoint view = {0};
      term *iteration = term_plus(t, f->counter, m->later ? away : -away);
      view_iteration(&view, f, iteration);
      descend(m, f, &view, is_iteration(t, f, iteration));
    }
}

// The nearest in the trace come first, since they are the likeliest to matter.
static moments *moments_near(split *s, const event *e, bool later) {
  const signal *all = s->signals.items;
  size_t count = s->signals.count, start = 0;
  moments *m = SMEM_NEW(s->t->arena, moments, 1);
  *m = (moments){.s = s, .from = e, .later = later};
  while (start < count && all[start].e < e) start++;
  for (size_t i = 0; i < count && m->count < MAX_MOMENTS; i++) {
    const signal *x = &all[(later ? start + i : start + count - 1 - i) % count];
    if (x->phase && x->e->kind == (later ? EVENT_ARRIVAL : EVENT_AWAIT)) find_moments(m, x);
  }
  return m;
}

static void deny_waits(inquiry *in, const moments *waits, const viewpoint *view, term *condition,
                       term *key, term *phase) {
  const trace *tr = in->tr;
  terms *t = tr->t;
  for (const moment *w = waits->items; w < waits->items + waits->count; w++) {
    term *sees = term_and(t, condition, term_eq(t, seen_from(tr, view, w->key), key));
    if (sees == t->falsity) continue;
    sees = term_and(t, sees, term_le(t, phase, seen_from(tr, view, w->phase)));
    inquiry_goal(in, term_not(t, term_and(t, sees, seen_from(tr, view, w->happens))));
  }
}

static bool takes_part(const split *s, barrier_set barriers, unsigned rank) {
  for (; barriers; barriers &= barriers - 1)
    if (!s->barriers.items[__builtin_ctzll(barriers)].takes_part[rank]) return false;
  return true;
}

// The wait saw an arrival of that thread. Whichever it was, the thread had seen the phase by then.
static bool is_told_by(split *s, const inquiry *base, const moment *w, unsigned rank, term *key,
                       term *phase) {
  terms *t = s->t;
  if (!takes_part(s, w->signal->barriers, rank)) return false;
  for (const signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++) {
    if (x->e->kind != EVENT_ARRIVAL || !(x->barriers & w->signal->barriers)) continue;
    viewpoint view = thread_of_rank(s->tr, rank);
    for (const frame *f = x->e->frame; f; f = f->parent)
      view_iteration(&view, f, term_variable(t, 0, f->counter->hi, USES_COUNTER));
    if (seen_from(s->tr, &view, x->e->guard) == t->falsity) continue;
    inquiry in = inquiry_copy(base);
    inquiry_given(&in, w->happens);
    inquiry_happens(&in, x->e, &view);
    inquiry_goal(&in, term_eq(t, seen_from(s->tr, &view, x->e->key), w->key));
    inquiry_goal(&in, term_eq(t, seen_from(s->tr, &view, x->phase), w->phase));
    deny_waits(&in, moments_near(s, x->e, false), &view, t->truth, key, phase);
    if (!inquiry_refuted(&in, EFFORT_NORMAL, NULL)) return false;
  }
  return true;
}

// Denies the waits through which the thread would have heard of the phase from another.
static void deny_hearsay(split *s, inquiry *in, const moments *waits, const viewpoint *view,
                         term *condition, term *key, term *phase) {
  for (unsigned i = 0; i < waits->count; i++) {
    moment w = waits->items[i];
    w.key = seen_from(s->tr, view, w.key);
    w.phase = seen_from(s->tr, view, w.phase);
    w.happens = term_and(s->t, term_and(s->t, condition, seen_from(s->tr, view, w.happens)),
                         term_at_least(s->t, w.phase, 0));
    bool told = false;
    for (const signal *x = s->signals.items; x < s->signals.items + s->signals.count && !told; x++)
      told = x->first_thread != SMEM_NONE && x->barriers & w.signal->barriers &&
             is_told_by(s, in, &w, x->first_thread, key, phase);
    if (told) inquiry_goal(in, term_not(s->t, w.happens));
  }
}

bool refuted_unless_seen(split *s, const inquiry *base, const event *e, term *key, term *phase) {
  const moments *waits = moments_near(s, e, false);
  inquiry in = inquiry_copy(base);
  deny_waits(&in, waits, NULL, s->t->truth, key, phase);
  if (inquiry_refuted(&in, EFFORT_NORMAL, NULL)) return true;
  deny_hearsay(s, &in, waits, NULL, s->t->truth, key, phase);
  return inquiry_refuted(&in, EFFORT_NORMAL, NULL);
}

static void deny_order(split *s, inquiry *in, const event *const events[2],
                       const viewpoint *const views[2], bool by_hearsay) {
  const moments *arrivals = moments_near(s, events[0], true);
  const moments *waits = moments_near(s, events[1], false);
  for (unsigned i = 0; i < arrivals->count && !(by_hearsay && i); i++) {
    const moment *x = &arrivals->items[i];
    term *happens = seen_from(s->tr, views[0], x->happens);
    term *key = seen_from(s->tr, views[0], x->key), *phase = seen_from(s->tr, views[0], x->phase);
    if (by_hearsay)
      deny_hearsay(s, in, waits, views[1], happens, key, phase);
    else
      deny_waits(in, waits, views[1], happens, key, phase);
  }
}

// The arrival whose phase cannot be complete before x is. For a hold, that is its thread's next.
static const signal *arrival_after(const split *s, const signal *x) {
  for (const signal *y = x; y < s->signals.items + s->signals.count; y++)
    if (y->e->kind == EVENT_ARRIVAL && y->e->key == x->e->key &&
        encloses(y->e->frame, x->e->frame) && term_implies(x->e->guard, y->e->guard))
      return y;
  return NULL;
}

static bool certainly_sees(const split *s, const signal *wait, const signal *arrival) {
  if (wait->e->kind != EVENT_AWAIT || !wait->phase || wait->e->key != arrival->e->key ||
      !encloses(wait->e->frame, arrival->e->frame) ||
      !term_implies(arrival->e->guard, wait->e->guard))
    return false;
  inquiry in = {0};
  inquiry_start(&in, s->tr);
  inquiry_goal(&in, term_lt(s->t, wait->phase, arrival->phase));
  inquiry_happens(&in, arrival->e, NULL);
  inquiry_happens(&in, wait->e, NULL);
  return inquiry_refuted(&in, EFFORT_NORMAL, NULL);
}

bool is_awaited_before(const split *s, const event *access, const event *later) {
  const signal *x = s->signals.items, *end = x + s->signals.count;
  while (x < end && x->e < access) x++;
  const signal *arrival = x < end && x->e->inst == access->inst ? arrival_after(s, x) : NULL;
  for (const signal *wait = arrival; wait && wait < end && wait->e < later; wait++)
    if (certainly_sees(s, wait, arrival)) return true;
  return false;
}

bool is_handed_over(split *s, const event *first, const event *second, const viewpoint *view) {
  inquiry in = inquiry_copy(s->in);
  if (inquiry_refuted(&in, EFFORT_QUICK, NULL)) return true;
  for (int by_hearsay = 0; by_hearsay < 2; by_hearsay++)
    for (int backwards = 0; backwards < 2; backwards++) {
      const event *events[] = {first, second, first};
      const viewpoint *views[] = {NULL, view, NULL};
      deny_order(s, &in, events + backwards, views + backwards, by_hearsay);
      if (inquiry_refuted(&in, EFFORT_NORMAL, NULL)) return true;
    }
  return false;
}
