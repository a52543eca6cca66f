// The bytes that a move accesses once its cursors are numbers, and which of them two teams share.
// Nothing here depends on a state, so each answer is kept.
#ifndef SMEM_PIPELINE_FOOTPRINTS_H
#define SMEM_PIPELINE_FOOTPRINTS_H

#include "pipeline/explorer.h"

typedef struct {
  const event *e;
  uint32_t number;
  term *offset, *size, *guard;
  bool names_block;
} piece;

// Accesses that a team makes with no signal between them. They are all of one kind.
typedef struct {
  uint32_t number;
  SMEM_LIST(piece) pieces;
  term *block; // as in event
  smem_queue queue;
  bool writes, is_fenced, has_atomics;
  bool is_of_barriers;        // it only sets up or uses mbarriers
  bool is_use;                // of those, the second
  index_list barriers, cells; // that it may touch, of so many
  size_t known_barriers, known_cells;
} footprint;

struct footprints *new_footprints(explorer *x);

footprint *footprint_of(explorer *x, unsigned team, const move *m);
// Of a signal's own access to its mbarrier.
footprint *footprint_of_use(explorer *x, const event *signal, const barrier *used,
                            smem_queue queue);
// Brings `barriers` and `cells` up to date.
void find_overlaps(explorer *x, footprint *f);
// A bit for each block that the team's accesses may be made in.
uint32_t blocks_reached(explorer *x, unsigned team, const footprint *f);

typedef struct {
  const footprint *footprint;
  unsigned team;
} deed;

typedef enum {
  UNORDERED,
  IN_THREAD_ORDER, // one team made both, and each thread's own come in order
  AT_ONCE,         // they are one and the same
} relation;

// Notes each pair of their accesses that may conflict.
void note_conflicts(explorer *x, deed earlier, deed later, relation how, bool lacks_fence);

#endif
