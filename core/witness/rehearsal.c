#include "witness/rehearsal.h"

#include "base/silence.h"
#include "witness/block_guess.h"
#include "witness/footprint.h"
#include "witness/sampling.h"
#include "witness/sightings.h"

#include <string.h>

enum { RUN_STEPS = 120000, ALL_STEPS = 4000000, FOCUSED_STEPS = 600000 };

// Round, ragged, long, short, past the largest array, tiny, and with the flags set.
enum { FLAGGED_SEED = SEED_COUNT };
static const uint8_t SEEDS[] = {ROUND_SEED, RAGGED_SEED, 4, 0, 2, 6, FLAGGED_SEED};

struct smem_rehearsal {
  smem_search search;
  smem_condition launched, assumed; // the search keeps to the second
  const search_context *cx;
  const search_context *focused; // on the suspects; null until a run is long
  footprint *usual, *narrowed;
  size_t first_seed; // the one that refuted the last condition, and will likely refute the next
  bool knows_usual, has_usual_block, abridges;
  unsigned usual_block[3], guessed_block[3];
};

smem_rehearsal *smem_new_rehearsal(smem_arena *arena, const smem_search *search) {
  smem_rehearsal *r = SMEM_NEW(arena, smem_rehearsal, 1);
  r->search = *search;
  r->launched = r->assumed = *search->within;
  r->search.within = &r->assumed;
  r->cx = witness_new_context(arena, &r->search, &(program_goal){.races = true}, RUN_STEPS);
  r->usual = witness_new_footprint(r->cx);
  r->narrowed = witness_new_footprint(r->cx);
  memcpy(r->guessed_block, witness_preferred_shape(r->cx), sizeof r->guessed_block);
  return r;
}

bool smem_argument_is_known(const smem_rehearsal *r, smem_id param) {
  const input_space *space = r->cx->space;
  const smem_id node = space->argument_of[param];
  if (!space->param_matters[param]) return true;
  return node != SMEM_NONE && !(space->node_rests[node] & RESTS_OPAQUE_HOST) &&
         !(space->support[node] & space->doubtful);
}

bool smem_arguments_are_entangled(const smem_rehearsal *r) { return r->cx->space->entangled; }

static bool is_silenced(const smem_rehearsal *r, const fault *found, smem_tag tag) {
  const smem_inst *insts = r->search.kernel->insts;
  return smem_calls_silence(r->search.options, insts[found->inst].place, tag) ||
         (found->other != SMEM_NONE &&
          smem_calls_silence(r->search.options, insts[found->other].place, tag));
}

// With annotated objects, a launch ends at its first overrun.
static bool refutes(const smem_rehearsal *r, const run_result *run) {
  for (const fault *f = run->faults.items; f < run->faults.items + run->faults.count; f++) {
    if (f->kind == FAULT_FAILED_CHECK ||
        (f->kind == FAULT_OUTSIDE_OBJECT && witness_checks_annotated(&r->search)))
      return false;
    if (!witness_is_definite(r->cx, f) || is_silenced(r, f, SMEM_TAG_UNPROVEN)) continue;
    if (f->kind == FAULT_RACE && r->search.checked[f->object] &&
        !is_silenced(r, f, SMEM_TAG_RACE) && !is_silenced(r, f, SMEM_TAG_SAME_VALUE) &&
        !is_silenced(r, f, SMEM_TAG_LOCKSTEP))
      return true;
    if (f->kind == FAULT_OTHER_BARRIER && !is_silenced(r, f, SMEM_TAG_DIVERGENCE)) return true;
  }
  return false;
}

// A value that the kernel only tests for equality is most often a flag.
static choice with_flags_set(const search_context *cx) {
  enum { ODD_SIZE = 23 };
  choice inputs = witness_sized_seed(cx, ODD_SIZE);
  inputs.pattern = DATA_BYTES;
  const input_space *space = cx->space;
  for (smem_id p = 0; p < cx->kernel->param_count; p++) {
    const smem_id node = space->argument_of[p], own = space->variable_of[p];
    const variable_set given = node != SMEM_NONE  ? space->support[node]
                               : own != SMEM_NONE ? VARIABLE_BIT(own)
                                                  : 0;
    for (unsigned v = 0; v < space->count; v++)
      if (given & ~space->sizes & ~space->shaping & VARIABLE_BIT(v)) inputs.values[v] = 1;
  }
  return inputs;
}

