// `smem fix`. The plugin proposes barriers for one instantiation of each kernel that races, and an
// ordinary check of the changed text judges them in all. So whatever is printed or written has been
// proved as it stands, and has made no other kernel worse.
#include "barriers.h"
#include "base/options.h"
#include "commands.h"
#include "output.h"
#include "results.h"

#include <string.h>

static const char USAGE[] =
    "Usage: smem fix [OPTION...] FILE... [-- COMPILER-FLAG...]\n"
    "       smem fix [OPTION...] -p BUILD_DIR [FILE...] [-- COMPILER-FLAG...]\n"
    "Adds the fewest and cheapest barriers that cure each kernel's races, and proves the result.\n"
    "Prints a diff. Exit status: 0 no fault is left, 1 some are, 2 could not run.\n";

// Each is for an instantiation that the barriers so far have not cured.
enum { MOST_ROUNDS = 6 };

typedef struct {
  size_t job;
  const char *symbol;
} instance;

// A source kernel that has a fault.
typedef struct {
  const json_t *kernel, *fault; // as first seen
  SMEM_LIST(instance) instances;
  barriers added;
  unsigned rounds;
  const char *obstacle; // why it is left alone, or null
} patient;

typedef struct {
  workspace workspace;
  outcome *before;
  SMEM_LIST(patient) patients;
} clinic;

static const json_t *kernel_in(const outcome *outcome, const char *symbol) {
  EACH (kernel, outcome->unit, "kernels")
    if (same(text_of(kernel, "symbol"), symbol)) return kernel;
  return NULL;
}

static const json_t *finding_of(const json_t *kernel, smem_tag tag) {
  EACH (finding, kernel, "findings") {
    const char *name = text_of(finding, "tag");
    if (smem_tag_named(name, strlen(name)) == tag && !flag_of(finding, "silenced")) return finding;
  }
  return NULL;
}

// The first two are what a barrier can cure.
static const smem_tag IN_THE_WAY[] = {SMEM_TAG_RACE, SMEM_TAG_LOCKSTEP, SMEM_TAG_DIVERGENCE,
                                      SMEM_TAG_SAME_VALUE, SMEM_TAG_UNPROVEN};
enum { CURABLE = 2, FAULTS = 4 };

static const json_t *first_among(const json_t *kernel, size_t from, size_t end) {
  for (size_t i = from; i < end; i++)
    if (finding_of(kernel, IN_THE_WAY[i])) return finding_of(kernel, IN_THE_WAY[i]);
  return NULL;
}

static const char *cited(const json_t *finding) {
  const json_t *place = json_object_get(finding, "place");
  return FORMAT("%s at %s:%lld", text_of(finding, "tag"),
                short_path(bytes_of(text_of(place, "file"))), number_of(place, "line"));
}

static patient *patient_for(clinic *c, const json_t *kernel) {
  for (patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++)
    if (json_equal(json_object_get(p->kernel, "place"), json_object_get(kernel, "place"))) return p;
  return NULL;
}

static void admit_patients(clinic *c) {
  const workspace *workspace = &c->workspace;
  bool picks_any = false;
  for (size_t job = 0; job < workspace->jobs.count; job++)
    EACH (kernel, c->before[job].unit, "kernels") {
      if (!smem_picks_kernel(workspace->request->kernels, bytes_of(text_of(kernel, "name"))))
        continue;
      picks_any = true;
      const json_t *fault = first_among(kernel, 0, FAULTS);
      if (fault && !patient_for(c, kernel))
        PUSH(c->patients, (patient){kernel, fault, {0}, {0}, 0, NULL});
    }
  if (!picks_any && workspace->request->kernels)
    fail("--kernel matches no kernel that uses shared memory");
  for (size_t job = 0; job < workspace->jobs.count; job++)
    EACH (kernel, c->before[job].unit, "kernels") {
      patient *p = patient_for(c, kernel);
      if (p) PUSH(p->instances, (instance){job, text_of(kernel, "symbol")});
    }
}

// The last with the gravest finding: the widest blocks tend to come last, and need the most.
static const instance *worst_instance(const clinic *c, const patient *p, const json_t **finding) {
  for (size_t tag = 0; tag < COUNT(IN_THE_WAY); tag++)
    for (size_t i = p->instances.count; i-- > 0;) {
      const instance *one = &p->instances.items[i];
      *finding =
          finding_of(kernel_in(&c->workspace.outcomes[one->job], one->symbol), IN_THE_WAY[tag]);
      if (*finding) return one;
    }
  return NULL;
}

// With `alone`, only that one's.
static void try_barriers(clinic *c, const patient *alone) {
  barriers all = {0};
  for (const patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++)
    for (size_t i = 0; i < p->added.count && !p->obstacle && (!alone || p == alone); i++)
      add_barrier(&all, p->added.items[i]);
  want_barriers(&all);
  try_edits(&c->workspace);
}

static const char *why_uncured(const patient *p, const json_t *finding) {
  if (first_among(p->kernel, CURABLE, FAULTS))
    return FORMAT("no barrier cures the %s; mend or silence that first",
                  cited(first_among(p->kernel, CURABLE, FAULTS)));
  return p->added.count ? FORMAT("with barriers for the %s, an instantiation still has an %s",
                                 cited(p->fault), text_of(finding, "tag"))
                        : FORMAT("no barriers that cure the %s give a proof", cited(p->fault));
}

