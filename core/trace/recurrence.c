// Probes a loop, and finds closed forms for its variables, the affine ones here. Each is proved by
// induction from the body's own terms, so it holds for every trip count.
#include "trace/question.h"
#include "trace/steps.h"

enum { DECISIVE = 1000 };

static bool is_invariant(machine *m, const recurrences *r, term *x) {
  return !term_mentions(m->t, x, r->counter->symbol) && !placeholder_in(m, r, x, false);
}

// Positive if the loop mostly reads the phi as signed, also in the phis that it flows into.
static int signed_votes(const machine *m, const smem_loop *loop, smem_id phi, int depth) {
  const smem_kernel *kernel = m->tr->kernel;
  int votes = 0;
  for (smem_id id = phi + 1; id < kernel->blocks[loop->end - 1].end; id++) {
    const smem_inst *user = &kernel->insts[id];
    smem_op op = user->op;
    if (user->operand_count == 0 ||
        (user->operands[0] != phi && user->operands[user->operand_count > 1] != phi))
      continue;
    if (user->flags & SMEM_NO_SIGNED_WRAP && op != SMEM_OP_OFFSET) return DECISIVE;
    if (op == SMEM_OP_PHI && depth > 0) votes += signed_votes(m, loop, id, depth - 1);
    votes += op == SMEM_OP_SLT || op == SMEM_OP_SLE || op == SMEM_OP_SEXT || op == SMEM_OP_SDIV ||
             op == SMEM_OP_SREM || op == SMEM_OP_ASHR;
    votes -= op == SMEM_OP_ULT || op == SMEM_OP_ULE || op == SMEM_OP_ZEXT || op == SMEM_OP_UDIV ||
             op == SMEM_OP_UREM || op == SMEM_OP_LSHR;
  }
  return votes;
}

// Either reading is right; the one that the loop uses gives terms without remainders.
static bool is_read_as_signed(const machine *m, const smem_loop *loop, smem_id phi) {
  const smem_kernel *kernel = m->tr->kernel;
  return phi >= kernel->inst_count || kernel->insts[phi].flags & SMEM_POINTER ||
         signed_votes(m, loop, phi, 1) > 0;
}

static void make_placeholder(machine *m, const smem_loop *loop, recurrence *v) {
  v->bits = bits_of(m, v->id);
  v->first = m->values[v->id];
  v->is_signed = v->bits > 1 && is_read_as_signed(m, loop, v->id);
  symbol *s = symbol_for(m, v->id, NULL);
  s->lo = v->is_signed ? -wide_power(v->bits - 1) : 0;
  s->hi = s->lo + wide_power(v->bits) - 1;
  v->lo = s->lo;
  v->hi = s->hi;
  // It depends on the thread, so that nothing is concluded from its being uniform.
  v->placeholder = term_apply(m->t, s, m->tr->thread, 3);
  s->per_thread = true;
  m->values[v->id] = value_of(m, v->placeholder, v->bits);
  if (v->bits > 1) m->values[v->id].exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
}

