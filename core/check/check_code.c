// A check adds up the offsets that lead from the start of the object or claim to the address, in 64
// bits, as the proof does. Where the kernel chooses between pointers, the check chooses between
// their distances and their limits, by a phi or select of its own.
//
// What cannot be had is written as SMEM_OP_UNKNOWN, and spoils each condition that uses it.
#include "check/check_code.h"

#include "check/enforcement.h"
#include "ir/extent.h"
#include "ir/generated.h"

// Past a shared memory's size a count or a stride decides nothing, and their product must not wrap.
enum { MAX_FACTOR = 1 << 20, MAX_ROWS = 64, MAX_OFFSETS = 32, MAX_DEPTH = 400 };
#define MAX_SIZE (INT64_C(1) << 62)

// What a check needs to know of an object or a claim. An object has only the first four.
typedef enum { GENERIC_START, SHARED_START, APPLIES, BYTES, COUNT, STRIDE, FIELD_COUNT } field;

// What a distance is counted from. `object` is SMEM_NONE unless the proof has found the only one.
typedef struct {
  smem_origin_kind kind;
  smem_id object;
} base;

typedef struct {
  smem_id fields[FIELD_COUNT], distance;
  smem_id distance_object;
} merge_code;

typedef struct {
  smem_arena *arena;
  const smem_kernel *kernel;
  const smem_addresses *addresses;
  SMEM_LIST(smem_inst) code;
  SMEM_LIST(smem_id) beside;
  merge_code **merges[SMEM_ORIGIN_KINDS];
  smem_id statement; // before which the code runs, or SMEM_NONE for the end of a block
  struct {
    smem_id code, statement;
    bool is_set;
  } *values;
  unsigned depth;
} writer;

static smem_id emit(writer *w, smem_inst inst, const smem_id *operands) {
  smem_id *copy = SMEM_NEW(w->arena, smem_id, inst.operand_count);
  for (uint32_t i = 0; operands && i < inst.operand_count; i++) copy[i] = operands[i];
  inst.operands = copy;
  inst.when = SMEM_NONE;
  inst.flags = 0;
  SMEM_PUSH(w->arena, w->code, inst);
  SMEM_PUSH(w->arena, w->beside, SMEM_NONE);
  return (smem_id)w->code.count - 1;
}

static unsigned bits_of(const writer *w, smem_id code) { return w->code.items[code].bits; }

static smem_id leaf(writer *w, smem_op op, unsigned bits, uint64_t imm) {
  return emit(w, (smem_inst){.op = op, .bits = (uint8_t)bits, .imm = imm}, NULL);
}

static smem_id number(writer *w, int64_t value) {
  return leaf(w, SMEM_OP_CONST, 64, (uint64_t)value);
}

static smem_id truth(writer *w, bool value) { return leaf(w, SMEM_OP_CONST, 1, value); }

static smem_id unknown(writer *w, unsigned bits, smem_obstacle obstacle) {
  return leaf(w, SMEM_OP_UNKNOWN, bits, obstacle);
}

static smem_id to_64_bits(writer *w, smem_op op, smem_id x) {
  return emit(w, (smem_inst){.op = op, .bits = 64, .operand_count = 1}, &x);
}

static smem_id widened(writer *w, smem_op op, smem_id x) {
  return bits_of(w, x) == 64 ? x : to_64_bits(w, op, x);
}

static smem_id binary(writer *w, smem_op op, smem_id a, smem_id b) {
  uint8_t bits = smem_op_is(op, SMEM_KIND_COMPARISON) ? 1 : (uint8_t)bits_of(w, a);
  return emit(w, (smem_inst){.op = op, .bits = bits, .operand_count = 2}, (smem_id[]){a, b});
}

static smem_id choice(writer *w, smem_id condition, smem_id yes, smem_id no) {
  smem_inst select = {.op = SMEM_OP_SELECT, .bits = (uint8_t)bits_of(w, yes), .operand_count = 3};
  return emit(w, select, (smem_id[]){condition, yes, no});
}

