// The switch on widths has no default, so a new operation does not compile until it has a rule.
#include "ir/typing.h"

#include "ir/evaluate.h"

enum { AXES = 3, TYPE_FLAGS = SMEM_POINTER | SMEM_SHARED_SPACE | SMEM_FLOATING };

// The widths of the value and of the first operands; 0 where there is none.
typedef struct {
  unsigned own, a, b, c, d;
} widths;

static bool are(widths w, unsigned own, unsigned a, unsigned b) {
  return w.own == own && w.a == a && w.b == b;
}

static bool is_float_width(unsigned bits) { return bits == 32 || bits == 64; }

static bool float_widths_fit(smem_float_op op, widths w) {
  switch (op) {
  case SMEM_FLOAT_ADD:
  case SMEM_FLOAT_SUB:
  case SMEM_FLOAT_MUL:
  case SMEM_FLOAT_DIV:
  case SMEM_FLOAT_MIN:
  case SMEM_FLOAT_MAX: return is_float_width(w.a) && are(w, w.a, w.a, w.a);
  case SMEM_FLOAT_SQRT:
  case SMEM_FLOAT_FLOOR:
  case SMEM_FLOAT_CEIL:
  case SMEM_FLOAT_LOG2:
  case SMEM_FLOAT_EXP2: return is_float_width(w.a) && are(w, w.a, w.a, 0);
  case SMEM_FLOAT_LESS:
  case SMEM_FLOAT_LESS_EQUAL:
  case SMEM_FLOAT_EQUAL: return is_float_width(w.a) && are(w, 1, w.a, w.a);
  case SMEM_FLOAT_RESIZE: return is_float_width(w.a) && is_float_width(w.own) && !w.b;
  case SMEM_FLOAT_FROM_SIGNED:
  case SMEM_FLOAT_FROM_UNSIGNED: return is_float_width(w.own) && !w.b;
  case SMEM_FLOAT_TO_SIGNED:
  case SMEM_FLOAT_TO_UNSIGNED: return is_float_width(w.a) && w.own && !w.b;
  }
  return false;
}

static unsigned vote_width(uint64_t op) {
  return op == SMEM_VOTE_NONE ? 0 : op == SMEM_VOTE_ALL || op == SMEM_VOTE_ANY ? 1 : 32;
}

static bool has_operands_of_own_width(const smem_inst *insts, const smem_inst *inst) {
  for (uint32_t i = 0; i < inst->operand_count; i++)
    if (insts[inst->operands[i]].bits != inst->bits) return false;
  return true;
}

