#include "check/strategy.h"

#include "check/evidence.h"
#include "check/launch_shapes.h"

enum { MAX_SEARCHED_LAUNCHES = 6, MAX_SEARCHED_FAILURES = 24 };

// A unit of work takes some 10 ns.
static const method GUESS = {.effort = EFFORT_NORMAL, .work = 8000000};
static const method PLAIN = {.effort = EFFORT_NORMAL, .work = 120000000};
static const method WITH_Z3 = {.effort = EFFORT_FULL, .work = 120000000};
static const method LAST = {.effort = EFFORT_FULL, .work = 200000000, .exhaustive = true};
static const method LIST = {.effort = EFFORT_NORMAL, .work = 120000000, .exhaustive = true};

typedef struct {
  const task *task;
  smem_proofs *proofs;
  launch_runs runs;  // of the launch in hand
  unsigned searches; // after a failure, so far
} strategy;

static scenario with_launch(const strategy *s, scenario shapes, bool uses_arguments) {
  shapes.launch = s->runs.launch;
  shapes.uses_bytes = true;
  shapes.uses_arguments = uses_arguments;
  shapes.enforceable = s->task->enforces;
  return shapes;
}

static bool tries(const strategy *s, scenario under, const method *how, proof *result) {
  const smem_kernel *kernel = s->task->kernel;
  *result =
      (proof){.scenario = under,
              .launch = under.launch ? (smem_id)(under.launch - kernel->launches) : SMEM_NONE};
  attempt(s->task, &under, how, &result->outcome);
  return succeeded(&result->outcome);
}

// What is not searched for stays unproven.
static bool shows_fault(strategy *s, const outcome *failed, bool leads_only) {
  return s->searches++ < MAX_SEARCHED_FAILURES && finds_fault(&s->runs, failed, leads_only);
}

static bool tries_conditions(const strategy *s, const scenario *base, proof *result) {
  scenarios candidates = shape_candidates(s->task, base);
  for (size_t i = 0; i < candidates.count; i++)
    if (tries(s, candidates.items[i], i == 0 ? &PLAIN : &GUESS, result) &&
        !result->outcome.infeasible && runs_cleanly(&s->runs, &candidates.items[i]))
      return true;
  return false;
}

// One test of the block's width on entry replaces the checks that a wider block would fail anyway.
static void narrow_to_bounds(const strategy *s, proof *p) {
  scenario narrower = p->scenario;
  proof better;
  narrower.hi[0] = p->outcome.proof.widest;
  if (narrower.hi[0] < p->outcome.hi[0] && narrower.hi[0] >= p->outcome.lo[0] &&
      tries(s, narrower, &PLAIN, &better) && !better.outcome.infeasible)
    *p = better;
}

static bool has_dynamic_object(const task *task) {
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i] && task->kernel->objects[i].dynamic) return true;
  return false;
}

static void keep(const strategy *s, proof p) {
  p.condition = describe_shapes(s->task->arena, &p.scenario, &s->runs.shapes);
  SMEM_PUSH(s->task->arena, s->proofs->all, p);
}

static void accept(const strategy *s, proof p) {
  const task *task = s->task;
  proof better;
  if (task->enforces || !same_shapes(&p.scenario, &s->runs.shapes)) narrow_to_bounds(s, &p);
  size_t checks = p.outcome.proof.plan.checks.count;
  if (checks && task->options->checks == SMEM_CHECKS_ON && s->runs.launch && !p.scenario.launch &&
      has_dynamic_object(task) && tries(s, with_launch(s, p.scenario, false), &PLAIN, &better) &&
      !better.outcome.infeasible && better.outcome.proof.plan.checks.count < checks)
    p = better;
  keep(s, p);
}

static bool says_more_than_shape(const smem_launch *launch) {
  const smem_inst *code = launch->code.insts;
  bool says_more = code[launch->condition].op != SMEM_OP_CONST;
  for (uint32_t i = 0; i < launch->argument_count; i++)
    says_more |= !smem_op_is(code[launch->arguments[i].value].op, SMEM_KIND_FREE);
  for (int axis = 0; axis < 3; axis++) says_more |= code[launch->block[axis]].op != SMEM_OP_CONST;
  return says_more;
}

static bool is_passed_through(const smem_launch *launch, smem_id id) {
  const smem_inst *inst = &launch->code.insts[id];
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE)) return is_passed_through(launch, inst->operands[0]);
  return inst->op == SMEM_OP_INPUT || inst->op == SMEM_OP_UNKNOWN;
}

// A launch that passes its caller's block on gets a condition for that caller. One that makes the
// shape itself, or admits just a few widths, is to blame for a shape that races.
static bool chooses_block(const launch_runs *runs) {
  return runs->launch && (!is_passed_through(runs->launch, runs->launch->block[0]) ||
                          runs->shapes.hi[0] - runs->shapes.lo[0] < SMEM_WARP_SIZE / 2);
}

static bool is_beyond_the_model(const outcome *o) {
  return o->gave_up || (suspects_of(o)->count && suspects_of(o)->items[0].tag == SMEM_TAG_UNPROVEN);
}

static bool has_lead(const outcome *o) {
  for (size_t i = 0; i < suspects_of(o)->count; i++)
    if (suspects_of(o)->items[i].lead.count) return true;
  return false;
}