// Not a disjunction, since what is not asked may be undefined.
static smem_id only_if(writer *w, smem_id condition, smem_id holds) {
  return choice(w, condition, holds, truth(w, true));
}

static smem_id clamped(writer *w, smem_id x, int64_t least, int64_t most) {
  smem_id low = number(w, least), high = number(w, most);
  x = choice(w, binary(w, SMEM_OP_SLT, x, low), low, x);
  return choice(w, binary(w, SMEM_OP_SLT, high, x), high, x);
}

static smem_number write_constant(void *w, int64_t value) {
  return (smem_number){.id = number(w, value)};
}

static smem_number write_operation(void *w, smem_op op, smem_number a, smem_number b) {
  return (smem_number){.id = binary(w, op, a.id, b.id)};
}

static smem_arithmetic as_code(writer *w) {
  return (smem_arithmetic){w, write_constant, write_operation};
}

static smem_number coded(smem_id code) { return (smem_number){.id = code}; }

static smem_id statement_of(const writer *w, smem_id id) {
  return w->kernel->generated ? w->kernel->generated->insts[id].statement : id;
}

static bool is_result(const writer *w, smem_id id) {
  return !w->kernel->generated || w->kernel->generated->insts[id].is_result;
}

static bool can_compute_again(const smem_inst *inst) {
  if (smem_op_is(inst->op, SMEM_KIND_LEAF))
    return inst->op != SMEM_OP_LOCAL && inst->op != SMEM_OP_GLOBAL;
  if (smem_op_is(inst->op, SMEM_KIND_ADDRESS)) return inst->op != SMEM_OP_IS_SHARED;
  return smem_op_is(inst->op, SMEM_KINDS_INTEGER) || inst->op == SMEM_OP_SELECT;
}

// The kernel's own value where the generated code has it. One that exists only inside a statement,
// such as an address in assembly, is computed again.
static smem_id value_of(writer *w, smem_id id) {
  const smem_inst *inst = &w->kernel->insts[id];
  if (w->values[id].is_set && w->values[id].statement == w->statement) return w->values[id].code;
  bool has_run = w->statement == SMEM_NONE || statement_of(w, id) != w->statement;
  smem_id code;
  if (inst->op != SMEM_OP_CONST && is_result(w, id) && has_run) {
    code = leaf(w, SMEM_OP_INPUT, inst->bits, id);
  } else if (can_compute_again(inst) && w->depth < MAX_DEPTH) {
    smem_id operands[3] = {0};
    SMEM_ASSERT(w->arena, inst->operand_count <= 3);
    w->depth++;
    for (uint32_t i = 0; i < inst->operand_count; i++) operands[i] = value_of(w, inst->operands[i]);
    w->depth--;
    code = emit(w, *inst, operands);
  } else {
    code = unknown(w, inst->bits, SMEM_OBSTACLE_IN_STATEMENT);
  }
  w->values[id].code = code;
  w->values[id].statement = w->statement;
  w->values[id].is_set = true;
  return code;
}

// One of the things that a check follows through the kernel's phis and selects.
typedef struct question {
  smem_id (*answer)(writer *w, const struct question *q, smem_id address);
  base from;
  field wanted;
  bool in_shared_space;
} question;

static merge_code *code_of_merge(writer *w, smem_origin_kind kind, smem_id merge) {
  merge_code **known = &w->merges[kind][merge];
  if (*known) return *known;
  *known = SMEM_NEW(w->arena, merge_code, 1);
  for (int i = 0; i < FIELD_COUNT; i++) (*known)->fields[i] = SMEM_NONE;
  (*known)->distance = SMEM_NONE;
  return *known;
}

