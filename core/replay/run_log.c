#include "replay/run_log.h"

enum { MAX_ENTRIES = 4000 };

static thread_log *log_of(run_log *log, unsigned rank) {
  for (thread_log *thread = log->threads; thread < log->threads + log->count; thread++)
    if (thread->rank == rank) return thread;
  return NULL;
}

void log_begin(run_log *log, const smem_run_start *start) {
  const unsigned threads = start->block[0] * start->block[1] * start->block[2], turn = log->runs++;
  const unsigned ranks[WATCHED_THREADS] = {0,
                                           threads - 1,
                                           1 + turn,
                                           31 - turn,
                                           32 + turn,
                                           7 + 38 * turn,
                                           threads / 2 + 3 * turn,
                                           77 + 101 * turn};
  log->count = 0;
  for (unsigned i = 0; i < WATCHED_THREADS; i++) {
    if (log_of(log, ranks[i] % threads)) continue;
    thread_log *thread = &log->threads[log->count++];
    thread->rank = ranks[i] % threads;
    thread->is_over = false;
    thread->entries.count = 0;
    if (!thread->guessed) thread->guessed = SMEM_NEW(log->arena, bool, log->kernel->inst_count);
  }
}

static void add(run_log *log, thread_log *thread, log_entry entry, unsigned guesses) {
  thread->is_over |= guesses & SMEM_GUESSED_PATH || thread->entries.count == MAX_ENTRIES;
  if (!thread->is_over) SMEM_PUSH(log->arena, thread->entries, entry);
}

void log_enter(run_log *log, unsigned rank, smem_id block, unsigned guesses) {
  thread_log *thread = log_of(log, rank);
  if (thread) add(log, thread, (log_entry){.kind = LOG_ENTERS, .id = block}, guesses);
}

// Arithmetic turns known operands into a guess only where it is undefined.
static bool is_undefined(const smem_inst *inst, const thread_log *thread) {
  bool inherits = false;
  for (uint32_t i = 0; i < inst->operand_count; i++) inherits |= thread->guessed[inst->operands[i]];
  return !inherits && (smem_op_is(inst->op, SMEM_KINDS_INTEGER) || inst->op == SMEM_OP_OFFSET);
}

void log_execution(run_log *log, unsigned rank, smem_id inst, uint64_t bits, unsigned guesses) {
  thread_log *thread = log_of(log, rank);
  if (!thread) return;
  bool is_guess = guesses & SMEM_GUESSED_VALUE;
  thread->is_over |= is_guess && is_undefined(&log->kernel->insts[inst], thread);
  thread->guessed[inst] = is_guess;
  add(log, thread, (log_entry){LOG_EXECUTES, inst, bits, is_guess}, guesses);
}

void log_return(run_log *log, unsigned rank) {
  thread_log *thread = log_of(log, rank);
  if (thread) add(log, thread, (log_entry){.kind = LOG_RETURNS}, 0);
}
