// What is known of a kernel before it runs: where branches meet again, what they control, where
// pointers may point and which values may differ between threads.
#ifndef SMEM_RUN_FACTS_H
#define SMEM_RUN_FACTS_H

#include "base/arena.h"
#include "ir/kernel.h"

// One bit for each object, local array and global buffer; several may share a bit.
typedef uint64_t memory_set;
#define SHARED_MEMORY UINT64_C(0x0000000000ffffff)
#define LOCAL_MEMORY UINT64_C(0x000000ffff000000)
#define GLOBAL_MEMORY UINT64_C(0xffffff0000000000)

enum {
  EFFECT_ORDERS = 1 << 0, // synchronises, or might
  EFFECT_WRITES_SHARED = 1 << 1,
  EFFECT_WRITES_LOCAL = 1 << 2,
  EFFECT_EXCHANGES = 1 << 3, // between lanes
};

enum { USED_AS_FLOAT = 1 << 0, USED_AS_INTEGER = 1 << 1 };

typedef SMEM_LIST(smem_id) id_list;

typedef struct {
  smem_id join;        // its immediate post-dominator, not counting paths that trap; or SMEM_NONE
  id_list controllers; // the blocks whose branches decide directly whether it runs
  uint8_t effects;     // of all that its own branch controls
  bool doomed;         // every path from it traps
  bool varies;         // some threads of a block may run it while others do not
} block_facts;

typedef struct {
  const smem_kernel *kernel;
  block_facts *blocks;
  smem_id *block_of;     // for each instruction, as are all the rest
  memory_set *points_to; // 0 for a value that is no address
  bool *polls;           // an atomic whose result may tell the thread that another one is done
  bool *varies;          // it may differ between threads; no proof rests on that
  smem_id *compared_to;  // a constant that its value is tested against for equality, or SMEM_NONE
  uint8_t *used_as;      // USED_AS_FLOAT and USED_AS_INTEGER, also after a stay in memory
  bool prefers_doubles;  // most floating-point operations have 64-bit operands
  const uint64_t *demanded; // the bits that anything depends on
  bool has_engines, guesses_boxes;
  bool has_relaxed; // a signal that orders no memory, and no fence that might make up for that
} kernel_facts;

const kernel_facts *run_analyse(smem_arena *arena, const smem_kernel *kernel);

// Fills in how values are used, once the rest is known.
void run_find_uses(smem_arena *arena, kernel_facts *facts);

// What the instruction may read and write.
memory_set run_reads(const kernel_facts *facts, smem_id id);
memory_set run_writes(const kernel_facts *facts, smem_id id);

static inline bool run_loop_holds(const smem_kernel *kernel, smem_id loop, smem_id block) {
  return block >= kernel->loops[loop].header && block < kernel->loops[loop].end;
}

static inline unsigned run_successor_count(const smem_block *block) {
  if (block->exit == SMEM_EXIT_BRANCH) return 2;
  return block->exit == SMEM_EXIT_JUMP;
}

// match.any, which the IR leaves unknown: [value, mask].
bool run_is_match(const smem_inst *inst);

bool run_dominates(const smem_kernel *kernel, smem_id above, smem_id below);
bool run_leaves_loop(const smem_kernel *kernel, smem_id block);

#endif
