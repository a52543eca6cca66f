// Only the low bits of a value are followed, as a machine word does. So a sum may wrap around on
// the way, and one addition may serve several counters of a word.
#include "proof/counter_scan.h"

#include "proof/running_sums.h"

#include <string.h>

enum { WORD_BITS = 32, MAX_PARTS = 16, MAX_COLUMNS = 768, MAX_WORDS = 16384, MAX_OPERANDS = 8 };

// The value's low `bits` bits are those of constant + the sum of factors[i] * S(counts[i]).
typedef struct {
  int64_t constant;
  bool is_exact; // the value is the constant
  // If S(premise) is below 2^31, the whole value is a sum of counters, and not only its low bits.
  bool is_whole;
  uint32_t premise;
  uint8_t bits, part_count;
  uint32_t counts[MAX_PARTS], factors[MAX_PARTS];
} form;

// What a term is in each thread.
typedef struct {
  const term *of;
  form *in;
} column;

struct counter_scan {
  trace *tr;
  uint32_t threads;
  const frame *frame;
  term *given;
  column columns[MAX_COLUMNS]; // their memory serves one scan after another
  uint32_t column_count;
  form *unknowns;      // a column of which nothing is known
  form *counters;      // the words that hold them
  const form ***words; // for each region: null, or for each word, null unless it is known
};

static const form UNKNOWN = {0};

static form exactly(wide value) {
  if (value < INT64_MIN || value > INT64_MAX) return UNKNOWN;
  return (form){
      .constant = (int64_t)value, .is_exact = true, .is_whole = !value, .bits = WORD_BITS};
}

static void add_part(form *to, uint32_t count, uint32_t factor) {
  if (!count || !factor) return;
  unsigned at = 0;
  while (at < to->part_count && to->counts[at] != count) at++;
  if (at == MAX_PARTS) {
    to->bits = 0;
    return;
  }
  if (at == to->part_count) {
    to->counts[to->part_count] = count;
    to->factors[to->part_count++] = 0;
  }
  to->factors[at] += factor;
  if (to->factors[at]) return;
  to->counts[at] = to->counts[--to->part_count];
  to->factors[at] = to->factors[to->part_count];
}

// Each factor of two moves the unknown bits of x one further up.
static void add_multiple(form *to, const form *x, wide factor) {
  if (to->is_exact && x->is_exact && wide_abs(factor) < wide_power(62)) {
    *to = exactly(to->constant + factor * x->constant);
    return;
  }
  const uint32_t low = (uint32_t)factor;
  const unsigned known = low ? x->bits + (unsigned)__builtin_ctz(low) : WORD_BITS;
  if (known < to->bits) to->bits = (uint8_t)known;
  to->is_exact = false;
  to->is_whole &= x->is_whole && factor > 0;
  if (x->premise > to->premise) to->premise = x->premise;
  to->constant = (uint32_t)to->constant + low * (uint32_t)x->constant;
  for (unsigned i = 0; i < x->part_count; i++) add_part(to, x->counts[i], low * x->factors[i]);
}

static form operation_on(const term *x, const form *const *operands, uint32_t thread) {
  const form *first = &operands[0][thread];
  if (x->kind == TERM_CHOICE)
    return first->is_exact ? operands[first->constant ? 1 : 2][thread] : UNKNOWN;
  wide numbers[MAX_OPERANDS];
  bool is_exact = true;
  for (uint32_t i = 0; i < x->count; i++) {
    numbers[i] = operands[i][thread].constant;
    is_exact &= operands[i][thread].is_exact;
  }
  if (is_exact) return exactly(term_operate(x, numbers));
  if (!has_constant_divisor(x, TERM_MOD) || !wide_is_power(x->args[1]->lo)) return UNKNOWN;
  form low = *first;
  low.is_whole = false;
  low.bits = (uint8_t)wide_min(low.bits, wide_length(x->args[1]->lo) - 1);
  return low;
}

