// Checks a kernel's annotated objects, whose proof is enforced, and then in audit its plain ones,
// whose proof changes nothing. Keeping the two apart keeps audit out of the generated code.
#include "check/check.h"

#include "check/compared.h"
#include "check/condition_text.h"
#include "check/defining.h"
#include "check/enforcement.h"
#include "check/launch_shapes.h"
#include "check/misuse.h"
#include "check/moves.h"
#include "check/open_questions.h"
#include "check/other_launches.h"
#include "check/pins.h"
#include "check/plan.h"
#include "check/points.h"
#include "check/repair.h"
#include "check/variants.h"
#include "check/verdict.h"
#include "check/wrapping.h"
#include "ir/verify.h"
#include "layout/gpus.h"
#include "layout/placement.h"

// All attempts on one kernel together; a few seconds.
enum { KERNEL_WORK = 400000000 };

static void plan_only(const task *task, bool may_race, proof *p) {
  const method how = {.effort = EFFORT_NORMAL,
                      .work = KERNEL_WORK,
                      .may_race = may_race,
                      .extent = PLAN_CHECKS_ONLY};
  attempt(task, &p->scenario, &how, &p->outcome);
}

static const method MOVES = {
    .effort = EFFORT_NORMAL, .work = KERNEL_WORK, .extent = FIND_MOVES_ONLY};

// Null if there is no such object.
static const bool *select_objects(smem_arena *arena, const smem_kernel *kernel, bool annotated) {
  bool *selected = SMEM_NEW(arena, bool, kernel->object_count), any = false;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    selected[i] = smem_is_enforced(kernel, i) == annotated;
    any |= selected[i];
  }
  return any ? selected : NULL;
}

// Two objects share their bytes only if that is right under every scenario.
static const bool *disjoint_lives(const task *task, const smem_proofs *proofs) {
  const smem_kernel *kernel = task->kernel;
  bool *all = proofs->all.count ? proofs->all.items[0].outcome.proof.may_share : NULL;
  for (size_t i = 1; i < proofs->all.count && all; i++) {
    const bool *one = proofs->all.items[i].outcome.proof.may_share;
    for (size_t j = 0; j < (size_t)kernel->object_count * kernel->object_count; j++)
      all[j] &= one && one[j];
  }
  if (all) keep_compared_apart(task->arena, task->slice->addresses, all);
  return all;
}

static bool has_given_up(const smem_proofs *proofs) {
  bool gave_up = proofs->all.count == 0;
  for (size_t i = 0; i < proofs->all.count; i++) gave_up |= proofs->all.items[i].outcome.gave_up;
  return gave_up;
}

// Where the plugin changes the code that ships, it pins the accesses instead. This only warns, so
// it has a budget of its own, and may give up.
static void report_moves(task task, const smem_proofs *proofs, smem_findings *findings) {
  if ((task.enforces && task.options->checks != SMEM_CHECKS_ERROR) ||
      !smem_allows_moves(task.slice->addresses))
    return;
  int64_t work = KERNEL_WORK / 4;
  task.work = &work;
  for (size_t i = 0; i < proofs->all.count; i++) {
    outcome o;
    if (i && proofs->all.items[i].refuted && proofs->all.items[i - 1].refuted) continue;
    attempt(&task, &proofs->all.items[i].scenario, &MOVES, &o);
    for (size_t j = 0; j < o.moves.count; j++) SMEM_PUSH(task.arena, *findings, o.moves.items[j]);
  }
}

static void take_variant(task *task, const variant *one) {
  task->kernel = task->to_run = one->kernel;
  task->slice = one->kernel->refusal ? NULL : slice_kernel(task->arena, one->kernel, 0);
}

static const char *joined(smem_arena *arena, const char *first, const char *word,
                          const char *second) {
  return first && second ? smem_format(arena, "%s%s%s", first, word, second)
         : first         ? first
                         : second;
}

// What no check on entry can see.
static const char *unenforced(smem_arena *arena, const variant *one, const smem_proofs *proofs) {
  return joined(arena, one->read, " and ",
                describe_trust(arena, proofs->all.items, proofs->all.count));
}

