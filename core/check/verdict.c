#include "check/verdict.h"

#include "proof/silence.h"

#include <string.h>

enum { MAX_UNPROVEN = 4, MAX_LISTED_FACTS = 4 };

static const char *object_name(const task *task, const suspect *s) {
  return s->object == SMEM_NONE ? "shared memory" : task->kernel->objects[s->object].name;
}

static const char *open_question(const task *task, const suspect *s) {
  smem_arena *arena = task->arena;
  switch (s->tag) {
  case SMEM_TAG_RACE:
    return smem_format(arena, "cannot prove that this %s of '%s' does not race with another %s",
                       s->what, object_name(task, s), s->other_what);
  case SMEM_TAG_DIVERGENCE: return "cannot prove that all threads reach this barrier together";
  case SMEM_TAG_UNIFORM:
    return smem_format(arena, "cannot prove that this %s is the same for all threads", s->what);
  case SMEM_TAG_RELEASED:
    return smem_format(arena, "cannot prove that this %s of '%s' comes before its release", s->what,
                       object_name(task, s));
  default:
    return smem_format(arena, "cannot prove '%s': the proof does not model %s", task->kernel->name,
                       s->what);
  }
}

static const char *advice(const task *task, const suspect *s) {
  const smem_kernel *kernel = task->kernel;
  if (s->advice) return s->advice;
  if (s->tag == SMEM_TAG_UNPROVEN)
    return "use something that the proof can follow, or accept it with '// NOLINT(smem-unproven)'";
  if (s->guess && s->tag == SMEM_TAG_RACE)
    return "add a barrier, write through a chunk or an atomic, or bound the value with "
           "SMEM_REQUIRES";
  if (s->guess)
    return "decide it with '__syncthreads_or', or through a shared variable and a barrier";
  if (!kernel->declared_block[0] && !kernel->launch_count)
    return "no launch is in sight; declare the block shape with SMEM_BLOCK";
  if (s->argument)
    return smem_format(task->arena, "state the range of '%s' with SMEM_REQUIRES", s->argument);
  return "the index arithmetic is beyond the solver's budget; declare the block shape with "
         "SMEM_BLOCK, or write through a chunk";
}

static void report_suspect(const task *task, const suspect *s, smem_findings *findings) {
  smem_arena *arena = task->arena;
  smem_finding *finding = smem_add_finding(arena, findings, SMEM_TAG_UNPROVEN, s->place, s->object,
                                           open_question(task, s));
  finding->other_place = s->other_place;
  finding->silenced = s->silenced;
  const char *relation = s->tag == SMEM_TAG_DIVERGENCE || s->tag == SMEM_TAG_UNIFORM
                             ? "a thread that skips it would go on to this %s"
                             : "the %s is here";
  if (s->other_place && s->other_place != s->place)
    smem_add_note(arena, finding, s->other_place, smem_format(arena, relation, s->other_what));
  if (s->guess && s->tag != SMEM_TAG_UNPROVEN)
    smem_add_note(
        arena, finding, s->guess_place ? s->guess_place : s->place,
        smem_format(arena, "that depends on %s, which the proof treats as unknown", s->guess));
  smem_add_note(arena, finding, s->place, advice(task, s));
}

void report_refusal(const task *task, const char *why, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_add_finding(task->arena, findings, SMEM_TAG_UNPROVEN, kernel->place, SMEM_NONE,
                   smem_format(task->arena, "cannot prove '%s': %s", kernel->name, why));
}

static void report_condition(const task *task, const proof *p, smem_findings *findings) {
  const smem_kernel *kernel = task->kernel;
  smem_finding *finding = smem_add_finding(
      task->arena, findings, SMEM_TAG_ASSUMES, kernel->place, SMEM_NONE,
      smem_format(task->arena, "'%s' is free of races if %s", kernel->name, p->condition));
  smem_add_note(task->arena, finding, kernel->place,
                "state that with SMEM_BLOCK, SMEM_REQUIRES or an assert");
}

