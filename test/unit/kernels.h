// Small kernels in the core's IR, and what one thread of such a kernel does.
#ifndef SMEM_TEST_KERNELS_H
#define SMEM_TEST_KERNELS_H

#include "import/builder.h"

enum { OBJECT_BYTES = 4096, KERNEL_PARAMS = 2, MAX_ACTIONS = 1024 };

// Each has one object, a signed and an unsigned argument, and a block of 32 threads.
void begin_kernel(smem_builder *b, smem_arena *arena);
void build_store(smem_builder *b, smem_id offset, unsigned bytes);
smem_kernel finish_kernel(smem_builder *b);

// Stores and barriers, in branches and in loops of every form and width.
smem_kernel random_kernel(smem_arena *arena, uint64_t seed);

typedef struct {
  smem_id inst;
  int64_t offset; // 0 for a barrier
} action;

typedef struct {
  uint32_t thread, params[KERNEL_PARAMS];
  unsigned count, most_trips; // of any loop
  action actions[MAX_ACTIONS];
} thread_run;

// Fills in the rest from the thread and the arguments. False if the run is too long, leaves the
// object or has undefined behaviour.
bool run_thread(const smem_kernel *kernel, thread_run *run);

#endif