// Chooses among the answers for a merge's operands as it does among them. `*known` is set before a
// loop's back edge can ask for it.
static smem_id mirror(writer *w, const question *q, smem_id merge, unsigned bits, smem_id *known) {
  const smem_inst *inst = &w->kernel->insts[merge];
  bool is_phi = inst->op == SMEM_OP_PHI;
  if (*known != SMEM_NONE) return *known;
  if (w->depth >= MAX_DEPTH) return unknown(w, bits, SMEM_OBSTACLE_CHOICES);
  if (is_phi ? !is_result(w, merge) : statement_of(w, merge) == SMEM_NONE)
    return unknown(w, bits, SMEM_OBSTACLE_IN_STATEMENT);
  smem_id outer = w->statement;
  w->statement = is_phi ? SMEM_NONE : statement_of(w, merge);
  w->depth++;
  smem_inst like = {.op = inst->op, .bits = (uint8_t)bits, .operand_count = inst->operand_count};
  smem_id code = *known = emit(w, like, NULL);
  smem_id *operands = (smem_id *)w->code.items[code].operands;
  for (uint32_t i = 0; i < inst->operand_count; i++)
    operands[i] = is_phi || i ? q->answer(w, q, inst->operands[i]) : value_of(w, inst->operands[0]);
  w->beside.items[code] = merge;
  w->depth--;
  w->statement = outer;
  return code;
}

static smem_id object_field(writer *w, smem_id object, field wanted) {
  const smem_object *described = &w->kernel->objects[object];
  if (wanted == APPLIES) return truth(w, smem_is_enforced(w->kernel, object));
  if (wanted == BYTES && !described->dynamic) return number(w, (int64_t)described->bytes);
  if (wanted == BYTES) return to_64_bits(w, SMEM_OP_ZEXT, leaf(w, SMEM_OP_DYNAMIC_BYTES, 32, 0));
  smem_id start = leaf(w, SMEM_OP_OBJECT, 64, object);
  return wanted == SHARED_START ? start : to_64_bits(w, SMEM_OP_TO_GENERIC, start);
}

static smem_id claim_operand(writer *w, smem_id claim, unsigned operand) {
  return widened(w, SMEM_OP_SEXT, value_of(w, w->kernel->insts[claim].operands[operand]));
}

// A claim that is cut down to MAX_FACTOR is the same only in shared memory. Elsewhere it may be as
// large as it says, and needs no check.
static smem_id claim_applies(writer *w, smem_id claim) {
  const smem_inst *inst = &w->kernel->insts[claim];
  smem_id origin = w->addresses->of[inst->operands[0]].origin[SMEM_ORIGIN_OBJECT];
  if (origin < SMEM_LOST && w->kernel->insts[origin].op == SMEM_OP_OBJECT) return truth(w, true);
  smem_id is_whole = truth(w, inst->imm <= MAX_FACTOR), pointer = value_of(w, inst->operands[0]);
  for (unsigned i = 1; i <= 2; i++) {
    smem_id fits = binary(w, SMEM_OP_SLE, claim_operand(w, claim, i), number(w, MAX_FACTOR));
    is_whole = binary(w, SMEM_OP_AND, is_whole, fits);
  }
  smem_inst is_shared = {.op = SMEM_OP_IS_SHARED, .bits = 1, .operand_count = 1};
  return choice(w, is_whole, truth(w, true), emit(w, is_shared, &pointer));
}

static smem_id claim_field(writer *w, smem_id claim, field wanted) {
  const smem_inst *inst = &w->kernel->insts[claim];
  switch (wanted) {
  case APPLIES: return claim_applies(w, claim);
  case BYTES: return number(w, inst->imm < MAX_FACTOR ? (int64_t)inst->imm : MAX_FACTOR);
  case COUNT: return clamped(w, claim_operand(w, claim, 1), 0, MAX_FACTOR);
  case STRIDE: return clamped(w, claim_operand(w, claim, 2), 1, MAX_FACTOR);
  case SHARED_START: return to_64_bits(w, SMEM_OP_TO_SHARED, value_of(w, inst->operands[0]));
  default: return value_of(w, inst->operands[0]);
  }
}