// Only a race that may be one of equal values needs the values.
static bool tries_exhaustively(const strategy *s, scenario under, const method *how,
                               proof *result) {
  task exact = *s->task;
  strategy with_values = *s;
  with_values.task = &exact;
  for (size_t i = 0; i < s->runs.findings->count && exact.slice == s->task->slice; i++)
    if (s->runs.findings->items[i].tag == SMEM_TAG_SAME_VALUE)
      exact.slice = slice_kernel(exact.arena, exact.kernel, true);
  return tries(&with_values, flattened(s->task, &under), how, result);
}

// The user may accept this fault, so every other obligation is still settled or reported.
static void list_the_rest(strategy *s, scenario under) {
  proof p;
  if (!tries_exhaustively(s, under, &LIST, &p)) shows_fault(s, &p.outcome, false);
  p.refuted = true;
  keep(s, p);
}

// Sets `informed` to the scenario with all that helps of the launch.
static bool tries_launch_facts(const strategy *s, scenario *informed, proof *p) {
  const smem_launch *launch = s->runs.launch;
  *informed = s->runs.shapes;
  if (tries(s, *informed, &PLAIN, p)) return true;
  if (launch && says_more_than_shape(launch)) {
    *informed = with_launch(s, s->runs.shapes, true);
    if (tries(s, *informed, &PLAIN, p)) return true;
  }
  if (!launch || !p->outcome.proof.rests_on_grid) return false;
  scenario on_grid = with_launch(s, s->runs.shapes, true);
  on_grid.uses_grid = true;
  proof with_grid;
  if (!tries(s, on_grid, &GUESS, &with_grid)) return false;
  *p = with_grid;
  return true;
}

static bool tries_narrower_shapes(const strategy *s, const scenario *informed, proof *p) {
  proof conditional;
  if (shape_is_fixed(&s->runs.shapes) || is_beyond_the_model(&p->outcome) ||
      !tries_conditions(s, informed, &conditional))
    return false;
  scenario flat = flattened(s->task, informed);
  bool is_flat = same_shapes(&conditional.scenario, &flat);
  if (!is_flat && tries(s, flat, &WITH_Z3, p)) return true;
  // A check that only makes up for a weak solver would trap on good launches.
  if (!is_flat && s->task->enforces && !has_lead(&p->outcome)) return false;
  *p = conditional;
  return true;
}

// Adds one proof. Cheap things first: Z3 comes after the search for a witness, which settles most
// failures.
static void prove_launch(strategy *s) {
  proof p;
  scenario informed;
  bool proved = tries_launch_facts(s, &informed, &p), runs_first = chooses_block(&s->runs);
  bool refuted = !proved && runs_first && shows_fault(s, &p.outcome, false);
  if (!proved && !refuted) proved = tries_narrower_shapes(s, &informed, &p);
  if (!proved && !runs_first) refuted = shows_fault(s, &p.outcome, false);
  if (refuted) {
    list_the_rest(s, informed);
  } else if (proved || tries_exhaustively(s, informed, &LAST, &p)) {
    accept(s, p);
  } else {
    // The first search knew of the first suspect alone.
    bool has_more = suspects_of(&p.outcome)->count > 1;
    p.refuted = (has_more || has_lead(&p.outcome)) && shows_fault(s, &p.outcome, !has_more);
    keep(s, p);
  }
}

static const proof *proof_covering(const strategy *s) {
  for (size_t i = 0; i < s->proofs->all.count; i++) {
    const proof *p = &s->proofs->all.items[i];
    bool covers = succeeded(&p->outcome) && !p->scenario.launch && !p->scenario.whole_warps &&
                  !p->scenario.power_of_two;
    for (int axis = 0; axis < 3; axis++)
      covers &= p->scenario.lo[axis] <= s->runs.shapes.lo[axis] &&
                p->scenario.hi[axis] >= s->runs.shapes.hi[axis];
    if (covers) return p;
  }
  return NULL;
}

// An annotated kernel that needs nothing of its launches needs no check on entry.
static void try_without_launches(const strategy *s) {
  proof p;
  scenario any = any_launch(s->task->kernel);
  if (s->task->enforces && s->task->kernel->launch_count && !shape_is_fixed(&any) &&
      tries(s, any, &GUESS, &p) && p.outcome.proof.plan.checks.count == 0)
    SMEM_PUSH(s->task->arena, s->proofs->all, p);
}

void prove_kernel(const task *task, smem_proofs *proofs, smem_findings *findings,
                  smem_pictures *pictures) {
  const smem_kernel *kernel = task->kernel;
  strategy s = {.task = task, .proofs = proofs, .runs = {.task = task, .findings = findings}};
  proofs->open_launches = kernel->launch_count + 1;
  try_without_launches(&s);
  unsigned handled = 0;
  for (uint32_t i = 0; i <= kernel->launch_count; i++) {
    s.runs.launch = i < kernel->launch_count ? &kernel->launches[i] : NULL;
    bool all_are_seen = !s.runs.launch && handled && !kernel->launched_unseen;
    if (all_are_seen || !read_launch(task, s.runs.launch, &s.runs.shapes, findings)) {
      proofs->open_launches--;
      continue;
    }
    const proof *p = proof_covering(&s);
    bool is_own = !p;
    if (is_own) {
      prove_launch(&s);
      p = &proofs->all.items[proofs->all.count - 1];
    }
    bool holds = succeeded(&p->outcome) && !p->refuted;
    const scenario *shapes = holds && is_own && p->condition ? &p->scenario : &s.runs.shapes;
    if (holds && !suspects_of(&p->outcome)->count) proofs->open_launches--;
    if (holds && handled < MAX_SEARCHED_LAUNCHES) search_after_proof(&s.runs, shapes, &p->outcome);
    if (handled++ == 0) watch_accesses(&s.runs, shapes, pictures);
  }
}
