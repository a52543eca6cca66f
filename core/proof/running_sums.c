// A kernel with a race has one in the run that keeps to the trace's order, and in that run each
// load gets what is worked out here. So this serves only a proof that leaves nothing open.
#include "proof/running_sums.h"

enum { WORD = 4, MAX_WORDS = 4096, MAX_AMOUNT = 1 << 20 };

#define MAX_COUNTER wide_power(31)

typedef struct {
  unfolding *u;
  terms *t;
  wide threads;
  term ***words; // for each region: null, or what each word holds, where that is known
} simulation;

bool may_unfold(const trace *tr) {
  const slice *f = tr->slice;
  return f->options & SLICE_SUMS && tr->rank == tr->thread[0] && term_is_constant(tr->block[0]) &&
         !f->has_split_barriers && !f->has_unmodelled && !tr->has_lost_write;
}

term *uniform_part(terms *t, term *guard) {
  term *part = t->truth;
  for (uint32_t i = 0; i < conjunct_count(guard); i++)
    if (is_uniform(conjunct(guard, i))) part = term_and(t, part, conjunct(guard, i));
  return part;
}

bool is_full_shuffle_up(const trace *tr, const event *e) {
  return e->kind == EVENT_COLLECTIVE && e->stored && e->mask->lo == UINT32_MAX &&
         term_is_constant(e->amount) && e->amount->lo < SMEM_WARP_SIZE &&
         tr->block[0]->lo % SMEM_WARP_SIZE == 0 && !tr->lessons->collectives_diverge;
}

term *in_thread(const trace *tr, term *x, wide thread) {
  return term_replace(tr->t, x, tr->thread[0], term_constant(tr->t, thread));
}

static term *image_of(term *x, void *context) {
  const term_list *images = context;
  return x->id < images->count ? images->items[x->id] : NULL;
}

term *unfolded(const unfolding *u, term *x, wide thread) {
  term_list images = u->images;
  return term_generalise(u->tr->t, in_thread(u->tr, x, thread), image_of, &images);
}

static void set_image(simulation *s, const term *x, term *image) {
  if (term_is_constant(x) || term_is_formula(x) || x->kind == TERM_SUM) return;
  while (s->u->images.count <= x->id) SMEM_PUSH(s->t->arena, s->u->images, NULL);
  s->u->images.items[x->id] = image;
}

term *running_total(const trace *tr, const running_sum *p, term *index) {
  if (index->hi <= 0) return term_constant(tr->t, 0);
  term *args[MAX_FRAME_DEPTH + 1] = {index};
  uint32_t count = 1;
  for (const frame *f = p->frame; f; f = f->parent) args[count++] = f->counter;
  return term_apply(tr->t, p->function, args, count);
}

static running_sum sum_from(simulation *s, const event *source, term *amount, wide most) {
  running_sums *all = s->u->sums;
  for (const running_sum *p = all->items; p < all->items + all->count; p++)
    if (p->source == source && p->frame == s->u->frame) return *p;
  const running_sum p = {source, s->u->frame, symbol_new(s->t, 0, most, USES_GUESS), amount};
  SMEM_PUSH(s->t->arena, *all, p);
  return p;
}

static term *step_of(const simulation *s, const running_sum *p, wide index) {
  return term_sub(s->t, running_total(s->u->tr, p, term_constant(s->t, index + 1)),
                  running_total(s->u->tr, p, term_constant(s->t, index)));
}

static bool is_total(term *x, void *context) {
  const running_sums *all = context;
  for (size_t i = 0; i < all->count; i++)
    if (x->symbol == all->items[i].function) return true;
  return false;
}

static bool is_new_amount(const simulation *s, term *x) {
  return !is_uniform(x) && x->lo >= 0 && x->hi <= MAX_AMOUNT &&
         !term_find(s->t, unfolded(s->u, x, s->threads - 1), is_total, s->u->sums);
}

// What each thread stores or offers. Later uses of a new amount are steps of its sum as well.
static term **values_of(simulation *s, const event *e) {
  terms *t = s->t;
  term **values = SMEM_NEW(t->arena, term *, (size_t)s->threads);
  if (!is_new_amount(s, e->stored)) {
    for (wide k = 0; k < s->threads; k++) values[k] = unfolded(s->u, e->stored, k);
    return values;
  }
  const running_sum p = sum_from(s, e, e->stored, e->stored->hi * s->threads);
  for (wide k = 0; k < s->threads; k++) {
    term *own = in_thread(s->u->tr, e->stored, k);
    values[k] = step_of(s, &p, k);
    if (addend_count(own) && coefficient(own, 0) == 1)
      set_image(s, addend(own, 0), term_add(t, values[k], term_sub(t, addend(own, 0), own)));
  }
  return values;
}

