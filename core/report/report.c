// Turns kernels and their results into JSON. Jansson's constructors pass a failure on, so a lack
// of memory anywhere makes the whole kernel null, and the report is then not written at all.
#include "report/report.h"

#include "ir/describe.h"
#include "report/store.h"
#include "report/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATIC_LIMIT = 48 << 10, DESCRIPTION_BYTES = 1 << 20 };

struct smem_report {
  json_t *unit;
  json_t *paths; // the absolute path of each file, by the compiler's name for it
  bool incomplete;
};

const char *smem_verdict_name(smem_verdict verdict) {
  static const char *const NAMES[] = {
      [SMEM_VERDICT_SKIPPED] = "skipped",         [SMEM_VERDICT_PROVED] = "proved",
      [SMEM_VERDICT_CONDITIONAL] = "conditional", [SMEM_VERDICT_SILENCED] = "silenced",
      [SMEM_VERDICT_UNPROVEN] = "unproven",       [SMEM_VERDICT_FAULTY] = "faulty",
  };
  return NAMES[verdict];
}

const char *smem_omission_name(smem_omission_kind kind) {
  static const char *const NAMES[] = {
      [SMEM_OMITTED_FILE] = "file",         [SMEM_OMITTED_ARCHITECTURE] = "architecture",
      [SMEM_OMITTED_TEMPLATE] = "template", [SMEM_OMITTED_SYSTEM_KERNEL] = "system-kernel",
      [SMEM_OMITTED_CODE] = "code",         [SMEM_OMITTED_KERNEL] = "kernel",
  };
  return NAMES[kind];
}

static void append(smem_report *report, json_t *array, json_t *item) {
  if (json_array_append_new(array, item) != 0) report->incomplete = true;
}

static json_t *path_json(smem_report *report, const char *name) {
  json_t *path = json_incref(json_object_get(report->paths, name));
  if (path) return path;
  char absolute[PATH_MAX];
  path = smem_json_text(realpath(name, absolute) ? absolute : name);
  (void)json_object_set_nocheck(report->paths, name, path);
  return path;
}

static json_t *place_json(smem_report *report, const smem_place *place) {
  if (!place || !place->file) return json_null();
  return json_pack("{so sI sI}", "file", path_json(report, place->file), "line",
                   (json_int_t)place->line, "column", (json_int_t)place->column);
}

// The user's calls that lead to a place, from the innermost.
static json_t *calls_json(smem_report *report, const smem_place *place) {
  json_t *calls = json_array();
  for (place = smem_user_place(place); place && place->caller; place = place->caller)
    if (!place->caller->in_library) append(report, calls, place_json(report, place->caller));
  return calls;
}

static json_t *block_json(const unsigned block[3]) {
  if (!block[0]) return json_null();
  return json_pack("[III]", (json_int_t)block[0], (json_int_t)block[1], (json_int_t)block[2]);
}

static json_t *index_json(smem_id id) { return id == SMEM_NONE ? json_null() : json_integer(id); }

static json_t *element_json(const smem_object *object, int64_t offset) {
  smem_arena *arena = smem_arena_new();
  if (!arena) return NULL;
  json_t *volatile text = NULL;
  jmp_buf escape;
  if (!setjmp(escape)) {
    smem_arena_guard(arena, &escape, DESCRIPTION_BYTES);
    text = smem_json_text(smem_describe_element(arena, object, offset));
  }
  smem_arena_free(arena);
  return text;
}

static json_t *timeline_json(smem_report *report, const smem_finding *finding) {
  static const char *const KINDS[] = {[SMEM_MOMENT_WAIT] = "wait",
                                      [SMEM_MOMENT_SIGNAL] = "signal",
                                      [SMEM_MOMENT_WORK] = "work",
                                      [SMEM_MOMENT_FAULT] = "fault"};
  json_t *moments = json_array();
  for (size_t i = 0; i < finding->timeline.count; i++) {
    const smem_moment *one = &finding->timeline.items[i];
    append(report, moments,
           json_pack("{ss so so so}", "kind", KINDS[one->kind], "role", smem_json_text(one->role),
                     "text", smem_json_text(one->text), "place", place_json(report, one->place)));
  }
  return moments;
}

