// Where control flow meets: the join of two states, and the state that stands for every turn of a
// loop.
#include "launch/cells.h"

typedef struct smem_host_change {
  uint32_t cell;
  smem_id unknown; // its latest
  int trend;       // 1 if it never falls, -1 if it never rises
} change;

typedef struct {
  smem_host_memory *memory;
  smem_host_state sides[2];
  smem_id came_from_a;
} joining;

static smem_id join_cell(joining *join, uint32_t index, smem_id a, smem_id b) {
  smem_host_memory *memory = join->memory;
  if (a == b) return a;
  // An object of one's own is never read where it was not set, and a constant has one value.
  if (memory->objects.items[memory->cells.items[index].object].storage != SMEM_HOST_FOREIGN) {
    if (a == UNSET) return b;
    if (b == UNSET) return a;
  }
  if (!is_value(a) && !is_value(b)) return FORGOTTEN;
  memory->work++;
  if (!is_value(a)) a = unknown_for(memory, index, "on the host");
  if (!is_value(b)) b = unknown_for(memory, index, "on the host");
  return smem_host_choose(memory, &join->sides[0], join->came_from_a, a, b);
}

static bool has_foreign_cell(const smem_host_memory *memory, uint32_t first, uint32_t end) {
  for (size_t i = 0; i < memory->foreign_objects.count; i++) {
    object whole = memory->objects.items[memory->foreign_objects.items[i]];
    if (whole.first < end && first < whole.end) return true;
  }
  return false;
}

static const node *join_nodes(joining *join, const node *a, const node *b, int level,
                              uint32_t prefix) {
  static const node empty;
  if (a == b) return a;
  uint32_t span = 1U << (FAN_BITS * (level + 1));
  if ((!a || !b) && !has_foreign_cell(join->memory, prefix * span, (prefix + 1) * span))
    return a ? a : b;
  if (!a) a = &empty;
  if (!b) b = &empty;
  join->memory->work++;
  node *joined = SMEM_NEW(join->memory->values->arena, node, 1);
  for (uint32_t i = 0; i < FAN; i++) {
    uint32_t index = prefix << FAN_BITS | i;
    if (level == 0)
      joined->contents[i] = join_cell(join, index, a->contents[i] - 1, b->contents[i] - 1) + 1;
    else
      joined->children[i] = join_nodes(join, a->children[i], b->children[i], level - 1, index);
  }
  return joined;
}

smem_host_state smem_host_join(smem_host_memory *memory, smem_host_state a, smem_host_state b) {
  if (!a.path) return b;
  if (!b.path) return a;
  joining join = {memory, {a, b}, SMEM_NONE};
  const smem_host_path *path =
      smem_host_path_join(memory->values, a.path, b.path, &join.came_from_a);
  return (smem_host_state){path, join_nodes(&join, a.cells, b.cells, LEVELS - 1, 0)};
}

smem_host_moment smem_host_now(const smem_host_memory *memory) {
  return (smem_host_moment){memory->cells.count, memory->writes.count, memory->values->leaf_count};
}

static bool outlives(const smem_host_memory *memory, uint32_t index, smem_host_moment since) {
  return index < since.cells ||
         memory->objects.items[memory->cells.items[index].object].storage != SMEM_HOST_OWN;
}

bool smem_host_repeats(const smem_host_memory *memory, smem_host_moment since,
                       const smem_host_state *before, const smem_host_state *after) {
  if (memory->values->leaf_count != since.leaves) return false;
  for (size_t i = since.writes; i < memory->writes.count; i++) {
    uint32_t index = memory->writes.items[i].cell;
    smem_id content = get(memory, after, index);
    if (outlives(memory, index, since) &&
        (content != get(memory, before, index) || memory->writes.items[i].value == FORGOTTEN))
      return false;
  }
  return true;
}

bool smem_host_gather_changes(smem_host_memory *memory, smem_host_changes *changes) {
  size_t known = changes->cells.count, escaped = memory->escaped_objects.count;
  if (changes->writes_seen < changes->since.writes) changes->writes_seen = changes->since.writes;
  smem_host_state nowhere = {0};
  for (; changes->writes_seen < memory->writes.count; changes->writes_seen++) {
    written entry = memory->writes.items[changes->writes_seen];
    if (!outlives(memory, entry.cell, changes->since)) continue;
    // What the object behind it holds escapes in smem_host_generalise.
    smem_host_escape(memory, &nowhere, entry.value);
    size_t at = 0;
    while (at < changes->cells.count && changes->cells.items[at].cell != entry.cell) at++;
    memory->work += at / ((size_t)FAN * FAN);
    if (at == changes->cells.count)
      SMEM_PUSH(memory->values->arena, changes->cells, (change){entry.cell, SMEM_NONE, 0});
  }
  return changes->cells.count != known || memory->escaped_objects.count != escaped;
}

void smem_host_generalise(smem_host_memory *memory, smem_host_state *state,
                          smem_host_changes *changes, bool incidental) {
  smem_host_values *values = memory->values;
  for (size_t i = 0; i < changes->cells.count; i++)
    smem_host_escape(memory, state, get(memory, state, changes->cells.items[i].cell));
  // A load through a lost pointer is unknown, so what such a pointer led to must have escaped.
  for (size_t i = 0; i < memory->escaped_objects.count; i++)
    smem_host_lend(memory, state,
                   smem_host_address(values, SMEM_OP_LOCAL, memory->escaped_objects.items[i]),
                   false);
  for (size_t i = 0; i < changes->cells.count; i++) {
    change *changed = &changes->cells.items[i];
    smem_id first = get(memory, state, changed->cell);
    changed->unknown = SMEM_NONE;
    if (!is_value(first)) {
      write_cell(memory, state, changed->cell, FORGOTTEN);
      continue;
    }
    smem_id later = unknown_for(memory, changed->cell, "as the host changes it");
    values->all.items[later].incidental = incidental;
    changed->unknown = later;
    write_cell(memory, state, changed->cell, later);
    if (changed->trend)
      state->path = smem_host_path_assume(values, state->path,
                                          smem_host_binary(values, SMEM_OP_SLE, 0,
                                                           changed->trend > 0 ? first : later,
                                                           changed->trend > 0 ? later : first));
  }
}

// A signed variable that gains a constant in each turn cannot wrap, so it never passes its start.
void smem_host_note_trends(smem_host_memory *memory, const smem_host_state *next,
                           smem_host_changes *changes) {
  for (size_t i = 0; next->path && i < changes->cells.count; i++) {
    change *changed = &changes->cells.items[i];
    smem_id content = get(memory, next, changed->cell);
    if (!is_value(content)) continue;
    smem_host_value sum = smem_host_at(memory->values, content);
    if ((sum.op != SMEM_OP_ADD && sum.op != SMEM_OP_SUB) || !(sum.flags & SMEM_NO_SIGNED_WRAP) ||
        sum.operands[0] != changed->unknown)
      continue;
    smem_host_value step = smem_host_at(memory->values, sum.operands[1]);
    if (step.op != SMEM_OP_CONST) continue;
    bool negative = step.imm >> (step.bits - 1);
    changed->trend = negative == (sum.op == SMEM_OP_SUB) ? 1 : -1;
  }
}
