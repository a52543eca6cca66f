// Results as a SARIF 2.1.0 log (OASIS). Section numbers are those of the standard.
#include "output.h"

#include "files.h"
#include "results.h"

#include <ctype.h>
#include <string.h>

static const char SCHEMA[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
static const char LOST_PROOF[] = "smem-lost-proof";

static const char *const MEANINGS[SMEM_TAG_COUNT] = {
    [SMEM_TAG_ATTRIBUTE] = "An smem attribute is misplaced or has a bad argument.",
    [SMEM_TAG_DEREF_MUT] = "A mutable pointer or reference to shared memory escapes.",
    [SMEM_TAG_SCOPE] = "A chunk wider than a thread is written, or a chain does not narrow.",
    [SMEM_TAG_MAP] = "A chunk map has invalid parameters.",
    [SMEM_TAG_UNIFORM] = "A value or call that must be the same for all threads is not.",
    [SMEM_TAG_RACE] = "Two threads race on shared memory.",
    [SMEM_TAG_SAME_VALUE] = "Threads race to store one value.",
    [SMEM_TAG_LOCKSTEP] = "Threads of one warp race; __syncwarp() cures it.",
    [SMEM_TAG_DIVERGENCE] = "Only some threads reach a barrier.",
    [SMEM_TAG_BOUNDS] = "An access lies outside its object or chunk.",
    [SMEM_TAG_UNINIT] = "Shared memory is read before it is written.",
    [SMEM_TAG_RELEASED] = "An object is used after its release.",
    [SMEM_TAG_LAUNCH] = "A launch contradicts the kernel's declared block.",
    [SMEM_TAG_LIMIT] = "A kernel needs more shared memory than the target has.",
    [SMEM_TAG_ASSUMES] = "A kernel is safe only under a condition on the block shape.",
    [SMEM_TAG_UNPROVEN] = "Safety was neither proved nor refuted.",
    [SMEM_TAG_BANK] = "An access has a bank conflict.",
    [SMEM_TAG_RESTRICT] = "The compiler may move a shared access across a barrier.",
};

// 3.11.5: a literal brace is doubled.
static json_t *message(const char *text) {
  char *escaped = NEW(char, 2 * strlen(text) + 1);
  for (char *to = escaped; *text; text++) {
    if (*text == '{' || *text == '}') *to++ = *text;
    *to++ = *text;
  }
  return json_pack("{ss}", "text", escaped);
}

static const char *percent_encoded(const char *path) {
  char *uri = NEW(char, 3 * strlen(path) + 1);
  char *to = uri;
  for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
    if (isalnum(*at) || strchr("-._~/", *at))
      *to++ = (char)*at;
    else
      to += snprintf(to, sizeof "%FF", "%%%02X", *at);
  }
  return uri;
}

static json_t *artifact(const char *file) {
  const char *path = short_path(bytes_of(file));
  if (*path == '/') return json_pack("{ss+}", "uri", "file://", percent_encoded(path));
  return json_pack("{ss ss}", "uri", percent_encoded(path), "uriBaseId", "SRCROOT");
}

static json_t *location(const json_t *place) {
  if (!*text_of(place, "file")) return json_object();
  json_t *region = NULL;
  if (number_of(place, "line") > 0) {
    region = json_pack("{sI}", "startLine", number_of(place, "line"));
    if (number_of(place, "character") > 0)
      json_object_set(region, "startColumn", json_object_get(place, "character"));
  }
  return json_pack("{s{so so*}}", "physicalLocation", "artifactLocation",
                   artifact(text_of(place, "file")), "region", region);
}

