// The search for inputs that show a fault: the leads, then the seeds, then random changes of the
// inputs that reached something new. Its budget is counted in steps, so its results repeat.
#include "witness/hunt.h"

#include <string.h>

// A step is about the work of one addition in all the lanes of a warp.
enum {
  QUICK_STEPS = 70000,
  QUICK_SEED_STEPS = 260000, // where runs are long, the seeds alone may take this many
  QUICK_RUN_STEPS = 100000,
  QUICK_MUTATIONS = 48,
  THOROUGH_STEPS = 2500000,
  THOROUGH_RUN_STEPS = 600000,
  THOROUGH_MUTATIONS = 1000,
  STALE_STEPS = 600000,
  SLACK_STEPS = 6000,
  STEPS_AFTER_FINDING = 25000,
  MAX_CORPUS = 48,
  MAX_LEADS = 32,
  MAX_WISHES = 4,
  MAX_FINDINGS = 24,
  TRIED_SLOTS = 512,
};

typedef struct {
  hunt h;
  uint64_t budget;
  uint64_t usual_steps; // of the longest seed that finished
  uint16_t *coverage;   // for each block: the classes of visit counts seen
  choice *corpus;
  unsigned corpus_count;
  uint64_t last_novelty; // when a run last reached something new
  bool runs_in_full;
  bool has_racy;
  unsigned wish_count;
  choice wishes[MAX_WISHES]; // inputs whose data pass a test that other data failed
  choice racy;               // the first inputs that showed a race
  uint64_t tried[TRIED_SLOTS];
} explorer;

// The launches of one kernel are much alike, so they share what a proved kernel may cost.
static uint64_t share_of(const hunt *h, uint64_t steps) {
  const uint32_t launches = h->kernel->launch_count;
  return launches > 2 ? steps / 4 : steps;
}

static bool has_budget(const explorer *e) {
  return e->h.steps < e->budget && e->h.findings->count - e->h.earlier_findings < MAX_FINDINGS;
}

// False if inputs that are alike in all that matters were run before.
static bool is_new(explorer *e, const choice *inputs) {
  input_space *space = &e->h.space;
  run_setup setup;
  obstacle why;
  if (!witness_realise(space, inputs, &setup, &why)) return true;
  const uint64_t key = witness_fingerprint(&e->h, &setup);
  uint64_t *entry = &e->tried[key % TRIED_SLOTS];
  const bool fresh = *entry != key || inputs->lead;
  *entry = key;
  return fresh;
}

static unsigned count_class(unsigned visits) {
  return visits < 4 ? visits : 4U + (visits > 4) + (visits > 8) + (visits > 32);
}

static void keep_if_novel(explorer *e, const run_result *run, const choice *inputs) {
  bool novel = false;
  for (smem_id b = 0; b < e->h.kernel->block_count; b++) {
    const unsigned classes =
        1U << count_class(run->visits[b]) | 0x100U << count_class(run->warp_visits[b]);
    novel |= (classes & ~(unsigned)e->coverage[b]) != 0;
    e->coverage[b] |= (uint16_t)classes;
  }
  if (novel) e->last_novelty = e->h.steps;
  if (!novel || (run->out_of_steps && e->corpus_count)) return;
  if (e->corpus_count < MAX_CORPUS)
    e->corpus[e->corpus_count++] = *inputs;
  else
    e->corpus[witness_random(&e->h, MAX_CORPUS)] = *inputs;
}

// This is how the block that finishes last is reached: its ticket equals the size of the grid.
static void keep_wish(explorer *e, const run_result *run, const choice *inputs) {
  if (!run->has_wish || e->wish_count == MAX_WISHES || ((int64_t)run->wish < 0 && !e->h.goal.races))
    return;
  for (unsigned i = 0; i < e->wish_count; i++)
    if (e->wishes[i].data_value == run->wish) return;
  choice *wish = &e->wishes[e->wish_count++];
  *wish = *inputs;
  wish->pattern = DATA_EQUAL;
  wish->data_value = run->wish;
  wish->lead = NULL;
}

// Most runs that race need not go on, and those that yield no finding are run again in full.
// Returns whether the inputs are worth another run.
static bool run_and_judge(explorer *e, choice *inputs, uint64_t step_limit) {
  hunt *h = &e->h;
  h->ends_at_race = !e->runs_in_full;
  const run_result *run = witness_try_nearby(h, inputs, step_limit);
  h->ends_at_race = false;
  if (!run) return false;
  keep_if_novel(e, run, inputs);
  keep_wish(e, run, inputs);
  if (run->end == RUN_FINISHED && run->steps > e->usual_steps) e->usual_steps = run->steps;
  for (size_t i = 0; i < run->faults.count && !e->has_racy; i++) {
    e->has_racy = run->faults.items[i].kind == FAULT_RACE;
    e->racy = *inputs;
  }
  const bool ended_early = run->ended_at_race;
  if (witness_judge(h, run, inputs)) return true;
  if (!ended_early || h->reported) return false;
  e->runs_in_full = true;
  return true;
}

