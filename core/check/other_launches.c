// The general proofs are found without a look at the launches, so each file that has a copy of the
// kernel finds the same ones. If each file's launches meet them, it does not matter which copy
// runs.
#include "check/other_launches.h"

#include "check/inference.h"
#include "check/launch_shapes.h"

enum { GENERAL_WORK = 200000000, MAX_GENERAL_PROOFS = 4 };

typedef struct {
  const task *task;
  bool has_silenced; // so a general proof may have suspects too
  smem_proofs found;
  conditions proved; // before they were narrowed to the blocks that stay in bounds
  conditions admitted;
} generaliser;

static bool is_covered(const conditions *all, const smem_condition *c) {
  for (size_t i = 0; i < all->count; i++)
    if (smem_condition_covers(&all->items[i], c)) return true;
  return false;
}

// One test of the bytes on entry may replace the checks that fewer would fail anyway.
static void narrow_to_bytes(const task *task, proof *p) {
  scenario enough = p->scenario;
  enough.least_bytes = p->outcome.proof.bytes_needed;
  proof better;
  if ((enough.least_bytes.fixed || enough.least_bytes.per_thread) &&
      tries(task, enough, &PLAIN, &better) &&
      better.outcome.proof.plan.checks.count < p->outcome.proof.plan.checks.count)
    *p = better;
}

static void add(generaliser *g, proof p) {
  if (p.outcome.infeasible || p.outcome.proof.breaches.count ||
      (suspects_of(&p.outcome)->count && !g->has_silenced))
    return;
  SMEM_PUSH(g->task->arena, g->proved, p.scenario.given);
  narrow_to_bounds(g->task, &p);
  if (is_covered(&g->admitted, &p.scenario.given)) return;
  SMEM_PUSH(g->task->arena, g->admitted, p.scenario.given);
  narrow_to_bytes(g->task, &p);
  SMEM_PUSH(g->task->arena, g->found.all, p);
}

static void prove_in_general(generaliser *g) {
  const task *task = g->task;
  const scenario any = {.given = any_launch(task->kernel)};
  proof first, p;
  if (tries(task, any, &PLAIN, &first)) add(g, first);
  const conditions shapes = shape_candidates(task, &any.given);
  for (size_t i = 0; i < shapes.count && g->found.all.count < MAX_GENERAL_PROOFS; i++)
    if (!is_covered(&g->proved, &shapes.items[i]) &&
        tries(task, (scenario){.given = shapes.items[i]}, i ? &GUESS : &PLAIN, &p))
      add(g, p);
  if (g->found.all.count || succeeded(&first.outcome)) return;
  const launch_runs runs = {.task = task, .findings = &(smem_findings){0}, .shapes = any.given};
  if (infer_requirement(&(inference){.runs = &runs, .base = any, .failed = &first.outcome}, true,
                        &p))
    add(g, p);
}

static bool may_trap_safe_launch(const task *task, const smem_proofs *proofs) {
  if (!task->enforces || task->options->checks != SMEM_CHECKS_ON) return false;
  bool is_open =
      task->kernel->external || task->kernel->in_header || task->kernel->launched_elsewhere;
  for (const proof *p = proofs->all.items; p < proofs->all.items + proofs->all.count; p++) {
    if (!succeeded(&p->outcome) || p->refuted || p->outcome.proof.breaches.count ||
        needs_users_word(p) || !p->outcome.entry.count)
      return false;
    is_open |= p->condition != NULL;
  }
  return is_open && proofs->all.count;
}

static void report_own_launch(const task *task, const proof *p, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_finding *finding = smem_add_finding(
      task->arena, findings, SMEM_TAG_ASSUMES, kernel->place, SMEM_NONE,
      smem_format(task->arena,
                  "'%s' is proved only for its launches in this file, so its check on entry could "
                  "trap a safe launch from another",
                  kernel->name));
  smem_add_note(task->arena, finding, p->made_for->place, "the proof needs this launch");
  smem_add_note(task->arena, finding, kernel->place,
                "make the kernel and its inline launchers 'static', or state what it needs with "
                "SMEM_BLOCK and SMEM_REQUIRES");
}

void admit_other_launches(const task *whole, smem_proofs *proofs, smem_findings *findings) {
  if (!may_trap_safe_launch(whole, proofs)) return;
  smem_kernel alone = *whole->kernel, alone_to_run = *whole->to_run;
  alone.launch_count = alone_to_run.launch_count = 0;
  int64_t work = GENERAL_WORK;
  task blind = *whole;
  blind.kernel = &alone;
  blind.to_run = &alone_to_run;
  blind.work = &work;
  generaliser g = {.task = &blind};
  const proof *first = proofs->all.items, *end = first + proofs->all.count, *needed = NULL;
  for (const proof *p = first; p < end; p++) g.has_silenced |= suspects_of(&p->outcome)->count > 0;
  prove_in_general(&g);
  for (const proof *p = first; p < end; p++) {
    const bool is_met = g.admitted.count &&
                        launch_meets(whole, p->scenario.launch, &p->scenario.given, &g.admitted);
    if (!is_met || suspects_of(&p->outcome)->count) SMEM_PUSH(whole->arena, g.found.all, *p);
    if (!is_met && p->made_for && !needed) needed = p;
  }
  if (needed && whole->kernel->external && whole->kernel->in_header)
    report_own_launch(whole, needed, findings);
  proofs->all = g.found.all;
}
