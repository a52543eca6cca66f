// Makes the trace, again if an optimistic assumption fails, and proves each property of it. All
// terms live in an arena of the attempt's own, and running out of budget jumps back here.
#include "proof/prover.h"
#include "proof/silence.h"

enum { MAX_LEADS = 2, MAX_SUSPECTS = 24, MAX_SILENCED_SUSPECTS = 4000 };
#define ATTEMPT_BYTES ((size_t)512 << 20)

bool refuted(prover *p) {
  p->example.count = 0;
  // Once the proof has failed, Z3 could only add leads.
  bool has_failed = p->outcome->unsilenced >= MAX_LEADS && p->method->effort == EFFORT_FULL;
  return inquiry_refuted(&p->in, has_failed ? EFFORT_NORMAL : p->method->effort, &p->example);
}

bool may_stop(const prover *p) {
  return p->outcome->unsilenced >= (p->method->exhaustive ? MAX_SUSPECTS : 1);
}

static bool is_guess(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->guess;
}

static bool is_argument(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->origin == SMEM_OP_PARAM && !term_is_constant(x);
}

static bool is_of_grid(term *x, void *unused) {
  (void)unused;
  return x->symbol && !x->count &&
         (x->symbol->origin == SMEM_OP_BLOCK_IDX || x->symbol->origin == SMEM_OP_GRID_DIM);
}

static const symbol *symbol_behind(prover *p, const event *const events[2],
                                   bool (*matches)(term *, void *)) {
  for (int part = 0; part < 6; part++) {
    const event *e = events[part % 2];
    term *x = !e ? NULL : part < 2 ? e->offset : part < 4 ? e->guard : e->offset ? NULL : e->value;
    term *found = x ? term_find(p->t, x, matches, NULL) : NULL;
    if (found) return found->symbol;
  }
  return NULL;
}

static wide value_in(const model *example, const term *x) {
  for (size_t i = 0; i < example->count; i++)
    if (example->items[i].unknown == x) return example->items[i].value;
  return x->lo;
}

static smem_id rank_in(const prover *p, term *const thread[3]) {
  wide rank = 0;
  for (int axis = 2; axis >= 0; axis--)
    rank = rank * value_in(&p->example, p->tr->block[axis]) + value_in(&p->example, thread[axis]);
  return (smem_id)rank;
}

static void take_lead(prover *p, smem_hints *lead) {
  for (size_t i = 0; i < p->example.count; i++) {
    const term *x = p->example.items[i].unknown;
    smem_hint hint = {x->symbol->origin, x->symbol->index, SMEM_NONE,
                      (uint64_t)p->example.items[i].value};
    if (x->uses & (USES_THREAD | USES_OTHER_THREAD))
      hint.thread = rank_in(p, x->uses & USES_THREAD ? p->tr->thread : p->tr->other);
    bool is_input = hint.op == SMEM_OP_PARAM || hint.op == SMEM_OP_INPUT ||
                    hint.op == SMEM_OP_LOAD || hint.op == SMEM_OP_BLOCK_DIM ||
                    hint.op == SMEM_OP_BLOCK_IDX || hint.op == SMEM_OP_GRID_DIM;
    if (is_input) SMEM_PUSH(p->task->arena, *lead, hint);
  }
}

static const char *noun_for(const event *e) {
  if (e->kind == EVENT_UNMODELLED) return e->what;
  if (e->kind == EVENT_CLAIM) return "claim";
  if (e->kind == EVENT_BARRIER || e->kind == EVENT_WARP_BARRIER || is_signal(e)) return "barrier";
  if (e->kind == EVENT_RELEASE) return "release";
  if (e->kind != EVENT_ACCESS) return "value";
  if (e->group) return "asynchronous copy";
  return e->atomic ? "atomic access" : e->writes ? "write" : "read";
}

