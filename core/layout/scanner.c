#include "layout/scanner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void skip_space(smem_scanner *scanner) { scanner->rest += strspn(scanner->rest, " \t\r\n"); }

size_t smem_word_length(const char *text) {
  return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

size_t smem_scan_word(smem_scanner *scanner, const char **word) {
  skip_space(scanner);
  *word = scanner->rest;
  size_t length = smem_word_length(*word);
  scanner->rest += length;
  return length;
}

bool smem_scan_if(smem_scanner *scanner, const char *token) {
  skip_space(scanner);
  size_t length = strlen(token);
  if (strncmp(scanner->rest, token, length) != 0) return false;
  if (smem_word_length(token) && smem_word_length(scanner->rest) != length) return false;
  scanner->rest += length;
  return true;
}

bool smem_scan_expected(smem_scanner *scanner, const char *what) {
  skip_space(scanner);
  if (!*scanner->rest)
    return smem_api_fail(scanner->error, SMEM_STATUS_SYNTAX, "expected %s at the end", what);
  return smem_api_fail(scanner->error, SMEM_STATUS_SYNTAX, "expected %s at '%.32s'", what,
                       scanner->rest);
}

bool smem_scan(smem_scanner *scanner, const char *token) {
  if (smem_scan_if(scanner, token)) return true;
  char quoted[16];
  (void)snprintf(quoted, sizeof quoted, "'%s'", token);
  return smem_scan_expected(scanner, quoted);
}

bool smem_scan_number(smem_scanner *scanner, uint64_t most, uint64_t *number) {
  skip_space(scanner);
  const char *text = scanner->rest;
  size_t length = smem_word_length(text);
  // C++ reads 010 as eight and Rust as ten, so it is neither.
  if (length == 0 || strspn(text, "0123456789_") != length || *text == '_' ||
      (*text == '0' && length > 1))
    return smem_scan_expected(scanner, "a decimal number");
  *number = 0;
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '_') continue;
    uint64_t digit = (uint64_t)(text[i] - '0');
    if (digit > most || *number > (most - digit) / 10)
      return smem_api_fail(scanner->error, SMEM_STATUS_TOO_LARGE, "%.*s is above %" PRIu64,
                           length < 32 ? (int)length : 32, text, most);
    *number = *number * 10 + digit;
  }
  scanner->rest += length;
  return true;
}

bool smem_scan_end(smem_scanner *scanner) {
  skip_space(scanner);
  return !*scanner->rest || smem_scan_expected(scanner, "nothing more");
}
