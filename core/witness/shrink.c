// Makes a witness small, and finds by experiment which of its values matter and which condition on
// an argument would exclude it.
#include "ir/evaluate.h"
#include "witness/hunt.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SHRINK_STEPS = 120000, EXPLAIN_STEPS = 160000, MAX_SAMPLES = 48, MAX_NAMED = 8 };

static bool still_shows(hunt *h, sighting *seen, const choice *inputs) {
  sighting again;
  if (witness_retry(h, seen, inputs, &again) != PRESENT ||
      witness_tag_of(h, &again.fault) != witness_tag_of(h, &seen->fault))
    return false;
  *seen = again;
  return true;
}

static bool shrinks_to(hunt *h, sighting *seen, unsigned variable, int64_t value) {
  choice inputs = seen->inputs;
  inputs.values[variable] = value;
  return still_shows(h, seen, &inputs);
}

static bool is_fixed(const hunt *h, unsigned variable) {
  return h->space.shape_is_guessed && (h->space.shaping & VARIABLE_BIT(variable));
}

// A block of a few threads is a poor example, so its width only shrinks to whole warps.
static void shrink_variable(hunt *h, sighting *seen, unsigned variable, uint64_t give_up) {
  const int64_t *value = &seen->inputs.values[variable];
  if (h->space.shaping & VARIABLE_BIT(variable)) {
    const bool is_width = h->space.support[h->space.launch->block[0]] & VARIABLE_BIT(variable);
    for (int64_t threads = is_width ? SMEM_WARP_SIZE : 1; threads < *value && h->steps < give_up;
         threads *= 2)
      shrinks_to(h, seen, variable, threads);
    return;
  }
  if (*value == 1 || shrinks_to(h, seen, variable, 1)) return;
  if (*value < -1) shrinks_to(h, seen, variable, -1);
  int64_t fails = 1;
  for (int64_t next = 2; next < *value && next < INT32_MAX && h->steps < give_up; next *= 2)
    if (!shrinks_to(h, seen, variable, next)) fails = next;
  while (*value > fails + 1 && h->steps < give_up) {
    const int64_t middle = fails + (*value - fails) / 2;
    if (!shrinks_to(h, seen, variable, middle)) fails = middle;
  }
}

void witness_shrink(hunt *h, sighting *seen) {
  const uint64_t give_up = h->steps + SHRINK_STEPS;
  choice inputs = seen->inputs;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  still_shows(h, seen, &inputs);
  // One value may only shrink once another has.
  for (int pass = 0; pass < 2; pass++) {
    inputs = seen->inputs;
    for (unsigned v = 0; v < h->space.count && h->steps < give_up; v++)
      if (!is_fixed(h, v) && !(h->space.doubtful & VARIABLE_BIT(v)))
        shrink_variable(h, seen, v, give_up);
    if (h->space.count < 2 || memcmp(inputs.values, seen->inputs.values, sizeof inputs.values) == 0)
      break;
  }
  if (!(seen->fault.rests & RESTS_DATA) || seen->inputs.pattern == DATA_FROM_ONE) return;
  inputs = seen->inputs;
  inputs.lead = NULL;
  inputs.pattern = DATA_EQUAL;
  for (inputs.data_value = 0; inputs.data_value < 2; inputs.data_value++)
    if (still_shows(h, seen, &inputs)) return;
  inputs.pattern = DATA_ASCENDING;
  still_shows(h, seen, &inputs);
}

typedef struct {
  int64_t variable, argument;
  bool faulty;
} sample;

// The runs in which one variable was changed.
typedef struct {
  hunt *h;
  const sighting *seen;
  const run_setup *setup; // of the witness
  uint64_t give_up;
  unsigned variable;
  smem_id param; // the first argument that changes with it, or SMEM_NONE
  sample samples[MAX_SAMPLES];
  unsigned count;
  bool matters, changes_block, changes_grid, changes_example;
} sweep;

static int64_t argument_value(const smem_param *param, scalar value) {
  return param->is_signed ? smem_signed_value(value.bits, param->bits) : (int64_t)value.bits;
}

