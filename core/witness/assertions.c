#include "witness/assertions.h"

enum { FIRST_BLOCKS = 16 };

// A walk back to all that some instructions and blocks rest on. Blocks are numbered after the
// instructions.
typedef struct {
  const search_context *cx;
  bool *is_met;
  id_list waiting;
} walk;

static void meet_inst(walk *w, smem_id id) {
  if (id == SMEM_NONE || w->is_met[id]) return;
  w->is_met[id] = true;
  SMEM_PUSH(w->cx->arena, w->waiting, id);
}

static void meet_block(walk *w, smem_id b) { meet_inst(w, w->cx->kernel->inst_count + b); }

static void meet_exit(walk *w, smem_id b) {
  const smem_block *block = &w->cx->kernel->blocks[b];
  if (block->exit == SMEM_EXIT_BRANCH) meet_inst(w, block->condition);
  meet_block(w, b);
}

// A value that has been in shared or local memory may come from anywhere.
static bool leads_to_block_index(walk *w) {
  const smem_kernel *kernel = w->cx->kernel;
  const kernel_facts *facts = w->cx->facts;
  while (w->waiting.count) {
    const smem_id id = w->waiting.items[--w->waiting.count];
    if (id >= kernel->inst_count) {
      const id_list *controllers = &facts->blocks[id - kernel->inst_count].controllers;
      for (size_t i = 0; i < controllers->count; i++) meet_exit(w, controllers->items[i]);
      continue;
    }
    const smem_inst *inst = &kernel->insts[id];
    if (inst->op == SMEM_OP_BLOCK_IDX || (run_reads(facts, id) & (SHARED_MEMORY | LOCAL_MEMORY)))
      return true;
    for (uint32_t i = 0; i < inst->operand_count; i++) meet_inst(w, inst->operands[i]);
    const smem_block *block = &kernel->blocks[facts->block_of[id]];
    for (uint32_t i = 0; inst->op == SMEM_OP_PHI && i < block->predecessor_count; i++)
      meet_exit(w, block->predecessors[i]);
  }
  return false;
}

assertions witness_find_assertions(const search_context *cx) {
  const smem_kernel *kernel = cx->kernel;
  walk w = {cx, SMEM_NEW(cx->arena, bool, kernel->inst_count + kernel->block_count), {0}};
  assertions all = {0};
  bool has_accessed = false;
  for (smem_id b = 0; b < kernel->block_count; b++) {
    const smem_block *block = &kernel->blocks[b];
    const bool repeats = block->loop != SMEM_NONE;
    for (smem_id id = block->first; id < block->end; id++) {
      if (kernel->insts[id].op == SMEM_OP_ASSUME) {
        all.are_late |= has_accessed || repeats;
        meet_inst(&w, id);
        meet_block(&w, b);
      }
      has_accessed |= ((run_reads(cx->facts, id) | run_writes(cx->facts, id)) & SHARED_MEMORY) != 0;
    }
    for (unsigned i = 0; i < run_successor_count(block); i++)
      if (cx->facts->blocks[block->successors[i]].doomed) {
        all.are_late |= has_accessed || repeats;
        meet_exit(&w, b);
      }
  }
  all.differ_by_block = cx->space->reads_block_index && leads_to_block_index(&w);
  return all;
}

// The witness says nothing of the data that another block loads, so only the launch can be at
// fault.
static bool is_rejected_by(const search_context *cx, const sighting *seen, const uint64_t extent[3],
                           uint64_t number) {
  choice inputs = seen->inputs;
  inputs.rival.exists = false;
  for (int axis = 0; axis < 3; axis++) {
    inputs.block_index[axis] = (uint32_t)(number % extent[axis]);
    number /= extent[axis];
  }
  return !runner_recall(cx->runner, &inputs, cx->run_limit) &&
         !runner_obstacle(cx->runner).rests_on_data;
}

// The first blocks run, and the last. Without a launch, only those up to the witness's own exist
// for sure.
static bool is_rejected_by_other_block(const search_context *cx, const sighting *seen) {
  const run_setup setup = witness_setup_of(cx->space, &seen->inputs);
  uint64_t extent[3];
  for (int axis = 0; axis < 3; axis++)
    extent[axis] = cx->space->launch ? setup.grid[axis].bits : setup.block_index[axis].bits + 1;
  const uint64_t last = extent[0] * extent[1] * extent[2] - 1;
  for (uint64_t number = 0; number < last && number < FIRST_BLOCKS; number++)
    if (is_rejected_by(cx, seen, extent, number)) return true;
  return is_rejected_by(cx, seen, extent, last);
}

bool witness_passes_assertions(const search_context *cx, assertions all, const sighting *seen) {
  return (!all.are_late || runner_recall(cx->runner, &seen->inputs, cx->run_limit)) &&
         !(all.differ_by_block && is_rejected_by_other_block(cx, seen));
}
