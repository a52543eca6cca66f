// Nothing is used after its release, and two objects may share their bytes only if a block barrier
// lies between every use of the released one and every use of the other.
#include "proof/lifetimes.h"

#include "proof/spans.h"

static bool uses(const event *e, smem_id region) {
  return e->kind == EVENT_ACCESS && e->offset && e->region == region;
}

// A release of dynamic memory, where nothing takes the bytes over, concerns only its own.
static bool never_follows(inquiry *in, const event *first, const event *second) {
  bool in_part = first->kind == EVENT_RELEASE && in->tr->kernel->objects[first->region].dynamic;
  ordering o = {.first = first, .second = second};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view = second_view(in, &o, true);
    both_happen(in, &o, &view);
    if (in_part)
      ranges_meet(in, &(span){.e = first, .offset = first->offset, .size = first->size},
                  &(span){.e = second, .offset = second->offset, .size = second->size}, &view);
    if (!inquiry_excluded(in)) return false;
  }
  return true;
}

static bool barrier_between(inquiry *in, barrier_index *index, const event *first,
                            const event *second) {
  if (horizon_of(index, first) < index_of(in->tr, second) && !shared_frame(first, second))
    return true;
  ordering o = {.first = first, .second = second};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view;
    if (happen_unordered(index, &o, &view, true) && !inquiry_excluded(in)) return false;
  }
  return never_follows(in, second, first);
}

static bool ends_before(inquiry *in, barrier_index *index, const event *release,
                        smem_id successor) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  for (const event *later = events; later < end; later++) {
    if (!uses(later, successor)) continue;
    if (later < release) return false;
    for (const event *earlier = events; earlier < end; earlier++) {
      terms_spend(in->t, 1);
      if (!uses(earlier, release->region)) continue;
      // Inside a loop without barriers the two would alternate.
      bool alternate = earlier->frame && earlier->frame->end > index_of(in->tr, later) &&
                       !shared_frame(earlier, later);
      if (earlier > later || alternate || !barrier_between(in, index, earlier, later)) return false;
    }
  }
  return true;
}

static bool can_move(const trace *tr, smem_id object) {
  return tr->checked[object] && !tr->kernel->objects[object].dynamic;
}

static bool is_invalidated(const trace *tr, const event *setup) {
  for (const event *e = setup + 1; e < tr->events.items + tr->events.count; e++)
    if (uses(e, setup->region) && tr->kernel->insts[e->inst].flags & SMEM_INVALIDATES &&
        !setup->frame && !e->frame && e->guard == setup->guard && e->offset == setup->offset)
      return true;
  return false;
}

// PTX leaves any other use of an mbarrier's bytes undefined until it is invalidated. That is sure
// where the same thread does so later, under the same condition and at the same address.
static bool holds_valid_mbarrier(const inquiry *in, smem_id object) {
  const trace *tr = in->tr;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (!uses(e, object) || tr->kernel->insts[e->inst].op != SMEM_OP_MBARRIER_INIT) continue;
    terms_spend(in->t, tr->events.count);
    if (!is_invalidated(tr, e)) return true;
  }
  return false;
}

static bool is_made_by_copies(const smem_inst *inst) {
  return inst->op == SMEM_OP_MBARRIER_ARRIVE &&
         (inst->imm == SMEM_ARRIVE_AFTER_COPIES || inst->imm == SMEM_ARRIVE_AFTER_COPIES_COUNTED);
}

// No barrier ends such a use, so accepting it must not give the bytes away.
static bool has_late_arrival(const trace *tr, const suspects *accepted) {
  for (const suspect *s = accepted->items; s < accepted->items + accepted->count; s++)
    if (s->tag == SMEM_TAG_RELEASED && is_made_by_copies(&tr->kernel->insts[s->at.inst]))
      return true;
  return false;
}

bool *find_disjoint_lives(smem_arena *arena, inquiry *in, barrier_index *index,
                          const suspects *accepted) {
  const trace *tr = in->tr;
  smem_id count = tr->kernel->object_count;
  if (has_late_arrival(tr, accepted) || tr->slice->has_detached) return NULL;
  bool *may_share = NULL;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    smem_id a = e->region;
    if (e->kind != EVENT_RELEASE || !can_move(tr, a) || holds_valid_mbarrier(in, a)) continue;
    for (smem_id b = 0; b < count; b++) {
      if (b == a || !can_move(tr, b) || !ends_before(in, index, e, b)) continue;
      if (!may_share) may_share = SMEM_NEW(arena, bool, (size_t)count *count);
      may_share[a * count + b] = may_share[b * count + a] = true;
    }
  }
  return may_share;
}

// Its thread's place in the program does not tell that such a use is over. A peer's may even begin
// after the release.
static bool may_end_later(const inquiry *in, const pipeline *signals, const event *e) {
  return has_own_order(in->tr->kernel, e) && e->guard != in->t->falsity &&
         (e->block || e->blocks || !is_complete(signals) || signals->outlives[e->inst]);
}

void prove_lifetimes(inquiry *in, const pipeline *signals, ledger *l) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  for (const event *release = events; release < end && !may_stop(l); release++) {
    if (!owes(l, release, OWES_LAST_USE)) continue;
    for (const event *e = events; e < end && !may_stop(l); e++) {
      if (!uses(e, release->region) ||
          (never_follows(in, release, e) && !may_end_later(in, signals, e)))
        continue;
      suspect s = describe_suspect(in, SMEM_TAG_RELEASED, e, release);
      leave_open(l, release, OWES_LAST_USE, &s);
    }
    if (owes(l, release, OWES_LAST_USE)) discharge(l, release, OWES_LAST_USE, RULE_USES_ARE_OVER);
  }
}