static smem_id answer_field(writer *w, const question *q, smem_id address) {
  if (q->from.object != SMEM_NONE) return object_field(w, q->from.object, q->wanted);
  smem_id origin = w->addresses->of[address].origin[q->from.kind];
  unsigned bits = q->wanted == APPLIES ? 1 : 64;
  if (origin == SMEM_NONE) return q->wanted == APPLIES ? truth(w, false) : number(w, 1);
  const smem_inst *inst = origin == SMEM_LOST ? NULL : &w->kernel->insts[origin];
  if (inst && inst->op == SMEM_OP_OBJECT) return object_field(w, (smem_id)inst->imm, q->wanted);
  if (inst && inst->op == SMEM_OP_CLAIM) return claim_field(w, origin, q->wanted);
  if (inst && smem_op_is(inst->op, SMEM_KIND_MERGE))
    return mirror(w, q, origin, bits, &code_of_merge(w, q->from.kind, origin)->fields[q->wanted]);
  return unknown(w, bits,
                 q->from.kind == SMEM_ORIGIN_CLAIM ? SMEM_OBSTACLE_CLAIM : SMEM_OBSTACLE_OBJECT);
}

static smem_id field_of(writer *w, base from, smem_id address, field wanted) {
  return answer_field(w, &(question){answer_field, from, wanted, false}, address);
}

// Each dynamic array has all of the launch's bytes, from its own start.
static bool is_start(const writer *w, base from, const smem_inst *inst) {
  if (from.kind == SMEM_ORIGIN_CLAIM) return inst->op == SMEM_OP_CLAIM;
  if (inst->op != SMEM_OP_OBJECT) return false;
  const smem_object *objects = w->kernel->objects;
  return from.object == SMEM_NONE || from.object == inst->imm ||
         (objects[from.object].dynamic && objects[inst->imm].dynamic);
}

static bool only_moves_pointer(const writer *w, const smem_inst *inst) {
  if (inst->op == SMEM_OP_OFFSET) return w->kernel->insts[inst->operands[0]].op != SMEM_OP_CONST;
  return inst->op == SMEM_OP_TO_GENERIC || inst->op == SMEM_OP_TO_SHARED ||
         inst->op == SMEM_OP_OWNED || inst->op == SMEM_OP_CLAIM;
}

// Of a pointer that is not followed further back, the distance is the difference of two addresses.
static smem_id distance_before_offsets(writer *w, const question *q, smem_id address) {
  const smem_inst *inst = &w->kernel->insts[address];
  if (is_start(w, q->from, inst) || !w->addresses->of[address].shared) return number(w, 0);
  bool has_place =
      inst->op == SMEM_OP_PHI ? is_result(w, address) : statement_of(w, address) != SMEM_NONE;
  if (smem_op_is(inst->op, SMEM_KIND_MERGE) && has_place && w->depth < MAX_DEPTH / 2) {
    merge_code *known = code_of_merge(w, q->from.kind, address);
    if (known->distance_object != q->from.object) known->distance = SMEM_NONE;
    known->distance_object = q->from.object;
    return mirror(w, q, address, 64, &known->distance);
  }
  smem_id start = field_of(w, q->from, address, q->in_shared_space ? SHARED_START : GENERIC_START);
  return binary(w, SMEM_OP_SUB, value_of(w, address), start);
}

static smem_id answer_distance(writer *w, const question *q, smem_id address) {
  question rest = *q;
  smem_id sum = number(w, 0);
  for (int steps = 0; steps < MAX_OFFSETS; steps++) {
    const smem_inst *inst = &w->kernel->insts[address];
    if (is_start(w, q->from, inst) || !only_moves_pointer(w, inst)) break;
    if (inst->op == SMEM_OP_OFFSET)
      sum = binary(w, SMEM_OP_ADD, value_of(w, inst->operands[1]), sum);
    if (inst->op == SMEM_OP_TO_GENERIC || inst->op == SMEM_OP_TO_SHARED)
      rest.in_shared_space = inst->op == SMEM_OP_TO_GENERIC;
    address = inst->operands[0];
  }
  return binary(w, SMEM_OP_ADD, distance_before_offsets(w, &rest, address), sum);
}

