#include "words.h"

#include <ctype.h>
#include <string.h>

static bool escapes(const char *at, char quote, quoting quoting) {
  if (at[0] != '\\' || !at[1]) return false;
  return quoting != AS_SHELL || !quote || (quote == '"' && strchr("\"\\$`", at[1]));
}

bool split_words(const char *text, quoting quoting, strings *words) {
  char *to = NEW(char, strlen(text) + 1);
  for (const char *at = text;;) {
    while (isspace((unsigned char)*at) || (at[0] == '\\' && at[1] == '\n')) at++;
    if (!*at) return true;
    const char *word = to;
    PUSH(*words, word);
    char quote = 0;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
      if (quote ? *at == quote : *at == '"' || (*at == '\'' && quoting == AS_SHELL)) {
        quote = (char)(quote ? 0 : *at);
        if (quoting == AS_ENVIRONMENT) *to++ = *at;
        continue;
      }
      if (escapes(at, quote, quoting) && quoting == AS_ENVIRONMENT)
        *to++ = *at++;
      else if (escapes(at, quote, quoting))
        at++;
      // An options file loses even an escaped quote, unless a backslash is left before it.
      if (quoting != AS_OPTIONS_FILE || *at != '"' || (to > word && to[-1] == '\\')) *to++ = *at;
    }
    if (quote) return false;
    to++;
  }
}

// nvcc splits at commas, except after a backslash or between double quotes.
strings split_nvcc_list(const char *value) {
  strings values = {0};
  char *to = NEW(char, strlen(value) + 1);
  const char *start = to;
  bool quoted = false;
  for (const char *at = value;; at++) {
    if (*at == '"') quoted = !quoted;
    if (at[0] == '\\' && at[1]) {
      *to++ = *++at;
    } else if (*at && (*at != ',' || quoted)) {
      *to++ = *at;
    } else {
      if (*start) PUSH(values, start);
      if (!*at) return values;
      start = ++to;
    }
  }
}
