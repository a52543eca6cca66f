// What wgmma and tcgen05 do in shared memory. Their results are unknowns.
#include "import/ptx_step.h"
#include "ir/operand.h"

#include <stdlib.h>
#include <string.h>

enum { DENSE_DEPTH = 32, WARPGROUP_LINES = 64, FRAGMENT_REGISTERS = 4 };

typedef struct {
  smem_id lines, transposed, is_unknown; // of 32 bits; the last two are 0 or 1
  unsigned depth, element;
  bool is_a;
} matrix;

static smem_id number(smem_builder *b, uint64_t value) { return smem_build_constant(b, 32, value); }

static smem_id field(smem_builder *b, smem_id word, unsigned lowest, unsigned bits) {
  return smem_build_with(b, SMEM_OP_AND, smem_build_with(b, SMEM_OP_LSHR, word, lowest),
                         (UINT64_C(1) << bits) - 1);
}

static smem_id with_field(smem_builder *b, smem_id word, smem_id value, unsigned lowest) {
  return smem_build_binary(b, SMEM_OP_ADD, word, smem_build_with(b, SMEM_OP_SHL, value, lowest), 0);
}

static smem_id pair_of_blocks(const smem_ptx_step *step) {
  smem_builder *b = step->b;
  if (!smem_ptx_has(step, "cta_group::2")) return SMEM_NONE;
  const smem_id first = smem_build_with(b, SMEM_OP_AND, smem_ptx_cluster_rank(b), ~UINT32_C(1));
  return smem_build_binary(b, SMEM_OP_SHL, number(b, 3), first, 0);
}

static void read_matrix(const smem_ptx_step *step, uint32_t source, smem_queue queue, matrix m) {
  smem_builder *b = step->b;
  const smem_id descriptor = smem_ptx_source(step, source, 64);
  const smem_id start = smem_build_with(
      b, SMEM_OP_MUL, field(b, descriptor, 0, SMEM_DESCRIPTOR_FIELD_BITS), SMEM_CELL_BYTES);
  smem_id shape = number(b, m.depth << SMEM_SHAPE_DEPTH | m.element << SMEM_SHAPE_ELEMENT |
                                (unsigned)m.is_a << SMEM_SHAPE_IS_A);
  shape = with_field(b, shape, m.lines, SMEM_SHAPE_LINES);
  shape = with_field(b, shape, m.transposed, SMEM_SHAPE_TRANSPOSED);
  shape = with_field(b, shape, m.is_unknown, SMEM_SHAPE_UNKNOWN);
  const smem_id operands[] = {smem_build_pointer(b, start, true), descriptor, shape,
                              pair_of_blocks(step)};
  smem_build_access(b, SMEM_OP_OPERAND_READ, smem_integer(0), queue,
                    operands[3] == SMEM_NONE ? 3 : 4, operands);
}

// The sources are A, B, two for sparsity, the scale of D, those of A and B, and whether A and B are
// transposed. A may be in registers, and only 16-bit types can be transposed.
bool smem_ptx_warpgroup_product(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  const char *shape = strstr(step->opcode, ".m64n");
  const unsigned long lines = shape ? strtoul(shape + strlen(".m64n"), NULL, 10) : 0;
  const bool is_sparse = smem_ptx_has(step, "sp"), in_registers = step->has_group;
  const bool may_transpose = smem_ptx_type_of(step, 1).bits == 16;
  const uint32_t second = in_registers ? FRAGMENT_REGISTERS : 1;
  const uint32_t flags = second + 4 + 2 * is_sparse;
  const bool has_flags = may_transpose && step->in_count == flags + 2 - in_registers;
  if (!lines || lines > 256 || step->is_intrinsic || step->in_count < second + 2 ||
      (!has_flags && step->in_count > flags))
    return false;
  for (int is_a = !in_registers; is_a >= 0; is_a--) {
    const smem_id flag =
        has_flags ? smem_ptx_source(step, step->in_count - 1 - is_a, 1) : SMEM_NONE;
    read_matrix(
        step, is_a ? 0 : second, SMEM_QUEUE_MATRICES,
        (matrix){.lines = number(b, is_a ? WARPGROUP_LINES : lines),
                 .transposed = has_flags ? smem_build_resize(b, flag, 32, false) : number(b, 0),
                 .is_unknown = number(b, 0),
                 .depth = DENSE_DEPTH << (is_sparse && !is_a),
                 .element = 2,
                 .is_a = is_a});
  }
  // The sums owe nothing to the addresses in the descriptors.
  for (uint32_t i = 0; i < step->out_count; i++)
    step->out[i] = smem_build_unknown(b, "the result of a wgmma", smem_integer(32), 0, NULL);
  return true;
}

