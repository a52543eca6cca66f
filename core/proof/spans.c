#include "proof/spans.h"

#include <stdlib.h>

enum { MERGE_WINDOW = 48, MIN_GROUP = 4, MAX_GROUPS = 1024, MAX_DIGIT = 255 };

typedef struct span_group {
  span hull; // covers the bytes of every member
  unsigned number;
  uint8_t meetings[MAX_GROUPS];
} span_group;

typedef struct {
  inquiry *in;
  const barrier_index *index;
  bool lines_apart;
  size_t window;
} merger;

static bool happen_together(const merger *m, const event *a, const event *b) {
  const smem_inst *insts = m->in->tr->kernel->insts;
  return a->kind == b->kind && a->region == b->region && a->guard == b->guard &&
         a->frame == b->frame && a->group == b->group && a->landed == b->landed &&
         a->by_any_lane == b->by_any_lane && a->atomic == b->atomic &&
         next_sync_after(m->index, a) == next_sync_after(m->index, b) &&
         (!m->lines_apart || smem_same_lines(insts[a->inst].place, insts[b->inst].place));
}

static bool differ_by_constant(term *a, term *b) {
  if (a->symbols != b->symbols || addend_count(a) != addend_count(b)) return false;
  for (uint32_t i = 0; i < addend_count(a); i++)
    if (addend(a, i) != addend(b, i) || coefficient(a, i) != coefficient(b, i)) return false;
  return true;
}

// Neighbouring accesses of one kind are one wider access, and a write stands for a read of its
// bytes.
static bool absorb(const merger *m, span *old, span *next) {
  if (old->is_absorbed || !happen_together(m, old->e, next->e) || !term_is_constant(old->size) ||
      !term_is_constant(next->size) || !differ_by_constant(old->offset, next->offset))
    return false;
  wide start = constant_part(next->offset) - constant_part(old->offset),
       end = start + next->size->lo;
  wide length = old->size->lo;
  // These can race within one thread, so they may touch but not overlap.
  bool is_loose = old->e->group || (old->e->by_any_lane && (old->e->writes || next->e->writes));
  if (is_loose && start < length && end > 0) return false;
  if (old->e->writes != next->e->writes) {
    if (m->lines_apart) return false;
    old->is_absorbed = next->e->writes && start <= 0 && end >= length;
    return old->e->writes && start >= 0 && end <= length;
  }
  if (start > length || end < 0 || (m->lines_apart && old->e->stored)) return false;
  old->offset = term_plus(m->in->t, old->offset, wide_min(start, 0));
  old->size = term_constant(m->in->t, wide_max(end, length) - wide_min(start, 0));
  return true;
}

static spans merge_accesses(const merger *m, ledger *l) {
  spans all = {0};
  for (size_t i = 0; i < m->in->tr->events.count; i++) {
    const event *e = &m->in->tr->events.items[i];
    if (!owes(l, e, OWES_NO_RACE)) continue;
    if (e->guard == m->in->t->falsity) {
      discharge(l, e, OWES_NO_RACE, RULE_NEVER_HAPPENS);
      continue;
    }
    span next = {.e = e, .offset = e->offset, .size = e->size};
    bool absorbed = false;
    for (size_t back = 1; back <= all.count && back <= m->window && !absorbed; back++) {
      span *old = &all.items[all.count - back];
      // An access has to stay behind a copy, which it can race with in its own thread.
      if (old->e->group && !e->group) break;
      absorbed = absorb(m, old, &next);
    }
    if (absorbed)
      discharge(l, e, OWES_NO_RACE, RULE_MERGED);
    else
      SMEM_PUSH(m->in->t->arena, all, next);
  }
  return all;
}

typedef struct {
  span *s;
  term *offset;
  uint64_t key[3];
} member;

static int by_key(const void *a, const void *b) {
  const member *x = a, *y = b;
  for (int i = 0; i < 3; i++)
    if (x->key[i] != y->key[i]) return x->key[i] < y->key[i] ? -1 : 1;
  return 0;
}

static void make_group(inquiry *in, const member *members, size_t count, int level,
                       unsigned number) {
  span_group *g = SMEM_NEW(in->t->arena, span_group, 1);
  term *offset = members->offset;
  wide start = constant_part(offset), end = start;
  for (size_t i = 0; i < count; i++) {
    span *s = members[i].s;
    start = wide_min(start, constant_part(members[i].offset));
    end = wide_max(end, constant_part(members[i].offset) + s->size->hi);
    s->groups[level] = g;
  }
  g->hull = (span){.e = members->s->e,
                   .offset = term_plus(in->t, offset, start - constant_part(offset)),
                   .size = term_constant(in->t, end - start)};
  g->number = number;
}

// Any digit of a thread's data that has this weight in an offset, and this range.
typedef struct {
  wide weight;
  term *any;
  bool is_used; // in the offset in hand
} blank;

typedef SMEM_LIST(blank) blanks;

static bool is_data_digit(const term *x) {
  return x->kind == TERM_MOD && x->lo == 0 && x->hi <= MAX_DIGIT && x->uses & USES_GUESS &&
         !is_uniform(x);
}

static blank *blank_for(inquiry *in, blanks *all, wide weight, wide hi) {
  for (blank *b = all->items; b < all->items + all->count; b++)
    if (b->weight == weight && b->any->hi == hi) return b;
  symbol *any = symbol_new(in->t, 0, hi, USES_GUESS);
  any->per_thread = true;
  SMEM_PUSH(in->t->arena, *all, (blank){weight, term_apply(in->t, any, in->tr->thread, 3), false});
  return &all->items[all->count - 1];
}

