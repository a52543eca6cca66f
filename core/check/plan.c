#include "check/plan.h"

#include "check/check_code.h"
#include "check/entry.h"
#include "ir/generated.h"

#include <string.h>

const char *describe_check(smem_arena *arena, const smem_kernel *kernel,
                           const smem_runtime_check *check) {
  static const char *const LIBRARY[] = {
      [SMEM_CHECK_BOUNDS] = "an index into a chunk, slice or array",
      [SMEM_CHECK_MAP] = "the parameters of a chunk map",
      [SMEM_CHECK_SHAPE] = "the block shape that a chunk map needs",
      [SMEM_CHECK_ARENA] = "the room left in the arena",
      [SMEM_CHECK_RETYPE] = "the address and size of a slice that is viewed as another type"};
  const smem_inst *inst = &kernel->insts[check->inst];
  const char *name = check->named == SMEM_NONE ? NULL : kernel->objects[check->named].name;
  if (inst->op == SMEM_OP_CLAIM)
    return check->on_claim ? "a chunk that is taken from another" : "the stride of a claim";
  if (!check->of_condition) return smem_format(arena, "the index into '%s'", name);
  if (inst->op != SMEM_OP_CHECK) return inst->imm ? "a precondition" : "an assumption";
  SMEM_ASSERT(arena, inst->imm < sizeof LIBRARY / sizeof *LIBRARY);
  return name ? smem_format(arena, "%s of '%s'", LIBRARY[inst->imm], name) : LIBRARY[inst->imm];
}

// `known` is one more than the number of the check on the same operand, or 0.
static void add_check(smem_arena *arena, smem_runtime_check check, size_t *known,
                      smem_result *result) {
  if (!*known) {
    SMEM_PUSH(arena, result->checks, check);
    *known = result->checks.count;
  }
  smem_runtime_check *merged = &result->checks.items[*known - 1];
  merged->of_condition |= check.of_condition;
  merged->in_object |= check.in_object;
  merged->on_claim |= check.on_claim;
}

bool is_made_by_all_compilers(const smem_inst *inst) {
  return inst->op == SMEM_OP_CHECK &&
         (inst->imm == SMEM_CHECK_ARENA || inst->imm == SMEM_CHECK_MAP);
}

// As printf reads a string. No check can go there, and the call is unproven.
static bool is_read_by_unmodelled_call(const smem_kernel *kernel, smem_id id) {
  const smem_generated *generated = kernel->generated;
  if (!generated || kernel->insts[id].op != SMEM_OP_LOAD || generated->insts[id].assembly)
    return false;
  const smem_id statement = generated->insts[id].statement;
  for (; id < kernel->inst_count && generated->insts[id].statement == statement; id++)
    if (kernel->insts[id].op == SMEM_OP_UNMODELLED) return true;
  return false;
}

void merge_checks(const task *task, const smem_proofs *proofs, smem_result *result) {
  if (task->options->checks == SMEM_CHECKS_OFF) return;
  const bool may_add = task->options->checks == SMEM_CHECKS_ON;
  const smem_kernel *kernel = task->kernel;
  size_t *known = SMEM_NEW(task->arena, size_t, 2 * (size_t)kernel->inst_count);
  for (size_t i = 0; i < proofs->all.count; i++) {
    const outcome *o = &proofs->all.items[i].outcome;
    if (may_add)
      result->entry = i ? either_expression(task->arena, result->entry, o->entry) : o->entry;
    for (size_t j = 0; j < o->proof.plan.checks.count; j++) {
      smem_runtime_check check = o->proof.plan.checks.items[j];
      if (!may_add && !is_made_by_all_compilers(&kernel->insts[check.inst])) continue;
      if (is_read_by_unmodelled_call(kernel, check.inst)) continue;
      smem_id address = kernel->insts[check.inst].operands[check.operand];
      // Under another scenario a pointer with several origins may go elsewhere.
      if (proofs->all.count > 1 && task->slice->addresses->of[address].root >= SMEM_LOST)
        check.object = SMEM_NONE;
      add_check(task->arena, check, &known[2 * (size_t)check.inst + check.operand], result);
    }
  }
  for (size_t i = 0; i < result->checks.count; i++)
    result->checks.items[i].text = describe_check(task->arena, kernel, &result->checks.items[i]);
  if (result->checks.count) smem_write_checks(task->arena, task->slice->addresses, result);
}

size_t count_obstacles(const smem_result *result) {
  size_t count = 0;
  for (size_t i = 0; i < result->checks.count; i++)
    count += result->checks.items[i].obstacle != SMEM_OBSTACLE_NONE;
  return count;
}

void report_obstacles(smem_arena *arena, const smem_result *result, smem_findings *findings) {
  static const char CHOOSE[] =
      "choose the pointer with '?:', or bound the index with SMEM_REQUIRES";
  static const struct {
    const char *why, *cure;
  } WORDS[] = {
      [SMEM_OBSTACLE_OBJECT] = {"the pointer may be into several objects, and goes through memory",
                                CHOOSE},
      [SMEM_OBSTACLE_CLAIM] = {"its chunk cannot be followed through memory, or through arithmetic "
                               "with another chunk's address",
                               "choose the pointer with '?:', or index the array itself"},
      [SMEM_OBSTACLE_IN_STATEMENT] = {"the address is computed inside the statement that uses it",
                                      "compute the address first, and pass it as an operand"},
      [SMEM_OBSTACLE_CHOICES] = {"too many choices lead to the pointer",
                                 "choose an index instead, or bound it with SMEM_REQUIRES"}};
  for (size_t i = 0; i < result->checks.count; i++) {
    const smem_runtime_check *check = &result->checks.items[i];
    if (!check->obstacle) continue;
    smem_finding *finding = smem_add_finding(
        arena, findings, SMEM_TAG_UNPROVEN, check->place, SMEM_NONE,
        smem_format(arena, "cannot prove that %s is in bounds, nor check it at run time: %s",
                    check->text, WORDS[check->obstacle].why));
    smem_add_note(arena, finding, check->place, WORDS[check->obstacle].cure);
  }
}

// The two kernels share their objects, but neither their instructions nor, without -g, their
// places.
static bool is_alike(const smem_runtime_check *a, const smem_runtime_check *b) {
  return a->operand == b->operand && a->of_condition == b->of_condition &&
         a->in_object == b->in_object && a->on_claim == b->on_claim && a->obstacle == b->obstacle &&
         strcmp(a->text, b->text) == 0;
}

static size_t count_alike(const smem_result *result, const smem_runtime_check *check) {
  size_t count = 0;
  for (size_t i = 0; i < result->checks.count; i++)
    count += is_alike(&result->checks.items[i], check);
  return count;
}

void compare_plans(smem_arena *arena, const smem_result *counted, const smem_result *emitted) {
  if (!counted->entry.count != !emitted->entry.count)
    smem_fail(arena, "the verdict and the code differ in their check on entry");
  const smem_result *const both[] = {counted, emitted};
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < both[side]->checks.count; i++) {
      const smem_runtime_check *check = &both[side]->checks.items[i];
      size_t wanted = count_alike(counted, check), made = count_alike(emitted, check);
      // What the plugin defines, such as a narrow conversion, may then need no check.
      if (made > wanted || (made < wanted && !counted->needs_defining))
        smem_fail(arena,
                  smem_format(arena, "the verdict counts %zu checks of %s, and the code has %zu",
                              wanted, check->text, made));
    }
}
