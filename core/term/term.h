// Terms over the mathematical integers, in polynomial form, and formulas over them. Equal terms are
// one object, and each knows a range that holds for all values of its symbols. Wrap-around is
// explicit, as a remainder.
//
// A point gives each symbol a function into the symbol's range, such that no symbols of different
// axes multiply to more than a block's threads. Every rule and range here holds at every point.
#ifndef SMEM_TERM_TERM_H
#define SMEM_TERM_TERM_H

#include "base/arena.h"
#include "ir/kernel.h"
#include "term/wide.h"

// No range reaches further. That lets callers negate and add a few numbers without a test.
#define TERM_LIMIT wide_power(122)

typedef enum {
  TERM_SUM,       // value + the sum of coefficients[i] * args[i]; no argument is a sum
  TERM_SYMBOL,    // an unknown function of args
  TERM_PRODUCT,   // of args
  TERM_DIV,       // args[0] / args[1], rounded down; 0 unless args[1] is positive
  TERM_MOD,       // its remainder
  TERM_CHOICE,    // args[0] ? args[1] : args[2]
  TERM_BIT_AND,   // of two arguments, in two's complement
  TERM_BIT_XOR,   // likewise
  TERM_POWER,     // 2 to the args[0], clamped to 0 to 63
  TERM_BIT_COUNT, // the smem_op `value / 128` on the low `value % 128` bits of args[0]

  // Formulas, whose range is within 0 to 1.
  TERM_AT_LEAST, // args[0] >= value; args[0] has no constant and a positive first coefficient
  TERM_BELOW,
  TERM_EQUAL,
  TERM_UNEQUAL,
  TERM_ALL, // true if empty
  TERM_ANY, // false if empty
} term_kind;

enum {
  USES_THREAD = 1 << 0,       // the index of the first thread
  USES_OTHER_THREAD = 1 << 1, // that of the second
  USES_COUNTER = 1 << 2,      // a loop's iteration number
  USES_OBJECT = 1 << 3,       // the address of a shared object
  USES_WILD = 1 << 4,         // an unknown that may be such an address
  USES_GUESS = 1 << 5,        // an unknown that stands for something not modelled
  USES_HOST = 1 << 6,         // a value that only the host knows
  USES_PRODUCT = 1 << 7,
  USES_STATE = 1 << 8, // a number that stands for many states of a pipeline
  USES_PEEK = 1 << 9,  // the result of a test of an mbarrier that does not wait
};

typedef struct symbol {
  uint32_t id;
  unsigned uses;
  wide lo, hi;
  bool per_thread;   // the thread's index is among its arguments
  unsigned axis_bit; // for a block's extent or a thread's index, bit N for axis N
  smem_op origin;    // with `index`: what it stands for, as in smem_hint
  smem_id index;
  const char *guess; // what was approximated, with USES_GUESS
  const smem_place *place;
  uint32_t collected, mark; // scratch of one traversal, and of one question
} symbol;

typedef struct term {
  term_kind kind;
  uint32_t id, count, hash;
  unsigned uses, depth;
  unsigned leaves;  // of a tree of choices between constants, else 0
  uint64_t symbols; // bit id % 64 of each symbol in it
  wide lo, hi, value;
  symbol *symbol;
  struct term **args;
  wide *coefficients;
  struct term *negation, *next;

  uint32_t visit; // scratch of one traversal
  struct term *image;
  uint32_t slot; // scratch of one solver
  struct sampled *sampled;
  struct symbol **mentioned; // as term_symbols gives them; null until it is asked
} term;

typedef struct {
  smem_arena *arena;
  jmp_buf *escape; // taken when the work or a number grows too large
  int64_t work;    // what is left of the budget
  term **table;
  uint32_t capacity, term_count, symbol_count, visit;
  term *truth, *falsity;
  struct substitution *recent; // null until there is one to remember
  symbol *tuple;
  struct samples *samples; // null unless the rules are checked
} terms;

typedef SMEM_LIST(term *) term_list;

void terms_init(terms *t, smem_arena *arena, jmp_buf *escape, int64_t work);
// From here on, each rule's result is tested at seeded points. It comes before any symbol.
void terms_start_checking(terms *t, uint64_t seed);
// Frees what the arena does not hold. No term may be used after it.
void terms_close(terms *t);
_Noreturn void terms_give_up(terms *t);
// Runs a step that can be done without. False if a number or a term grew too large in it.
// A failed assertion, like exhausted memory, takes the arena's escape and so passes this by.
bool terms_try(terms *t, void (*step)(void *), void *context);
void terms_spend(terms *t, int64_t work);

// Arithmetic that gives up on overflow.
wide checked_add(terms *t, wide a, wide b);
wide checked_mul(terms *t, wide a, wide b);

// The one term with these parts, unsimplified. `parts` has its range filled in.
term *term_intern(terms *t, const term *parts);

symbol *symbol_new(terms *t, wide lo, wide hi, unsigned uses);
term *term_apply(terms *t, symbol *function, term **args, uint32_t count);
term *term_variable(terms *t, wide lo, wide hi, unsigned uses);
// Takes points away, so what was made or refuted before stays true. But it reaches back: every
// term, old ones too, now speaks only of the runs in which the variable is in the range.
void term_narrow(terms *t, term *variable, wide lo, wide hi);
// Declares a variable to be the block's extent, or a thread's index, along an axis.
void term_set_axis(terms *t, term *variable, unsigned axis);

static inline bool term_is_constant(const term *x) { return x->lo == x->hi; }
static inline bool term_is_formula(const term *x) { return x->kind >= TERM_AT_LEAST; }
static inline bool term_is_comparison(const term *x) {
  return x->kind >= TERM_AT_LEAST && x->kind <= TERM_UNEQUAL;
}