// In `counters[key % 16][threadIdx.x]` it does not matter which key. Each side of a question is one
// access of its own thread, so a blank can stand for one digit of each.
static term *without_digits(inquiry *in, blanks *all, term *offset) {
  term *result = offset;
  for (blank *b = all->items; b < all->items + all->count; b++) b->is_used = false;
  for (uint32_t i = 0; i < addend_count(offset) && addend_count(offset) > 1; i++) {
    term *digit = addend(offset, i);
    if (!is_data_digit(digit)) continue;
    blank *b = blank_for(in, all, coefficient(offset, i), digit->hi);
    if (b->is_used) continue;
    b->is_used = true;
    result = term_add(in->t, result, term_times(in->t, term_sub(in->t, b->any, digit), b->weight));
  }
  return result;
}

static void group_spans(inquiry *in, const spans *all, int level) {
  member *members = SMEM_NEW(in->t->arena, member, all->count);
  size_t count = 0;
  blanks digits = {0};
  for (span *s = all->items; s < all->items + all->count; s++) {
    const event *e = s->e;
    // These can also race within one thread.
    if (s->is_absorbed || e->group || e->by_any_lane || e->kind != EVENT_ACCESS) continue;
    term *offset = level == BUT_FOR_DIGITS ? without_digits(in, &digits, s->offset) : s->offset;
    term *key =
        level == BUT_FOR_CONSTANT ? term_plus(in->t, offset, -constant_part(offset)) : offset;
    members[count++] =
        (member){s, offset, {e->region, e->frame ? e->frame->counter->id : 0, key->id}};
  }
  if (level == BUT_FOR_DIGITS && !digits.count) return;
  qsort(members, count, sizeof *members, by_key);
  unsigned groups = 0;
  for (size_t first = 0, end = 0; first < count && groups < MAX_GROUPS; first = end) {
    while (end < count && by_key(&members[first], &members[end]) == 0) end++;
    if (end - first >= MIN_GROUP) make_group(in, members + first, end - first, level, groups++);
  }
}

spans gather_spans(inquiry *in, const barrier_index *index, ledger *l, merging how) {
  const merger m = {in, index, how == MERGE_IN_LINES, how == MERGE_NOTHING ? 0 : MERGE_WINDOW};
  spans all = merge_accesses(&m, l);
  for (int level = 0; level < GROUP_LEVELS && all.count >= MIN_GROUP; level++)
    group_spans(in, &all, level);
  return all;
}

term *span_inside(const inquiry *in, const span *s) {
  event whole = *s->e;
  whole.offset = s->offset;
  whole.size = s->size;
  return plausibly_inside(in->tr, &whole);
}

static void ranges_overlap(inquiry *in, const span *a, const span *b, const viewpoint *view) {
  terms *t = in->t;
  term *start = seen_from(in->tr, view, b->offset), *size = seen_from(in->tr, view, b->size);
  inquiry_goal(in, term_lt(t, a->offset, term_add(t, start, size)));
  inquiry_goal(in, term_lt(t, start, term_add(t, a->offset, a->size)));
  in->q.starts[0] = a->offset;
  in->q.starts[1] = start;
  in->q.lengths[0] = a->size->hi;
  in->q.lengths[1] = size->hi;
}

// One read of a span can stray outside while its neighbour is inside, and races there.
static term *may_take_part(const inquiry *in, const span *s) {
  event whole = {.object = s->e->object, .offset = s->offset, .size = s->size};
  term *inside = s->e->writes ? span_inside(in, s) : reaches_inside(in->tr, &whole);
  return s->e->implied ? term_and(in->t, inside, s->e->implied) : inside;
}

void ranges_meet(inquiry *in, const span *a, const span *b, const viewpoint *view) {
  ranges_overlap(in, a, b, view);
  // A claim may reach past the object as long as no access does.
  if (a->e->kind != EVENT_ACCESS) return;
  inquiry_given(in, may_take_part(in, a));
  inquiry_given(in, seen_from(in->tr, view, may_take_part(in, b)));
}

// The question has no guard and no order in it, so its answer holds for all members.
static meeting ask_of_hulls(inquiry *in, const span *a, const span *b) {
  viewpoint view = other_thread(in->tr);
  for (const frame *f = b->e->frame; f; f = f->parent) view_iteration(&view, f, f->other);
  const event always = {.guard = in->t->truth, .facts = in->tr->facts};
  inquiry_start(in, in->tr);
  ranges_overlap(in, a, b, &view);
  inquiry_goal(in, threads_differ(in->tr));
  inquiry_happens(in, &always, NULL);
  inquiry_happens(in, &always, &view);
  if (inquiry_refuted(in, EFFORT_QUICK, NULL)) return MEET_NEVER;
  if (!in->tr->slice->has_warp_operations) return MEET_ANYWHERE;
  inquiry_goal(in, term_not(in->t, same_warp(in->tr)));
  return inquiry_refuted(in, EFFORT_NORMAL, NULL) ? MEET_IN_WARP : MEET_ANYWHERE;
}

meeting groups_meet(inquiry *in, const span *a, const span *b) {
  meeting least = MEET_ANYWHERE;
  for (int level = 0; level < GROUP_LEVELS && least != MEET_NEVER; level++) {
    span_group *x = a->groups[level], *y = b->groups[level];
    if (!x || !y) continue;
    uint8_t *known = &x->meetings[y->number];
    if (*known == MEET_UNASKED)
      *known = y->meetings[x->number] = (uint8_t)ask_of_hulls(in, &x->hull, &y->hull);
    if (*known < least) least = (meeting)*known;
  }
  return least;
}
