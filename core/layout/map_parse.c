// Reads a map in the device library's own notation.
#include "smem/map.h"

#include "layout/scanner.h"

#include <limits.h>

static bool scan_unsigned(smem_scanner *scanner, unsigned *value) {
  uint64_t number = 0;
  if (!smem_scan_number(scanner, UINT_MAX, &number)) return false;
  *value = (unsigned)number;
  return true;
}

static bool scan_int(smem_scanner *scanner, int *value) {
  int sign = smem_scan_if(scanner, "-") ? -1 : 1;
  uint64_t number = 0;
  if (!smem_scan_number(scanner, INT_MAX, &number)) return false;
  *value = sign * (int)number;
  return true;
}

static bool scan_argument(smem_scanner *scanner, unsigned *value) {
  return smem_scan(scanner, "(") && scan_unsigned(scanner, value) && smem_scan(scanner, ")");
}

static bool scan_namespace(smem_scanner *scanner) {
  return !smem_scan_if(scanner, "smem") || smem_scan(scanner, "::");
}

static bool scan_modifier(smem_scanner *scanner, smem_digit *shape) {
  if (smem_scan_if(scanner, "padded")) return scan_argument(scanner, &shape->room);
  if (smem_scan_if(scanner, "cut")) {
    bool padded = shape->room != shape->kept;
    if (!scan_argument(scanner, &shape->kept)) return false;
    if (!padded) shape->room = shape->kept;
    return true;
  }
  if (!smem_scan_if(scanner, "reversed"))
    return smem_scan_expected(scanner, "padded, cut or reversed");
  shape->reversed = !shape->reversed;
  return smem_scan(scanner, "(") && smem_scan(scanner, ")");
}

static bool scan_digit(smem_scanner *scanner, smem_map_digit *digit) {
  if (!scan_namespace(scanner)) return false;
  digit->of_rank = smem_scan_if(scanner, "rank_digit");
  if (!digit->of_rank && !smem_scan_if(scanner, "index_digit"))
    return smem_scan_expected(scanner, "index_digit or rank_digit");
  if (smem_scan_if(scanner, "<") &&
      !(scan_unsigned(scanner, &digit->ordinal) && smem_scan(scanner, ">")))
    return false;
  if (!scan_argument(scanner, &digit->shape.extent)) return false;
  digit->shape.kept = digit->shape.room = digit->shape.extent;
  while (smem_scan_if(scanner, "."))
    if (!scan_modifier(scanner, &digit->shape)) return false;
  return true;
}

static bool scan_reshape(smem_scanner *scanner, smem_map *map) {
  if (!smem_scan(scanner, "(")) return false;
  do {
    if (map->digit_count == SMEM_MAP_MAX_DIGITS)
      return smem_api_fail(scanner->error, SMEM_STATUS_TOO_LARGE, "a reshape has at most %d digits",
                           SMEM_MAP_MAX_DIGITS);
    if (!scan_digit(scanner, &map->digits[map->digit_count++])) return false;
  } while (smem_scan_if(scanner, ","));
  if (!smem_scan(scanner, ")")) return false;
  return !smem_scan_if(scanner, ".") ||
         (smem_scan(scanner, "offset") && scan_argument(scanner, &map->offset));
}

static bool scan_swizzle(smem_scanner *scanner, smem_swizzle *swizzle) {
  return smem_scan(scanner, "<") && scan_int(scanner, &swizzle->bits) && smem_scan(scanner, ",") &&
         scan_int(scanner, &swizzle->base) && smem_scan(scanner, ",") &&
         scan_int(scanner, &swizzle->shift) && smem_scan(scanner, ">");
}

static bool scan_unswizzled(smem_scanner *scanner, smem_map *map) {
  if (smem_scan_if(scanner, "reshape")) {
    map->kind = SMEM_MAP_RESHAPE;
    return scan_reshape(scanner, map);
  }
  if (smem_scan_if(scanner, "linear"))
    map->kind = SMEM_MAP_LINEAR;
  else if (smem_scan_if(scanner, "contiguous"))
    map->kind = SMEM_MAP_CONTIGUOUS;
  else if (smem_scan_if(scanner, "tiled2d"))
    map->kind = SMEM_MAP_TILED2D;
  else
    return smem_scan_expected(scanner, "linear, contiguous, tiled2d, reshape or swizzle");
  return scan_argument(scanner, &map->width);
}

bool smem_map_parse(const char *text, smem_map *map, smem_error *error) {
  smem_scanner scanner = {text ? text : "", error};
  smem_map parsed = {0};
  smem_swizzle outermost_first[SMEM_MAP_MAX_SWIZZLES];
  unsigned depth = 0;
  for (;; depth++) {
    if (!scan_namespace(&scanner)) return false;
    if (!smem_scan_if(&scanner, "swizzle")) break;
    if (depth == SMEM_MAP_MAX_SWIZZLES)
      return smem_api_fail(error, SMEM_STATUS_TOO_LARGE, "a map has at most %d swizzles",
                           SMEM_MAP_MAX_SWIZZLES);
    if (!scan_swizzle(&scanner, &outermost_first[depth]) || !smem_scan(&scanner, "(")) return false;
  }
  if (!scan_unswizzled(&scanner, &parsed)) return false;
  while (depth > 0) {
    if (!smem_scan(&scanner, ")")) return false;
    parsed.swizzles[parsed.swizzle_count++] = outermost_first[--depth];
  }
  if (!smem_scan_end(&scanner)) return false;
  *map = parsed;
  return true;
}
