// Finds the inputs that a search is free to choose, and what the kernel and its launch do with
// them.
#include "witness/inputs.h"

#include "ir/evaluate.h"
#include "witness/grid_flags.h"

#include <string.h>

enum { LARGEST_CONSTANT = 1 << 20 };

void witness_add_constant(constant_pool *pool, int64_t value) {
  if (value > LARGEST_CONSTANT || value < -LARGEST_CONSTANT || pool->count == MAX_CONSTANTS) return;
  for (unsigned i = 0; i < pool->count; i++)
    if (pool->values[i] == value) return;
  pool->values[pool->count++] = value;
}

void witness_add_constants_of(constant_pool *pool, const smem_inst *insts, smem_id id) {
  const smem_inst *inst = &insts[id];
  if (!smem_op_is(inst->op, SMEM_KINDS_BINARY)) return;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    const smem_inst *used = &insts[inst->operands[i]];
    if (used->op != SMEM_OP_CONST || used->bits < 8) continue;
    int64_t value = smem_signed_value(used->imm, used->bits);
    if (inst->op == SMEM_OP_AND)
      value = value < 0 ? ~value + (value != INT64_MIN) : value + (value != INT64_MAX);
    if (smem_op_has(inst->op, SMEM_SHIFTS) && i == 1) value = INT64_C(1) << (value & 31);
    if (value > 1 || value < 0) witness_add_constant(pool, value);
  }
}

static smem_id add_variable(input_space *space, input_variable variable) {
  if (space->count == MAX_VARIABLES) return SMEM_NONE;
  space->variables[space->count] = variable;
  return space->count++;
}

enum { FEEDS_RUN = 1, LEADS_TO_RUN = 2 }; // the second is for the grid and the host's tests

static uint8_t *used_nodes(input_space *space) {
  const smem_launch *launch = space->launch;
  uint8_t *used = SMEM_NEW(space->arena, uint8_t, launch->code.count);
  used[launch->dynamic_bytes] |= FEEDS_RUN;
  for (int axis = 0; axis < 3; axis++) {
    used[launch->block[axis]] |= FEEDS_RUN;
    used[launch->grid[axis]] |= LEADS_TO_RUN;
  }
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p] && space->argument_of[p] != SMEM_NONE)
      used[space->argument_of[p]] |= FEEDS_RUN;
  bool *roots = SMEM_NEW(space->arena, bool, launch->code.count);
  for (smem_id id = 0; id < launch->code.count; id++) roots[id] = used[id];
  space->tests = witness_host_tests(space->arena, launch, roots);
  for (size_t i = 0; i < space->tests.count; i++) used[space->tests.items[i].node] |= LEADS_TO_RUN;
  for (smem_id id = launch->code.count; id-- > 0;) {
    const smem_inst *node = &launch->code.insts[id];
    for (uint32_t i = 0; !is_host_value(node) && i < node->operand_count; i++)
      used[node->operands[i]] |= used[id];
  }
  return used;
}

static bool names_place(const smem_inst *node) { return node->name && node->name[0] == '\''; }

static smem_id namesake_of(const input_space *space, const smem_inst *node) {
  for (unsigned v = space->count; node->name && v-- > 0;)
    if (space->variables[v].name && strcmp(space->variables[v].name, node->name) == 0 &&
        (names_place(node) || space->variables[v].bits == node->bits))
      return v;
  return SMEM_NONE;
}

static void add_host_variable(input_space *space, smem_id id, bool are_many) {
  const smem_inst *node = &space->launch->code.insts[id];
  smem_id index = (are_many && names_place(node)) || space->count == MAX_VARIABLES
                      ? namesake_of(space, node)
                      : SMEM_NONE;
  if (index == SMEM_NONE)
    index = add_variable(
        space,
        (input_variable){.name = node->name, .node = id, .param = SMEM_NONE, .bits = node->bits});
  if (index != SMEM_NONE) space->support[id] = VARIABLE_BIT(index);
}

