// Loops. One in which nothing matters is stepped over, and one whose values double or halve is
// unrolled. Any other runs once for an arbitrary iteration, so that the trace covers every trip
// count: variables without a closed form become unknown functions of the counter.
#include "trace/arrivals.h"
#include "trace/integers.h"
#include "trace/permutations.h"
#include "trace/probe.h"
#include "trace/question.h"
#include "trace/steps.h"

// Its accesses to other memory still count for divergence, and against loads that are trusted.
static void step_over(walker *w, smem_id loop, path *entry) {
  thread_state *here = w->here;
  const smem_kernel *kernel = here->tr->kernel;
  const smem_loop *l = &kernel->loops[loop];
  here->guard = entry->guard;
  for (smem_id id = kernel->blocks[l->header].first; id < kernel->blocks[l->end - 1].end; id++)
    for (unsigned i = 0; !here->probing && i < smem_op_addresses(kernel->insts[id].op); i++) {
      SMEM_ASSERT(here->t->arena,
                  here->tr->slice->doomed[here->tr->slice->insts[id].block] ||
                      !smem_may_touch_shared(here->tr->slice->addresses, &kernel->insts[id], i));
      if (!smem_may_touch_elsewhere(here->tr->slice->addresses, &kernel->insts[id], i)) continue;
      event *e = record(here, EVENT_ACCESS, id);
      e->operand = i;
      e->writes = smem_op_writes(kernel->insts[id].op, i);
    }
  forget_writes(executor_memory(w->instructions), loop);
  smem_id exit = here->tr->slice->loops[loop].exit;
  SMEM_ASSERT(here->t->arena, exit < SMEM_LOST);
  value *values = SMEM_NEW(here->t->arena, value, slot_count(here, exit));
  // No phi there matters, so only the hidden slots are carried over.
  for (uint32_t slot = 0; slot < slot_count(here, exit); slot++) {
    smem_id id = slot_value(here, exit, slot);
    if (id != SMEM_NONE) values[slot] = here->values[id];
  }
  deliver(w, entry, exit, values);
}

// What is assumed of a variable that differs between threads, until the body fails to keep it.
typedef enum { UNRELATED, SAME_IN_ROW, PERMUTED_IN_ROW } relation;

typedef struct {
  const recurrences *r;
  frame *frame;
  term *monotone;  // over the frame's counter
  bool is_whole;   // the monotone condition is the loop's only one
  term *last;      // the iteration in which the loop is left
  term **unknowns; // for each variable without a closed form
  scope *scopes;   // that those were made with
  relation *relations;
  term **permutations; // what PERMUTED_IN_ROW says of the unknown
  term *entered;
  uint32_t unrolled;  // the iterations before those of the frame
  const fact *learnt; // by the end of an iteration
} summary;

static scope assumed_scope(const thread_state *here, const scope *learnt) {
  return here->probing ? SCOPE_THREAD : *learnt;
}

// Returns whether the assumption has to be withdrawn.
static bool learn_scope(thread_state *here, scope *learnt, term *x) {
  scope actual = here->probing ? *learnt : scope_of(here, x, *learnt);
  bool was_wrong = actual != *learnt;
  *learnt = actual;
  return was_wrong;
}

// It is taken to be as uniform as its first value. If the body keeps that, it holds by induction.
static term *open_variable(thread_state *here, const recurrence *v, relation among) {
  scope *learnt = &here->tr->lessons->insts[v->id];
  learn_scope(here, learnt, v->first.x);
  symbol *s = symbol_for(
      here, v->id,
      among != PERMUTED_IN_ROW && may_permute(here, v)
          ? "a number that threads swap at an index that may be out of range or differ between them"
          : "a variable that a loop changes irregularly");
  s->lo = v->lo;
  s->hi = v->hi;
  bool is_offset = v->keeps_origin && (v->first.x->uses & USES_OBJECT);
  if (is_offset) {
    s->uses &= ~(unsigned)USES_WILD;
    s->lo = v->grows ? 0 : -wide_power(v->bits - 1);
    s->hi = wide_power(v->grows ? v->bits : v->bits - 1) - 1;
  }
  if (among == PERMUTED_IN_ROW) {
    s->lo = 0;
    s->hi = here->tr->thread[0]->hi;
  }
  term *x = among == SAME_IN_ROW && *learnt == SCOPE_THREAD
                ? apply_in_scope(here, s, SCOPE_BLOCK, row_of_thread(here->tr))
                : apply_in_scope(here, s, assumed_scope(here, learnt), NULL);
  return is_offset
             ? term_add(here->t, v->grows ? read_as_placeholder(here, v, v->first) : v->first.x, x)
             : x;
}

