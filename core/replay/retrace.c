#include "replay/retrace.h"

#include "base/finding.h"
#include "ir/evaluate.h"

#include <stdlib.h>

enum { NEWEST_FACTS = 6 };

// The kernel's body, or an iteration of one of the loops that the thread is in.
typedef struct {
  smem_id loop, pass;
  bool is_traced; // else the trace steps over the loop
  uint32_t iteration;
  uint32_t visit; // tells this from every other iteration
} level;

typedef struct {
  uint64_t key;
  const derivation *step;
  uint32_t visit; // the latest that entered it, if it is a block
} indexed_step;

struct retracer {
  const trace *tr;
  smem_arena *arena;
  valuation *values;
  indexed_step *steps;      // by their keys
  bool *is_reported;        // for each block: a run tells whenever it is entered
  const log_entry **latest; // for each instruction, in this thread
  level *levels;
  uint32_t depth, visits;

  const smem_run_start *start;
  unsigned rank;
  bool judges;
  const fact *judged_facts;
  wide committed, landed, issued; // groups of copies
};

// In each pass the blocks come first.
static uint64_t key_for(smem_id pass, bool is_inst, smem_id id) {
  return (uint64_t)(pass + 1) << 33 | (uint64_t)is_inst << 32 | id;
}

static int by_key(const void *a, const void *b) {
  const indexed_step *x = a, *y = b;
  return (x->key > y->key) - (x->key < y->key);
}

retracer *retracer_new(const trace *tr, valuation *values, const bool *wanted) {
  smem_arena *arena = tr->t->arena;
  const smem_kernel *kernel = tr->kernel;
  const size_t count = tr->derived->steps.count;
  retracer *r = SMEM_NEW(arena, retracer, 1);
  *r = (retracer){.tr = tr,
                  .arena = arena,
                  .values = values,
                  .steps = SMEM_NEW(arena, indexed_step, count + 1),
                  .is_reported = SMEM_NEW(arena, bool, kernel->block_count),
                  .latest = SMEM_NEW(arena, const log_entry *, kernel->inst_count),
                  .levels = SMEM_NEW(arena, level, kernel->loop_count + 1)};
  for (size_t i = 0; i < count; i++) {
    const derivation *d = &tr->derived->steps.items[i];
    r->steps[i] = (indexed_step){
        key_for(d->pass, d->inst != SMEM_NONE, d->inst == SMEM_NONE ? d->block : d->inst), d, 0};
  }
  qsort(r->steps, count, sizeof *r->steps, by_key);
  r->steps[count].key = UINT64_MAX;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    r->is_reported[tr->slice->insts[id].block] |= wanted[id];
  return r;
}

static indexed_step *first_step_from(const retracer *r, uint64_t key) {
  size_t lo = 0, hi = r->tr->derived->steps.count;
  while (lo < hi) {
    size_t middle = (lo + hi) / 2;
    if (r->steps[middle].key < key)
      lo = middle + 1;
    else
      hi = middle;
  }
  return &r->steps[lo];
}

static indexed_step *step_at(const retracer *r, uint64_t key) {
  indexed_step *found = first_step_from(r, key);
  return found->key == key ? found : NULL;
}

// `id` is an instruction, or one near the block or the loop in question.
static void expect(const retracer *r, bool holds, const char *what, smem_id id) {
  if (holds) return;
  const smem_kernel *kernel = r->tr->kernel;
  smem_id near = id;
  while (near < kernel->inst_count && !kernel->insts[near].place) near++;
  const smem_place *place =
      near < kernel->inst_count ? smem_user_place(kernel->insts[near].place) : kernel->place;
  smem_fail(
      r->arena,
      smem_format(
          r->arena,
          "a run contradicts %s of %%%u, near line %u, in thread %u of (%u,%u,%u) and iteration %u",
          what, id, place ? place->line : 0, r->rank, r->start->block[0], r->start->block[1],
          r->start->block[2], r->levels[r->depth].iteration));
}

