#include "run/storage.h"

#include "run/made_up_data.h"
#include "run/regions.h"
#include "run/scheduler.h"

#include <string.h>

enum { MAX_GLOBAL_WORDS = 1 << 18 };

typedef struct {
  uint32_t run; // its contents are those of this run
  memory_byte bytes[PAGE_BYTES];
} shared_page;

typedef struct {
  uint64_t word; // the address divided by 8
  uint32_t run;
  uint8_t stored; // a bit for each byte that the kernel wrote; kept only in runs that have flags
  memory_byte bytes[GLOBAL_WORD_BYTES];
} global_word;

struct storage {
  shared_page **pages;
  uint32_t shared_rests;

  memory_byte *locals;
  size_t local_capacity;
  uint16_t local_rests[SMEM_MAX_THREADS];

  global_word *global_words; // a hash table
  size_t global_count, global_capacity;
  SMEM_LIST(global_word) rival_writes; // while they may still appear
  const warp *first_to_load;           // a flag that the rival changes, or null
};

struct storage *run_new_storage(smem_arena *arena, const smem_kernel *kernel) {
  struct storage *s = SMEM_NEW(arena, struct storage, 1);
  s->pages = SMEM_NEW(arena, shared_page *,
                      (size_t)smem_cluster_size(kernel) * MAX_SHARED_BYTES / PAGE_BYTES);
  return s;
}

void run_reset_storage(interpreter *m) {
  struct storage *s = m->storage;
  s->shared_rests = 0;
  const size_t local_bytes = run_frame_bytes(m) * thread_limit(m);
  s->locals = run_reserve(m->arena, s->locals, &s->local_capacity, local_bytes * sizeof *s->locals);
  memset(s->locals, 0, local_bytes * sizeof *s->locals);
  memset(s->local_rests, 0, thread_limit(m) * sizeof *s->local_rests);
  m->result.steps += local_bytes / 64;
  s->global_count = s->rival_writes.count = 0;
  s->first_to_load = NULL;
  for (size_t i = 0; m->controls.meets_rival && i < s->global_capacity; i++)
    if (s->global_words[i].run == m->run - 1 && s->global_words[i].stored)
      SMEM_PUSH(m->arena, s->rival_writes, s->global_words[i]);
}

uint32_t run_shared_rests(const interpreter *m) { return m->storage->shared_rests; }

uint32_t run_local_rests(const cursor *c, unsigned lane) {
  return c->m->storage->local_rests[thread_of(c->w, lane)];
}

void run_rest_shared_on(interpreter *m, uint32_t rests) { m->storage->shared_rests |= rests; }

void run_rest_local_on(const cursor *c, unsigned lane, uint32_t rests) {
  c->m->storage->local_rests[thread_of(c->w, lane)] |= (uint16_t)rests;
}

memory_byte *run_shared_byte(interpreter *m, uint64_t address) {
  SMEM_ASSERT(m->arena, address / MAX_SHARED_BYTES < m->blocks);
  shared_page **entry = &m->storage->pages[address / PAGE_BYTES];
  if (!*entry) *entry = SMEM_NEW(m->arena, shared_page, 1);
  shared_page *page = *entry;
  if (page->run != m->run) {
    if (page->run) memset(page->bytes, 0, sizeof page->bytes);
    page->run = m->run;
    m->result.steps += 4;
  }
  return &page->bytes[address % PAGE_BYTES];
}

memory_byte *run_local_byte(const interpreter *m, uint64_t address) {
  SMEM_ASSERT(m->arena, address < m->storage->local_capacity / sizeof(memory_byte));
  return &m->storage->locals[address];
}

static global_word *find_word(const interpreter *m, uint64_t word) {
  for (size_t i = mix_bits(word / 8) + word;; i++) {
    global_word *entry = &m->storage->global_words[i & (m->storage->global_capacity - 1)];
    if (entry->run != m->run || entry->word == word) return entry;
  }
}

static void grow_global_memory(interpreter *m) {
  const global_word *old = m->storage->global_words;
  const size_t old_capacity = m->storage->global_capacity;
  m->storage->global_capacity = old_capacity ? 4 * old_capacity : 1024;
  m->storage->global_words = SMEM_NEW(m->arena, global_word, m->storage->global_capacity);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].run == m->run) *find_word(m, old[i].word) = old[i];
}

