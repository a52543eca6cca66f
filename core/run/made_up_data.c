#include "run/made_up_data.h"

// Of the pointers that are loaded from global memory. They stay far below the shared window.
enum { LOADED_BUFFERS = 1 << 16 };

static bool is_float(const cursor *c) {
  return (c->inst->flags & (SMEM_FLOATING | SMEM_OF_FLOAT)) ||
         c->m->facts->used_as[c->at->id] == USED_AS_FLOAT;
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
  case DATA_IDENTITY: return is_float(c) && index % setup->data_value == 0;
  case DATA_DESCENDING: return ~index & 0xfff;
  default: return index & 0xffffff;
  }
}

uint64_t run_made_up_value(const cursor *c, unsigned lane, uint64_t address, unsigned bytes) {
  const run_setup *setup = c->m->setup;
  for (size_t i = 0; setup->lead && i < setup->lead->count; i++) {
    const smem_hint *hint = &setup->lead->items[i];
    if (hint->op == SMEM_OP_LOAD && hint->index == c->at->id &&
        (hint->thread == SMEM_NONE || hint->thread == thread_of(c->w, lane)))
      return hint->value;
  }
  if ((c->inst->flags & SMEM_POINTER) && bytes == 8)
    return run_buffer_address(LOADED_BUFFERS / 2 + mix_bits(address) % LOADED_BUFFERS);
  // A copy moves words, two of which make a double.
  if (bytes == 4 && c->inst->op == SMEM_OP_COPY && is_float(c) && c->m->facts->prefers_doubles)
    return (uint32_t)(run_made_up_value(c, lane, address & ~UINT64_C(7), 8) >> 8 * (address & 4));
  const bool is_flag = setup->flags && setup->flags[c->at->id];
  const uint64_t value = is_flag ? setup->flag_value : patterned(c, address, bytes);
  if (!is_float(c) || (bytes != 4 && bytes != 8)) return value;
  if (setup->pattern == DATA_ONE_FLOAT && !is_flag)
    return smem_float_bits(smem_float_value(setup->data_value, 64), bytes * 8);
  return smem_float_bits((double)(int64_t)value, bytes * 8);
}
