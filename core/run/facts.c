// Post-dominators come from Cooper, Harvey and Kennedy's iteration on the reversed graph, from
// which the paths that trap are left out: an assertion then controls nothing after it.
#include "run/facts.h"

#include "ir/addresses.h"

#include <string.h>

typedef struct {
  smem_arena *arena;
  const smem_kernel *kernel;
  kernel_facts *facts;
} analysis;

bool run_dominates(const smem_kernel *kernel, smem_id above, smem_id below) {
  while (below != SMEM_NONE && below > above) below = kernel->blocks[below].dominator;
  return below == above;
}

bool run_is_match(const smem_inst *inst) {
  return inst->op == SMEM_OP_UNKNOWN && inst->operand_count == 2 && inst->name &&
         strstr(inst->name, "'match.any");
}

bool run_leaves_loop(const smem_kernel *kernel, smem_id block) {
  const smem_block *from = &kernel->blocks[block];
  for (unsigned i = 0; from->loop != SMEM_NONE && i < run_successor_count(from); i++)
    if (!run_loop_holds(kernel, from->loop, from->successors[i])) return true;
  return false;
}

static void find_doomed(analysis *a) {
  for (smem_id b = a->kernel->block_count; b-- > 0;) {
    const smem_block *block = &a->kernel->blocks[b];
    bool doomed = block->exit != SMEM_EXIT_RETURN;
    for (unsigned i = 0; i < run_successor_count(block); i++)
      doomed &= block->successors[i] > b && a->facts->blocks[block->successors[i]].doomed;
    a->facts->blocks[b].doomed = doomed;
  }
}

// The reversed graph in post-order. The node after the last block is the exit.
typedef struct {
  smem_id *nodes, *stack;
  uint32_t *number, *next_edge;
  bool *seen, *exits;
  uint32_t count;
} post_order;

static void visit_backwards(const analysis *a, post_order *order, smem_id root) {
  size_t depth = 0;
  order->stack[depth++] = root;
  order->seen[root] = order->exits[root] = true;
  while (depth) {
    const smem_id b = order->stack[depth - 1];
    const smem_block *block = &a->kernel->blocks[b];
    if (order->next_edge[b] == block->predecessor_count) {
      order->number[b] = order->count;
      order->nodes[order->count++] = b;
      depth--;
      continue;
    }
    const smem_id before = block->predecessors[order->next_edge[b]++];
    if (order->seen[before]) continue;
    order->seen[before] = true;
    order->stack[depth++] = before;
  }
}

static smem_id meet(const post_order *order, const smem_id *join, smem_id x, smem_id y) {
  if (x == SMEM_NONE) return y;
  while (x != y) {
    if (order->number[x] < order->number[y])
      x = join[x];
    else
      y = join[y];
  }
  return x;
}

static void find_joins(analysis *a) {
  const smem_id exit = a->kernel->block_count;
  post_order order = {.nodes = SMEM_NEW(a->arena, smem_id, exit),
                      .stack = SMEM_NEW(a->arena, smem_id, exit),
                      .number = SMEM_NEW(a->arena, uint32_t, exit + 1),
                      .next_edge = SMEM_NEW(a->arena, uint32_t, exit),
                      .seen = SMEM_NEW(a->arena, bool, exit),
                      .exits = SMEM_NEW(a->arena, bool, exit)};
  for (smem_id b = 0; b < exit; b++)
    if (a->kernel->blocks[b].exit == SMEM_EXIT_RETURN) visit_backwards(a, &order, b);
  for (smem_id b = exit; b-- > 0;) // an endless loop counts as leaving from its last block
    if (!order.seen[b] && !a->facts->blocks[b].doomed) visit_backwards(a, &order, b);
  order.number[exit] = order.count;

  smem_id *join = SMEM_NEW(a->arena, smem_id, exit);
  for (smem_id b = 0; b < exit; b++) join[b] = SMEM_NONE;
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = order.count; i-- > 0;) {
      const smem_id b = order.nodes[i];
      const smem_block *block = &a->kernel->blocks[b];
      smem_id found = order.exits[b] ? exit : SMEM_NONE;
      for (unsigned s = 0; s < run_successor_count(block); s++)
        if (join[block->successors[s]] != SMEM_NONE)
          found = meet(&order, join, found, block->successors[s]);
      changed |= found != join[b];
      join[b] = found;
    }
  }
  for (smem_id b = 0; b < exit; b++)
    a->facts->blocks[b].join = join[b] == exit ? SMEM_NONE : join[b];
}

