// The inputs that a search is free to choose, and how a choice of them becomes a run.
#ifndef SMEM_WITNESS_INPUTS_H
#define SMEM_WITNESS_INPUTS_H

#include "run/run.h"
#include "witness/host_tests.h"
#include "witness/witness.h"

enum { MAX_VARIABLES = 64, MAX_CONSTANTS = 48, LAST_BLOCK = INT32_MAX };
enum { DEFAULT_VALUE = 3 }; // of what is no variable

typedef uint64_t variable_set;
#define VARIABLE_BIT(index) ((variable_set)1 << (index))

// A value in the host code, or an argument that the launch leaves open.
typedef struct {
  const char *name;
  smem_id node, param; // one is SMEM_NONE
  unsigned bits;
  bool floating, pointer;
} input_variable;

typedef struct {
  unsigned count;
  int64_t values[MAX_CONSTANTS];
} constant_pool;

// The values of a variable that is a pointer. Any other is like the second.
enum { POINTER_NULL, POINTER_ALIGNED, POINTER_MISALIGNED, POINTER_SENTINEL };

// Another block of the grid, which runs between the loads that two warps make of a flag.
typedef struct {
  bool exists;
  unsigned axis;       // along which it lies
  uint64_t flag_value; // that the flags hold before
} rival_block;

typedef struct {
  int64_t values[MAX_VARIABLES];
  unsigned block[3], grid[3]; // used where there is no launch
  uint32_t block_index[3];    // beyond the grid means its last block
  data_pattern pattern;
  uint64_t data_value;
  const smem_hints *lead;
  warp_order order;
  uint32_t idle_warps;
  bool abridges;
  rival_block rival;
} choice;

// Filled in once. Only the functions below write to it after that, and only to its scratch arrays.
typedef struct {
  smem_arena *arena;
  const smem_search *search;
  const smem_kernel *kernel;
  const smem_launch *launch;

  unsigned count;
  input_variable variables[MAX_VARIABLES];
  variable_set opaque;       // results of host code that is not modelled
  variable_set doubtful;     // those, what such code may have constrained, and what no launch gives
  variable_set entangled;    // of the doubtful, those in a hidden relation to another value
  variable_set sizes;        // those that the kernel does more with than test for equality
  variable_set shaping;      // those that are an extent of the block and nothing else of it
  unsigned fixed_block[3];   // 0 where it is open
  bool shape_is_guessed;     // nothing in sight says which shapes are meant
  bool knows_bytes;          // the launch gives the dynamic bytes
  bool keeps_to_enumerators; // a variable that has some picks one of them
  bool reads_data, reads_block_index;
  bool counts_arrivals;    // it has named barriers or mbarriers
  constant_pool constants; // what the kernel and the launch compare with and divide by

  host_tests tests;
  smem_id *argument_of; // for each parameter: its node in the launch, or SMEM_NONE
  smem_id *variable_of; // for each parameter, or SMEM_NONE
  bool *param_matters;  // for each parameter, as are the next two
  bool *alignment_matters;
  uint64_t *sentinels;   // a constant other than null that a pointer is compared with, or 0
  const bool *flags[3];  // as in grid_flags.h, for each axis that can have a rival
  variable_set *support; // for each node of the launch, as are the next three
  uint32_t *node_rests;
  uint64_t *node_values;
  bool *node_defined;
  int64_t *evaluated_for; // the variables' values in those two; null before the first
  scalar *params;
  uint32_t *seen, visit; // for walks over the kernel or the launch
  smem_id *stack;
} input_space;

// Why a choice gives no run.
typedef struct {
  uint32_t progress; // grows as a choice comes nearer to being possible
  smem_id node;      // of the launch, or SMEM_NONE
  uint64_t wanted;   // a value of that node that would do
  smem_id inst;      // of the kernel, or SMEM_NONE
  bool shape;        // the block has too many threads
  bool rests_on_data;
} obstacle;

void witness_find_inputs(input_space *space, smem_arena *arena, const smem_search *search,
                         const program *code);

bool witness_checks_annotated(const smem_search *search);

// False if the launch does not allow the choice. The parameters are valid until the next call.
bool witness_set_up_run(input_space *space, const choice *chosen, run_setup *setup, obstacle *why);

// For a choice that has given a run before. The parameters last.
run_setup witness_setup_of(input_space *space, const choice *chosen);
void witness_rival_index(const run_setup *setup, const choice *chosen, scalar index[3]);

bool witness_set_shape(input_space *space, choice *chosen, const unsigned block[3]);

// The variables that the obstacle depends on, and the constants that they are held against.
variable_set witness_blame(input_space *space, const obstacle *why, constant_pool *constants);

void witness_add_constant(constant_pool *pool, int64_t value);
void witness_add_constants_of(constant_pool *pool, const smem_inst *insts, smem_id id);

// A guessed shape is not changed along with the other inputs.
static inline bool is_guessed_extent(const input_space *space, unsigned variable) {
  return space->shape_is_guessed && (space->shaping & VARIABLE_BIT(variable));
}

static inline bool is_host_value(const smem_inst *node) {
  return node->op == SMEM_OP_INPUT || node->op == SMEM_OP_UNKNOWN;
}

static inline unsigned thread_count_of(const run_setup *setup) {
  return (unsigned)(setup->block[0].bits * setup->block[1].bits * setup->block[2].bits);
}

#endif
