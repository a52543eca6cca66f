#include "check/evidence.h"

#include "base/silence.h"
#include "witness/witness.h"

#define BIT(tag) (UINT32_C(1) << (tag))
static const uint32_t LEFT_TO_RUNS =
    BIT(SMEM_TAG_BOUNDS) | BIT(SMEM_TAG_UNINIT) | BIT(SMEM_TAG_MAP);
static const uint32_t EXCLUDED = BIT(SMEM_TAG_RACE) | BIT(SMEM_TAG_SAME_VALUE) |
                                 BIT(SMEM_TAG_LOCKSTEP) | BIT(SMEM_TAG_DIVERGENCE) |
                                 BIT(SMEM_TAG_RELEASED) | BIT(SMEM_TAG_UNIFORM) |
                                 BIT(SMEM_TAG_DEADLOCK) | BIT(SMEM_TAG_PROXY);

bool is_excluded_by_proof(smem_tag tag) { return BIT(tag) & EXCLUDED; }

static bool is_at(const smem_place *place, const party *one) {
  return smem_same_lines(smem_user_place(place), smem_user_place(one->place));
}

static bool is_at_pair(const smem_place *place, const smem_place *other, const suspect *s) {
  return smem_same_pair(place, other, s->at.place, s->other.place);
}

static bool answers(const smem_finding *finding, const suspect *s) {
  if (s->tag == SMEM_TAG_PROXY || s->tag == SMEM_TAG_PROXY_REUSE)
    return finding->tag == s->tag && is_at_pair(finding->place, finding->other_place, s);
  if (s->tag != SMEM_TAG_RACE)
    return finding->tag == s->tag && is_excluded_by_proof(s->tag) && is_at(finding->place, &s->at);
  bool is_as_grave = finding->tag == SMEM_TAG_RACE ||
                     (finding->tag == SMEM_TAG_LOCKSTEP && s->same_warp) ||
                     (finding->tag == SMEM_TAG_SAME_VALUE && s->same_value);
  return is_as_grave && is_at_pair(finding->place, finding->other_place, s);
}

const smem_finding *finding_for(const smem_findings *findings, const suspect *s) {
  for (size_t i = 0; i < findings->count; i++)
    if (answers(&findings->items[i], s)) return &findings->items[i];
  return NULL;
}

static bool is_like(const suspect *s, const suspect *known, bool is_graded) {
  const bool is_milder =
      (known->same_value && !s->same_value) || (known->same_warp && !s->same_warp);
  return s->tag == known->tag && !(is_graded && is_milder) && is_at(s->at.place, &known->at) &&
         (!is_about_pair(s) || is_at(s->other.place, &known->other));
}

bool are_among(const suspects *open, const suspects *known, bool is_graded) {
  for (const suspect *s = open->items; s < open->items + open->count; s++) {
    bool has_like = false;
    for (size_t i = 0; i < known->count; i++) has_like |= is_like(s, &known->items[i], is_graded);
    if (!has_like) return false;
  }
  return true;
}

smem_search search_in(const launch_runs *runs, const smem_condition *shapes, uint32_t tags) {
  smem_search search = {.kernel = runs->task->to_run,
                        .options = runs->task->options,
                        .checked = runs->task->checked,
                        .launch = runs->launch,
                        .tags = tags};
  for (int axis = 0; axis < 3; axis++)
    if (shapes->lo[axis] == shapes->hi[axis]) search.block[axis] = shapes->hi[axis];
  if (!smem_condition_covers(shapes, &runs->shapes)) search.within = shapes;
  return search;
}

static void add_suspicions(const launch_runs *runs, const suspects *open, smem_search *search) {
  smem_suspicion *all = SMEM_NEW(runs->task->arena, smem_suspicion, open->count);
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (!finding_for(runs->findings, s))
      all[search->suspicion_count++] = (smem_suspicion){s->tag, s->at.inst, s->other.inst, s->lead};
  search->suspicions = all;
}

static bool stands(const launch_runs *runs, const smem_finding *finding) {
  return finding && is_excluded_by_proof(finding->tag) &&
         !smem_is_silenced(runs->task->options, finding);
}

unsigned count_precedents(const task *task, const suspect *s, bool witnessed) {
  unsigned count = 0;
  for (size_t i = 0; task->precedents && i < task->precedents->count; i++) {
    const smem_precedent *p = &task->precedents->items[i];
    const bool matches =
        is_about_pair(s) ? is_at_pair(p->place, p->other, s) : is_at(p->place, &s->at);
    if (matches && (p->recipe != NULL) == witnessed) count += p->sightings;
  }
  return count;
}

