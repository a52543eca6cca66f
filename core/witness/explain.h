// Says which inputs a witness needs, and which condition on an argument would exclude it.
#ifndef SMEM_WITNESS_EXPLAIN_H
#define SMEM_WITNESS_EXPLAIN_H

#include "witness/sightings.h"

typedef struct {
  const char *values;      // "n = 17 and blockIdx = (1,0,0)", or null if any will do
  const char *requirement; // a condition on an argument that excludes the fault, or null
} circumstances;

// Finds both by experiment. `curable` says that a barrier would cure the fault.
circumstances witness_explain(const search_context *cx, const sighting *seen, bool curable);

// Makes no run, and so names every value that might matter.
circumstances witness_explain_briefly(const search_context *cx, const sighting *seen);

#endif
