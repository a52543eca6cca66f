// What to tell the user when a pipeline cannot be followed.
#ifndef SMEM_CHECK_HITCH_TEXT_H
#define SMEM_CHECK_HITCH_TEXT_H

#include "pipeline/pipeline.h"

const char *hitch_cause(hitch why);
const char *hitch_cure(hitch why);

#endif
