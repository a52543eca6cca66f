// Intervals say whether the host bounds the size. A climb over the code's constants and the powers
// of two then looks for values that pass its tests, so that what is reported does happen.
#include "layout/most_bytes.h"

#include "ir/evaluate.h"

#include <inttypes.h>

enum { UNBOUNDED = INT32_MAX, MOST_STEPS = 2000000, CLIMBS = 3, LARGEST_POWER = 18 };

typedef SMEM_LIST(smem_id) id_list;

typedef struct {
  const smem_launch *launch;
  smem_id allowed;
  uint64_t fixed;
  id_list tests;
  uint64_t *values;
  bool *is_defined;
} climb;

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

static void list_tests(smem_arena *arena, const smem_inst *insts, smem_id condition,
                       id_list *tests) {
  if (insts[condition].op != SMEM_OP_AND) {
    SMEM_PUSH(arena, *tests, condition);
    return;
  }
  for (int i = 0; i < 2; i++) list_tests(arena, insts, insts[condition].operands[i], tests);
}

static bool says_at_most(const smem_inst *test) {
  return smem_op_is(test->op, SMEM_KIND_COMPARISON) && test->op != SMEM_OP_NE;
}

// For values that are not negative.
static uint64_t upper_bound(const smem_inst *insts, const uint64_t *bounds, const smem_inst *inst) {
  if (inst->op == SMEM_OP_CONST || inst->bits == 1) return inst->bits == 1 ? 1 : inst->imm;
  if (smem_op_is(inst->op, SMEM_KIND_FREE)) return UNBOUNDED;
  const smem_id *in = inst->operands;
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE)) return bounds[in[0]];
  const uint64_t a = bounds[in[0]], b = bounds[in[1]];
  switch (inst->op) {
  case SMEM_OP_ADD:
  case SMEM_OP_OR: return a + b;
  case SMEM_OP_MUL: return a * b;
  case SMEM_OP_SHL: return a << least(b, 31);
  case SMEM_OP_AND:
  case SMEM_OP_UREM:
  case SMEM_OP_SREM: return least(a, b);
  case SMEM_OP_SELECT: {
    const smem_inst *test = &insts[in[0]];
    const bool is_least = says_at_most(test) && test->op != SMEM_OP_EQ &&
                          test->operands[0] == in[1] && test->operands[1] == in[2];
    return is_least == (b < bounds[in[2]]) ? b : bounds[in[2]];
  }
  default: return inst->op == SMEM_OP_XOR ? UNBOUNDED : a;
  }
}

static bool is_bounded(smem_arena *arena, const climb *c) {
  const smem_expression *code = &c->launch->code;
  uint64_t *bounds = SMEM_NEW(arena, uint64_t, code->count);
  for (smem_id id = 0; id < code->count; id++) bounds[id] = UNBOUNDED;
  for (int round = 0; round < CLIMBS; round++) {
    for (smem_id id = 0; id < code->count; id++)
      bounds[id] = least(bounds[id], upper_bound(code->insts, bounds, &code->insts[id]));
    for (size_t i = 0; i < c->tests.count; i++) {
      const smem_inst *test = &code->insts[c->tests.items[i]];
      if (says_at_most(test))
        bounds[test->operands[0]] = least(bounds[test->operands[0]], bounds[test->operands[1]]);
    }
  }
  return bounds[c->launch->dynamic_bytes] < UNBOUNDED;
}

enum { IN_SIZE = 1, ANY_UNKNOWN = 2, OTHER_UNKNOWN = 4 };

static uint8_t *mark_size(smem_arena *arena, const smem_launch *launch) {
  const smem_expression *code = &launch->code;
  uint8_t *marks = SMEM_NEW(arena, uint8_t, code->count);
  marks[launch->dynamic_bytes] = IN_SIZE;
  for (smem_id id = code->count; id-- > 0;)
    for (uint32_t i = 0; marks[id] && i < code->insts[id].operand_count; i++)
      marks[code->insts[id].operands[i]] = IN_SIZE;
  return marks;
}

