// `smem annotate`. A `__shared__` is a candidate if every kernel that reaches its variables is
// proved. All candidates are tried together, again and again, with the views that they turn out to
// need and without those that turn out to do harm, until a trial draws no complaint. So whatever is
// printed or written has compiled as it stands, with the same verdicts and layouts.
#include "base/options.h"
#include "blame.h"
#include "commands.h"
#include "output.h"
#include "results.h"

#include <string.h>

static const char USAGE[] =
    "Usage: smem annotate [OPTION...] FILE... [-- COMPILER-FLAG...]\n"
    "       smem annotate [OPTION...] -p BUILD_DIR [FILE...] [-- COMPILER-FLAG...]\n"
    "Turns each proved __shared__ into SMEM_SHARED_NATURAL, adds the include and each SMEM_VIEW "
    "that\n"
    "the type rules ask for, and checks that the program stays the same. Prints a diff.\n";

// Each trial makes views of the pointers that are one call or assignment further on.
enum { LONGEST_CHAIN = 32 };

static const char *obstacle_in(const json_t *kernel, const request *request) {
  const smem_verdict verdict = verdict_of(kernel);
  if (verdict == SMEM_VERDICT_PROVED) return NULL;
  if (verdict != SMEM_VERDICT_CONDITIONAL)
    return FORMAT("'%s' is %s", text_of(kernel, "name"), text_of(kernel, "verdict"));
  if (request->conditional) return NULL;
  return FORMAT("'%s' is proved only for some launches; state which, or use --conditional",
                text_of(kernel, "name"));
}

static bool is_picked(const request *request, const json_t *kernel) {
  return smem_picks_kernel(request->kernels, bytes_of(text_of(kernel, "name")));
}

static void tell_unpicked(const request *request, const json_t *results) {
  size_t count = 0;
  EACH (kernel, results, "kernels") count += !is_picked(request, kernel);
  if (count && count == size_of(results, "kernels"))
    fail("--kernel matches no kernel that uses shared memory");
  if (count) tell("left out %s that --kernel does not name", counted(count, "kernel"));
}

static mark_list find_candidates(marks *marks) {
  const workspace *workspace = marks->workspace;
  mark_list candidates = {0};
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    EACH (kernel, workspace->outcomes[job].unit, "kernels") {
      EACH (object, kernel, "objects") {
        if (flag_of(object, "annotated")) continue;
        mark *mark = mark_for_object(marks, object);
        if (!mark->is_candidate && is_picked(workspace->request, kernel)) {
          PUSH(candidates, mark);
          mark->is_candidate = true;
        }
        if (!mark->obstacle) mark->obstacle = mark->file->refusal;
        if (!mark->obstacle) mark->obstacle = obstacle_in(kernel, workspace->request);
      }
    }
  }
  return candidates;
}

// Gives each the obstacle of a view that it needs, and returns whether any got one.
static bool inherit_obstacles(const mark_list *marks) {
  bool changed = false;
  for (size_t i = 0; i < marks->count; i++) {
    mark *mark = marks->items[i];
    for (size_t at = 0; at < mark->needs.count && !mark->obstacle; at++) {
      mark->obstacle = mark->needs.items[at]->obstacle;
      changed |= mark->obstacle != NULL;
    }
  }
  return changed;
}

static void choose(mark *mark) {
  if (mark->is_tried) return;
  mark->is_tried = true;
  for (size_t i = 0; i < mark->needs.count; i++) choose(mark->needs.items[i]);
}

static void choose_trial(const marks *marks, const mark_list *roots) {
  while (inherit_obstacles(&marks->all)) continue;
  inherit_obstacles(roots);
  for (size_t i = 0; i < marks->all.count; i++)
    marks->all.items[i]->is_tried = marks->all.items[i]->is_kept;
  for (size_t i = 0; i < roots->count; i++) roots->items[i]->is_tried = false;
  for (size_t i = 0; i < roots->count; i++)
    if (!roots->items[i]->obstacle) choose(roots->items[i]);
}

