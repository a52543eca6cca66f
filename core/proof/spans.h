// The accesses of a trace, merged and grouped so that their pairs do not each cost a question.
#ifndef SMEM_PROOF_SPANS_H
#define SMEM_PROOF_SPANS_H

#include "proof/obligations.h"

// Spans are grouped in each of these ways, by how alike their offsets are.
enum { BUT_FOR_CONSTANT, EQUAL_OFFSETS, BUT_FOR_DIGITS, GROUP_LEVELS };

// One or more accesses of a thread that happen together and fill one range of bytes.
typedef struct {
  const event *e; // the first of them
  term *offset, *size;
  bool is_absorbed;
  struct span_group *groups[GROUP_LEVELS]; // null where it has too few like it
} span;

typedef SMEM_LIST(span) spans;

typedef enum { MEET_UNASKED, MEET_NEVER, MEET_IN_WARP, MEET_ANYWHERE } meeting;

typedef enum {
  MERGE_ALL,
  MERGE_IN_LINES, // and only accesses of one kind, so that accepting a race gives up no other
  MERGE_NOTHING,
} merging;

// Each event that still owes OWES_NO_RACE afterwards is the first of a span.
spans gather_spans(inquiry *in, const barrier_index *index, ledger *l, merging how);
term *span_inside(const inquiry *in, const span *s);
// Adds the goal that the two overlap.
void ranges_meet(inquiry *in, const span *a, const span *b, const viewpoint *view);
// Which two threads can overlap in the spans, as far as their groups tell.
meeting groups_meet(inquiry *in, const span *a, const span *b);

#endif
