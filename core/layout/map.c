// Validates and evaluates maps with the arithmetic that device code uses. A valid map needs no
// search to be disjoint: each is a mixed-radix number whose digits are those of the rank and of the
// local index, equal numbers have equal digits, and a swizzle is a permutation.
#include "smem/map.h"

#include "ir/kernel.h"
#include "layout/failure.h"

// Local indices, over all members, that a walk may visit.
#define MAX_WALK (1u << 24)

static unsigned member_count(smem_members members) { return members.x * members.y * members.z; }

static smem_position position_of(smem_members members, unsigned rank) {
  return (smem_position){rank % members.x, rank / members.x, members.x, members.y};
}

static unsigned digit_count(const smem_map *map, bool of_rank) {
  unsigned count = 0;
  for (unsigned d = 0; d < map->digit_count; d++) count += map->digits[d].of_rank == of_rank;
  return count;
}

static bool is_top(const smem_map *map, const smem_map_digit *digit) {
  return digit->ordinal + 1 == digit_count(map, digit->of_rank);
}

static unsigned digit_value(const smem_map *map, const smem_map_digit *digit, unsigned number) {
  unsigned weight = 1;
  for (const smem_map_digit *lower = map->digits; lower < map->digits + map->digit_count; lower++)
    if (lower->of_rank == digit->of_rank && lower->ordinal < digit->ordinal)
      weight *= lower->shape.extent;
  return smem_digit_value(digit->shape, number, weight, is_top(map, digit));
}

static bool keeps(const smem_map *map, bool of_rank, unsigned number) {
  for (const smem_map_digit *digit = map->digits; digit < map->digits + map->digit_count; digit++)
    if (digit->of_rank == of_rank &&
        !smem_digit_defines(digit->shape, digit_value(map, digit, number)))
      return false;
  return number == 0 || digit_count(map, of_rank) > 0;
}

static unsigned reshape_index(const smem_map *map, unsigned rank, unsigned i) {
  unsigned index = map->offset, stride = 1;
  for (const smem_map_digit *digit = map->digits; digit < map->digits + map->digit_count; digit++) {
    unsigned value = digit_value(map, digit, digit->of_rank ? rank : i);
    index += smem_digit_term(digit->shape, value, stride);
    stride *= digit->shape.room;
  }
  return index;
}

static unsigned reshape_size(const smem_map *map, unsigned rank) {
  unsigned size = keeps(map, true, rank);
  for (const smem_map_digit *digit = map->digits; digit < map->digits + map->digit_count; digit++)
    if (!digit->of_rank) size *= is_top(map, digit) ? digit->shape.kept : digit->shape.extent;
  return size;
}

static bool check_reshape(const smem_map *map, smem_error *error) {
  if (map->digit_count > SMEM_MAP_MAX_DIGITS)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a reshape has at most %d digits",
                         SMEM_MAP_MAX_DIGITS);
  unsigned seen[2] = {0, 0}, extents[2] = {1, 1}, rooms = 1;
  for (const smem_map_digit *digit = map->digits; digit < map->digits + map->digit_count; digit++) {
    const char *source = digit->of_rank ? "rank" : "index";
    smem_digit shape = digit->shape;
    if (digit->ordinal >= digit_count(map, digit->of_rank) ||
        seen[digit->of_rank] >> digit->ordinal & 1)
      return smem_api_fail(error, SMEM_STATUS_INVALID,
                           "the digits of the %s must be numbered from 0 up, each once", source);
    if (!smem_digit_valid(shape))
      return smem_api_fail(error, SMEM_STATUS_INVALID,
                           "digit %u of the %s keeps %u of %u values in %u places: it must keep at "
                           "least 1, and no more than either",
                           digit->ordinal, source, shape.kept, shape.extent, shape.room);
    if (!smem_product_fits(extents[digit->of_rank], shape.extent) ||
        !smem_product_fits(rooms, shape.room))
      return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a reshape spans at most %u elements",
                           SMEM_MAP_MAX_ELEMENTS);
    seen[digit->of_rank] |= 1u << digit->ordinal;
    extents[digit->of_rank] *= shape.extent;
    rooms *= shape.room;
  }
  return smem_offset_valid(map->offset) ||
         smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "an offset is at most %u",
                       SMEM_MAP_MAX_ELEMENTS);
}

static bool check_swizzles(const smem_map *map, smem_error *error) {
  if (map->swizzle_count > SMEM_MAP_MAX_SWIZZLES)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a map has at most %d swizzles",
                         SMEM_MAP_MAX_SWIZZLES);
  for (const smem_swizzle *s = map->swizzles; s < map->swizzles + map->swizzle_count; s++)
    if (!SMEM_SWIZZLE_VALID(s->bits, s->base, s->shift))
      return smem_api_fail(error, SMEM_STATUS_INVALID,
                           "swizzle<%d, %d, %d> needs two different bit fields, both below bit 30",
                           s->bits, s->base, s->shift);
  return true;
}

