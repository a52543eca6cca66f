#include "check/strategy.h"

#include "check/acceptance.h"
#include "check/enumerated.h"
#include "check/inference.h"
#include "check/launch_shapes.h"
#include "check/misuse.h"
#include "check/open_questions.h"
#include "check/refuted.h"
#include "check/warp_rows.h"

enum { MAX_SEARCHED_LAUNCHES = 6 };

static const method BRIEF = {.effort = EFFORT_NORMAL, .work = 20000000};
static const method SHALLOW = {.effort = EFFORT_QUICK, .work = 20000000};
static const method GRID_WITH_Z3 = {.effort = EFFORT_FULL, .work = 40000000};
static const method LAST = {.effort = EFFORT_FULL, .work = 200000000, .exhaustive = true};
static const method WITH_SUMS = {.effort = EFFORT_NORMAL, .work = 200000000};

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

// No condition is made that Z3 can do without.
static bool settles_for(const strategy *s, inference *in, const proof *conditional, proof *p) {
  scenario flat = in->base;
  flat.given = flattened(s->task, &flat.given);
  const bool is_worth_z3 = s->task->enforces || !is_hopeless(in, &flat.given);
  if (is_worth_z3 && tries(s->task, flat, &WITH_Z3, p)) return true;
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

static bool has_open_block(const strategy *s) {
  return !chooses_block(s->task->arena, s->runs.launch, &s->runs.shapes);
}

// A likely fault would be searched again with the callers' values, and a guess at the block is
// wasted once another file tells it. So the dear steps wait for those.
static bool may_put_off(const strategy *s, const outcome *failed) {
  const smem_kernel *kernel = s->task->kernel;
  const bool lacks_block = s->runs.launch && has_open_block(s);
  return kernel->may_be_put_off && (lacks_block || fails_like_faulty_sibling(s->task, failed));
}

// Where another instantiation has needed a condition, the long searches for a proof without one
// come after that in warp rows.
static bool tries_launch(const strategy *s, scenario informed, proof *p) {
  smem_condition rows;
  const bool is_unlikely = s->task->has_conditional_sibling && find_warp_rows(s, &rows);
  return (informed.launch && tries(s->task, informed, is_unlikely ? &SHALLOW : &PLAIN, p)) ||
         proves_in_warp_rows(s, informed, p) ||
         (is_unlikely && informed.launch && tries(s->task, informed, &PLAIN, p));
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
      keep_proof(s, p);
      return;
    }
  }
  // What has failed for another instantiation's guess at the block says nothing of this one's.
  if (!proved && !has_open_block(s) && follows_precedents(s, informed, &p.outcome)) return;
  if (!proved && repeats_in_warp_rows(s)) return;
  if (!proved && repeats_launch(s, informed)) return;
  proved = proved || tries_launch(s, informed, &p) || tries_grid(s, &GUESS, &p);
  const outcome failed = p.outcome;
  inference in = {.runs = &s->runs, .base = informed, .failed = &failed};
  const bool is_open = !proved && has_open_block(s);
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
    accept_proof(s, p);
  } else {
    // The first search knew of the first suspect alone.
    bool has_more = suspects_of(&p.outcome)->count > 1;
    p.refuted = (has_more || has_lead(&p.outcome)) && shows_fault(s, &p.outcome, !has_more);
    proof cured = p;
    const bool has_cure =
        !p.refuted &&
        (tries_grid(s, &GRID_WITH_Z3, &cured) || infer_enumerators(s->task, informed, &cured) ||
         (s->task->enforces && infer_requirement(&in, is_open, &cured)));
    keep_proof(s, has_cure ? cured : p);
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
