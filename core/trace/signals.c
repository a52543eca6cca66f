// Named barriers and mbarriers. Their events only say what a thread does; core/proof/phases.c
// decides what that orders.
#include "trace/machine.h"
#include "trace/question.h"

static term *simplified(machine *m, term *x) {
  return term_tabulated(m->t, term_assuming(m->t, x, m->guard));
}

static term *operand_here(machine *m, const smem_inst *inst, unsigned operand) {
  smem_id id = inst->operands[operand];
  return simplified(m, as_unsigned(m, m->values[id], bits_of(m, id)));
}

void execute_named_barrier(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  term *number = operand_here(m, inst, 0), *count = operand_here(m, inst, 1);
  event *arrival = record(m, EVENT_ARRIVAL, id);
  arrival->value = number;
  arrival->size = count;
  if (inst->imm) record(m, EVENT_AWAIT, id)->value = number;
}

void execute_mbarrier(machine *m, smem_id id) {
  terms *t = m->t;
  const smem_inst *inst = &m->tr->kernel->insts[id];
  event *access = &m->tr->events.items[m->tr->events.count - 1];
  bool matters = m->tr->flow->insts[id].matters && inst->bits;
  if (matters) m->values[id] = unknown_value(m, id, SCOPE_THREAD, "the state of an mbarrier");
  term *operand = operand_here(m, inst, 1);
  bool arrives = inst->op == SMEM_OP_MBARRIER_ARRIVE;
  if (access->path_decides || (arrives && (inst->imm == SMEM_ARRIVE_AND_DROP ||
                                           !term_is_constant(operand) || operand->lo != 1))) {
    record(m, EVENT_UNMODELLED, id)->what =
        access->path_decides ? "an mbarrier in an object that is chosen at run time"
                             : "an arrival that counts for several threads, or drops out";
    return;
  }
  if (!access->offset || (inst->op == SMEM_OP_MBARRIER_TEST && !matters)) return;
  access->offset = simplified(m, access->offset);
  term *key = term_plus(t, access->offset, mbarrier_keys(access->region));
  event_kind kind = inst->op == SMEM_OP_MBARRIER_INIT       ? EVENT_SETUP
                    : !arrives                              ? EVENT_AWAIT
                    : inst->imm == SMEM_ARRIVE_AFTER_COPIES ? EVENT_HOLD
                                                            : EVENT_ARRIVAL;
  event *e = record(m, kind, id);
  e->value = key;
  if (kind == EVENT_SETUP) e->size = operand;
  if (kind == EVENT_ARRIVAL && matters) e->result = m->values[id].x;
  if (kind != EVENT_AWAIT) return;
  e->guard = term_and(t, e->guard, m->values[id].x);
  e->result = inst->imm ? term_mod_by(t, operand, 2) : m->values[inst->operands[1]].x;
}

// A loop that does nothing but repeat one test, and ends only when that succeeds, is one wait.
void collapse_polling(machine *m, frame *f, const arrival *exits, term *entered) {
  if (f->end - f->first != 2) return;
  event *access = &m->tr->events.items[f->first], *wait = access + 1;
  if (wait->kind != EVENT_AWAIT || access->kind != EVENT_ACCESS || wait->frame != f ||
      term_mentions(m->t, wait->value, f->counter->symbol) ||
      term_mentions(m->t, wait->result, f->counter->symbol))
    return;
  terms *t = m->t;
  term *before = term_replace(t, wait->guard, f->counter, term_plus(t, f->counter, -1));
  term *passed = term_or(t, wait->guard, term_and(t, term_at_least(t, f->counter, 1), before));
  inquiry in = {0};
  for (; exits; exits = exits->next)
    if (!term_implies(exits->path->guard, wait->guard) &&
        !always_holds(&in, m->tr,
                      &(event){.frame = f, .guard = exits->path->guard, .facts = m->facts}, passed))
      return;
  for (event *e = access; e <= wait; e++) {
    e->frame = f->parent;
    e->guard = entered;
    e->facts = m->facts;
  }
}
