// Where a kernel's objects go, and when that is too much.
#include "expect.h"

#include "layout/placement.h"

enum { KIB = 1024 };

static const smem_place HERE = {.file = "k.cu", .line = 1, .function = "k"};
static smem_arena *arena;
static smem_placement placement;

static smem_object object(uint64_t bytes, uint64_t alignment) {
  return (smem_object){
      .name = "s", .bytes = bytes, .alignment = alignment, .dynamic = !bytes, .place = &HERE};
}

static smem_kernel kernel_of(const smem_object *objects, uint32_t count) {
  return (smem_kernel){
      .name = "k", .place = &HERE, .architecture = 90, .objects = objects, .object_count = count};
}

// Whether it fits.
static bool place(const smem_kernel *kernel, const bool *may_share) {
  smem_findings findings = {0};
  smem_place_objects(arena, kernel, kernel->architecture, may_share, &placement, &findings);
  EXPECT(findings.count == 0 || (findings.count == 1 && findings.items[0].tag == SMEM_TAG_LIMIT));
  return findings.count == 0;
}

// The totals are those of ptxas -v.
static void test_in_turn(void) {
  smem_object objects[] = {object(3, 1), object(20, 16), object(6, 4), object(5, 128),
                           object(0, 4)};
  smem_kernel kernel = kernel_of(objects, 4);
  EXPECT(place(&kernel, NULL) && !placement.overlaps);
  EXPECT_EQ(placement.offsets[2], 36);
  EXPECT_EQ(placement.total, 133);
  EXPECT_EQ(placement.alignment, 128);
  kernel.object_count = 5;
  EXPECT(place(&kernel, NULL));
  EXPECT_EQ(placement.offsets[4], 144);
  kernel.object_count = 4;
  kernel.dynamic_alignment = 128;
  EXPECT(place(&kernel, NULL));
  EXPECT_EQ(placement.total, 256);
}

static void test_order(void) {
  smem_object objects[] = {object(4, 4), object(8, 4), object(47 * KIB + 512, KIB)};
  objects[0].internal = objects[0].in_helper = objects[0].in_other_kernels = true;
  objects[1].internal = true;
  smem_kernel kernel = kernel_of(objects, 3);
  EXPECT(place(&kernel, NULL));
  EXPECT_EQ(placement.offsets[2], 0);
  EXPECT_EQ(placement.offsets[1], 47 * KIB + 512);
  EXPECT_EQ(placement.offsets[0], 47 * KIB + 520);
  // The padding after the kernel's own small object is certain.
  objects[2].internal = true;
  EXPECT(!place(&kernel, NULL));
  // That after a helper's is not: it comes last unless the helper is inlined.
  objects[1].in_helper = true;
  EXPECT(place(&kernel, NULL) && placement.total > 48ull * KIB);
  kernel.linked = true;
  EXPECT(place(&kernel, NULL));
  EXPECT_EQ(placement.offsets[0], 47 * KIB + 512);
}

static void test_extern_starts(void) {
  smem_object objects[] = {object(4, 4), object(0, 4), object(0, 128), object(0, 4)};
  objects[3].alignment_before = 128;
  smem_kernel kernel = kernel_of(objects, 4);
  kernel.dynamic_alignment = 256;
  EXPECT(place(&kernel, NULL));
  EXPECT_EQ(placement.offsets[1], 16);
  EXPECT_EQ(placement.total, 256);
  const smem_object *shifted = smem_with_extern_shifts(arena, &kernel)->objects;
  EXPECT(shifted[1].shift == 0 && shifted[2].shift == 112 && shifted[3].shift == 112);
  kernel.linked = true;
  EXPECT_EQ(smem_with_extern_shifts(arena, &kernel)->objects[2].shift, 0);
}

