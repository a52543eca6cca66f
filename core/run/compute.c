#include "run/compute.h"

#include "ir/address_space.h"
#include "run/cluster.h"
#include "run/regions.h"

#include <string.h>

static uint32_t merged_origin(const interpreter *m, smem_op op, scalar a, scalar b,
                              scalar *result) {
  const bool compares = smem_op_has(op, SMEM_INEQUALITY);
  if (a.origin && b.origin && (op == SMEM_OP_SUB || compares)) {
    // The distance between two objects is this interpreter's choice.
    const region *x = &run_regions(m)[a.origin], *y = &run_regions(m)[b.origin];
    if (x->kind != REGION_CLAIM && y->kind != REGION_CLAIM && x->base != y->base)
      result->rests |= RESTS_GUESS;
    return 0;
  }
  switch (op) {
  case SMEM_OP_ADD:
  case SMEM_OP_OR: return a.origin && b.origin ? 0 : a.origin | b.origin;
  case SMEM_OP_XOR: { // it also swaps buffers, and then the address alone says where it points
    const uint32_t origin = a.origin && b.origin ? 0 : a.origin | b.origin;
    const region *from = &run_regions(m)[origin];
    const bool leaves =
        from->kind == REGION_SHARED && result->bits % BLOCK_PITCH - from->base >= from->bytes;
    return leaves ? 0 : origin;
  }
  case SMEM_OP_AND:
  case SMEM_OP_TRUNC: return result->bits >= FIRST_SHARED_ADDRESS && !b.origin ? a.origin : 0;
  case SMEM_OP_SUB:
  case SMEM_OP_ZEXT:
  case SMEM_OP_SEXT: return a.origin;
  default: return 0;
  }
}

// Data that the kernel masks, or compares with a constant, has a range that its author expects.
SMEM_INLINED bool tames_data(smem_op op, scalar a, scalar b, unsigned bits) {
  switch (op) {
  case SMEM_OP_AND: // a wide mask only drops a sign or aligns
    return !(a.rests & b.rests & RESTS_RAW_DATA) && bits > 1 &&
           (a.rests & RESTS_RAW_DATA ? b : a).bits < 1 << 20;
  case SMEM_OP_UREM: return !(b.rests & RESTS_RAW_DATA);
  case SMEM_OP_SREM: return !(b.rests & RESTS_RAW_DATA) && smem_signed_value(a.bits, bits) >= 0;
  case SMEM_OP_EQ:
  case SMEM_OP_NE: return !(a.rests & b.rests & RESTS_RAW_DATA);
  default: return smem_op_has(op, SMEM_INEQUALITY) && (!a.rests || !b.rests);
  }
}

static bool is_plain_zero(scalar x) { return x.bits == 0 && !(x.rests & RESTS_GUESS); }

SMEM_INLINED scalar integer_result(const cursor *c, smem_op op, unsigned operand_bits, scalar a,
                                   scalar b) {
  const smem_inst *inst = c->inst;
  uint64_t bits = 0;
  uint32_t rests = a.rests | b.rests, origin = 0;
  if (!smem_evaluate_integer(op, inst->flags, inst->bits, operand_bits, a.bits, b.bits, &bits))
    rests |= RESTS_GUESS;
  if (a.origin | b.origin) {
    scalar merged = {.bits = bits, .rests = rests};
    origin = merged_origin(c->m, op, a, b, &merged);
    rests = merged.rests;
  }
  if ((rests & RESTS_RAW_DATA) && tames_data(op, a, b, operand_bits)) {
    rests &= ~(uint32_t)RESTS_RAW_DATA;
    if ((op == SMEM_OP_EQ || op == SMEM_OP_NE) && a.bits != b.bits) {
      c->m->result.has_wish = true;
      c->m->result.wish =
          (uint64_t)smem_signed_value((a.rests & RESTS_RAW_DATA ? b : a).bits, operand_bits);
    }
  }
  if ((rests & RESTS_GUESS) && (op == SMEM_OP_AND || op == SMEM_OP_MUL)) {
    if (is_plain_zero(a)) rests = a.rests;
    if (is_plain_zero(b)) rests = b.rests;
  }
  return (scalar){bits, rests, origin};
}

// Mixes a function's name into a number x, as x * factor + sum.
typedef struct {
  uint64_t factor, sum;
} name_digest;

static name_digest digest_name(const char *name) {
  name_digest digest = {.factor = 1};
  for (const char *letter = name; letter && *letter; letter++)
    digest = (name_digest){digest.factor * 31, digest.sum * 31 + (unsigned char)*letter};
  return digest;
}

