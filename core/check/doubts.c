#include "check/doubts.h"

#include "run/facts.h"

uint32_t doubt_alignments(const smem_addresses *all, const uint8_t *doubtful, uint32_t *doubts) {
  uint32_t added = 0;
  for (smem_id id = 0; id < all->kernel->inst_count; id++)
    for (unsigned i = 0; i < 2; i++)
      if (doubtful[id] >> i & 1 && smem_may_touch_shared(all, &all->kernel->insts[id], i))
        doubts[id] |= added = 1U << SMEM_TAG_MISALIGNED;
  return added;
}

// For each block: a thread that enters it may yet wait for another.
static bool *find_waits_ahead(smem_arena *arena, const kernel_facts *facts) {
  const smem_kernel *kernel = facts->kernel;
  bool *waits = SMEM_NEW(arena, bool, kernel->block_count);
  for (smem_id id = 0; id < kernel->inst_count; id++)
    waits[facts->block_of[id]] |= smem_op_has(kernel->insts[id].op, SMEM_WAITS);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id b = kernel->block_count; b-- > 0;)
      for (unsigned i = 0; i < run_successor_count(&kernel->blocks[b]) && !waits[b]; i++)
        if (waits[kernel->blocks[b].successors[i]]) waits[b] = changed = true;
  }
  return waits;
}

// For each block: a lane may pass it by, and then wait elsewhere instead of returning.
static bool *find_forsaken_blocks(smem_arena *arena, const kernel_facts *facts) {
  const smem_kernel *kernel = facts->kernel;
  const bool *waits = find_waits_ahead(arena, facts);
  bool *forsaken = SMEM_NEW(arena, bool, kernel->block_count);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id b = 0; b < kernel->block_count; b++) {
      const id_list *controllers = &facts->blocks[b].controllers;
      for (size_t i = 0; i < controllers->count && !forsaken[b]; i++) {
        const smem_block *above = &kernel->blocks[controllers->items[i]];
        if (forsaken[controllers->items[i]] ||
            (facts->varies[above->condition] && waits[above->successors[0]] &&
             waits[above->successors[1]]))
          forsaken[b] = changed = true;
      }
    }
  }
  return forsaken;
}

uint32_t doubt_meetings(smem_arena *arena, const smem_kernel *kernel, bool barriers,
                        uint32_t *doubts) {
  const kernel_facts *facts = NULL;
  const bool *forsaken = NULL;
  uint32_t added = 0;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    const bool has_mask = smem_op_has(inst->op, SMEM_HAS_MASK);
    if (!has_mask && !(barriers && inst->op == SMEM_OP_BARRIER)) continue;
    if (!facts) {
      facts = run_analyse(arena, kernel);
      forsaken = find_forsaken_blocks(arena, facts);
    }
    const smem_id block = facts->block_of[id];
    const smem_inst *mask = has_mask ? &kernel->insts[inst->operands[0]] : NULL;
    if (mask && (forsaken[block] || mask->op != SMEM_OP_CONST || mask->imm != UINT32_MAX))
      doubts[id] |= 1U << SMEM_TAG_MASK;
    if (barriers && smem_op_is(inst->op, SMEM_KIND_SYNC) &&
        (mask ? forsaken[block] : facts->blocks[block].varies))
      doubts[id] |= 1U << SMEM_TAG_DIVERGENCE;
    added |= doubts[id];
  }
  return added;
}
