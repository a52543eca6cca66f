// A local search takes microseconds and sees every question. Z3 takes milliseconds, so it sees a
// seeded share of them. Either's allowance shrinks as the questions go on, and so is spread over
// the whole attempt while its total grows only as their logarithm.
#include "solver/recheck.h"

#include "solver/circuit.h"
#include "solver/point.h"
#include "term/random.h"

#include <stdio.h>

enum {
  MAX_MOVES = 320,
  MOVES_PER_START = 40,
  SEARCH_NODES = 32 << 10, // evaluated for an early question
  EARLY_QUESTIONS = 128,
  Z3_SHARE = 16, // one in so many of the early questions
  // Z3 may work harder where the proof itself is large.
  LEAST_Z3_LIMIT = 16000,
  Z3_LIMIT_PER_TERM = 16,
  MOST_Z3_LIMIT = 200000,
  MAX_GATES = 6000,
};
#define RECHECK_BYTES ((size_t)64 << 20)

typedef struct recheck {
  smem_arena *arena;
  jmp_buf *escape;
  bool has_given_up;
  uint32_t questions, z3_limit;
  uint64_t random;
  point point;
  circuit *circuit;
  model solution;
} recheck;

// Fails the recheck's own arena.
static void judge(recheck *r, const tier *refuter) {
  const point *p = &r->point;
  if (!point_fits_block(p)) return;
  const term *outside = point_out_of_range(p);
  char text[128];
  if (outside)
    (void)snprintf(text, sizeof text, "the range is wrong for %s", term_kind_name(outside->kind));
  else if (point_satisfies(p) && !(refuter->substitutes && point_divides_by_zero(p)))
    (void)snprintf(text, sizeof text, "%s refuted a question that has a solution", refuter->name);
  else
    return;
  smem_fail(r->arena, text);
}

// The later axes are mostly left at their least, so that the block is not too large.
static void scatter(recheck *r) {
  point *p = &r->point;
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const term *x = p->nodes.items[slot];
    if (!x->symbol) continue;
    wide hi =
        x->symbol->axis_bit ? wide_min(x->hi, x->lo + (x->symbol->axis_bit > 1 ? 2 : 64)) : x->hi;
    p->values.items[slot] = random_within(&r->random, x->lo, hi);
  }
}

static void search(recheck *r, const tier *refuter, unsigned lateness) {
  point *p = &r->point;
  size_t moves = SEARCH_NODES / lateness / (p->nodes.count + 1);
  for (size_t move = 0; move <= moves && move < MAX_MOVES; move++) {
    if (move % MOVES_PER_START == 0 || point_satisfies(p))
      scatter(r);
    else
      point_improve(p, &r->random);
    point_evaluate(p, true);
    judge(r, refuter);
  }
}

static void ask_z3(recheck *r, const question *q, const tier *refuter) {
  if (!r->circuit) r->circuit = circuit_new(r->arena, &r->escape);
  circuit *c = r->circuit;
  circuit_start(c, r->z3_limit);
  for (size_t i = 0; i < question_size(q) && circuit_gates(c) <= MAX_GATES; i++)
    circuit_require(c, question_part(q, i));
  const term_list *all = circuit_terms(c);
  for (size_t i = 0; i < all->count && circuit_gates(c) <= MAX_GATES; i++)
    for (size_t j = 0; all->items[i]->symbol && j < i; j++)
      if (all->items[j]->symbol == all->items[i]->symbol &&
          all->items[j]->count == all->items[i]->count)
        circuit_relate(c, all->items[j], all->items[i]);
  circuit_answer answer = circuit_gates(c) > MAX_GATES ? CIRCUIT_UNDECIDED : circuit_solve(c);
  if (answer != CIRCUIT_SOLVED) return;
  circuit_read(c, &r->solution);
  point_take_solution(&r->point, r->arena, q, &r->solution);
  point_evaluate(&r->point, true);
  judge(r, refuter);
}

// Not inlined, to keep its variables away from the setjmp.
__attribute__((noinline)) static void look_for_solution(recheck *r, const question *q,
                                                        const tier *refuter) {
  unsigned lateness = 1 + r->questions++ / EARLY_QUESTIONS;
  point_start(&r->point, r->arena, q);
  // Each question has its own numbers, so kernels that begin alike are not all tested alike.
  for (size_t i = 0; i < question_size(q); i++)
    r->random = random_mix(r->random, question_part(q, i)->hash);
  search(r, refuter, lateness);
  if (!refuter->is_z3 && !random_below(&r->random, Z3_SHARE * lateness)) ask_z3(r, q, refuter);
}

static bool run_guarded(recheck *r, const question *q, const tier *refuter) {
  jmp_buf escape;
  if (setjmp(escape)) return false;
  r->escape = &escape;
  smem_arena_guard(r->arena, &escape, RECHECK_BYTES);
  look_for_solution(r, q, refuter);
  return true;
}

static recheck *started(solver *s) {
  if (s->recheck) return s->recheck;
  smem_arena *arena = smem_arena_new();
  s->recheck = arena ? SMEM_NEW(arena, recheck, 1) : NULL;
  if (s->recheck)
    s->recheck->arena = arena;
  else
    smem_arena_free(arena);
  return s->recheck;
}

// Returns the arena, which is all that is left.
static smem_arena *detached(solver *s) {
  recheck *r = s->recheck;
  s->recheck = NULL;
  circuit_close(r->circuit);
  return r->arena;
}

void recheck_refutation(solver *s, const question *q, const tier *refuter) {
  recheck *r = started(s);
  if (!r || r->has_given_up) return;
  r->z3_limit = (uint32_t)wide_min(LEAST_Z3_LIMIT + (wide)Z3_LIMIT_PER_TERM * s->t->term_count,
                                   MOST_Z3_LIMIT);
  if (run_guarded(r, q, refuter)) return;
  r->has_given_up = true;
  if (smem_failure(r->arena)) smem_arena_free_passing_failure(detached(s), s->t->arena);
}

void recheck_close(solver *s) {
  if (s->recheck) smem_arena_free(detached(s));
}
