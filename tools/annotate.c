// `smem annotate`. A `__shared__` is a candidate if every kernel that reaches its variables is
// proved. All candidates are tried together; a group that makes any file worse is halved, until the
// ones to leave alone are found. So whatever is printed or written has compiled as it stands.
#include "commands.h"
#include "output.h"
#include "process.h"
#include "report/store.h"
#include "results.h"
#include "workspace.h"

#include <string.h>

static const char USAGE[] =
    "Usage: smem annotate [OPTION...] FILE... [-- COMPILER-FLAG...]\n"
    "       smem annotate [OPTION...] -p BUILD_DIR [FILE...] [-- COMPILER-FLAG...]\n"
    "Turns each proved __shared__ into SMEM_SHARED, adds the include and the SMEM_VIEW and const\n"
    "that the type rules ask for, and checks that the result compiles. Prints a diff.\n";

typedef struct {
  source_file *file;
  size_t keyword;
  const char *name;
  json_int_t line;
  const char *obstacle; // why it is left alone, or null
  bool done;
} candidate;

typedef SMEM_LIST(candidate *) candidates;

typedef struct {
  workspace workspace;
  outcome *accepted; // of each job, with the changes that have been kept
  candidates candidates;
  json_t *candidate_indices;
} annotator;

static const char *obstacle_in(const json_t *kernel, const request *request) {
  const smem_verdict verdict = verdict_of(kernel);
  if (verdict == SMEM_VERDICT_PROVED) return NULL;
  if (verdict != SMEM_VERDICT_CONDITIONAL)
    return FORMAT("'%s' is %s", text_of(kernel, "name"), text_of(kernel, "verdict"));
  if (request->conditional) return NULL;
  return FORMAT("'%s' is proved only for some block shapes; add SMEM_BLOCK, or use --conditional",
                text_of(kernel, "name"));
}

// Variables that one declaration names share a candidate.
static candidate *candidate_for(annotator *annotator, source_file *file, const scanned *source,
                                const json_t *object) {
  const json_t *place = json_object_get(object, "place");
  const size_t offset =
      offset_of(source, (size_t)number_of(place, "line"), (size_t)number_of(place, "column"));
  const size_t keyword = keyword_of(source, offset);
  const char *key = FORMAT("%p %zu %zu", (void *)file, keyword, keyword == NOWHERE ? offset : 0);
  if (json_object_get(annotator->candidate_indices, key))
    return annotator->candidates.items[number_of(annotator->candidate_indices, key)];
  candidate *made = NEW(candidate, 1);
  *made = (candidate){.file = file,
                      .keyword = keyword,
                      .name = text_of(object, "name"),
                      .line = number_of(place, "line"),
                      .obstacle = keyword == NOWHERE ? "a macro declares it" : file->refusal};
  json_object_set_new(annotator->candidate_indices, key,
                      json_integer((json_int_t)annotator->candidates.count));
  PUSH(annotator->candidates, made);
  return made;
}

static void find_candidates(annotator *annotator) {
  const workspace *workspace = &annotator->workspace;
  scanned source = {0};
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    EACH (kernel, workspace->outcomes[job].unit, "kernels") {
      EACH (object, kernel, "objects") {
        const char *path = bytes_of(text_of(json_object_get(object, "place"), "file"));
        source_file *file = find_file(workspace, path);
        if (!file || flag_of(object, "annotated")) continue;
        if (source.text.bytes != file->text.bytes) source = scan(file->text);
        candidate *candidate = candidate_for(annotator, file, &source, object);
        if (!candidate->obstacle) candidate->obstacle = obstacle_in(kernel, workspace->request);
      }
    }
  }
}

static const char *first_error(const outcome *outcome) {
  const strings lines = split(outcome->log, "\n");
  for (size_t i = 0; i < lines.count; i++)
    if (is_error(lines.items[i])) return strstr(lines.items[i], "error: ");
  return text_of(outcome->unit, "errors");
}

// Null, or in what way a job has got worse.
static const char *regression(const outcome *before, const outcome *after) {
  if (before->unit == after->unit) return NULL;
  if (!flag_of(after->unit, "compiled") || count_errors(after->unit) > count_errors(before->unit) ||
      size_of(after->unit, "kernels") < size_of(before->unit, "kernels"))
    return FORMAT("annotated, it gives this %s", first_error(after));
  json_auto_t *verdicts = json_object();
  EACH (kernel, before->unit, "kernels")
    json_object_set(verdicts, text_of(kernel, "symbol"), kernel);
  EACH (kernel, after->unit, "kernels") {
    const json_t *earlier = json_object_get(verdicts, text_of(kernel, "symbol"));
    if (earlier && verdict_of(kernel) > verdict_of(earlier))
      return FORMAT("annotated, '%s' is %s", text_of(kernel, "name"), text_of(kernel, "verdict"));
  }
  return NULL;
}

static void accept(annotator *annotator) {
  workspace *workspace = &annotator->workspace;
  keep_changes(workspace);
  memcpy(annotator->accepted, workspace->outcomes, workspace->jobs.count * sizeof(outcome));
}

static bool has_type_errors(const outcome *outcome) {
  return count_errors(outcome->unit) && !size_of(outcome->unit, "kernels");
}

// Cures the type errors in what the user has annotated, since they keep the proof from running.
static void cure_type_errors(annotator *annotator) {
  workspace *workspace = &annotator->workspace;
  accept(annotator);
  settle(workspace);
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    const outcome *outcome = &workspace->outcomes[job];
    if (outcome->unit != annotator->accepted[job].unit &&
        (!flag_of(outcome->unit, "compiled") || has_type_errors(outcome)))
      undo_changes(workspace);
  }
  accept(annotator);
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    const outcome *outcome = &workspace->outcomes[job];
    if (!has_type_errors(outcome)) continue;
    for (size_t i = 0; i < outcome->sources.count; i++) {
      source_file *file = find_file(workspace, outcome->sources.items[i]);
      if (file) file->refusal = FORMAT("'%s' has errors", short_path(outcome->sources.items[0]));
    }
  }
}

