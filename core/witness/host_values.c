// A move takes a wanted value from a node down to one variable, and inverts each operation on the
// way as if its other operand stayed. Moves are only guesses: each is judged by evaluating again.
#include "witness/host_values.h"

#include "ir/evaluate.h"
#include "launch/enumerations.h"

enum { SOLVING_MOVES = 8, MOVES_PER_STEP = 8, SPARE_STEPS = 16 };

static variable_set take_changes(input_space *space, const choice *chosen) {
  variable_set changed = 0;
  for (unsigned v = 0; v < space->count; v++) {
    if (space->evaluated_for[v] != chosen->values[v]) changed |= VARIABLE_BIT(v);
    space->evaluated_for[v] = chosen->values[v];
  }
  return changed;
}

// A value that is not defined spoils only what it is selected into.
// A search moves a variable or two at a time, so most nodes keep their values.
void witness_evaluate_launch(input_space *space, const choice *chosen) {
  const bool is_first = !space->evaluated_for;
  if (is_first) space->evaluated_for = SMEM_NEW(space->arena, int64_t, MAX_VARIABLES);
  const variable_set changed = take_changes(space, chosen);
  const smem_expression *code = &space->launch->code;
  uint64_t *values = space->node_values;
  bool *defined = space->node_defined;
  for (smem_id id = 0; id < code->count; id++) {
    if (!is_first && !(space->support[id] & changed)) continue;
    const smem_inst *node = &code->insts[id];
    if (is_host_value(node)) {
      const variable_set own = space->support[id];
      const int64_t value = own ? chosen->values[__builtin_ctzll(own)] : DEFAULT_VALUE;
      values[id] = smem_low_bits((uint64_t)value, node->bits);
      const smem_expression enumerators = smem_enumerators_of(code, id);
      if (enumerators.count && space->keeps_to_enumerators)
        values[id] = smem_pick_enumerator(enumerators, values[id])->imm;
      defined[id] = true;
      continue;
    }
    defined[id] = smem_evaluate_inst(code->insts, id, values, &values[id]);
    bool decided = false;
    for (uint32_t i = 0; i < node->operand_count; i++) {
      const smem_id used = node->operands[i];
      if (node->op != SMEM_OP_SELECT || i == 0 || (i == 1) == (values[node->operands[0]] != 0))
        defined[id] &= defined[used];
      decided |=
          node->bits == 1 && defined[used] &&
          ((node->op == SMEM_OP_AND && !values[used]) || (node->op == SMEM_OP_OR && values[used]));
    }
    defined[id] |= decided;
  }
}

typedef struct {
  const input_space *space;
  const smem_inst *nodes;
  variable_set free;
  uint64_t random;
} mover;

// Numbers are unsigned, so that they wrap around, and hold the sign-extended value.
typedef struct {
  smem_id node;
  uint64_t value;
} wish;

static uint64_t roll(mover *m, uint64_t bound) { return mix_bits(m->random++) % bound; }

static uint64_t value_at(const mover *m, smem_id id) {
  const uint64_t bits = m->space->node_values[id];
  return m->nodes[id].bits == 1 ? bits : (uint64_t)smem_signed_value(bits, m->nodes[id].bits);
}

static uint64_t any_size(mover *m) {
  const constant_pool *pool = &m->space->constants;
  if (pool->count && roll(m, 3) == 0) return (uint64_t)pool->values[roll(m, pool->count)];
  return UINT64_C(1) << roll(m, 11);
}

static uint64_t quotient(uint64_t a, uint64_t b) { return b ? a / b : a; }

// For the first or the second operand, which now is `own`, of a comparison that is to hold or not.
static uint64_t compared(mover *m, smem_op op, bool first, bool holds, uint64_t own,
                         uint64_t other) {
  if (op == SMEM_OP_EQ || op == SMEM_OP_NE)
    return (op == SMEM_OP_EQ) == holds ? other : other + 1 + roll(m, 2) * own;
  const bool strictly = (op == SMEM_OP_ULT || op == SMEM_OP_SLT) == holds;
  if (first != holds) return roll(m, 2) ? other + strictly : 2 * other + any_size(m);
  return (int64_t)other > 2 && roll(m, 2) ? other / 2 : other - strictly;
}

static uint64_t inverse(mover *m, const smem_inst *node, bool first, uint64_t wanted) {
  const uint64_t own = value_at(m, node->operands[!first]);
  const uint64_t other = value_at(m, node->operands[first]);
  if (smem_op_is(node->op, SMEM_KIND_COMPARISON))
    return compared(m, node->op, first, wanted & 1, own, other);
  switch (node->op) {
  case SMEM_OP_ADD: return wanted - other;
  case SMEM_OP_SUB: return first ? wanted + other : other - wanted;
  case SMEM_OP_MUL: return quotient(wanted, other) + (other > wanted && wanted);
  case SMEM_OP_UDIV:
  case SMEM_OP_SDIV: return first ? wanted * other : quotient(other, wanted);
  case SMEM_OP_UREM:
  case SMEM_OP_SREM:
    if (first) return (quotient(own, other) + 1) * other + wanted;
    return roll(m, 2) ? other - wanted : wanted + 1;
  case SMEM_OP_SHL: return first ? wanted >> other % 64 : roll(m, 11);
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR: return first ? wanted << other % 64 : roll(m, 11);
  case SMEM_OP_XOR: return wanted ^ other;
  case SMEM_OP_AND: return node->bits == 1 ? wanted : (own & ~other) | wanted;
  case SMEM_OP_OR: return wanted;
  default: return any_size(m);
  }
}

