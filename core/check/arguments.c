#include "check/arguments.h"

#include "check/attempt.h"
#include "check/doubts.h"
#include "ir/verify.h"
#include "run/program.h"

static bool needs_loaded_value(const slice *sliced) {
  const smem_kernel *kernel = sliced->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    if (kernel->insts[id].op != SMEM_OP_LOAD || !sliced->insts[id].matters) continue;
    const smem_id root = sliced->addresses->of[kernel->insts[id].operands[0]].root;
    if (root < SMEM_LOST &&
        (kernel->insts[root].op == SMEM_OP_PARAM || kernel->insts[root].op == SMEM_OP_GLOBAL))
      return true;
  }
  return false;
}

// An argument that is left out can be anything, also in a witness, so it must steer neither the
// proof nor a run. Of a pointer the host tells only which buffer it shares.
static void mark(smem_arena *arena, const smem_kernel *kernel, smem_param *params) {
  smem_verify_kernel(arena, kernel);
  const slice *sliced = slice_kernel(arena, kernel, SLICE_MASKS);
  const bool needs_buffers = needs_loaded_value(sliced);
  program *run = run_new_program(arena, run_analyse(arena, kernel));
  run_plan(run, &(program_goal){.races = true, .masks = true});
  for (uint32_t i = 0; i < kernel->param_count; i++)
    params[i].is_idle = !params[i].is_pointer || !needs_buffers;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_PARAM && (sliced->insts[id].matters || run->needed[id]) &&
        !params[kernel->insts[id].imm].is_pointer)
      params[kernel->insts[id].imm].is_idle = false;
}

void smem_mark_idle_params(const smem_kernel *kernel, smem_param *params) {
  smem_arena *const arena = kernel->refusal ? NULL : smem_arena_new();
  if (!arena) return;
  jmp_buf escape;
  smem_arena_guard(arena, &escape, RESULT_BYTES);
  if (!setjmp(escape)) mark(arena, kernel, params);
  smem_arena_free(arena);
}

bool smem_needs_launches(const smem_kernel *kernel) {
  if (kernel->object_count || kernel->declared_block[0]) return true;
  smem_arena *const arena = kernel->refusal ? NULL : smem_arena_new();
  if (!arena) return false;
  volatile bool has_doubts = false;
  jmp_buf escape;
  smem_arena_guard(arena, &escape, RESULT_BYTES);
  if (!setjmp(escape)) {
    smem_verify_kernel(arena, kernel);
    has_doubts = doubt_meetings(arena, kernel, true, SMEM_NEW(arena, uint32_t, kernel->inst_count));
  }
  smem_arena_free(arena);
  return has_doubts;
}
