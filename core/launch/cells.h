// Private to this folder. A state's cells are a persistent tree, so that a fork costs nothing and a
// join only visits what differs. An unknown is made when a forgotten cell is first read, and stays
// until the next change.
#ifndef SMEM_LAUNCH_CELLS_H
#define SMEM_LAUNCH_CELLS_H

#include "launch/memory.h"

enum { FAN_BITS = 3, FAN = 1 << FAN_BITS, LEVELS = 7, MAX_CELLS = 1 << (FAN_BITS * LEVELS) };

// A cell holds a value's id or one of these. The tree stores it plus one, so zero is UNSET.
#define UNSET SMEM_NONE
#define FORGOTTEN (SMEM_NONE - 1)

typedef struct smem_host_node {
  union {
    const struct smem_host_node *children[FAN];
    smem_id contents[FAN];
  };
} node;

typedef struct smem_host_object {
  smem_host_storage storage;
  const char *name;
  uint64_t bytes;
  uint32_t first, end; // its cells
  bool escaped, frozen;
} object;

typedef struct smem_host_cell {
  uint32_t object;
  const smem_host_slot *slot;
  smem_id constant;
} cell;

typedef struct smem_host_write {
  uint32_t cell;
  smem_id value;
} written;

static inline bool is_value(smem_id content) { return content < FORGOTTEN; }

static inline unsigned branch_of(uint32_t index, int level) {
  return index >> (level * FAN_BITS) & (FAN - 1);
}

static inline smem_id get(const smem_host_memory *memory, const smem_host_state *state,
                          uint32_t index) {
  if (memory->cells.items[index].constant != SMEM_NONE) return memory->cells.items[index].constant;
  const node *at = state->cells;
  for (int level = LEVELS - 1; at && level > 0; level--) at = at->children[branch_of(index, level)];
  return at ? at->contents[branch_of(index, 0)] - 1 : UNSET;
}

static inline const node *with(smem_arena *arena, const node *old, int level, uint32_t index,
                               smem_id content) {
  node *copy = SMEM_NEW(arena, node, 1);
  if (old) *copy = *old;
  unsigned branch = branch_of(index, level);
  if (level == 0)
    copy->contents[branch] = content + 1;
  else
    copy->children[branch] = with(arena, copy->children[branch], level - 1, index, content);
  return copy;
}

static inline void set(smem_host_memory *memory, smem_host_state *state, uint32_t index,
                       smem_id content) {
  if (get(memory, state, index) == content) return;
  memory->work++;
  state->cells = with(memory->values->arena, state->cells, LEVELS - 1, index, content);
}

static inline void write_cell(smem_host_memory *memory, smem_host_state *state, uint32_t index,
                              smem_id content) {
  if (get(memory, state, index) == content && is_value(content)) return;
  memory->work++;
  SMEM_PUSH(memory->values->arena, memory->writes, (written){index, content});
  set(memory, state, index, content);
}

static inline smem_id unknown_for(smem_host_memory *memory, uint32_t index, const char *format) {
  cell at = memory->cells.items[index];
  const char *name = memory->objects.items[at.object].name;
  const char *phrase =
      name ? smem_format(memory->values->arena, "'%s%s' %s", name, at.slot->name, format)
           : "a value that the host computes";
  return smem_host_unknown(memory->values, at.slot->bits, phrase, SMEM_NONE);
}

static inline smem_id read_cell(smem_host_memory *memory, smem_host_state *state, uint32_t index) {
  smem_id content = get(memory, state, index);
  if (is_value(content)) return content;
  content = unknown_for(memory, index, "on the host");
  set(memory, state, index, content);
  return content;
}

#endif
