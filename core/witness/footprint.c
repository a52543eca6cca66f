#include "witness/footprint.h"

#include <string.h>

// A ring of two buffers needs three trips to come round.
enum { ENOUGH_TRIPS = 3, WORD_BYTES = 4, WORD_SLOTS = 4096 };

typedef struct {
  unsigned reads, shares; // counts of runs
  bool reads_now, shares_now;
} access_record;

typedef struct {
  uint32_t word; // 0 for none
  uint16_t thread;
} last_write;

struct footprint {
  const search_context *cx;
  bool *synchronises; // for each loop, as is the next
  uint8_t *trips;
  bool *reached;           // for each block
  access_record *accesses; // for each instruction
  last_write writes[WORD_SLOTS];
};

footprint *witness_new_footprint(const search_context *cx) {
  const smem_kernel *kernel = cx->kernel;
  footprint *f = SMEM_NEW(cx->arena, footprint, 1);
  f->cx = cx;
  f->synchronises = SMEM_NEW(cx->arena, bool, kernel->loop_count);
  f->trips = SMEM_NEW(cx->arena, uint8_t, kernel->loop_count);
  f->reached = SMEM_NEW(cx->arena, bool, kernel->block_count);
  f->accesses = SMEM_NEW(cx->arena, access_record, kernel->inst_count);
  for (smem_id id = 0; id < kernel->inst_count; id++)
    for (smem_id loop = kernel->blocks[cx->facts->block_of[id]].loop;
         loop != SMEM_NONE && smem_op_orders(kernel->insts[id].op);
         loop = kernel->loops[loop].parent)
      f->synchronises[loop] = true;
  return f;
}

void witness_clear_footprint(footprint *f) {
  const smem_kernel *kernel = f->cx->kernel;
  for (smem_id loop = 0; loop < kernel->loop_count; loop++) f->trips[loop] = 0;
  memset(f->reached, 0, kernel->block_count);
  memset(f->accesses, 0, kernel->inst_count * sizeof *f->accesses);
}

static void note_request(void *context, const warp_request *request) {
  footprint *f = context;
  const smem_object *object = &f->cx->kernel->objects[request->object];
  const uint32_t region = object->dynamic ? 1 : request->object + 2;
  access_record *record = &f->accesses[request->inst];
  for (uint32_t lanes = request->lanes; lanes; lanes &= lanes - 1) {
    const unsigned lane = (unsigned)__builtin_ctz(lanes);
    const uint16_t thread = (uint16_t)(request->warp * SMEM_WARP_SIZE + lane);
    const uint32_t word = (region << 20) + (uint32_t)request->offsets[lane] / WORD_BYTES;
    last_write *last = &f->writes[(word + region * (WORD_SLOTS / 3)) % WORD_SLOTS];
    if (access_writes(request->access)) {
      *last = (last_write){word, thread};
    } else {
      record->reads_now = true;
      record->shares_now |= last->word == word && last->thread != thread;
    }
  }
}

static uint8_t trips_of(const smem_kernel *kernel, const run_result *run, const smem_loop *loop) {
  const smem_id *before = kernel->blocks[loop->header].predecessors;
  const smem_id outside = before[before[0] == loop->latch];
  const unsigned entries = outside ? run->warp_visits[outside] : 1;
  const unsigned turns = run->warp_visits[loop->latch];
  const unsigned trips = entries ? (turns + entries - 1) / entries : 0;
  return turns == UINT8_MAX || trips > ENOUGH_TRIPS ? ENOUGH_TRIPS : (uint8_t)trips;
}

const run_result *witness_track_run(footprint *f, const choice *inputs, run_controls controls) {
  const smem_kernel *kernel = f->cx->kernel;
  memset(f->writes, 0, sizeof f->writes);
  controls.on_request = note_request;
  controls.context = f;
  const run_result *run = runner_try(f->cx->runner, inputs, controls);
  for (access_record *a = f->accesses; a < f->accesses + kernel->inst_count; a++)
    *a = (access_record){.reads = a->reads + (run && a->reads_now),
                         .shares = a->shares + (run && a->shares_now)};
  if (!run) return NULL;
  for (smem_id block = 0; block < kernel->block_count; block++)
    f->reached[block] |= run->visits[block] > 0;
  for (smem_id loop = 0; loop < kernel->loop_count; loop++) {
    const uint8_t trips = trips_of(kernel, run, &kernel->loops[loop]);
    if (trips > f->trips[loop]) f->trips[loop] = trips;
  }
  return run;
}

bool witness_reaches(const footprint *f, smem_id inst) {
  return inst != SMEM_NONE && f->reached[f->cx->facts->block_of[inst]];
}

bool witness_skips(const footprint *usual, const footprint *less, smem_id inst) {
  const smem_kernel *kernel = usual->cx->kernel;
  const smem_id block = usual->cx->facts->block_of[inst];
  bool skips = usual->reached[block] && !less->reached[block];
  for (smem_id loop = kernel->blocks[block].loop; loop != SMEM_NONE;
       loop = kernel->loops[loop].parent)
    skips |= usual->synchronises[loop] && less->trips[loop] < usual->trips[loop];
  return skips;
}

bool witness_stops_sharing(const footprint *usual, const footprint *less, smem_id inst) {
  return 2 * usual->accesses[inst].shares > usual->accesses[inst].reads &&
         !less->accesses[inst].shares;
}
