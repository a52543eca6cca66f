// A table of counters is cleared, atomic additions raise them, and a scan replaces counter n by the
// sum of the first n + 1. Those totals never fall, so a test such as
// `totals[i - 1] < k && k <= totals[i]` holds for one i at most.
//
// As in running_sums.c, this serves only a proof that leaves nothing open.
#include "proof/histograms.h"

#include "proof/counter_scan.h"
#include "proof/running_sums.h"

enum { MAX_AMOUNT = 1 << 20 };

typedef struct {
  const frame *frame;
  term *given;
  wide first, last; // the offsets of the words that hold totals
} totals;

typedef struct total_load {
  const event *e;
  const totals *of; // the same for two loads only if the table is not written between them
} total_load;

typedef struct {
  trace *tr;
  const event *clearing, *first_count, *last_count, *end;
  wide lo, hi; // the offsets that are counted at
} histogram;

static bool is_at_word(const trace *tr, const event *e) {
  return e->kind == EVENT_ACCESS && e->offset && term_is_constant(e->size) &&
         e->size->lo == WORD_BYTES && !term_mod_by(tr->t, e->offset, WORD_BYTES)->hi;
}

// Its counter only grows, and so is taken to stay below 2^31.
static bool counts(const trace *tr, const event *e) {
  const smem_inst *inst = &tr->kernel->insts[e->inst];
  return e->kind == EVENT_ACCESS && inst->op == SMEM_OP_ATOMIC && inst->imm == SMEM_ATOMIC_ADD &&
         is_at_word(tr, e) && tr->checked[e->region] && e->stored && e->stored->lo >= 0 &&
         e->stored->hi <= MAX_AMOUNT;
}

static void cover(histogram *h, const event *count) {
  const smem_object *object = &h->tr->kernel->objects[count->region];
  wide lo = count->offset->lo, hi = count->offset->hi;
  if (!object->dynamic && stays_inside(h->tr, count)) {
    lo = wide_max(lo, 0);
    hi = wide_min(hi, (wide)object->bytes - WORD_BYTES);
  }
  h->lo = count == h->first_count ? lo : wide_min(h->lo, lo);
  h->hi = count == h->first_count ? hi : wide_max(h->hi, hi);
  h->last_count = count;
}

// False unless a clearing is the region's latest change. The counts may be in inner loops.
static bool gather_counts(histogram *h, const event *first) {
  const trace *tr = h->tr;
  const event *latest = latest_change(tr, first);
  if (!latest || !is_clearing(latest) || !encloses(latest->frame, first->frame)) return false;
  h->clearing = first_clearing(tr, latest);
  h->first_count = first;
  h->end = tr->events.items + (latest->frame ? latest->frame->end : tr->events.count);
  for (const event *e = first; e < h->end; e++) {
    terms_spend(tr->t, 1);
    if (!changes_region(e, first->region)) continue;
    if (!counts(tr, e)) break;
    cover(h, e);
  }
  return h->lo >= 0 && h->lo < h->hi && h->hi < MAX_DYNAMIC_BYTES;
}

// A load in an inner loop also comes after the writes that follow it there.
static bool is_changed_around(const trace *tr, const event *load, const frame *outer) {
  if (load->frame == outer) return false;
  const frame *f = load->frame;
  while (f->parent != outer) f = f->parent;
  terms_spend(tr->t, (int64_t)(f->end - f->first));
  for (size_t i = f->first; i < f->end; i++)
    if (changes_region(&tr->events.items[i], load->region)) return true;
  return false;
}

static const totals *totals_now(const histogram *h, const counter_scan *scan,
                                const counter_table *table, term *given) {
  totals *now = SMEM_NEW(h->tr->t->arena, totals, 1);
  const wide first = (wide)table->first * WORD_BYTES;
  *now = (totals){h->clearing->frame, given, first,
                  first + ((wide)count_totals(scan, table) - 1) * WORD_BYTES};
  return now;
}

static void follow_histogram(const histogram *h, counter_scan *scan, total_loads *all) {
  trace *tr = h->tr;
  const frame *f = h->clearing->frame;
  term *given = uniform_part(tr->t, h->clearing->guard);
  counter_scan_start(scan, f, given);
  const event *e = h->clearing;
  for (; e < h->first_count; e++) counter_scan_follow(scan, e);
  // The scan may go on over counters that nothing can raise.
  counter_table table = {h->first_count->region, (uint32_t)(h->lo / WORD_BYTES), 0, WORD_BYTES};
  table.words = count_zeros(scan, table.region, table.first);
  if (h->hi / WORD_BYTES >= table.first + table.words || !raise_counters(scan, &table)) return;
  // Loads among the counts would get numbers that are not final.
  for (; e <= h->last_count; e++)
    if (e->offset && e->region != table.region) counter_scan_follow(scan, e);
  const totals *now = NULL;
  for (; e < h->end && !(counts(tr, e) && e->region == table.region); e++) {
    counter_scan_follow(scan, e);
    if (changes_region(e, table.region)) now = NULL;
    if (e->writes || !e->result || e->region != table.region || !is_at_word(tr, e) ||
        is_changed_around(tr, e, f))
      continue;
    if (!now) now = totals_now(h, scan, &table, given);
    if (now->first < now->last) SMEM_PUSH(tr->t->arena, *all, (total_load){e, now});
  }
}

total_loads find_total_loads(trace *tr) {
  total_loads all = {0};
  if (!may_follow_counters(tr)) return all;
  histogram h = {.tr = tr};
  counter_scan *scan = NULL;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (!counts(tr, e) || !gather_counts(&h, e)) continue;
    if (!scan) scan = counter_scan_new(tr);
    follow_histogram(&h, scan, &all);
  }
  return all;
}

static bool decides(terms *t, const total_load *load, const event *access) {
  terms_spend(t, 1);
  term *result = load->e->result;
  return load->e < access && encloses(load->e->frame, access->frame) && result->symbol &&
         term_mentions(t, access->guard, result->symbol) && term_contains(t, access->guard, result);
}

static term *gets_total(terms *t, const total_load *load) {
  return term_and(t, term_and(t, load->of->given, load->e->guard),
                  term_between(t, load->e->offset, load->of->first, load->of->last));
}

static void tell_of_order(inquiry *in, const total_load *a, const total_load *b,
                          const viewpoint *view) {
  const trace *tr = in->tr;
  terms *t = in->t;
  term *are_two = term_and(t, gets_total(t, a), seen_from(tr, view, gets_total(t, b)));
  for (const frame *f = a->of->frame; f; f = f->parent)
    are_two = term_and(t, are_two, term_eq(t, f->counter, seen_from(tr, view, f->counter)));
  term *offsets[] = {a->e->offset, seen_from(tr, view, b->e->offset)};
  term *values[] = {a->e->result, seen_from(tr, view, b->e->result)};
  for (int i = 0; i < 2; i++)
    inquiry_given(in, term_if(t, term_and(t, are_two, term_le(t, offsets[i], offsets[1 - i])),
                              term_le(t, values[i], values[1 - i])));
}

bool tell_of_totals(inquiry *in, const total_loads *all, const event *first, const event *second,
                    const viewpoint *view) {
  const total_load *end = all->items + all->count;
  bool has_told = false;
  for (const total_load *a = all->items; a < end; a++) {
    if (!decides(in->t, a, first)) continue;
    for (const total_load *b = all->items; b < end; b++) {
      if (a->of != b->of || !decides(in->t, b, second)) continue;
      tell_of_order(in, a, b, view);
      has_told = true;
    }
  }
  return has_told;
}
