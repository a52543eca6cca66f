// The bytes of shared, local and global memory. Global memory is made up as it is first read, and
// remembered, so one address has one value.
#ifndef SMEM_RUN_STORAGE_H
#define SMEM_RUN_STORAGE_H

#include "run/cursor.h"

#include <string.h>

typedef struct {
  uint8_t value;
  bool written;
  uint16_t rests;
  uint32_t origin;
} memory_byte;

// Each field is the union of the two. One word is stored, since to load a whole byte just after
// storing its fields stalls the processor.
static inline memory_byte byte_with(memory_byte byte, memory_byte more) {
  uint64_t a = 0, b = 0;
  _Static_assert(sizeof byte == sizeof a, "a byte and its marks are one word");
  memcpy(&a, &byte, sizeof a);
  memcpy(&b, &more, sizeof b);
  a |= b;
  memcpy(&byte, &a, sizeof a);
  return byte;
}

static inline scalar join_bytes(const memory_byte *bytes, unsigned count) {
  scalar value = {.origin = count >= 4 ? bytes[0].origin : 0};
  for (unsigned i = 0; i < count; i++) {
    value.bits |= (uint64_t)bytes[i].value << 8 * i;
    value.rests |= bytes[i].rests;
  }
  return value;
}

enum { PAGE_BYTES = 256, GLOBAL_WORD_BYTES = 8 };

struct storage *run_new_storage(smem_arena *arena, const smem_kernel *kernel);
// After the regions.
void run_reset_storage(interpreter *m);

// The byte at the address, which the rest of its page, frame or word follow.
memory_byte *run_shared_byte(interpreter *m, uint64_t address);
memory_byte *run_local_byte(const interpreter *m, uint64_t address);
memory_byte *run_global_byte(interpreter *m, uint64_t address);

// Comes before each read of global memory, of at most 8 bytes, and gives them values.
void run_supply_global(const cursor *c, unsigned lane, scalar address, unsigned bytes);
// Comes before each write to it.
void run_note_global_write(interpreter *m, uint64_t address, unsigned bytes);

// What decided which stores happened, and where. Every later load rests on that.
uint32_t run_shared_rests(const interpreter *m);
uint32_t run_local_rests(const cursor *c, unsigned lane);
void run_rest_shared_on(interpreter *m, uint32_t rests);
void run_rest_local_on(const cursor *c, unsigned lane, uint32_t rests);

#endif
