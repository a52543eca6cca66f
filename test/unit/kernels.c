#include "kernels.h"

#include "expect.h"
#include "ir/evaluate.h"

enum { MAX_VALUES = 128, MAX_INSTS = 1024, MAX_LOOPS = 32, MAX_STEPS = 1500 };

static const smem_place PLACE = {.file = "kernel.cu", .line = 1, .column = 1, .function = "k"};

void begin_kernel(smem_builder *b, smem_arena *arena) {
  EXPECT(smem_build_begin(b, arena, &PLACE));
}

void build_store(smem_builder *b, smem_id offset, unsigned bytes) {
  smem_id object = smem_build(b, SMEM_OP_OBJECT,
                              (smem_scalar){64, SMEM_POINTER | SMEM_SHARED_SPACE}, 0, 0, NULL);
  smem_id operands[] = {smem_build_offset(b, object, offset, SMEM_NO_SIGNED_WRAP),
                        smem_build_constant(b, 8, 1)};
  smem_build_access(b, SMEM_OP_STORE, smem_integer(0), bytes, 2, operands);
}

smem_kernel finish_kernel(smem_builder *b) {
  static const smem_shape BYTE = {.bytes = 1}, ARRAY = {.bytes = OBJECT_BYTES, .element = &BYTE};
  static const smem_object OBJECT = {.name = "s",
                                     .symbol = "s",
                                     .bytes = OBJECT_BYTES,
                                     .alignment = 16,
                                     .shape = &ARRAY,
                                     .place = &PLACE};
  static const smem_param PARAMS[] = {{.name = "n", .bits = 32, .is_signed = true},
                                      {.name = "u", .index = 1, .bits = 32}};
  smem_kernel kernel = {.name = "k",
                        .symbol = "k",
                        .place = &PLACE,
                        .architecture = 80,
                        .declared_block = {32, 1, 1},
                        .object_count = 1,
                        .objects = &OBJECT,
                        .param_count = KERNEL_PARAMS,
                        .params = PARAMS};
  EXPECT(smem_build_finish(b, &kernel));
  return kernel;
}

typedef struct {
  smem_builder b;
  uint64_t random;
  unsigned count; // of the values that dominate what is built next
  smem_id values[MAX_VALUES];
} generator;

static unsigned below(generator *g, unsigned count) { return random_in(&g->random, 0, count - 1); }
static smem_id open_block(const generator *g) { return (smem_id)g->b.blocks.count - 1; }
static smem_id open_loop(const generator *g) { return g->b.blocks.items[open_block(g)].loop; }
static unsigned any_width(generator *g) { return below(g, 2) ? 32 : 8u << below(g, 4); }

static smem_id keep(generator *g, smem_id value) {
  EXPECT(g->count < MAX_VALUES);
  return g->values[g->count++] = value;
}

static smem_id number(generator *g, unsigned bits, uint64_t value) {
  return smem_build_constant(&g->b, bits, smem_low_bits(value, bits));
}

// Mostly one of the latest, which are the variables of the loop in hand.
static smem_id any_value(generator *g, unsigned bits) {
  smem_id value = g->values[g->count - 1 - below(g, below(g, 3) ? 2 : g->count)];
  return smem_build_resize(&g->b, value, bits, below(g, 2));
}

// Near `origin`, which may be where the type wraps.
static smem_id value_near(generator *g, unsigned bits, uint64_t origin) {
  smem_id constant = number(g, bits, origin + below(g, 24) - 8);
  return below(g, 2) ? constant
                     : smem_build_binary(&g->b, SMEM_OP_ADD, any_value(g, bits), constant, 0);
}

static smem_id any_expression(generator *g, unsigned bits) {
  static const smem_op OPS[] = {SMEM_OP_ADD, SMEM_OP_SUB,  SMEM_OP_MUL,  SMEM_OP_AND,  SMEM_OP_OR,
                                SMEM_OP_XOR, SMEM_OP_UDIV, SMEM_OP_SDIV, SMEM_OP_UREM, SMEM_OP_SREM,
                                SMEM_OP_SHL, SMEM_OP_LSHR, SMEM_OP_ASHR};
  smem_id x = any_value(g, bits);
  if (below(g, 2)) return x;
  smem_op op = OPS[below(g, sizeof OPS / sizeof *OPS)];
  smem_id y = below(g, 4) ? number(g, bits, 1 + below(g, 7)) : any_value(g, bits);
  return smem_build_binary(&g->b, op, x, y, 0);
}

static smem_id compared(generator *g, smem_id x, smem_id y, bool reversed) {
  static const smem_op TESTS[] = {SMEM_OP_ULT, SMEM_OP_ULE, SMEM_OP_SLT, SMEM_OP_SLE, SMEM_OP_NE};
  return smem_build(&g->b, TESTS[below(g, 5)], smem_integer(1), 0, 2,
                    (smem_id[]){reversed ? y : x, reversed ? x : y});
}

