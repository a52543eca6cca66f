// The trace of one symbolic thread: every access, synchronisation and mark of the kernel, each with
// the exact condition under which it happens. A loop that is not unrolled is a frame with a
// counter.
//
// Events are in an order that every thread respects: by position, and inside a frame first by its
// counter. A term depends on the thread only through the variables in `thread`, so putting `other`
// for them gives the second thread.
#ifndef SMEM_TRACE_TRACE_H
#define SMEM_TRACE_TRACE_H

#include "ir/address_space.h"
#include "ir/condition.h"
#include "solver/solver.h"
#include "trace/derivations.h"
#include "trace/slice.h"

enum { MAX_FRAME_DEPTH = 12, MAX_DYNAMIC_BYTES = 1 << 20 };

#define SHARED_WINDOW ((wide)SMEM_SHARED_WINDOW)

// Memory that is not shared. The other regions are numbered like the objects, all dynamic ones
// taking the number of the first.
#define REGION_ELSEWHERE SMEM_NONE

typedef struct fact {
  term *guard, *holds;
  const struct fact *previous;
} fact;

// A variable of a stepped frame, which any application of the symbol stands for.
typedef struct {
  const symbol *symbol;
  term *first, *next;
} carried;

typedef struct frame {
  struct frame *parent;
  unsigned depth;        // 1 for an outermost one
  term *counter, *other; // the iteration, from 0; and a second variable like it
  term *invariant;       // holds in each iteration that is reached
  term *completed;       // the guard of the back edge
  term *last;            // the iteration in which a loop is left
  term
      *growth; // relates iteration `counter` to a later one, `other`, that the other thread reaches
  size_t first, end; // its events
  bool synchronises, writes_shared, writes_elsewhere;

  // In a stepwise trace, a loop that signals has no closed forms, and its guards do not say which
  // iterations there are. It goes on while `continues` holds.
  bool is_stepped;
  term *entered, *continues;
  SMEM_LIST(carried) variables;
} frame;

typedef enum {
  EVENT_ACCESS,
  EVENT_CLAIM,
  EVENT_RELEASE,
  EVENT_BARRIER,
  EVENT_WARP_BARRIER,
  EVENT_COLLECTIVE,  // a shuffle or a vote
  EVENT_ACTIVE_MASK, // a reading of it, if that matters
  EVENT_SETUP,       // of an mbarrier
  EVENT_ARRIVAL,     // at a split barrier
  EVENT_HOLD,        // the phase stays open for copies or bytes, or those have landed
  EVENT_AWAIT,       // the end of a wait
  EVENT_PROGRESS,    // in a stepwise trace: a fence, a commit, a wait for a queue, or lanes meeting
  EVENT_CHECK,
  EVENT_UNIFORM,
  EVENT_UNMODELLED,
} event_kind;

// A term that an event's kind does not have is null.
typedef struct {
  event_kind kind;
  smem_id inst;
  frame *frame;
  const fact *facts; // what is known by then
  term *guard;
  term *landed; // the thread's groups of copies below this number are complete
  term *
      result; // of an atomic operation, a collective, an arrival, a test or a load, if that matters

  // An access, a claim or a release.
  uint32_t operand; // the address
  smem_id region, object;
  term *offset, *size; // null elsewhere
  term *address;       // elsewhere, if that matters
  term *unwrapped;     // or null: the offset is right only where this holds, as inside the object
  term *implied;       // or null: what follows from the access staying inside in each iteration
  term *on_claim;      // that it stays on the elements of the claim that it derives from, or null
  term *stored;        // the number that is written, added or shuffled up, if that matters
  term *group;         // of an asynchronous copy
  term *block;         // the rank of the block that it is made in; null for the thread's own
  term *blocks;        // or a bit for each, in a multicast
  term *descriptor, *shape; // of a matrix operand, which starts at the offset
  smem_queue queue;
  bool writes, atomic;
  bool is_setup;     // of an mbarrier, whose count is what it has stored
  bool by_any_lane;  // of the thread's warp
  bool path_decides; // which object, if any, the pointer is in
  bool is_stable;    // a load whose value is modelled as if nobody wrote it meanwhile
  bool is_ranged;    // of those, one that is taken to get a number that some store can write
  bool is_forwarded; // of those, one that is taken to get the address that a store has kept
  bool trusted;      // of those, one for which the absence of races does not show that

  bool is_unpaired; // a block barrier: its threads may have taken different numbers before it

  // A warp barrier or a collective.
  term *mask;
  term *votes_yes; // in a ballot

  // An indexed shuffle whose mask is a reading of the active mask.
  term *active; // that reading's result
  term *source; // the lane that is read
  term *passed; // the thread's own value

  // A split barrier.
  term *key;     // its number, or its offset in the region; null for the cluster's
  term *amount;  // of arrivals or bytes; in a shuffle, of lanes
  term *awaited; // the token or the parity

  term *condition;  // EVENT_CHECK: it has to hold
  bool is_open;     // that was found to need a check while the trace was made
  term *agreed;     // EVENT_UNIFORM: it has to be the same for all
  const char *what; // EVENT_UNMODELLED
} event;