static bool widths_fit(const smem_kernel *kernel, const smem_inst *insts, const smem_inst *inst) {
  unsigned of[4] = {0};
  for (uint32_t i = 0; i < inst->operand_count && i < 4; i++) of[i] = insts[inst->operands[i]].bits;
  const widths w = {inst->bits, of[0], of[1], of[2], of[3]};
  switch (inst->op) {
  case SMEM_OP_CONST:
  case SMEM_OP_INPUT:
  case SMEM_OP_UNKNOWN: return w.own;
  case SMEM_OP_PARAM: return w.own == kernel->params[inst->imm].bits;
  case SMEM_OP_THREAD_IDX:
  case SMEM_OP_BLOCK_DIM:
  case SMEM_OP_BLOCK_IDX:
  case SMEM_OP_GRID_DIM:
  case SMEM_OP_CLUSTER_DIM:
  case SMEM_OP_LANE:
  case SMEM_OP_DYNAMIC_BYTES:
  case SMEM_OP_ACTIVE_MASK: return w.own == 32;
  case SMEM_OP_OBJECT:
  case SMEM_OP_LOCAL:
  case SMEM_OP_GLOBAL: return w.own == 64;
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_MUL:
  case SMEM_OP_UDIV:
  case SMEM_OP_SDIV:
  case SMEM_OP_UREM:
  case SMEM_OP_SREM:
  case SMEM_OP_SHL:
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR:
  case SMEM_OP_AND:
  case SMEM_OP_OR:
  case SMEM_OP_XOR:
  case SMEM_OP_BIT_REVERSE:
  case SMEM_OP_POPCOUNT:
  case SMEM_OP_CTLZ:
  case SMEM_OP_CTTZ:
  case SMEM_OP_PHI: return has_operands_of_own_width(insts, inst);
  case SMEM_OP_EQ:
  case SMEM_OP_NE:
  case SMEM_OP_ULT:
  case SMEM_OP_ULE:
  case SMEM_OP_SLT:
  case SMEM_OP_SLE: return are(w, 1, w.a, w.a);
  case SMEM_OP_ZEXT:
  case SMEM_OP_SEXT: return w.own > w.a;
  case SMEM_OP_TRUNC: return w.own && w.own < w.a;
  case SMEM_OP_SELECT: return are(w, w.c, 1, w.c);
  case SMEM_OP_OFFSET: return are(w, 64, 64, 64);
  case SMEM_OP_TO_POINTER:
  case SMEM_OP_TO_GENERIC:
  case SMEM_OP_TO_SHARED:
  case SMEM_OP_OWNED:
  case SMEM_OP_CLAIM: return w.own == 64 && w.a == 64;
  case SMEM_OP_IN_BLOCK: return are(w, w.a, w.a, 32) && w.a >= 32;
  case SMEM_OP_BOX: return are(w, 32, 64, 0);
  case SMEM_OP_BULK_READ:
  case SMEM_OP_BULK_WRITE:
  case SMEM_OP_MBARRIER_BYTES: return are(w, 0, 64, 32) && (!w.c || w.c == 32);
  case SMEM_OP_OPERAND_READ: return are(w, 0, 64, 64) && w.c == 32 && (!w.d || w.d == 32);
  case SMEM_OP_QUEUE_WAIT: return are(w, 0, 32, 0) && insts[inst->operands[0]].op == SMEM_OP_CONST;
  case SMEM_OP_IS_SHARED: return are(w, 1, 64, 0);
  case SMEM_OP_FLOAT: return float_widths_fit((smem_float_op)inst->imm, w);
  case SMEM_OP_LOAD: return w.a == 64 && (w.own + 7) / 8 == inst->imm;
  case SMEM_OP_STORE: return are(w, 0, 64, 8 * (unsigned)inst->imm);
  case SMEM_OP_ATOMIC:
    return are(w, w.b, 64, w.b) && w.b % 8 == 0 &&
           w.c == (inst->imm == SMEM_ATOMIC_COMPARE_EXCHANGE ? w.b : 0);
  case SMEM_OP_FILL: return are(w, 0, 64, 8) && w.c == 64;
  case SMEM_OP_COPY:
  case SMEM_OP_READ_ROWS:
  case SMEM_OP_WRITE_ROWS: return are(w, 0, 64, 64) && w.c == 64;
  case SMEM_OP_ASYNC_COPY: return are(w, 0, 64, 64);
  case SMEM_OP_BARRIER: return are(w, vote_width(inst->imm), inst->imm != SMEM_VOTE_NONE, 0);
  case SMEM_OP_LANES_MEET:
  case SMEM_OP_WARP_BARRIER: return are(w, 0, 32, 0);
  case SMEM_OP_SHUFFLE: return are(w, 32, 32, 32) && w.c == 32 && w.d == 32;
  case SMEM_OP_VOTE: return are(w, vote_width(inst->imm), 32, 1);
  case SMEM_OP_NAMED_BARRIER: return are(w, 0, 32, 32);
  case SMEM_OP_MBARRIER_INIT: return are(w, 0, 64, 32);
  case SMEM_OP_MBARRIER_ARRIVE: return are(w, 64, 64, 32);
  case SMEM_OP_MBARRIER_TEST: return are(w, 1, 64, inst->imm ? 32 : 64);
  case SMEM_OP_ASSUME:
  case SMEM_OP_CHECK: return are(w, 0, 1, 0);
  case SMEM_OP_RELEASE: return !w.own && w.a == 64;
  case SMEM_OP_QUEUE_COMMIT:
  case SMEM_OP_CLUSTER_BARRIER:
  case SMEM_OP_FENCE:
  case SMEM_OP_ASYNC_COMMIT:
  case SMEM_OP_ASYNC_WAIT:
  case SMEM_OP_UNIFORM:
  case SMEM_OP_UNMODELLED: return !w.own;
  }
  return false;
}