// Keeps those of `roots` that can be kept, and what they need. `owns` has each job's own, or null.
static void settle(marks *marks, const mark_list *roots, mark *const *owns) {
  const workspace *workspace = marks->workspace;
  outcome *before = NEW(outcome, workspace->jobs.count);
  memcpy(before, workspace->outcomes, workspace->jobs.count * sizeof *before);
  bool stands = false;
  for (int trial = 0; !stands; trial++) {
    choose_trial(marks, roots);
    try_marks(marks);
    stands = true;
    for (size_t job = 0; job < workspace->jobs.count; job++)
      if (judge_trial(marks, job, &before[job], owns[job], trial >= LONGEST_CHAIN)) stands = false;
  }
  for (size_t i = 0; i < marks->all.count; i++)
    marks->all.items[i]->is_kept = marks->all.items[i]->is_tried;
}

// Cures the type errors in what the user has annotated, since they keep the proof from running.
static void cure_type_errors(marks *marks) {
  const workspace *workspace = marks->workspace;
  mark **owns = NEW(mark *, workspace->jobs.count);
  mark_list roots = {0};
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    if (!has_type_errors(&workspace->outcomes[job])) continue;
    owns[job] = NEW(mark, 1);
    PUSH(roots, owns[job]);
  }
  settle(marks, &roots, owns);
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    const outcome *outcome = &workspace->outcomes[job];
    if (!has_type_errors(outcome)) continue;
    for (size_t i = 0; i < outcome->sources.count; i++) {
      source_file *file = find_file(workspace, outcome->sources.items[i]);
      if (file) file->refusal = FORMAT("'%s' has errors", short_path(outcome->sources.items[0]));
    }
  }
}

// Neighbours with one reason share a line.
static void tell_obstacles(const mark_list *all) {
  for (size_t at = 0; at < all->count;) {
    const mark *first = all->items[at++];
    if (first->is_kept) continue;
    size_t more = 0;
    for (; at < all->count && !all->items[at]->is_kept &&
           same(all->items[at]->file->path, first->file->path) &&
           same(all->items[at]->obstacle, first->obstacle);
         at++)
      more++;
    tell("%s:%lld: left '%s'%s alone: %s", short_path(first->file->path), first->line, first->name,
         more ? FORMAT(" and %zu more", more) : "", first->obstacle);
  }
}

static void tell_outcome(const request *request, const mark_list *candidates, size_t files) {
  tell_obstacles(candidates);
  size_t annotated = 0;
  for (size_t i = 0; i < candidates->count; i++) annotated += candidates->items[i]->is_kept;
  const char *what = FORMAT("%s in %s", counted(annotated, "declaration"), counted(files, "file"));
  if (!files)
    tell("nothing to change");
  else if (request->write)
    tell("annotated %s", what);
  else
    tell("would annotate %s; --write makes the changes", what);
}

int annotate_command(int argc, char **argv) {
  const request request = parse_request(argc, argv, FOR_ANNOTATE, USAGE);
  workspace workspace = open_workspace(&request, FILE_BY_FILE);
  marks marks = open_marks(&workspace);
  cure_type_errors(&marks);
  const mark_list candidates = find_candidates(&marks);
  settle(&marks, &candidates, NEW(mark *, workspace.jobs.count));
  tell_outcome(&request, &candidates, deliver_edits(&workspace));

  json_t *units = json_array();
  bool has_errors = false;
  for (size_t job = 0; job < workspace.jobs.count; job++) {
    json_array_append_new(units, json_deep_copy(workspace.outcomes[job].unit));
    has_errors |= count_errors(workspace.outcomes[job].unit) > 0;
  }
  const json_t *results = merge_units(units);
  print_compile_errors(stderr, results);
  if (shortfall(results)) fail("%s", shortfall(results));
  tell_unpicked(&request, results);
  if (has_errors) tell("code that was already annotated has errors; 'smem check' shows them");
  return has_errors ? EXIT_FINDINGS : EXIT_CLEAN;
}
