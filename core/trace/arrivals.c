// Named barriers and mbarriers. Their events only say what a thread does; core/order/phases.c
// decides what that orders.
#include "trace/arrivals.h"

#include "trace/integers.h"
#include "trace/question.h"
#include "trace/unknowns.h"

static term *simplified(thread_state *here, term *x) {
  return term_tabulated(here->t, term_assuming(here->t, x, here->guard));
}

static term *operand_here(thread_state *here, const smem_inst *inst, unsigned operand) {
  return simplified(here, unsigned_operand(here, inst, operand));
}

void execute_named_barrier(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  term *number = operand_here(here, inst, 0), *count = operand_here(here, inst, 1);
  event *arrival = record(here, EVENT_ARRIVAL, id);
  arrival->key = number;
  arrival->expected = count;
  if (inst->imm) record(here, EVENT_AWAIT, id)->key = number;
}

void execute_counted_barrier(thread_state *here, smem_id id) {
  record(here, EVENT_ARRIVAL, id)->key = term_constant(here->t, 0);
  record(here, EVENT_AWAIT, id)->key = term_constant(here->t, 0);
}

void execute_mbarrier(thread_state *here, smem_id id) {
  terms *t = here->t;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  event *access = latest_event(here);
  bool matters = here->tr->slice->insts[id].matters && inst->bits;
  if (matters) here->values[id] = unknown_value(here, id, SCOPE_THREAD, "the state of an mbarrier");
  term *operand = operand_here(here, inst, 1);
  bool arrives = inst->op == SMEM_OP_MBARRIER_ARRIVE;
  if (access->path_decides || (arrives && (inst->imm == SMEM_ARRIVE_AND_DROP ||
                                           !term_is_constant(operand) || operand->lo != 1))) {
    record(here, EVENT_UNMODELLED, id)->what =
        access->path_decides ? "an mbarrier in an object that is chosen at run time"
                             : "an arrival that counts for several threads, or drops out";
    return;
  }
  if (!access->offset || (inst->op == SMEM_OP_MBARRIER_TEST && !matters)) return;
  access->offset = simplified(here, access->offset);
  term *key = term_plus(t, access->offset, mbarrier_keys(access->region));
  event_kind kind = inst->op == SMEM_OP_MBARRIER_INIT       ? EVENT_SETUP
                    : !arrives                              ? EVENT_AWAIT
                    : inst->imm == SMEM_ARRIVE_AFTER_COPIES ? EVENT_HOLD
                                                            : EVENT_ARRIVAL;
  event *e = record(here, kind, id);
  e->key = key;
  if (kind == EVENT_SETUP) e->expected = operand;
  if (kind == EVENT_ARRIVAL && matters) e->result = here->values[id].x;
  if (kind != EVENT_AWAIT) return;
  e->guard = term_and(t, e->guard, here->values[id].x);
  e->awaited = inst->imm ? term_mod_by(t, operand, 2) : here->values[inst->operands[1]].x;
}

// A loop that does nothing but repeat one test, and ends only when that succeeds, is one wait.
void collapse_polling(thread_state *here, frame *f, const incoming *exits, term *entered) {
  if (f->end - f->first != 2) return;
  event *access = &here->tr->events.items[f->first], *wait = access + 1;
  if (wait->kind != EVENT_AWAIT || access->kind != EVENT_ACCESS || wait->frame != f ||
      term_mentions(here->t, wait->key, f->counter->symbol) ||
      term_mentions(here->t, wait->awaited, f->counter->symbol))
    return;
  terms *t = here->t;
  term *before = term_replace(t, wait->guard, f->counter, term_plus(t, f->counter, -1));
  term *passed = term_or(t, wait->guard, term_and(t, term_at_least(t, f->counter, 1), before));
  inquiry in = {0};
  for (; exits; exits = exits->next)
    if (!term_implies(exits->path->guard, wait->guard) &&
        !always_holds(&in, here->tr,
                      &(event){.frame = f, .guard = exits->path->guard, .facts = here->facts},
                      passed))
      return;
  for (event *e = access; e <= wait; e++) {
    e->frame = f->parent;
    e->guard = entered;
    e->facts = here->facts;
  }
}
