// Objects, loads, stores and escapes.
#include "launch/cells.h"

enum { MAX_ADDRESSES = 32, MAX_TABLE_CELLS = 64, MAX_POINTER_HOPS = 3 };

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
  if (storage == SMEM_HOST_FOREIGN && slot_count) {
    SMEM_PUSH(arena, memory->escaped_objects, number);
    SMEM_PUSH(arena, memory->foreign_objects, number);
  }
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
  for (size_t i = 0; i < memory->foreign_objects.count; i++)
    if (memory->foreign_objects.items[i] != except)
      forget_object(memory, state, memory->foreign_objects.items[i], true);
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
