// Which host functions are followed, from where, and what those that are not may do.
#ifndef SMEM_LAUNCH_POLICY_H
#define SMEM_LAUNCH_POLICY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SMEM_HOST_MAX_ARGUMENTS = 256,   // scalars of one launch
  SMEM_HOST_MAX_ELEMENTS = 64,     // of an array that is an argument, or has a variable index
  SMEM_HOST_MAX_ENUMERATORS = 256, // past them, a value is taken for a plain integer
  SMEM_HOST_MAX_POINTEE = 128,     // bytes that are passed on to a callee in another file
  SMEM_HOST_MAX_HELPER_SIZE = 400, // syntax nodes, or instructions, where no launch follows
  SMEM_HOST_MAX_PARSER_SIZE = 60,
  SMEM_HOST_MAX_HELPER_DEPTH = 6,
  SMEM_HOST_MAX_LAYOUT_DEPTH = 32, // the same, below what prepares a tensor map
  SMEM_HOST_MAX_CALL_DEPTH = 64,
  SMEM_HOST_MAX_INSTRUCTIONS = 40000, // of a function with its callees
  SMEM_HOST_MAX_INLINED = 600000,     // instructions, in a file
  SMEM_HOST_MAX_NESTING = 1000,       // of the slice's own calls
  SMEM_HOST_MAX_TURNS = 40,           // of a loop whose turns are told apart
  SMEM_HOST_MAX_REPEATS = 128,        // of one launch, over the turns of the loops around it
  // In steps of the slice.
  SMEM_HOST_LOOP_WORK = 6000,
  SMEM_HOST_ENTRY_WORK = 1000000,
  SMEM_HOST_FILE_WORK = 8000000,
};

typedef enum {
  SMEM_ENTRY_NONE,      // its callers give the parameters
  SMEM_ENTRY_FREE,      // the parameters are inputs
  SMEM_ENTRY_UNKNOWN,   // there may be callers that cannot be seen
  SMEM_ENTRY_ANY_FLAGS, // and a flag that is a constant may have its other value, a loop more turns
} smem_entry;

typedef struct {
  bool named;     // another function in the file calls it or takes its address
  bool linkable;  // other files can call it without a definition of their own
  bool in_header; // first declared in another file than its definition
  bool in_library;
  bool implicitly_called; // also without its name: it is virtual, or a destructor
  bool file_has_main;
  bool callers_known; // the calls in the program's other files have been read
} smem_function_facts;

smem_entry smem_entry_for(smem_function_facts function);

typedef enum {
  SMEM_CALLEE_OTHER,
  SMEM_CALLEE_BORROWS,   // keeps no pointer after it returns, unless it returns one
  SMEM_CALLEE_CONFIGURE, // <<<grid, block, bytes>>>
  SMEM_CALLEE_LAUNCH,    // (kernel, grid, block, void **arguments, bytes, stream)
  SMEM_CALLEE_LAUNCH_EX, // (configuration *, kernel, void **arguments)
  SMEM_CALLEE_NODE,      // (..., cudaKernelNodeParams *)
  SMEM_CALLEE_RELAUNCH,  // hands out the kernel of a graph's node, to be launched in another way
  SMEM_CALLEE_ENCODES,   // cuTensorMapEncodeTiled
  SMEM_CALLEE_SYMBOL,    // hands out the address of a __device__ variable
  // The rest change nothing of the program's but what their arguments point to.
  SMEM_CALLEE_QUIET,
  SMEM_CALLEE_PRINTS,    // not even that
  SMEM_CALLEE_PARSES,    // an integer from the text that is its one argument; likewise
  SMEM_CALLEE_QUERY,     // looks at a kernel without launching it
  SMEM_CALLEE_ATTRIBUTE, // (int *, cudaDeviceAttr, device)
  SMEM_CALLEE_SETS,      // (kernel, cudaFuncAttribute, value)
} smem_callee;

// For a function of the C library or the CUDA runtime.
smem_callee smem_callee_named(const char *name);
bool smem_callee_is_quiet(smem_callee callee);
bool smem_callee_launches(smem_callee callee);

#ifdef __cplusplus
}
#endif

#endif
