#include "ir/condition.h"

#include <string.h>

bool smem_admits_block(const smem_condition *c, const unsigned block[3]) {
  for (int axis = 0; axis < 3; axis++)
    if (block[axis] < c->lo[axis] || block[axis] > c->hi[axis]) return false;
  return (!c->most_threads || block[0] * block[1] * block[2] <= c->most_threads) &&
         (!c->whole_warps || block[0] % SMEM_WARP_SIZE == 0) &&
         (!c->power_of_two || (block[0] & (block[0] - 1)) == 0) &&
         (!c->square || block[0] == block[1]);
}

static bool same_requirement(const smem_requirement *a, const smem_requirement *b) {
  return a->relation == b->relation && a->param == b->param && a->unit == b->unit &&
         a->other == b->other && a->factor == b->factor;
}

bool smem_condition_covers(const smem_condition *wide, const smem_condition *narrow) {
  if (wide->argument.relation && !same_requirement(&wide->argument, &narrow->argument))
    return false;
  if (memcmp(narrow->lo, narrow->hi, sizeof narrow->lo) == 0)
    return smem_admits_block(wide, narrow->lo);
  for (int axis = 0; axis < 3; axis++)
    if (narrow->lo[axis] < wide->lo[axis] || narrow->hi[axis] > wide->hi[axis]) return false;
  unsigned threads = narrow->hi[0] * narrow->hi[1] * narrow->hi[2];
  if (narrow->most_threads && narrow->most_threads < threads) threads = narrow->most_threads;
  const unsigned width = narrow->lo[0] == narrow->hi[0] ? narrow->lo[0] : 0;
  return (!wide->most_threads || threads <= wide->most_threads) &&
         (!wide->whole_warps || narrow->whole_warps || (width && width % SMEM_WARP_SIZE == 0)) &&
         (!wide->power_of_two || narrow->power_of_two || (width && !(width & (width - 1)))) &&
         (!wide->square || narrow->square);
}

int64_t smem_nearest_related(smem_relation relation, int64_t value, int64_t bound) {
  int64_t power = 1;
  switch (relation) {
  case SMEM_AT_LEAST: return value >= bound ? value : bound;
  case SMEM_AT_MOST: return value <= bound ? value : bound;
  case SMEM_EXACTLY: return bound;
  case SMEM_MULTIPLE_OF:
    if (bound <= 0 || value % bound == 0) return value;
    return value > 0 && value < INT32_MAX ? (value / bound + 1) * bound : bound;
  case SMEM_POWER_OF_TWO:
    while (power <= value / 2) power *= 2;
    return power;
  default: return value;
  }
}
