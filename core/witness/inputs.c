// With a launch, the free values are those of the host code, and the shape, the bytes and the
// arguments follow from them, so a run keeps every relation that the launch gives them.
#include "witness/inputs.h"

#include "kernel/evaluate.h"
#include "layout/limits.h"

enum {
  DEFAULT_VALUE = 3,
  LARGEST_CONSTANT = 1 << 20,
  MAX_GRID_YZ = 65535,
};

// The stages of `obstacle.progress`. The kernel's instructions follow.
enum { AT_CONDITION = 0, AT_EXTENTS = 100, AT_THREADS = 110, AT_BYTES = 111, AT_ARGUMENTS = 112 };

void witness_add_constant(constant_pool *pool, int64_t value) {
  if (value > LARGEST_CONSTANT || value < -LARGEST_CONSTANT || pool->count == MAX_CONSTANTS) return;
  for (unsigned i = 0; i < pool->count; i++)
    if (pool->values[i] == value) return;
  pool->values[pool->count++] = value;
}

static void add_constants_of(constant_pool *pool, const smem_inst *insts, smem_id id) {
  const smem_inst *inst = &insts[id];
  if (inst->op < SMEM_OP_ADD || inst->op > SMEM_OP_SLE) return;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    const smem_inst *used = &insts[inst->operands[i]];
    if (used->op != SMEM_OP_CONST || used->bits < 8) continue;
    int64_t value = smem_signed_value(used->imm, used->bits);
    if (inst->op == SMEM_OP_AND)
      value = value < 0 ? ~value + (value != INT64_MIN) : value + (value != INT64_MAX);
    if (inst->op >= SMEM_OP_SHL && inst->op <= SMEM_OP_ASHR && i == 1)
      value = INT64_C(1) << (value & 31);
    if (value > 1 || value < 0) witness_add_constant(pool, value);
  }
}

static smem_id add_variable(input_space *space, input_variable variable) {
  if (space->count == MAX_VARIABLES) return SMEM_NONE;
  space->variables[space->count] = variable;
  return space->count++;
}

static bool is_host_value(const smem_inst *node) {
  return node->op == SMEM_OP_INPUT || node->op == SMEM_OP_UNKNOWN;
}

// `used` has 1 for the nodes that the run depends on, and 2 for those of the condition.
static uint8_t *used_nodes(const input_space *space) {
  const smem_launch *launch = space->launch;
  uint8_t *used = SMEM_NEW(space->arena, uint8_t, launch->code.count);
  used[launch->condition] |= 2;
  used[launch->dynamic_bytes] |= 1;
  for (int axis = 0; axis < 3; axis++) {
    used[launch->block[axis]] |= 1;
    used[launch->grid[axis]] |= 2;
  }
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p] && space->argument_of[p] != SMEM_NONE)
      used[space->argument_of[p]] |= 1;
  for (smem_id id = launch->code.count; id-- > 0;) {
    const smem_inst *node = &launch->code.insts[id];
    for (uint32_t i = 0; !is_host_value(node) && i < node->operand_count; i++)
      used[node->operands[i]] |= used[id];
  }
  return used;
}

static void find_host_variables(input_space *space) {
  const smem_expression *code = &space->launch->code;
  const uint8_t *used = used_nodes(space);
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *node = &code->insts[id];
    variable_set operands = 0;
    for (uint32_t i = 0; i < node->operand_count; i++) {
      operands |= space->support[node->operands[i]];
      space->node_rests[id] |= space->node_rests[node->operands[i]];
    }
    if (!is_host_value(node)) {
      space->support[id] = operands;
      if (used[id] && space->node_rests[id]) add_constants_of(&space->constants, code->insts, id);
      continue;
    }
    const bool opaque = node->op == SMEM_OP_UNKNOWN;
    space->node_rests[id] = RESTS_LAUNCH | (opaque ? RESTS_OPAQUE_HOST : 0);
    if (!used[id]) continue;
    const smem_id index = add_variable(
        space,
        (input_variable){.name = node->name, .node = id, .param = SMEM_NONE, .bits = node->bits});
    if (index == SMEM_NONE && opaque) space->node_rests[id] |= RESTS_GUESS;
    if (index == SMEM_NONE) continue;
    space->support[id] = VARIABLE_BIT(index);
    if (opaque) space->opaque |= VARIABLE_BIT(index);
    if (opaque) space->doubtful |= operands | (used[id] & 1 ? VARIABLE_BIT(index) : 0);
  }
}

static smem_id without_casts(const smem_expression *code, smem_id id) {
  while (code->insts[id].op >= SMEM_OP_ZEXT && code->insts[id].op <= SMEM_OP_TRUNC)
    id = code->insts[id].operands[0];
  return id;
}

