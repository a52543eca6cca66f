// A header's kernels and findings come back from every file that includes it, and for every
// architecture. They are matched by their place; a kernel keeps its worst verdict.
#include "results.h"

#include "compile.h"
#include "left_out.h"
#include "report/report.h"
#include "report/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_QUOTED_LINE = 2000 };

typedef struct {
  content text;
  offsets lines;
} source;

typedef struct {
  json_t *files, *kernels, *findings; // each by its key
  json_t *source_indices;
  SMEM_LIST(source) sources;
} merger;

smem_verdict verdict_of(const json_t *kernel) {
  for (int verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++)
    if (same(text_of(kernel, "verdict"), smem_verdict_name(verdict))) return verdict;
  return SMEM_VERDICT_UNPROVEN;
}

bool stops_proof(const json_t *finding) {
  return !size_of(finding, "kernels") && same(text_of(finding, "severity"), "error") &&
         !flag_of(finding, "silenced");
}

static const source *source_named(merger *merger, const char *file) {
  if (!json_object_get(merger->source_indices, file)) {
    source source = {0};
    if (!read_file(bytes_of(file), &source.text)) source.lines = line_starts(source.text);
    json_object_set_new(merger->source_indices, file, json_integer(merger->sources.count));
    PUSH(merger->sources, source);
  }
  return &merger->sources.items[number_of(merger->source_indices, file)];
}

// Adds the text of its line to a place, and the column counted in characters.
static void quote(merger *merger, json_t *place) {
  if (!json_is_object(place)) return;
  const source *source = source_named(merger, text_of(place, "file"));
  const size_t line = (size_t)number_of(place, "line");
  if (!line || line > source->lines.count) return;
  const size_t skipped = line == 1 ? bom_length(source->text) : 0;
  const char *start = source->text.bytes + source->lines.items[line - 1] + skipped;
  size_t length = 0;
  while (length < LONGEST_QUOTED_LINE && !strchr("\r\n", start[length])) length++;
  json_object_set_new(place, "source", smem_json_text(copy_text(start, length)));

  size_t before = (size_t)number_of(place, "column");
  before = before > skipped ? before - skipped - 1 : 0;
  json_auto_t *prefix = smem_json_text(copy_text(start, before < length ? before : length));
  json_int_t character = 1;
  for (const char *at = json_string_value(prefix); *at; at++) character += (*at & 0xC0) != 0x80;
  json_object_set_new(place, "character", json_integer(character));
}

// Sorting these keys sorts by file and line.
static const char *place_key(const json_t *place) {
  return FORMAT("%s\1%010lld:%010lld\1", text_of(place, "file"), number_of(place, "line"),
                number_of(place, "column"));
}

static uint64_t hash_line(uint64_t hash, const json_t *place) {
  char *line = FORMAT("%s", text_of(place, "source"));
  char *to = line;
  for (const char *at = line; *at && !starts_with(at, "//"); at++)
    if (!isspace((unsigned char)*at)) *to++ = *at;
  *to = 0;
  return smem_hash_text(hash, line);
}

// It names no line number and no folder, so that it survives moved lines and another checkout.
static const char *fingerprint(const json_t *finding) {
  const json_t *place = json_object_get(finding, "place");
  uint64_t hash = smem_hash_text(SMEM_HASH_SEED, text_of(finding, "tag"));
  hash = smem_hash_text(hash, base_name(text_of(place, "file")));
  hash = smem_hash_text(hash, text_of(json_object_get(finding, "object"), "name"));
  hash = hash_line(hash_line(hash, place), json_object_get(finding, "other_place"));
  return FORMAT("%016" PRIx64, hash);
}

// The same race has another witness in each instantiation. Other findings differ in their words.
static const char *finding_key(const json_t *finding) {
  const char *other = place_key(json_object_get(finding, "other_place"));
  const bool has_witness = json_is_integer(json_object_get(finding, "offset"));
  return FORMAT("%s%s\1%s%d%s\1%s", place_key(json_object_get(finding, "place")),
                text_of(finding, "tag"), other, flag_of(finding, "silenced"),
                text_of(json_object_get(finding, "object"), "name"),
                has_witness ? "" : text_of(finding, "message"));
}

// Returns the finding's key.
static const char *merge_finding(merger *merger, const json_t *unit, const json_t *kernel,
                                 json_t *finding) {
  const json_t *index = json_object_get(finding, "object");
  json_t *object = json_is_integer(index) ? json_array_get(json_object_get(kernel, "objects"),
                                                           (size_t)json_integer_value(index))
                                          : NULL;
  json_object_set(finding, "object", object ? object : json_null());
  const char *key = finding_key(finding);
  json_t *merged = json_object_get(merger->findings, key);
  if (!merged) {
    merged = finding;
    quote(merger, json_object_get(merged, "place"));
    quote(merger, json_object_get(merged, "other_place"));
    EACH (note, merged, "notes") quote(merger, json_object_get(note, "place"));
    json_object_update_new(merged, json_pack("{ss s[] s[]}", "fingerprint", fingerprint(merged),
                                             "kernels", "architectures"));
    json_object_set(merger->findings, key, merged);
  }
  if (!flag_of(finding, "folded")) json_object_set_new(merged, "folded", json_false());
  add_once(json_object_get(merged, "kernels"), json_object_get(kernel, "name"));
  add_once(json_object_get(merged, "architectures"), json_object_get(unit, "architecture"));
  return key;
}

// Between equal verdicts, the architecture with the least room is the one to look at.
static bool is_worse(const json_t *kernel, const json_t *than) {
  if (verdict_of(kernel) != verdict_of(than)) return verdict_of(kernel) > verdict_of(than);
  return number_of(kernel, "limit") < number_of(than, "limit");
}

