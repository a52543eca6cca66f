#include "check/enumerated.h"

#include "launch/enumerations.h"

enum { MAX_VALUES = 8 };

// No check on entry sees the host's values, so this is for audit alone.
bool infer_enumerators(const task *task, scenario base, proof *result) {
  if (!base.launch || task->enforces) return false;
  unsigned count = 0;
  for (smem_id id = 0; id < base.launch->code.count && count < MAX_VALUES; id++)
    count += smem_enumerators_of(&base.launch->code, id).count > 0;
  base.is_guessed = true;
  base.enumerated = (UINT64_C(1) << count) - 1;
  proof best, p;
  if (!count || !tries(task, base, &PLAIN, &best)) return false;
  for (unsigned i = 0; i < count; i++) {
    base.enumerated = best.scenario.enumerated & ~(UINT64_C(1) << i);
    if (base.enumerated && tries(task, base, &GUESS, &p)) best = p;
  }
  *result = best;
  return true;
}

const char *describe_enumerated(smem_arena *arena, const scenario *s) {
  const smem_expression *code = &s->launch->code;
  const char *text = "";
  uint64_t left = s->enumerated;
  for (smem_id id = 0; left; id++) {
    SMEM_ASSERT(arena, id < code->count);
    if (!smem_enumerators_of(code, id).count) continue;
    const smem_inst *value = &code->insts[id];
    const bool is_named = left & 1;
    left >>= 1;
    if (!is_named) continue;
    const char *name = value->op == SMEM_OP_INPUT
                           ? smem_format(arena, "'%s' on the host", value->name)
                           : value->name;
    text = smem_format(arena, "%s%s is one of its enumerators%s", text, name, left ? " and " : "");
  }
  return text;
}
