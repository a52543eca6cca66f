// An address keeps its origin through arithmetic with values that have none, and through casts.
#include "check/origins.h"

#include "base/silence.h"
#include "trace/slice.h"

static const size_t MEMORY_LIMIT = (size_t)1 << 29;

static bool is_merge(const smem_inst *inst) {
  return inst->op == SMEM_OP_PHI || inst->op == SMEM_OP_SELECT;
}

static smem_id origin_of(const slice *f, const smem_id *origins, smem_id id) {
  const smem_inst *inst = &f->kernel->insts[id];
  if (inst->op == SMEM_OP_OBJECT) return id;
  if (!f->addresses->of[id].shared) return SMEM_NONE;
  if (is_merge(inst)) {
    for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
      if (origins[inst->operands[i]] == SMEM_ORIGIN_LOST) return SMEM_ORIGIN_LOST;
    return id;
  }
  smem_id first = inst->operand_count ? origins[inst->operands[0]] : SMEM_NONE;
  switch (inst->op) {
  case SMEM_OP_ADD:
  case SMEM_OP_AND:
  case SMEM_OP_OR:
  case SMEM_OP_XOR:
    if (first == SMEM_NONE) return origins[inst->operands[1]];
    return origins[inst->operands[1]] == SMEM_NONE ? first : SMEM_ORIGIN_LOST;
  case SMEM_OP_SUB: return origins[inst->operands[1]] == SMEM_NONE ? first : SMEM_ORIGIN_LOST;
  case SMEM_OP_ZEXT:
  case SMEM_OP_SEXT:
  case SMEM_OP_TRUNC: return first;
  case SMEM_OP_OFFSET:
  case SMEM_OP_TO_POINTER:
  case SMEM_OP_TO_GENERIC:
  case SMEM_OP_TO_SHARED:
  case SMEM_OP_CLAIM:
  case SMEM_OP_OWNED: return first == SMEM_NONE ? SMEM_ORIGIN_LOST : first;
  default: return SMEM_ORIGIN_LOST;
  }
}

// Only a phi's operand can come later than its use, and an origin changes again only to be lost.
static const smem_id *follow_all(smem_arena *arena, const smem_kernel *kernel) {
  const slice *f = slice_kernel(arena, kernel, false);
  smem_id *origins = SMEM_NEW(arena, smem_id, kernel->inst_count);
  for (smem_id id = 0; id < kernel->inst_count; id++) origins[id] = SMEM_NONE;
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) {
      smem_id origin = origin_of(f, origins, id);
      changed |= origin != origins[id];
      origins[id] = origin;
    }
  }
  return origins;
}

const smem_id *smem_trace_origins(smem_arena *arena, const smem_kernel *kernel) {
  const smem_id *volatile origins = NULL;
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, MEMORY_LIMIT);
  if (!setjmp(escape)) origins = follow_all(arena, kernel);
  smem_arena_guard(arena, outer, MEMORY_LIMIT);
  return origins;
}

bool smem_is_enforced(const smem_kernel *kernel, smem_id object) {
  bool enforced = kernel->objects[object].annotated;
  for (smem_id i = 0; i < kernel->object_count && kernel->objects[object].dynamic; i++)
    enforced |= kernel->objects[i].dynamic && kernel->objects[i].annotated;
  return enforced;
}

static void report(smem_arena *arena, const smem_runtime_check *check, const smem_options *options,
                   smem_result *result) {
  smem_finding *finding = smem_add_finding(
      arena, &result->findings, SMEM_TAG_UNPROVEN, check->place, SMEM_NONE,
      smem_format(arena,
                  "cannot prove that %s is in bounds, nor check it at run time: the pointer may "
                  "be into several objects, and goes through memory",
                  check->text));
  smem_add_note(arena, finding, check->place,
                "choose the pointer with '?:', or bound the index with SMEM_REQUIRES");
  finding->severity = SMEM_ERROR;
  finding->silenced = smem_is_silenced(options, finding);
  if (result->verdict == SMEM_VERDICT_FAULTY || result->verdict == SMEM_VERDICT_UNPROVEN) return;
  result->verdict = finding->silenced ? SMEM_VERDICT_SILENCED : SMEM_VERDICT_UNPROVEN;
  size_t kept = 0;
  for (size_t i = 0; i < result->findings.count; i++)
    if (result->findings.items[i].tag != SMEM_TAG_PROVED)
      result->findings.items[kept++] = result->findings.items[i];
  result->findings.count = kept;
}

static bool report_lost(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                        smem_result *result) {
  const smem_id *origins = NULL;
  bool any = false;
  for (size_t i = 0; i < result->checks.count; i++) {
    const smem_runtime_check *check = &result->checks.items[i];
    if (!check->in_object || check->object != SMEM_NONE) continue;
    if (!origins) origins = follow_all(arena, kernel);
    if (origins[kernel->insts[check->inst].operands[check->operand]] != SMEM_ORIGIN_LOST) continue;
    report(arena, check, options, result);
    any = true;
  }
  return any;
}

// If memory runs out here, the lowering pass still refuses the check that it cannot write.
bool smem_report_lost_origins(smem_arena *arena, const smem_kernel *kernel,
                              const smem_options *options, smem_result *result) {
  volatile bool any = false;
  jmp_buf escape;
  jmp_buf *const outer = smem_arena_guard(arena, &escape, MEMORY_LIMIT);
  if (!setjmp(escape)) any = report_lost(arena, kernel, options, result);
  smem_arena_guard(arena, outer, MEMORY_LIMIT);
  return any;
}