// An operation that is not listed has no immediate.
static bool immediate_fits(const smem_kernel *kernel, const smem_inst *inst) {
  const uint64_t imm = inst->imm;
  switch ((unsigned)inst->op) {
  case SMEM_OP_CONST: return !inst->bits || imm == smem_low_bits(imm, inst->bits);
  case SMEM_OP_PARAM: return imm < kernel->param_count;
  case SMEM_OP_OBJECT: return imm < kernel->object_count;
  case SMEM_OP_GLOBAL: return imm < kernel->global_count;
  case SMEM_OP_THREAD_IDX:
  case SMEM_OP_BLOCK_DIM:
  case SMEM_OP_BLOCK_IDX:
  case SMEM_OP_CLUSTER_DIM:
  case SMEM_OP_GRID_DIM: return imm < AXES;
  case SMEM_OP_UNKNOWN: return imm < SMEM_FUNCTION_COUNT;
  case SMEM_OP_BOX: return imm <= (SMEM_BOX_STORED | SMEM_BOX_NOT_TILED);
  case SMEM_OP_BULK_READ:
  case SMEM_OP_BULK_WRITE: return imm >= SMEM_QUEUE_LOADS && imm <= SMEM_QUEUE_STORES;
  case SMEM_OP_OPERAND_READ: return imm == SMEM_QUEUE_MATRICES || imm == SMEM_QUEUE_TENSOR;
  case SMEM_OP_QUEUE_COMMIT:
  case SMEM_OP_QUEUE_WAIT: return imm == SMEM_QUEUE_STORES || imm == SMEM_QUEUE_MATRICES;
  case SMEM_OP_MBARRIER_BYTES: return imm <= SMEM_BYTES_LANDED_IN_PAIRS;
  case SMEM_OP_LOCAL:
  case SMEM_OP_ASYNC_WAIT: return true;
  case SMEM_OP_UNIFORM: return imm <= SMEM_MAX_THREADS;
  case SMEM_OP_FLOAT: return imm <= SMEM_FLOAT_TO_UNSIGNED;
  case SMEM_OP_LOAD:
  case SMEM_OP_STORE: return imm >= 1 && imm <= 8;
  case SMEM_OP_ATOMIC: return imm <= SMEM_ATOMIC_OTHER;
  case SMEM_OP_READ_ROWS:
  case SMEM_OP_WRITE_ROWS:
  case SMEM_OP_CLAIM: return imm >= 1;
  case SMEM_OP_ASYNC_COPY: return imm == 4 || imm == 8 || imm == 16;
  case SMEM_OP_BARRIER: return imm <= SMEM_VOTE_COUNT;
  case SMEM_OP_VOTE: return imm == SMEM_VOTE_ALL || imm == SMEM_VOTE_ANY || imm == SMEM_VOTE_BALLOT;
  case SMEM_OP_SHUFFLE: return imm <= SMEM_SHUFFLE_XOR;
  case SMEM_OP_LANES_MEET:
  case SMEM_OP_NAMED_BARRIER: return imm <= SMEM_WAIT_FOR_TILE;
  case SMEM_OP_MBARRIER_ARRIVE: return imm <= SMEM_ARRIVE_AFTER_TENSOR_WORK;
  case SMEM_OP_IN_BLOCK:
  case SMEM_OP_CLUSTER_BARRIER:
  case SMEM_OP_FENCE:
  case SMEM_OP_MBARRIER_TEST:
  case SMEM_OP_ASSUME:
  case SMEM_OP_UNMODELLED: return imm <= 1;
  case SMEM_OP_CHECK: return imm <= SMEM_CHECK_RETYPE;
  default: return imm == 0;
  }
}