// The sources are D, A, B, the address of the sparsity, and the instruction's descriptor. With
// cta_group::2 each block of the pair holds half of the lines.
bool smem_ptx_tensor_product(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  const bool is_sparse = smem_ptx_has(step, "sp"), is_paired = smem_ptx_has(step, "cta_group::2");
  if (step->in_count < 5U + is_sparse || !(step->in_brackets & 1)) return false;
  const smem_id word = smem_ptx_source(step, 3 + is_sparse, 32);
  smem_id is_unknown = field(b, word, 31, 1); // a wider K; or with .ws, a shift of B
  if (smem_ptx_has(step, "ws"))
    is_unknown = smem_build_binary(b, SMEM_OP_OR, is_unknown, field(b, word, 30, 1), 0);
  const int kind = smem_ptx_choice(step, "kind::f16 kind::tf32");
  for (int is_a = !(step->in_brackets >> 1 & 1); is_a >= 0; is_a--) {
    const smem_id eighths =
        is_a ? smem_build_with(b, SMEM_OP_SHL, field(b, word, 24, 5), 1) : field(b, word, 17, 6);
    read_matrix(step, is_a ? 1 : 2, SMEM_QUEUE_TENSOR,
                (matrix){.lines = smem_build_with(b, SMEM_OP_MUL, eighths, is_paired ? 4 : 8),
                         .transposed = field(b, word, is_a ? 15 : 16, 1),
                         .is_unknown = is_unknown,
                         .depth = DENSE_DEPTH << (is_sparse && !is_a),
                         .element = kind < 0 ? 1 : 2U << kind});
  }
  return true;
}

bool smem_ptx_tensor_copy(smem_ptx_step *step, int variant) {
  (void)variant;
  static const unsigned LINES[] = {128, 4, 128, 64, 32};
  smem_builder *b = step->b;
  const int shape = smem_ptx_choice(step, "128x256b 4x256b 128x128b 64x128b 32x128b");
  if (step->in_count != 2 || shape < 0 || step->is_intrinsic) return false;
  read_matrix(
      step, 1, SMEM_QUEUE_TENSOR,
      (matrix){number(b, LINES[shape]), number(b, 0), number(b, 0), shape < 2 ? 32 : 16, 0, false});
  return true;
}

// On the GPUs that have tcgen05, the low word of a generic address is the address in the window.
// ThunderKittens passes each for the other.
static smem_id shared_operand(const smem_ptx_step *step) {
  const bool is_pointer = step->b->insts.items[step->in[0]].flags & SMEM_POINTER;
  return is_pointer ? smem_build_space(step->b, step->in[0], true) : smem_ptx_address(step, 0);
}

bool smem_ptx_tensor_commit(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  const bool multicasts = smem_ptx_has(step, "multicast::cluster");
  if (step->in_count != 1U + multicasts || step->is_intrinsic) return false;
  smem_id operands[] = {shared_operand(step), number(b, 1), SMEM_NONE};
  if (multicasts) operands[2] = smem_build_resize(b, smem_ptx_source(step, 1, 16), 32, false);
  smem_build_access(b, SMEM_OP_MBARRIER_ARRIVE, smem_integer(64), SMEM_ARRIVE_AFTER_TENSOR_WORK,
                    2 + multicasts, operands);
  return true;
}

bool smem_ptx_aligned(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_build(step->b, SMEM_OP_LANES_MEET, smem_integer(0), 2, 1,
             (smem_id[]){number(step->b, UINT32_MAX)});
  return true;
}

// The warp makes one store.
bool smem_ptx_tensor_allocate(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  if (step->in_count != 2) return false;
  const smem_id operands[] = {
      shared_operand(step),
      smem_build_unknown(b, "an address in tensor memory", smem_integer(32), 0, NULL)};
  b->when =
      smem_build_with(b, SMEM_OP_EQ, smem_build(b, SMEM_OP_LANE, smem_integer(32), 0, 0, NULL), 0);
  smem_build_access(b, SMEM_OP_STORE, smem_integer(0), 4, 2, operands);
  b->when = SMEM_NONE;
  return true;
}
