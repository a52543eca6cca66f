// The tests that the host makes on its way to a launch, as far as they bear on a run.
#ifndef SMEM_WITNESS_HOST_TESTS_H
#define SMEM_WITNESS_HOST_TESTS_H

#include "base/arena.h"
#include "ir/kernel.h"

typedef struct {
  smem_id node; // of 1 bit
  bool holds;   // at the launch
} host_test;

typedef SMEM_LIST(host_test) host_tests;

// Splits the launch's condition into tests that must all pass. It leaves out those that share no
// value with the `used` nodes, not even through other tests: the host can pass them in any run.
// It keeps those of enumerations alone, which perhaps no enumerator passes.
host_tests witness_host_tests(smem_arena *arena, const smem_launch *launch, const bool *used);

#endif
