// Runs kernels on the CPU and watches every shared access. It shares no code with the checker.
//
// Each thread is a coroutine that runs until it waits or ends. Each counts its own barriers; an
// access is ordered before a thread once that thread has learnt a later count of the accessor,
// through barriers of any kind that both took part in. So one schedule shows every race of an
// input, unless atomics steer the threads; the order of the threads varies for that.
//
// Prints a line for each case: its number, the runs that launched, what was seen, and where.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks
#define _GNU_SOURCE
#include "watcher.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { WARP = 32, MAX_THREADS = 1024, STACK_BYTES = 32 << 10, DATA_WORDS = 8192 };
enum { MAX_OBJECTS = 16, OBJECT_BYTES = 64 << 10, OBJECT_PITCH = 1 << 20 };
enum { MAX_ACCESSES = 4000000, MAX_COPIES = 64, NAMED_BARRIERS = 16, MAX_SIGNALS = 64 };

typedef enum { RACE, DIVERGENCE, BOUNDS, UNINIT, UNDEFINED, EVENT_COUNT } event;
typedef enum { READ, WRITE, ATOMIC, KIND_COUNT } access_kind;
typedef enum { READY, AT_BARRIER, AT_WARP_BARRIER, AT_SIGNAL, DONE } status;

typedef struct {
  char *to;
  unsigned group;
} copy;

typedef struct {
  jmp_buf resume, restart;
  bool exists, started;
  status status;
  unsigned waits_for; // a line, a mask, or the number of a signal
  int vote;
  unsigned knows[WARP]; // the counts of its warp's lanes, its own among them
  bool has_learnt;
  unsigned learnt[MAX_THREADS]; // through signals
  copy copies[MAX_COPIES];      // in flight
  unsigned copy_count, groups;
} thread;

// A named barrier or an mbarrier.
typedef struct {
  const void *address;
  unsigned expected, arrived, phase;
  unsigned arrivals[MAX_THREADS], completed[MAX_THREADS];
} signal_state;

typedef struct {
  unsigned thread, count;
  uint32_t next;
} record;

typedef struct {
  uint32_t newest[KIND_COUNT]; // lists of records; 0 ends them
  bool written, in_flight;
} shadow;

typedef struct {
  int line;
  size_t bytes;
} object;

watch_index watch_thread, watch_block, watch_block_size, watch_grid_size;

static thread threads[MAX_THREADS];
static _Alignas(16) char stacks[MAX_THREADS][STACK_BYTES];
static unsigned thread_count, running;
static unsigned all_know[MAX_THREADS];
static signal_state signals[MAX_SIGNALS];
static unsigned signal_count;
static bool in_kernel, aborted;
static jmp_buf scheduler;
static void (*kernel_body)(void *);
static void *kernel_context;

// Object 0 is the dynamic one. Each lies in the middle of its pitch, far from the others.
static _Alignas(16) char memory[MAX_OBJECTS][OBJECT_PITCH];
static shadow shadows[MAX_OBJECTS][OBJECT_BYTES];
static object objects[MAX_OBJECTS];
static unsigned object_count;
static record *records;
static uint32_t record_count, record_capacity, accesses;

static int in[DATA_WORDS];
static unsigned out[DATA_WORDS];
static unsigned seen, seen_in_block, launches, run_number;
static char where[EVENT_COUNT][160];
static int inputs[3];

static void note(event what, unsigned other, long byte) {
  if (!((seen | seen_in_block) >> what & 1))
    (void)snprintf(where[what], sizeof where[what],
                   "a=%d b=%d c=%d run=%u block=%u shape=%u,%u,%u threads=%u,%u byte=%ld",
                   inputs[0], inputs[1], inputs[2], run_number, watch_block.x, watch_block_size.x,
                   watch_block_size.y, watch_block_size.z, other, running, byte);
  seen_in_block |= 1U << what;
}

static _Noreturn void abort_block(void) {
  aborted = true;
  _longjmp(scheduler, 1);
}

static char *start_of(unsigned number) { return memory[number] + OBJECT_PITCH / 2; }

