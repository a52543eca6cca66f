// Writing files so that a reader, a crash or a second writer never meets half of one.
#ifndef SMEM_REPORT_STORE_H
#define SMEM_REPORT_STORE_H

#include <jansson.h>

// Replaces the file that `path` leads to, keeping its permissions, or creates it. A device or a
// pipe is simply written. Returns null, or why it failed; the file is then as it was.
const char *smem_replace_file(const char *path, const char *bytes, size_t length);

// Puts `unit` into the report at `path`, in place of an earlier compile of the same unit. Returns
// null, or why it failed.
const char *smem_store_unit(json_t *unit, const char *path);

#endif
