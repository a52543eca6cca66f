#include "run/plain_access.h"

#include "ir/address_space.h"
#include "run/misuse.h"
#include "run/race_detector.h"
#include "run/releases.h"
#include "run/storage.h"

typedef struct {
  cursor *c;
  const warp_register *addresses;
  const region *regions;
  uint64_t window, count;
  uint64_t page; // the latest, since neighbouring lanes mostly share one
  memory_byte *page_bytes;
} plain_access;

// Null if the lane has to go the long way.
static inline memory_byte *reach(plain_access *p, unsigned lane, target *to) {

  const scalar address = in_lane(p->addresses, lane);
  const region *object = &p->regions[address.origin];
  to->address = address.bits - p->window;
  to->offset = (int64_t)(to->address - object->base);
  to->rests = address.rests | p->c->w->control[lane];
  to->object = object->index;
  if (object->kind != REGION_SHARED || (to->rests & RESTS_GUESS) ||
      (uint64_t)to->offset >= object->bytes || object->bytes - (uint64_t)to->offset < p->count ||
      to->address % PAGE_BYTES + p->count > PAGE_BYTES)
    return NULL;
  if (!p->page_bytes || p->page != to->address / PAGE_BYTES) {
    p->page = to->address / PAGE_BYTES;
    p->page_bytes = run_shared_byte(p->c->m, p->page * PAGE_BYTES);
  }
  return &p->page_bytes[to->address % PAGE_BYTES];
}

// Neighbouring lanes that read one address are checked for races together.
static lane_set load_lanes(plain_access *p, lane_set lanes) {
  cursor *c = p->c;
  interpreter *m = c->m;
  scalar *values = c->at->to == SLOT_UNUSED ? NULL : open_register(m, c->w, c->at->to, lanes);
  const uint32_t rests = RESTS_SHARED | run_shared_rests(m);
  lane_set left = 0, together = 0;
  target from = {0}, first = {0};
  FOR_LANES(lane, lanes) {
    const memory_byte *bytes = reach(p, lane, &from);
    bool written = bytes != NULL;
    for (unsigned i = 0; written && i < p->count; i++) written = bytes[i].written;
    if (!written) {
      left |= LANE_BIT(lane);
      continue;
    }
    if (values) {
      values[lane] = join_bytes(bytes, (unsigned)p->count);
      values[lane].bits = smem_low_bits(values[lane].bits, c->inst->bits);
      values[lane].rests |= in_lane(p->addresses, lane).rests | rests;
    }
    if (!m->code->goal.races) continue;
    if (together && (from.address != first.address || from.rests != first.rests ||
                     from.object != first.object)) {
      run_check_races(c, together, &first, p->count, ACCESS_READ, 0);
      together = 0;
    }
    if (!together) first = from;
    together |= LANE_BIT(lane);
  }
  if (together) run_check_races(c, together, &first, p->count, ACCESS_READ, 0);
  return left;
}

static lane_set store_lanes(plain_access *p, lane_set lanes) {
  cursor *c = p->c;
  interpreter *m = c->m;
  const warp_register *values = register_at(m, c->w, c->at->in[1]);
  lane_set left = 0;
  uint32_t rests = 0;
  target to = {0};
  FOR_LANES(lane, lanes) {
    memory_byte *bytes = reach(p, lane, &to);
    if (!bytes) {
      left |= LANE_BIT(lane);
      continue;
    }
    const scalar value = in_lane(values, lane);
    bool changes = !m->code->moves_data[c->at->id];
    for (unsigned i = 0; i < p->count; i++) {
      const uint8_t part = (uint8_t)(value.bits >> 8 * i);
      changes |= !bytes[i].written || bytes[i].value != part;
      m->result.bytes_written += !bytes[i].written;
      bytes[i] = (memory_byte){part, true, (uint16_t)(value.rests | to.rests), value.origin};
    }
    changes = changes || run_agrees_by_chance(c, value);
    rests |= to.rests;
    if (m->code->goal.races)
      run_check_races(c, LANE_BIT(lane), &to, p->count, ACCESS_WRITE, changes);
  }
  run_rest_shared_on(m, rests);
  return left;
}

static bool is_recorded(const cursor *c) {
  return c->m->controls.on_request &&
         (run_reads(c->m->facts, c->at->id) | run_writes(c->m->facts, c->at->id)) & SHARED_MEMORY;
}

lane_set run_access_plainly(cursor *c, lane_set lanes) {
  const smem_inst *inst = c->inst;
  if ((inst->op != SMEM_OP_LOAD && inst->op != SMEM_OP_STORE) || inst->when != SMEM_NONE ||
      (inst->flags & SMEM_ATOMIC_ACCESS) || run_any_released(c->m) || is_recorded(c) ||
      run_doubts_address(c) || c->m->blocks > 1)
    return lanes;
  plain_access p = {.c = c,
                    .addresses = register_at(c->m, c->w, c->at->in[0]),
                    .regions = run_regions(c->m),
                    .window = inst->flags & SMEM_SHARED_SPACE ? 0 : SMEM_SHARED_WINDOW,
                    .count = inst->imm};
  return inst->op == SMEM_OP_LOAD ? load_lanes(&p, lanes) : store_lanes(&p, lanes);
}
