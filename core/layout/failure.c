#include "layout/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool smem_api_fail(smem_error *error, smem_status status, const char *format, ...) {
  if (!error) return false;
  error->status = status;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  // It quotes the caller's text, which may hold control characters or be cut inside a character.
  for (char *c = error->message; *c; c++)
    if (*c < ' ' || *c > '~') *c = '?';
  return false;
}
