// Further runs that decide whether a fault is the kernel's, or only that of unusual inputs.
#ifndef SMEM_WITNESS_CONFIRM_H
#define SMEM_WITNESS_CONFIRM_H

#include "witness/sightings.h"

typedef enum {
  CONFIRMED,
  UNUSUAL,   // it needs such sizes or data here; other inputs may yet show it
  DISMISSED, // it is unlikely to be confirmed on any inputs
} confirmation;

// May replace the sighting by a graver or more ordinary one. Sightings `in_full` from one run share
// most of their runs.
confirmation witness_confirm(const search_context *cx, sighting *seen);

// False if the fault is confirmed as it stands.
bool witness_needs_confirming(const search_context *cx, const fault *found);

// A race that looks harmless or local may be a full one later in the run, or on other inputs.
void witness_escalate(const search_context *cx, sighting *seen);

#endif
