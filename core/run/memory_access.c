#include "run/memory_access.h"

#include "ir/describe.h"
#include "run/async_copies.h"
#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/locate.h"
#include "run/plain_access.h"
#include "run/race_detector.h"
#include "run/scheduler.h"
#include "run/storage.h"

enum { MAX_COPY_BYTES = 1 << 18, MAX_ROWS = 256 };

// The bytes from `to->address + skip` that lie together in the interpreter's memory.
static memory_byte *bytes_at(interpreter *m, const target *to, uint64_t skip, uint64_t *together) {
  const uint64_t address = to->address + skip;
  if (to->kind == REGION_SHARED) {
    *together = PAGE_BYTES - address % PAGE_BYTES;
    return run_shared_byte(m, address);
  }
  *together =
      to->kind == REGION_LOCAL ? UINT64_MAX : GLOBAL_WORD_BYTES - address % GLOBAL_WORD_BYTES;
  if (to->kind == REGION_LOCAL) return run_local_byte(m, address);
  return run_global_byte(m, address);
}

// A load that only feeds the update of a bit-field reads the other fields without using them.
static bool only_keeps_other_bits(const interpreter *m, smem_id load) {
  enum { REACH = 8 };
  const smem_inst *insts = m->kernel->insts;
  const smem_id end = m->kernel->blocks[m->facts->block_of[load]].end;
  for (smem_id id = load + 1; id < end && id <= load + REACH; id++) {
    if (insts[id].op != SMEM_OP_STORE || insts[id].operands[0] != insts[load].operands[0]) continue;
    const smem_inst *stored = &insts[insts[id].operands[1]];
    const smem_inst *kept = stored->op == SMEM_OP_OR ? &insts[stored->operands[0]] : stored;
    return kept->op == SMEM_OP_AND && kept->operands[0] == load &&
           insts[kept->operands[1]].op == SMEM_OP_CONST;
  }
  return false;
}

// Returns what stands in for the unwritten byte `skip` of a read.
static memory_byte read_unwritten(cursor *c, unsigned lane, const target *from, uint64_t skip,
                                  access_kind kind) {
  interpreter *m = c->m;
  // Other garbage is near 1 as a float, so that it does not cancel what is followed.
  const memory_byte guess = {.value = m->controls.followed == SMEM_NONE ? 0 : 0x3f,
                             .rests = RESTS_GUESS};
  const bool followed = m->controls.followed == c->at->id;
  if (from->kind != REGION_SHARED || m->code->goal.focus ||
      (!followed && ((from->rests | run_shared_rests(m)) & RESTS_GUESS)))
    return guess;
  // An index that is raw data may be meant to stay on what was written.
  if (operand(c, c->inst->op == SMEM_OP_COPY, lane).rests & RESTS_RAW_DATA) return guess;
  if (smem_is_padding(&m->kernel->objects[from->object], from->offset + (int64_t)skip) ||
      (c->inst->op == SMEM_OP_LOAD && only_keeps_other_bits(m, c->at->id)))
    return (memory_byte){0};
  fault found = run_access_fault(c, lane, from, FAULT_UNWRITTEN, kind);
  found.offset += (int64_t)skip;
  found.rests |= run_shared_rests(m);
  run_add_fault(m, &found);
  return followed ? (memory_byte){.value = m->controls.garbage} : guess;
}

// At most 8 bytes, from `skip` on, each with what it rests on.
static void read_bytes(cursor *c, unsigned lane, const target *from, uint64_t skip, unsigned count,
                       access_kind kind, memory_byte *into) {
  interpreter *m = c->m;
  if (!from->reaches) {
    for (unsigned i = 0; i < count; i++) into[i] = (memory_byte){.rests = RESTS_GUESS};
    return;
  }
  uint32_t rests = from->rests & ~(uint32_t)c->w->control[lane];
  if (from->kind == REGION_SHARED) rests |= RESTS_SHARED | run_shared_rests(m);
  if (from->kind == REGION_LOCAL) rests |= run_local_rests(c, lane);
  if (from->kind == REGION_GLOBAL)
    run_supply_global(c, lane, (scalar){from->address + skip, 0, from->origin}, count);
  const memory_byte *byte = NULL;
  uint64_t together = 0;
  for (unsigned i = 0; i < count; i++, together--, byte++) {
    if (!together) byte = bytes_at(m, from, skip + i, &together);
    into[i] = byte_with(byte->written ? *byte : read_unwritten(c, lane, from, skip + i, kind),
                        (memory_byte){.rests = (uint16_t)rests});
  }
}