// An unknown may be a size. One that is no part of the size, or that only picks among constant
// sizes, may be the device's limit.
static bool heeds_other_unknowns(smem_arena *arena, const climb *c) {
  const smem_expression *code = &c->launch->code;
  uint8_t *has = mark_size(arena, c->launch);
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *inst = &code->insts[id];
    if (inst->op == SMEM_OP_CONST) has[id] = 0;
    if (inst->op == SMEM_OP_UNKNOWN) has[id] |= ANY_UNKNOWN | (has[id] ? 0 : OTHER_UNKNOWN);
    for (uint32_t i = 0; i < inst->operand_count; i++) has[id] |= has[inst->operands[i]];
    if (inst->op == SMEM_OP_SELECT && has[inst->operands[0]] & ANY_UNKNOWN &&
        !((has[inst->operands[1]] | has[inst->operands[2]]) & ANY_UNKNOWN))
      has[id] |= OTHER_UNKNOWN;
  }
  bool does = has[c->launch->dynamic_bytes] & OTHER_UNKNOWN;
  for (size_t i = 0; i < c->tests.count; i++)
    does |= has[c->tests.items[i]] & IN_SIZE && has[c->tests.items[i]] & OTHER_UNKNOWN;
  return does || (c->allowed != SMEM_NONE && has[c->allowed] & OTHER_UNKNOWN);
}

static uint64_t allowed_now(const climb *c) {
  return c->allowed == SMEM_NONE ? c->fixed : c->values[c->allowed];
}

// The tests that hold, and then the bytes in excess.
static uint64_t score(const climb *c) {
  const smem_expression *code = &c->launch->code;
  for (smem_id id = 0; id < code->count; id++) {
    const smem_inst *inst = &code->insts[id];
    c->is_defined[id] = smem_op_is(inst->op, SMEM_KIND_FREE) ||
                        smem_evaluate_inst(code->insts, id, c->values, &c->values[id]);
    for (uint32_t i = 0; i < inst->operand_count; i++)
      if (inst->op != SMEM_OP_SELECT || i == 0 || i == 2 - c->values[inst->operands[0]])
        c->is_defined[id] &= c->is_defined[inst->operands[i]];
  }
  uint64_t passed = 0;
  for (size_t i = 0; i < c->tests.count; i++)
    passed += c->is_defined[c->tests.items[i]] && c->values[c->tests.items[i]];
  const uint64_t bytes = c->values[c->launch->dynamic_bytes];
  const bool is_real = c->is_defined[c->launch->dynamic_bytes] && bytes < UNBOUNDED;
  return passed << 32 | (is_real ? bytes + UNBOUNDED - least(allowed_now(c), UNBOUNDED) : 0);
}

static void improve(const climb *c, smem_id leaf, uint64_t *best) {
  const smem_expression *code = &c->launch->code;
  for (uint32_t i = 0; i < LARGEST_POWER + 3 * code->count; i++) {
    const smem_inst *near = i < LARGEST_POWER ? NULL : &code->insts[(i - LARGEST_POWER) / 3];
    if (near && (near->op != SMEM_OP_CONST || near->imm >= UNBOUNDED || !near->imm)) continue;
    const uint64_t before = c->values[leaf];
    c->values[leaf] = smem_low_bits(near ? near->imm + i % 3 - 1 : 1U << i, code->insts[leaf].bits);
    const uint64_t now = score(c);
    if (now > *best)
      *best = now;
    else
      c->values[leaf] = before;
  }
}

bool smem_find_excess(smem_arena *arena, const smem_launch *launch, smem_id allowed, uint64_t fixed,
                      smem_excess *found) {
  const smem_expression *code = &launch->code;
  const smem_inst *size = &code->insts[launch->dynamic_bytes];
  if (size->op == SMEM_OP_CONST && size->imm <= fixed && allowed == SMEM_NONE) return false;
  climb c = {launch,
             allowed,
             fixed,
             {0},
             SMEM_NEW(arena, uint64_t, code->count),
             SMEM_NEW(arena, bool, code->count)};
  list_tests(arena, code->insts, launch->condition, &c.tests);
  if (allowed == launch->dynamic_bytes || !is_bounded(arena, &c) || heeds_other_unknowns(arena, &c))
    return false;
  for (smem_id id = 0; id < code->count; id++) c.values[id] = 1;
  uint64_t best = score(&c), steps = 0;
  for (int round = 0; round < CLIMBS; round++)
    for (smem_id id = 0; id < code->count && steps < MOST_STEPS; id++) {
      if (!smem_op_is(code->insts[id].op, SMEM_KIND_FREE)) continue;
      improve(&c, id, &best);
      steps += (uint64_t)code->count * code->count;
    }
  if (score(&c) <= ((uint64_t)c.tests.count << 32 | UNBOUNDED)) return false;
  *found = (smem_excess){c.values[launch->dynamic_bytes], allowed_now(&c), NULL};
  const uint8_t *in_size = mark_size(arena, launch);
  for (smem_id id = 0; id < code->count; id++) {
    if (!smem_op_is(code->insts[id].op, SMEM_KIND_FREE) || !in_size[id]) continue;
    found->given = smem_format(arena, "%s%s%s = %" PRIu64, found->given ? found->given : "",
                               found->given ? ", " : "", code->insts[id].name, c.values[id]);
  }
  return true;
}
