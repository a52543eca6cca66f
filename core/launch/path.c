#include "launch/path.h"

enum { FACTS_CONSULTED = 64 };

const smem_host_path *smem_host_path_start(smem_host_values *values) {
  return SMEM_NEW(values->arena, smem_host_path, 1);
}

// `condition` with the side that `fact` equates with a constant replaced by it.
static smem_id given_equality(smem_host_values *values, smem_id condition, smem_id fact) {
  smem_host_value equality = smem_host_at(values, fact), test = smem_host_at(values, condition);
  if (equality.op != SMEM_OP_EQ || !smem_op_is(test.op, SMEM_KINDS_BINARY) ||
      smem_host_at(values, equality.operands[1]).op != SMEM_OP_CONST)
    return condition;
  for (int i = 0; i < 2; i++)
    if (test.operands[i] == equality.operands[0]) {
      test.operands[i] = equality.operands[1];
      return smem_host_operation(values, test);
    }
  return condition;
}

static const smem_host_path *extend(smem_host_values *values, const smem_host_path *path,
                                    smem_id fact) {
  smem_host_path *longer = SMEM_NEW(values->arena, smem_host_path, 1);
  *longer = (smem_host_path){path, fact, path->length + 1};
  return longer;
}

const smem_host_path *smem_host_path_assume(smem_host_values *values, const smem_host_path *path,
                                            smem_id condition) {
  if (!path || smem_host_is(values, condition, 0)) return NULL;
  if (smem_host_is(values, condition, 1)) return path;
  smem_id opposite = smem_host_not(values, condition);
  const smem_host_path *at = path;
  for (int i = 0; i < FACTS_CONSULTED && at->before; i++, at = at->before) {
    smem_id simpler = given_equality(values, condition, at->fact);
    if (at->fact == condition || smem_host_is(values, simpler, 1)) return path;
    if (at->fact == opposite || smem_host_is(values, simpler, 0)) return NULL;
  }
  return extend(values, path, condition);
}

const smem_host_path *smem_host_path_join(smem_host_values *values, const smem_host_path *a,
                                          const smem_host_path *b, smem_id *came_from_a) {
  const smem_host_path *at[2] = {a, b};
  smem_id rest[2], first[2];
  rest[0] = rest[1] = first[0] = first[1] = smem_host_constant(values, 1, 1);
  while (at[0] != at[1]) {
    int side = at[1]->length > at[0]->length;
    first[side] = at[side]->fact;
    rest[side] = smem_host_binary(values, SMEM_OP_AND, 0, first[side], rest[side]);
    at[side] = at[side]->before;
  }
  // Where the paths parted at one branch, that branch alone tells them apart. An empty rest says
  // nothing, so then the other one has to.
  if (smem_host_not(values, first[0]) == first[1])
    *came_from_a = first[0];
  else if (smem_host_is(values, rest[0], 1))
    *came_from_a = smem_host_not(values, rest[1]);
  else
    *came_from_a = rest[0];
  smem_id either = smem_host_binary(values, SMEM_OP_OR, 0, rest[0], rest[1]);
  return smem_host_is(values, either, 1) ? at[0] : extend(values, at[0], either);
}
