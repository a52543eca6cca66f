// Gives objects their addresses. Each address carries the region that it came from, as its origin.
#ifndef SMEM_RUN_REGIONS_H
#define SMEM_RUN_REGIONS_H

#include "run/cursor.h"

typedef enum { REGION_GLOBAL, REGION_SHARED, REGION_LOCAL, REGION_CLAIM } region_kind;

// What an address may be used to reach.
typedef struct {
  region_kind kind;
  smem_id index;        // of the object, the global or the claim's instruction
  uint64_t base, bytes; // for a claim: its first element's offset in the object, and size
  uint32_t parent;      // of a claim, as are the rest
  uint32_t rests;
  int64_t count, stride;
} region;

#define LOCAL_WINDOW UINT64_C(0x7f0000000000)
enum {
  LOWEST_ADDRESS = 1 << 24, // of global memory
  FIRST_SHARED_ADDRESS = 1024,
  MAX_SHARED_BYTES = 1 << 20,
  BLOCK_PITCH = 1 << 24, // a mapped address is higher by this, times one more than its block's rank
};

struct region_table *run_new_regions(smem_arena *arena, const smem_kernel *kernel);
// False if shared or local memory is too large to be held.
bool run_reset_regions(interpreter *m);

// Indexed by origin; the first stands for all that is unknown. Valid until a claim is added.
const region *run_regions(const interpreter *m);
// One that is shared lies wholly below MAX_SHARED_BYTES.
const region *run_object_region(const interpreter *m, smem_id object);
// The origin of an object that holds that address of the shared space, or 0.
uint32_t run_shared_origin_at(const interpreter *m, uint64_t address);
// The local memory of one thread.
uint64_t run_frame_bytes(const interpreter *m);

// Of an SMEM_OP_OBJECT, _GLOBAL or _LOCAL.
scalar run_address_of(const interpreter *m, smem_id id);

// Its origin, or 0 if there are too many.
uint32_t run_add_claim(interpreter *m, region claim);
// `offset` is in the claim's object.
bool run_is_on_claim(const region *claim, int64_t offset, uint64_t bytes);

#endif
