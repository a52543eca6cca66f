// What the core has to say about a program. The plugin turns findings into Clang's diagnostics.
#ifndef SMEM_BASE_FINDING_H
#define SMEM_BASE_FINDING_H

#include "base/arena.h"
#include "base/place.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SMEM_TAG_ATTRIBUTE,
  SMEM_TAG_DEREF_MUT,
  SMEM_TAG_SCOPE,
  SMEM_TAG_MAP,
  SMEM_TAG_UNIFORM,
  SMEM_TAG_RACE,
  SMEM_TAG_SAME_VALUE,
  SMEM_TAG_LOCKSTEP,
  SMEM_TAG_DIVERGENCE,
  SMEM_TAG_BOUNDS,
  SMEM_TAG_UNINIT,
  SMEM_TAG_RELEASED,
  SMEM_TAG_LAUNCH,
  SMEM_TAG_LIMIT,
  SMEM_TAG_ASSUMES,
  SMEM_TAG_UNPROVEN,
  SMEM_TAG_BANK,
  SMEM_TAG_RESTRICT,
  SMEM_TAG_MISALIGNED,
  SMEM_TAG_MASK,
  SMEM_TAG_DEADLOCK,
  SMEM_TAG_PROXY,
  SMEM_TAG_PROXY_REUSE,
  SMEM_TAG_PROVED,
  SMEM_TAG_COUNT,
} smem_tag;

typedef enum { SMEM_REMARK, SMEM_WARNING, SMEM_ERROR } smem_severity;

typedef struct {
  const smem_place *place;
  const char *text;
  const char *insertion; // a fix-it: a statement to put before the one at `place`; or null
  bool is_aside;         // its line is no party to the finding, so a comment there is about another
} smem_note;

typedef struct {
  const smem_place *place;
  const char *text; // to insert there
} smem_fix;

typedef enum {
  SMEM_MOMENT_WAIT,
  SMEM_MOMENT_SIGNAL,
  SMEM_MOMENT_WORK,
  SMEM_MOMENT_FAULT
} smem_moment_kind;

// What a role of a pipeline does in a witness.
typedef struct {
  smem_moment_kind kind;
  const char *role, *text;
  const smem_place *place;
} smem_moment;

typedef struct {
  smem_tag tag;
  smem_severity severity;
  const smem_place *place;
  const char *text; // without the tag
  SMEM_LIST(smem_note) notes;
  smem_id object;                // or SMEM_NONE
  const smem_place *other_place; // a race's second access, or null
  const smem_place *annotation;  // the attribute that brings a type rule to bear, or null
  SMEM_LIST(smem_fix) fixes;     // together, they cure a type rule's error
  bool has_offset;
  int64_t offset; // the byte of `object` that the witness touches
  bool silenced;
  bool folded; // left out of what is printed while another finding stands for it; it still counts
  const struct smem_recipe *recipe; // the inputs of its witness; or null
  SMEM_LIST(smem_moment) timeline;  // the end of that, in its order, if the kernel has signals
} smem_finding;

typedef SMEM_LIST(smem_finding) smem_findings;

// A finding of another instantiation of the kernel's template, at this one's own places.
typedef struct {
  smem_tag tag;
  const smem_place *place, *other, *cure; // the last two may be null
  const struct smem_recipe *recipe;       // null for SMEM_TAG_UNPROVEN
  unsigned sightings;
  bool folded;
} smem_precedent;

typedef SMEM_LIST(smem_precedent) smem_precedents;

// What a kernel's check may take over from those before it.
typedef struct {
  smem_precedents precedents;
  struct answer_book *answers; // or null
  bool is_put_off;             // one of them waits for the other files
  bool needs_condition;        // one of them is proved only on a condition
} smem_experience;

// "race" for SMEM_TAG_RACE.
const char *smem_tag_name(smem_tag tag);

// Accepts the name with or without "smem-". SMEM_TAG_COUNT if there is no such tag.
smem_tag smem_tag_named(const char *name, size_t length);

// The result is valid until the next finding is added. Its severity is settled with the verdict.
smem_finding *smem_add_finding(smem_arena *arena, smem_findings *findings, smem_tag tag,
                               const smem_place *place, smem_id object, const char *text);

// Each adds notes for the calls that led from the kernel to `place`.
void smem_add_aside(smem_arena *arena, smem_finding *finding, const smem_place *place,
                    const char *text);
void smem_add_note(smem_arena *arena, smem_finding *finding, const smem_place *place,
                   const char *text);
void smem_add_call_path(smem_arena *arena, smem_finding *finding, const smem_place *place);

// The innermost place on the way to `place` that is not in a library.
const smem_place *smem_user_place(const smem_place *place);

bool smem_same_place(const smem_place *a, const smem_place *b);
// Whether they are on one line, reached through calls on the same lines. No comment tells such
// places apart.
bool smem_same_lines(const smem_place *a, const smem_place *b);
// Whether the user's lines of (a, b) are those of (x, y), in either order.
bool smem_same_pair(const smem_place *a, const smem_place *b, const smem_place *x,
                    const smem_place *y);

#ifdef __cplusplus
}
#endif

#endif