static void clear_object(unsigned number, int line, size_t bytes) {
  if (number == MAX_OBJECTS || bytes > OBJECT_BYTES) abort();
  objects[number] = (object){line, bytes};
  memset(start_of(number), 0, bytes);
  memset(shadows[number], 0, bytes * sizeof(shadow));
}

void *watch_static(int line, size_t bytes) {
  for (unsigned i = 1; i < object_count; i++)
    if (objects[i].line == line) return start_of(i);
  clear_object(object_count, line, bytes);
  return start_of(object_count++);
}

void *watch_dynamic(void) { return start_of(0); }

static bool is_ordered(record earlier) {
  if (earlier.thread == running || earlier.count < all_know[earlier.thread]) return true;
  if (threads[running].has_learnt && earlier.count < threads[running].learnt[earlier.thread])
    return true;
  return earlier.thread / WARP == running / WARP &&
         earlier.count < threads[running].knows[earlier.thread % WARP];
}

static void check_against(uint32_t *list, long byte) {
  while (*list) {
    record earlier = records[*list];
    if (earlier.count < all_know[earlier.thread]) {
      *list = earlier.next;
      continue;
    }
    if (!is_ordered(earlier)) {
      note(RACE, earlier.thread, byte);
      abort_block();
    }
    list = &records[*list].next;
  }
}

static void touch_byte(shadow *byte, access_kind kind, long offset) {
  if (byte->in_flight) {
    note(RACE, running, offset);
    abort_block();
  }
  for (access_kind other = READ; other < KIND_COUNT; other++)
    if (kind == WRITE || other != kind) check_against(&byte->newest[other], offset);
  if (kind != WRITE && !byte->written) note(UNINIT, running, offset);
  byte->written |= kind != READ;

  record now = {running, threads[running].knows[running % WARP], byte->newest[kind]};
  if (now.next && records[now.next].thread == running) {
    records[now.next].count = now.count;
    return;
  }
  if (record_count >= record_capacity) {
    record_capacity = 2 * record_capacity + 1024;
    records = reallocarray(records, record_capacity, sizeof(record));
    if (!records) abort();
  }
  records[record_count] = now;
  byte->newest[kind] = record_count++;
}

static bool is_in(uintptr_t address, const void *start, size_t bytes) {
  return address - (uintptr_t)start < bytes;
}

static void touch(const void *pointer, size_t bytes, access_kind kind) {
  uintptr_t address = (uintptr_t)pointer;
  if (!in_kernel || !bytes) return;
  if (++accesses > MAX_ACCESSES) {
    note(UNDEFINED, running, 0);
    abort_block();
  }
  if (!is_in(address, memory, sizeof memory)) {
    // The program's own variables and constants lie between these two symbols of the linker.
    extern char __executable_start[], end[]; // NOLINT(*-reserved-identifier,cert-dcl*)
    if (is_in(address, __executable_start, (uintptr_t)end - (uintptr_t)__executable_start)) return;
    note(BOUNDS, running, -1);
    abort_block();
  }
  size_t number = (address - (uintptr_t)memory) / OBJECT_PITCH;
  long offset = (const char *)pointer - start_of(number);
  if (number >= object_count || offset < 0 || offset + bytes > objects[number].bytes) {
    note(BOUNDS, running, offset);
    abort_block();
  }
  for (long at = offset; at < offset + (long)bytes; at++)
    touch_byte(&shadows[number][at], kind, at);
}

void watch_atomic(const void *address, size_t bytes) { touch(address, bytes, ATOMIC); }

void watch_require(int holds) {
  if (!holds) abort_block();
}

static void wait_at(status barrier, unsigned which) {
  thread *self = &threads[running];
  self->status = barrier;
  self->waits_for = which;
  self->knows[running % WARP]++;
  if (!_setjmp(self->resume)) _longjmp(scheduler, 1);
}

int watch_barrier_count(int line, int vote) {
  threads[running].vote = vote != 0;
  wait_at(AT_BARRIER, (unsigned)line);
  return threads[running].vote;
}

void watch_barrier(int line) { watch_barrier_count(line, 0); }

void watch_warp_barrier(unsigned mask) {
  if (!(mask >> running % WARP & 1)) {
    note(UNDEFINED, running, 0);
    abort_block();
  }
  wait_at(AT_WARP_BARRIER, mask);
}

