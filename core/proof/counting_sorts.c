// A counting sort clears a table of counters. Each item then draws a ticket from its counter,
// `ticket = table[key]++`, a scan replaces counter n by the sum S(n) of those before it, and the
// item's place is `table[key] + ticket`.
//
// The tickets of one counter differ and are below its final count, S(n + 1) - S(n). So a place
// lies from S(n) to below S(n + 1), and no two items have the same. Two threads that draw at once
// without atomics have a race, which their own question finds. As in running_sums.c, this therefore
// serves only a proof that leaves nothing open.
#include "proof/counting_sorts.h"

#include "proof/counter_scan.h"
#include "proof/running_sums.h"

enum { MAX_DRAWS = 64 };

typedef struct place {
  const event *sort; // its first draw
  term *start;       // what is loaded from the scanned table
  term *number;
  term *is_made; // the thread has drawn the ticket and loaded the start
  wide items;    // of the whole block, at most
} place;

typedef struct {
  const event *reads, *writes; // one event, if it is atomic
} draw;

typedef struct {
  trace *tr;
  const event *end;
  draw draws[MAX_DRAWS];
  unsigned count;
  counter_table table;
  term *given;
} sort;

// The latest load of the store's bytes, unless the region is written in between.
static const event *load_before(const trace *tr, const event *store) {
  for (const event *e = store; e > tr->events.items;) {
    terms_spend(tr->t, 1);
    if (changes_region(--e, store->region)) break;
    if (e->offset == store->offset && e->region == store->region && e->size == store->size &&
        e->frame == store->frame && e->guard == store->guard && e->kind == EVENT_ACCESS)
      return e;
  }
  return NULL;
}

static bool is_draw(const trace *tr, const event *e, draw *found) {
  terms *t = tr->t;
  if (e->kind != EVENT_ACCESS || !e->offset || !e->stored || !tr->checked[e->region] ||
      !term_is_constant(e->size) || e->size->lo < 1 || WORD_BYTES % e->size->lo)
    return false;
  const smem_inst *inst = &tr->kernel->insts[e->inst];
  const bool adds = inst->op == SMEM_OP_ATOMIC && inst->imm == SMEM_ATOMIC_ADD;
  if (!adds && (inst->op != SMEM_OP_STORE || e->atomic)) return false;
  *found = (draw){adds ? e : load_before(tr, e), e};
  if (!found->reads || !found->reads->result) return false;
  term *step = adds ? e->stored : term_sub(t, e->stored, found->reads->result);
  step = term_mod_by(t, step, wide_power(8 * (unsigned)e->size->lo));
  return step->lo == 1 && step->hi == 1;
}

// Takes the draws up to the next other write to their region. False if there are none.
static bool gather_draws(sort *s, const event *first) {
  s->count = 0;
  for (const event *e = first; e < s->end && s->count < MAX_DRAWS; e++) {
    terms_spend(s->tr->t, 1);
    if (e != first && !changes_region(e, first->region)) continue;
    if (e->frame != first->frame || e->size != first->size ||
        !is_draw(s->tr, e, &s->draws[s->count]))
      break;
    s->count++;
  }
  return s->count;
}

static wide item_count(const sort *s) { return s->count * s->tr->block[0]->lo; }

// Each counter is one of the table's, which a packed one need not be. None can carry into the next.
static bool find_table(sort *s) {
  const event *first = s->draws[0].writes;
  wide lo = first->offset->lo, hi = first->offset->hi;
  for (const draw *d = s->draws; d < s->draws + s->count; d++) {
    if (term_mod_by(s->tr->t, d->writes->offset, first->size->lo)->hi) return false;
    lo = wide_min(lo, d->writes->offset->lo);
    hi = wide_max(hi, d->writes->offset->hi);
  }
  if (lo < 0 || hi >= MAX_DYNAMIC_BYTES ||
      item_count(s) >= wide_power(8 * (unsigned)first->size->lo))
    return false;
  s->table =
      (counter_table){first->region, (uint32_t)(lo / WORD_BYTES),
                      (uint32_t)(hi / WORD_BYTES - lo / WORD_BYTES + 1), (unsigned)first->size->lo};
  return true;
}

