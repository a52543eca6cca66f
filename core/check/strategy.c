#include "check/strategy.h"

#include "check/condition_text.h"
#include "check/enumerated.h"
#include "check/inference.h"
#include "check/launch_shapes.h"
#include "check/misuse.h"
#include "check/open_questions.h"

enum {
  MAX_SEARCHED_LAUNCHES = 6,
  MAX_SEARCHED_FAILURES = 24,
  MAX_SEARCHED_PIPELINES = 4, // whose runs are long
  MAX_FAILED_SIBLINGS = 2,
  FEW_LAUNCHES = 2
};

static const method BRIEF = {.effort = EFFORT_NORMAL, .work = 20000000};
static const method GRID_WITH_Z3 = {.effort = EFFORT_FULL, .work = 40000000};
static const method LAST = {.effort = EFFORT_FULL, .work = 200000000, .exhaustive = true};
static const method WITH_SUMS = {.effort = EFFORT_NORMAL, .work = 200000000};
static const method LIST = {.effort = EFFORT_NORMAL, .work = 120000000, .exhaustive = true};

typedef struct {
  const task *task;
  smem_proofs *proofs;
  launch_runs runs;  // of the launch in hand
  unsigned searches; // after a failure, so far
  unsigned widened;
  smem_condition too_little; // the latest shapes that gave no proof by themselves
} strategy;

static scenario with_launch(const strategy *s, smem_condition given, bool uses_arguments) {
  return (scenario){.given = given,
                    .launch = s->runs.launch,
                    .uses_bytes = true,
                    .uses_arguments = uses_arguments,
                    .enforceable = s->task->enforces};
}

// What is not searched for stays unproven.
static bool shows_fault(strategy *s, const outcome *failed, bool leads_only) {
  const unsigned most =
      s->task->slice->has_detached ? MAX_SEARCHED_PIPELINES : MAX_SEARCHED_FAILURES;
  return s->searches++ < most && finds_fault(&s->runs, failed, leads_only);
}

static bool has_dynamic_object(const task *task) {
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i] && task->kernel->objects[i].dynamic) return true;
  return false;
}

static void keep(const strategy *s, proof p) {
  p.made_for = s->runs.launch;
  p.launched = s->runs.shapes;
  p.condition = describe_condition(s->task, &p.scenario.given, &p.launched);
  if (p.scenario.blocks_agree)
    p.condition = smem_format(s->task->arena, "%s%sall blocks of a cluster have the same rounds",
                              p.condition ? p.condition : "", p.condition ? " and " : "");
  if (p.scenario.enumerated) {
    SMEM_ASSERT(s->task->arena, !p.condition);
    p.condition = describe_enumerated(s->task->arena, &p.scenario);
  }
  SMEM_PUSH(s->task->arena, s->proofs->all, p);
}

static bool is_likely_width(unsigned span, bool is_chosen, unsigned width) {
  return span < FEW_WIDTHS || (span / SMEM_WARP_SIZE < FEW_WIDTHS && width % SMEM_WARP_SIZE == 0) ||
         (is_chosen && !(width & (width - 1)));
}

// A simple condition leaves out safe blocks too, and those would trap. So the likely ones are
// tried. False if a block that the host itself chooses may still be left out.
static bool admit_other_widths(const strategy *s, const proof *inferred) {
  smem_condition shapes = s->runs.shapes;
  const bool is_chosen = chooses_block(s->task->arena, s->runs.launch, &shapes);
  conditions admitted = {0};
  SMEM_PUSH(s->task->arena, admitted, inferred->scenario.given);
  for (unsigned block[3] = {shapes.lo[0], 1, 1};
       shapes.hi[1] * shapes.hi[2] == 1 && block[0] <= shapes.hi[0]; block[0]++) {
    if (!is_likely_width(shapes.hi[0] - shapes.lo[0], is_chosen, block[0]) ||
        !smem_admits_block(&shapes, block) || smem_admits_block(&inferred->scenario.given, block))
      continue;
    scenario one = inferred->scenario;
    one.is_guessed = true;
    one.given = with_block(shapes, block);
    one.given.argument = inferred->scenario.given.argument;
    proof p;
    if (!tries(s->task, one, &GUESS, &p)) continue;
    SMEM_PUSH(s->task->arena, admitted, one.given);
    if (!p.outcome.infeasible) keep(s, p);
  }
  // A block that is too wide for the objects would trap anyway.
  for (int axis = 0; axis < 3; axis++) {
    const unsigned widest = inferred->outcome.proof.widest[axis];
    if (widest >= shapes.lo[axis] && widest < shapes.hi[axis]) shapes.hi[axis] = widest;
  }
  return !is_chosen || launch_meets(s->task, s->runs.launch, &shapes, &admitted);
}

