#include "check/open_questions.h"

#include "base/silence.h"
#include "check/advice.h"
#include "check/condition_text.h"
#include "check/evidence.h"
#include "check/hitch_text.h"
#include "check/plan.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LISTED_FACTS = 6 };

static const char *noun_for(const party *one) {
  switch (one->kind) {
  case EVENT_ACCESS:
    return one->queue >= SMEM_QUEUE_MATRICES ? "asynchronous read"
           : one->queue                      ? "asynchronous copy"
           : one->atomic                     ? "atomic access"
           : one->writes                     ? "write"
                                             : "read";
  case EVENT_CLAIM: return "claim";
  case EVENT_RELEASE: return "release";
  case EVENT_UNMODELLED: return one->unmodelled;
  case EVENT_COLLECTIVE:
  case EVENT_CHECK:
  case EVENT_UNIFORM: return "value";
  default: return "barrier";
  }
}

static const char *object_name(const task *task, const suspect *s) {
  return s->object == SMEM_NONE ? "shared memory" : task->kernel->objects[s->object].name;
}

static const char *open_question(const task *task, const suspect *s) {
  smem_arena *arena = task->arena;
  if (s->hitch)
    return smem_format(arena, "cannot prove '%s': %s", task->kernel->name, hitch_cause(s->hitch));
  switch (s->tag) {
  case SMEM_TAG_PROXY:
    return smem_format(arena,
                       "cannot prove that a proxy fence lies between a write of '%s' and this %s",
                       object_name(task, s), noun_for(&s->at));
  case SMEM_TAG_BOUNDS:
    return smem_format(arena,
                       "cannot prove that this %s stays inside '%s', and no run-time check can",
                       noun_for(&s->at), object_name(task, s));
  case SMEM_TAG_RACE:
    if (s->other.inst == SMEM_NONE)
      return smem_format(
          arena,
          "cannot prove that the block whose '%s' this %s reaches has started, and not ended",
          object_name(task, s), noun_for(&s->at));
    return smem_format(arena, "cannot prove that this %s of '%s' does not race with another %s",
                       noun_for(&s->at), object_name(task, s), noun_for(&s->other));
  case SMEM_TAG_DIVERGENCE: return "cannot prove that all threads reach this barrier together";
  case SMEM_TAG_UNIFORM:
    if (s->at.kind == EVENT_RELEASE) return "cannot prove that all threads make this release";
    return smem_format(arena, "cannot prove that this %s is the same for all threads",
                       noun_for(&s->at));
  case SMEM_TAG_RELEASED:
    return smem_format(arena, "cannot prove that this %s of '%s' comes before its release",
                       noun_for(&s->at), object_name(task, s));
  default:
    return smem_format(arena, "cannot prove '%s': the proof does not model %s", task->kernel->name,
                       noun_for(&s->at));
  }
}

static const char *guess_of(const suspect *s) {
  return s->guess || !s->warp_barriers_stray
             ? s->guess
             : "warp barriers that the lanes of their masks may not all reach";
}

static const char *advice(const task *task, const suspect *s) {
  const smem_kernel *kernel = task->kernel;
  if (s->hitch) return hitch_cure(s->hitch);
  if (s->tag == SMEM_TAG_PROXY)
    return "put 'fence.proxy.async' after the write, and before the signal that hands it over";
  if (s->tag == SMEM_TAG_BOUNDS)
    return "bound its address with a test or a mask, or state its range with SMEM_REQUIRES";
  if (s->is_in_pipeline && s->other.inst == SMEM_NONE)
    return kernel->cluster[0]
               ? "put a cluster barrier before the first such access, and another after the last"
               : "let a thread wait for the copy's mbarrier before the block exits";
  if (s->is_in_pipeline)
    return "wait for the end of the earlier access before the signal that lets the later one begin";
  if (s->tag == SMEM_TAG_UNPROVEN)
    return "use something that the proof can follow, or accept it with '// NOLINT(smem-unproven)'";
  if (s->stray_barrier) return "let every thread take equally many barriers, or return";
  if (guess_of(s) && s->tag == SMEM_TAG_RACE)
    return "add a barrier, write through a chunk or an atomic, or bound the value with "
           "SMEM_REQUIRES";
  if (s->guess)
    return "decide it with '__syncthreads_or', or through a shared variable and a barrier";
  if (!kernel->declared_block[0] && !kernel->launch_count)
    return "no launch is in sight; declare the block shape with SMEM_BLOCK";
  if (s->argument != SMEM_NONE)
    return smem_format(task->arena, "state the range of '%s' with SMEM_REQUIRES",
                       kernel->params[s->argument].name);
  return "the index arithmetic is beyond the solver's budget; declare the block shape with "
         "SMEM_BLOCK, or write through a chunk";
}

