// Where the value of an expression comes from, as far as the type rules care: a shared object, a
// view, a chunk or a plain pointer. The plugin describes each expression, operands first, and these
// functions say what it leads to. One that has no rule leads wherever its operands do.
#ifndef SMEM_RULES_PROVENANCE_H
#define SMEM_RULES_PROVENANCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Where an expression may have several origins, the last of these counts.
typedef enum {
  SMEM_FROM_NOWHERE,
  SMEM_FROM_PLAIN, // a pointer or reference without an attribute
  SMEM_FROM_CHUNK,
  SMEM_FROM_VIEW,
  SMEM_FROM_OBJECT,
  SMEM_FROM_WIDE_CHUNK,
} smem_origin;

typedef struct {
  smem_origin origin;
  const void *root; // the plugin's variable, field or function that it comes from; or null
  unsigned lanes;   // of a wide chunk
  // An integer that a library made of an address, as __cvta_generic_to_shared does. It may go
  // anywhere, but a pointer that is made of it leads into shared memory again.
  bool is_window_address;
} smem_lead;

// Level 0 is the storage that an lvalue names, level 1 what its value points to, and so on. An
// array counts as one of its elements, and a holder as the pointer in it.
enum { SMEM_LEVELS = 3 };
typedef struct {
  smem_lead at[SMEM_LEVELS];
} smem_provenance;

// How a value of some type can carry an address.
typedef enum {
  SMEM_CARRIES_NOTHING,
  SMEM_CARRIES_INTEGER,
  SMEM_CARRIES_POINTER,
  SMEM_CARRIES_POINTER_TO_POINTER,
  SMEM_CARRIES_HOLDER, // a library's class with a mutable pointer or reference in it, such as a
                       // span
} smem_carrier;

typedef struct {
  smem_carrier carrier;
  bool is_lvalue; // or an xvalue
} smem_value_form;

// An argument, described by its parameter's type; or the object of a member function.
typedef struct {
  smem_provenance value;
  smem_carrier carrier;
  bool is_object, is_reference, is_array;
  bool is_mutable;         // what the pointer or reference leads to
  bool is_mutable_pointer; // the value, seen through the reference if there is one
  bool is_untyped_pointer;
} smem_operand;

typedef struct {
  const void *callee;
  bool constructs;
  bool returns_deduced_type; // a member function's, and an argument has that type
  size_t operand_count;
  const smem_operand *operands;
} smem_library_call;

typedef enum {
  SMEM_ARITHMETIC_TEST,   // a comparison, a remainder, a logical operator or a pointer difference
  SMEM_ARITHMETIC_OFFSET, // the left is a pointer, and the right an integer
  SMEM_ARITHMETIC_SUBTRACT,
  SMEM_ARITHMETIC_MASK,
  SMEM_ARITHMETIC_OTHER,
} smem_arithmetic;

static inline bool smem_is_marked(smem_lead lead) { return lead.origin > SMEM_FROM_PLAIN; }

smem_provenance smem_address_of(smem_provenance place);
smem_provenance smem_pointee_of(smem_provenance pointer);
smem_provenance smem_value_of(smem_provenance place);

// The marked lead that counts, at any level; or none.
smem_lead smem_strongest_lead(smem_provenance value);

smem_provenance smem_after_pointer_to_integer(smem_provenance pointer, bool is_mutable);
smem_provenance smem_after_integer_to_pointer(smem_provenance integer);

// `mask` is the constant operand of SMEM_ARITHMETIC_MASK, or UINT64_MAX if there is none.
smem_provenance smem_after_arithmetic(smem_arithmetic kind, smem_provenance left,
                                      smem_provenance right, uint64_t mask);

smem_provenance smem_after_library_call(const smem_library_call *call, smem_value_form result);

// For any other form of expression. `strongest` is the lead that counts among its operands.
smem_provenance smem_after_unknown_form(smem_lead strongest, smem_value_form result);

// What the library may leave in the pointer, or the holder, that operand `target` lets it change.
smem_lead smem_library_may_store(const smem_library_call *call, size_t target, bool in_holder);

// What inline assembly may leave in an output, given the lead that counts among its inputs.
smem_lead smem_assembly_may_store(smem_lead input, const char *text, smem_carrier output);

// Whether the code in this top-level namespace is trusted to take a view.
bool smem_is_library_namespace(const char *name, size_t length);
// Whether `outer::inner` only wraps instructions, so that its caller is the place to look at.
bool smem_wraps_instructions(const char *outer, const char *inner);

#ifdef __cplusplus
}
#endif

#endif
