// The enumerators of the host's free values. In a launch's code they are the named constants that
// stand just before the input or the unknown. C++ lets such a value be any other number too, so a
// proof that relies on them has a condition.
#ifndef SMEM_LAUNCH_ENUMERATIONS_H
#define SMEM_LAUNCH_ENUMERATIONS_H

#include "ir/kernel.h"

// None if `id` is no free value of an enumeration.
static inline smem_expression smem_enumerators_of(const smem_expression *code, smem_id id) {
  const smem_inst *value = &code->insts[id], *first = value;
  while (smem_op_is(value->op, SMEM_KIND_FREE) && first > code->insts &&
         first[-1].op == SMEM_OP_CONST && first[-1].name)
    first--;
  return (smem_expression){(uint32_t)(value - first), first};
}

// The enumerator that has the value; or else one that the value picks. There must be some.
static inline const smem_inst *smem_pick_enumerator(smem_expression all, uint64_t value) {
  for (uint32_t i = 0; i < all.count; i++)
    if (all.insts[i].imm == value) return &all.insts[i];
  return &all.insts[value % all.count];
}

#endif
