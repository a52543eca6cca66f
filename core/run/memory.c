// Gives objects their addresses, and holds the bytes of shared, local and global memory. Global
// memory is made up as it is first read, and remembered, so one address has one value.
#include "run/machine.h"

#include <string.h>

enum { MAX_LOCAL_BYTES = 4 << 20, MAX_GLOBAL_WORDS = 1 << 18 };

// Of the pointers that are loaded from global memory. They stay far below the shared window.
enum { LOADED_BUFFERS = 1 << 16 };

static uint64_t align_up(uint64_t value, uint64_t alignment) {
  return alignment ? (value + alignment - 1) / alignment * alignment : value;
}

// The buffer starts where each view of it, once shifted, has its alignment.
static uint64_t dynamic_start(const smem_kernel *kernel, uint64_t static_end) {
  uint64_t alignment = FIRST_SHARED_ADDRESS, shift = 0;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    const smem_object *object = &kernel->objects[i];
    if (object->dynamic && object->alignment > alignment) alignment = object->alignment;
    if (object->dynamic && object->shift > shift) shift = object->shift;
  }
  return align_up(static_end + shift, alignment) - shift;
}

void run_lay_out_memory(interpreter *m) {
  const smem_kernel *kernel = m->kernel;
  SMEM_PUSH(m->arena, m->regions, (region){.kind = REGION_GLOBAL, .index = SMEM_NONE});
  uint64_t next = FIRST_SHARED_ADDRESS;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    const smem_object *object = &kernel->objects[i];
    next = align_up(align_up(next, 16), object->alignment);
    SMEM_PUSH(m->arena, m->regions,
              (region){.kind = REGION_SHARED, .index = i, .base = next, .bytes = object->bytes});
    next += object->bytes < MAX_SHARED_BYTES ? object->bytes : MAX_SHARED_BYTES;
  }
  m->dynamic_base = dynamic_start(kernel, next);
  for (smem_id i = 0; i < kernel->global_count; i++)
    SMEM_PUSH(m->arena, m->regions,
              (region){.kind = REGION_GLOBAL,
                       .index = i,
                       .base = run_buffer_address(kernel->param_count + (uint64_t)i),
                       .bytes = kernel->globals[i].bytes});
  m->lasting_regions = m->regions.count;
  m->pages = SMEM_NEW(m->arena, shared_page *, MAX_SHARED_BYTES / PAGE_BYTES);
}

bool run_reset_memory(interpreter *m) {
  const smem_kernel *kernel = m->kernel;
  m->regions.count = m->lasting_regions;
  m->global_count = 0;
  m->shared_rests = 0;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    if (!kernel->objects[i].dynamic) continue;
    // Each has all the launch's bytes from its own start.
    region *view = &m->regions.items[i + 1];
    view->base = m->dynamic_base + kernel->objects[i].shift;
    view->bytes = m->setup->dynamic_bytes.bits;
    if (view->base + view->bytes > MAX_SHARED_BYTES) return false;
  }
  m->frame_bytes = 0;
  for (smem_id id = 0; id < kernel->blocks[0].end; id++) {
    if (kernel->insts[id].op != SMEM_OP_LOCAL || !m->code->needed[id]) continue;
    if (kernel->insts[id].imm > MAX_LOCAL_BYTES) return false;
    SMEM_PUSH(m->arena, m->regions,
              (region){.kind = REGION_LOCAL,
                       .index = id,
                       .base = LOCAL_WINDOW + m->frame_bytes,
                       .bytes = kernel->insts[id].imm});
    m->frame_bytes += align_up(kernel->insts[id].imm, 16);
  }
  const uint64_t local_bytes = m->frame_bytes * m->thread_count;
  if (local_bytes > MAX_LOCAL_BYTES) return false;
  memset(run_reserve(m, &m->locals, local_bytes * sizeof(memory_byte)), 0,
         local_bytes * sizeof(memory_byte));
  m->result.steps += local_bytes / 64;
  return m->dynamic_base <= MAX_SHARED_BYTES;
}

scalar run_address_of(interpreter *m, smem_id id) {
  const smem_inst *inst = &m->kernel->insts[id];
  size_t origin = 1 + inst->imm;
  if (inst->op == SMEM_OP_GLOBAL) origin += m->kernel->object_count;
  if (inst->op == SMEM_OP_LOCAL) {
    origin = m->lasting_regions;
    while (origin < m->regions.count && m->regions.items[origin].index != id) origin++;
    if (origin == m->regions.count) return (scalar){.rests = RESTS_GUESS};
  }
  return (scalar){.bits = m->regions.items[origin].base, .origin = (uint32_t)origin};
}

shared_page *run_clear_page(interpreter *m, uint64_t address) {
  shared_page **entry = &m->pages[address / PAGE_BYTES];
  if (!*entry) *entry = SMEM_NEW(m->arena, shared_page, 1);
  shared_page *page = *entry;
  if (page->run) memset(page->bytes, 0, sizeof page->bytes);
  for (int kind = 0; kind < TRAIL_KINDS; kind++) page->trails[kind].in_use = false;
  page->bytewise = false;
  page->run = m->run;
  m->result.steps += 4;
  return page;
}