// A precondition is the user's own word, and maps and arenas trap under every compiler.
static void report_check(const task *task, const smem_runtime_check *check,
                         smem_findings *findings) {
  const smem_inst *inst = &task->kernel->insts[check->inst];
  bool is_library = inst->op == SMEM_OP_CHECK;
  if (inst->op == SMEM_OP_ASSUME ||
      (is_library && (inst->imm == SMEM_CHECK_ARENA || inst->imm == SMEM_CHECK_MAP)))
    return;
  smem_tag tag = is_library && inst->imm == SMEM_CHECK_SHAPE ? SMEM_TAG_ASSUMES : SMEM_TAG_UNPROVEN;
  smem_finding *finding = smem_add_finding(
      task->arena, findings, tag, check->place, check->object,
      smem_format(task->arena, "a run-time check is needed for %s, and 'checks=error' allows none",
                  check->text));
  smem_add_note(task->arena, finding, check->place,
                "bound the value with a test or a mask, or state its range with SMEM_REQUIRES");
}

static bool has_silenced_fault(const task *task, const smem_findings *findings) {
  for (size_t i = 0; i < findings->count; i++)
    if (findings->items[i].tag >= SMEM_TAG_UNIFORM &&
        findings->items[i].tag <= SMEM_TAG_DIVERGENCE &&
        finding_is_silenced(task->options, &findings->items[i]))
      return true;
  return false;
}

void report_open_questions(const task *task, const smem_proofs *proofs, smem_findings *findings) {
  if (proofs->gave_up)
    report_refusal(task, "it is past the proof's budget; split it, or declare its block shape",
                   findings);
  unsigned shown = 0;
  for (size_t i = 0; i < proofs->suspects.count && shown < MAX_UNPROVEN; i++) {
    report_suspect(task, &proofs->suspects.items[i], findings);
    smem_finding *finding = &findings->items[findings->count - 1];
    shown += !finding->silenced && !finding_is_silenced(task->options, finding);
  }
  bool forbids_checks = task->enforces && task->options->checks == SMEM_CHECKS_ERROR;
  for (size_t i = 0; i < proofs->proved.count && !proofs->refuted; i++) {
    const proof *p = &proofs->proved.items[i];
    if (p->outcome.suspects.count && !has_silenced_fault(task, findings))
      report_suspect(task, &p->outcome.suspects.items[0], findings);
    if (p->condition && (!task->enforces || forbids_checks)) report_condition(task, p, findings);
    for (size_t j = 0; forbids_checks && j < p->outcome.checks.count; j++)
      report_check(task, &p->outcome.checks.items[j], findings);
    for (size_t j = 0; j < p->outcome.findings.count; j++)
      SMEM_PUSH(task->arena, *findings, p->outcome.findings.items[j]);
  }
}

static const char *describe_proof(const task *task, const proof *p) {
  scenario open = any_launch(&(smem_kernel){0});
  const char *shapes = describe_shapes(task->arena, &p->scenario, &open);
  if (!p->scenario.launch) return shapes;
  const char *launch = smem_format(task->arena, "the %s as at the launch on line %u",
                                   p->scenario.uses_grid        ? "grid and the arguments are"
                                   : p->scenario.uses_arguments ? "arguments are"
                                                                : "dynamic bytes are",
                                   p->scenario.launch->place->line);
  return shapes ? smem_format(task->arena, "%s and %s", shapes, launch) : launch;
}

const char *describe_facts(const task *task, const smem_proofs *proofs) {
  const char *text = NULL;
  for (size_t i = 0; i < proofs->proved.count; i++) {
    const char *one = describe_proof(task, &proofs->proved.items[i]);
    if (!one) return NULL;
    if (i == MAX_LISTED_FACTS)
      return smem_format(task->arena, "%s, or as at %zu more launches", text,
                         proofs->proved.count - i);
    if (!text || !strstr(text, one))
      text = text ? smem_format(task->arena, "%s, or %s", text, one) : one;
  }
  return text;
}