static term *at(thread_state *here, const summary *s, term *x, term *iteration) {
  return term_replace(here->t, x, s->frame->counter, iteration);
}

static void set_variables(walker *w, summary *s) {
  thread_state *here = w->here;
  for (uint32_t i = 0; i < s->r->count; i++) {
    const recurrence *v = &s->r->variables[i];
    if (!v->placeholder) continue;
    if (v->closed.x) {
      term *x = term_replace(here->t, v->closed.x, s->r->counter, s->frame->counter);
      here->values[v->id] = (value){x, v->closed.exact};
      if (v->id == here->tr->kernel->inst_count + GROUPS_LANDED && x != v->first.x)
        w->next_landed = at(here, s, x, term_plus(here->t, s->frame->counter, 1));
      continue;
    }
    s->unknowns[i] = open_variable(here, v, s->relations[i]);
    if (s->relations[i] == PERMUTED_IN_ROW)
      s->permutations[i] = is_permutation(here, s->unknowns[i]);
    s->scopes[i] = here->tr->lessons->insts[v->id];
    here->values[v->id] = value_of(here, s->unknowns[i], v->bits);
    if (v->bits > 1 && (v->grows || s->unknowns[i]->symbol))
      here->values[v->id].exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
    if (!v->cycle || (v->bits > 1 && !here->values[v->id].exact)) continue;
    term *x = term_choice(here->t, s->r->steady, v->cycle, s->unknowns[i]);
    here->values[v->id].x =
        value_of(here, term_replace(here->t, x, s->r->counter, s->frame->counter), v->bits).x;
  }
}

static term *was_reached(thread_state *here, const summary *s, term *iteration) {
  terms *t = here->t;
  term *before = at(here, s, s->monotone, term_plus(t, iteration, -1));
  return term_or(t, term_at_most(t, iteration, 0), before);
}

static term *unknown_last(thread_state *here, const summary *s, scope within) {
  symbol *last = symbol_new(here->t, 0, s->frame->counter->hi, USES_GUESS);
  last->guess = "the trip count of a loop";
  if (s->frame->is_stepped) last->origin = SMEM_OP_PHI; // each team has its own, as of a variable
  last->place = here->tr->kernel->loops[s->r->loop].place;
  frame *inside = here->frame;
  here->frame = s->frame->parent;
  term *x = apply_in_scope(here, last, within, NULL);
  here->frame = inside;
  return x;
}

// Returns the pass that it lies in.
static smem_id begin_pass(walker *w, smem_id loop, uint32_t first_iteration, frame *f) {
  derivations *derived = w->here->probing ? NULL : w->here->tr->derived;
  smem_id outer = w->pass;
  if (!derived) return outer;
  w->pass = (smem_id)derived->passes.count;
  SMEM_PUSH(w->here->t->arena, derived->passes, (loop_pass){outer, loop, first_iteration, f});
  return outer;
}

static relation first_relation(thread_state *here, const recurrence *v) {
  if (here->probing || !v->placeholder || v->closed.x || v->grows ||
      v->first.x->uses & (USES_OBJECT | USES_WILD))
    return UNRELATED;
  if (may_permute(here, v)) return PERMUTED_IN_ROW;
  return here->follows_rows && is_same_in_row(here->tr, v->first.x) ? SAME_IN_ROW : UNRELATED;
}

// Each holds of the first values, so by induction it always does if the body keeps all.
// Returns whether any had to be withdrawn.
static bool check_relations(thread_state *here, summary *s, const iteration *pass) {
  bool withdrawn = false;
  for (uint32_t i = 0; i < s->r->count && pass->latch; i++) {
    if (s->relations[i] == UNRELATED) continue;
    const recurrence *v = &s->r->variables[i];
    const event back_edge = {.guard = pass->latch->guard, .facts = s->learnt};
    if (s->relations[i] == SAME_IN_ROW
            ? is_same_in_row(here->tr, here->values[v->id].x)
            : stays_permutation(here, s->permutations[i],
                                read_as_placeholder(here, v, here->values[v->id]), &back_edge))
      continue;
    s->relations[i] = UNRELATED;
    withdrawn = true;
  }
  return withdrawn;
}

