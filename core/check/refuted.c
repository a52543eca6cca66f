#include "check/refuted.h"

#include "check/warp_rows.h"

enum { MAX_FAILED_SIBLINGS = 2 };

static const method LIST = {.effort = EFFORT_NORMAL, .work = 120000000, .exhaustive = true};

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
  keep_proof(s, listed);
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

// In a guessed block, only a witness with warp rows has a recipe.
static bool has_recipe(const smem_findings *findings) {
  for (size_t i = 0; i < findings->count; i++)
    if (findings->items[i].recipe) return true;
  return false;
}

// What only other blocks than the witness's leave open would be noise.
void list_the_rest(strategy *s, scenario under) {
  smem_condition rows;
  if (has_recipe(s->runs.findings) && find_warp_rows(s, &rows)) under.given = rows;
  const suspects shown = shown_races(s);
  method how = LIST;
  how.shown = &shown;
  proof p;
  tries_exhaustively(s, under, &how, &p);
  keep_refuted(s, p);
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
    keep_proof(s, p);
    return true;
  }
  if (!repeats_precedent(&s->runs, &p.outcome)) return false;
  keep_refuted(s, p);
  return true;
}

bool fails_like_faulty_sibling(const task *task, const outcome *failed) {
  return has_precedents(task, failed, true) &&
         count_precedents(task, suspects_of(failed)->items, true);
}

bool follows_precedents(strategy *s, scenario informed, const outcome *failed) {
  if (fails_like_faulty_sibling(s->task, failed)) return repeats_witnesses(s, informed);
  return has_precedents(s->task, failed, true) && repeats_failure(s, informed);
}

static bool has_witnessed_sibling(const task *task) {
  for (size_t i = 0; task->precedents && i < task->precedents->count; i++)
    if (task->precedents->items[i].recipe) return true;
  return false;
}

static const proof *earlier_fault_in(const strategy *s, const smem_condition *rows) {
  const proof *found = NULL;
  for (const proof *p = s->proofs->all.items; p < s->proofs->all.items + s->proofs->all.count; p++)
    if (p->refuted && smem_same_condition(&p->scenario.given, rows)) found = p;
  return found;
}

bool repeats_in_warp_rows(strategy *s) {
  launch_runs runs = s->runs;
  if (!find_warp_rows(s, &runs.shapes)) return false;
  const proof *earlier = earlier_fault_in(s, &runs.shapes);
  proof p;
  if (earlier && !earlier->scenario.launch)
    p = *earlier;
  else if (!(earlier || has_witnessed_sibling(s->task)) ||
           tries_exhaustively(s, (scenario){.given = runs.shapes}, &LIST, &p) ||
           !(earlier || repeats_precedent(&runs, &p.outcome)))
    return false;
  p.refuted = true;
  keep_proof(s, p);
  return true;
}

bool repeats_launch(strategy *s, scenario informed) {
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

void widen_fault(strategy *s, proof *p) {
  proof wider;
  if (!(p->refuted || (p->outcome.gave_up && s->task->slice->has_detached)) ||
      p->stands_for_others || s->task->enforces || !shape_is_fixed(&s->runs.shapes) ||
      !may_meet_block_again(s) || s->widened++)
    return;
  p->stands_for_others =
      !p->scenario.launch || p->outcome.gave_up ||
      (!tries_exhaustively(s, (scenario){.given = s->runs.shapes}, &LIST, &wider) &&
       !wider.outcome.gave_up &&
       are_among(suspects_of(&wider.outcome), suspects_of(&p->outcome), true));
}