static void report_suspect(const task *task, const suspect *s, smem_findings *findings) {
  smem_arena *arena = task->arena;
  smem_finding *finding = smem_add_finding(arena, findings, SMEM_TAG_UNPROVEN, s->at.place,
                                           s->object, open_question(task, s));
  finding->other_place = s->other.place;
  finding->silenced = s->silenced;
  bool is_elsewhere = s->other.place && s->other.place != s->at.place;
  if (is_elsewhere && is_about_pair(s))
    smem_add_note(arena, finding, s->other.place,
                  smem_format(arena, "the %s is here", noun_for(&s->other)));
  else if (is_elsewhere)
    smem_add_aside(
        arena, finding, s->other.place,
        smem_format(arena, "a thread that skips it would go on to this %s", noun_for(&s->other)));
  if (s->stray_barrier)
    smem_add_aside(arena, finding, s->stray_barrier,
                   "a thread that skips this barrier is out of step at the later ones");
  else if (guess_of(s) && s->tag != SMEM_TAG_UNPROVEN)
    smem_add_aside(
        arena, finding, s->guess_place ? s->guess_place : s->at.place,
        smem_format(arena, "that depends on %s, which the proof treats as unknown", guess_of(s)));
  smem_add_note(arena, finding, s->at.place, advice(task, s));
}

void report_refusal(const task *task, const char *why, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_add_finding(task->arena, findings, SMEM_TAG_UNPROVEN, kernel->place, SMEM_NONE,
                   smem_format(task->arena, "cannot prove '%s': %s", kernel->name, why));
}

static void report_condition(const task *task, const proof *p, const char *annotation,
                             smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_finding *finding = smem_add_finding(
      task->arena, findings, SMEM_TAG_ASSUMES, kernel->place, SMEM_NONE,
      smem_format(task->arena, "'%s' %s if %s", kernel->name,
                  succeeded(&p->outcome) && !p->refuted ? "is free of races" : "has no other race",
                  p->condition));
  const char *trusted = describe_trust(task->arena, p, 1);
  if (trusted)
    smem_add_aside(task->arena, finding, kernel->place,
                   smem_format(task->arena, "the proof also takes for granted that %s", trusted));
  if (p->may_trap_own_launch)
    smem_add_aside(task->arena, finding, p->made_for->place,
                   "this launch may choose another block, which a check on entry would trap");
  if (p->scenario.blocks_agree)
    smem_add_note(task->arena, finding, kernel->place,
                  "compute the rounds from the cluster's index, or check that the host pads the "
                  "tiles to whole clusters");
  else if (p->scenario.enumerated)
    smem_add_note(task->arena, finding, p->made_for->place,
                  "let the host reject other values before this launch");
  else if (annotation)
    smem_add_note(task->arena, finding, kernel->place,
                  smem_format(task->arena, "state that with '%s'", annotation));
  else
    smem_add_note(task->arena, finding, p->made_for ? p->made_for->place : kernel->place,
                  "the kernel's other launches do not meet that, so assert it before this one");
}

// Who accepts a copy with no proof at all accepts one under a condition.
static bool accepts_unproven_copy(const task *task) {
  const smem_kernel *kernel = task->kernel;
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if ((inst->op == SMEM_OP_BULK_READ || inst->op == SMEM_OP_BULK_WRITE ||
         inst->op == SMEM_OP_CLUSTER_BARRIER) &&
        smem_calls_silence(task->options, inst->place, SMEM_TAG_UNPROVEN))
      return true;
  return false;
}