static void mark_in_flight(const char *to, bool in_flight) {
  size_t number = (size_t)(to - memory[0]) / OBJECT_PITCH;
  for (size_t i = 0; i < sizeof(int); i++)
    shadows[number][to + i - start_of(number)].in_flight = in_flight;
}

// The copy writes at any time up to its wait, so it counts as a write at both ends.
void watch_copy(void *to) {
  thread *self = &threads[running];
  touch(to, sizeof(int), WRITE);
  if (self->copy_count == MAX_COPIES) abort();
  mark_in_flight(to, true);
  self->copies[self->copy_count++] = (copy){to, self->groups};
}

void watch_commit(void) { threads[running].groups++; }

void watch_wait_for_copies(unsigned pending) {
  thread *self = &threads[running];
  unsigned kept = 0;
  for (unsigned i = 0; i < self->copy_count; i++) {
    copy one = self->copies[i];
    if (one.group + pending >= self->groups) {
      self->copies[kept++] = one;
      continue;
    }
    mark_in_flight(one.to, false);
    touch(one.to, sizeof(int), WRITE);
  }
  self->copy_count = kept;
}

static void join(unsigned *into, const unsigned *from, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (from[i] > into[i]) into[i] = from[i];
}

static void learn(thread *who, const unsigned *counts) {
  if (!who->has_learnt) memset(who->learnt, 0, thread_count * sizeof(unsigned));
  who->has_learnt = true;
  join(who->learnt, counts, thread_count);
}

static void reset_signal(unsigned number, const void *address, unsigned expected) {
  signal_state *s = &signals[number];
  s->address = address;
  s->expected = expected;
  s->arrived = s->phase = 0;
  memset(s->arrivals, 0, thread_count * sizeof(unsigned));
  memset(s->completed, 0, thread_count * sizeof(unsigned));
}

// Returns whether that completes a phase.
static bool arrive(unsigned number) {
  signal_state *s = &signals[number];
  thread *self = &threads[running];
  self->knows[running % WARP]++;
  join(&s->arrivals[running / WARP * WARP], self->knows, WARP);
  if (self->has_learnt) join(s->arrivals, self->learnt, thread_count);
  if (++s->arrived < s->expected) return false;
  s->arrived = 0;
  s->phase++;
  memcpy(s->completed, s->arrivals, thread_count * sizeof(unsigned));
  if (number < NAMED_BARRIERS) memset(s->arrivals, 0, thread_count * sizeof(unsigned));
  for (unsigned i = 0; i < thread_count; i++)
    if (threads[i].status == AT_SIGNAL && threads[i].waits_for == number) {
      learn(&threads[i], s->completed);
      threads[i].status = READY;
    }
  return true;
}

// The hardware counts whole warps. The last lane to come arrives for all, which share what they
// know only through the barrier.
void watch_named_barrier(unsigned number, unsigned count, int waits) {
  thread *self = &threads[running];
  unsigned first = running / WARP * WARP, me = running;
  self->vote = waits;
  for (unsigned i = first; i < first + WARP; i++)
    if (i != me &&
        (threads[i].status != AT_SIGNAL || threads[i].waits_for != MAX_SIGNALS + number)) {
      wait_at(AT_SIGNAL, MAX_SIGNALS + number);
      return;
    }
  signals[number].expected = count;
  for (unsigned i = first; i < first + WARP; i++) {
    threads[i].status = threads[i].vote ? AT_SIGNAL : READY;
    threads[i].waits_for = number;
  }
  for (running = first; running < first + WARP; running++) arrive(number);
  running = me;
  wait_at(self->status, number);
}

static unsigned mbarrier_at(const void *address) {
  unsigned number = NAMED_BARRIERS;
  while (number < signal_count && signals[number].address != address) number++;
  return number;
}

void watch_mbarrier_init(const void *address, unsigned count) {
  touch(address, sizeof(uint64_t), WRITE);
  unsigned number = mbarrier_at(address);
  if (number == MAX_SIGNALS) abort();
  signal_count += number == signal_count;
  reset_signal(number, address, count);
}

