// A first look at a pipeline whose tensor maps are not known, for guessing their boxes. Nothing
// that it finds is relied on.
#ifndef SMEM_PIPELINE_SURVEY_H
#define SMEM_PIPELINE_SURVEY_H

#include "pipeline/pipeline.h"

// `tr` is as for trace_start. Sets `bytes` for each SMEM_OP_BOX that it has a guess for, and for an
// SMEM_OP_PARAM that says how many bytes to expect.
hitch survey_pipeline(trace *tr, const scenario *s, uint32_t *bytes);

#endif
