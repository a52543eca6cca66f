#include "witness/byte_limits.h"

#include "witness/host_values.h"

// Every GPU has that many for each of several blocks.
enum { FEW_BYTES = 16 << 10 };

static bool is_unknown(const smem_inst *nodes, smem_id id) {
  while (smem_op_is(nodes[id].op, SMEM_KIND_RESIZE)) id = nodes[id].operands[0];
  return nodes[id].op == SMEM_OP_UNKNOWN;
}

// The host may test the bytes in another type, so they are known by their value and its sources.
static bool limits_bytes(const input_space *space, const host_test *test) {
  const smem_inst *nodes = space->launch->code.insts, *node = &nodes[test->node];
  if (!smem_op_is(node->op, SMEM_KIND_COMPARISON) || node->op == SMEM_OP_EQ ||
      node->op == SMEM_OP_NE || !is_unknown(nodes, node->operands[test->holds]))
    return false;
  const smem_id lesser = node->operands[!test->holds], bytes = space->launch->dynamic_bytes;
  return space->node_values[lesser] == space->node_values[bytes] &&
         space->support[lesser] == space->support[bytes];
}

variable_set witness_clear_of_limits(input_space *space, const choice *chosen) {
  if (!space->launch || !space->doubtful) return 0;
  witness_evaluate_launch(space, chosen);
  if (space->node_values[space->launch->dynamic_bytes] > FEW_BYTES) return 0;
  variable_set clear = space->support[space->launch->dynamic_bytes];
  for (size_t i = 0; i < space->tests.count; i++) {
    const host_test *test = &space->tests.items[i];
    if (space->support[test->node] & space->opaque && !limits_bytes(space, test))
      clear &= ~space->support[test->node];
  }
  return clear & ~(space->entangled | space->opaque);
}