static json_t *finding_result(const json_t *finding, json_t *occurrences) {
  json_t *related = json_array();
  EACH (note, finding, "notes") {
    json_t *place = location(json_object_get(note, "place"));
    json_object_update_new(place, json_pack("{sI so}", "id", (json_int_t)note_at, "message",
                                            message(text_of(note, "message"))));
    json_array_append_new(related, place);
  }
  const char *fingerprint = text_of(finding, "fingerprint");
  const json_int_t occurrence = number_of(occurrences, fingerprint) + 1;
  json_object_set_new(occurrences, fingerprint, json_integer(occurrence));
  const char *level = same(text_of(finding, "severity"), "error") ? "error" : "warning";
  json_t *result =
      json_pack("{ss ss so s[o] so s{ss} s[] s{sO sO}}", "ruleId", text_of(finding, "tag"), "level",
                level, "message", message(text_of(finding, "message")), "locations",
                location(json_object_get(finding, "place")), "relatedLocations", related,
                "partialFingerprints", "smem/v1", FORMAT("%s:%lld", fingerprint, occurrence),
                "suppressions", "properties", "kernels", json_object_get(finding, "kernels"),
                "architectures", json_object_get(finding, "architectures"));
  if (flag_of(finding, "silenced"))
    json_array_append_new(json_object_get(result, "suppressions"),
                          json_pack("{ss}", "kind", "inSource"));
  if (json_object_get(finding, "known"))
    json_object_set_new(result, "baselineState",
                        json_string(flag_of(finding, "known") ? "unchanged" : "new"));
  return result;
}

static json_t *lost_proof_result(const json_t *kernel) {
  const char *text = FORMAT("'%s' is no longer proved: it is %s", text_of(kernel, "name"),
                            text_of(kernel, "verdict"));
  return json_pack("{ss ss so s[o] s[] ss}", "ruleId", LOST_PROOF, "level", "error", "message",
                   message(text), "locations", location(json_object_get(kernel, "place")),
                   "suppressions", "baselineState", "new");
}

static json_t *rule(const char *id, const char *meaning) {
  return json_pack("{ss so}", "id", id, "shortDescription", message(meaning));
}

static json_t *rules(void) {
  json_t *rules = json_array();
  for (int tag = 0; tag < SMEM_TAG_COUNT; tag++)
    if (MEANINGS[tag])
      json_array_append_new(rules, rule(FORMAT("smem-%s", smem_tag_name(tag)), MEANINGS[tag]));
  json_array_append_new(rules,
                        rule(LOST_PROOF, "A kernel was proved in the baseline, and is not."));
  return rules;
}

static json_t *invocation(const json_t *results) {
  json_t *notifications = json_array();
  EACH (file, results, "files") {
    if (flag_of(file, "compiled")) continue;
    json_array_append_new(notifications, json_pack("{ss so s[o]}", "level", "error", "message",
                                                   message(FORMAT("The file does not compile: %s",
                                                                  text_of(file, "errors"))),
                                                   "locations", location(file)));
  }
  const char *trouble = shortfall(results);
  if (trouble)
    json_array_append_new(notifications,
                          json_pack("{ss so}", "level", "error", "message", message(trouble)));
  return json_pack("{sb so}", "executionSuccessful", !trouble, "toolExecutionNotifications",
                   notifications);
}

json_t *as_sarif(const json_t *results) {
  json_t *list = json_array();
  json_auto_t *occurrences = json_object();
  EACH (finding, results, "findings")
    if (!flag_of(finding, "folded"))
      json_array_append_new(list, finding_result(finding, occurrences));
  EACH (kernel, results, "kernels")
    if (flag_of(kernel, "lost_proof")) json_array_append_new(list, lost_proof_result(kernel));

  const char *root = percent_encoded(resolve(NULL, "."));
  json_t *run = json_pack(
      "{s{s{ss ss so}} s[o] s{s{ss}} ss so sO}", "tool", "driver", "name", "smem", "version",
      SMEM_VERSION, "rules", rules(), "invocations", invocation(results), "originalUriBaseIds",
      "SRCROOT", "uri", FORMAT("file://%s%s", root, ends_with(root, "/") ? "" : "/"), "columnKind",
      "unicodeCodePoints", "results", list, "properties", json_object_get(results, "summary"));
  return json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
}