static const smem_proofs *run_task(const task *task, const variant *one, smem_result *result) {
  smem_proofs *proofs = SMEM_NEW(task->arena, smem_proofs, 1);
  smem_findings findings = {0};
  if (task->kernel->refusal) {
    proofs->open_launches = 1;
    report_refusal(task, task->kernel->refusal, &findings);
  } else if (task->is_put_off) {
    *proofs = (smem_proofs){.open_launches = 1, .is_put_off = true};
    report_refusal(task, "it waits for the other files", &findings);
  } else {
    prove_kernel(task, proofs, &findings, task->options->report ? &result->pictures : NULL);
    admit_other_launches(task, proofs, &findings);
    report_open_questions(task, proofs, &findings);
    if (one->guessed) report_guessed_setting(task, proofs, one->guessed, &findings);
    report_moves(*task, proofs, &findings);
    smem_report_unsure_starts(task->arena, task->kernel, task->checked, &findings);
  }
  file_findings(task, &findings, result);
  result->is_put_off |= proofs->is_put_off;
  const char *facts = !has_given_up(proofs) ? describe_facts(task, proofs) : NULL;
  if (facts && task->kernel->gpu_tables && !task->enforces)
    facts = smem_format(task->arena, "%s, where the host is taken to know its GPU from %s", facts,
                        task->kernel->gpu_tables);
  if (facts) result->relied_on = facts;
  return proofs;
}

// Where a proof gave up, which compiles only if it is silenced, the checks assume nothing.
static const smem_proofs *unconditional_checks(const task *task) {
  smem_proofs *proofs = SMEM_NEW(task->arena, smem_proofs, 1);
  proof p = {.scenario = {.given = any_launch(task->kernel)}, .launch = SMEM_NONE};
  *task->work = KERNEL_WORK / 8;
  if (!task->kernel->refusal) plan_only(task, true, &p);
  if (!task->kernel->refusal && !p.outcome.gave_up) SMEM_PUSH(task->arena, proofs->all, p);
  return proofs;
}

static bool has_errors(const smem_result *result) {
  for (size_t i = 0; i < result->findings.count; i++)
    if (result->findings.items[i].severity == SMEM_ERROR && !result->findings.items[i].silenced)
      return true;
  return false;
}

// What was not accepted was proved under the same scenarios, so those are enforced in any case.
static const bool *enforce(const task *task, const smem_proofs *proofs, smem_result *result) {
  if (proofs->open_launches && has_errors(result)) return NULL;
  const bool *may_share = has_given_up(proofs) ? NULL : disjoint_lives(task, proofs);
  if (has_given_up(proofs)) proofs = unconditional_checks(task);
  result->proofs = proofs;
  smem_findings findings = {0};
  merge_checks(task, proofs, result);
  report_obstacles(task->arena, result, &findings);
  file_findings(task, &findings, result);
  if (result->entry.count) result->entry_text = result->relied_on;
  return may_share;
}

static bool has_release(const smem_kernel *kernel) {
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_RELEASE) return true;
  return false;
}

static void place(task *task, const bool *may_share, smem_result *result) {
  smem_findings findings = {0};
  // What `release` saves is not known until the rest is proved.
  bool is_known = !(has_errors(result) && has_release(task->kernel));
  uint16_t gpus[SMEM_MOST_GPUS];
  smem_gpus_of(task->options, task->kernel->architecture, task->kernel->architecture_specific,
               gpus);
  smem_place_objects(task->arena, task->kernel, gpus[0], may_share, &result->placement, &findings);
  task->enforces = result->annotated;
  if (is_known) file_findings(task, &findings, result);
}

// Whether a value that matters is loaded through one argument while another is written through.
static bool rests_on_buffers(const task *task) {
  const smem_kernel *kernel = task->kernel;
  const smem_address *of = task->slice->addresses->of;
  bool has_load = false, has_write = false;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    has_write |= inst->op == SMEM_OP_PARAM && of[id].is_target;
    if (inst->op != SMEM_OP_LOAD || !task->slice->insts[id].matters) continue;
    const smem_id root = of[inst->operands[0]].root;
    has_load |= root < SMEM_LOST && kernel->insts[root].op == SMEM_OP_PARAM && !of[root].is_target;
  }
  return has_load && has_write;
}