static void find_controllers(analysis *a) {
  block_facts *blocks = a->facts->blocks;
  for (smem_id b = 0; b < a->kernel->block_count; b++) {
    const smem_block *block = &a->kernel->blocks[b];
    for (unsigned s = 0; block->exit == SMEM_EXIT_BRANCH && s < 2; s++) {
      smem_id below = block->successors[s];
      for (; below != SMEM_NONE && below != blocks[b].join && !blocks[below].doomed;
           below = blocks[below].join)
        SMEM_PUSH(a->arena, blocks[below].controllers, b);
    }
  }
}

static memory_set operand_set(const kernel_facts *facts, const smem_inst *inst, unsigned operand) {
  const memory_set set = facts->points_to[inst->operands[operand]];
  if (operand == 0 && ((inst->flags & SMEM_SHARED_SPACE) || inst->op == SMEM_OP_ASYNC_COPY))
    return set & SHARED_MEMORY ? set & SHARED_MEMORY : SHARED_MEMORY;
  return set ? set : ~(memory_set)0;
}

memory_set run_reads(const kernel_facts *facts, smem_id id) {
  const smem_inst *inst = &facts->kernel->insts[id];
  switch (inst->op) {
  case SMEM_OP_LOAD:
  case SMEM_OP_ATOMIC:
  case SMEM_OP_BULK_READ:
  case SMEM_OP_OPERAND_READ:
  case SMEM_OP_READ_ROWS: return operand_set(facts, inst, 0);
  case SMEM_OP_COPY: return operand_set(facts, inst, 1);
  case SMEM_OP_ASYNC_COPY: return GLOBAL_MEMORY;
  default: return 0;
  }
}

memory_set run_writes(const kernel_facts *facts, smem_id id) {
  const smem_inst *inst = &facts->kernel->insts[id];
  switch (inst->op) {
  case SMEM_OP_STORE:
  case SMEM_OP_ATOMIC:
  case SMEM_OP_COPY:
  case SMEM_OP_FILL:
  case SMEM_OP_WRITE_ROWS:
  case SMEM_OP_BULK_WRITE:
  case SMEM_OP_ASYNC_COPY: return operand_set(facts, inst, 0);
  default: return 0;
  }
}

static memory_set one_of(memory_set kind, uint64_t index) {
  const unsigned choices = (unsigned)__builtin_popcountll(kind);
  return UINT64_C(1) << ((unsigned)__builtin_ctzll(kind) + index % choices);
}

// Arguments that a launch may take from one buffer have a bit in common.
static memory_set buffers_of(const smem_kernel *kernel, smem_id param) {
  memory_set set = one_of(GLOBAL_MEMORY, param);
  for (smem_id other = 0; other < kernel->param_count; other++)
    if (smem_params_may_share_buffer(kernel, param, other)) set |= one_of(GLOBAL_MEMORY, other);
  return set;
}