// Any integer term, seen as a sum.
static inline uint32_t addend_count(const term *x) { return x->kind == TERM_SUM ? x->count : 1; }
static inline term *addend(term *x, uint32_t i) { return x->kind == TERM_SUM ? x->args[i] : x; }
static inline wide coefficient(const term *x, uint32_t i) {
  return x->kind == TERM_SUM ? x->coefficients[i] : 1;
}
static inline wide constant_part(const term *x) { return x->kind == TERM_SUM ? x->value : 0; }

// A divisor can be narrowed to a constant after its term was made, and that may be zero.
static inline bool has_constant_divisor(const term *x, term_kind kind) {
  return x->kind == kind && term_is_constant(x->args[1]) && x->args[1]->lo > 0;
}

// A remainder by so large a number comes from a machine integer's wrap-around.
static inline bool term_is_wrap(const term *x) {
  return x->kind == TERM_MOD && term_is_constant(x->args[1]) && x->args[1]->lo >= wide_power(24);
}

// Any formula, seen as a conjunction.
static inline uint32_t conjunct_count(const term *x) { return x->kind == TERM_ALL ? x->count : 1; }
static inline term *conjunct(term *x, uint32_t i) { return x->kind == TERM_ALL ? x->args[i] : x; }

enum { MAX_ADDENDS = 160 };

typedef struct {
  uint32_t count;
  wide constant;
  term *args[MAX_ADDENDS];
  wide coefficients[MAX_ADDENDS];
} sum;

void sum_start(sum *s, wide constant);
void sum_add(terms *t, sum *s, term *x, wide factor);
term *sum_finish(terms *t, sum *s);

term *term_constant(terms *t, wide value);
term *term_add(terms *t, term *a, term *b);
term *term_sub(terms *t, term *a, term *b);
term *term_plus(terms *t, term *a, wide b);
term *term_times(terms *t, term *a, wide b);
term *term_mul(terms *t, term *a, term *b);
term *term_choice(terms *t, term *condition, term *a, term *b);
// Splits x into `*quotient * factor + *rest`, where factor is not a sum.
void term_factor(terms *t, term *x, term *factor, term **quotient, term **rest);

// Dividing by zero is undefined in the source, so where b is not positive this may have any value.
term *term_div(terms *t, term *a, term *b);
term *term_mod(terms *t, term *a, term *b);
term *term_div_by(terms *t, term *a, wide b);
term *term_mod_by(terms *t, term *a, wide b);
// A simpler term with the same remainder.
term *term_congruent(terms *t, term *a, wide modulus);

term *term_bit_and(terms *t, term *a, term *b);
term *term_bit_or(terms *t, term *a, term *b);
term *term_bit_xor(terms *t, term *a, term *b);
term *term_power(terms *t, term *exponent);
term *term_bit_count(terms *t, smem_op op, unsigned bits, term *a);
wide bit_count_of(wide op_and_bits, wide a);

enum { MAX_CYCLE = 16 };

// values[position % count].
term *term_cycle(terms *t, term *position, term *const *values, unsigned count);
// The same term as such a cycle of constants, if it is one.
term *term_tabulated(terms *t, term *x);

term *term_le(terms *t, term *a, term *b);
term *term_lt(terms *t, term *a, term *b);
term *term_eq(terms *t, term *a, term *b);
term *term_ne(terms *t, term *a, term *b);
term *term_at_least(terms *t, term *a, wide bound);
term *term_at_most(terms *t, term *a, wide bound);
term *term_between(terms *t, term *a, wide lo, wide hi);
term *term_not(terms *t, term *a);
term *term_and(terms *t, term *a, term *b);
term *term_or(terms *t, term *a, term *b);
term *term_if(terms *t, term *premise, term *conclusion);
// A quick test by the formulas' form alone; false means "not seen".
bool term_implies(const term *a, const term *b);
// The range of x where `known` holds.
void term_range_given(terms *t, term *x, term *known, wide *lo, wide *hi);

// The value of x, given those of its arguments at their slots in `values`.
wide term_evaluate(const term *x, const wide *values);
// The same, given them in order. Not for an unknown.
wide term_operate(const term *x, const wide *operands);
const char *term_kind_name(term_kind kind);

typedef struct {
  term *from, *to; // `from` is an application of a symbol, or a remainder
} binding;

// Replaces all at once. Terms were simplified for the range of `from`, so the result means what
// it should only where `to` is in that range. Elsewhere it is some term with a true range: harmless
// in what has to be proved, but what is assumed needs a guard, as in `i <= 0 || x[i := i - 1]`.
term *term_substitute(terms *t, term *x, const binding *bindings, size_t count);
// The same for a term that many questions have: a recent result is used again.
term *term_substitute_again(terms *t, term *x, const binding *bindings, size_t count);
// The same operation on other arguments.
term *term_rebuild(terms *t, const term *x, term **args);
term *term_replace(terms *t, term *x, term *from, term *to);
// Puts what `stand_in` gives for each outermost subterm for which that is not null. It may make
// variables, but must not traverse terms.
term *term_generalise(terms *t, term *x, term *(*stand_in)(term *, void *), void *context);
// A term that equals x where `known` holds.
term *term_assuming(terms *t, term *x, term *known);
// The first subterm that `matches`, or null.
term *term_find(terms *t, term *x, bool (*matches)(term *, void *), void *context);
bool term_contains(terms *t, term *x, term *part);
// Each symbol in it once, and then null.
symbol *const *term_symbols(terms *t, term *x);
bool term_mentions(terms *t, term *x, const symbol *wanted);

#endif
