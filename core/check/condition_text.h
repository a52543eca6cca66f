// A condition in words, and as an annotation to paste.
#ifndef SMEM_CHECK_CONDITION_TEXT_H
#define SMEM_CHECK_CONDITION_TEXT_H

#include "check/shapes.h"

// "the block is one-dimensional and blockDim.x <= 256": what `narrow` adds to `base`, or null.
const char *describe_condition(const task *task, const smem_condition *narrow,
                               const smem_condition *base);

// "SMEM_BLOCK(16, 16)" or "SMEM_REQUIRES(n % 4 == 0);": it admits the launches that meet any one.
const char *annotation_for(const task *task, const conditions *any_of);

// What the proofs take for granted and no check on entry can see; or null.
const char *describe_trust(smem_arena *arena, const proof *first, size_t count);

#endif
