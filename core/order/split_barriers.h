// What named barriers and mbarriers order. split.h has the argument.
#ifndef SMEM_ORDER_SPLIT_BARRIERS_H
#define SMEM_ORDER_SPLIT_BARRIERS_H

#include "order/gaps.h"

typedef struct split split;

typedef enum {
  SPLIT_NO_FAILURE,
  SPLIT_KEY_UNKNOWN,
  SPLIT_MISCOUNTED,
  SPLIT_RUNS_AHEAD
} split_failure;

// Empty if the trace has no split barrier.
typedef struct {
  split *understood;   // null unless all of them are
  const event *failed; // else the first one that is not
  split_failure why;
} split_outcome;

split_outcome follow_split_barriers(inquiry *in, barrier_index *index);

// Whether the inquiry's question is refuted if no split barrier orders its two accesses.
bool is_handed_over(split *s, const event *first, const event *second, const viewpoint *view);

// For the access of an arrival or a hold that copies complete: whether its thread has seen the end
// of its phase by the later event.
bool is_awaited_before(const split *s, const event *access, const event *later);

#endif
