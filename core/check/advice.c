#include "check/advice.h"

#include "check/condition_text.h"
#include "check/launch_shapes.h"

enum { MAX_ALTERNATIVES = 4 };

static void add_alternative(const task *task, conditions *all, const smem_condition *c) {
  size_t kept = 0;
  for (size_t i = 0; i < all->count; i++)
    if (smem_condition_covers(&all->items[i], c)) return;
  for (size_t i = 0; i < all->count; i++)
    if (!smem_condition_covers(c, &all->items[i])) all->items[kept++] = all->items[i];
  all->count = kept;
  SMEM_PUSH(task->arena, *all, *c);
}

// What the launch says anyway need not be stated, unless that completes a block.
static smem_condition to_state(const task *task, const proof *p) {
  const smem_condition open = any_launch(task->kernel);
  smem_condition c = p->scenario.given;
  if (shape_is_fixed(&c) && !c.argument.relation) return c;
  for (int axis = 0; axis < 3; axis++) {
    if (c.lo[axis] != p->launched.lo[axis] || c.hi[axis] != p->launched.hi[axis]) continue;
    c.lo[axis] = open.lo[axis];
    c.hi[axis] = open.hi[axis];
  }
  return c;
}

static bool is_conditional(const smem_proofs *proofs, const smem_launch *launch) {
  for (size_t i = 0; i < proofs->all.count; i++)
    if (proofs->all.items[i].made_for == launch && proofs->all.items[i].condition) return true;
  return false;
}

const char *tested_annotation(const task *task, const smem_proofs *proofs) {
  const smem_kernel *kernel = task->kernel;
  const proof *first = proofs->all.items, *end = first + proofs->all.count;
  conditions any_of = {0};
  for (const proof *p = first; p < end; p++) {
    const smem_condition stated = to_state(task, p);
    if (p->condition) add_alternative(task, &any_of, &stated);
  }
  for (uint32_t i = 0; i < kernel->launch_count && any_of.count; i++) {
    const smem_launch *launch = &kernel->launches[i];
    smem_condition shapes;
    if (!is_conditional(proofs, launch) &&
        read_launch(task, launch, &shapes, &(smem_findings){0}) &&
        !launch_meets(task, launch, &shapes, &any_of))
      add_alternative(task, &any_of, &shapes);
    if (any_of.count > MAX_ALTERNATIVES) return NULL;
  }
  for (const proof *p = first; p < end; p++) {
    const smem_condition stated = to_state(task, p);
    if (!p->condition || !succeeded(&p->outcome) ||
        (any_of.count == 1 && smem_same_condition(any_of.items, &stated)))
      continue;
    scenario pasted = p->scenario;
    pasted.given = p->launched;
    pasted.any_of = any_of;
    proof again;
    if (!tries(task, pasted, &WITH_Z3, &again)) return NULL;
  }
  return any_of.count ? annotation_for(task, &any_of) : NULL;
}
