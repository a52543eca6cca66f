// The strategy says which pairs race, and under which scenarios. Barriers are then added one at a
// time, each the one that leaves the fewest pairs open in the proof, and at last each is dropped or
// weakened if it can be. A barrier that threads may skip leaves a suspect of its own, or orders
// nothing, so the proof never lets one be chosen.
#include "check/repair.h"

#include "check/evidence.h"
#include "check/points.h"
#include "check/strategy.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 4, MAX_SCENARIOS = 4, MAX_BARRIERS = 24, MAX_CANDIDATES = 48 };
enum { PROOF_WORK = 400000000, REPAIR_WORK = 2000000000, DIVERGES = 1 << 20 };

static const method LIST = {.effort = EFFORT_NORMAL, .work = 120000000, .exhaustive = true};

typedef struct {
  const task *task;
  const smem_kernel *marked;
  points points;
  uint8_t *chosen;
  unsigned scenario_count;
  scenario scenarios[MAX_SCENARIOS];
  smem_findings witnessed; // the races to cure; without any, each open pair counts as one
  barrier_kind weakest;
  const method *how;
  int64_t work;
} repairer;

typedef struct {
  size_t targets, others; // open suspects
  smem_id first, second;  // of a target
  bool is_in_warp;
} remainder;

static bool is_witnessed(const repairer *r, const suspect *s) {
  suspect mildest = *s;
  mildest.same_warp = true;
  return !r->witnessed.count || finding_for(&r->witnessed, &mildest);
}

static void count_suspects(const repairer *r, const outcome *o, remainder *left) {
  left->targets += o->gave_up ? DIVERGES : 0;
  for (const suspect *s = suspects_of(o)->items; s < suspects_of(o)->items + suspects_of(o)->count;
       s++) {
    if (s->silenced) continue;
    if (s->tag == SMEM_TAG_DIVERGENCE && (r->marked->insts[s->at.inst].flags & SMEM_PROPOSED)) {
      left->targets += DIVERGES;
    } else if (s->tag != SMEM_TAG_RACE || !is_witnessed(r, s)) {
      left->others++;
    } else if (!left->targets++) {
      left->first = s->other.inst;
      left->second = s->at.inst;
      left->is_in_warp = s->same_warp;
    }
  }
}

static task task_with_choice(repairer *r, smem_arena *arena) {
  task trial = *r->task;
  trial.arena = arena;
  trial.kernel = trial.to_run = with_barriers(arena, r->marked, &r->points, r->chosen);
  trial.slice = slice_kernel(arena, trial.kernel, 0);
  trial.work = &r->work;
  return trial;
}

static void count_in(repairer *r, smem_arena *arena, remainder *left) {
  const task trial = task_with_choice(r, arena);
  for (unsigned i = 0; i < r->scenario_count && left->targets < DIVERGES; i++) {
    outcome o;
    attempt(&trial, &r->scenarios[i], r->how, &o);
    count_suspects(r, &o, left);
  }
}

static remainder what_is_left(repairer *r) {
  remainder *const left = SMEM_NEW(r->task->arena, remainder, 1);
  smem_arena *const scratch = r->work > 0 ? smem_arena_new() : NULL;
  if (!scratch) return (remainder){.targets = DIVERGES};
  jmp_buf escape;
  smem_arena_guard(scratch, &escape, RESULT_BYTES);
  if (setjmp(escape))
    left->targets = DIVERGES;
  else
    count_in(r, scratch, left);
  smem_arena_free_passing_failure(scratch, r->task->arena);
  return *left;
}

static bool is_better(remainder a, remainder b) {
  return a.targets != b.targets ? a.targets < b.targets : a.others < b.others;
}

static bool is_in_loop(const repairer *r, smem_id id, smem_id loop) {
  return loop_contains(&r->marked->loops[loop], r->task->slice->insts[id].block);
}

// Whether a thread can pass the point on its way from the one access to the other.
static bool may_lie_between(const repairer *r, const point *p, const remainder *target) {
  const smem_kernel *kernel = r->marked;
  for (size_t i = 0; i < p->copies.count; i++) {
    const smem_id id = p->copies.items[i];
    if (id > target->first && id < target->second) return true;
    for (smem_id loop = kernel->blocks[r->task->slice->insts[id].block].loop; loop != SMEM_NONE;
         loop = kernel->loops[loop].parent)
      if (is_in_loop(r, target->first, loop) && is_in_loop(r, target->second, loop)) return true;
  }
  return false;
}

static int cheapest_first(const void *left, const void *right) {
  const point *a = left, *b = right;
  if (a->loop_depth != b->loop_depth) return a->loop_depth < b->loop_depth ? -1 : 1;
  if (a->call_depth != b->call_depth) return a->call_depth < b->call_depth ? -1 : 1;
  return a->copies.items[0] < b->copies.items[0] ? -1 : 1;
}

