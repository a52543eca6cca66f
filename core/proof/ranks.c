// A lane's rank in a ballot is the number of bits below its own. A lane that voted yes is counted
// in the rank of each higher lane and in the total, but not in its own rank.
#include "proof/ranks.h"

#include "order/agreement.h"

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
static bool is_rank(inquiry *in, const event *vote, const term *count) {
  terms *t = in->t;
  term *thread = in->tr->thread[0];
  for (wide rank = 0; rank <= thread->hi; rank++) {
    term *here = term_constant(t, rank);
    term *counted = term_mod_by(t, term_replace(t, count->args[0], thread, here), wide_power(32));
    term *ballot = term_replace(t, vote->result, thread, here);
    if (counted != term_mod_by(t, ballot, wide_power((unsigned)rank % SMEM_WARP_SIZE)))
      return false;
  }
  return true;
}

ballot_ranks find_ranks(inquiry *in) {
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  ballot_ranks ranks = {0};
  if (!ballots_are_known(in)) return ranks;
  for (const event *vote = events; vote < end; vote++) {
    if (!is_full_ballot(vote)) continue;
    term *last = NULL;
    for (const event *e = vote; e < end && encloses(vote->frame, e->frame); e++) {
      bool may_use = e->offset && e->offset->symbols & vote->result->symbols;
      term *count = may_use ? term_find(in->t, e->offset, is_partial_count, vote->result) : NULL;
      if (count && count != last && is_rank(in, vote, count))
        SMEM_PUSH(in->t->arena, ranks, (ballot_rank){vote, count});
      if (count) last = count;
    }
  }
  return ranks;
}

static term *voted_yes(const inquiry *in, const ballot_rank *r, const viewpoint *view) {
  return seen_from(in->tr, view, term_and(in->t, r->vote->guard, r->vote->votes_yes));
}

void tell_of_ranks(inquiry *in, const ballot_ranks *ranks, const event *first, const event *second,
                   const viewpoint *view) {
  terms *t = in->t;
  const trace *tr = in->tr;
  for (const ballot_rank *r = ranks->items; r < ranks->items + ranks->count; r++) {
    const event *accesses[] = {first, second};
    const viewpoint *views[] = {NULL, view};
    term *total = term_bit_count(t, SMEM_OP_POPCOUNT, 32, r->vote->result);
    bool both = true;
    for (int i = 0; i < 2; i++) {
      bool uses = encloses(r->vote->frame, accesses[i]->frame) &&
                  term_mentions(t, accesses[i]->offset, r->vote->result->symbol);
      both &= uses;
      if (uses)
        inquiry_given(in, term_if(t, voted_yes(in, r, views[i]),
                                  seen_from(tr, views[i], term_lt(t, r->rank, total))));
    }
    term *together = same_warp(tr);
    for (const frame *f = r->vote->frame; f && both; f = f->parent)
      together = term_and(t, together, term_eq(t, f->counter, seen_from(tr, view, f->counter)));
    for (int i = 0; i < 2 && both; i++) {
      term *is_lower =
          term_lt(t, seen_from(tr, views[i], tr->rank), seen_from(tr, views[1 - i], tr->rank));
      inquiry_given(
          in, term_if(t, term_and(t, term_and(t, together, is_lower), voted_yes(in, r, views[i])),
                      term_lt(t, seen_from(tr, views[i], r->rank),
                              seen_from(tr, views[1 - i], r->rank))));
    }
  }
}