suspect describe_suspect(prover *p, smem_tag tag, const event *e, const event *other) {
  const smem_kernel *kernel = p->tr->kernel;
  const event *events[] = {e, other};
  const symbol *guess = symbol_behind(p, events, is_guess);
  const symbol *argument = symbol_behind(p, events, is_argument);
  suspect s = {.tag = tag,
               .object = e->offset ? e->object : SMEM_NONE,
               .inst = e->inst,
               .other = other ? other->inst : SMEM_NONE,
               .place = kernel->insts[e->inst].place,
               .other_place = other ? kernel->insts[other->inst].place : NULL,
               .what = noun_for(e),
               .other_what = other ? noun_for(other) : NULL,
               .guess = guess ? guess->guess : NULL,
               .guess_place = guess ? guess->place : NULL,
               .argument = argument ? kernel->params[argument->index].name : NULL};
  p->outcome->rests_on_grid |= symbol_behind(p, events, is_of_grid) != NULL;
  take_lead(p, &s.lead);
  return s;
}

void add_suspect(prover *p, suspect s) {
  outcome *o = p->outcome;
  s.silenced = suspect_is_silenced(p->task->options, &s);
  for (size_t i = 0; i < o->suspects.count; i++) {
    const suspect *old = &o->suspects.items[i];
    if (old->tag == s.tag && old->place == s.place && old->other_place == s.other_place &&
        old->silenced == s.silenced)
      return;
  }
  if (o->suspects.count == MAX_SILENCED_SUSPECTS) terms_give_up(p->t);
  o->unsilenced += !s.silenced;
  SMEM_PUSH(p->task->arena, o->suspects, s);
}

static void report_unmodelled(prover *p) {
  for (size_t i = 0; i < p->tr->events.count && !may_stop(p); i++) {
    const event *e = &p->tr->events.items[i];
    if (e->kind != EVENT_UNMODELLED) continue;
    inquiry_start(&p->in, p->tr);
    inquiry_happens(&p->in, e, NULL);
    if (!inquiry_refuted(&p->in, EFFORT_NORMAL, NULL))
      add_suspect(p, describe_suspect(p, SMEM_TAG_UNPROVEN, e, NULL));
  }
}

static void forbid_direct_writes(prover *p) {
  const smem_kernel *kernel = p->tr->kernel;
  smem_id reported = SMEM_NONE;
  for (size_t i = 0; i < p->tr->events.count; i++) {
    const event *e = &p->tr->events.items[i];
    const smem_inst *inst = &kernel->insts[e->inst];
    if (e->kind != EVENT_ACCESS || !e->offset || !e->writes || e->atomic || e->inst == reported ||
        !kernel->objects[e->object].annotated ||
        p->tr->flow->addresses->of[inst->operands[0]].owned)
      continue;
    reported = e->inst;
    smem_add_finding(
        p->task->arena, &p->outcome->findings, SMEM_TAG_DEREF_MUT, inst->place, e->object,
        smem_format(p->task->arena,
                    "this write to '%s' is not through a chunk, which 'strict' forbids",
                    kernel->objects[e->object].name));
  }
}

// Only the certain case is reported, since the accesses through a claim are checked in any case.
static void forbid_growing_claims(prover *p) {
  const smem_kernel *kernel = p->tr->kernel;
  for (const event *e = p->tr->events.items; e < p->tr->events.items + p->tr->events.count; e++)
    if (e->kind == EVENT_CLAIM && e->on_claim && !(e->guard->uses & USES_GUESS) &&
        always_holds(&p->in, p->tr, e, term_not(p->t, e->on_claim)) &&
        !always_holds(&p->in, p->tr, e, p->t->falsity))
      smem_add_finding(
          p->task->arena, &p->outcome->findings, SMEM_TAG_SCOPE, kernel->insts[e->inst].place,
          e->object,
          smem_format(p->task->arena,
                      "this chunk of '%s' reaches outside the chunk that it is taken from",
                      kernel->objects[e->object].name));
}

static void note_shape(prover *p) {
  for (int axis = 0; axis < 3; axis++) {
    p->outcome->lo[axis] = (unsigned)p->tr->block[axis]->lo;
    p->outcome->hi[axis] = (unsigned)p->tr->block[axis]->hi;
  }
  p->outcome->infeasible = p->tr->infeasible;
}

