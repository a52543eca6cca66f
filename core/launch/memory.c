// A state's cells are a persistent tree, so that a fork costs nothing and a join only visits what
// differs. An unknown is made when a forgotten cell is first read, and stays until the next change.
#include "launch/memory.h"

enum { FAN_BITS = 3, FAN = 1 << FAN_BITS, LEVELS = 7, MAX_CELLS = 1 << (FAN_BITS * LEVELS) };
enum { MAX_ADDRESSES = 32, MAX_TABLE_CELLS = 64, MAX_POINTER_HOPS = 3 };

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

typedef struct smem_host_change {
  uint32_t cell;
  smem_id unknown; // its latest
  int trend;       // 1 if it never falls, -1 if it never rises
} change;

static bool is_value(smem_id content) { return content < FORGOTTEN; }

static unsigned branch_of(uint32_t index, int level) {
  return index >> (level * FAN_BITS) & (FAN - 1);
}

static smem_id get(const smem_host_memory *memory, const smem_host_state *state, uint32_t index) {
  if (memory->cells.items[index].constant != SMEM_NONE) return memory->cells.items[index].constant;
  const node *at = state->cells;
  for (int level = LEVELS - 1; at && level > 0; level--) at = at->children[branch_of(index, level)];
  return at ? at->contents[branch_of(index, 0)] - 1 : UNSET;
}