// Runs the body until it contradicts none of the scopes and relations that were assumed.
static iteration run_summary(walker *w, summary *s) {
  thread_state *here = w->here;
  terms *t = here->t;
  const fact *facts = here->facts;
  scope *loop_scope = &here->tr->lessons->loops[s->r->loop];
  derivations *derived = here->tr->derived;
  const derivations before = derived ? *derived : (derivations){0};
  for (bool again = true;;) {
    here->guard = s->entered;
    learn_scope(here, loop_scope, s->monotone);
    set_variables(w, s);
    s->last = unknown_last(here, s, assumed_scope(here, loop_scope));
    term *reached = was_reached(here, s, s->frame->counter);
    if (!s->is_whole) reached = term_and(t, reached, term_le(t, s->frame->counter, s->last));
    smem_id outer = begin_pass(w, s->r->loop, s->unrolled, s->frame);
    iteration pass = run_iteration(w, s->r->loop, term_and(t, s->entered, reached));
    w->pass = outer;
    here->guard = s->entered;
    s->learnt = here->facts;
    here->facts = facts;
    again = (!s->is_whole || s->frame->is_stepped) && learn_scope(here, loop_scope, pass.continues);
    for (uint32_t i = 0; i < s->r->count && pass.latch; i++) {
      smem_id id = s->r->variables[i].id;
      if (!s->unknowns[i]) continue;
      // An inner loop shares the lessons of the hidden slots, and may have changed them already.
      learn_scope(here, &here->tr->lessons->insts[id], here->values[id].x);
      again |= here->tr->lessons->insts[id] != s->scopes[i];
    }
    if (!again && !check_relations(here, s, &pass)) return pass;
    here->tr->events.count = s->frame->first;
    if (derived) *derived = before;
  }
}

// An unknown starts at its first value, and is otherwise what the iteration before made of it.
static void describe_unknown(thread_state *here, summary *s, const recurrence *v, term *unknown) {
  terms *t = here->t;
  frame *f = s->frame;
  if (!unknown->symbol || v->cycle) return;
  term *first = read_as_placeholder(here, v, v->first),
       *next = read_as_placeholder(here, v, here->values[v->id]);
  term *before = at(here, s, next, term_plus(t, f->counter, -1));
  term *defined = term_choice(t, term_at_most(t, f->counter, 0), term_eq(t, unknown, first),
                              term_eq(t, unknown, before));
  f->invariant = term_and(t, f->invariant, defined);
  if (v->limits) {
    const binding here_and_now[] = {{v->placeholder, unknown}, {s->r->counter, f->counter}};
    term *limits = term_substitute(t, v->limits, here_and_now, 2);
    f->invariant = term_and(t, f->invariant, limits);
  }
  if (!v->grows) return;
  f->invariant = term_and(t, f->invariant, term_le(t, first, unknown));
  if (unknown->symbol->per_thread) return;
  term *shares_it = is_uniform(unknown) ? t->truth : same_warp(here->tr);
  f->growth = term_and(t, f->growth,
                       term_if(t, shares_it, term_le(t, next, at(here, s, unknown, f->other))));
}

// A variable may come out of an inner loop, and what is known of that is among the facts of the
// iteration before, which ran to its end.
static void recall_iteration_before(thread_state *here, summary *s, const recurrence *v) {
  terms *t = here->t;
  frame *f = s->frame;
  for (const fact *known = s->learnt; known != here->facts; known = known->previous) {
    if (!(known->holds->symbols & here->values[v->id].x->symbols & ~f->counter->symbols) ||
        !(known->holds->uses & USES_GUESS))
      continue;
    term *held = term_if(t, residual(t, known->guard, f->completed), known->holds);
    f->invariant = term_and(t, f->invariant,
                            term_or(t, term_at_most(t, f->counter, 0),
                                    at(here, s, held, term_plus(t, f->counter, -1))));
  }
}

