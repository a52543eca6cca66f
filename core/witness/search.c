// The search for inputs that show a fault: the leads, then the seeds, then inputs aimed at the
// kernel's tests, then random changes of those that reached something new. It goes on while any
// suspicion is open, whatever it has found. Its budget is counted in steps, so its results repeat.
#include "witness/aimed_inputs.h"
#include "witness/judge.h"
#include "witness/precedents.h"
#include "witness/sampling.h"

// A step is about the work of one addition in all the lanes of a warp.
enum {
  QUICK_STEPS = 70000,
  QUICK_SEED_STEPS = 260000, // where runs are long, the seeds alone may take this many
  QUICK_RUN_STEPS = 100000,
  QUICK_MUTATIONS = 48,
  RECHECK_STEPS = 70000, // for races in a kernel that is proved to have none
  RECHECK_RUN_STEPS = 50000,
  THOROUGH_STEPS = 2500000,
  THOROUGH_RUN_STEPS = 600000,
  WHOLE_PIPELINE_STEPS = 12000000,
  THOROUGH_MUTATIONS = 1000,
  STEPS_PER_PAIR = 60000,
  MAX_PAID_PAIRS = 64,
  STALE_STEPS = 600000,
  SLACK_STEPS = 6000,
  MAX_CORPUS = 48,
  MAX_LONG_LEADS = 2,
  MAX_WISHES = 4,
  MAX_RECIPES = 6,
  TRIED_SLOTS = 512,
};

static const uint32_t NEED_ORDER = 1U << SMEM_TAG_RACE | 1U << SMEM_TAG_SAME_VALUE |
                                   1U << SMEM_TAG_LOCKSTEP | 1U << SMEM_TAG_DIVERGENCE |
                                   1U << SMEM_TAG_DEADLOCK | 1U << SMEM_TAG_PROXY |
                                   1U << SMEM_TAG_PROXY_REUSE;

typedef struct {
  const search_context *cx;
  known_faults *known;
  judge *judge;
  uint64_t budget;
  uint64_t usual_steps; // of the longest seed that finished
  uint16_t *coverage;   // for each block: the classes of visit counts seen
  choice *corpus;
  unsigned corpus_count;
  uint64_t last_novelty; // when a run last reached something new
  bool runs_in_full;     // else they end with the phase of their first race
  bool accepts_checks;
  bool ran_out;         // the latest run did, of steps
  bool abridging_fails; // it has not made a run any shorter
  bool has_racy;
  choice racy; // the first inputs that showed a race
  unsigned wish_count, wishes_tried;
  choice wishes[MAX_WISHES]; // earlier inputs with other data, for which their run has asked
  uint64_t tried[TRIED_SLOTS];
} explorer;

static uint64_t steps_of(const explorer *e) { return runner_steps(e->cx->runner); }

static bool has_budget(const explorer *e) { return steps_of(e) < e->budget; }

static bool follows_races(const explorer *e) { return runner_goal(e->cx->runner).races; }

// Without open suspicions, what is left are the overruns and unwritten reads of any proved kernel.
static bool is_thorough(const explorer *e) {
  return e->cx->search->thorough && known_open_count(e->known);
}

static bool is_recheck(const smem_search *search) {
  return !search->thorough && (search->tags & NEED_ORDER);
}

// The launches of one kernel are much alike, so they share what a proved kernel may cost.
static uint64_t share_of(const smem_kernel *kernel, uint64_t steps) {
  return kernel->launch_count > 2 ? steps / 4 : steps;
}

// Once the compile has its answer, a pair that stays unproven instead costs the user little.
static uint64_t allowance(const explorer *e) {
  const uint64_t quick = share_of(e->cx->kernel, QUICK_SEED_STEPS);
  if (is_recheck(e->cx->search)) return share_of(e->cx->kernel, RECHECK_STEPS);
  if (e->cx->search->is_brief) return quick / 8;
  if (!is_thorough(e)) return quick;
  const size_t open = known_open_count(e->known);
  return (known_has_answer(e->known) ? quick : THOROUGH_STEPS) +
         STEPS_PER_PAIR * (open < MAX_PAID_PAIRS ? open : MAX_PAID_PAIRS);
}

