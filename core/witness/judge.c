#include "witness/judge.h"

#include "witness/assertions.h"
#include "witness/confirm.h"
#include "witness/precedents.h"
#include "witness/shrink.h"
#include "witness/wording.h"

enum { MAX_DISMISSALS = 3, MAX_PRINTED = 24, TURNS = 3 };

// How often a fault of one instruction has failed to be confirmed.
typedef struct {
  fault_kind kind;
  smem_id other;
  unsigned count;
} dismissal;

typedef SMEM_LIST(dismissal) dismissal_list;

struct judge {
  const search_context *cx;
  known_faults *known;
  dismissal_list *dismissals; // for each instruction; null until there is one
  trial_barrier cures[MAX_TRIAL_BARRIERS];
  unsigned cure_count;
  bool leaves_out_cures;
  assertions assertions;
  bool values_cost_too_much;
  SMEM_LIST(fault) faults; // of the run in hand, which further runs would overwrite
};

judge *witness_new_judge(const search_context *cx, known_faults *known) {
  judge *j = SMEM_NEW(cx->arena, judge, 1);
  *j = (judge){.cx = cx, .known = known, .assertions = witness_find_assertions(cx)};
  return j;
}

bool judge_has_cures(const judge *j) { return j->cure_count > 0; }

void judge_include_cures(judge *j, bool include) {
  program_goal goal = runner_goal(j->cx->runner);
  j->leaves_out_cures = !include;
  goal.barrier_count = include ? j->cure_count : 0;
  for (unsigned i = 0; i < goal.barrier_count; i++) goal.barriers[i] = j->cures[i];
  runner_set_goal(j->cx->runner, &goal);
}

static dismissal *find_dismissal(const judge *j, const fault *found) {
  const dismissal_list *list = j->dismissals ? &j->dismissals[found->inst] : NULL;
  for (size_t i = 0; list && i < list->count; i++)
    if (list->items[i].kind == found->kind && list->items[i].other == found->other)
      return &list->items[i];
  return NULL;
}

static void dismiss(judge *j, const fault *found) {
  smem_arena *arena = j->cx->arena;
  if (!j->dismissals) j->dismissals = SMEM_NEW(arena, dismissal_list, j->cx->kernel->inst_count);
  if (!find_dismissal(j, found))
    SMEM_PUSH(arena, j->dismissals[found->inst], (dismissal){found->kind, found->other, 0});
  find_dismissal(j, found)->count++;
}

static bool is_calculated(const search_context *cx, smem_id id, unsigned depth) {
  const smem_inst *inst = &cx->kernel->insts[id];
  if (inst->op == SMEM_OP_LOAD) return run_reads(cx->facts, id) & LOCAL_MEMORY;
  bool calculated = inst->op == SMEM_OP_FLOAT || inst->op == SMEM_OP_UNKNOWN;
  for (uint32_t i = 0; depth && i < inst->operand_count && i < 3; i++)
    calculated |= is_calculated(cx, inst->operands[i], depth - 1);
  return calculated;
}

// Computing values can make a run ten times as long. Two different calculations seldom agree, and
// `smem-race` is true of them even then.
static bool may_store_same(const search_context *cx, const fault *race) {
  enum { DEPTH = 3 };
  if (race->kind != FAULT_RACE ||
      (race->access != ACCESS_WRITE && race->access != ACCESS_ASYNC_WRITE) ||
      (race->other_access != ACCESS_WRITE && race->other_access != ACCESS_ASYNC_WRITE))
    return false;
  const smem_id a = cx->kernel->insts[race->inst].operands[1];
  const smem_id b = cx->kernel->insts[race->other].operands[1];
  return a == b || (!is_calculated(cx, a, DEPTH) && !is_calculated(cx, b, DEPTH));
}

static bool lacks_values(const search_context *cx, const fault *found) {
  return may_store_same(cx, found) && run_writes(cx->facts, found->inst) & SHARED_MEMORY &
                                          ~runner_goal(cx->runner).stored_values;
}

