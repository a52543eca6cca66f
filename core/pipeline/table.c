#include "pipeline/table.h"

typedef struct table_slot {
  table_key key;
  void *value;
} table_slot;

table_key key_of(size_t count, const uint64_t *numbers) {
  table_key key = {0};
  for (size_t i = 0; i < count; i++) key_add(&key, numbers[i]);
  return key;
}

static table_slot *slot_for(const table *in, table_key key) {
  for (size_t at = key.halves[0];; at++) {
    table_slot *slot = &in->slots[at & (in->capacity - 1)];
    if (!slot->value || same_key(slot->key, key)) return slot;
  }
}

void **table_entry(smem_arena *arena, table *in, table_key key) {
  if (2 * in->count >= in->capacity) {
    const table old = *in;
    in->capacity = old.capacity ? 2 * old.capacity : 64;
    in->slots = SMEM_NEW(arena, table_slot, in->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].value) *slot_for(in, old.slots[i].key) = old.slots[i];
  }
  table_slot *slot = slot_for(in, key);
  in->count += !slot->value;
  slot->key = key;
  return &slot->value;
}
