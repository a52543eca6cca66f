// The maps through the C API: worked examples, bad input, and disjointness by brute force.
#include "expect.h"

#include <limits.h>
#include <smem/map.h>

static const smem_members FOUR = {4, 1, 1};

static smem_map parsed(const char *text) {
  smem_map map = {0};
  smem_error error;
  if (!smem_map_parse(text, &map, &error)) EXPECT_TEXT(error.message, text);
  return map;
}

// One character for each element: its owner's rank, or a dot.
static const char *picture(const char *text, smem_members members, unsigned elements) {
  static char drawn[65];
  smem_owner owners[64];
  smem_map map = parsed(text);
  EXPECT(smem_map_owners(&map, members, elements, owners, NULL));
  for (unsigned k = 0; k < elements; k++)
    drawn[k] = (char)(owners[k].rank == SMEM_NO_OWNER ? '.' : '0' + owners[k].rank);
  drawn[elements] = 0;
  return drawn;
}

static void test_examples(void) {
  EXPECT_TEXT(picture("linear(2)", FOUR, 11), "00112233001");
  EXPECT_TEXT(picture("smem::contiguous( 3 )", FOUR, 14), "000111222333..");
  EXPECT_TEXT(picture("contiguous(3)", FOUR, 7), "0001112");
  EXPECT_TEXT(picture("tiled2d(3)", (smem_members){2, 2, 1}, 11), "01023201023");
  EXPECT_TEXT(picture("swizzle<2, 0, 2>(linear(1))", FOUR, 16), "0123103223013210");
  EXPECT_TEXT(picture("swizzle<1, 1, -1>(linear(1))", FOUR, 4), "0321");
  EXPECT_TEXT(picture("reshape(index_digit(2).padded(3), rank_digit(4))", FOUR, 12),
              "00.11.22.33.");
  EXPECT_TEXT(
      picture("reshape(rank_digit(4).cut(3).reversed(), index_digit(2)).offset(1)", FOUR, 8),
      ".210210.");
  EXPECT_TEXT(picture("reshape(rank_digit<1>(2), rank_digit<0>(2))", FOUR, 4), "0213");
  EXPECT_TEXT(picture("reshape(index_digit(2), rank_digit(2))", FOUR, 5), "0011.");

  smem_map tiled = parsed("tiled2d(16)");
  unsigned index = 0;
  EXPECT(smem_map_index2d(&tiled, (smem_members){8, 8, 1}, 8 * 3 + 5, 1, 1, &index));
  EXPECT_EQ(index, (8 + 3) * 16 + 8 + 5);
  EXPECT(!smem_map_index2d(&tiled, (smem_members){8, 8, 1}, 0, 2, 0, &index));
  EXPECT(!smem_map_index(&tiled, (smem_members){8, 8, 1}, 64, 0, &index));
}

static smem_status status_of(const char *text, smem_members members, unsigned elements) {
  smem_map map;
  smem_error error = {SMEM_STATUS_OK, ""};
  bool accepted =
      smem_map_parse(text, &map, &error) && smem_map_validate(&map, members, elements, &error);
  EXPECT(accepted == (error.message[0] == 0));
  return error.status;
}

static void test_refusals(void) {
  static const struct {
    const char *text;
    smem_status status;
  } CASES[] = {
      {"", SMEM_STATUS_SYNTAX},
      {"linear", SMEM_STATUS_SYNTAX},
      {"linear2(2)", SMEM_STATUS_SYNTAX},
      {"linear(-1)", SMEM_STATUS_SYNTAX},
      {"linear(2))", SMEM_STATUS_SYNTAX},
      {"reshape()", SMEM_STATUS_SYNTAX},
      {"swizzle<1,0,1>(linear(1)", SMEM_STATUS_SYNTAX},
      {"linear(0)", SMEM_STATUS_INVALID},
      {"contiguous(1048577)", SMEM_STATUS_INVALID},
      {"linear(4294967296)", SMEM_STATUS_TOO_LARGE},
      {"swizzle<1,0,0>(linear(1))", SMEM_STATUS_INVALID},
      {"swizzle<2147483647,2147483647,1>(linear(1))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit(0))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit(4).padded(3))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit(4).cut(5))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit(2), rank_digit(2))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit<40>(2))", SMEM_STATUS_INVALID},
      {"reshape(rank_digit(65536), index_digit(65536))", SMEM_STATUS_TOO_LARGE},
      {"reshape(rank_digit(4), index_digit(100000000))", SMEM_STATUS_TOO_LARGE},
      {"reshape(rank_digit(4)).offset(9)", SMEM_STATUS_OUTSIDE},
      {"swizzle<1,2,1>(linear(1))", SMEM_STATUS_OUTSIDE},
  };
  for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
    if (status_of(CASES[i].text, FOUR, 12) != CASES[i].status)
      EXPECT_TEXT(CASES[i].text, "refused in the right way");
  EXPECT_EQ(status_of("tiled2d(8)", (smem_members){2, 2, 2}, 0), SMEM_STATUS_INVALID);
  EXPECT_EQ(status_of("linear(1)", (smem_members){0, 1, 1}, 0), SMEM_STATUS_INVALID);
  EXPECT_EQ(status_of("linear(1)", (smem_members){64, 32, 1}, 0), SMEM_STATUS_INVALID);
  EXPECT_EQ(status_of("linear(1)", FOUR, UINT_MAX), SMEM_STATUS_TOO_LARGE);
}

