// The trace against running the kernel. Unfolded for one thread and its arguments, the trace must
// allow all that the thread does, in order, and be certain of nothing else. A wrong guard, offset,
// closed form or trip limit breaks one of the two.
#include "check/check.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "kernels.h"
#include "outcome.h"
#include "trace/trace.h"

enum { KERNELS = 1000, RUNS = 10, MAX_UNFOLDED = 4000 };

// A term that rests on a guess has no value.
typedef struct {
  bool is_known;
  wide value;
} maybe;

typedef struct {
  maybe result;
  uint32_t stamp;
  bool is_given;
} memo;

typedef struct {
  const trace *tr;
  const thread_run *run;
  memo *memos;    // by term
  uint32_t stamp; // changes with the values of the variables
  unsigned unfolded;
  unsigned allowed, confirmed; // how far each comparison has got in the run
  bool is_exact;
} unfolding;

static uint64_t seed;
static smem_kernel kernel;
static unsigned compared_runs, exact_runs, exact_long_runs;

static void give(unfolding *u, const term *variable, wide value) {
  u->memos[variable->id] = (memo){.result = {true, value}, .is_given = true};
  u->stamp++;
}

static maybe evaluated(unfolding *u, const term *x);

static maybe computed(unfolding *u, const term *x) {
  if (x->kind == TERM_SYMBOL) return (maybe){term_is_constant(x), x->lo};
  if (x->kind == TERM_CHOICE) {
    maybe condition = evaluated(u, x->args[0]);
    return condition.is_known ? evaluated(u, x->args[condition.value ? 1 : 2]) : condition;
  }
  wide operands[x->count + 1];
  bool is_known = true;
  for (uint32_t i = 0; i < x->count; i++) {
    maybe part = evaluated(u, x->args[i]);
    if (part.is_known && x->kind == (part.value ? TERM_ANY : TERM_ALL)) return part;
    is_known &= part.is_known;
    operands[i] = part.value;
  }
  return (maybe){is_known, is_known ? term_operate(x, operands) : 0};
}

static maybe evaluated(unfolding *u, const term *x) {
  memo *m = &u->memos[x->id];
  if (!m->is_given && m->stamp != u->stamp) *m = (memo){computed(u, x), u->stamp, false};
  return m->result;
}

static bool is_surely(unfolding *u, const term *formula, bool truth) {
  maybe holds = evaluated(u, formula);
  return holds.is_known && holds.value == truth;
}

static void demand(const unfolding *u, bool holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "%s\nseed %llu, thread %u, arguments %d and %u: %s\n",
                smem_print_kernel(u->tr->t->arena, &kernel), (unsigned long long)seed,
                u->run->thread, (int)u->run->params[0], u->run->params[1], what);
  abort();
}

static bool may_be(unfolding *u, const event *e, unsigned position) {
  const action *done = &u->run->actions[position];
  if (position == u->run->count || e->inst != done->inst) return false;
  maybe offset = e->offset ? evaluated(u, e->offset) : (maybe){true, 0};
  return offset.is_known ? offset.value == done->offset
                         : e->offset->lo <= done->offset && done->offset <= e->offset->hi;
}

static void compare(unfolding *u, const event *e) {
  u->unfolded++;
  if (is_surely(u, e->guard, false)) return;
  bool is_barrier = kernel.insts[e->inst].op == SMEM_OP_BARRIER;
  EXPECT(is_barrier ? e->kind == EVENT_BARRIER : e->kind == EVENT_ACCESS && e->writes);
  EXPECT(is_barrier || (e->object == 0 && e->offset && e->size->lo == 1 && e->size->hi == 1));
  u->allowed += may_be(u, e, u->allowed);
  u->is_exact &= is_surely(u, e->guard, true) && (is_barrier || evaluated(u, e->offset).is_known);
  if (!is_surely(u, e->guard, true)) return;
  while (u->confirmed < u->run->count && !may_be(u, e, u->confirmed)) u->confirmed++;
  demand(u, u->confirmed++ < u->run->count,
         "the trace is certain of an event that does not happen");
  for (const fact *f = e->facts; f; f = f->previous)
    demand(u, !is_surely(u, f->guard, true) || !is_surely(u, f->holds, false), "a fact is false");
  for (const frame *f = e->frame; f; f = f->parent)
    demand(u, !is_surely(u, f->invariant, false), "an invariant is false");
}

static void unfold(unfolding *u, const frame *within, size_t first, size_t end);

// A little further than the thread went, and then where a counter of some width comes round again.
static void unfold_frame(unfolding *u, const frame *f) {
  wide past = u->run->most_trips + 2;
  for (wide i = 0; i <= f->counter->hi && i <= wide_power(32) && u->unfolded < MAX_UNFOLDED;) {
    give(u, f->counter, i);
    unfold(u, f, f->first, f->end);
    i = i < past ? i + 1 : i < 256 ? 256 : i < 65536 ? 65536 : wide_power(32) + (i > 65536);
  }
  u->memos[f->counter->id].is_given = false;
  u->stamp++;
}

