// Follows the scan of a table of counters, for all threads at once and in the trace's order.
//
// The counters are numbered by their place in a word, and then by their word: the lower halves of
// all words come before the upper halves. S(n) is the sum of the first n. Each value is kept as a
// short sum of such sums, so `counter 3 + counter 4` is S(5) - S(3).
#ifndef SMEM_PROOF_COUNTER_SCAN_H
#define SMEM_PROOF_COUNTER_SCAN_H

#include "trace/trace.h"

enum { WORD_BYTES = 4 };

typedef struct {
  smem_id region;
  uint32_t first, words;
  unsigned counter_bytes; // they divide a word
} counter_table;

typedef struct counter_scan counter_scan;

bool may_follow_counters(const trace *tr);
bool changes_region(const event *e, smem_id region);
// The one before e in its region, or null.
const event *latest_change(const trace *tr, const event *e);
bool is_clearing(const event *e);
// The first of the stores of zero that lead up to e in its frame, or else e. Only a guess: a scan
// may be followed from anywhere, since it starts out knowing nothing.
const event *first_clearing(const trace *tr, const event *e);

counter_scan *counter_scan_new(trace *tr);
// Forgets all. What follows is one iteration of the frame, where `given` holds; that is the same
// for all threads.
void counter_scan_start(counter_scan *s, const frame *f, term *given);
void counter_scan_follow(counter_scan *s, const event *e);

// How many words in a row are known to be zero.
uint32_t count_zeros(const counter_scan *s, smem_id region, uint32_t first);
// Takes the counters to have been raised, each within its own bytes. False unless all were zero.
bool raise_counters(counter_scan *s, const counter_table *table);
// Whether each counter n has been replaced by S(n), given that the total fits into one.
bool holds_starts(const counter_scan *s, const counter_table *table);
// How many of the first counters n have been replaced by S(n + 1), which has not wrapped around as
// an `int`. Each counter is a word, and was below 2^31.
uint32_t count_totals(const counter_scan *s, const counter_table *table);

#endif
