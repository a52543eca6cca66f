// The Omega test without its dark shadow: solve equalities exactly, propagate bounds, and eliminate
// variables in the manner of Fourier and Motzkin, rounding each row by the common divisor of its
// coefficients. That rounding is what shows equal mixed-radix numbers to have equal digits.
//
// Every row that is added follows from earlier ones, and rows are only otherwise dropped, which
// happens when a number or the system grows too large. So a contradiction is always real.
#include "solver/linear.h"

#include <string.h>

enum { PROPAGATION_ROUNDS = 4, MAX_STEPS = 4 * MAX_VARIABLES };

// Beyond every range that a term can have: a bound of this size is no bound.
#define UNBOUNDED wide_power(124)

static inline bool multiply_add(wide *total, wide a, wide b) {
  int64_t small = 0;
  if (wide_is_small(a) && wide_is_small(b) && wide_is_small(*total) &&
      !__builtin_mul_overflow((int64_t)a, (int64_t)b, &small) &&
      !__builtin_add_overflow((int64_t)*total, small, &small)) {
    *total = small;
    return true;
  }
  wide product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return false;
  return !__builtin_add_overflow(*total, product, total) && *total < UNBOUNDED &&
         *total > -UNBOUNDED;
}

static void refute(linear_system *s, reasons why) {
  if (!s->refuted) s->why = why;
  s->refuted = true;
}

static void remove_row(linear_system *s, uint32_t index) {
  s->rows[index] = s->rows[--s->row_count];
}

static void add_row(linear_system *s, const row *r) {
  if (s->row_count < MAX_ROWS) s->rows[s->row_count++] = *r;
}

static entry *new_entries(linear_system *s, uint32_t count) {
  if (count > MAX_ENTRIES - s->entry_count) return NULL;
  s->entry_count += count;
  return s->entries + s->entry_count - count;
}

// factor * variable + constant >= 0. Returns whether a bound moved.
static bool bound(linear_system *s, uint32_t index, wide factor, wide constant, reasons why) {
  variable *v = &s->variables[index];
  wide limit = factor > 0 ? wide_ceil(-constant, factor) : wide_floor(constant, -factor);
  if (factor > 0 ? limit <= v->lo : limit >= v->hi) return false;
  *(factor > 0 ? &v->lo : &v->hi) = limit;
  *(factor > 0 ? &v->lo_why : &v->hi_why) = why;
  if (v->lo > v->hi) refute(s, v->lo_why | v->hi_why);
  return true;
}

static bool combine(linear_system *s, const row *a, wide x, const row *b, wide y, row *result) {
  row r = {.equality = a->equality, .why = a->why | b->why};
  r.entries = new_entries(s, a->count + b->count);
  if (!r.entries || !multiply_add(&r.constant, a->constant, x) ||
      !multiply_add(&r.constant, b->constant, y))
    return false;
  for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
    uint32_t from_a = i < a->count ? a->entries[i].variable : UINT32_MAX;
    uint32_t from_b = j < b->count ? b->entries[j].variable : UINT32_MAX;
    entry e = {.variable = from_a < from_b ? from_a : from_b};
    if (from_a == e.variable && !multiply_add(&e.coefficient, a->entries[i++].coefficient, x))
      return false;
    if (from_b == e.variable && !multiply_add(&e.coefficient, b->entries[j++].coefficient, y))
      return false;
    if (e.coefficient) r.entries[r.count++] = e;
  }
  s->work += a->count + b->count;
  *result = r;
  return true;
}

// Folds fixed variables and divides by the common divisor. False if the row is used up.
static bool normalise(linear_system *s, row *r) {
  wide divisor = 0;
  bool has_fixed = false;
  for (uint32_t i = 0; i < r->count; i++) {
    const variable *v = &s->variables[r->entries[i].variable];
    if (v->lo == v->hi)
      has_fixed = true;
    else if (r->entries[i].coefficient == 1 || r->entries[i].coefficient == -1)
      divisor = 1;
  }
  for (uint32_t i = 0; i < r->count && divisor != 1; i++) {
    const variable *v = &s->variables[r->entries[i].variable];
    if (v->lo != v->hi) divisor = wide_gcd(r->entries[i].coefficient, divisor);
  }
  if (has_fixed || divisor > 1) {
    entry *kept = new_entries(s, r->count);
    uint32_t count = 0;
    if (!kept) return false;
    for (uint32_t i = 0; i < r->count; i++) {
      entry e = r->entries[i];
      const variable *v = &s->variables[e.variable];
      if (v->lo != v->hi) {
        kept[count++] =
            (entry){divisor > 1 ? wide_floor(e.coefficient, divisor) : e.coefficient, e.variable};
        continue;
      }
      if (!multiply_add(&r->constant, e.coefficient, v->lo)) return false;
      r->why |= v->lo_why | v->hi_why;
    }
    r->entries = kept;
    r->count = count;
    if (divisor > 1 && r->equality && wide_mod(r->constant, divisor)) refute(s, r->why);
    if (divisor > 1) r->constant = wide_floor(r->constant, divisor);
  }
  if (r->count == 0 && (r->equality ? r->constant != 0 : r->constant < 0)) refute(s, r->why);
  if (r->count == 1) {
    entry e = r->entries[0];
    bound(s, e.variable, e.coefficient, r->constant, r->why);
    if (r->equality) bound(s, e.variable, -e.coefficient, -r->constant, r->why);
  }
  return r->count > 1;
}

