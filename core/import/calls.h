// What calls without a body do: the marks, LLVM's and NVVM's intrinsics, libdevice, the runtime's
// functions, and inline assembly.
#ifndef SMEM_IMPORT_CALLS_H
#define SMEM_IMPORT_CALLS_H

#include "import/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// Vectors and aggregates are spread out into their scalars.
typedef struct {
  const char *text; // the callee's symbol, or the assembly as LLVM spells it
  // For assembly, the value of each of $0, $1, ...: SMEM_NONE for its outputs, then its inputs.
  uint32_t argument_count;
  const smem_id *arguments;
  const char *const *constraints; // for assembly, the letters of each of those: "r", "rn", "0"
  const char *first_string;       // what the first argument points to, if that is constant text
  // For assembly, or null: for each of those, the outputs that the compiler may give its register.
  // Output N is bit N % 64.
  const uint64_t *overlaps;
  uint32_t result_count;
  const smem_scalar *result_types;
  smem_id *results;
  uint64_t alignments[2]; // that are promised of the first arguments, or 0
  bool has_pointers;      // among the types of its arguments
  bool is_pure;           // an intrinsic that LLVM declares to be a function of its arguments
  bool is_removable;      // assembly that the compiler drops where its results are not needed
  bool assigns_floats;    // a copy to an object that has only floating-point members
} smem_call;

// A function that stands where another one ends without returning its value.
#define SMEM_MISSING_RETURN "smem.missing_return"
// Its call marks a place where a statement could be added.
#define SMEM_POINT "smem.point"

// Whether the function's meaning is known, so that a body is neither needed nor wanted.
bool smem_is_known_function(const char *symbol);

// The same for one that a header defines: part of cooperative groups' tiles of several warps.
bool smem_is_of_wide_tiles(const char *symbol);

// Whether this intrinsic, or this assembly, may be a barrier or have a mask; by its text alone.
bool smem_text_may_wait(const char *text);

// How a call of this function, or this assembly, ends its block; SMEM_EXIT_JUMP if it does not.
smem_exit smem_function_exit(const char *symbol);
smem_exit smem_assembly_exit(const char *text);

// Both set all results. The function must be known. Either may open further blocks.
void smem_build_call(smem_builder *b, const smem_call *call);
void smem_build_assembly(smem_builder *b, const smem_call *call);

// Builds SMEM_OP_UNMODELLED, and unknown results.
void smem_build_unmodelled_call(smem_builder *b, const smem_call *call, const char *name);

#ifdef __cplusplus
}
#endif

#endif
