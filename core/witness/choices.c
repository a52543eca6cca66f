// Turns a choice of inputs into a run, and finds what to change where there is none.
// With a launch, the free values are those of the host code, and the shape, the bytes and the
// arguments follow from them, so a run keeps every relation that the launch gives them.
#include "ir/evaluate.h"
#include "ir/limits.h"
#include "witness/inputs.h"

enum { DEFAULT_VALUE = 3, MAX_GRID_YZ = 65535, MISALIGNMENT = 4 };

// The stages of `obstacle.progress`. The kernel's instructions follow.
enum {
  AT_CONDITION = 0,
  AT_EXTENTS = 100,
  AT_RIVAL = 109,
  AT_THREADS = 110,
  AT_BYTES = 111,
  AT_ARGUMENTS = 112
};

// A value that is not defined spoils only what it is selected into.
static void evaluate_launch(input_space *space, const choice *chosen) {
  const smem_expression *code = &space->launch->code;
  uint64_t *values = space->node_values;
  bool *defined = space->node_defined;
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *node = &code->insts[id];
    if (is_host_value(node)) {
      const variable_set own = space->support[id];
      const int64_t value = own ? chosen->values[__builtin_ctz(own)] : DEFAULT_VALUE;
      values[id] = smem_low_bits((uint64_t)value, node->bits);
      defined[id] = true;
      continue;
    }
    defined[id] = smem_evaluate_inst(code->insts, id, values, &values[id]);
    bool decided = false;
    for (uint32_t i = 0; i < node->operand_count; i++) {
      const smem_id used = node->operands[i];
      if (node->op != SMEM_OP_SELECT || i == 0 || (i == 1) == (values[node->operands[0]] != 0))
        defined[id] &= defined[used];
      decided |=
          node->bits == 1 && defined[used] &&
          ((node->op == SMEM_OP_AND && !values[used]) || (node->op == SMEM_OP_OR && values[used]));
    }
    defined[id] |= decided;
  }
}

static bool fail(obstacle *why, uint32_t progress, smem_id node) {
  *why = (obstacle){.progress = progress, .node = node, .inst = SMEM_NONE};
  return false;
}

// Counts the conjuncts that hold, and names one that does not.
static void judge_condition(const input_space *space, smem_id id, unsigned depth, obstacle *why) {
  const smem_inst *node = &space->launch->code.insts[id];
  if (node->op == SMEM_OP_AND && depth) {
    judge_condition(space, node->operands[1], depth - 1, why);
    judge_condition(space, node->operands[0], depth - 1, why);
  } else if (!space->node_defined[id] || !space->node_values[id]) {
    why->node = id;
  } else if (why->progress + 1 < AT_EXTENTS) {
    why->progress++;
  }
}

static scalar launch_value(const input_space *space, smem_id node) {
  return (scalar){.bits = space->node_values[node], .rests = space->node_rests[node]};
}

static bool set_up_launch(input_space *space, const choice *chosen, run_setup *setup,
                          obstacle *why) {
  enum { CONDITION_DEPTH = 8 };
  const smem_launch *launch = space->launch;
  evaluate_launch(space, chosen);
  if (!space->node_defined[launch->condition] || !space->node_values[launch->condition]) {
    fail(why, AT_CONDITION, launch->condition);
    judge_condition(space, launch->condition, CONDITION_DEPTH, why);
    return false;
  }
  for (uint32_t i = 0; i < 6; i++) {
    const uint32_t axis = i % 3;
    const smem_id node = i < 3 ? launch->block[axis] : launch->grid[axis];
    const scalar extent = launch_value(space, node);
    const uint64_t most = i < 3 ? (axis == 2 ? SMEM_MAX_BLOCK_Z : SMEM_MAX_THREADS)
                                : (axis ? MAX_GRID_YZ : INT32_MAX);
    if (!space->node_defined[node] || extent.bits == 0 || extent.bits > most ||
        (i < 3 && space->fixed_block[axis] && extent.bits != space->fixed_block[axis]))
      return fail(why, AT_EXTENTS + i, node);
    (i < 3 ? setup->block : setup->grid)[axis] = extent;
  }
  if (!space->knows_bytes) return true;
  setup->dynamic_bytes = launch_value(space, launch->dynamic_bytes);
  setup->dynamic_known = true;
  return true;
}

static uint64_t pointer_value(const input_space *space, smem_id param, int64_t value) {
  if (value == POINTER_NULL) return 0;
  if (value == POINTER_SENTINEL && space->sentinels[param]) return space->sentinels[param];
  const bool misaligned = value == POINTER_MISALIGNED && space->alignment_matters[param];
  return run_buffer_address(param) + (misaligned ? MISALIGNMENT : 0);
}

