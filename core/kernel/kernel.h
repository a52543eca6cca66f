// The kernel IR: one kernel instantiation, flattened, in SSA form over scalars of at most 64 bits.
// Pointers and floating-point values are their bit patterns. The plugin builds it; the core only
// reads it.
#ifndef SMEM_KERNEL_KERNEL_H
#define SMEM_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t smem_id;
#define SMEM_NONE UINT32_MAX

enum { SMEM_WARP_SIZE = 32, SMEM_MAX_THREADS = 1024, SMEM_MAX_BLOCK_Z = 64 };

typedef struct smem_place {
  const char *file;
  unsigned line, column;
  const char *function;            // as the user wrote it
  bool in_library;                 // a system header, or a library's namespace
  const struct smem_place *caller; // the call through which the kernel got here, or null
} smem_place;

// Operands are listed in brackets. Integer operations mean what they do in LLVM.
typedef enum {
  SMEM_OP_CONST,      // imm, zero-extended
  SMEM_OP_PARAM,      // imm indexes smem_kernel.params
  SMEM_OP_THREAD_IDX, // imm is the axis, here and in the next three
  SMEM_OP_BLOCK_DIM,
  SMEM_OP_BLOCK_IDX,
  SMEM_OP_GRID_DIM,
  SMEM_OP_LANE,
  SMEM_OP_DYNAMIC_BYTES,
  SMEM_OP_OBJECT, // the address of objects[imm] in the shared address space
  SMEM_OP_LOCAL,  // the address of imm bytes of the thread's own memory; in the entry block
  SMEM_OP_GLOBAL, // the address of globals[imm]
  SMEM_OP_INPUT,  // in host code: a value that the program's user is free to choose; `name`
  // [any]: not modelled; `name` says what it is. With SMEM_PURE it is a function of its operands
  // and name alone. Without, it may differ each time and for each thread (undef, a clock).
  SMEM_OP_UNKNOWN,

  SMEM_OP_ADD, // [a, b], down to SMEM_OP_SLE
  SMEM_OP_SUB,
  SMEM_OP_MUL,
  SMEM_OP_UDIV,
  SMEM_OP_SDIV,
  SMEM_OP_UREM,
  SMEM_OP_SREM,
  SMEM_OP_SHL,
  SMEM_OP_LSHR,
  SMEM_OP_ASHR,
  SMEM_OP_AND,
  SMEM_OP_OR,
  SMEM_OP_XOR,
  SMEM_OP_EQ,
  SMEM_OP_NE,
  SMEM_OP_ULT,
  SMEM_OP_ULE,
  SMEM_OP_SLT,
  SMEM_OP_SLE,
  SMEM_OP_ZEXT, // [a], down to SMEM_OP_CTTZ
  SMEM_OP_SEXT,
  SMEM_OP_TRUNC,
  SMEM_OP_BIT_REVERSE,
  SMEM_OP_POPCOUNT,
  SMEM_OP_CTLZ, // of zero: the width, as for CTTZ
  SMEM_OP_CTTZ,
  SMEM_OP_SELECT,     // [condition, a, b]
  SMEM_OP_OFFSET,     // [pointer, signed 64-bit bytes]
  SMEM_OP_TO_POINTER, // [64-bit integer]; a pointer is an integer without any instruction
  SMEM_OP_TO_GENERIC, // [shared address]
  SMEM_OP_TO_SHARED,  // [generic address]
  SMEM_OP_IS_SHARED,  // [generic address]
  SMEM_OP_FLOAT,      // [any]: imm is a smem_float_op on 32- or 64-bit values
  SMEM_OP_PHI,        // [one value for each predecessor, in their order]

  // Addresses are 64 bits wide; with SMEM_SHARED_SPACE they are in the shared address space.
  SMEM_OP_LOAD,         // [address]: imm bytes, at most 8
  SMEM_OP_STORE,        // [address, value]: imm bytes, at most 8
  SMEM_OP_ATOMIC,       // [address, value, (expected)]: imm is a smem_atomic_op; the old value
  SMEM_OP_COPY,         // [to, from, bytes]; both generic
  SMEM_OP_FILL,         // [to, byte, bytes]; generic
  SMEM_OP_READ_ROWS,    // [address, pitch, rows]: rows of imm bytes that any lane of the warp reads
  SMEM_OP_WRITE_ROWS,   // the same, each byte written by one lane; ldmatrix and stmatrix have 1 row
  SMEM_OP_ASYNC_COPY,   // [shared address, global address]: imm bytes, in flight until waited for
  SMEM_OP_ASYNC_COMMIT, // closes the thread's group of copies
  SMEM_OP_ASYNC_WAIT,   // completes all but the imm newest groups

  SMEM_OP_BARRIER,      // [(predicate)]: all threads of the block; imm is a smem_vote_op
  SMEM_OP_WARP_BARRIER, // [mask]
  SMEM_OP_SHUFFLE,      // [mask, value, b, c] as in PTX; imm is a smem_shuffle_op
  SMEM_OP_VOTE,         // [mask, predicate]: imm is a smem_vote_op
  SMEM_OP_ACTIVE_MASK,

  // [barrier number, thread count]: imm is 0 if the thread only arrives, and 1 if it waits. It is 2
  // if it waits and no count was written, so that threads which have left are not waited for.
  SMEM_OP_NAMED_BARRIER,
  SMEM_OP_MBARRIER_INIT,   // [address, count]
  SMEM_OP_MBARRIER_ARRIVE, // [address, count]: a token; imm is a smem_arrival
  // [address, token or parity]: whether that phase is complete; imm is 1 for a parity.
  SMEM_OP_MBARRIER_TEST,

  SMEM_OP_ASSUME,  // [condition]: __builtin_assume, or SMEM_REQUIRES when imm is 1
  SMEM_OP_CHECK,   // [condition]: the library needs it to hold; imm is a smem_check_kind
  SMEM_OP_UNIFORM, // [value]: the same in each tile of imm lanes, or in the block if imm is 0
  SMEM_OP_CLAIM,   // [pointer, count, stride in elements]: the pointer; elements have imm bytes
  SMEM_OP_OWNED,   // [pointer]: the pointer, which came from a thread's library chunk
  SMEM_OP_RELEASE, // [pointer, bytes]; the bytes count only in dynamic memory

  // [any]: a call, assembly or instruction that may touch shared memory or synchronise in a way
  // that is not modelled. `name` says what it is, as a noun phrase.
  SMEM_OP_UNMODELLED,
} smem_op;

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
} smem_arrival;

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
};

