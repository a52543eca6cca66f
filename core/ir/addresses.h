// Where each value of a kernel may point, told without values: whether into shared memory, into
// what, and under which claim.
#ifndef SMEM_IR_ADDRESSES_H
#define SMEM_IR_ADDRESSES_H

#include "base/arena.h"
#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

// In place of an instruction: the analysis cannot say which, so it may be any.
#define SMEM_LOST (SMEM_NONE - 1)

typedef enum { SMEM_ORIGIN_OBJECT, SMEM_ORIGIN_CLAIM, SMEM_ORIGIN_KINDS } smem_origin_kind;

enum {
  SMEM_IN_SHARED = 1 << 0,
  SMEM_IN_LOCAL = 1 << 1,
  SMEM_IN_GLOBAL = 1 << 2,
  SMEM_IN_OTHER = 1 << 3, // constants, parameters, or no memory at all
  SMEM_IN_ANY = (1 << 4) - 1,
};

typedef struct {
  uint8_t spaces;    // those that it may lie in, as a generic address
  bool shared;       // it may be, or be made from, a shared address
  bool mixed;        // it may be made from two, and so lead from one object into another
  bool remote;       // it may be in another block of the cluster
  bool owned;        // on every path it is a pointer into a chunk
  bool escapes;      // a local whose address goes where it cannot be followed
  bool holds_shared; // a local that may hold a shared address
  bool is_target;    // a root through which the kernel writes
  bool written;      // a root that may share a buffer with such a one
  smem_id root;      // the instruction whose memory it points into; SMEM_NONE or SMEM_LOST
  // The SMEM_OP_OBJECT, and the newest SMEM_OP_CLAIM, that a shared address derives from. Either is
  // SMEM_NONE if there is certainly none, and SMEM_LOST if that cannot be told. Where it depends on
  // the path, or comes out of a loop, it is the phi or select that chooses. A claim that was kept
  // in a private local has the load.
  smem_id origin[SMEM_ORIGIN_KINDS];
} smem_address;

typedef struct {
  const smem_kernel *kernel;
  smem_address *of; // for each instruction
  bool shared_escapes, local_escapes, writes_anywhere, writes_elsewhere;
} smem_addresses;

// The arena must be guarded.
const smem_addresses *smem_follow_addresses(smem_arena *arena, const smem_kernel *kernel);

// Whether two roots, or two parameters, may be one buffer in a launch that was seen.
bool smem_may_share_buffer(const smem_kernel *kernel, smem_id a, smem_id b);
bool smem_params_may_share_buffer(const smem_kernel *kernel, smem_id a, smem_id b);

// Whether the address operand is in the shared address space, and not in the generic one.
bool smem_in_shared_space(const smem_inst *inst, unsigned operand);
bool smem_may_touch_shared(const smem_addresses *all, const smem_inst *inst, unsigned operand);
// Whether it may touch memory that is neither shared nor a private local.
bool smem_may_touch_elsewhere(const smem_addresses *all, const smem_inst *inst, unsigned operand);
// The local that the address points into, if its contents can be followed; else SMEM_NONE.
smem_id smem_private_local(const smem_addresses *all, smem_id address);

#ifdef __cplusplus
}
#endif

#endif
