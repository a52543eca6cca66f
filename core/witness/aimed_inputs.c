#include "witness/aimed_inputs.h"

#include "ir/evaluate.h"
#include "witness/sampling.h"

// The operand that `inst` compares with a constant, without its casts; or SMEM_NONE.
static smem_id compared_value(const smem_inst *insts, const smem_inst *inst, uint64_t *constant) {
  for (uint32_t i = 0; i < 2 && smem_op_is(inst->op, SMEM_KIND_COMPARISON); i++) {
    if (insts[inst->operands[i]].op != SMEM_OP_CONST) continue;
    *constant = insts[inst->operands[i]].imm;
    smem_id other = inst->operands[1 - i];
    while (smem_op_is(insts[other].op, SMEM_KIND_RESIZE)) other = insts[other].operands[0];
    return other;
  }
  return SMEM_NONE;
}

static bool is_counter(const search_context *cx, smem_id id) {
  const smem_inst *insts = cx->kernel->insts;
  if (insts[id].op == SMEM_OP_ADD) id = insts[id].operands[0];
  const smem_id block = cx->facts->block_of[id], loop = cx->kernel->blocks[block].loop;
  return insts[id].op == SMEM_OP_PHI && loop != SMEM_NONE &&
         cx->kernel->loops[loop].header == block;
}

choices witness_late_iterations(const search_context *cx) {
  enum { LEAST = 32, MOST = 1 << 16, MAX_SIZES = 3 };
  const bool *needed = runner_program(cx->runner)->needed;
  choices found = {0};
  constant_pool bounds = {0};
  for (smem_id id = 0; id < cx->kernel->inst_count && bounds.count < MAX_SIZES; id++) {
    uint64_t bound = 0;
    const smem_id tested = compared_value(cx->kernel->insts, &cx->kernel->insts[id], &bound);
    if (needed[id] && tested != SMEM_NONE && bound > LEAST && bound <= MOST &&
        is_counter(cx, tested))
      witness_add_constant(&bounds, (int64_t)bound);
  }
  // Odd, so that a counter with an even step passes it by.
  for (unsigned i = 0; i < bounds.count && cx->space->count; i++)
    SMEM_PUSH(cx->arena, found, witness_sized_seed(cx, 2 * bounds.values[i] + 3));
  return found;
}

// Among zeros, a sum or an exclusive or of loads has the value of the one load that is set.
static void add_needles(const search_context *cx, choices *found, smem_id id, uint64_t sought,
                        unsigned depth) {
  enum { MAX_NEEDLES = 8 };
  const smem_inst *inst = &cx->kernel->insts[id];
  if (smem_op_is(inst->op, SMEM_KINDS_INTEGER)) {
    for (uint32_t i = 0; depth && i < inst->operand_count; i++)
      add_needles(cx, found, inst->operands[i], sought, depth - 1);
    return;
  }
  if (inst->op != SMEM_OP_LOAD || (run_reads(cx->facts, id) & ~GLOBAL_MEMORY) ||
      found->count == MAX_NEEDLES)
    return;
  choice inputs = witness_seed(cx, ROUND_SEED);
  if (!witness_try_nearby(cx, &inputs, run_for(0))) return;
  // The last warp runs last, so the others have looked before it finds.
  const smem_id thread = thread_count_of(runner_setup(cx->runner)) - 1;
  smem_hints *needle = SMEM_NEW(cx->arena, smem_hints, 1);
  SMEM_PUSH(cx->arena, *needle,
            (smem_hint){.op = SMEM_OP_LOAD, .index = id, .thread = thread, .value = sought});
  inputs.lead = needle;
  inputs.pattern = DATA_EQUAL;
  inputs.data_value = !sought;
  SMEM_PUSH(cx->arena, *found, inputs);
}

choices witness_needles(const search_context *cx) {
  enum { DEPTH = 3 };
  choices found = {0};
  for (smem_id id = 0; id < cx->kernel->inst_count && cx->space->reads_data; id++) {
    const smem_inst *inst = &cx->kernel->insts[id];
    uint64_t sought = 0;
    const smem_id tested = compared_value(cx->kernel->insts, inst, &sought);
    if (tested != SMEM_NONE && runner_program(cx->runner)->needed[id] &&
        !smem_op_has(inst->op, SMEM_INEQUALITY))
      add_needles(cx, &found, tested, sought, DEPTH);
  }
  return found;
}

static bool compares_floats(const smem_inst *inst) {
  return inst->op == SMEM_OP_FLOAT && inst->bits == 1;
}

static void add_float_data(const search_context *cx, choices *found, double value) {
  choice inputs = witness_seed(cx, ROUND_SEED);
  inputs.pattern = DATA_ONE_FLOAT;
  inputs.data_value = smem_float_bits(value, 64);
  for (size_t i = 0; i < found->count; i++)
    if (found->items[i].data_value == inputs.data_value) return;
  SMEM_PUSH(cx->arena, *found, inputs);
}

choices witness_thresholds(const search_context *cx) {
  enum { MAX_VALUES = 12 };
  // A sum of many such values is near the constant too, in the last.
  static const double FACTORS[] = {1, 0.75, 2, 0.002};
  const smem_inst *insts = cx->kernel->insts;
  const bool *needed = runner_program(cx->runner)->needed;
  choices found = {0};
  for (smem_id id = 0; id < cx->kernel->inst_count && cx->space->reads_data; id++)
    for (uint32_t i = 0; i < 2 && needed[id] && compares_floats(&insts[id]); i++) {
      const smem_inst *bound = &insts[insts[id].operands[i]];
      if (bound->op != SMEM_OP_CONST || found.count >= MAX_VALUES) continue;
      const double value = smem_float_value(bound->imm, bound->bits);
      for (size_t f = 0; f < sizeof FACTORS / sizeof *FACTORS; f++)
        add_float_data(cx, &found, value == 0 ? FACTORS[f] - 1 : FACTORS[f] * value);
    }
  return found;
}

choices witness_matrices(const search_context *cx) {
  enum { PITCH = 128 };
  bool tests_floats = false;
  for (smem_id id = 0; id < cx->kernel->inst_count && cx->space->reads_data; id++)
    tests_floats |=
        runner_program(cx->runner)->needed[id] && compares_floats(&cx->kernel->insts[id]);
  choices found = {0};
  for (uint64_t parts = 1; parts <= 2 && tests_floats; parts++) {
    choice inputs = witness_sized_seed(cx, PITCH);
    inputs.pattern = DATA_IDENTITY;
    inputs.data_value = parts * (PITCH + 1);
    SMEM_PUSH(cx->arena, found, inputs);
  }
  return found;
}

choices witness_rivals(const search_context *cx) {
  // A flag that is clear, and one that is set or holds a bound that small data can lower.
  static const uint64_t FLAG_VALUES[] = {0, 101};
  static const data_pattern PATTERNS[] = {DATA_ASCENDING, DATA_SMALL, DATA_WIDE};
  choices found = {0};
  for (unsigned axis = 0; axis < 3; axis++)
    for (size_t f = 0; f < sizeof FLAG_VALUES / sizeof *FLAG_VALUES && cx->space->flags[axis]; f++)
      for (size_t p = 0; p < sizeof PATTERNS / sizeof *PATTERNS; p++) {
        choice inputs = witness_seed(cx, ROUND_SEED);
        inputs.pattern = PATTERNS[p];
        inputs.grid[axis] = 2;
        inputs.rival = (rival_block){.exists = true, .axis = axis, .flag_value = FLAG_VALUES[f]};
        SMEM_PUSH(cx->arena, found, inputs);
      }
  return found;
}
