// Builds a kernel's IR one instruction at a time. It folds constants as it goes, keeps one copy of
// each value that has no operands in the entry block, and drops unused values at the end.
#ifndef SMEM_IMPORT_BUILDER_H
#define SMEM_IMPORT_BUILDER_H

#include "base/arena.h"
#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint8_t bits;
  uint16_t flags;
} smem_scalar;

typedef struct {
  smem_arena *arena;       // not guarded, since the caller's frames may have destructors
  bool exhausted;          // memory ran out, so what was built is meaningless
  const smem_place *place; // of what is built next
  smem_id when;            // the predicate of the memory accesses built next, or SMEM_NONE
  SMEM_LIST(smem_inst) insts;
  SMEM_LIST(smem_block) blocks; // instructions go into the last
  SMEM_LIST(smem_loop) loops;
  SMEM_LIST(smem_global) globals;
  smem_id outside; // the address for smem_build_outside, or SMEM_NONE until it is needed
  bool lacks_return, has_fences;
  bool for_checks; // the kernel is proved already, and only its run-time checks are wanted
  const struct smem_lone_part *lone_parts; // the latest; see wide_tiles.h
  smem_id *leaves; // a hash table of the instructions that live in the entry block
  size_t leaf_count, leaf_capacity;
} smem_builder;

// Opens the entry block. False if memory is exhausted.
bool smem_build_begin(smem_builder *b, smem_arena *arena, const smem_place *place);

// Fills the kernel's code and globals, and returns for each of its instructions the number that it
// had while being built. Null if memory ran out.
const smem_id *smem_build_finish(smem_builder *b, smem_kernel *kernel);

// Opens a block, which returns until it is given another exit.
smem_id smem_build_block(smem_builder *b, smem_id dominator, smem_id loop);
// Opens a block in `loop` that is reached from `from` alone, whose exit is left to the caller.
smem_id smem_build_follower(smem_builder *b, smem_id from, smem_id loop);
// Opens a block that runs only if `condition` holds. Returns the one that was open.
smem_id smem_build_if(smem_builder *b, smem_id condition);
// Opens the block where the two ways meet; its first predecessor is `before`.
void smem_build_end_if(smem_builder *b, smem_id before);
// Makes the open block the header of a new loop inside its present one.
smem_id smem_build_loop(smem_builder *b);
void smem_build_jump(smem_builder *b, smem_id from, smem_id to);
void smem_build_branch(smem_builder *b, smem_id from, smem_id condition, smem_id yes, smem_id no);
void smem_build_predecessors(smem_builder *b, smem_id block, uint32_t count, const smem_id *blocks);

// Adds an instruction as it is. Its operands are copied, and may be set later for a phi.
smem_id smem_build(smem_builder *b, smem_op op, smem_scalar type, uint64_t imm, uint32_t count,
                   const smem_id *operands);
void smem_build_operands(smem_builder *b, smem_id inst, uint32_t count, const smem_id *operands);
bool smem_lives_in_entry(const smem_builder *b, smem_id inst);

// A memory access, under `b->when`. Its first operand's address space is added to its flags.
smem_id smem_build_access(smem_builder *b, smem_op op, smem_scalar type, uint64_t imm,
                          uint32_t count, const smem_id *operands);
// The access moves `bytes` bytes through an address that is promised to have that alignment, so a
// compiler may use instructions as wide as both allow.
void smem_build_alignment(smem_builder *b, smem_id access, unsigned operand, uint64_t promised,
                          uint64_t bytes);
// The address of a new global.
smem_id smem_build_global(smem_builder *b, smem_global global);
// An access to memory that no pointer reaches: a surface, a texture, the heap, the host's buffers.
void smem_build_outside(smem_builder *b, bool writes);
// `name` must outlive the kernel.
smem_id smem_build_unknown(smem_builder *b, const char *name, smem_scalar type, uint32_t count,
                           const smem_id *operands);
smem_id smem_build_function(smem_builder *b, smem_function which, const char *name, unsigned bits,
                            uint32_t count, const smem_id *operands);
smem_id smem_build_unmodelled(smem_builder *b, const char *name, uint32_t count,
                              const smem_id *operands);
// `prefix`, `length` bytes of `text` and `suffix`, in memory that lives as long as the kernel.
const char *smem_build_name(smem_builder *b, const char *prefix, const char *text, size_t length,
                            const char *suffix);

// The rest fold what they can (values.c).
smem_id smem_build_constant(smem_builder *b, unsigned bits, uint64_t value);
bool smem_built_constant(const smem_builder *b, smem_id inst, uint64_t *value);
smem_id smem_build_binary(smem_builder *b, smem_op op, smem_id x, smem_id y, uint16_t flags);
smem_id smem_build_with(smem_builder *b, smem_op op, smem_id x, uint64_t constant);
smem_id smem_build_unary(smem_builder *b, smem_op op, smem_id x);
smem_id smem_build_not(smem_builder *b, smem_id x);
// Whether `x` is not zero.
smem_id smem_build_truth(smem_builder *b, smem_id x);
smem_id smem_build_resize(smem_builder *b, smem_id x, unsigned bits, bool is_signed);
smem_id smem_build_select(smem_builder *b, smem_id condition, smem_id yes, smem_id no);
// `x` if `x less y`, else `y`; the other way round for the greater.
smem_id smem_build_extreme(smem_builder *b, smem_op less, bool greater, smem_id x, smem_id y);
// `bits` bits from `offset` of the number that `parts` make up, lowest first.
smem_id smem_build_slice(smem_builder *b, uint32_t count, const smem_id *parts, unsigned offset,
                         unsigned bits);
smem_id smem_build_offset(smem_builder *b, smem_id pointer, smem_id bytes, uint16_t flags);
// Takes the bits of `x` as an address in the shared or the generic space.
smem_id smem_build_pointer(smem_builder *b, smem_id x, bool shared);
// Converts an address to the shared or the generic space, unless it is there.
smem_id smem_build_space(smem_builder *b, smem_id pointer, bool shared);
// The address of the same local, constant or parameter byte, in or out of its own window.
smem_id smem_build_rebased(smem_builder *b, smem_id pointer);
// `y` is SMEM_NONE for one operand. SMEM_NONE unless the floating values have 32 or 64 bits.
smem_id smem_build_float(smem_builder *b, smem_float_op op, unsigned bits, smem_id x, smem_id y);

static inline smem_id smem_open_block(const smem_builder *b) {
  return (smem_id)b->blocks.count - 1;
}

static inline unsigned smem_built_bits(const smem_builder *b, smem_id inst) {
  return b->insts.items[inst].bits;
}

// Whether a value is an address in the shared space. On an access the flag speaks of its operand.
static inline bool smem_built_shared(const smem_builder *b, smem_id inst) {
  const smem_inst *built = &b->insts.items[inst];
  return built->flags & SMEM_SHARED_SPACE && !smem_op_has_effect(built->op);
}

static inline smem_scalar smem_integer(unsigned bits) {
  smem_scalar type = {(uint8_t)bits, 0};
  return type;
}

#ifdef __cplusplus
}
#endif

#endif
