#include "term/samples.h"

#include "term/random.h"

#include <stdio.h>

enum { POINTS = 16, RECENT_CHECKS = 4096, MAX_STEPS = 600000 };

typedef struct sampled {
  uint32_t epoch;
  wide values[POINTS];
} sampled;

typedef struct samples {
  smem_arena *arena; // not the proof's, whose limit is part of its budget
  uint64_t seed;
  uint32_t epoch; // the points move when a range changes
  int64_t steps;
  wide least[3];        // what each axis of the block needs
  wide most[POINTS][3]; // and what it may have at each point
  uint32_t recent[RECENT_CHECKS];
} samples;

// Shares the block's threads out among the axes, differently for each point.
static void shape_blocks(samples *s) {
  static const wide WIDEST[] = {SMEM_MAX_THREADS, 32, 128, 8};
  // No block is that large, so there is no point at which anything has to hold.
  if (s->least[0] * s->least[1] * s->least[2] > SMEM_MAX_THREADS) s->steps = MAX_STEPS;
  for (unsigned point = 0; point < POINTS; point++) {
    wide *most = s->most[point];
    for (unsigned axis = 0; axis < 3; axis++) most[axis] = s->least[axis];
    for (unsigned i = 0; i < 3; i++) {
      unsigned axis = (i + (point % 8 == 7)) % 3;
      wide room = SMEM_MAX_THREADS / (most[(axis + 1) % 3] * most[(axis + 2) % 3]);
      most[axis] = wide_max(most[axis], wide_min(room, WIDEST[point % 4]));
    }
  }
}

void terms_start_checking(terms *t, uint64_t seed) {
  SMEM_ASSERT(t->arena, t->symbol_count == 0);
  smem_arena *arena = smem_arena_new();
  t->samples = arena ? SMEM_NEW(arena, samples, 1) : NULL;
  if (!t->samples) {
    smem_arena_free(arena);
    return;
  }
  *t->samples = (samples){.arena = arena, .seed = seed, .epoch = 1, .least = {1, 1, 1}};
  shape_blocks(t->samples);
}

void terms_close(terms *t) {
  if (t->samples) smem_arena_free(t->samples->arena);
  t->samples = NULL;
}

void samples_note_range(terms *t, const symbol *changed) {
  samples *s = t->samples;
  s->epoch++;
  if (!changed->axis_bit) return;
  wide *least = &s->least[__builtin_ctz(changed->axis_bit)];
  if (changed->lo <= *least) return;
  *least = changed->lo;
  shape_blocks(s);
}

static _Noreturn void disagree(terms *t, const char *what, term_kind kind) {
  char text[96];
  (void)snprintf(text, sizeof text, "%s is wrong for %s", what, term_kind_name(kind));
  smem_fail(t->arena, text);
}

// A function of the arguments' values, as the symbol is.
static wide unknown_at(const samples *s, const term *x, const wide *operands, unsigned point) {
  uint64_t state = random_mix(random_mix(s->seed, x->symbol->id), point);
  for (uint32_t i = 0; i < x->count; i++) state = random_mix(state, (uint64_t)operands[i]);
  wide hi = x->symbol->hi;
  if (x->symbol->axis_bit) hi = wide_min(hi, s->most[point][__builtin_ctz(x->symbol->axis_bit)]);
  return random_within(&state, x->symbol->lo, hi);
}

static const wide *values_of(terms *t, term *x);

// False if the allowance or the memory has run out.
static bool sample_arguments(terms *t, const term *x) {
  t->samples->steps += 1 + x->count;
  if (x->count > MAX_ADDENDS) return false;
  for (uint32_t i = 0; i < x->count; i++)
    if (!values_of(t, x->args[i])) return false;
  return true;
}

// Not inlined, to keep the operands out of the recursion's frames.
__attribute__((noinline)) static void operate(const samples *s, const term *x, wide *results) {
  wide operands[MAX_ADDENDS];
  operands[0] = 0;
  for (unsigned point = 0; point < POINTS; point++) {
    for (uint32_t i = 0; i < x->count; i++) operands[i] = x->args[i]->sampled->values[point];
    results[point] =
        x->kind == TERM_SYMBOL ? unknown_at(s, x, operands, point) : term_operate(x, operands);
  }
}