// A floating-point function of free data is as free as the data; anything else is a guess.
SMEM_INLINED scalar unknown_result(const cursor *c, name_digest name, unsigned lane) {
  const smem_inst *inst = c->inst;
  if (!inst->operand_count && !c->m->facts->demanded[c->at->id]) return (scalar){0};
  // There may be no block left to cancel.
  if (inst->imm == SMEM_FUNCTION_CANCELED) return (scalar){0};
  const bool pure = inst->flags & SMEM_PURE;
  scalar result = {.bits = (pure ? 0 : ++c->m->result.guesses) * name.factor + name.sum};
  uint64_t operands = 0;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    const scalar x = in_lane(register_at(c->m, c->w, c->m->code->slots[inst->operands[i]]), lane);
    operands = mix_bits(operands ^ x.bits);
    result.rests |= x.rests;
  }
  if (!pure) run_note_effect(c->m, c->at->id, operands);
  const bool floating = inst->bits >= 32 && ((inst->flags & SMEM_FLOATING) ||
                                             c->m->facts->used_as[c->at->id] == USED_AS_FLOAT);
  const bool half = inst->bits == 16;
  if (!pure || !(floating || half) || !(result.rests & RESTS_DATA)) result.rests |= RESTS_GUESS;
  if (result.rests & RESTS_DATA) result.rests |= RESTS_RAW_DATA;
  result.bits = mix_bits(result.bits ^ operands);
  // From 0 to 1, which is in the range of nearly every function.
  if (floating) result.bits = smem_float_bits((double)(result.bits >> 44) / (1 << 20), inst->bits);
  if (inst->bits) result.bits = smem_low_bits(result.bits, inst->bits);
  return result;
}

static scalar match_result(const cursor *c, unsigned lane) {
  const scalar own = operand(c, 0, lane), mask = operand(c, 1, lane);
  scalar result = {.rests = mask.rests | (mask.bits == c->lanes ? 0 : RESTS_GUESS)};
  FOR_LANES(other, c->lanes) {
    const scalar value = operand(c, 0, other);
    if (value.bits == own.bits) result.bits |= LANE_BIT(other);
    result.rests |= value.rests;
  }
  c->m->result.steps++;
  return result;
}

static scalar thread_index(const cursor *c, unsigned lane) {
  const scalar *block = c->m->setup->block;
  unsigned rank = c->w->index % c->m->block_warps * SMEM_WARP_SIZE + lane;
  if (c->inst->imm > 0) rank /= (unsigned)block[0].bits;
  if (c->inst->imm > 1) rank /= (unsigned)block[1].bits;
  const unsigned index = rank % (unsigned)block[c->inst->imm].bits;
  return (scalar){.bits = index, .rests = index ? block[c->inst->imm].rests : 0};
}

// A minimum or maximum that yields its bound is as free as an argument, whatever data it cut off.
static scalar select_result(const cursor *c, unsigned lane) {
  const scalar condition = operand(c, 0, lane);
  scalar chosen = operand(c, condition.bits ? 1 : 2, lane);
  uint32_t rests = condition.rests;
  const smem_inst *test = &c->m->kernel->insts[c->inst->operands[0]];
  const smem_id a = c->inst->operands[1], b = c->inst->operands[2];
  if ((rests & RESTS_DATA) && smem_op_has(test->op, SMEM_INEQUALITY) &&
      ((test->operands[0] == a && test->operands[1] == b) ||
       (test->operands[0] == b && test->operands[1] == a)))
    rests = (rests & ~(uint32_t)(RESTS_DATA | RESTS_RAW_DATA)) | RESTS_ARGUMENT;
  chosen.rests |= rests;
  return chosen;
}

SMEM_INLINED scalar float_result(const smem_inst *inst, unsigned operand_bits, scalar a, scalar b) {
  uint64_t bits = 0;
  uint32_t rests = a.rests | b.rests;
  if (!smem_evaluate_float((smem_float_op)inst->imm, inst->bits, operand_bits, a.bits, b.bits,
                           &bits))
    rests |= RESTS_GUESS;
  if (inst->bits == 1) rests &= ~(uint32_t)RESTS_RAW_DATA;
  return (scalar){.bits = bits, .rests = rests};
}

