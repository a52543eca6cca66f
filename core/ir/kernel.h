// The kernel IR: one kernel instantiation, flattened, in SSA form over scalars of at most 64 bits.
// Pointers and floating-point values are their bit patterns. The plugin builds it; the core only
// reads it.
#ifndef SMEM_IR_KERNEL_H
#define SMEM_IR_KERNEL_H

#include "base/place.h"
#include "ir/opcodes.h"

#include <stddef.h>

enum { SMEM_WARP_SIZE = 32, SMEM_MAX_THREADS = 1024, SMEM_MAX_BLOCK_Z = 64 };

// The barriers of tiles of several warps are numbered after those that the hardware has: the two
// tiles of 512 threads first, then the four of 256, and so on.
enum { SMEM_NAMED_BARRIERS = 16, SMEM_LEAST_WIDE_TILE = 2 * SMEM_WARP_SIZE };
#define SMEM_FIRST_TILE_BARRIER(threads) (SMEM_NAMED_BARRIERS + SMEM_MAX_THREADS / (threads) - 2)
enum { SMEM_NUMBERED_BARRIERS = SMEM_FIRST_TILE_BARRIER(SMEM_LEAST_WIDE_TILE / 2) };

typedef enum {
  SMEM_ARRIVE_ONLY,
  SMEM_WAIT_FOR_COUNT,
  SMEM_WAIT_FOR_BLOCK, // no count was written, so threads that have left are not waited for
  SMEM_WAIT_FOR_TILE,
} smem_named_wait;

static inline unsigned smem_barrier_numbers(uint64_t named_wait) {
  if (named_wait == SMEM_WAIT_FOR_TILE) return SMEM_NUMBERED_BARRIERS;
  return SMEM_NAMED_BARRIERS;
}
enum { SMEM_WARPGROUP_SIZE = 128, SMEM_MAX_CLUSTER = 16, SMEM_SWIZZLE_PERIOD = 1024 };

typedef enum {
  SMEM_FLOAT_ADD,
  SMEM_FLOAT_SUB,
  SMEM_FLOAT_MUL,
  SMEM_FLOAT_DIV,
  SMEM_FLOAT_MIN,
  SMEM_FLOAT_MAX,
  SMEM_FLOAT_SQRT,
  SMEM_FLOAT_FLOOR,
  SMEM_FLOAT_CEIL,
  SMEM_FLOAT_LOG2,
  SMEM_FLOAT_EXP2,
  SMEM_FLOAT_LESS, // false when either is not a number, as are the next two
  SMEM_FLOAT_LESS_EQUAL,
  SMEM_FLOAT_EQUAL,
  SMEM_FLOAT_RESIZE,
  SMEM_FLOAT_FROM_SIGNED,
  SMEM_FLOAT_FROM_UNSIGNED,
  SMEM_FLOAT_TO_SIGNED,
  SMEM_FLOAT_TO_UNSIGNED,
} smem_float_op;

typedef enum {
  SMEM_ATOMIC_ADD,
  SMEM_ATOMIC_SUB,
  SMEM_ATOMIC_AND,
  SMEM_ATOMIC_OR,
  SMEM_ATOMIC_XOR,
  SMEM_ATOMIC_SMIN,
  SMEM_ATOMIC_SMAX,
  SMEM_ATOMIC_UMIN,
  SMEM_ATOMIC_UMAX,
  SMEM_ATOMIC_INC,
  SMEM_ATOMIC_DEC,
  SMEM_ATOMIC_EXCHANGE,
  SMEM_ATOMIC_COMPARE_EXCHANGE,
  SMEM_ATOMIC_FLOAT_ADD,
  SMEM_ATOMIC_OTHER,
} smem_atomic_op;

typedef enum {
  SMEM_VOTE_NONE,
  SMEM_VOTE_ALL,
  SMEM_VOTE_ANY,
  SMEM_VOTE_COUNT,
  SMEM_VOTE_BALLOT,
} smem_vote_op;

typedef enum {
  SMEM_SHUFFLE_INDEX,
  SMEM_SHUFFLE_UP,
  SMEM_SHUFFLE_DOWN,
  SMEM_SHUFFLE_XOR,
} smem_shuffle_op;

typedef enum {
  SMEM_ARRIVE_NOW,
  SMEM_ARRIVE_AND_DROP,
  SMEM_ARRIVE_AFTER_COPIES, // cp.async.mbarrier.arrive: holds the phase open until they land
  SMEM_ARRIVE_AFTER_COPIES_COUNTED, // the same with .noinc: it is one of the expected arrivals
  SMEM_ARRIVE_AFTER_TENSOR_WORK,    // tcgen05.commit
} smem_arrival;