// Returns what is left with it. Where no one barrier closes a pair, all that may help are added.
static remainder add_best_barrier(repairer *r, remainder before) {
  remainder best = before;
  size_t best_point = 0;
  barrier_kind best_kind = NO_BARRIER;
  uint8_t *sound = SMEM_NEW(r->task->arena, uint8_t, r->points.count); // the strongest kind
  for (barrier_kind kind = before.is_in_warp ? r->weakest : BLOCK_BARRIER; kind <= BLOCK_BARRIER;
       kind++) {
    unsigned tried = 0;
    for (size_t i = 0; i < r->points.count && tried < MAX_CANDIDATES; i++) {
      const uint8_t old = r->chosen[i];
      if (old >= kind || !may_lie_between(r, &r->points.items[i], &before) ||
          (best_kind && !best.targets && !best.others))
        continue;
      tried++;
      r->chosen[i] = (uint8_t)kind;
      const remainder left = what_is_left(r);
      r->chosen[i] = old;
      if (left.targets < DIVERGES) sound[i] = (uint8_t)kind;
      if (left.targets >= before.targets || !is_better(left, best)) continue;
      best = left;
      best_point = i;
      best_kind = kind;
    }
  }
  if (best_kind) {
    r->chosen[best_point] = (uint8_t)best_kind;
    return best;
  }
  for (size_t i = 0; i < r->points.count; i++)
    if (sound[i]) r->chosen[i] = sound[i];
  return what_is_left(r);
}

// From the dearest.
static void drop_needless_barriers(repairer *r, remainder reached) {
  for (size_t i = r->points.count; i-- > 0;) {
    const uint8_t needed = r->chosen[i];
    for (r->chosen[i] = NO_BARRIER; r->chosen[i] < needed; r->chosen[i]++)
      if ((!r->chosen[i] || r->chosen[i] >= r->weakest) && !is_better(reached, what_is_left(r)))
        break;
  }
}

static bool cures_targets(repairer *r) {
  uint8_t *start = SMEM_NEW(r->task->arena, uint8_t, r->points.count + 1);
  memcpy(start, r->chosen, r->points.count);
  remainder left = what_is_left(r);
  // Where too many pairs are open to list them, the first has to stand for all.
  if (left.targets >= DIVERGES) {
    r->how = &PLAIN;
    left = what_is_left(r);
  }
  const bool has_targets = left.targets > 0;
  for (unsigned added = 0; left.targets && left.targets < DIVERGES && added < MAX_BARRIERS;
       added++) {
    const size_t before = left.targets;
    left = add_best_barrier(r, left);
    if (left.targets >= before) break;
  }
  if (has_targets && !left.targets)
    drop_needless_barriers(r, left);
  else
    memcpy(r->chosen, start, r->points.count);
  return has_targets && !left.targets;
}

// A pair may also be open for blocks that the kernel is not meant for, which no barrier helps.
static bool keeps_to_usual_block(repairer *r, const task *trial, const smem_proofs *proofs) {
  for (const proof *p = proofs->all.items; p < proofs->all.items + proofs->all.count; p++) {
    if (!p->refuted || shape_is_fixed(&p->launched)) continue;
    const launch_runs runs = {trial, &r->witnessed, p->made_for, p->launched};
    unsigned block[3];
    if (!smem_usual_block(start_rehearsal(&runs, &p->outcome), block)) continue;
    r->scenario_count = 1;
    r->scenarios[0] = p->scenario;
    r->scenarios[0].given = with_block(p->scenario.given, block);
    r->weakest = block[0] * block[1] * block[2] > SMEM_WARP_SIZE ? WARP_BARRIER : BLOCK_BARRIER;
    return true;
  }
  return false;
}

static void take_faults(repairer *r, const smem_proofs *proofs, const smem_findings *findings) {
  r->witnessed.count = 0;
  for (size_t i = 0; i < findings->count; i++)
    if (findings->items[i].tag == SMEM_TAG_RACE || findings->items[i].tag == SMEM_TAG_LOCKSTEP)
      SMEM_PUSH(r->task->arena, r->witnessed, findings->items[i]);
  // The widest blocks tend to come last, and need the most.
  for (size_t i = proofs->all.count; i-- > 0 && r->scenario_count < MAX_SCENARIOS;)
    if (!succeeded(&proofs->all.items[i].outcome))
      r->scenarios[r->scenario_count++] = proofs->all.items[i].scenario;
}

static bool finds_barriers(repairer *r) {
  for (unsigned round = 0;; round++) {
    task trial = task_with_choice(r, r->task->arena);
    int64_t work = PROOF_WORK;
    trial.work = &work;
    smem_proofs proofs = {0};
    smem_findings findings = {0};
    prove_kernel(&trial, &proofs, &findings, NULL);
    bool holds = true;
    for (size_t i = 0; i < proofs.all.count; i++) holds &= succeeded(&proofs.all.items[i].outcome);
    if (holds || round == MAX_ROUNDS) return holds;
    r->scenario_count -= r->scenario_count == MAX_SCENARIOS;
    take_faults(r, &proofs, &findings);
    if (!cures_targets(r) && !(keeps_to_usual_block(r, &trial, &proofs) && cures_targets(r)))
      return false;
  }
}

void find_repair(const task *task, const smem_kernel *marked, smem_findings *findings) {
  repairer r = {.task = task,
                .marked = marked,
                .points = find_points(task->arena, marked, task->slice->addresses),
                .weakest = WARP_BARRIER,
                .how = &LIST,
                .work = REPAIR_WORK};
  if (!r.points.count) return;
  qsort(r.points.items, r.points.count, sizeof(point), cheapest_first);
  r.chosen = SMEM_NEW(task->arena, uint8_t, r.points.count);
  if (!finds_barriers(&r)) return;
  for (size_t i = 0; i < r.points.count; i++) {
    if (!r.chosen[i]) continue;
    const char *call = r.chosen[i] == WARP_BARRIER ? "__syncwarp();" : "__syncthreads();";
    SMEM_PUSH(task->arena, *findings,
              (smem_finding){.tag = SMEM_TAG_RACE,
                             .severity = SMEM_REMARK,
                             .place = r.points.items[i].place,
                             .text = call,
                             .object = SMEM_NONE});
  }
}
