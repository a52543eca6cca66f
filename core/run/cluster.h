// The blocks of a cluster: their indices, their addresses, their barrier and their lives.
#ifndef SMEM_RUN_CLUSTER_H
#define SMEM_RUN_CLUSTER_H

#include "run/locate.h"

struct cluster_state *run_new_cluster(smem_arena *arena);
void run_reset_cluster(interpreter *m);
void run_keep_cluster_clocks(const interpreter *m);

// The cursor's SMEM_OP_BLOCK_IDX, and its SMEM_OP_IN_BLOCK.
scalar run_block_index(const cursor *c);
scalar run_address_in_block(const cursor *c, scalar address, scalar rank);

// The block that an address of the shared space is in. The address becomes that block's own.
unsigned run_take_block(const cursor *c, uint64_t *address);
scalar run_moved_to(const cursor *c, scalar address, unsigned block);
// Those of the cursor's multicast. 0, and the lane is given up, if they are not certain.
uint32_t run_named_blocks(cursor *c, unsigned lane);

void run_use_cluster_barrier(cursor *c);
void run_count_cluster(const interpreter *m, uint64_t *expected, uint64_t *arrived);

// An access to another block. `engine` counts if that makes it.
void run_note_remote(const cursor *c, unsigned lane, const target *to, access_kind kind,
                     unsigned engine);
// The lanes have just returned.
void run_leave_cluster(const cursor *c);

#endif
