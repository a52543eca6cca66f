#include "mending.h"

#include "clang_command.h"
#include "left_out.h"
#include "nvcc_dialect.h"

#include <stdlib.h>
#include <string.h>

// An error can hide the next one, in the template that it keeps from being instantiated.
enum { MOST_ROUNDS = 4 };

// A file that a failed compile read.
typedef struct {
  const char *path;
  complaints complaints;
  bool changed;
} suspect;

typedef struct {
  SMEM_LIST(suspect) list;
  json_t *indices; // by path
} suspects;

static size_t suspect_for(suspects *suspects, const char *path) {
  if (!json_object_get(suspects->indices, path)) {
    json_object_set_new_nocheck(suspects->indices, path,
                                json_integer((json_int_t)suspects->list.count));
    PUSH(suspects->list, (suspect){.path = path});
  }
  return (size_t)number_of(suspects->indices, path);
}

// "FILE:LINE:COLUMN: error: TEXT". Returns the file, or null for another line.
static const char *read_diagnostic(const char *line, const char *kind, complaint *result) {
  const char *end = strstr(line, kind);
  if (!end) return NULL;
  result->text = end + strlen(kind);
  size_t *const numbers[] = {&result->column, &result->line};
  for (size_t i = 0; i < COUNT(numbers); i++) {
    end = memrchr(line, ':', (size_t)(end - line));
    if (!end) return NULL;
    *numbers[i] = strtoul(end + 1, NULL, 10);
  }
  return copy_text(line, (size_t)(end - line));
}

// The files that the compile read or complained of; the latter may be system headers. An error in
// a macro is also a complaint about the macro's own text.
static offsets accuse(suspects *suspects, const job *job, const outcome *outcome) {
  offsets accused = {0};
  for (size_t i = 0; i < outcome->sources.count; i++)
    PUSH(accused, suspect_for(suspects, outcome->sources.items[i]));
  const strings lines = split(outcome->log, "\n");
  const char *error = NULL;
  for (size_t i = 0; i < lines.count; i++) {
    complaint complaint;
    const char *file = read_diagnostic(lines.items[i], ": error: ", &complaint);
    if (file) {
      error = complaint.text;
    } else if (error) {
      file = read_diagnostic(lines.items[i], ": note: expanded from macro ", &complaint);
      complaint.text = error;
      // The notes of an instantiation, and their own macros, follow.
      if (!file) error = NULL;
    }
    if (!file) continue;
    const size_t index = suspect_for(suspects, resolve(job->directory, file));
    PUSH(accused, index);
    PUSH(suspects->list.items[index].complaints, complaint);
  }
  return accused;
}

static bool correct_in_draft(drafts *drafts, const suspect *suspect) {
  size_t at = 0;
  while (at < drafts->count && !same(drafts->items[at].path, suspect->path)) at++;
  content text;
  if (at < drafts->count)
    text = drafts->items[at].text;
  else if (read_file(suspect->path, &text))
    return false;
  const content corrected = correct_nvcc_slips(text, &suspect->complaints);
  if (corrected.bytes == text.bytes) return false;
  if (at == drafts->count) PUSH(*drafts, (draft){.path = suspect->path});
  drafts->items[at].text = corrected;
  return true;
}

// Not one that was stopped, or that the plugin's own findings ended.
static bool is_rejected(const job *job, const outcome *outcome) {
  if (!job->for_nvcc || outcome->is_late || flag_of(outcome->unit, "compiled")) return false;
  const strings lines = split(outcome->log, "\n");
  for (size_t i = 0; i < lines.count; i++)
    if (is_error(lines.items[i]) && !strstr(lines.items[i], " [smem-")) return true;
  return false;
}

// Corrects the drafts, and returns those of the `candidates` that this concerns.
static offsets correct(drafts *drafts, const jobs *all, const outcome *outcomes,
                       const offsets *candidates) {
  suspects suspects = {.indices = json_object()};
  offsets *accused = NEW(offsets, candidates->count);
  for (size_t i = 0; i < candidates->count; i++) {
    const size_t index = candidates->items[i];
    if (is_rejected(&all->items[index], &outcomes[index]))
      accused[i] = accuse(&suspects, &all->items[index], &outcomes[index]);
  }
  json_decref(suspects.indices);
  for (size_t i = 0; i < suspects.list.count; i++)
    suspects.list.items[i].changed = correct_in_draft(drafts, &suspects.list.items[i]);
  offsets again = {0};
  for (size_t i = 0; i < candidates->count; i++) {
    bool changed = false;
    for (size_t at = 0; at < accused[i].count; at++)
      changed |= suspects.list.items[accused[i].items[at]].changed;
    if (changed) PUSH(again, candidates->items[i]);
  }
  return again;
}

static void run_as_clang(job_runner *run, const request *request, const jobs *all,
                         const drafts *drafts, outcome *outcomes) {
  jobs again = {0};
  offsets indices = {0};
  for (size_t i = 0; i < all->count; i++) {
    job job = all->items[i];
    if (!is_rejected(&job, &outcomes[i]) || !contains(&job.command, "-D" AS_NVCC)) continue;
    job.command = (strings){0};
    push_all(&job.command, &all->items[i].command);
    PUSH(job.command, "-U" AS_NVCC);
    PUSH(again, job);
    PUSH(indices, i);
  }
  const outcome *last = again.count ? run(request, &again, drafts) : NULL;
  for (size_t i = 0; i < again.count; i++) {
    if (last[i].is_late) outcomes[indices.items[i]] = last[i];
    if (!flag_of(last[i].unit, "compiled")) continue;
    outcome *outcome = &outcomes[indices.items[i]];
    const char *errors = bytes_of(text_of(outcome->unit, "errors"));
    *outcome = last[i];
    if (!json_object_get(outcome->unit, "left_out"))
      json_object_set_new(outcome->unit, "left_out", json_array());
    leave_out(json_object_get(outcome->unit, "left_out"), SMEM_OMITTED_CODE,
              "the code for __NVCC__", again.items[i].file,
              FORMAT("Clang rejects it, and was given the code for itself: %.*s",
                     (int)strcspn(errors, "\n"), errors));
  }
}

outcome *run_mended(job_runner *run, const request *request, const jobs *all, const drafts *given) {
  drafts drafts = {0};
  for (size_t i = 0; given && i < given->count; i++) PUSH(drafts, given->items[i]);
  outcome *outcomes = run(request, all, &drafts);
  offsets indices = {0};
  for (size_t i = 0; i < all->count; i++) PUSH(indices, i);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    indices = correct(&drafts, all, outcomes, &indices);
    if (!indices.count) break;
    jobs again = {0};
    for (size_t i = 0; i < indices.count; i++) PUSH(again, all->items[indices.items[i]]);
    const outcome *next = run(request, &again, &drafts);
    for (size_t i = 0; i < indices.count; i++) outcomes[indices.items[i]] = next[i];
  }
  run_as_clang(run, request, all, &drafts, outcomes);
  return outcomes;
}
