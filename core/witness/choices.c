// Turns a choice of inputs into a run, and finds what to change where there is none.
// With a launch, the free values are those of the host code, and the shape, the bytes and the
// arguments follow from them, so a run keeps every relation that the launch gives them.
#include "ir/evaluate.h"
#include "ir/limits.h"
#include "witness/host_values.h"
#include "witness/phrases.h"

enum { MAX_GRID_YZ = 65535, MISALIGNMENT = 4 };

// The stages of `obstacle.progress`. The kernel's instructions follow.
enum {
  AT_EXTENTS = 1000, // each of the host's tests that passes is a stage before this
  AT_RIVAL = 1009,
  AT_THREADS = 1010,
  AT_BYTES = 1011,
  AT_ARGUMENTS = 1012,
  AT_REQUIREMENT = 1013,
  AT_KERNEL = 1014,
};

static bool fail(obstacle *why, uint32_t progress, smem_id node, uint64_t wanted) {
  *why = (obstacle){.progress = progress, .node = node, .wanted = wanted, .inst = SMEM_NONE};
  return false;
}

static bool passes_tests(const input_space *space, obstacle *why) {
  const host_test *failed = NULL;
  uint32_t passed = 0;
  for (size_t i = 0; i < space->tests.count; i++) {
    const host_test *test = &space->tests.items[i];
    if (!space->node_defined[test->node] || space->node_values[test->node] != test->holds)
      failed = test;
    else if (passed + 1 < AT_EXTENTS)
      passed++;
  }
  return !failed || fail(why, passed, failed->node, failed->holds);
}

static scalar launch_value(const input_space *space, smem_id node) {
  return (scalar){.bits = space->node_values[node], .rests = space->node_rests[node]};
}

static unsigned cluster_extent(const input_space *space, unsigned axis) {
  return space->kernel->cluster[0] ? space->kernel->cluster[axis] : 1;
}

