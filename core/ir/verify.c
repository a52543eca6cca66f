// Each step indexes only what the steps before it have checked: tables, edges, loops, dominators,
// and then instructions.
#include "ir/verify.h"

#include "ir/typing.h"

typedef struct {
  smem_arena *arena;
  const smem_kernel *kernel;
  smem_id *block_of;
  // In a pre-order of the dominator tree, a block and those below it are `size` from `position`.
  uint32_t *position, *size;
} verifier;

static void demand(const verifier *v, bool holds, const char *part, smem_id id,
                   const char *or_else) {
  if (!holds)
    smem_fail(v->arena, smem_format(v->arena, "in the kernel IR, %s %u %s", part, id, or_else));
}

static void verify_tables(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  const unsigned *shape = kernel->declared_block;
  SMEM_ASSERT(v->arena, kernel->name && kernel->place);
  SMEM_ASSERT(v->arena, !shape[0] == !shape[1] && !shape[0] == !shape[2]);
  for (smem_id id = 0; id < kernel->object_count; id++) {
    const smem_object *object = &kernel->objects[id];
    demand(v, object->name && object->place, "object", id, "has no name or no place");
    demand(v, __builtin_popcountll(object->alignment) == 1, "object", id,
           "has an alignment that is no power of two");
    demand(v, object->dynamic ? !object->bytes : !object->shift, "object", id,
           "is partly static and partly dynamic");
  }
  for (smem_id id = 0; id < kernel->global_count; id++)
    demand(v, kernel->globals[id].name, "global", id, "has no name");
  for (smem_id id = 0; id < kernel->param_count; id++) {
    const smem_param *param = &kernel->params[id];
    demand(v, param->name && param->bits >= 1 && param->bits <= 64, "parameter", id,
           "has no name or a wrong width");
  }
}

static unsigned edges_from(const smem_block *block) {
  return block->exit == SMEM_EXIT_BRANCH ? 2 : block->exit == SMEM_EXIT_JUMP;
}

static bool leads_to(const smem_block *from, smem_id to) {
  for (unsigned i = 0; i < edges_from(from); i++)
    if (from->successors[i] == to) return true;
  return false;
}

static void verify_blocks(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  uint32_t *arriving = SMEM_NEW(v->arena, uint32_t, kernel->block_count);
  smem_id *listed_by = SMEM_NEW(v->arena, smem_id, kernel->block_count); // plus one
  smem_id next = 0;
  for (smem_id id = 0; id < kernel->block_count; id++) {
    const smem_block *block = &kernel->blocks[id];
    demand(v, block->first == next && next <= block->end && block->end <= kernel->inst_count,
           "block", id, "does not hold the next instructions");
    while (next < block->end) v->block_of[next++] = id;
    demand(v, block->exit <= SMEM_EXIT_UNREACHABLE, "block", id, "has no known exit");
    for (unsigned i = 0; i < edges_from(block); i++) {
      demand(v, block->successors[i] && block->successors[i] < kernel->block_count, "block", id,
             "leads to the entry or to no block");
      arriving[block->successors[i]]++;
    }
    demand(v, block->exit != SMEM_EXIT_BRANCH || block->successors[0] != block->successors[1],
           "block", id, "branches to one block twice");
  }
  demand(v, next == kernel->inst_count, "instruction", next, "is in no block");
  for (smem_id id = 0; id < kernel->block_count; id++) {
    const smem_block *block = &kernel->blocks[id];
    bool exact = block->predecessor_count == arriving[id], reached = id == 0;
    for (uint32_t i = 0; exact && i < block->predecessor_count; i++) {
      const smem_id from = block->predecessors[i];
      exact = from < kernel->block_count && leads_to(&kernel->blocks[from], id) &&
              listed_by[from] != id + 1;
      if (exact) listed_by[from] = id + 1;
      reached |= from < id;
    }
    demand(v, exact, "block", id, "does not list just its predecessors");
    demand(v, reached, "block", id, "is reached from no earlier block");
  }
}

// SMEM_NONE stands for the whole kernel.
static bool holds_block(const smem_kernel *kernel, smem_id loop, smem_id block) {
  return loop == SMEM_NONE ||
         (block >= kernel->loops[loop].header && block < kernel->loops[loop].end);
}

static bool is_header(const smem_kernel *kernel, smem_id block) {
  const smem_id loop = kernel->blocks[block].loop;
  return loop != SMEM_NONE && kernel->loops[loop].header == block;
}

static void verify_nesting(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  for (smem_id id = 0; id < kernel->loop_count; id++) {
    const smem_loop *loop = &kernel->loops[id];
    demand(v,
           loop->header <= loop->latch && loop->latch < loop->end &&
               loop->end <= kernel->block_count,
           "loop", id, "does not hold its header and latch");
    demand(v, kernel->blocks[loop->header].loop == id, "loop", id, "is not its header's loop");
  }
  smem_id open = SMEM_NONE;
  for (smem_id id = 0; id < kernel->block_count; id++) {
    const smem_id loop = kernel->blocks[id].loop;
    while (!holds_block(kernel, open, id)) open = kernel->loops[open].parent;
    if (loop < kernel->loop_count && is_header(kernel, id)) {
      demand(v,
             kernel->loops[loop].parent == open &&
                 holds_block(kernel, open, kernel->loops[loop].end - 1),
             "loop", loop, "does not lie directly inside its parent");
      open = loop;
    }
    demand(v, loop == open, "block", id, "does not name its innermost loop");
  }
}

