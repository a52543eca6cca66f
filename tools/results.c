// A header's kernels and findings come back from every file that includes it, and for every
// architecture. They are matched by their place; a kernel keeps its worst verdict.
#include "results.h"

#include "identity.h"
#include "left_out.h"
#include "lines.h"
#include "program.h"
#include "report/report.h"
#include "report/text.h"

typedef struct {
  json_t *files, *kernels, *findings, *cases; // each by its key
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

json_t *indexed_finding(const json_t *results, const json_t *index) {
  return json_array_get(json_object_get(results, "findings"), (size_t)json_integer_value(index));
}

bool has_fewer_barriers(const json_t *counts, const json_t *than) {
  const json_int_t gained = number_of(counts, "block") - number_of(than, "block");
  return gained < 0 || gained + number_of(counts, "other") < number_of(than, "other");
}

void show_case(json_t *finding, const json_t *one_case) {
  static const char *const SHOWN[] = {"message", "notes", "offset", "element", "timeline"};
  for (size_t i = 0; one_case && i < COUNT(SHOWN); i++)
    json_object_set(finding, SHOWN[i], json_object_get(one_case, SHOWN[i]));
}

// An error outside any kernel has no instantiations that could word it differently.
static const char *finding_key(const json_t *finding, const json_t *kernel) {
  return FORMAT("%s%s\1%s%d%s\1%s", place_key(json_object_get(finding, "place")),
                text_of(finding, "tag"), place_key(json_object_get(finding, "other_place")),
                flag_of(finding, "silenced"), text_of(json_object_get(finding, "object"), "name"),
                kernel ? "" : text_of(finding, "message"));
}

// The same race has another witness in each instantiation. Other cases differ in their words.
static json_t *merge_case(merger *merger, const char *key, const json_t *kernel, json_t *finding,
                          const char *site) {
  const bool has_witness = json_is_integer(json_object_get(finding, "offset"));
  const char *words = has_witness ? "" : wording(finding, text_of(kernel, "name"));
  const char *own_key = FORMAT("%s\1%s\1%s", key, site ? site : "", words);
  json_t *one_case = json_object_get(merger->cases, own_key);
  if (!one_case) {
    EACH (note, finding, "notes") quote(json_object_get(note, "place"));
    one_case = json_pack("{ss? s[]}", "site", site, "kernels");
    show_case(one_case, finding);
    json_object_set_new(merger->cases, own_key, one_case);
    json_array_append(json_object_get(json_object_get(merger->findings, key), "cases"), one_case);
  }
  add_once(json_object_get(one_case, "kernels"), json_object_get(kernel, "name"));
  return one_case;
}

// Returns the finding's key. `site` is null for one that no baseline can accept.
static const char *merge_finding(merger *merger, const json_t *unit, const json_t *kernel,
                                 json_t *finding, const char *site) {
  const char *key = finding_key(finding, kernel);
  json_t *merged = json_object_get(merger->findings, key);
  if (!merged) {
    merged = finding;
    quote(json_object_get(merged, "place"));
    quote(json_object_get(merged, "other_place"));
    json_object_del(merged, "calls");
    json_object_del(merged, "other_calls");
    json_object_update_new(merged, json_pack("{ss s[] s[] s[]}", "fingerprint", fingerprint(merged),
                                             "kernels", "architectures", "cases"));
    json_object_set(merger->findings, key, merged);
  }
  const json_t *one_case = merge_case(merger, key, kernel, finding, site);
  if (!flag_of(finding, "folded")) {
    if (flag_of(merged, "folded")) show_case(merged, one_case);
    json_object_set_new(merged, "folded", json_false());
  }
  if (same(text_of(finding, "severity"), "error"))
    json_object_set_new(merged, "severity", json_string("error"));
  add_once(json_object_get(merged, "kernels"), json_object_get(kernel, "name"));
  add_once(json_object_get(merged, "architectures"), json_object_get(unit, "architecture"));
  return key;
}

// Adds to the kernel's lists of keys and of sites.
static void merge_findings_of(merger *merger, const json_t *unit, const json_t *kernel,
                              json_t *keys, json_t *sites) {
  json_auto_t *copies = json_object();
  EACH (finding, kernel, "findings") {
    const json_t *index = json_object_get(finding, "object");
    json_t *object = json_is_integer(index) ? json_array_get(json_object_get(kernel, "objects"),
                                                             (size_t)json_integer_value(index))
                                            : NULL;
    json_object_set(finding, "object", object ? object : json_null());
    json_auto_t *site =
        flag_of(finding, "silenced") ? NULL : json_string(site_of(finding, kernel, copies));
    json_auto_t *key =
        json_string(merge_finding(merger, unit, kernel, finding, json_string_value(site)));
    add_once(keys, key);
    if (site) add_once(sites, site);
  }
}

// Between equal verdicts, the architecture with the least room is the one to look at.
static bool is_worse(const json_t *kernel, const json_t *than) {
  if (verdict_of(kernel) != verdict_of(than)) return verdict_of(kernel) > verdict_of(than);
  return number_of(kernel, "limit") < number_of(than, "limit");
}

// Returns the barriers by architecture. Of several compiles for one, that with the fewest counts.
static json_t *merge_barriers(const json_t *known, const json_t *kernel, const char *architecture) {
  json_t *all = known ? json_incref(json_object_get(known, "barriers_on")) : json_object();
  const json_t *earlier = json_object_get(all, architecture);
  json_t *own = json_object_get(kernel, "barriers");
  if (own && (!earlier || has_fewer_barriers(own, earlier)))
    json_object_set(all, architecture, own);
  return all;
}

static void merge_kernel(merger *merger, const json_t *unit, json_t *kernel) {
  const char *key =
      FORMAT("%s%s", place_key(json_object_get(kernel, "place")), text_of(kernel, "name"));
  json_t *known = json_object_get(merger->kernels, key);
  json_t *findings = known ? json_incref(json_object_get(known, "findings")) : json_array();
  json_t *verdicts = known ? json_incref(json_object_get(known, "verdicts")) : json_object();
  json_t *sites = known ? json_incref(json_object_get(known, "sites")) : json_object();
  const char *architecture = text_of(unit, "architecture");
  merge_findings_of(merger, unit, kernel, findings, member(sites, architecture, json_array));
  json_auto_t *earlier = json_pack("{sO*}", "verdict", json_object_get(verdicts, architecture));
  if (!json_object_size(earlier) || verdict_of(kernel) > verdict_of(earlier))
    json_object_set_new(verdicts, architecture, json_string(smem_verdict_name(verdict_of(kernel))));
  const bool for_launches_seen =
      flag_of(kernel, "for_launches_seen") || flag_of(known, "for_launches_seen");
  json_object_update_new(kernel,
                         json_pack("{ss so so so}", "architecture", architecture, "verdicts",
                                   verdicts, "findings", findings, "sites", sites));
  json_object_set_new(kernel, "barriers_on", merge_barriers(known, kernel, architecture));
  if (!known || is_worse(kernel, known)) json_object_set(merger->kernels, key, kernel);
  json_object_set_new(json_object_get(merger->kernels, key), "for_launches_seen",
                      json_boolean(for_launches_seen));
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
  json_auto_t *sources = json_object();
  EACH (kernel, results, "kernels") count_up(sources, source_key(kernel));
  return json_pack("{sI sI sI sI so}", "files", (json_int_t)json_object_size(all), "not_compiled",
                   (json_int_t)json_object_size(failed), "kernels",
                   (json_int_t)size_of(results, "kernels"), "source_kernels",
                   (json_int_t)json_object_size(sources), "verdicts", verdicts);
}

json_t *merge_units(json_t *units) {
  merger merger = {json_object(), json_object(), json_object(), json_object()};
  for (size_t i = 0; i < json_array_size(units); i++) {
    json_t *unit = json_array_get(units, i);
    EACH (input, unit, "inputs")
      if (json_is_string(input)) note_input(bytes_of(json_string_value(input)));
    merge_file(&merger, unit);
    EACH (finding, unit, "findings") {
      json_object_set_new(finding, "object", json_null());
      merge_finding(&merger, unit, NULL, finding, NULL);
    }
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
    quote(json_object_get(kernel, "place"));
    EACH (picture, kernel, "pictures") quote(json_object_get(picture, "place"));
  }
  json_object_set_new(results, "summary", summarise(results));
  count_findings(results);
  json_auto_t *left_out = left_out_of_units(units);
  add_left_out(results, left_out);
  return results;
}

json_t *audit(const request *request) {
  const jobs none = {0}, jobs = plan_jobs(request);
  json_auto_t *left_out = jobs.left_out;
  for (size_t i = 0; i < jobs.count; i++) note_input(jobs.items[i].file);
  const outcome *outcomes = compile_program(request, &jobs, &none);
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
  if (number_of(summary, "kernels") || number_of(summary, "findings")) return NULL;
  EACH (entry, results, "left_out")
    if (same(text_of(entry, "kind"), smem_omission_name(SMEM_OMITTED_KERNEL)))
      return "no kernel was checked: --kernel matches none that uses shared memory";
  return "no kernel was checked: these files have none of their own that uses shared memory";
}