static void note_users(const sort *s, const event *load, const place *p, sorted_places *all) {
  trace *tr = s->tr;
  if (!all->of_events) all->of_events = SMEM_NEW(tr->t->arena, const place *, tr->events.count);
  for (const event *e = load + 1; e < s->end && encloses(load->frame, e->frame); e++) {
    terms_spend(tr->t, 1);
    if (e->offset && term_mentions(tr->t, e->offset, p->start->symbol) &&
        term_contains(tr->t, e->offset, p->start))
      all->of_events[index_of(tr, e)] = p;
  }
}

static const draw *draw_read_by(const sort *s, const event *e) {
  if (e->kind != EVENT_ACCESS || e->writes || !e->result || !e->result->symbol) return NULL;
  for (const draw *d = s->draws; d < s->draws + s->count; d++)
    if (e->offset == d->writes->offset && e->region == d->writes->region &&
        e->size == d->writes->size && e->frame == d->writes->frame)
      return d;
  return NULL;
}

static void note_place(const sort *s, const draw *d, const event *load, sorted_places *all) {
  terms *t = s->tr->t;
  place *p = SMEM_NEW(t->arena, place, 1);
  *p = (place){.sort = s->draws[0].writes,
               .start = load->result,
               .number = term_add(t, load->result, d->reads->result),
               .is_made = term_and(t, s->given, term_and(t, d->writes->guard, load->guard)),
               .items = item_count(s)};
  note_users(s, load, p, all);
}

// Follows the events from the clearing to the first load of a start, and takes those after it
// until the region changes again.
static void follow_sort(sort *s, counter_scan *scan, sorted_places *all) {
  const event *first = s->draws[0].writes, *last = s->draws[s->count - 1].writes;
  s->given = uniform_part(s->tr->t, first->guard);
  counter_scan_start(scan, first->frame, s->given);
  const event *e = first_clearing(s->tr, first);
  for (; e < first; e++) counter_scan_follow(scan, e);
  if (!raise_counters(scan, &s->table)) return;
  // Loads among the draws would get counts that are not final.
  for (; e <= last; e++)
    if (e->offset && e->region != s->table.region) counter_scan_follow(scan, e);
  for (; e < s->end && !draw_read_by(s, e); e++) {
    if (!encloses(first->frame, e->frame)) return;
    counter_scan_follow(scan, e);
  }
  if (!holds_starts(scan, &s->table)) return;
  for (; e < s->end && encloses(first->frame, e->frame) && !changes_region(e, s->table.region);
       e++) {
    const draw *d = draw_read_by(s, e);
    if (d) note_place(s, d, e, all);
  }
}

sorted_places find_sorted_places(trace *tr) {
  sorted_places all = {0};
  if (!may_follow_counters(tr)) return all;
  sort s = {.tr = tr, .end = tr->events.items + tr->events.count};
  counter_scan *scan = NULL;
  for (const event *e = tr->events.items; e < s.end; e++) {
    if (!gather_draws(&s, e)) continue;
    e = s.draws[s.count - 1].writes;
    if (!find_table(&s)) continue;
    if (!scan) scan = counter_scan_new(tr);
    follow_sort(&s, scan, &all);
  }
  return all;
}

void tell_of_places(inquiry *in, const sorted_places *all, const event *first, const event *second,
                    const viewpoint *view) {
  const trace *tr = in->tr;
  terms *t = in->t;
  if (!all->of_events) return;
  const place *places[] = {all->of_events[index_of(tr, first)],
                           all->of_events[index_of(tr, second)]};
  const viewpoint *views[] = {NULL, view};
  for (int i = 0; i < 2; i++) {
    const place *p = places[i];
    if (!p) continue;
    term *is_in_range = term_between(t, p->number, 0, p->items - 1);
    inquiry_given(in, seen_from(tr, views[i], term_if(t, p->is_made, is_in_range)));
  }
  const place *a = places[0], *b = places[1];
  if (!a || !b || a->sort != b->sort) return;
  term *are_two = term_and(t, a->is_made, seen_from(tr, view, b->is_made));
  are_two = term_and(t, are_two, term_ne(t, tr->rank, seen_from(tr, view, tr->rank)));
  for (const frame *f = a->sort->frame; f; f = f->parent)
    are_two = term_and(t, are_two, term_eq(t, f->counter, seen_from(tr, view, f->counter)));
  inquiry_given(in, term_if(t, are_two, term_ne(t, a->number, seen_from(tr, view, b->number))));
}