static json_t *finding_json(smem_report *report, const smem_kernel *kernel,
                            const smem_finding *finding) {
  static const char *const SEVERITIES[] = {
      [SMEM_REMARK] = "remark", [SMEM_WARNING] = "warning", [SMEM_ERROR] = "error"};
  json_t *notes = json_array();
  for (size_t i = 0; i < finding->notes.count; i++) {
    const smem_note *note = &finding->notes.items[i];
    append(report, notes,
           json_pack("{so so so}", "place", place_json(report, note->place), "message",
                     smem_json_text(note->text), "insertion", smem_json_text(note->insertion)));
  }
  json_t *fixes = finding->fixes.count ? json_array() : NULL;
  for (size_t i = 0; i < finding->fixes.count; i++)
    append(report, fixes,
           json_pack("{so so}", "place", place_json(report, finding->fixes.items[i].place), "text",
                     smem_json_text(finding->fixes.items[i].text)));
  const smem_id object = kernel ? finding->object : SMEM_NONE;
  const bool has_element = object != SMEM_NONE && finding->has_offset;
  return json_pack(
      "{ss+ ss sb sb so so so so so so so so so so so so* so*}", "tag", "smem-",
      smem_tag_name(finding->tag), "severity", SEVERITIES[finding->severity], "silenced",
      finding->silenced, "folded", finding->folded, "place", place_json(report, finding->place),
      "message", smem_json_text(finding->text), "notes", notes, "other_place",
      place_json(report, smem_user_place(finding->other_place)), "function",
      smem_json_text(finding->place ? finding->place->function : NULL), "calls",
      calls_json(report, finding->place), "other_calls", calls_json(report, finding->other_place),
      "object", index_json(object), "offset",
      has_element ? json_integer(finding->offset) : json_null(), "element",
      has_element ? element_json(&kernel->objects[object], finding->offset) : json_null(),
      "timeline", timeline_json(report, finding), "annotation",
      finding->annotation ? place_json(report, finding->annotation) : NULL, "fixes", fixes);
}

// The unused bytes between an object and the end of the static ones below it.
static uint64_t padding_before(const smem_kernel *kernel, const uint64_t *offsets, smem_id object) {
  uint64_t end = 0;
  for (smem_id other = 0; other < kernel->object_count; other++) {
    // Of several objects that start together, the first accounts for the gap.
    if (offsets[other] == offsets[object] && other < object) return 0;
    const uint64_t other_end = offsets[other] + kernel->objects[other].bytes;
    if (offsets[other] < offsets[object] && other_end > end) end = other_end;
  }
  return end < offsets[object] ? offsets[object] - end : 0;
}

static json_t *object_json(smem_report *report, const smem_object *object, json_t *offset,
                           uint64_t padding) {
  json_t *extents = json_array();
  const smem_shape *shape = object->shape;
  for (; shape && shape->element; shape = shape->element) {
    const uint64_t each = shape->element->bytes;
    append(report, extents, json_integer(each ? (json_int_t)(shape->bytes / each) : 0));
  }
  return json_pack("{so so so sb sb sI sI so sI sI so}", "name", smem_json_text(object->name),
                   "symbol", smem_json_text(object->symbol), "place",
                   place_json(report, object->place), "annotated", object->annotated, "dynamic",
                   object->dynamic, "bytes", (json_int_t)object->bytes, "alignment",
                   (json_int_t)object->alignment, "offset", offset, "padding", (json_int_t)padding,
                   "element_bytes", (json_int_t)(shape ? shape->bytes : 0), "extents", extents);
}

// One string, since an array would take a line and an allocation for each number.
static json_t *numbers_json(const int16_t *numbers, size_t count) {
  if (!numbers) return json_null();
  const size_t room = count * sizeof " -32768" + 1;
  char *text = calloc(room, 1);
  if (!text) return NULL;
  size_t used = 0;
  for (size_t i = 0; i < count; i++)
    used += (size_t)snprintf(text + used, room - used, i ? " %d" : "%d", numbers[i]);
  json_t *result = json_string_nocheck(text);
  free(text);
  return result;
}

