// Clang is shown the changed texts in place of the files. A job is compiled again only when a file
// that it reads is in a state that it has not yet seen.
#include "workspace.h"

#include "process.h"
#include "program.h"
#include "report/store.h"
#include "report/text.h"

#include <string.h>
#include <unistd.h>

source_file *find_file(const workspace *workspace, const char *path) {
  const json_t *index = json_object_get(workspace->file_indices, path);
  return index ? workspace->files.items[json_integer_value(index)] : NULL;
}

const scanned *tokens_of(source_file *file) {
  if (!file->scanned) {
    file->scanned = NEW(scanned, 1);
    *file->scanned = scan(file->original);
  }
  return file->scanned;
}

static bool is_in_build_folder(const request *request, const char *path) {
  if (!request->database) return false;
  const char *folder = resolve(NULL, request->database);
  if (!is_directory(folder)) folder = parent_of(folder);
  return below(folder, path) && file_exists(FORMAT("%s/CMakeCache.txt", folder)) &&
         !file_exists(FORMAT("%s/CMakeLists.txt", folder));
}

// PyTorch names its own headers with -I.
static bool is_in_python_package(const char *path) {
  return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

// After a #line, the compiler's places are no longer those of the text.
static bool renames_lines(content text) {
  for (const char *at = text.bytes; (at = strchr(at, '#')); at++) {
    const char *before = at;
    while (before > text.bytes && (before[-1] == ' ' || before[-1] == '\t')) before--;
    if (before > text.bytes + bom_length(text) && before[-1] != '\n' && before[-1] != '\r')
      continue;
    const char *name = at + 1 + strspn(at + 1, " \t");
    if (starts_with(name, "line") || (*name >= '0' && *name <= '9')) return true;
  }
  return false;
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
    *file = (source_file){.path = path, .original = text, .text = text};
    if (renames_lines(text)) file->refusal = "the file has #line directives";
    if (!is_writable(path)) file->refusal = "the file is read-only";
    if (is_in_python_package(path) && !is_in_python_package(job->file))
      file->refusal = "the file is part of an installed package";
    if (is_in_build_folder(workspace->request, path))
      file->refusal = "the file is in the build folder";
    json_object_set_new_nocheck(workspace->file_indices, path,
                                json_integer((json_int_t)workspace->files.count));
    PUSH(workspace->files, file);
  }
  if (!flag_of(workspace->outcomes[job_index].unit, "compiled"))
    file->refusal = FORMAT("'%s' includes it, and does not compile", short_path(job->file));
}

workspace open_workspace(const request *request, view view) {
  workspace workspace = {
      .request = request, .jobs = plan_jobs(request), .file_indices = json_object()};
  workspace.outcomes = view == FILE_BY_FILE ? compile(request, &workspace.jobs, &(drafts){0})
                                            : compile_program(request, &workspace.jobs, &(jobs){0});
  workspace.memos = smem_alloc(memory, workspace.jobs.count, sizeof *workspace.memos);
  for (size_t i = 0; i < workspace.jobs.count; i++) {
    const outcome *outcome = &workspace.outcomes[i];
    workspace.jobs.items[i].links = outcome->surroundings;
    PUSH(workspace.memos[i], (memo){SMEM_HASH_SEED, *outcome});
    for (size_t at = 0; at < outcome->sources.count; at++)
      add_file(&workspace, i, outcome->sources.items[at]);
  }
  return workspace;
}

static uint64_t state_of(const workspace *workspace, size_t job) {
  const strings *sources = &workspace->memos[job].items[0].outcome.sources;
  uint64_t state = SMEM_HASH_SEED;
  for (size_t i = 0; i < sources->count; i++) {
    const source_file *file = find_file(workspace, sources->items[i]);
    if (file && file->made.count)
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

drafts drafts_of(const workspace *workspace) {
  drafts drafts = {0};
  for (size_t i = 0; i < workspace->files.count; i++) {
    const source_file *file = workspace->files.items[i];
    if (file->made.count) PUSH(drafts, (draft){file->path, file->text});
  }
  return drafts;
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
  const drafts drafts = drafts_of(workspace);
  const outcome *outcomes = compile(workspace->request, &stale, &drafts);
  for (size_t i = 0; i < stale.count; i++) {
    const size_t job = indices.items[i];
    workspace->outcomes[job] = outcomes[i];
    PUSH(workspace->memos[job], (memo){state_of(workspace, job), outcomes[i]});
  }
}

void try_edits(workspace *workspace) {
  for (size_t i = 0; i < workspace->files.count; i++) {
    source_file *file = workspace->files.items[i];
    const content text = apply_edits(file->original, &file->wanted);
    if (!same_content(text, file->text)) file->lines = (offsets){0};
    file->text = text;
    file->made = file->wanted;
    file->wanted = (edits){0};
  }
  compile_changed(workspace);
}

spot spot_at(const workspace *workspace, const char *path, size_t line, size_t column) {
  source_file *file = find_file(workspace, path);
  if (!file) return (spot){0};
  if (!file->lines.count) file->lines = line_starts(file->text);
  if (!line || !column || line > file->lines.count) return (spot){0};
  size_t offset = file->lines.items[line - 1] + column - 1;
  if (offset > file->text.length) return (spot){0};
  // Undoes the edits before it, one after the other.
  for (size_t i = 0; i < file->made.count && file->made.items[i].start <= offset; i++) {
    const edit *edit = &file->made.items[i];
    const size_t written_end = edit->start + strlen(edit->text);
    if (offset < written_end) return (spot){file, edit->start, edit};
    offset = offset - written_end + edit->end;
  }
  return (spot){file, offset, NULL};
}

spot spot_of(const workspace *workspace, const json_t *place) {
  return spot_at(workspace, bytes_of(text_of(place, "file")), (size_t)number_of(place, "line"),
                 (size_t)number_of(place, "column"));
}

static void write_files(source_file *const *files, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *path = files[i]->path;
    content now;
    if (read_file(path, &now) || !same_content(now, files[i]->original))
      fail("'%s' changed in the meantime; nothing was written", short_path(path));
    if (!is_writable(parent_of(path)))
      fail("cannot write in '%s'; nothing was written", short_path(parent_of(path)));
  }
  // The files depend on each other, so it is all of them or none.
  hold_interrupts();
  for (size_t i = 0; i < count; i++) {
    const source_file *file = files[i];
    const char *failure = smem_replace_file(file->path, file->text.bytes, file->text.length);
    if (!failure) continue;
    while (i--)
      if (smem_replace_file(files[i]->path, files[i]->original.bytes, files[i]->original.length))
        tell("'%s' stays changed", short_path(files[i]->path));
    fail("cannot write '%s': %s", short_path(file->path), failure);
  }
  allow_interrupts();
}

size_t deliver_edits(const workspace *workspace) {
  SMEM_LIST(source_file *) changed = {0};
  for (size_t i = 0; i < workspace->files.count; i++) {
    source_file *file = workspace->files.items[i];
    if (same_content(file->text, file->original)) continue;
    PUSH(changed, file);
    if (workspace->request->write) continue;
    // A diff has to be exact for the program that applies it, and harmless for a terminal.
    text_builder diff;
    print_diff(start_text(&diff), short_path(file->path), file->original, &file->made);
    const char *text = finish_text(&diff);
    if (isatty(STDOUT_FILENO)) diff.length = strlen(text = printable(text));
    (void)fwrite(text, 1, diff.length, stdout);
  }
  if (workspace->request->write) write_files(changed.items, changed.count);
  return changed.count;
}