static scalar lane_result(const cursor *c, unsigned operand_bits, unsigned lane) {
  const smem_inst *inst = c->inst;
  scalar a = operand(c, 0, lane);
  const scalar b = inst->operand_count > 1 ? operand(c, 1, lane) : (scalar){0};
  switch (inst->op) {
  case SMEM_OP_THREAD_IDX: return thread_index(c, lane);
  case SMEM_OP_BLOCK_IDX: return run_block_index(c);
  case SMEM_OP_IN_BLOCK: return run_address_in_block(c, a, b);
  case SMEM_OP_BOX:
  case SMEM_OP_CLUSTER_DIM: return (scalar){.rests = RESTS_GUESS};
  case SMEM_OP_LANE: return (scalar){.bits = lane, .rests = lane ? c->m->setup->block[0].rests : 0};
  case SMEM_OP_ACTIVE_MASK:
    return (scalar){.bits = c->lanes, .rests = c->w->control[lane] | RESTS_LAUNCH};
  case SMEM_OP_SELECT: return select_result(c, lane);
  case SMEM_OP_OFFSET: return (scalar){a.bits + b.bits, a.rests | b.rests, a.origin};
  case SMEM_OP_TO_POINTER: return a;
  case SMEM_OP_TO_GENERIC: a.bits += SMEM_SHARED_WINDOW; return a;
  case SMEM_OP_TO_SHARED: a.bits -= SMEM_SHARED_WINDOW; return a;
  case SMEM_OP_IS_SHARED: {
    const region_kind kind = run_regions(c->m)[a.origin].kind;
    const bool shared = a.origin ? kind == REGION_SHARED || kind == REGION_CLAIM
                                 : a.bits - SMEM_SHARED_WINDOW < MAX_SHARED_BYTES;
    const bool is_mapped =
        shared && a.bits - SMEM_SHARED_WINDOW >= MAX_SHARED_BYTES && c->m->blocks > 1;
    return (scalar){.bits = shared, .rests = a.rests | (is_mapped ? RESTS_GUESS : 0)};
  }
  case SMEM_OP_FLOAT: return float_result(inst, operand_bits, a, b);
  case SMEM_OP_UNKNOWN:
    return run_is_match(inst) ? match_result(c, lane)
                              : unknown_result(c, digest_name(inst->name), lane);
  default: return integer_result(c, inst->op, operand_bits, a, b);
  }
}

// The first two operands in each lane. One that is the same in all lanes is read from the first.
typedef struct {
  const scalar *a, *b;
  unsigned a_mask, b_mask;
} operand_lanes;

SMEM_INLINED operand_lanes operands_of(const cursor *c) {
  static const scalar NONE = {0};
  const warp_register *x = register_at(c->m, c->w, c->at->in[0]);
  operand_lanes in = {.a = x->lanes, .a_mask = x->same ? 0 : ~0U, .b = &NONE};
  if (c->inst->operand_count < 2) return in;
  const warp_register *y = register_at(c->m, c->w, c->at->in[1]);
  in.b = y->lanes;
  in.b_mask = y->same ? 0 : ~0U;
  return in;
}

// As lane_result in each lane, but the frequent operations are picked once for all of them.
static void compute_with_care(const cursor *c, lane_set lanes, unsigned operand_bits, scalar *to) {
  const operand_lanes in = operands_of(c);
#define INTEGER(op)                                                                                \
  case op:                                                                                         \
    FOR_LANES(lane, lanes)                                                                         \
    to[lane] =                                                                                     \
        integer_result(c, op, operand_bits, in.a[lane & in.a_mask], in.b[lane & in.b_mask]);       \
    return
  switch (c->inst->op) {
    INTEGER(SMEM_OP_ADD);
    INTEGER(SMEM_OP_MUL);
    INTEGER(SMEM_OP_UDIV);
    INTEGER(SMEM_OP_SDIV);
    INTEGER(SMEM_OP_UREM);
    INTEGER(SMEM_OP_SREM);
    INTEGER(SMEM_OP_SHL);
    INTEGER(SMEM_OP_LSHR);
    INTEGER(SMEM_OP_ASHR);
    INTEGER(SMEM_OP_AND);
    INTEGER(SMEM_OP_OR);
    INTEGER(SMEM_OP_XOR);
    INTEGER(SMEM_OP_ZEXT);
    INTEGER(SMEM_OP_TRUNC);
  case SMEM_OP_FLOAT:
    FOR_LANES(lane, lanes)
    to[lane] = float_result(c->inst, operand_bits, in.a[lane & in.a_mask], in.b[lane & in.b_mask]);
    return;
  default: break;
  }
#undef INTEGER
  if (c->inst->op == SMEM_OP_UNKNOWN && !run_is_match(c->inst)) {
    const name_digest name = digest_name(c->inst->name);
    FOR_LANES(lane, lanes) to[lane] = unknown_result(c, name, lane);
  } else {
    FOR_LANES(lane, lanes) to[lane] = lane_result(c, operand_bits, lane);
  }
}

// What a value rests on and its origin, as one word.
static uint64_t marks_of(const scalar *x) {
  uint64_t marks = 0;
  memcpy(&marks, (const char *)x + offsetof(scalar, rests), sizeof marks);
  return marks;
}

static void set_scalar(scalar *x, uint64_t bits, uint64_t marks) {
  x->bits = bits;
  memcpy((char *)x + offsetof(scalar, rests), &marks, sizeof marks);
}