static void verify_edge(const verifier *v, smem_id from, smem_id to) {
  const smem_kernel *kernel = v->kernel;
  const smem_block *source = &kernel->blocks[from], *target = &kernel->blocks[to];
  if (is_header(kernel, to)) {
    const smem_loop *loop = &kernel->loops[target->loop];
    const bool from_preheader =
        from < to && source->exit == SMEM_EXIT_JUMP && source->loop == loop->parent;
    demand(v,
           target->predecessor_count == 2 && leads_to(&kernel->blocks[loop->latch], to) &&
               (from == loop->latch || from_preheader),
           "loop", target->loop, "is not entered from just a preheader and its latch");
  } else {
    demand(v, from < to, "block", from, "leads back to a block that is no header");
    demand(v, holds_block(kernel, target->loop, from), "block", from,
           "leads into the middle of a loop");
  }
}

static void verify_edges(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  for (smem_id id = 0; id < kernel->block_count; id++) {
    const smem_block *block = &kernel->blocks[id];
    bool stays = block->loop == SMEM_NONE, exits = false, joins_loops = false;
    for (unsigned i = 0; i < edges_from(block); i++) {
      verify_edge(v, id, block->successors[i]);
      stays |= holds_block(kernel, block->loop, block->successors[i]);
    }
    demand(v, stays, "block", id, "is in a loop, and cannot go round it");
    for (uint32_t i = 0; i < block->predecessor_count; i++) {
      const smem_id loop = kernel->blocks[block->predecessors[i]].loop;
      exits |= !holds_block(kernel, loop, id);
      joins_loops |= loop != kernel->blocks[block->predecessors[0]].loop;
    }
    demand(v, !exits || !joins_loops, "block", id,
           "is an exit of a loop, and is reached from outside it too");
  }
}

static bool dominates(const verifier *v, smem_id above, smem_id below) {
  return v->position[below] - v->position[above] < v->size[above];
}

// Returns the blocks in the pre-order.
static const smem_id *number_dominator_tree(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  uint32_t *taken = SMEM_NEW(v->arena, uint32_t, kernel->block_count);
  smem_id *order = SMEM_NEW(v->arena, smem_id, kernel->block_count);
  for (smem_id id = kernel->block_count; id-- > 0;) {
    const smem_id above = kernel->blocks[id].dominator;
    demand(v, id ? above < id : above == SMEM_NONE, "block", id, "does not follow its dominator");
    v->size[id]++;
    if (id) v->size[above] += v->size[id];
  }
  for (smem_id id = 1; id < kernel->block_count; id++) {
    const smem_id above = kernel->blocks[id].dominator;
    v->position[id] = v->position[above] + 1 + taken[above];
    taken[above] += v->size[id];
    order[v->position[id]] = id;
  }
  return order;
}

// A block's immediate dominator is the nearest common one of the blocks that lead forward to it:
// it is above them all, and none of its children is.
static void verify_dominators(const verifier *v) {
  const smem_kernel *kernel = v->kernel;
  const smem_id *order = number_dominator_tree(v);
  uint32_t *depth = SMEM_NEW(v->arena, uint32_t, kernel->block_count);
  smem_id *path = SMEM_NEW(v->arena, smem_id, kernel->block_count);
  // The child that is above all those seen so far: 0 before the first, or SMEM_NONE.
  smem_id *nearer = SMEM_NEW(v->arena, smem_id, kernel->block_count);
  for (uint32_t at = 0; at < kernel->block_count; at++) {
    const smem_id id = order[at];
    const smem_block *block = &kernel->blocks[id];
    if (id) depth[id] = depth[block->dominator] + 1;
    path[depth[id]] = id;
    for (unsigned i = 0; i < edges_from(block); i++) {
      const smem_id to = block->successors[i], above = kernel->blocks[to].dominator;
      if (to <= id) continue;
      demand(v, dominates(v, above, id), "block", to, "can be reached past its dominator");
      const smem_id child = above == id ? SMEM_NONE : path[depth[above] + 1];
      nearer[to] = !nearer[to] || nearer[to] == child ? child : SMEM_NONE;
    }
  }
  for (smem_id id = 1; id < kernel->block_count; id++)
    demand(v, nearer[id] == SMEM_NONE, "block", id, "has a nearer dominator than it names");
}