// Those that feed the run come first. Where there are too many, a named place keeps its value
// across the calls that might have changed it, and the last ones share the values of their like.
static void add_host_variables(input_space *space, const uint8_t *used) {
  const smem_expression *code = &space->launch->code;
  unsigned wanted = 0;
  for (smem_id id = 0; id < code->count; id++)
    wanted += is_host_value(&code->insts[id]) && used[id];
  const bool are_many = wanted > MAX_VARIABLES;
  for (int round = are_many ? 0 : 2; round < 4; round++)
    for (smem_id id = 0; id < code->count; id++) {
      const smem_inst *node = &code->insts[id];
      const bool waits = round < 2 && node->bits == 1;
      if (is_host_value(node) && used[id] && !space->support[id] && !waits &&
          (round % 2 || (used[id] & FEEDS_RUN)))
        add_host_variable(space, id, are_many);
    }
}

// An unknown's operands are what it is computed from, in a way that is not followed.
static void find_host_variables(input_space *space) {
  const smem_expression *code = &space->launch->code;
  const uint8_t *used = used_nodes(space);
  add_host_variables(space, used);
  variable_set *sources = SMEM_NEW(space->arena, variable_set, code->count), feeding = 0;
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *node = &code->insts[id];
    const variable_set own = space->support[id];
    for (uint32_t i = 0; i < node->operand_count; i++) {
      sources[id] |= sources[node->operands[i]];
      if (is_host_value(node)) continue;
      space->support[id] |= space->support[node->operands[i]];
      space->node_rests[id] |= space->node_rests[node->operands[i]];
    }
    if (used[id] & FEEDS_RUN) feeding |= own;
    if (used[id] && space->node_rests[id])
      witness_add_constants_of(&space->constants, code->insts, id);
    if (is_host_value(node)) space->node_rests[id] = RESTS_LAUNCH;
    if (node->op == SMEM_OP_UNKNOWN) {
      space->node_rests[id] |= RESTS_OPAQUE_HOST | (used[id] && !own ? RESTS_GUESS : 0);
      space->opaque |= own;
      if (own && sources[id]) space->entangled |= sources[id] | own;
    }
    sources[id] |= own;
  }
  space->entangled &= feeding;
  space->doubtful = space->entangled | (space->opaque & feeding);
  for (size_t i = 0; i < space->tests.count; i++) {
    const variable_set tested = space->support[space->tests.items[i].node];
    if (tested & space->opaque) space->doubtful |= tested & feeding;
  }
}

static smem_id without_casts(const smem_expression *code, smem_id id) {
  while (smem_op_is(code->insts[id].op, SMEM_KIND_RESIZE)) id = code->insts[id].operands[0];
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
  return __builtin_popcountll(space->doubtful & space->opaque) == 1 &&
         (bytes & seen & space->opaque) && !((bytes ^ seen) & space->doubtful);
}