static void expect_true(const retracer *r, const term *formula, const char *what, smem_id id) {
  if (r->judges) expect(r, !reads_as(r->values, formula, 0), what, id);
}

static void expect_false(const retracer *r, const term *formula, const char *what, smem_id id) {
  if (r->judges) expect(r, !reads_as(r->values, formula, 1), what, id);
}

static smem_id pass_of_iteration(const retracer *r, smem_id outer, smem_id loop,
                                 uint32_t iteration) {
  const derivations *derived = r->tr->derived;
  for (smem_id id = outer + 1; id < derived->passes.count; id++) {
    const loop_pass *pass = &derived->passes.items[id];
    if (pass->outer == outer && pass->loop == loop &&
        (pass->frame ? pass->iteration <= iteration : pass->iteration == iteration))
      return id;
  }
  return SMEM_NONE;
}

static const frame *frame_of(const retracer *r, const level *in) {
  return in->pass == SMEM_NONE ? NULL : r->tr->derived->passes.items[in->pass].frame;
}

static wide counter_of(const retracer *r, const level *in) {
  return in->iteration - r->tr->derived->passes.items[in->pass].iteration;
}

static smem_id header_of(const retracer *r, smem_id loop) {
  return r->tr->kernel->blocks[r->tr->kernel->loops[loop].header].first;
}

// A guard is exact, so it is false wherever the thread did not go.
static void judge_blocks_not_entered(const retracer *r, const level *in) {
  if (!r->judges || !in->is_traced) return;
  const uint64_t end = key_for(in->pass, true, 0);
  for (const indexed_step *s = first_step_from(r, key_for(in->pass, false, 0)); s->key < end; s++)
    if (s->visit != in->visit && r->is_reported[s->step->block])
      expect_false(r, s->step->guard, "the guard, which is true where the thread did not go,",
                   r->tr->kernel->blocks[s->step->block].first);
}

static void begin_iteration(retracer *r, level *in) {
  in->visit = ++r->visits;
  if (!in->is_traced) return;
  smem_id at = header_of(r, in->loop);
  in->pass = pass_of_iteration(r, in[-1].pass, in->loop, in->iteration);
  expect(r, in->pass != SMEM_NONE, "the end of the loop", at);
  const frame *f = frame_of(r, in);
  if (!f) return;
  expect(r, set_variable(r->values, f->counter, counter_of(r, in)), "the trip limit", at);
  expect_true(r, f->invariant, "the invariant", at);
}

static void repeat_loop(retracer *r, level *in) {
  judge_blocks_not_entered(r, in);
  const frame *f = frame_of(r, in);
  if (f) expect_true(r, f->completed, "the guard of the back edge", header_of(r, in->loop));
  if (f && r->judges && set_variable(r->values, f->other, counter_of(r, in) + 1))
    expect_true(r, f->growth, "the growth", header_of(r, in->loop));
  in->iteration++;
  begin_iteration(r, in);
}

static void leave_loop(retracer *r) {
  const level *in = &r->levels[r->depth];
  smem_id at = header_of(r, in->loop);
  judge_blocks_not_entered(r, in);
  const frame *f = frame_of(r, in);
  if (f) {
    bool fits = solve_for_unknown(r->values, f->last, counter_of(r, in), 64);
    reading last = read_term(r->values, f->last);
    expect(r, fits && (!last.known || last.value == counter_of(r, in)),
           "the trip count, or its uniformity,", at);
    expect_false(r, f->completed, "the guard of the back edge", at);
  }
  level next = {.loop = in->loop, .iteration = in->iteration + 1};
  next.pass = in->is_traced && r->judges
                  ? pass_of_iteration(r, in[-1].pass, in->loop, next.iteration)
                  : SMEM_NONE;
  const indexed_step *header =
      next.pass == SMEM_NONE
          ? NULL
          : step_at(r, key_for(next.pass, false, r->tr->kernel->loops[in->loop].header));
  f = frame_of(r, &next);
  if (header && (!f || set_variable(r->values, f->counter, counter_of(r, &next))))
    expect_false(r, header->step->guard, "the guard after the last iteration", at);
  r->depth--;
}

