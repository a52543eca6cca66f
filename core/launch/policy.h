// Which host functions are followed, from where, and what those that are not may do.
#ifndef SMEM_LAUNCH_POLICY_H
#define SMEM_LAUNCH_POLICY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SMEM_HOST_MAX_SLOTS = 160,       // integers and pointers followed in one object
  SMEM_HOST_MAX_ELEMENTS = 64,     // in one array
  SMEM_HOST_MAX_HELPER_SIZE = 400, // syntax nodes in a function that leads to no launch
  SMEM_HOST_MAX_HELPER_DEPTH = 6,
  SMEM_HOST_MAX_CALL_DEPTH = 32,
  SMEM_HOST_MAX_NESTING = 500, // of statements and expressions, over all calls
  SMEM_HOST_MAX_TURNS = 40,    // of an unrolled loop
  SMEM_HOST_PLAIN_LOOP_WORK = 4000,
  SMEM_HOST_LAUNCHING_LOOP_WORK = 60000,
  SMEM_HOST_ENTRY_WORK = 400000,
  SMEM_HOST_FILE_WORK = 2000000, // and SMEM_HOST_WORK_PER_NODE for each syntax node
  SMEM_HOST_WORK_PER_NODE = 100,
};

typedef enum {
  SMEM_ENTRY_NONE,    // its callers give the parameters
  SMEM_ENTRY_FREE,    // the parameters are inputs
  SMEM_ENTRY_UNKNOWN, // there may be callers that cannot be seen
} smem_entry;

typedef struct {
  bool named;     // another function in the file calls it or takes its address
  bool linkable;  // other files can call it without a definition of their own
  bool in_header; // first declared in another file than its definition
  bool is_virtual, in_library, implicitly_called;
  bool file_has_main;
} smem_function_facts;

smem_entry smem_entry_for(smem_function_facts function);

typedef enum {
  SMEM_CALLEE_OTHER,
  SMEM_CALLEE_QUERY,     // looks at a kernel without launching it
  SMEM_CALLEE_KEEPS,     // may use its pointers after it returns
  SMEM_CALLEE_LAUNCH,    // (kernel, grid, block, void **arguments, bytes, stream)
  SMEM_CALLEE_LAUNCH_EX, // (configuration *, kernel, void **arguments)
} smem_callee;

// For a function of the C library or the CUDA runtime.
smem_callee smem_callee_named(const char *name);

#ifdef __cplusplus
}
#endif

#endif