static void merge_kernel(merger *merger, const json_t *unit, json_t *kernel) {
  const char *key =
      FORMAT("%s%s", place_key(json_object_get(kernel, "place")), text_of(kernel, "name"));
  json_t *known = json_object_get(merger->kernels, key);
  json_t *findings = known ? json_incref(json_object_get(known, "findings")) : json_array();
  json_t *verdicts = known ? json_incref(json_object_get(known, "verdicts")) : json_object();
  EACH (finding, kernel, "findings") {
    json_auto_t *finding_key = json_string(merge_finding(merger, unit, kernel, finding));
    add_once(findings, finding_key);
  }
  const char *architecture = text_of(unit, "architecture");
  json_auto_t *earlier = json_pack("{sO*}", "verdict", json_object_get(verdicts, architecture));
  if (!json_object_size(earlier) || verdict_of(kernel) > verdict_of(earlier))
    json_object_set_new(verdicts, architecture, json_string(smem_verdict_name(verdict_of(kernel))));
  json_object_update_new(kernel, json_pack("{ss so so}", "architecture", architecture, "verdicts",
                                           verdicts, "findings", findings));
  if (!known || is_worse(kernel, known)) json_object_set(merger->kernels, key, kernel);
}

static void merge_file(merger *merger, json_t *unit) {
  const bool compiled = flag_of(unit, "compiled");
  const char *errors = text_of(unit, "errors");
  const char *key = FORMAT("%s\1%d%s", text_of(unit, "file"), compiled, errors);
  if (!json_object_get(merger->files, key))
    json_object_set_new(merger->files, key,
                        json_pack("{ss s[] sb ss*}", "file", text_of(unit, "file"), "architectures",
                                  "compiled", compiled, "errors", compiled ? NULL : errors));
  add_once(json_object_get(json_object_get(merger->files, key), "architectures"),
           json_object_get(unit, "architecture"));
}

void count_findings(json_t *results) {
  json_int_t silenced = 0, folded = 0;
  EACH (finding, results, "findings") {
    silenced += flag_of(finding, "silenced");
    folded += flag_of(finding, "folded");
  }
  json_object_update_new(json_object_get(results, "summary"),
                         json_pack("{sI sI sI}", "findings",
                                   (json_int_t)size_of(results, "findings") - silenced - folded,
                                   "silenced", silenced, "folded", folded));
}

static json_t *summarise(const json_t *results) {
  json_t *verdicts = json_object();
  for (smem_verdict verdict = SMEM_VERDICT_PROVED; verdict <= SMEM_VERDICT_FAULTY; verdict++) {
    json_int_t count = 0;
    EACH (kernel, results, "kernels") count += verdict_of(kernel) == verdict;
    json_object_set_new(verdicts, smem_verdict_name(verdict), json_integer(count));
  }
  json_auto_t *all = json_object();
  json_auto_t *failed = json_object();
  EACH (file, results, "files") {
    json_object_set(all, text_of(file, "file"), file);
    if (!flag_of(file, "compiled")) json_object_set(failed, text_of(file, "file"), file);
  }
  return json_pack("{sI sI sI so}", "files", (json_int_t)json_object_size(all), "not_compiled",
                   (json_int_t)json_object_size(failed), "kernels",
                   (json_int_t)size_of(results, "kernels"), "verdicts", verdicts);
}

json_t *merge_units(json_t *units) {
  merger merger = {json_object(), json_object(), json_object(), json_object(), {0}};
  for (size_t i = 0; i < json_array_size(units); i++) {
    json_t *unit = json_array_get(units, i);
    merge_file(&merger, unit);
    EACH (finding, unit, "findings") merge_finding(&merger, unit, NULL, finding);
    EACH (kernel, unit, "kernels") merge_kernel(&merger, unit, kernel);
  }
  json_t *results =
      json_pack("{ss si s{} so so so}", "format", RESULTS_FORMAT, "version", RESULTS_VERSION,
                "summary", "files", sorted_values(merger.files), "kernels",
                sorted_values(merger.kernels), "findings", sorted_values(merger.findings));
  EACH (kernel, results, "kernels") {
    EACH (key, kernel, "findings")
      json_array_set(json_object_get(kernel, "findings"), key_at,
                     json_object_get(merger.findings, json_string_value(key)));
    EACH (picture, kernel, "pictures") quote(&merger, json_object_get(picture, "place"));
  }
  json_object_set_new(results, "summary", summarise(results));
  count_findings(results);
  json_auto_t *left_out = json_array();
  for (size_t i = 0; i < json_array_size(units); i++)
    json_array_extend(left_out, json_object_get(json_array_get(units, i), "left_out"));
  add_left_out(results, left_out);
  return results;
}

json_t *audit(const request *request) {
  const jobs jobs = plan_jobs(request);
  json_auto_t *left_out = jobs.left_out;
  const outcome *outcomes = compile(request, &jobs, NULL);
  json_auto_t *units = json_array();
  for (size_t i = 0; i < jobs.count; i++) json_array_append_new(units, outcomes[i].unit);
  json_t *results = merge_units(units);
  add_left_out(results, left_out);
  return results;
}

const char *shortfall(const json_t *results) {
  const json_t *summary = json_object_get(results, "summary");
  const size_t failed = (size_t)number_of(summary, "not_compiled");
  if (failed) return FORMAT("%s did not compile, and went unchecked", counted(failed, "file"));
  if (!number_of(summary, "kernels") && !number_of(summary, "findings"))
    return "no kernel was checked: these files have none of their own that uses shared memory";
  return NULL;
}
