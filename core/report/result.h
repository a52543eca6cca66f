// All that is known of one kernel once it has been checked.
#ifndef SMEM_REPORT_RESULT_H
#define SMEM_REPORT_RESULT_H

#include "base/finding.h"
#include "ir/generated.h"
#include "layout/placement.h"
#include "proof/runtime_check.h"
#include "witness/picture.h"

typedef enum {
  SMEM_VERDICT_SKIPPED,     // it reaches no object that is checked
  SMEM_VERDICT_PROVED,      // no race and no divergent barrier
  SMEM_VERDICT_CONDITIONAL, // proved if a condition on the block holds that nothing enforces
  SMEM_VERDICT_SILENCED,    // all that stands in the way of a proof was silenced
  SMEM_VERDICT_UNPROVEN,
  SMEM_VERDICT_FAULTY,
} smem_verdict;

// What went unchecked.
typedef enum {
  SMEM_OMITTED_FILE,
  SMEM_OMITTED_ARCHITECTURE,
  SMEM_OMITTED_TEMPLATE,      // a kernel template that nothing instantiates
  SMEM_OMITTED_SYSTEM_KERNEL, // a kernel in a system header
  SMEM_OMITTED_CODE,          // code that only another compiler sees
  SMEM_OMITTED_KERNEL,        // one that no pattern of the options matches
  SMEM_OMISSION_KINDS,
} smem_omission_kind;

// Here SMEM_OP_INPUT is the value of the kernel's instruction `imm`, and SMEM_OP_OBJECT the address
// of its object. An instruction is computed where it is used, unless it is a phi or select that
// goes `beside` one of the kernel's; a phi has its operands in the same order as that.
typedef struct {
  smem_expression code;
  const smem_id *beside; // for each instruction, or SMEM_NONE; null if there are no such
} smem_check_code;

// What would let the optimiser move an access away from where the proof takes it to be.
typedef struct {
  SMEM_LIST(const char *) assembly; // has to be volatile, and to clobber memory
  SMEM_LIST(smem_promise) promises; // have to be withdrawn
} smem_pins;

typedef struct {
  smem_verdict verdict;
  bool annotated;         // it reaches an annotated object, so its code may change
  bool left_out;          // it uses shared memory, and is skipped all the same
  bool is_unpicked;       // that is because no pattern matches it
  bool recalled;          // see check/recall.h, which stores each field that is reported
  smem_findings findings; // silenced ones too, and the remark if asked for
  const char *relied_on;  // the facts that the proof used, in words; or null
  bool rests_on_buffers;  // it would not hold if two pointer arguments shared a buffer
  bool for_launches_seen; // a launch in another file could break it
  bool is_put_off;        // unproven, but only because its check was cut short
  smem_expression entry;  // its last value must be true on entry; empty if nothing is needed
  const char *entry_text; // that condition in words
  SMEM_LIST(smem_runtime_check) checks;
  smem_check_code check_code;
  smem_pins pins;
  bool needs_defining; // the proof gives a meaning to code that Clang leaves undefined
  smem_placement placement;
  smem_pictures pictures;           // only for a report
  const struct smem_proofs *proofs; // what smem_plan_checks starts from
} smem_result;

#endif