typedef enum {
  SMEM_BYTES_EXPECTED,
  SMEM_BYTES_COMPLETED, // by the thread itself
  SMEM_BYTES_LANDED,    // by the bulk accesses that come just before, once they are complete
  // The same, where each block's bytes count in the one of its pair that the address is like.
  SMEM_BYTES_LANDED_IN_PAIRS,
} smem_transaction;

// Where an access is in flight, by what ends it.
typedef enum {
  SMEM_QUEUE_NONE,
  SMEM_QUEUE_COPIES,   // cp.async
  SMEM_QUEUE_LOADS,    // the phase that counts its bytes
  SMEM_QUEUE_MESSAGES, // likewise, but through the generic proxy: st.async
  SMEM_QUEUE_STORES,   // its thread's wait for a bulk group
  SMEM_QUEUE_MATRICES, // a wait for a group of wgmma
  SMEM_QUEUE_TENSOR,   // the phase that a later tcgen05.commit of its thread arrives in
  SMEM_QUEUE_COUNT,
} smem_queue;

static inline bool smem_has_own_proxy(smem_queue queue) {
  return queue != SMEM_QUEUE_NONE && queue != SMEM_QUEUE_COPIES && queue != SMEM_QUEUE_MESSAGES;
}

typedef enum { SMEM_FENCE_PROXY, SMEM_FENCE_SETUP } smem_fence;

enum {
  SMEM_BOX_STORED = 1 << 0,
  SMEM_BOX_NOT_TILED = 1 << 1, // so the map's box is not what is moved
};

// Which function a pure unknown is, where two instructions must be known to agree.
typedef enum {
  SMEM_FUNCTION_OWN,
  SMEM_FUNCTION_ELECTED,
  SMEM_FUNCTION_JOINED,   // the halves of a 128-bit value
  SMEM_FUNCTION_CANCELED, // whether try_cancel has succeeded; the next three are its block's index
  SMEM_FUNCTION_COUNT = SMEM_FUNCTION_CANCELED + 4,
} smem_function;

// The values are those that the device library passes to __smem_check.
typedef enum {
  SMEM_CHECK_BOUNDS, // an index inside a chunk, slice or typed object
  SMEM_CHECK_MAP,    // a map's parameters
  SMEM_CHECK_SHAPE,  // the block shape that a map needs
  SMEM_CHECK_ARENA,  // enough dynamic bytes
  SMEM_CHECK_RETYPE, // an address and a size that suit the elements that a slice is viewed as
} smem_check_kind;

enum {
  SMEM_NO_SIGNED_WRAP = 1 << 0, // on SMEM_OP_OFFSET: inbounds
  SMEM_PURE = 1 << 1,
  SMEM_POINTER = 1 << 2, // the value has a pointer type
  SMEM_SHARED_SPACE = 1 << 3,
  SMEM_VOLATILE = 1 << 4,
  SMEM_ATOMIC_ACCESS = 1 << 5, // on a load or store
  SMEM_CONTINUES = 1 << 6,     // the next part of the vector access that the previous one began
  SMEM_FLOATING = 1 << 7,      // the value has a floating-point type
  SMEM_INVALIDATES = 1 << 8,   // on a store: mbarrier.inval
  // The source leaves the value undefined for some operands, and the compiler relies on that. The
  // code agrees with the IR only once the plugin has flattened it.
  SMEM_MAY_BE_POISON = 1 << 9,
  SMEM_UNALIGNED = 1 << 10, // on a barrier without a vote: barrier.sync without .aligned
  SMEM_PROPOSED = 1 << 11,  // on a barrier that the source does not have; see check/points.h
  SMEM_RELAXED = 1 << 12,   // on an arrival or a wait: it orders no memory
  SMEM_GUESSED = 1 << 13,   // on a constant: a box or a cluster that is only a verdict's condition
  SMEM_OWN_BLOCK = 1 << 14, // on a proxy fence: it leaves out the memory of other blocks
  SMEM_OF_FLOAT = 1 << 15,  // on a store or a copy: the source stores floating-point types
};

typedef struct {
  smem_op op;
  uint8_t bits; // of the value: 1 to 64, or 0 if there is none
  uint16_t flags;
  uint32_t operand_count;
  uint8_t alignment[2];    // that each address needs, for a whole vector at its first part; or 0
  const smem_id *operands; // indices of instructions; each dominates its use
  smem_id when;            // a predicate without which a memory access does nothing, or SMEM_NONE
  uint64_t imm;
  const char *name;
  const smem_place *place; // never null on memory accesses, barriers, marks and unmodelled effects
} smem_inst;