static bool choose(const smem_rehearsal *r, const search_context *cx, unsigned seed,
                   const unsigned block[3], choice *inputs) {
  witness_prefer_shape(cx, block);
  *inputs = seed == FLAGGED_SEED ? with_flags_set(cx) : witness_seed(cx, seed);
  // The first block has work for every size.
  if (seed != RAGGED_SEED) memset(inputs->block_index, 0, sizeof inputs->block_index);
  if (!witness_try_nearby(cx, inputs, run_for(0))) return false;
  inputs->abridges = r->abridges;
  return true;
}

// Most conditions are refuted by the suspected pair alone.
static bool is_refuted_in_focus(const smem_rehearsal *r, const unsigned block[3]) {
  choice inputs;
  run_controls controls = run_for(RUN_STEPS);
  controls.ends_at_race = true;
  if (!r->focused || !choose(r, r->focused, SEEDS[r->first_seed], block, &inputs)) return false;
  const run_result *run = runner_try(r->focused->runner, &inputs, controls);
  return run && refutes(r, run);
}

static const run_result *rehearse(smem_rehearsal *r, footprint *into, unsigned seed,
                                  const unsigned block[3]) {
  choice inputs;
  if (!choose(r, r->cx, seed, block, &inputs)) return NULL;
  const run_result *run = witness_track_run(into, &inputs, run_for(RUN_STEPS));
  if (run && run->steps > LONG_RUN_STEPS && !r->focused && !witness_checks_annotated(&r->search)) {
    const program_goal goal = {.races = true, .focus = witness_suspected(r->cx->arena, &r->search)};
    r->focused = witness_new_context(r->cx->arena, &r->search, &goal, RUN_STEPS);
  }
  if (!run || !run->out_of_steps || r->abridges) return run;
  // Runs that end in the first trip cannot tell whether a condition leaves out the later ones.
  inputs.abridges = r->abridges = true;
  return witness_track_run(into, &inputs, run_for(RUN_STEPS));
}

static void learn_usual(smem_rehearsal *r) {
  if (r->knows_usual) return;
  r->knows_usual = true;
  r->assumed = r->launched;
  for (size_t i = 0; i < sizeof SEEDS; i++) {
    if (!rehearse(r, r->usual, SEEDS[i], r->guessed_block) || r->has_usual_block) continue;
    r->has_usual_block = true;
    for (int axis = 0; axis < 3; axis++)
      r->usual_block[axis] = (unsigned)runner_setup(r->cx->runner)->block[axis].bits;
  }
}

bool smem_usual_block(smem_rehearsal *r, unsigned block[3]) {
  learn_usual(r);
  memcpy(block, r->usual_block, sizeof r->usual_block);
  return r->has_usual_block;
}

static bool neglects(const smem_rehearsal *r, smem_id inst) {
  return inst != SMEM_NONE && (witness_skips(r->usual, r->narrowed, inst) ||
                               witness_stops_sharing(r->usual, r->narrowed, inst));
}

// A block's shape rightly decides which code runs, but an argument must leave all of it in use.
static bool is_degenerate(smem_rehearsal *r, const smem_condition *condition) {
  const search_context *cx = r->cx;
  learn_usual(r);
  for (size_t i = 0; i < r->search.suspicion_count; i++)
    if (neglects(r, r->search.suspicions[i].inst) || neglects(r, r->search.suspicions[i].other))
      return true;
  for (smem_id id = 0; id < cx->kernel->inst_count && condition->argument.relation; id++)
    if (((run_reads(cx->facts, id) | run_writes(cx->facts, id)) & SHARED_MEMORY) && neglects(r, id))
      return true;
  return false;
}

