// The inputs of a witness in words: "n = 17 and blockIdx = (1,0,0)".
#ifndef SMEM_WITNESS_PHRASES_H
#define SMEM_WITNESS_PHRASES_H

#include "witness/inputs.h"

typedef SMEM_LIST(const char *) phrases;

// Unless the list has it.
void witness_add_phrase(smem_arena *arena, phrases *list, const char *text);
// Null if there are none.
const char *witness_join_phrases(smem_arena *arena, const phrases *list);

const char *witness_name_triple(smem_arena *arena, const char *name, const scalar *values);
const char *witness_name_host_value(const input_space *space, unsigned variable, int64_t value);
const char *witness_name_argument(const input_space *space, smem_id index, scalar value);
const char *witness_name_data(const input_space *space, const choice *inputs,
                              const run_setup *setup);
const char *witness_name_rival(smem_arena *arena, const choice *inputs, const run_setup *setup);

// With the sign that the parameter's type gives it.
int64_t witness_argument_value(const smem_param *param, scalar value);

#endif