// False if inputs that are alike in all that matters were run before.
static bool is_new(explorer *e, const choice *inputs) {
  const uint64_t key = runner_fingerprint(e->cx->runner, inputs);
  uint64_t *entry = &e->tried[key % TRIED_SLOTS];
  if (!key) return true;
  const bool fresh = *entry != key;
  *entry = key;
  return fresh;
}

static unsigned count_class(unsigned visits) {
  return visits < 4 ? visits : 4U + (visits > 4) + (visits > 8) + (visits > 32);
}

static void keep_if_novel(explorer *e, const run_result *run, const choice *inputs) {
  bool novel = false;
  for (smem_id b = 0; b < e->cx->kernel->block_count; b++) {
    const unsigned classes =
        1U << count_class(run->visits[b]) | 0x100U << count_class(run->warp_visits[b]);
    novel |= (classes & ~(unsigned)e->coverage[b]) != 0;
    e->coverage[b] |= (uint16_t)classes;
  }
  if (novel) e->last_novelty = steps_of(e);
  if (!novel || (run->out_of_steps && e->corpus_count)) return;
  if (e->corpus_count < MAX_CORPUS)
    e->corpus[e->corpus_count++] = *inputs;
  else
    e->corpus[witness_random(e->cx, MAX_CORPUS)] = *inputs;
}

static void wish_for_data(explorer *e, const choice *inputs, uint64_t value) {
  if (e->wish_count == MAX_WISHES) return;
  for (unsigned i = 0; i < e->wish_count; i++)
    if (e->wishes[i].data_value == value) return;
  choice *wish = &e->wishes[e->wish_count++];
  *wish = *inputs;
  wish->pattern = DATA_EQUAL;
  wish->data_value = value;
  wish->lead = NULL;
}

// An overrun that a loaded count has let happen is no witness, and neither is a race beside it.
static bool has_race_beside_overrun(const run_result *run) {
  bool has_race = false, has_overrun = false;
  for (const fault *f = run->faults.items; f < run->faults.items + run->faults.count; f++) {
    has_race |= f->kind == FAULT_RACE;
    has_overrun |= f->kind == FAULT_OUTSIDE_OBJECT && f->rests & RESTS_RAW_DATA;
  }
  return has_race && has_overrun;
}

static void keep_wishes(explorer *e, const run_result *run, const choice *inputs) {
  // This is how the block that finishes last is reached: its ticket equals the size of the grid.
  if (run->has_wish && ((int64_t)run->wish >= 0 || follows_races(e)))
    wish_for_data(e, inputs, run->wish);
  // The least count that is plural may leave the race without the overrun.
  if (has_race_beside_overrun(run)) wish_for_data(e, inputs, 2);
}

// What is printed renews the budget, since to word it takes many runs.
static bool judge_within_budget(explorer *e, const run_result *run, const choice *inputs) {
  const unsigned printed = known_printed(e->known);
  const bool changed = judge_run(
      e->judge, run, inputs,
      (judging){.give_up = e->budget + allowance(e) / 2, .accepts_checks = e->accepts_checks});
  const uint64_t renewed = steps_of(e) + allowance(e);
  if (e->cx->search->thorough && (known_printed(e->known) > printed || renewed < e->budget))
    e->budget = renewed;
  return changed;
}

// A run that races need not go on while a barrier may yet cure it. Returns whether the inputs are
// worth another run.
static bool run_and_judge(explorer *e, choice *inputs, uint64_t step_limit) {
  const uint64_t quick = share_of(e->cx->kernel, QUICK_RUN_STEPS);
  run_controls controls = run_for(is_thorough(e) || step_limit < quick ? step_limit : quick);
  controls.ends_at_race = !e->runs_in_full;
  const run_result *run = witness_try_nearby(e->cx, inputs, controls);
  e->ran_out = run && run->out_of_steps;
  if (!run) return false;
  e->abridging_fails |= inputs->abridges && e->ran_out && !run->abridged;
  keep_if_novel(e, run, inputs);
  keep_wishes(e, run, inputs);
  if (run->end == RUN_FINISHED && run->steps > e->usual_steps) e->usual_steps = run->steps;
  for (size_t i = 0; i < run->faults.count && !e->has_racy; i++) {
    e->has_racy = run->faults.items[i].kind == FAULT_RACE;
    e->racy = *inputs;
  }
  const bool ended_early = run->ended_at_race;
  if (judge_within_budget(e, run, inputs)) return true;
  e->runs_in_full |= ended_early;
  return ended_early;
}