static bool has_term_outside(const input_space *space, smem_id id, variable_set known,
                             unsigned depth) {
  const smem_inst *node = &space->launch->code.insts[id];
  if (is_host_value(node)) return space->support[id] & ~known;
  const bool grows =
      node->op == SMEM_OP_ADD || node->op == SMEM_OP_MUL || smem_op_is(node->op, SMEM_KIND_RESIZE);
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
    const uint32_t guessed = space->search->within ? RESTS_LAUNCH : RESTS_OPAQUE_HOST;
    space->shape_is_guessed |= !space->fixed_block[axis] && (space->node_rests[node] & guessed);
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

static void find_equality_test(input_space *space, const smem_inst *inst) {
  const smem_inst *insts = space->kernel->insts;
  for (uint32_t i = 0; (inst->op == SMEM_OP_EQ || inst->op == SMEM_OP_NE) && i < 2; i++) {
    const smem_inst *tested = &insts[inst->operands[i]], *other = &insts[inst->operands[1 - i]];
    if (tested->op != SMEM_OP_PARAM) continue;
    space->param_matters[tested->imm] = true;
    if (other->op == SMEM_OP_TO_POINTER) other = &insts[other->operands[0]];
    if (space->kernel->params[tested->imm].is_pointer && other->op == SMEM_OP_CONST && other->imm)
      space->sentinels[tested->imm] = other->imm;
  }
}

// A pointer is only worth varying if the kernel compares it, or tests its alignment.
static void read_kernel(input_space *space, const program *code) {
  const smem_kernel *kernel = space->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!code->needed[id]) continue;
    if (inst->op == SMEM_OP_PARAM && !kernel->params[inst->imm].is_pointer)
      space->param_matters[inst->imm] = true;
    find_equality_test(space, inst);
    find_alignment_test(space, inst);
    space->reads_data |= (run_reads(code->facts, id) & GLOBAL_MEMORY) != 0;
    space->reads_block_index |= inst->op == SMEM_OP_BLOCK_IDX || inst->op == SMEM_OP_GRID_DIM;
    if (inst->op != SMEM_OP_ADD && inst->op != SMEM_OP_SUB && inst->op != SMEM_OP_MUL)
      witness_add_constants_of(&space->constants, kernel->insts, id);
  }
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    space->reads_data |= code->moves_data[id] && (run_reads(code->facts, id) & GLOBAL_MEMORY);
    const smem_op op = kernel->insts[id].op;
    space->counts_arrivals |=
        smem_op_orders(op) == SMEM_ORDERS_PHASES || smem_op_orders(op) == SMEM_ORDERS_QUEUE;
    if (code->needed[id]) witness_add_constants_of(&space->constants, kernel->insts, id);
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

// Without a launch, only a kernel that tells its blocks apart is known to have several.
static bool may_have_rival(const input_space *space, unsigned axis) {
  const smem_launch *launch = space->launch;
  if (launch) {
    const smem_inst *extent = &launch->code.insts[launch->grid[axis]];
    return extent->op != SMEM_OP_CONST || extent->imm > 1;
  }
  for (smem_id id = 0; id < space->kernel->inst_count; id++)
    if (space->kernel->insts[id].op == SMEM_OP_BLOCK_IDX && space->kernel->insts[id].imm == axis)
      return true;
  return false;
}

// An annotated kernel has to suit all arguments that it does not exclude.
static void doubt_open_arguments(input_space *space) {
  for (unsigned v = 0; v < space->count && !witness_checks_annotated(space->search); v++) {
    const input_variable *variable = &space->variables[v];
    if (variable->param != SMEM_NONE && !variable->pointer && !variable->floating)
      space->doubtful |= VARIABLE_BIT(v) & space->sizes;
  }
}

// What no proof excludes is only held against the launches in sight.
bool witness_checks_annotated(const smem_search *search) {
  if (search->tags & (1U << SMEM_TAG_MISALIGNED | 1U << SMEM_TAG_MASK)) return false;
  for (smem_id i = 0; search->checked && i < search->kernel->object_count; i++)
    if (search->checked[i] && search->kernel->objects[i].annotated) return true;
  return false;
}

void witness_find_inputs(input_space *space, smem_arena *arena, const smem_search *search,
                         const program *code) {
  const smem_kernel *kernel = search->kernel;
  const size_t nodes = kernel->inst_count + (search->launch ? search->launch->code.count : 0);
  *space = (input_space){.arena = arena,
                         .search = search,
                         .kernel = kernel,
                         .launch = search->launch,
                         .keeps_to_enumerators = !witness_checks_annotated(search),
                         .argument_of = SMEM_NEW(arena, smem_id, kernel->param_count),
                         .variable_of = SMEM_NEW(arena, smem_id, kernel->param_count),
                         .param_matters = SMEM_NEW(arena, bool, kernel->param_count),
                         .alignment_matters = SMEM_NEW(arena, bool, kernel->param_count),
                         .sentinels = SMEM_NEW(arena, uint64_t, kernel->param_count),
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
  doubt_open_arguments(space);
  for (unsigned axis = 0; axis < 3 && search->thorough; axis++)
    if (may_have_rival(space, axis) && smem_cluster_size(kernel) == 1)
      space->flags[axis] = witness_find_grid_flags(arena, code, axis);
}