static smem_id quantity(writer *w, smem_quantity given, smem_op widen) {
  return given.inst == SMEM_NONE ? number(w, (int64_t)given.constant)
                                 : widened(w, widen, value_of(w, given.inst));
}

// The bytes that an instruction covers, counted from its address.
typedef struct {
  smem_id size, happens;
  smem_elements part; // of a claim, in place of the size
  smem_id places[MAX_ROWS];
  unsigned count;
} coverage;

static smem_elements elements_of(writer *w, smem_id claim) {
  return (smem_elements){coded(claim_field(w, claim, COUNT)), coded(claim_field(w, claim, STRIDE)),
                         coded(claim_field(w, claim, BYTES))};
}

static coverage covered_by_claim(writer *w, smem_id claim) {
  coverage c = {.part = elements_of(w, claim), .count = 1};
  c.happens = binary(w, SMEM_OP_SLT, number(w, 0), c.part.count.id);
  c.places[0] = number(w, 0);
  return c;
}

// An object has no gaps, so it holds all rows if it holds the first and the last.
static coverage covered_by_access(writer *w, const smem_inst *inst, smem_origin_kind kind) {
  smem_extent extent = smem_extent_of(w->kernel, inst);
  smem_id size = quantity(w, extent.bytes, SMEM_OP_ZEXT), most = number(w, MAX_SIZE);
  coverage c = {.size = choice(w, binary(w, SMEM_OP_ULT, most, size), most, size), .count = 1};
  c.happens = binary(w, SMEM_OP_NE, size, number(w, 0));
  if (inst->when != SMEM_NONE)
    c.happens = choice(w, value_of(w, inst->when), c.happens, truth(w, false));
  c.places[0] = number(w, 0);
  SMEM_ASSERT(w->arena, extent.rows.inst == SMEM_NONE && extent.rows.constant <= MAX_ROWS);
  for (int64_t row = 1; row < (int64_t)extent.rows.constant; row++)
    if (kind == SMEM_ORIGIN_CLAIM || row + 1 == (int64_t)extent.rows.constant)
      c.places[c.count++] =
          binary(w, SMEM_OP_MUL, quantity(w, extent.pitch, SMEM_OP_SEXT), number(w, row));
  return c;
}

static smem_id write_bounds(writer *w, const smem_runtime_check *check, base from) {
  const smem_inst *inst = &w->kernel->insts[check->inst];
  smem_id address = inst->operands[check->operand];
  smem_arithmetic in = as_code(w);
  coverage c = inst->op == SMEM_OP_CLAIM ? covered_by_claim(w, check->inst)
                                         : covered_by_access(w, inst, from.kind);
  question q = {.answer = answer_distance,
                .from = from,
                .in_shared_space = smem_in_shared_space(inst, check->operand)};
  smem_id distance = answer_distance(w, &q, address), holds = truth(w, true);
  smem_elements limits = {.bytes = coded(field_of(w, from, address, BYTES))};
  if (from.kind == SMEM_ORIGIN_CLAIM) {
    limits.count = coded(field_of(w, from, address, COUNT));
    limits.stride = coded(field_of(w, from, address, STRIDE));
  }
  for (unsigned i = 0; i < c.count; i++) {
    smem_number at = coded(binary(w, SMEM_OP_ADD, distance, c.places[i]));
    smem_number inside = inst->op == SMEM_OP_CLAIM ? smem_part_lies_on(&in, at, c.part, limits)
                         : from.kind == SMEM_ORIGIN_CLAIM
                             ? smem_lies_on(&in, at, coded(c.size), limits)
                             : smem_fits(&in, at, coded(c.size), limits.bytes);
    holds = binary(w, SMEM_OP_AND, inside.id, holds);
  }
  return only_if(w, c.happens, only_if(w, field_of(w, from, address, APPLIES), holds));
}