typedef struct {
  smem_op op;
  uint8_t bits; // of the value: 1 to 64, or 0 if there is none
  uint16_t flags;
  uint32_t operand_count;
  const smem_id *operands; // indices of instructions; each dominates its use
  smem_id when;            // a predicate without which a memory access does nothing, or SMEM_NONE
  uint64_t imm;
  const char *name;
  const smem_place *place; // never null on memory accesses, barriers, marks and unmodelled effects
} smem_inst;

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
  bool dynamic; // all dynamic objects start at one address
  bool annotated;
  const smem_shape *shape;
  const smem_place *place;
} smem_object;

typedef struct {
  const char *name;
  uint64_t bytes;
  const uint8_t *contents; // only for a constant whose contents the host cannot change
} smem_global;

// A scalar argument, or a scalar field of an argument that is passed by value.
typedef struct {
  const char *name;
  uint32_t index, offset; // the source parameter, and the field's byte offset in it
  uint8_t bits;
  bool is_signed, is_pointer, is_floating;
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

// One way in which the host reaches a launch. `code` holds constants, integer operations, selects,
// SMEM_OP_INPUT and SMEM_OP_UNKNOWN. It over-approximates only through SMEM_OP_UNKNOWN, so values
// that do not depend on one are real.
typedef struct {
  smem_expression code;
  smem_id condition;         // 1 bit: the launch is reached
  smem_id grid[3], block[3]; // 32 bits
  smem_id dynamic_bytes;     // 64 bits
  uint32_t argument_count;   // integer arguments only; one that is left out can be anything
  const smem_argument *arguments;
  const smem_place *place;
} smem_launch;

typedef struct {
  const char *name, *symbol;
  const smem_place *place;
  unsigned architecture;      // 90 for sm_90
  bool architecture_specific; // sm_90a, where static objects may pass 48 KiB
  uint64_t dynamic_alignment; // the largest of the whole module's extern arrays; 0 if it has none
  unsigned declared_block[3]; // all 0 if none is declared
  unsigned max_threads;       // from __launch_bounds__, or 0
  const char *refusal;        // why there is no code: past a limit, recursion; else null

  uint32_t inst_count, block_count, loop_count, object_count, global_count, param_count;
  const smem_inst *insts;
  const smem_block *blocks;
  const smem_loop *loops;
  const smem_object *objects; // every shared object that the kernel reaches
  const smem_global *globals;
  const smem_param *params;

  uint32_t launch_count;
  const smem_launch *launches;
  bool launched_unseen; // its address goes where the launches cannot be followed
} smem_kernel;

#endif
