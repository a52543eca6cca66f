// Where a matrix that wgmma or tcgen05 reads lies in shared memory, after "Shared Memory Matrix
// Layout" in the PTX ISA. It is a grid of atoms. An atom has 8 rows, each as wide as the swizzle,
// which only moves the 16-byte cells of a row among themselves.
#ifndef SMEM_IR_OPERAND_H
#define SMEM_IR_OPERAND_H

#include "ir/kernel.h"

enum { SMEM_CELL_BYTES = 16, SMEM_ATOM_ROWS = 8, SMEM_DESCRIPTOR_FIELD_BITS = 14 };

// The fields of an SMEM_OP_OPERAND_READ's shape, by their lowest bits.
enum {
  SMEM_SHAPE_LINES = 0,       // M or N, in elements
  SMEM_SHAPE_DEPTH = 10,      // K, in bytes
  SMEM_SHAPE_ELEMENT = 18,    // its bytes, if it is transposed
  SMEM_SHAPE_TRANSPOSED = 22, // M or N is the contiguous one
  SMEM_SHAPE_IS_A = 23,
  SMEM_SHAPE_UNKNOWN = 24, // a form that is not modelled
};

typedef struct {
  uint32_t count, pitch;
} smem_stride;

typedef struct {
  uint32_t row_bytes;  // 16 without a swizzle
  uint32_t used_bytes; // of each row, from the start's own column on
  smem_stride lines, depth;
  bool is_a;
} smem_operand_layout;

// Ignores the descriptor's start address. False for a form that is not modelled.
bool smem_lay_out_operand(smem_queue queue, uint64_t descriptor, uint32_t shape,
                          smem_operand_layout *layout);

// Where the byte at that address before swizzling is.
static inline uint64_t smem_swizzled(uint64_t address, uint32_t row_bytes) {
  return address ^ (address >> 3 & (row_bytes - SMEM_CELL_BYTES));
}

#endif