static bool set_up_params(input_space *space, const choice *chosen, obstacle *why) {
  for (smem_id p = 0; p < space->kernel->param_count; p++) {
    const smem_param *param = &space->kernel->params[p];
    const smem_id node = space->argument_of[p], variable = space->variable_of[p];
    const int64_t value = variable == SMEM_NONE ? DEFAULT_VALUE : chosen->values[variable];
    scalar *into = &space->params[p];
    *into = (scalar){.bits = (uint64_t)value, .rests = RESTS_ARGUMENT};
    if (node != SMEM_NONE) {
      if (!space->node_defined[node] && space->param_matters[p])
        return fail(why, AT_ARGUMENTS, node);
      const uint32_t rests = space->node_rests[node];
      into->bits = space->node_values[node];
      into->rests =
          rests ? (rests & ~(uint32_t)RESTS_LAUNCH) | RESTS_ARGUMENT : RESTS_FIXED_ARGUMENT;
    }
    if (param->is_floating && param->bits >= 32)
      into->bits = smem_float_bits((double)value, param->bits);
    into->bits =
        param->is_pointer ? pointer_value(space, p, value) : smem_low_bits(into->bits, param->bits);
    if (param->is_pointer && into->bits && into->bits != space->sentinels[p]) into->rests = 0;
  }
  return true;
}

bool witness_set_up_run(input_space *space, const choice *chosen, run_setup *setup, obstacle *why) {
  const smem_kernel *kernel = space->kernel;
  *setup = (run_setup){.dynamic_bytes = {.bits = SMEM_LARGEST_LIMIT, .rests = RESTS_LAUNCH},
                       .params = space->params,
                       .pattern = chosen->pattern,
                       .data_value = chosen->data_value,
                       .lead = chosen->lead,
                       .order = chosen->order,
                       .idle_warps = chosen->idle_warps,
                       .flags = chosen->rival.exists ? space->flags[chosen->rival.axis] : NULL,
                       .flag_value = chosen->rival.flag_value};
  if (space->launch && !set_up_launch(space, chosen, setup, why)) return false;
  for (int axis = 0; axis < 3; axis++) {
    if (!space->launch) {
      const unsigned extent =
          space->fixed_block[axis] ? space->fixed_block[axis] : chosen->block[axis];
      setup->block[axis] = (scalar){.bits = extent, .rests = RESTS_LAUNCH};
      setup->grid[axis] = (scalar){.bits = chosen->grid[axis], .rests = RESTS_LAUNCH};
    }
    if (kernel->declared_block[0]) setup->block[axis].rests = 0;
    const uint64_t last = setup->grid[axis].bits - 1;
    const uint64_t index = chosen->block_index[axis] < last ? chosen->block_index[axis] : last;
    setup->block_index[axis] =
        (scalar){.bits = index, .rests = index ? setup->grid[axis].rests : 0};
  }
  const unsigned across = chosen->rival.axis;
  if (chosen->rival.exists && setup->grid[across].bits < 2)
    return fail(why, AT_RIVAL, space->launch ? space->launch->grid[across] : SMEM_NONE);
  const uint64_t threads = setup->block[0].bits * setup->block[1].bits * setup->block[2].bits;
  if (threads == 0 || threads > SMEM_MAX_THREADS || setup->block[2].bits > SMEM_MAX_BLOCK_Z ||
      (kernel->max_threads && threads > kernel->max_threads)) {
    fail(why, AT_THREADS, SMEM_NONE);
    why->shape = true;
    return false;
  }
  if (setup->dynamic_known && (!space->node_defined[space->launch->dynamic_bytes] ||
                               setup->dynamic_bytes.bits > SMEM_LARGEST_LIMIT))
    return fail(why, AT_BYTES, space->launch->dynamic_bytes);
  if (!set_up_params(space, chosen, why)) return false;
  fail(why, AT_ARGUMENTS + 1, SMEM_NONE);
  return true;
}

run_setup witness_setup_of(input_space *space, const choice *chosen) {
  run_setup setup;
  obstacle why;
  const bool possible = witness_set_up_run(space, chosen, &setup, &why);
  SMEM_ASSERT(space->arena, possible);
  scalar *params = SMEM_NEW(space->arena, scalar, space->kernel->param_count);
  for (smem_id p = 0; p < space->kernel->param_count; p++) params[p] = setup.params[p];
  setup.params = params;
  return setup;
}

void witness_rival_index(const run_setup *setup, const choice *chosen, scalar index[3]) {
  const unsigned across = chosen->rival.axis;
  for (int axis = 0; axis < 3; axis++) index[axis] = setup->block_index[axis];
  index[across] = (scalar){.bits = !index[across].bits, .rests = setup->grid[across].rests};
}

static bool gives(input_space *space, choice *chosen, unsigned variable, int64_t candidate,
                  smem_id node, uint64_t value) {
  const int64_t before = chosen->values[variable];
  chosen->values[variable] = candidate;
  evaluate_launch(space, chosen);
  if (space->node_defined[node] && space->node_values[node] == value) return true;
  chosen->values[variable] = before;
  return false;
}

