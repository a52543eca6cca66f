// The JSON report of one compile: one source file for one architecture. docs/report.md describes
// the format. Every function accepts a null report; a lack of memory shows when it is written.
#ifndef SMEM_REPORT_REPORT_H
#define SMEM_REPORT_REPORT_H

#include "report/result.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SMEM_REPORT_FORMAT "smem-report"
enum { SMEM_REPORT_VERSION = 1 };

typedef struct smem_report smem_report;

// `architecture` is "sm_90", or "host". `defines` holds the command line's -D and -U options, and
// may be empty. `setup` is a text with all else that decides which code the compile sees. The four
// together name the unit, so that one compile replaces only its own.
smem_report *smem_report_new(const char *source, const char *architecture, const char *defines,
                             const char *setup);
void smem_report_free(smem_report *report);

// These copy what they need.
void smem_report_add_kernel(smem_report *report, const smem_kernel *kernel,
                            const smem_result *result);
// For a finding that belongs to no kernel.
void smem_report_add_finding(smem_report *report, const smem_finding *finding);
// For each file that the compile read.
void smem_report_add_input(smem_report *report, const char *path);
// For each kernel template that the compile defines.
void smem_report_add_template(smem_report *report, const char *name, const smem_place *place,
                              bool instantiated);

// Merges the unit into the report at `path`, or, if that is a directory, into a file of its own
// there. `compiled` says that the compile had no error other than findings. Returns null, or why
// it failed; the file is then as it was.
const char *smem_report_write(smem_report *report, const char *path, bool compiled);

// "proved" for SMEM_VERDICT_PROVED.
const char *smem_verdict_name(smem_verdict verdict);
const char *smem_omission_name(smem_omission_kind kind);

#ifdef __cplusplus
}
#endif

#endif