static void unfold(unfolding *u, const frame *within, size_t first, size_t end) {
  for (size_t at = first; at < end;) {
    const event *e = &u->tr->events.items[at];
    const frame *f = e->frame;
    while (f != within && f->parent != within) f = f->parent;
    if (f == within)
      compare(u, e);
    else
      unfold_frame(u, f);
    at = f == within ? at + 1 : f->end;
  }
}

static uint32_t any_argument(uint64_t *random) {
  static const uint32_t ORIGINS[] = {4, 4, 4, 4, 16, 128, 256, 32768, 1u << 31, 0};
  uint32_t origin = ORIGINS[random_in(random, 0, 9)];
  return origin + random_in(random, 0, 8) - 4;
}

static void compare_with_runs(const trace *tr) {
  static thread_run run;
  uint64_t random = seed;
  memo *memos = SMEM_NEW(tr->t->arena, memo, tr->t->term_count);
  for (uint32_t n = 0, stamp = 1; n < RUNS; n++) {
    run.thread = n ? random_in(&random, 0, 31) : 0;
    for (int i = 0; i < KERNEL_PARAMS; i++) run.params[i] = any_argument(&random);
    if (!run_thread(&kernel, &run)) continue;
    unfolding u = {.tr = tr, .run = &run, .memos = memos, .stamp = stamp, .is_exact = true};
    give(&u, tr->thread[0], run.thread);
    give(&u, tr->params[0], (int32_t)run.params[0]);
    give(&u, tr->params[1], run.params[1]);
    unfold(&u, NULL, 0, tr->events.count);
    stamp = u.stamp;
    if (u.unfolded >= MAX_UNFOLDED) continue;
    demand(&u, u.allowed == run.count, "the trace lacks an event that happens");
    compared_runs++;
    exact_runs += u.is_exact;
    exact_long_runs += u.is_exact && run.most_trips > 3;
  }
}

static void trace_random_kernel(solver *s) {
  smem_arena *arena = s->t->arena;
  kernel = random_kernel(arena, seed);
  smem_verify_kernel(arena, &kernel);
  lessons learnt = {.insts = SMEM_NEW(arena, scope, kernel.inst_count + 2),
                    .loops = SMEM_NEW(arena, scope, kernel.loop_count),
                    .racy = SMEM_NEW(arena, bool, kernel.inst_count)};
  trace tr = {.t = s->t,
              .solver = s,
              .kernel = &kernel,
              .slice = slice_kernel(arena, &kernel, false),
              .checked = (bool[]){true},
              .lessons = &learnt};
  trace_start(&tr, &(scenario){.given = {.lo = {32, 1, 1}, .hi = {32, 1, 1}}});
  trace_kernel(&tr);
  compare_with_runs(&tr);
}

static void test_random_kernels(void) {
  unsigned finished = 0;
  for (seed = 0; seed < KERNELS; seed++) {
    ending result = ending_of(trace_random_kernel, seed % 8 ? PLENTY : CHECKED);
    EXPECT_TEXT(result.failure, "");
    finished += result.end == FINISHED;
  }
  // A trace that gave up, or knew nothing, would pass the comparison.
  EXPECT(finished > KERNELS * 95 / 100 && compared_runs > KERNELS * RUNS / 3);
  EXPECT(exact_runs > compared_runs / 4 && exact_long_runs > compared_runs / 20);
}

// Each thread stores to a place of its own.
static smem_result checked_store(smem_arena *arena, unsigned bytes) {
  smem_builder b;
  begin_kernel(&b, arena);
  smem_id thread = smem_build(&b, SMEM_OP_THREAD_IDX, smem_integer(32), 0, 0, NULL);
  build_store(&b, smem_build_with(&b, SMEM_OP_MUL, smem_build_resize(&b, thread, 64, false), 16),
              bytes);
  kernel = finish_kernel(&b);
  smem_result result;
  smem_check_kernel(arena, &kernel, &(smem_options){.audit = true}, NULL, &result);
  return result;
}

static void test_failed_assertion(void) {
  smem_arena *arena = smem_arena_new();
  EXPECT_EQ(checked_store(arena, 1).verdict, SMEM_VERDICT_PROVED);
  // The IR has no store of more than 8 bytes.
  smem_result result = checked_store(arena, 16);
  EXPECT_EQ(result.verdict, SMEM_VERDICT_UNPROVEN);
  EXPECT_EQ(result.findings.count, 1);
  const smem_finding *finding = &result.findings.items[0];
  EXPECT(finding->tag == SMEM_TAG_UNPROVEN && finding->severity == SMEM_WARNING);
  EXPECT(strstr(finding->text, "smem failed a check of its own"));
  smem_arena_free(arena);
}

int main(void) {
  test_random_kernels();
  test_failed_assertion();
  return 0;
}