static bool check_parameters(const smem_map *map, smem_members members, smem_error *error) {
  if (members.x > SMEM_MAX_THREADS || members.y > SMEM_MAX_THREADS ||
      members.z > SMEM_MAX_BLOCK_Z || member_count(members) < 1 ||
      member_count(members) > SMEM_MAX_THREADS)
    return smem_api_fail(error, SMEM_STATUS_INVALID, "no block has the shape (%u, %u, %u)",
                         members.x, members.y, members.z);
  if (!check_swizzles(map, error)) return false;
  if (map->kind == SMEM_MAP_RESHAPE) return check_reshape(map, error);
  if (map->kind != SMEM_MAP_LINEAR && map->kind != SMEM_MAP_CONTIGUOUS &&
      map->kind != SMEM_MAP_TILED2D)
    return smem_api_fail(error, SMEM_STATUS_INVALID, "no map has the kind %d", (int)map->kind);
  if (map->kind == SMEM_MAP_TILED2D && members.z != 1)
    return smem_api_fail(error, SMEM_STATUS_INVALID, "tiled2d needs a block whose z is 1, not %u",
                         members.z);
  return smem_width_valid(map->width) ||
         smem_api_fail(error, SMEM_STATUS_INVALID, "a %s has 1 to %u elements, not %u",
                       map->kind == SMEM_MAP_TILED2D ? "row" : "run", SMEM_MAP_MAX_EXTENT,
                       map->width);
}

static unsigned swizzled(const smem_map *map, unsigned index) {
  for (const smem_swizzle *s = map->swizzles; s < map->swizzles + map->swizzle_count; s++)
    index = smem_swizzle_index(s->bits, s->base, s->shift, index);
  return index;
}

static bool tiled2d_element(const smem_map *map, smem_position at, unsigned i, unsigned j,
                            unsigned *index) {
  if (!smem_tiled2d_defines(map->width, at, i, j)) return false;
  *index = swizzled(map, smem_tiled2d_index(map->width, at, i, j));
  return true;
}

static bool element(const smem_map *map, smem_members members, unsigned rank, unsigned i,
                    unsigned *index) {
  switch (map->kind) {
  case SMEM_MAP_LINEAR:
    if (!smem_linear_defines(i)) return false;
    *index = swizzled(map, smem_linear_index(map->width, member_count(members), rank, i));
    return true;
  case SMEM_MAP_CONTIGUOUS:
    if (!smem_contiguous_defines(map->width, i)) return false;
    *index = swizzled(map, smem_contiguous_index(map->width, rank, i));
    return true;
  case SMEM_MAP_TILED2D: {
    smem_position at = position_of(members, rank);
    unsigned pitch = smem_tiled2d_pitch(map->width, at);
    return tiled2d_element(map, at, i % pitch, i / pitch, index);
  }
  case SMEM_MAP_RESHAPE:
    if (!keeps(map, true, rank) || !keeps(map, false, i)) return false;
    *index = swizzled(map, reshape_index(map, rank, i));
    return true;
  }
  return false;
}

static unsigned chunk_size(const smem_map *map, smem_members members, unsigned rank,
                           unsigned elements) {
  unsigned count = member_count(members);
  switch (map->kind) {
  case SMEM_MAP_LINEAR: return smem_linear_size(map->width, count, rank, elements);
  case SMEM_MAP_CONTIGUOUS: return smem_contiguous_size(map->width, count, rank, elements);
  case SMEM_MAP_TILED2D: return smem_tiled2d_size(map->width, position_of(members, rank), elements);
  case SMEM_MAP_RESHAPE: return reshape_size(map, rank);
  }
  return 0;
}

// Visits every element of every chunk. `owners` may be null.
static bool walk(const smem_map *map, smem_members members, unsigned elements, smem_owner *owners,
                 smem_error *error) {
  unsigned count = member_count(members);
  uint64_t visits = 0;
  for (unsigned rank = 0; rank < count; rank++) visits += chunk_size(map, members, rank, elements);
  if (elements > SMEM_MAP_MAX_EXTENT || visits > MAX_WALK)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE,
                         "an object has at most %u elements, and its chunks %u local indices",
                         SMEM_MAP_MAX_EXTENT, MAX_WALK);
  for (unsigned k = 0; owners && k < elements; k++) owners[k] = (smem_owner){SMEM_NO_OWNER, 0};
  for (unsigned rank = 0; rank < count; rank++)
    for (unsigned i = 0, size = chunk_size(map, members, rank, elements), index; i < size; i++) {
      if (!element(map, members, rank, i, &index)) continue;
      if (index >= elements)
        return smem_api_fail(error, SMEM_STATUS_OUTSIDE,
                             "local index %u of member %u is element %u, and the object has %u", i,
                             rank, index, elements);
      if (owners) owners[index] = (smem_owner){rank, i};
    }
  return true;
}

static bool has_member(const smem_map *map, smem_members members, unsigned rank) {
  return check_parameters(map, members, NULL) && rank < member_count(members);
}

bool smem_map_validate(const smem_map *map, smem_members members, unsigned elements,
                       smem_error *error) {
  return check_parameters(map, members, error) &&
         (elements == 0 || walk(map, members, elements, NULL, error));
}

bool smem_map_index(const smem_map *map, smem_members members, unsigned rank, unsigned i,
                    unsigned *index) {
  return has_member(map, members, rank) && element(map, members, rank, i, index);
}

bool smem_map_index2d(const smem_map *map, smem_members members, unsigned rank, unsigned i,
                      unsigned j, unsigned *index) {
  return map->kind == SMEM_MAP_TILED2D && has_member(map, members, rank) &&
         tiled2d_element(map, position_of(members, rank), i, j, index);
}

unsigned smem_map_size(const smem_map *map, smem_members members, unsigned rank,
                       unsigned elements) {
  return has_member(map, members, rank) ? chunk_size(map, members, rank, elements) : 0;
}

bool smem_map_owners(const smem_map *map, smem_members members, unsigned elements,
                     smem_owner *owners, smem_error *error) {
  return check_parameters(map, members, error) && walk(map, members, elements, owners, error);
}
