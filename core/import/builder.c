// Instructions are numbered as they arrive. Finishing moves the leaves to the front, drops what no
// effect or branch needs, and numbers the rest again.
#include "import/builder.h"

#include "import/wide_tiles.h"

#include <string.h>

static void *allocate(smem_builder *b, size_t count, size_t size) {
  void *memory = smem_alloc(b->arena, count, size);
  if (!memory) b->exhausted = true;
  return memory;
}

// The index of a new, zeroed element; 0, which always exists, once memory is exhausted.
#define APPEND(b, list)                                                                            \
  append(b, (void *)&(list).items, &(list).count, &(list).capacity, sizeof *(list).items)

static smem_id append(smem_builder *b, void *items_field, size_t *count, size_t *capacity,
                      size_t size) {
  void *items = NULL;
  memcpy((void *)&items, items_field, sizeof items);
  items = smem_grow(b->arena, items, *count, capacity, size);
  if (!items) {
    b->exhausted = true;
    return 0;
  }
  memcpy(items_field, (void *)&items, sizeof items);
  return (smem_id)(*count)++;
}

static const smem_id *copy_ids(smem_builder *b, uint32_t count, const smem_id *ids) {
  smem_id *copy = count ? allocate(b, count, sizeof *copy) : NULL;
  return copy ? memcpy(copy, ids, count * sizeof *copy) : NULL;
}

bool smem_build_begin(smem_builder *b, smem_arena *arena, const smem_place *place) {
  *b = (smem_builder){.arena = arena, .place = place, .when = SMEM_NONE, .outside = SMEM_NONE};
  APPEND(b, b->insts);
  APPEND(b, b->blocks);
  APPEND(b, b->loops);
  APPEND(b, b->globals);
  if (b->exhausted) return false;
  b->insts.count = b->blocks.count = b->loops.count = b->globals.count = 0;
  smem_build_block(b, SMEM_NONE, SMEM_NONE);
  return true;
}

smem_id smem_build_block(smem_builder *b, smem_id dominator, smem_id loop) {
  smem_id id = APPEND(b, b->blocks);
  b->blocks.items[id] = (smem_block){.first = (smem_id)b->insts.count,
                                     .exit = SMEM_EXIT_RETURN,
                                     .condition = SMEM_NONE,
                                     .successors = {SMEM_NONE, SMEM_NONE},
                                     .dominator = dominator,
                                     .loop = loop,
                                     .place = b->place};
  return id;
}

smem_id smem_build_follower(smem_builder *b, smem_id from, smem_id loop) {
  smem_id block = smem_build_block(b, from, loop);
  smem_build_predecessors(b, block, 1, &from);
  return block;
}

smem_id smem_build_if(smem_builder *b, smem_id condition) {
  smem_id before = smem_open_block(b);
  smem_id inside = smem_build_follower(b, before, b->blocks.items[before].loop);
  smem_build_branch(b, before, condition, inside, SMEM_NONE);
  return before;
}

void smem_build_end_if(smem_builder *b, smem_id before) {
  smem_id inside = smem_open_block(b);
  smem_id after = smem_build_block(b, before, b->blocks.items[before].loop);
  b->blocks.items[before].successors[1] = after;
  smem_build_jump(b, inside, after);
  smem_build_predecessors(b, after, 2, (smem_id[]){before, inside});
}

smem_id smem_build_loop(smem_builder *b) {
  smem_id id = APPEND(b, b->loops);
  smem_id header = (smem_id)b->blocks.count - 1;
  b->loops.items[id] = (smem_loop){.header = header,
                                   .end = header + 1,
                                   .latch = header,
                                   .parent = b->blocks.items[header].loop,
                                   .place = b->place};
  b->blocks.items[header].loop = id;
  return id;
}

void smem_build_jump(smem_builder *b, smem_id from, smem_id to) {
  b->blocks.items[from].exit = SMEM_EXIT_JUMP;
  b->blocks.items[from].successors[0] = to;
}

void smem_build_branch(smem_builder *b, smem_id from, smem_id condition, smem_id yes, smem_id no) {
  smem_block *block = &b->blocks.items[from];
  block->exit = SMEM_EXIT_BRANCH;
  block->condition = condition;
  block->successors[0] = yes;
  block->successors[1] = no;
}