// A step that is a signed product did not overflow if it was ever taken, as no signed arithmetic
// does. That bounds the grid of a loop that strides by it.
static void bound_step(thread_state *here, frame *f, const recurrence *v) {
  terms *t = here->t;
  const smem_kernel *kernel = here->tr->kernel;
  const smem_inst *phi = &kernel->insts[v->id];
  for (uint32_t i = 0; v->id < kernel->inst_count && i < phi->operand_count; i++) {
    const smem_inst *next = &kernel->insts[phi->operands[i]];
    if (next->op != SMEM_OP_ADD || next->operands[0] != v->id) continue;
    const smem_inst *step = &kernel->insts[next->operands[1]];
    const value product = here->values[next->operands[1]];
    if (step->op != SMEM_OP_MUL || !(step->flags & SMEM_NO_SIGNED_WRAP) || !product.x ||
        product.exact != IS_SIGNED || product.x->uses & ~(unsigned)USES_PRODUCT)
      continue;
    const wide limit = wide_power(step->bits - 1);
    term *fits = term_between(t, product.x, -limit, limit - 1);
    f->invariant = term_and(t, f->invariant, term_or(t, term_at_most(t, f->counter, 0), fits));
  }
}

static void describe_steps(thread_state *here, summary *s, const iteration *pass) {
  frame *f = s->frame;
  f->entered = s->entered;
  f->continues = pass->continues;
  f->completed = pass->latch ? pass->latch->guard : here->t->falsity;
  for (uint32_t i = 0; i < s->r->count; i++) {
    const recurrence *v = &s->r->variables[i];
    if (!s->unknowns[i]) continue;
    term *own = term_find(here->t, s->unknowns[i], is_guessed_anew, f->counter);
    term *first = read_as_placeholder(here, v, v->first), *next = first;
    if (pass->latch) next = read_as_placeholder(here, v, here->values[v->id]);
    if (own != s->unknowns[i]) { // it is the distance from a first address
      first = term_constant(here->t, 0);
      next = pass->latch ? term_sub(here->t, here->values[v->id].x, v->first.x) : first;
      next =
          as_signed(here, (value){term_congruent(here->t, next, wide_power(v->bits)), 0}, v->bits);
    }
    if (own) SMEM_PUSH(here->t->arena, f->variables, (carried){own->symbol, first, next});
  }
}

static void describe_iterations(thread_state *here, summary *s, const iteration *pass) {
  terms *t = here->t;
  frame *f = s->frame;
  f->completed = pass->latch ? pass->latch->guard : t->falsity;
  for (uint32_t i = 0; i < s->r->count && pass->latch; i++) {
    bound_step(here, f, &s->r->variables[i]);
    if (!s->unknowns[i]) continue;
    // The invariant would make all threads agree on what the next value depends on.
    SMEM_ASSERT(t->arena, here->probing || s->scopes[i] != SCOPE_BLOCK ||
                              is_uniform(here->values[s->r->variables[i].id].x));
    describe_unknown(here, s, &s->r->variables[i], s->unknowns[i]);
    if (s->relations[i] == PERMUTED_IN_ROW)
      f->invariant = term_and(t, f->invariant, s->permutations[i]);
    if (f->synchronises && !here->probing) recall_iteration_before(here, s, &s->r->variables[i]);
  }
  if (s->is_whole) return;
  term *went_on = at(here, s, pass->continues, term_plus(t, f->counter, -1));
  f->invariant = term_and(t, f->invariant, term_or(t, term_at_most(t, f->counter, 0), went_on));
  f->invariant =
      term_and(t, f->invariant, term_eq(t, term_lt(t, f->counter, s->last), pass->continues));
}

// Whatever comes after the loop may assume that it ended.
static void leave_loop(walker *w, summary *s, const iteration *pass, path *entry) {
  thread_state *here = w->here;
  terms *t = here->t;
  term *closed = s->is_whole && !s->frame->is_stepped
                     ? first_failure(here, s->monotone, s->frame->counter)
                     : NULL;
  if (closed && closed->hi <= s->frame->counter->hi) s->last = closed;
  s->frame->last = s->last;
  if (pass->exits && here->tr->slice->loops[s->r->loop].has_results && !s->frame->is_stepped) {
    if (s->last != closed) remember(here, was_reached(here, s, s->last));
    remember(here, at(here, s, s->frame->invariant, s->last));
    if (s->last != closed) remember(here, term_not(t, at(here, s, pass->continues, s->last)));
  }
  for (const incoming *exit = pass->exits; exit && entry; exit = exit->next) {
    for (uint32_t slot = 0; slot < slot_count(here, exit->target); slot++)
      if (exit->values[slot].x) exit->values[slot].x = at(here, s, exit->values[slot].x, s->last);
    path *halves[2] = {entry, NULL};
    if (exit->next)
      split_path(here, entry, at(here, s, relative_to(here, exit->path, NULL), s->last), halves);
    deliver(w, halves[0], exit->target, exit->values);
    entry = halves[1];
  }
}

