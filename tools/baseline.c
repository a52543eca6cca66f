// Nothing here depends on a line number. Findings with one fingerprint, and kernels with one name,
// are counted, so that a second copy of an accepted fault is still new.
#include "baseline.h"

#include "files.h"
#include "results.h"

#include <string.h>

#define BASELINE_FORMAT "smem-baseline"

static json_t *file_only(const json_t *owner) {
  return json_pack("{ss}", "file", base_name(text_of(json_object_get(owner, "place"), "file")));
}

// Clang names a lambda "(lambda at FILE:LINE:COLUMN)", and other unnamed types likewise.
static const char *stable_name(const char *name) {
  const char *place = strstr(name, " at ");
  const char *end = place ? strchr(place, ')') : NULL;
  return end ? FORMAT("%.*s%s", (int)(place - name), name, stable_name(end)) : name;
}

json_t *make_baseline(const json_t *results) {
  json_t *kernels = json_array();
  EACH (kernel, results, "kernels")
    json_array_append_new(
        kernels, json_pack("{ss so ss}", "name", stable_name(text_of(kernel, "name")), "place",
                           file_only(kernel), "verdict", text_of(kernel, "verdict")));
  json_t *findings = json_array();
  EACH (finding, results, "findings") {
    if (flag_of(finding, "silenced")) continue;
    json_t *names = json_array();
    EACH (name, finding, "kernels")
      json_array_append_new(names, json_string(stable_name(json_string_value(name))));
    json_array_append_new(
        findings, json_pack("{ss ss so ss so}", "fingerprint", text_of(finding, "fingerprint"),
                            "tag", text_of(finding, "tag"), "place", file_only(finding), "message",
                            text_of(finding, "message"), "kernels", names));
  }
  return json_pack("{ss si so so}", "format", BASELINE_FORMAT, "version", RESULTS_VERSION,
                   "kernels", kernels, "findings", findings);
}

json_t *read_baseline(const char *path) {
  json_t *baseline = read_json(path, "baseline");
  const char *format = text_of(baseline, "format");
  if (!same(format, BASELINE_FORMAT) && !same(format, RESULTS_FORMAT))
    fail("'%s' is not a baseline; make one with --write-baseline", path);
  const bool has_version = json_is_integer(json_object_get(baseline, "version"));
  if (has_version && number_of(baseline, "version") != RESULTS_VERSION)
    fail("the baseline '%s' has version %lld, and this smem reads version %d; make it again with "
         "--write-baseline",
         path, number_of(baseline, "version"), RESULTS_VERSION);
  bool whole = has_version && json_is_array(json_object_get(baseline, "kernels")) &&
               json_is_array(json_object_get(baseline, "findings"));
  EACH (kernel, baseline, "kernels")
    whole &= *text_of(kernel, "name") && *text_of(kernel, "verdict");
  EACH (finding, baseline, "findings") whole &= *text_of(finding, "fingerprint") != 0;
  if (!whole) fail("the baseline '%s' is damaged; make it again with --write-baseline", path);
  return baseline;
}

static void add(json_t *counts, const char *key, json_int_t change) {
  json_object_set_new(counts, key, json_integer(number_of(counts, key) + change));
}

// The fingerprint and one of its kernels, whatever the template arguments.
static const char *in_kernel(const json_t *finding, const json_t *name) {
  const char *text = json_is_string(name) ? json_string_value(name) : "";
  return FORMAT("%s %.*s", text_of(finding, "fingerprint"), (int)strcspn(text, "<"), text);
}

static void match_findings(json_t *results, const json_t *baseline) {
  json_auto_t *accepted = json_object();
  EACH (finding, baseline, "findings") {
    if (flag_of(finding, "silenced")) continue;
    add(accepted, text_of(finding, "fingerprint"), 1);
    EACH (name, finding, "kernels") add(accepted, in_kernel(finding, name), 1);
  }
  // Those still in their kernel go first, so that a copy elsewhere is the one that is called new.
  for (int pass = 0; pass < 2; pass++) {
    EACH (finding, results, "findings") {
      if (flag_of(finding, "known")) continue;
      const char *fingerprint = text_of(finding, "fingerprint");
      bool known = pass == 1;
      EACH (name, finding, "kernels") known |= number_of(accepted, in_kernel(finding, name)) > 0;
      known &= !flag_of(finding, "silenced") && !stops_proof(finding) &&
               number_of(accepted, fingerprint) > 0;
      if (known) add(accepted, fingerprint, -1);
      json_object_set_new(finding, "known", json_boolean(known));
    }
  }
}

static const char *kernel_key(const json_t *kernel) {
  return FORMAT("%s %s", base_name(text_of(json_object_get(kernel, "place"), "file")),
                stable_name(text_of(kernel, "name")));
}

static void match_kernels(json_t *results, const json_t *baseline) {
  json_auto_t *proved = json_object();
  json_auto_t *others = json_object();
  EACH (kernel, baseline, "kernels")
    add(verdict_of(kernel) == SMEM_VERDICT_PROVED ? proved : others, kernel_key(kernel), 1);
  EACH (kernel, results, "kernels") {
    const char *key = kernel_key(kernel);
    bool lost = false;
    if (verdict_of(kernel) != SMEM_VERDICT_PROVED) {
      lost = number_of(proved, key) > 0 && number_of(others, key) <= 0;
      add(others, key, -1);
    }
    json_object_set_new(kernel, "lost_proof", json_boolean(lost));
  }
}

void compare_with_baseline(json_t *results, const json_t *baseline) {
  match_findings(results, baseline);
  match_kernels(results, baseline);
}