static smem_id any_condition(generator *g) {
  unsigned bits = any_width(g);
  smem_id x = any_expression(g, bits), y = value_near(g, bits, 4);
  return compared(g, x, y, below(g, 2));
}

static void add_store(generator *g) {
  smem_id index = any_expression(g, any_width(g));
  index = smem_build_resize(&g->b, index, 64, below(g, 2));
  if (below(g, 4)) index = smem_build_with(&g->b, SMEM_OP_AND, index, OBJECT_BYTES - 1);
  build_store(&g->b, index, 1);
}

static smem_id block_after(generator *g, smem_id dominator, smem_id loop, uint32_t count,
                           const smem_id *predecessors) {
  smem_id block = smem_build_block(&g->b, dominator, loop);
  smem_build_predecessors(&g->b, block, count, predecessors);
  return block;
}

static smem_id phi(generator *g, uint32_t count, const smem_id *values) {
  return smem_build(&g->b, SMEM_OP_PHI, smem_integer(smem_built_bits(&g->b, values[0])), 0, count,
                    values);
}

static void add_statements(generator *g, unsigned depth);

static void add_branch(generator *g, unsigned depth) {
  unsigned bits = any_width(g), count = g->count;
  smem_id condition = any_condition(g), values[2] = {any_value(g, bits)}, from[2] = {open_block(g)};
  smem_id then = block_after(g, from[0], open_loop(g), 1, from);
  add_statements(g, depth + 1);
  values[1] = any_expression(g, bits);
  from[1] = open_block(g);
  smem_id join = block_after(g, from[0], open_loop(g), 2, from);
  smem_build_branch(&g->b, from[0], condition, then, join);
  smem_build_jump(&g->b, from[1], join);
  g->count = count;
  keep(g, phi(g, 2, values));
}

static smem_id stepped(generator *g, smem_id x, bool falls, smem_id invariant) {
  smem_builder *b = &g->b;
  unsigned bits = smem_built_bits(b, x);
  switch (below(g, 14)) {
  case 0: return smem_build_with(b, falls ? SMEM_OP_LSHR : SMEM_OP_SHL, x, 1);
  case 1: return smem_build_with(b, falls ? SMEM_OP_SDIV : SMEM_OP_MUL, x, 2 + below(g, 2));
  case 2: return smem_build_with(b, SMEM_OP_XOR, x, 1 + below(g, 3));
  case 3:
    return smem_build_with(b, SMEM_OP_UREM, smem_build_with(b, SMEM_OP_ADD, x, 1), 2 + below(g, 4));
  case 4: return any_expression(g, bits);
  case 5: return smem_build_select(b, any_condition(g), smem_build_with(b, SMEM_OP_ADD, x, 1), x);
  default: break;
  }
  smem_id step = below(g, 4) ? number(g, bits, 1 + below(g, 2) * below(g, 8))
                             : smem_build_resize(b, invariant, bits, false);
  return smem_build_binary(b, falls ? SMEM_OP_SUB : SMEM_OP_ADD, x, step,
                           below(g, 3) ? 0 : SMEM_NO_SIGNED_WRAP);
}

// The ways out of a loop, and what each takes along.
typedef struct {
  uint32_t count;
  smem_id blocks[2], stays[2], targets[2], values[2][2];
} exits;

// Without a target, it opens the block in which the loop goes on.
static void add_exit(generator *g, exits *e, smem_id stays, smem_id target,
                     const smem_id values[2]) {
  uint32_t n = e->count++;
  e->blocks[n] = open_block(g);
  e->stays[n] = stays;
  for (int i = 0; i < 2; i++) e->values[i][n] = values[i];
  e->targets[n] =
      target != SMEM_NONE ? target : block_after(g, e->blocks[n], open_loop(g), 1, &e->blocks[n]);
}

