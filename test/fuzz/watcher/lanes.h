// Shuffles and votes, as the PTX ISA defines them.
#ifndef SMEM_FUZZ_WATCHER_LANES_H
#define SMEM_FUZZ_WATCHER_LANES_H

#include "watcher.h"

typedef enum { SHUFFLE_idx, SHUFFLE_up, SHUFFLE_down, SHUFFLE_bfly } shuffle_mode;

// `control` has the mask of a segment in bits 8 to 12, and the last lane in bits 0 to 4.
static inline int lanes_shuffle(shuffle_mode mode, unsigned mask, int value, int by, int control) {
  const int lane = (int)watch_lane(), segment = control >> 8 & 31;
  const int limit = (lane & segment) | (control & 31 & ~segment);
  by &= 31;
  int source = mode == SHUFFLE_up     ? lane - by
               : mode == SHUFFLE_down ? lane + by
               : mode == SHUFFLE_bfly ? lane ^ by
                                      : (lane & segment) | (by & ~segment);
  if (mode == SHUFFLE_up ? source < limit : source > limit) source = lane;
  const watch_offers *offers = watch_offer(mask, (unsigned)value);
  if (!(offers->present >> source & 1)) watch_undefined();
  return (int)offers->values[source];
}

static inline unsigned lanes_with(const watch_offers *offers, unsigned value) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < WATCH_WARP; lane++)
    lanes |= (unsigned)(offers->values[lane] == value) << lane;
  return lanes & offers->present;
}

static inline unsigned lanes_ballot(unsigned mask, int vote) {
  return lanes_with(watch_offer(mask, vote != 0), 1);
}

static inline unsigned lanes_match(unsigned mask, int value) {
  return lanes_with(watch_offer(mask, (unsigned)value), (unsigned)value);
}

#endif
