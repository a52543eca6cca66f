#include "check/warp_rows.h"

#include "check/launch_shapes.h"

static bool is_thread_index(const smem_inst *inst, unsigned axis) {
  return inst->op == SMEM_OP_THREAD_IDX && inst->imm == axis;
}

// The constant that it multiplies threadIdx.y by; else 0.
static uint64_t row_length(const smem_inst *insts, smem_id id) {
  const smem_inst *inst = &insts[id];
  if ((inst->op != SMEM_OP_MUL && inst->op != SMEM_OP_SHL) ||
      !is_thread_index(&insts[inst->operands[0]], 1) ||
      insts[inst->operands[1]].op != SMEM_OP_CONST)
    return 0;
  const uint64_t by = insts[inst->operands[1]].imm;
  return inst->op == SMEM_OP_MUL ? by : UINT64_C(1) << by % 64;
}

// It computes 32 * threadIdx.y; or it has warp operations, and no rank with shorter rows.
static bool takes_rows_for_warps(const task *task) {
  const smem_inst *insts = task->kernel->insts;
  bool has_shorter = false;
  for (smem_id id = 0; id < task->kernel->inst_count; id++) {
    if (row_length(insts, id) == SMEM_WARP_SIZE) return true;
    for (int side = 0; side < 2 && insts[id].op == SMEM_OP_ADD; side++) {
      const uint64_t length = row_length(insts, insts[id].operands[side]);
      has_shorter |= length && length < SMEM_WARP_SIZE &&
                     is_thread_index(&insts[insts[id].operands[!side]], 0);
    }
  }
  return task->slice->has_warp_operations && !has_shorter;
}

bool find_warp_rows(const strategy *s, smem_condition *rows) {
  const task *task = s->task;
  const unsigned most = task->kernel->max_threads;
  const unsigned block[3] = {SMEM_WARP_SIZE, most / SMEM_WARP_SIZE, 1};
  *rows = with_block(s->runs.shapes, block);
  return !task->enforces && s->runs.launch && most && most % SMEM_WARP_SIZE == 0 &&
         task->slice->uses_axis[1] && smem_admits_block(&s->runs.shapes, block) &&
         !chooses_block(task->arena, s->runs.launch, &s->runs.shapes) && takes_rows_for_warps(task);
}

bool proves_in_warp_rows(const strategy *s, scenario informed, proof *result) {
  smem_condition tried[3] = {s->runs.shapes, s->runs.shapes};
  if (!find_warp_rows(s, &tried[2]) || tried[2].hi[1] == 1) return false;
  tried[0].hi[0] = tried[1].hi[0] = tried[1].lo[0] = SMEM_WARP_SIZE;
  for (size_t i = 0; i < sizeof tried / sizeof *tried; i++) {
    if (smem_same_condition(&tried[i], &informed.given)) continue;
    informed.given = tried[i];
    proof p;
    if (!proves_given(s->task, informed, &tried[i], &PLAIN, &p)) continue;
    *result = p;
    return true;
  }
  return false;
}
