#include "trace/claims.h"

#include "trace/integers.h"
#include "trace/targets.h"

typedef struct {
  term *start, *count, *stride;
} claimed;

struct claim_table {
  claimed *of; // for each instruction
};

claim_table *claim_table_new(const trace *tr) {
  claim_table *claims = SMEM_NEW(tr->t->arena, claim_table, 1);
  claims->of = SMEM_NEW(tr->t->arena, claimed, tr->kernel->inst_count);
  return claims;
}

term *stays_on_claim(thread_state *here, const claim_table *claims, smem_id id, unsigned operand,
                     term *ahead, term *size) {
  terms *t = here->t;
  const smem_kernel *kernel = here->tr->kernel;
  smem_id address = kernel->insts[id].operands[operand],
          claim = here->tr->slice->addresses->of[address].claim;
  if (claim >= SMEM_LOST) return NULL;
  smem_id loop = kernel->blocks[here->tr->slice->insts[claim].block].loop;
  if (loop != SMEM_NONE && !loop_contains(&kernel->loops[loop], here->tr->slice->insts[id].block))
    return NULL;
  const claimed *c = &claims->of[claim];
  wide element = kernel->insts[claim].imm;
  term *distance = term_sub(t, term_add(t, here->values[address].x, ahead), c->start);
  if (kernel->insts[id].flags & SMEM_SHARED_SPACE) distance = term_plus(t, distance, SHARED_WINDOW);
  term *pitch = term_times(t, c->stride, element), *end = term_add(t, distance, size);
  term *last = term_mul(t, term_plus(t, c->count, -1), pitch);
  term *inside =
      term_and(t, term_at_least(t, distance, 0), term_le(t, end, term_plus(t, last, element)));
  term *on_element = term_at_most(t, term_add(t, term_mod(t, distance, pitch), size), element);
  return term_and(t, inside, term_or(t, term_at_most(t, c->stride, 1), on_element));
}

void execute_claim(thread_state *here, claim_table *claims, smem_id id) {
  terms *t = here->t;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  here->values[id] = here->values[inst->operands[0]];
  claimed *c = &claims->of[id];
  *c = (claimed){here->values[id].x, signed_operand(here, inst, 1), signed_operand(here, inst, 2)};
  term *positive = term_and(t, term_at_least(t, c->count, 1), term_at_least(t, c->stride, 1));
  require(here, id, positive);
  record(here, EVENT_UNIFORM, id)->agreed = c->count;
  record(here, EVENT_UNIFORM, id)->agreed = c->stride;
  targets all;
  find_targets(here, id, 0, &all);
  for (unsigned i = 0; i < all.count; i++) {
    if (!all.items[i].offset && !all.items[i].lost) continue;
    event *e = record_at(here, EVENT_CLAIM, id, 0, &all, i);
    if (!e->offset) continue;
    e->writes = true;
    e->size = term_constant(t, inst->imm);
    term *pitch = term_times(t, c->stride, inst->imm);
    e->on_claim = stays_on_claim(here, claims, id, 0,
                                 term_mul(t, term_plus(t, c->count, -1), pitch), e->size);
    repeat_event(here, c->count, pitch);
  }
}
