// The way into the proof: one kernel in, its verdict and what to change in its code out.
#ifndef SMEM_PROOF_CHECK_H
#define SMEM_PROOF_CHECK_H

#include "base/options.h"
#include "witness/picture.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SMEM_VERDICT_SKIPPED,     // it reaches no object that is checked
  SMEM_VERDICT_PROVED,      // no race and no divergent barrier
  SMEM_VERDICT_CONDITIONAL, // proved if a condition on the block holds that nothing enforces
  SMEM_VERDICT_SILENCED,    // all that stands in the way of a proof was silenced
  SMEM_VERDICT_UNPROVEN,
  SMEM_VERDICT_FAULTY,
} smem_verdict;

// A run-time check to put before an instruction. On an access it keeps the address operand inside
// its object and its claim; on SMEM_OP_ASSUME and SMEM_OP_CHECK it tests the condition; on
// SMEM_OP_CLAIM it tests that the count and the stride are positive.
typedef struct {
  smem_id inst;
  uint32_t operand; // which operand is the address
  // The object that the address is in. SMEM_NONE if that depends on the path: the check then has
  // to follow the pointer's origin, and passes for memory that is not an annotated object.
  smem_id object;
  bool in_object; // whether the object's bounds need checking
  smem_id claim;  // the SMEM_OP_CLAIM whose elements it must stay on, or SMEM_NONE
  const smem_place *place;
  const char *text; // what is checked: "the index into 'table'"
} smem_runtime_check;

typedef struct {
  uint64_t *offsets;  // for each object; the dynamic ones start after the static ones
  uint64_t total;     // static bytes, with padding
  uint64_t alignment; // of the whole
  uint64_t limit;     // the most bytes, static and dynamic, that a block can have on the target
  bool overlaps;      // some objects take the bytes of released ones
} smem_placement;

typedef struct {
  smem_verdict verdict;
  bool annotated;         // it reaches an annotated object, so its code may change
  smem_findings findings; // silenced ones too, and the remark if asked for
  const char *relied_on;  // the facts that the proof used, in words; or null
  smem_expression entry;  // its last value must be true on entry; empty if nothing is needed
  const char *entry_text; // that condition in words
  SMEM_LIST(smem_runtime_check) checks;
  smem_placement placement;
  smem_pictures pictures;           // only for a report
  const struct smem_proofs *proofs; // what smem_plan_checks starts from
} smem_result;

// The result lives in `arena`. Exhausting a budget or memory gives SMEM_VERDICT_UNPROVEN.
void smem_check_kernel(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                       smem_result *result);

// Finds the run-time checks for `emitted`, the kernel as Clang generates it at the user's
// optimisation level, whose instructions differ from those that `verdict` names. It relies on
// the same entry condition. Fills `checks` and `entry`; false if that failed.
bool smem_plan_checks(smem_arena *arena, const smem_kernel *emitted, const smem_options *options,
                      const smem_result *verdict, smem_result *plan);

#ifdef __cplusplus
}
#endif

#endif
