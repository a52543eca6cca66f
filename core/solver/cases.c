// The first tier. Each atom of a term becomes an integer variable, tied to its arguments by lemmas;
// disjunctions are split into cases, and linear arithmetic has to refute every case. A refutation
// names the decisions that it rests on, so a split that played no part is not repeated.
//
// Whatever does not fit the tables is left out, which can only lose a refutation.
#include "solver/lemmas.h"
#include "solver/linear.h"
#include "solver/solver.h"

#include <string.h>

enum { MAX_CLAUSES = 512, MAX_DECISIONS = 63, MAX_FACTS = MAX_ROWS / 2, MAX_FACT_ENTRIES = 4096 };

typedef enum { FOR_DIGITS, FOR_GOAL, FOR_CONTEXT } urgency;

typedef struct {
  term *formula;
  reasons why;
  urgency rank;
  bool split;
} claim;

typedef struct {
  uint32_t atoms, rows, entries, literals, clauses;
} heights;

typedef struct case_search {
  terms *t;
  int budget;
  bool contradicted, is_splitting;
  reasons why;
  heights top;
  term *atoms[MAX_VARIABLES];
  variable variables[MAX_VARIABLES];
  row rows[MAX_FACTS];
  entry entries[MAX_FACT_ENTRIES];
  claim literals[MAX_CLAUSES], clauses[MAX_CLAUSES];
  uint32_t forms[MAX_CLAUSES]; // the number of what each literal compares
  linear_system system;
} case_search;

static void assume(case_search *c, term *formula, reasons why, urgency rank);

static bool has_variable(const case_search *c, const term *atom) {
  return atom->slot < c->top.atoms && c->atoms[atom->slot] == atom;
}

static bool introduce(case_search *c, term *atom, urgency rank);

static void link_factors(case_search *c, term *product, urgency rank) {
  term *first = product->args[0], *rest = product->args[1];
  for (uint32_t i = 2; i < product->count; i++) rest = term_mul(c->t, rest, product->args[i]);
  if (first->kind == TERM_SUM || rest->kind == TERM_SUM || rest == product) return;
  if (!introduce(c, first, rank) || !introduce(c, rest, rank)) return;
  variable *v = &c->variables[product->slot];
  v->is_product = true;
  v->factors[0] = first->slot;
  v->factors[1] = rest->slot;
}

static bool introduce(case_search *c, term *atom, urgency rank) {
  if (has_variable(c, atom)) return true;
  if (c->top.atoms == MAX_VARIABLES) return false;
  // The linear system takes a larger bound for none.
  SMEM_ASSERT(c->t->arena,
              -TERM_LIMIT <= atom->lo && atom->lo <= atom->hi && atom->hi <= TERM_LIMIT);
  uint32_t slot = atom->slot = c->top.atoms++;
  c->atoms[slot] = atom;
  c->variables[slot] = (variable){.lo = atom->lo, .hi = atom->hi};
  if (atom->count == 0 || term_is_constant(atom)) return true;
  if (atom->kind == TERM_PRODUCT) link_factors(c, atom, rank);
  if (rank == FOR_DIGITS) rank = FOR_GOAL;
  assume(c, lemma_defining(c->t, atom), 0, rank);
  for (uint32_t i = 0; i < slot; i++) assume(c, lemma_relating(c->t, c->atoms[i], atom), 0, rank);
  return true;
}

static void add_comparison(case_search *c, term *comparison, reasons why, urgency rank) {
  term *form = comparison->args[0];
  uint32_t count = addend_count(form);
  for (uint32_t i = 0; i < count; i++)
    if (!introduce(c, addend(form, i), rank)) return;
  if (c->top.rows == MAX_FACTS || count > MAX_FACT_ENTRIES - c->top.entries) return;
  int sign = comparison->kind == TERM_BELOW ? -1 : 1;
  row *r = &c->rows[c->top.rows++];
  *r = (row){.constant = sign * (constant_part(form) - comparison->value) - (sign < 0),
             .entries = c->entries + c->top.entries,
             .count = count,
             .equality = comparison->kind == TERM_EQUAL,
             .why = why};
  c->top.entries += count;
  for (uint32_t i = 0; i < count; i++) {
    SMEM_ASSERT(c->t->arena, has_variable(c, addend(form, i)) && coefficient(form, i) != 0);
    entry e = {sign * coefficient(form, i), addend(form, i)->slot};
    uint32_t at = i;
    for (; at > 0 && r->entries[at - 1].variable > e.variable; at--)
      r->entries[at] = r->entries[at - 1];
    r->entries[at] = e;
  }
}