static presence take_sample(sweep *s, int64_t value) {
  hunt *h = s->h;
  for (unsigned i = 0; i < s->count; i++)
    if (s->samples[i].variable == value) return s->samples[i].faulty ? PRESENT : ABSENT;
  if (s->count == MAX_SAMPLES || h->steps >= s->give_up) return INCONCLUSIVE;
  choice inputs = s->seen->inputs;
  inputs.values[s->variable] = value;
  sighting again;
  const presence shown = witness_retry(h, s->seen, &inputs, &again);
  if (shown == INCONCLUSIVE) return shown;
  s->matters |= shown == ABSENT;
  s->changes_example |= shown == PRESENT && (again.fault.offset != s->seen->fault.offset ||
                                             again.fault.value != s->seen->fault.value);
  for (int axis = 0; axis < 3; axis++) {
    s->changes_block |= h->setup.block[axis].bits != s->setup->block[axis].bits;
    s->changes_grid |= h->setup.grid[axis].bits != s->setup->grid[axis].bits;
  }
  const scalar argument = s->param == SMEM_NONE ? (scalar){0} : h->setup.params[s->param];
  s->samples[s->count++] = (sample){
      value, s->param == SMEM_NONE ? 0 : argument_value(&h->kernel->params[s->param], argument),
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

static void run_sweep(sweep *s) {
  const int64_t own = s->seen->inputs.values[s->variable] % INT32_MAX;
  const int64_t threads = thread_count_of(s->setup);
  const int64_t values[] = {own,     own - 1, own + 1,     1, 0, own / 2,
                            2 * own, threads, 2 * threads, 2, 7};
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
      probe % 3 == 0 ? 0 : 1 + (int64_t)witness_random(s->h, probe % 3 == 1 ? 3 : 200);
  if (r.relation == MULTIPLE_OF) return r.bound * (1 + away % 5);
  if (r.relation == POWER_OF_TWO) return INT64_C(2) << away % 10;
  return r.relation == AT_MOST ? admitted->variable - away % admitted->variable
                               : admitted->variable + away;
}

// It must admit some runs and no faulty one, also when the other inputs change.
static bool excludes_fault(sweep *s, requirement r) {
  enum { PROBES = 36, FEWEST_PROBES = 6 };
  hunt *h = s->h;
  const sample *admitted = NULL;
  for (unsigned i = 0; i < s->count; i++) {
    const sample *other = &s->samples[i];
    if (!satisfies(r, other->argument)) continue;
    if (other->faulty) return false;
    if (other->variable > 0 &&
        (!admitted || llabs(other->argument - r.bound) < llabs(admitted->argument - r.bound)))
      admitted = other;
  }
  unsigned probes = 0;
  for (; probes < PROBES && admitted && h->steps < s->give_up; probes++) {
    choice inputs = s->seen->inputs;
    const int64_t value = admitted_value(s, r, admitted, probes / 2);
    for (unsigned v = 0; v < h->space.count && probes % 4 == 1; v++)
      if (!(h->space.shaping & VARIABLE_BIT(v)))
        inputs.values[v] = value + 1 + probes / 4 % 2 * value;
    if (probes % 4 == 3) witness_mutate(h, &inputs);
    for (int axis = 0; axis < 3; axis++) inputs.block_index[axis] = probes % 8 < 4 ? LAST_BLOCK : 0;
    inputs.values[s->variable] = value;
    if (witness_retry(h, s->seen, &inputs, NULL) == PRESENT &&
        satisfies(r, argument_value(&h->kernel->params[s->param], h->setup.params[s->param])))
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
  const constant_pool *constants = &s->h->space.constants;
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
  hunt *h = s->h;
  const smem_param *param = &h->kernel->params[s->param];
  if (!param->name || param->is_floating || param->is_pointer || !s->count || !s->samples[0].faulty)
    return NULL;
  const int64_t own = s->samples[0].argument;
  const sample *edge = nearest_clean(s, true);
  const int64_t least = s->seen->fault.kind == FAULT_RACE ? 4 : 2;
  if (edge && !curable && edge->argument >= least &&
      excludes_fault(s, (requirement){AT_MOST, edge->argument}) &&
      take_sample(s, 4 * s->samples[0].variable) != ABSENT)
    return smem_format(h->arena, "%s <= %" PRId64, param->name, edge->argument);
  if (own <= 0 && excludes_fault(s, (requirement){AT_LEAST, own + 1}))
    return smem_format(h->arena, "%s >= %" PRId64, param->name, own + 1);
  const int64_t factor = smallest_sufficient_factor(s);
  if (factor) return smem_format(h->arena, "%s %% %" PRId64 " == 0", param->name, factor);
  if (!curable && is_power_enough(s))
    return smem_format(h->arena, "(%s & (%s - 1)) == 0", param->name, param->name);
  if (take_sample(s, 3 * s->samples[0].variable) == ABSENT &&
      excludes_fault(s, (requirement){OTHER_THAN, own}))
    return smem_format(h->arena, "%s != %" PRId64, param->name, own);
  edge = nearest_clean(s, false);
  if (edge && excludes_fault(s, (requirement){AT_LEAST, edge->argument}))
    return smem_format(h->arena, "%s >= %" PRId64, param->name, edge->argument);
  return NULL;
}

typedef struct {
  const char *items[MAX_NAMED];
  unsigned count;
} phrases;

static void add_phrase(phrases *list, const char *text) {
  for (unsigned i = 0; i < list->count; i++)
    if (strcmp(list->items[i], text) == 0) return;
  if (list->count < MAX_NAMED) list->items[list->count++] = text;
}

static const char *name_triple(smem_arena *arena, const char *name, const scalar *values) {
  return smem_format(arena, "%s = (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", name, values[0].bits,
                     values[1].bits, values[2].bits);
}

static const char *name_argument(smem_arena *arena, const smem_param *param, scalar value) {
  const char *name = param->name && param->name[0]
                         ? param->name
                         : smem_format(arena, "argument %u", param->index + 1);
  if (param->is_pointer && value.bits == 2)
    return smem_format(arena, "%s is aligned to 4 bytes only", name);
  if (param->is_pointer) return smem_format(arena, "%s is %snull", name, value.bits ? "not " : "");
  if (param->is_floating && param->bits >= 32)
    return smem_format(arena, "%s = %g", name, smem_float_value(value.bits, param->bits));
  if (!param->is_signed) return smem_format(arena, "%s = %" PRIu64, name, value.bits);
  return smem_format(arena, "%s = %" PRId64, name, argument_value(param, value));
}

static const char *name_data(smem_arena *arena, const choice *inputs) {
  if (inputs->lead) return "global memory holds certain values";
  switch (inputs->pattern) {
  case DATA_EQUAL:
    return smem_format(arena, "the values loaded from global memory are all %" PRId64,
                       (int64_t)inputs->data_value);
  case DATA_ASCENDING: return "each array in global memory holds 0, 1, 2, ...";
  case DATA_DESCENDING: return "each array in global memory holds 4095, 4094, 4093, ...";
  case DATA_SPARSE: return "global memory holds stretches of zeros and of large values";
  case DATA_STRIDED:
    return smem_format(arena, "each array in global memory holds the multiples of %" PRIu64,
                       inputs->data_value);
  case DATA_FROM_ONE: return "each array in global memory holds 1, 2, 3, ...";
  case DATA_SIGNED: return "global memory holds a mix of values from -256 to 255";
  case DATA_COMPARED: return "most loaded values equal the constants that they are compared with";
  case DATA_BITS: return "global memory holds a mix of 0 and 1";
  case DATA_SMALL: return "global memory holds a mix of values from 0 to 7";
  case DATA_BYTES: return "global memory holds a mix of values from 0 to 255";
  default: return "global memory holds a mix of large values";
  }
}

static bool data_matters(hunt *h, const sighting *seen) {
  if (!(seen->fault.rests & (RESTS_DATA | RESTS_ARGUMENT)) || !h->space.reads_data) return false;
  static const data_pattern OTHERS[] = {DATA_WIDE, DATA_EQUAL, DATA_ASCENDING, DATA_BYTES};
  choice inputs = seen->inputs;
  inputs.lead = NULL;
  inputs.data_value = 0;
  for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++) {
    sighting again;
    inputs.pattern = OTHERS[i];
    if (witness_retry(h, seen, &inputs, &again) != PRESENT ||
        again.fault.offset != seen->fault.offset)
      return true;
  }
  return false;
}

static const char *join_phrases(smem_arena *arena, const phrases *list) {
  const char *text = list->count ? list->items[0] : NULL;
  for (unsigned i = 1; i < list->count; i++)
    text =
        smem_format(arena, "%s%s%s", text, i + 1 == list->count ? " and " : ", ", list->items[i]);
  return text;
}

circumstances witness_explain(hunt *h, const sighting *seen, bool curable) {
  circumstances found = {0};
  run_setup setup;
  witness_realise(&h->space, &seen->inputs, &setup, &h->why);
  scalar *params = SMEM_NEW(h->arena, scalar, h->kernel->param_count);
  memcpy(params, setup.params, h->kernel->param_count * sizeof *params);
  phrases named = {0};
  const bool needs_data = data_matters(h, seen);
  bool names_block = h->space.shape_is_guessed;
  const uint64_t share = EXPLAIN_STEPS / (h->space.count + 1) + 2 * seen->steps;
  for (unsigned v = 0; v < h->space.count; v++) {
    if (is_fixed(h, v)) continue;
    sweep s = {.h = h,
               .seen = seen,
               .setup = &setup,
               .give_up = h->steps + share,
               .variable = v,
               .param = param_of(&h->space, v)};
    run_sweep(&s);
    // A value that no other could be tried for is named too, since it may be the only one.
    if (!s.matters && !s.changes_example && s.count > 1) continue;
    names_block |= s.changes_block || (h->space.shaping & VARIABLE_BIT(v));
    const char *host_name = h->space.variables[v].name;
    if (s.param != SMEM_NONE)
      add_phrase(&named, name_argument(h->arena, &h->kernel->params[s.param], params[s.param]));
    else if (s.matters && s.changes_grid && !s.changes_block)
      add_phrase(&named, name_triple(h->arena, "gridDim", setup.grid));
    else if (s.matters && !s.changes_block && host_name && !(h->space.opaque & VARIABLE_BIT(v)))
      add_phrase(&named, smem_format(h->arena, "the host's %s = %" PRId64, host_name,
                                     seen->inputs.values[v]));
    s.give_up = h->steps + share;
    if (s.param != SMEM_NONE && s.matters && !found.requirement && !(curable && needs_data))
      found.requirement = find_requirement(&s, curable);
  }
  if (names_block) add_phrase(&named, name_triple(h->arena, "blockDim", setup.block));
  if (setup.block_index[0].bits | setup.block_index[1].bits | setup.block_index[2].bits)
    add_phrase(&named, name_triple(h->arena, "blockIdx", setup.block_index));
  if (needs_data) add_phrase(&named, name_data(h->arena, &seen->inputs));
  found.values = join_phrases(h->arena, &named);
  return found;
}
