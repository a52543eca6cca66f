#include "witness/explain.h"

#include "ir/evaluate.h"
#include "launch/enumerations.h"
#include "witness/phrases.h"
#include "witness/sampling.h"

#include <inttypes.h>
#include <stdlib.h>

enum { EXPLAIN_STEPS = 160000, MOST_RUNS = 24, MAX_SAMPLES = 48 };

typedef struct {
  int64_t variable, argument;
  bool faulty;
} sample;

// The runs in which one variable was changed.
typedef struct {
  const search_context *cx;
  const sighting *seen;
  const run_setup *setup; // of the witness
  uint64_t give_up;
  unsigned variable;
  smem_id param; // the first argument that changes with it, or SMEM_NONE
  sample samples[MAX_SAMPLES];
  unsigned count;
  bool matters, changes_block, changes_grid, changes_example;
  bool cut_short; // some values were not tried
} sweep;

static presence take_sample(sweep *s, int64_t value) {
  const search_context *cx = s->cx;
  for (unsigned i = 0; i < s->count; i++)
    if (s->samples[i].variable == value) return s->samples[i].faulty ? PRESENT : ABSENT;
  s->cut_short |= runner_steps(cx->runner) >= s->give_up;
  if (s->count == MAX_SAMPLES || runner_steps(cx->runner) >= s->give_up) return INCONCLUSIVE;
  choice inputs = s->seen->inputs;
  inputs.values[s->variable] = value;
  sighting again;
  const presence shown = witness_retry(cx, s->seen, &inputs, &again);
  if (shown == INCONCLUSIVE) return shown;
  s->matters |= shown == ABSENT;
  s->changes_example |= shown == PRESENT && (again.fault.offset != s->seen->fault.offset ||
                                             again.fault.value != s->seen->fault.value);
  for (int axis = 0; axis < 3; axis++) {
    s->changes_block |= runner_setup(cx->runner)->block[axis].bits != s->setup->block[axis].bits;
    s->changes_grid |= runner_setup(cx->runner)->grid[axis].bits != s->setup->grid[axis].bits;
  }
  const scalar argument =
      s->param == SMEM_NONE ? (scalar){0} : runner_setup(cx->runner)->params[s->param];
  s->samples[s->count++] = (sample){
      value,
      s->param == SMEM_NONE ? 0 : witness_argument_value(&cx->kernel->params[s->param], argument),
      shown == PRESENT};
  return shown;
}

static smem_id param_of(const input_space *space, unsigned variable) {
  if (space->variables[variable].param != SMEM_NONE) return space->variables[variable].param;
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p] && space->argument_of[p] != SMEM_NONE &&
        (space->support[space->argument_of[p]] & VARIABLE_BIT(variable)))
      return p;
  return SMEM_NONE;
}

// One that only the host's tests or idle arguments read is no part of the witness.
static bool can_be_named(const input_space *space, unsigned variable) {
  variable_set named = ~space->opaque;
  for (int axis = 0; axis < 3 && space->launch; axis++)
    named |= space->support[space->launch->block[axis]] | space->support[space->launch->grid[axis]];
  return (named & VARIABLE_BIT(variable)) || param_of(space, variable) != SMEM_NONE;
}

static smem_expression enumerators_of(const input_space *space, unsigned variable) {
  const smem_id node = space->variables[variable].node;
  return node == SMEM_NONE ? (smem_expression){0} : smem_enumerators_of(&space->launch->code, node);
}

// Whether it is an input of the host's, another enumerator of which would not lead to this run.
static bool selects_launch(input_space *space, const choice *chosen, unsigned variable) {
  const smem_expression all = enumerators_of(space, variable);
  for (uint32_t i = 0; i < all.count && !(space->opaque & VARIABLE_BIT(variable)); i++) {
    choice other = *chosen;
    run_setup setup;
    obstacle why;
    other.values[variable] = (int64_t)all.insts[i].imm;
    if (!witness_set_up_run(space, &other, &setup, &why)) return true;
  }
  return false;
}

static void run_sweep(sweep *s) {
  const smem_expression all = enumerators_of(s->cx->space, s->variable);
  if (all.count && s->cx->space->keeps_to_enumerators) {
    const uint64_t given = (uint64_t)s->seen->inputs.values[s->variable];
    take_sample(s, (int64_t)smem_pick_enumerator(all, smem_low_bits(given, all.insts->bits))->imm);
    for (uint32_t i = 0; i < all.count; i++) take_sample(s, (int64_t)all.insts[i].imm);
    return;
  }
  const int64_t own = s->seen->inputs.values[s->variable] % INT32_MAX;
  const int64_t threads = thread_count_of(s->setup);
  const int64_t values[] = {own,     1,       0,           own - 1, own + 1, own / 2,
                            2 * own, threads, 2 * threads, 2,       7};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++)
    if (values[i] >= 0 || own < 0) take_sample(s, values[i]);
}

