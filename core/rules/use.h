// The type rules: what may be done with an expression that leads into shared memory. They keep
// every place that can write to a shared object visible in the source. They do not carry the
// guarantee: the proof follows each pointer whatever its type.
#ifndef SMEM_RULES_USE_H
#define SMEM_RULES_USE_H

#include "base/finding.h"
#include "rules/provenance.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  smem_origin origin;
  const char *name; // or null
  bool is_result;   // `name` is the function that returned it
  unsigned lanes;   // of a wide chunk
} smem_source;

typedef enum { SMEM_AS_POINTER, SMEM_AS_REFERENCE, SMEM_AS_INTEGER } smem_form;

typedef enum {
  SMEM_INTO_VARIABLE,
  SMEM_INTO_PARAMETER,
  SMEM_INTO_FIELD,
  SMEM_INTO_RESULT,
  SMEM_INTO_THIS,
  SMEM_INTO_CAPTURE,      // a lambda's `[p = ...]`
  SMEM_INTO_ELLIPSIS,     // the variable arguments of a call
  SMEM_INTO_UNKNOWN_CALL, // through a function pointer that is not constant
  SMEM_INTO_MEMORY,
  SMEM_INTO_CHUNK_POINTER, // other than by `=` to its name, which makes the claim
} smem_destination;

// A view that refers to a pointer, such as `SMEM_VIEW float *&part`, can change where that leads.
typedef struct {
  bool is_assigned;  // some other view is, or may be, stored through it
  bool finds_shared; // its function can get at shared memory other than by its arguments
  smem_origin given; // what counts among those arguments
} smem_alias;

// A mutable pointer or reference, or an address as an integer, where its full expression leaves it.
typedef struct {
  smem_source source;
  smem_form form;
  smem_destination destination;
  const char *name;     // of the variable, parameter or field; or null
  const char *function; // that has the parameter, result or `this`; or null
  bool is_marked;       // as a view or a chunk
  bool is_library;
  bool is_by_library; // a library calls the user's function with it
  bool is_by_alias;   // it gets there only if `alias` stores it
  smem_alias alias;
  bool is_deduced;  // it would be const if the source were
  bool only_reads;  // nothing is written through it, and it is handed on only as const
  bool takes_const; // a `const` before its type would make what it points to const
} smem_handover;

typedef enum { SMEM_CURE_NONE, SMEM_CURE_CONST, SMEM_CURE_VIEW } smem_cure;

typedef struct {
  smem_tag tag; // SMEM_TAG_COUNT if the use is allowed
  const char *text;
  smem_cure cure; // for the destination's declaration
} smem_ruling;

smem_ruling smem_rule_on_handover(smem_arena *arena, const smem_handover *handover);

// An assignment, an increment or the like, built in or overloaded.
smem_ruling smem_rule_on_write(smem_arena *arena, const smem_source *target, bool strict);

#ifdef __cplusplus
}
#endif

#endif