// Returns whether any patient got more.
static bool propose_barriers(clinic *c) {
  const workspace *workspace = &c->workspace;
  strings *symbols = NEW(strings, workspace->jobs.count);
  const json_t *finding = NULL;
  for (patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++) {
    const instance *worst = p->obstacle ? NULL : worst_instance(c, p, &finding);
    if (worst) PUSH(symbols[worst->job], worst->symbol);
  }
  const outcome *repairs = ask_for_repairs(workspace, symbols);
  bool any = false;
  for (patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++) {
    const instance *worst = p->obstacle ? NULL : worst_instance(c, p, &finding);
    if (!worst) continue;
    const barriers more =
        barriers_proposed(workspace, kernel_in(&repairs[worst->job], worst->symbol), &p->obstacle);
    if (!p->obstacle && (!more.count || p->rounds++ == MOST_ROUNDS))
      p->obstacle = why_uncured(p, finding);
    for (size_t i = 0; i < more.count; i++) add_barrier(&p->added, more.items[i]);
    any = true;
  }
  return any;
}

// What the last trial has made worse, in words; or null. A fault may have hidden a condition.
static const char *harm_done(clinic *c) {
  for (size_t job = 0; job < c->workspace.jobs.count; job++) {
    const outcome *now = &c->workspace.outcomes[job];
    const char *file = short_path(c->workspace.jobs.items[job].file);
    if (flag_of(c->before[job].unit, "compiled") &&
        (!flag_of(now->unit, "compiled") ||
         size_of(now->unit, "kernels") != size_of(c->before[job].unit, "kernels")))
      return FORMAT("'%s' would not compile, or have another fault", file);
    EACH (old, c->before[job].unit, "kernels") {
      const json_t *kernel = kernel_in(now, text_of(old, "symbol"));
      const bool was_faulty = patient_for(c, old) != NULL;
      for (smem_tag tag = 0; tag < SMEM_TAG_COUNT; tag++)
        if (finding_of(kernel, tag) && !finding_of(old, tag) &&
            !(was_faulty &&
              (tag == SMEM_TAG_ASSUMES || tag == SMEM_TAG_UNINIT || tag == SMEM_TAG_BOUNDS)))
          return FORMAT("'%s' would get an smem-%s", text_of(old, "name"), smem_tag_name(tag));
    }
  }
  return NULL;
}

// Returns whether it has given any patient up.
static bool drop_harmful(clinic *c) {
  const char *harm = harm_done(c);
  patient *last = NULL;
  for (patient *p = c->patients.items; harm && p < c->patients.items + c->patients.count; p++) {
    if (p->obstacle || !p->added.count) continue;
    last = p;
    try_barriers(c, p);
    if (!harm_done(c)) continue;
    harm = harm_done(c);
    break;
  }
  if (last) last->obstacle = FORMAT("with the barriers that cure it, %s", harm);
  return last != NULL;
}

static bool all_are_cured(clinic *c) {
  const json_t *finding = NULL;
  for (const patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++)
    if (!p->obstacle && worst_instance(c, p, &finding)) return false;
  return !harm_done(c);
}

// A later instantiation's barrier may stand for an earlier one's.
static void drop_needless(clinic *c, patient *p) {
  for (size_t i = p->added.count; p->rounds > 1 && !p->obstacle && i-- > 0;) {
    const barrier tried = p->added.items[i];
    p->added.items[i] = p->added.items[--p->added.count];
    try_barriers(c, NULL);
    if (!all_are_cured(c)) PUSH(p->added, tried);
  }
}

static int tell_outcome(const clinic *c, size_t files) {
  size_t cured = 0;
  barriers all = {0};
  for (const patient *p = c->patients.items; p < c->patients.items + c->patients.count; p++) {
    const json_t *place = json_object_get(p->kernel, "place");
    const char *name = text_of(p->kernel, "name");
    if (p->obstacle)
      tell("%s:%lld: left '%.*s' alone: %s", short_path(bytes_of(text_of(place, "file"))),
           number_of(place, "line"), (int)strcspn(name, "<"), name, p->obstacle);
    cured += !p->obstacle;
    for (size_t i = 0; i < p->added.count && !p->obstacle; i++)
      add_barrier(&all, p->added.items[i]);
  }
  const char *what = FORMAT("%s with %s in %s", counted(cured, "kernel"),
                            counted(all.count, "barrier"), counted(files, "file"));
  if (!files)
    tell("nothing to change");
  else if (c->workspace.request->write)
    tell("cured %s", what);
  else
    tell("would cure %s; --write makes the changes", what);
  return cured == c->patients.count ? EXIT_CLEAN : EXIT_FINDINGS;
}

static void require_results(const clinic *c) {
  json_t *units = json_array();
  for (size_t job = 0; job < c->workspace.jobs.count; job++)
    json_array_append_new(units, json_deep_copy(c->before[job].unit));
  const json_t *results = merge_units(units);
  print_compile_errors(stderr, results);
  if (shortfall(results)) fail("%s", shortfall(results));
  EACH (finding, results, "findings")
    if (stops_proof(finding)) fail("errors keep the proof from running; 'smem check' shows them");
}

int fix_command(int argc, char **argv) {
  const request request = parse_request(argc, argv, FOR_FIX, USAGE);
  clinic c = {.workspace = open_workspace(&request, AS_ONE_PROGRAM)};
  c.before = NEW(outcome, c.workspace.jobs.count);
  memcpy(c.before, c.workspace.outcomes, c.workspace.jobs.count * sizeof *c.before);
  require_results(&c);
  admit_patients(&c);
  while (propose_barriers(&c) || drop_harmful(&c)) try_barriers(&c, NULL);
  for (size_t i = 0; i < c.patients.count; i++) drop_needless(&c, &c.patients.items[i]);
  try_barriers(&c, NULL);
  return tell_outcome(&c, deliver_edits(&c.workspace));
}