static void test_static_limit(void) {
  smem_object objects[] = {object(32 * 1024ull, 16), object(32 * 1024ull, 16)};
  smem_kernel kernel = kernel_of(objects, 2);
  EXPECT(!place(&kernel, NULL));
  EXPECT(place(&kernel, (bool[]){false, true, true, false}) && placement.overlaps);
  EXPECT_EQ(placement.total, 32 * KIB);
  kernel.architecture_specific = true;
  EXPECT(place(&kernel, NULL));
  objects[0].bytes = objects[1].bytes = 1ull << 63;
  EXPECT(!place(&kernel, NULL));
}

static bool launch_fits(unsigned architecture, int bytes, smem_inst condition) {
  smem_object objects[] = {object(KIB, 16), object(0, 16)};
  smem_inst code[] = {condition, {.op = SMEM_OP_CONST, .bits = 64, .imm = (uint64_t)bytes}};
  smem_launch launch = {.code = {2, code},
                        .condition = 0,
                        .dynamic_bytes = 1,
                        .opt_in = 1,
                        .may_pick_gpu = condition.op == SMEM_OP_UNKNOWN,
                        .place = &HERE};
  smem_kernel kernel = kernel_of(objects, 2);
  kernel.architecture = architecture;
  kernel.launches = &launch;
  kernel.launch_count = 1;
  return place(&kernel, NULL);
}

static void test_launches(void) {
  const smem_inst always = {.op = SMEM_OP_CONST, .bits = 1, .imm = 1};
  const smem_inst never = {.op = SMEM_OP_CONST, .bits = 1};
  const smem_inst unknown = {.op = SMEM_OP_UNKNOWN, .bits = 1};
  static const int LIMITS[][2] = {{75, 64}, {80, 163}, {86, 99}, {90, 227}, {120, 99}, {999, 227}};
  for (size_t i = 0; i < sizeof LIMITS / sizeof *LIMITS; i++) {
    EXPECT(launch_fits((unsigned)LIMITS[i][0], (LIMITS[i][1] - 1) * KIB, always));
    EXPECT(!launch_fits((unsigned)LIMITS[i][0], (LIMITS[i][1] - 1) * KIB + 1, always));
  }
  EXPECT(launch_fits(75, 300 * KIB, never));
  EXPECT(launch_fits(75, 200 * KIB, unknown));
  EXPECT(!launch_fits(75, 300 * KIB, unknown));
}

static void test_random_lives(void) {
  enum { MOST = 8 };
  uint64_t seed = 3;
  unsigned packed = 0;
  for (int round = 0; round < 3000; round++) {
    uint32_t count = random_in(&seed, 1, MOST);
    smem_object objects[MOST];
    bool may_share[MOST * MOST] = {false};
    for (uint32_t a = 0; a < count; a++) {
      uint64_t bytes = random_in(&seed, 1, 300);
      objects[a] = object(bytes, 1u << random_in(&seed, 0, 7));
      for (uint32_t b = 0; b < a; b++)
        may_share[a * count + b] = may_share[b * count + a] = random_in(&seed, 0, 1);
    }
    smem_kernel kernel = kernel_of(objects, count);
    EXPECT(place(&kernel, NULL));
    uint64_t unpacked = placement.total;
    EXPECT(place(&kernel, may_share));
    EXPECT(placement.overlaps ? placement.total < unpacked : placement.total == unpacked);
    packed += placement.overlaps;
    const uint64_t *at = placement.offsets;
    for (uint32_t a = 0; a < count; a++) {
      EXPECT(at[a] % objects[a].alignment == 0 && placement.alignment % objects[a].alignment == 0);
      EXPECT(at[a] + objects[a].bytes <= placement.total);
      for (uint32_t b = 0; b < a; b++)
        EXPECT(may_share[a * count + b] || at[a] + objects[a].bytes <= at[b] ||
               at[b] + objects[b].bytes <= at[a]);
    }
  }
  EXPECT(packed > 1500);
}

int main(void) {
  arena = smem_arena_new();
  test_in_turn();
  test_order();
  test_extern_starts();
  test_static_limit();
  test_launches();
  test_random_lives();
  smem_arena_free(arena);
  return 0;
}