static void check_own_range(terms *t, const term *x) {
  for (unsigned point = 0; point < POINTS; point++)
    if (x->sampled->values[point] < x->lo || x->sampled->values[point] > x->hi)
      disagree(t, "the range", x->kind);
}

// Null if the check has to be left out.
static const wide *values_of(terms *t, term *x) {
  samples *s = t->samples;
  if (s->steps >= MAX_STEPS) return NULL;
  if (x->sampled && x->sampled->epoch == s->epoch) return x->sampled->values;
  if (!x->sampled) x->sampled = SMEM_NEW(s->arena, sampled, 1);
  if (!x->sampled || !sample_arguments(t, x)) return NULL;
  operate(s, x, x->sampled->values);
  x->sampled->epoch = s->epoch;
  check_own_range(t, x);
  return x->sampled->values;
}

static bool is_repeat(samples *s, const term *definition, const term *result) {
  uint64_t hash =
      random_mix(definition->kind + 16 * (uint64_t)result->id + ((uint64_t)s->epoch << 40),
                 (uint64_t)definition->value);
  for (uint32_t i = 0; i < definition->count; i++) hash = random_mix(hash, definition->args[i]->id);
  uint32_t *recent = &s->recent[hash % RECENT_CHECKS], old = *recent;
  *recent = (uint32_t)(hash >> 32);
  return old == *recent;
}

void samples_check_operation(terms *t, const term *definition, term *result) {
  if (t->samples->steps >= MAX_STEPS || is_repeat(t->samples, definition, result)) return;
  const wide *actual = values_of(t, result);
  if (!actual || !sample_arguments(t, definition)) return;
  check_own_range(t, result);
  wide wanted[POINTS];
  operate(t->samples, definition, wanted);
  for (unsigned point = 0; point < POINTS; point++) {
    if (definition->kind == TERM_DIV && definition->args[1]->sampled->values[point] <= 0) continue;
    if (actual[point] != wanted[point]) disagree(t, "a simplification", definition->kind);
  }
}

void samples_check_division(terms *t, term_kind kind, term *a, wide b, term *result) {
  const wide *x = values_of(t, a), *actual = values_of(t, result);
  for (unsigned point = 0; x && actual && point < POINTS; point++)
    if (actual[point] != (kind == TERM_DIV ? wide_floor : wide_mod)(x[point], b))
      disagree(t, "a simplification", kind);
}

void samples_check_bit_or(terms *t, term *a, term *b, term *result) {
  const wide *x = values_of(t, a), *y = values_of(t, b), *actual = values_of(t, result);
  for (unsigned point = 0; x && y && actual && point < POINTS; point++)
    SMEM_ASSERT(t->arena, actual[point] == (x[point] | y[point]));
}

void samples_check_congruent(terms *t, term *a, wide modulus, term *result) {
  const wide *x = values_of(t, a), *actual = values_of(t, result);
  for (unsigned point = 0; x && actual && a != result && point < POINTS; point++)
    SMEM_ASSERT(t->arena, wide_mod(actual[point] - x[point], modulus) == 0);
}

void samples_check_factor(terms *t, term *x, term *factor, term *quotient, term *rest) {
  const wide *whole = values_of(t, x), *unit = values_of(t, factor);
  const wide *times = values_of(t, quotient), *left = values_of(t, rest);
  for (unsigned point = 0; whole && unit && times && left && point < POINTS; point++)
    SMEM_ASSERT(t->arena, whole[point] == times[point] * unit[point] + left[point]);
}

void samples_check_cycle(terms *t, term *position, term *const *values, unsigned count,
                         term *result) {
  const wide *at = values_of(t, position), *actual = values_of(t, result);
  for (unsigned point = 0; at && actual && point < POINTS; point++) {
    const wide *wanted = values_of(t, values[wide_mod(at[point], count)]);
    SMEM_ASSERT(t->arena, !wanted || actual[point] == wanted[point]);
  }
}

void samples_check_range(terms *t, term *x, term *known, wide lo, wide hi) {
  const wide *value = values_of(t, x), *holds = values_of(t, known);
  for (unsigned point = 0; value && holds && point < POINTS; point++)
    if (holds[point] && (value[point] < lo || value[point] > hi))
      disagree(t, "the range under a condition", x->kind);
}