typedef enum { AT_MOST, AT_LEAST, OTHER_THAN, MULTIPLE_OF, POWER_OF_TWO } relation;

typedef struct {
  relation relation;
  int64_t bound;
} requirement;

static bool satisfies(requirement r, int64_t value) {
  switch (r.relation) {
  case AT_MOST: return value <= r.bound;
  case AT_LEAST: return value >= r.bound;
  case OTHER_THAN: return value != r.bound;
  case POWER_OF_TWO: return value > 0 && (value & (value - 1)) == 0;
  default: return value % r.bound == 0;
  }
}

// A value that the requirement admits: next to its bound at first, then further off.
static int64_t admitted_value(sweep *s, requirement r, const sample *admitted, unsigned probe) {
  const int64_t away =
      probe % 3 == 0 ? 0 : 1 + (int64_t)witness_random(s->cx, probe % 3 == 1 ? 3 : 200);
  if (r.relation == MULTIPLE_OF) return r.bound * (1 + away % 5);
  if (r.relation == POWER_OF_TWO) return INT64_C(2) << away % 10;
  return r.relation == AT_MOST ? admitted->variable - away % admitted->variable
                               : admitted->variable + away;
}

static bool admits_seen_launches(const sweep *s, requirement r) {
  const smem_kernel *kernel = s->cx->kernel;
  const smem_param *param = &kernel->params[s->param];
  for (const smem_launch *l = kernel->launches; l < kernel->launches + kernel->launch_count; l++)
    for (const smem_argument *a = l->arguments; a < l->arguments + l->argument_count; a++) {
      const smem_inst *given = &l->code.insts[a->value];
      if (a->index == param->index && a->offset == param->offset && given->op == SMEM_OP_CONST &&
          !satisfies(r, witness_argument_value(param, (scalar){.bits = given->imm})))
        return false;
    }
  return true;
}

// A requirement that only keeps the threads from the fault's place would turn the kernel off.
static bool still_gets_there(const sweep *s, const sample *admitted) {
  const search_context *cx = s->cx;
  choice inputs = s->seen->inputs;
  inputs.values[s->variable] = admitted->variable;
  const run_result *run = runner_try(cx->runner, &inputs, run_for(cx->run_limit / 4));
  const fault *f = &s->seen->fault;
  const bool is_pair = f->kind == FAULT_RACE;
  return run && (run->out_of_steps || (run->visits[cx->facts->block_of[f->inst]] &&
                                       (!is_pair || run->visits[cx->facts->block_of[f->other]])));
}

// It must admit some runs and no faulty one, also when the other inputs change.
static bool excludes_fault(sweep *s, requirement r) {
  enum { PROBES = 36, FEWEST_PROBES = 6 };
  const search_context *cx = s->cx;
  const sample *admitted = NULL;
  for (unsigned i = 0; i < s->count; i++) {
    const sample *other = &s->samples[i];
    if (!satisfies(r, other->argument)) continue;
    if (other->faulty) return false;
    if (other->variable > 0 &&
        (!admitted || llabs(other->argument - r.bound) < llabs(admitted->argument - r.bound)))
      admitted = other;
  }
  if (!admitted || !admits_seen_launches(s, r) || !still_gets_there(s, admitted)) return false;
  unsigned probes = 0;
  for (; probes < PROBES && runner_steps(cx->runner) < s->give_up; probes++) {
    choice inputs = s->seen->inputs;
    const int64_t value = admitted_value(s, r, admitted, probes / 2);
    for (unsigned v = 0; v < cx->space->count && probes % 4 == 1; v++)
      if (!(cx->space->shaping & VARIABLE_BIT(v)))
        inputs.values[v] = value + 1 + probes / 4 % 2 * value;
    if (probes % 4 == 3) witness_mutate(cx, &inputs);
    for (int axis = 0; axis < 3; axis++) inputs.block_index[axis] = probes % 8 < 4 ? LAST_BLOCK : 0;
    inputs.values[s->variable] = value;
    if (witness_retry(cx, s->seen, &inputs, NULL) == PRESENT &&
        satisfies(r, witness_argument_value(&cx->kernel->params[s->param],
                                            runner_setup(cx->runner)->params[s->param])))
      return false;
  }
  return probes >= FEWEST_PROBES;
}

// The admitted argument nearest to the fault, among the samples below it or above it.
static const sample *nearest_clean(sweep *s, bool below) {
  const sample *nearest = NULL;
  for (bool moved = true; moved;) {
    int64_t edge = s->samples[0].variable;
    for (unsigned i = 0; i < s->count; i++)
      if (s->samples[i].faulty && (s->samples[i].variable < edge) == below)
        edge = s->samples[i].variable;
    nearest = NULL;
    for (unsigned i = 0; i < s->count; i++) {
      const sample *other = &s->samples[i];
      if (other->faulty || (other->variable < edge) != below) continue;
      if (!nearest || (other->variable > nearest->variable) == below) nearest = other;
    }
    const unsigned before = s->count;
    if (nearest) take_sample(s, (edge + nearest->variable) / 2);
    moved = s->count != before;
  }
  return nearest;
}