// The greatest value of sign * row, and the reasons of the bounds that give it.
static inline bool greatest(const linear_system *s, const row *r, int sign, uint32_t skipped,
                            wide *value, reasons *why) {
  wide total = sign > 0 ? r->constant : -r->constant;
  reasons used = r->why;
  for (uint32_t i = 0; i < r->count; i++) {
    if (i == skipped) continue;
    const variable *v = &s->variables[r->entries[i].variable];
    const wide factor = sign > 0 ? r->entries[i].coefficient : -r->entries[i].coefficient;
    const wide end = factor > 0 ? v->hi : v->lo;
    if ((!wide_is_small(end) && wide_abs(end) >= UNBOUNDED) || !multiply_add(&total, factor, end))
      return false;
    used |= factor > 0 ? v->hi_why : v->lo_why;
  }
  *value = total;
  *why = used;
  return true;
}

static bool propagate_row(linear_system *s, const row *r, int sign) {
  wide slack = 0;
  reasons why = 0;
  bool moved = false, known = greatest(s, r, sign, UINT32_MAX, &slack, &why);
  if (known && slack < 0) refute(s, why);
  for (uint32_t i = 0; i < r->count && !s->refuted; i++) {
    const variable *v = &s->variables[r->entries[i].variable];
    wide factor = sign * r->entries[i].coefficient, reach = 0, others = 0;
    if (known && multiply_add(&reach, wide_abs(factor), v->hi - v->lo) && reach <= slack) continue;
    if (greatest(s, r, sign, i, &others, &why))
      moved |= bound(s, r->entries[i].variable, factor, others, why);
  }
  s->work += r->count;
  return moved;
}

static bool propagate_product(linear_system *s, uint32_t index) {
  const variable *x = &s->variables[s->variables[index].factors[0]];
  const variable *y = &s->variables[s->variables[index].factors[1]];
  wide lo = UNBOUNDED, hi = -UNBOUNDED;
  for (int corner = 0; corner < 4; corner++) {
    wide value = 0;
    if (!multiply_add(&value, corner & 1 ? x->hi : x->lo, corner & 2 ? y->hi : y->lo)) return false;
    lo = wide_min(lo, value);
    hi = wide_max(hi, value);
  }
  reasons why = x->lo_why | x->hi_why | y->lo_why | y->hi_why;
  bool moved = bound(s, index, 1, -lo, why);
  return bound(s, index, -1, hi, why) || moved;
}

static void propagate(linear_system *s, bool products) {
  bool moved = true;
  for (int round = 0; round < PROPAGATION_ROUNDS && moved && !s->refuted; round++) {
    moved = false;
    for (uint32_t i = 0; i < s->row_count && !s->refuted; i++) {
      moved |= propagate_row(s, &s->rows[i], 1);
      if (s->rows[i].equality) moved |= propagate_row(s, &s->rows[i], -1);
    }
    for (uint32_t i = 0; products && i < s->variable_count; i++)
      if (s->variables[i].is_product) moved |= propagate_product(s, i);
  }
}

static row unit_row(linear_system *s, uint32_t index, wide factor, wide constant, reasons why) {
  row r = {.entries = new_entries(s, 1), .why = why};
  if (!r.entries) return r;
  r.entries[r.count++] = (entry){factor, index};
  r.constant = constant;
  return r;
}

