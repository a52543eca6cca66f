#include "ir/operand.h"

static uint32_t field(uint64_t word, unsigned lowest, unsigned bits) {
  return (uint32_t)(word >> lowest) & ((1U << bits) - 1);
}

static uint32_t atoms(uint32_t length, uint32_t each) { return (length + each - 1) / each; }

// Both formats have the swizzle in their two highest bits, with the same meanings. tcgen05's bit
// 61 picks atoms of another kind, and its bit 52 makes the leading offset an address.
bool smem_lay_out_operand(smem_queue queue, uint64_t descriptor, uint32_t shape,
                          smem_operand_layout *layout) {
  static const uint32_t ROW_BYTES[] = {16, 128, 64, 32};
  const uint32_t row = ROW_BYTES[descriptor >> 62];
  const uint32_t leading = SMEM_CELL_BYTES * field(descriptor, 16, SMEM_DESCRIPTOR_FIELD_BITS);
  const uint32_t stride = SMEM_CELL_BYTES * field(descriptor, 32, SMEM_DESCRIPTOR_FIELD_BITS);
  const uint32_t lines = field(shape, SMEM_SHAPE_LINES, 10);
  const uint32_t depth = field(shape, SMEM_SHAPE_DEPTH, 8);
  const uint32_t element = field(shape, SMEM_SHAPE_ELEMENT, 4);
  const bool is_transposed = field(shape, SMEM_SHAPE_TRANSPOSED, 1), is_swizzled = row > 16;
  if (!lines || !depth || (is_transposed && !element) || field(shape, SMEM_SHAPE_UNKNOWN, 1) ||
      field(descriptor, 49, 3) ||
      (queue == SMEM_QUEUE_TENSOR && (field(descriptor, 61, 1) || field(descriptor, 52, 1))))
    return false;
  *layout = (smem_operand_layout){.row_bytes = row, .is_a = field(shape, SMEM_SHAPE_IS_A, 1)};
  if (is_transposed) {
    layout->used_bytes = lines * element < row ? lines * element : row;
    layout->lines = (smem_stride){atoms(lines * element, row), is_swizzled ? leading : stride};
    layout->depth =
        (smem_stride){atoms(depth, SMEM_ATOM_ROWS * element), is_swizzled ? stride : leading};
  } else {
    layout->used_bytes = is_swizzled ? depth : row;
    layout->lines = (smem_stride){atoms(lines, SMEM_ATOM_ROWS), stride};
    layout->depth = (smem_stride){is_swizzled ? 1 : atoms(depth, row), leading};
  }
  return layout->used_bytes <= row;
}
