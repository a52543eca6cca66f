// Filling in the C API's errors.
#ifndef SMEM_LAYOUT_FAILURE_H
#define SMEM_LAYOUT_FAILURE_H

#include "smem/error.h"

#include <stdbool.h>

// Returns false, for the caller to return.
bool smem_api_fail(smem_error *error, smem_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