// Mostly small, and now and then at an edge where the arithmetic could wrap.
static unsigned random_number(uint64_t *seed, unsigned small) {
  if (random_in(seed, 0, 7)) return random_in(seed, 1, small);
  return (unsigned)((1ull << random_in(seed, 0, 32)) + random_in(seed, 0, 2) - 1);
}

static smem_map random_map(uint64_t *seed) {
  smem_map map = {.kind = (smem_map_kind)random_in(seed, 0, 3),
                  .width = random_number(seed, 9),
                  .offset = random_number(seed, 6) - 1,
                  .digit_count = random_in(seed, 1, 4),
                  .swizzle_count = random_in(seed, 0, 3) / 2 * random_in(seed, 1, 2)};
  unsigned ordinals[2] = {0, 0};
  for (unsigned d = 0; d < map.digit_count; d++) {
    bool of_rank = random_in(seed, 0, 1);
    unsigned extent = random_number(seed, 5);
    unsigned kept = extent - random_in(seed, 0, 4) / 4;
    unsigned room = kept + random_in(seed, 0, 11) / 4 - random_in(seed, 0, 15) / 15;
    unsigned place = random_in(seed, 0, d);
    map.digits[d] = map.digits[place];
    map.digits[place] = (smem_map_digit){
        of_rank, ordinals[of_rank]++, {extent, kept, room, random_in(seed, 0, 1) == 1}};
  }
  for (unsigned s = 0; s < map.swizzle_count; s++)
    map.swizzles[s] = (smem_swizzle){(int)random_in(seed, 0, 3), (int)random_in(seed, 0, 3),
                                     (int)random_in(seed, 0, 6) - 2};
  return map;
}

static int by_value(const void *left, const void *right) {
  unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
  return (a > b) - (a < b);
}

enum { SMALL = 40, LOCALS = SMALL + 2 * 26, MEMBERS = 5 * 3 * 2 };

// Tries small local indices, and those around each power of two, where wrapping would collide.
static void expect_disjoint(const smem_map *map, smem_members members) {
  unsigned indices[MEMBERS * LOCALS];
  size_t count = 0;
  for (unsigned rank = 0; rank < members.x * members.y * members.z; rank++)
    for (unsigned n = 0; n < LOCALS; n++) {
      unsigned i = n < SMALL ? n : (64u << (n - SMALL) / 2) - n % 2;
      count += smem_map_index(map, members, rank, i, &indices[count]);
    }
  qsort(indices, count, sizeof *indices, by_value);
  for (size_t k = 1; k < count; k++) EXPECT(indices[k - 1] != indices[k]);
}

// The maps that deal out a whole object give each element to someone, below that chunk's size.
static void expect_covered(const smem_map *map, smem_members members, unsigned elements) {
  smem_owner owners[100];
  EXPECT(smem_map_owners(map, members, elements, owners, NULL));
  unsigned owned = 0, index = 0;
  for (unsigned rank = 0; rank < members.x * members.y * members.z; rank++)
    owned += smem_map_size(map, members, rank, elements);
  EXPECT_EQ(owned, elements);
  for (unsigned k = 0; k < elements; k++)
    EXPECT(smem_map_index(map, members, owners[k].rank, owners[k].i, &index) && index == k);
}

static void test_random_maps(void) {
  uint64_t seed = 1;
  unsigned accepted[4] = {0}, refused = 0;
  for (int round = 0; round < 6000; round++) {
    smem_map map = random_map(&seed);
    smem_members members = {random_in(&seed, 1, 5), 1, 1};
    members.y = random_in(&seed, 1, 3);
    members.z += random_in(&seed, 0, 3) / 3;
    if (!smem_map_validate(&map, members, 0, NULL)) {
      EXPECT_EQ(smem_map_size(&map, members, 0, 64), 0);
      refused++;
      continue;
    }
    accepted[map.kind]++;
    expect_disjoint(&map, members);
    if ((map.kind == SMEM_MAP_LINEAR || map.kind == SMEM_MAP_TILED2D) && !map.swizzle_count)
      expect_covered(&map, members, random_in(&seed, 1, 100));
  }
  for (int kind = 0; kind < 4; kind++) EXPECT(accepted[kind] > 500);
  EXPECT(refused > 500);
}

// Whatever a damaged text parses to, it is refused or disjoint.
static void test_damaged_text(void) {
  static const char GOOD[] = "swizzle<2,1,3>(reshape(index_digit<1>(3).cut(2),rank_digit(4)."
                             "padded(5).reversed(),index_digit<0>(2)).offset(7))";
  uint64_t seed = 2;
  for (int round = 0; round < 20000; round++) {
    char text[sizeof GOOD];
    memcpy(text, GOOD, sizeof text);
    text[random_in(&seed, 0, sizeof text - 2)] = (char)random_in(&seed, 0, round % 2 ? 255 : '9');
    smem_map map;
    if (smem_map_parse(text, &map, NULL) && smem_map_validate(&map, FOUR, 0, NULL))
      expect_disjoint(&map, FOUR);
  }
}

int main(void) {
  test_examples();
  test_refusals();
  test_random_maps();
  test_damaged_text();
  return 0;
}