static bool search_for_fault(const launch_runs *runs, const outcome *failed, smem_search search) {
  const suspects *open = suspects_of(failed);
  // Without a launch, the kernel's own assertions may fix the block.
  for (int axis = 0; axis < 3 && !runs->launch; axis++)
    if (failed->lo[axis] == failed->hi[axis] && failed->lo[axis] > 1)
      search.block[axis] = failed->lo[axis];
  add_suspicions(runs, open, &search);
  search.lists_all = failed->lists_all && !failed->gave_up;
  search.thorough = search.suspicion_count || failed->gave_up;
  if (!search.thorough) search.tags = LEFT_TO_RUNS;
  size_t known = runs->findings->count;
  smem_find_witnesses(runs->task->arena, &search, runs->findings);
  bool found = false;
  for (size_t i = known; i < runs->findings->count; i++)
    found |= stands(runs, &runs->findings->items[i]);
  for (size_t i = 0; i < open->count && !found; i++)
    found = stands(runs, finding_for(runs->findings, &open->items[i]));
  return found;
}

bool explains_all(const launch_runs *runs, const outcome *failed) {
  const suspects *open = suspects_of(failed);
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (!finding_for(runs->findings, s) && !count_precedents(runs->task, s, false)) return false;
  return !failed->gave_up;
}

// To judge an unwritten read takes long runs, which a faulty template gets only once.
static bool siblings_lack(const task *task, smem_tag tag) {
  for (size_t i = 0; task->precedents && i < task->precedents->count; i++)
    if (task->precedents->items[i].tag == tag) return false;
  return task->precedents != NULL;
}

bool finds_fault(const launch_runs *runs, const outcome *failed, bool leads_only) {
  smem_search search = search_in(runs, &runs->shapes, EXCLUDED | LEFT_TO_RUNS);
  search.leads_only = leads_only;
  if (siblings_lack(runs->task, SMEM_TAG_UNINIT)) search.tags &= ~(1U << SMEM_TAG_UNINIT);
  search.is_brief = runs->task->precedents && runs->findings->count && explains_all(runs, failed);
  return search_for_fault(runs, failed, search);
}

bool repeats_precedent(const launch_runs *runs, const outcome *failed) {
  smem_search search = search_in(runs, &runs->shapes, EXCLUDED | LEFT_TO_RUNS);
  search.precedents = runs->task->precedents;
  return search_for_fault(runs, failed, search);
}

static void search_for_reuse(const launch_runs *runs, const smem_condition *under,
                             const suspects *unfenced) {
  smem_search search = search_in(runs, under, BIT(SMEM_TAG_PROXY_REUSE));
  add_suspicions(runs, unfenced, &search);
  search.thorough = true;
  if (search.suspicion_count) smem_find_witnesses(runs->task->arena, &search, runs->findings);
}

void search_after_proof(const launch_runs *runs, const smem_condition *under,
                        const outcome *proved) {
  const task *task = runs->task;
  const suspects *silenced = suspects_of(proved);
  smem_search search = search_in(runs, under, LEFT_TO_RUNS | (silenced->count ? EXCLUDED : 0));
  if (proved->counts_barriers) search.tags |= BIT(SMEM_TAG_DIVERGENCE);
  search.thorough = silenced->count;
  add_suspicions(runs, silenced, &search);
  smem_find_witnesses(task->arena, &search, runs->findings);
  search_for_reuse(runs, under, &proved->proof.unfenced_reuse);
  if (!task->options->self_check || silenced->count) return;
  smem_findings found = {0};
  search.tags = EXCLUDED & ~(proved->counts_barriers ? BIT(SMEM_TAG_DIVERGENCE) : 0);
  search.checks_proof = true;
  smem_find_witnesses(task->arena, &search, &found);
  if (found.count)
    smem_fail(task->arena,
              smem_format(task->arena, "a run contradicts the proof on line %u: %s",
                          found.items->place ? found.items->place->line : 0, found.items->text));
}

smem_rehearsal *start_rehearsal(const launch_runs *runs, const outcome *failed) {
  smem_search search = search_in(runs, &runs->shapes, EXCLUDED);
  search.within = &runs->shapes;
  add_suspicions(runs, suspects_of(failed), &search);
  return smem_new_rehearsal(runs->task->arena, &search);
}

bool runs_cleanly(const launch_runs *runs, const smem_condition *shapes) {
  smem_findings found = {0};
  smem_search search = search_in(runs, shapes, BIT(SMEM_TAG_UNINIT));
  smem_find_witnesses(runs->task->arena, &search, &found);
  return found.count == 0;
}

void watch_accesses(const launch_runs *runs, const smem_condition *shapes,
                    smem_pictures *pictures) {
  bool banks = runs->task->options->banks;
  smem_search search = search_in(runs, shapes, banks ? BIT(SMEM_TAG_BANK) : 0);
  if (banks || pictures) smem_survey(runs->task->arena, &search, runs->findings, pictures);
}