void smem_build_predecessors(smem_builder *b, smem_id block, uint32_t count,
                             const smem_id *blocks) {
  b->blocks.items[block].predecessors = copy_ids(b, count, blocks);
  b->blocks.items[block].predecessor_count = count;
}

static bool is_shared_leaf(const smem_builder *b, const smem_inst *inst) {
  switch (inst->op) {
  case SMEM_OP_CONST:
  case SMEM_OP_PARAM:
  case SMEM_OP_THREAD_IDX:
  case SMEM_OP_BLOCK_DIM:
  case SMEM_OP_BLOCK_IDX:
  case SMEM_OP_GRID_DIM:
  case SMEM_OP_LANE:
  case SMEM_OP_DYNAMIC_BYTES:
  case SMEM_OP_OBJECT:
  case SMEM_OP_GLOBAL: return true;
  case SMEM_OP_TO_GENERIC: return b->insts.items[inst->operands[0]].op == SMEM_OP_OBJECT;
  default: return false;
  }
}

bool smem_lives_in_entry(const smem_builder *b, smem_id inst) {
  return b->insts.items[inst].op == SMEM_OP_LOCAL || is_shared_leaf(b, &b->insts.items[inst]);
}

static uint64_t leaf_key(const smem_inst *inst) {
  return inst->operand_count ? inst->operands[0] : inst->imm;
}

static smem_id *leaf_slot(const smem_builder *b, const smem_inst *inst) {
  uint64_t hash = (leaf_key(inst) + ((uint64_t)inst->op << 40) + ((uint64_t)inst->bits << 48)) *
                  0x9e3779b97f4a7c15U;
  for (size_t at = (size_t)((hash >> 32) ^ (hash >> 49));; at++) {
    smem_id *slot = &b->leaves[at & (b->leaf_capacity - 1)];
    if (*slot == SMEM_NONE) return slot;
    const smem_inst *other = &b->insts.items[*slot];
    if (other->op == inst->op && other->bits == inst->bits && other->flags == inst->flags &&
        leaf_key(other) == leaf_key(inst))
      return slot;
  }
}

static bool make_room_for_leaf(smem_builder *b) {
  if (2 * b->leaf_count < b->leaf_capacity) return true;
  const smem_id *old = b->leaves;
  size_t old_capacity = b->leaf_capacity;
  size_t capacity = old_capacity ? 2 * old_capacity : 128;
  smem_id *larger = allocate(b, capacity, sizeof *larger);
  if (!larger) return false;
  b->leaves = memset(larger, 0xff, capacity * sizeof *larger);
  b->leaf_capacity = capacity;
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i] != SMEM_NONE) *leaf_slot(b, &b->insts.items[old[i]]) = old[i];
  return true;
}

smem_id smem_build(smem_builder *b, smem_op op, smem_scalar type, uint64_t imm, uint32_t count,
                   const smem_id *operands) {
  smem_inst inst = {.op = op,
                    .bits = type.bits,
                    .flags = type.flags,
                    .operand_count = count,
                    .operands = operands,
                    .when = SMEM_NONE,
                    .imm = imm,
                    .place = b->place};
  smem_id *slot = NULL;
  if (is_shared_leaf(b, &inst) && make_room_for_leaf(b)) {
    slot = leaf_slot(b, &inst);
    if (*slot != SMEM_NONE) return *slot;
  }
  inst.operands = copy_ids(b, count, operands);
  smem_id id = b->exhausted ? 0 : APPEND(b, b->insts);
  if (b->exhausted) return 0;
  b->insts.items[id] = inst;
  if (slot) {
    *slot = id;
    b->leaf_count++;
  }
  return id;
}

void smem_build_operands(smem_builder *b, smem_id inst, uint32_t count, const smem_id *operands) {
  const smem_id *copy = copy_ids(b, count, operands);
  if (b->exhausted) return;
  b->insts.items[inst].operands = copy;
  b->insts.items[inst].operand_count = count;
}

