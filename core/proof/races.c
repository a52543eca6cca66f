// No two threads touch one byte unordered, one of them writing and not both atomically. Each pair
// of accesses that no barrier certainly separates is one question for two symbolic threads.
//
// The accesses are taken to be inside their objects, which bounds.c enforces where it can.
#include "proof/spans.h"

static bool may_conflict(const span *a, const span *b) {
  const event *x = a->e, *y = b->e;
  return x->region == y->region && x->kind == y->kind && (x->writes || y->writes) &&
         !(x->atomic && y->atomic) && !a->is_absorbed && !b->is_absorbed &&
         a->offset->lo < b->offset->hi + b->size->hi && b->offset->lo < a->offset->hi + a->size->hi;
}

static bool needs_proof(prover *p, const span *a, const span *b, bool warp_has_met) {
  if (!may_conflict(a, b) || may_stop(p)) return false;
  meeting m = groups_meet(p, a, b);
  return m == MEET_ANYWHERE || (m == MEET_IN_WARP && !warp_has_met);
}

// The lanes of one matrix store write different bytes, but any of them may stand behind a thread.
static term *rivals(prover *p, const ordering *o) {
  const event *e = o->first;
  const smem_inst *inst = &p->tr->kernel->insts[e->inst];
  if (!e->by_any_lane && !o->second->by_any_lane) return threads_differ(p->tr);
  if (e != o->second || o->split) return p->t->truth;
  const smem_inst *rows = &p->tr->kernel->insts[inst->operands[2]];
  bool has_rows = rows->op != SMEM_OP_CONST || rows->imm != 1;
  term *differ = has_rows ? term_not(p->t, same_warp(p->tr)) : threads_differ(p->tr);
  for (const frame *f = has_rows ? e->frame->parent : e->frame; f && !f->synchronises;
       f = f->parent)
    differ = term_or(p->t, differ, term_ne(p->t, f->counter, f->other));
  return differ;
}

static bool is_wrapped_product(term *x, void *unused) {
  (void)unused;
  return term_is_wrap(x) && x->uses & USES_PRODUCT;
}

// Every thread's access is inside, so also that of thread 1, or of iteration 1. That bounds a
// stride, and shows that its other multiples do not wrap around.
static void bound_strides(prover *p, const span *s) {
  const trace *tr = p->tr;
  terms *t = p->t;
  viewpoint origin = {0};
  for (int axis = 0; axis < 3; axis++)
    origin.bindings[origin.count++] = (binding){tr->thread[axis], term_constant(t, 0)};
  for (const frame *f = s->e->frame; f && !f->synchronises; f = f->parent)
    view_iteration(&origin, f, term_constant(t, 0));
  term *holds = term_if(t, s->e->guard, span_inside(p, s));
  inquiry_given(&p->in, seen_from(tr, &origin, holds));
  for (size_t i = 0; i < origin.count; i++) {
    viewpoint step = origin;
    step.bindings[i].to = term_constant(t, 1);
    term *exists = i < 3 ? term_at_least(t, tr->block[i], 2) : t->truth;
    inquiry_given(&p->in, term_if(t, exists, seen_from(tr, &step, holds)));
  }
}

static bool is_wrap(term *x, void *unused) {
  (void)unused;
  return term_is_wrap(x);
}

// A loop that starts at a wrapped index would have left the object in its first iteration.
static void bound_start(prover *p, const span *s, const viewpoint *view) {
  const frame *f = s->e->frame;
  if (!f || !term_find(p->t, s->offset, is_wrap, NULL)) return;
  term *holds = term_if(p->t, s->e->guard, span_inside(p, s));
  holds = term_replace(p->t, holds, f->counter, term_constant(p->t, 0));
  inquiry_given(&p->in, seen_from(p->tr, view, holds));
}

static bool refuted_in_any_way(prover *p, const span *a, const span *b, const viewpoint *view) {
  if (a->e->kind == EVENT_ACCESS) {
    bound_start(p, a, NULL);
    bound_start(p, b, view);
  }
  bool wraps[] = {term_find(p->t, a->offset, is_wrapped_product, NULL),
                  term_find(p->t, b->offset, is_wrapped_product, NULL)};
  if (wraps[0]) bound_strides(p, a);
  if (wraps[1] && a != b) bound_strides(p, b);
  return refuted(p);
}

static bool refuted_with(prover *p, term *formula) {
  inquiry_goal(&p->in, formula);
  return inquiry_refuted(&p->in, EFFORT_NORMAL, NULL);
}

