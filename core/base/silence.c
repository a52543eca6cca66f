#include "base/silence.h"

static bool line_silences(const smem_options *options, const smem_place *place, smem_tag tag) {
  return place && options->line_silences && options->line_silences(options->context, place, tag);
}

bool smem_is_silenced(const smem_options *options, const smem_finding *finding) {
  bool silenced = finding->silenced || options->allowed >> finding->tag & 1 ||
                  line_silences(options, finding->place, finding->tag);
  for (size_t i = 0; i < finding->notes.count && !silenced; i++)
    silenced = !finding->notes.items[i].is_aside &&
               line_silences(options, finding->notes.items[i].place, finding->tag);
  return silenced;
}

bool smem_calls_silence(const smem_options *options, const smem_place *place, smem_tag tag) {
  bool silenced = options->allowed >> tag & 1;
  for (; place && !silenced; place = place->caller) silenced = line_silences(options, place, tag);
  return silenced;
}
