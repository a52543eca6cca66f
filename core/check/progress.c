#include "check/progress.h"

#include "check/condition_text.h"
#include "check/enumerated.h"

enum { MAX_SEARCHED_FAILURES = 24, MAX_SEARCHED_PIPELINES = 4 }; // the latter have long runs

scenario with_launch(const strategy *s, smem_condition given, bool uses_arguments) {
  return (scenario){.given = given,
                    .launch = s->runs.launch,
                    .uses_bytes = true,
                    .uses_arguments = uses_arguments,
                    .enforceable = s->task->enforces};
}

bool shows_fault(strategy *s, const outcome *failed, bool leads_only) {
  const unsigned most =
      s->task->slice->has_detached ? MAX_SEARCHED_PIPELINES : MAX_SEARCHED_FAILURES;
  return s->searches++ < most && finds_fault(&s->runs, failed, leads_only);
}

void keep_proof(const strategy *s, proof p) {
  p.made_for = s->runs.launch;
  p.launched = s->runs.shapes;
  p.condition = describe_condition(s->task, &p.scenario.given, &p.launched);
  if (p.scenario.blocks_agree)
    p.condition = smem_format(s->task->arena, "%s%sall blocks of a cluster have the same rounds",
                              p.condition ? p.condition : "", p.condition ? " and " : "");
  if (p.scenario.enumerated) {
    SMEM_ASSERT(s->task->arena, !p.condition);
    p.condition = describe_enumerated(s->task->arena, &p.scenario);
  }
  SMEM_PUSH(s->task->arena, s->proofs->all, p);
}

bool tries_exhaustively(const strategy *s, scenario under, const method *how, proof *result) {
  task exact = *s->task;
  for (size_t i = 0; i < s->runs.findings->count; i++)
    if (s->runs.findings->items[i].tag == SMEM_TAG_SAME_VALUE) exact.slice = NULL;
  for (size_t i = 0; exact.precedents && i < exact.precedents->count; i++)
    if (exact.precedents->items[i].tag == SMEM_TAG_SAME_VALUE) exact.slice = NULL;
  if (!exact.slice) exact.slice = slice_kernel(exact.arena, exact.kernel, SLICE_STORED_VALUES);
  under.given = flattened(s->task, &under.given);
  return tries(&exact, under, how, result);
}
