// Results as a SARIF 2.1.0 log (OASIS). Section numbers are those of the standard.
// GitHub's "SARIF support for code scanning" says which members it needs, and which it ignores.
#include "output.h"

#include "files.h"
#include "identity.h"
#include "names.h"
#include "report/report.h"
#include "report/text.h"
#include "results.h"

#include <ctype.h>
#include <inttypes.h>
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
    [SMEM_TAG_ASSUMES] = "A kernel is safe only under a condition on its block or an argument.",
    [SMEM_TAG_UNPROVEN] = "Safety was neither proved nor refuted.",
    [SMEM_TAG_BANK] = "An access has a bank conflict.",
    [SMEM_TAG_RESTRICT] = "The compiler may move a shared access across a barrier.",
    [SMEM_TAG_MISALIGNED] = "A shared access is off its alignment.",
    [SMEM_TAG_DEADLOCK] = "A wait at an mbarrier, a named barrier or a cluster barrier never ends.",
    [SMEM_TAG_PROXY] = "No proxy fence lies between a plain write and an asynchronous access.",
    [SMEM_TAG_PROXY_REUSE] = "No proxy fence lies between a plain read and an asynchronous write.",
    [SMEM_TAG_MASK] = "A mask omits the caller, or names a live lane that never makes the call.",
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

// The characters of the name at a place, and of its subscripts.
static json_int_t marked_length(const json_t *place) {
  const char *at = text_of(place, "source");
  for (json_int_t before = number_of(place, "character") - 1; *at && before > 0; before--)
    at += smem_character_length(at);
  json_int_t length = 0;
  for (int depth = 0; *at; at += smem_character_length(at), length++) {
    if (!depth && !isalnum((unsigned char)*at) && !strchr("_[", *at) && !(*at & 0x80)) break;
    depth += (*at == '[') - (*at == ']');
  }
  return length ? length : 1;
}

static json_t *location(const json_t *place) {
  if (!*text_of(place, "file")) return json_object();
  const json_int_t line = number_of(place, "line");
  json_int_t column = number_of(place, "character");
  if (column < 1) column = number_of(place, "column") > 0 ? number_of(place, "column") : 1;
  json_t *region = line < 1
                       ? NULL
                       : json_pack("{sI sI sI sI}", "startLine", line, "startColumn", column,
                                   "endLine", line, "endColumn", column + marked_length(place));
  return json_pack("{s{so so*}}", "physicalLocation", "artifactLocation",
                   artifact(text_of(place, "file")), "region", region);
}

static bool is_in_repository(const json_t *place) {
  return *text_of(place, "file") && *short_path(bytes_of(text_of(place, "file"))) != '/';
}

// GitHub shows a result only at a place in the repository.
static const json_t *primary_place(const json_t *finding, const json_t *kernel) {
  const json_t *own = json_object_get(finding, "place");
  if (is_in_repository(own)) return own;
  EACH (note, finding, "notes")
    if (is_in_repository(json_object_get(note, "place"))) return json_object_get(note, "place");
  const json_t *start = json_object_get(kernel, "place");
  return is_in_repository(start) || !json_is_object(own) ? start : own;
}

// Adds a related location, and returns the link without which GitHub does not show it. 3.11.6: a
// link's text escapes its brackets and backslashes.
static const char *link_to(json_t *related, const json_t *place, const char *words) {
  const char *text = with_short_names(words);
  if (!*text_of(place, "file")) return text;
  json_t *entry = location(place);
  json_array_append_new(related, entry);
  json_object_update_new(entry, json_pack("{sI so}", "id", (json_int_t)json_array_size(related),
                                          "message", message(text)));
  char *escaped = NEW(char, 2 * strlen(text) + 1);
  for (char *to = escaped; *text; text++) {
    if (strchr("[]\\", *text)) *to++ = '\\';
    *to++ = *text;
  }
  return FORMAT("[%s](%zu)", escaped, json_array_size(related));
}

static const char *linked_message(const json_t *finding, const json_t *primary, json_t *related) {
  const json_t *own = json_object_get(finding, "place");
  const json_t *other = json_object_get(finding, "other_place");
  const char *text = with_short_names(text_of(finding, "message"));
  if (primary != own) text = link_to(related, own, text);
  bool shows_other = !json_is_object(other);
  EACH (note, finding, "notes") {
    const json_t *place = json_object_get(note, "place");
    shows_other |= same(place_key(place), place_key(other));
    text = FORMAT("%s\n%s", text, link_to(related, place, text_of(note, "message")));
  }
  if (!shows_other) text = FORMAT("%s\n%s", text, link_to(related, other, "the other place"));
  return size_of(finding, "kernels") ? FORMAT("%s\n%s", text, where_found(finding)) : text;
}

// GitHub joins this with the rule and the file. Only twins within one function are numbered, so
// mending a finding renames no other function's.
static const char *line_hash(json_t *counts, const json_t *place, const char *what,
                             const char *function) {
  const char *hash =
      FORMAT("%016" PRIx64, smem_hash_text(smem_hash_text(SMEM_HASH_SEED, what), function));
  return FORMAT("%s:%lld", hash, count_up(counts, FORMAT("%s %s", hash, text_of(place, "file"))));
}

