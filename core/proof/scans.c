// A part of an access's offset or guard may be a running sum at its own thread or the next, times a
// factor and plus a rest. That is guessed from one thread, and compared in each that may make the
// access. The question is then told so, and that the sum never falls.
#include "proof/scans.h"

#include "proof/running_sums.h"

enum { MAX_TRIES = 24, MAX_DEPTH = 8 };

#define NO_SUM SIZE_MAX

typedef struct {
  term *holds; // of the thread that makes the access
  size_t sum;  // that it speaks of at the thread, or NO_SUM
} reading;

typedef struct {
  bool is_made;
  unsigned tries;
  SMEM_LIST(reading) all;
} readings;

struct scans {
  trace *tr;
  running_sums sums;
  SMEM_LIST(unfolding *) unfoldings;
  const event **makers; // by the number of the symbol: the load or shuffle that gives it
  uint32_t symbol_count;
  readings *of_events;
};

scans *find_scans(inquiry *in) {
  trace *tr = in->tr;
  if (!may_unfold(tr)) return NULL;
  scans *all = SMEM_NEW(in->t->arena, scans, 1);
  *all = (scans){.tr = tr,
                 .makers = SMEM_NEW(in->t->arena, const event *, in->t->symbol_count + 1),
                 .symbol_count = in->t->symbol_count + 1,
                 .of_events = SMEM_NEW(in->t->arena, readings, tr->events.count)};
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++)
    if (e->result && e->result->symbol && (e->is_stable || (e->mask && e->stored)))
      all->makers[e->result->symbol->id] = e;
  return all;
}

static bool is_scanned(term *x, void *context) {
  const scans *all = context;
  return x->symbol && x->symbol->id < all->symbol_count && all->makers[x->symbol->id];
}

static const unfolding *unfolding_for(scans *all, const frame *f, const event *user) {
  terms *t = all->tr->t;
  term *given = uniform_part(t, user->guard);
  for (size_t i = 0; i < all->unfoldings.count; i++)
    if (all->unfoldings.items[i]->frame == f && all->unfoldings.items[i]->given == given)
      return all->unfoldings.items[i];
  unfolding *u = SMEM_NEW(t->arena, unfolding, 1);
  *u = (unfolding){.tr = all->tr, .sums = &all->sums, .frame = f, .given = given};
  unfold_frame(u);
  SMEM_PUSH(t->arena, all->unfoldings, u);
  return u;
}

static wide factor_of(term *x, const term *part) {
  for (uint32_t i = 0; i < addend_count(x); i++)
    if (addend(x, i) == part) return coefficient(x, i);
  return 0;
}

// Returns the equation, or null.
static term *as_sum_at(const unfolding *u, const event *user, term *x, const running_sum *p,
                       wide ahead) {
  const trace *tr = u->tr;
  terms *t = tr->t;
  SMEM_LIST(wide) threads = {0};
  for (wide k = 0; k < tr->block[0]->lo; k++)
    if (in_thread(tr, user->guard, k)->hi) SMEM_PUSH(t->arena, threads, k);
  wide factor = 0;
  term *rest = NULL;
  // From the middle, since at either end the sum may drop out.
  for (size_t i = 0; i < threads.count; i++) {
    const wide k = threads.items[(i + threads.count / 2) % threads.count];
    term *value = unfolded(u, x, k), *total = running_total(tr, p, term_constant(t, k + ahead));
    if (!rest) factor = factor_of(value, total);
    term *left = term_sub(t, value, term_times(t, total, factor));
    if (!factor || (rest && left != rest)) return NULL;
    rest = left;
  }
  if (!rest) return NULL;
  term *total = running_total(tr, p, term_plus(t, tr->thread[0], ahead));
  return term_eq(t, x, term_add(t, rest, term_times(t, total, factor)));
}

static bool reads_as_sum(scans *all, const event *user, term *x, readings *found) {
  const frame *f = all->makers[term_find(all->tr->t, x, is_scanned, all)->symbol->id]->frame;
  if (!encloses(f, user->frame) || found->tries++ >= MAX_TRIES) return false;
  const unfolding *u = unfolding_for(all, f, user);
  for (size_t i = 0; i < all->sums.count; i++)
    for (wide ahead = 0; ahead < 2 && all->sums.items[i].frame == f; ahead++) {
      term *holds = as_sum_at(u, user, x, &all->sums.items[i], ahead);
      if (!holds) continue;
      SMEM_PUSH(all->tr->t->arena, found->all, (reading){holds, i});
      return true;
    }
  return false;
}

