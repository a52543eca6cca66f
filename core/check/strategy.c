#include "check/strategy.h"

#include "proof/silence.h"

#include <string.h>

enum { MAX_SEARCHED_LAUNCHES = 6, USUAL_BLOCK = 256 };

// A unit of work takes some 10 ns.
static const method GUESS = {.effort = EFFORT_NORMAL, .work = 8000000};
static const method PLAIN = {.effort = EFFORT_NORMAL, .work = 120000000};
static const method WITH_Z3 = {.effort = EFFORT_FULL, .work = 120000000};
static const method LAST = {.effort = EFFORT_FULL, .work = 200000000, .exhaustive = true};
static const method SHAPE = {.work = 4000000, .extent = READ_LAUNCH_ONLY};

#define BIT(tag) (UINT32_C(1) << (tag))
static const uint32_t UNPROVED_TAGS =
    BIT(SMEM_TAG_BOUNDS) | BIT(SMEM_TAG_UNINIT) | BIT(SMEM_TAG_MAP);
static const uint32_t PROVED_TAGS = BIT(SMEM_TAG_RACE) | BIT(SMEM_TAG_SAME_VALUE) |
                                    BIT(SMEM_TAG_LOCKSTEP) | BIT(SMEM_TAG_DIVERGENCE) |
                                    BIT(SMEM_TAG_RELEASED) | BIT(SMEM_TAG_UNIFORM);

typedef struct {
  const task *task;
  smem_proofs *proofs;
  smem_findings *findings;
  const smem_launch *launch; // the one in hand, or null
  scenario shapes;           // that it can have
} strategy;

scenario any_launch(const smem_kernel *kernel) {
  scenario s = {.lo = {1, 1, 1}, .hi = {SMEM_MAX_THREADS, SMEM_MAX_THREADS, SMEM_MAX_BLOCK_Z}};
  if (!kernel->declared_block[0]) return s;
  for (int axis = 0; axis < 3; axis++) s.lo[axis] = s.hi[axis] = kernel->declared_block[axis];
  return s;
}

static scenario with_launch(const strategy *s, scenario shapes, bool uses_arguments) {
  shapes.launch = s->launch;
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

static smem_search search_in(const strategy *s, const scenario *shapes, uint32_t tags) {
  smem_search search = {.kernel = s->task->kernel,
                        .options = s->task->options,
                        .checked = s->task->checked,
                        .launch = s->launch,
                        .tags = tags,
                        .thorough = tags & PROVED_TAGS};
  for (int axis = 0; axis < 3; axis++)
    if (shapes->lo[axis] == shapes->hi[axis] ||
        (shapes->hi[axis] < s->shapes.hi[axis] &&
         (axis == 0 || shapes->hi[0] * shapes->hi[axis] <= SMEM_MAX_THREADS)))
      search.block[axis] = shapes->hi[axis];
  if (!search.block[0] && (shapes->whole_warps || shapes->power_of_two) &&
      shapes->hi[0] >= USUAL_BLOCK)
    search.block[0] = USUAL_BLOCK;
  return search;
}

// Whether a run shows a fault that stops the proof and that the user has not silenced.
static bool finds_fault(const strategy *s, const outcome *failed, bool leads_only) {
  smem_suspicion *suspicions = SMEM_NEW(s->task->arena, smem_suspicion, failed->suspects.count);
  smem_search search = search_in(s, &s->shapes, PROVED_TAGS | UNPROVED_TAGS);
  // Without a launch, the kernel's own assertions may fix the block.
  for (int axis = 0; axis < 3 && !s->launch; axis++)
    if (failed->lo[axis] == failed->hi[axis] && failed->lo[axis] > 1)
      search.block[axis] = failed->lo[axis];
  search.suspicions = suspicions;
  search.leads_only = leads_only;
  for (size_t i = 0; i < failed->suspects.count; i++) {
    const suspect *open = &failed->suspects.items[i];
    suspicions[search.suspicion_count++] =
        (smem_suspicion){open->tag, open->inst, open->other, open->lead};
  }
  smem_find_witnesses(s->task->arena, &search, s->findings);
  for (size_t i = 0; i < s->findings->count; i++) {
    const smem_finding *finding = &s->findings->items[i];
    if (BIT(finding->tag) & PROVED_TAGS && !finding_is_silenced(s->task->options, finding))
      s->proofs->refuted = true;
  }
  return s->proofs->refuted;
}

// A block so small that it reads what nobody wrote is not what the author meant.
static bool runs_cleanly(const strategy *s, const scenario *shapes) {
  smem_findings found = {0};
  smem_search search = search_in(s, shapes, BIT(SMEM_TAG_UNINIT));
  if (shapes->hi[0] < s->shapes.hi[0]) smem_find_witnesses(s->task->arena, &search, &found);
  return found.count == 0;
}

static bool tries_conditions(const strategy *s, const scenario *base, proof *result) {
  scenarios candidates = shape_candidates(s->task, base);
  for (size_t i = 0; i < candidates.count; i++)
    if (tries(s, candidates.items[i], i == 0 ? &PLAIN : &GUESS, result) &&
        !result->outcome.infeasible && runs_cleanly(s, &candidates.items[i]))
      return true;
  return false;
}

// One test of the block's width on entry replaces the checks that a wider block would fail anyway.
static void narrow_to_bounds(const strategy *s, proof *p) {
  scenario narrower = p->scenario;
  proof better;
  narrower.hi[0] = p->outcome.widest;
  if (narrower.hi[0] < p->outcome.hi[0] && narrower.hi[0] >= p->outcome.lo[0] &&
      tries(s, narrower, &PLAIN, &better) && !better.outcome.infeasible)
    *p = better;
}

static bool has_dynamic_object(const task *task) {
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i] && task->kernel->objects[i].dynamic) return true;
  return false;
}

