// Types, layouts and the CUDA text for them, through the C API.
#include "expect.h"

#include <smem/layout.h>

static void expect_and_free(char *text, const char *wanted) {
  EXPECT_TEXT(text, wanted);
  free(text);
}

static void expect_type(const char *text, const char *element, uint64_t width, uint64_t height) {
  smem_type type;
  EXPECT(smem_type_parse(text, &type, NULL));
  EXPECT_TEXT(type.element->name, element);
  EXPECT_EQ(type.width, width);
  EXPECT_EQ(type.is_tile ? type.height : 0, height);
}

static smem_status status_of(const char *text) {
  smem_type type;
  smem_error error;
  return smem_type_parse(text, &type, &error) ? SMEM_STATUS_OK : error.status;
}

static void test_types(void) {
  expect_type("tile<f32, 16, 8>", "float", 16, 8);
  expect_type("SharedTile::<f64,4,2>", "double", 4, 2);
  expect_type(" smem::tile < half , 4 , 2 >\r\n", "__half", 4, 2);
  expect_type("array<u32, 256>", "unsigned int", 256, 0);
  expect_type("SharedArray<bool, 1_024>", "int", 1024, 0);
  expect_type("SharedArray::<unsigned \t long long, 3>", "unsigned long long", 3, 0);
  EXPECT_EQ(smem_element_named("float3")->alignment, 4);
  EXPECT_EQ(smem_element_named("short4")->alignment, 8);
  EXPECT_EQ(smem_element_named("double2")->bytes, 16);

  static const char *const MALFORMED[] = {"",
                                          "tile",
                                          "tile<f32, 16>",
                                          "array<f32, 1, 2>",
                                          "array<f32, 1> x",
                                          "array<, 1>",
                                          "array<f32, -1>",
                                          "array<f32, 010>",
                                          "array<f32, N>",
                                          "matrix<f32, 2, 2>",
                                          "array<f32*, 1>",
                                          NULL};
  for (size_t i = 0; i < sizeof MALFORMED / sizeof *MALFORMED; i++)
    EXPECT_EQ(status_of(MALFORMED[i]), SMEM_STATUS_SYNTAX);
  EXPECT_EQ(status_of("array<f33, 1>"), SMEM_STATUS_UNKNOWN_TYPE);
  EXPECT_EQ(status_of("array<an element type with a name that is much longer than any known, 1>"),
            SMEM_STATUS_UNKNOWN_TYPE);
  EXPECT_EQ(status_of("array<f32, 0>"), SMEM_STATUS_INVALID);
  EXPECT_EQ(status_of("array<u8, 4294967295>"), SMEM_STATUS_OK);
  EXPECT_EQ(status_of("array<u16, 2147483648>"), SMEM_STATUS_TOO_LARGE);
  EXPECT_EQ(status_of("array<u8, 18446744073709551617>"), SMEM_STATUS_TOO_LARGE);
  EXPECT_EQ(status_of("tile<f64, 2147483648, 1073741824>"), SMEM_STATUS_TOO_LARGE);
}