static bool set_up_launch(input_space *space, const choice *chosen, run_setup *setup,
                          obstacle *why) {
  const smem_launch *launch = space->launch;
  witness_evaluate_launch(space, chosen);
  if (!passes_tests(space, why)) return false;
  for (uint32_t i = 0; i < 6; i++) {
    const uint32_t axis = i % 3;
    const smem_id node = i < 3 ? launch->block[axis] : launch->grid[axis];
    const scalar extent = launch_value(space, node);
    const uint64_t most = i < 3 ? (axis == 2 ? SMEM_MAX_BLOCK_Z : SMEM_MAX_THREADS)
                                : (axis ? MAX_GRID_YZ : INT32_MAX);
    const unsigned fixed = i < 3 ? space->fixed_block[axis] : 0;
    if (!space->node_defined[node] || extent.bits == 0 || extent.bits > most ||
        (fixed && extent.bits != fixed))
      return fail(why, AT_EXTENTS + i, node, fixed ? fixed : i == 0 ? 2 * SMEM_WARP_SIZE : 2);
    const unsigned unit = cluster_extent(space, axis);
    if (i >= 3 && extent.bits % unit) return fail(why, AT_EXTENTS + i, node, unit);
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

static scalar *param_at(const input_space *space, uint32_t index, uint32_t offset) {
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->kernel->params[p].index == index && space->kernel->params[p].offset == offset)
      return &space->params[p];
  return NULL;
}

// Pointers at a distance that is not known keep their own buffers, which shows no fault of theirs.
static void share_buffers(const input_space *space) {
  for (uint32_t i = 0; space->launch && i < space->launch->alias_count; i++) {
    const smem_shared_buffer *pair = &space->launch->aliases[i];
    const scalar *first = param_at(space, pair->index[0], pair->offset[0]);
    scalar *second = param_at(space, pair->index[1], pair->offset[1]);
    if (!first || !second || pair->distance == SMEM_ANY_DISTANCE) continue;
    *second = *first;
    if (first->bits) second->bits += (uint64_t)pair->distance;
  }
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
        return fail(why, AT_ARGUMENTS, node, 1);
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
  share_buffers(space);
  return true;
}

static bool admits_block(const input_space *space, const run_setup *setup) {
  const unsigned block[3] = {(unsigned)setup->block[0].bits, (unsigned)setup->block[1].bits,
                             (unsigned)setup->block[2].bits};
  return !space->search->within || smem_admits_block(space->search->within, block);
}

// An argument that no launch gives just takes the nearest value that the condition allows.
static bool meets_requirement(input_space *space, const run_setup *setup, obstacle *why) {
  const smem_requirement *r = space->search->within ? &space->search->within->argument : NULL;
  if (!r || !r->relation) return true;
  const smem_param *params = space->kernel->params;
  int64_t bound = r->factor;
  if (r->unit == SMEM_UNIT_WIDTH) bound *= (int64_t)setup->block[0].bits;
  if (r->unit == SMEM_UNIT_PARAM)
    bound = witness_argument_value(&params[r->other], space->params[r->other]);
  const int64_t value = witness_argument_value(&params[r->param], space->params[r->param]);
  const int64_t allowed = smem_nearest_related(r->relation, value, bound);
  const uint64_t bits = smem_low_bits((uint64_t)allowed, params[r->param].bits);
  const smem_id node = space->argument_of[r->param];
  if (node == SMEM_NONE) space->params[r->param].bits = bits;
  return witness_argument_value(&params[r->param], space->params[r->param]) == allowed ||
         fail(why, AT_REQUIREMENT, node, bits);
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
                       .abridges = chosen->abridges,
                       .flags = chosen->rival.exists ? space->flags[chosen->rival.axis] : NULL,
                       .flag_value = chosen->rival.flag_value};
  if (space->launch && !set_up_launch(space, chosen, setup, why)) return false;
  for (int axis = 0; axis < 3; axis++) {
    if (!space->launch) {
      const unsigned extent =
          space->fixed_block[axis] ? space->fixed_block[axis] : chosen->block[axis];
      setup->block[axis] = (scalar){.bits = extent, .rests = RESTS_LAUNCH};
      setup->grid[axis] =
          (scalar){.bits = (uint64_t)chosen->grid[axis] * cluster_extent(space, axis),
                   .rests = RESTS_LAUNCH};
    }
    if (kernel->declared_block[0]) setup->block[axis].rests = 0;
    const uint64_t last = setup->grid[axis].bits - 1;
    uint64_t index = chosen->block_index[axis] < last ? chosen->block_index[axis] : last;
    index -= index % cluster_extent(space, axis);
    setup->block_index[axis] =
        (scalar){.bits = index, .rests = index ? setup->grid[axis].rests : 0};
  }
  const unsigned across = chosen->rival.axis;
  if (chosen->rival.exists && setup->grid[across].bits < 2)
    return fail(why, AT_RIVAL, space->launch ? space->launch->grid[across] : SMEM_NONE, 2);
  const uint64_t threads = setup->block[0].bits * setup->block[1].bits * setup->block[2].bits;
  if (threads == 0 || threads > SMEM_MAX_THREADS || setup->block[2].bits > SMEM_MAX_BLOCK_Z ||
      (kernel->max_threads && threads > kernel->max_threads) || !admits_block(space, setup)) {
    fail(why, AT_THREADS, SMEM_NONE, 0);
    why->shape = true;
    return false;
  }
  if (setup->dynamic_known && (!space->node_defined[space->launch->dynamic_bytes] ||
                               setup->dynamic_bytes.bits > SMEM_LARGEST_LIMIT))
    return fail(why, AT_BYTES, space->launch->dynamic_bytes, SMEM_LARGEST_LIMIT / 16);
  if (!set_up_params(space, chosen, why) || !meets_requirement(space, setup, why)) return false;
  fail(why, AT_KERNEL, SMEM_NONE, 0);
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