// `stored` is where the addresses that the kernel puts in memory may point.
static memory_set origins(const kernel_facts *facts, smem_id id, memory_set stored) {
  const smem_kernel *kernel = facts->kernel;
  const smem_inst *inst = &kernel->insts[id];
  memory_set set = 0;
  switch (inst->op) {
  case SMEM_OP_OBJECT:
    return one_of(SHARED_MEMORY, kernel->objects[inst->imm].dynamic ? 0 : inst->imm + 1);
  case SMEM_OP_LOCAL: return one_of(LOCAL_MEMORY, id);
  case SMEM_OP_GLOBAL: return one_of(GLOBAL_MEMORY, kernel->param_count + inst->imm);
  case SMEM_OP_PARAM:
    return kernel->params[inst->imm].is_pointer ? buffers_of(kernel, (smem_id)inst->imm) : 0;
  case SMEM_OP_LOAD:
  case SMEM_OP_ATOMIC:
    if (inst->bits < 32 || (inst->flags & SMEM_FLOATING)) return 0;
    return stored | (inst->flags & SMEM_POINTER ? GLOBAL_MEMORY : 0);
  case SMEM_OP_OFFSET:
  case SMEM_OP_IN_BLOCK:
  case SMEM_OP_CLAIM: return facts->points_to[inst->operands[0]];
  default:
    if (inst->bits < 32) return 0;
    for (uint32_t i = 0; i < inst->operand_count; i++) set |= facts->points_to[inst->operands[i]];
    return set;
  }
}

static void find_pointees(analysis *a) {
  memory_set *sets = a->facts->points_to, stored = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < a->kernel->inst_count; id++) {
      const smem_inst *inst = &a->kernel->insts[id];
      const memory_set set = sets[id] | origins(a->facts, id, stored);
      const bool stores = inst->op == SMEM_OP_STORE || inst->op == SMEM_OP_ATOMIC;
      const memory_set escapes = stores ? sets[inst->operands[1]] : 0;
      changed |= set != sets[id] || (escapes & ~stored);
      sets[id] = set;
      stored |= escapes;
    }
  }
}

static uint8_t effects_of(const kernel_facts *facts, smem_id id) {
  const smem_op op = facts->kernel->insts[id].op;
  if (smem_op_is(op, SMEM_KIND_SYNC | SMEM_KIND_MBARRIER | SMEM_KIND_UNMODELLED) ||
      op == SMEM_OP_RELEASE)
    return EFFECT_ORDERS;
  if (smem_op_has(facts->kernel->insts[id].op, SMEM_HAS_MASK)) return EFFECT_EXCHANGES;
  const memory_set written = run_writes(facts, id);
  return (written & SHARED_MEMORY ? EFFECT_WRITES_SHARED : 0) |
         (written & LOCAL_MEMORY ? EFFECT_WRITES_LOCAL : 0);
}

static void find_effects(analysis *a) {
  block_facts *blocks = a->facts->blocks;
  uint8_t *own = SMEM_NEW(a->arena, uint8_t, a->kernel->block_count);
  for (smem_id id = 0; id < a->kernel->inst_count; id++)
    own[a->facts->block_of[id]] |= effects_of(a->facts, id);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id b = a->kernel->block_count; b-- > 0;)
      for (size_t i = 0; i < blocks[b].controllers.count; i++) {
        block_facts *above = &blocks[blocks[b].controllers.items[i]];
        changed |= ((own[b] | blocks[b].effects) & ~above->effects) != 0;
        above->effects |= own[b] | blocks[b].effects;
      }
  }
}

static bool value_varies(const kernel_facts *facts, const bool *varies, smem_id id) {
  const smem_inst *inst = &facts->kernel->insts[id];
  const smem_block *block = &facts->kernel->blocks[facts->block_of[id]];
  switch (inst->op) {
  case SMEM_OP_THREAD_IDX:
  case SMEM_OP_LANE:
  case SMEM_OP_ATOMIC:
  case SMEM_OP_ACTIVE_MASK:
  case SMEM_OP_MBARRIER_ARRIVE: return true;
  case SMEM_OP_BARRIER: return false;
  case SMEM_OP_PHI:
    for (uint32_t i = 0; i < block->predecessor_count; i++) {
      const smem_block *before = &facts->kernel->blocks[block->predecessors[i]];
      if (facts->blocks[block->predecessors[i]].varies ||
          (before->exit == SMEM_EXIT_BRANCH && varies[before->condition]))
        return true;
    }
    break;
  default: break;
  }
  bool any = (inst->op == SMEM_OP_UNKNOWN && !(inst->flags & SMEM_PURE)) ||
             (inst->op == SMEM_OP_LOAD && (run_reads(facts, id) & LOCAL_MEMORY));
  for (uint32_t i = 0; i < inst->operand_count; i++) any |= varies[inst->operands[i]];
  return any;
}

