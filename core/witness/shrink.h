// Makes a witness small.
#ifndef SMEM_WITNESS_SHRINK_H
#define SMEM_WITNESS_SHRINK_H

#include "witness/sightings.h"

// The sighting keeps its instructions and its tag.
void witness_shrink(const search_context *cx, sighting *seen);

#endif