static void judge_facts(retracer *r, const derivation *d, smem_id at) {
  const fact *f = d->facts;
  for (int taken = 0; r->judges && f && f != r->judged_facts && taken < NEWEST_FACTS;
       f = f->previous, taken++)
    if (reads_as(r->values, f->guard, 1)) expect_true(r, f->holds, "a fact", at);
  r->judged_facts = d->facts;
}

static void enter(retracer *r, smem_id block) {
  const smem_kernel *kernel = r->tr->kernel;
  const smem_block *b = &kernel->blocks[block];
  while (r->depth && !loop_contains(&kernel->loops[r->levels[r->depth].loop], block)) leave_loop(r);
  level *in = &r->levels[r->depth];
  if (b->loop != SMEM_NONE && kernel->loops[b->loop].header == block) {
    if (in->loop == b->loop) {
      repeat_loop(r, in);
    } else {
      in = &r->levels[++r->depth];
      *in = (level){
          .loop = b->loop, .pass = SMEM_NONE, .is_traced = r->tr->slice->loops[b->loop].live};
      begin_iteration(r, in);
    }
  }
  if (!in->is_traced || in->loop != b->loop) return;
  indexed_step *s = step_at(r, key_for(in->pass, false, block));
  expect(r, s != NULL, "the absence from the trace", b->first);
  s->visit = in->visit;
  expect_true(r, s->step->guard, "the guard", b->first);
  judge_facts(r, s->step, b->first);
}

static void judge_value(const retracer *r, const derivation *d, uint64_t bits) {
  const unsigned width = r->tr->kernel->insts[d->inst].bits;
  expect(r, solve_for_unknown(r->values, d->value.x, bits, width), "the range", d->inst);
  reading found = read_term(r->values, d->value.x);
  if (!found.known) return;
  expect(r, smem_low_bits((uint64_t)found.value, width) == bits, "the value, or its uniformity,",
         d->inst);
  if (d->value.exact & IS_SIGNED)
    expect(r, found.value == smem_signed_value(bits, width), "the signed reading", d->inst);
  if (d->value.exact & IS_UNSIGNED) expect(r, found.value == bits, "the unsigned reading", d->inst);
}

static bool may_be(const retracer *r, const term *x, wide value) {
  reading found = read_term(r->values, x);
  return !found.known || found.value == value;
}

// Some event has to stand for a shared access, and each one that happens has to be at its bytes.
static void judge_address(const retracer *r, const derivation *d, unsigned operand) {
  const smem_kernel *kernel = r->tr->kernel;
  const smem_inst *inst = &kernel->insts[d->inst];
  const log_entry *given = r->latest[inst->operands[operand]];
  bool has_length = inst->op == SMEM_OP_COPY || inst->op == SMEM_OP_FILL;
  const log_entry *length = has_length ? r->latest[inst->operands[2]] : NULL;
  if (!given || given->is_guess || (has_length && (!length || length->is_guess || !length->bits)))
    return;
  bool is_generic =
      inst->op != SMEM_OP_ASYNC_COPY && (operand || !(inst->flags & SMEM_SHARED_SPACE));
  uint64_t address = given->bits - (is_generic ? SMEM_SHARED_WINDOW : 0);
  bool is_shared = address <= UINT32_MAX, is_covered = false;
  for (const event *e = r->tr->events.items + d->first_event;
       e < r->tr->events.items + d->end_event; e++) {
    is_covered |= e->kind == EVENT_UNMODELLED && !reads_as(r->values, e->guard, 0);
    if (e->kind != EVENT_ACCESS || e->operand != operand || !e->offset) continue;
    if (e->by_any_lane && e->frame && e->frame->end - e->frame->first == 1 && !e->frame->completed)
      set_variable(r->values, e->frame->counter, 0);
    wide start = (wide)r->start->objects[e->region] - kernel->objects[e->region].shift;
    bool matches = is_shared && may_be(r, e->offset, address - start);
    if (!matches) expect_false(r, e->guard, "the offset", d->inst);
    is_covered |= matches && !reads_as(r->values, e->guard, 0);
    if (e->group) expect(r, may_be(r, e->group, r->committed), "the group of the copy", d->inst);
  }
  expect(r, is_covered || !is_shared, "the object", d->inst);
}

