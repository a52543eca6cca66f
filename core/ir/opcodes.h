// The operations of the kernel IR, and the questions that opcodes.def answers about them.
#ifndef SMEM_IR_OPCODES_H
#define SMEM_IR_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
#define SMEM_OPCODE(name, ...) SMEM_OP_##name,
#include "ir/opcodes.def"
#undef SMEM_OPCODE
} smem_op;

// One bit each, so that a set of kinds is their sum.
typedef enum {
  SMEM_KIND_LEAF = 1 << 0,
  SMEM_KIND_FREE = 1 << 1, // a value that nothing in the IR decides
  SMEM_KIND_ARITHMETIC = 1 << 2,
  SMEM_KIND_COMPARISON = 1 << 3,
  SMEM_KIND_RESIZE = 1 << 4,
  SMEM_KIND_BIT_COUNT = 1 << 5,
  SMEM_KIND_MERGE = 1 << 6,
  SMEM_KIND_ADDRESS = 1 << 7,
  SMEM_KIND_FLOATING = 1 << 8,
  SMEM_KIND_ACCESS = 1 << 9,
  SMEM_KIND_SYNC = 1 << 10,
  SMEM_KIND_EXCHANGE = 1 << 11, // between the lanes of a warp
  SMEM_KIND_MBARRIER = 1 << 12,
  SMEM_KIND_MARK = 1 << 13,
  SMEM_KIND_UNMODELLED = 1 << 14,
} smem_op_kind;

enum {
  SMEM_KINDS_BINARY = SMEM_KIND_ARITHMETIC | SMEM_KIND_COMPARISON,
  SMEM_KINDS_INTEGER = SMEM_KINDS_BINARY | SMEM_KIND_RESIZE | SMEM_KIND_BIT_COUNT,
  // The harmless kinds are the ones listed, so a new kind counts as an effect.
  SMEM_KINDS_VALUE = SMEM_KINDS_INTEGER | SMEM_KIND_LEAF | SMEM_KIND_FREE | SMEM_KIND_MERGE |
                     SMEM_KIND_ADDRESS | SMEM_KIND_FLOATING,
};

// What an operation takes part in ordering.
typedef enum {
  SMEM_ORDERS_NOTHING,
  SMEM_ORDERS_COPIES,   // the thread's own asynchronous ones
  SMEM_ORDERS_QUEUE,    // the work that it has handed to the copy engine or the tensor cores
  SMEM_ORDERS_WARP,     // the accesses of the lanes that it names
  SMEM_ORDERS_BLOCK,    // those of all threads
  SMEM_ORDERS_PHASES,   // those before an arrival with those after a wait
  SMEM_ORDERS_LIFETIME, // an object's uses with its end
} smem_op_order;

typedef enum {
  SMEM_NAMES_THREAD = 1 << 0,
  SMEM_COMMUTES = 1 << 1,
  SMEM_DIVIDES = 1 << 2,
  SMEM_SHIFTS = 1 << 3,
  SMEM_INEQUALITY = 1 << 4,
  SMEM_STORES_OPERANDS = 1 << 5, // those after the address go to memory
  SMEM_IS_ATOMIC = 1 << 6,
  SMEM_BY_ANY_LANE = 1 << 7,
  SMEM_WAITS = 1 << 8,    // for other threads
  SMEM_HAS_MASK = 1 << 9, // its first operand names the lanes that have to make it too
} smem_op_trait;

#define SMEM_ANY UINT32_MAX

typedef struct {
  const char *text;
  smem_op_kind kind;
  uint32_t least_operands, most_operands;
  uint8_t reads, writes;
  smem_op_order orders;
  unsigned traits;
} smem_op_row;

extern const smem_op_row smem_op_table[];
extern const unsigned smem_op_count;

static inline bool smem_op_is(smem_op op, unsigned kinds) { return smem_op_table[op].kind & kinds; }

// Whether it has any of them.
static inline bool smem_op_has(smem_op op, unsigned traits) {
  return smem_op_table[op].traits & traits;
}

// It does more than compute a value from its operands.
static inline bool smem_op_has_effect(smem_op op) { return !smem_op_is(op, SMEM_KINDS_VALUE); }

static inline smem_op_order smem_op_orders(smem_op op) { return smem_op_table[op].orders; }

static inline bool smem_op_reads(smem_op op, unsigned operand) {
  return smem_op_table[op].reads >> operand & 1;
}

static inline bool smem_op_writes(smem_op op, unsigned operand) {
  return smem_op_table[op].writes >> operand & 1;
}

// How many of the first operands are addresses that it reads or writes through.
static inline unsigned smem_op_addresses(smem_op op) {
  return (unsigned)__builtin_popcount(smem_op_table[op].reads | smem_op_table[op].writes);
}

#ifdef __cplusplus
}
#endif

#endif