static void examine(explorer *e, choice *inputs, uint64_t step_limit) {
  hunt *h = &e->h;
  if (!is_new(e, inputs)) return;
  const unsigned reported = h->reported;
  while (run_and_judge(e, inputs, step_limit))
    if (h->reported && step_limit > STEPS_AFTER_FINDING * 2) step_limit = STEPS_AFTER_FINDING * 2;
  // The compile has its answer. What is left to find is worth little time.
  if (!reported && h->reported) e->budget = h->steps + STEPS_AFTER_FINDING;
}

// The guessed shape is the one that does least harm. An annotated kernel must suit them all.
static void try_other_shapes(explorer *e) {
  hunt *h = &e->h;
  bool annotated = false;
  for (smem_id i = 0; i < h->kernel->object_count; i++)
    annotated |= h->search->checked[i] && h->kernel->objects[i].annotated;
  for (unsigned i = 0;
       annotated && h->goal.races && i < h->shape_count && !h->reported && has_budget(e); i++) {
    choice inputs = witness_seed(h, 3);
    if (witness_set_shape(&h->space, &inputs, h->shapes[i])) examine(e, &inputs, h->run_limit / 8);
  }
}

static void try_leads(explorer *e) {
  hunt *h = &e->h;
  for (size_t i = 0; i < h->search->suspicion_count && i < MAX_LEADS && h->steps < e->budget / 4;
       i++) {
    if (!h->search->suspicions[i].lead.count) continue;
    choice inputs = witness_follow_lead(h, &h->search->suspicions[i].lead);
    examine(e, &inputs, h->run_limit / 4);
  }
}

static void try_seeds(explorer *e) {
  hunt *h = &e->h;
  for (unsigned i = 0; i < SEED_COUNT + e->wish_count && has_budget(e); i++) {
    choice inputs = i < SEED_COUNT ? witness_seed(h, i) : e->wishes[i - SEED_COUNT];
    const uint64_t step_limit = i < 2 ? h->run_limit : h->run_limit / 3;
    examine(e, &inputs, h->reported ? STEPS_AFTER_FINDING : step_limit);
  }
  if (h->goal.races && !h->reported) { // a fault that needs no input may need every warp
    choice inputs = witness_seed(h, 3);
    inputs.idle_warps = 0;
    examine(e, &inputs, h->run_limit);
  }
}

static void try_mutations(explorer *e) {
  hunt *h = &e->h;
  if (!h->search->thorough && e->budget > share_of(h, QUICK_STEPS))
    e->budget = share_of(h, QUICK_STEPS);
  const uint64_t step_limit = e->usual_steps && e->usual_steps < h->run_limit / 8
                                  ? 2 * e->usual_steps + SLACK_STEPS
                                  : h->run_limit / 2;
  const unsigned mutations = h->search->thorough ? THOROUGH_MUTATIONS : QUICK_MUTATIONS;
  e->last_novelty = h->steps;
  for (unsigned i = 0; i < mutations && has_budget(e) && h->steps - e->last_novelty < STALE_STEPS;
       i++) {
    choice inputs = e->corpus_count ? e->corpus[witness_random(h, e->corpus_count)]
                                    : witness_seed(h, i % SEED_COUNT);
    witness_mutate(h, &inputs);
    examine(e, &inputs, h->reported ? STEPS_AFTER_FINDING : step_limit);
  }
}

static void explore(explorer *e) {
  try_leads(e);
  if (e->h.search->leads_only) return;
  try_seeds(e);
  try_other_shapes(e);
  try_mutations(e);
}

void smem_find_witnesses(smem_arena *arena, const smem_search *search, smem_findings *findings) {
  static const uint32_t NEED_ORDER = 1U << SMEM_TAG_RACE | 1U << SMEM_TAG_SAME_VALUE |
                                     1U << SMEM_TAG_LOCKSTEP | 1U << SMEM_TAG_DIVERGENCE;
  const smem_kernel *kernel = search->kernel;
  if (kernel->refusal || kernel->block_count == 0 || !search->tags) return;
  explorer *e = SMEM_NEW(arena, explorer, 1);
  witness_begin_hunt(&e->h, arena, search, findings,
                     &(program_goal){.races = search->thorough && (search->tags & NEED_ORDER)});
  e->h.run_limit = search->thorough ? THOROUGH_RUN_STEPS : share_of(&e->h, QUICK_RUN_STEPS);
  e->coverage = SMEM_NEW(arena, uint16_t, kernel->block_count);
  e->corpus = SMEM_NEW(arena, choice, MAX_CORPUS);
  witness_choose_shape(&e->h);
  e->budget = search->thorough ? e->h.steps + THOROUGH_STEPS
                               : e->h.steps / 2 + share_of(&e->h, QUICK_SEED_STEPS);
  explore(e);
  // An index that is one too high both races and overruns, so no run shows the race alone.
  e->h.accepts_checks = true;
  while (e->has_racy && !e->h.reported && run_and_judge(e, &e->racy, e->h.run_limit / 4)) continue;
}
