#include "layout/launch_limit.h"

#include "ir/limits.h"
#include "layout/most_bytes.h"

#include <inttypes.h>

static uint64_t left_of(uint64_t limit, const smem_placement *placement) {
  return limit > placement->least ? limit - placement->least : 0;
}

// What the launch passes, in words; null if it fits.
static const char *passed_limit(smem_arena *arena, const smem_kernel *kernel,
                                const smem_launch *launch, const smem_placement *placement,
                                smem_excess *excess, bool *needs_opt_in) {
  const uint64_t most = launch->may_pick_gpu ? SMEM_LARGEST_LIMIT : placement->limit;
  if (smem_find_excess(arena, launch, SMEM_NONE, left_of(most, placement), excess))
    return smem_format(arena, "a block on sm_%u can have %" PRIu64, placement->gpu,
                       placement->limit);
  // Whoever holds the kernel's address may opt in.
  if (kernel->launched_unseen || (launch->may_pick_gpu && !kernel->most_opted_in)) return NULL;
  const smem_inst *own = launch->opt_in == SMEM_NONE ? NULL : &launch->code.insts[launch->opt_in];
  const bool is_set = own && (own->op != SMEM_OP_CONST || own->imm);
  const uint64_t by_default = left_of(SMEM_STATIC_LIMIT, placement);
  const uint64_t fixed =
      !own && kernel->most_opted_in > by_default ? kernel->most_opted_in : by_default;
  if (!smem_find_excess(arena, launch, is_set ? launch->opt_in : SMEM_NONE, fixed, excess))
    return NULL;
  *needs_opt_in = true;
  if (!is_set && fixed == by_default)
    return smem_format(arena, "a block has %u unless the host opts in to more", SMEM_STATIC_LIMIT);
  return smem_format(arena, "the host opts in to only %" PRIu64 " dynamic ones", excess->allowed);
}

void smem_check_launch_limits(smem_arena *arena, const smem_kernel *kernel,
                              const smem_placement *placement, smem_findings *findings) {
  const smem_place *reported = NULL;
  for (const smem_launch *launch = kernel->launches;
       launch < kernel->launches + kernel->launch_count; launch++) {
    if (reported && smem_same_place(reported, launch->place)) continue;
    smem_excess excess;
    bool needs_opt_in = false;
    const char *limit = passed_limit(arena, kernel, launch, placement, &excess, &needs_opt_in);
    if (!limit) continue;
    reported = launch->place;
    const char *text = smem_format(arena,
                                   "this launch of '%s' needs %" PRIu64 " dynamic and %" PRIu64
                                   " static bytes of shared memory, and %s",
                                   kernel->name, excess.bytes, placement->total, limit);
    smem_finding *finding =
        smem_add_finding(arena, findings, SMEM_TAG_LIMIT, launch->place, SMEM_NONE, text);
    if (excess.given)
      smem_add_note(arena, finding, launch->place,
                    smem_format(arena, "that is when %s", excess.given));
    if (needs_opt_in)
      smem_add_note(
          arena, finding, launch->place,
          "before it, pass the kernel and its dynamic bytes to cudaFuncSetAttribute, with "
          "cudaFuncAttributeMaxDynamicSharedMemorySize");
    smem_add_note(arena, finding, kernel->place, "the kernel is declared here");
  }
}
