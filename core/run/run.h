// One run of one block: what it is given, and what it shows.
#ifndef SMEM_RUN_RUN_H
#define SMEM_RUN_RUN_H

#include "ir/hint.h"
#include "run/observer.h"
#include "run/program.h"

// What global memory holds where the kernel has not written it.
typedef enum {
  DATA_ASCENDING, // each element is its own index
  DATA_EQUAL,     // each element is `data_value`
  DATA_BITS,      // at random, here and in the next three
  DATA_SMALL,
  DATA_BYTES,
  DATA_WIDE,
  DATA_DESCENDING,
  DATA_SPARSE,        // a warp or so in a row all zero, or all large
  DATA_STRIDED,       // multiples of `data_value`: long rows, as lengths and as offsets
  DATA_FROM_ONE,      // 1, 2, 3, ...: well formed both as lengths and as offsets
  DATA_SIGNED,        // at random, of either sign; this and the next are only tried for races
  DATA_COMPARED,      // mostly what the kernel compares it with, else ascending
  DATA_PATTERN_COUNT, // of those that are drawn at random
  DATA_ONE_FLOAT,     // each floating-point element is the double `data_value`; the others ascend
  DATA_IDENTITY,      // each `data_value`th floating-point element is 1; all else is 0
} data_pattern;

// In which the warps take turns. It matters where atomics or counting barriers steer the threads.
typedef enum { ORDER_FORWARD, ORDER_BACKWARD, ORDER_EVEN_FIRST, ORDER_COUNT } warp_order;

typedef struct {
  scalar block[3], grid[3], block_index[3];
  scalar dynamic_bytes;
  bool dynamic_known;   // else `dynamic_bytes` is merely as many as any target has
  const scalar *params; // a pointer to a buffer of its own is at or near `run_buffer_address`
  data_pattern pattern;
  uint64_t data_value;    // or the seed of a random pattern
  const smem_hints *lead; // its loads come before the pattern; may be null
  warp_order order;
  uint32_t idle_warps; // these pass over long loops that only read; the last warp never does
  bool abridges;       // it passes over the middle of long loops
  const bool *flags;   // for each instruction: a load that gets `flag_value` at first; may be null
  uint64_t flag_value;
} run_setup;

// The shared accesses that the lanes of a warp make at one step.
typedef struct {
  smem_id inst, object;
  access_kind access;
  unsigned warp;
  uint32_t lanes, bytes;
  uint32_t rests; // of the addresses alone
  int64_t offsets[SMEM_WARP_SIZE];
} warp_request;

// What a warp does in a pipeline, at one step.
typedef struct {
  smem_id inst;
  unsigned thread; // its first lane's
  uint32_t time;
  smem_id object; // of the mbarrier or the copy, or SMEM_NONE
  int64_t offset; // in that; or the number of a named barrier
  uint32_t phase; // of an mbarrier or a named barrier: the one that it counts in, or sees end
  bool is_stuck;  // a wait that never ends
} run_signal;

// How far a run goes, and what is watched on the way.
typedef struct {
  uint64_t step_limit;
  smem_id sought;    // the run ends with the phase of a fault at this instruction; or SMEM_NONE
  bool ends_at_race; // the same for any race
  smem_id followed;  // a read that gets `garbage` for each unwritten byte, or SMEM_NONE
  uint8_t garbage;
  // For each instruction, or null. Where not all accesses can be remembered, these are preferred.
  const bool *suspected;
  // The previous run was of another block of the same grid. All that it wrote to global memory
  // appears when a second warp loads a flag that it changed, if this block has written none yet.
  bool meets_rival;
  bool every_lane;               // a matrix access counts as made by each lane of its warp
  const smem_observer *observer; // the goal must name what it wants; may be null
  bool *announced;               // set if there is an observer, and it accepts the run
  // Called for each request that stays inside its object and rests on no guess; may be null.
  void (*on_request)(void *context, const warp_request *request);
  void (*on_signal)(void *context, const run_signal *signal); // may be null
  void *context;
} run_controls;

static inline run_controls run_for(uint64_t steps) {
  return (run_controls){.step_limit = steps, .sought = SMEM_NONE, .followed = SMEM_NONE};
}

typedef struct {
  run_end end;
  bool out_of_steps, ended_at_race, met_rival, abridged;
  smem_id broken;          // the condition of the assertion or assumption that failed, or SMEM_NONE
  uint32_t broken_rests;   // what that failure rests on
  SMEM_LIST(fault) faults; // the first of each kind at each pair of instructions
  uint64_t steps;
  uint64_t guesses;       // how many unknown values it has made up
  uint64_t bytes_written; // distinct bytes of shared memory
  uint64_t effects;       // a digest of what it did outside shared and local memory
  bool has_wish;          // loaded data was tested for equality with `wish`, the last time in vain
  uint64_t wish;
  uint8_t *visits;      // for each block: how often the warps entered it, up to 255
  uint8_t *warp_visits; // the same for the first warp alone
} run_result;

typedef struct interpreter interpreter;

// The program may be planned anew between runs.
interpreter *run_new_interpreter(smem_arena *arena, const program *code);

// With a cluster, all its blocks run; their warps are numbered through. The block must have from 1
// to SMEM_MAX_THREADS threads. The result is valid until the next run.
const run_result *run_block(interpreter *m, const run_setup *setup, const run_controls *controls);

// Buffers are so far apart that no index leads from one to the next. Those of the parameters come
// first.
enum { BUFFER_SHIFT = 36 };
static inline uint64_t run_buffer_address(uint64_t number) {
  return (2 * number + 2) << BUFFER_SHIFT;
}

static inline bool access_writes(access_kind kind) {
  return kind != ACCESS_READ && kind != ACCESS_ATOMIC_READ && kind != ACCESS_WARP_READ &&
         kind != ACCESS_BULK_READ && kind != ACCESS_OPERAND_READ;
}

// The finaliser of SplitMix64.
static inline uint64_t mix_bits(uint64_t x) {
  x += UINT64_C(0x9e3779b97f4a7c15);
  x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
  return x ^ x >> 31;
}

#endif
