// Each kernel of a run is paired with at most one of the baseline, and may have only the findings
// that this one had. An instantiation or an architecture that the baseline never saw may have those
// of its source kernel. So a finding is accepted where it was seen, and nowhere else.
#include "baseline.h"

#include "files.h"
#include "identity.h"
#include "report/text.h"
#include "results.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define BASELINE_FORMAT "smem-baseline"

static const char LOST_BARRIER[] =
    "the baseline accepted this when the kernel had more barriers, so it may now hide a new race";

static const char *file_of(const json_t *owner) {
  return text_of(json_object_get(owner, "place"), "file");
}

// Kernels with this in common differ by overloading, their namespace or their folder.
static const char *namesake_key(const json_t *kernel) {
  return FORMAT("%s\1%s", base_name(file_of(kernel)), template_name(text_of(kernel, "name")));
}

static const char *signature_of(const json_t *kernel) {
  const char *symbol = stable_symbol(text_of(kernel, "symbol"));
  return FORMAT("%016" PRIx64, smem_hash_text(SMEM_HASH_SEED, symbol));
}

// The file's name, with as many folders as set it apart from the namesakes' files.
static const char *telling_path(const char *file, json_t *namesakes) {
  const char *start = base_name(file);
  KEYS (key, namesakes) {
    const char *other = text_of(json_object_get(namesakes, key), "file");
    while (start > file && strncmp(file, other, (size_t)(start - file)) != 0) do
        start--;
      while (start > file && start[-1] != '/');
  }
  return start;
}

static json_t *recorded_kernels(const json_t *results) {
  json_auto_t *all = json_object();
  EACH (kernel, results, "kernels") {
    json_t *namesakes = member(all, namesake_key(kernel), json_object);
    if (!json_object_get(namesakes, source_key(kernel)))
      json_object_set_new(namesakes, source_key(kernel),
                          json_pack("{ss sI}", "file", file_of(kernel), "number",
                                    (json_int_t)json_object_size(namesakes)));
  }
  json_t *kernels = json_array();
  EACH (kernel, results, "kernels") {
    json_t *namesakes = json_object_get(all, namesake_key(kernel));
    json_array_append_new(
        kernels,
        json_pack("{ss s{ss} ss ss sI sO* sO*}", "name", stable_name(text_of(kernel, "name")),
                  "place", "file", telling_path(file_of(kernel), namesakes), "verdict",
                  text_of(kernel, "verdict"), "signature", signature_of(kernel), "namesake",
                  number_of(json_object_get(namesakes, source_key(kernel)), "number"), "sites",
                  json_object_get(kernel, "sites"), "barriers_on",
                  size_of(kernel, "findings") ? json_object_get(kernel, "barriers_on") : NULL));
  }
  return kernels;
}

json_t *make_baseline(const json_t *results) {
  json_t *findings = json_array();
  EACH (finding, results, "findings") {
    if (flag_of(finding, "silenced")) continue;
    json_t *names = json_array();
    EACH (name, finding, "kernels")
      if (json_is_string(name))
        json_array_append_new(names, json_string(stable_name(json_string_value(name))));
    json_array_append_new(findings,
                          json_pack("{ss ss s{ss} ss so}", "fingerprint",
                                    text_of(finding, "fingerprint"), "tag", text_of(finding, "tag"),
                                    "place", "file", base_name(file_of(finding)), "message",
                                    stable_name(text_of(finding, "message")), "kernels", names));
  }
  return json_pack("{ss si so so}", "format", BASELINE_FORMAT, "version", RESULTS_VERSION,
                   "kernels", recorded_kernels(results), "findings", findings);
}

static bool holds_texts(const json_t *array) {
  bool holds = json_is_array(array);
  for (size_t i = 0; i < json_array_size(array); i++)
    holds &= json_is_string(json_array_get(array, i));
  return holds;
}

