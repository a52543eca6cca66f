// Each complaint names its mark if it can. Failing that it falls on the marks of the declaration
// that it is in, then of those that name that one, and then on all that the compile reads: a mark
// too many is only left out.
#include "blame.h"

#include "results.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  mark *culprit; // or null
  spot where;
  const char *reason;
  mark_list cure; // the views that would remove it
} complaint;

typedef struct {
  marks *marks;
  size_t job;
  const outcome *before, *after;
  mark *own;
  SMEM_LIST(complaint) complaints;
} hearing;

bool has_type_errors(const outcome *outcome) {
  return count_errors(outcome->unit) && !size_of(outcome->unit, "kernels");
}

static bool can_answer(const mark *mark) { return mark && mark->is_tried && !mark->is_kept; }

static bool is_error_finding(const json_t *finding) {
  return same(text_of(finding, "severity"), "error") && !flag_of(finding, "silenced");
}

static spot spot_in(const hearing *hearing, const json_t *owner, const char *member) {
  return spot_of(hearing->marks->workspace, json_object_get(owner, member));
}

static const char *gives(const json_t *finding) {
  return FORMAT("annotated, it gives this error: %s [%s]", text_of(finding, "message"),
                text_of(finding, "tag"));
}

// Reads "PATH:LINE:" or "PATH:LINE:COLUMN:", where the path may have colons of its own.
static spot spot_in_log(const hearing *hearing, const char *line) {
  const workspace *workspace = hearing->marks->workspace;
  for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
    char *end = NULL;
    const size_t row = strtoul(colon + 1, &end, 10);
    if (!row || *end != ':') continue;
    const size_t column = strtoul(end + 1, NULL, 10);
    const char *path = resolve(workspace->jobs.items[hearing->job].directory,
                               copy_text(line, (size_t)(colon - line)));
    const spot spot = spot_at(workspace, path, row, column ? column : 1);
    if (spot.file) return spot;
  }
  return (spot){0};
}

// Without an error of its own, a compile may have died or passed its time limit.
static void hear_compiler(hearing *hearing) {
  static const char INCLUDED[] = "In file included from ";
  const strings lines = split(hearing->after->log, "\n");
  spot include = {0};
  for (size_t i = 0; i < lines.count; i++) {
    const char *line = lines.items[i];
    if (starts_with(line, INCLUDED)) {
      include = spot_in_log(hearing, line + strlen(INCLUDED));
      continue;
    }
    if (is_error(line) && !ends_with(line, "[smem-deref-mut]")) {
      const spot where = include.within ? include : spot_in_log(hearing, line);
      PUSH(hearing->complaints,
           (complaint){.culprit = mark_at(hearing->marks, where),
                       .where = where,
                       .reason = FORMAT("annotated, it gives this %s", strstr(line, "error: "))});
    }
    include = (spot){0};
  }
  if (!hearing->complaints.count)
    PUSH(hearing->complaints,
         (complaint){.reason = FORMAT("annotated, it does not compile: %s",
                                      text_of(hearing->after->unit, "errors"))});
}

// Views that are all there already have not helped.
static void find_cure(const hearing *hearing, const json_t *finding, complaint *complaint) {
  if (!same(text_of(finding, "tag"), "smem-deref-mut")) return;
  mark_list views = {0};
  bool helps = false;
  EACH (fix, finding, "fixes") {
    mark *view = mark_for_view(hearing->marks, fix);
    if (!view) return;
    helps |= !view->is_tried;
    PUSH(views, view);
  }
  if (helps) complaint->cure = views;
}

static void hear_type_rules(hearing *hearing) {
  EACH (finding, hearing->after->unit, "findings") {
    if (!is_error_finding(finding)) continue;
    complaint complaint = {.where = spot_in(hearing, finding, "place"), .reason = gives(finding)};
    complaint.culprit = mark_at(hearing->marks, same(text_of(finding, "tag"), "smem-attribute")
                                                    ? complaint.where
                                                    : spot_in(hearing, finding, "annotation"));
    if (!complaint.culprit && has_type_errors(hearing->before)) {
      if (!can_answer(hearing->own)) continue;
      complaint.culprit = hearing->own;
    }
    find_cure(hearing, finding, &complaint);
    PUSH(hearing->complaints, complaint);
  }
}

static mark *tried_mark(const hearing *hearing, const json_t *object) {
  mark *mark = mark_for_object(hearing->marks, object);
  return can_answer(mark) ? mark : NULL;
}

static void hear_objects(hearing *hearing, const json_t *earlier, const json_t *kernel) {
  EACH (object, kernel, "objects") {
    complaint complaint = {.culprit = tried_mark(hearing, object)};
    if (!complaint.culprit) continue;
    if (!flag_of(object, "annotated"))
      complaint.reason = "the '__shared__' nearest to it is not the one that is compiled";
    EACH (was, earlier, "objects")
      if (same(text_of(was, "symbol"), text_of(object, "symbol")) &&
          number_of(was, "alignment") != number_of(object, "alignment"))
        complaint.reason = FORMAT("the plugin would align it to %lld, and not to %lld",
                                  number_of(object, "alignment"), number_of(was, "alignment"));
    if (complaint.reason) PUSH(hearing->complaints, complaint);
  }
}

static const char *layout_of(const json_t *kernel) {
  const char *layout = FORMAT("%lld", number_of(kernel, "total"));
  EACH (object, kernel, "objects")
    layout = FORMAT("%s %s:%lld:%lld:%lld", layout, text_of(object, "symbol"),
                    number_of(object, "offset"), number_of(object, "bytes"),
                    number_of(object, "alignment"));
  return layout;
}

