// Named barriers and mbarriers. Their events only say what a thread does; pipeline/ decides what
// that orders.
#include "trace/arrivals.h"

#include "trace/integers.h"
#include "trace/question.h"
#include "trace/unknowns.h"

void execute_named_barrier(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  term *number = unsigned_operand(here, inst, 0), *count = unsigned_operand(here, inst, 1);
  event *arrival = record(here, EVENT_ARRIVAL, id);
  arrival->key = number;
  arrival->amount = count;
}

static event_kind kind_of(const smem_inst *inst) {
  if (inst->op == SMEM_OP_MBARRIER_INIT) return EVENT_SETUP;
  if (inst->op == SMEM_OP_MBARRIER_TEST) return EVENT_AWAIT;
  return inst->op == SMEM_OP_MBARRIER_BYTES || inst->imm == SMEM_ARRIVE_AFTER_COPIES
             ? EVENT_HOLD
             : EVENT_ARRIVAL;
}

void execute_mbarrier(thread_state *here, smem_id id) {
  terms *t = here->t;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  const event access = *latest_event(here);
  bool matters = here->tr->slice->insts[id].matters && inst->bits;
  if (matters) here->values[id] = unknown_value(here, id, SCOPE_THREAD, "the state of an mbarrier");
  if (access.path_decides) {
    record(here, EVENT_UNMODELLED, id)->what =
        "an mbarrier in an object that is chosen at run time";
    return;
  }
  if (!access.offset || (inst->op == SMEM_OP_MBARRIER_TEST && !matters)) return;
  term *operand = unsigned_operand(here, inst, 1);
  event *e = record(here, kind_of(inst), id);
  e->region = access.region;
  e->key = access.offset;
  e->block = access.block;
  e->blocks = access.blocks;
  if (matters) e->result = here->values[id].x;
  if (e->kind != EVENT_AWAIT) {
    e->amount = operand;
    return;
  }
  e->guard = term_and(t, e->guard, e->result);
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
    e->result = NULL;
    e->facts = here->facts;
  }
}