// Whatever one unmodelled value is, it cannot stand in a hidden relation to itself.
static bool bytes_follow_from_one_unknown(const input_space *space) {
  const smem_launch *launch = space->launch;
  variable_set seen = space->support[launch->block[0]];
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p] && space->argument_of[p] != SMEM_NONE)
      seen |= space->support[space->argument_of[p]];
  const variable_set bytes = space->support[launch->dynamic_bytes];
  return __builtin_popcount(space->doubtful & space->opaque) == 1 &&
         (bytes & seen & space->opaque) && !((bytes ^ seen) & space->doubtful);
}

static bool has_term_outside(const input_space *space, smem_id id, variable_set known,
                             unsigned depth) {
  const smem_inst *node = &space->launch->code.insts[id];
  if (is_host_value(node)) return space->support[id] & ~known;
  const bool grows = node->op == SMEM_OP_ADD || node->op == SMEM_OP_MUL ||
                     (node->op >= SMEM_OP_ZEXT && node->op <= SMEM_OP_TRUNC);
  bool found = false;
  for (uint32_t i = 0; grows && depth && i < node->operand_count; i++)
    found |= has_term_outside(space, node->operands[i], known, depth - 1);
  return found;
}

// A byte count that is handed to the launching function is its caller's to get right.
static bool bytes_are_given(const input_space *space) {
  enum { DEPTH = 6 };
  const smem_launch *launch = space->launch;
  variable_set known = 0;
  for (int axis = 0; axis < 3; axis++)
    known |= space->support[launch->block[axis]] | space->support[launch->grid[axis]];
  for (uint32_t i = 0; i < launch->argument_count; i++)
    known |= space->support[launch->arguments[i].value];
  return has_term_outside(space, launch->dynamic_bytes, known, DEPTH);
}

static void read_launch(input_space *space) {
  const smem_launch *launch = space->launch;
  const uint32_t count = launch->code.count;
  space->support = SMEM_NEW(space->arena, variable_set, count);
  space->node_rests = SMEM_NEW(space->arena, uint32_t, count);
  space->node_values = SMEM_NEW(space->arena, uint64_t, count);
  space->node_defined = SMEM_NEW(space->arena, bool, count);
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    for (uint32_t i = 0; i < launch->argument_count; i++)
      if (launch->arguments[i].index == space->kernel->params[p].index &&
          launch->arguments[i].offset == space->kernel->params[p].offset &&
          !space->kernel->params[p].is_pointer && !space->kernel->params[p].is_floating)
        space->argument_of[p] = launch->arguments[i].value;
  find_host_variables(space);
  space->knows_bytes = space->node_rests[launch->dynamic_bytes] & RESTS_OPAQUE_HOST
                           ? bytes_follow_from_one_unknown(space)
                           : !bytes_are_given(space);
  for (int axis = 0; axis < 3; axis++) {
    const smem_id node = without_casts(&launch->code, launch->block[axis]);
    if (is_host_value(&launch->code.insts[node])) space->shaping |= space->support[node];
    space->shape_is_guessed |=
        !space->fixed_block[axis] && (space->node_rests[node] & RESTS_OPAQUE_HOST);
  }
}

static void find_alignment_test(input_space *space, const smem_inst *inst) {
  const smem_inst *insts = space->kernel->insts;
  if (inst->op != SMEM_OP_AND && inst->op != SMEM_OP_UREM && inst->op != SMEM_OP_SREM) return;
  const smem_inst *tested = &insts[inst->operands[0]];
  while (tested->op == SMEM_OP_OFFSET || tested->op == SMEM_OP_TRUNC)
    tested = &insts[tested->operands[0]];
  if (tested->op == SMEM_OP_PARAM && space->kernel->params[tested->imm].is_pointer)
    space->param_matters[tested->imm] = space->alignment_matters[tested->imm] = true;
}

// A pointer is only worth varying if the kernel compares it, or tests its alignment.
static void read_kernel(input_space *space, const program *code) {
  const smem_kernel *kernel = space->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!code->needed[id]) continue;
    if (inst->op == SMEM_OP_PARAM && !kernel->params[inst->imm].is_pointer)
      space->param_matters[inst->imm] = true;
    for (uint32_t i = 0; (inst->op == SMEM_OP_EQ || inst->op == SMEM_OP_NE) && i < 2; i++)
      if (kernel->insts[inst->operands[i]].op == SMEM_OP_PARAM)
        space->param_matters[kernel->insts[inst->operands[i]].imm] = true;
    find_alignment_test(space, inst);
    space->reads_data |= (witness_reads(code->flow, id) & GLOBAL_MEMORY) != 0;
    space->reads_block_index |= inst->op == SMEM_OP_BLOCK_IDX || inst->op == SMEM_OP_GRID_DIM;
    if (inst->op >= SMEM_OP_UDIV) add_constants_of(&space->constants, kernel->insts, id);
  }
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    space->reads_data |= code->moves_data[id] && (witness_reads(code->flow, id) & GLOBAL_MEMORY);
    const smem_op op = kernel->insts[id].op;
    space->counts_arrivals |= op == SMEM_OP_NAMED_BARRIER || op == SMEM_OP_MBARRIER_TEST;
    if (code->needed[id]) add_constants_of(&space->constants, kernel->insts, id);
  }
}