// Null if there is no room.
static form *new_column(counter_scan *s, const term *x) {
  if (s->column_count == MAX_COLUMNS) return NULL;
  column *c = &s->columns[s->column_count++];
  if (!c->in) c->in = SMEM_NEW(s->tr->t->arena, form, s->threads);
  c->of = x;
  terms_spend(s->tr->t, (int64_t)s->threads * (x->count + 1));
  return c->in;
}

static form *known_column(const counter_scan *s, const term *x) {
  for (uint32_t i = 0; i < s->column_count; i++)
    if (s->columns[i].of == x) return s->columns[i].in;
  return NULL;
}

static const form *column_of(counter_scan *s, const term *x) {
  const form *known = known_column(s, x);
  if (known) return known;
  const bool is_leaf = term_is_constant(x) || x == s->tr->thread[0];
  if (!is_leaf && (x->symbol || (x->kind != TERM_SUM && x->count > MAX_OPERANDS)))
    return s->unknowns;
  form *in = new_column(s, x);
  if (!in) return s->unknowns;
  if (is_leaf) {
    for (uint32_t k = 0; k < s->threads; k++) in[k] = exactly(term_is_constant(x) ? x->lo : k);
  } else if (x->kind == TERM_SUM) {
    for (uint32_t k = 0; k < s->threads; k++) in[k] = exactly(x->value);
    for (uint32_t i = 0; i < x->count; i++) {
      const form *part = column_of(s, x->args[i]);
      for (uint32_t k = 0; k < s->threads; k++) add_multiple(&in[k], &part[k], x->coefficients[i]);
    }
  } else {
    const form *operands[MAX_OPERANDS] = {s->unknowns};
    for (uint32_t i = 0; i < x->count; i++) operands[i] = column_of(s, x->args[i]);
    for (uint32_t k = 0; k < s->threads; k++) in[k] = operation_on(x, operands, k);
  }
  return in;
}

// An offset could otherwise be one in another block's table.
bool may_follow_counters(const trace *tr) { return may_unfold(tr) && !tr->slice->has_detached; }

bool changes_region(const event *e, smem_id region) {
  return e->offset && e->region == region && e->kind != EVENT_CLAIM &&
         (e->writes || e->kind != EVENT_ACCESS);
}

const event *latest_change(const trace *tr, const event *e) {
  for (const event *before = e; before > tr->events.items;) {
    terms_spend(tr->t, 1);
    if (changes_region(--before, e->region)) return before;
  }
  return NULL;
}

bool is_clearing(const event *e) {
  return e->stored && !e->atomic && !e->stored->lo && !e->stored->hi;
}

const event *first_clearing(const trace *tr, const event *e) {
  for (;;) {
    const event *before = latest_change(tr, e);
    if (!before || before->frame != e->frame || !is_clearing(before)) return e;
    e = before;
  }
}

counter_scan *counter_scan_new(trace *tr) {
  smem_arena *arena = tr->t->arena;
  SMEM_ASSERT(arena, term_is_constant(tr->block[0]) && tr->rank == tr->thread[0]);
  counter_scan *s = SMEM_NEW(arena, counter_scan, 1);
  s->tr = tr;
  s->threads = (uint32_t)tr->block[0]->lo;
  s->unknowns = SMEM_NEW(arena, form, s->threads);
  s->counters = SMEM_NEW(arena, form, MAX_WORDS);
  s->words = SMEM_NEW(arena, const form **, tr->kernel->object_count);
  return s;
}

static void forget_region(counter_scan *s, smem_id region) {
  if (!s->words[region]) return;
  memset((void *)s->words[region], 0, MAX_WORDS * sizeof *s->words[region]);
  terms_spend(s->tr->t, MAX_WORDS / 32);
}

