#include "check/enforcement.h"

bool smem_is_enforced(const smem_kernel *kernel, smem_id object) {
  bool enforced = kernel->objects[object].annotated;
  for (smem_id i = 0; i < kernel->object_count && kernel->objects[object].dynamic; i++)
    enforced |= kernel->objects[i].dynamic && kernel->objects[i].annotated;
  return enforced;
}

bool smem_may_be_enforced(const smem_addresses *all, smem_id address) {
  smem_id origin = all->of[address].origin[SMEM_ORIGIN_OBJECT];
  const smem_inst *object = origin < SMEM_LOST ? &all->kernel->insts[origin] : NULL;
  return !object || object->op != SMEM_OP_OBJECT ||
         smem_is_enforced(all->kernel, (smem_id)object->imm);
}

// Audit leaves a system header's own kernels alone, as Clang's warnings do, unless they reach one
// of the user's objects.
bool smem_is_checked(const smem_options *options, const smem_outline *kernel) {
  if (kernel->declares_block || kernel->reaches_annotated_object) return true;
  return options->audit &&
         (kernel->is_quiet ? kernel->reaches_users_object : kernel->reaches_object);
}

bool smem_is_searched(const smem_options *options, const smem_outline *kernel) {
  return options->audit && kernel->waits && !kernel->reaches_object && !kernel->is_quiet;
}

bool smem_is_left_out(const smem_options *options, const smem_outline *kernel) {
  return options->audit && kernel->reaches_object && !smem_is_checked(options, kernel);
}

// A kernel that is past a limit compiles if that is silenced, and then has no checks planned.
// `checks=error` drops only what is proved, and without a proof nothing is.
bool smem_checks_all_conditions(const smem_options *options, const smem_outline *code,
                                const smem_result *result) {
  bool is_planned = result && result->annotated &&
                    (result->verdict != SMEM_VERDICT_SILENCED || result->checks.count);
  bool is_wanted = options->checks == SMEM_CHECKS_ON ||
                   (options->checks == SMEM_CHECKS_ERROR && !(result && result->annotated));
  return code->reaches_conditions && !is_planned && is_wanted;
}

// A kernel in another file would use the function's annotated objects without any proof.
const char *smem_refusal_of_exported(bool only_by_address) {
  return only_by_address
             ? "with -fgpu-rdc its address can reach kernels in other files, which are not checked"
             : "with -fgpu-rdc, kernels in other files can call it unchecked; make it 'static' or "
               "'inline'";
}

static bool has_unreachable(const smem_kernel *kernel) {
  for (smem_id block = 0; block < kernel->block_count; block++)
    if (kernel->blocks[block].exit == SMEM_EXIT_UNREACHABLE) return true;
  return false;
}

// The proof leaves out the paths that the code calls unreachable, so they have to trap. And given
// an assumption, LLVM would delete the checks that test it.
smem_enforcement smem_enforcement_of(const smem_options *options, const smem_outline *outline,
                                     const smem_kernel *kernel, const smem_result *result) {
  smem_enforcement e = {.checks_conditions = smem_checks_all_conditions(options, outline, result)};
  if (result->annotated) {
    e.checks_entry = result->entry.count;
    e.checks_inside = result->checks.count;
    const bool has_undefined = has_unreachable(kernel) || result->needs_defining;
    e.drops_assumptions = e.checks_inside || (options->checks == SMEM_CHECKS_ON && has_undefined);
    e.overlaps = result->placement.overlaps;
  }
  e.needs_result = e.checks_entry || e.drops_assumptions || e.overlaps;
  e.changes_code = e.needs_result || e.checks_conditions || outline->declares_block;
  return e;
}