smem_id smem_build_access(smem_builder *b, smem_op op, smem_scalar type, uint64_t imm,
                          uint32_t count, const smem_id *operands) {
  type.flags &= ~SMEM_SHARED_SPACE;
  if (smem_built_shared(b, operands[0])) type.flags |= SMEM_SHARED_SPACE;
  smem_id id = smem_build(b, op, type, imm, count, operands);
  b->insts.items[id].when = b->when;
  return id;
}

void smem_build_alignment(smem_builder *b, smem_id access, unsigned operand, uint64_t promised,
                          uint64_t bytes) {
  enum { WIDEST_ACCESS = 16 };
  uint8_t width = WIDEST_ACCESS;
  while (width > promised || width > bytes) width /= 2;
  b->insts.items[access].alignment[operand] = width;
}

smem_id smem_build_global(smem_builder *b, smem_global global) {
  smem_id index = APPEND(b, b->globals);
  b->globals.items[index] = global;
  return smem_build(b, SMEM_OP_GLOBAL, (smem_scalar){64, SMEM_POINTER}, index, 0, NULL);
}

// One byte stands for all of it, since it matters only that the thread makes an access.
void smem_build_outside(smem_builder *b, bool writes) {
  if (b->outside == SMEM_NONE)
    b->outside = smem_build_global(b, (smem_global){"memory outside the kernel", 1, NULL, true, 0});
  smem_id operands[] = {b->outside, smem_build_constant(b, 8, 0)};
  smem_build_access(b, writes ? SMEM_OP_STORE : SMEM_OP_LOAD, smem_integer(writes ? 0 : 8), 1,
                    1 + writes, operands);
}

smem_id smem_build_unknown(smem_builder *b, const char *name, smem_scalar type, uint32_t count,
                           const smem_id *operands) {
  smem_id id = smem_build(b, SMEM_OP_UNKNOWN, type, 0, count, operands);
  b->insts.items[id].name = name;
  return id;
}

smem_id smem_build_function(smem_builder *b, smem_function which, const char *name, unsigned bits,
                            uint32_t count, const smem_id *operands) {
  smem_id id =
      smem_build_unknown(b, name, (smem_scalar){(uint8_t)bits, SMEM_PURE}, count, operands);
  if (!b->exhausted) b->insts.items[id].imm = which;
  return id;
}

smem_id smem_build_unmodelled(smem_builder *b, const char *name, uint32_t count,
                              const smem_id *operands) {
  smem_id id = smem_build(b, SMEM_OP_UNMODELLED, smem_integer(0), 0, count, operands);
  b->insts.items[id].name = name;
  return id;
}

const char *smem_build_name(smem_builder *b, const char *prefix, const char *text, size_t length,
                            const char *suffix) {
  size_t before = strlen(prefix), after = strlen(suffix);
  char *name = allocate(b, before + length + after + 1, 1);
  if (!name) return "";
  memcpy(name, prefix, before + 1);
  if (length) memcpy(name + before, text, length);
  memcpy(name + before + length, suffix, after + 1);
  return name;
}

static bool is_needed_itself(const smem_inst *inst) {
  return smem_op_has_effect(inst->op) && inst->op != SMEM_OP_ACTIVE_MASK;
}

typedef struct {
  bool *needed;
  smem_id *pending;
  size_t pending_count;
} liveness;

static void need(liveness *live, smem_id inst) {
  if (inst == SMEM_NONE || live->needed[inst]) return;
  live->needed[inst] = true;
  live->pending[live->pending_count++] = inst;
}

static const bool *find_needed(smem_builder *b) {
  liveness live = {.needed = allocate(b, b->insts.count, sizeof(bool)),
                   .pending = allocate(b, b->insts.count, sizeof(smem_id))};
  if (b->exhausted) return NULL;
  for (smem_id i = 0; i < b->insts.count; i++)
    if (is_needed_itself(&b->insts.items[i])) need(&live, i);
  for (size_t i = 0; i < b->blocks.count; i++) need(&live, b->blocks.items[i].condition);
  while (live.pending_count) {
    const smem_inst *inst = &b->insts.items[live.pending[--live.pending_count]];
    need(&live, inst->when);
    for (uint32_t i = 0; i < inst->operand_count; i++) need(&live, inst->operands[i]);
  }
  return live.needed;
}

