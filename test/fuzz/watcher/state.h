// What the parts of the watcher share.
//
// Each thread counts its own barriers; an access is ordered before a thread once that thread has
// learnt a later count of the accessor, through barriers of any kind that both took part in. So one
// schedule shows every race of an input, unless atomics or global memory steer the threads; the
// order of the threads varies for that.
#ifndef SMEM_FUZZ_WATCHER_STATE_H
#define SMEM_FUZZ_WATCHER_STATE_H

#include "watcher.h"

#include <stdbool.h>
#include <stdint.h>

enum { WARP = WATCH_WARP, MAX_THREADS = 1024, MAX_COPIES = 64 };

typedef enum {
  RACE,
  DIVERGENCE,
  RELEASED,       // a use after release
  UNEVEN_RELEASE, // a release by only some threads
  BOUNDS,
  REFUSED,
  TRAPPED,
  UNINIT,
  ACCEPTED,           // a race, a skipped barrier or an unseen call that NOLINT accepts
  FAULT_THEN_OVERRUN, // in place of a fault, of which the guarantee then says nothing
  FAULT_THEN_TRAP,
  STUCK,
  UNDEFINED,
  EVENT_COUNT
} event;

enum {
  FAULTS = 1U << RACE | 1U << DIVERGENCE | 1U << RELEASED | 1U << UNEVEN_RELEASE,
  TRAPS = 1U << BOUNDS | 1U << REFUSED | 1U << TRAPPED
};

typedef enum {
  READY,
  AT_BARRIER,
  AT_WARP_BARRIER,
  AT_OFFER,
  AT_ACTIVE_MASK,
  AT_SIGNAL,
  AT_TILE,
  DONE
} status;

typedef struct {
  char *to;
  const void *from;
  size_t bytes;
  unsigned group;
} copy;

typedef struct {
  status status;
  unsigned waits_for; // a line, a mask, or the number of a signal
  unsigned vote;
  watch_offers offers;
  unsigned knows[WARP]; // the counts of its warp's lanes, its own among them
  bool has_learnt, accepts;
  uint32_t released; // a bit for each object
  bool has_left;     // it had returned before the latest block barrier
  unsigned copy_count, groups;
  copy copies[MAX_COPIES];      // in flight
  unsigned learnt[MAX_THREADS]; // through signals
} thread;

typedef struct {
  unsigned other, thread, block;
  long byte;
} detail;

// What one launch did.
typedef struct {
  unsigned events; // a bit for each
  detail details[EVENT_COUNT];
  uint64_t digest; // of the results
} outcome;

// threads.c
extern thread threads[MAX_THREADS];
extern unsigned thread_count, running;
extern bool in_kernel, interleaves_atomics;
outcome run_launch(const watch_launch *launch, void (*body)(const watch_launch *));
void run_source(const watch_launch *launch);
void note(event what, unsigned other, long byte);
_Noreturn void end_launch(event why, long byte);
void wait_at(status barrier, unsigned which);
void maybe_yield(void);
void count_step(void);

// barriers.c
extern unsigned all_know[MAX_THREADS];
void join(unsigned *into, const unsigned *from, unsigned count);
void learn(thread *who, const unsigned *counts);
void publish(unsigned *counts);
bool open_barriers(void);

// signals.c
void reset_signals(void);

// tiles.c
void reset_tiles(void);

// memory.c
typedef enum { READ, WRITE, ATOMIC, CLAIM, KIND_COUNT } access_kind;
void reset_memory(size_t dynamic_bytes);
void touch(const void *pointer, size_t bytes, access_kind kind);

// inputs.c
extern unsigned run_number;
extern bool stop_case;
unsigned mix(unsigned value);
void run_case(const watch_case *test, unsigned runs);
void reset_global_memory(void);
void end_block(uint64_t *digest);
void touch_global(const void *address, access_kind kind);
const char *describe(const watch_launch *launch);

// edges.c
void survey_edges(void);
bool settle_edges(void);
void print_edges(void);

#endif