static void test_plain(void) {
  smem_layout *layout = smem_layout_new(SMEM_LAYOUT_PLAIN);
  expect_and_free(smem_layout_declarations(layout, NULL), "");
  EXPECT(smem_layout_add_array(layout, "flags", "u8", 3, NULL));
  EXPECT(smem_layout_add_tile(layout, "tile", "f32", 16, 8, NULL));
  smem_type padded;
  EXPECT(smem_type_parse("tile<double, 2, 3, 1>", &padded, NULL));
  EXPECT(smem_layout_add(layout, "wide", &padded, 128, NULL));

  EXPECT_EQ(smem_layout_count(layout), 3);
  EXPECT_EQ(smem_layout_find(layout, "tile")->offset, 4);
  EXPECT_EQ(smem_layout_at(layout, 2)->offset, 640);
  EXPECT(!smem_layout_at(layout, 3));
  EXPECT_EQ(smem_layout_bytes(layout), 640 + 72);
  expect_and_free(smem_layout_declarations(layout, NULL),
                  "__shared__ unsigned char flags[3];\n"
                  "__shared__ float tile[8][16];\n"
                  "__shared__ __align__(128) double wide[3][3];\n");
  expect_and_free(smem_layout_access(layout, "tile", "x % 16", "y", NULL), "tile[y][x % 16]");
  expect_and_free(smem_layout_access(layout, "flags", "i", NULL, NULL), "flags[i]");
  EXPECT(!smem_layout_access(layout, "flags", "i", "j", NULL));
  EXPECT(!smem_layout_access(layout, "tile", "i", NULL, NULL));
  EXPECT(!smem_layout_access(layout, "missing", "i", NULL, NULL));
  smem_layout_free(layout);
}

static void test_annotated(void) {
  smem_layout *layout = smem_layout_new(SMEM_LAYOUT_ANNOTATED);
  EXPECT(smem_layout_add_array(layout, "a", "char", 3, NULL));
  EXPECT(smem_layout_add_array(layout, "b", "bf16", (48 * 1024 - 16) / 2, NULL));
  expect_and_free(smem_layout_declarations(layout, NULL),
                  "SMEM_SHARED char a[3];\nSMEM_SHARED __nv_bfloat16 b[24568];\n");
  EXPECT(smem_layout_fits(layout, NULL));
  EXPECT(smem_layout_add_array(layout, "c", "char", 1, NULL));
  EXPECT(!smem_layout_fits(layout, NULL));
  smem_layout_free(layout);
}

static void test_failures_change_nothing(void) {
  smem_layout *layout = smem_layout_new(SMEM_LAYOUT_PLAIN);
  smem_error error;
  EXPECT(smem_layout_add_array(layout, "a", "u8", 4000000000u, NULL));
  static const char *const NAMES[] = {"a",     "",       "1a",   "a b",       "x[1]; int y",
                                      "class", "float4", "__cu", "threadIdx", "caf\xc3\xa9",
                                      NULL};
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
    EXPECT(!smem_layout_add_array(layout, NAMES[i], "u8", 1, &error));
    EXPECT_EQ(error.status, SMEM_STATUS_INVALID);
  }
  EXPECT(!smem_layout_add_array(layout, "b", "quad", 1, &error));
  EXPECT_TEXT(error.message, "unknown element type 'quad'");
  EXPECT(!smem_layout_add_array(layout, "b", "u8", 300000000, &error));
  EXPECT_EQ(error.status, SMEM_STATUS_TOO_LARGE);
  EXPECT(!smem_layout_add_tile(layout, "b", "u8", 1ull << 32, 1ull << 32, &error));
  EXPECT_EQ(error.status, SMEM_STATUS_TOO_LARGE);
  smem_type byte = {smem_element_named("u8"), false, 1, 1, 0};
  EXPECT(!smem_layout_add(layout, "b", &byte, 24, &error));
  EXPECT_EQ(smem_layout_count(layout), 1);
  EXPECT_EQ(smem_layout_bytes(layout), 4000000000u);
  smem_layout_free(layout);
}

static void test_object_limit(void) {
  smem_layout *layout = smem_layout_new(SMEM_LAYOUT_PLAIN);
  for (int i = 0; i <= SMEM_LAYOUT_MAX_OBJECTS; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "a%d", i);
    EXPECT_EQ(smem_layout_add_array(layout, name, "u8", 1, NULL), i < SMEM_LAYOUT_MAX_OBJECTS);
  }
  EXPECT_EQ(smem_layout_find(layout, "a4095")->offset, 4095);
  smem_layout_free(layout);
}

int main(void) {
  test_types();
  test_plain();
  test_annotated();
  test_failures_change_nothing();
  test_object_limit();
  return 0;
}