// This only chooses where to watch for divergence and where to suggest a barrier. No verdict
// rests on it.
static void find_varying(analysis *a) {
  bool *varies = a->facts->varies = SMEM_NEW(a->arena, bool, a->kernel->inst_count);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id b = 0; b < a->kernel->block_count; b++) {
      block_facts *block = &a->facts->blocks[b];
      for (size_t i = 0; i < block->controllers.count && !block->varies; i++) {
        const smem_id above = block->controllers.items[i];
        block->varies =
            a->facts->blocks[above].varies || varies[a->kernel->blocks[above].condition];
        changed |= block->varies;
      }
      for (smem_id id = a->kernel->blocks[b].first; id < a->kernel->blocks[b].end; id++)
        if (!varies[id] && value_varies(a->facts, varies, id)) varies[id] = changed = true;
    }
  }
}

// A test for equality, or a loop that waits, is how locks and flags are read. A comparison with a
// capacity is not.
static void mark_polls(analysis *a, smem_id id, bool waits, unsigned depth) {
  const smem_inst *inst = &a->kernel->insts[id];
  if (inst->op == SMEM_OP_ATOMIC || inst->op == SMEM_OP_LOAD) {
    a->facts->polls[id] |= inst->op == SMEM_OP_ATOMIC ? waits : inst->flags & SMEM_ATOMIC_ACCESS;
    return;
  }
  waits |= inst->op == SMEM_OP_EQ || inst->op == SMEM_OP_NE;
  for (uint32_t i = 0; depth && i < inst->operand_count && i < 3; i++)
    mark_polls(a, inst->operands[i], waits, depth - 1);
}

const kernel_facts *run_analyse(smem_arena *arena, const smem_kernel *kernel) {
  enum { POLL_DEPTH = 4 };
  kernel_facts *facts = SMEM_NEW(arena, kernel_facts, 1);
  *facts = (kernel_facts){.kernel = kernel,
                          .blocks = SMEM_NEW(arena, block_facts, kernel->block_count),
                          .block_of = SMEM_NEW(arena, smem_id, kernel->inst_count),
                          .points_to = SMEM_NEW(arena, memory_set, kernel->inst_count),
                          .polls = SMEM_NEW(arena, bool, kernel->inst_count)};
  analysis a = {arena, kernel, facts};
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++) {
    facts->has_engines |= smem_op_orders(inst->op) == SMEM_ORDERS_QUEUE;
    facts->guesses_boxes |= (inst->flags & SMEM_GUESSED) != 0;
    facts->has_relaxed |= inst->flags & SMEM_RELAXED && !kernel->has_fences;
  }
  for (smem_id b = 0; b < kernel->block_count; b++) {
    const smem_block *block = &kernel->blocks[b];
    for (smem_id id = block->first; id < block->end; id++) facts->block_of[id] = b;
    if (block->exit == SMEM_EXIT_BRANCH)
      mark_polls(&a, block->condition, run_leaves_loop(kernel, b), POLL_DEPTH);
  }
  find_doomed(&a);
  find_joins(&a);
  find_controllers(&a);
  find_pointees(&a);
  find_effects(&a);
  find_varying(&a);
  run_find_uses(arena, facts);
  return facts;
}