// A product with a fixed factor is linear.
static void linearise_products(linear_system *s) {
  for (uint32_t i = 0; i < s->variable_count; i++)
    for (int side = 0; side < 2 && s->variables[i].is_product; side++) {
      const variable *fixed = &s->variables[s->variables[i].factors[side]];
      if (fixed->lo != fixed->hi) continue;
      row product = unit_row(s, i, 1, 0, fixed->lo_why | fixed->hi_why), equation;
      row other = unit_row(s, s->variables[i].factors[1 - side], 1, 0, 0);
      product.equality = true;
      if (other.count && combine(s, &product, 1, &other, -fixed->lo, &equation))
        add_row(s, &equation);
    }
}

// (x - a) * (y - b) is not negative where a and b are the least values of x and y. So a
// matrix of two or more columns has room for the second.
static void envelop_products(linear_system *s) {
  for (uint32_t i = 0; i < s->variable_count; i++) {
    if (!s->variables[i].is_product) continue;
    const uint32_t *factors = s->variables[i].factors;
    const variable *x = &s->variables[factors[0]], *y = &s->variables[factors[1]];
    if (!wide_is_small(x->lo) || !wide_is_small(y->lo) || x->lo < 1 || y->lo < 1 ||
        x->lo == x->hi || y->lo == y->hi)
      continue;
    row plane = unit_row(s, i, 1, x->lo * y->lo, x->lo_why | y->lo_why);
    const row first = unit_row(s, factors[0], 1, 0, 0), second = unit_row(s, factors[1], 1, 0, 0);
    if (second.count && combine(s, &plane, 1, &first, -y->lo, &plane) &&
        combine(s, &plane, 1, &second, -x->lo, &plane))
      add_row(s, &plane);
  }
}

static wide coefficient_in(const row *r, uint32_t index) {
  for (uint32_t i = 0; i < r->count; i++)
    if (r->entries[i].variable == index) return r->entries[i].coefficient;
  return 0;
}

static void move_bounds_to_rows(linear_system *s, uint32_t index) {
  variable *v = &s->variables[index];
  row lower = unit_row(s, index, 1, -v->lo, v->lo_why);
  row upper = unit_row(s, index, -1, v->hi, v->hi_why);
  if (v->lo > -UNBOUNDED) add_row(s, &lower);
  if (v->hi < UNBOUNDED) add_row(s, &upper);
  *v = (variable){.lo = -UNBOUNDED, .hi = UNBOUNDED};
}

// Adds to each row `factor` times its coefficient of the variable times `change`.
static void shift_rows(linear_system *s, uint32_t index, const row *change, wide factor) {
  move_bounds_to_rows(s, index);
  for (uint32_t i = s->row_count; i-- > 0;) {
    wide times = coefficient_in(&s->rows[i], index) * factor;
    if (times && !combine(s, &s->rows[i], 1, change, times, &s->rows[i])) remove_row(s, i);
  }
}

static bool solve_an_equality(linear_system *s) {
  uint32_t best_row = UINT32_MAX;
  entry best = {0};
  for (uint32_t i = 0; i < s->row_count; i++)
    for (uint32_t j = 0; s->rows[i].equality && j < s->rows[i].count; j++) {
      entry e = s->rows[i].entries[j];
      if (best.coefficient && wide_abs(e.coefficient) >= wide_abs(best.coefficient)) continue;
      best = e;
      best_row = i;
    }
  if (best_row == UINT32_MAX) return false;
  row equation = s->rows[best_row];
  wide size = wide_abs(best.coefficient), sign = best.coefficient < 0 ? -1 : 1;
  if (size == 1) {
    remove_row(s, best_row);
    shift_rows(s, best.variable, &equation, -sign);
    return true;
  }
  // A step of Euclid's algorithm. Putting x - sum(q * y) for x permutes the integer points, and
  // leaves the equation's other coefficients smaller than that of x.
  row change = {.entries = new_entries(s, equation.count)};
  if (!change.entries) remove_row(s, best_row);
  for (uint32_t j = 0; change.entries && j < equation.count; j++) {
    entry e = equation.entries[j];
    if (e.variable != best.variable)
      change.entries[change.count++] =
          (entry){wide_floor(e.coefficient + size / 2, size) * sign, e.variable};
  }
  shift_rows(s, best.variable, &change, -1);
  return true;
}

// 1 if the rows have the same coefficients, -1 if opposite ones, else 0.
static int direction(const row *a, const row *b) {
  if (a->count != b->count) return 0;
  int sign = a->entries[0].coefficient == b->entries[0].coefficient ? 1 : -1;
  for (uint32_t i = 0; i < a->count; i++)
    if (a->entries[i].variable != b->entries[i].variable ||
        a->entries[i].coefficient != sign * b->entries[i].coefficient)
      return 0;
  return sign;
}

