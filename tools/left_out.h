// What a run did not check. The results count it, so that a clean run hides nothing.
#ifndef SMEM_TOOLS_LEFT_OUT_H
#define SMEM_TOOLS_LEFT_OUT_H

#include "base.h"
#include "report/result.h"

// Appends an entry to the array `entries`. `name` is the architecture, the kernel or the macro, or
// for a whole file its path. `file` is absolute.
void leave_out(json_t *entries, smem_omission_kind kind, const char *name, const char *file,
               const char *reason);

// The entries of the plugin's units, but for the templates that one of them instantiates.
json_t *left_out_of_units(const json_t *units);

// Adds entries to the results' "left_out", where each stands once, and counts them in the summary.
void add_left_out(json_t *results, const json_t *entries);

// As "2 files, 1 template"; empty if nothing was left out.
const char *left_out_in_words(const json_t *results);
void print_left_out(FILE *out, const json_t *results);

#endif
