#include "report/text.h"

#include <stdlib.h>
#include <string.h>

// Unicode, table 3-7.
size_t smem_character_length(const char *text) {
  const unsigned char *at = (const unsigned char *)text;
  const unsigned lead = at[0];
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  unsigned low = 0x80;
  unsigned high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF4) high = 0x8F;
  if (at[1] < low || at[1] > high) return 0;
  const size_t length = 2U + (lead >= 0xE0) + (lead >= 0xF0);
  for (size_t i = 2; i < length; i++)
    if ((at[i] & 0xC0) != 0x80) return 0;
  return length;
}

json_t *smem_json_text(const char *bytes) {
  if (!bytes) return json_null();
  unsigned char *text = malloc(3 * strlen(bytes) + 1);
  if (!text) return NULL;
  size_t used = 0;
  for (const unsigned char *at = (const unsigned char *)bytes; *at;) {
    const size_t length = smem_character_length((const char *)at);
    if (length) {
      memcpy(text + used, at, length);
      used += length;
      at += length;
      continue;
    }
    text[used++] = 0xEE;
    text[used++] = 0xBC | (*at >> 6);
    text[used++] = 0x80 | (*at & 0x3F);
    at++;
  }
  json_t *result = json_stringn_nocheck(used ? (const char *)text : "", used);
  free(text);
  return result;
}

void smem_restore_bytes(char *text) {
  unsigned char *to = (unsigned char *)text;
  for (const unsigned char *at = to; *at;) {
    if (at[0] == 0xEE && (at[1] & 0xFE) == 0xBE && at[2]) {
      *to++ = (unsigned char)((at[1] << 6) | (at[2] & 0x3F));
      at += 3;
    } else {
      *to++ = *at++;
    }
  }
  *to = 0;
}

// FNV-1a. The terminator counts, so that "ab", "c" differs from "a", "bc".
uint64_t smem_hash_text(uint64_t hash, const char *text) {
  do hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
  while (*text++);
  return hash;
}
