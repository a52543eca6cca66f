#include "replay/replay.h"

#include "ir/evaluate.h"
#include "replay/retrace.h"
#include "run/program.h"
#include "witness/witness.h"

enum { RUNS = 4, STEPS_OF_A_RUN = 20000, USUAL_WIDTH = 64 };

typedef struct {
  const trace *tr;
  const proof_goal *goal;
  const proof_result *proved;
  valuation *values;
  retracer *retracer;
  run_log log;
  smem_run_start start;
} replay;

static bool set_launch(replay *r, const smem_run_start *start) {
  const trace *tr = r->tr;
  bool fits = set_variable(r->values, tr->dynamic_bytes, start->dynamic_bytes);
  for (int axis = 0; axis < 3; axis++)
    fits = fits && set_variable(r->values, tr->block[axis], start->block[axis]) &&
           set_variable(r->values, tr->grid[axis], start->grid[axis]) &&
           set_variable(r->values, tr->block_index[axis], start->block_index[axis]);
  for (smem_id i = 0; i < tr->kernel->param_count && fits; i++) {
    const smem_param *param = &tr->kernel->params[i];
    fits = set_variable(r->values, tr->params[i],
                        param->is_signed && param->bits > 1
                            ? (wide)smem_signed_value(start->params[i], param->bits)
                            : (wide)start->params[i]);
  }
  for (const fact *f = tr->launch_facts; f && fits; f = f->previous)
    fits = !reads_as(r->values, f->holds, 0);
  return fits;
}

static bool begins(void *context, const smem_run_start *start) {
  replay *r = context;
  valuation_clear(r->values);
  if (!set_launch(r, start)) return false;
  r->start = *start;
  log_begin(&r->log, start);
  return true;
}

static void enters(void *context, unsigned rank, smem_id block, unsigned guesses) {
  log_enter(&((replay *)context)->log, rank, block, guesses);
}

static void executes(void *context, unsigned rank, smem_id inst, uint64_t bits, unsigned guesses) {
  log_execution(&((replay *)context)->log, rank, inst, bits, guesses);
}

static void returns(void *context, unsigned rank) { log_return(&((replay *)context)->log, rank); }

// A run notices that a part has left its claim only at an access, and a check where it is taken.
static bool guards_part_of(const trace *tr, const smem_runtime_check *check, smem_id claim) {
  const smem_inst *insts = tr->kernel->insts, *part = &insts[check->inst];
  if (part->op != SMEM_OP_CLAIM || !check->on_claim) return false;
  smem_id parent = tr->slice->addresses->of[part->operands[0]].origin[SMEM_ORIGIN_CLAIM];
  return parent == claim || parent >= SMEM_LOST || insts[parent].op != SMEM_OP_CLAIM;
}

// The first overrun of a run is where a check has to trap.
static void judge_overrun(const replay *r, const fault *overrun) {
  const runtime_checks *checks = &r->proved->plan.checks;
  bool is_enforced = overrun->kind == FAULT_FAILED_CHECK || r->tr->checked[overrun->object];
  if (!r->goal->bounds || r->proved->obligations.suspects.count || !is_enforced ||
      overrun->rests & RESTS_GUESS)
    return;
  for (size_t i = 0; i < checks->count; i++)
    if (checks->items[i].inst == overrun->inst ||
        (overrun->kind == FAULT_OUTSIDE_CLAIM &&
         guards_part_of(r->tr, &checks->items[i], overrun->other)))
      return;
  const smem_place *place = smem_user_place(r->tr->kernel->insts[overrun->inst].place);
  smem_fail(r->tr->t->arena,
            smem_format(r->tr->t->arena, "a run overruns on line %u, where no check is planned",
                        place->line));
}

// The trace speaks of runs that stay in bounds and whose threads agree. It speaks of those with a
// race only if the proof has looked for all races.
static void ends(void *context, run_end end, const fault *faults, size_t fault_count) {
  replay *r = context;
  if (end == RUN_IMPOSSIBLE) return;
  for (const fault *f = faults; f < faults + fault_count; f++) {
    if (f->kind == FAULT_UNWRITTEN ||
        (f->kind == FAULT_RACE && r->goal->orders && r->goal->lists_all))
      continue;
    if (f->kind == FAULT_OUTSIDE_OBJECT || f->kind == FAULT_OUTSIDE_CLAIM ||
        f->kind == FAULT_FAILED_CHECK)
      judge_overrun(r, f);
    return;
  }
  for (retrace_goal goal = LEARN_UNKNOWNS; goal <= JUDGE; goal++)
    for (unsigned i = 0; i < r->log.count; i++)
      retrace(r->retracer, &r->start, &r->log.threads[i], goal);
}

static const bool *wanted_instructions(const trace *tr) {
  const smem_kernel *kernel = tr->kernel;
  bool *wanted = SMEM_NEW(tr->t->arena, bool, kernel->inst_count);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    wanted[id] = (tr->slice->insts[id].matters && inst->bits) ||
                 smem_op_orders(inst->op) != SMEM_ORDERS_NOTHING;
    for (unsigned i = 0; i < smem_op_addresses(inst->op); i++)
      wanted[id] |= smem_may_touch_shared(tr->slice->addresses, inst, i);
    wanted[id] &= !tr->slice->doomed[tr->slice->insts[id].block];
  }
  return wanted;
}

// Without a launch to say otherwise: two warps, and two rows where the kernel reads that axis.
static unsigned extent_to_run(const trace *tr, const scenario *s, int axis) {
  const term *extent = tr->block[axis];
  if (s->launch && !term_is_constant(extent)) return 0;
  wide usual = axis == 0 ? USUAL_WIDTH : 1 + tr->slice->uses_axis[axis];
  return (unsigned)wide_max(wide_min(usual, extent->hi), extent->lo);
}

void replay_trace(const trace *tr, const scenario *s, const proof_goal *goal,
                  const proof_result *proved) {
  smem_arena *arena = tr->t->arena;
  replay r = {.tr = tr,
              .goal = goal,
              .proved = proved,
              .values = valuation_new(tr->t),
              .log = {.arena = arena, .kernel = tr->kernel}};
  const smem_observer observer = {.wanted = wanted_instructions(tr),
                                  .runs = RUNS,
                                  .step_limit = STEPS_OF_A_RUN,
                                  .context = &r,
                                  .begins = begins,
                                  .enters = enters,
                                  .executes = executes,
                                  .returns = returns,
                                  .ends = ends};
  r.retracer = retracer_new(tr, r.values, observer.wanted);
  smem_search search = {.kernel = tr->kernel, .launch = s->launch};
  if (s->given.argument.relation) search.within = &s->given;
  for (int axis = 0; axis < 3; axis++) search.block[axis] = extent_to_run(tr, s, axis);
  smem_observe_runs(arena, &search, &observer);
}
