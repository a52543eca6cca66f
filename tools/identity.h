// How a finding or a kernel is known again in another run. Nothing here depends on a line number
// or a folder, so it survives moved lines and another checkout.
#ifndef SMEM_TOOLS_IDENTITY_H
#define SMEM_TOOLS_IDENTITY_H

#include "base.h"

// A kernel's name without its template arguments.
const char *template_name(const char *name);
// Without the places that Clang puts into the names of lambdas and other unnamed types.
const char *stable_name(const char *name);
// Without the hash of its file's path, which ends that of a `static` kernel under -rdc.
const char *stable_symbol(const char *symbol);
// The same for all instantiations of one kernel of the source, within one run.
const char *source_key(const json_t *kernel);
// Sorting these keys sorts by file and line.
const char *place_key(const json_t *place);

// Of the tag, the object, the file's name and the two lines. The places must have been quoted.
const char *fingerprint(const json_t *finding);

// A finding's message without the name of its kernel.
const char *wording(const json_t *finding, const char *kernel_name);

// A site is "TAG:HASH:COPY", and tells a finding from all others of its kernel: it also covers the
// calls that lead to each line. A finding about the whole kernel adds "/HASH" for what it says.
// `copies` starts empty for each compile of a kernel.
const char *site_of(const json_t *finding, const json_t *kernel, json_t *copies);

#endif