static void judge_effect(retracer *r, const derivation *d) {
  const smem_inst *inst = &r->tr->kernel->insts[d->inst];
  const log_entry *when = inst->when == SMEM_NONE ? NULL : r->latest[inst->when];
  if (inst->when != SMEM_NONE && (!when || when->is_guess || !when->bits)) return;
  expect(r, !r->tr->slice->insts[d->inst].is_drained || r->issued <= r->landed,
         "the absence of copies in flight", d->inst);
  if (inst->op == SMEM_OP_ASYNC_COPY) r->issued = r->committed + 1;
  if (inst->op == SMEM_OP_ASYNC_COMMIT) r->committed++;
  if (inst->op == SMEM_OP_ASYNC_WAIT)
    r->landed = wide_max(r->landed, r->committed - (wide)inst->imm);
  for (unsigned operand = 0; operand < smem_op_addresses(inst->op); operand++)
    judge_address(r, d, operand);
  for (const event *e = r->tr->events.items + d->first_event;
       e < r->tr->events.items + d->end_event; e++) {
    reading landed = read_term(r->values, e->landed);
    expect(r, !landed.known || landed.value <= r->landed, "the copies that have landed", d->inst);
    const log_entry *mask = e->mask ? r->latest[inst->operands[0]] : NULL;
    if (mask && !mask->is_guess) expect(r, may_be(r, e->mask, mask->bits), "the mask", d->inst);
  }
}

static void execute_logged(retracer *r, const log_entry *entry) {
  const level *in = &r->levels[r->depth];
  const indexed_step *s = in->is_traced ? step_at(r, key_for(in->pass, true, entry->id)) : NULL;
  expect(r, s != NULL, "the absence from the trace", entry->id);
  if (s->step->value.x && !entry->is_guess) judge_value(r, s->step, entry->bits);
  if (r->judges && smem_op_has_effect(r->tr->kernel->insts[entry->id].op)) judge_effect(r, s->step);
  r->latest[entry->id] = entry;
}

void retrace(retracer *r, const smem_run_start *start, const thread_log *thread,
             retrace_goal goal) {
  const trace *tr = r->tr;
  r->start = start;
  r->rank = thread->rank;
  r->judges = goal == JUDGE;
  r->judged_facts = NULL;
  r->committed = r->landed = r->issued = 0;
  r->depth = 0;
  r->levels[0] =
      (level){.loop = SMEM_NONE, .pass = SMEM_NONE, .is_traced = true, .visit = ++r->visits};
  for (unsigned axis = 0, rest = thread->rank; axis < 3; rest /= start->block[axis++])
    expect(r,
           set_variable(r->values, tr->thread[axis], rest % start->block[axis]) &&
               set_variable(r->values, tr->other[axis], rest % start->block[axis]),
           "the range of the thread", 0);
  for (const log_entry *entry = thread->entries.items;
       entry < thread->entries.items + thread->entries.count; entry++) {
    if (entry->kind == LOG_ENTERS && tr->slice->doomed[entry->id]) return;
    if (entry->kind == LOG_ENTERS) enter(r, entry->id);
    if (entry->kind == LOG_EXECUTES) execute_logged(r, entry);
    if (entry->kind == LOG_RETURNS && r->depth == 0) judge_blocks_not_entered(r, r->levels);
  }
}
