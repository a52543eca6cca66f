// Puts the parts together, and sets up each run.
#include "run/abridging.h"
#include "run/async_copies.h"
#include "run/block_barriers.h"
#include "run/branch.h"
#include "run/cluster.h"
#include "run/engines.h"
#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/marks.h"
#include "run/mbarriers.h"
#include "run/named_barriers.h"
#include "run/proxy_fences.h"
#include "run/race_detector.h"
#include "run/regions.h"
#include "run/releases.h"
#include "run/scheduler.h"
#include "run/storage.h"
#include "run/telling.h"
#include "run/wait_queues.h"

#include <string.h>

enum { MAX_REGISTER_BYTES = 96 << 20 };

interpreter *run_new_interpreter(smem_arena *arena, const program *code) {
  const smem_kernel *kernel = code->facts->kernel;
  interpreter *m = SMEM_NEW(arena, interpreter, 1);
  *m = (interpreter){.arena = arena,
                     .kernel = kernel,
                     .facts = code->facts,
                     .code = code,
                     .schedule = run_new_schedule(arena),
                     .waits = run_new_wait_queues(arena),
                     .log = run_new_fault_log(arena, kernel),
                     .branches = run_new_branch_state(arena),
                     .abridging = run_new_abridging(arena, kernel),
                     .regions = run_new_regions(arena, kernel),
                     .storage = run_new_storage(arena, kernel),
                     .order = run_new_order(arena),
                     .detector = run_new_race_detector(arena),
                     .barriers = run_new_block_barriers(arena),
                     .named = run_new_named_barriers(arena),
                     .mbarriers = run_new_mbarriers(arena),
                     .engines = run_new_engines(arena),
                     .fences = run_new_proxy_fences(arena),
                     .cluster = run_new_cluster(arena),
                     .copies = run_new_async_copies(arena),
                     .releases = run_new_releases(arena, kernel),
                     .uniforms = run_new_uniform_table(arena)};
  m->result.visits = SMEM_NEW(arena, uint8_t, kernel->block_count);
  m->result.warp_visits = SMEM_NEW(arena, uint8_t, kernel->block_count);
  warp *warps = SMEM_NEW(arena, warp, MAX_WARPS);
  for (unsigned i = 0; i < MAX_WARPS; i++) {
    warps[i].index = i;
    m->warps[i] = &warps[i];
  }
  return m;
}

static scalar constant_value(interpreter *m, smem_id id) {
  const smem_inst *inst = &m->kernel->insts[id];
  const run_setup *setup = m->setup;
  switch (inst->op) {
  case SMEM_OP_CONST: return (scalar){.bits = inst->imm};
  case SMEM_OP_BLOCK_DIM: return setup->block[inst->imm];
  case SMEM_OP_BLOCK_IDX: return setup->block_index[inst->imm];
  case SMEM_OP_GRID_DIM: return setup->grid[inst->imm];
  case SMEM_OP_DYNAMIC_BYTES: return setup->dynamic_bytes;
  case SMEM_OP_PARAM: return setup->params[inst->imm];
  default: return run_address_of(m, id);
  }
}

static bool make_registers(interpreter *m) {
  const size_t own = m->code->private_bytes;
  if (own * m->warp_count + m->code->common_bytes > MAX_REGISTER_BYTES) return false;
  m->common_registers =
      run_reserve(m->arena, m->common_registers, &m->common_capacity, m->code->common_bytes);
  unsigned char *all =
      run_reserve(m->arena, m->warps[0]->registers, &m->private_capacity, own * m->warp_count);
  for (unsigned i = 0; i < m->warp_count; i++) m->warps[i]->registers = all + i * own;
  return true;
}

static void load_constants(interpreter *m) {
  warp_register *unused = register_at(m, m->warps[0], SLOT_UNUSED);
  unused->same = true;
  unused->lanes[0] = (scalar){.rests = RESTS_GUESS};
  for (smem_id id = 0; id < m->kernel->inst_count; id++)
    if (m->code->needed[id] && run_is_constant(m->kernel, id))
      set_register(m, m->warps[0], m->code->slots[id], 0, constant_value(m, id));
}

static void reset_result(interpreter *m) {
  run_result *result = &m->result;
  result->bytes_written = 0;
  result->effects = result->guesses = 0;
  result->has_wish = result->ended_at_race = result->met_rival = result->abridged = false;
  // Setting up costs time too.
  result->steps = 16 + m->kernel->inst_count / 32;
  memset(result->visits, 0, m->kernel->block_count);
  memset(result->warp_visits, 0, m->kernel->block_count);
  result->visits[0] = 1;
}

// False if the run cannot be made.
static bool start(interpreter *m, const run_setup *setup) {
  const uint64_t threads = setup->block[0].bits * setup->block[1].bits * setup->block[2].bits;
  SMEM_ASSERT(m->arena, threads >= 1 && threads <= SMEM_MAX_THREADS);
  SMEM_ASSERT(m->arena, !m->controls.observer || (m->code->goal.observed && m->controls.announced));
  m->setup = setup;
  m->run++;
  m->blocks = smem_cluster_size(m->kernel);
  m->block_threads = (unsigned)threads;
  m->block_warps = (m->block_threads + SMEM_WARP_SIZE - 1) / SMEM_WARP_SIZE;
  const bool fits = m->blocks * m->block_warps <= MAX_WARPS && !m->kernel->guesses_cluster;
  m->warp_count = fits ? m->blocks * m->block_warps : 0;
  reset_result(m);
  run_reset_fault_log(m);
  run_reset_schedule(m);
  if (!fits || !make_registers(m) || !run_reset_regions(m) || m->facts->blocks[0].doomed)
    return false;
  run_reset_storage(m);
  run_reset_wait_queues(m);
  run_reset_branch_state(m);
  run_reset_abridging(m);
  run_reset_order(m);
  run_reset_race_detector(m);
  run_reset_block_barriers(m);
  run_reset_named_barriers(m);
  run_reset_mbarriers(m);
  run_reset_engines(m);
  run_reset_proxy_fences(m);
  run_reset_cluster(m);
  run_reset_async_copies(m);
  run_reset_releases(m);
  load_constants(m);
  return run_tell_start(m);
}

const run_result *run_block(interpreter *m, const run_setup *setup, const run_controls *controls) {
  m->controls = *controls;
  const bool started = start(m, setup);
  if (started)
    run_take_turns(m);
  else
    run_stop(m, RUN_CUT_SHORT);
  if (m->result.end == RUN_FINISHED) run_check_releases(m, SMEM_NONE);
  run_close_fault_log(m);
  m->result.out_of_steps = m->result.steps > controls->step_limit;
  if (started) run_tell_end(m);
  return &m->result;
}