// Returns a bit for each byte that changed, or may have.
static uint64_t write_bytes(cursor *c, const target *to, uint64_t skip, unsigned count,
                            const memory_byte *from) {
  interpreter *m = c->m;
  memory_byte *byte = NULL;
  uint64_t together = 0, changes = 0;
  if (to->kind == REGION_GLOBAL) run_note_global_write(m, to->address + skip, count);
  for (unsigned i = 0; i < count; i++, together--, byte++) {
    if (!together) byte = bytes_at(m, to, skip + i, &together);
    if (to->kind == REGION_GLOBAL) run_note_effect(m, to->address + skip + i, from[i].value);
    m->result.bytes_written += to->kind == REGION_SHARED && !byte->written;
    if (!byte->written || byte->value != from[i].value) changes |= UINT64_C(1) << i;
    *byte = byte_with(from[i], (memory_byte){.written = true, .rests = (uint16_t)to->rests});
  }
  return c->m->code->moves_data[c->at->id] ? changes : UINT64_MAX;
}

static void split_value(scalar value, unsigned count, memory_byte *bytes) {
  const memory_byte marks = {0, true, (uint16_t)value.rests, value.origin};
  for (unsigned i = 0; i < count; i++)
    bytes[i] = byte_with(marks, (memory_byte){.value = (uint8_t)(value.bits >> 8 * i)});
}

// Later loads rest on where this store went. Returns whether it can be carried out.
static bool begin_write(cursor *c, unsigned lane, const target *to) {
  const bool unknown = to->kind == REGION_GLOBAL && (to->rests & RESTS_GUESS) && !to->reaches;
  const memory_set may = unknown ? run_writes(c->m->facts, c->at->id) : 0;
  const uint32_t rests = to->rests;
  if (to->kind == REGION_SHARED || (may & SHARED_MEMORY)) run_rest_shared_on(c->m, rests);
  if (to->kind == REGION_LOCAL || (may & LOCAL_MEMORY)) run_rest_local_on(c, lane, rests);
  return to->reaches;
}

static void finish_access(cursor *c, lane_set lanes, const target *to, uint64_t bytes,
                          access_kind kind, uint64_t changes, warp_request *request) {
  if (to->kind != REGION_SHARED || !to->reaches || (to->rests & RESTS_GUESS)) return;
  if (c->m->code->goal.races) run_check_races(c, lanes, to, bytes, kind, changes);
  if (!c->m->controls.on_request ||
      (request->lanes && (request->object != to->object || request->bytes != bytes)))
    return;
  request->object = to->object;
  request->access = kind;
  request->bytes = (uint32_t)bytes;
  request->rests =
      (request->lanes ? request->rests : 0) |
      operand(c, kind == ACCESS_READ && c->inst->op == SMEM_OP_COPY, first_lane(lanes)).rests;
  request->lanes |= lanes;
  FOR_LANES(lane, lanes) request->offsets[lane] = to->offset;
}

// `rests` is what the size rests on.
static void locate_operand(cursor *c, unsigned lane, uint64_t bytes, uint32_t rests,
                           access_kind kind, target *to) {
  scalar address = operand(c, 0, lane);
  address.rests |= rests;
  if (c->inst->when != SMEM_NONE)
    address.rests |= in_lane(register_at(c->m, c->w, c->at->when), lane).rests;
  const bool shared = (c->inst->flags & SMEM_SHARED_SPACE) || c->inst->op == SMEM_OP_ASYNC_COPY;
  run_locate(c, lane, address, shared, bytes, kind, to);
}

// `lanes` all read what the first of them does.
static scalar load(cursor *c, lane_set lanes, warp_request *request) {
  const unsigned lane = first_lane(lanes), count = (unsigned)c->inst->imm;
  SMEM_ASSERT(c->m->arena, count <= 8);
  const access_kind kind = c->inst->flags & SMEM_ATOMIC_ACCESS ? ACCESS_ATOMIC_READ : ACCESS_READ;
  target from;
  locate_operand(c, lane, count, 0, kind, &from);
  if (!(c->lanes & LANE_BIT(lane))) run_give_up(c, lanes);
  finish_access(c, lanes, &from, count, kind, 0, request);
  if (c->at->to == SLOT_UNUSED && from.kind != REGION_SHARED) return (scalar){0};
  memory_byte bytes[8];
  read_bytes(c, lane, &from, 0, count, kind, bytes);
  scalar value = join_bytes(bytes, count);
  value.bits = smem_low_bits(value.bits, c->inst->bits);
  return value;
}