// One of the first `count` operands that a free variable can change; else `count`.
static uint32_t free_operand(mover *m, const smem_inst *node, uint32_t count) {
  const uint64_t start = roll(m, count);
  for (uint32_t i = 0; i < count; i++)
    if (m->space->support[node->operands[(start + i) % count]] & m->free)
      return (uint32_t)((start + i) % count);
  return count;
}

// Goes to the cause: a divisor that is zero, or an operand that is too large.
static wish towards_defined(mover *m, const smem_inst *node) {
  for (uint32_t i = 0; i < node->operand_count; i++)
    if (!m->space->node_defined[node->operands[i]]) return (wish){node->operands[i], any_size(m)};
  const bool needs_second = smem_op_has(node->op, SMEM_DIVIDES | SMEM_SHIFTS);
  return (wish){node->operands[needs_second ? 1 : roll(m, node->operand_count)], 1 + roll(m, 2)};
}

static wish one_step_down(mover *m, wish w) {
  const smem_inst *node = &m->nodes[w.node];
  const smem_id *operands = node->operands;
  if (!m->space->node_defined[w.node]) return towards_defined(m, node);
  if (node->op == SMEM_OP_SELECT) {
    const bool taken = value_at(m, operands[0]);
    const smem_id arm = operands[2 - taken];
    const bool switches = !(m->space->support[arm] & m->free) ||
                          ((m->space->support[operands[0]] & m->free) && roll(m, 3) == 0);
    return switches ? (wish){operands[0], !taken} : (wish){arm, w.value};
  }
  if (node->operand_count == 1)
    return (wish){operands[0], smem_op_is(node->op, SMEM_KIND_RESIZE) ? w.value : any_size(m)};
  uint32_t i = free_operand(m, node, 2) % 2;
  const bool is_logic = node->bits == 1 && (node->op == SMEM_OP_AND || node->op == SMEM_OP_OR);
  if (is_logic && value_at(m, operands[i]) == (w.value & 1)) i = 1 - i;
  return (wish){operands[i], inverse(m, node, i == 0, w.value)};
}

// The launch must have been evaluated for `chosen`. A wild move ends with a usual size instead,
// which serves where a variable is on both sides, as in `n & (n - 1)`.
static void move(mover *m, choice *chosen, wish w, bool wild) {
  while ((m->space->support[w.node] & m->free) && !is_host_value(&m->nodes[w.node]))
    w = one_step_down(m, w);
  const variable_set own = m->space->support[w.node] & m->free;
  const unsigned bits = m->nodes[w.node].bits;
  if (own)
    chosen->values[__builtin_ctzll(own)] =
        bits == 1 ? (int64_t)(w.value & 1) : smem_signed_value(wild ? any_size(m) : w.value, bits);
}

bool witness_solve(input_space *space, choice *chosen, smem_id node, uint64_t value) {
  const smem_inst *nodes = space->launch->code.insts;
  mover m = {space, nodes, ~(variable_set)0, value};
  value = smem_low_bits(value, nodes[node].bits);
  for (unsigned i = 0; i < SOLVING_MOVES; i++) {
    witness_evaluate_launch(space, chosen);
    if (space->node_defined[node] && space->node_values[node] == value) return true;
    if (!space->support[node]) return false;
    choice changed = *chosen;
    move(&m, &changed, (wish){node, (uint64_t)smem_signed_value(value, nodes[node].bits)}, false);
    witness_evaluate_launch(space, &changed);
    if (!space->node_defined[node] || space->node_values[node] != value) continue;
    *chosen = changed;
    return true;
  }
  return false;
}

// Zero and below are a last resort: they empty most kernels.
static uint32_t merit(const input_space *space, const choice *chosen, const obstacle *why) {
  uint32_t ordinary = 0;
  for (unsigned v = 0; v < space->count; v++)
    ordinary += chosen->values[v] > 0 && chosen->values[v] < INT32_MAX / 2;
  return why->progress * (MAX_VARIABLES + 1) + ordinary;
}

// Each step takes the best of a few moves against the first obstacle, even one that breaks another
// test, since the next step can mend that.
bool witness_reach_launch(input_space *space, choice *chosen, uint64_t *work) {
  mover m = {space, space->launch->code.insts,
             ~(space->shape_is_guessed ? space->shaping & space->opaque : 0), 0};
  choice current = *chosen;
  run_setup setup;
  obstacle why;
  for (size_t step = 0; step < 2 * space->tests.count + SPARE_STEPS; step++) {
    if (witness_set_up_run(space, &current, &setup, &why)) {
      *chosen = current;
      return true;
    }
    if (why.node == SMEM_NONE || !(space->support[why.node] & m.free)) return false;
    const wish w = {why.node, why.wanted};
    choice moved[MOVES_PER_STEP];
    for (unsigned i = 0; i < MOVES_PER_STEP; i++) {
      moved[i] = current;
      move(&m, &moved[i], w, i % 4 == 3);
    }
    uint32_t best = 0;
    for (unsigned i = 0; i < MOVES_PER_STEP; i++) {
      witness_set_up_run(space, &moved[i], &setup, &why);
      const bool is_met = why.node != w.node || why.wanted != w.value;
      const uint32_t worth = 2 * merit(space, &moved[i], &why) + 2 * MAX_VARIABLES * is_met + 1;
      if (worth > best) current = moved[i];
      if (worth > best) best = worth;
    }
    *work += (uint64_t)(MOVES_PER_STEP + 1) * space->launch->code.count;
  }
  return false;
}
