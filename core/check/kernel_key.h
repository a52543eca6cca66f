// A name for all that a kernel's result depends on, which stays the same when its lines move.
#ifndef SMEM_CHECK_KERNEL_KEY_H
#define SMEM_CHECK_KERNEL_KEY_H

#include "base/digest.h"
#include "base/options.h"
#include "ir/kernel.h"

// A field that the cache does not know would let a changed kernel keep its old verdict. A new one
// makes the compiler complain here of a missing initialiser: handle it in the function below the
// complaint, and then add its 0.
#define COVERS(type, ...) _Static_assert(sizeof((type){__VA_ARGS__}), #type)

typedef struct {
  const void *item;
  smem_id number;
} smem_numbered;

typedef struct {
  smem_numbered *slots;
  size_t count, capacity;
} smem_numbering;

typedef struct {
  // It leaves out the kernel's name and all symbols, which only findings and reports quote, and
  // what comments silence.
  smem_digest digest;
  SMEM_LIST(const smem_place *) places; // those of kernels with one digest correspond
  smem_numbering numbers;
} smem_kernel_key;

// `arena` is guarded.
smem_kernel_key smem_key_of(smem_arena *arena, const smem_kernel *kernel,
                            const smem_options *options);

// Its index in `places`, or SMEM_NONE.
smem_id smem_key_place(const smem_kernel_key *key, const smem_place *place);

#endif