memory_byte *run_global_byte(interpreter *m, uint64_t address) {
  if (2 * m->storage->global_count >= m->storage->global_capacity) {
    if (m->storage->global_capacity < MAX_GLOBAL_WORDS) {
      grow_global_memory(m);
    } else {
      run_stop(m, RUN_CUT_SHORT);
      return m->storage->global_words->bytes + address % 8;
    }
  }
  global_word *entry = find_word(m, address / 8);
  if (entry->run != m->run) {
    *entry = (global_word){.word = address / 8, .run = m->run};
    m->storage->global_count++;
  }
  return &entry->bytes[address % 8];
}

// The rival ran on memory as it was at the start, so it can only come before this block's writes.
void run_note_global_write(interpreter *m, uint64_t address, unsigned bytes) {
  m->storage->rival_writes.count = 0;
  for (uint64_t at = address; m->setup->flags && at < address + bytes; at++) {
    run_global_byte(m, at);
    find_word(m, at / GLOBAL_WORD_BYTES)->stored |= (uint8_t)(1U << at % GLOBAL_WORD_BYTES);
  }
}

static bool rival_changes(interpreter *m, uint64_t address, unsigned bytes) {
  for (size_t i = 0; i < m->storage->rival_writes.count; i++) {
    const global_word *word = &m->storage->rival_writes.items[i];
    for (uint64_t at = address; at < address + bytes; at++) {
      const unsigned byte = at % GLOBAL_WORD_BYTES;
      if (at / GLOBAL_WORD_BYTES == word->word && (word->stored >> byte & 1) &&
          word->bytes[byte].value != run_global_byte(m, at)->value)
        return true;
    }
  }
  return false;
}

// The whole rival runs between two loads, so this is a schedule that needs no weak memory.
static void meet_rival(const cursor *c, uint64_t address, unsigned bytes) {
  interpreter *m = c->m;
  struct storage *s = m->storage;
  m->result.steps += s->rival_writes.count / 8;
  if (!rival_changes(m, address, bytes)) return;
  if (!s->first_to_load) s->first_to_load = c->w;
  if (s->first_to_load == c->w) return;
  for (size_t i = 0; i < s->rival_writes.count; i++)
    for (unsigned byte = 0; byte < GLOBAL_WORD_BYTES; byte++) {
      const global_word *word = &s->rival_writes.items[i];
      if (!(word->stored >> byte & 1)) continue;
      memory_byte *to = run_global_byte(m, word->word * GLOBAL_WORD_BYTES + byte);
      *to = word->bytes[byte];
      to->rests |= RESTS_DATA;
      to->origin = 0;
    }
  s->rival_writes.count = 0;
  m->result.met_rival = true;
}

void run_supply_global(const cursor *c, unsigned lane, scalar address, unsigned bytes) {
  interpreter *m = c->m;
  const region *from = &run_regions(m)[address.origin];
  const uint8_t *contents = NULL;
  const uint64_t offset = address.bits - from->base;
  if (address.origin && from->kind == REGION_GLOBAL)
    contents = m->kernel->globals[from->index].contents;
  const bool outside = contents && (offset > from->bytes || from->bytes - offset < bytes);
  const uint64_t value = contents ? 0 : run_made_up_value(c, lane, address.bits, bytes);
  const uint16_t rests = contents ? (outside ? RESTS_GUESS : 0) : RESTS_DATA | RESTS_RAW_DATA;
  memory_byte *byte = NULL;
  for (unsigned i = 0; i < bytes; i++) {
    byte = i && (address.bits + i) % 8 ? byte + 1 : run_global_byte(m, address.bits + i);
    if (byte->written) continue;
    const uint8_t part = contents && !outside ? contents[offset + i] : (uint8_t)(value >> 8 * i);
    *byte = (memory_byte){.value = part, .written = true, .rests = rests};
  }
  if (m->storage->rival_writes.count && m->setup->flags[c->at->id])
    meet_rival(c, address.bits, bytes);
}
