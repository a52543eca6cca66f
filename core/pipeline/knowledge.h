// Happens-before, as who knows of what. An entry is the latest time that a team made a footprint,
// or a token for a signal. A holder is a team, a barrier or a group of wgmma, and has a bit for
// each entry that all its threads come after. A second bit says that a proxy fence lies on the way.
//
// Who knows of an entry knows of its earlier times too, so those are not kept.
#ifndef SMEM_PIPELINE_KNOWLEDGE_H
#define SMEM_PIPELINE_KNOWLEDGE_H

#include "pipeline/footprints.h"

enum { MATRIX_GROUPS = 4 };

// Its copies count their bytes in an mbarrier.
static inline bool ends_at_barrier(smem_queue queue) {
  return queue == SMEM_QUEUE_LOADS || queue == SMEM_QUEUE_MESSAGES;
}

typedef unsigned holder;

static inline holder of_team(unsigned team) { return team; }
// What has come to the phase in hand, and what came to those before it.
holder of_arrivals(const explorer *x, uint32_t barrier);
holder of_phases(const explorer *x, uint32_t barrier);
// What came before the commit of a warpgroup's newest group, or of one that is so much older.
holder of_group(const explorer *x, unsigned index, unsigned age);

typedef enum {
  ALL_ENTRIES,
  TOKENS,            // a relaxed signal tells only of other signals, and of their uses of barriers
  TOKENS_AND_SETUPS, // those set-ups that fence.mbarrier_init has covered
  TOKENS_AND_READS,
  TOKENS_OF_THE_PAST, // no promise, which only an arrival keeps
} entry_filter;

size_t row_count(const explorer *x);
// Each exploration has its own.
struct knowledge *new_knowledge(explorer *x);

// All threads of the team signal. Each has seen its own accesses, unless those are in flight.
void release_to(explorer *x, unsigned team, holder to, entry_filter which);
void pass_on(explorer *x, holder from, holder to, entry_filter which);
void forget_all(explorer *x, holder of);
// Between these two the team also knows what the holder does.
void borrow_knowledge(explorer *x, unsigned team, holder from);
void return_knowledge(explorer *x, unsigned team);
// Among the teams from `first` to `end` that have not finished.
void share_among(explorer *x, unsigned first, unsigned end, entry_filter which);

// Notes its conflicts with the entries that the team does not know of.
void make_accesses(explorer *x, unsigned team, const footprint *f, uint32_t blocks);
// Whoever sees a phase end comes after the uses that have brought that about.
void make_use(explorer *x, unsigned team, const footprint *f, uint32_t barrier);
// The team's entries in the queue that reach those blocks.
void hand_over_queue(explorer *x, unsigned team, smem_queue queue, uint32_t blocks, holder to);
void leave_queue(explorer *x, unsigned team, smem_queue queue);
void commit_queue(explorer *x, unsigned team, smem_queue queue);
void wait_for_queue(explorer *x, unsigned team, smem_queue queue, uint64_t pending);
void make_fence(explorer *x, unsigned team, const smem_inst *fence);
void note_release(explorer *x, unsigned team, const event *release);
void finish_team(explorer *x, unsigned team);

typedef enum {
  TOKEN_SET_UP,    // of a barrier, by a team
  TOKEN_COMPLETED, // the latest phase of a barrier that has a parity
  TOKEN_WAITED,    // on a barrier, by a team
  TOKEN_PROMISED,  // a team has raised what the phase in hand waits for
  TOKEN_STARTED,   // a block has
  TOKEN_COVERED,   // stands for what a lenient barrier's phases knew, and has no entry any more
} token_kind;

typedef struct {
  token_kind kind;
  uint32_t of, by;
} token;

// With a team, each of its threads knows of its own; else `holder` is the only one to know.
void make_token(explorer *x, token made, holder to);
bool knows_token(explorer *x, unsigned team, token wanted);
// For a lenient barrier. The first is called once its phases hold all that came to the latest.
void begin_covering(explorer *x, uint32_t barrier);
// Whether the team knows all that those do, and if so, notes that their arrivals may be late.
bool may_overtake(explorer *x, unsigned team, uint32_t barrier);
void forget_tokens(explorer *x, uint32_t barrier);
// Of the barrier's waits and promises: one that has not come to the phase in hand, or null.
const token *find_late_token(explorer *x, uint32_t barrier);
void drop_pledges(explorer *x, uint32_t barrier);

// Drops what can no longer matter, so that states which differ only in that become one.
void tidy_knowledge(explorer *x);
// Leaves in the state and in `kept`, which has its rows, what holds in both. Returns whether the
// latter has changed.
bool join_knowledge(explorer *x, uint64_t *kept);

#endif
