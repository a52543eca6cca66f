// What a run's fault is evidence of, and whether other inputs show it too.
#ifndef SMEM_WITNESS_SIGHTINGS_H
#define SMEM_WITNESS_SIGHTINGS_H

#include "witness/context.h"

// A fault, with the inputs that lead to it.
typedef struct {
  fault fault;
  choice inputs;
  uint64_t steps;      // that its run took
  bool in_full;        // its runs go on after the phase that first shows it
  bool accepts_checks; // it counts although a run-time check fails in the same run
} sighting;

smem_tag witness_tag_of(const search_context *cx, const fault *found);
// A race is that of two instructions on one object. Any other fault is that of one instruction.
bool witness_same_fault(const fault *a, const fault *b);
// Whether they are one object, or both dynamic.
bool witness_same_storage(const smem_kernel *kernel, smem_id a, smem_id b);
// Whether they are one place, reached through the same calls.
bool witness_same_calls(const smem_place *a, const smem_place *b);

// Two accesses count as colliding once the lanes collide in either. Where they stand in different
// blocks and it takes equal loaded values to collide, they may still have a race of their own.
bool witness_collides_by_data(const search_context *cx, const fault *found);

// Whether it is the kernel's fault, rather than that of a guess or of data it need not expect.
bool witness_is_definite(const search_context *cx, const fault *found);

// Whether a run with the fault `earlier` shows nothing about `later`: a check would have trapped,
// or `later` may need the very inputs that the kernel is not meant for.
bool witness_discredits(const search_context *cx, const fault *earlier, const fault *later,
                        bool accepts_checks);

typedef enum { ABSENT, PRESENT, INCONCLUSIVE } presence;

// Whether other inputs show the same fault. If so, and `again` is not null, it gets the sighting.
presence witness_retry(const search_context *cx, const sighting *known, const choice *inputs,
                       sighting *again);

#endif