static unsigned use_mbarrier(const void *address) {
  touch(address, sizeof(uint64_t), ATOMIC);
  if (mbarrier_at(address) < signal_count) return mbarrier_at(address);
  note(UNDEFINED, running, 0);
  abort_block();
}

void watch_mbarrier_arrive(const void *address) { arrive(use_mbarrier(address)); }

void watch_mbarrier_wait(const void *address, unsigned parity) {
  unsigned number = use_mbarrier(address);
  if (signals[number].phase % 2 == parity)
    wait_at(AT_SIGNAL, number);
  else
    learn(&threads[running], signals[number].completed);
}

// Its frame stays, so that each run can start from it without a system call.
static void thread_main(void) {
  (void)_setjmp(threads[running].restart);
  kernel_body(kernel_context);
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
  thread *self = &threads[running];
  if (self->started) _longjmp(self->resume, 1);
  self->started = true;
  if (self->exists) _longjmp(self->restart, 1);
  self->exists = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stacks[running], .ss_size = STACK_BYTES};
  makecontext(&context, thread_main, 0);
  setcontext(&context);
}

// Releases the warp barrier at which this thread waits, if all its lanes are there or have ended.
static bool release_warp(unsigned number) {
  unsigned mask = threads[number].waits_for, first = number / WARP * WARP;
  unsigned present = 0, known[WARP] = {0};
  for (unsigned lane = 0; lane < WARP && first + lane < thread_count; lane++) {
    const thread *other = &threads[first + lane];
    if (!(mask >> lane & 1) || other->status == DONE) continue;
    if (other->status != AT_WARP_BARRIER || other->waits_for != mask) return false;
    present |= 1U << lane;
    for (unsigned i = 0; i < WARP; i++)
      if (other->knows[i] > known[i]) known[i] = other->knows[i];
  }
  for (unsigned lane = 0; lane < WARP; lane++)
    if (present >> lane & 1) {
      memcpy(threads[first + lane].knows, known, sizeof known);
      for (unsigned other = 0; other < WARP && threads[first + lane].has_learnt; other++)
        if (present >> other & 1) learn(&threads[first + other], threads[first + lane].learnt);
      threads[first + lane].status = READY;
    }
  return true;
}

// False if the block has ended, or can go no further.
static bool release_barriers(void) {
  bool released = false;
  for (unsigned i = 0; i < thread_count; i++)
    if (threads[i].status == AT_WARP_BARRIER) released |= release_warp(i);
  if (released) return true;

  bool hangs = false;
  for (unsigned i = 0; i < thread_count; i++) {
    if (threads[i].status == READY) return true;
    hangs |= threads[i].status == AT_SIGNAL;
  }
  if (hangs) { // the guarantee says nothing of that
    note(UNDEFINED, 0, 0);
    return false;
  }

  const thread *first = NULL;
  int votes = 0;
  for (unsigned i = 0; i < thread_count; i++) {
    if (threads[i].status == DONE) continue;
    if (!first) first = &threads[i];
    if (threads[i].status != AT_BARRIER || threads[i].waits_for != first->waits_for) {
      running = i;
      note(DIVERGENCE, (unsigned)(first - threads), 0);
      return false;
    }
    votes += threads[i].vote;
  }
  for (unsigned i = 0; i < thread_count; i++) {
    if (threads[i].status == DONE) continue;
    threads[i].status = READY;
    threads[i].vote = votes;
    join(&all_know[i / WARP * WARP], threads[i].knows, WARP);
    if (threads[i].has_learnt) join(all_know, threads[i].learnt, thread_count);
    threads[i].has_learnt = false;
  }
  return first != NULL;
}

static unsigned mix(unsigned value) {
  value = (value ^ value >> 16) * 0x45D9F3BU;
  value = (value ^ value >> 16) * 0x45D9F3BU;
  return value ^ value >> 16;
}

