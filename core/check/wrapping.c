#include "check/wrapping.h"

#include "check/enforcement.h"
#include "ir/generated.h"

#include <string.h>

const smem_kernel *with_wrapping_addresses(smem_arena *arena, const smem_addresses *addresses) {
  const smem_kernel *kernel = addresses->kernel;
  if (!kernel->generated) return kernel;
  const smem_generated_inst *made = kernel->generated->insts;
  smem_inst *insts = SMEM_NEW(arena, smem_inst, kernel->inst_count);
  memcpy(insts, kernel->insts, kernel->inst_count * sizeof *insts);
  // A subscript is one statement, of offsets and of the products that scale its indices.
  smem_id subscript = SMEM_NONE;
  for (smem_id id = kernel->inst_count; id-- > 0;) {
    if (insts[id].op == SMEM_OP_OFFSET && addresses->of[id].shared &&
        smem_may_be_enforced(addresses, id))
      subscript = made[id].statement;
    if (subscript != SMEM_NONE && made[id].statement == subscript)
      insts[id].flags &= ~SMEM_NO_SIGNED_WRAP;
  }
  smem_kernel *copy = SMEM_NEW(arena, smem_kernel, 1);
  *copy = *kernel;
  copy->insts = insts;
  return copy;
}
