// The part of a kernel that a run has to execute, as a list of steps with their registers.
#ifndef SMEM_RUN_PROGRAM_H
#define SMEM_RUN_PROGRAM_H

#include "run/facts.h"

// What a value rests on.
enum {
  RESTS_GUESS = 1 << 0,    // something that is not modelled or not defined
  RESTS_DATA = 1 << 1,     // the contents of global memory
  RESTS_RAW_DATA = 1 << 2, // the same, with no mask or test that shows the expected range
  RESTS_SHARED = 1 << 3,   // the contents of shared memory
  RESTS_ARGUMENT = 1 << 4,
  RESTS_FIXED_ARGUMENT = 1 << 5, // one that the launch makes constant
  RESTS_LAUNCH = 1 << 6,         // a shape, a block's index or dynamic bytes that are not constant
  RESTS_OPAQUE_HOST = 1 << 7,    // host code that is not modelled
  RESTS_BIT_COUNT = 8,
};

typedef struct {
  uint64_t bits;
  uint32_t rests;
  uint32_t origin; // for an address, its region; else 0
} scalar;

// A value in each lane of a warp.
typedef struct {
  uint8_t same; // only lanes[0] is valid, and stands for all; any byte before the first write
  scalar lanes[SMEM_WARP_SIZE];
} warp_register;

// The byte offset of a register: in the warp's own file if SLOT_PRIVATE is set, else in the one
// that all warps use for constants and for values that die before the warp can be interrupted.
typedef uint32_t slot;
enum {
  SLOT_PRIVATE = 1,
  SLOT_UNUSED = 0, // holds a guess, and stands for any value that was sliced away
  CONSTANT_BYTES = offsetof(warp_register, lanes) + sizeof(scalar),
};

typedef enum {
  STEP_INST,
  STEP_WATCH, // notes which threads reach a memory access
  STEP_EXIT,  // `id` is the block, here and in the next one
  STEP_SKIP,  // a branch that controls nothing of interest: go to its join
  STEP_TRIAL_BARRIER,
  STEP_TRIAL_WARP_BARRIER,
  STEP_TELL_BLOCK, // these three call the observer
  STEP_TELL_INST,
  STEP_TELL_RETURN,
} step_kind;

typedef struct {
  step_kind kind;
  smem_id id;
  slot to, in[4], when;
  uint32_t watch; // the number of a STEP_WATCH
} step;

// A barrier that is not in the source: before an instruction, or before the block's exit.
typedef struct {
  smem_id block, before;
  bool warp_only;
} trial_barrier;

enum { MAX_TRIAL_BARRIERS = 8 };

typedef struct {
  bool races;               // follow happens-before, and watch for divergence
  memory_set stored_values; // compute all that is stored in these shared objects
  bool uses;                // compute all that is stored anywhere, and every branch
  const bool *observed;     // for each instruction: an observer wants it; null if there is none
  // For each instruction, or null: a barrier that may diverge although its branches seem uniform.
  const bool *doubted;
  // For each instruction, or null: the only shared accesses to make for their own sake. Such a run
  // is far shorter, and shows the races among those.
  const bool *focus;
  bool masks;                        // make each call that has a mask, and check who comes to it
  const uint8_t *doubtful_addresses; // as in ir/alignment.h, to check them; or null
  unsigned barrier_count;
  trial_barrier barriers[MAX_TRIAL_BARRIERS];
} program_goal;

typedef struct {
  uint32_t start; // its first step
  bool matters, branch_matters, is_join;
} program_block;

typedef struct {
  const kernel_facts *facts;
  program_goal goal;
  step *steps;
  program_block *blocks;
  slot *slots;         // for each instruction, as are the next three
  bool *runs, *needed; // it is executed; its value is used
  bool *moves_data;    // what it writes to memory is used
  bool *counted;       // for each loop: whether threads count their iterations
  smem_id *bypass;     // for each loop that only reads and yields no value: its exit; or SMEM_NONE
  smem_id *watched;    // the instruction of each STEP_WATCH
  uint32_t watch_count;
  size_t common_bytes, private_bytes;
  slot phi_scratch;

  smem_id *pending;
  uint32_t *segment_of;
} program;

program *run_new_program(smem_arena *arena, const kernel_facts *facts);

// May be called again for another goal, and allocates nothing.
void run_plan(program *code, const program_goal *goal);

// Whether runs watch for threads that skip the barrier.
bool run_may_be_skipped(const program *code, smem_id barrier);

// Its value is the same for the whole run.
bool run_is_constant(const smem_kernel *kernel, smem_id id);

#endif
