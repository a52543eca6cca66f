// A kernel that keeps every promise passes, and each broken promise is named.
#include "ir/verify.h"

#include "expect.h"

enum { ENTRY, HEADER, THEN, LATCH, AFTER, BLOCKS };
enum {
  ZERO,
  ONE,
  THREAD,
  TILE,
  COUNTER,
  SMALL,
  WIDE,
  ADDRESS,
  STORE,
  NEXT,
  AGAIN,
  LAST,
  SYNC,
  USE,
  INSTS
};
enum { HOST_TRUE, HOST_SIZE, HOST_BYTES, HOST_INSTS };

// A loop with a store under a branch, then a barrier; and one launch.
typedef struct {
  smem_kernel kernel;
  smem_inst insts[INSTS], host[HOST_INSTS];
  smem_id operands[INSTS][2], host_operand, predecessors[BLOCKS][2];
  smem_block blocks[BLOCKS];
  smem_loop loop;
  smem_object object;
  smem_launch launch;
} sample;

static const smem_place place = {"sample.cu", 1, 1, "sample", false, NULL};

static smem_inst instruction(smem_op op, unsigned bits, uint64_t imm) {
  return (smem_inst){
      .op = op, .bits = (uint8_t)bits, .imm = imm, .when = SMEM_NONE, .place = &place};
}

static void put(sample *s, smem_id id, smem_inst inst, smem_id a, smem_id b) {
  s->operands[id][0] = a;
  s->operands[id][1] = b;
  inst.operands = s->operands[id];
  inst.operand_count = (a != SMEM_NONE) + (b != SMEM_NONE);
  s->insts[id] = inst;
}

static void fill_code(sample *s) {
  const smem_id none = SMEM_NONE;
  put(s, ZERO, instruction(SMEM_OP_CONST, 32, 0), none, none);
  put(s, ONE, instruction(SMEM_OP_CONST, 32, 1), none, none);
  put(s, THREAD, instruction(SMEM_OP_THREAD_IDX, 32, 0), none, none);
  put(s, TILE, instruction(SMEM_OP_OBJECT, 64, 0), none, none);
  put(s, COUNTER, instruction(SMEM_OP_PHI, 32, 0), ZERO, NEXT);
  put(s, SMALL, instruction(SMEM_OP_ULT, 1, 0), COUNTER, THREAD);
  put(s, WIDE, instruction(SMEM_OP_ZEXT, 64, 0), COUNTER, none);
  put(s, ADDRESS, instruction(SMEM_OP_OFFSET, 64, 0), TILE, WIDE);
  put(s, STORE, instruction(SMEM_OP_STORE, 0, 4), ADDRESS, COUNTER);
  put(s, NEXT, instruction(SMEM_OP_ADD, 32, 0), COUNTER, ONE);
  put(s, AGAIN, instruction(SMEM_OP_NE, 1, 0), NEXT, THREAD);
  put(s, LAST, instruction(SMEM_OP_PHI, 32, 0), NEXT, none);
  put(s, SYNC, instruction(SMEM_OP_BARRIER, 0, SMEM_VOTE_NONE), none, none);
  put(s, USE, instruction(SMEM_OP_UNIFORM, 0, 0), LAST, none);
  s->insts[TILE].flags = s->insts[ADDRESS].flags = SMEM_POINTER | SMEM_SHARED_SPACE;
  s->insts[STORE].flags = SMEM_SHARED_SPACE;
}

static void fill_blocks(sample *s) {
  const smem_id none = SMEM_NONE;
  const smem_id from[BLOCKS][2] = {{0}, {ENTRY, LATCH}, {HEADER}, {HEADER, THEN}, {LATCH}};
  const smem_block blocks[BLOCKS] = {
      {ZERO, COUNTER, SMEM_EXIT_JUMP, none, {HEADER, none}, 0, NULL, none, none, &place},
      {COUNTER, WIDE, SMEM_EXIT_BRANCH, SMALL, {THEN, LATCH}, 2, NULL, ENTRY, 0, &place},
      {WIDE, NEXT, SMEM_EXIT_JUMP, none, {LATCH, none}, 1, NULL, HEADER, 0, &place},
      {NEXT, LAST, SMEM_EXIT_BRANCH, AGAIN, {HEADER, AFTER}, 2, NULL, HEADER, 0, &place},
      {LAST, INSTS, SMEM_EXIT_RETURN, none, {none, none}, 1, NULL, LATCH, none, &place}};
  memcpy(s->predecessors, from, sizeof from);
  memcpy(s->blocks, blocks, sizeof blocks);
  for (int i = 0; i < BLOCKS; i++) s->blocks[i].predecessors = s->predecessors[i];
  s->loop = (smem_loop){HEADER, AFTER, LATCH, none, &place};
}