// Runs the kernel as it is written, without the suggested barriers. The interpreter remembers only
// a few accesses to each word, so each round asks for those of the pairs that are still open.
static void collect_open_pairs(explorer *e, const choice *inputs, uint64_t step_limit) {
  run_controls controls = run_for(step_limit);
  controls.suspected = known_suspected(e->known);
  judge_include_cures(e->judge, false);
  for (bool again = true; again;) {
    const size_t open = known_open_count(e->known);
    const run_result *run = runner_try(e->cx->runner, inputs, controls);
    again = run && (judge_within_budget(e, run, inputs) ||
                    (known_open_count(e->known) < open && is_thorough(e) && has_budget(e)));
  }
  judge_include_cures(e->judge, true);
}

static void examine_again(explorer *e, choice *inputs, uint64_t step_limit) {
  const size_t before = known_count(e->known);
  while (run_and_judge(e, inputs, step_limit)) continue;
  if (is_thorough(e) && (judge_has_cures(e->judge) || known_count(e->known) > before))
    collect_open_pairs(e, inputs, step_limit);
}

static void examine(explorer *e, choice *inputs, uint64_t step_limit) {
  e->ran_out = false;
  if (is_new(e, inputs)) examine_again(e, inputs, step_limit);
  if (!e->ran_out || inputs->abridges || e->abridging_fails || !is_thorough(e)) return;
  choice shorter = *inputs;
  shorter.abridges = true;
  examine_again(e, &shorter, step_limit);
}

// The guessed shape is the one that does least harm. An annotated kernel must suit them all.
static void try_other_shapes(explorer *e) {
  const search_context *cx = e->cx;
  const bool annotated = witness_checks_annotated(cx->search);
  for (unsigned i = 0; annotated && follows_races(e) && i < cx->shapes.count && has_budget(e) &&
                       !known_has_answer(e->known);
       i++) {
    choice inputs = witness_seed(cx, ROUND_SEED);
    if (witness_set_shape(cx->space, &inputs, cx->shapes.items[i]))
      examine(e, &inputs, cx->run_limit / 8);
  }
}

// A lead may name a late iteration, or need one warp to have written before another reads.
static void try_leads(explorer *e) {
  const search_context *cx = e->cx;
  const uint64_t start = steps_of(e);
  unsigned long_runs = 0;
  for (size_t i = 0; i < cx->search->suspicion_count && 2 * steps_of(e) < start + e->budget; i++) {
    const smem_suspicion *suspicion = &cx->search->suspicions[i];
    if (!suspicion->lead.count || !known_is_open(e->known, i)) continue;
    choice inputs = witness_follow_lead(cx, &suspicion->lead);
    examine(e, &inputs, cx->run_limit / 4);
    if (e->ran_out && known_is_open(e->known, i) && long_runs++ < MAX_LONG_LEADS)
      examine_again(e, &inputs, cx->run_limit);
    inputs.order = ORDER_BACKWARD;
    if (!e->ran_out && cx->space->reads_data) examine(e, &inputs, cx->run_limit / 4);
  }
}

static void try_wishes(explorer *e) {
  for (; e->wishes_tried < e->wish_count && has_budget(e); e->wishes_tried++) {
    choice inputs = e->wishes[e->wishes_tried];
    examine(e, &inputs, e->cx->run_limit / 3);
  }
}

static void try_seeds(explorer *e) {
  const search_context *cx = e->cx;
  for (unsigned i = 0; i < SEED_COUNT && has_budget(e); i++) {
    choice inputs = witness_seed(cx, i);
    examine(e, &inputs, i < 2 ? cx->run_limit : cx->run_limit / 3);
  }
  try_wishes(e);
  // A fault that needs no input may need every warp.
  if (follows_races(e) && (is_thorough(e) || !known_has_answer(e->known))) {
    choice inputs = witness_seed(cx, ROUND_SEED);
    inputs.idle_warps = 0;
    examine(e, &inputs, is_recheck(e->cx->search) ? cx->run_limit / 3 : cx->run_limit);
    for (inputs.order = 0;
         cx->space->counts_arrivals && inputs.order < ORDER_COUNT && has_budget(e); inputs.order++)
      examine(e, &inputs, cx->run_limit / 3);
  }
}

