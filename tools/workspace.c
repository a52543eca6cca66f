// Clang is shown the changed texts in place of the files. A job is compiled again only when a file
// that it reads is in a state that it has not yet seen.
#include "workspace.h"

#include "fixits.h"
#include "report/text.h"

// Each round makes views of the pointers that are one call or assignment further on.
enum { MOST_ROUNDS = 32 };

source_file *find_file(const workspace *workspace, const char *path) {
  const json_t *index = json_object_get(workspace->file_indices, path);
  return index ? workspace->files.items[json_integer_value(index)] : NULL;
}

static bool is_in_build_folder(const request *request, const char *path) {
  if (!request->database) return false;
  const char *folder = resolve(NULL, request->database);
  if (!is_directory(folder)) folder = parent_of(folder);
  return below(folder, path) && file_exists(FORMAT("%s/CMakeCache.txt", folder)) &&
         !file_exists(FORMAT("%s/CMakeLists.txt", folder));
}

static void add_file(workspace *workspace, size_t job_index, const char *path) {
  const job *job = &workspace->jobs.items[job_index];
  source_file *file = find_file(workspace, path);
  if (!file) {
    content text;
    // -I can name the toolkit's headers too.
    if ((job->toolkit && below(resolve(job->toolkit, "include"), path)) || read_file(path, &text))
      return;
    file = NEW(source_file, 1);
    *file = (source_file){.path = path, .original = text, .text = text, .kept = text};
    file->takes_library_name = takes_library_name(text);
    if (!is_writable(path)) file->refusal = "its file is read-only";
    if (is_in_build_folder(workspace->request, path))
      file->refusal = "its file is in the build folder";
    json_object_set_new_nocheck(workspace->file_indices, path,
                                json_integer((json_int_t)workspace->files.count));
    PUSH(workspace->files, file);
  }
  if (!flag_of(workspace->outcomes[job_index].unit, "compiled"))
    file->refusal = FORMAT("'%s' includes it, and does not compile", short_path(job->file));
}

static void choose_header(const workspace *workspace, const strings *sources) {
  bool taken = false;
  for (size_t i = 0; i < sources->count; i++) {
    const source_file *file = find_file(workspace, sources->items[i]);
    taken |= file && file->takes_library_name;
  }
  for (size_t i = 0; taken && i < sources->count; i++) {
    source_file *file = find_file(workspace, sources->items[i]);
    if (file) file->macros_only = true;
  }
}

workspace open_workspace(const request *request) {
  workspace workspace = {
      .request = request, .jobs = plan_jobs(request), .file_indices = json_object()};
  workspace.outcomes = compile(request, &workspace.jobs, &(drafts){0});
  workspace.memos = smem_alloc(memory, workspace.jobs.count, sizeof *workspace.memos);
  for (size_t i = 0; i < workspace.jobs.count; i++) {
    const outcome *outcome = &workspace.outcomes[i];
    PUSH(workspace.memos[i], (memo){SMEM_HASH_SEED, *outcome});
    for (size_t at = 0; at < outcome->sources.count; at++)
      add_file(&workspace, i, outcome->sources.items[at]);
    choose_header(&workspace, &outcome->sources);
  }
  return workspace;
}

static uint64_t state_of(const workspace *workspace, size_t job) {
  const strings *sources = &workspace->memos[job].items[0].outcome.sources;
  uint64_t state = SMEM_HASH_SEED;
  for (size_t i = 0; i < sources->count; i++) {
    const source_file *file = find_file(workspace, sources->items[i]);
    if (file && file->text.bytes != file->original.bytes)
      state = smem_hash_text(smem_hash_text(state, file->path), file->text.bytes);
  }
  return state;
}

static bool recall(workspace *workspace, size_t job) {
  const uint64_t state = state_of(workspace, job);
  for (size_t i = 0; i < workspace->memos[job].count; i++) {
    if (workspace->memos[job].items[i].state != state) continue;
    workspace->outcomes[job] = workspace->memos[job].items[i].outcome;
    return true;
  }
  return false;
}

static void compile_changed(workspace *workspace) {
  jobs stale = {0};
  offsets indices = {0};
  for (size_t i = 0; i < workspace->jobs.count; i++) {
    if (recall(workspace, i)) continue;
    PUSH(stale, workspace->jobs.items[i]);
    PUSH(indices, i);
  }
  if (!stale.count) return;
  drafts drafts = {0};
  for (size_t i = 0; i < workspace->files.count; i++) {
    const source_file *file = workspace->files.items[i];
    if (file->text.bytes != file->original.bytes) PUSH(drafts, (draft){file->path, file->text});
  }
  const outcome *outcomes = compile(workspace->request, &stale, &drafts);
  for (size_t i = 0; i < stale.count; i++) {
    const size_t job = indices.items[i];
    workspace->outcomes[job] = outcomes[i];
    PUSH(workspace->memos[job], (memo){state_of(workspace, job), outcomes[i]});
  }
}

static bool queue_fixits(workspace *workspace) {
  bool queued = false;
  for (size_t job = 0; job < workspace->jobs.count; job++) {
    const fixits fixits = read_fixits(workspace->outcomes[job].log);
    const source_file *indexed = NULL;
    offsets lines = {0};
    for (size_t i = 0; i < fixits.count; i++) {
      const fixit *fixit = &fixits.items[i];
      source_file *file =
          find_file(workspace, resolve(workspace->jobs.items[job].directory, fixit->file));
      if (!file || file->refusal) continue;
      if (file != indexed) lines = line_starts(file->text);
      indexed = file;
      const scanned source = {.text = file->text, .lines = lines};
      const edit edit = {offset_of(&source, fixit->line, fixit->column),
                         offset_of(&source, fixit->end_line, fixit->end_column), fixit->text};
      if (fixit->line != fixit->end_line || edit.start > edit.end || edit.end == NOWHERE) continue;
      PUSH(file->pending, edit);
      queued = true;
    }
  }
  return queued;
}

void settle(workspace *workspace) {
  int round = 0;
  do {
    for (size_t i = 0; i < workspace->files.count; i++) {
      source_file *file = workspace->files.items[i];
      if (file->pending.count)
        file->text = with_include(apply_edits(file->text, &file->pending),
                                  file->macros_only ? "macros.h" : "smem.cuh");
      file->pending.count = 0;
    }
    compile_changed(workspace);
  } while (++round < MOST_ROUNDS && queue_fixits(workspace));
}

void keep_changes(workspace *workspace) {
  for (size_t i = 0; i < workspace->files.count; i++)
    workspace->files.items[i]->kept = workspace->files.items[i]->text;
}

void undo_changes(workspace *workspace) {
  for (size_t i = 0; i < workspace->files.count; i++)
    workspace->files.items[i]->text = workspace->files.items[i]->kept;
  compile_changed(workspace);
}