// The commonest operations, on values that need none of the care above. Returns the lanes that do.
static lane_set compute_plain(const cursor *c, unsigned operand_bits, scalar *to) {
  const smem_inst *inst = c->inst;
  const operand_lanes in = operands_of(c);
  const lane_set lanes = c->lanes;
  const uint64_t needs_care =
      marks_of(&(scalar){.rests = RESTS_RAW_DATA | RESTS_GUESS, .origin = UINT32_MAX});
  const uint64_t mask = smem_low_bits(UINT64_MAX, inst->bits);
  const uint64_t sign = UINT64_C(1) << (operand_bits - 1);
  // Operands below this cannot overflow a sum, and those below its root cannot overflow a product.
  const bool wraps = !(inst->flags & SMEM_NO_SIGNED_WRAP);
  const uint64_t small = sign / 2, root = UINT64_C(1) << (operand_bits - 1) / 2;
  lane_set left = 0;
#define IN_LANE(safe, value)                                                                       \
  do {                                                                                             \
    const scalar *p = &in.a[lane & in.a_mask], *q = &in.b[lane & in.b_mask];                       \
    const uint64_t a = p->bits, b = q->bits, marks = marks_of(p) | marks_of(q);                    \
    (void)b;                                                                                       \
    if (__builtin_expect((safe) && !(marks & needs_care), true))                                   \
      set_scalar(&to[lane], (uint64_t)(value) & mask, marks);                                      \
    else                                                                                           \
      left |= LANE_BIT(lane);                                                                      \
  } while (0)
#define EACH_LANE(safe, value)                                                                     \
  if (lanes == ~(lane_set)0) {                                                                     \
    for (size_t lane = 0; lane < SMEM_WARP_SIZE; lane++) IN_LANE(safe, value);                     \
  } else {                                                                                         \
    FOR_LANES(lane, lanes) IN_LANE(safe, value);                                                   \
  }                                                                                                \
  return left
  switch (inst->op) {
  case SMEM_OP_ADD: EACH_LANE(wraps || (a | b) < small, a + b);
  case SMEM_OP_SUB: EACH_LANE(wraps || (a | b) < sign, a - b);
  case SMEM_OP_MUL: EACH_LANE(wraps || (a | b) < root, a * b);
  case SMEM_OP_SHL: EACH_LANE(b < operand_bits && (wraps || a < sign >> b), a << b);
  case SMEM_OP_LSHR: EACH_LANE(b < operand_bits, a >> b);
  case SMEM_OP_AND: EACH_LANE(true, a & b);
  case SMEM_OP_OR: EACH_LANE(true, a | b);
  case SMEM_OP_XOR: EACH_LANE(true, a ^ b);
  case SMEM_OP_EQ: EACH_LANE(true, a == b);
  case SMEM_OP_NE: EACH_LANE(true, a != b);
  case SMEM_OP_ULT: EACH_LANE(true, a < b);
  case SMEM_OP_ULE: EACH_LANE(true, a <= b);
  case SMEM_OP_SLT: EACH_LANE(true, (a ^ sign) < (b ^ sign));
  case SMEM_OP_SLE: EACH_LANE(true, (a ^ sign) <= (b ^ sign));
  case SMEM_OP_ZEXT:
  case SMEM_OP_TRUNC: EACH_LANE(true, a);
  case SMEM_OP_SEXT: EACH_LANE(true, (a ^ sign) - sign);
  case SMEM_OP_OFFSET:
    FOR_LANES(lane, lanes) {
      const scalar *p = &in.a[lane & in.a_mask], *q = &in.b[lane & in.b_mask];
      set_scalar(&to[lane], p->bits + q->bits,
                 marks_of(p) | marks_of(&(scalar){.rests = q->rests}));
    }
    return 0;
  default: return c->lanes;
  }
#undef EACH_LANE
#undef IN_LANE
}

static bool same_in_all_lanes(const cursor *c) {
  const smem_inst *inst = c->inst;
  if (inst->operand_count == 0 || inst->op == SMEM_OP_UNKNOWN) return false;
  for (uint32_t i = 0; i < inst->operand_count && i < 4; i++)
    if (!register_at(c->m, c->w, c->at->in[i])->same) return false;
  return true;
}

void run_compute(cursor *c) {
  const smem_inst *inst = c->inst;
  const unsigned operand_bits =
      inst->operand_count ? c->m->kernel->insts[inst->operands[0]].bits : 0;
  if (c->at->to == SLOT_UNUSED) {
    FOR_LANES(lane, c->lanes) lane_result(c, operand_bits, lane);
  } else if (same_in_all_lanes(c)) {
    set_register(c->m, c->w, c->at->to, c->lanes, lane_result(c, operand_bits, 0));
  } else {
    scalar *to = open_register(c->m, c->w, c->at->to, c->lanes);
    const lane_set left = operand_bits ? compute_plain(c, operand_bits, to) : c->lanes;
    if (left) compute_with_care(c, left, operand_bits, to);
    c->m->result.steps += left ? 3 : 1;
  }
}