static void repair(task task, const smem_kernel *marked, smem_result *result) {
  result->verdict = SMEM_VERDICT_UNPROVEN;
  const variants versions = find_variants(&task);
  if (versions.count > 1 || versions.items->kernel->refusal) return;
  take_variant(&task, versions.items);
  bool *all = SMEM_NEW(task.arena, bool, task.kernel->object_count + 1);
  for (smem_id i = 0; i < task.kernel->object_count; i++) all[i] = true;
  task.checked = all;
  find_repair(&task, marked, &result->findings);
}

// Code is generated once, so its checks have to suit all launches.
static variant only_variant(smem_arena *arena, const smem_kernel *kernel, const variants *all) {
  if (all->count == 1) return all->items[0];
  smem_kernel *refused = SMEM_NEW(arena, smem_kernel, 1);
  *refused = *kernel;
  refused->refusal =
      "its launches differ in their clusters or boxes; make those template arguments";
  return (variant){.kernel = refused};
}

static void check(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                  const smem_experience *past, smem_result *result) {
  const smem_kernel *marked = smem_with_extern_shifts(arena, kernel);
  kernel = without_points(arena, marked);
  smem_verify_kernel(arena, kernel);
  int64_t work = KERNEL_WORK;
  const bool *annotated = select_objects(arena, kernel, true), *may_share = NULL;
  const bool *plain = options->audit ? select_objects(arena, kernel, false) : NULL;
  task task = {.arena = arena,
               .kernel = kernel,
               .to_run = kernel,
               .options = options,
               .answers = past ? past->answers : NULL,
               .work = &work};
  if (options->repair) {
    repair(task, marked, result);
    return;
  }
  result->annotated = annotated != NULL;
  if (!annotated && !plain) {
    smem_findings findings = {0};
    check_launches(&task, &findings);
    if (options->audit && !kernel->refusal && !smem_needs_cluster(kernel))
      search_bare_kernel(task, &findings);
    file_findings(&task, &findings, result);
    smem_options quiet = *options;
    quiet.remarks = false; // nothing was proved
    if (findings.count) pronounce(arena, kernel, &quiet, 0, result);
    return;
  }
  const variants all = find_variants(&task);
  const char *further = NULL;
  size_t open = 0;
  bool rests_on_host = plain; // no check on entry can see a box
  if (annotated) {
    const variant only = only_variant(arena, kernel, &all);
    work = KERNEL_WORK;
    take_variant(&task, &only);
    task.checked = annotated;
    task.enforces = true;
    if (task.slice && options->checks != SMEM_CHECKS_OFF)
      task.to_run = with_wrapping_addresses(arena, task.slice->addresses);
    const smem_proofs *proofs = run_task(&task, &only, result);
    open += proofs->open_launches;
    further = unenforced(arena, &only, proofs);
    rests_on_host |= only.read != NULL;
    may_share = enforce(&task, proofs, result);
    if (task.slice) result->pins = smem_find_pins(arena, task.slice->addresses);
    result->needs_defining = task.slice && needs_defining(arena, task.slice);
  }
  for (size_t i = 0; plain && i < all.count; i++) {
    work = KERNEL_WORK;
    take_variant(&task, &all.items[i]);
    task.checked = plain;
    task.enforces = false;
    if (past && past->precedents.count && !annotated) task.precedents = &past->precedents;
    task.has_conditional_sibling = past && past->needs_condition && !annotated;
    task.is_put_off = task.precedents && past->is_put_off && kernel->may_be_put_off;
    const smem_proofs *proofs = run_task(&task, &all.items[i], result);
    open += proofs->open_launches;
    further = joined(arena, i ? further : NULL, ", or ", unenforced(arena, &all.items[i], proofs));
  }
  result->relied_on = joined(arena, result->relied_on, ", and ", further);
  task.kernel = kernel;
  result->rests_on_buffers = task.slice && rests_on_buffers(&task);
  result->for_launches_seen =
      rests_on_host && kernel->launched_elsewhere && kernel->launch_count && result->relied_on;
  place(&task, may_share, result);
  pronounce(arena, kernel, options, open, result);
}

