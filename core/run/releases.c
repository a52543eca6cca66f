#include "run/releases.h"

#include "run/async_copies.h"
#include "run/block_barriers.h"
#include "run/fault_log.h"
#include "run/wait_queues.h"

typedef struct {
  smem_id inst; // SMEM_NONE until a thread releases it
  unsigned thread;
  uint32_t phase, rests;
  int64_t start, end; // the offsets that it ends
} release_state;

typedef struct {
  release_state first;
  lane_set lanes[MAX_WARPS];    // that have made it
  lane_set any_part[MAX_WARPS]; // or have released another part of the object
  fault late_arrival;           // the latest, as it would be reported
  run_time awaited;             // the time of the last copy that it waits for; 0 if there is none
} object_life;

struct releases {
  object_life *objects;
  bool any;
};

struct releases *run_new_releases(smem_arena *arena, const smem_kernel *kernel) {
  struct releases *all = SMEM_NEW(arena, struct releases, 1);
  all->objects = SMEM_NEW(arena, object_life, kernel->object_count);
  return all;
}

void run_reset_releases(interpreter *m) {
  m->releases->any = false;
  for (smem_id i = 0; i < m->kernel->object_count; i++)
    m->releases->objects[i] = (object_life){.first.inst = SMEM_NONE};
}

bool run_any_released(const interpreter *m) { return m->releases->any; }

// Of the parts of dynamic memory that are released, only the first is followed.
void run_release(cursor *c, unsigned lane) {
  interpreter *m = c->m;
  target at;
  run_locate(c, lane, operand(c, 0, lane), c->inst->flags & SMEM_SHARED_SPACE, 0, ACCESS_CLAIM,
             &at);
  if (at.kind != REGION_SHARED || m->blocks > 1) return;
  m->releases->objects[at.object].any_part[c->w->index] |= LANE_BIT(lane);
  release_state made = {c->at->id, thread_of(c->w, lane), run_phase(m), at.rests, 0, INT64_MAX};
  if (m->kernel->objects[at.object].dynamic) {
    made.rests |= operand(c, 1, lane).rests;
    made.start = at.offset;
    if (__builtin_add_overflow(at.offset, signed_operand(c, 1, lane), &made.end)) return;
  }
  release_state *first = &m->releases->objects[at.object].first;
  if (first->inst == SMEM_NONE) *first = made;
  if (first->start != made.start || first->end != made.end) return;
  m->releases->objects[at.object].lanes[c->w->index] |= LANE_BIT(lane);
  m->releases->any = true;
}

static bool ends_any(const release_state *release, int64_t offset, uint64_t bytes) {
  return offset < release->end && offset + (int64_t)bytes > release->start;
}

void run_check_released(cursor *c, unsigned lane, const target *to, access_kind kind) {
  const object_life *life = &c->m->releases->objects[to->object];
  const release_state *release = &life->first;
  if (release->inst == SMEM_NONE || !ends_any(release, to->offset, to->bytes)) return;
  if (!(life->lanes[c->w->index] & LANE_BIT(lane)) && release->phase == run_phase(c->m)) return;
  fault found = run_access_fault(c, lane, to, FAULT_RELEASED, kind);
  found.other = release->inst;
  found.rests |= release->rests;
  run_add_fault(c->m, &found);
}

void run_note_late_arrival(const cursor *c, unsigned lane, const target *at) {
  object_life *life = &c->m->releases->objects[at->object];
  if (!run_latest_copy(c, lane)) return;
  life->awaited = run_latest_copy(c, lane);
  life->late_arrival = run_access_fault(c, lane, at, FAULT_RELEASED, ACCESS_ATOMIC_WRITE);
  life->late_arrival.value = 1;
}

// What a thread learnt before it returned has reached no barrier, so then nothing is certain.
static void check_late_arrival(interpreter *m, const object_life *life) {
  fault found = life->late_arrival;
  if (!life->awaited || !ends_any(&life->first, found.offset, found.bytes) ||
      run_is_known_to_all(m, agent_of(found.thread, true), life->awaited))
    return;
  for (unsigned i = 0; i < m->warp_count; i++)
    if (m->warps[i]->returned) return;
  found.other = life->first.inst;
  found.rests |= life->first.rests;
  run_add_fault(m, &found);
}

// Each thread that began the phase must make the release.
static void check_all_release(interpreter *m, smem_id object, smem_id barrier) {
  const object_life *life = &m->releases->objects[object];
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    const lane_set waiting = run_waiting(m, w, AT_BARRIER) & ~life->lanes[i];
    const lane_set without = waiting ? waiting : run_returned_in_phase(m, w) & ~life->any_part[i];
    if (!without) continue;
    const unsigned lane = first_lane(without);
    run_add_fault(m, &(fault){.kind = FAULT_PARTIAL_RELEASE,
                              .inst = life->first.inst,
                              .other = waiting ? barrier : SMEM_NONE,
                              .object = object,
                              .thread = life->first.thread,
                              .other_thread = thread_of(w, lane),
                              .rests = life->first.rests | w->control[lane]});
    return;
  }
}

void run_check_releases(interpreter *m, smem_id barrier) {
  for (smem_id object = 0; m->releases->any && object < m->kernel->object_count; object++) {
    const object_life *life = &m->releases->objects[object];
    if (life->first.inst == SMEM_NONE || life->first.phase != run_phase(m)) continue;
    check_all_release(m, object, barrier);
    if (barrier != SMEM_NONE) check_late_arrival(m, life);
  }
}