static const node *with(smem_arena *arena, const node *old, int level, uint32_t index,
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

static void set(smem_host_memory *memory, smem_host_state *state, uint32_t index, smem_id content) {
  if (get(memory, state, index) == content) return;
  memory->work++;
  state->cells = with(memory->values->arena, state->cells, LEVELS - 1, index, content);
}

static void write_cell(smem_host_memory *memory, smem_host_state *state, uint32_t index,
                       smem_id content) {
  if (get(memory, state, index) == content && is_value(content)) return;
  memory->work++;
  SMEM_PUSH(memory->values->arena, memory->writes, (written){index, content});
  set(memory, state, index, content);
}

static smem_id unknown_for(smem_host_memory *memory, uint32_t index, const char *format) {
  cell at = memory->cells.items[index];
  const char *name = memory->objects.items[at.object].name;
  const char *phrase =
      name ? smem_format(memory->values->arena, "'%s%s' %s", name, at.slot->name, format)
           : "a value that the host computes";
  return smem_host_unknown(memory->values, at.slot->bits, phrase, SMEM_NONE);
}

static smem_id read_cell(smem_host_memory *memory, smem_host_state *state, uint32_t index) {
  smem_id content = get(memory, state, index);
  if (is_value(content)) return content;
  content = unknown_for(memory, index, "on the host");
  set(memory, state, index, content);
  return content;
}

smem_id smem_host_allocate(smem_host_memory *memory, smem_host_storage storage, const char *name,
                           uint64_t bytes, const smem_host_slot *slots, size_t slot_count) {
  smem_arena *arena = memory->values->arena;
  uint32_t number = (uint32_t)memory->objects.count, first = (uint32_t)memory->cells.count;
  if (first + slot_count > MAX_CELLS) slot_count = 0;
  for (size_t i = 0; i < slot_count; i++)
    SMEM_PUSH(arena, memory->cells, (cell){number, &slots[i], SMEM_NONE});
  memory->work += slot_count / FAN;
  SMEM_PUSH(arena, memory->objects,
            (object){storage, name, bytes, first, (uint32_t)memory->cells.count,
                     storage == SMEM_HOST_FOREIGN, storage == SMEM_HOST_CONSTANT});
  if (storage == SMEM_HOST_FOREIGN) SMEM_PUSH(arena, memory->escaped_objects, number);
  return smem_host_address(memory->values, SMEM_OP_LOCAL, number);
}

// Where an address without selects points.
typedef struct {
  uint32_t object; // SMEM_NONE if it is not known
  smem_id offset;
  bool exact;
  uint64_t bytes; // the offset, if exact
} target;

static target target_of(smem_host_memory *memory, smem_id address) {
  smem_host_value base = smem_host_at(memory->values, address);
  target result = {SMEM_NONE, SMEM_NONE, true, 0};
  if (base.op == SMEM_OP_OFFSET) {
    smem_host_value offset = smem_host_at(memory->values, base.operands[1]);
    result = (target){SMEM_NONE, base.operands[1], offset.op == SMEM_OP_CONST, offset.imm};
    base = smem_host_at(memory->values, base.operands[0]);
  }
  if (base.op == SMEM_OP_LOCAL) result.object = (uint32_t)base.imm;
  return result;
}

static bool is_select_of_addresses(smem_host_value value) {
  return value.op == SMEM_OP_SELECT && value.has_address;
}

static bool overlaps(const smem_host_slot *slot, uint64_t offset, uint64_t bytes) {
  return slot->offset < offset + bytes && offset < slot->offset + (slot->bits + 7) / 8;
}

void smem_host_escape(smem_host_memory *memory, smem_host_state *state, smem_id value) {
  if (!is_value(value)) return;
  smem_host_value x = smem_host_at(memory->values, value);
  if (!x.has_address) return;
  smem_arena *arena = memory->values->arena;
  for (unsigned i = 0; i < x.operand_count; i++) smem_host_escape(memory, state, x.operands[i]);
  if (x.op == SMEM_OP_GLOBAL) SMEM_PUSH(arena, memory->escaped_functions, (uint32_t)x.imm);
  if (x.op != SMEM_OP_LOCAL || memory->objects.items[x.imm].escaped) return;
  memory->objects.items[x.imm].escaped = true;
  object whole = memory->objects.items[x.imm];
  if (whole.first != whole.end) SMEM_PUSH(arena, memory->escaped_objects, (uint32_t)x.imm);
  for (uint32_t i = whole.first; i < whole.end; i++) {
    // In a loop, unknown code before this point may change it in the next turn.
    if (!whole.frozen) SMEM_PUSH(arena, memory->writes, (written){i, FORGOTTEN});
    smem_host_escape(memory, state, get(memory, state, i));
  }
}

static void forget_object(smem_host_memory *memory, smem_host_state *state, uint32_t number,
                          bool may_write) {
  object whole = memory->objects.items[number];
  for (uint32_t i = whole.first; i < whole.end; i++) {
    smem_host_escape(memory, state, get(memory, state, i));
    if (may_write && !whole.frozen) write_cell(memory, state, i, FORGOTTEN);
  }
}

void smem_host_run_unknown_code(smem_host_memory *memory, smem_host_state *state) {
  for (size_t i = 0; i < memory->escaped_objects.count; i++) {
    object whole = memory->objects.items[memory->escaped_objects.items[i]];
    memory->work += (whole.end - whole.first) / FAN;
    for (uint32_t at = whole.first; at < whole.end; at++) {
      smem_id content = get(memory, state, at);
      smem_host_escape(memory, state, content);
      if (content != FORGOTTEN && !whole.frozen) write_cell(memory, state, at, FORGOTTEN);
    }
  }
}

void smem_host_lend(smem_host_memory *memory, smem_host_state *state, smem_id address,
                    bool may_write) {
  smem_host_value x = smem_host_at(memory->values, address);
  if (is_select_of_addresses(x)) {
    smem_host_lend(memory, state, x.operands[1], may_write);
    smem_host_lend(memory, state, x.operands[2], may_write);
    return;
  }
  target to = target_of(memory, address);
  if (to.object == SMEM_NONE)
    smem_host_escape(memory, state, address);
  else
    forget_object(memory, state, to.object, may_write);
}

static bool leads_to_function(smem_host_memory *memory, const smem_host_state *state, smem_id value,
                              int hops) {
  if (!is_value(value)) return false;
  smem_host_value x = smem_host_at(memory->values, value);
  if (!x.has_address) return false;
  memory->work++;
  if (x.op == SMEM_OP_GLOBAL) return true;
  for (unsigned i = 0; i < x.operand_count; i++)
    if (leads_to_function(memory, state, x.operands[i], hops)) return true;
  if (x.op != SMEM_OP_LOCAL || hops == 0) return false;
  object whole = memory->objects.items[x.imm];
  for (uint32_t i = whole.first; i < whole.end; i++)
    if (leads_to_function(memory, state, get(memory, state, i), hops - 1)) return true;
  return false;
}

bool smem_host_leads_to_function(smem_host_memory *memory, const smem_host_state *state,
                                 smem_id value) {
  return leads_to_function(memory, state, value, MAX_POINTER_HOPS);
}

smem_id smem_host_choose(smem_host_memory *memory, smem_host_state *state, smem_id condition,
                         smem_id a, smem_id b) {
  smem_id choice = smem_host_select(memory->values, condition, a, b);
  smem_host_value x = smem_host_at(memory->values, choice);
  if (!x.has_address || x.choices <= MAX_ADDRESSES) return choice;
  smem_host_escape(memory, state, choice);
  return smem_host_unknown(memory->values, x.bits, "one of many host pointers", SMEM_NONE);
}

static bool consists_of(const smem_host_memory *memory, object whole, unsigned bits) {
  for (uint32_t i = whole.first; i < whole.end; i++)
    if (memory->cells.items[i].slot->bits != bits) return false;
  return whole.storage != SMEM_HOST_FOREIGN && whole.bytes &&
         (uint64_t)(whole.end - whole.first) * bits == 8 * whole.bytes;
}

smem_id smem_host_load(smem_host_memory *memory, smem_host_state *state, smem_id address,
                       unsigned bits) {
  smem_host_values *values = memory->values;
  smem_host_value x = smem_host_at(values, address);
  if (is_select_of_addresses(x)) {
    // A member of a null pointer is never read.
    if (smem_host_at(values, x.operands[2]).op == SMEM_OP_CONST)
      return smem_host_load(memory, state, x.operands[1], bits);
    smem_id a = smem_host_load(memory, state, x.operands[1], bits);
    smem_id b = smem_host_load(memory, state, x.operands[2], bits);
    return smem_host_choose(memory, state, x.operands[0], a, b);
  }
  target from = target_of(memory, address);
  object whole = from.object == SMEM_NONE ? (object){0} : memory->objects.items[from.object];
  if (from.exact)
    for (uint32_t i = whole.first; i < whole.end; i++) {
      const smem_host_slot *slot = memory->cells.items[i].slot;
      if (slot->offset == from.bytes && slot->bits == bits) return read_cell(memory, state, i);
    }
  bool is_table = !from.exact && whole.end - whole.first <= MAX_TABLE_CELLS;
  // A subscript stays inside its array, so if it meets no other element it meets the last.
  smem_id result = is_table && consists_of(memory, whole, bits)
                       ? read_cell(memory, state, whole.end - 1)
                       : smem_host_unknown(values, bits, "a value in host memory", SMEM_NONE);
  for (uint32_t i = whole.end; i-- > whole.first;) {
    const smem_host_slot *slot = memory->cells.items[i].slot;
    if (is_table && slot->bits == bits) {
      smem_id here = smem_host_binary(values, SMEM_OP_EQ, 0, from.offset,
                                      smem_host_constant(values, 64, slot->offset));
      result = smem_host_choose(memory, state, here, read_cell(memory, state, i), result);
    } else if (!from.exact || overlaps(slot, from.bytes, (bits + 7) / 8)) {
      smem_host_escape(memory, state, get(memory, state, i));
    }
  }
  return result;
}

static void forget_other_foreigners(smem_host_memory *memory, smem_host_state *state,
                                    uint32_t except) {
  for (size_t i = 0; i < memory->escaped_objects.count; i++) {
    uint32_t number = memory->escaped_objects.items[i];
    if (number != except && memory->objects.items[number].storage == SMEM_HOST_FOREIGN)
      forget_object(memory, state, number, true);
  }
}

static void store_if(smem_host_memory *memory, smem_host_state *state, smem_id guard,
                     smem_id address, uint64_t bytes, smem_id value) {
  smem_host_values *values = memory->values;
  smem_host_value x = smem_host_at(values, address);
  if (is_select_of_addresses(x)) {
    smem_id tests[2] = {x.operands[0], smem_host_not(values, x.operands[0])};
    for (int i = 0; i < 2; i++)
      store_if(memory, state, smem_host_binary(values, SMEM_OP_AND, 0, guard, tests[i]),
               x.operands[1 + i], bytes, value);
    return;
  }
  target to = target_of(memory, address);
  if (to.object == SMEM_NONE) {
    smem_host_escape(memory, state, value);
    smem_host_run_unknown_code(memory, state);
    return;
  }
  object whole = memory->objects.items[to.object];
  if (whole.storage == SMEM_HOST_FOREIGN) forget_other_foreigners(memory, state, to.object);
  if (!to.exact) forget_object(memory, state, to.object, true);
  bool kept = false;
  for (uint32_t i = whole.first; to.exact && i < whole.end; i++) {
    const smem_host_slot *slot = memory->cells.items[i].slot;
    if (!overlaps(slot, to.bytes, bytes)) continue;
    bool fits = value != SMEM_NONE && slot->offset == to.bytes &&
                slot->bits == smem_host_at(values, value).bits;
    smem_id content = fits ? value : FORGOTTEN;
    if (!smem_host_is(values, guard, 1))
      content = smem_host_choose(memory, state, guard,
                                 fits ? value : unknown_for(memory, i, "on the host"),
                                 read_cell(memory, state, i));
    write_cell(memory, state, i, content);
    kept |= fits;
  }
  if (!kept || whole.escaped) smem_host_escape(memory, state, value);
}

void smem_host_store(smem_host_memory *memory, smem_host_state *state, smem_id address,
                     uint64_t bytes, smem_id value) {
  store_if(memory, state, smem_host_constant(memory->values, 1, 1), address, bytes, value);
}

static uint32_t cell_for(smem_host_memory *memory, smem_id address, smem_id value) {
  target to = target_of(memory, address);
  object whole = memory->objects.items[to.object];
  for (uint32_t i = whole.first; i < whole.end; i++) {
    const smem_host_slot *slot = memory->cells.items[i].slot;
    if (slot->offset == to.bytes && slot->bits == smem_host_at(memory->values, value).bits)
      return i;
  }
  return SMEM_NONE;
}

void smem_host_define(smem_host_memory *memory, smem_id address, smem_id value) {
  uint32_t index = cell_for(memory, address, value);
  if (index != SMEM_NONE) memory->cells.items[index].constant = value;
}

void smem_host_preset(smem_host_memory *memory, smem_host_state *state, smem_id address,
                      smem_id value) {
  uint32_t index = cell_for(memory, address, value);
  if (index != SMEM_NONE) set(memory, state, index, value);
}

void smem_host_freeze(smem_host_memory *memory, smem_id address) {
  memory->objects.items[target_of(memory, address).object].frozen = true;
}

typedef struct {
  smem_host_memory *memory;
  smem_host_state sides[2];
  smem_id came_from_a;
} joining;

static smem_id join_cell(joining *join, uint32_t index, smem_id a, smem_id b) {
  smem_host_memory *memory = join->memory;
  if (a == b) return a;
  // An object of one's own is never read where it was not set.
  if (memory->objects.items[memory->cells.items[index].object].storage == SMEM_HOST_OWN) {
    if (a == UNSET) return b;
    if (b == UNSET) return a;
  }
  if (!is_value(a) && !is_value(b)) return FORGOTTEN;
  memory->work++;
  if (!is_value(a)) a = unknown_for(memory, index, "on the host");
  if (!is_value(b)) b = unknown_for(memory, index, "on the host");
  return smem_host_choose(memory, &join->sides[0], join->came_from_a, a, b);
}

static const node *join_nodes(joining *join, const node *a, const node *b, int level,
                              uint32_t prefix) {
  static const node empty;
  if (a == b) return a;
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
    forget_object(memory, state, memory->escaped_objects.items[i], false);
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