static void suspect_race(prover *p, const ordering *o, const viewpoint *view) {
  suspect s = describe_suspect(p, SMEM_TAG_RACE, o->second, o->first);
  const event *a = o->first, *b = o->second;
  size_t goals = p->in.q.goals.count;
  if (p->method->exhaustive && a->value && b->value && !a->atomic && !b->atomic &&
      a->size == b->size)
    s.same_value =
        refuted_with(p, term_or(p->t, term_ne(p->t, a->value, seen_from(p->tr, view, b->value)),
                                term_ne(p->t, a->offset, seen_from(p->tr, view, b->offset))));
  p->in.q.goals.count = goals;
  s.same_warp = p->method->exhaustive && refuted_with(p, term_not(p->t, same_warp(p->tr)));
  if (!s.guess && p->warp_barriers == WARP_BARRIERS_STRAY)
    s.guess = "warp barriers that the lanes of their masks may not all reach";
  add_suspect(p, s);
}

// A copy in flight also races with its own thread.
static void prove_copy_awaited(prover *p, const span *a, const span *b, const ordering *o) {
  if (a == b && !o->split) return;
  viewpoint view = second_view(p, o, false);
  both_happen(p, o, &view);
  ranges_meet(p, a, b, &view);
  inquiry_goal(&p->in, term_le(p->t, seen_from(p->tr, &view, b->e->landed), a->e->group));
  if (!is_handed_over(p, a->e, b->e, &view) && !refuted(p))
    add_suspect(p, describe_suspect(p, SMEM_TAG_RACE, b->e, a->e));
}

static void prove_ordering(prover *p, const span *a, const span *b, const ordering *o) {
  if (a->e->group) prove_copy_awaited(p, a, b, o);
  viewpoint view;
  if (!happen_unordered(p, o, &view, false)) return;
  ranges_meet(p, a, b, &view);
  inquiry_goal(&p->in, rivals(p, o));
  tell_of_tickets(p, a->e, b->e, &view);
  tell_of_ranks(p, a->e, b->e, &view);
  if (!is_handed_over(p, a->e, b->e, &view) && !refuted_in_any_way(p, a, b, &view))
    suspect_race(p, o, &view);
}

static void prove_across_iterations(prover *p, const spans *all, size_t index, const frame *f,
                                    bool warp_has_met) {
  const span *a = &all->items[index];
  while (index > 0 && index_of(p, all->items[index - 1].e) >= f->first) index--;
  for (; index < all->count && index_of(p, all->items[index].e) < f->end && !may_stop(p); index++) {
    const span *b = &all->items[index];
    terms_spend(p->t, 1);
    for (int is_far = 0; is_far < 2 && needs_proof(p, a, b, warp_has_met); is_far++)
      prove_ordering(p, a, b, &(ordering){a->e, b->e, f, is_far});
  }
}

void prove_no_races(prover *p) {
  spans all = gather_spans(p);
  for (size_t i = 0; i < all.count && !may_stop(p); i++) {
    const span *a = &all.items[i];
    size_t horizon = horizon_of(p, a->e), warp_horizon = warp_horizon_of(p, a->e, horizon);
    for (const span *b = a; b < all.items + all.count && index_of(p, b->e) < horizon; b++) {
      terms_spend(p->t, 1);
      if (needs_proof(p, a, b, index_of(p, b->e) > warp_horizon))
        prove_ordering(p, a, b, &(ordering){a->e, b->e, NULL, false});
    }
    for (const frame *f = a->e->frame; f && f->end <= horizon; f = f->parent)
      if (f->synchronises) prove_across_iterations(p, &all, i, f, warp_horizon < f->end);
  }
}

static bool may_alias(const prover *p, const event *load, const event *write) {
  const smem_inst *insts = p->tr->kernel->insts;
  if (write->kind != EVENT_ACCESS || !write->writes || write->region != load->region) return false;
  smem_id a = p->tr->flow->addresses->of[insts[load->inst].operands[0]].root;
  smem_id b = p->tr->flow->addresses->of[insts[write->inst].operands[0]].root;
  return load->offset || a == b || a >= SMEM_LOST || b >= SMEM_LOST;
}

static bool may_run_beside(prover *p, const event *a, const event *b) {
  ordering o = {.first = a, .second = b};
  for (bool more = first_ordering(&o); more; more = next_ordering(&o)) {
    viewpoint view;
    if (!happen_unordered(p, &o, &view, false)) continue;
    if (a->offset)
      ranges_meet(p, &(span){.e = a, .offset = a->offset, .size = a->size},
                  &(span){.e = b, .offset = b->offset, .size = b->size}, &view);
    inquiry_goal(&p->in, threads_differ(p->tr));
    if (a->group || !inquiry_refuted(&p->in, EFFORT_QUICK, NULL)) return true;
  }
  return false;
}

bool distrust_contested_loads(prover *p) {
  bool found = false;
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  for (const event *load = events; load < end; load++) {
    scope *learnt = &p->tr->lessons->insts[load->inst];
    for (const event *write = events; load->trusted && *learnt != SCOPE_THREAD && write < end;
         write++) {
      terms_spend(p->t, 1);
      if (may_alias(p, load, write) &&
          (may_run_beside(p, load, write) || may_run_beside(p, write, load))) {
        *learnt = SCOPE_THREAD;
        found = true;
      }
    }
  }
  return found;
}
