// A lane's rank in a ballot is the number of bits below its own. A lane that voted yes is counted
// in the rank of each higher lane and in the total, but not in its own rank.
#include "proof/prover.h"

typedef struct ballot_rank {
  const event *vote;
  term *rank;
} ballot_rank;

static bool is_partial_count(term *x, void *context) {
  const term *ballot = context;
  return x->kind == TERM_BIT_COUNT && x->value == SMEM_OP_POPCOUNT * 128 + 32 &&
         x->args[0] != ballot && x->symbols & ballot->symbols;
}

// Compared thread by thread, so that it does not matter how the mask of lower lanes is written.
static bool is_rank(prover *p, const event *vote, const term *count) {
  terms *t = p->t;
  term *thread = p->tr->thread[0];
  for (wide rank = 0; rank <= thread->hi; rank++) {
    term *here = term_constant(t, rank);
    term *counted = term_mod_by(t, term_replace(t, count->args[0], thread, here), wide_power(32));
    term *ballot = term_replace(t, vote->result, thread, here);
    if (counted != term_mod_by(t, ballot, wide_power((unsigned)rank % SMEM_WARP_SIZE)))
      return false;
  }
  return true;
}

static bool ballots_are_known(const prover *p) {
  return p->tr->rank == p->tr->thread[0] && !p->tr->lessons->collectives_diverge;
}

static bool is_full_ballot(const event *e) {
  return e->kind == EVENT_COLLECTIVE && e->result && e->value->lo == UINT32_MAX;
}

// A lane that has left the kernel gives a 0.
term *ballot_bit(const prover *p, term *mask, term *rank) {
  if (mask->kind == TERM_MOD && mask->args[1]->lo == wide_power(32)) mask = mask->args[0];
  if (!mask->symbol || mask->symbol->origin != SMEM_OP_VOTE || !ballots_are_known(p)) return NULL;
  for (const event *e = p->tr->events.items; e < p->tr->events.items + p->tr->events.count; e++) {
    terms_spend(p->t, 1);
    if (!is_full_ballot(e) || e->result->symbol != mask->symbol) continue;
    viewpoint view = {.bindings = {{p->tr->thread[0], rank}}, .count = 1};
    uint32_t argument = 0;
    for (const frame *f = e->frame; f; f = f->parent)
      view_iteration(&view, f, mask->args[argument++]);
    return seen_from(p->tr, &view, term_and(p->t, e->guard, e->size));
  }
  return NULL;
}

void find_ranks(prover *p) {
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  p->ranks.count = 0;
  if (!ballots_are_known(p)) return;
  for (const event *vote = events; vote < end; vote++) {
    if (!is_full_ballot(vote)) continue;
    term *last = NULL;
    for (const event *e = vote; e < end && encloses(vote->frame, e->frame); e++) {
      bool may_use = e->offset && e->offset->symbols & vote->result->symbols;
      term *count = may_use ? term_find(p->t, e->offset, is_partial_count, vote->result) : NULL;
      if (count && count != last && is_rank(p, vote, count))
        SMEM_PUSH(p->t->arena, p->ranks, (ballot_rank){vote, count});
      if (count) last = count;
    }
  }
}

static term *voted_yes(const prover *p, const ballot_rank *r, const viewpoint *view) {
  return seen_from(p->tr, view, term_and(p->t, r->vote->guard, r->vote->size));
}

void tell_of_ranks(prover *p, const event *first, const event *second, const viewpoint *view) {
  terms *t = p->t;
  const trace *tr = p->tr;
  for (const ballot_rank *r = p->ranks.items; r < p->ranks.items + p->ranks.count; r++) {
    const event *accesses[] = {first, second};
    const viewpoint *views[] = {NULL, view};
    term *total = term_bit_count(t, SMEM_OP_POPCOUNT, 32, r->vote->result);
    bool both = true;
    for (int i = 0; i < 2; i++) {
      bool uses = encloses(r->vote->frame, accesses[i]->frame) &&
                  term_mentions(t, accesses[i]->offset, r->vote->result->symbol);
      both &= uses;
      if (uses)
        inquiry_given(&p->in, term_if(t, voted_yes(p, r, views[i]),
                                      seen_from(tr, views[i], term_lt(t, r->rank, total))));
    }
    term *together = same_warp(tr);
    for (const frame *f = r->vote->frame; f && both; f = f->parent)
      together = term_and(t, together, term_eq(t, f->counter, seen_from(tr, view, f->counter)));
    for (int i = 0; i < 2 && both; i++) {
      term *is_lower =
          term_lt(t, seen_from(tr, views[i], tr->rank), seen_from(tr, views[1 - i], tr->rank));
      inquiry_given(&p->in,
                    term_if(t,
                            term_and(t, term_and(t, together, is_lower), voted_yes(p, r, views[i])),
                            term_lt(t, seen_from(tr, views[i], r->rank),
                                    seen_from(tr, views[1 - i], r->rank))));
    }
  }
}
