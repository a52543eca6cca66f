#include "run/locate.h"

#include "ir/address_space.h"
#include "run/certain_overruns.h"
#include "run/cluster.h"
#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/misuse.h"
#include "run/releases.h"
#include "run/scheduler.h"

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
                 .time = run_times_of(c->m)->now,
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

static void check_claims(cursor *c, unsigned lane, target *to, uint64_t bytes, access_kind kind) {
  const region *regions = run_regions(c->m);
  for (const region *claim = &regions[to->origin]; claim->kind == REGION_CLAIM;
       claim = &regions[claim->parent]) {
    if (run_is_on_claim(claim, to->offset, bytes) || (claim->rests & RESTS_GUESS)) continue;
    fault found = run_access_fault(c, lane, to, FAULT_OUTSIDE_CLAIM, kind);
    found.other = claim->index;
    found.value = (uint64_t)claim->count;
    found.other_value = (uint64_t)claim->stride;
    found.rests |= claim->rests;
    if (run_always_overruns(c->m->kernel, c->at->id, bytes, true))
      found.rests = c->w->control[lane];
    add_overrun(c->m, &found);
    to->reaches = false;
    return;
  }
}

// Unmodelled host code may keep an index below the dynamic bytes, unless those come from it too.
static uint32_t limit_rests(const run_setup *setup, uint32_t index_rests) {
  const uint32_t rests = setup->dynamic_bytes.rests;
  return !setup->dynamic_known || (index_rests & ~rests & RESTS_OPAQUE_HOST) ? RESTS_GUESS : rests;
}

static void locate_shared(cursor *c, unsigned lane, target *to, uint64_t bytes, access_kind kind) {
  interpreter *m = c->m;
  const region *object = &run_regions(m)[to->origin];
  while (object->kind == REGION_CLAIM) object = &run_regions(m)[object->parent];
  to->kind = REGION_SHARED;
  to->object = object->index;
  to->offset = (int64_t)(to->address - object->base);
  if (kind == ACCESS_CLAIM) return;
  if ((uint64_t)to->offset <= object->bytes && bytes <= object->bytes - (uint64_t)to->offset) {
    to->reaches = true;
    if (to->rests & RESTS_GUESS) return;
    if (object != &run_regions(m)[to->origin]) check_claims(c, lane, to, bytes, kind);
    run_check_released(c, lane, to, kind);
    return;
  }
  if (to->rests & RESTS_GUESS) return;
  fault found = run_access_fault(c, lane, to, FAULT_OUTSIDE_OBJECT, kind);
  found.value = object->bytes;
  if (run_always_overruns(m->kernel, c->at->id, bytes, false)) found.rests = c->w->control[lane];
  if (to->offset >= 0 && (uint64_t)to->offset < object->bytes)
    found.offset = (int64_t)object->bytes;
  if (m->kernel->objects[to->object].dynamic && to->offset >= 0)
    found.rests |= limit_rests(m->setup, found.rests);
  add_overrun(m, &found);
}

void run_locate(cursor *c, unsigned lane, scalar address, bool in_shared_space, uint64_t bytes,
                access_kind kind, target *to) {
  interpreter *m = c->m;
  *to = (target){.kind = REGION_GLOBAL,
                 .object = SMEM_NONE,
                 .address = address.bits,
                 .bytes = bytes,
                 .origin = address.origin,
                 .rests = address.rests | c->w->control[lane]};
  if (address.rests & RESTS_GUESS) return;
  const region *from = &run_regions(m)[to->origin];
  const bool known_shared = from->kind == REGION_SHARED || from->kind == REGION_CLAIM;
  if (known_shared || in_shared_space ||
      address.bits - SMEM_SHARED_WINDOW < (m->blocks + UINT64_C(1)) * BLOCK_PITCH) {
    if (!in_shared_space) to->address -= SMEM_SHARED_WINDOW;
    to->block = run_take_block(c, &to->address);
    if (!known_shared) to->origin = run_shared_origin_at(m, to->address);
    if (to->origin)
      locate_shared(c, lane, to, bytes, kind);
    else
      run_give_up(c, LANE_BIT(lane));
    to->address += (uint64_t)to->block * MAX_SHARED_BYTES;
  } else if (from->kind == REGION_LOCAL || address.bits - LOCAL_WINDOW < run_frame_bytes(m)) {
    const uint64_t offset = address.bits - (to->origin ? from->base : LOCAL_WINDOW);
    const uint64_t size = to->origin ? from->bytes : run_frame_bytes(m);
    to->kind = REGION_LOCAL;
    to->address += thread_of(c->w, lane) * run_frame_bytes(m) - LOCAL_WINDOW;
    to->reaches = offset <= size && bytes <= size - offset;
    if (!to->reaches && access_writes(kind)) run_give_up(c, LANE_BIT(lane));
  } else {
    // Neither null nor a sentinel such as -1 points to anything.
    to->reaches = address.bits >= LOWEST_ADDRESS && -address.bits > LOWEST_ADDRESS;
    if (!to->reaches) run_give_up(c, LANE_BIT(lane));
  }
  if (to->reaches && run_doubts_address(c)) run_check_alignment(c, lane, to, kind);
}

lane_set run_enabled_lanes(cursor *c) {
  if (c->inst->when == SMEM_NONE) return c->lanes;
  lane_set enabled = 0;
  FOR_LANES(lane, c->lanes) {
    const scalar when = in_lane(register_at(c->m, c->w, c->at->when), lane);
    if (when.rests & RESTS_GUESS)
      run_give_up(c, LANE_BIT(lane));
    else if (when.bits)
      enabled |= LANE_BIT(lane);
  }
  return enabled;
}
