// A variable that no move will read before it is set again is left out of the states. Any mistake
// here only loses a value.
#include "pipeline/script.h"

#include <string.h>

static void read_list(bool *live, index_list list) {
  for (size_t i = 0; i < list.count; i++) live[list.items[i]] = true;
}

static void read_expression(bool *live, const expression *of) {
  if (of) read_list(live, of->variables);
}

static void read_operands(const script *s, const move *m, bool *live) {
  for (size_t i = 0; i < m->guard.count; i++) read_expression(live, m->guard.items[i]);
  const expression *operands[] = {m->key, m->amount, m->block, m->blocks};
  for (int i = 0; i < 4; i++) read_expression(live, operands[i]);
  read_list(live, m->cursors);
  if (m->kind != MOVE_SIGNAL || m->e->kind != EVENT_SETUP) return;
  term *parts[] = {m->e->guard, m->e->key, m->e->amount};
  for (int i = 0; i < 3; i++) read_list(live, variables_in(s, parts[i]));
}

// Adds what is live after a way on which the frame's variables are set.
static void add_beyond_frame(const script *s, const frame *f, bool *live, const bool *after) {
  for (size_t i = 0; i < s->variables.count; i++)
    live[i] |= after[i] && !is_within(&s->variables.items[i], f);
}

static void update(const script *s, uint32_t at, bool *live) {
  const move *m = &s->moves.items[at];
  const bool *next = live_at(s, at + 1);
  if (m->kind != MOVE_ENTER)
    for (size_t i = 0; i < s->variables.count; i++) live[i] |= next[i] && m->result != i + 1;
  if (!m->frame) return;
  const bool *body = live_at(s, (m->kind == MOVE_ENTER ? at : m->partner) + 1);
  add_beyond_frame(s, m->frame, live, body);
  if (m->kind == MOVE_ENTER) add_beyond_frame(s, m->frame, live, live_at(s, m->partner + 1));
  for (size_t i = 0; i < s->variables.count; i++) {
    const variable *v = &s->variables.items[i];
    if (v->frame != m->frame || !body[i]) continue;
    if (v->carried) read_expression(live, m->kind == MOVE_ENTER ? v->first : v->next);
    live[i] |= !v->carried && m->kind == MOVE_REPEAT;
  }
}

void find_live_variables(script *s) {
  const size_t count = s->variables.count;
  s->live = SMEM_NEW(s->t->arena, bool, (s->moves.count + 1) * count);
  bool *before = SMEM_NEW(s->t->arena, bool, count);
  for (uint32_t at = 0; at < s->moves.count; at++)
    read_operands(s, &s->moves.items[at], live_at(s, at));
  for (bool changed = count; changed;) {
    changed = false;
    for (uint32_t at = (uint32_t)s->moves.count; at-- > 0;) {
      memcpy(before, live_at(s, at), count);
      update(s, at, live_at(s, at));
      changed |= memcmp(before, live_at(s, at), count) != 0;
    }
    terms_spend(s->t, (int64_t)(s->moves.count * count / 8));
  }
}