// Where one trip is longer than a run, those of the suspects alone show whether trips are lost.
static bool loses_trips(smem_rehearsal *r, const smem_condition *condition,
                        const unsigned block[3]) {
  if (!r->focused || !condition->argument.relation) return false;
  footprint *runs[2];
  for (int narrowed = 0; narrowed < 2; narrowed++) {
    choice inputs;
    r->assumed = narrowed ? *condition : r->launched;
    runs[narrowed] = witness_new_footprint(r->focused);
    if (!choose(r, r->focused, ROUND_SEED, block, &inputs)) return false;
    witness_track_run(runs[narrowed], &inputs, run_for(RUN_STEPS));
  }
  for (size_t i = 0; i < r->search.suspicion_count; i++)
    if (witness_reaches(runs[1], r->search.suspicions[i].inst) &&
        witness_skips(runs[0], runs[1], r->search.suspicions[i].inst))
      return true;
  return false;
}

static bool reaches_suspects(const smem_rehearsal *r) {
  for (size_t i = 0; i < r->search.suspicion_count; i++) {
    const smem_suspicion *s = &r->search.suspicions[i];
    if (!witness_reaches(r->narrowed, s->inst) ||
        (s->tag == SMEM_TAG_RACE && !witness_reaches(r->narrowed, s->other)))
      return false;
  }
  return true;
}

static bool has_room_below(const smem_condition *c) {
  return c->argument.relation == SMEM_AT_MOST && c->argument.unit == SMEM_UNIT_ONE &&
         c->argument.factor > 1;
}

smem_outlook smem_rehearse(smem_rehearsal *r, const smem_condition *condition) {
  if (runner_steps(r->cx->runner) > ALL_STEPS ||
      (r->focused && runner_steps(r->focused->runner) > FOCUSED_STEPS))
    return SMEM_DOUBTFUL;
  r->assumed = *condition;
  witness_clear_footprint(r->narrowed);
  block_shapes shapes = witness_plausible_shapes(r->cx);
  shapes.count += !shapes.count; // with zeros, the launch chooses
  if (is_refuted_in_focus(r, shapes.items[0])) return SMEM_REFUTED;
  bool any_ran = false, any_cut = false;
  // The first shape is the most usual one, and the last is the largest.
  for (unsigned i = 0; i < shapes.count; i++)
    for (size_t j = 0; j < (i == 0 ? sizeof SEEDS : i + 1 == shapes.count); j++) {
      const size_t seed = (r->first_seed + j) % sizeof SEEDS;
      // A size that is exactly at its bound often has a path of its own.
      r->assumed.argument.factor -= SEEDS[seed] == RAGGED_SEED && has_room_below(condition);
      const run_result *run = rehearse(r, r->narrowed, SEEDS[seed], shapes.items[i]);
      r->assumed = *condition;
      if (run && refutes(r, run)) {
        r->first_seed = seed;
        return SMEM_REFUTED;
      }
      any_ran |= run != NULL;
      any_cut |= run && run->out_of_steps && SEEDS[seed] == ROUND_SEED;
    }
  if (condition->argument.relation && !(any_ran && reaches_suspects(r))) return SMEM_DOUBTFUL;
  const bool is_meant = (!any_ran || any_cut || !is_degenerate(r, condition)) &&
                        !loses_trips(r, condition, shapes.items[0]);
  return is_meant ? SMEM_PROMISING : SMEM_DOUBTFUL;
}

bool smem_block_overruns(smem_rehearsal *r, const smem_condition *condition,
                         const unsigned block[3]) {
  r->assumed = *condition;
  const run_result *run = rehearse(r, r->narrowed, ROUND_SEED, block);
  for (size_t i = 0; run && i < run->faults.count; i++) {
    const fault *found = &run->faults.items[i];
    if (found->kind == FAULT_OUTSIDE_OBJECT && access_writes(found->access) &&
        !(found->rests & (RESTS_GUESS | RESTS_DATA | RESTS_ARGUMENT)))
      return true;
  }
  return false;
}
