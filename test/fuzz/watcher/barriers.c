// Block barriers, warp barriers, and the meetings of shuffles and votes.
#include "state.h"

#include <string.h>

enum { MAY_BE_SKIPPED = 1 << 30 }; // in the line of a barrier

unsigned all_know[MAX_THREADS];

void join(unsigned *into, const unsigned *from, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (from[i] > into[i]) into[i] = from[i];
}

void learn(thread *who, const unsigned *counts) {
  if (!who->has_learnt) memset(who->learnt, 0, thread_count * sizeof(unsigned));
  who->has_learnt = true;
  join(who->learnt, counts, thread_count);
}

// Adds what the running thread has done and knows.
void publish(unsigned *counts) {
  thread *self = &threads[running];
  self->knows[running % WARP]++;
  join(&counts[(size_t)running / WARP * WARP], self->knows, WARP);
  if (self->has_learnt) join(counts, self->learnt, thread_count);
}

int watch_barrier(int line, int vote) {
  threads[running].vote = vote != 0;
  wait_at(AT_BARRIER, (unsigned)line);
  return (int)threads[running].vote;
}

void watch_accepted_barrier(int line) { wait_at(AT_BARRIER, (unsigned)line | MAY_BE_SKIPPED); }

static void wait_for_lanes(status barrier, unsigned mask) {
  if (!(mask >> running % WARP & 1)) end_launch(STUCK, 0);
  wait_at(barrier, mask);
}

void watch_warp_barrier(unsigned mask) { wait_for_lanes(AT_WARP_BARRIER, mask); }

const watch_offers *watch_offer(unsigned mask, unsigned value) {
  threads[running].vote = value;
  wait_for_lanes(AT_OFFER, mask);
  return &threads[running].offers;
}

unsigned watch_active_mask(void) {
  wait_at(AT_ACTIVE_MASK, 0);
  return threads[running].vote;
}

// Lanes that read the active mask may do so together, whatever their line or iteration. In the
// first two runs all that wait do; later, some of them.
static void activate_lanes(unsigned first) {
  thread *warp = &threads[first];
  unsigned waiting = 0, seed = run_number << 20;
  for (unsigned lane = 0; lane < WARP && first + lane < thread_count; lane++)
    if (warp[lane].status == AT_ACTIVE_MASK) {
      waiting |= 1U << lane;
      seed += warp[lane].knows[lane];
    }
  const unsigned some = waiting & mix(seed + first);
  const unsigned mask = run_number >= 2 && some ? some : waiting;
  for (unsigned lane = 0; lane < WARP; lane++)
    if (mask >> lane & 1) {
      warp[lane].vote = mask;
      warp[lane].status = READY;
    }
}

static void share_knowledge(thread *warp, unsigned present) {
  unsigned known[WARP] = {0};
  for (unsigned lane = 0; lane < WARP; lane++)
    if (present >> lane & 1) join(known, warp[lane].knows, WARP);
  for (unsigned lane = 0; lane < WARP; lane++) {
    if (!(present >> lane & 1)) continue;
    memcpy(warp[lane].knows, known, sizeof known);
    for (unsigned other = 0; other < WARP && warp[lane].has_learnt; other++)
      if (present >> other & 1) learn(&warp[other], warp[lane].learnt);
  }
}

// Ends the wait of this thread, if all the lanes that it names are there or have ended.
static bool open_for_lanes(unsigned number) {
  const unsigned mask = threads[number].waits_for, first = number / WARP * WARP;
  const status barrier = threads[number].status;
  thread *warp = &threads[first];
  watch_offers offers = {0};
  for (unsigned lane = 0; lane < WARP && first + lane < thread_count; lane++) {
    if (!(mask >> lane & 1) || warp[lane].status == DONE) continue;
    if (warp[lane].status != barrier || warp[lane].waits_for != mask) return false;
    offers.present |= 1U << lane;
    offers.values[lane] = warp[lane].vote;
  }
  if (barrier == AT_WARP_BARRIER) share_knowledge(warp, offers.present);
  for (unsigned lane = 0; lane < WARP; lane++)
    if (offers.present >> lane & 1) {
      warp[lane].offers = offers;
      warp[lane].status = READY;
    }
  return true;
}

static bool waits_at(const thread *one, unsigned line) {
  return one->status == AT_BARRIER && one->waits_for == line;
}

// It orders the threads that take it, and no others.
static bool open_accepted_barrier(void) {
  unsigned line = 0, known[MAX_THREADS] = {0};
  for (unsigned i = 0; i < thread_count && !line; i++)
    if (threads[i].status == AT_BARRIER && threads[i].waits_for & MAY_BE_SKIPPED)
      line = threads[i].waits_for;
  if (!line) return false;
  for (running = 0; running < thread_count; running++) {
    const thread *one = &threads[running];
    if (!waits_at(one, line)) {
      if (one->status != DONE) note(ACCEPTED, running, 0);
      continue;
    }
    join(&known[(size_t)running / WARP * WARP], one->knows, WARP);
    if (one->has_learnt) join(known, one->learnt, thread_count);
  }
  for (unsigned i = 0; i < thread_count; i++) {
    if (!waits_at(&threads[i], line)) continue;
    learn(&threads[i], known);
    threads[i].status = READY;
  }
  return true;
}

static bool open_block_barrier(void) {
  const thread *first = NULL;
  unsigned votes = 0;
  for (running = 0; running < thread_count; running++) {
    const thread *one = &threads[running];
    if (one->status == DONE) continue;
    if (!first) first = one;
    if (one->status != AT_BARRIER || one->waits_for != first->waits_for) {
      note(DIVERGENCE, (unsigned)(first - threads), 0);
      return false;
    }
    if (one->released != first->released) note(UNEVEN_RELEASE, (unsigned)(first - threads), 0);
    votes += one->vote;
  }
  for (running = 0; first && running < thread_count; running++) {
    thread *one = &threads[running];
    if (one->status == DONE && !one->has_left && one->released != first->released)
      note(UNEVEN_RELEASE, (unsigned)(first - threads), 0);
    one->has_left = one->status == DONE;
  }
  for (unsigned i = 0; i < thread_count; i++) {
    if (threads[i].status == DONE) continue;
    threads[i].status = READY;
    threads[i].vote = votes;
    join(&all_know[(size_t)i / WARP * WARP], threads[i].knows, WARP);
    if (threads[i].has_learnt) join(all_know, threads[i].learnt, thread_count);
    threads[i].has_learnt = false;
  }
  return first != NULL;
}

// False if the block has ended, or can go no further.
bool open_barriers(void) {
  bool goes_on = false, hangs = false;
  for (unsigned first = 0; first < thread_count; first += WARP) activate_lanes(first);
  for (unsigned i = 0; i < thread_count; i++) {
    if (threads[i].status == AT_WARP_BARRIER || threads[i].status == AT_OFFER) open_for_lanes(i);
    goes_on |= threads[i].status == READY;
    hangs |= threads[i].status == AT_SIGNAL || threads[i].status == AT_TILE ||
             threads[i].status == AT_OFFER;
  }
  if (goes_on) return true;
  if (hangs) note(STUCK, 0, 0); // the guarantee says nothing of that
  return !hangs && (open_accepted_barrier() || open_block_barrier());
}
