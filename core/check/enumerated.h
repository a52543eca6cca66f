// The condition that the host's values of an enumeration are its enumerators.
#ifndef SMEM_CHECK_ENUMERATED_H
#define SMEM_CHECK_ENUMERATED_H

#include "check/attempt.h"

// Asks it of as few values as will do. `result` is left alone on failure.
bool infer_enumerators(const task *task, scenario base, proof *result);

const char *describe_enumerated(smem_arena *arena, const scenario *s);

#endif
