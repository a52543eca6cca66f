// Symbolic values of host code. Constants are folded and equal expressions share one id.
//
// Besides what a launch's code may hold there are addresses, which no launch keeps: SMEM_OP_LOCAL
// (host object imm), SMEM_OP_PARAM (the same, but it may be null), SMEM_OP_GLOBAL (function imm)
// and SMEM_OP_OFFSET.
#ifndef SMEM_LAUNCH_VALUES_H
#define SMEM_LAUNCH_VALUES_H

#include "base/arena.h"
#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  smem_op op;
  uint8_t bits, operand_count;
  uint16_t flags;
  smem_id operands[3];
  uint64_t imm;
  const char *name;
  const smem_expression *enumerators; // named constants, if it is a free value of an enumeration

  bool has_unknown, has_address;
  bool incidental;  // an unknown that, unless a launch uses it, does not restrict the inputs
  bool has_setting; // an unknown of the machine or the configuration, which may have just one value
  bool is_choice;   // a constant, or a select among choices
  bool is_of_constants; // or computed from such: nothing but the tests of its selects is open
  uint16_t choices;     // the leaves of its tree of selects
  uint16_t depth;
} smem_host_value;

typedef struct {
  smem_arena *arena; // guarded
  SMEM_LIST(smem_host_value) all;
  smem_id *table;
  size_t table_size;
  uint64_t leaf_count; // of inputs and unknowns
} smem_host_values;

static inline smem_host_value smem_host_at(const smem_host_values *values, smem_id id) {
  return values->all.items[id];
}

smem_id smem_host_constant(smem_host_values *values, unsigned bits, uint64_t value);
bool smem_host_is(const smem_host_values *values, smem_id id, uint64_t constant);

// Each call gives a new value. `about` is a value that the unknown may depend on, or SMEM_NONE.
smem_id smem_host_input(smem_host_values *values, unsigned bits, const char *name);
smem_id smem_host_unknown(smem_host_values *values, unsigned bits, const char *name, smem_id about);
smem_id smem_host_incidental(smem_host_values *values, unsigned bits, const char *name);

// SMEM_OP_ADD to SMEM_OP_SLE. Of these only comparisons take addresses.
smem_id smem_host_binary(smem_host_values *values, smem_op op, unsigned flags, smem_id a,
                         smem_id b);
smem_id smem_host_not(smem_host_values *values, smem_id condition);
smem_id smem_host_resize(smem_host_values *values, smem_id value, unsigned bits, bool is_signed);
smem_id smem_host_select(smem_host_values *values, smem_id condition, smem_id a, smem_id b);

smem_id smem_host_address(smem_host_values *values, smem_op kind, uint32_t number);
smem_id smem_host_offset(smem_host_values *values, smem_id address, smem_id bytes);

// An offset is `*rest` plus a multiple of the result, which is 0 for a constant.
uint64_t smem_host_stride(const smem_host_values *values, smem_id offset, uint64_t *rest);

// Of a choice among constants; else UINT32_MAX, which stands for any.
uint64_t smem_host_largest(const smem_host_values *values, smem_id value);

// std::gcd, if `a` is a small constant; else SMEM_NONE. The sign is that of `b`.
smem_id smem_host_gcd(smem_host_values *values, smem_id a, smem_id b, bool is_signed);
// The logarithm of an integer as floating point gives it, rounded to an integer of `bits`.
smem_id smem_host_log2(smem_host_values *values, smem_id value, unsigned bits, bool rounds_up);

// Builds the operation that `x` describes; SMEM_NONE if it is none.
smem_id smem_host_operation(smem_host_values *values, smem_host_value x);

#ifdef __cplusplus
}
#endif

#endif