static void accept(const strategy *s, proof p) {
  const task *task = s->task;
  proof better;
  const bool may_trap = task->enforces && !admit_other_widths(s, &p);
  if (task->enforces || !smem_condition_covers(&p.scenario.given, &s->runs.shapes))
    narrow_to_bounds(task, &p);
  size_t checks = p.outcome.proof.plan.checks.count;
  if (checks && task->options->checks == SMEM_CHECKS_ON && s->runs.launch && !p.scenario.launch &&
      has_dynamic_object(task) &&
      tries(s->task, with_launch(s, p.scenario.given, false), &PLAIN, &better) &&
      !better.outcome.infeasible && better.outcome.proof.plan.checks.count < checks)
    p = better;
  p.may_trap_own_launch = may_trap;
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

static bool is_beyond_the_model(const outcome *o) {
  return o->gave_up ||
         (suspects_of(o)->count && suspects_of(o)->items[0].tag == SMEM_TAG_UNPROVEN &&
          !suspects_of(o)->items[0].hitch);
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
  for (size_t i = 0; i < s->runs.findings->count; i++)
    if (s->runs.findings->items[i].tag == SMEM_TAG_SAME_VALUE) exact.slice = NULL;
  for (size_t i = 0; exact.precedents && i < exact.precedents->count; i++)
    if (exact.precedents->items[i].tag == SMEM_TAG_SAME_VALUE) exact.slice = NULL;
  if (!exact.slice) exact.slice = slice_kernel(exact.arena, exact.kernel, SLICE_STORED_VALUES);
  under.given = flattened(s->task, &under.given);
  return tries(&exact, under, how, result);
}

// An earlier launch of this block that has a fault; with `failed`, one that left the same open.
static const proof *earlier_fault(const strategy *s, const outcome *failed, bool is_graded) {
  for (const proof *p = s->proofs->all.items; p < s->proofs->all.items + s->proofs->all.count; p++)
    if (p->refuted && shape_is_fixed(&s->runs.shapes) &&
        smem_same_condition(&p->launched, &s->runs.shapes) &&
        (!failed ||
         (!failed->gave_up && are_among(suspects_of(failed), suspects_of(&p->outcome), is_graded))))
      return p;
  return NULL;
}

// The user may accept this fault, so every other obligation is still settled or reported.
static void keep_refuted(strategy *s, proof listed) {
  if (!succeeded(&listed.outcome) && !earlier_fault(s, &listed.outcome, true))
    shows_fault(s, &listed.outcome, false);
  listed.refuted = true;
  keep(s, listed);
}

// The races of the gravest kind that earlier launches have left open and that have a witness.
static suspects shown_races(const strategy *s) {
  suspects shown = {0};
  for (const proof *p = s->proofs->all.items; p < s->proofs->all.items + s->proofs->all.count; p++)
    for (size_t i = 0; p->refuted && i < suspects_of(&p->outcome)->count; i++) {
      const suspect *open = &suspects_of(&p->outcome)->items[i];
      if (open->tag == SMEM_TAG_RACE && !open->silenced && !open->same_value && !open->same_warp &&
          finding_for(s->runs.findings, open))
        SMEM_PUSH(s->task->arena, shown, *open);
    }
  return shown;
}

// For a launch that is known to be faulty. What is reported already needs no second look.
static void list_the_rest(strategy *s, scenario under) {
  const suspects shown = shown_races(s);
  method how = LIST;
  how.shown = &shown;
  proof p;
  tries_exhaustively(s, under, &how, &p);
  keep_refuted(s, p);
}

static bool tries_grid(const strategy *s, const method *how, proof *p) {
  if (!s->runs.launch || !p->outcome.proof.rests_on_grid) return false;
  scenario on_grid = with_launch(s, s->runs.shapes, true);
  on_grid.uses_grid = true;
  proof with_grid;
  const bool holds = tries(s->task, on_grid, how, &with_grid);
  // How many rounds a block of a persistent kernel has follows from its grid, and so does a lead.
  if (holds ||
      (has_lead(&with_grid.outcome) && suspects_of(&with_grid.outcome)->items->is_in_pipeline))
    *p = with_grid;
  return holds;
}

// The scenario with all that helps of the launch.
static scenario informed_scenario(const strategy *s) {
  return s->runs.launch && says_more_than_shape(s->runs.launch)
             ? with_launch(s, s->runs.shapes, true)
             : (scenario){.given = s->runs.shapes};
}

// A proof without the launch spares an annotated kernel a check on entry; in audit it is only worth
// a brief try.
static bool tries_shapes_alone(strategy *s, const scenario *informed, proof *p) {
  *p = (proof){.outcome.gave_up = true};
  if (informed->launch && smem_same_condition(&s->too_little, &s->runs.shapes)) return false;
  const method *how = informed->launch && !s->task->enforces ? &BRIEF : &PLAIN;
  if (tries(s->task, (scenario){.given = s->runs.shapes}, how, p)) return true;
  s->too_little = s->runs.shapes;
  return false;
}

// Whether other instantiations have left each suspect open, or else have a witness of it.
static bool has_precedents(const task *task, const outcome *failed, bool or_witness) {
  const suspects *open = suspects_of(failed);
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (count_precedents(task, s, false) < MAX_FAILED_SIBLINGS &&
        !(or_witness && count_precedents(task, s, true)))
      return false;
  return !failed->gave_up && open->count;
}

// Where other instantiations have a witness, all that is open is listed at once, and
// their inputs are tried. Returns whether that has settled the launch.
static bool repeats_witnesses(strategy *s, scenario informed) {
  proof p;
  const bool for_all = s->task->kernel->launch_count > 1;
  if (tries_exhaustively(s, for_all ? (scenario){.given = s->runs.shapes} : informed, &LIST, &p) ||
      !repeats_precedent(&s->runs, &p.outcome))
    return false;
  p.stands_for_others = for_all && explains_all(&s->runs, &p.outcome);
  if (for_all && !p.stands_for_others)
    list_the_rest(s, informed);
  else
    keep_refuted(s, p);
  return true;
}

// What has stayed open in several of them, whatever was tried, gets one attempt.
static bool repeats_failure(strategy *s, scenario informed) {
  proof p;
  if (tries_exhaustively(s, informed, &LIST, &p) || !has_precedents(s->task, &p.outcome, true))
    return false;
  if (has_precedents(s->task, &p.outcome, false)) {
    p.refuted = shows_fault(s, &p.outcome, false);
    keep(s, p);
    return true;
  }
  if (!repeats_precedent(&s->runs, &p.outcome)) return false;
  keep_refuted(s, p);
  return true;
}

static bool follows_precedents(strategy *s, scenario informed, const outcome *failed) {
  if (!has_precedents(s->task, failed, true)) return false;
  return count_precedents(s->task, suspects_of(failed)->items, true)
             ? repeats_witnesses(s, informed)
             : repeats_failure(s, informed);
}

// What siblings have a witness for is most likely faulty, and will be searched again with the
// callers' values. So it is searched only then.
static bool may_put_off(const strategy *s, const outcome *failed) {
  return s->task->kernel->may_be_put_off && has_precedents(s->task, failed, true) &&
         count_precedents(s->task, suspects_of(failed)->items, true);
}

// Launches of one block mostly have one fault. Returns whether this one has been settled so.
static bool repeats_launch(strategy *s, scenario informed) {
  proof p;
  if (!earlier_fault(s, NULL, false) || tries_exhaustively(s, informed, &LIST, &p)) return false;
  outcome first = p.outcome;
  first.proof.obligations.suspects.count = suspects_of(&first)->count > 0;
  if (!earlier_fault(s, &first, false)) return false;
  keep_refuted(s, p);
  return true;
}

static bool may_share_block(const smem_launch *a, const smem_launch *b) {
  for (int axis = 0; axis < 3; axis++) {
    const smem_inst *x = &a->code.insts[a->block[axis]], *y = &b->code.insts[b->block[axis]];
    if (x->op == SMEM_OP_CONST && y->op == SMEM_OP_CONST && x->imm != y->imm) return false;
  }
  return true;
}

static bool may_meet_block_again(const strategy *s) {
  const smem_kernel *kernel = s->task->kernel;
  const smem_launch *launch = s->runs.launch, *end = kernel->launches + kernel->launch_count;
  for (const smem_launch *later = launch ? launch + 1 : end; later < end; later++)
    if (may_share_block(launch, later)) return true;
  return false;
}

// If what is open without any launch's facts is no more than a faulty launch has left open, other
// launches of those shapes can add nothing. Nor can they to a proof that has given up.
static void widen_fault(strategy *s, proof *p) {
  proof wider;
  if (!(p->refuted || (p->outcome.gave_up && s->task->slice->has_detached)) ||
      p->stands_for_others || s->task->enforces || !shape_is_fixed(&s->runs.shapes) ||
      s->task->kernel->launch_count <= 1 || !may_meet_block_again(s) || s->widened++)
    return;
  p->stands_for_others =
      !p->scenario.launch || p->outcome.gave_up ||
      (!tries_exhaustively(s, (scenario){.given = s->runs.shapes}, &LIST, &wider) &&
       !wider.outcome.gave_up &&
       are_among(suspects_of(&wider.outcome), suspects_of(&p->outcome), true));
}

// No condition is made that Z3 can do without.
static bool settles_for(const strategy *s, const inference *in, const proof *conditional,
                        proof *p) {
  scenario flat = in->base;
  flat.given = flattened(s->task, &flat.given);
  if (tries(s->task, flat, &WITH_Z3, p)) return true;
  // A check that only makes up for a weak solver would trap on good launches.
  if (s->task->enforces && !has_lead(&p->outcome)) return false;
  *p = *conditional;
  return true;
}

static bool tries_narrower_shapes(const strategy *s, inference *in, proof *p) {
  if (shape_is_fixed(&s->runs.shapes) || is_beyond_the_model(in->failed)) return false;
  proof conditional;
  if (infer_flat(in, &conditional)) {
    *p = conditional;
    return true;
  }
  return infer_shape(in, &conditional) && settles_for(s, in, &conditional, p);
}

static bool tries_requirements(const strategy *s, inference *in, bool with_shape, proof *p) {
  proof conditional;
  return infer_requirement(in, with_shape, &conditional) && settles_for(s, in, &conditional, p);
}

static bool may_rest_on_scan(const outcome *failed) {
  const suspects *open = suspects_of(failed);
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (s->tag != SMEM_TAG_RACE || s->silenced || !s->rests_on_exchange) return false;
  return !failed->gave_up && open->count;
}

// Sums hold only in a kernel without a race, so not even a silenced one may stay open.
static bool tries_sums(const strategy *s, scenario under, proof *p) {
  if (!may_rest_on_scan(&p->outcome)) return false;
  task summing = *s->task;
  summing.slice = slice_kernel(summing.arena, summing.kernel, summing.slice->options | SLICE_SUMS);
  under.given = flattened(s->task, &under.given);
  proof summed;
  if (!tries(&summing, under, &WITH_SUMS, &summed) || suspects_of(&summed.outcome)->count)
    return false;
  *p = summed;
  return true;
}

// Adds one proof. What is not known of the launch gets a condition before a run may blame it. Cheap
// things first: Z3 comes after the search for a witness, which settles most failures.
static void prove_launch(strategy *s) {
  proof p;
  const scenario informed = informed_scenario(s);
  bool proved = tries_shapes_alone(s, &informed, &p);
  if (!proved && may_put_off(s, &p.outcome)) {
    proved = informed.launch && tries(s->task, informed, &PLAIN, &p);
    s->proofs->is_put_off = !proved && may_put_off(s, &p.outcome);
    if (s->proofs->is_put_off) {
      keep(s, p);
      return;
    }
  }
  if (!proved && (follows_precedents(s, informed, &p.outcome) || repeats_launch(s, informed)))
    return;
  proved = proved || (informed.launch && tries(s->task, informed, &PLAIN, &p)) ||
           tries_grid(s, &GUESS, &p);
  const outcome failed = p.outcome;
  inference in = {.runs = &s->runs, .base = informed, .failed = &failed};
  const bool is_open = !proved && !chooses_block(s->task->arena, s->runs.launch, &s->runs.shapes);
  if (is_open) proved = tries_narrower_shapes(s, &in, &p);
  // An annotated kernel has to suit all arguments that it does not exclude, so there they come
  // last.
  if (!proved && !s->task->enforces) proved = tries_requirements(s, &in, is_open, &p);
  const bool refuted = !proved && shows_fault(s, &p.outcome, false);
  if (!proved && !refuted && !is_open) proved = tries_narrower_shapes(s, &in, &p);
  if (!proved && !refuted) proved = infer_rounds(&in, &p) || tries_sums(s, informed, &p);
  if (refuted) {
    list_the_rest(s, informed);
  } else if (proved || tries_exhaustively(s, informed, &LAST, &p)) {
    accept(s, p);
  } else {
    // The first search knew of the first suspect alone.
    bool has_more = suspects_of(&p.outcome)->count > 1;
    p.refuted = (has_more || has_lead(&p.outcome)) && shows_fault(s, &p.outcome, !has_more);
    proof cured = p;
    const bool has_cure =
        !p.refuted &&
        (tries_grid(s, &GRID_WITH_Z3, &cured) || infer_enumerators(s->task, informed, &cured) ||
         (s->task->enforces && infer_requirement(&in, is_open, &cured)));
    keep(s, has_cure ? cured : p);
  }
}

static const proof *proof_covering(const strategy *s) {
  for (size_t i = 0; i < s->proofs->all.count; i++) {
    const proof *p = &s->proofs->all.items[i];
    if (((succeeded(&p->outcome) && !p->scenario.launch && !p->scenario.blocks_agree) ||
         p->stands_for_others) &&
        smem_condition_covers(&p->scenario.given, &s->runs.shapes))
      return p;
  }
  return NULL;
}

// An annotated kernel that needs nothing of its launches needs no check on entry.
static void try_without_launches(const strategy *s) {
  proof p;
  const scenario any = {.given = any_launch(s->task->kernel)};
  if (s->task->enforces && s->task->kernel->launch_count && !shape_is_fixed(&any.given) &&
      tries(s->task, any, &GUESS, &p) && p.outcome.proof.plan.checks.count == 0)
    SMEM_PUSH(s->task->arena, s->proofs->all, p);
}

void prove_kernel(const task *task, smem_proofs *proofs, smem_findings *findings,
                  smem_pictures *pictures) {
  const smem_kernel *kernel = task->kernel;
  strategy s = {.task = task, .proofs = proofs, .runs = {.task = task, .findings = findings}};
  proofs->open_launches = kernel->launch_count + 1;
  try_without_launches(&s);
  misuse_search *misuses = start_misuse_search(task);
  unsigned handled = 0;
  for (uint32_t i = 0; i <= kernel->launch_count; i++) {
    s.runs.launch = i < kernel->launch_count ? &kernel->launches[i] : NULL;
    bool all_are_seen = !s.runs.launch && handled && !kernel->launched_unseen;
    if (all_are_seen || !read_launch(task, s.runs.launch, &s.runs.shapes, findings)) {
      proofs->open_launches--;
      continue;
    }
    if (!s.runs.launch && !task->enforces && !kernel->launched_unseen)
      keep_to_written_block(kernel, &s.runs.shapes);
    const proof *p = proof_covering(&s);
    bool is_own = !p;
    if (is_own) {
      prove_launch(&s);
      if (proofs->is_put_off) return;
      widen_fault(&s, &proofs->all.items[proofs->all.count - 1]);
      p = &proofs->all.items[proofs->all.count - 1];
    }
    bool holds = succeeded(&p->outcome) && !p->refuted;
    const smem_condition *shapes =
        holds && is_own && p->condition ? &p->scenario.given : &s.runs.shapes;
    if ((holds && !suspects_of(&p->outcome)->count) || is_never_launched(task, p))
      proofs->open_launches--;
    if (holds && handled < MAX_SEARCHED_LAUNCHES) search_after_proof(&s.runs, shapes, &p->outcome);
    search_misuses(misuses, &s.runs, shapes, holds && !suspects_of(&p->outcome)->count);
    if (handled++ == 0) watch_accesses(&s.runs, shapes, pictures);
  }
}