static void run_block(size_t dynamic_bytes) {
  clear_object(0, 0, dynamic_bytes);
  object_count = record_count = 1;
  accesses = seen_in_block = 0;
  aborted = false;
  memset(all_know, 0, sizeof all_know);
  for (unsigned i = 0; i < thread_count; i++) {
    threads[i].status = READY;
    threads[i].started = threads[i].has_learnt = false;
    threads[i].copy_count = threads[i].groups = 0;
    memset(threads[i].knows, 0, sizeof threads[i].knows);
  }
  for (signal_count = 0; signal_count < NAMED_BARRIERS; signal_count++)
    reset_signal(signal_count, NULL, 0);
  unsigned first = run_number < 2 ? 0 : mix(run_number) % thread_count;
  do {
    for (unsigned turn = 0; turn < thread_count && !aborted; turn++) {
      unsigned number = (first + (run_number % 2 ? thread_count - 1 - turn : turn)) % thread_count;
      if (threads[number].status == READY) run_thread(number);
    }
  } while (!aborted && release_barriers());
  launches += !aborted || seen_in_block;
  seen |= seen_in_block;
}

void watch_launch(watch_index grid, watch_index block, size_t dynamic_bytes, void (*body)(void *),
                  void *context) {
  uint64_t size = (uint64_t)block.x * block.y * block.z;
  if (size == 0 || size > MAX_THREADS || block.z > 64) return;
  thread_count = (unsigned)size;
  watch_grid_size = grid;
  watch_block_size = block;
  kernel_body = body;
  kernel_context = context;
  for (unsigned x = 0; x < grid.x; x++) {
    watch_block = (watch_index){x, 0, 0};
    run_block(dynamic_bytes);
  }
}

// in[0] takes each of its four values that matter under each pattern of the rest.
static void fill_data(unsigned run) {
  unsigned pattern = run / 4;
  for (unsigned i = 0; i < DATA_WORDS / 4; i++) {
    unsigned random = mix(i * 8191 + run);
    unsigned rare = random % 16 ? 0 : random >> 8;
    unsigned patterns[] = {random, 0, ~0U, i, rare, ~rare};
    in[i] = (int)patterns[pattern < 4 ? pattern : (pattern % 3 + 4) % 6];
  }
  in[0] = (int)(run % 4);
}

static void run_case(const watch_case *test, int effort) {
  seen = launches = 0;
  unsigned runs = (unsigned)(test->data_runs * effort);
  for (run_number = 0; run_number < runs; run_number++) {
    fill_data(run_number);
    for (inputs[2] = test->first[2]; inputs[2] <= test->last[2]; inputs[2]++)
      for (inputs[1] = test->first[1]; inputs[1] <= test->last[1]; inputs[1]++)
        for (inputs[0] = test->first[0]; inputs[0] <= test->last[0]; inputs[0]++) {
          test->launch(in, out, inputs[0], inputs[1], inputs[2]);
          if (seen & (1U << RACE | 1U << DIVERGENCE)) return;
        }
  }
}

// Usage: watcher [CASE EFFORT], to run one case with that many times the data and schedules.
int main(int count, char **arguments) {
  static const char *const names[] = {"race", "divergence", "bounds", "uninit", "undefined"};
  int only = count == 3 ? (int)strtol(arguments[1], NULL, 10) : -1;
  int effort = count == 3 ? (int)strtol(arguments[2], NULL, 10) : 1;
  for (int number = 0; number < watch_case_count; number++) {
    if (only >= 0 && number != only) continue;
    run_case(&watch_cases[number], effort);
    printf("%d\t%u", number, launches);
    for (event what = RACE; what < EVENT_COUNT; what++)
      if (seen >> what & 1) printf("\t%s %s", names[what], where[what]);
    printf("\n");
  }
  return 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define HOOKS(bytes)                                                                               \
  void __tsan_read##bytes(void *at) { touch(at, bytes, READ); }                                    \
  void __tsan_write##bytes(void *at) { touch(at, bytes, WRITE); }                                  \
  void __tsan_unaligned_read##bytes(void *at) { touch(at, bytes, READ); }                          \
  void __tsan_unaligned_write##bytes(void *at) { touch(at, bytes, WRITE); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_init(void) {}

void *__tsan_memcpy(void *to, const void *from, size_t bytes) {
  touch(from, bytes, READ);
  touch(to, bytes, WRITE);
  return memmove(to, from, bytes);
}

void *__tsan_memset(void *to, int byte, size_t bytes) {
  touch(to, bytes, WRITE);
  return memset(to, byte, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