void counter_scan_start(counter_scan *s, const frame *f, term *given) {
  SMEM_ASSERT(s->tr->t->arena, is_uniform(given));
  s->frame = f;
  s->given = given;
  s->column_count = 0;
  for (smem_id region = 0; region < s->tr->kernel->object_count; region++) forget_region(s, region);
}

static const form *guard_of(counter_scan *s, const event *e) {
  return column_of(s, residual(s->tr->t, e->guard, s->given));
}

static bool is_true(const form *guard) { return guard->is_exact && guard->constant; }

static bool is_word(const form *offset) {
  return offset->is_exact && offset->constant >= 0 && offset->constant % WORD_BYTES == 0 &&
         offset->constant / WORD_BYTES < MAX_WORDS;
}

static bool moves_one_word(const counter_scan *s, const event *e, smem_op op) {
  return e->kind == EVENT_ACCESS && e->frame == s->frame && !e->atomic &&
         s->tr->kernel->insts[e->inst].op == op && term_is_constant(e->size) &&
         e->size->lo == WORD_BYTES;
}

// False if the region is no longer known. Two threads that store to one word have a race.
static bool follow_store(counter_scan *s, const event *e) {
  if (!moves_one_word(s, e, SMEM_OP_STORE)) return false;
  const form *guard = guard_of(s, e), *offset = column_of(s, e->offset);
  const form *stored = e->stored ? column_of(s, e->stored) : s->unknowns;
  if (!s->words[e->region])
    s->words[e->region] = SMEM_NEW(s->tr->t->arena, const form *, MAX_WORDS);
  for (uint32_t k = 0; k < s->threads; k++) {
    if (guard[k].is_exact && !guard[k].constant) continue;
    if (!is_word(&offset[k])) return false;
    s->words[e->region][offset[k].constant / WORD_BYTES] = is_true(&guard[k]) ? &stored[k] : NULL;
  }
  return true;
}

static bool is_int(const term *x) { return x->lo >= INT32_MIN && x->hi <= INT32_MAX; }

// An `int` with the bits of S(end) - S(start) is that sum, if S(end) is below 2^31.
static void take_as_int(form *x) {
  if (x->bits != WORD_BITS || (uint32_t)x->constant || x->part_count > 2) return;
  uint32_t start = 0, end = 0;
  for (unsigned i = 0; i < x->part_count; i++) {
    if (x->factors[i] == 1 && !end)
      end = x->counts[i];
    else if (x->factors[i] == UINT32_MAX && !start)
      start = x->counts[i];
    else
      return;
  }
  if (start > end || (x->is_whole && x->premise <= end)) return;
  x->is_whole = true;
  x->premise = end;
}

// What an event's result is, if it gets the bits of `sent`. A word is stored as an `int`.
static form received(const form *sent, const event *e) {
  form got = sent ? *sent : UNKNOWN;
  got.is_exact = false;
  got.is_whole &= e->kind == EVENT_ACCESS && is_int(e->result);
  if (is_int(e->result)) take_as_int(&got);
  return got;
}

// Or null. Several loads may give one term, each in some of the threads.
static form *column_for_result(counter_scan *s, const event *e) {
  if (!e->result || !e->result->symbol) return NULL;
  form *in = known_column(s, e->result);
  if (in) return in;
  in = new_column(s, e->result);
  for (uint32_t k = 0; in && k < s->threads; k++) in[k] = UNKNOWN;
  return in;
}

static void follow_load(counter_scan *s, const event *e) {
  const form **words = s->words[e->region];
  if (!words || !moves_one_word(s, e, SMEM_OP_LOAD)) return;
  const form *guard = guard_of(s, e), *offset = column_of(s, e->offset);
  form *loaded = column_for_result(s, e);
  for (uint32_t k = 0; loaded && k < s->threads; k++)
    if (is_true(&guard[k]) && is_word(&offset[k]))
      loaded[k] = received(words[offset[k].constant / WORD_BYTES], e);
}