static bool is_word(const term *offset) {
  return term_is_constant(offset) && offset->lo >= 0 && offset->lo % WORD == 0 &&
         offset->lo / WORD < MAX_WORDS;
}

static bool is_of_words(const event *e) { return e->size->lo == WORD && e->size->hi == WORD; }

// False if the region is no longer known. Atomic stores do not race, so they keep to no order.
static bool follow_store(simulation *s, const event *e) {
  const trace *tr = s->u->tr;
  if (e->frame != s->u->frame || !e->stored || e->atomic || !is_of_words(e) ||
      tr->kernel->insts[e->inst].op != SMEM_OP_STORE)
    return false;
  if (!s->words[e->region]) s->words[e->region] = SMEM_NEW(s->t->arena, term *, MAX_WORDS);
  bool *is_written = SMEM_NEW(s->t->arena, bool, MAX_WORDS);
  term **values = values_of(s, e), *guard = residual(s->t, e->guard, s->u->given);
  for (wide k = 0; k < s->threads; k++) {
    const term *happens = in_thread(tr, guard, k), *offset = in_thread(tr, e->offset, k);
    if (happens->hi == 0) continue;
    if (!is_word(offset)) return false;
    const wide word = offset->lo / WORD;
    s->words[e->region][word] = happens->lo && !is_written[word] ? values[k] : NULL;
    is_written[word] = true;
  }
  return true;
}

// Counters that only grow gain some amount each, and are taken to stay below 2^31.
static bool follow_counting(simulation *s, const event *e) {
  const smem_inst *inst = &s->u->tr->kernel->insts[e->inst];
  term **words = s->words[e->region];
  if (!words || inst->op != SMEM_OP_ATOMIC || inst->imm != SMEM_ATOMIC_ADD || !is_of_words(e) ||
      !e->stored || e->stored->lo < 0 || e->stored->hi > MAX_AMOUNT)
    return false;
  const running_sum p = sum_from(s, e, NULL, MAX_COUNTER * MAX_WORDS);
  for (wide word = 0; word < MAX_WORDS; word++) {
    if (!words[word] || word * WORD < e->offset->lo || word * WORD > e->offset->hi) continue;
    words[word] = words[word]->lo == 0 && words[word]->hi == 0 ? step_of(s, &p, word) : NULL;
  }
  return true;
}

static void follow_load(simulation *s, const event *e) {
  term **words = s->words[e->region];
  if (!words || !e->result || !e->is_stable || !is_of_words(e) || !e->result->symbol ||
      e->frame != s->u->frame)
    return;
  term *args[MAX_FRAME_DEPTH + 2];
  SMEM_ASSERT(s->t->arena, e->result->count <= MAX_FRAME_DEPTH + 2);
  for (uint32_t i = 1; i < e->result->count; i++) args[i] = e->result->args[i];
  for (wide word = 0; word < MAX_WORDS; word++) {
    if (!words[word]) continue;
    args[0] = term_constant(s->t, word * WORD);
    set_image(s, term_apply(s->t, e->result->symbol, args, e->result->count), words[word]);
  }
}

// A lane gets the value of the one so many below it in its warp, or else keeps its own.
static void follow_shuffle(simulation *s, const event *e) {
  const trace *tr = s->u->tr;
  if (!is_full_shuffle_up(tr, e) || e->frame != s->u->frame) return;
  term **values = values_of(s, e), *guard = residual(s->t, e->guard, s->u->given);
  for (wide k = 0; k < s->threads; k++) {
    const wide source = k % SMEM_WARP_SIZE >= e->amount->lo ? k - e->amount->lo : k;
    if (in_thread(tr, guard, k)->lo && in_thread(tr, guard, source)->lo)
      set_image(s, in_thread(tr, e->result, k), values[source]);
  }
}

void unfold_frame(unfolding *u) {
  const trace *tr = u->tr;
  SMEM_ASSERT(tr->t->arena, may_unfold(tr) && is_uniform(u->given));
  simulation s = {u, tr->t, tr->block[0]->lo,
                  SMEM_NEW(tr->t->arena, term **, tr->kernel->object_count)};
  const size_t end = u->frame ? u->frame->end : tr->events.count;
  for (size_t i = u->frame ? u->frame->first : 0; i < end; i++) {
    const event *e = &tr->events.items[i];
    terms_spend(tr->t, 1);
    if (e->kind == EVENT_COLLECTIVE) follow_shuffle(&s, e);
    if (!e->offset || e->kind == EVENT_CLAIM || !tr->checked[e->region]) continue;
    if (e->kind == EVENT_ACCESS && !e->writes)
      follow_load(&s, e);
    else if (e->kind != EVENT_ACCESS || !(follow_counting(&s, e) || follow_store(&s, e)))
      s.words[e->region] = NULL;
  }
}
