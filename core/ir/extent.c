#include "ir/extent.h"

enum { MBARRIER_BYTES = 8 };

static smem_quantity fixed(uint64_t constant) { return (smem_quantity){SMEM_NONE, constant}; }

static smem_quantity operand(const smem_kernel *kernel, const smem_inst *inst, unsigned index) {
  const smem_inst *given = &kernel->insts[inst->operands[index]];
  bool is_small = given->op == SMEM_OP_CONST && !(given->imm >> (given->bits - 1));
  return is_small ? fixed(given->imm) : (smem_quantity){inst->operands[index], 0};
}

smem_extent smem_extent_of(const smem_kernel *kernel, const smem_inst *access) {
  smem_extent extent = {.bytes = fixed(access->imm), .rows = fixed(1), .pitch = fixed(0)};
  if (access->op == SMEM_OP_COPY || access->op == SMEM_OP_FILL)
    extent.bytes = operand(kernel, access, 2);
  if (access->op == SMEM_OP_BULK_READ || access->op == SMEM_OP_BULK_WRITE)
    extent.bytes = operand(kernel, access, 1);
  if (access->op == SMEM_OP_OPERAND_READ) extent.bytes = fixed(1); // ir/operand.h has the rest
  if (access->op == SMEM_OP_ATOMIC)
    extent.bytes = fixed(kernel->insts[access->operands[1]].bits / 8);
  if (smem_op_is(access->op, SMEM_KIND_MBARRIER)) extent.bytes = fixed(MBARRIER_BYTES);
  if (smem_op_has(access->op, SMEM_BY_ANY_LANE)) {
    extent.pitch = operand(kernel, access, 1);
    extent.rows = operand(kernel, access, 2);
  }
  return extent;
}

static smem_number apply(const smem_arithmetic *in, smem_op op, smem_number a, smem_number b) {
  return in->apply(in->context, op, a, b);
}

static smem_number number(const smem_arithmetic *in, int64_t value) {
  return in->constant(in->context, value);
}

// Nothing is added to the distance, which in a check may be any 64-bit number.
smem_number smem_fits(const smem_arithmetic *in, smem_number distance, smem_number size,
                      smem_number room) {
  smem_number after_start = apply(in, SMEM_OP_SLE, number(in, 0), distance);
  smem_number before_end = apply(in, SMEM_OP_SLE, distance, apply(in, SMEM_OP_SUB, room, size));
  return apply(in, SMEM_OP_AND, after_start, before_end);
}

static smem_number last_element(const smem_arithmetic *in, smem_elements claim) {
  smem_number steps = apply(in, SMEM_OP_SUB, claim.count, number(in, 1));
  return apply(in, SMEM_OP_MUL, steps, apply(in, SMEM_OP_MUL, claim.stride, claim.bytes));
}

smem_number smem_lies_on(const smem_arithmetic *in, smem_number distance, smem_number size,
                         smem_elements claim) {
  smem_number one = number(in, 1), pitch = apply(in, SMEM_OP_MUL, claim.stride, claim.bytes);
  smem_number room = apply(in, SMEM_OP_ADD, last_element(in, claim), claim.bytes);
  smem_number inside = smem_fits(in, distance, size, room);
  inside = apply(in, SMEM_OP_AND, inside, apply(in, SMEM_OP_SLE, one, claim.count));
  smem_number into_element = apply(in, SMEM_OP_SREM, distance, pitch);
  smem_number on_element =
      apply(in, SMEM_OP_SLE, into_element, apply(in, SMEM_OP_SUB, claim.bytes, size));
  smem_number dense = apply(in, SMEM_OP_SLE, claim.stride, one);
  return apply(in, SMEM_OP_AND, inside, apply(in, SMEM_OP_OR, dense, on_element));
}

// From one element to the next, the part drifts by the same few bytes within the claim's elements.
// It cannot jump a gap, which is at least as wide as one of those.
smem_number smem_part_lies_on(const smem_arithmetic *in, smem_number distance, smem_elements part,
                              smem_elements claim) {
  smem_number last = apply(in, SMEM_OP_ADD, distance, last_element(in, part));
  smem_number ends = apply(in, SMEM_OP_AND, smem_lies_on(in, distance, part.bytes, claim),
                           smem_lies_on(in, last, part.bytes, claim));
  smem_number pitch = apply(in, SMEM_OP_MUL, claim.stride, claim.bytes);
  smem_number second =
      apply(in, SMEM_OP_ADD, distance, apply(in, SMEM_OP_MUL, part.stride, part.bytes));
  smem_number start = apply(in, SMEM_OP_SREM, distance, pitch);
  smem_number drift = apply(in, SMEM_OP_SUB, apply(in, SMEM_OP_SREM, second, pitch), start);
  smem_number steps = apply(in, SMEM_OP_SUB, part.count, number(in, 1));
  smem_number end = apply(in, SMEM_OP_ADD, start, apply(in, SMEM_OP_MUL, steps, drift));
  smem_number only_ends = apply(in, SMEM_OP_SLE, part.count, number(in, 2));
  smem_number dense = apply(in, SMEM_OP_SLE, claim.stride, number(in, 1));
  smem_number between = apply(in, SMEM_OP_OR, apply(in, SMEM_OP_OR, only_ends, dense),
                              smem_fits(in, end, part.bytes, claim.bytes));
  return apply(in, SMEM_OP_AND, ends, between);
}

smem_number smem_is_valid_claim(const smem_arithmetic *in, smem_elements claim) {
  smem_number one = number(in, 1), at_most_one = apply(in, SMEM_OP_SLE, claim.count, one);
  return apply(in, SMEM_OP_OR, at_most_one, apply(in, SMEM_OP_SLE, one, claim.stride));
}
