// Hash tables whose keys are sequences of numbers, of which 128 mixed bits are kept.
#ifndef SMEM_PIPELINE_TABLE_H
#define SMEM_PIPELINE_TABLE_H

#include "base/arena.h"
#include "term/random.h"

#include <stdbool.h>

typedef struct {
  uint64_t halves[2];
} table_key;

static inline void key_add(table_key *key, uint64_t number) {
  key->halves[0] = random_mix(key->halves[0], number);
  key->halves[1] = random_mix(~key->halves[1], key->halves[0] ^ number << 1);
}

static inline bool same_key(table_key a, table_key b) {
  return a.halves[0] == b.halves[0] && a.halves[1] == b.halves[1];
}

table_key key_of(size_t count, const uint64_t *numbers);
#define KEY(...) key_of(sizeof((uint64_t[]){__VA_ARGS__}) / 8, (uint64_t[]){__VA_ARGS__})

typedef struct {
  struct table_slot *slots;
  size_t count, capacity;
} table;

// Where the key's value is kept, which is null at first. Valid until the next call.
void **table_entry(smem_arena *arena, table *in, table_key key);

#endif
