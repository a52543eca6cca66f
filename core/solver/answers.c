// A question is spelled out with all that gives it a meaning: its terms, and the range and role of
// each symbol, which is numbered by its first use. Spellings are compared whole, so two that match
// have the same solutions.
#include "solver/answers.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 16, BOOK_WORDS = 1 << 22, LEAST_WORK = 1000 };

typedef struct {
  uint32_t start, length; // among the words
  past_answer answer;
} slot;

struct answer_book {
  slot slots[SLOTS];
  uint32_t used;
  uint64_t words[BOOK_WORDS];
};

typedef struct {
  uint32_t visit, number;
} numbering;

typedef SMEM_LIST(numbering) numberings;

typedef struct spelling {
  terms *t;
  SMEM_LIST(uint64_t) words;
  numberings of_terms, of_symbols; // by their ids
  uint32_t visit, count;
} spelling;

answer_book *answer_book_new(void) { return calloc(1, sizeof(answer_book)); }
void answer_book_free(answer_book *book) { free(book); }

static void put(spelling *s, uint64_t word) { SMEM_PUSH(s->t->arena, s->words, word); }

static void put_wide(spelling *s, wide number) {
  const bool is_short = number > INT64_MIN && number <= INT64_MAX;
  if (!is_short) put(s, (uint64_t)INT64_MIN);
  if (!is_short) put(s, (uint64_t)(number >> 64));
  put(s, (uint64_t)number);
}

// Puts the number of what has that id. Returns whether this is its first use.
static bool put_number(spelling *s, numberings *all, uint32_t id) {
  while (all->count <= id) SMEM_PUSH(s->t->arena, *all, (numbering){0});
  const bool is_new = all->items[id].visit != s->visit;
  if (is_new) all->items[id] = (numbering){s->visit, s->count++};
  put(s, all->items[id].number);
  return is_new;
}

static void put_symbol(spelling *s, const symbol *named) {
  if (!put_number(s, &s->of_symbols, named->id)) return;
  put(s, (uint64_t)named->uses << 32 | named->axis_bit << 1 | named->per_thread);
  put_wide(s, named->lo);
  put_wide(s, named->hi);
}

static void put_term(spelling *s, const term *x) {
  if (!put_number(s, &s->of_terms, x->id)) return;
  put(s, (uint64_t)x->count << 8 | x->kind);
  put_wide(s, x->lo);
  put_wide(s, x->hi);
  put_wide(s, x->value);
  if (x->kind == TERM_SYMBOL) put_symbol(s, x->symbol);
  for (uint32_t i = 0; i < x->count; i++) {
    if (x->kind == TERM_SUM) put_wide(s, x->coefficients[i]);
    put_term(s, x->args[i]);
  }
}

// The starts of the ranges only repeat what the goals say.
static void spell(spelling *s, const question *q, unsigned manner) {
  s->visit++;
  s->words.count = s->count = 0;
  put(s, manner);
  put(s, q->goals.count);
  put(s, q->context.count);
  for (size_t i = 0; i < question_size(q); i++) put_term(s, question_part(q, i));
}

static slot *slot_of(answer_book *book, const spelling *s) {
  uint64_t hash = 0;
  for (size_t i = 0; i < s->words.count; i++)
    hash = (hash ^ hash >> 29 ^ s->words.items[i]) * UINT64_C(0x9e3779b97f4a7c15);
  return &book->slots[(hash >> 32) % SLOTS];
}

const past_answer *recall_answer(solver *s, const question *q, unsigned manner) {
  if (!s->spelling) s->spelling = SMEM_NEW(s->t->arena, spelling, 1);
  s->spelling->t = s->t;
  spell(s->spelling, q, manner);
  const slot *found = slot_of(s->book, s->spelling);
  const bool matches = found->length == s->spelling->words.count &&
                       memcmp(&s->book->words[found->start], s->spelling->words.items,
                              found->length * sizeof(uint64_t)) == 0;
  return matches ? &found->answer : NULL;
}

// A book that is full starts again, since the kernels to come are most like the latest.
void note_answer(solver *s, past_answer answer) {
  answer_book *book = s->book;
  const size_t length = s->spelling->words.count;
  if (answer.work < LEAST_WORK || length > BOOK_WORDS) return;
  if (book->used + length > BOOK_WORDS) {
    memset(book->slots, 0, sizeof book->slots);
    book->used = 0;
  }
  memcpy(&book->words[book->used], s->spelling->words.items, length * sizeof(uint64_t));
  *slot_of(book, s->spelling) = (slot){book->used, (uint32_t)length, answer};
  book->used += (uint32_t)length;
}
