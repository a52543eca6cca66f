// Settles `__isShared` and its kin before the proof, so that the code for other spaces can go.
#ifndef SMEM_IMPORT_SPACE_TESTS_H
#define SMEM_IMPORT_SPACE_TESTS_H

#include "base/arena.h"
#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char *symbol; // of the function that is called
  smem_id address;    // that it is given
  bool is_settled, holds;
} smem_space_test;

bool smem_is_space_test(const char *symbol);

// Settles those that have one result in every run. If memory runs out, it settles none.
void smem_settle_space_tests(smem_arena *arena, const smem_kernel *kernel, size_t count,
                             smem_space_test *tests);

#ifdef __cplusplus
}
#endif

#endif
