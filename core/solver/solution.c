// A question that has a solution cannot be refuted, and a solution is often found much sooner than
// the tiers give up. The questions of one proof share most of their context, so each search starts
// from the values that solved the last. Nothing here can make a proof.
#include "solver/point.h"
#include "term/random.h"

#include <string.h>

enum { STALE_MOVES = 40, NODES_PER_WORK = 2, WORSE_MOVE_SHARE = 4, USUAL_VALUE = 1 };

typedef struct {
  bool is_set;
  wide value;
} recalled;

typedef struct solution_search {
  point point;
  uint64_t random;
  SMEM_LIST(wide) saved;    // the point's values before the latest move
  SMEM_LIST(recalled) last; // by the number of the term
} solution_search;

static void start(solution_search *s, smem_arena *arena, const question *q) {
  point *p = &s->point;
  point_start(p, arena, q);
  while (s->saved.count < p->nodes.count) SMEM_PUSH(arena, s->saved, 0);
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const term *x = p->nodes.items[slot];
    if (!x->symbol) continue;
    while (s->last.count <= x->id) SMEM_PUSH(arena, s->last, (recalled){0});
    const wide wanted = s->last.items[x->id].is_set ? s->last.items[x->id].value : USUAL_VALUE;
    p->values.items[slot] = wide_min(wide_max(wanted, x->lo), x->hi);
  }
}

static size_t count_false(terms *t, point *p) {
  terms_spend(t, 1 + (int64_t)p->nodes.count / NODES_PER_WORK);
  point_evaluate(p, true);
  size_t count = 0;
  for (size_t i = 0; i < p->formulas.count; i++)
    count += !p->values.items[p->formulas.items[i]->slot];
  return count;
}

static void keep(solution_search *s, smem_arena *arena, model *example) {
  const point *p = &s->point;
  if (example) example->count = 0;
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    term *x = p->nodes.items[slot];
    if (!x->symbol) continue;
    s->last.items[x->id] = (recalled){true, p->values.items[slot]};
    if (example) SMEM_PUSH(arena, *example, (assignment){x, p->values.items[slot]});
  }
}

bool finds_solution(solver *owner, const question *q, unsigned moves, model *example) {
  terms *t = owner->t;
  if (!owner->solutions) owner->solutions = SMEM_NEW(t->arena, solution_search, 1);
  solution_search *s = owner->solutions;
  point *p = &s->point;
  start(s, t->arena, q);
  const size_t bytes = p->nodes.count * sizeof(wide);
  size_t wrong = count_false(t, p), fewest = wrong;
  for (unsigned move = 0, last_gain = 0; wrong && move < moves && move - last_gain < STALE_MOVES;
       move++) {
    memcpy(s->saved.items, p->values.items, bytes);
    point_improve(p, &s->random);
    const size_t now = count_false(t, p);
    if (now <= wrong || (now == wrong + 1 && !random_below(&s->random, WORSE_MOVE_SHARE)))
      wrong = now;
    else
      memcpy(p->values.items, s->saved.items, bytes);
    if (wrong < fewest) last_gain = move;
    if (wrong < fewest) fewest = wrong;
  }
  // The tiers may rely on what no real point has.
  if (wrong || !point_fits_block(p) || point_divides_by_zero(p) || point_out_of_range(p))
    return false;
  keep(s, t->arena, example);
  return true;
}