static bool is_news(const judge *j, const fault *found) {
  const smem_search *search = j->cx->search;
  if (found->object != SMEM_NONE && !search->checked[found->object] &&
      !(found->kind == FAULT_RACE && search->checked[found->other_object]))
    return false;
  const dismissal *before = find_dismissal(j, found);
  if (!(search->tags >> witness_tag_of(j->cx, found) & 1) || !witness_is_definite(j->cx, found) ||
      (before && before->count >= MAX_DISMISSALS))
    return false;
  // A run without the values cannot show that they differ, where another has seen them agree.
  fault agreeing = *found;
  agreeing.values_differ = false;
  if (lacks_values(j->cx, found) && known_record_of(j->known, &agreeing) != UNRECORDED)
    return false;
  const fault_record record = known_record_of(j->known, found);
  return record == UNRECORDED || record == RECORDED_MILDLY;
}

// Whether `found` may be no more than an effect of `cause`, in the same run.
static bool may_follow_from(const search_context *cx, const fault *found, const fault *cause) {
  if (witness_tag_of(cx, found) == SMEM_TAG_DEADLOCK)
    return cause->kind != FAULT_UNWRITTEN && cause->kind != FAULT_UNFENCED;
  // Of two accesses that nothing orders, one comes first in some rounds.
  if (found->kind == FAULT_UNFENCED) return cause->kind == FAULT_RACE;
  switch (cause->kind) {
  case FAULT_RACE:
    if (found->kind == FAULT_UNWRITTEN)
      return cause->values_differ &&
             (witness_same_storage(cx->kernel, found->object, cause->object) ||
              (found->rests & RESTS_SHARED));
    return found->kind != FAULT_RACE && witness_tag_of(cx, found) != SMEM_TAG_DIVERGENCE &&
           (found->rests & RESTS_SHARED) && cause->values_differ;
  case FAULT_OTHER_BARRIER:
  case FAULT_SKIPPED_BARRIER:
    // Threads that part over a value from shared memory may have raced for it.
    return (found->kind == FAULT_RACE && !(cause->rests & RESTS_SHARED)) ||
           found->kind == FAULT_UNWRITTEN;
  case FAULT_NOT_UNIFORM:
  case FAULT_PARTIAL_RELEASE:
    return found->kind != FAULT_NOT_UNIFORM && found->kind != FAULT_PARTIAL_RELEASE;
  case FAULT_OUTSIDE_OBJECT:
  case FAULT_OUTSIDE_CLAIM:
  case FAULT_FAILED_CHECK: return found->kind == FAULT_UNWRITTEN;
  default: return false;
  }
}

static bool is_overrun(const fault *found) {
  return found->kind == FAULT_OUTSIDE_OBJECT || found->kind == FAULT_OUTSIDE_CLAIM ||
         found->kind == FAULT_FAILED_CHECK;
}

typedef enum {
  BY_ITSELF,
  AS_AN_EFFECT, // of a fault that is reported
  NOT_SHOWN,    // by this run, or not until its cause is reported
} standing;

static standing standing_of(const judge *j, const fault *found, bool accepts_checks) {
  standing result = BY_ITSELF;
  runner_charge(j->cx->runner, j->faults.count / 8);
  for (size_t i = 0; i < j->faults.count; i++) {
    const fault *cause = &j->faults.items[i];
    // A skipped barrier comes to light one phase late.
    const uint32_t phase = cause->phase - (cause->kind == FAULT_SKIPPED_BARRIER && cause->phase);
    if (phase > found->phase || witness_same_fault(found, cause)) continue;
    if (is_overrun(cause) && !is_overrun(found) && found->kind != FAULT_NOT_UNIFORM &&
        witness_discredits(j->cx, cause, found, accepts_checks))
      return NOT_SHOWN;
    if (!may_follow_from(j->cx, found, cause)) continue;
    // The write that a read comes too early for is the other half of the cause, not a new fault.
    if (found->kind == FAULT_UNWRITTEN) return NOT_SHOWN;
    const fault_record record = known_record_of(j->known, cause);
    if (record == UNRECORDED) return NOT_SHOWN;
    if (record == RECORDED) result = AS_AN_EFFECT;
  }
  return result;
}

static bool is_folded(const judge *j, const fault *found, standing stands) {
  return stands == AS_AN_EFFECT || known_printed(j->known) >= MAX_PRINTED ||
         known_explains(j->known, found, j->leaves_out_cures);
}

static smem_finding word_briefly(const judge *j, const sighting *seen) {
  const circumstances when = witness_explain_briefly(j->cx, seen);
  return witness_word(j->cx, seen, &when, NULL);
}