static bool is_whole(const json_t *baseline) {
  bool whole = json_is_integer(json_object_get(baseline, "version")) &&
               json_is_array(json_object_get(baseline, "kernels")) &&
               json_is_array(json_object_get(baseline, "findings"));
  EACH (kernel, baseline, "kernels") {
    json_t *sites = json_object_get(kernel, "sites");
    whole &= *text_of(kernel, "name") && *text_of(kernel, "verdict");
    whole &= !sites || json_is_object(sites);
    KEYS (architecture, sites) whole &= holds_texts(json_object_get(sites, architecture));
  }
  EACH (finding, baseline, "findings")
    whole &= *text_of(finding, "fingerprint") && holds_texts(json_object_get(finding, "kernels"));
  return whole;
}

json_t *read_baseline(const char *path) {
  json_t *baseline = read_json(path, "baseline");
  const char *format = text_of(baseline, "format");
  if (!same(format, BASELINE_FORMAT) && !same(format, RESULTS_FORMAT))
    fail("'%s' is not a baseline; make one with --write-baseline", path);
  if (json_is_integer(json_object_get(baseline, "version")) &&
      number_of(baseline, "version") != RESULTS_VERSION)
    fail("the baseline '%s' has version %lld, and this smem reads version %d; make it again with "
         "--write-baseline",
         path, number_of(baseline, "version"), RESULTS_VERSION);
  if (!is_whole(baseline))
    fail("the baseline '%s' is damaged; make it again with --write-baseline", path);
  return same(format, RESULTS_FORMAT) ? make_baseline(baseline) : baseline;
}

