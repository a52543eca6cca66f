// Runs sort out the candidates first, since most fail, and a run fails faster than a proof.
#include "check/inference.h"

#include "check/requirements.h"

enum { MAX_SHAPE_PROOFS = 20, MAX_REQUIREMENT_PROOFS = 12 };

void narrow_to_bounds(const task *task, proof *p) {
  scenario narrower = p->scenario;
  narrower.is_guessed = true;
  bool narrows = false;
  for (int axis = 0; axis < 3; axis++) {
    const unsigned widest = p->outcome.proof.widest[axis];
    if (widest >= p->outcome.hi[axis] || widest < p->outcome.lo[axis]) continue;
    narrower.given.hi[axis] = widest;
    narrows = true;
  }
  proof better;
  if (narrows && tries(task, narrower, &PLAIN, &better) && !better.outcome.infeasible) *p = better;
}

static smem_rehearsal *rehearsal_of(inference *in) {
  if (!in->rehearsal) in->rehearsal = start_rehearsal(in->runs, in->failed);
  return in->rehearsal;
}

bool is_hopeless(inference *in, const smem_condition *given) {
  return smem_rehearse(rehearsal_of(in), given) == SMEM_REFUTED;
}

static bool proves(const inference *in, const smem_condition *given, const method *how,
                   proof *result) {
  return proves_given(in->runs->task, in->base, given, how, result);
}

static bool reads_width(const task *task) {
  for (smem_id id = 0; id < task->kernel->inst_count; id++)
    if (task->kernel->insts[id].op == SMEM_OP_BLOCK_DIM && task->slice->insts[id].matters)
      return true;
  return false;
}

// Audit takes it on trust that accesses stay inside, so there a proof may admit too wide a block.
static void narrow_to_runs(inference *in, proof *p) {
  smem_condition *given = &p->scenario.given;
  if (in->runs->task->enforces || given->hi[1] * given->hi[2] > 1 || !reads_width(in->runs->task))
    return;
  const unsigned least = p->outcome.lo[0] > SMEM_WARP_SIZE ? p->outcome.lo[0] : SMEM_WARP_SIZE;
  const unsigned widest = p->outcome.hi[0];
  for (unsigned width = widest; width >= least; width = 1U << (31 - __builtin_clz(width - 1))) {
    if (smem_block_overruns(rehearsal_of(in), given, (unsigned[]){width, 1, 1})) continue;
    if (width < widest) given->hi[0] = width;
    return;
  }
}

bool infer_flat(inference *in, proof *result) {
  const smem_condition flat = flattened(in->runs->task, &in->base.given);
  if (smem_condition_covers(&flat, &in->base.given) || !proves(in, &flat, &PLAIN, result))
    return false;
  narrow_to_bounds(in->runs->task, result);
  narrow_to_runs(in, result);
  return true;
}

// Each block that the proof admits overruns an object, where the launch allows one that does not.
static bool forces_overrun(const inference *in, const proof *p) {
  bool forces = false;
  for (int axis = 0; axis < 3; axis++) {
    const unsigned widest = p->outcome.proof.widest[axis];
    forces |= in->base.given.lo[axis] <= widest && widest < p->scenario.given.lo[axis];
  }
  return forces;
}

bool infer_shape(inference *in, proof *result) {
  const task *task = in->runs->task;
  const conditions all = shape_candidates(task, &in->base.given);
  const smem_condition flat = flattened(task, &in->base.given);
  unsigned proofs = 0;
  for (size_t i = 0; i < all.count && proofs < MAX_SHAPE_PROOFS; i++) {
    const smem_condition *candidate = &all.items[i];
    if (smem_same_condition(candidate, &flat) || !smem_is_promising(rehearsal_of(in), candidate))
      continue;
    if (!proves(in, candidate, proofs++ ? &GUESS : &PLAIN, result) || forces_overrun(in, result) ||
        !runs_cleanly(in->runs, candidate))
      continue;
    narrow_to_bounds(task, result);
    narrow_to_runs(in, result);
    // A block that overruns has kept the first runs from blaming a read on the condition.
    const smem_condition *narrowed = &result->scenario.given;
    if (smem_same_condition(narrowed, candidate) || runs_cleanly(in->runs, narrowed)) return true;
  }
  return false;
}

// From a proof for one block, looks for one that admits more.
static void widen_shape(inference *in, unsigned *proofs, proof *p) {
  smem_condition base = in->base.given;
  base.argument = p->scenario.given.argument;
  const conditions all = shape_candidates(in->runs->task, &base);
  for (size_t i = 0; i <= all.count && *proofs < MAX_REQUIREMENT_PROOFS; i++) {
    const smem_condition *candidate = i ? &all.items[i - 1] : &base;
    proof wider;
    if (!smem_condition_covers(candidate, &p->scenario.given) ||
        (i && !smem_is_promising(in->rehearsal, candidate)))
      continue;
    ++*proofs;
    if (!proves(in, candidate, &GUESS, &wider)) continue;
    *p = wider;
    narrow_to_bounds(in->runs->task, p);
    return;
  }
}

