// Which split barriers a kernel has, which threads arrive on each, and that each expects just
// those.
#include "order/split.h"

#include "order/agreement.h"
#include "order/pairing.h"

enum { MBARRIER_BYTES = 8, NAMED_BARRIERS = 16, MAX_KEYS_TRIED = 256 };

static bool is_named(const split *s, const event *e) {
  return s->tr->kernel->insts[e->inst].op == SMEM_OP_NAMED_BARRIER;
}

static bool can_happen_with(split *s, const event *e, term *formula) {
  inquiry_start(s->in, s->tr);
  inquiry_goal(s->in, formula);
  inquiry_happens(s->in, e, NULL);
  return !inquiry_refuted(s->in, EFFORT_NORMAL, NULL);
}

static term *is_on(const split *s, term *key, const split_barrier *b) {
  return term_eq(s->t, key, term_constant(s->t, b->key));
}

static bool has_block_barrier(const split *s) {
  for (size_t i = 0; i < s->tr->events.count; i++)
    if (s->tr->kernel->insts[s->tr->events.items[i].inst].op == SMEM_OP_BARRIER) return true;
  return false;
}

static bool add_barrier(split *s, signal *x, wide key) {
  size_t at = 0;
  while (at < s->barriers.count && s->barriers.items[at].key != key) at++;
  if (at == MAX_SPLIT_BARRIERS) return false;
  if (at == s->barriers.count) SMEM_PUSH(s->t->arena, s->barriers, (split_barrier){.key = key});
  x->barriers |= (barrier_set)1 << at;
  return true;
}

static bool find_keys(split *s, signal *x) {
  terms *t = s->t;
  term *key = x->e->key;
  if (is_counted_barrier(s->tr->slice, x->e->inst)) return add_barrier(s, x, 0);
  bool named = is_named(s, x->e);
  // Number 0 is also that of __syncthreads, with which it would mix.
  wide step = named ? 1 : MBARRIER_BYTES, lo = named ? has_block_barrier(s) : key->lo;
  wide hi = named ? NAMED_BARRIERS - 1 : key->hi;
  if (!named) term_range_given(t, key, x->e->guard, &lo, &hi);
  lo = wide_ceil(lo, step) * step;
  term *is_valid =
      term_and(t, term_between(t, key, lo, hi), term_at_most(t, term_mod_by(t, key, step), 0));
  if (hi - lo > step * MAX_KEYS_TRIED || can_happen_with(s, x->e, term_not(t, is_valid)))
    return false;
  for (wide one = lo; one <= hi; one += step)
    if (can_happen_with(s, x->e, term_eq(t, key, term_constant(t, one))) && !add_barrier(s, x, one))
      return false;
  return true;
}

const event *find_barriers(split *s) {
  for (signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++)
    if (!find_keys(s, x)) return x->e;
  return NULL;
}

viewpoint thread_of_rank(const trace *tr, unsigned rank) {
  viewpoint view = {.count = 3};
  for (int axis = 0; axis < 3; rank /= (unsigned)tr->block[axis++]->hi)
    view.bindings[axis] =
        (binding){tr->thread[axis], term_constant(tr->t, rank % tr->block[axis]->hi)};
  return view;
}

// Ranks number the threads of the largest block, and mean warps only if its rows are all there are.
static bool has_known_ranks(const trace *tr) {
  return block_limit(tr) <= SMEM_MAX_THREADS &&
         (tr->rank == tr->thread[0] ||
          (term_is_constant(tr->block[0]) && term_is_constant(tr->block[1])));
}

// Taking a thread for a member that is none only makes the count too high.
static void find_members(split *s, signal *x) {
  for (unsigned rank = 0; rank < block_limit(s->tr); rank++) {
    viewpoint view = thread_of_rank(s->tr, rank);
    if (seen_from(s->tr, &view, x->e->guard) == s->t->falsity) continue;
    if (x->first_thread == SMEM_NONE) x->first_thread = rank;
    term *key = seen_from(s->tr, &view, x->e->key);
    for (barrier_set rest = x->barriers; rest; rest &= rest - 1) {
      split_barrier *b = &s->barriers.items[__builtin_ctzll(rest)];
      b->takes_part[rank] = b->takes_part[rank] || is_on(s, key, b) != s->t->falsity;
    }
  }
}

// A named barrier counts whole warps.
static wide member_count(const split_barrier *b, unsigned unit) {
  wide count = 0;
  for (unsigned first = 0; first < SMEM_MAX_THREADS; first += unit) {
    bool any = false;
    for (unsigned rank = first; rank < first + unit; rank++) any |= b->takes_part[rank];
    count += any ? unit : 0;
  }
  return count;
}

