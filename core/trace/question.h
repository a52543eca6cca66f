// Builds questions about the events of a trace, for one thread or two.
#ifndef SMEM_TRACE_QUESTION_H
#define SMEM_TRACE_QUESTION_H

#include "trace/trace.h"

// Puts an event's terms into a thread and an iteration.
typedef struct {
  binding bindings[6 + 2 * MAX_FRAME_DEPTH + 1];
  size_t count;
} viewpoint;

typedef struct {
  trace *tr;
  terms *t;
  effort effort; // of inquiry_excluded
  model example; // a solution of the latest question that inquiry_excluded left open; may be empty
  question q;
  term_list known; // facts, of which the relevant ones join the question
} inquiry;

viewpoint other_thread(const trace *tr);
void view_iteration(viewpoint *view, const frame *f, term *iteration);
// `view` may be null, for the first thread at the frames' own counters.
term *seen_from(const trace *tr, const viewpoint *view, term *x);

// Reuses the lists' memory.
void inquiry_start(inquiry *in, trace *tr);
inquiry inquiry_copy(const inquiry *in);
void inquiry_goal(inquiry *in, term *formula);
void inquiry_given(inquiry *in, term *formula);
// The event happens, with all that is known by then.
void inquiry_happens(inquiry *in, const event *e, const viewpoint *view);
bool inquiry_refuted(inquiry *in, effort level, model *example);
// The same with the inquiry's own effort, for a question that decides an obligation.
bool inquiry_excluded(inquiry *in);

// Whether the formula is true whenever the event happens.
bool always_holds(inquiry *in, trace *tr, const event *e, term *formula);

// That a copy is complete when its thread makes a later event, in that view.
term *has_landed(const trace *tr, const event *copy, const viewpoint *view, const event *later);

term *threads_differ(const trace *tr);
term *same_warp(const trace *tr);
// That an access lies in its object, or in the largest dynamic buffer that there can be.
term *plausibly_inside(const trace *tr, const event *access);
// The same for at least one of its bytes.
term *reaches_inside(const trace *tr, const event *access);
// What is left of `wanted` where `known` holds.
term *residual(terms *t, term *wanted, const term *known);

#endif