static smem_id write_condition(writer *w, smem_id id) {
  const smem_inst *inst = &w->kernel->insts[id];
  if (inst->op != SMEM_OP_CLAIM) return value_of(w, inst->operands[0]);
  smem_arithmetic in = as_code(w);
  smem_elements given = {.count = coded(claim_operand(w, id, 1)),
                         .stride = coded(claim_operand(w, id, 2))};
  return smem_is_valid_claim(&in, given).id;
}

// For each instruction of the code, the obstacle that spoils it.
static const smem_obstacle *find_obstacles(const writer *w) {
  smem_obstacle *obstacles = SMEM_NEW(w->arena, smem_obstacle, w->code.count);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t id = 0; id < w->code.count; id++) {
      const smem_inst *inst = &w->code.items[id];
      if (obstacles[id]) continue;
      if (inst->op == SMEM_OP_UNKNOWN) obstacles[id] = (smem_obstacle)inst->imm;
      for (uint32_t i = 0; i < inst->operand_count && !obstacles[id]; i++)
        obstacles[id] = obstacles[inst->operands[i]];
      changed |= obstacles[id] != SMEM_OBSTACLE_NONE;
    }
  }
  return obstacles;
}

enum { CONDITION, IN_OBJECT, ON_CLAIM, PART_COUNT };
typedef smem_id check_parts[PART_COUNT];

static void write_parts(writer *w, const smem_runtime_check *check, check_parts parts) {
  w->statement = statement_of(w, check->inst);
  SMEM_ASSERT(w->arena, w->statement != SMEM_NONE);
  SMEM_ASSERT(w->arena, check->of_condition || check->in_object || check->on_claim);
  parts[CONDITION] = check->of_condition ? write_condition(w, check->inst) : SMEM_NONE;
  parts[IN_OBJECT] = check->in_object
                         ? write_bounds(w, check, (base){SMEM_ORIGIN_OBJECT, check->object})
                         : SMEM_NONE;
  parts[ON_CLAIM] =
      check->on_claim ? write_bounds(w, check, (base){SMEM_ORIGIN_CLAIM, SMEM_NONE}) : SMEM_NONE;
}

void smem_write_checks(smem_arena *arena, const smem_addresses *addresses, smem_result *result) {
  const smem_kernel *kernel = addresses->kernel;
  writer w = {.arena = arena, .kernel = kernel, .addresses = addresses};
  w.values = smem_alloc(arena, kernel->inst_count, sizeof *w.values);
  for (int kind = 0; kind < SMEM_ORIGIN_KINDS; kind++)
    w.merges[kind] = SMEM_NEW(arena, merge_code *, kernel->inst_count);
  check_parts *parts = SMEM_NEW(arena, check_parts, result->checks.count);
  for (size_t i = 0; i < result->checks.count; i++)
    write_parts(&w, &result->checks.items[i], parts[i]);

  const smem_obstacle *obstacles = find_obstacles(&w);
  for (size_t id = 0; id < w.code.count; id++)
    if (obstacles[id]) w.beside.items[id] = SMEM_NONE;
  for (size_t i = 0; i < result->checks.count; i++) {
    smem_runtime_check *check = &result->checks.items[i];
    check->holds = SMEM_NONE;
    check->obstacle = SMEM_OBSTACLE_NONE;
    for (const smem_id *part = parts[i]; part < parts[i] + PART_COUNT; part++) {
      if (*part == SMEM_NONE) continue;
      if (obstacles[*part])
        check->obstacle = obstacles[*part];
      else if (check->holds == SMEM_NONE)
        check->holds = *part;
      else
        check->holds = binary(&w, SMEM_OP_AND, check->holds, *part);
    }
  }
  result->check_code = (smem_check_code){{(uint32_t)w.code.count, w.code.items}, w.beside.items};
}