static void store(cursor *c, unsigned lane, warp_request *request) {
  const unsigned count = (unsigned)c->inst->imm;
  SMEM_ASSERT(c->m->arena, count <= 8);
  const access_kind kind = c->inst->flags & SMEM_ATOMIC_ACCESS ? ACCESS_ATOMIC_WRITE : ACCESS_WRITE;
  target to;
  locate_operand(c, lane, count, 0, kind, &to);
  if (!begin_write(c, lane, &to)) {
    run_note_effect(c->m, to.address, operand(c, 1, lane).bits);
    return;
  }
  memory_byte bytes[8];
  split_value(operand(c, 1, lane), count, bytes);
  const bool changes =
      write_bytes(c, &to, 0, count, bytes) || run_agrees_by_chance(c, operand(c, 1, lane));
  finish_access(c, LANE_BIT(lane), &to, count, kind, changes, request);
}

static scalar updated(const smem_inst *inst, unsigned bits, scalar old, scalar x, scalar expected) {
  const int64_t signed_old = smem_signed_value(old.bits, bits);
  const int64_t signed_x = smem_signed_value(x.bits, bits);
  scalar result = {.bits = x.bits, .rests = old.rests | x.rests};
  switch ((smem_atomic_op)inst->imm) {
  case SMEM_ATOMIC_ADD: result.bits = old.bits + x.bits; break;
  case SMEM_ATOMIC_SUB: result.bits = old.bits - x.bits; break;
  case SMEM_ATOMIC_AND: result.bits = old.bits & x.bits; break;
  case SMEM_ATOMIC_OR: result.bits = old.bits | x.bits; break;
  case SMEM_ATOMIC_XOR: result.bits = old.bits ^ x.bits; break;
  case SMEM_ATOMIC_SMIN: result.bits = signed_old < signed_x ? old.bits : x.bits; break;
  case SMEM_ATOMIC_SMAX: result.bits = signed_old > signed_x ? old.bits : x.bits; break;
  case SMEM_ATOMIC_UMIN: result.bits = old.bits < x.bits ? old.bits : x.bits; break;
  case SMEM_ATOMIC_UMAX: result.bits = old.bits > x.bits ? old.bits : x.bits; break;
  case SMEM_ATOMIC_INC: result.bits = old.bits >= x.bits ? 0 : old.bits + 1; break;
  case SMEM_ATOMIC_DEC:
    result.bits = old.bits == 0 || old.bits > x.bits ? x.bits : old.bits - 1;
    break;
  case SMEM_ATOMIC_EXCHANGE: return x;
  case SMEM_ATOMIC_COMPARE_EXCHANGE:
    result.bits = old.bits == expected.bits ? x.bits : old.bits;
    result.rests |= expected.rests;
    break;
  case SMEM_ATOMIC_FLOAT_ADD:
    if (!smem_evaluate_float(SMEM_FLOAT_ADD, bits, bits, old.bits, x.bits, &result.bits))
      result.rests |= RESTS_GUESS;
    break;
  case SMEM_ATOMIC_OTHER: result.rests |= RESTS_GUESS; break;
  }
  return result;
}

static void update(cursor *c, unsigned lane, warp_request *request) {
  const unsigned bits = c->m->kernel->insts[c->inst->operands[1]].bits, count = (bits + 7) / 8;
  target to;
  locate_operand(c, lane, count, 0, ACCESS_ATOMIC_WRITE, &to);
  memory_byte bytes[8] = {0};
  // An exchange whose result is dropped only writes.
  if (c->inst->imm != SMEM_ATOMIC_EXCHANGE || c->at->to != SLOT_UNUSED)
    read_bytes(c, lane, &to, 0, count, ACCESS_ATOMIC_WRITE, bytes);
  const scalar old = join_bytes(bytes, count);
  set_lane(c->m, c->w, c->at->to, lane, old);
  if (!begin_write(c, lane, &to)) return;
  split_value(updated(c->inst, bits, old, operand(c, 1, lane), operand(c, 2, lane)), count, bytes);
  write_bytes(c, &to, 0, count, bytes);
  finish_access(c, LANE_BIT(lane), &to, count, ACCESS_ATOMIC_WRITE, UINT64_MAX, request);
}

// Memory of no declared type may hold structures, so there only a copy of nothing but unwritten
// bytes counts as reading them.
static bool may_copy_padding(cursor *c, const target *from, uint64_t count) {
  if (from->kind != REGION_SHARED || !from->reaches) return false;
  const smem_shape *element = smem_element_shape(&c->m->kernel->objects[from->object]);
  uint64_t together = 0;
  return (!element || (element->bytes == 1 && count <= 64)) &&
         bytes_at(c->m, from, 0, &together)->written;
}

