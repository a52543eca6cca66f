// Runs a launch, a block at a time. Each thread is a coroutine that runs until it waits or ends.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks
#include "state.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 32 << 10, STEPS_FOR_A_THREAD = 8000 };

typedef struct {
  jmp_buf resume, restart;
  bool exists, started;
  _Alignas(16) char stack[STACK_BYTES];
} coroutine;

watch_index watch_thread, watch_block, watch_block_size, watch_grid_size;
thread threads[MAX_THREADS];
unsigned thread_count, running;
bool in_kernel, interleaves_atomics;

static coroutine coroutines[MAX_THREADS];
static jmp_buf scheduler;
static const watch_launch *current;
static void (*kernel_body)(const watch_launch *);
static outcome so_far;
static unsigned steps_left, chances_to_yield;
static bool ended;

void note(event what, unsigned other, long byte) {
  if (!(so_far.events >> what & 1))
    so_far.details[what] = (detail){other, running, watch_block.x, byte};
  so_far.events |= 1U << what;
}

_Noreturn void end_launch(event why, long byte) {
  note(why, running, byte);
  ended = true;
  _longjmp(scheduler, 1);
}

void watch_overrun(void) { end_launch(BOUNDS, -1); }
void watch_refuse(void) { end_launch(REFUSED, 0); }
void watch_trap(void) { end_launch(TRAPPED, 0); }

void watch_undefined(void) {
  if (!in_kernel) abort();
  end_launch(UNDEFINED, 0);
}

// A loop without an end counts as undefined.
void count_step(void) {
  if (!steps_left--) end_launch(UNDEFINED, -1);
}

unsigned watch_lane(void) { return running % WARP; }

void wait_at(status barrier, unsigned which) {
  thread *self = &threads[running];
  count_step();
  self->status = barrier;
  self->waits_for = which;
  self->knows[running % WARP]++;
  if (!_setjmp(coroutines[running].resume)) _longjmp(scheduler, 1);
}

void maybe_yield(void) {
  if (interleaves_atomics && run_number >= 2 && mix(++chances_to_yield + (run_number << 20)) & 1)
    wait_at(READY, 0);
}

void run_source(const watch_launch *launch) {
  const watch_arguments *given = &launch->arguments;
  launch->kernel(given->in, given->out, given->a, given->b, given->wide, given->peek);
}

// Its frame stays, so that each run can start from it without a system call.
static void thread_main(void) {
  (void)_setjmp(coroutines[running].restart);
  kernel_body(current);
  threads[running].status = DONE;
  _longjmp(scheduler, 1);
}

static void run_thread(unsigned number) {
  running = number;
  watch_index size = watch_block_size;
  watch_thread = (watch_index){number % size.x, number / size.x % size.y, number / size.x / size.y};
  in_kernel = true;
  if (_setjmp(scheduler)) {
    in_kernel = false;
    return;
  }
  coroutine *self = &coroutines[running];
  if (self->started) _longjmp(self->resume, 1);
  self->started = true;
  if (self->exists) _longjmp(self->restart, 1);
  self->exists = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = self->stack, .ss_size = STACK_BYTES};
  makecontext(&context, thread_main, 0);
  setcontext(&context);
}

static void run_block(void) {
  reset_memory(current->bytes);
  reset_signals();
  reset_tiles();
  steps_left = STEPS_FOR_A_THREAD * thread_count;
  memset(all_know, 0, sizeof all_know);
  for (unsigned i = 0; i < thread_count; i++) {
    memset(&threads[i], 0, offsetof(thread, copies));
    coroutines[i].started = false;
  }
  unsigned round = 0;
  do {
    // From the third run on, each round starts with another thread.
    unsigned first = run_number < 2 ? 0 : mix(run_number + 64 * round++) % thread_count;
    for (unsigned turn = 0; turn < thread_count && !ended; turn++) {
      unsigned number = (first + (run_number % 2 ? thread_count - 1 - turn : turn)) % thread_count;
      if (threads[number].status == READY) run_thread(number);
    }
  } while (!ended && open_barriers());
}

outcome run_launch(const watch_launch *launch, void (*body)(const watch_launch *)) {
  so_far = (outcome){0};
  ended = false;
  chances_to_yield = 0;
  current = launch;
  kernel_body = body;
  watch_grid_size = launch->grid;
  watch_block_size = launch->block;
  thread_count = launch->block.x * launch->block.y * launch->block.z;
  reset_global_memory();
  for (unsigned x = 0; x < launch->grid.x && !ended; x++) {
    watch_block = (watch_index){x, 0, 0};
    run_block();
    end_block(&so_far.digest);
  }
  if (so_far.events & FAULTS && so_far.events & TRAPS) {
    event both = so_far.events >> BOUNDS & 1 ? FAULT_THEN_OVERRUN : FAULT_THEN_TRAP;
    so_far.details[both] = so_far.details[__builtin_ctz(so_far.events)];
    so_far.events = (so_far.events & ~(unsigned)FAULTS) | 1U << both;
  }
  return so_far;
}
