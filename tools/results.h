// The results of a run: the plugin's units merged so that each kernel and each finding stands
// once. This is the document that `smem check --format json` prints (docs/report.md), and from
// which every other output is made.
#ifndef SMEM_TOOLS_RESULTS_H
#define SMEM_TOOLS_RESULTS_H

#include "report/result.h"
#include "request.h"

#define RESULTS_FORMAT "smem-check"
enum { RESULTS_VERSION = 1 };

// `units` is an array, whose parts the results take over.
json_t *merge_units(json_t *units);

// Compiles what the request names, and merges that.
json_t *audit(const request *request);

// Brings the summary's counts of findings up to date.
void count_findings(json_t *results);

// The finding that an item of a kernel's "findings" stands for.
json_t *indexed_finding(const json_t *results, const json_t *index);

// Compares two "barriers" of a kernel. One for the whole block makes up for a lesser one.
bool has_fewer_barriers(const json_t *counts, const json_t *than);

// Gives a finding the words and the witness of one of its "cases", unless that is null.
void show_case(json_t *finding, const json_t *one_case);

// A kernel with a verdict that is not known counts as unproven.
smem_verdict verdict_of(const json_t *kernel);

// An error outside any kernel ends a compile before the proof, so nothing may excuse it.
bool stops_proof(const json_t *finding);

// Why the run cannot count as a check of its files, or null.
const char *shortfall(const json_t *results);

#endif
