#include "proof/leads.h"

#include "order/agreement.h"

enum { MAX_SOLVED = 2 }; // questions that go to Z3

// Each of these leaves the question that it could not refute in the inquiry.

static bool may_hold(inquiry *in, const event *e, term *formula) {
  if (formula == in->t->falsity) return false;
  inquiry_start(in, in->tr);
  inquiry_goal(in, formula);
  inquiry_happens(in, e, NULL);
  return !inquiry_excluded(in);
}

static bool may_be_misaligned(inquiry *in, const event *e) {
  const smem_kernel *kernel = in->tr->kernel;
  const unsigned needed = kernel->insts[e->inst].alignment[e->operand];
  if (e->kind == EVENT_UNMODELLED) return may_hold(in, e, in->t->truth);
  if (e->kind != EVENT_ACCESS || !e->offset || !in->tr->checked[e->region] || !needed) return false;
  term *offset = term_plus(in->t, e->offset, -(wide)kernel->objects[e->object].shift);
  term *is_off = term_at_least(in->t, term_mod_by(in->t, offset, needed), 1);
  return is_off != in->t->falsity &&
         may_hold(in, e, term_and(in->t, is_off, plausibly_inside(in->tr, e)));
}

static bool may_misuse_mask(inquiry *in, const event *e) {
  if (may_hold(in, e, term_not(in->t, mask_names(in, e->mask, in->tr->rank)))) return true;
  term *named = is_named_by(in, e);
  return !never_differs(in, e, e->mask, named) ||
         stray_thread_reaches(in, e, named, EVENT_COLLECTIVE) ||
         stray_thread_reaches(in, e, named, EVENT_WARP_BARRIER) ||
         (e->kind == EVENT_COLLECTIVE && stray_thread_reaches(in, e, named, EVENT_BARRIER));
}

static bool may_diverge(inquiry *in, const event *e) {
  return stray_thread_reaches(in, e, e->mask ? is_named_by(in, e) : in->t->truth, EVENT_BARRIER);
}

static bool is_like(const event *e, const event *last) {
  return last && e->kind != EVENT_ACCESS && e->kind == last->kind && e->guard == last->guard &&
         e->mask == last->mask && e->frame == last->frame;
}

static void ask(smem_arena *arena, inquiry *in, const uint32_t *doubts, smem_tag tag,
                unsigned *solved, suspicions *found) {
  const trace *tr = in->tr;
  bool *is_suspected = SMEM_NEW(tr->t->arena, bool, tr->kernel->inst_count);
  const event *last = NULL;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (!(doubts[e->inst] >> tag & 1) || is_suspected[e->inst] || is_like(e, last)) continue;
    last = e;
    bool is_open = tag == SMEM_TAG_MISALIGNED ? may_be_misaligned(in, e)
                   : tag == SMEM_TAG_MASK     ? may_misuse_mask(in, e)
                                              : may_diverge(in, e);
    smem_suspicion one = {.tag = tag, .inst = e->inst, .other = SMEM_NONE};
    // What the trace does not know, a run cannot be told.
    if (is_open && *solved < MAX_SOLVED && !describe_suspect(in, tag, e, NULL).guess) {
      ++*solved;
      is_open = !inquiry_refuted(in, EFFORT_FULL, &in->example);
      take_lead(arena, in, &one.lead);
    }
    if (is_open) SMEM_PUSH(arena, *found, one);
    is_suspected[e->inst] = is_open;
  }
}

void find_leads(smem_arena *arena, trace *tr, const uint32_t *doubts, bool wants_values,
                suspicions *found) {
  inquiry in = {.tr = tr, .t = tr->t, .effort = EFFORT_NORMAL};
  unsigned solved = wants_values ? 0 : MAX_SOLVED;
  ask(arena, &in, doubts, SMEM_TAG_DIVERGENCE, &solved, found);
  ask(arena, &in, doubts, SMEM_TAG_MASK, &solved, found);
  ask(arena, &in, doubts, SMEM_TAG_MISALIGNED, &solved, found);
}
