// The pipeline has a trace of its own, so its findings are carried over by instruction.
#include "proof/signals.h"

static bool may_be_deadlock(hitch why) {
  return why == HITCH_STUCK || why == HITCH_MAY_MISS_PHASE || why == HITCH_ENDLESS;
}

// Its terms are those of all rounds at once, so what they guess says nothing.
static suspect describe_in_pipeline(inquiry *in, smem_tag tag, const event *e, const event *other) {
  suspect s = describe_suspect(in, tag, e, other);
  s.guess = NULL;
  s.is_in_pipeline = true;
  s.rests_on_grid |= e->frame || (other && other->frame);
  return s;
}

static const event *first_signal(const trace *tr) {
  const event *e = tr->events.items, *end = e + tr->events.count;
  while (e < end - 1 && !is_signal(e) && !(e->kind == EVENT_ACCESS && is_detached(e))) e++;
  return e;
}

// Nothing is known of any signal then. Accepting a hang does not accept what it keeps from view.
static void leave_all_open(inquiry *in, const pipeline *p, ledger *l) {
  const trace *tr = in->tr;
  const event *first = tr->events.items, *end = first + tr->events.count;
  suspect s =
      describe_in_pipeline(in, may_be_deadlock(p->hitch) ? SMEM_TAG_DEADLOCK : SMEM_TAG_UNPROVEN,
                           p->stopped_at ? p->stopped_at : first_signal(tr), NULL);
  s.hitch = p->hitch;
  in->example = p->example;
  const bool is_accepted = may_be_silenced(l, &s);
  for (const event *e = first; e < end; e++)
    if (owes(l, e, OWES_PHASE)) leave_open(l, e, OWES_PHASE, &s);
  if (is_accepted && tr->slice->has_detached) s.tag = SMEM_TAG_UNPROVEN;
  for (const event *e = first; e < end && tr->slice->has_detached; e++)
    if (owes(l, e, OWES_NO_RACE) && (!is_accepted || is_detached(e)))
      leave_open(l, e, OWES_NO_RACE, &s);
}

// A pair of plain accesses is left to races.c, which knows more of their addresses.
static void leave_pair_open(inquiry *in, const open_pair *pair, const bool *owed, ledger *l) {
  const trace *tr = in->tr;
  const event *own = has_own_order(tr->kernel, pair->later) ? pair->later : pair->earlier;
  if (pair->tag == SMEM_TAG_PROXY_REUSE || !own || !has_own_order(tr->kernel, own)) return;
  const suspect s = describe_in_pipeline(in, pair->tag, pair->later, pair->earlier);
  in->example = pair->example;
  terms_spend(tr->t, (int64_t)tr->events.count / 8);
  for (size_t i = 0; i < tr->events.count; i++)
    if (owed[i] && tr->events.items[i].inst == own->inst)
      leave_open(l, &tr->events.items[i], OWES_NO_RACE, &s);
}

void prove_signals(inquiry *in, const pipeline *p, ledger *l) {
  const trace *tr = in->tr;
  const event *first = tr->events.items, *end = first + tr->events.count;
  if (first == end) return;
  bool *owed = SMEM_NEW(tr->t->arena, bool, tr->events.count);
  for (const event *e = first; e < end; e++) owed[e - first] = owes(l, e, OWES_NO_RACE);
  for (size_t i = 0; i < p->open.count; i++) leave_pair_open(in, &p->open.items[i], owed, l);
  if (p->hitch) leave_all_open(in, p, l);
  in->example = (model){0};
  if (p->is_partial && !may_stop(l)) terms_give_up(tr->t);
  for (const event *e = first; e < end && is_complete(p); e++) {
    if (owes(l, e, OWES_PHASE)) discharge(l, e, OWES_PHASE, RULE_PHASES_COUNTED);
    if (owes(l, e, OWES_NO_RACE) && (!p->is_racy[e->inst] || has_own_order(tr->kernel, e)))
      discharge(l, e, OWES_NO_RACE, RULE_HANDED_OVER);
  }
}

suspects find_unfenced_reuse(smem_arena *arena, inquiry *in, const pipeline *p) {
  suspects found = {0};
  for (const open_pair *o = p->open.items; o < p->open.items + p->open.count; o++)
    if (o->tag == SMEM_TAG_PROXY_REUSE) {
      SMEM_PUSH(arena, found, describe_in_pipeline(in, o->tag, o->later, o->earlier));
      take_lead(arena, &(inquiry){.tr = in->tr, .example = o->example},
                &found.items[found.count - 1].lead);
    }
  return found;
}

bool distrust_posts(const trace *tr, const pipeline *p, const suspects *open) {
  bool any = false;
  for (const suspect *s = open->items; s < open->items + open->count; s++) {
    const smem_id parties[] = {s->at.inst, s->other.inst};
    for (int i = 0; i < 2 && s->tag == SMEM_TAG_RACE; i++)
      if (parties[i] != SMEM_NONE && p->is_posted[parties[i]] && !tr->lessons->raced[parties[i]])
        any = tr->lessons->raced[parties[i]] = true;
  }
  return any;
}