static void verify_form(const verifier *v, const smem_inst *insts, uint32_t count, const char *part,
                        smem_id id) {
  const smem_inst *inst = &insts[id];
  demand(v, (unsigned)inst->op < smem_op_count, part, id, "has no known operation");
  const smem_op_row *row = &smem_op_table[inst->op];
  demand(v, inst->operand_count >= row->least_operands && inst->operand_count <= row->most_operands,
         part, id, "has a wrong number of operands");
  for (uint32_t i = 0; i < inst->operand_count; i++)
    demand(v, inst->operands[i] < count && insts[inst->operands[i]].bits, part, id,
           "has an operand that is no value");
  demand(v,
         inst->when == SMEM_NONE ||
             (smem_op_addresses(inst->op) && inst->when < count && insts[inst->when].bits == 1),
         part, id, "has a predicate, but is no access or has not one bit in it");
  const char *error = smem_type_error(v->kernel, insts, inst);
  if (error) demand(v, false, part, id, smem_format(v->arena, "(%s) %s", row->text, error));
}

// Null if the value can be used in `block`, ahead of the instruction `before`.
static const char *use_error(const verifier *v, smem_id value, smem_id block, smem_id before) {
  const smem_id home = v->block_of[value];
  if (value >= before || !dominates(v, home, block))
    return "uses a value that does not dominate it";
  if (!holds_block(v->kernel, v->kernel->blocks[home].loop, block))
    return "uses a value of a loop, and not through a phi at its exit";
  return NULL;
}

static void verify_inst(const verifier *v, smem_id id) {
  const smem_kernel *kernel = v->kernel;
  const smem_inst *inst = &kernel->insts[id];
  const smem_id home = v->block_of[id];
  const smem_block *block = &kernel->blocks[home];
  const char *part = "instruction", *error = NULL;
  verify_form(v, kernel->insts, kernel->inst_count, part, id);
  demand(v, inst->op != SMEM_OP_INPUT, part, id, "belongs in host code");
  demand(v, inst->op != SMEM_OP_LOCAL || home == 0, part, id, "belongs in the entry block");
  const bool is_phi = inst->op == SMEM_OP_PHI;
  demand(v, !is_phi || id == block->first || inst[-1].op == SMEM_OP_PHI, part, id,
         "is a phi behind other instructions");
  demand(v, !is_phi || inst->operand_count == block->predecessor_count, part, id,
         "has not one operand for each predecessor");
  if (inst->when != SMEM_NONE) error = use_error(v, inst->when, home, id);
  for (uint32_t i = 0; i < inst->operand_count && !error; i++) {
    const smem_id at = is_phi ? block->predecessors[i] : home;
    error = use_error(v, inst->operands[i], at, is_phi ? kernel->blocks[at].end : id);
  }
  demand(v, !error, part, id, error);
}

static void verify_condition(const verifier *v, smem_id id) {
  const smem_block *block = &v->kernel->blocks[id];
  if (block->exit != SMEM_EXIT_BRANCH) return;
  demand(v,
         block->condition < v->kernel->inst_count && v->kernel->insts[block->condition].bits == 1,
         "block", id, "branches on no single bit");
  const char *error = use_error(v, block->condition, id, block->end);
  demand(v, !error, "block", id, error);
}

static unsigned width_in(const smem_expression *code, smem_id id) {
  return id < code->count ? code->insts[id].bits : 0;
}

static void verify_launch(const verifier *v, smem_id id) {
  const smem_launch *launch = &v->kernel->launches[id];
  const smem_expression *code = &launch->code;
  const char *part = smem_format(v->arena, "launch %u: instruction", id);
  for (smem_id at = 0; at < code->count; at++) {
    const smem_op op = code->insts[at].op;
    verify_form(v, code->insts, at, part, at);
    demand(v,
           op == SMEM_OP_CONST || op == SMEM_OP_SELECT ||
               smem_op_is(op, SMEM_KINDS_INTEGER | SMEM_KIND_FREE),
           part, at, "belongs in device code");
  }
  bool fits = width_in(code, launch->condition) == 1 && width_in(code, launch->dynamic_bytes) == 64;
  for (int axis = 0; axis < 3; axis++)
    fits &= width_in(code, launch->grid[axis]) == 32 && width_in(code, launch->block[axis]) == 32;
  fits &= launch->opt_in == SMEM_NONE || width_in(code, launch->opt_in) == 64;
  for (uint32_t i = 0; i < launch->argument_count; i++)
    fits &= width_in(code, launch->arguments[i].value) != 0;
  demand(v, fits, "launch", id, "has a value that is missing or has a wrong width");
  demand(v, launch->place, "launch", id, "has no place");
}

void smem_verify_kernel(smem_arena *arena, const smem_kernel *kernel) {
  verifier v = {.arena = arena, .kernel = kernel};
  verify_tables(&v);
  for (smem_id id = 0; id < kernel->launch_count; id++) verify_launch(&v, id);
  if (kernel->refusal) return;
  demand(&v, kernel->block_count, "block", 0, "is missing");
  v.block_of = SMEM_NEW(arena, smem_id, kernel->inst_count);
  v.position = SMEM_NEW(arena, uint32_t, kernel->block_count);
  v.size = SMEM_NEW(arena, uint32_t, kernel->block_count);
  verify_blocks(&v);
  verify_nesting(&v);
  verify_edges(&v);
  verify_dominators(&v);
  for (smem_id id = 0; id < kernel->inst_count; id++) verify_inst(&v, id);
  for (smem_id id = 0; id < kernel->block_count; id++) verify_condition(&v, id);
}