static bool is_listed(const claim *claims, uint32_t count, const term *formula) {
  for (uint32_t i = 0; i < count; i++)
    if (claims[i].formula == formula) return true;
  return false;
}

static void add_clause(case_search *c, term *clause, reasons why, urgency rank) {
  if (c->top.clauses < MAX_CLAUSES && !is_listed(c->clauses, c->top.clauses, clause))
    c->clauses[c->top.clauses++] = (claim){clause, why, rank, false};
}

static void add_literal(case_search *c, term *literal, reasons why, urgency rank) {
  SMEM_ASSERT(c->t->arena, term_is_comparison(literal));
  if (c->top.literals == MAX_CLAUSES || is_listed(c->literals, c->top.literals, literal)) return;
  term *form = literal->args[0];
  c->forms[c->top.literals] = form->id;
  c->literals[c->top.literals++] = (claim){.formula = literal, .why = why};
  if (literal->kind == TERM_UNEQUAL) {
    term *sides[] = {term_at_most(c->t, form, literal->value - 1),
                     term_at_least(c->t, form, literal->value + 1)};
    add_clause(c, term_intern(c->t, &(term){.kind = TERM_ANY, .args = sides, .count = 2, .hi = 1}),
               why, rank);
    return;
  }
  term *lemmas[MAX_RADIX_LEMMAS];
  unsigned count = rank <= FOR_GOAL ? lemmas_on_radices(c->t, form, lemmas) : 0;
  // Equal digits are compared further at once. An inequality between them leads on without end.
  urgency next = !c->is_splitting || literal->kind == TERM_EQUAL ? rank : FOR_CONTEXT;
  for (unsigned i = 0; i < count; i++) assume(c, lemmas[i], 0, next);
  for (uint32_t i = 0; !c->is_splitting && form->uses & USES_PRODUCT && i < c->top.atoms; i++)
    assume(c, lemma_on_dividend(c->t, form, c->atoms[i]), 0, FOR_GOAL);
  add_comparison(c, literal, why, rank);
}

static void assume(case_search *c, term *formula, reasons why, urgency rank) {
  if (formula->hi == 0 && !c->contradicted) {
    c->contradicted = true;
    c->why = why;
  } else if (formula->kind == TERM_ALL) {
    for (uint32_t i = 0; i < formula->count; i++) assume(c, formula->args[i], why, rank);
  } else if (formula->kind == TERM_ANY) {
    add_clause(c, formula, why, rank);
  } else {
    add_literal(c, formula, why, rank);
  }
}

static const claim *literal_implying(const case_search *c, const term *formula) {
  if (!term_is_comparison(formula)) return NULL;
  const uint32_t form = formula->args[0]->id;
  for (uint32_t i = 0; i < c->top.literals; i++)
    if (c->forms[i] == form && term_implies(c->literals[i].formula, formula))
      return &c->literals[i];
  return NULL;
}

static bool is_satisfied(const case_search *c, term *formula) {
  for (uint32_t i = 0; i < conjunct_count(formula); i++)
    if (!literal_implying(c, conjunct(formula, i))) return false;
  return true;
}

static bool is_excluded(case_search *c, term *formula, reasons *why) {
  if (formula->hi == 0) return true;
  for (uint32_t i = 0; i < conjunct_count(formula); i++) {
    term *part = conjunct(formula, i);
    const claim *against =
        term_is_comparison(part) ? literal_implying(c, term_not(c->t, part)) : NULL;
    if (!against) continue;
    *why |= against->why;
    return true;
  }
  return false;
}