void report_guessed_setting(const task *task, const smem_proofs *proofs, const char *setting,
                            smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  bool holds = true;
  for (const proof *p = proofs->all.items; p < proofs->all.items + proofs->all.count; p++)
    holds &= succeeded(&p->outcome) && !p->refuted;
  smem_finding *finding =
      smem_add_finding(task->arena, findings, SMEM_TAG_ASSUMES, kernel->place, SMEM_NONE,
                       smem_format(task->arena, "'%s' %s if %s", kernel->name,
                                   holds ? "is free of races" : "has no other race", setting));
  finding->folded = !holds;
  finding->silenced = task->enforces && accepts_unproven_copy(task);
  smem_add_note(
      task->arena, finding, kernel->place,
      kernel->guesses_cluster
          ? "state the cluster with '__cluster_dims__', or in the launch's attributes"
          : "encode the map with a constant box, and pass it as a '__grid_constant__' argument");
}

// A precondition is the user's own word, and maps and arenas trap under every compiler.
static void report_check(const task *task, const smem_runtime_check *check,
                         smem_findings *findings) {
  const smem_inst *inst = &task->kernel->insts[check->inst];
  bool is_library = inst->op == SMEM_OP_CHECK;
  if (inst->op == SMEM_OP_ASSUME || is_made_by_all_compilers(inst)) return;
  smem_tag tag = is_library && inst->imm == SMEM_CHECK_SHAPE ? SMEM_TAG_ASSUMES : SMEM_TAG_UNPROVEN;
  smem_finding *finding = smem_add_finding(
      task->arena, findings, tag, check->place, check->object,
      smem_format(task->arena, "a run-time check is needed for %s, and 'checks=error' allows none",
                  describe_check(task->arena, task->kernel, check)));
  smem_add_note(task->arena, finding, check->place,
                "bound the value with a test or a mask, or state its range with SMEM_REQUIRES");
}

static const char *describe_proof(const task *task, const proof *p) {
  const smem_condition open = any_launch(&(smem_kernel){0});
  const char *shapes = describe_condition(task, &p->scenario.given, &open);
  const byte_count least = p->scenario.least_bytes;
  if (least.fixed || least.per_thread)
    return smem_format(task->arena, "%s%sthe dynamic bytes hold what each launch accesses",
                       shapes ? shapes : "", shapes ? " and " : "");
  if (!p->scenario.launch) return shapes;
  const char *launch = smem_format(task->arena, "the %s as at the launch on line %u",
                                   p->scenario.uses_grid        ? "grid and the arguments are"
                                   : p->scenario.uses_arguments ? "arguments are"
                                                                : "dynamic bytes are",
                                   p->scenario.launch->place->line);
  return shapes ? smem_format(task->arena, "%s and %s", shapes, launch) : launch;
}

// "line 2" is no part of "line 25".
static bool says(const char *text, const char *part) {
  for (const char *at = text; (at = strstr(at, part)); at++)
    if (!isdigit((unsigned char)at[strlen(part)])) return true;
  return false;
}

// Where there is no launch, none fails a condition or has a race. A fault is still worth knowing.
bool is_never_launched(const task *task, const proof *p) {
  const smem_kernel *kernel = task->kernel;
  const bool is_open = !succeeded(&p->outcome) && !p->outcome.gave_up && !p->refuted;
  return (p->condition || is_open) && kernel->is_unreached && !kernel->launched_elsewhere &&
         !task->enforces;
}

const char *describe_facts(const task *task, const smem_proofs *proofs) {
  const char *text = NULL;
  for (size_t i = 0; i < proofs->all.count; i++)
    if (is_never_launched(task, &proofs->all.items[i]))
      return "the host gets to none of its launches";
  for (size_t i = 0; i < proofs->all.count; i++) {
    const char *one = describe_proof(task, &proofs->all.items[i]);
    if (!one) return NULL;
    if (i == MAX_LISTED_FACTS)
      return smem_format(task->arena, "%s, or as at %zu more launches", text,
                         proofs->all.count - i);
    if (!text || !says(text, one))
      text = text ? smem_format(task->arena, "%s, or %s", text, one) : one;
  }
  return text;
}