// A condition on the block may contradict the kernel's assertions, and would then prove anything.
static bool facts_contradict(prover *p) {
  const trace *tr = p->tr;
  inquiry_start(&p->in, p->tr);
  const fact *f = tr->events.count ? tr->events.items[tr->events.count - 1].facts : NULL;
  for (; f; f = f->previous)
    if (f->guard == p->t->truth && !(f->holds->uses & (USES_COUNTER | USES_GUESS)))
      inquiry_given(&p->in, f->holds);
  return inquiry_refuted(&p->in, EFFORT_QUICK, NULL);
}

// Returns whether the trace stands.
static bool make_trace(prover *p, const scenario *s) {
  trace *tr = p->tr;
  tr->facts = NULL;
  tr->events.count = 0;
  trace_start(tr, s);
  note_shape(p);
  if (p->method->extent == READ_LAUNCH_ONLY) return true;
  if (p->task->enforces) p->outcome->entry = entry_condition(p->task->arena, tr);
  trace_kernel(tr);
  tr->infeasible |= facts_contradict(p);
  note_shape(p);
  index_barriers(p);
  unwrap_offsets(p);
  p->warp_barriers = WARP_BARRIERS_UNTESTED;
  if (tr->flow->trusts_collectives && !tr->lessons->collectives_diverge &&
      !lanes_meet(p, EVENT_COLLECTIVE)) {
    tr->lessons->collectives_diverge = true;
    return false;
  }
  return !distrust_contested_loads(p);
}

static void prove(prover *p, const scenario *s) {
  const smem_kernel *kernel = p->task->kernel;
  lessons learnt = {.insts = SMEM_NEW(p->t->arena, scope, kernel->inst_count + 2),
                    .loops = SMEM_NEW(p->t->arena, scope, kernel->loop_count)};
  p->tr->lessons = &learnt;
  while (!make_trace(p, s)) continue;
  if (p->method->extent == READ_LAUNCH_ONLY) return;
  p->outcome->widest = widest_block_in_bounds(p->tr);
  if (p->method->extent == PROVE_ALL) {
    find_tickets(p);
    find_ranks(p);
    report_unmodelled(p);
    prove_convergence(p);
    if (!may_stop(p)) prove_split_barriers(p);
    prove_no_races(p);
    prove_lifetimes(p);
    if (p->task->enforces) forbid_growing_claims(p);
    if (p->task->enforces && p->task->options->strict) forbid_direct_writes(p);
  }
  if (p->task->enforces && (p->outcome->unsilenced == 0 || p->method->exhaustive)) plan_checks(p);
}

static bool prove_guarded(prover *p, const scenario *s, smem_arena *scratch, jmp_buf *escape,
                          int64_t work) {
  if (setjmp(*escape)) return false;
  terms_init(p->t, scratch, escape, work);
  if (p->task->options->self_check) terms_start_checking(p->t, p->task->kernel->inst_count);
  prove(p, s);
  return true;
}

void attempt(const task *task, const scenario *s, const method *method, outcome *result) {
  *result = (outcome){.gave_up = true};
  smem_arena *scratch = smem_arena_new();
  if (!scratch) return;
  jmp_buf escape;
  jmp_buf *outer = smem_arena_guard(task->arena, &escape, RESULT_BYTES);
  smem_arena_guard(scratch, &escape, ATTEMPT_BYTES);
  terms t = {0};
  solver tiers = {.t = &t, .rechecks = task->options->self_check};
  trace tr = {.t = &t,
              .solver = &tiers,
              .kernel = task->kernel,
              .flow = task->flow,
              .checked = task->checked,
              .exact_facts = task->enforces};
  prover p = {.task = task, .method = method, .outcome = result, .tr = &tr, .t = &t};
  int64_t work = method->work < *task->work ? method->work : *task->work;
  result->gave_up = !prove_guarded(&p, s, scratch, &escape, work);
  *task->work -= work - t.work;
  solver_close(&tiers);
  terms_close(&t);
  smem_arena_guard(task->arena, outer, RESULT_BYTES);
  smem_arena_free_passing_failure(scratch, task->arena);
}
