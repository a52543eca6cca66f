#include "trace/thread.h"

#include "trace/question.h"
#include "trace/start.h"

enum { MAX_EVENTS = 60000 };

event *record(thread_state *here, event_kind kind, smem_id id) {
  trace *tr = here->tr;
  if (tr->events.count == MAX_EVENTS) terms_give_up(here->t);
  event e = {.kind = kind,
             .inst = id,
             .frame = here->frame,
             .facts = here->facts,
             .guard = here->guard,
             .region = REGION_ELSEWHERE,
             .landed = here->values[tr->kernel->inst_count + GROUPS_LANDED].x};
  SMEM_PUSH(here->t->arena, tr->events, e);
  return &tr->events.items[tr->events.count - 1];
}

frame *enter_frame(thread_state *here, wide last_iteration) {
  if (depth_of(here->frame) == MAX_FRAME_DEPTH) terms_give_up(here->t);
  frame *f = SMEM_NEW(here->t->arena, frame, 1);
  *f = (frame){.parent = here->frame,
               .depth = depth_of(here->frame) + 1,
               .counter = term_variable(here->t, 0, last_iteration, USES_COUNTER),
               .other = term_variable(here->t, 0, last_iteration, USES_COUNTER),
               .invariant = here->t->truth,
               .growth = here->t->truth,
               .first = here->tr->events.count};
  return here->frame = f;
}

void leave_frame(thread_state *here) {
  SMEM_ASSERT(here->t->arena, here->frame);
  here->frame->end = here->tr->events.count;
  here->frame = here->frame->parent;
}

// A launch in which the condition fails is aborted, and no claim is made about it.
void learn(thread_state *here, term *holds) {
  // Narrowing is for the whole kernel, so it must not reach back over an access. What a thread
  // finds of its own index bounds the block only if every thread comes here.
  if (here->guard == here->t->truth && !here->frame && !here->has_accessed &&
      (!here->may_lack_threads || is_uniform(holds)))
    holds = narrow_launch(here->tr, holds);
  remember(here, holds);
}

bool holds_here(thread_state *here, term *given, term *formula) {
  inquiry in = {0};
  const event now = {.guard = term_and(here->t, here->guard, given), .facts = here->facts};
  return always_holds(&in, here->tr, &now, formula);
}

void remember(thread_state *here, term *holds) {
  SMEM_ASSERT(here->t->arena, term_is_formula(holds));
  if (holds == here->t->truth) return;
  fact *f = SMEM_NEW(here->t->arena, fact, 1);
  *f = (fact){here->guard, holds, here->facts};
  here->facts = f;
}

void require(thread_state *here, smem_id id, term *holds) {
  event *e = record(here, EVENT_CHECK, id);
  e->condition = holds;
  // Asked later, it could be proved from ranges that it has itself helped to narrow.
  inquiry in = {0};
  if (here->tr->exact_facts && !here->has_accessed && !here->probing)
    e->is_open = !always_holds(&in, here->tr, e, holds);
  learn(here, holds);
}
