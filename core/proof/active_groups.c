// An active mask names the lane that reads it, and any others that read it together with that one.
// What makes a group of them is the shuffle, which waits until each that has not returned is at a
// shuffle of the same kind with the same mask. The lanes need not be in the same iteration. Nor
// need they be at the same instruction, which may have been copied from a loop or a function.
#include "proof/active_groups.h"

typedef struct {
  terms *t;
  term *mask, *lane;
  term *any_mask; // stands for the mask, with its sign bit apart so that clearing it simplifies
  wide tried;     // stands for the lane
} lane_trial;

static term *own_lane(const inquiry *in) {
  return term_mod_by(in->t, in->tr->rank, SMEM_WARP_SIZE);
}

static term *with_tried_lane(term *x, void *context) {
  const lane_trial *trial = context;
  if (x == trial->mask) return trial->any_mask;
  return x == trial->lane ? term_constant(trial->t, trial->tried) : NULL;
}

// Whether x has just the mask's bits below the lane. Compared lane by lane, so that it does not
// matter how that is written.
static bool is_lower_part(lane_trial *trial, term *x) {
  terms *t = trial->t;
  for (trial->tried = 0; trial->tried <= trial->lane->hi; trial->tried++) {
    term *bits = term_mod_by(t, term_generalise(t, x, with_tried_lane, trial), wide_power(32));
    if (bits != term_mod_by(t, trial->any_mask, wide_power((unsigned)trial->tried))) return false;
  }
  return true;
}

static bool is_rank(term *x, void *context) {
  lane_trial *trial = context;
  return x->kind == TERM_BIT_COUNT && x->value == SMEM_OP_POPCOUNT * 128 + 32 &&
         x->symbols & trial->mask->symbols && is_lower_part(trial, x->args[0]);
}

static bool is_masked_to_lower(term *x, void *context) {
  lane_trial *trial = context;
  return x->kind == TERM_BIT_AND && x->lo >= 0 && x->hi < wide_power(32) &&
         x->symbols & trial->mask->symbols && is_lower_part(trial, x);
}

static term *find_part(const inquiry *in, const event *shuffle, term *x,
                       bool (*matches)(term *, void *)) {
  terms *t = in->t;
  SMEM_ASSERT(t->arena, shuffle->active && shuffle->active->lo == INT32_MIN &&
                            shuffle->active->hi == INT32_MAX);
  term *sign = term_times(t, term_variable(t, 0, 1, 0), INT32_MIN);
  lane_trial trial = {.t = t,
                      .mask = shuffle->active,
                      .lane = own_lane(in),
                      .any_mask = term_add(t, sign, term_variable(t, 0, INT32_MAX, 0))};
  return term_find(t, x, matches, &trial);
}

term *rank_in_group(const inquiry *in, const event *shuffle, term *x) {
  return find_part(in, shuffle, x, is_rank);
}

term *size_of_group(const inquiry *in, const event *shuffle) {
  return term_bit_count(in->t, SMEM_OP_POPCOUNT, 32, shuffle->active);
}

// What the guard's counts and masks come to in the first lane of the group, or in the last.
static term *known_in_leader(const inquiry *in, const event *shuffle, term *guard, bool is_first) {
  terms *t = in->t;
  term *zero = term_constant(t, 0), *known = t->truth;
  term *rank = rank_in_group(in, shuffle, guard);
  term *lower = is_first ? find_part(in, shuffle, guard, is_masked_to_lower) : NULL;
  if (rank)
    known = term_eq(t, rank, is_first ? zero : term_plus(t, size_of_group(in, shuffle), -1));
  return lower ? term_and(t, known, term_eq(t, lower, zero)) : known;
}

