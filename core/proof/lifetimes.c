// Nothing is used after its release, and two objects may share their bytes only if a block barrier
// lies between every use of the released one and every use of the other.
#include "proof/spans.h"

static bool uses(const event *e, smem_id region) {
  return e->kind == EVENT_ACCESS && e->offset && e->region == region;
}

// A release of dynamic memory, where nothing takes the bytes over, concerns only its own.
static bool never_follows(prover *p, const event *first, const event *second) {
  bool in_part = first->kind == EVENT_RELEASE && p->tr->kernel->objects[first->region].dynamic;
  ordering o = {.first = first, .second = second};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view = second_view(p, &o, true);
    both_happen(p, &o, &view);
    if (in_part)
      ranges_meet(p, &(span){.e = first, .offset = first->offset, .size = first->size},
                  &(span){.e = second, .offset = second->offset, .size = second->size}, &view);
    if (!refuted(p)) return false;
  }
  return true;
}

static bool barrier_between(prover *p, const event *first, const event *second) {
  if (horizon_of(p, first) < index_of(p, second) && !shared_frame(first, second)) return true;
  ordering o = {.first = first, .second = second};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view;
    if (happen_unordered(p, &o, &view, true) && !refuted(p)) return false;
  }
  return never_follows(p, second, first);
}

static bool ends_before(prover *p, const event *release, smem_id successor) {
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  for (const event *later = events; later < end; later++) {
    if (!uses(later, successor)) continue;
    if (later < release) return false;
    for (const event *earlier = events; earlier < end; earlier++) {
      terms_spend(p->t, 1);
      if (!uses(earlier, release->region)) continue;
      // Inside a loop without barriers the two would alternate.
      bool alternate = earlier->frame && earlier->frame->end > index_of(p, later) &&
                       !shared_frame(earlier, later);
      if (earlier > later || alternate || !barrier_between(p, earlier, later)) return false;
    }
  }
  return true;
}

static bool can_move(const prover *p, smem_id object) {
  return p->task->enforces && p->tr->checked[object] && !p->tr->kernel->objects[object].dynamic;
}

static void find_successors(prover *p, const event *release) {
  smem_id count = p->tr->kernel->object_count, a = release->region;
  bool **may_share = &p->outcome->may_share;
  for (smem_id b = 0; b < count && can_move(p, a); b++) {
    if (b == a || !can_move(p, b) || !ends_before(p, release, b)) continue;
    if (!*may_share) *may_share = SMEM_NEW(p->task->arena, bool, (size_t)count *count);
    (*may_share)[a * count + b] = (*may_share)[b * count + a] = true;
  }
}

void prove_lifetimes(prover *p) {
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  for (const event *release = events; release < end && !may_stop(p); release++) {
    if (release->kind != EVENT_RELEASE || !p->tr->checked[release->region]) continue;
    for (const event *e = events; e < end && !may_stop(p); e++)
      if (uses(e, release->region) && !never_follows(p, release, e))
        add_suspect(p, describe_suspect(p, SMEM_TAG_RELEASED, e, release));
    find_successors(p, release);
  }
}
