// Named barriers and mbarriers.
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum { NAMED_BARRIERS = 16, MAX_SIGNALS = 64 };

typedef struct {
  const void *address;
  unsigned expected, arrived, phase;
  unsigned arrivals[MAX_THREADS], completed[MAX_THREADS];
} signal_state;

static signal_state signals[MAX_SIGNALS];
static unsigned signal_count;

static void reset_signal(unsigned number, const void *address, unsigned expected) {
  signal_state *s = &signals[number];
  s->address = address;
  s->expected = expected;
  s->arrived = s->phase = 0;
  memset(s->arrivals, 0, thread_count * sizeof(unsigned));
  memset(s->completed, 0, thread_count * sizeof(unsigned));
}

void reset_signals(void) {
  for (signal_count = 0; signal_count < NAMED_BARRIERS; signal_count++)
    reset_signal(signal_count, NULL, 0);
}

static void arrive(unsigned number) {
  signal_state *s = &signals[number];
  publish(s->arrivals);
  if (++s->arrived < s->expected) return;
  s->arrived = 0;
  s->phase++;
  memcpy(s->completed, s->arrivals, thread_count * sizeof(unsigned));
  if (number < NAMED_BARRIERS) memset(s->arrivals, 0, thread_count * sizeof(unsigned));
  for (unsigned i = 0; i < thread_count; i++)
    if (threads[i].status == AT_SIGNAL && threads[i].waits_for == number) {
      learn(&threads[i], s->completed);
      threads[i].status = READY;
    }
}

// The hardware counts whole warps. The last lane to come arrives for all, which share what they
// know only through the barrier.
void watch_named_barrier(unsigned number, unsigned count, int waits) {
  thread *self = &threads[running];
  unsigned first = running / WARP * WARP, me = running;
  if (number >= NAMED_BARRIERS || count % WARP || first + WARP > thread_count) watch_undefined();
  self->vote = (unsigned)waits;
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
  if (mbarrier_at(address) == signal_count) end_launch(STUCK, 0);
  return mbarrier_at(address);
}

void watch_mbarrier_arrive(const void *address) { arrive(use_mbarrier(address)); }

void watch_mbarrier_wait(const void *address, unsigned parity) {
  unsigned number = use_mbarrier(address);
  if (signals[number].phase % 2 == parity)
    wait_at(AT_SIGNAL, number);
  else
    learn(&threads[running], signals[number].completed);
}
