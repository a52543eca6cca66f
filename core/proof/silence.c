#include "proof/silence.h"

static bool is_allowed(const smem_options *options, smem_tag tag) {
  return options->allowed >> tag & 1;
}

static bool line_silences(const smem_options *options, const smem_place *place, smem_tag tag) {
  return place && options->line_silences && options->line_silences(options->context, place, tag);
}

bool finding_is_silenced(const smem_options *options, const smem_finding *finding) {
  bool silenced =
      is_allowed(options, finding->tag) || line_silences(options, finding->place, finding->tag);
  for (size_t i = 0; i < finding->notes.count; i++)
    silenced |= line_silences(options, finding->notes.items[i].place, finding->tag);
  return silenced;
}

static bool silences_suspect(const smem_options *options, const suspect *s, smem_tag tag) {
  bool silenced = is_allowed(options, tag);
  for (int side = 0; side < 2; side++)
    for (const smem_place *at = side ? s->other_place : s->place; at; at = at->caller)
      silenced |= line_silences(options, at, tag);
  return silenced;
}

// The milder tags cover a suspect only if it is proved that it can be nothing worse.
bool suspect_is_silenced(const smem_options *options, const suspect *s) {
  return (s->tag != SMEM_TAG_UNPROVEN && silences_suspect(options, s, s->tag)) ||
         (s->same_value && silences_suspect(options, s, SMEM_TAG_SAME_VALUE)) ||
         (s->same_warp && silences_suspect(options, s, SMEM_TAG_LOCKSTEP));
}
