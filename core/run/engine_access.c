#include "run/engine_access.h"

#include "ir/operand.h"
#include "run/cluster.h"
#include "run/race_detector.h"
#include "run/scheduler.h"
#include "run/storage.h"
#include "run/telling.h"

enum { WORD_BYTES = 4, GROUP_WARPS = SMEM_WARPGROUP_SIZE / SMEM_WARP_SIZE };

static access_kind kind_of(const smem_inst *inst) {
  if (inst->op == SMEM_OP_BULK_READ) return ACCESS_BULK_READ;
  return inst->flags & SMEM_ATOMIC_ACCESS ? ACCESS_BULK_UPDATE : ACCESS_BULK_WRITE;
}

static void tell(const cursor *c, unsigned lane, const target *at) {
  run_tell_signal(
      c->m, (run_signal){c->at->id, thread_of(c->w, lane), 0, at->object, at->offset, 0, false});
}

static bool is_left_out(const cursor *c) {
  return c->m->code->goal.focus && !c->m->code->goal.focus[c->at->id];
}

// Of a box that is a guess, only the first cell is certain to be accessed.
void run_bulk_access(cursor *c, unsigned lane, scalar address, scalar bytes, unsigned engine) {
  interpreter *m = c->m;
  const access_kind kind = kind_of(c->inst);
  const bool is_guessed = m->kernel->insts[c->inst->operands[1]].flags & SMEM_GUESSED;
  const uint64_t certain = is_guessed ? SMEM_CELL_BYTES : bytes.bits;
  address.rests |= bytes.rests;
  if (address.rests & RESTS_GUESS) run_give_up(c, LANE_BIT(lane));
  if (!bytes.bits || address.rests & RESTS_GUESS) return;
  target to;
  run_locate(c, lane, address, true, certain, kind, &to);
  if (kind != ACCESS_BULK_READ) run_rest_shared_on(m, to.rests | (to.reaches ? 0 : RESTS_GUESS));
  if (!to.reaches) return;
  tell(c, lane, &to);
  if (is_left_out(c) && !m->code->moves_data[c->at->id]) return;
  if (m->code->goal.races && !(to.rests & RESTS_GUESS))
    run_check_engine(c, lane, &to, certain, kind, engine);
  const uint64_t room = MAX_SHARED_BYTES - to.address % MAX_SHARED_BYTES;
  memory_byte *byte = NULL;
  for (uint64_t at = to.address;
       kind != ACCESS_BULK_READ && at < to.address + (bytes.bits < room ? bytes.bits : room);
       at++) {
    byte = byte && at % PAGE_BYTES ? byte + 1 : run_shared_byte(m, at);
    m->result.bytes_written += !byte->written;
    *byte = (memory_byte){.written = true, .rests = RESTS_GUESS};
  }
  m->result.steps += bytes.bits / 32;
}

// Only the first word of each cell is followed, which can only hide a race.
static void read_atom(cursor *c, unsigned lane, scalar start, const smem_operand_layout *layout,
                      uint32_t blocks, unsigned engine) {
  for (uint32_t row = 0; row < SMEM_ATOM_ROWS; row++)
    for (uint32_t column = 0; column < layout->used_bytes; column += SMEM_CELL_BYTES)
      FOR_LANES(block, blocks) {
        scalar cell = start;
        cell.bits = smem_swizzled(start.bits + (uint64_t)row * layout->row_bytes + column,
                                  layout->row_bytes);
        target to;
        run_locate(c, lane, run_moved_to(c, cell, block), true, SMEM_CELL_BYTES,
                   ACCESS_OPERAND_READ, &to);
        if (to.reaches && c->m->code->goal.races && !(to.rests & RESTS_GUESS))
          run_check_engine(c, lane, &to, WORD_BYTES, ACCESS_OPERAND_READ, engine);
      }
  c->m->result.steps += 1 + layout->used_bytes / 8;
}

// Each warp of a wgmma certainly reads its own quarter of A.
void run_read_operand(cursor *c, unsigned lane, unsigned engine) {
  const scalar descriptor = operand(c, 1, lane), shape = operand(c, 2, lane);
  const smem_queue queue = smem_queue_of(c->inst);
  scalar start = operand(c, 0, lane);
  start.rests |= shape.rests;
  start.origin = run_shared_origin_at(c->m, start.bits);
  smem_operand_layout layout;
  if (start.rests & RESTS_GUESS || !start.origin ||
      !smem_lay_out_operand(queue, descriptor.bits, (uint32_t)shape.bits, &layout))
    return;
  const uint32_t blocks =
      smem_blocks_operand(c->inst) == SMEM_NONE ? 1U << c->w->block : run_named_blocks(c, lane);
  target first;
  run_locate(c, lane, start, true, 1, ACCESS_CLAIM, &first);
  tell(c, lane, &first);
  uint32_t from = 0, count = layout.lines.count;
  if (layout.is_a && queue == SMEM_QUEUE_MATRICES) {
    const unsigned quarter = c->w->index % c->m->block_warps % GROUP_WARPS;
    if (count % GROUP_WARPS) return;
    count /= GROUP_WARPS;
    from = quarter * count;
  }
  for (uint32_t line = from; line < from + count; line++)
    for (uint32_t deep = 0; deep < layout.depth.count; deep++) {
      scalar atom = start;
      atom.bits += (uint64_t)line * layout.lines.pitch + (uint64_t)deep * layout.depth.pitch;
      read_atom(c, lane, atom, &layout, blocks, engine);
    }
}