// What all threads load from one place, such as the sum over the whole block.
static void read_total(scans *all, const event *user, term *load, readings *found) {
  const frame *f = all->makers[load->symbol->id]->frame;
  if (!encloses(f, user->frame) || found->tries++ >= MAX_TRIES) return;
  term *holds = term_eq(all->tr->t, load, unfolded(unfolding_for(all, f, user), load, 0));
  SMEM_PUSH(all->tr->t->arena, found->all, (reading){holds, NO_SUM});
}

static void read_parts(scans *all, const event *user, term *x, unsigned depth, readings *found) {
  terms *t = all->tr->t;
  if (depth == MAX_DEPTH || !term_find(t, x, is_scanned, all)) return;
  if (is_uniform(x) && is_scanned(x, all)) {
    read_total(all, user, x, found);
    return;
  }
  term *scanned = term_constant(t, 0);
  for (uint32_t i = 0; !term_is_formula(x) && i < addend_count(x); i++)
    if (!is_uniform(addend(x, i)) && term_find(t, addend(x, i), is_scanned, all))
      scanned = term_add(t, scanned, term_times(t, addend(x, i), coefficient(x, i)));
  const bool is_read = !term_is_constant(scanned) && reads_as_sum(all, user, scanned, found);
  for (uint32_t i = 0; i < x->count; i++)
    if (!is_read || (x->kind == TERM_SUM && is_uniform(x->args[i])))
      read_parts(all, user, x->args[i], depth + 1, found);
}

static const readings *readings_of(scans *all, const event *e) {
  readings *found = &all->of_events[index_of(all->tr, e)];
  if (found->is_made) return found;
  found->is_made = true;
  read_parts(all, e, e->offset, 0, found);
  read_parts(all, e, e->guard, 0, found);
  return found;
}

// From one index to a later one, the sum grows by no more than the threads between them can add.
static term *grows(terms *t, const running_sum *p, term *lower, term *upper, term *threads) {
  term *rises = term_le(t, lower, upper);
  if (!p->amount) return rises;
  return term_and(t, rises,
                  term_le(t, term_sub(t, upper, lower), term_times(t, threads, p->amount->hi)));
}

static void tell_of_sum(inquiry *in, const running_sum *p, const viewpoint *view) {
  const trace *tr = in->tr;
  terms *t = in->t;
  term *own = tr->thread[0], *next = term_plus(t, own, 1), *other = seen_from(tr, view, own);
  term *before = running_total(tr, p, own), *after = running_total(tr, p, next);
  term *step = term_le(t, before, after);
  if (p->amount) {
    term *all = running_total(tr, p, tr->block[0]);
    step = term_eq(t, after, term_add(t, before, p->amount));
    step = term_and(t, step, grows(t, p, term_constant(t, 0), before, own));
    step = term_and(t, step, grows(t, p, after, all, term_sub(t, tr->block[0], next)));
  }
  inquiry_given(in, step);
  inquiry_given(in, seen_from(tr, view, step));
  term *together = t->truth;
  for (const frame *f = p->frame; f; f = f->parent)
    together = term_and(t, together, term_eq(t, f->counter, seen_from(tr, view, f->counter)));
  inquiry_given(in,
                term_if(t, term_and(t, together, term_lt(t, own, other)),
                        grows(t, p, after, seen_from(tr, view, before), term_sub(t, other, next))));
  inquiry_given(in, term_if(t, term_and(t, together, term_lt(t, other, own)),
                            grows(t, p, seen_from(tr, view, after), before,
                                  term_sub(t, own, seen_from(tr, view, next)))));
}

void tell_of_scans(inquiry *in, scans *all, const event *first, const event *second,
                   const viewpoint *view) {
  const event *accesses[] = {first, second};
  const viewpoint *views[] = {NULL, view};
  for (int i = 0; all && i < 2; i++) {
    const readings *found = readings_of(all, accesses[i]);
    for (const reading *r = found->all.items; r < found->all.items + found->all.count; r++) {
      inquiry_given(in, seen_from(in->tr, views[i], term_if(in->t, accesses[i]->guard, r->holds)));
      if (r->sum != NO_SUM) tell_of_sum(in, &all->sums.items[r->sum], view);
    }
  }
}