// Returns how many of the group it annotated.
static size_t try_group(annotator *annotator, candidate **group, size_t count) {
  workspace *workspace = &annotator->workspace;
  scanned source = {0};
  for (size_t i = 0; i < count; i++) {
    source_file *file = group[i]->file;
    if (source.text.bytes != file->text.bytes) source = scan(file->text);
    const token *keyword = &source.tokens.items[source.keywords.items[group[i]->keyword]];
    PUSH(file->pending, (edit){keyword->start, keyword->end, "SMEM_SHARED"});
  }
  settle(workspace);
  const char *obstacle = NULL;
  for (size_t job = 0; job < workspace->jobs.count && !obstacle; job++)
    obstacle = regression(&annotator->accepted[job], &workspace->outcomes[job]);
  for (size_t i = 0; i < count; i++) {
    group[i]->obstacle = obstacle;
    group[i]->done = !obstacle;
  }
  if (!obstacle) {
    accept(annotator);
    return count;
  }
  undo_changes(workspace);
  if (count == 1) return 0;
  const size_t first = try_group(annotator, group, count / 2);
  return first + try_group(annotator, group + count / 2, count - count / 2);
}

// It goes on until a pass gains nothing, which is the pass that a second run would make.
static size_t annotate_all(annotator *annotator) {
  candidates open = {0};
  for (size_t i = 0; i < annotator->candidates.count; i++)
    if (!annotator->candidates.items[i]->obstacle) PUSH(open, annotator->candidates.items[i]);
  const size_t all = open.count;
  while (open.count && try_group(annotator, open.items, open.count)) {
    size_t left = 0;
    for (size_t i = 0; i < open.count; i++)
      if (!open.items[i]->done) open.items[left++] = open.items[i];
    open.count = left;
  }
  return all - open.count;
}

static void write_files(const drafts *changes, const workspace *workspace) {
  for (size_t i = 0; i < changes->count; i++) {
    const char *path = changes->items[i].path;
    content now;
    if (read_file(path, &now) || !same_content(now, find_file(workspace, path)->original))
      fail("'%s' changed while it was being annotated; nothing was written", short_path(path));
    if (!is_writable(parent_of(path)))
      fail("cannot write in '%s'; nothing was written", short_path(parent_of(path)));
  }
  // The files depend on each other, so it is all of them or none.
  hold_interrupts();
  for (size_t i = 0; i < changes->count; i++) {
    const draft *change = &changes->items[i];
    const char *failure = smem_replace_file(change->path, change->text.bytes, change->text.length);
    if (!failure) continue;
    while (i--) {
      const source_file *file = find_file(workspace, changes->items[i].path);
      if (smem_replace_file(file->path, file->original.bytes, file->original.length))
        tell("'%s' stays annotated", short_path(file->path));
    }
    fail("cannot write '%s': %s", short_path(change->path), failure);
  }
  allow_interrupts();
}

// Neighbours with one reason share a line.
static void tell_obstacles(const candidates *all) {
  for (size_t at = 0; at < all->count;) {
    const candidate *first = all->items[at++];
    if (first->done) continue;
    size_t more = 0;
    for (; at < all->count && !all->items[at]->done && all->items[at]->file == first->file &&
           same(all->items[at]->obstacle, first->obstacle);
         at++)
      more++;
    tell("%s:%lld: left '%s'%s alone: %s", short_path(first->file->path), first->line, first->name,
         more ? FORMAT(" and %zu more", more) : "", first->obstacle);
  }
}

static void tell_outcome(const annotator *annotator, size_t annotated, size_t files) {
  tell_obstacles(&annotator->candidates);
  const char *what = FORMAT("%s in %s", counted(annotated, "declaration"), counted(files, "file"));
  if (!files)
    tell("nothing to change");
  else if (annotator->workspace.request->write)
    tell("annotated %s", what);
  else
    tell("would annotate %s; --write makes the changes", what);
}

int annotate_command(int argc, char **argv) {
  const request request = parse_request(argc, argv, FOR_ANNOTATE, USAGE);
  annotator annotator = {.workspace = open_workspace(&request), .candidate_indices = json_object()};
  const workspace *workspace = &annotator.workspace;
  annotator.accepted = NEW(outcome, workspace->jobs.count);
  cure_type_errors(&annotator);
  find_candidates(&annotator);
  const size_t annotated = annotate_all(&annotator);

  drafts changes = {0};
  for (size_t i = 0; i < workspace->files.count; i++) {
    const source_file *file = workspace->files.items[i];
    if (same_content(file->text, file->original)) continue;
    PUSH(changes, (draft){file->path, file->text});
    if (!request.write) print_diff(stdout, short_path(file->path), file->original, file->text);
  }
  if (request.write) write_files(&changes, workspace);
  tell_outcome(&annotator, annotated, changes.count);

  json_t *units = json_array();
  bool has_errors = false;
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    json_array_append_new(units, json_deep_copy(workspace->outcomes[job].unit));
    has_errors |= count_errors(workspace->outcomes[job].unit) > 0;
  }
  const json_t *results = merge_units(units);
  print_compile_errors(stderr, results);
  if (shortfall(results)) fail("%s", shortfall(results));
  if (has_errors) tell("code that was already annotated has errors; 'smem check' shows them");
  return has_errors ? EXIT_FINDINGS : EXIT_CLEAN;
}
