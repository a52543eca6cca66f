// Runs a loop's body with a placeholder for each variable, and looks for closed forms. Each is
// proved by induction from the body's own terms, so it holds for every trip count.
#include "trace/probe.h"

#include "trace/steps.h"

enum { DECISIVE = 1000, SOON_AFTER = 200 };

// Positive if the loop mostly reads the phi as signed, also in the phis that it flows into.
static int signed_votes(const thread_state *here, smem_id end, smem_id phi, int depth) {
  const smem_kernel *kernel = here->tr->kernel;
  int votes = 0;
  for (smem_id id = phi + 1; id < end; id++) {
    const smem_inst *user = &kernel->insts[id];
    smem_op op = user->op;
    if (user->operand_count == 0 ||
        (user->operands[0] != phi && user->operands[user->operand_count > 1] != phi))
      continue;
    if (user->flags & SMEM_NO_SIGNED_WRAP && op != SMEM_OP_OFFSET) return DECISIVE;
    if (op == SMEM_OP_PHI && depth > 0) votes += signed_votes(here, end, id, depth - 1);
    votes += op == SMEM_OP_SLT || op == SMEM_OP_SLE || op == SMEM_OP_SEXT || op == SMEM_OP_SDIV ||
             op == SMEM_OP_SREM || op == SMEM_OP_ASHR;
    votes -= op == SMEM_OP_ULT || op == SMEM_OP_ULE || op == SMEM_OP_ZEXT || op == SMEM_OP_UDIV ||
             op == SMEM_OP_UREM || op == SMEM_OP_LSHR;
  }
  return votes;
}

// Either reading is right; the one that the loop uses gives terms without remainders.
static bool is_read_as_signed(const thread_state *here, const smem_loop *loop, smem_id phi) {
  const smem_kernel *kernel = here->tr->kernel;
  if (phi >= kernel->inst_count || kernel->insts[phi].flags & SMEM_POINTER) return true;
  const smem_id end = kernel->blocks[loop->end - 1].end;
  const int votes = signed_votes(here, end, phi, 1);
  // The index of a greatest element is first read after its loop.
  const smem_id later =
      end + SOON_AFTER < kernel->inst_count ? end + SOON_AFTER : kernel->inst_count;
  return (votes ? votes : signed_votes(here, later, phi, 1)) > 0;
}

static void make_placeholder(thread_state *here, const smem_loop *loop, recurrence *v) {
  v->bits = bits_of(here, v->id);
  v->first = here->values[v->id];
  v->is_signed = v->bits > 1 && is_read_as_signed(here, loop, v->id);
  symbol *s = symbol_for(here, v->id, NULL);
  s->lo = v->is_signed ? -wide_power(v->bits - 1) : 0;
  s->hi = s->lo + wide_power(v->bits) - 1;
  v->lo = s->lo;
  v->hi = s->hi;
  // It depends on the thread, so that nothing is concluded from its being uniform.
  v->placeholder = term_apply(here->t, s, here->tr->thread, 3);
  s->per_thread = true;
  here->values[v->id] = value_of(here, v->placeholder, v->bits);
  if (v->bits > 1) here->values[v->id].exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
}

typedef struct {
  thread_state *here;
  recurrences *r;
  size_t first_event;
} probe;

static void find_closed_forms(void *context) {
  const probe *p = context;
  thread_state *here = p->here;
  recurrences *r = p->r;
  bool all_closed = true;
  for (recurrence *v = r->variables; v < r->variables + r->count; v++) {
    if (v->placeholder && v->bits > 1) close_affine(here, r, v, p->first_event);
    all_closed &= !v->placeholder || v->closed.x;
  }
  if (leaves_to_pipeline(here, r->loop)) return;
  if (all_closed || close_copies(here, r) || close_cycles(here, r) || close_copies(here, r)) return;
  if (!close_carries(here, r) && !close_by_induction(here, r)) close_steady_cycles(here, r);
}

recurrences probe_loop(walker *w, smem_id loop) {
  thread_state *here = w->here;
  const smem_loop *l = &here->tr->kernel->loops[loop];
  recurrences r = {
      .loop = loop, .count = slot_count(here, l->header), .last_iteration = MAX_ITERATIONS};
  r.variables = SMEM_NEW(here->t->arena, recurrence, r.count);
  thread_state before = *here;
  size_t first_event = here->tr->events.count;
  here->probing = true;
  r.counter = enter_loop_frame(here, loop, MAX_ITERATIONS)->counter;
  for (uint32_t i = 0; i < r.count; i++) {
    r.variables[i].id = slot_value(here, l->header, i);
    if (r.variables[i].id != SMEM_NONE) make_placeholder(here, l, &r.variables[i]);
  }
  iteration pass = run_iteration(w, loop, here->guard);
  r.continues = pass.continues;
  leave_frame(here);
  here->guard = before.guard;
  here->facts = before.facts;
  here->probing = before.probing;
  here->has_accessed = before.has_accessed;
  for (recurrence *v = r.variables; v < r.variables + r.count; v++) {
    if (!v->placeholder) continue;
    if (pass.latch) v->next = here->values[v->id];
    here->values[v->id] = v->first;
  }
  if (pass.latch) terms_try(here->t, find_closed_forms, &(probe){here, &r, first_event});
  here->tr->events.count = first_event;
  return r;
}
