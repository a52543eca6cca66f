// The steps that tell an observer what the lanes have done. Only its program has any.
#include "run/machine.h"

bool run_announce(interpreter *m) {
  const smem_kernel *kernel = m->kernel;
  const run_setup *setup = m->setup;
  if (!m->controls.observer->begins) return true;
  uint64_t *params = SMEM_NEW(m->arena, uint64_t, kernel->param_count);
  uint64_t *objects = SMEM_NEW(m->arena, uint64_t, kernel->object_count);
  for (smem_id i = 0; i < kernel->param_count; i++) params[i] = setup->params[i].bits;
  for (smem_id i = 0; i < kernel->object_count; i++) objects[i] = m->regions.items[i + 1].base;
  smem_run_start start = {.dynamic_bytes = setup->dynamic_bytes.bits,
                          .dynamic_known = setup->dynamic_known,
                          .params = params,
                          .objects = objects};
  for (int axis = 0; axis < 3; axis++) {
    start.block[axis] = (unsigned)setup->block[axis].bits;
    start.grid[axis] = (unsigned)setup->grid[axis].bits;
    start.block_index[axis] = (unsigned)setup->block_index[axis].bits;
  }
  return m->controls.observer->begins(m->controls.observer->context, &start);
}

void run_tell(const cursor *c) {
  const smem_observer *observer = c->m->controls.observer;
  if (!observer) return;
  const step *at = c->at;
  FOR_LANES(lane, c->lanes) {
    const unsigned rank = thread_of(c->w, lane);
    const unsigned path = c->w->control[lane] & RESTS_GUESS ? SMEM_GUESSED_PATH : 0;
    if (at->kind == STEP_TELL_BLOCK && observer->enters)
      observer->enters(observer->context, rank, at->id, path);
    if (at->kind == STEP_TELL_RETURN && observer->returns)
      observer->returns(observer->context, rank);
    if (at->kind != STEP_TELL_INST || !observer->executes) continue;
    const scalar value = c->m->kernel->insts[at->id].bits ? operand(c, 0, lane) : (scalar){0};
    observer->executes(observer->context, rank, at->id, value.bits,
                       path | (value.rests & RESTS_GUESS ? SMEM_GUESSED_VALUE : 0));
  }
}