// Each kind gets wishes of its own, which keep what is special about it.
static void try_aimed(explorer *e, choices aimed, uint64_t step_limit) {
  e->wish_count = e->wishes_tried = 0;
  for (size_t i = 0; i < aimed.count && has_budget(e); i++) examine(e, &aimed.items[i], step_limit);
  try_wishes(e);
}

static void try_mutations(explorer *e) {
  const search_context *cx = e->cx;
  const uint64_t step_limit = e->usual_steps && e->usual_steps < cx->run_limit / 8
                                  ? 2 * e->usual_steps + SLACK_STEPS
                                  : cx->run_limit / 2;
  e->last_novelty = steps_of(e);
  const uint64_t quick_end =
      (cx->search->thorough ? steps_of(e) : 0) + share_of(cx->kernel, QUICK_STEPS);
  for (unsigned i = 0; has_budget(e) && steps_of(e) - e->last_novelty < STALE_STEPS; i++) {
    if (is_thorough(e) ? i >= THOROUGH_MUTATIONS : i >= QUICK_MUTATIONS || steps_of(e) >= quick_end)
      break;
    choice inputs = e->corpus_count ? e->corpus[witness_random(cx, e->corpus_count)]
                                    : witness_seed(cx, i % SEED_COUNT);
    witness_mutate(cx, &inputs);
    examine(e, &inputs, step_limit);
  }
}

static void follow_recipe(explorer *e, const smem_recipe *recipe) {
  const search_context *cx = e->cx;
  choice inputs;
  if (!witness_follow_recipe(cx, recipe, &inputs)) return;
  run_controls controls = run_for(cx->run_limit / 4);
  controls.suspected = known_suspected(e->known);
  for (bool again = true; again;) {
    const size_t open = known_open_count(e->known);
    const run_result *run = runner_try(cx->runner, &inputs, controls);
    again = run && (judge_run(e->judge, run, &inputs, (judging){.followed = recipe}) ||
                    (known_open_count(e->known) < open && known_awaits(e->known, recipe)));
  }
}

// Those of printed findings go first, so that the others can be folded under them.
static void follow_precedents(explorer *e) {
  const smem_precedents *all = e->cx->search->precedents;
  const smem_recipe *tried[MAX_RECIPES];
  unsigned count = 0;
  for (int folded = 0; folded < 2; folded++)
    for (const smem_precedent *p = all->items; p < all->items + all->count; p++) {
      bool is_new = p->folded == folded && count < MAX_RECIPES && p->recipe &&
                    known_awaits(e->known, p->recipe);
      for (unsigned i = 0; i < count; i++) is_new &= !witness_same_recipe(tried[i], p->recipe);
      if (is_new) follow_recipe(e, tried[count++] = p->recipe);
    }
}

// A pipeline of a fixed size may reach its epilogue only after hundreds of rounds. So there is one
// long run, of little more than the signals and the suspects.
static void try_whole_pipeline(explorer *e) {
  const search_context *cx = e->cx;
  if (!cx->facts->has_engines || e->usual_steps || !is_thorough(e) || known_has_answer(e->known))
    return;
  const bool *focus = runner_goal(cx->runner).focus;
  runner_set_focus(cx->runner, witness_suspected(cx->arena, cx->search));
  choice inputs = witness_seed(cx, 0);
  run_controls controls = run_for(WHOLE_PIPELINE_STEPS);
  controls.sought = cx->search->suspicion_count ? cx->search->suspicions->inst : SMEM_NONE;
  const run_result *run = witness_try_nearby(cx, &inputs, controls);
  if (run) judge_within_budget(e, run, &inputs);
  runner_set_focus(cx->runner, focus);
  e->budget = 0;
}

