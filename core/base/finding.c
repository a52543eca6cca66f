#include "base/finding.h"

#include <string.h>

static const char *const TAG_NAMES[SMEM_TAG_COUNT] = {
    "attribute",  "deref-mut", "scope",      "map",      "uniform",     "race",
    "same-value", "lockstep",  "divergence", "bounds",   "uninit",      "released",
    "launch",     "limit",     "assumes",    "unproven", "bank",        "restrict",
    "misaligned", "mask",      "deadlock",   "proxy",    "proxy-reuse", "proved",
};

const char *smem_tag_name(smem_tag tag) { return TAG_NAMES[tag]; }

smem_tag smem_tag_named(const char *name, size_t length) {
  static const char PREFIX[] = "smem-";
  const size_t prefix = sizeof PREFIX - 1;
  if (length > prefix && memcmp(name, PREFIX, prefix) == 0) {
    name += prefix;
    length -= prefix;
  }
  for (int tag = 0; tag < SMEM_TAG_COUNT; tag++)
    if (strlen(TAG_NAMES[tag]) == length && memcmp(TAG_NAMES[tag], name, length) == 0)
      return (smem_tag)tag;
  return SMEM_TAG_COUNT;
}

const smem_place *smem_user_place(const smem_place *place) {
  while (place && place->in_library && place->caller) place = place->caller;
  return place;
}

bool smem_same_place(const smem_place *a, const smem_place *b) {
  if (!a || !b) return a == b;
  return a->line == b->line && a->column == b->column && strcmp(a->file, b->file) == 0;
}

static bool same_user_lines(const smem_place *a, const smem_place *b) {
  return smem_same_lines(smem_user_place(a), smem_user_place(b));
}

bool smem_same_pair(const smem_place *a, const smem_place *b, const smem_place *x,
                    const smem_place *y) {
  return (same_user_lines(a, x) && same_user_lines(b, y)) ||
         (same_user_lines(a, y) && same_user_lines(b, x));
}

bool smem_same_lines(const smem_place *a, const smem_place *b) {
  for (; a && b && a != b; a = a->caller, b = b->caller)
    if (a->line != b->line || (a->file != b->file && strcmp(a->file, b->file) != 0)) return false;
  return a == b;
}

static bool has_note(const smem_finding *finding, const smem_place *place, const char *text) {
  for (size_t i = 0; i < finding->notes.count; i++) {
    const smem_note *note = &finding->notes.items[i];
    if (smem_same_place(note->place, place) && strcmp(note->text, text) == 0) return true;
  }
  return false;
}

void smem_add_call_path(smem_arena *arena, smem_finding *finding, const smem_place *place) {
  for (place = smem_user_place(place); place && place->caller; place = place->caller) {
    if (place->caller->in_library) continue;
    const char *text = smem_format(arena, "in '%s', called here", place->function);
    if (!has_note(finding, place->caller, text))
      SMEM_PUSH(arena, finding->notes, (smem_note){.place = place->caller, .text = text});
  }
}

void smem_add_note(smem_arena *arena, smem_finding *finding, const smem_place *place,
                   const char *text) {
  SMEM_PUSH(arena, finding->notes, (smem_note){.place = smem_user_place(place), .text = text});
  smem_add_call_path(arena, finding, place);
}

void smem_add_aside(smem_arena *arena, smem_finding *finding, const smem_place *place,
                    const char *text) {
  size_t first = finding->notes.count;
  smem_add_note(arena, finding, place, text);
  while (first < finding->notes.count) finding->notes.items[first++].is_aside = true;
}

smem_finding *smem_add_finding(smem_arena *arena, smem_findings *findings, smem_tag tag,
                               const smem_place *place, smem_id object, const char *text) {
  SMEM_PUSH(arena, *findings,
            (smem_finding){.tag = tag,
                           .severity = SMEM_WARNING,
                           .place = smem_user_place(place),
                           .text = text,
                           .object = object});
  smem_finding *finding = &findings->items[findings->count - 1];
  smem_add_call_path(arena, finding, place);
  return finding;
}