static inline bool smem_may_do_anything(const smem_inst *inst) {
  return inst->op == SMEM_OP_UNMODELLED && !inst->imm;
}

typedef enum {
  SMEM_EXIT_JUMP,   // to successors[0]
  SMEM_EXIT_BRANCH, // to successors[0] if `condition`, else to the different successors[1]
  SMEM_EXIT_RETURN,
  SMEM_EXIT_TRAP,        // a failed assertion or a trap: the launch is aborted
  SMEM_EXIT_UNREACHABLE, // an assumption that nothing enforces
} smem_exit;

// Blocks are in a topological order of the forward edges, in which each loop is contiguous and
// starts with its header. Block 0 is the entry; all are reachable.
typedef struct {
  smem_id first, end; // its instructions, phis first; the blocks' ranges follow each other
  smem_exit exit;
  smem_id condition;
  smem_id successors[2];
  uint32_t predecessor_count;
  const smem_id *predecessors;
  smem_id dominator; // the immediate one; SMEM_NONE for the entry
  smem_id loop;      // the innermost, or SMEM_NONE
  const smem_place *place;
} smem_block;

// In LLVM's simplified and LCSSA forms: the header has two predecessors, one of them the latch,
// and a value leaves the loop only through a phi in an exit block.
typedef struct {
  smem_id header, end; // its blocks
  smem_id latch;
  smem_id parent;
  const smem_place *place;
} smem_loop;

// Enough of a type to turn a byte offset into the user's subscripts and field names.
typedef struct smem_shape {
  uint64_t bytes;                   // 0 for an array without a bound
  const struct smem_shape *element; // of an array, else null
  uint32_t field_count;
  const struct smem_field *fields;
} smem_shape;

typedef struct smem_field {
  const char *name;
  uint64_t offset;
  const smem_shape *shape;
} smem_field;

typedef struct {
  const char *name, *symbol;
  uint64_t bytes; // 0 if dynamic
  uint64_t alignment;
  bool dynamic;   // all dynamic objects are views of one buffer
  uint64_t shift; // of a dynamic one: the bytes of that buffer that its alignment makes it skip
  bool annotated;
  bool is_const; // LLVM takes it that nobody writes it
  // What its place depends on.
  bool internal;             // its symbol is not visible outside the module
  bool in_helper;            // a function other than the kernel names it
  bool in_other_kernels;     // they reach it too
  uint64_t alignment_before; // the largest of the extern arrays that precede it in the module
  const smem_shape *shape;
  const smem_place *place;
} smem_object;

typedef struct {
  const char *name;
  uint64_t bytes;
  const uint8_t *contents; // only for a constant whose contents the host cannot change
  bool in_global_space;    // and not in that of constants or of parameters
  uint32_t parameter;      // 1 + the index of the one that it is, if that is passed by value; or 0
} smem_global;

// A scalar argument, or a scalar field of an argument that is passed by value.
typedef struct {
  const char *name;
  uint32_t index, offset; // the source parameter, and the field's byte offset in it
  uint8_t bits;
  bool is_signed, is_pointer, is_floating;
  bool is_idle; // nothing that the host passes for it bears on the proof
} smem_param;

// Straight-line code without effects. Operands index `insts`.
typedef struct {
  uint32_t count;
  const smem_inst *insts;
} smem_expression;

typedef struct {
  uint32_t index, offset; // as in smem_param
  smem_id value;
} smem_argument;

// As an argument's index: the cluster's extents, a byte for each and x lowest.
#define SMEM_CLUSTER_ARGUMENT UINT32_MAX
// A tensor map that the host has encoded starts with this plus the bytes of its box.
#define SMEM_BOX_MARK (UINT64_C(0x736d656d) << 32)

// Two pointer arguments that a launch may derive from one buffer.
typedef struct {
  uint32_t index[2], offset[2]; // as in smem_param; the earlier one first
  int64_t distance;             // the second is so many bytes past the first, or SMEM_ANY_DISTANCE
} smem_shared_buffer;

#define SMEM_ANY_DISTANCE INT64_MIN

