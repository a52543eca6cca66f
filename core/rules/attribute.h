// Where each attribute may stand, and with which arguments.
#ifndef SMEM_RULES_ATTRIBUTE_H
#define SMEM_RULES_ATTRIBUTE_H

#include "base/finding.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SMEM_DEFAULT_ALIGNMENT = 16, SMEM_MAX_ATTRIBUTE_ARGUMENTS = 3 };

typedef enum {
  SMEM_ATTRIBUTE_SHARED,
  SMEM_ATTRIBUTE_VIEW,
  SMEM_ATTRIBUTE_CHUNK,
  SMEM_ATTRIBUTE_BLOCK,
  SMEM_ATTRIBUTE_COUNT,
} smem_attribute;

typedef enum {
  SMEM_ON_VARIABLE,
  SMEM_ON_PARAMETER,
  SMEM_ON_FIELD,
  SMEM_ON_FUNCTION,
  SMEM_ON_METHOD, // one that has `this`
  SMEM_ON_OTHER,
} smem_subject;

// Of the declaration, or of a function's result.
typedef enum {
  SMEM_TYPE_UNSETTLED, // it depends on a template argument, or is yet to be deduced
  SMEM_TYPE_POINTER,
  SMEM_TYPE_UNSIZED_POINTER, // to void, a function or an incomplete type
  SMEM_TYPE_REFERENCE,
  SMEM_TYPE_POINTER_ARRAY,
  SMEM_TYPE_LIBRARY_CHUNK,
  SMEM_TYPE_OTHER,
} smem_type_kind;

typedef enum {
  SMEM_VALUE_UNSETTLED,
  SMEM_VALUE_CONSTANT,
  SMEM_VALUE_RUN_TIME,
  SMEM_VALUE_WITH_EFFECTS,
  SMEM_VALUE_NOT_INTEGER,
} smem_value_kind;

typedef struct {
  smem_value_kind kind;
  int64_t value; // saturated
} smem_attribute_argument;

typedef struct {
  smem_attribute attribute;
  smem_subject subject;
  smem_type_kind type;
  unsigned argument_count; // as written; only the first ones are described
  smem_attribute_argument arguments[SMEM_MAX_ATTRIBUTE_ARGUMENTS];

  bool has_initialiser;
  bool is_generic;           // its type came from a template argument or from `auto`
  bool is_local;             // it has automatic storage
  bool follows_definition;   // a parameter's, whose function was defined without it
  bool in_host_function;     // for a variable
  bool is_sized_extern;      // `extern`, not `T x[]`, and without relocatable device code
  const char *other_storage; // "thread_local", "__constant__" and the like; or null
  bool is_not_kernel;        // false until all of the function's attributes have been seen
  int64_t launch_bound;      // from __launch_bounds__, or 0
} smem_attribute_use;

typedef struct {
  bool wrong;
  int argument; // the one at fault, or -1
  const char *text;
} smem_attribute_ruling;

// "shared_chunk" for SMEM_ATTRIBUTE_CHUNK.
const char *smem_attribute_name(smem_attribute attribute);

// Whatever is unsettled passes; ask again once it is known.
smem_attribute_ruling smem_rule_on_attribute(smem_arena *arena, const smem_attribute_use *use);

// For a chunk that is bound in a lambda which lacks a variable that its count or stride names.
smem_attribute_ruling smem_rule_on_uncaptured_size(void);

// For a chunk's size that calls a function which may have side effects.
smem_attribute_ruling smem_rule_on_size_with_effects(void);

// For SMEM_SHARED or SMEM_SHARED_ALIGNED. `stated` is the largest alignment that the declaration
// asks for in other ways, or 0.
smem_attribute_ruling smem_rule_on_shared_macro(smem_arena *arena, const smem_attribute_use *use,
                                                uint64_t stated, uint64_t type_alignment);

// Whether a launch can have this shape. No size is above SMEM_MAX_THREADS + 1.
bool smem_is_possible_block(const unsigned block[3]);

// In bytes, for a use of `shared` that passed.
uint64_t smem_shared_alignment(const smem_attribute_use *use, uint64_t type_alignment);

// Two declarations of one kernel or parameter must give an attribute the same arguments.
smem_attribute_ruling smem_rule_on_repeat(smem_arena *arena, const smem_attribute_use *first,
                                          const smem_attribute_use *second);

#ifdef __cplusplus
}
#endif

#endif
