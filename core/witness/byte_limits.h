// Tests of a launch's dynamic bytes against a limit that is not known, as a device's is.
#ifndef SMEM_WITNESS_BYTE_LIMITS_H
#define SMEM_WITNESS_BYTE_LIMITS_H

#include "witness/inputs.h"

// The variables that are doubtful only through such a limit, if `chosen` asks for few bytes.
variable_set witness_clear_of_limits(input_space *space, const choice *chosen);

#endif
