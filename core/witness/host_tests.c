#include "witness/host_tests.h"

#include "launch/enumerations.h"

static bool is_flag(const smem_inst *node, bool value) {
  return node->op == SMEM_OP_CONST && node->imm == value;
}

// Operands come before their users, so one pass downwards reaches all parts.
static host_tests split_condition(smem_arena *arena, const smem_launch *launch) {
  const smem_inst *nodes = launch->code.insts;
  bool *asked = SMEM_NEW(arena, bool, 2 * (size_t)launch->code.count);
  asked[2 * (size_t)launch->condition + 1] = true;
  host_tests tests = {0};
  for (size_t at = 2 * (size_t)launch->code.count; at-- > 0;) {
    if (!asked[at]) continue;
    const bool holds = at % 2;
    const smem_inst *node = &nodes[at / 2];
    const smem_id *parts = node->operands;
    if (node->op == (holds ? SMEM_OP_AND : SMEM_OP_OR)) {
      asked[2 * parts[0] + holds] = asked[2 * parts[1] + holds] = true;
    } else if (node->op == SMEM_OP_XOR && is_flag(&nodes[parts[1]], true)) {
      asked[2 * parts[0] + !holds] = true;
    } else if (node->op == SMEM_OP_SELECT && is_flag(&nodes[parts[2]], !holds)) {
      asked[2 * parts[0] + 1] = asked[2 * parts[1] + holds] = true;
    } else if (node->op == SMEM_OP_SELECT && is_flag(&nodes[parts[1]], !holds)) {
      asked[2 * (size_t)parts[0]] = asked[2 * parts[2] + holds] = true;
    } else if (!is_flag(node, holds)) {
      SMEM_PUSH(arena, tests, (host_test){(smem_id)(at / 2), holds});
    }
  }
  return tests;
}

static smem_id leader_of(smem_id *leaders, smem_id id) {
  while (leaders[id] != id) id = leaders[id] = leaders[leaders[id]];
  return id;
}

// For each node, whether it depends on a free value that has no enumerators.
static const bool *find_numeric(smem_arena *arena, const smem_expression *code) {
  bool *numeric = SMEM_NEW(arena, bool, code->count);
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *node = &code->insts[id];
    numeric[id] = smem_op_is(node->op, SMEM_KIND_FREE) && !smem_enumerators_of(code, id).count;
    for (uint32_t i = 0; i < node->operand_count; i++) numeric[id] |= numeric[node->operands[i]];
  }
  return numeric;
}

host_tests witness_host_tests(smem_arena *arena, const smem_launch *launch, const bool *used) {
  const uint32_t count = launch->code.count;
  const smem_inst *nodes = launch->code.insts;
  host_tests tests = split_condition(arena, launch);
  bool *live = SMEM_NEW(arena, bool, count), *bears = SMEM_NEW(arena, bool, count);
  smem_id *leaders = SMEM_NEW(arena, smem_id, count);
  for (smem_id id = 0; id < count; id++) leaders[id] = id;
  for (size_t i = 0; i < tests.count; i++) live[tests.items[i].node] = true;
  for (smem_id id = count; id-- > 0;)
    for (uint32_t i = 0; (live[id] || used[id]) && i < nodes[id].operand_count; i++) {
      const smem_id operand = nodes[id].operands[i];
      live[operand] = true;
      if (nodes[operand].op != SMEM_OP_CONST)
        leaders[leader_of(leaders, operand)] = leader_of(leaders, id);
    }
  for (smem_id id = 0; id < count; id++) bears[leader_of(leaders, id)] |= used[id];
  const bool *numeric = find_numeric(arena, &launch->code);
  size_t kept = 0;
  for (size_t i = 0; i < tests.count; i++)
    if (bears[leader_of(leaders, tests.items[i].node)] || !numeric[tests.items[i].node])
      tests.items[kept++] = tests.items[i];
  tests.count = kept;
  return tests;
}
