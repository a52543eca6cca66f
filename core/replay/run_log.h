// What a few threads of one run did, in the order in which each did it.
#ifndef SMEM_REPLAY_RUN_LOG_H
#define SMEM_REPLAY_RUN_LOG_H

#include "base/arena.h"
#include "ir/kernel.h"
#include "run/observer.h"

enum { WATCHED_THREADS = 8 };

typedef struct {
  enum { LOG_ENTERS, LOG_EXECUTES, LOG_RETURNS } kind;
  smem_id id; // of the block or the instruction
  uint64_t bits;
  bool is_guess; // the value may not be what a GPU would compute
} log_entry;

typedef struct {
  unsigned rank;
  bool is_over;  // its path rests on a guess or on undefined behaviour from here on
  bool *guessed; // for each instruction: its latest value
  SMEM_LIST(log_entry) entries;
} thread_log;

typedef struct {
  smem_arena *arena;
  const smem_kernel *kernel;
  unsigned runs, count;
  thread_log threads[WATCHED_THREADS];
} run_log;

// Forgets the run before, and picks the threads: those at the edges of warps, and some others.
void log_begin(run_log *log, const smem_run_start *start);
void log_enter(run_log *log, unsigned rank, smem_id block, unsigned guesses);
void log_execution(run_log *log, unsigned rank, smem_id inst, uint64_t bits, unsigned guesses);
void log_return(run_log *log, unsigned rank);

#endif