static bool is_filed(const smem_result *result, const smem_finding *finding) {
  for (size_t i = 0; i < result->findings.count; i++) {
    const smem_finding *old = &result->findings.items[i];
    if (old->tag == finding->tag && smem_same_place(old->place, finding->place) &&
        old->silenced == finding->silenced && strcmp(old->text, finding->text) == 0)
      return true;
  }
  return false;
}

void file_findings(const task *task, const smem_findings *findings, smem_result *result) {
  for (size_t i = 0; i < findings->count; i++) {
    smem_finding finding = findings->items[i];
    bool only_warns = finding.tag == SMEM_TAG_UNINIT || finding.tag == SMEM_TAG_BANK;
    if (task->enforces && !only_warns) finding.severity = SMEM_ERROR;
    finding.silenced |= finding_is_silenced(task->options, &finding);
    if (!is_filed(result, &finding)) SMEM_PUSH(task->arena, result->findings, finding);
  }
}

static smem_verdict verdict_for(const smem_finding *finding) {
  if (finding->tag == SMEM_TAG_UNINIT || finding->tag == SMEM_TAG_BANK) return SMEM_VERDICT_PROVED;
  if (finding->silenced) return SMEM_VERDICT_SILENCED;
  if (finding->tag == SMEM_TAG_ASSUMES) return SMEM_VERDICT_CONDITIONAL;
  return finding->tag == SMEM_TAG_UNPROVEN ? SMEM_VERDICT_UNPROVEN : SMEM_VERDICT_FAULTY;
}

static const char *silenced_tags(smem_arena *arena, const smem_result *result) {
  const char *text = NULL;
  for (size_t i = 0; i < result->findings.count; i++) {
    const char *name = smem_tag_name(result->findings.items[i].tag);
    if (result->findings.items[i].silenced && !(text && strstr(text, name)))
      text = smem_format(arena, "%s%ssmem-%s", text ? text : "", text ? ", " : "", name);
  }
  return text;
}

static const char *remark_for(smem_arena *arena, const smem_kernel *kernel,
                              const smem_options *options, const smem_result *result) {
  const char *text =
      smem_format(arena, "'%s' has no shared-memory race and no divergent barrier", kernel->name);
  const char *silenced = silenced_tags(arena, result);
  size_t checks = result->checks.count + (result->entry.count > 0);
  if (silenced) text = smem_format(arena, "%s, apart from what is silenced (%s)", text, silenced);
  if (result->relied_on) text = smem_format(arena, "%s, given that %s", text, result->relied_on);
  if (!result->annotated) return text;
  if (options->checks == SMEM_CHECKS_OFF)
    return smem_format(arena, "%s; run-time checks are off", text);
  if (checks == 0) return smem_format(arena, "%s; no run-time checks", text);
  return smem_format(arena, "%s; %zu run-time check%s", text, checks, checks == 1 ? "" : "s");
}

void pronounce(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
               smem_result *result) {
  result->verdict = SMEM_VERDICT_PROVED;
  for (size_t i = 0; i < result->findings.count; i++) {
    smem_verdict verdict = verdict_for(&result->findings.items[i]);
    if (verdict > result->verdict) result->verdict = verdict;
  }
  bool is_conditional = false;
  for (size_t i = 0; i < result->findings.count; i++)
    is_conditional |= verdict_for(&result->findings.items[i]) == SMEM_VERDICT_CONDITIONAL;
  if (is_conditional && result->verdict == SMEM_VERDICT_SILENCED)
    result->verdict = SMEM_VERDICT_CONDITIONAL;
  bool stands = result->verdict == SMEM_VERDICT_PROVED || result->verdict == SMEM_VERDICT_SILENCED;
  if (stands && options->remarks)
    smem_add_finding(arena, &result->findings, SMEM_TAG_PROVED, kernel->place, SMEM_NONE,
                     remark_for(arena, kernel, options, result))
        ->severity = SMEM_REMARK;
}