bool witness_solve(input_space *space, choice *chosen, smem_id node, uint64_t value) {
  const unsigned bits = space->launch->code.insts[node].bits;
  value = smem_low_bits(value, bits);
  evaluate_launch(space, chosen);
  if (space->node_values[node] == value) return true;
  constant_pool constants = {0};
  const variable_set variables =
      witness_blame(space, &(obstacle){.node = node, .inst = SMEM_NONE}, &constants);
  const int64_t wanted = smem_signed_value(value, bits);
  for (unsigned v = 0; v < space->count; v++) {
    if (!(variables & VARIABLE_BIT(v))) continue;
    if (gives(space, chosen, v, wanted, node, value) || gives(space, chosen, v, 0, node, value) ||
        gives(space, chosen, v, 1, node, value))
      return true;
    for (unsigned i = 0; i < constants.count && wanted == (int32_t)wanted; i++) {
      const int64_t c = constants.values[i];
      const int64_t candidates[] = {wanted * c, wanted / c, wanted + c, wanted - c,
                                    c,          c + 1,      c - 1};
      for (size_t k = 0; k < sizeof candidates / sizeof *candidates; k++)
        if (gives(space, chosen, v, candidates[k], node, value)) return true;
    }
  }
  return false;
}

bool witness_set_shape(input_space *space, choice *chosen, const unsigned block[3]) {
  bool reached = true;
  for (int axis = 0; axis < 3; axis++) {
    if (!block[axis]) continue;
    chosen->block[axis] = block[axis];
    if (space->launch)
      reached &= witness_solve(space, chosen, space->launch->block[axis], block[axis]);
    else
      reached &= !space->fixed_block[axis] || space->fixed_block[axis] == block[axis];
  }
  return reached;
}

// The kernel's instructions and the launch's nodes are numbered one after the other.
static void visit(input_space *space, size_t *depth, smem_id id, bool in_launch) {
  if (id == SMEM_NONE) return;
  if (in_launch) id += space->kernel->inst_count;
  if (space->seen[id] == space->visit) return;
  space->seen[id] = space->visit;
  space->stack[(*depth)++] = id;
}

static variable_set blame_inst(input_space *space, size_t *depth, smem_id id) {
  const smem_kernel *kernel = space->kernel;
  const smem_inst *inst = &kernel->insts[id];
  const smem_launch *launch = space->launch;
  if (inst->op == SMEM_OP_PARAM) {
    visit(space, depth, space->argument_of[inst->imm], true);
    return space->variable_of[inst->imm] == SMEM_NONE ? 0
                                                      : VARIABLE_BIT(space->variable_of[inst->imm]);
  }
  if (launch && (inst->op == SMEM_OP_BLOCK_DIM || inst->op == SMEM_OP_THREAD_IDX))
    visit(space, depth, launch->block[inst->imm], true);
  if (launch && (inst->op == SMEM_OP_GRID_DIM || inst->op == SMEM_OP_BLOCK_IDX))
    visit(space, depth, launch->grid[inst->imm], true);
  if (launch && inst->op == SMEM_OP_DYNAMIC_BYTES) visit(space, depth, launch->dynamic_bytes, true);
  for (uint32_t i = 0; i < inst->operand_count; i++) visit(space, depth, inst->operands[i], false);
  // `a && b` is a phi of b under a branch on a.
  const smem_block *block = kernel->blocks;
  while (inst->op == SMEM_OP_PHI && block->end <= id) block++;
  for (uint32_t i = 0; inst->op == SMEM_OP_PHI && i < block->predecessor_count; i++)
    if (kernel->blocks[block->predecessors[i]].exit == SMEM_EXIT_BRANCH)
      visit(space, depth, kernel->blocks[block->predecessors[i]].condition, false);
  return 0;
}

variable_set witness_blame(input_space *space, const obstacle *why, constant_pool *constants) {
  variable_set variables = 0;
  size_t depth = 0;
  space->visit++;
  visit(space, &depth, why->inst, false);
  visit(space, &depth, why->node, true);
  for (int axis = 0; why->shape && space->launch && axis < 3; axis++)
    visit(space, &depth, space->launch->block[axis], true);
  while (depth) {
    smem_id id = space->stack[--depth];
    if (id < space->kernel->inst_count) {
      witness_add_constants_of(constants, space->kernel->insts, id);
      variables |= blame_inst(space, &depth, id);
      continue;
    }
    id -= space->kernel->inst_count;
    const smem_inst *node = &space->launch->code.insts[id];
    witness_add_constants_of(constants, space->launch->code.insts, id);
    variables |= space->support[id];
    for (uint32_t i = 0; !is_host_value(node) && i < node->operand_count; i++)
      visit(space, &depth, node->operands[i], true);
  }
  return variables;
}
