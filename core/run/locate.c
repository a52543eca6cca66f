// Finds where an access goes by the region that its address came from, so an overrun is seen as one
// even where it would land in a neighbour.
#include "run/machine.h"

static uint32_t shared_region_at(const interpreter *m, uint64_t address) {
  for (uint32_t i = 1; i <= m->kernel->object_count; i++)
    if (address - m->regions.items[i].base < m->regions.items[i].bytes) return i;
  return 0;
}

fault run_access_fault(const cursor *c, unsigned lane, const target *to, fault_kind kind,
                       access_kind access) {
  return (fault){.kind = kind,
                 .inst = c->at->id,
                 .other = SMEM_NONE,
                 .object = to->object,
                 .thread = thread_of(c->w, lane),
                 .access = access,
                 .offset = to->offset,
                 .bytes = to->bytes,
                 .rests = to->rests};
}

// Of several threads that overrun, the one whose overrun rests on least is the best witness.
static void add_overrun(interpreter *m, const fault *found) {
  fault *known = run_add_fault(m, found);
  if (!known || (found->rests & ~known->rests) || found->rests == known->rests) return;
  known->thread = found->thread;
  known->offset = found->offset;
  known->rests = found->rests;
}

static bool on_claim(const region *claim, int64_t offset, uint64_t bytes) {
  const uint64_t from_first = (uint64_t)offset - claim->base;
  const uint64_t pitch = (uint64_t)claim->stride * claim->bytes;
  if ((int64_t)from_first < 0) return false;
  if (claim->stride == 1) return from_first + bytes <= (uint64_t)claim->count * claim->bytes;
  return from_first / pitch < (uint64_t)claim->count && from_first % pitch + bytes <= claim->bytes;
}

static void check_claims(cursor *c, unsigned lane, target *to, uint64_t bytes, access_kind kind) {
  const region *regions = c->m->regions.items;
  for (const region *claim = &regions[to->origin]; claim->kind == REGION_CLAIM;
       claim = &regions[claim->parent]) {
    if (on_claim(claim, to->offset, bytes) || (claim->rests & RESTS_GUESS)) continue;
    fault found = run_access_fault(c, lane, to, FAULT_OUTSIDE_CLAIM, kind);
    found.other = claim->index;
    found.value = (uint64_t)claim->count;
    found.other_value = (uint64_t)claim->stride;
    found.rests |= claim->rests;
    add_overrun(c->m, &found);
    to->reaches = false;
    return;
  }
}

static void check_released(cursor *c, unsigned lane, const target *to, uint64_t bytes,
                           access_kind kind) {
  const release_state *release = &c->m->releases[to->object];
  const bool by_itself = c->w->released[to->object] & LANE_BIT(lane);
  if (release->inst == SMEM_NONE || !(by_itself || release->phase < c->m->phase)) return;
  if (to->offset >= release->end || to->offset + (int64_t)bytes <= release->start) return;
  fault found = run_access_fault(c, lane, to, FAULT_RELEASED, kind);
  found.other = release->inst;
  found.rests |= release->rests;
  run_add_fault(c->m, &found);
}

// Unmodelled host code may keep an index below the dynamic bytes, unless those come from it too.
static uint32_t limit_rests(const run_setup *setup, uint32_t index_rests) {
  const uint32_t rests = setup->dynamic_bytes.rests;
  return !setup->dynamic_known || (index_rests & ~rests & RESTS_OPAQUE_HOST) ? RESTS_GUESS : rests;
}

static void locate_shared(cursor *c, unsigned lane, target *to, uint64_t bytes, access_kind kind) {
  interpreter *m = c->m;
  const region *object = &m->regions.items[to->origin];
  while (object->kind == REGION_CLAIM) object = &m->regions.items[object->parent];
  to->kind = REGION_SHARED;
  to->object = object->index;
  to->offset = (int64_t)(to->address - object->base);
  if (kind == ACCESS_CLAIM) return;
  if ((uint64_t)to->offset <= object->bytes && bytes <= object->bytes - (uint64_t)to->offset) {
    to->reaches = true;
    if (to->rests & RESTS_GUESS) return;
    if (object != &m->regions.items[to->origin]) check_claims(c, lane, to, bytes, kind);
    if (m->any_released) check_released(c, lane, to, bytes, kind);
    return;
  }
  if (to->rests & RESTS_GUESS) return;
  fault found = run_access_fault(c, lane, to, FAULT_OUTSIDE_OBJECT, kind);
  found.value = object->bytes;
  if (to->offset >= 0 && (uint64_t)to->offset < object->bytes)
    found.offset = (int64_t)object->bytes;
  if (m->kernel->objects[to->object].dynamic && to->offset >= 0)
    found.rests |= limit_rests(m->setup, found.rests);
  add_overrun(m, &found);
}

target run_locate(cursor *c, unsigned lane, scalar address, bool in_shared_space, uint64_t bytes,
                  access_kind kind) {
  interpreter *m = c->m;
  target to = {.kind = REGION_GLOBAL,
               .object = SMEM_NONE,
               .address = address.bits,
               .bytes = bytes,
               .origin = address.origin,
               .rests = address.rests | c->w->control[lane]};
  if (address.rests & RESTS_GUESS) return to;
  const region *from = &m->regions.items[to.origin];
  const bool known_shared = from->kind == REGION_SHARED || from->kind == REGION_CLAIM;
  if (known_shared || in_shared_space || address.bits - SMEM_SHARED_WINDOW < MAX_SHARED_BYTES) {
    if (!in_shared_space) to.address -= SMEM_SHARED_WINDOW;
    if (!known_shared) to.origin = shared_region_at(m, to.address);
    if (to.origin)
      locate_shared(c, lane, &to, bytes, kind);
    else
      run_give_up(c, LANE_BIT(lane));
  } else if (from->kind == REGION_LOCAL || address.bits - LOCAL_WINDOW < m->frame_bytes) {
    const uint64_t offset = address.bits - (to.origin ? from->base : LOCAL_WINDOW);
    const uint64_t size = to.origin ? from->bytes : m->frame_bytes;
    to.kind = REGION_LOCAL;
    to.address += thread_of(c->w, lane) * m->frame_bytes - LOCAL_WINDOW;
    to.reaches = offset <= size && bytes <= size - offset;
    if (!to.reaches && access_writes(kind)) run_give_up(c, LANE_BIT(lane));
  } else {
    to.reaches = address.bits >= LOWEST_ADDRESS;
    if (!to.reaches) run_give_up(c, LANE_BIT(lane));
  }
  return to;
}