static bool may_have_unknown_argument(const smem_kernel *kernel, const smem_launch *launch) {
  if (!launch) return true;
  for (smem_id id = 0; id < launch->code.count; id++)
    if (launch->code.insts[id].op == SMEM_OP_UNKNOWN) return true;
  uint32_t integers = 0;
  for (smem_id p = 0; p < kernel->param_count; p++)
    integers += !kernel->params[p].is_pointer && !kernel->params[p].is_floating;
  return launch->argument_count < integers;
}

// A size that the host passes on as it gets it is not always round, and threads that part at a
// barrier then are a fault.
static bool may_rest_on_argument(inference *in) {
  const suspects *open = suspects_of(in->failed);
  if (!may_have_unknown_argument(in->runs->task->kernel, in->runs->launch) ||
      (open->count && open->items[0].tag == SMEM_TAG_UNPROVEN))
    return false;
  return !(open->count && open->items[0].tag == SMEM_TAG_DIVERGENCE && in->runs->launch &&
           !smem_arguments_are_entangled(rehearsal_of(in)));
}

static const method FIRST_ROUNDS = {.effort = EFFORT_NORMAL, .work = 30000000};
static const method ALL_ROUNDS = {.effort = EFFORT_NORMAL, .work = 240000000};

// A size that the failed proof has taken to be zero or less; else SMEM_NONE.
static smem_id empty_size(const task *task, const outcome *failed) {
  const smem_hints *lead = &suspects_of(failed)->items->lead;
  for (const smem_hint *h = lead->items; h < lead->items + lead->count; h++)
    if (h->op == SMEM_OP_PARAM && (int64_t)h->value <= 0 &&
        task->kernel->params[h->index].is_signed && task->kernel->params[h->index].name[0])
      return h->index;
  return SMEM_NONE;
}

// A wait may lack its signal, or a block may have ended before its peer is done with it.
static bool may_lack_rounds(const outcome *o) {
  const suspect *first = suspects_of(o)->items;
  return !o->gave_up && suspects_of(o)->count &&
         (first->tag == SMEM_TAG_DEADLOCK ||
          (first->tag == SMEM_TAG_RACE && first->is_in_pipeline && first->other.inst == SMEM_NONE));
}

// `failed` is an attempt without that condition.
static bool tries_positive_size(const task *task, scenario s, const outcome *failed, proof *p) {
  const smem_id size = may_lack_rounds(failed) ? empty_size(task, failed) : SMEM_NONE;
  s.given.argument = (smem_requirement){.relation = SMEM_AT_LEAST, .param = size, .factor = 1};
  return size != SMEM_NONE && tries(task, s, &ALL_ROUNDS, p) && !p->outcome.infeasible;
}

bool infer_rounds(inference *in, proof *result) {
  const task *task = in->runs->task;
  scenario s = in->base;
  s.is_guessed = true;
  proof p, agreeing;
  bool holds = tries_positive_size(task, s, in->failed, &p);
  s.blocks_agree = true;
  if (!holds && may_lack_rounds(in->failed) && smem_cluster_size(task->kernel) > 1 &&
      !task->enforces) {
    // That a size has to be positive shows early, if at all.
    holds = tries(task, s, &FIRST_ROUNDS, &agreeing);
    p = agreeing;
    const outcome *failed = agreeing.outcome.gave_up ? in->failed : &agreeing.outcome;
    holds = holds || tries_positive_size(task, s, failed, &p);
    if (!holds && agreeing.outcome.gave_up) {
      holds = tries(task, s, &ALL_ROUNDS, &agreeing);
      p = agreeing;
      holds = holds || tries_positive_size(task, s, &agreeing.outcome, &p);
    }
  }
  if (holds) *result = p;
  return holds;
}

bool infer_requirement(inference *in, bool with_shape, proof *result) {
  if (!may_rest_on_argument(in)) return false;
  const requirements all =
      requirement_candidates(in->runs->task, in->runs->launch, rehearsal_of(in));
  smem_condition candidate = in->base.given;
  unsigned block[3], proofs = 0;
  if (!all.count || !smem_usual_block(in->rehearsal, block)) return false;
  if (with_shape) candidate = with_block(candidate, block);
  // Where no run fails, only an argument that the open question names is worth a proof.
  const bool runs_fail = !smem_is_promising(in->rehearsal, &candidate);
  const suspects *open = suspects_of(in->failed);
  for (size_t i = 0; i < all.count && proofs < MAX_REQUIREMENT_PROOFS / 2; i++) {
    candidate.argument = all.items[i];
    if (!runs_fail && !(open->count && open->items[0].argument == candidate.argument.param))
      continue;
    if (!smem_is_promising(in->rehearsal, &candidate)) continue;
    proofs++;
    const bool is_power = candidate.argument.relation == SMEM_POWER_OF_TWO; // bit tricks follow
    if (!proves(in, &candidate,
                runs_fail && is_power      ? &WITH_Z3
                : runs_fail && proofs <= 2 ? &PLAIN
                                           : &GUESS,
                result) ||
        !runs_cleanly(in->runs, &candidate))
      continue;
    if (with_shape && !shape_is_fixed(&in->base.given)) widen_shape(in, &proofs, result);
    return true;
  }
  return false;
}