static bool is_multiple_enough(sweep *s, int64_t factor) {
  if (factor < 2 || s->samples[0].argument % factor == 0) return false;
  // Beyond the witness, so that small sizes do not pass for round ones.
  const int64_t above = s->samples[0].variable / factor + 1;
  for (int64_t multiple = above; multiple < above + 3; multiple++)
    if (take_sample(s, multiple * factor) != ABSENT) return false;
  if (take_sample(s, above * factor + s->samples[0].variable % factor) != PRESENT) return false;
  return excludes_fault(s, (requirement){MULTIPLE_OF, factor});
}

static int64_t smallest_sufficient_factor(sweep *s) {
  for (int64_t factor = 2; factor <= 16; factor *= 2)
    if (take_sample(s, factor) == ABSENT && is_multiple_enough(s, factor)) return factor;
  const constant_pool *constants = &s->cx->space->constants;
  int64_t smallest = 0;
  for (unsigned i = 0; i <= constants->count; i++) {
    const int64_t factor = i ? constants->values[i - 1] : thread_count_of(s->setup);
    if (factor <= SMEM_MAX_THREADS && (!smallest || factor < smallest) &&
        take_sample(s, factor) == ABSENT && take_sample(s, factor + 1) == PRESENT &&
        is_multiple_enough(s, factor))
      smallest = factor;
  }
  return smallest;
}

static bool is_power_enough(sweep *s) {
  const requirement power = {POWER_OF_TWO, 1};
  return !satisfies(power, s->samples[0].argument) && take_sample(s, 64) == ABSENT &&
         (take_sample(s, 48) == PRESENT || take_sample(s, 47) == PRESENT) &&
         excludes_fault(s, power);
}

// Where a barrier is missing, allowing only the sizes that need none would be poor advice, and so
// would allowing only the tiny ones that leave the kernel nothing to do.
static const char *find_requirement(sweep *s, bool curable) {
  const search_context *cx = s->cx;
  const smem_param *param = &cx->kernel->params[s->param];
  if (!param->name || param->is_floating || param->is_pointer || !s->count || !s->samples[0].faulty)
    return NULL;
  const int64_t own = s->samples[0].argument;
  const sample *edge = nearest_clean(s, true);
  const int64_t least = s->seen->fault.kind == FAULT_RACE ? 4 : 2;
  if (edge && !curable && edge->argument >= least &&
      excludes_fault(s, (requirement){AT_MOST, edge->argument}) &&
      take_sample(s, 4 * s->samples[0].variable) != ABSENT)
    return smem_format(cx->arena, "%s <= %" PRId64, param->name, edge->argument);
  if (own <= 0 && excludes_fault(s, (requirement){AT_LEAST, own + 1}))
    return smem_format(cx->arena, "%s >= %" PRId64, param->name, own + 1);
  const int64_t factor = smallest_sufficient_factor(s);
  if (factor) return smem_format(cx->arena, "%s %% %" PRId64 " == 0", param->name, factor);
  if (!curable && is_power_enough(s))
    return smem_format(cx->arena, "(%s & (%s - 1)) == 0", param->name, param->name);
  if (take_sample(s, 3 * s->samples[0].variable) == ABSENT &&
      excludes_fault(s, (requirement){OTHER_THAN, own}))
    return smem_format(cx->arena, "%s != %" PRId64, param->name, own);
  edge = nearest_clean(s, false);
  if (edge && excludes_fault(s, (requirement){AT_LEAST, edge->argument}))
    return smem_format(cx->arena, "%s >= %" PRId64, param->name, edge->argument);
  return NULL;
}

// Data can also steer threads round a barrier, which leaves no mark on the fault.
static bool data_matters(const search_context *cx, const sighting *seen) {
  if (!cx->space->reads_data) return false;
  const bool marked = seen->fault.rests & (RESTS_DATA | RESTS_ARGUMENT);
  static const data_pattern OTHERS[] = {DATA_WIDE, DATA_EQUAL, DATA_ASCENDING, DATA_BYTES};
  choice inputs = seen->inputs;
  inputs.lead = NULL;
  inputs.data_value = 0;
  for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++) {
    sighting again;
    inputs.pattern = OTHERS[i];
    const presence shown = witness_retry(cx, seen, &inputs, &again);
    if (shown == ABSENT ||
        (marked && (shown != PRESENT || again.fault.offset != seen->fault.offset)))
      return true;
  }
  return false;
}

