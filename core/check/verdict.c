#include "check/verdict.h"

#include "base/silence.h"
#include "check/evidence.h"

#include <string.h>

enum { MAX_SHOWN_UNPROVEN = 4 };

static bool only_warns(smem_tag tag) {
  return tag == SMEM_TAG_UNINIT || tag == SMEM_TAG_BANK || tag == SMEM_TAG_RESTRICT ||
         tag == SMEM_TAG_PROXY_REUSE;
}

static smem_finding *filed_as(const smem_result *result, const smem_finding *finding) {
  for (size_t i = 0; i < result->findings.count; i++) {
    smem_finding *old = &result->findings.items[i];
    if (old->tag == finding->tag && smem_same_place(old->place, finding->place) &&
        smem_same_lines(old->place, finding->place) &&
        smem_same_lines(old->other_place, finding->other_place) &&
        old->silenced == finding->silenced && strcmp(old->text, finding->text) == 0)
      return old;
  }
  return NULL;
}

// Folding only shortens what is printed. It needs a finding that is shown and counts as much.
static void fold(const task *task, smem_finding *first, smem_finding *end) {
  bool has_fault = false;
  for (const smem_finding *f = first; f < end; f++)
    has_fault |= !f->silenced && !f->folded && is_excluded_by_proof(f->tag);
  smem_finding *last_shown = NULL;
  size_t unproven = 0, folded = 0;
  for (smem_finding *f = first; f < end; f++) {
    if (f->silenced || f->folded || only_warns(f->tag)) continue;
    if (f->tag == SMEM_TAG_UNPROVEN) f->folded = has_fault || unproven++ >= MAX_SHOWN_UNPROVEN;
    if (!f->folded) last_shown = f;
  }
  for (smem_finding *f = first; f < end; f++) {
    if (f->silenced || (!last_shown && !only_warns(f->tag))) f->folded = false;
    folded += f->folded && !only_warns(f->tag) && f->tag != SMEM_TAG_ASSUMES;
  }
  if (!folded) return;
  const char *text = smem_format(
      task->arena, "%zu more finding%s of this kernel %s not shown until %s mended or silenced",
      folded, folded == 1 ? "" : "s", folded == 1 ? "is" : "are", "the ones above are");
  SMEM_PUSH(task->arena, last_shown->notes, (smem_note){.place = last_shown->place, .text = text});
}

void file_findings(const task *task, const smem_findings *findings, smem_result *result) {
  size_t first = result->findings.count;
  for (size_t i = 0; i < findings->count; i++) {
    smem_finding finding = findings->items[i];
    if (task->enforces && !only_warns(finding.tag)) finding.severity = SMEM_ERROR;
    finding.silenced = smem_is_silenced(task->options, &finding);
    smem_finding *old = filed_as(result, &finding);
    if (!old) SMEM_PUSH(task->arena, result->findings, finding);
    if (!old) continue;
    old->folded &= finding.folded;
    if (finding.severity > old->severity) old->severity = finding.severity;
  }
  if (result->findings.count > first)
    fold(task, result->findings.items + first, result->findings.items + result->findings.count);
}

// SMEM_VERDICT_SKIPPED if it says nothing about the verdict.
static smem_verdict verdict_for(const smem_finding *finding) {
  if (only_warns(finding->tag)) return SMEM_VERDICT_SKIPPED;
  if (finding->silenced) return SMEM_VERDICT_SILENCED;
  if (finding->tag == SMEM_TAG_ASSUMES) return SMEM_VERDICT_CONDITIONAL;
  return finding->tag == SMEM_TAG_UNPROVEN ? SMEM_VERDICT_UNPROVEN : SMEM_VERDICT_FAULTY;
}

static smem_verdict weigh(smem_arena *arena, const smem_findings *findings,
                          size_t open_obligations) {
  unsigned said = 0;
  for (size_t i = 0; i < findings->count; i++) said |= 1U << verdict_for(&findings->items[i]);
  const unsigned explains =
      1U << SMEM_VERDICT_FAULTY | 1U << SMEM_VERDICT_UNPROVEN | 1U << SMEM_VERDICT_SILENCED;
  SMEM_ASSERT(arena, open_obligations == 0 || said & explains);
  static const smem_verdict GRAVEST_FIRST[] = {SMEM_VERDICT_FAULTY, SMEM_VERDICT_UNPROVEN,
                                               SMEM_VERDICT_CONDITIONAL, SMEM_VERDICT_SILENCED};
  for (size_t i = 0; i < sizeof GRAVEST_FIRST / sizeof *GRAVEST_FIRST; i++)
    if (said >> GRAVEST_FIRST[i] & 1) return GRAVEST_FIRST[i];
  return SMEM_VERDICT_PROVED;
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
  if (result->for_launches_seen)
    text = smem_format(arena, "%s; that holds for the launches seen", text);
  if (!result->annotated) return text;
  if (options->checks == SMEM_CHECKS_OFF)
    return smem_format(arena, "%s; run-time checks are off", text);
  if (checks == 0) return smem_format(arena, "%s; no run-time checks", text);
  return smem_format(arena, "%s; %zu run-time check%s", text, checks, checks == 1 ? "" : "s");
}

void pronounce(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
               size_t open_obligations, smem_result *result) {
  result->verdict = weigh(arena, &result->findings, open_obligations);
  bool stands = result->verdict == SMEM_VERDICT_PROVED || result->verdict == SMEM_VERDICT_SILENCED;
  result->for_launches_seen &= stands;
  if (stands && options->remarks)
    smem_add_finding(arena, &result->findings, SMEM_TAG_PROVED, kernel->place, SMEM_NONE,
                     remark_for(arena, kernel, options, result))
        ->severity = SMEM_REMARK;
}