// For inequalities. Returns whether two of them made an equality.
static bool merge_parallel_rows(linear_system *s) {
  uint32_t keys[MAX_ROWS]; // equal for rows of the same variables
  for (uint32_t i = 0; i < s->row_count; i++) {
    keys[i] = 0;
    for (uint32_t j = 0; j < s->rows[i].count; j++)
      keys[i] = keys[i] * MAX_VARIABLES + keys[i] + s->rows[i].entries[j].variable;
  }
  for (uint32_t i = 0; i < s->row_count; i++)
    for (uint32_t j = s->row_count; --j > i;) {
      if (keys[i] != keys[j]) continue;
      row *a = &s->rows[i], *b = &s->rows[j];
      int sign = direction(a, b);
      if (sign > 0 &&
          (b->constant < a->constant || (b->constant == a->constant && b->why < a->why)))
        *a = *b;
      if (sign > 0) keys[j] = keys[s->row_count - 1];
      if (sign > 0) remove_row(s, j);
      if (sign >= 0 || a->constant + b->constant > 0) continue;
      if (a->constant + b->constant < 0) refute(s, a->why | b->why);
      a->equality = true;
      a->why |= b->why;
      remove_row(s, j);
      return true;
    }
  s->work += s->row_count * s->row_count / 4;
  return false;
}

static void drop_rows_that_bounds_imply(linear_system *s) {
  for (uint32_t i = s->row_count; i-- > 0;) {
    wide negated_least = 0;
    reasons why = 0;
    if (greatest(s, &s->rows[i], -1, UINT32_MAX, &negated_least, &why) && negated_least <= 0)
      remove_row(s, i);
  }
}

// Prefers a variable with unit coefficients on one side, whose elimination loses no integer fact.
static uint32_t cheapest_variable(const linear_system *s) {
  struct {
    uint16_t rows[2];
    bool scaled[2];
  } uses[MAX_VARIABLES];
  memset(uses, 0, s->variable_count * sizeof *uses);
  for (uint32_t i = 0; i < s->row_count; i++)
    for (uint32_t j = 0; j < s->rows[i].count; j++) {
      entry e = s->rows[i].entries[j];
      uses[e.variable].rows[e.coefficient > 0]++;
      uses[e.variable].scaled[e.coefficient > 0] |= wide_abs(e.coefficient) != 1;
    }
  uint32_t best = 0, best_cost = UINT32_MAX;
  for (uint32_t i = 0; i < s->variable_count; i++) {
    if (!uses[i].rows[0] && !uses[i].rows[1]) continue;
    uint32_t cost = (uses[i].rows[0] + 1u) * (uses[i].rows[1] + 1u);
    if (uses[i].scaled[0] && uses[i].scaled[1]) cost += MAX_ROWS * MAX_ROWS;
    if (cost >= best_cost) continue;
    best = i;
    best_cost = cost;
  }
  return best;
}

static void eliminate(linear_system *s, uint32_t index) {
  move_bounds_to_rows(s, index);
  uint32_t old_count = s->row_count;
  for (uint32_t i = 0; i < old_count; i++) {
    wide up = coefficient_in(&s->rows[i], index);
    for (uint32_t j = 0; up > 0 && j < old_count && s->row_count < MAX_ROWS; j++) {
      wide down = coefficient_in(&s->rows[j], index);
      row r;
      if (down < 0 && combine(s, &s->rows[i], -down, &s->rows[j], up, &r)) add_row(s, &r);
    }
  }
  for (uint32_t i = old_count; i-- > 0;)
    if (coefficient_in(&s->rows[i], index)) remove_row(s, i);
}

static void normalise_rows(linear_system *s) {
  for (uint32_t i = s->row_count; i-- > 0;) {
    // This stands for the other passes over the rows in a step too.
    s->work += 2 * s->rows[i].count;
    if (!normalise(s, &s->rows[i])) remove_row(s, i);
  }
}

bool linear_refutes(linear_system *s) {
  s->refuted = false;
  s->entry_count = 0;
  normalise_rows(s);
  propagate(s, true);
  linearise_products(s);
  envelop_products(s);
  bool solved = true;
  for (int step = 0; step < MAX_STEPS && s->row_count && !s->refuted; step++) {
    normalise_rows(s);
    if (s->refuted) break;
    if (solve_an_equality(s)) {
      solved = true;
      continue;
    }
    if (solved) {
      propagate(s, false);
      solved = false;
      continue;
    }
    drop_rows_that_bounds_imply(s);
    if (!merge_parallel_rows(s) && s->row_count) eliminate(s, cheapest_variable(s));
  }
  return s->refuted;
}