// A lane gets the value of the one so many below it in its warp, or else keeps its own.
static void follow_shuffle(counter_scan *s, const event *e) {
  if (!is_full_shuffle_up(s->tr, e) || e->frame != s->frame) return;
  const form *guard = guard_of(s, e), *offered = column_of(s, e->stored);
  const uint32_t distance = (uint32_t)e->amount->lo;
  form *got = column_for_result(s, e);
  for (uint32_t k = 0; got && k < s->threads; k++) {
    const uint32_t source = k % SMEM_WARP_SIZE >= distance ? k - distance : k;
    if (is_true(&guard[k]) && is_true(&guard[source])) got[k] = received(&offered[source], e);
  }
}

void counter_scan_follow(counter_scan *s, const event *e) {
  terms_spend(s->tr->t, e->offset ? s->threads : 1);
  if (e->kind == EVENT_COLLECTIVE) follow_shuffle(s, e);
  if (!e->offset || e->kind == EVENT_CLAIM || !s->tr->checked[e->region]) return;
  if (e->kind == EVENT_ACCESS && !e->writes)
    follow_load(s, e);
  else if (!follow_store(s, e))
    forget_region(s, e->region);
}

// Adds the word that has S(n + ahead) in the place of each counter n.
static void add_sums(form *to, const counter_table *table, uint32_t word, uint32_t ahead,
                     int sign) {
  for (unsigned place = 0; place < WORD_BYTES / table->counter_bytes; place++)
    add_part(to, place * table->words + word + ahead,
             (uint32_t)sign << (8 * table->counter_bytes * place));
}

static bool is_zero(const form *x) {
  return x->bits == WORD_BITS && !x->part_count && !(uint32_t)x->constant;
}

uint32_t count_zeros(const counter_scan *s, smem_id region, uint32_t first) {
  const form **words = s->words[region];
  uint32_t end = first;
  while (words && end < MAX_WORDS && words[end] && is_zero(words[end])) end++;
  terms_spend(s->tr->t, end - first);
  return end - first;
}

bool raise_counters(counter_scan *s, const counter_table *table) {
  if (!s->words[table->region] || table->first >= MAX_WORDS ||
      table->words > MAX_WORDS - table->first)
    return false;
  const form **words = s->words[table->region] + table->first;
  terms_spend(s->tr->t, table->words);
  for (uint32_t i = 0; i < table->words; i++) {
    if (!words[i] || !is_zero(words[i])) return false;
    s->counters[i] = (form){.bits = WORD_BITS, .is_whole = table->counter_bytes == WORD_BYTES};
    add_sums(&s->counters[i], table, i, 1, 1);
    add_sums(&s->counters[i], table, i, 0, -1);
    words[i] = &s->counters[i];
  }
  return true;
}

// Whether the word has S(n + ahead) in the place of each counter n.
static bool holds_sums(const counter_scan *s, const counter_table *table, uint32_t word,
                       uint32_t ahead) {
  const form *held = s->words[table->region][table->first + word];
  terms_spend(s->tr->t, 1);
  form difference = held ? *held : UNKNOWN;
  add_sums(&difference, table, word, ahead, -1);
  return is_zero(&difference);
}

bool holds_starts(const counter_scan *s, const counter_table *table) {
  for (uint32_t i = 0; i < table->words; i++)
    if (!holds_sums(s, table, i, 0)) return false;
  return true;
}

// By induction S(n) is below 2^31, so word n is a sum of counters with the bits of S(n + 1). It has
// each of those counters at least once, and is an `int`, since a signed addition does not overflow.
// So S(n + 1) is below 2^31 too.
uint32_t count_totals(const counter_scan *s, const counter_table *table) {
  SMEM_ASSERT(s->tr->t->arena, table->counter_bytes == WORD_BYTES);
  const form **words = s->words[table->region] + table->first;
  uint32_t n = 0;
  while (n < table->words && holds_sums(s, table, n, 1) && words[n]->is_whole &&
         words[n]->premise <= n)
    n++;
  return n;
}