// nvcc would run the kernel in any launch, so a proof for those in sight is not enough.
static void report_entry_check(const task *task, const proof *p, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  const char *facts = describe_proof(task, p);
  smem_finding *finding = smem_add_finding(
      task->arena, findings, SMEM_TAG_ASSUMES, kernel->place, SMEM_NONE,
      smem_format(task->arena,
                  "'%s' needs a check on entry that %s, and 'checks=error' allows none",
                  kernel->name, facts ? facts : "its launch is one of those seen"));
  smem_add_note(task->arena, finding, kernel->place, "state that with SMEM_BLOCK or SMEM_REQUIRES");
}

static void report_breach(const task *task, const breach *b, smem_findings *findings) {
  const char *name = task->kernel->objects[b->object].name;
  smem_add_finding(
      task->arena, findings, b->tag, task->kernel->insts[b->inst].place, b->object,
      b->tag == SMEM_TAG_SCOPE
          ? smem_format(task->arena,
                        "this chunk of '%s' reaches outside the chunk that it is taken from", name)
          : smem_format(task->arena,
                        "this write to '%s' is not through a chunk, which 'strict' forbids", name));
}

static bool is_certain_to_fail(const proof_result *result, const smem_runtime_check *check) {
  for (size_t i = 0; i < result->breaches.count; i++)
    if (result->breaches.items[i].tag == SMEM_TAG_SCOPE &&
        result->breaches.items[i].inst == check->inst)
      return true;
  return false;
}

static bool has_silenced_finding(const task *task, const smem_findings *findings) {
  for (size_t i = 0; i < findings->count; i++) {
    const smem_finding *finding = &findings->items[i];
    if ((is_excluded_by_proof(finding->tag) || finding->tag == SMEM_TAG_UNPROVEN) &&
        smem_is_silenced(task->options, finding))
      return true;
  }
  return false;
}

// One finding is enough to say that something was silenced.
static void report_suspects(const task *task, const suspects *open, const smem_findings *witnessed,
                            smem_findings *findings) {
  for (const suspect *s = open->items; s < open->items + open->count; s++)
    if (!finding_for(witnessed, s) && !(s->silenced && has_silenced_finding(task, findings)))
      report_suspect(task, s, findings);
}

// With several proofs, one that needs no check on entry admits every launch.
static bool needs_entry_check(const smem_proofs *proofs) {
  for (size_t i = 0; i < proofs->all.count; i++)
    if (!proofs->all.items[i].outcome.entry.count) return false;
  return true;
}

void report_open_questions(const task *task, const smem_proofs *proofs, smem_findings *findings) {
  const smem_findings witnessed = *findings;
  bool forbids_checks = task->enforces && task->options->checks == SMEM_CHECKS_ERROR;
  const char *annotation = NULL;
  for (const proof *p = proofs->all.items; p < proofs->all.items + proofs->all.count; p++) {
    const proof_result *result = &p->outcome.proof;
    if (p->outcome.gave_up)
      report_refusal(task, "it is past the proof's budget; split it, or declare its block shape",
                     findings);
    if (p->refuted || succeeded(&p->outcome) || !is_never_launched(task, p))
      report_suspects(task, suspects_of(&p->outcome), &witnessed, findings);
    size_t first = findings->count;
    if (p->condition && !is_never_launched(task, p) &&
        (!task->enforces || forbids_checks || needs_users_word(p))) {
      if (!annotation && !p->scenario.blocks_agree && !p->scenario.enumerated)
        annotation = tested_annotation(task, proofs);
      report_condition(task, p, annotation, findings);
    } else if (forbids_checks && needs_entry_check(proofs)) {
      report_entry_check(task, p, findings);
    }
    for (size_t i = 0; forbids_checks && i < result->plan.checks.count; i++)
      if (!is_certain_to_fail(result, &result->plan.checks.items[i]))
        report_check(task, &result->plan.checks.items[i], findings);
    // These matter only once the suspects are mended or accepted.
    for (size_t i = first; i < findings->count; i++)
      findings->items[i].folded = p->refuted || !succeeded(&p->outcome);
    for (size_t i = 0; i < result->breaches.count; i++)
      report_breach(task, &result->breaches.items[i], findings);
  }
}