static void fill(sample *s) {
  fill_code(s);
  fill_blocks(s);
  s->object = (smem_object){.name = "tile", .bytes = 64, .alignment = 4, .place = &place};
  s->host[HOST_TRUE] = instruction(SMEM_OP_CONST, 1, 1);
  s->host[HOST_SIZE] = instruction(SMEM_OP_INPUT, 32, 0);
  s->host[HOST_SIZE].name = "n";
  s->host[HOST_BYTES] = instruction(SMEM_OP_ZEXT, 64, 0);
  s->host[HOST_BYTES].operand_count = 1;
  s->host[HOST_BYTES].operands = &s->host_operand;
  s->host_operand = HOST_SIZE;
  s->launch = (smem_launch){.code = {HOST_INSTS, s->host},
                            .opt_in = SMEM_NONE,
                            .condition = HOST_TRUE,
                            .grid = {HOST_SIZE, HOST_SIZE, HOST_SIZE},
                            .block = {HOST_SIZE, HOST_SIZE, HOST_SIZE},
                            .dynamic_bytes = HOST_BYTES,
                            .place = &place};
  s->kernel = (smem_kernel){.name = "sample",
                            .place = &place,
                            .inst_count = INSTS,
                            .block_count = BLOCKS,
                            .loop_count = 1,
                            .object_count = 1,
                            .launch_count = 1,
                            .insts = s->insts,
                            .blocks = s->blocks,
                            .loops = &s->loop,
                            .objects = &s->object,
                            .launches = &s->launch};
}

// The failure, or "passes". It lasts until the next call.
static const char *outcome(const smem_kernel *kernel) {
  static char text[512];
  smem_arena *const arena = smem_arena_new();
  jmp_buf escape;
  smem_arena_guard(arena, &escape, SIZE_MAX);
  if (!setjmp(escape)) smem_verify_kernel(arena, kernel);
  (void)snprintf(text, sizeof text, "%s", smem_failure(arena) ? smem_failure(arena) : "passes");
  smem_arena_free(arena);
  return text;
}

static void expect_outcome(const smem_kernel *kernel, const char *wanted, int line) {
  const char *actual = outcome(kernel);
  if (!strstr(actual, wanted)) expect_text(actual, wanted, "the outcome", __FILE__, line);
}

#define AFTER_EDIT(wanted, ...)                                                                    \
  (fill(&s), (void)(__VA_ARGS__), expect_outcome(&s.kernel, wanted, __LINE__))

static void test_instructions(void) {
  sample s;
  AFTER_EDIT("passes", s.insts[STORE].when = SMALL);
  AFTER_EDIT("instruction 9 has no known operation", s.insts[NEXT].op = (smem_op)smem_op_count);
  AFTER_EDIT("instruction 9 has a wrong number", s.insts[NEXT].operand_count = 1);
  AFTER_EDIT("instruction 9 has an operand that is no value", s.operands[NEXT][1] = INSTS);
  AFTER_EDIT("instruction 13 has an operand that is no value", s.operands[USE][0] = SYNC);
  AFTER_EDIT("(add) or one of its operands has a wrong width", s.operands[NEXT][1] = TILE);
  AFTER_EDIT("(store) or one of its operands", s.insts[STORE].imm = 8);
  AFTER_EDIT("(store) has an immediate", s.insts[STORE].imm = 16);
  AFTER_EDIT("(const) has an immediate", s.insts[ONE].imm = UINT64_MAX);
  AFTER_EDIT("(thread_idx) has an immediate", s.insts[THREAD].imm = 3);
  AFTER_EDIT("(object) has an immediate", s.insts[TILE].imm = 1);
  AFTER_EDIT("(barrier) or one of its operands", s.insts[SYNC].imm = SMEM_VOTE_ANY);
  AFTER_EDIT("(ult) has a wrong flag", s.insts[SMALL].flags = SMEM_NO_SIGNED_WRAP);
  AFTER_EDIT("(object) has a wrong flag", s.insts[TILE].flags = SMEM_POINTER);
  AFTER_EDIT("(store) has no place", s.insts[STORE].place = NULL);
  AFTER_EDIT("(unknown) has no name", s.insts[NEXT].op = SMEM_OP_UNKNOWN);
  AFTER_EDIT("instruction 12 has a predicate", s.insts[SYNC].when = AGAIN);
  AFTER_EDIT("instruction 8 has a predicate", s.insts[STORE].when = COUNTER);
  AFTER_EDIT("belongs in host code", s.insts[THREAD] = s.host[HOST_SIZE]);
  AFTER_EDIT("belongs in the entry", s.insts[WIDE] = instruction(SMEM_OP_LOCAL, 64, 4),
             s.insts[WIDE].flags = SMEM_POINTER);
}