static bool plan(smem_arena *arena, const smem_kernel *emitted, const smem_options *options,
                 const smem_result *verdict, smem_result *result) {
  smem_verify_kernel(arena, emitted);
  int64_t work = KERNEL_WORK;
  const smem_proofs *proofs = verdict->proofs;
  if (emitted->refusal || !proofs) return false;
  task task = {.arena = arena,
               .kernel = emitted,
               .options = options,
               .checked = select_objects(arena, emitted, true),
               .enforces = true,
               .work = &work};
  if (!task.checked) task.checked = SMEM_NEW(arena, bool, emitted->object_count);
  const variants all = find_variants(&task);
  take_variant(&task, all.items);
  if (all.count > 1 || !task.slice) return false;
  smem_proofs again = {0};
  for (size_t i = 0; i < proofs->all.count; i++) {
    const proof *before = &proofs->all.items[i];
    proof p = {.scenario = before->scenario, .launch = before->launch};
    p.scenario.launch = p.launch == SMEM_NONE ? NULL : &emitted->launches[p.launch];
    plan_only(&task, before->outcome.may_race, &p);
    if (!succeeded(&p.outcome) ||
        (p.outcome.proof.plan.loses_pointer && !before->outcome.proof.plan.loses_pointer))
      return false;
    SMEM_PUSH(arena, again.all, p);
  }
  merge_checks(&task, &again, result);
  if (options->self_check) compare_plans(arena, verdict, result);
  // A check may be missing only where the user has accepted that.
  return count_obstacles(result) <= count_obstacles(verdict);
}

// Running out of memory ends up here, so the finding must not need any.
static void abandon(const smem_kernel *kernel, const smem_options *options, const char *failure,
                    smem_finding *spare, smem_result *result) {
  bool annotated = false;
  for (smem_id i = 0; i < kernel->object_count; i++) annotated |= kernel->objects[i].annotated;
  *result = (smem_result){0};
  if (!kernel->object_count && !kernel->declared_block[0] && !options->self_check) return;
  *result = (smem_result){.verdict = SMEM_VERDICT_UNPROVEN, .annotated = annotated};
  if (!spare) return;
  *spare = (smem_finding){
      .tag = SMEM_TAG_UNPROVEN,
      .severity = annotated || (failure && options->self_check) ? SMEM_ERROR : SMEM_WARNING,
      .place = kernel->place,
      .text = failure ? failure : "cannot prove this kernel: it is past the proof's memory limit",
      .object = SMEM_NONE};
  result->findings = (smem_findings){.items = spare, .count = 1, .capacity = 1};
}

void smem_check_kernel(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                       const smem_experience *past, smem_result *result) {
  *result = (smem_result){0};
  smem_finding *const spare = SMEM_NEW(arena, smem_finding, 1);
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, RESULT_BYTES);
  if (setjmp(escape))
    abandon(kernel, options, smem_failure(arena), spare, result);
  else
    check(arena, kernel, options, past, result);
  smem_arena_guard(arena, outer, RESULT_BYTES);
}

const char *smem_plan_checks(smem_arena *arena, const smem_kernel *emitted,
                             const smem_options *options, const smem_result *verdict,
                             smem_result *result) {
  *result = (smem_result){.annotated = true, .entry_text = verdict->entry_text};
  volatile bool planned = false;
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, RESULT_BYTES);
  if (!setjmp(escape)) planned = plan(arena, emitted, options, verdict, result);
  smem_arena_guard(arena, outer, RESULT_BYTES);
  if (planned) return NULL;
  const char *failure = smem_failure(arena);
  return failure ? failure : "the proof does not carry over to the code that Clang generated";
}
