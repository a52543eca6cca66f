// Inputs that sampling would seldom hit, read off the kernel's own tests.
#ifndef SMEM_WITNESS_AIMED_INPUTS_H
#define SMEM_WITNESS_AIMED_INPUTS_H

#include "witness/context.h"

typedef SMEM_LIST(choice) choices;

// Sizes that take a loop past each large constant that its counter is compared with.
choices witness_late_iterations(const search_context *cx);

// Data in which one thread alone finds the value that the kernel looks for.
choices witness_needles(const search_context *cx);

// Floating-point data at, below and above the constants that the kernel compares floats with.
choices witness_thresholds(const search_context *cx);

// Identity matrices, real and complex, and status words of 0. A factorisation stops early on other
// data.
choices witness_matrices(const search_context *cx);

// Runs in which another block may change a flag in global memory.
choices witness_rivals(const search_context *cx);

#endif