static global_word *find_word(const interpreter *m, uint64_t word) {
  for (size_t i = mix_bits(word / 8) + word;; i++) {
    global_word *entry = &m->global_words[i & (m->global_capacity - 1)];
    if (entry->run != m->run || entry->word == word) return entry;
  }
}

static void grow_global_memory(interpreter *m) {
  const global_word *old = m->global_words;
  const size_t old_capacity = m->global_capacity;
  m->global_capacity = old_capacity ? 4 * old_capacity : 1024;
  m->global_words = SMEM_NEW(m->arena, global_word, m->global_capacity);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].run == m->run) *find_word(m, old[i].word) = old[i];
}

memory_byte *run_global_byte(interpreter *m, uint64_t address) {
  if (2 * m->global_count >= m->global_capacity) {
    if (m->global_capacity < MAX_GLOBAL_WORDS) {
      grow_global_memory(m);
    } else {
      run_stop(m, RUN_CUT_SHORT);
      return m->global_words->bytes + address % 8;
    }
  }
  global_word *entry = find_word(m, address / 8);
  if (entry->run != m->run) {
    *entry = (global_word){.word = address / 8, .run = m->run};
    m->global_count++;
  }
  return &entry->bytes[address % 8];
}

// Seldom negative, since few kernels are meant for negative indices and sizes.
static uint64_t patterned(const cursor *c, uint64_t address, unsigned bytes) {
  const run_setup *setup = c->m->setup;
  const smem_id compared = c->m->facts->compared_to[c->at->id];
  const uint64_t index = address % (UINT64_C(1) << BUFFER_SHIFT) / bytes;
  const uint64_t random = mix_bits(address ^ mix_bits(setup->data_value));
  switch (setup->pattern) {
  case DATA_EQUAL: return setup->data_value;
  case DATA_BITS: return random & 1;
  case DATA_SMALL: return random & 7;
  case DATA_BYTES: return random & 0xff;
  case DATA_WIDE: return (random & 0xfffffff) >> (random >> 60 & 12);
  case DATA_SPARSE: return mix_bits(index / SMEM_WARP_SIZE + setup->data_value) & 1 ? 1 << 20 : 0;
  case DATA_STRIDED: return (index % 4096 + 1) * setup->data_value;
  case DATA_FROM_ONE: return (index & 0xffffff) + 1;
  case DATA_SIGNED: return (random & 0x1ff) - 0x100;
  case DATA_COMPARED:
    return compared != SMEM_NONE && random % 4 ? c->m->kernel->insts[compared].imm
                                               : index & 0xffffff;
  case DATA_DESCENDING: return ~index & 0xfff;
  default: return index & 0xffffff;
  }
}

static uint64_t made_up_value(const cursor *c, unsigned lane, uint64_t address, unsigned bytes) {
  const run_setup *setup = c->m->setup;
  for (size_t i = 0; setup->lead && i < setup->lead->count; i++) {
    const smem_hint *hint = &setup->lead->items[i];
    if (hint->op == SMEM_OP_LOAD && hint->index == c->at->id &&
        (hint->thread == SMEM_NONE || hint->thread == thread_of(c->w, lane)))
      return hint->value;
  }
  if ((c->inst->flags & SMEM_POINTER) && bytes == 8)
    return run_buffer_address(LOADED_BUFFERS / 2 + mix_bits(address) % LOADED_BUFFERS);
  const uint64_t value = patterned(c, address, bytes);
  const bool floating =
      (c->inst->flags & SMEM_FLOATING) || c->m->facts->used_as[c->at->id] == USED_AS_FLOAT;
  if (!floating || (bytes != 4 && bytes != 8)) return value;
  return smem_float_bits((double)(int64_t)value, bytes * 8);
}

void run_supply_global(const cursor *c, unsigned lane, scalar address, unsigned bytes) {
  interpreter *m = c->m;
  const region *from = &m->regions.items[address.origin];
  const uint8_t *contents = NULL;
  const uint64_t offset = address.bits - from->base;
  if (address.origin && from->kind == REGION_GLOBAL)
    contents = m->kernel->globals[from->index].contents;
  const bool outside = contents && (offset > from->bytes || from->bytes - offset < bytes);
  const uint64_t value = contents ? 0 : made_up_value(c, lane, address.bits, bytes);
  const uint16_t rests = contents ? (outside ? RESTS_GUESS : 0) : RESTS_DATA | RESTS_RAW_DATA;
  memory_byte *byte = NULL;
  for (unsigned i = 0; i < bytes; i++) {
    byte = i && (address.bits + i) % 8 ? byte + 1 : run_global_byte(m, address.bits + i);
    if (byte->written) continue;
    const uint8_t part = contents && !outside ? contents[offset + i] : (uint8_t)(value >> 8 * i);
    *byte = (memory_byte){.value = part, .written = true, .rests = rests};
  }
}
