#include "check/acceptance.h"

#include "check/inference.h"
#include "check/launch_shapes.h"

static bool has_dynamic_object(const task *task) {
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i] && task->kernel->objects[i].dynamic) return true;
  return false;
}

static bool is_likely_width(unsigned span, bool is_chosen, unsigned width) {
  return span < FEW_WIDTHS || (span / SMEM_WARP_SIZE < FEW_WIDTHS && width % SMEM_WARP_SIZE == 0) ||
         (is_chosen && !(width & (width - 1)));
}

// A simple condition leaves out safe blocks too, and those would trap. So the likely ones are
// tried. False if a block that the host itself chooses may still be left out.
static bool admit_other_widths(const strategy *s, const proof *inferred) {
  smem_condition shapes = s->runs.shapes;
  const bool is_chosen = chooses_block(s->task->arena, s->runs.launch, &shapes);
  conditions admitted = {0};
  SMEM_PUSH(s->task->arena, admitted, inferred->scenario.given);
  for (unsigned block[3] = {shapes.lo[0], 1, 1};
       shapes.hi[1] * shapes.hi[2] == 1 && block[0] <= shapes.hi[0]; block[0]++) {
    if (!is_likely_width(shapes.hi[0] - shapes.lo[0], is_chosen, block[0]) ||
        !smem_admits_block(&shapes, block) || smem_admits_block(&inferred->scenario.given, block))
      continue;
    scenario one = inferred->scenario;
    one.is_guessed = true;
    one.given = with_block(shapes, block);
    one.given.argument = inferred->scenario.given.argument;
    proof p;
    if (!tries(s->task, one, &GUESS, &p)) continue;
    SMEM_PUSH(s->task->arena, admitted, one.given);
    if (!p.outcome.infeasible) keep_proof(s, p);
  }
  // A block that is too wide for the objects would trap anyway.
  for (int axis = 0; axis < 3; axis++) {
    const unsigned widest = inferred->outcome.proof.widest[axis];
    if (widest >= shapes.lo[axis] && widest < shapes.hi[axis]) shapes.hi[axis] = widest;
  }
  return !is_chosen || launch_meets(s->task, s->runs.launch, &shapes, &admitted);
}

void accept_proof(const strategy *s, proof p) {
  const task *task = s->task;
  proof better;
  const bool may_trap = task->enforces && !admit_other_widths(s, &p);
  if (task->enforces || !smem_condition_covers(&p.scenario.given, &s->runs.shapes))
    narrow_to_bounds(task, &p);
  size_t checks = p.outcome.proof.plan.checks.count;
  if (checks && task->options->checks == SMEM_CHECKS_ON && s->runs.launch && !p.scenario.launch &&
      has_dynamic_object(task) &&
      tries(s->task, with_launch(s, p.scenario.given, false), &PLAIN, &better) &&
      !better.outcome.infeasible && better.outcome.proof.plan.checks.count < checks)
    p = better;
  p.may_trap_own_launch = may_trap;
  keep_proof(s, p);
}
