// One PTX instruction with the values of its operands, whether it came from inline assembly or
// from an intrinsic, and the table that says what it does.
#ifndef SMEM_IMPORT_PTX_STEP_H
#define SMEM_IMPORT_PTX_STEP_H

#include "import/builder.h"

enum { SMEM_PTX_MAX_VALUES = 160 };

typedef struct {
  smem_builder *b;
  const char *opcode; // "ld.shared.v4.f32"; it lives as long as the kernel
  // Sources and destinations in the order written, with vectors spread out. A literal has 64 bits.
  smem_id in[SMEM_PTX_MAX_VALUES], out[SMEM_PTX_MAX_VALUES];
  uint32_t in_count, out_count;
  bool is_intrinsic;    // its operands are typed and never in braces, and its name has LLVM's words
  bool has_group;       // a source was written in braces or brackets
  uint64_t in_brackets; // bit N: source N was written as an address
  bool ends_in_vector;  // the last source was written in braces
  bool out_signed;      // a register that is wider than its value gets the sign
} smem_ptx_step;

typedef enum {
  SMEM_PTX_PURE,       // a function of its sources
  SMEM_PTX_VARYING,    // its results may be anything, but it leaves shared memory alone
  SMEM_PTX_ACCESS,     // touches memory, under the builder's predicate
  SMEM_PTX_SYNC,       // synchronises
  SMEM_PTX_UNMODELLED, // recognised, so that it can be named
} smem_ptx_effect;

// Builds the instruction and sets the results that it knows. Returns false, having built no effect,
// for a form that it does not model.
typedef bool smem_ptx_model(smem_ptx_step *step, int variant);

typedef struct {
  const char *prefix; // of the opcode, in whole components
  smem_ptx_effect effect;
  bool no_destination;   // although its first operand is not an address
  smem_ptx_model *model; // or null
  int variant;
  // Space-separated, besides types. With one of `inexact` the model is not asked, and with any that
  // is in neither list the instruction is not modelled. A final '*' stands for any ending.
  const char *modifiers, *inexact;
  const char *name; // for SMEM_PTX_UNMODELLED
} smem_ptx_row;

// Null for an instruction that is not in the table.
const smem_ptx_row *smem_ptx_find(const char *opcode);
// A noun phrase for a step that is not modelled. `row` may be null.
const char *smem_ptx_unmodelled_name(const smem_ptx_step *step, const smem_ptx_row *row);

// A step without operands yet.
void smem_ptx_begin(smem_ptx_step *step, smem_builder *b, const char *opcode);
// Builds the step, whose `out` is all set afterwards: to unknowns of `types` where not modelled.
void smem_ptx_run(smem_ptx_step *step, const smem_ptx_row *row, const smem_scalar *types);

// The value of "tid.x" and the like; SMEM_NONE if there is no such special register.
smem_id smem_ptx_special(smem_builder *b, const char *name, unsigned bits);

typedef struct {
  unsigned bits; // 0 if there is no such type
  char kind;     // 'b', 'u', 's', 'f', 'p' (a predicate), or 'x' (packed, or another format)
} smem_ptx_type;

smem_ptx_type smem_ptx_parse_type(const char *text, size_t length);
// The opcode's type number `index`.
smem_ptx_type smem_ptx_type_of(const smem_ptx_step *step, unsigned index);
// Whether the opcode has just that many types. An intrinsic's name may repeat them.
bool smem_ptx_has_types(const smem_ptx_step *step, unsigned count);
bool smem_ptx_has(const smem_ptx_step *step, const char *component);
// The index of the first of the space-separated `components` that the opcode has, or -1.
int smem_ptx_choice(const smem_ptx_step *step, const char *components);
// Source number `index`, cut or zero-extended to `bits`. For one bit: whether it is not zero.
smem_id smem_ptx_source(const smem_ptx_step *step, uint32_t index, unsigned bits);

// The same as an address, in the space that the instruction names.
smem_id smem_ptx_address(const smem_ptx_step *step, uint32_t index);
// The block's rank in its cluster, and the cluster's size.
smem_id smem_ptx_cluster_rank(smem_builder *b);
smem_id smem_ptx_cluster_size(smem_builder *b);
// The upper half of a product.
smem_id smem_ptx_multiply_high(smem_builder *b, smem_id x, smem_id y, bool is_signed);

// ptx_arithmetic.c
smem_ptx_model smem_ptx_binary, smem_ptx_unary, smem_ptx_multiply, smem_ptx_multiply24,
    smem_ptx_extreme, smem_ptx_negate, smem_ptx_distance, smem_ptx_not, smem_ptx_shift,
    smem_ptx_funnel, smem_ptx_find_bit, smem_ptx_extract, smem_ptx_insert, smem_ptx_mask,
    smem_ptx_permute, smem_ptx_lookup, smem_ptx_compare, smem_ptx_select, smem_ptx_move,
    smem_ptx_convert;
// ptx_memory.c
smem_ptx_model smem_ptx_convert_address, smem_ptx_in_space, smem_ptx_load, smem_ptx_store,
    smem_ptx_atomic, smem_ptx_matrix_rows, smem_ptx_fragment, smem_ptx_copy, smem_ptx_copy_group,
    smem_ptx_barrier_object, smem_ptx_arrive, smem_ptx_test, smem_ptx_image, smem_ptx_multimem;
// ptx_bulk.c
smem_ptx_model smem_ptx_bulk_copy, smem_ptx_queue_group, smem_ptx_message, smem_ptx_bulk_zeros,
    smem_ptx_tensor_map, smem_ptx_try_cancel, smem_ptx_query_cancel, smem_ptx_transaction,
    smem_ptx_fence, smem_ptx_map_address, smem_ptx_cluster_barrier;
// ptx_tensor_cores.c
smem_ptx_model smem_ptx_warpgroup_product, smem_ptx_tensor_product, smem_ptx_tensor_copy,
    smem_ptx_tensor_commit, smem_ptx_tensor_allocate, smem_ptx_aligned;
// ptx_warp.c
smem_ptx_model smem_ptx_barrier, smem_ptx_warp_barrier, smem_ptx_shuffle, smem_ptx_vote,
    smem_ptx_match, smem_ptx_reduce, smem_ptx_elect, smem_ptx_active_mask;

#endif
