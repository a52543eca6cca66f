// The host's variables during symbolic execution.
//
// An object is a few cells, one for each integer or pointer in it; its other bytes are unknown.
// An address that goes where it cannot be followed *escapes*: from then on any unknown code or
// write may change the object, and an escaped function may be called or launched unseen. Every
// operation that loses track of a value lets it escape.
#ifndef SMEM_LAUNCH_MEMORY_H
#define SMEM_LAUNCH_MEMORY_H

#include "launch/path.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint64_t offset;
  unsigned bits;
  const char *name; // ".x", or "" for a scalar
} smem_host_slot;

typedef enum {
  SMEM_HOST_OWN,      // made by the code being followed
  SMEM_HOST_FOREIGN,  // was there before: others know it, and it may overlap its like
  SMEM_HOST_CONSTANT, // has the same contents in every state
} smem_host_storage;

// A value: copying it forks the execution. Without a path it is never reached.
typedef struct {
  const smem_host_path *path;
  const struct smem_host_node *cells;
} smem_host_state;

typedef struct {
  smem_host_values *values;
  SMEM_LIST(struct smem_host_object) objects;
  SMEM_LIST(struct smem_host_cell) cells;
  SMEM_LIST(struct smem_host_write) writes;
  SMEM_LIST(uint32_t) escaped_objects, foreign_objects;
  SMEM_LIST(uint32_t) escaped_functions;
  uint64_t work;
} smem_host_memory;

// The address of a new object. The slots, in order of offset, must outlive it.
smem_id smem_host_allocate(smem_host_memory *memory, smem_host_storage storage, const char *name,
                           uint64_t bytes, const smem_host_slot *slots, size_t slot_count);

smem_id smem_host_load(smem_host_memory *memory, smem_host_state *state, smem_id address,
                       unsigned bits);
// A `value` of SMEM_NONE is not modelled.
void smem_host_store(smem_host_memory *memory, smem_host_state *state, smem_id address,
                     uint64_t bytes, smem_id value);
// Gives a cell of a constant object its value.
void smem_host_define(smem_host_memory *memory, smem_id address, smem_id value);
// Says what a cell holds on entry. Unlike a store, that changes no other object.
void smem_host_preset(smem_host_memory *memory, smem_host_state *state, smem_id address,
                      smem_id value);
// Says that the object keeps the contents that it has now.
void smem_host_freeze(smem_host_memory *memory, smem_id address);

void smem_host_escape(smem_host_memory *memory, smem_host_state *state, smem_id value);
// Hands an address to code that does not keep it, but may keep what it finds there.
void smem_host_lend(smem_host_memory *memory, smem_host_state *state, smem_id address,
                    bool may_write);
void smem_host_run_unknown_code(smem_host_memory *memory, smem_host_state *state);
// Whether the value is, or points at an object that holds, the address of a function.
bool smem_host_leads_to_function(smem_host_memory *memory, const smem_host_state *state,
                                 smem_id value);

// A select among the values, or an unknown where that would hold too many addresses.
smem_id smem_host_choose(smem_host_memory *memory, smem_host_state *state, smem_id condition,
                         smem_id a, smem_id b);
// The states must exclude each other.
smem_host_state smem_host_join(smem_host_memory *memory, smem_host_state a, smem_host_state b);

typedef struct {
  size_t cells, writes;
  uint64_t leaves;
} smem_host_moment;

smem_host_moment smem_host_now(const smem_host_memory *memory);

// Whether `after`, which came from `before` since that moment, must go on just as `before` did.
bool smem_host_repeats(const smem_host_memory *memory, smem_host_moment since,
                       const smem_host_state *before, const smem_host_state *after);

// The cells that code run since a moment has written, of those that outlive that code.
typedef struct {
  smem_host_moment since;
  size_t writes_seen;
  SMEM_LIST(struct smem_host_change) cells;
} smem_host_changes;

// Adds the cells written since the last call, and returns whether that changed anything.
bool smem_host_gather_changes(smem_host_memory *memory, smem_host_changes *changes);

// Gives the changed cells new unknown values; see smem_host_value for `incidental`.
void smem_host_generalise(smem_host_memory *memory, smem_host_state *state,
                          smem_host_changes *changes, bool incidental);

// After a turn of a loop from a generalised state to `next`, notes which cells only rise or fall;
// from then on smem_host_generalise says so.
void smem_host_note_trends(smem_host_memory *memory, const smem_host_state *next,
                           smem_host_changes *changes);

#ifdef __cplusplus
}
#endif

#endif
