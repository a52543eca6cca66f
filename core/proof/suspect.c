#include "proof/suspect.h"

static bool is_exchanged(term *x, void *unused) {
  (void)unused;
  return x->symbol && (x->symbol->origin == SMEM_OP_LOAD || x->symbol->origin == SMEM_OP_SHUFFLE);
}

static bool is_guess(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->guess;
}

static bool is_argument(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->origin == SMEM_OP_PARAM && !term_is_constant(x);
}

static bool is_of_grid(term *x, void *unused) {
  (void)unused;
  return x->symbol && !x->count &&
         (x->symbol->origin == SMEM_OP_BLOCK_IDX || x->symbol->origin == SMEM_OP_GRID_DIM);
}

static term *operand_of(const event *e) { return e->mask ? e->mask : e->key ? e->key : e->agreed; }

static const symbol *symbol_behind(const inquiry *in, const event *const events[2],
                                   bool (*matches)(term *, void *)) {
  for (int part = 0; part < 6; part++) {
    const event *e = events[part % 2];
    term *x = !e ? NULL : part < 2 ? e->offset : part < 4 ? e->guard : operand_of(e);
    term *found = x ? term_find(in->t, x, matches, NULL) : NULL;
    if (found) return found->symbol;
  }
  return NULL;
}

static bool is_racy_load(term *x, const trace *tr, bool of_shared) {
  return x->symbol && x->symbol->guess && x->symbol->origin == SMEM_OP_LOAD &&
         tr->lessons->racy[x->symbol->index] &&
         smem_may_touch_shared(tr->slice->addresses, &tr->kernel->insts[x->symbol->index], 0) ==
             of_shared;
}

static bool is_contested(term *x, void *tr) { return is_racy_load(x, tr, false); }
static bool is_raced_for(term *x, void *tr) { return is_racy_load(x, tr, true); }

// Threads part at a barrier over global memory that may change. That also unsettles what they
// load from shared memory, and so other barriers.
static const symbol *contested_symbol(const inquiry *in, const event *barrier) {
  trace *tr = in->tr;
  term *found = term_find(in->t, barrier->guard, is_contested, tr);
  const bool is_effect = !found && term_find(in->t, barrier->guard, is_raced_for, tr);
  for (size_t i = 0; is_effect && !found && i < tr->events.count; i++)
    if (tr->events.items[i].kind == EVENT_BARRIER)
      found = term_find(in->t, tr->events.items[i].guard, is_contested, tr);
  return found ? found->symbol : NULL;
}

static wide value_in(const model *example, const term *x) {
  for (size_t i = 0; i < example->count; i++)
    if (example->items[i].unknown == x) return example->items[i].value;
  return x->lo;
}

static smem_id rank_in(const inquiry *in, term *const thread[3]) {
  wide rank = 0;
  for (int axis = 2; axis >= 0; axis--)
    rank =
        rank * value_in(&in->example, in->tr->block[axis]) + value_in(&in->example, thread[axis]);
  return (smem_id)rank;
}

void take_lead(smem_arena *arena, const inquiry *in, smem_hints *lead) {
  for (size_t i = 0; i < in->example.count; i++) {
    const term *x = in->example.items[i].unknown;
    smem_hint hint = {x->symbol->origin, x->symbol->index, SMEM_NONE,
                      (uint64_t)in->example.items[i].value};
    if (x->uses & (USES_THREAD | USES_OTHER_THREAD))
      hint.thread = rank_in(in, x->uses & USES_THREAD ? in->tr->thread : in->tr->other);
    bool is_input = hint.op == SMEM_OP_PARAM || hint.op == SMEM_OP_INPUT ||
                    hint.op == SMEM_OP_LOAD || hint.op == SMEM_OP_BLOCK_DIM ||
                    hint.op == SMEM_OP_BLOCK_IDX || hint.op == SMEM_OP_GRID_DIM;
    if (is_input) SMEM_PUSH(arena, *lead, hint);
  }
}

static party party_of(const inquiry *in, const event *e) {
  if (!e) return (party){.inst = SMEM_NONE};
  return (party){.inst = e->inst,
                 .place = in->tr->kernel->insts[e->inst].place,
                 .kind = e->kind,
                 .writes = e->writes,
                 .atomic = e->atomic,
                 .queue = e->queue,
                 .unmodelled = e->kind == EVENT_UNMODELLED ? e->what : NULL};
}

suspect describe_suspect(const inquiry *in, smem_tag tag, const event *e, const event *other) {
  const event *events[] = {e, other};
  const symbol *guess = tag == SMEM_TAG_DIVERGENCE && e->guard ? contested_symbol(in, e) : NULL;
  if (!guess) guess = symbol_behind(in, events, is_guess);
  const symbol *argument = symbol_behind(in, events, is_argument);
  return (suspect){.tag = tag,
                   .object = e->offset ? e->object : SMEM_NONE,
                   .at = party_of(in, e),
                   .other = party_of(in, other),
                   .guess = guess ? guess->guess : NULL,
                   .rests_on_exchange = symbol_behind(in, events, is_exchanged) != NULL,
                   .guess_place = guess ? guess->place : NULL,
                   .argument = argument ? argument->index : SMEM_NONE,
                   .rests_on_grid = symbol_behind(in, events, is_of_grid) != NULL};
}