// Lists the needed instructions in their final order, and gives the blocks their ranges.
static uint32_t put_in_order(smem_builder *b, const bool *needed, smem_id *order) {
  uint32_t count = 0;
  for (smem_id i = 0; i < b->insts.count; i++)
    if (needed[i] && smem_lives_in_entry(b, i)) order[count++] = i;
  for (size_t k = 0; k < b->blocks.count; k++) {
    smem_block *block = &b->blocks.items[k];
    size_t end = k + 1 < b->blocks.count ? block[1].first : b->insts.count;
    smem_id first = k ? count : 0;
    for (smem_id i = block->first; i < end; i++)
      if (needed[i] && !smem_lives_in_entry(b, i)) order[count++] = i;
    block->first = first;
    block->end = count;
  }
  return count;
}

static bool may_end_thread(const smem_kernel *kernel, const smem_block *block) {
  for (smem_id id = block->first; id < block->end; id++)
    if (smem_may_do_anything(&kernel->insts[id])) return true;
  return false;
}

// No analysis looks at a path that must end in a trap or an assumption. But a thread need not get
// there if it first runs code that is not modelled, so such a path ends in a return instead.
static void reopen_doomed_paths(smem_builder *b, const smem_kernel *kernel) {
  bool *doomed = allocate(b, b->blocks.count, sizeof *doomed);
  bool *left = allocate(b, b->blocks.count, sizeof *left);
  if (b->exhausted) return;
  for (smem_id id = kernel->block_count; id-- > 0;) {
    const smem_block *block = &kernel->blocks[id];
    doomed[id] = block->exit != SMEM_EXIT_RETURN;
    for (int i = 0; i < 2 && block->successors[i] != SMEM_NONE; i++)
      doomed[id] &= block->successors[i] > id && doomed[block->successors[i]];
  }
  for (smem_id id = 0; id < kernel->block_count; id++) {
    smem_block *block = &b->blocks.items[id];
    if (!doomed[id] || !(left[id] || may_end_thread(kernel, block))) continue;
    if (block->successors[0] == SMEM_NONE) block->exit = SMEM_EXIT_RETURN;
    for (int i = 0; i < 2 && block->successors[i] != SMEM_NONE; i++)
      left[block->successors[i]] = true;
  }
}

const smem_id *smem_build_finish(smem_builder *b, smem_kernel *kernel) {
  const bool *needed = b->exhausted ? NULL : find_needed(b);
  smem_id *order = allocate(b, b->insts.count, sizeof *order);
  smem_id *number = allocate(b, b->insts.count, sizeof *number);
  if (needed) smem_check_lone_parts(b, needed);
  if (!needed || b->exhausted) return NULL;
  uint32_t count = put_in_order(b, needed, order);
  smem_inst *insts = allocate(b, count, sizeof *insts);
  if (!insts) return NULL;
  for (smem_id i = 0; i < count; i++) number[order[i]] = i;
  for (smem_id i = 0; i < count; i++) {
    smem_inst *inst = &insts[i];
    *inst = b->insts.items[order[i]];
    smem_id *operands = (smem_id *)inst->operands; // the builder's own copy
    for (uint32_t k = 0; k < inst->operand_count; k++) operands[k] = number[operands[k]];
    if (inst->when != SMEM_NONE) inst->when = number[inst->when];
  }
  for (smem_id k = 0; k < b->blocks.count; k++) {
    smem_block *block = &b->blocks.items[k];
    if (block->condition != SMEM_NONE) block->condition = number[block->condition];
    for (smem_id loop = block->loop; loop != SMEM_NONE; loop = b->loops.items[loop].parent)
      b->loops.items[loop].end = k + 1;
  }
  kernel->insts = insts;
  kernel->inst_count = count;
  kernel->blocks = b->blocks.items;
  kernel->block_count = (uint32_t)b->blocks.count;
  kernel->loops = b->loops.items;
  kernel->loop_count = (uint32_t)b->loops.count;
  kernel->globals = b->globals.items;
  kernel->global_count = (uint32_t)b->globals.count;
  kernel->lacks_return = b->lacks_return;
  kernel->has_fences = b->has_fences;
  reopen_doomed_paths(b, kernel);
  return b->exhausted ? NULL : order;
}
