// Closed forms for a column that wraps around, and for the row that it carries into:
//   column += k;  row += column / width;  column %= width;
// From a column below the width, n steps give the remainder and the quotient of column + n * k.
#include "trace/steps.h"

#define MAX_WIDTH wide_power(24)

typedef struct {
  term *column; // a variable that stands for it, at least 0 and below MAX_WIDTH
  term *moved;  // that with one step added
  term *width;
  term *total; // the first column with all steps so far added
} wheel;

static bool is_fixed(thread_state *here, const recurrences *r, const wheel *w, term *x) {
  return !term_mentions(here->t, x, w->column->symbol) &&
         !term_mentions(here->t, x, r->counter->symbol) && !placeholder_in(here, r, x, false);
}

// A remainder is in the range of `column`, so by induction the step is always as it is seen here.
static bool find_wheel(thread_state *here, const recurrences *r, const recurrence *v, wheel *w) {
  terms *t = here->t;
  w->column = term_variable(t, 0, MAX_WIDTH - 1, USES_THREAD);
  term *next = term_replace(t, read_as_placeholder(here, v, v->next), v->placeholder, w->column);
  if (next->kind != TERM_MOD) return false;
  w->moved = next->args[0];
  w->width = next->args[1];
  term *step = term_sub(t, w->moved, w->column), *first = read_as_placeholder(here, v, v->first);
  if (w->width->lo < 1 || w->width->hi > MAX_WIDTH || wide_abs(step->lo) > MAX_WIDTH ||
      wide_abs(step->hi) > MAX_WIDTH || !is_fixed(here, r, w, step) ||
      !is_fixed(here, r, w, w->width))
    return false;
  w->total = term_add(t, first, term_mul(t, r->counter, step));
  return holds_here(here, t->truth,
                    term_and(t, term_at_least(t, first, 0), term_lt(t, first, w->width)));
}

static void close_row(thread_state *here, const recurrences *r, const recurrence *column,
                      const wheel *w, recurrence *row) {
  terms *t = here->t;
  const unsigned exact = row->next.exact & (row->is_signed ? IS_SIGNED : IS_UNSIGNED);
  term *step =
      term_replace(t, term_sub(t, row->next.x, row->placeholder), column->placeholder, w->column);
  if (!exact) step = term_congruent(t, step, wide_power(row->bits));
  term *rest = term_sub(t, step, term_div(t, w->moved, w->width));
  if (!is_fixed(here, r, w, rest) || wide_abs(rest->lo) > MAX_WIDTH ||
      wide_abs(rest->hi) > MAX_WIDTH)
    return;
  term *first = exact ? read_as_placeholder(here, row, row->first) : row->first.x;
  term *gained = term_add(t, term_mul(t, r->counter, rest), term_div(t, w->total, w->width));
  row->closed = (value){term_add(t, first, gained), exact};
}

static bool is_open_integer(const recurrence *v) {
  return v->placeholder && !v->closed.x && v->bits >= 32;
}

bool close_carries(thread_state *here, recurrences *r) {
  recurrence *const end = r->variables + r->count;
  for (recurrence *column = r->variables; column < end; column++) {
    wheel w;
    if (!is_open_integer(column) || !find_wheel(here, r, column, &w)) continue;
    column->closed = (value){term_mod(here->t, w.total, w.width), IS_SIGNED | IS_UNSIGNED};
    for (recurrence *row = r->variables; row < end; row++)
      if (is_open_integer(row)) close_row(here, r, column, &w, row);
  }
  bool all_closed = true;
  for (const recurrence *v = r->variables; v < end; v++)
    all_closed &= !v->placeholder || v->closed.x;
  return all_closed;
}