// It is tested at the top or at the bottom, and may have a break.
static void add_loop(generator *g, unsigned depth) {
  unsigned bits = any_width(g), count = g->count;
  uint64_t origin = below(g, 4) ? 8 * below(g, 2) : UINT64_C(1) << (bits - 1);
  bool falls = !below(g, 3), tests_first = below(g, 3);
  smem_id ends[2], variables[2], next[2], invariant = any_value(g, 32);
  for (int i = 0; i < 2; i++) ends[i] = value_near(g, bits, origin + 12 * i);
  smem_id first[] = {ends[falls], value_near(g, any_width(g), 8)};
  smem_id outer = open_loop(g), from[2] = {open_block(g)};
  smem_id header = smem_build_block(&g->b, from[0], outer), loop = smem_build_loop(&g->b);
  for (int i = 0; i < 2; i++) variables[i] = keep(g, phi(g, 1, &first[i]));
  exits e = {0};
  if (tests_first)
    add_exit(g, &e, compared(g, variables[0], ends[!falls], falls), SMEM_NONE, variables);
  add_store(g);
  if (!below(g, 4)) add_exit(g, &e, any_condition(g), SMEM_NONE, variables);
  add_statements(g, depth + 1);
  for (int i = 0; i < 2; i++) {
    next[i] = stepped(g, variables[i], falls, invariant);
    smem_build_operands(&g->b, variables[i], 2, (smem_id[]){first[i], next[i]});
  }
  from[1] = g->b.loops.items[loop].latch = open_block(g);
  smem_build_predecessors(&g->b, header, 2, from);
  for (int i = 0; i < 2; i++) smem_build_jump(&g->b, from[i], header);
  if (!tests_first) add_exit(g, &e, compared(g, next[0], ends[!falls], falls), header, next);
  smem_id after = block_after(g, e.blocks[0], outer, e.count, e.blocks);
  for (uint32_t n = 0; n < e.count; n++)
    smem_build_branch(&g->b, e.blocks[n], e.stays[n], e.targets[n], after);
  g->count = count;
  for (int i = 0; i < 2; i++) keep(g, phi(g, e.count, e.values[i]));
  add_store(g);
}

static void add_statements(generator *g, unsigned depth) {
  switch (depth ? below(g, depth < 2 ? 8 : 5) : 7 - !below(g, 5) * 2) {
  case 0: smem_build(&g->b, SMEM_OP_BARRIER, smem_integer(0), 0, 0, NULL); break;
  case 5:
  case 6: add_branch(g, depth); break;
  case 7: add_loop(g, depth); break;
  default: add_store(g);
  }
}

smem_kernel random_kernel(smem_arena *arena, uint64_t seed) {
  generator g = {.random = seed};
  begin_kernel(&g.b, arena);
  for (uint64_t i = 0; i < KERNEL_PARAMS; i++)
    keep(&g, smem_build(&g.b, SMEM_OP_PARAM, smem_integer(32), i ^ seed % 2, 0, NULL));
  keep(&g, smem_build(&g.b, SMEM_OP_THREAD_IDX, smem_integer(32), 0, 0, NULL));
  add_statements(&g, 0);
  add_statements(&g, 1);
  return finish_kernel(&g.b);
}

// The object is at address 0.
static bool execute(const smem_kernel *kernel, smem_id id, uint64_t *values, thread_run *run) {
  const smem_inst *inst = &kernel->insts[id];
  switch (inst->op) {
  case SMEM_OP_PHI: return true;
  case SMEM_OP_PARAM: values[id] = run->params[inst->imm]; return true;
  case SMEM_OP_THREAD_IDX: values[id] = run->thread; return true;
  case SMEM_OP_OBJECT: values[id] = 0; return true;
  case SMEM_OP_OFFSET:
    values[id] = values[inst->operands[0]] + values[inst->operands[1]];
    return true;
  case SMEM_OP_BARRIER:
  case SMEM_OP_STORE: {
    uint64_t offset = inst->operand_count ? values[inst->operands[0]] : 0;
    if (offset >= OBJECT_BYTES || run->count == MAX_ACTIONS) return false;
    run->actions[run->count++] = (action){id, (int64_t)offset};
    return true;
  }
  default: return smem_evaluate_inst(kernel->insts, id, values, &values[id]);
  }
}

static void set_phis(const smem_kernel *kernel, const smem_block *block, smem_id from,
                     uint64_t *values) {
  uint64_t taken[2];
  uint32_t way = 0, count = 0;
  while (block->predecessors[way] != from) way++;
  for (smem_id id = block->first; id < block->end && kernel->insts[id].op == SMEM_OP_PHI; id++)
    taken[count++] = values[kernel->insts[id].operands[way]];
  memcpy(values + block->first, taken, count * sizeof *taken);
}

bool run_thread(const smem_kernel *kernel, thread_run *run) {
  EXPECT(kernel->inst_count < MAX_INSTS && kernel->loop_count <= MAX_LOOPS);
  uint64_t values[MAX_INSTS];
  unsigned trips[MAX_LOOPS] = {0};
  run->count = run->most_trips = 0;
  for (smem_id at = 0, steps = 0; steps < MAX_STEPS; steps++) {
    const smem_block *block = &kernel->blocks[at];
    for (smem_id id = block->first; id < block->end; id++)
      if (!execute(kernel, id, values, run)) return false;
    if (block->exit == SMEM_EXIT_RETURN) return true;
    smem_id to = block->successors[block->exit == SMEM_EXIT_BRANCH && !values[block->condition]];
    smem_id loop = kernel->blocks[to].loop;
    if (loop != SMEM_NONE && kernel->loops[loop].header == to) {
      trips[loop] = to <= at ? trips[loop] + 1 : 1;
      if (trips[loop] > run->most_trips) run->most_trips = trips[loop];
    }
    set_phis(kernel, &kernel->blocks[to], at, values);
    at = to;
  }
  return false;
}