static void copy_or_fill(cursor *c, unsigned lane, warp_request *requests) {
  const smem_op op = c->inst->op;
  const scalar size =
      op == SMEM_OP_ASYNC_COPY ? (scalar){.bits = c->inst->imm} : operand(c, 2, lane);
  if (size.rests & RESTS_GUESS) {
    run_give_up(c, LANE_BIT(lane));
    return;
  }
  if (size.bits == 0) return;
  const access_kind kind = op == SMEM_OP_ASYNC_COPY ? ACCESS_ASYNC_WRITE : ACCESS_WRITE;
  scalar source = operand(c, 1, lane);
  source.rests |= size.rests;
  target to;
  locate_operand(c, lane, size.bits, size.rests, kind, &to);
  target from = {.kind = REGION_GLOBAL};
  // An asynchronous copy may be told to read nothing and fill with zeros.
  if (op == SMEM_OP_COPY || (op == SMEM_OP_ASYNC_COPY && source.bits >= LOWEST_ADDRESS))
    run_locate(c, lane, source, false, size.bits, ACCESS_READ, &from);

  if (size.bits > MAX_COPY_BYTES) run_give_up(c, LANE_BIT(lane));
  if (!(c->lanes & LANE_BIT(lane))) return;
  finish_access(c, LANE_BIT(lane), &from, size.bits, ACCESS_READ, 0, &requests[1]);
  if (may_copy_padding(c, &from, size.bits)) from.rests |= RESTS_GUESS;
  const bool writes =
      begin_write(c, lane, &to) && (to.kind == REGION_SHARED || c->m->code->moves_data[c->at->id]);
  uint64_t changes = 0;
  for (uint64_t done = 0; done < size.bits; done += 4) {
    const unsigned count = size.bits - done < 4 ? (unsigned)(size.bits - done) : 4;
    memory_byte bytes[4];
    if (op == SMEM_OP_FILL) {
      for (unsigned i = 0; i < count; i++) split_value(operand(c, 1, lane), 1, &bytes[i]);
    } else {
      read_bytes(c, lane, &from, done, count, ACCESS_READ, bytes);
    }
    if (writes) changes |= write_bytes(c, &to, done, count, bytes);
  }
  c->m->result.steps += size.bits / 16;
  if (op == SMEM_OP_ASYNC_COPY) run_issue_copy(c, lane);
  finish_access(c, LANE_BIT(lane), &to, size.bits, kind, changes ? UINT64_MAX : 0, &requests[0]);
}

// The lanes all name one fragment, or each a row of its own.
static bool stores_one_row(const cursor *c, unsigned lane) {
  return c->inst->op == SMEM_OP_WRITE_ROWS && operand(c, 2, lane).bits == 1;
}

// The race detector takes a warp's matrix operations to follow each other, but the rows of one
// store come from different lanes.
static void check_rows_apart(cursor *c, lane_set lanes, unsigned lane) {
  const uint64_t count = c->inst->imm;
  const scalar pitch = operand(c, 1, lane);
  scalar row = operand(c, 0, lane);
  uint64_t common = 0;
  if (stores_one_row(c, lane)) {
    FOR_LANES(lower, lanes & (LANE_BIT(lane) - 1)) {
      if (operand(c, 0, lower).bits != row.bits) continue;
      row.rests |= operand(c, 0, lower).rests;
      common = count;
    }
  } else if (pitch.bits < count) {
    row.bits += pitch.bits;
    row.rests |= pitch.rests;
    common = count - pitch.bits;
  }
  if (!common) return;
  target to;
  run_locate(c, lane, row, c->inst->flags & SMEM_SHARED_SPACE, common, ACCESS_WARP_WRITE, &to);
  if (to.kind == REGION_SHARED && to.reaches && !(to.rests & RESTS_GUESS))
    run_note_overlapping_rows(c, lane, &to, common);
}

