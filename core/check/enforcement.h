// Which kernels are checked, and what the plugin has to change in their code.
#ifndef SMEM_CHECK_ENFORCEMENT_H
#define SMEM_CHECK_ENFORCEMENT_H

#include "base/options.h"
#include "ir/addresses.h"
#include "report/result.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whether the object's bounds are enforced: it is annotated, or one buffer with one that is.
bool smem_is_enforced(const smem_kernel *kernel, smem_id object);
// For a shared address.
bool smem_may_be_enforced(const smem_addresses *all, smem_id address);

// What is known of a kernel, or of a function that other files can call, before it is translated.
typedef struct {
  bool declares_block;
  bool reaches_object, reaches_annotated_object, reaches_users_object;
  bool reaches_conditions; // SMEM_REQUIRES, or a check of the library
  bool waits;              // it may reach a barrier, or a call with a mask
  bool is_quiet;           // it is in a system header, whose warnings are off
} smem_outline;

bool smem_is_checked(const smem_options *options, const smem_outline *kernel);
// Whether it is searched for divergent barriers and wrong masks instead, and reported only for one.
bool smem_is_searched(const smem_options *options, const smem_outline *kernel);
// Whether the report has to say that it was not checked.
bool smem_is_left_out(const smem_options *options, const smem_outline *kernel);

// Whether each condition that the code can reach becomes a check, because no proof covers it.
bool smem_checks_all_conditions(const smem_options *options, const smem_outline *code,
                                const smem_result *result);

// Why a function that other files can call may not reach an annotated object.
const char *smem_refusal_of_exported(bool only_by_address);

typedef struct {
  bool checks_entry;
  bool checks_inside;     // the kernel is flattened, and smem_plan_checks says where
  bool checks_conditions; // all of them
  bool drops_assumptions; // and traps where the code says "unreachable", and defines its poison
  bool overlaps;
  bool needs_result; // for any of those
  bool changes_code;
} smem_enforcement;

// `result` is zeroed for a kernel that is not checked.
smem_enforcement smem_enforcement_of(const smem_options *options, const smem_outline *outline,
                                     const smem_kernel *kernel, const smem_result *result);

#ifdef __cplusplus
}
#endif

#endif