static json_t *picture_json(smem_report *report, const smem_picture *picture) {
  int16_t words[SMEM_BANK_COUNT];
  for (int bank = 0; bank < SMEM_BANK_COUNT; bank++) words[bank] = picture->bank_words[bank];
  return json_pack(
      "{so so sb so sI sI so sI so}", "place", place_json(report, smem_user_place(picture->place)),
      "object", index_json(picture->object), "writes", picture->writes, "block",
      block_json(picture->block), "element_bytes", (json_int_t)picture->element_bytes,
      "row_elements", (json_int_t)picture->row_elements, "owners",
      numbers_json(picture->owners, picture->element_count), "bank_degree",
      (json_int_t)picture->bank_degree, "bank_words", numbers_json(words, SMEM_BANK_COUNT));
}

static json_t *checks_json(smem_report *report, const smem_kernel *kernel,
                           const smem_result *result) {
  json_t *checks = json_array();
  if (result->entry.count)
    append(report, checks,
           json_pack("{ss so so sn}", "kind", "entry", "place", place_json(report, kernel->place),
                     "text", smem_json_text(result->entry_text), "object"));
  for (size_t i = 0; i < result->checks.count; i++) {
    const smem_runtime_check *check = &result->checks.items[i];
    append(report, checks,
           json_pack("{ss so so so}", "kind", "inline", "place",
                     place_json(report, smem_user_place(check->place)), "text",
                     smem_json_text(check->text), "object", index_json(check->object)));
  }
  return checks;
}

// Counts places in the source, with the calls that lead there, so that unrolling changes nothing.
static json_t *barriers_json(const smem_kernel *kernel) {
  json_auto_t *seen = json_object();
  json_int_t whole_block = 0, others = 0;
  for (smem_id i = 0; i < kernel->inst_count; i++) {
    const smem_op_order order = smem_op_orders(kernel->insts[i].op);
    if (order == SMEM_ORDERS_NOTHING || order == SMEM_ORDERS_LIFETIME) continue;
    uint64_t hash = SMEM_HASH_SEED + order;
    char key[32];
    for (const smem_place *place = kernel->insts[i].place; place; place = place->caller) {
      (void)snprintf(key, sizeof key, "%u:%u", place->line, place->column);
      hash = smem_hash_text(smem_hash_text(hash, place->file ? place->file : ""), key);
    }
    (void)snprintf(key, sizeof key, "%" PRIx64, hash);
    if (json_object_get(seen, key)) continue;
    if (json_object_set_new(seen, key, json_true()) != 0) return NULL;
    ++*(order == SMEM_ORDERS_BLOCK ? &whole_block : &others);
  }
  return json_pack("{sI sI}", "block", whole_block, "other", others);
}

// A template's instantiations all get its name.
static json_t *source_kernel_json(smem_report *report, const char *name, const smem_place *place) {
  char *bare = strndup(name, strcspn(name, "<"));
  json_t *entry = bare ? json_pack("{so so sI}", "name", smem_json_text(bare), "file",
                                   path_json(report, place->file), "line", (json_int_t)place->line)
                       : NULL;
  free(bare);
  return entry;
}

static void leave_out(smem_report *report, smem_omission_kind kind, json_t *entry,
                      const char *reason) {
  if (json_object_update_new(
          entry, json_pack("{ss ss}", "kind", smem_omission_name(kind), "reason", reason)) != 0)
    report->incomplete = true;
  append(report, json_object_get(report->unit, "left_out"), entry);
}

void smem_report_add_template(smem_report *report, const char *name, const smem_place *place,
                              bool instantiated) {
  if (!report) return;
  json_t *entry = source_kernel_json(report, name, place);
  if (instantiated)
    append(report, json_object_get(report->unit, "instantiated"), entry);
  else
    leave_out(
        report, SMEM_OMITTED_TEMPLATE, entry,
        "nothing instantiates this kernel template; instantiate it in a file that is checked");
}

