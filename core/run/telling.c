#include "run/telling.h"

#include "run/happens_before.h"
#include "run/regions.h"

bool run_tell_start(interpreter *m) {
  const smem_kernel *kernel = m->kernel;
  const run_setup *setup = m->setup;
  const smem_observer *observer = m->controls.observer;
  if (!observer) return true;
  uint64_t *params = SMEM_NEW(m->arena, uint64_t, kernel->param_count);
  uint64_t *objects = SMEM_NEW(m->arena, uint64_t, kernel->object_count);
  for (smem_id i = 0; i < kernel->param_count; i++) params[i] = setup->params[i].bits;
  for (smem_id i = 0; i < kernel->object_count; i++) objects[i] = run_object_region(m, i)->base;
  smem_run_start start = {.dynamic_bytes = setup->dynamic_bytes.bits,
                          .dynamic_known = setup->dynamic_known,
                          .params = params,
                          .objects = objects};
  for (int axis = 0; axis < 3; axis++) {
    start.block[axis] = (unsigned)setup->block[axis].bits;
    start.grid[axis] = (unsigned)setup->grid[axis].bits;
    start.block_index[axis] = (unsigned)setup->block_index[axis].bits;
  }
  *m->controls.announced = !observer->begins || observer->begins(observer->context, &start);
  return *m->controls.announced;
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

void run_tell_end(const interpreter *m) {
  const smem_observer *observer = m->controls.observer;
  const run_result *result = &m->result;
  if (observer && observer->ends)
    observer->ends(observer->context, result->end, result->faults.items, result->faults.count);
}

void run_tell_signal(const interpreter *m, run_signal signal) {
  signal.time = run_times_of(m)->now;
  if (m->controls.on_signal) m->controls.on_signal(m->controls.context, &signal);
}