static bool add(judge *j, const sighting *seen, smem_finding finding, bool cured) {
  finding.recipe = witness_recipe_of(j->cx, &seen->inputs);
  return known_add(j->known, &seen->fault, finding, cured);
}

static bool is_silenced(const judge *j, const sighting *seen) {
  const smem_finding finding = word_briefly(j, seen);
  return known_silences(j->known, &finding);
}

// Returns whether the runs now include a barrier that cures it.
static bool report_in_full(judge *j, sighting *seen) {
  const search_context *cx = j->cx;
  const sighting original = *seen;
  witness_shrink(cx, seen);
  // Equal data says little of what is stored, and other data may only now get as far.
  if (original.inputs.pattern == DATA_EQUAL &&
      witness_tag_of(cx, &seen->fault) == SMEM_TAG_SAME_VALUE)
    witness_escalate(cx, seen);
  if (!witness_passes_assertions(cx, j->assertions, seen)) {
    *seen = original;
    if (!witness_passes_assertions(cx, j->assertions, seen)) return false;
  }
  const smem_tag tag = witness_tag_of(cx, &seen->fault);
  barrier_cure cure = {0};
  if (seen->fault.kind == FAULT_RACE && tag != SMEM_TAG_SAME_VALUE)
    cure = witness_find_cure(cx, seen, tag == SMEM_TAG_LOCKSTEP, NULL);
  const circumstances when = witness_explain(cx, seen, cure.place || tag == SMEM_TAG_LOCKSTEP);
  const bool cured = cure.place && j->cure_count + 1 < MAX_TRIAL_BARRIERS;
  if (!add(j, seen, witness_word(cx, seen, &when, &cure), cured) || !cured) return false;
  j->cures[j->cure_count++] = cure.barrier;
  if (!j->leaves_out_cures) judge_include_cures(j, true);
  return !j->leaves_out_cures;
}

// A stored value is told from the one before it, so a race of two writes needs all the others.
static bool can_focus(const search_context *cx, const sighting *seen) {
  const fault *found = &seen->fault;
  return !runner_goal(cx->runner).focus && !seen->in_full && seen->steps > LONG_RUN_STEPS &&
         (found->kind == FAULT_OTHER_BARRIER ||
          (found->kind == FAULT_RACE &&
           access_writes(found->access) != access_writes(found->other_access)));
}

// The many runs that confirm and word a fault leave out the accesses that have no part in it.
static void focus_on(const search_context *cx, sighting *seen) {
  bool *focus = SMEM_NEW(cx->arena, bool, cx->kernel->inst_count);
  focus[seen->fault.inst] = focus[seen->fault.other] = true;
  runner_set_focus(cx->runner, focus);
  if (witness_retry(cx, seen, &seen->inputs, seen) != PRESENT) runner_set_focus(cx->runner, NULL);
}

// What will not be printed gets no small witness and no cure. Returns whether the program changed.
static bool confirm_and_report(judge *j, sighting *seen, standing stands, bool is_review) {
  const fault first = seen->fault;
  const confirmation result = witness_confirm(j->cx, seen);
  if (is_review) known_review(j->known, &first);
  if (result == DISMISSED) dismiss(j, &first);
  if (result != CONFIRMED || known_record_of(j->known, &seen->fault) != UNRECORDED) return false;
  smem_finding finding = word_briefly(j, seen);
  finding.folded = is_folded(j, &seen->fault, stands);
  if (!finding.folded && !known_silences(j->known, &finding)) return report_in_full(j, seen);
  if (witness_passes_assertions(j->cx, j->assertions, seen)) add(j, seen, finding, false);
  return false;
}

static bool judge_fault(judge *j, sighting *seen, uint64_t give_up) {
  const search_context *cx = j->cx;
  const standing stands = standing_of(j, &seen->fault, seen->accepts_checks);
  if (stands == NOT_SHOWN) return false;
  const bool is_review = known_record_of(j->known, &seen->fault) == RECORDED_MILDLY;
  seen->in_full = is_review || is_folded(j, &seen->fault, stands) || is_silenced(j, seen);
  if (seen->in_full && runner_steps(cx->runner) >= give_up &&
      witness_needs_confirming(cx, &seen->fault))
    return false;
  const bool focuses = can_focus(cx, seen);
  if (focuses) focus_on(cx, seen);
  const bool changed = confirm_and_report(j, seen, stands, is_review);
  if (focuses) runner_set_focus(cx->runner, NULL);
  return changed;
}