void smem_report_add_kernel(smem_report *report, const smem_kernel *kernel,
                            const smem_result *result) {
  if (!report) return;
  if (result->is_unpicked) {
    json_t *entry = source_kernel_json(report, kernel->name, kernel->place);
    (void)json_object_set_new(entry, "name", smem_json_text(kernel->name));
    leave_out(report, SMEM_OMITTED_KERNEL, entry, "--kernel does not name it");
    return;
  }
  if (result->left_out) {
    leave_out(report, SMEM_OMITTED_SYSTEM_KERNEL,
              source_kernel_json(report, kernel->name, kernel->place),
              "this kernel is in a system header; -Wsystem-headers has it checked");
    return;
  }
  const smem_placement *placement = &result->placement;
  json_t *objects = json_array();
  uint64_t all_padding = 0;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    const uint64_t *offsets = placement->offsets;
    const uint64_t padding = offsets ? padding_before(kernel, offsets, i) : 0;
    json_t *offset = offsets ? json_integer((json_int_t)offsets[i]) : json_null();
    append(report, objects, object_json(report, &kernel->objects[i], offset, padding));
    all_padding += padding;
  }
  json_t *findings = json_array();
  for (size_t i = 0; i < result->findings.count; i++)
    if (result->findings.items[i].tag != SMEM_TAG_PROVED)
      append(report, findings, finding_json(report, kernel, &result->findings.items[i]));
  json_t *pictures = json_array();
  for (size_t i = 0; i < result->pictures.count; i++)
    append(report, pictures, picture_json(report, &result->pictures.items[i]));

  append(report, json_object_get(report->unit, "kernels"),
         json_pack("{so so so ss sb so so sb sI sI sI sI si sb so so so so so so*}", "name",
                   smem_json_text(kernel->name), "symbol", smem_json_text(kernel->symbol), "place",
                   place_json(report, kernel->place), "verdict", smem_verdict_name(result->verdict),
                   "annotated", result->annotated, "block", block_json(kernel->declared_block),
                   "relied_on", smem_json_text(result->relied_on), "for_launches_seen",
                   result->for_launches_seen, "total", (json_int_t)placement->total, "padding",
                   (json_int_t)all_padding, "alignment", (json_int_t)placement->alignment, "limit",
                   (json_int_t)placement->limit, "static_limit", STATIC_LIMIT, "overlaps",
                   placement->overlaps, "objects", objects, "findings", findings, "checks",
                   checks_json(report, kernel, result), "pictures", pictures, "barriers",
                   barriers_json(kernel), "recalled", result->recalled ? json_true() : NULL));
}

void smem_report_add_input(smem_report *report, const char *path) {
  if (!report) return;
  if (!json_object_get(report->unit, "inputs"))
    (void)json_object_set_new(report->unit, "inputs", json_array());
  append(report, json_object_get(report->unit, "inputs"), path_json(report, path));
}

void smem_report_add_finding(smem_report *report, const smem_finding *finding) {
  if (report)
    append(report, json_object_get(report->unit, "findings"), finding_json(report, NULL, finding));
}

smem_report *smem_report_new(const char *source, const char *architecture, const char *defines,
                             const char *setup) {
  smem_report *report = calloc(1, sizeof *report);
  if (!report) return NULL;
  report->paths = json_object();
  char hash[sizeof "0123456789abcdef"];
  (void)snprintf(hash, sizeof hash, "%016" PRIx64, smem_hash_text(SMEM_HASH_SEED, setup));
  report->unit = json_pack("{so so so ss sb s[] s[] s[] s[]}", "file", path_json(report, source),
                           "architecture", smem_json_text(architecture), "defines",
                           smem_json_text(defines), "setup", hash, "compiled", false, "findings",
                           "kernels", "left_out", "instantiated");
  return report;
}

void smem_report_free(smem_report *report) {
  if (!report) return;
  json_decref(report->unit);
  json_decref(report->paths);
  free(report);
}

const char *smem_report_write(smem_report *report, const char *path, bool compiled) {
  if (!report || report->incomplete ||
      json_object_set_new(report->unit, "compiled", json_boolean(compiled)) != 0)
    return strerror(ENOMEM);
  return smem_store_unit(report->unit, path);
}