// The mask names the thread, so it is not empty, and its first and last lanes are in it. Any other
// source may be missing from the group.
static bool is_led_by(inquiry *in, const event *shuffle, const event *e, bool is_first) {
  terms *t = in->t;
  term *zeros = term_bit_count(t, is_first ? SMEM_OP_CTTZ : SMEM_OP_CTLZ, 32, shuffle->active);
  term *leader = is_first ? zeros : term_sub(t, term_constant(t, SMEM_WARP_SIZE - 1), zeros);
  term *zero = term_constant(t, 0);
  term *is_filled = term_and(t, term_ne(t, shuffle->active, zero), term_ne(t, shuffle->mask, zero));
  is_filled = term_and(t, is_filled, term_at_most(t, zeros, SMEM_WARP_SIZE - 1));
  if (!always_holds(in, in->tr, shuffle,
                    term_if(t, is_filled, term_eq(t, shuffle->source, leader))))
    return false;
  term *leads = term_and(t, is_filled, term_eq(t, own_lane(in), leader));
  leads = term_and(t, leads, known_in_leader(in, shuffle, e->guard, is_first));
  return always_holds(in, in->tr, shuffle, term_if(t, leads, e->guard));
}

// The shuffle with that mask that each lane makes next after the reading, or null. Under a
// narrower guard, the mask could name a leader that does not come.
static const event *shuffle_after(const inquiry *in, const event *reading) {
  for (const event *e = reading; e < in->tr->events.items + in->tr->events.count; e++) {
    terms_spend(in->t, 1);
    if (!is_indexed_shuffle(in->tr, e)) continue;
    const bool follows = e->guard == reading->guard && e->frame == reading->frame;
    return follows && e->active == reading->result ? e : NULL;
  }
  return NULL;
}

// Lanes that read a mask together then all go to a shuffle with it, and wait there for each other.
bool groups_are_complete(const inquiry *in) {
  const trace *tr = in->tr;
  for (smem_id id = 0; id < tr->kernel->inst_count; id++)
    if (tr->kernel->insts[id].op == SMEM_OP_ACTIVE_MASK && !tr->slice->insts[id].matters)
      return false;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++)
    if (e->kind == EVENT_ACTIVE_MASK && !shuffle_after(in, e)) return false;
  return true;
}

const event *shuffle_of_result(inquiry *in, const event *e) {
  terms *t = in->t;
  const event *events = in->tr->events.items, *end = events + in->tr->events.count;
  for (const event *reading = events; reading < end; reading++) {
    if (reading->kind != EVENT_ACTIVE_MASK || reading->frame != e->frame) continue;
    const event *shuffle = shuffle_after(in, reading);
    if (!shuffle || shuffle < e || !term_mentions(t, shuffle->passed, e->result->symbol)) continue;
    term *is_passed = term_if(t, e->guard, term_eq(t, shuffle->passed, e->result));
    if (always_holds(in, in->tr, shuffle, is_passed) &&
        (is_led_by(in, shuffle, e, true) || is_led_by(in, shuffle, e, false)))
      return shuffle;
  }
  return NULL;
}

bool is_indexed_shuffle(const trace *tr, const event *e) {
  if (e->kind != EVENT_COLLECTIVE) return false;
  const smem_inst *inst = &tr->kernel->insts[e->inst];
  return inst->op == SMEM_OP_SHUFFLE && inst->imm == SMEM_SHUFFLE_INDEX;
}

// A lane cannot be before a barrier that it takes, while another one is past it.
bool may_meet(inquiry *in, barrier_index *index, const ordering *o, viewpoint *view) {
  // Else the ordering would not tell the iterations apart.
  SMEM_ASSERT(in->t->arena, in->tr->slice->trusts_collectives);
  if (!happen_unordered(index, o, view, false)) return false;
  inquiry_goal(in, same_warp(in->tr));
  inquiry_goal(in, threads_differ(in->tr));
  return true;
}

term *seen_in_group(const inquiry *in, const ordering *o, const viewpoint *view, term *x) {
  viewpoint met = *view;
  SMEM_ASSERT(in->t->arena, o->first->active && o->second->active &&
                                met.count < sizeof met.bindings / sizeof *met.bindings);
  met.bindings[met.count++] = (binding){o->second->active, o->first->active};
  return seen_from(in->tr, &met, x);
}
