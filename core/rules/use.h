// The type rules: what may be done with an expression that leads into shared memory. They keep
// every place that can write to a shared object visible in the source. They do not carry the
// guarantee: the proof follows each pointer whatever its type, so a rule may let pass what it
// cannot judge.
#ifndef SMEM_RULES_USE_H
#define SMEM_RULES_USE_H

#include "base/finding.h"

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
} smem_destination;

// A mutable pointer or reference, or an address as an integer, where its full expression leaves it.
typedef struct {
  smem_source source;
  smem_form form;
  smem_destination destination;
  const char *name;     // of the variable, parameter or field; or null
  const char *function; // that has the parameter, result or `this`; or null
  bool is_marked;       // as a view or a chunk
  bool is_library;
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