// The precedent has been confirmed and made small, so only its cure is tried again.
static void judge_by_precedent(judge *j, const sighting *seen, const smem_recipe *followed) {
  const search_context *cx = j->cx;
  const smem_precedent *earlier = witness_precedent_of(cx, &seen->fault, followed);
  const standing stands = earlier ? standing_of(j, &seen->fault, false) : NOT_SHOWN;
  if (stands == NOT_SHOWN || known_record_of(j->known, &seen->fault) != UNRECORDED ||
      !witness_passes_assertions(cx, j->assertions, seen))
    return;
  const bool folded =
      (earlier->folded && known_has_answer(j->known)) || is_folded(j, &seen->fault, stands);
  if (!folded && !witness_same_recipe(earlier->recipe, followed)) return;
  barrier_cure cure = {0};
  if (!folded && earlier->cure)
    cure = witness_find_cure(cx, seen, earlier->tag == SMEM_TAG_LOCKSTEP, earlier->cure);
  const circumstances when = witness_explain_briefly(cx, seen);
  smem_finding finding = witness_word(cx, seen, &when, folded ? NULL : &cure);
  finding.folded = folded;
  add(j, seen, finding, false);
}

// Where the run then no longer gets to the store, the race goes without the milder tag.
static void compute_values(judge *j, smem_id store, const choice *inputs) {
  const search_context *cx = j->cx;
  const program_goal before = runner_goal(cx->runner);
  program_goal goal = before;
  goal.stored_values |= run_writes(cx->facts, store) & SHARED_MEMORY;
  runner_set_goal(cx->runner, &goal);
  run_controls controls = run_for(cx->run_limit / 4);
  controls.sought = store;
  const run_result *run = runner_try(cx->runner, inputs, controls);
  j->values_cost_too_much = run && run->out_of_steps && !run->faults.count;
  if (j->values_cost_too_much) runner_set_goal(cx->runner, &before);
}

// The graver tag of a cause goes first, and then answers for the milder ones. A divergence that a
// race may cause comes last, so that the race's cure can remove it.
static int turn_of(const search_context *cx, const fault *found) {
  const smem_tag tag = witness_tag_of(cx, found);
  if (tag == SMEM_TAG_SAME_VALUE || (tag == SMEM_TAG_DIVERGENCE && (found->rests & RESTS_SHARED)))
    return 2;
  return tag == SMEM_TAG_LOCKSTEP;
}

static bool judge_in_turn(judge *j, sighting run, judging how) {
  for (int turn = 0; turn < TURNS; turn++)
    for (size_t i = 0; i < j->faults.count; i++) {
      if (turn_of(j->cx, &j->faults.items[i]) != turn || !is_news(j, &j->faults.items[i])) continue;
      sighting seen = run;
      seen.fault = j->faults.items[i];
      if (how.followed)
        judge_by_precedent(j, &seen, how.followed);
      else if (judge_fault(j, &seen, how.give_up))
        return true;
    }
  return false;
}

bool judge_run(judge *j, const run_result *run, const choice *inputs, judging how) {
  const search_context *cx = j->cx;
  const size_t count = run->faults.count;
  bool any_news = false;
  for (size_t i = 0; i < count; i++) {
    const fault *found = &run->faults.items[i];
    if (!j->values_cost_too_much && lacks_values(cx, found)) {
      compute_values(j, found->inst, inputs);
      return true;
    }
    any_news = any_news || is_news(j, found);
  }
  runner_charge(cx->runner, count * (1 + known_count(j->known) / 8));
  if (!any_news) return false;
  j->faults.count = 0;
  for (size_t i = 0; i < count; i++) SMEM_PUSH(cx->arena, j->faults, run->faults.items[i]);
  const sighting seen = {
      .inputs = *inputs, .steps = run->steps, .accepts_checks = how.accepts_checks};
  const size_t before = known_count(j->known);
  if (judge_in_turn(j, seen, how)) return true;
  // An effect may have come up before its cause.
  return known_count(j->known) > before && judge_in_turn(j, seen, how);
}
