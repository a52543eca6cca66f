#include "names.h"

#include "base.h"

#include <ctype.h>
#include <string.h>

static bool is_in_name(char byte) { return isalnum((unsigned char)byte) || byte == '_'; }

// Just after the '>' that closes the '<' at `open`, or null.
static const char *after_arguments(const char *open) {
  size_t depth = 0;
  for (const char *at = open; *at; at++) {
    depth += *at == '<';
    if (*at == '>' && !--depth) return at + 1;
  }
  return NULL;
}

// The arguments without their own arguments and their namespaces.
static const char *outline(const char *open, const char *end) {
  char *text = NEW(char, 3 * (size_t)(end - open)), *to = text;
  *to++ = '<';
  for (const char *at = open + 1; at < end;) {
    if (*at == '<') {
      to = stpcpy(to, "<...>");
      at = after_arguments(at);
    } else if (starts_with(at, "::") && is_in_name(to[-1])) {
      while (is_in_name(to[-1])) to--;
      at += 2;
    } else {
      *to++ = *at++;
    }
  }
  *to = 0;
  return text;
}

const char *with_short_names(const char *text) {
  for (const char *open = text; (open = strchr(open, '<')); open++) {
    const char *start = open;
    while (start > text && is_in_name(start[-1])) start--;
    const char *end = start < open ? after_arguments(open) : NULL;
    if (!end || end - start <= WIDEST_NAME) continue;
    const char *arguments = outline(open, end);
    if ((size_t)(open - start) + strlen(arguments) > WIDEST_NAME) arguments = "<...>";
    return FORMAT("%.*s%s%s", (int)(open - text), text, arguments, with_short_names(end));
  }
  return text;
}
