#include "check/alternatives.h"

#include "ir/evaluate.h"

#include <string.h>

enum { MAX_VALUES = 6, MAX_DEPTH = 12 };

// With a count of 0 it may be anything.
typedef struct {
  unsigned count;
  uint64_t items[MAX_VALUES];
} value_set;

static bool add_value(value_set *set, uint64_t value) {
  for (unsigned i = 0; i < set->count; i++)
    if (set->items[i] == value) return true;
  if (set->count == MAX_VALUES) return false;
  set->items[set->count++] = value;
  return true;
}

static value_set values_of(const smem_inst *code, smem_id id, unsigned depth) {
  const smem_inst *node = &code[id];
  const bool chooses = node->op == SMEM_OP_SELECT;
  if (node->op == SMEM_OP_CONST) return (value_set){1, {node->imm}};
  if (node->bits == 1) return (value_set){2, {0, 1}};
  if (!depth || !(chooses || smem_op_is(node->op, SMEM_KINDS_INTEGER))) return (value_set){0};
  const value_set a = values_of(code, node->operands[chooses], depth - 1);
  const value_set b = node->operand_count > 1
                          ? values_of(code, node->operands[1 + chooses], depth - 1)
                          : (value_set){1, {0}};
  value_set all = {0};
  for (unsigned i = 0; i < a.count * b.count; i++) {
    const uint64_t x = a.items[i / b.count];
    uint64_t y = b.items[i % b.count];
    if (chooses ? !add_value(&all, x)
                : !smem_evaluate_integer(node->op, node->flags, node->bits,
                                         code[node->operands[0]].bits, x, y, &y))
      return (value_set){0};
    if (!add_value(&all, y)) return (value_set){0};
  }
  return all;
}

static smem_inst binary(smem_arena *arena, smem_op op, smem_id a, smem_id b) {
  smem_id *operands = SMEM_NEW(arena, smem_id, 2);
  operands[0] = a;
  operands[1] = b;
  return (smem_inst){
      .op = op, .bits = 1, .operand_count = 2, .operands = operands, .when = SMEM_NONE};
}

static smem_launch where_equal(smem_arena *arena, smem_launch launch, uint32_t argument,
                               uint64_t value) {
  const smem_id first = launch.code.count, node = launch.arguments[argument].value;
  smem_inst *code =
      memcpy(SMEM_NEW(arena, smem_inst, first + 3), launch.code.insts, first * sizeof *code);
  code[first] =
      (smem_inst){.op = SMEM_OP_CONST, .bits = code[node].bits, .when = SMEM_NONE, .imm = value};
  code[first + 1] = binary(arena, SMEM_OP_EQ, node, first);
  code[first + 2] = binary(arena, SMEM_OP_AND, launch.condition, first + 1);
  smem_argument *arguments = SMEM_NEW(arena, smem_argument, launch.argument_count);
  memcpy(arguments, launch.arguments, launch.argument_count * sizeof *arguments);
  arguments[argument].value = first;
  launch.code = (smem_expression){first + 3, code};
  launch.condition = first + 2;
  launch.arguments = arguments;
  return launch;
}

launch_list split_by_cluster(smem_arena *arena, const smem_launch *launch) {
  launch_list all = {0};
  for (uint32_t i = 0; i < launch->argument_count; i++) {
    if (launch->arguments[i].index != SMEM_CLUSTER_ARGUMENT) continue;
    const value_set values = values_of(launch->code.insts, launch->arguments[i].value, MAX_DEPTH);
    for (unsigned j = 0; j < values.count && values.count > 1; j++)
      SMEM_PUSH(arena, all, where_equal(arena, *launch, i, values.items[j]));
  }
  if (!all.count) SMEM_PUSH(arena, all, *launch);
  return all;
}