// Adds what is not an argument, and joins all.
static const char *name_rest(const search_context *cx, const choice *inputs, const run_setup *setup,
                             phrases *named, bool block, bool data) {
  smem_arena *arena = cx->arena;
  const scalar *index = setup->block_index;
  if (block) witness_add_phrase(arena, named, witness_name_triple(arena, "blockDim", setup->block));
  if (index[0].bits | index[1].bits | index[2].bits)
    witness_add_phrase(arena, named, witness_name_triple(arena, "blockIdx", index));
  if (inputs->rival.exists)
    witness_add_phrase(arena, named, witness_name_rival(arena, inputs, setup));
  if (data) witness_add_phrase(arena, named, witness_name_data(cx->space, inputs, setup));
  return witness_join_phrases(arena, named);
}

circumstances witness_explain(const search_context *cx, const sighting *seen, bool curable) {
  circumstances found = {0};
  const run_setup setup = witness_setup_of(cx->space, &seen->inputs);
  phrases named = {0};
  const bool needs_data = data_matters(cx, seen);
  // Other arguments may only miss the diagonal of a matrix that is laid out for these.
  const bool wants_requirement = !needs_data || (!curable && seen->inputs.pattern != DATA_IDENTITY);
  bool names_block = cx->space->shape_is_guessed;
  for (int axis = 0; axis < 3; axis++)
    names_block |= cx->space->fixed_block[axis] && setup.block[axis].rests;
  const uint64_t share = EXPLAIN_STEPS / (cx->space->count + 1) + 2 * seen->steps;
  const uint64_t end = runner_steps(cx->runner) + 2 * EXPLAIN_STEPS + MOST_RUNS * seen->steps;
  for (unsigned v = 0; v < cx->space->count; v++) {
    if (is_guessed_extent(cx->space, v) || !can_be_named(cx->space, v)) continue;
    sweep s = {.cx = cx,
               .seen = seen,
               .setup = &setup,
               .give_up = runner_steps(cx->runner) < end ? runner_steps(cx->runner) + share : 0,
               .variable = v,
               .param = param_of(cx->space, v)};
    run_sweep(&s);
    const bool selects = selects_launch(cx->space, &seen->inputs, v);
    // A value that no other could be tried for is named too, since it may be the only one.
    if (!s.matters && !selects && !s.changes_example && s.count > 1 && !s.cut_short) continue;
    names_block |= s.changes_block || (cx->space->shaping & VARIABLE_BIT(v));
    const char *host_name = cx->space->variables[v].name;
    if (s.param != SMEM_NONE)
      witness_add_phrase(cx->arena, &named,
                         witness_name_argument(cx->space, s.param, setup.params[s.param]));
    else if (s.matters && s.changes_grid && !s.changes_block && !selects)
      witness_add_phrase(cx->arena, &named, witness_name_triple(cx->arena, "gridDim", setup.grid));
    else if (selects ||
             (s.matters && !s.changes_block && host_name && !(cx->space->opaque & VARIABLE_BIT(v))))
      witness_add_phrase(cx->arena, &named,
                         witness_name_host_value(cx->space, v, seen->inputs.values[v]));
    s.give_up = runner_steps(cx->runner) < end ? runner_steps(cx->runner) + share : 0;
    if (s.param != SMEM_NONE && s.matters && !found.requirement && wants_requirement)
      found.requirement = find_requirement(&s, curable);
  }
  found.values = name_rest(cx, &seen->inputs, &setup, &named, names_block, needs_data);
  return found;
}

circumstances witness_explain_briefly(const search_context *cx, const sighting *seen) {
  const input_space *space = cx->space;
  const run_setup setup = witness_setup_of(cx->space, &seen->inputs);
  phrases named = {0};
  for (smem_id p = 0; p < cx->kernel->param_count; p++) {
    const smem_id node = space->argument_of[p];
    if (space->param_matters[p] && (node == SMEM_NONE || space->support[node]))
      witness_add_phrase(cx->arena, &named, witness_name_argument(space, p, setup.params[p]));
  }
  for (unsigned v = 0; v < space->count; v++)
    if (param_of(space, v) == SMEM_NONE && selects_launch(cx->space, &seen->inputs, v))
      witness_add_phrase(cx->arena, &named,
                         witness_name_host_value(space, v, seen->inputs.values[v]));
  if (space->reads_block_index && (setup.grid[0].rests | setup.grid[1].rests | setup.grid[2].rests))
    witness_add_phrase(cx->arena, &named, witness_name_triple(cx->arena, "gridDim", setup.grid));
  const bool open_block = setup.block[0].rests | setup.block[1].rests | setup.block[2].rests;
  return (circumstances){
      .values = name_rest(cx, &seen->inputs, &setup, &named, open_block, space->reads_data)};
}
