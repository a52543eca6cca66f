// Without a race, a load gets what the latest store to its address in the trace's order has put
// there. Pointers are aligned, so two of them lie at one address or apart.
#include "trace/kept_pointers.h"

#include "trace/question.h"

enum { POINTER_BYTES = 8, MAX_STORES = 16 };

// The store as the thread makes it that may reach the load's address.
typedef struct {
  term *hits, *stored;
} writer;

static bool may_overlap(const event *write, const event *load) {
  return write->offset && write->region == load->region &&
         (write->writes || write->kind == EVENT_RELEASE) &&
         write->offset->lo < load->offset->hi + load->size->hi &&
         load->offset->lo < write->offset->hi + write->size->hi;
}

// Thread 0 has to make a store to one address. Of one to a row, a single thread can hit.
static bool find_writer(thread_state *here, const event *store, const event *load, writer *found) {
  const trace *tr = here->tr;
  terms *t = here->t;
  term *step = NULL, *start = NULL;
  term_factor(t, store->offset, tr->thread[0], &step, &start);
  const bool is_row = step->lo > 0 && tr->rank == tr->thread[0];
  if (!is_uniform(start) || !term_is_constant(step) || (!is_row && step->lo)) return false;
  term *thread = term_constant(t, 0);
  if (is_row) thread = term_div_by(t, term_sub(t, load->offset, start), step->lo);
  viewpoint view = {.count = 3};
  for (int axis = 0; axis < 3; axis++)
    view.bindings[axis] = (binding){tr->thread[axis], axis ? term_constant(t, 0) : thread};
  term *exists = term_and(t, term_at_least(t, thread, 0), term_lt(t, thread, tr->block[0]));
  term *is_there = term_eq(t, seen_from(tr, &view, store->offset), load->offset);
  term *happens = term_and(t, exists, seen_from(tr, &view, store->guard));
  *found = (writer){term_and(t, is_there, happens), seen_from(tr, &view, store->stored)};
  return is_row || holds_here(here, is_there, happens);
}

term *kept_pointer(thread_state *here) {
  const trace *tr = here->tr;
  const event *load = latest_event(here);
  writer writers[MAX_STORES];
  unsigned count = 0;
  term *is_written = here->t->falsity;
  for (const event *e = load; e > tr->events.items && count < MAX_STORES;) {
    terms_spend(here->t, 1);
    if (!may_overlap(--e, load)) continue;
    if (tr->kernel->insts[e->inst].op != SMEM_OP_STORE || !e->stored ||
        !encloses(e->frame, load->frame) || e->size->lo != POINTER_BYTES ||
        !find_writer(here, e, load, &writers[count]))
      return NULL;
    is_written = term_or(here->t, is_written, writers[count++].hits);
    if (!holds_here(here, here->t->truth, is_written)) continue;
    term *x = writers[--count].stored;
    while (count-- > 0) x = term_choice(here->t, writers[count].hits, writers[count].stored, x);
    return x;
  }
  return NULL;
}

bool is_overwritten_in_loop(const trace *tr, const event *load) {
  const frame *outermost = load->frame;
  while (outermost && outermost->parent) outermost = outermost->parent;
  for (size_t i = outermost ? outermost->first : 0; outermost && i < outermost->end; i++) {
    terms_spend(tr->t, 1);
    if (may_overlap(&tr->events.items[i], load)) return true;
  }
  return false;
}
