// Leaving a fact out is always sound. One that shares no symbol with the question cannot help.
#include "solver/solver.h"

typedef struct {
  terms *t;
  uint32_t mark;
  uint64_t symbols; // as in a term, so that most facts need no walk
} topic;

static void widen(topic *about, term *formula) {
  about->symbols |= formula->symbols;
  for (symbol *const *s = term_symbols(about->t, formula); *s; s++) (*s)->mark = about->mark;
}

static bool bears_on(const topic *about, term *fact) {
  if (!(fact->symbols & about->symbols)) return !fact->symbols;
  symbol *const *s = term_symbols(about->t, fact);
  while (*s && (*s)->mark != about->mark) s++;
  return *s != NULL;
}

void question_take_relevant(terms *t, question *q, term_list *facts) {
  if (!facts->count) return;
  topic about = {.t = t, .mark = ++t->visit};
  for (size_t i = 0; i < question_size(q); i++) widen(&about, question_part(q, i));
  for (size_t before = SIZE_MAX; facts->count < before;) {
    before = facts->count;
    facts->count = 0;
    for (size_t i = 0; i < before; i++) {
      term *fact = facts->items[i];
      if (!bears_on(&about, fact)) {
        facts->items[facts->count++] = fact;
        continue;
      }
      add_conjuncts(t, &q->context, fact);
      widen(&about, fact);
    }
  }
}

void add_conjuncts(terms *t, term_list *list, term *formula) {
  for (uint32_t i = 0; i < conjunct_count(formula); i++) {
    term *part = conjunct(formula, i);
    bool is_new = true;
    for (size_t j = 0; j < list->count && is_new; j++) is_new = list->items[j] != part;
    if (is_new) SMEM_PUSH(t->arena, *list, part);
  }
}
