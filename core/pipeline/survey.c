// A box fills the gap up to the next place where a copy starts or a barrier lies, unless the bytes
// that its phase expects say that it is smaller.
#include "pipeline/survey.h"

#include "pipeline/explorer.h"

enum { MAX_STARTS = 512, MAX_BOX_BYTES = 1 << 18, BOX_UNIT = 16 };

typedef struct {
  smem_id region;
  term *offset, *bytes;
} start;

typedef struct {
  term *box;
  wide bytes;
  bool is_exact;
} guess;

struct survey {
  SMEM_LIST(start) starts;
  term_list balances; // each is zero
  SMEM_LIST(guess) guesses;
};

void survey_start(explorer *x, smem_id region, term *offset, term *bytes) {
  struct survey *s = x->survey;
  for (const start *old = s->starts.items; old < s->starts.items + s->starts.count; old++)
    if (old->region == region && old->offset == offset && old->bytes == bytes) return;
  if (s->starts.count < MAX_STARTS)
    SMEM_PUSH(x->t->arena, s->starts, (start){region, offset, bytes});
}

void survey_balance(explorer *x, term *bytes) {
  for (size_t i = 0; i < x->survey->balances.count; i++)
    if (x->survey->balances.items[i] == bytes) return;
  SMEM_PUSH(x->t->arena, x->survey->balances, bytes);
}

static wide gap_after(const explorer *x, const start *one) {
  const struct survey *s = x->survey;
  const smem_object *object = &x->tr->kernel->objects[one->region];
  wide gap = (object->dynamic ? MAX_BOX_BYTES : (wide)object->bytes) - one->offset->lo;
  if (object->dynamic && x->tr->dynamic_bytes->lo > one->offset->hi)
    gap = x->tr->dynamic_bytes->lo - one->offset->hi;
  for (const start *other = s->starts.items; other < s->starts.items + s->starts.count; other++) {
    const term *apart = term_sub(x->t, other->offset, one->offset);
    if (other->region == one->region && apart->lo > 0) gap = wide_min(gap, apart->lo);
  }
  return gap / BOX_UNIT * BOX_UNIT;
}

static guess *guess_for(const struct survey *s, const term *box) {
  for (guess *g = s->guesses.items; g < s->guesses.items + s->guesses.count; g++)
    if (g->box == box) return g;
  return NULL;
}

// The largest box that is not settled takes what the others leave.
static void meet_balance(const struct survey *s, term *balance, unsigned most_open) {
  guess *open = NULL;
  unsigned open_count = 0;
  wide left = constant_part(balance), times = 0;
  for (uint32_t i = 0; i < addend_count(balance); i++) {
    guess *g = guess_for(s, addend(balance, i));
    if (!g) return;
    left += coefficient(balance, i) * g->bytes;
    open_count += !g->is_exact;
    if (g->is_exact || (open && open->bytes > g->bytes)) continue;
    open = g;
    times = -coefficient(balance, i);
  }
  if (!open || open_count > most_open || left % (times * BOX_UNIT) ||
      open->bytes + left / times <= 0)
    return;
  open->bytes += left / times;
  for (uint32_t i = 0; i < addend_count(balance); i++)
    guess_for(s, addend(balance, i))->is_exact = true;
}

static bool is_argument(const term *x) { return x->symbol && x->symbol->origin == SMEM_OP_PARAM; }

// Bytes that an argument announces are taken to be what the boxes come to.
static void meet_argument(const explorer *x, term *balance, uint32_t *bytes) {
  const smem_kernel *kernel = x->tr->kernel;
  const term *argument = NULL;
  wide sum = -constant_part(balance);
  for (uint32_t i = 0; i < addend_count(balance); i++) {
    const guess *g = guess_for(x->survey, addend(balance, i));
    if (g) sum -= coefficient(balance, i) * g->bytes;
    if (!g && (argument || coefficient(balance, i) != 1 || !is_argument(addend(balance, i))))
      return;
    if (!g) argument = addend(balance, i);
  }
  if (!argument || sum <= 0 || sum > UINT32_MAX) return;
  for (uint32_t i = 0; i < addend_count(balance); i++)
    if (addend(balance, i) != argument) guess_for(x->survey, addend(balance, i))->is_exact = true;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_PARAM && kernel->insts[id].imm == argument->symbol->index)
      bytes[id] = (uint32_t)sum;
}

hitch survey_pipeline(trace *tr, const scenario *s, uint32_t *bytes) {
  explorer *x = new_explorer(tr, s, NULL);
  struct survey *found = x->survey = SMEM_NEW(x->t->arena, struct survey, 1);
  x->words = 1; // it makes no entries
  explore(x);
  for (const start *one = found->starts.items; one < found->starts.items + found->starts.count;
       one++) {
    if (!one->bytes || term_is_constant(one->bytes)) continue;
    guess *g = guess_for(found, one->bytes);
    if (g) g->bytes = wide_min(g->bytes, gap_after(x, one));
    if (!g) SMEM_PUSH(x->t->arena, found->guesses, (guess){one->bytes, gap_after(x, one), false});
  }
  for (unsigned most_open = 1; most_open <= found->guesses.count; most_open++)
    for (size_t i = 0; i < found->balances.count; i++)
      meet_balance(found, found->balances.items[i], most_open);
  for (size_t i = 0; i < found->balances.count; i++)
    meet_argument(x, found->balances.items[i], bytes);
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    const guess *g =
        e->kind == EVENT_ACCESS && smem_has_own_proxy(e->queue) ? guess_for(found, e->size) : NULL;
    if (g && g->bytes > 0 && (g->is_exact || e->queue == SMEM_QUEUE_STORES))
      bytes[inst_at(x, e)->operands[1]] = (uint32_t)g->bytes;
  }
  return x->result->hitch;
}
