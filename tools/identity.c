#include "identity.h"

#include "files.h"
#include "lines.h"
#include "report/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *template_name(const char *name) { return copy_text(name, strcspn(name, "<")); }

// As in "(lambda at FILE:LINE:COLUMN)". FILE may hold parentheses too.
const char *stable_name(const char *name) {
  const char *place = strstr(name, " at ");
  for (const char *end = place; end && (end = strchr(end + 1, ')'));) {
    const char *digits = end;
    while (isdigit((unsigned char)digits[-1])) digits--;
    if (digits < end && digits[-1] == ':')
      return FORMAT("%.*s%s", (int)(place - name), name, stable_name(end));
  }
  return name;
}

const char *stable_symbol(const char *symbol) {
  const char *hash = strstr(symbol, "__intern__");
  return hash ? copy_text(symbol, (size_t)(hash - symbol)) : symbol;
}

const char *place_key(const json_t *place) {
  return FORMAT("%s\1%010lld:%010lld\1", text_of(place, "file"), number_of(place, "line"),
                number_of(place, "column"));
}

const char *source_key(const json_t *kernel) {
  return FORMAT("%s%s", place_key(json_object_get(kernel, "place")),
                template_name(text_of(kernel, "name")));
}

static uint64_t hash_line(uint64_t hash, const json_t *place) {
  char *line = FORMAT("%s", text_of(place, "source"));
  char *to = line;
  for (const char *at = line; *at && !starts_with(at, "//"); at++)
    if (!isspace((unsigned char)*at)) *to++ = *at;
  *to = 0;
  return smem_hash_text(hash, line);
}

// Stored baselines hold these, so the recipe is part of the format.
const char *fingerprint(const json_t *finding) {
  const json_t *place = json_object_get(finding, "place");
  uint64_t hash = smem_hash_text(SMEM_HASH_SEED, text_of(finding, "tag"));
  hash = smem_hash_text(hash, base_name(text_of(place, "file")));
  hash = smem_hash_text(hash, text_of(json_object_get(finding, "object"), "name"));
  hash = hash_line(hash_line(hash, place), json_object_get(finding, "other_place"));
  return FORMAT("%016" PRIx64, hash);
}

const char *wording(const json_t *finding, const char *kernel_name) {
  const char *message = text_of(finding, "message");
  const char *name = FORMAT("'%s'", kernel_name);
  const char *at = strstr(message, name);
  return at ? FORMAT("%.*s%s", (int)(at - message), message, at + strlen(name)) : message;
}

// One of a finding's two places, with the calls that lead there.
typedef struct {
  const char *code, *lines;
} route;

// How many lines of the kernel above this one read the same.
static size_t twins_above(const json_t *place, const json_t *kernel) {
  const json_t *start = json_object_get(kernel, "place");
  const char *file = text_of(place, "file");
  if (!same(file, text_of(start, "file"))) return 0;
  const uint64_t code = hash_of_code(file, number_of(place, "line"));
  size_t twins = 0;
  for (json_int_t line = number_of(start, "line"); code && line < number_of(place, "line"); line++)
    twins += line > 0 && hash_of_code(file, line) == code;
  return twins;
}

static route route_to(const json_t *finding, const char *end, const char *calls,
                      const json_t *kernel) {
  route route = {"", ""};
  const json_t *place = json_object_get(finding, end);
  for (size_t i = 0; json_is_object(place); i++) {
    const char *file = text_of(place, "file");
    const json_int_t line = number_of(place, "line");
    const json_t *caller = json_array_get(json_object_get(finding, calls), i);
    // All barriers read the same, and mending a race adds one, so only accesses are numbered.
    const bool is_numbered = !caller && json_is_object(json_object_get(finding, "object"));
    route.code = FORMAT("%s%" PRIx64 ".%zu ", route.code, hash_of_code(file, line),
                        is_numbered ? twins_above(place, kernel) : 0);
    route.lines = FORMAT("%s%s:%lld ", route.lines, file, line);
    place = caller;
  }
  return route;
}

static const char *in_any_order(const char *a, const char *b) {
  return strcmp(a, b) < 0 ? FORMAT("%s\1%s", a, b) : FORMAT("%s\1%s", b, a);
}

// Of a conditional proof, only the condition counts; a launch is named by its line.
static uint64_t hash_of_claim(const json_t *finding, const json_t *kernel) {
  const char *words = wording(finding, text_of(kernel, "name"));
  const char *condition = same(text_of(finding, "tag"), "smem-assumes") ? strstr(words, " if ") : 0;
  char *claim = FORMAT("%s", stable_name(condition ? condition : words));
  for (char *at = claim; (at = strstr(at, "line "));) {
    at += strlen("line ");
    const char *rest = at + strspn(at, "0123456789");
    memmove(at, rest, strlen(rest) + 1);
  }
  return smem_hash_text(SMEM_HASH_SEED, claim);
}

const char *site_of(const json_t *finding, const json_t *kernel, json_t *copies) {
  const route one = route_to(finding, "place", "calls", kernel);
  const route other = route_to(finding, "other_place", "other_calls", kernel);
  uint64_t hash = smem_hash_text(SMEM_HASH_SEED, in_any_order(one.code, other.code));
  hash = smem_hash_text(hash, text_of(json_object_get(finding, "object"), "name"));
  const char *site = FORMAT("%s:%016" PRIx64, text_of(finding, "tag"), hash);

  if (!json_object_get(copies, site)) json_object_set_new(copies, site, json_object());
  json_t *numbers = json_object_get(copies, site);
  const char *lines = in_any_order(one.lines, other.lines);
  if (!json_object_get(numbers, lines))
    json_object_set_new(numbers, lines, json_integer((json_int_t)json_object_size(numbers) + 1));
  site = FORMAT("%s:%lld", site, number_of(numbers, lines));

  const json_t *place = json_object_get(finding, "place");
  if (json_is_object(place) && !same(place_key(place), place_key(json_object_get(kernel, "place"))))
    return site;
  return FORMAT("%s/%016" PRIx64, site, hash_of_claim(finding, kernel));
}
