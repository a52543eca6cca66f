// Finds races. Each word of shared memory, or each byte once a page has seen a narrower access,
// keeps a short trail of its latest accesses of each kind. A trail may forget an access, which can
// hide a race but never invent one.
#ifndef SMEM_RUN_RACE_DETECTOR_H
#define SMEM_RUN_RACE_DETECTOR_H

#include "run/locate.h"

struct race_detector *run_new_race_detector(smem_arena *arena);
void run_reset_race_detector(interpreter *m);

// Made-up data can drive any two calculations to NaN or infinity, so those do not show that the
// store in hand writes what another wrote.
bool run_agrees_by_chance(const cursor *c, scalar stored);

// The lanes all make the one access, which is inside its object. `changes` is 0 if a write leaves
// the bytes as they were. Only for a goal that has `races`.
void run_check_races(cursor *c, lane_set lanes, const target *to, uint64_t bytes, access_kind kind,
                     uint64_t changes);
// The same for an engine's access, which the lane has started.
void run_check_engine(cursor *c, unsigned lane, const target *to, uint64_t bytes, access_kind kind,
                      unsigned engine);
// Two rows of the lane's matrix store both hold these bytes.
void run_note_overlapping_rows(cursor *c, unsigned lane, const target *to, uint64_t bytes);

#endif
