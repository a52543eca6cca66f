// Element types by name, and the text of array and tile types.
#include "layout/types.h"

#include "layout/scanner.h"

#include <string.h>

// A vector of three is aligned as its component; the others to their size, up to 16.
#define VECTORS(name, bytes)                                                                       \
  {name "1", (bytes), (bytes)}, {name "2", 2 * (bytes), 2 * (bytes)},                              \
      {name "3", 3 * (bytes), (bytes)}, {name "4", 4 * (bytes), (bytes) < 4 ? 4 * (bytes) : 16}

static const smem_element ELEMENTS[] = {
    {"char", 1, 1},          {"signed char", 1, 1},    {"unsigned char", 1, 1},
    {"short", 2, 2},         {"unsigned short", 2, 2}, {"int", 4, 4},
    {"unsigned int", 4, 4},  {"long long", 8, 8},      {"unsigned long long", 8, 8},
    {"float", 4, 4},         {"double", 8, 8},         {"__half", 2, 2},
    {"__half2", 4, 4},       {"__nv_bfloat16", 2, 2},  {"__nv_bfloat162", 4, 4},
    {"__nv_fp8_e4m3", 1, 1}, {"__nv_fp8_e5m2", 1, 1},  VECTORS("char", 1),
    VECTORS("uchar", 1),     VECTORS("short", 2),      VECTORS("ushort", 2),
    VECTORS("int", 4),       VECTORS("uint", 4),       VECTORS("longlong", 8),
    VECTORS("ulonglong", 8), VECTORS("float", 4),      VECTORS("double", 8),
};

// `long` is left out: its size depends on the host.
static const struct {
  const char *alias, *name;
} ALIASES[] = {
    {"i8", "signed char"},
    {"u8", "unsigned char"},
    {"i16", "short"},
    {"u16", "unsigned short"},
    {"i32", "int"},
    {"u32", "unsigned int"},
    {"i64", "long long"},
    {"u64", "unsigned long long"},
    {"isize", "long long"},
    {"usize", "unsigned long long"},
    {"f16", "__half"},
    {"bf16", "__nv_bfloat16"},
    {"f32", "float"},
    {"f64", "double"},
    {"bool", "int"},
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned int"},
    {"int64_t", "long long"},
    {"uint64_t", "unsigned long long"},
    {"size_t", "unsigned long long"},
    {"short int", "short"},
    {"unsigned short int", "unsigned short"},
    {"signed int", "int"},
    {"unsigned", "unsigned int"},
    {"long long int", "long long"},
    {"unsigned long long int", "unsigned long long"},
    {"half", "__half"},
    {"half2", "__half2"},
    {"nv_bfloat16", "__nv_bfloat16"},
    {"nv_bfloat162", "__nv_bfloat162"},
};

const smem_element *smem_element_named(const char *name) {
  if (!name) return NULL;
  for (size_t i = 0; i < sizeof ALIASES / sizeof *ALIASES; i++)
    if (strcmp(ALIASES[i].alias, name) == 0) name = ALIASES[i].name;
  for (size_t i = 0; i < sizeof ELEMENTS / sizeof *ELEMENTS; i++)
    if (strcmp(ELEMENTS[i].name, name) == 0) return &ELEMENTS[i];
  return NULL;
}

const smem_element *smem_known_element(const char *name, smem_error *error) {
  const smem_element *element = smem_element_named(name);
  if (!element)
    smem_api_fail(error, SMEM_STATUS_UNKNOWN_TYPE, "unknown element type '%.64s'",
                  name ? name : "");
  return element;
}

bool smem_type_bytes(const smem_type *type, uint64_t *bytes, smem_error *error) {
  if (!type->element || !type->element->name || !type->element->bytes)
    return smem_api_fail(error, SMEM_STATUS_UNKNOWN_TYPE, "the element type is missing");
  if (type->width == 0 || type->height == 0)
    return smem_api_fail(error, SMEM_STATUS_INVALID, "an object needs at least one element");
  if (!type->is_tile && (type->height != 1 || type->padding != 0))
    return smem_api_fail(error, SMEM_STATUS_INVALID, "an array has a height of 1 and no padding");
  if (__builtin_add_overflow(type->width, type->padding, bytes) ||
      __builtin_mul_overflow(*bytes, type->height, bytes) ||
      __builtin_mul_overflow(*bytes, type->element->bytes, bytes) || *bytes > SMEM_LAYOUT_MAX_BYTES)
    return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "the object's size does not fit in 32 bits");
  return true;
}

// One or more words, such as `unsigned   long long`.
static bool scan_element(smem_scanner *scanner, smem_type *type) {
  char name[64] = "";
  size_t used = 0;
  const char *word;
  for (size_t length; (length = smem_scan_word(scanner, &word)) > 0; used += length) {
    if (used + length + 2 > sizeof name)
      return smem_api_fail(scanner->error, SMEM_STATUS_UNKNOWN_TYPE,
                           "unknown element type '%s%s%.*s...'", name, used ? " " : "",
                           length < 32 ? (int)length : 32, word);
    if (used) name[used++] = ' ';
    memcpy(name + used, word, length);
  }
  if (!used) return smem_scan_expected(scanner, "an element type");
  type->element = smem_known_element(name, scanner->error);
  return type->element != NULL;
}

static bool scan_extent(smem_scanner *scanner, uint64_t *extent) {
  return smem_scan(scanner, ",") && smem_scan_number(scanner, SMEM_LAYOUT_MAX_BYTES, extent);
}

bool smem_type_parse(const char *text, smem_type *type, smem_error *error) {
  smem_scanner scanner = {text ? text : "", error};
  if (smem_scan_if(&scanner, "smem") && !smem_scan(&scanner, "::")) return false;
  smem_type parsed = {.height = 1};
  parsed.is_tile = smem_scan_if(&scanner, "tile") || smem_scan_if(&scanner, "SharedTile");
  if (!parsed.is_tile && !smem_scan_if(&scanner, "array") && !smem_scan_if(&scanner, "SharedArray"))
    return smem_scan_expected(&scanner, "array, tile, SharedArray or SharedTile");
  smem_scan_if(&scanner, "::");
  if (!smem_scan(&scanner, "<") || !scan_element(&scanner, &parsed) ||
      !scan_extent(&scanner, &parsed.width))
    return false;
  if (parsed.is_tile) {
    if (!scan_extent(&scanner, &parsed.height)) return false;
    if (smem_scan_if(&scanner, ",") &&
        !smem_scan_number(&scanner, SMEM_LAYOUT_MAX_BYTES, &parsed.padding))
      return false;
  }
  uint64_t bytes;
  if (!smem_scan(&scanner, ">") || !smem_scan_end(&scanner) ||
      !smem_type_bytes(&parsed, &bytes, error))
    return false;
  *type = parsed;
  return true;
}