static void test_uses(void) {
  sample s;
  AFTER_EDIT("instruction 9 uses a value that does not dominate", s.operands[NEXT][0] = NEXT);
  AFTER_EDIT("instruction 4 uses a value that does not dominate", s.operands[COUNTER][0] = NEXT);
  AFTER_EDIT("instruction 8 uses a value that does not dominate", s.insts[STORE].when = AGAIN);
  AFTER_EDIT("instruction 10 uses a value that does not dominate", s.operands[AGAIN][0] = WIDE,
             s.operands[AGAIN][1] = TILE);
  AFTER_EDIT("instruction 13 uses a value of a loop", s.operands[USE][0] = NEXT);
  AFTER_EDIT("one operand for each predecessor", s.insts[COUNTER].operand_count = 1);
  AFTER_EDIT("is a phi behind", put(&s, USE, instruction(SMEM_OP_PHI, 32, 0), NEXT, SMEM_NONE));
  AFTER_EDIT("block 1 uses a value that does not dominate", s.blocks[HEADER].condition = AGAIN);
  AFTER_EDIT("block 1 branches on no single bit", s.blocks[HEADER].condition = COUNTER);
}

static void test_blocks(void) {
  sample s;
  AFTER_EDIT("block 0 is missing", s.kernel.block_count = 0);
  AFTER_EDIT("passes", s.kernel.block_count = 0, s.kernel.refusal = "too large");
  AFTER_EDIT("block 2 does not hold the next", s.blocks[THEN].first++);
  AFTER_EDIT("instruction 13 is in no block", s.blocks[AFTER].end--);
  AFTER_EDIT("block 2 leads to the entry", s.blocks[THEN].successors[0] = ENTRY);
  AFTER_EDIT("block 1 branches to one block twice", s.blocks[HEADER].successors[0] = LATCH);
  AFTER_EDIT("block 3 does not list just", s.predecessors[LATCH][1] = HEADER);
  AFTER_EDIT("block 3 does not list just", s.blocks[LATCH].predecessor_count = 1);
  AFTER_EDIT("block 4 is reached from no earlier", s.blocks[LATCH].exit = SMEM_EXIT_JUMP,
             s.blocks[AFTER].predecessor_count = 0);
  AFTER_EDIT("block 3 can be reached past", s.blocks[LATCH].dominator = THEN);
  AFTER_EDIT("block 3 has a nearer dominator", s.blocks[LATCH].dominator = ENTRY);
  AFTER_EDIT("block 2 does not follow its dominator", s.blocks[THEN].dominator = LATCH);
}

static void test_loops(void) {
  sample s;
  AFTER_EDIT("block 1 does not name its innermost", s.kernel.loop_count = 0);
  AFTER_EDIT("block 2 does not name its innermost", s.blocks[THEN].loop = SMEM_NONE);
  AFTER_EDIT("loop 0 does not hold", s.loop.end = LATCH);
  AFTER_EDIT("loop 0 does not lie directly", s.loop.parent = 0);
  AFTER_EDIT("loop 0 is not entered from just", s.loop.latch = THEN);
  AFTER_EDIT("block 4 is in a loop, and cannot", s.loop.end = BLOCKS, s.blocks[AFTER].loop = 0);
  AFTER_EDIT("block 3 leads back", s.kernel.loop_count = 0,
             s.blocks[HEADER].loop = s.blocks[THEN].loop = s.blocks[LATCH].loop = SMEM_NONE);
}

static void test_tables(void) {
  sample s;
  AFTER_EDIT("object 0 has an alignment", s.object.alignment = 12);
  AFTER_EDIT("object 0 is partly static", s.object.dynamic = true);
  AFTER_EDIT("launch 0 has a value", s.launch.block[2] = HOST_BYTES);
  AFTER_EDIT("launch 0 has a value", s.launch.condition = HOST_INSTS);
  AFTER_EDIT("launch 0: instruction 2 has an operand", s.host_operand = HOST_BYTES);
  AFTER_EDIT("launch 0: instruction 1 belongs in device", s.host[HOST_SIZE].op = SMEM_OP_LANE);
}

// Whatever number is out of place, the verifier itself stays inside the arrays.
static void test_random_damage(void) {
  uint64_t seed = 1;
  for (int round = 0; round < 20000; round++) {
    sample s;
    fill(&s);
    for (int edit = 0; edit < 2; edit++) {
      smem_block *block = &s.blocks[random_in(&seed, 0, BLOCKS - 1)];
      const unsigned side = random_in(&seed, 0, 1);
      smem_id *const numbers[] = {&block->first,
                                  &block->end,
                                  &block->condition,
                                  &block->successors[side],
                                  &block->dominator,
                                  &block->loop,
                                  &s.predecessors[block - s.blocks][side],
                                  &s.operands[random_in(&seed, 0, INSTS - 1)][side],
                                  &s.loop.header,
                                  &s.loop.end,
                                  &s.loop.latch,
                                  &s.loop.parent};
      *numbers[random_in(&seed, 0, sizeof numbers / sizeof *numbers - 1)] =
          random_in(&seed, 0, INSTS + 1) - 1;
    }
    const char *text = outcome(&s.kernel);
    EXPECT(strcmp(text, "passes") == 0 || strstr(text, "in the kernel IR"));
  }
}

int main(void) {
  test_instructions();
  test_uses();
  test_blocks();
  test_loops();
  test_tables();
  test_random_damage();
  return 0;
}