static void summarise(walker *w, const recurrences *r, path *entry, uint32_t unrolled) {
  thread_state *here = w->here;
  summary s = {.r = r,
               .unrolled = unrolled,
               .entered = entry->guard,
               .unknowns = SMEM_NEW(here->t->arena, term *, r->count),
               .scopes = SMEM_NEW(here->t->arena, scope, r->count),
               .relations = SMEM_NEW(here->t->arena, relation, r->count),
               .permutations = SMEM_NEW(here->t->arena, term *, r->count)};
  const bool followed_rows = here->follows_rows;
  for (uint32_t i = 0; i < r->count; i++) here->follows_rows |= may_permute(here, &r->variables[i]);
  for (uint32_t i = 0; i < r->count; i++) s.relations[i] = first_relation(here, &r->variables[i]);
  const bool is_stepped = is_run_in_steps(here, r->loop);
  s.is_whole = true;
  term *monotone = is_stepped ? here->t->truth : monotone_condition(here, r, &s.is_whole);
  wide limit = wide_min(r->last_iteration, iteration_limit(here, monotone, r->counter));
  s.frame = enter_loop_frame(here, r->loop, wide_max(limit, 1));
  s.frame->is_stepped = is_stepped;
  s.monotone = term_replace(here->t, monotone, r->counter, s.frame->counter);
  term *outer_landed = w->next_landed;
  iteration pass = run_summary(w, &s);
  w->next_landed = outer_landed;
  here->follows_rows = followed_rows;
  (is_stepped ? describe_steps : describe_iterations)(here, &s, &pass);
  leave_frame(here);
  if (!is_stepped) collapse_polling(here, s.frame, pass.exits, s.entered);
  leave_loop(w, &s, &pass, entry);
}

// Probing forgets the local tables that the loop writes, which unrolling does not need to.
static recurrences probe_keeping_tables(walker *w, smem_id loop) {
  if (!w->here->tr->slice->loops[loop].wants_constants) return probe_loop(w, loop);
  local_tables *tables = set_tables_aside(executor_memory(w->instructions));
  recurrences r = probe_loop(w, loop);
  put_tables_back(executor_memory(w->instructions), tables);
  return r;
}

// What does not change keeps its own. An offset from an address may go either way.
static void forget_closed_forms(recurrences *r) {
  r->last_iteration = MAX_ITERATIONS;
  for (recurrence *v = r->variables; v < r->variables + r->count; v++) {
    if (v->closed.x && v->next.x != v->placeholder) v->closed = (value){0};
    v->cycle = NULL;
    v->grows = false;
  }
}

void run_loop(walker *w, smem_id loop, path *entry) {
  thread_state *here = w->here;
  const smem_loop *l = &here->tr->kernel->loops[loop];
  const sliced_loop *f = &here->tr->slice->loops[loop];
  here->may_lack_threads = true;
  if (!f->live || (here->probing && !f->has_results)) {
    step_over(w, loop, entry);
    return;
  }
  recurrences r = probe_keeping_tables(w, loop);
  unsigned unrolled = leaves_to_pipeline(here, loop) ? 0 : iterations_to_unroll(here, &r);
  for (unsigned i = 0; i < unrolled; i++) {
    smem_id outer = begin_pass(w, loop, i, NULL);
    run_blocks(w, entry, l->header, l->end);
    w->pass = outer;
    entry = join(w, l->header);
    if (!entry) return;
  }
  if (unrolled) r = probe_loop(w, loop);
  if (is_run_in_steps(here, loop))
    forget_closed_forms(&r);
  else if (!here->probing) {
    bound_open_variables(here, &r);
    limit_picked_values(here, &r);
  }
  summarise(w, &r, entry, unrolled);
}