// One way in which the host reaches a launch. `code` holds constants, integer operations, selects,
// SMEM_OP_INPUT and SMEM_OP_UNKNOWN. It over-approximates only through SMEM_OP_UNKNOWN, so values
// that do not depend on one are real.
typedef struct {
  smem_expression code;
  smem_id condition;         // 1 bit: the launch is reached
  smem_id grid[3], block[3]; // 32 bits
  smem_id dynamic_bytes;     // 64 bits
  smem_id opt_in;            // 64 bits: the most dynamic bytes, as just set; else SMEM_NONE
  uint32_t argument_count;   // integer arguments only; one that is left out can be anything
  const smem_argument *arguments;
  uint32_t alias_count;
  const smem_shared_buffer *aliases;
  bool may_pick_gpu; // the host may make it only on a GPU with more shared memory
  const smem_place *place;
} smem_launch;

typedef struct {
  const char *name, *symbol;
  const smem_place *place;
  unsigned architecture;      // 90 for sm_90
  bool architecture_specific; // sm_90a, where static objects may pass 48 KiB
  uint64_t dynamic_alignment; // the largest of the whole module's extern arrays; 0 if it has none
  bool linked;                // relocatable code, whose objects the linker places
  bool external;              // other files can launch it, or have a copy that may stand for it
  bool in_header;             // it is declared in a file that others may include
  bool names_static_object;   // even if only in code that is never run
  unsigned declared_block[3]; // all 0 if none is declared
  unsigned max_threads;       // from __launch_bounds__, or 0
  const char *refusal;        // why there is no code: past a limit, recursion; else null
  // A function can end without its value. The IR goes on, as nvcc does; Clang's code may not.
  bool lacks_return;
  bool has_fences;      // of all memory, which the IR leaves out
  unsigned cluster[3];  // its blocks; all 0 if that is not declared, or not settled yet
  bool knows_start;     // dynamic memory is taken to start `start` bytes past a multiple of
  unsigned start;       // SMEM_SWIZZLE_PERIOD
  bool guesses_cluster; // that is only a verdict's condition

  uint32_t inst_count, block_count, loop_count, object_count, global_count, param_count;
  const smem_inst *insts;
  const smem_block *blocks;
  const smem_loop *loops;
  const smem_object *objects; // every shared object that the kernel reaches, in the module's order
  const smem_global *globals;
  const smem_param *params;
  const struct smem_generated *generated; // or null: each value is there, and nothing is promised

  uint32_t launch_count;
  const smem_launch *launches;
  bool launched_unseen;    // its address goes where the launches cannot be followed
  bool is_unreached;       // the file names it, but gets to no launch; `launches` are made up
  bool launched_elsewhere; // other files may launch it, or call a function that does
  bool may_be_put_off;     // it is checked again, with its callers' values, if its result asks
  uint64_t most_opted_in; // the most dynamic bytes that the host ever allows it; 0 if it never does
  bool gets_variables;    // a pointer argument may be the address of a __device__ variable
  const char *gpu_tables; // the host's names that were taken to describe the GPU, or null
} smem_kernel;

static inline unsigned smem_cluster_size(const smem_kernel *kernel) {
  return kernel->cluster[0] ? kernel->cluster[0] * kernel->cluster[1] * kernel->cluster[2] : 1;
}

// The operand that names the blocks of a multicast; or SMEM_NONE.
static inline smem_id smem_blocks_operand(const smem_inst *inst) {
  const smem_op_row *row = &smem_op_table[inst->op];
  const bool may_have = row->orders == SMEM_ORDERS_QUEUE || row->kind == SMEM_KIND_MBARRIER;
  return may_have && inst->operand_count > row->least_operands ? row->least_operands : SMEM_NONE;
}

// Whether the shape of its cluster bears on what it does.
static inline bool smem_needs_cluster(const smem_kernel *kernel) {
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (inst->op == SMEM_OP_CLUSTER_DIM || inst->op == SMEM_OP_IN_BLOCK ||
        inst->op == SMEM_OP_CLUSTER_BARRIER || smem_blocks_operand(inst) != SMEM_NONE)
      return true;
  return false;
}

// Whether a cluster or a box that the host sets bears on it.
static inline bool smem_has_settings(const smem_kernel *kernel) {
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (inst->op == SMEM_OP_BOX) return true;
  return smem_needs_cluster(kernel);
}

static inline smem_queue smem_queue_of(const smem_inst *inst) {
  if (inst->op == SMEM_OP_ASYNC_COPY) return SMEM_QUEUE_COPIES;
  return smem_op_orders(inst->op) == SMEM_ORDERS_QUEUE ? (smem_queue)inst->imm : SMEM_QUEUE_NONE;
}

// Whether threads at different such barriers meet. Before Volta each barrier is aligned.
static inline bool smem_meets_anywhere(const smem_kernel *kernel, smem_id inst) {
  return (kernel->insts[inst].flags & SMEM_UNALIGNED) && kernel->architecture >= 70;
}

#endif