static size_t errors_in(const json_t *kernel, const json_t **first) {
  size_t count = 0;
  EACH (finding, kernel, "findings")
    if (is_error_finding(finding) && !count++) *first = finding;
  return count;
}

// Null, or in what way it has got worse. `earlier` is null for a function that was not checked.
static const char *regression(const json_t *earlier, const json_t *kernel) {
  const json_t *error = NULL;
  const size_t errors_before = errors_in(earlier, &error);
  if (errors_in(kernel, &error) > errors_before) return gives(error);
  if (!earlier) return NULL;
  const char *name = text_of(kernel, "name");
  if (verdict_of(kernel) > verdict_of(earlier))
    return FORMAT("annotated, '%s' is %s", name, text_of(kernel, "verdict"));
  if (!same(layout_of(kernel), layout_of(earlier)))
    return FORMAT("annotated, '%s' has another layout of shared memory", name);
  return NULL;
}

static void blame_kernel(hearing *hearing, const json_t *kernel, const char *reason) {
  const size_t before = hearing->complaints.count;
  EACH (object, kernel, "objects") {
    mark *culprit = tried_mark(hearing, object);
    if (culprit) PUSH(hearing->complaints, (complaint){.culprit = culprit, .reason = reason});
  }
  if (hearing->complaints.count == before)
    PUSH(hearing->complaints,
         (complaint){.where = spot_in(hearing, kernel, "place"), .reason = reason});
}

// An object's alignment comes first, since it moves the other objects, even of other kernels.
static void hear_kernels(hearing *hearing) {
  json_auto_t *earlier = json_object();
  EACH (kernel, hearing->before->unit, "kernels")
    json_object_set(earlier, text_of(kernel, "symbol"), kernel);
  EACH (kernel, hearing->after->unit, "kernels")
    hear_objects(hearing, json_object_get(earlier, text_of(kernel, "symbol")), kernel);
  if (hearing->complaints.count) return;
  EACH (kernel, hearing->after->unit, "kernels") {
    const char *symbol = text_of(kernel, "symbol");
    const char *reason = regression(json_object_get(earlier, symbol), kernel);
    if (reason) blame_kernel(hearing, kernel, reason);
    json_object_del(earlier, symbol);
  }
  const json_t *lost = json_object_iter_value(json_object_iter(earlier));
  if (lost)
    PUSH(hearing->complaints, (complaint){.reason = FORMAT("annotated, '%s' is no longer checked",
                                                           text_of(lost, "name"))});
}

// Either way the next trial differs: it lacks the mark, or has another view.
static void charge(mark *mark, const complaint *complaint) {
  if (!complaint->cure.count && !mark->obstacle) mark->obstacle = complaint->reason;
  for (size_t i = 0; i < complaint->cure.count; i++) PUSH(mark->needs, complaint->cure.items[i]);
}

typedef enum { CULPRIT, BESIDE, IN_USER, IN_COMPILE } closeness;

// The added include is no mark, and stands for its whole file.
static span span_of(const hearing *hearing, spot where) {
  if (where.within && !mark_at(hearing->marks, where)) return (span){0, NOWHERE};
  return declaration_around(tokens_of(where.file), where.offset);
}

// `near` and `name` are those of the declaration that the complaint is in.
static bool is_that_close(const hearing *hearing, const mark *mark, closeness closeness,
                          const source_file *file, span near, const char *name) {
  if (!contains(&hearing->before->sources, mark->file->path)) return false;
  if (closeness == IN_COMPILE) return true;
  if (closeness == BESIDE)
    return mark->file == file && mark->edit.start >= near.start && mark->edit.start < near.end;
  const scanned *source = tokens_of(mark->file);
  const span user = declaration_around(source, mark->edit.start);
  for (size_t at = token_from(source, user.start); at < token_from(source, user.end); at++)
    if (token_is(source, at, name)) return true;
  return false;
}

static bool charge_marks(const hearing *hearing, const complaint *complaint, closeness closeness) {
  if (closeness == CULPRIT) {
    const bool found = can_answer(complaint->culprit);
    if (found) charge(complaint->culprit, complaint);
    return found;
  }
  source_file *file = complaint->where.file;
  if (!file && closeness != IN_COMPILE) return false;
  const span near = file ? span_of(hearing, complaint->where) : (span){0};
  const char *name = file ? name_declared(tokens_of(file), near) : "";
  bool found = false;
  for (size_t i = 0; i < hearing->marks->all.count; i++) {
    mark *mark = hearing->marks->all.items[i];
    if (!can_answer(mark) || !is_that_close(hearing, mark, closeness, file, near, name)) continue;
    charge(mark, complaint);
    found = true;
  }
  return found;
}

bool judge_trial(marks *marks, size_t job, const outcome *before, mark *own, bool is_final) {
  hearing hearing = {marks, job, before, &marks->workspace->outcomes[job], own, {0}};
  if (hearing.after->unit == before->unit && !can_answer(own)) return false;
  if (!flag_of(hearing.after->unit, "compiled"))
    hear_compiler(&hearing);
  else if (has_type_errors(hearing.after))
    hear_type_rules(&hearing);
  else if (!has_type_errors(before))
    hear_kernels(&hearing);

  // A vague complaint may well be the echo of a precise one, so it waits for the next trial.
  bool charged = false;
  for (closeness closeness = CULPRIT; closeness <= IN_COMPILE && !charged; closeness++) {
    for (size_t i = 0; i < hearing.complaints.count; i++) {
      complaint *complaint = &hearing.complaints.items[i];
      if (is_final) complaint->cure.count = 0;
      charged |= charge_marks(&hearing, complaint, closeness);
    }
  }
  return charged;
}
