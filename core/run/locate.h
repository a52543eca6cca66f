// Finds where an access goes by the region that its address came from, so an overrun is seen as one
// even where it would land in a neighbour.
#ifndef SMEM_RUN_LOCATE_H
#define SMEM_RUN_LOCATE_H

#include "run/regions.h"

// Where an access goes.
typedef struct {
  region_kind kind;
  bool reaches; // else it is outside its object, or rests on a guess
  smem_id object;
  int64_t offset;   // in the object
  uint64_t address; // in its address space, where the blocks of a cluster follow each other
  unsigned block;
  uint64_t bytes;
  uint32_t origin, rests;
} target;

// Reports an access that is out of bounds or comes after a release. Gives the lane up where the
// address means nothing.
void run_locate(cursor *c, unsigned lane, scalar address, bool in_shared_space, uint64_t bytes,
                access_kind kind, target *to);

// Those whose predicate holds. A lane for which that is a guess is given up.
lane_set run_enabled_lanes(cursor *c);

// A fault of the lane's access, with the fields that all such faults have.
fault run_access_fault(const cursor *c, unsigned lane, const target *to, fault_kind kind,
                       access_kind access);

#endif