// The event gives the barrier its count. That is the number of members, or that of all threads.
static bool expects_members(split *s, split_barrier *b, const event *e) {
  terms *t = s->t;
  const trace *tr = s->tr;
  const smem_inst *insts = tr->kernel->insts;
  unsigned unit = is_named(s, e) ? SMEM_WARP_SIZE : 1;
  term *here = is_on(s, e->key, b), *members = term_constant(t, member_count(b, unit));
  bool is_exact = has_known_ranks(tr) &&
                  !can_happen_with(s, e, term_and(t, here, term_ne(t, e->expected, members)));
  // Without a written count, a named barrier does not wait for threads that have left.
  bool waits_for_all = unit == 1 || insts[e->inst].imm < 2;
  if (!is_exact || !waits_for_all) *b = (split_barrier){.key = b->key};
  if (is_exact) return true;
  term *threads = term_mul(t, term_mul(t, tr->block[0], tr->block[1]), tr->block[2]);
  threads = term_times(t, term_div_by(t, term_plus(t, threads, unit - 1), unit), unit);
  bool all_may_arrive = !has_known_ranks(tr) || members->lo >= block_limit(tr) || !waits_for_all;
  return all_may_arrive &&
         !can_happen_with(s, e, term_and(t, here, term_ne(t, e->expected, threads)));
}

static bool certainly_sets_up(split *s, const event *setup, const split_barrier *b,
                              const event *use) {
  const trace *tr = s->tr;
  unsigned iterations = setup->frame ? MAX_SPLIT_BARRIERS : 1;
  for (unsigned i = 0; i < iterations && (!setup->frame || i <= setup->frame->counter->hi); i++)
    for (unsigned x = 0; x < tr->block[0]->lo; x++) {
      viewpoint view = thread_of_rank(tr, x);
      if (setup->frame) view_iteration(&view, setup->frame, term_constant(s->t, i));
      term *sets = seen_from(tr, &view, term_and(s->t, setup->guard, is_on(s, setup->key, b)));
      if (depth_of(setup->frame) <= 1 && residual(s->t, sets, use->guard) == s->t->truth)
        return true;
    }
  return false;
}

static bool is_complete_before(const split *s, const event *e, const event *later) {
  const frame *outermost = e->frame;
  while (outermost && outermost->parent) outermost = outermost->parent;
  size_t horizon = horizon_of(s->index, e);
  return horizon <= index_of(s->tr, later) && !(outermost && horizon < outermost->end);
}

// Using an mbarrier after it is invalidated is undefined, so that is not counted as a write.
static bool may_overwrite(split *s, const event *e, const split_barrier *b) {
  const smem_inst *inst = &s->tr->kernel->insts[e->inst];
  if (e->kind != EVENT_ACCESS || !e->offset || !e->writes ||
      smem_op_is(inst->op, SMEM_KIND_MBARRIER) || inst->flags & SMEM_INVALIDATES)
    return false;
  wide start = b->key - mbarrier_keys(e->region);
  term *meets = term_and(s->t, term_at_most(s->t, e->offset, start + MBARRIER_BYTES - 1),
                         term_at_least(s->t, term_add(s->t, e->offset, e->size), start + 1));
  return start >= 0 && start < MAX_DYNAMIC_BYTES &&
         can_happen_with(s, e, term_and(s->t, meets, plausibly_inside(s->tr, e)));
}

// It is initialised once and for all, before a block barrier that comes before its first use.
static const event *prove_setup(split *s, size_t index, const event *first_use) {
  split_barrier *b = &s->barriers.items[index];
  const event *events = s->tr->events.items, *end = events + s->tr->events.count;
  SMEM_LIST(const event *) setups = {0};
  for (const event *e = events; e < end; e++) {
    if (e->kind != EVENT_SETUP || !can_happen_with(s, e, is_on(s, e->key, b))) continue;
    if (!is_complete_before(s, e, first_use) || !expects_members(s, b, e)) return e;
    SMEM_PUSH(s->t->arena, setups, e);
  }
  for (const signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++) {
    bool is_set = !(x->barriers >> index & 1);
    for (size_t i = 0; i < setups.count && !is_set; i++)
      is_set = certainly_sets_up(s, setups.items[i], b, x->e);
    if (!is_set) return x->e;
  }
  for (const event *e = events; e < end; e++)
    if (may_overwrite(s, e, b) && !is_complete_before(s, e, setups.items[0])) return e;
  return NULL;
}

static const event *prove_count(split *s, size_t index) {
  split_barrier *b = &s->barriers.items[index];
  const split_barrier found = *b;
  for (const signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++) {
    if (!(x->barriers >> index & 1)) continue;
    // It waits for each thread that has not left, whatever instruction that thread is at.
    if (is_counted_barrier(s->tr->slice, x->e->inst)) {
      *b = (split_barrier){.key = b->key};
      return barrier_out_of_step(s->in);
    }
    if (!is_named(s, x->e)) return prove_setup(s, index, x->e);
    split_barrier one = found;
    if (x->e->kind != EVENT_ARRIVAL) continue;
    if (!expects_members(s, &one, x->e) || !warp_agrees_on(s->in, x->e)) return x->e;
    if (member_count(&one, 1) == 0) *b = one;
  }
  return NULL;
}

const event *prove_counts(split *s) {
  for (signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++)
    if (x->e->kind == EVENT_ARRIVAL && has_known_ranks(s->tr)) find_members(s, x);
  const event *failed = NULL;
  for (size_t i = 0; i < s->barriers.count && !failed; i++) failed = prove_count(s, i);
  return failed;
}