// `kernel` is one that has the finding, or null. Returns null for a finding that is not shown:
// GitHub would open an alert for a suppressed result too.
static json_t *finding_result(const json_t *finding, const json_t *kernel, json_t *counts) {
  const json_t *place = primary_place(finding, kernel);
  const char *fingerprint = text_of(finding, "fingerprint");
  const char *own_hash = FORMAT("%s:%lld", fingerprint, count_up(counts, fingerprint));
  const char *github_hash = line_hash(counts, place, fingerprint, text_of(finding, "function"));
  if (flag_of(finding, "silenced")) return NULL;
  json_t *related = json_array();
  const char *text = linked_message(finding, place, related);
  const char *level = same(text_of(finding, "severity"), "error") ? "error" : "warning";
  json_t *result = json_pack(
      "{ss ss so s[o] so s{ss ss} s[] s{sO sO}}", "ruleId", text_of(finding, "tag"), "level", level,
      "message", message(text), "locations", location(place), "relatedLocations", related,
      "partialFingerprints", "smem/v1", own_hash, "primaryLocationLineHash", github_hash,
      "suppressions", "properties", "kernels", json_object_get(finding, "kernels"), "architectures",
      json_object_get(finding, "architectures"));
  if (json_object_get(finding, "known"))
    json_object_set_new(result, "baselineState",
                        json_string(flag_of(finding, "known") ? "unchanged" : "new"));
  return result;
}

static json_t *lost_proof_result(const json_t *kernel, json_t *counts) {
  const json_t *place = json_object_get(kernel, "place");
  const char *name = text_of(kernel, "name");
  const char *text = FORMAT("'%s' is no longer proved: it is %s", with_short_names(name),
                            text_of(kernel, "verdict"));
  return json_pack("{ss ss so s[o] s{ss} s[] ss}", "ruleId", LOST_PROOF, "level", "error",
                   "message", message(text), "locations", location(place), "partialFingerprints",
                   "primaryLocationLineHash",
                   line_hash(counts, place, LOST_PROOF, stable_name(name)), "suppressions",
                   "baselineState", "new");
}

static json_t *rule(const char *id, const char *meaning, const char *help) {
  return json_pack("{ss ss so so so s{ss} s{s[s]}}", "id", id, "name", id, "shortDescription",
                   message(meaning), "fullDescription", message(meaning), "help",
                   message(FORMAT("%s %s", meaning, help)), "defaultConfiguration", "level",
                   same(id, LOST_PROOF) ? "error" : "warning", "properties", "tags", "correctness");
}

static json_t *rules(void) {
  json_t *rules = json_array();
  for (int tag = 0; tag < SMEM_TAG_COUNT; tag++) {
    if (tag == SMEM_TAG_PROVED) continue;
    const char *id = FORMAT("smem-%s", smem_tag_name(tag));
    const char *help =
        FORMAT("The result's links lead to the other places that take part, and to a cure. smem's "
               "docs/diagnostics.md has an example. To accept one finding, write '// NOLINT(%s)' "
               "on its line.",
               id);
    json_array_append_new(rules, rule(id, MEANINGS[tag] ? MEANINGS[tag] : id, help));
  }
  json_array_append_new(rules, rule(LOST_PROOF, "A kernel was proved in the baseline, and is not.",
                                    "Mend its findings, or accept them with --write-baseline."));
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
  EACH (entry, results, "left_out") {
    const char *text = FORMAT("Left out %s: %s", text_of(entry, "name"), text_of(entry, "reason"));
    json_array_append_new(notifications, json_pack("{ss so s[o]}", "level", "note", "message",
                                                   message(text), "locations", location(entry)));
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
  const json_t **kernel_of = NEW(const json_t *, size_of(results, "findings"));
  EACH (kernel, results, "kernels")
    EACH (index, kernel, "findings") kernel_of[json_integer_value(index)] = kernel;
  json_auto_t *counts = json_object();
  EACH (finding, results, "findings") {
    if (flag_of(finding, "folded")) continue;
    json_t *result = finding_result(finding, kernel_of[finding_at], counts);
    if (result) json_array_append_new(list, result);
  }
  EACH (kernel, results, "kernels")
    if (flag_of(kernel, "lost_proof"))
      json_array_append_new(list, lost_proof_result(kernel, counts));

  const char *root = percent_encoded(resolve(NULL, "."));
  json_t *run = json_pack(
      "{s{s{ss ss so}} s[o] s{s{ss}} ss so sO}", "tool", "driver", "name", "smem", "version",
      SMEM_VERSION, "rules", rules(), "invocations", invocation(results), "originalUriBaseIds",
      "SRCROOT", "uri", FORMAT("file://%s%s", root, ends_with(root, "/") ? "" : "/"), "columnKind",
      "unicodeCodePoints", "results", list, "properties", json_object_get(results, "summary"));
  return json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
}