// The number of alternatives that are left, or -1 if one holds already.
static int open_alternatives(case_search *c, const term *clause) {
  int open = 0;
  reasons why = 0;
  for (uint32_t i = 0; i < clause->count; i++) {
    if (is_satisfied(c, clause->args[i])) return -1;
    open += !is_excluded(c, clause->args[i], &why);
  }
  terms_spend(c->t, 1 + clause->count * c->top.literals / 32);
  return open;
}

static claim *next_clause(case_search *c, int *open) {
  claim *best = NULL;
  for (uint32_t i = 0; i < c->top.clauses; i++) {
    claim *clause = &c->clauses[i];
    int count = clause->split ? -1 : open_alternatives(c, clause->formula);
    if (count < 0 || (count > 1 && best && best->rank <= clause->rank)) continue;
    best = clause;
    *open = count;
    if (count <= 1) break;
  }
  return best;
}

static bool arithmetic_refutes(case_search *c, reasons *why) {
  linear_system *system = &c->system;
  system->variable_count = c->top.atoms;
  system->row_count = c->top.rows;
  system->work = 0;
  memcpy(system->variables, c->variables, c->top.atoms * sizeof(variable));
  memcpy(system->rows, c->rows, c->top.rows * sizeof(row));
  bool refuted = linear_refutes(system);
  terms_spend(c->t, 8 + system->work / 2);
  *why = system->why;
  return refuted;
}

static bool refute(case_search *c, unsigned depth, reasons *why);

static bool refute_each_case(case_search *c, const claim *clause, bool forced, unsigned depth,
                             reasons *why) {
  reasons decision = forced ? 0 : UINT64_C(1) << depth, given = clause->why, total = 0;
  const term *formula = clause->formula;
  for (uint32_t i = 0; i < formula->count; i++) is_excluded(c, formula->args[i], &given);
  for (uint32_t i = 0; i < formula->count; i++) {
    // An earlier case may have refreshed a range, so that more is excluded now than above.
    if (is_excluded(c, formula->args[i], &total)) continue;
    reasons found = 0;
    heights saved = c->top;
    assume(c, formula->args[i], forced ? given : decision, clause->rank);
    bool refuted = refute(c, depth + !forced, &found);
    c->top = saved;
    c->contradicted = false;
    if (!refuted) return false;
    if (!(found & decision)) {
      *why = found;
      return true;
    }
    total |= found & ~decision;
  }
  *why = total | given;
  return true;
}

static bool refute(case_search *c, unsigned depth, reasons *why) {
  if (c->contradicted) {
    *why = c->why;
    return true;
  }
  int open = 0;
  claim *clause = next_clause(c, &open);
  bool forced = clause && open <= 1;
  if (!forced) {
    if (c->budget-- <= 0) return false;
    if (arithmetic_refutes(c, why)) return true;
    if (!clause || depth == MAX_DECISIONS) return false;
  }
  clause->split = true;
  bool refuted = refute_each_case(c, clause, forced, depth, why);
  clause->split = false;
  return refuted;
}

bool cases_refute(solver *s, const question *q, int budget) {
  if (!s->search) s->search = SMEM_NEW(s->t->arena, case_search, 1);
  case_search *c = s->search;
  c->t = s->t;
  c->budget = budget;
  c->contradicted = false;
  c->is_splitting = false;
  c->top = (heights){0};
  for (size_t i = 0; i < q->goals.count; i++) assume(c, q->goals.items[i], 0, FOR_DIGITS);
  for (size_t i = 0; i < q->context.count; i++) assume(c, q->context.items[i], 0, FOR_CONTEXT);
  reasons why = 0;
  c->is_splitting = true;
  bool refuted = refute(c, 0, &why);
  // Every decision has been tried both ways, so none is left to rest on.
  SMEM_ASSERT(c->t->arena, !refuted || !why);
  s->search_was_cut = c->budget < 0;
  return refuted;
}
