#include "proof/ownership.h"

void find_direct_writes(smem_arena *arena, const trace *tr, breaches *found) {
  const smem_kernel *kernel = tr->kernel;
  bool *reported = SMEM_NEW(tr->t->arena, bool, kernel->inst_count);
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || !e->offset || !e->writes || e->atomic || reported[e->inst] ||
        !kernel->objects[e->object].annotated ||
        tr->slice->addresses->of[kernel->insts[e->inst].operands[0]].owned)
      continue;
    reported[e->inst] = true;
    SMEM_PUSH(arena, *found, (breach){SMEM_TAG_DEREF_MUT, e->inst, e->object});
  }
}

// Of several parents, `on_claim` asks for all, so its failure is not certain to be the chosen
// one's.
static bool has_one_parent(const trace *tr, const event *claim) {
  smem_id pointer = tr->kernel->insts[claim->inst].operands[0];
  smem_id parent = tr->slice->addresses->of[pointer].origin[SMEM_ORIGIN_CLAIM];
  return parent < SMEM_LOST && tr->kernel->insts[parent].op == SMEM_OP_CLAIM;
}

// Only the certain case is reported, since any other is checked at run time.
void find_growing_claims(smem_arena *arena, inquiry *in, breaches *found) {
  trace *tr = in->tr;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++)
    if (e->kind == EVENT_CLAIM && has_one_parent(tr, e) && e->on_claim &&
        !(e->guard->uses & USES_GUESS) && always_holds(in, tr, e, term_not(in->t, e->on_claim)) &&
        !always_holds(in, tr, e, in->t->falsity))
      SMEM_PUSH(arena, *found, (breach){SMEM_TAG_SCOPE, e->inst, e->object});
}