static void access_rows(cursor *c, lane_set lanes, unsigned lane, warp_request *request) {
  const access_kind kind = c->inst->op == SMEM_OP_READ_ROWS ? ACCESS_WARP_READ : ACCESS_WARP_WRITE;
  const scalar pitch = operand(c, 1, lane), rows = operand(c, 2, lane);
  const int64_t step =
      smem_signed_value(pitch.bits, c->m->kernel->insts[c->inst->operands[1]].bits);
  const uint64_t count = c->inst->imm;
  scalar address = operand(c, 0, lane);
  address.rests |= pitch.rests | rows.rests;
  if (kind == ACCESS_WARP_WRITE && c->m->code->goal.races) check_rows_apart(c, lanes, lane);
  for (uint64_t row = 0; row < rows.bits && row < MAX_ROWS; row++, address.bits += (uint64_t)step) {
    target to;
    run_locate(c, lane, address, c->inst->flags & SMEM_SHARED_SPACE, count, kind, &to);
    if (kind == ACCESS_WARP_WRITE) begin_write(c, lane, &to);
    if (to.kind != REGION_SHARED || !to.reaches) continue;
    for (uint64_t done = 0; done < count; done += 8) {
      const unsigned part = count - done < 8 ? (unsigned)(count - done) : 8;
      memory_byte bytes[8];
      if (kind == ACCESS_WARP_WRITE) {
        split_value((scalar){.rests = RESTS_GUESS}, part, bytes);
        write_bytes(c, &to, done, part, bytes);
      } else {
        read_bytes(c, lane, &to, done, part, kind, bytes);
      }
    }
    // The fragment is not followed, so it counts as used.
    if (c->m->controls.followed == c->at->id) run_note_effect(c->m, 0, c->m->controls.garbage);
    warp_request ignored;
    ignored.lanes = 0;
    finish_access(c, LANE_BIT(lane), &to, count, kind, UINT64_MAX,
                  rows.bits == 1 ? request : &ignored);
    c->m->result.steps += 1 + count / 16;
  }
}

static lane_set enabled_lanes(cursor *c) {
  if (c->inst->when == SMEM_NONE) return c->lanes;
  const warp_register *when = register_at(c->m, c->w, c->at->when);
  lane_set enabled = 0;
  FOR_LANES(lane, c->lanes) {
    const scalar value = in_lane(when, lane);
    if (value.bits)
      enabled |= LANE_BIT(lane);
    else
      set_lane(c->m, c->w, c->at->to, lane, (scalar){.rests = RESTS_GUESS});
    if (run_writes(c->m->facts, c->at->id) & SHARED_MEMORY) run_rest_shared_on(c->m, value.rests);
  }
  return enabled;
}

// Whether one lane's load can stand for all.
static bool is_broadcast(const cursor *c, lane_set lanes) {
  if (!register_at(c->m, c->w, c->at->in[0])->same || c->inst->when != SMEM_NONE ||
      (run_reads(c->m->facts, c->at->id) & LOCAL_MEMORY))
    return false;
  FOR_LANES(lane, lanes) if (c->w->control[lane] != c->w->control[first_lane(lanes)]) return false;
  return true;
}

static bool repeats_first_lane(const cursor *c, lane_set lanes, unsigned lane) {
  return lane != first_lane(lanes) &&
         operand(c, 0, lane).bits == operand(c, 0, first_lane(lanes)).bits;
}

void run_access(cursor *c) {
  interpreter *m = c->m;
  const smem_inst *inst = c->inst;
  const lane_set lanes = enabled_lanes(c);
  warp_request requests[2];
  requests[0].lanes = requests[1].lanes = 0;
  if (inst->op == SMEM_OP_LOAD && is_broadcast(c, lanes)) {
    const scalar value = load(c, lanes, requests);
    set_register(m, c->w, c->at->to, lanes, value);
    m->result.steps += 2;
  } else {
    const lane_set left = run_access_plainly(c, lanes);
    FOR_LANES(lane, left) {
      if (inst->op == SMEM_OP_LOAD)
        set_lane(m, c->w, c->at->to, lane, load(c, LANE_BIT(lane), requests));
      else if (inst->op == SMEM_OP_STORE)
        store(c, lane, requests);
      else if (inst->op == SMEM_OP_ATOMIC)
        update(c, lane, requests);
      else if (inst->op != SMEM_OP_READ_ROWS && inst->op != SMEM_OP_WRITE_ROWS)
        copy_or_fill(c, lane, requests);
      else if (stores_one_row(c, lane) || !repeats_first_lane(c, lanes, lane))
        access_rows(c, lanes, lane, requests);
    }
    m->result.steps += 1 + (unsigned)__builtin_popcount(left) +
                       ((unsigned)__builtin_popcount(lanes) >> (m->code->goal.races ? 1 : 3));
  }
  const bool atomic = inst->op == SMEM_OP_ATOMIC || (inst->flags & SMEM_ATOMIC_ACCESS);
  if (atomic || (inst->flags & SMEM_VOLATILE)) run_note_poll(c);
  if (atomic && m->code->goal.races) run_order_atomics(c, lanes);
  for (int i = 0; i < 2; i++) {
    if (!requests[i].lanes) continue;
    requests[i].inst = c->at->id;
    requests[i].warp = c->w->index;
    m->controls.on_request(m->controls.context, &requests[i]);
  }
}