// Induction: in an iteration that goes on, and whose accesses are inside their objects, the step
// stays inside the type. Accesses are proved, checked or assumed to be inside.
static bool never_wraps(machine *m, const recurrences *r, const recurrence *v, term *step,
                        size_t first_event, bool *rests_on_accesses) {
  terms *t = m->t;
  term *next = term_add(t, v->placeholder, step), *first = read_as_placeholder(m, v, v->first);
  inquiry in = {0};
  inquiry_start(&in, m->tr);
  inquiry_goal(&in, term_not(t, term_between(t, next, v->placeholder->lo, v->placeholder->hi)));
  inquiry_happens(&in, &(event){.guard = term_and(t, m->guard, r->continues), .facts = m->facts},
                  NULL);
  if (step->lo >= 0) inquiry_given(&in, term_le(t, first, v->placeholder));
  if (step->hi <= 0) inquiry_given(&in, term_le(t, v->placeholder, first));
  if (inquiry_refuted(&in, EFFORT_QUICK, NULL)) return true;
  *rests_on_accesses = true;
  size_t known = in.q.context.count;
  for (size_t i = first_event; i < m->tr->events.count; i++) {
    const event *e = &m->tr->events.items[i];
    if (e->kind != EVENT_ACCESS || !e->offset || !m->tr->checked[e->region] ||
        e->frame->counter != r->counter || !term_mentions(t, e->offset, v->placeholder->symbol))
      continue;
    inquiry_given(&in, term_if(t, e->guard, plausibly_inside(m->tr, e)));
  }
  return in.q.context.count > known && inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

// `i + 64 <= 128` also holds just below 2^32, but the loop ends long before it gets there.
static bool ends_before_wrapping(machine *m, recurrences *r, const recurrence *v, term *step) {
  terms *t = m->t;
  term *first = read_as_placeholder(m, v, v->first);
  if (step->lo <= 0) return false;
  wide safe = (v->placeholder->hi / 2 - first->hi) / step->hi;
  if (safe < 1) return false;
  term *counter = term_variable(t, 0, safe, USES_COUNTER);
  term *x = term_add(t, first, term_mul(t, counter, step));
  wide limit = iteration_limit(m, term_replace(t, r->continues, v->placeholder, x), counter);
  if (limit < safe) r->last_iteration = wide_min(r->last_iteration, limit);
  return limit < safe;
}

static void close_affine(machine *m, recurrences *r, recurrence *v, size_t first_event) {
  terms *t = m->t;
  unsigned reading = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
  term *step = term_sub(t, v->next.x, v->placeholder);
  bool exact = v->next.exact & reading, rests_on_accesses = false;
  v->keeps_origin = !(step->uses & (USES_OBJECT | USES_WILD));
  v->grows = exact && step->lo >= 0;
  if (!exact || !is_invariant(m, r, step)) {
    step = term_congruent(t, step, wide_power(v->bits));
    if (!is_invariant(m, r, step)) return;
    exact = ends_before_wrapping(m, r, v, step) ||
            never_wraps(m, r, v, step, first_event, &rests_on_accesses);
  }
  if (wide_abs(step->lo) > wide_power(64) || wide_abs(step->hi) > wide_power(64)) return;
  term *first = exact ? read_as_placeholder(m, v, v->first) : v->first.x;
  v->closed = (value){term_add(t, first, term_mul(t, r->counter, step)), exact ? reading : 0};
  v->is_periodic = step->lo == 0 && step->hi == 0;
  if (!exact || (step->lo <= 0 && step->hi >= 0)) return;
  wide last = step->lo > 0 ? (v->placeholder->hi - first->lo) / step->lo
                           : (first->hi - v->placeholder->lo) / -step->hi;
  // If only a bounds check keeps it from wrapping, the last iteration must not seem to end the
  // loop: that would prove the check needless.
  r->last_iteration = wide_min(r->last_iteration, last + rests_on_accesses);
}

typedef struct {
  machine *m;
  recurrences *r;
  size_t first_event;
} probe;

static void find_closed_forms(void *context) {
  const probe *p = context;
  machine *m = p->m;
  recurrences *r = p->r;
  bool all_closed = true;
  for (recurrence *v = r->variables; v < r->variables + r->count; v++) {
    if (v->placeholder && v->bits > 1) close_affine(m, r, v, p->first_event);
    all_closed &= !v->placeholder || v->closed.x;
  }
  if (all_closed || close_copies(m, r) || close_cycles(m, r) || close_copies(m, r)) return;
  if (!close_by_induction(m, r)) close_steady_cycles(m, r);
}

recurrences probe_loop(machine *m, smem_id loop) {
  const smem_loop *l = &m->tr->kernel->loops[loop];
  recurrences r = {
      .loop = loop, .count = slot_count(m, l->header), .last_iteration = MAX_ITERATIONS};
  r.variables = SMEM_NEW(m->t->arena, recurrence, r.count);
  machine before = *m;
  size_t first_event = m->tr->events.count;
  m->probing = true;
  r.counter = enter_loop_frame(m, loop, MAX_ITERATIONS)->counter;
  for (uint32_t i = 0; i < r.count; i++) {
    r.variables[i].id = slot_value(m, l->header, i);
    if (r.variables[i].id != SMEM_NONE) make_placeholder(m, l, &r.variables[i]);
  }
  iteration pass = run_iteration(m, loop, m->guard);
  r.continues = pass.continues;
  leave_frame(m);
  m->guard = before.guard;
  m->facts = before.facts;
  m->probing = before.probing;
  m->has_accessed = before.has_accessed;
  for (recurrence *v = r.variables; v < r.variables + r.count; v++) {
    if (!v->placeholder) continue;
    if (pass.latch) v->next = m->values[v->id];
    m->values[v->id] = v->first;
  }
  if (pass.latch) terms_try(m->t, find_closed_forms, &(probe){m, &r, first_event});
  m->tr->events.count = first_event;
  return r;
}
