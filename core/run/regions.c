#include "run/regions.h"

enum { MAX_LOCAL_BYTES = 4 << 20, MAX_REGIONS = 1 << 18 };

struct region_table {
  SMEM_LIST(region) list; // the unknown one, the objects, the globals; then locals and claims
  size_t lasting;         // those before the locals
  uint64_t dynamic_base, frame_bytes;
};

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
  return align_up(static_end + shift, alignment) - shift + kernel->start;
}

struct region_table *run_new_regions(smem_arena *arena, const smem_kernel *kernel) {
  struct region_table *table = SMEM_NEW(arena, struct region_table, 1);
  SMEM_PUSH(arena, table->list, (region){.kind = REGION_GLOBAL, .index = SMEM_NONE});
  uint64_t next = FIRST_SHARED_ADDRESS;
  for (smem_id i = 0; i < kernel->object_count; i++) {
    const smem_object *object = &kernel->objects[i];
    next = align_up(align_up(next, 16), object->alignment);
    SMEM_PUSH(arena, table->list,
              (region){.kind = REGION_SHARED, .index = i, .base = next, .bytes = object->bytes});
    next += object->bytes < MAX_SHARED_BYTES ? object->bytes : MAX_SHARED_BYTES;
  }
  table->dynamic_base = dynamic_start(kernel, next);
  for (smem_id i = 0; i < kernel->global_count; i++)
    SMEM_PUSH(arena, table->list,
              (region){.kind = REGION_GLOBAL,
                       .index = i,
                       .base = run_buffer_address(kernel->param_count + (uint64_t)i),
                       .bytes = kernel->globals[i].bytes});
  table->lasting = table->list.count;
  return table;
}

bool run_reset_regions(interpreter *m) {
  struct region_table *table = m->regions;
  const smem_kernel *kernel = m->kernel;
  table->list.count = table->lasting;

  for (smem_id i = 0; i < kernel->object_count; i++) {
    if (!kernel->objects[i].dynamic) continue;
    // Each has all the launch's bytes from its own start.
    region *view = &table->list.items[i + 1];
    view->base = table->dynamic_base + kernel->objects[i].shift;
    view->bytes = m->setup->dynamic_bytes.bits;
    if (view->base + view->bytes > MAX_SHARED_BYTES) return false;
  }
  table->frame_bytes = 0;
  for (smem_id id = 0; id < kernel->blocks[0].end; id++) {
    if (kernel->insts[id].op != SMEM_OP_LOCAL || !m->code->needed[id]) continue;
    if (kernel->insts[id].imm > MAX_LOCAL_BYTES) return false;
    SMEM_PUSH(m->arena, table->list,
              (region){.kind = REGION_LOCAL,
                       .index = id,
                       .base = LOCAL_WINDOW + table->frame_bytes,
                       .bytes = kernel->insts[id].imm});
    table->frame_bytes += align_up(kernel->insts[id].imm, 16);
  }
  if (table->frame_bytes * thread_limit(m) > MAX_LOCAL_BYTES) return false;
  return table->dynamic_base <= MAX_SHARED_BYTES;
}

scalar run_address_of(const interpreter *m, smem_id id) {
  const struct region_table *table = m->regions;
  const smem_inst *inst = &m->kernel->insts[id];
  SMEM_ASSERT(m->arena, inst->op == SMEM_OP_OBJECT || inst->op == SMEM_OP_GLOBAL ||
                            inst->op == SMEM_OP_LOCAL);
  size_t origin = 1 + inst->imm;
  if (inst->op == SMEM_OP_GLOBAL) origin += m->kernel->object_count;
  if (inst->op == SMEM_OP_LOCAL) {
    origin = table->lasting;
    while (origin < table->list.count && table->list.items[origin].index != id) origin++;
    if (origin == table->list.count) return (scalar){.rests = RESTS_GUESS};
  }
  return (scalar){.bits = table->list.items[origin].base, .origin = (uint32_t)origin};
}

const region *run_regions(const interpreter *m) { return m->regions->list.items; }

const region *run_object_region(const interpreter *m, smem_id object) {
  SMEM_ASSERT(m->arena, object < m->kernel->object_count);
  return &m->regions->list.items[object + 1];
}

uint32_t run_shared_origin_at(const interpreter *m, uint64_t address) {
  const region *regions = m->regions->list.items;
  for (uint32_t i = 1; i <= m->kernel->object_count; i++)
    if (address - regions[i].base < regions[i].bytes) return i;
  return 0;
}

uint64_t run_frame_bytes(const interpreter *m) { return m->regions->frame_bytes; }

uint32_t run_add_claim(interpreter *m, region claim) {
  SMEM_ASSERT(m->arena, claim.kind == REGION_CLAIM && claim.bytes && claim.stride > 0);
  if (m->regions->list.count == MAX_REGIONS) return 0;
  SMEM_PUSH(m->arena, m->regions->list, claim);
  return (uint32_t)m->regions->list.count - 1;
}

bool run_is_on_claim(const region *claim, int64_t offset, uint64_t bytes) {
  const uint64_t from_first = (uint64_t)offset - claim->base;
  const uint64_t pitch = (uint64_t)claim->stride * claim->bytes;
  if ((int64_t)from_first < 0 || claim->count <= 0) return false;
  if (claim->stride == 1) return from_first + bytes <= (uint64_t)claim->count * claim->bytes;
  return from_first / pitch < (uint64_t)claim->count && from_first % pitch + bytes <= claim->bytes;
}
