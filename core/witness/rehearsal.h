// A few runs under a condition tell whether it is worth a proof, and whether the kernel's author
// can have meant it.
#ifndef SMEM_WITNESS_REHEARSAL_H
#define SMEM_WITNESS_REHEARSAL_H

#include "ir/condition.h"
#include "witness/witness.h"

typedef struct smem_rehearsal smem_rehearsal;

// `search->within` is what the launch says, and its suspicions are what a condition has to remove.
smem_rehearsal *smem_new_rehearsal(smem_arena *arena, const smem_search *search);

// Whether the program's user can choose the argument, or the host fixes it. Else it is not known
// which values the argument really gets.
bool smem_argument_is_known(const smem_rehearsal *r, smem_id param);
// Whether an argument comes from code that is not followed, and from other values of the launch.
bool smem_arguments_are_entangled(const smem_rehearsal *r);

// The block that suits the kernel best, of those that the launch allows. False if no run succeeds.
bool smem_usual_block(smem_rehearsal *r, unsigned block[3]);

typedef enum {
  SMEM_REFUTED, // a run under the condition has a fault that the proof must exclude
  // It leaves out the suspected code, or the trips or the sharing that it is for; or no steps are
  // left.
  SMEM_DOUBTFUL,
  SMEM_PROMISING,
} smem_outlook;

smem_outlook smem_rehearse(smem_rehearsal *r, const smem_condition *condition);

static inline bool smem_is_promising(smem_rehearsal *r, const smem_condition *condition) {
  return smem_rehearse(r, condition) == SMEM_PROMISING;
}

// Whether such a block writes outside an object, whatever the arguments and the data.
bool smem_block_overruns(smem_rehearsal *r, const smem_condition *condition,
                         const unsigned block[3]);

#endif