static unsigned allowed_flags(const smem_inst *inst) {
  const unsigned of_access = SMEM_VOLATILE | SMEM_ATOMIC_ACCESS | SMEM_CONTINUES;
  unsigned flags = inst->bits ? TYPE_FLAGS | SMEM_MAY_BE_POISON : 0;
  if (smem_op_addresses(inst->op)) flags |= SMEM_SHARED_SPACE;
  switch ((unsigned)inst->op) {
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_MUL:
  case SMEM_OP_SHL:
  case SMEM_OP_OFFSET: return flags | SMEM_NO_SIGNED_WRAP;
  case SMEM_OP_UNKNOWN: return flags | SMEM_PURE;
  case SMEM_OP_LOAD: return flags | of_access;
  case SMEM_OP_STORE: return flags | of_access | SMEM_INVALIDATES | SMEM_OF_FLOAT;
  case SMEM_OP_ATOMIC: return flags | SMEM_CONTINUES;
  case SMEM_OP_BULK_WRITE: return flags | SMEM_ATOMIC_ACCESS;
  case SMEM_OP_MBARRIER_ARRIVE:
  case SMEM_OP_MBARRIER_TEST:
  case SMEM_OP_CLUSTER_BARRIER: return flags | SMEM_RELAXED;
  case SMEM_OP_FENCE: return SMEM_OWN_BLOCK;
  case SMEM_OP_NAMED_BARRIER: return SMEM_UNALIGNED;
  case SMEM_OP_WARP_BARRIER: return SMEM_PROPOSED;
  case SMEM_OP_BARRIER: return inst->imm == SMEM_VOTE_NONE ? SMEM_UNALIGNED : flags;
  case SMEM_OP_COPY: return SMEM_OF_FLOAT;
  case SMEM_OP_FILL: return 0;
  default: return flags;
  }
}

static bool flags_fit(const smem_inst *inst) {
  const bool pointer = inst->flags & SMEM_POINTER, shared = inst->flags & SMEM_SHARED_SPACE;
  if (inst->flags & ~allowed_flags(inst)) return false;
  // A shared pointer may have 32 bits in memory, and on an access the space is the operand's.
  if (smem_op_addresses(inst->op)) return true;
  if (pointer ? inst->bits != 64 : shared) return false;
  switch ((unsigned)inst->op) {
  case SMEM_OP_OBJECT:
  case SMEM_OP_TO_SHARED: return shared;
  case SMEM_OP_LOCAL:
  case SMEM_OP_GLOBAL:
  case SMEM_OP_TO_GENERIC: return pointer && !shared;
  case SMEM_OP_OFFSET:
  case SMEM_OP_TO_POINTER: return pointer;
  default: return true;
  }
}

static bool alignments_fit(const smem_inst *inst) {
  for (unsigned i = 0; i < 2; i++)
    if (inst->alignment[i] &&
        (i >= smem_op_addresses(inst->op) || __builtin_popcount(inst->alignment[i]) != 1))
      return false;
  return true;
}

const char *smem_type_error(const smem_kernel *kernel, const smem_inst *insts,
                            const smem_inst *inst) {
  if (inst->bits > 64) return "is wider than 64 bits";
  if (!immediate_fits(kernel, inst)) return "has an immediate out of range";
  if (!widths_fit(kernel, insts, inst)) return "or one of its operands has a wrong width";
  if (!flags_fit(inst)) return "has a wrong flag, or lacks one";
  if (!alignments_fit(inst)) return "has a wrong alignment";
  if (!inst->name && inst->op != SMEM_OP_BOX &&
      smem_op_is(inst->op, SMEM_KIND_FREE | SMEM_KIND_UNMODELLED))
    return "has no name";
  if (!inst->place && smem_op_has_effect(inst->op)) return "has no place";
  return NULL;
}