void spare_baseline(const char *output) {
  struct stat status;
  content text;
  if (!output || stat(output, &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (read_file(output, &text) || !strstr(text.bytes, BASELINE_FORMAT)) return;
  json_auto_t *stored = json_loads(text.bytes + bom_length(text), 0, NULL);
  if (same(text_of(stored, "format"), BASELINE_FORMAT))
    fail("-o would overwrite the baseline '%s'", output);
}

typedef struct {
  json_t *results;
  const json_t *baseline;
  json_t *paths;        // by namesake_key: the recorded paths
  json_t *unpaired;     // by instance_key: the recorded kernels that are still free
  json_t *families;     // by path and name, then by number: the recorded kernels of one source
  json_t *family_of;    // by source_key
  json_t *fingerprints; // by a kernel's name: how many findings it had with each fingerprint
  json_t **recorded;    // for each kernel of the results, or null
} comparison;

static const char *instance_key(const char *path, const char *name) {
  return FORMAT("%s\1%s", path, stable_name(name));
}

static json_t *family_in(const comparison *c, const json_t *recorded) {
  const char *key = instance_key(file_of(recorded), template_name(text_of(recorded, "name")));
  return member(member(c->families, key, json_object),
                FORMAT("%lld", number_of(recorded, "namesake")), json_object);
}

static void index_baseline(const comparison *c) {
  EACH (kernel, c->baseline, "kernels") {
    json_object_set_new(member(c->paths, namesake_key(kernel), json_object), file_of(kernel),
                        json_true());
    json_array_append(
        member(c->unpaired, instance_key(file_of(kernel), text_of(kernel, "name")), json_array),
        kernel);
    json_array_append(member(family_in(c, kernel), "kernels", json_array), kernel);
  }
  EACH (finding, c->baseline, "findings") {
    EACH (name, finding, "kernels")
      count_up(member(c->fingerprints, json_string_value(name), json_object),
               text_of(finding, "fingerprint"));
  }
}

// The longest of the recorded paths that the kernel's own ends in.
static const char *recorded_path(const comparison *c, const json_t *kernel) {
  const char *own = FORMAT("/%s", file_of(kernel)), *best = "";
  json_t *paths = json_object_get(c->paths, namesake_key(kernel));
  KEYS (path, paths)
    if (strlen(path) > strlen(best) && ends_with(own, FORMAT("/%s", path))) best = path;
  return best;
}

static void join_family(const comparison *c, const json_t *kernel, json_t *family) {
  if (json_object_get(c->family_of, source_key(kernel))) return;
  json_object_set(c->family_of, source_key(kernel), family);
  json_object_set_new(family, "taken", json_true());
}

typedef enum { SAME_SIGNATURE, SAME_VERDICT, SAME_NAME } likeness;

static void pair_kernels(const comparison *c, likeness needed) {
  EACH (kernel, c->results, "kernels") {
    if (c->recorded[kernel_at]) continue;
    json_t *candidates = json_object_get(
        c->unpaired, instance_key(recorded_path(c, kernel), text_of(kernel, "name")));
    for (size_t i = 0; i < json_array_size(candidates); i++) {
      json_t *recorded = json_array_get(candidates, i);
      if (needed == SAME_SIGNATURE && !same(text_of(recorded, "signature"), signature_of(kernel)))
        continue;
      if (needed == SAME_VERDICT && verdict_of(recorded) != verdict_of(kernel)) continue;
      c->recorded[kernel_at] = recorded;
      join_family(c, kernel, family_in(c, recorded));
      json_array_remove(candidates, i);
      break;
    }
  }
}

// For a template whose instantiations are all new.
static void pair_templates(const comparison *c) {
  EACH (kernel, c->results, "kernels") {
    const char *key =
        instance_key(recorded_path(c, kernel), template_name(text_of(kernel, "name")));
    json_t *families = json_object_get(c->families, key);
    KEYS (number, families) {
      json_t *family = json_object_get(families, number);
      if (!flag_of(family, "taken")) join_family(c, kernel, family);
    }
  }
}

// What a finding about a whole kernel says varies with the template's arguments.
static const char *without_claim(const char *site) { return copy_text(site, strcspn(site, "/")); }

// Its keys are the sites of all the kernels of the family, which may be null.
static const json_t *sites_of_family(json_t *family) {
  if (!family || json_object_get(family, "sites")) return json_object_get(family, "sites");
  json_t *all = member(family, "sites", json_object);
  EACH (recorded, family, "kernels") {
    json_t *sites = json_object_get(recorded, "sites");
    KEYS (architecture, sites) {
      EACH (site, sites, architecture)
        json_object_set_new(all, without_claim(json_string_value(site)), json_true());
    }
  }
  return all;
}

static bool holds_site(const json_t *recorded, json_t *family, const char *architecture,
                       const char *site) {
  const json_t *sites = json_object_get(recorded, "sites");
  if (!json_object_get(sites, architecture))
    return flag_of(sites_of_family(family), without_claim(site));
  EACH (accepted, sites, architecture)
    if (same(json_string_value(accepted), site)) return true;
  return false;
}

// To accept a race is to accept anything less that can be said of the same two accesses.
static bool accepts_site(const json_t *recorded, json_t *family, const char *architecture,
                         const char *site) {
  const bool is_milder = starts_with(site, "smem-lockstep:") ||
                         starts_with(site, "smem-same-value:") ||
                         starts_with(site, "smem-unproven:");
  return holds_site(recorded, family, architecture, site) ||
         (is_milder &&
          holds_site(recorded, family, architecture, FORMAT("smem-race%s", strchr(site, ':'))));
}

// A baseline without sites knows a kernel's findings by how many had each fingerprint.
static json_int_t accepted_copies(const comparison *c, const json_t *recorded, const json_t *family,
                                  const char *fingerprint) {
  if (recorded)
    return number_of(json_object_get(c->fingerprints, text_of(recorded, "name")), fingerprint);
  json_int_t most = 0;
  EACH (sibling, family, "kernels") {
    const json_int_t copies = accepted_copies(c, sibling, NULL, fingerprint);
    if (copies > most) most = copies;
  }
  return most;
}

// The finding then shows its first case that is new.
static void call_new(json_t *finding, json_t *one_case, const json_t *kernel) {
  if (flag_of(finding, "known")) show_case(finding, one_case);
  json_object_set_new(finding, "known", json_false());
  add_once(member(finding, "new_in", json_array), json_object_get(kernel, "name"));
}

// The proof gave up an accepted pair of accesses, so it cannot tell which barriers that pair needs.
static void doubt_lost_barriers(const json_t *kernel, const json_t *recorded, json_t *fresh) {
  json_t *sites = json_object_get(kernel, "sites");
  KEYS (architecture, sites) {
    if (!has_fewer_barriers(
            json_object_get(json_object_get(kernel, "barriers_on"), architecture),
            json_object_get(json_object_get(recorded, "barriers_on"), architecture)))
      continue;
    EACH (item, sites, architecture) {
      const char *site = json_string_value(item);
      if (starts_with(site, "smem-race:") || starts_with(site, "smem-lockstep:") ||
          starts_with(site, "smem-unproven:"))
        json_object_set_new(fresh, site, json_true());
    }
  }
}

static void add_note(json_t *finding, json_t *place, const char *text) {
  json_t *notes = json_copy(json_object_get(finding, "notes"));
  json_array_append_new(notes,
                        json_pack("{sO ss sn}", "place", place, "message", text, "insertion"));
  json_object_set_new(finding, "notes", notes);
}

static void find_new_sites(const comparison *c, const json_t *kernel, const json_t *recorded,
                           json_t *family) {
  json_auto_t *fresh = json_object();
  json_t *sites = json_object_get(kernel, "sites");
  KEYS (architecture, sites) {
    EACH (site, sites, architecture)
      if (!accepts_site(recorded, family, architecture, json_string_value(site)))
        json_object_set_new(fresh, json_string_value(site), json_true());
  }
  const bool by_barriers = !json_object_size(fresh);
  if (by_barriers) doubt_lost_barriers(kernel, recorded, fresh);
  EACH (index, kernel, "findings") {
    json_t *finding = indexed_finding(c->results, index);
    EACH (one_case, finding, "cases") {
      if (!flag_of(fresh, text_of(one_case, "site"))) continue;
      const bool is_first = flag_of(finding, "known");
      call_new(finding, one_case, kernel);
      if (by_barriers && is_first)
        add_note(finding, json_object_get(kernel, "place"), LOST_BARRIER);
    }
  }
}

static void find_new_fingerprints(const comparison *c, const json_t *kernel, const json_t *recorded,
                                  const json_t *family) {
  json_auto_t *copies = json_object();
  EACH (index, kernel, "findings") {
    json_t *finding = indexed_finding(c->results, index);
    const char *fingerprint = text_of(finding, "fingerprint");
    if (!flag_of(finding, "silenced") &&
        count_up(copies, fingerprint) > accepted_copies(c, recorded, family, fingerprint))
      call_new(finding, NULL, kernel);
  }
}

void compare_with_baseline(json_t *results, const json_t *baseline) {
  const comparison c = {
      results,       baseline,      json_object(), json_object(),
      json_object(), json_object(), json_object(), NEW(json_t *, size_of(results, "kernels"))};
  index_baseline(&c);
  for (int needed = SAME_SIGNATURE; needed <= SAME_NAME; needed++) pair_kernels(&c, needed);
  pair_templates(&c);

  bool has_sites = false;
  EACH (recorded, baseline, "kernels") has_sites |= json_object_get(recorded, "sites") != NULL;
  EACH (finding, results, "findings")
    json_object_set_new(finding, "known",
                        json_boolean(size_of(finding, "kernels") && !flag_of(finding, "silenced")));
  EACH (kernel, results, "kernels") {
    const json_t *recorded = c.recorded[kernel_at];
    json_t *family = json_object_get(c.family_of, source_key(kernel));
    if (has_sites)
      find_new_sites(&c, kernel, recorded, family);
    else
      find_new_fingerprints(&c, kernel, recorded, family);
    const bool was_proved = recorded && verdict_of(recorded) == SMEM_VERDICT_PROVED;
    json_object_set_new(kernel, "lost_proof",
                        json_boolean(was_proved && verdict_of(kernel) != SMEM_VERDICT_PROVED));
  }
}