static void find_sizes(input_space *space, const program *code) {
  const smem_inst *insts = space->kernel->insts;
  for (smem_id id = 0; id < space->kernel->inst_count; id++) {
    if (!code->runs[id] || insts[id].op == SMEM_OP_EQ || insts[id].op == SMEM_OP_NE) continue;
    for (uint32_t i = 0; i < insts[id].operand_count; i++) {
      const smem_inst *used = &insts[insts[id].operands[i]];
      if (used->op != SMEM_OP_PARAM) continue;
      const smem_id node = space->argument_of[used->imm], variable = space->variable_of[used->imm];
      if (node != SMEM_NONE) space->sizes |= space->support[node];
      if (variable != SMEM_NONE) space->sizes |= VARIABLE_BIT(variable);
    }
  }
  if (space->launch) space->sizes |= space->support[space->launch->dynamic_bytes];
}

void witness_find_inputs(input_space *space, smem_arena *arena, const smem_search *search,
                         const program *code) {
  const smem_kernel *kernel = search->kernel;
  const size_t nodes = kernel->inst_count + (search->launch ? search->launch->code.count : 0);
  *space = (input_space){.arena = arena,
                         .search = search,
                         .kernel = kernel,
                         .launch = search->launch,
                         .argument_of = SMEM_NEW(arena, smem_id, kernel->param_count),
                         .variable_of = SMEM_NEW(arena, smem_id, kernel->param_count),
                         .param_matters = SMEM_NEW(arena, bool, kernel->param_count),
                         .alignment_matters = SMEM_NEW(arena, bool, kernel->param_count),
                         .params = SMEM_NEW(arena, scalar, kernel->param_count),
                         .seen = SMEM_NEW(arena, uint32_t, nodes),
                         .stack = SMEM_NEW(arena, smem_id, nodes)};
  for (int axis = 0; axis < 3; axis++) {
    space->fixed_block[axis] =
        kernel->declared_block[0] ? kernel->declared_block[axis] : search->block[axis];
    space->shape_is_guessed |= !space->launch && !space->fixed_block[axis];
  }
  for (smem_id p = 0; p < kernel->param_count; p++)
    space->argument_of[p] = space->variable_of[p] = SMEM_NONE;
  for (smem_id i = 0; i < kernel->object_count; i++)
    for (const smem_shape *shape = kernel->objects[i].shape; shape && shape->element;
         shape = shape->element)
      if (shape->bytes && shape->element->bytes && space->constants.count < MAX_CONSTANTS / 4)
        witness_add_constant(&space->constants, (int64_t)(shape->bytes / shape->element->bytes));
  read_kernel(space, code);
  if (space->launch) read_launch(space);
  for (smem_id p = 0; p < kernel->param_count; p++) {
    const smem_param *param = &kernel->params[p];
    if (!space->param_matters[p] || space->argument_of[p] != SMEM_NONE) continue;
    space->variable_of[p] =
        add_variable(space, (input_variable){param->name, SMEM_NONE, p, param->bits,
                                             param->is_floating, param->is_pointer});
  }
  find_sizes(space, code);
}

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

static bool realise_launch(input_space *space, const choice *chosen, run_setup *setup,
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

static uint64_t pointer_kind(const input_space *space, smem_id param, int64_t value) {
  return value == 2 && space->alignment_matters[param] ? 2 : value != 0;
}

static bool realise_params(input_space *space, const choice *chosen, obstacle *why) {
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
        param->is_pointer ? pointer_kind(space, p, value) : smem_low_bits(into->bits, param->bits);
  }
  return true;
}

bool witness_realise(input_space *space, const choice *chosen, run_setup *setup, obstacle *why) {
  const smem_kernel *kernel = space->kernel;
  *setup = (run_setup){.dynamic_bytes = {.bits = SMEM_LARGEST_LIMIT, .rests = RESTS_LAUNCH},
                       .params = space->params,
                       .pattern = chosen->pattern,
                       .data_value = chosen->data_value,
                       .lead = chosen->lead,
                       .order = chosen->order,
                       .idle_warps = chosen->idle_warps,
                       .followed = SMEM_NONE,
                       .sought = SMEM_NONE};
  if (space->launch && !realise_launch(space, chosen, setup, why)) return false;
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
  if (!realise_params(space, chosen, why)) return false;
  fail(why, AT_ARGUMENTS + 1, SMEM_NONE);
  return true;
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
      add_constants_of(constants, space->kernel->insts, id);
      variables |= blame_inst(space, &depth, id);
      continue;
    }
    id -= space->kernel->inst_count;
    const smem_inst *node = &space->launch->code.insts[id];
    add_constants_of(constants, space->launch->code.insts, id);
    variables |= space->support[id];
    for (uint32_t i = 0; !is_host_value(node) && i < node->operand_count; i++)
      visit(space, &depth, node->operands[i], true);
  }
  return variables;
}
