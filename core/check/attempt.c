// All terms live in an arena of the attempt's own, and running out of budget jumps back here.
#include "check/attempt.h"

#include "check/entry.h"
#include "check/moves.h"
#include "pipeline/survey.h"
#include "replay/replay.h"

#define ATTEMPT_BYTES ((size_t)512 << 20)

// A unit of work takes some 10 ns.
const method GUESS = {.effort = EFFORT_NORMAL, .work = 8000000};
const method PLAIN = {.effort = EFFORT_NORMAL, .work = 120000000};
const method WITH_Z3 = {.effort = EFFORT_FULL, .work = 120000000};

static bool always_meets(trace *tr, const conditions *asked) {
  inquiry in = {.tr = tr, .t = tr->t};
  inquiry_start(&in, tr);
  inquiry_goal(&in, term_not(tr->t, any_condition_holds(tr, asked)));
  for (const fact *f = tr->launch_facts; f; f = f->previous) inquiry_given(&in, f->holds);
  return inquiry_refuted(&in, EFFORT_NORMAL, NULL);
}

static void note_shape(const trace *tr, outcome *result) {
  for (int axis = 0; axis < 3; axis++) {
    result->lo[axis] = (unsigned)tr->block[axis]->lo;
    result->hi[axis] = (unsigned)tr->block[axis]->hi;
  }
  result->infeasible = tr->infeasible;
}

static void run_attempt(const task *task, const scenario *s, const method *how, trace *tr,
                        outcome *result) {
  trace_start(tr, s);
  note_shape(tr, result);
  if (how->asked) result->meets_asked = always_meets(tr, how->asked);
  if (how->extent == READ_LAUNCH_ONLY) return;
  if (how->extent == SURVEY_ONLY) {
    result->boxes = SMEM_NEW(task->arena, uint32_t, task->kernel->inst_count);
    result->hitch = survey_pipeline(tr, s, result->boxes);
    return;
  }
  if (task->enforces) result->entry = entry_condition(task->arena, tr);
  const proof_request request = {
      .arena = task->arena,
      .options = task->options,
      .effort = how->effort,
      .goal = {.orders = how->extent == PROVE_ALL,
               .bounds = task->enforces && how->extent != FIND_MOVES_ONLY,
               .lists_all = how->exhaustive,
               .precedents = task->precedents,
               .shown = how->shown}};
  prove_scenario(&request, tr, s, &result->proof);
  note_shape(tr, result);
  result->lists_all = how->exhaustive;
  result->may_race = how->may_race || suspects_of(result)->count;
  if (how->extent == FIND_LEADS_ONLY)
    find_leads(task->arena, tr, how->doubts, how->effort == EFFORT_FULL, &result->leads);
  else if (how->extent == FIND_MOVES_ONLY)
    smem_report_moves(task->arena, tr, task->enforces, &result->moves);
  else if (tr->derived && !tr->slice->has_detached && smem_cluster_size(task->kernel) == 1 &&
           (how->exhaustive || !result->proof.obligations.unsilenced))
    replay_trace(tr, s, &request.goal, &result->proof);
}

static bool run_guarded(const task *task, const scenario *s, const method *how, trace *tr,
                        smem_arena *scratch, jmp_buf *escape, int64_t work, outcome *result) {
  if (setjmp(*escape)) return false;
  terms_init(tr->t, scratch, escape, work);
  if (task->options->self_check) terms_start_checking(tr->t, task->kernel->inst_count);
  run_attempt(task, s, how, tr, result);
  return true;
}

static void attempt_once(const task *task, const scenario *s, const method *method,
                         outcome *result) {
  *result = (outcome){.gave_up = true};
  smem_arena *scratch = smem_arena_new();
  if (!scratch) return;
  jmp_buf escape;
  jmp_buf *outer = smem_arena_guard(task->arena, &escape, RESULT_BYTES);
  smem_arena_guard(scratch, &escape, ATTEMPT_BYTES);
  terms t = {0};
  solver tiers = {.t = &t, .book = task->answers, .rechecks = task->options->self_check};
  derivations derived = {0};
  trace tr = {.t = &t,
              .solver = &tiers,
              .kernel = task->kernel,
              .slice = task->slice,
              .checked = task->checked,
              .exact_facts = task->enforces,
              .overruns_trap = task->enforces && task->options->checks != SMEM_CHECKS_OFF,
              .may_race = method->may_race,
              .derived = task->options->self_check ? &derived : NULL};
  int64_t work = method->work < *task->work ? method->work : *task->work;
  result->gave_up = !run_guarded(task, s, method, &tr, scratch, &escape, work, result);
  *task->work -= work - t.work;
  solver_close(&tiers);
  terms_close(&t);
  smem_arena_guard(task->arena, outer, RESULT_BYTES);
  smem_arena_free_passing_failure(scratch, task->arena);
}

static bool may_meet_apart(const smem_kernel *kernel, const suspects *open) {
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (s->tag == SMEM_TAG_DIVERGENCE && !s->silenced && s->other.inst != SMEM_NONE &&
        smem_meets_anywhere(kernel, s->at.inst) && smem_meets_anywhere(kernel, s->other.inst))
      return true;
  return false;
}

static bool has_phases(const outcome *o) {
  for (size_t i = 0; i < suspects_of(o)->count; i++)
    if (suspects_of(o)->items[i].hitch) return false;
  return !o->gave_up;
}

// Barriers that are not aligned mostly meet at one instruction all the same, and far more can be
// proved of those. The others are counted, as a named barrier is.
void attempt(const task *whole, const scenario *s, const method *method, outcome *result) {
  attempt_once(whole, s, method, result);
  if (!may_meet_apart(whole->kernel, suspects_of(result))) return;
  task counting = *whole;
  counting.slice =
      slice_kernel(whole->arena, whole->kernel, whole->slice->options | SLICE_COUNTED_BARRIERS);
  outcome counted;
  attempt_once(&counting, s, method, &counted);
  if (!has_phases(&counted)) return;
  *result = counted;
  // A later trace, which plans the checks, cannot take its own order to be that of the accesses.
  result->counts_barriers = result->may_race = true;
}

bool tries(const task *task, scenario under, const method *how, proof *result) {
  *result = (proof){.scenario = under,
                    .launch = under.launch ? (smem_id)(under.launch - task->kernel->launches)
                                           : SMEM_NONE};
  attempt(task, &under, how, &result->outcome);
  return succeeded(&result->outcome);
}

bool proves_given(const task *task, scenario under, const smem_condition *given, const method *how,
                  proof *result) {
  under.given = *given;
  under.is_guessed = true;
  return tries(task, under, how, result) && !result->outcome.infeasible;
}