static void accept(const strategy *s, proof p) {
  const task *task = s->task;
  proof better;
  if (task->enforces || !same_shapes(&p.scenario, &s->shapes)) narrow_to_bounds(s, &p);
  if (p.outcome.checks.count && s->launch && !p.scenario.launch && has_dynamic_object(task) &&
      tries(s, with_launch(s, p.scenario, false), &PLAIN, &better) && !better.outcome.infeasible &&
      better.outcome.checks.count < p.outcome.checks.count)
    p = better;
  p.condition = describe_shapes(task->arena, &p.scenario, &s->shapes);
  SMEM_PUSH(task->arena, s->proofs->proved, p);
}

static void give_up(const strategy *s, const outcome *failed) {
  s->proofs->gave_up |= failed->gave_up;
  for (size_t i = 0; i < failed->suspects.count; i++)
    SMEM_PUSH(s->task->arena, s->proofs->suspects, failed->suspects.items[i]);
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
// shape itself is to blame for a shape that races.
static bool chooses_block(const smem_launch *launch) {
  return launch && !is_passed_through(launch, launch->block[0]);
}

static bool is_beyond_the_model(const outcome *o) {
  return o->gave_up || (o->suspects.count && o->suspects.items[0].tag == SMEM_TAG_UNPROVEN);
}

static bool has_lead(const outcome *o) {
  for (size_t i = 0; i < o->suspects.count; i++)
    if (o->suspects.items[i].lead.count) return true;
  return false;
}

// Cheap things first. Z3 comes after the search for a witness, which settles most failures.
static void prove_launch(const strategy *s) {
  proof p, conditional;
  scenario informed = s->shapes;
  bool proved = tries(s, s->shapes, &PLAIN, &p);
  if (!proved && s->launch && says_more_than_shape(s->launch)) {
    informed = with_launch(s, s->shapes, true);
    proved = tries(s, informed, &PLAIN, &p);
  }
  if (!proved && s->launch && p.outcome.rests_on_grid) {
    scenario on_grid = with_launch(s, s->shapes, true);
    on_grid.uses_grid = true;
    proved = tries(s, on_grid, &GUESS, &conditional);
    if (proved) p = conditional;
  }
  bool is_open = !shape_is_fixed(&s->shapes);
  bool runs_first = !proved && chooses_block(s->launch);
  if (runs_first && finds_fault(s, &p.outcome, false)) return;
  if (!proved && is_open && !is_beyond_the_model(&p.outcome) &&
      tries_conditions(s, &informed, &conditional)) {
    scenario flat = flattened(s->task, &informed);
    bool is_flat = same_shapes(&conditional.scenario, &flat);
    proved = !is_flat && tries(s, flat, &WITH_Z3, &p);
    // A check that only makes up for a weak solver would trap on good launches.
    if (!proved && (is_flat || !s->task->enforces || has_lead(&p.outcome))) {
      p = conditional;
      proved = true;
    }
  }
  if (!proved && !runs_first && finds_fault(s, &p.outcome, false)) return;
  task exact = *s->task;
  strategy last = *s;
  // Only a race that may be silenced as one of equal values needs the values.
  if (!proved && s->findings->count) exact.flow = flow_analyse(exact.arena, exact.kernel, true);
  last.task = &exact;
  if (proved || tries(&last, flattened(s->task, &informed), &LAST, &p)) {
    accept(s, p);
    return;
  }
  if (has_lead(&p.outcome) && finds_fault(s, &p.outcome, true)) return;
  give_up(s, &p.outcome);
}

static const proof *proof_covering(const strategy *s) {
  for (size_t i = 0; i < s->proofs->proved.count; i++) {
    const proof *p = &s->proofs->proved.items[i];
    bool covers = !p->scenario.launch && !p->scenario.whole_warps && !p->scenario.power_of_two;
    for (int axis = 0; axis < 3; axis++)
      covers &=
          p->scenario.lo[axis] <= s->shapes.lo[axis] && p->scenario.hi[axis] >= s->shapes.hi[axis];
    if (covers) return p;
  }
  return NULL;
}

static void report_launch(const strategy *s, const outcome *launched) {
  const smem_kernel *kernel = s->task->kernel;
  scenario given = {0}, open = any_launch(&(smem_kernel){0});
  memcpy(given.lo, launched->lo, sizeof given.lo);
  memcpy(given.hi, launched->hi, sizeof given.hi);
  const unsigned *block = kernel->declared_block;
  const char *shapes = launched->infeasible ? "no block can be that large or empty"
                                            : describe_shapes(s->task->arena, &given, &open);
  const char *text =
      smem_format(s->task->arena, "'%s' declares a block of (%u,%u,%u), but here %s", kernel->name,
                  block[0], block[1], block[2], shapes ? shapes : "it is another");
  smem_finding *finding = smem_add_finding(s->task->arena, s->findings, SMEM_TAG_LAUNCH,
                                           s->launch->place, SMEM_NONE, text);
  finding->severity = SMEM_ERROR;
  smem_add_note(s->task->arena, finding, kernel->place, "the block is declared here");
}

// Sets the shapes of the launch in hand. False if it can never succeed.
static bool read_launch(strategy *s) {
  const smem_kernel *kernel = s->task->kernel;
  s->shapes = any_launch(kernel);
  proof read;
  if (!s->launch) return true;
  smem_kernel unbounded = *kernel;
  task plain = *s->task;
  unbounded.max_threads = 0;
  plain.kernel = &unbounded;
  scenario open = with_launch(s, any_launch(&(smem_kernel){0}), true);
  open.uses_bytes = open.enforceable = false;
  attempt(&plain, &open, &SHAPE, &read.outcome);
  if (read.outcome.gave_up) return true;
  bool possible = !read.outcome.infeasible;
  for (int axis = 0; axis < 3; axis++) {
    if (read.outcome.lo[axis] > s->shapes.lo[axis]) s->shapes.lo[axis] = read.outcome.lo[axis];
    if (read.outcome.hi[axis] < s->shapes.hi[axis]) s->shapes.hi[axis] = read.outcome.hi[axis];
    possible &= s->shapes.lo[axis] <= s->shapes.hi[axis];
  }
  if (!possible && kernel->declared_block[0]) report_launch(s, &read.outcome);
  return possible;
}

void check_launches(const task *task, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  for (uint32_t i = 0; i < kernel->launch_count && kernel->declared_block[0]; i++)
    read_launch(&(strategy){.task = task, .findings = findings, .launch = &kernel->launches[i]});
}

// An annotated kernel that needs nothing of its launches needs no check on entry.
static void try_without_launches(strategy *s) {
  proof p;
  s->shapes = any_launch(s->task->kernel);
  if (s->task->enforces && s->task->kernel->launch_count && !shape_is_fixed(&s->shapes) &&
      tries(s, s->shapes, &GUESS, &p) && p.outcome.checks.count == 0)
    SMEM_PUSH(s->task->arena, s->proofs->proved, p);
}

static void survey(const strategy *s, const scenario *shapes, smem_pictures *pictures) {
  bool banks = s->task->options->banks;
  smem_search search = search_in(s, shapes, banks ? BIT(SMEM_TAG_BANK) : 0);
  if (banks || pictures) smem_survey(s->task->arena, &search, s->findings, pictures);
}

// What the proof leaves to runs: overruns, unwritten reads, and the faults that were silenced.
static void search_rest(const strategy *s, const proof *p) {
  uint32_t tags = UNPROVED_TAGS | (p->outcome.suspects.count ? PROVED_TAGS : 0);
  smem_search search = search_in(s, p->condition ? &p->scenario : &s->shapes, tags);
  smem_find_witnesses(s->task->arena, &search, s->findings);
}

void prove_kernel(const task *task, smem_proofs *proofs, smem_findings *findings,
                  smem_pictures *pictures) {
  const smem_kernel *kernel = task->kernel;
  strategy s = {.task = task, .proofs = proofs, .findings = findings};
  try_without_launches(&s);
  unsigned handled = 0;
  for (uint32_t i = 0; i <= kernel->launch_count; i++) {
    s.launch = i < kernel->launch_count ? &kernel->launches[i] : NULL;
    if ((!s.launch && handled && !kernel->launched_unseen) || !read_launch(&s)) continue;
    if (proofs->refuted || proofs->suspects.count || proofs->gave_up) continue;
    size_t known = proofs->proved.count;
    const proof *p = proof_covering(&s);
    if (!p) prove_launch(&s);
    if (proofs->proved.count > known) p = &proofs->proved.items[known];
    if (p && handled < MAX_SEARCHED_LAUNCHES) search_rest(&s, p);
    if (handled++ == 0) survey(&s, p && p->condition ? &p->scenario : &s.shapes, pictures);
  }
}
