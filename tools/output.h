// The forms in which results leave the program.
#ifndef SMEM_TOOLS_OUTPUT_H
#define SMEM_TOOLS_OUTPUT_H

#include "base.h"

// As "in scan<64>, for sm_90": the kernels that have the finding, or those in which it is new.
const char *where_found(const json_t *finding);

void print_compile_errors(FILE *out, const json_t *results);
// In Clang's format, without those that are silenced or known to the baseline.
void print_findings(FILE *out, const json_t *results);
void print_kernel_table(FILE *out, const json_t *results);
void print_summary(FILE *out, const json_t *results);

json_t *as_sarif(const json_t *results);

#endif