static void explore(explorer *e) {
  const search_context *cx = e->cx;
  if (cx->search->precedents) {
    follow_precedents(e);
    return;
  }
  try_leads(e);
  if (cx->search->leads_only) return;
  // The seeds may use up a recheck's budget, and a wrong proof is often wrong about a loop.
  if (is_recheck(e->cx->search)) try_aimed(e, witness_late_iterations(cx), cx->run_limit);
  try_seeds(e);
  try_whole_pipeline(e);
  try_other_shapes(e);
  if (is_thorough(e)) try_aimed(e, witness_late_iterations(cx), cx->run_limit / 2);
  if (is_thorough(e)) try_aimed(e, witness_matrices(cx), cx->run_limit / 2);
  if (is_thorough(e)) try_aimed(e, witness_needles(cx), cx->run_limit / 8);
  if (is_thorough(e)) try_aimed(e, witness_thresholds(cx), cx->run_limit / 8);
  if (is_thorough(e)) try_aimed(e, witness_rivals(cx), cx->run_limit / 8);
  try_mutations(e);
}

// A read that races with the first write is no unwritten read, so known races are followed too.
static bool needs_order(const smem_search *search, const smem_findings *findings) {
  uint32_t tags = search->tags;
  for (size_t i = 0; i < findings->count; i++) tags |= 1U << findings->items[i].tag;
  return tags & NEED_ORDER;
}

static const bool *doubted_barriers(smem_arena *arena, const smem_search *search) {
  bool *doubted = SMEM_NEW(arena, bool, search->kernel->inst_count);
  for (size_t i = 0; i < search->suspicion_count; i++)
    if (search->suspicions[i].tag == SMEM_TAG_DIVERGENCE && search->suspicions[i].inst != SMEM_NONE)
      doubted[search->suspicions[i].inst] = true;
  return doubted;
}

static bool has_only_pairs(const smem_search *search, const smem_findings *findings) {
  const uint32_t others = ~(NEED_ORDER | 1U << SMEM_TAG_UNPROVEN) | 1U << SMEM_TAG_SAME_VALUE;
  uint32_t tags = 0;
  for (size_t i = 0; search->precedents && i < search->precedents->count; i++)
    tags |= 1U << search->precedents->items[i].tag;
  for (size_t i = 0; i < findings->count; i++) tags |= 1U << findings->items[i].tag;
  for (size_t i = 0; i < search->suspicion_count; i++)
    if (search->suspicions[i].tag != SMEM_TAG_RACE &&
        search->suspicions[i].tag != SMEM_TAG_DIVERGENCE)
      return false;
  return search->suspicion_count && !(tags & others);
}

// With a witness in hand, what is left to find are those of the other pairs that the proof lists.
static const bool *focus_of(smem_arena *arena, const smem_search *search,
                            const smem_findings *findings) {
  if (!search->lists_all || !(search->precedents || findings->count) ||
      !has_only_pairs(search, findings))
    return NULL;
  return witness_suspected(arena, search);
}

void smem_find_witnesses(smem_arena *arena, const smem_search *search, smem_findings *findings) {
  const smem_kernel *kernel = search->kernel;
  if (kernel->refusal || kernel->block_count == 0 || !search->tags) return;
  explorer *e = SMEM_NEW(arena, explorer, 1);
  const program_goal goal = {.races = needs_order(search, findings),
                             .doubted = doubted_barriers(arena, search),
                             .focus = focus_of(arena, search, findings),
                             .masks = search->tags >> SMEM_TAG_MASK & 1,
                             .doubtful_addresses = search->doubtful_addresses};
  const uint64_t quick = is_recheck(search) ? RECHECK_RUN_STEPS : share_of(kernel, QUICK_RUN_STEPS);
  e->cx = witness_new_context(arena, search, &goal,
                              search->is_brief   ? quick / 4
                              : search->thorough ? THOROUGH_RUN_STEPS
                                                 : quick);
  e->known = witness_new_known_faults(e->cx, findings);
  e->judge = witness_new_judge(e->cx, e->known);
  e->coverage = SMEM_NEW(arena, uint16_t, kernel->block_count);
  e->corpus = SMEM_NEW(arena, choice, MAX_CORPUS);
  e->budget = (search->thorough ? steps_of(e) : steps_of(e) / 2) + allowance(e);
  explore(e);
  // An index that is one too high both races and overruns, so no run shows the race alone.
  e->accepts_checks = true;
  if (e->has_racy && !known_has_answer(e->known)) examine_again(e, &e->racy, e->cx->run_limit / 4);
}