typedef SMEM_LIST(smem_condition) conditions;

// So many dynamic bytes, and so many more for each thread along x.
typedef struct {
  int32_t fixed, per_thread;
} byte_count;

// The launches that a proof covers.
typedef struct {
  smem_condition given;
  byte_count least_bytes;
  conditions any_of;                          // if there are any, one of them holds too
  const smem_launch *launch;                  // whose facts may be used, or null
  bool uses_bytes, uses_arguments, uses_grid; // of the launch, besides its shape
  uint64_t enumerated; // a bit for each of its values that has enumerators: it is one of them
  bool blocks_agree;   // those of a cluster steer their pipelines alike, but for their ranks
  bool is_guessed;     // so it may have no launch at all
  bool enforceable;    // use only what the kernel could check by itself
} scenario;

typedef enum { SCOPE_BLOCK, SCOPE_WARP, SCOPE_THREAD } scope;

// Optimistic assumptions that turned out wrong. They outlive a trace, which is then made again.
typedef struct {
  scope *insts, *loops;
  bool *racy;           // for each instruction: it may take part in a race, so it can read anything
  bool *read_unwritten; // for each object: a load may get what its thread has not stored
  bool *raced;          // of the racy ones: a race with it is a suspect
  bool collectives_diverge;
} lessons;

typedef struct {
  terms *t;
  solver *solver;
  const smem_kernel *kernel;
  const slice *slice;
  const bool *checked; // for each object
  lessons *lessons;
  bool exact_facts;     // leave out what nothing enforces
  bool overruns_trap;   // each access to a checked object is proved inside it, or checked
  bool may_race;        // no proof excludes races on the checked objects, now or before
  bool is_stepwise;     // it is made for pipeline/, which runs the loops that signal
  derivations *derived; // null, unless the trace is to be replayed

  term *thread[3], *other[3], *block[3], *grid[3], *block_index[3];
  term *rank, *warp, *cluster_rank, *dynamic_bytes;
  term **params;
  const fact *facts;        // those that hold from the start
  const fact *launch_facts; // of those, the ones that the scenario adds to the variables' ranges
  bool infeasible;          // no launch of the scenario gets past the kernel's first assertions
  bool has_lost_write;      // one that may hit any shared byte, at any time
  const event *first_stray; // a block barrier that a thread may skip on its way to another, or null
  SMEM_LIST(event) events;
} trace;

lessons *new_lessons(smem_arena *arena, const smem_kernel *kernel);

// Makes the variables and the first facts, and forgets any earlier trace. The caller has filled in
// the fields before `thread`.
void trace_start(trace *tr, const scenario *s);
// That one of the conditions holds, for a trace that has been started.
term *any_condition_holds(const trace *tr, const conditions *all);
// Adds the events. Jumps to the terms' escape if the kernel is past a limit.
void trace_kernel(trace *tr);

// All dynamic objects are one region.
smem_id region_of(const smem_kernel *kernel, smem_id object);

// The product of the block's greatest extents.
static inline wide block_limit(const trace *tr) {
  return tr->block[0]->hi * tr->block[1]->hi * tr->block[2]->hi;
}

static inline bool is_signal(const event *e) {
  return e->kind == EVENT_ARRIVAL || e->kind == EVENT_HOLD || e->kind == EVENT_AWAIT;
}

// Whether only pipeline/ can tell what orders the access.
static inline bool is_detached(const event *e) {
  return e->block || e->blocks || (e->queue != SMEM_QUEUE_NONE && e->queue != SMEM_QUEUE_COPIES);
}

// Whether a rule may conclude something about other executions from this access being inside its
// object. Real kernels read past a tile and discard the value, which would then prove anything.
static inline bool stays_inside(const trace *tr, const event *access) {
  return tr->overruns_trap || access->writes;
}

static inline size_t index_of(const trace *tr, const event *e) {
  return (size_t)(e - tr->events.items);
}

static inline bool is_uniform(const term *x) { return !(x->uses & USES_THREAD); }
static inline unsigned depth_of(const frame *f) { return f ? f->depth : 0; }

static inline bool encloses(const frame *outer, const frame *inner) {
  while (inner && inner->depth > depth_of(outer)) inner = inner->parent;
  return inner == outer;
}

#endif
