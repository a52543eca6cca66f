// Tells a fault of a pipeline in the pipeline's own terms, from one more run of its witness.
#ifndef SMEM_WITNESS_TIMELINE_H
#define SMEM_WITNESS_TIMELINE_H

#include "witness/sightings.h"
#include "witness/writer.h"

// Fills in the timeline, and notes the role, round and last wait of each party.
void add_timeline(const writer *w, const sighting *seen, smem_finding *finding);

#endif
