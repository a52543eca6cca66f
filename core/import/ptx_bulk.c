// PTX's bulk copies, transaction counts, fences and cluster instructions as core operations. A copy
// that an mbarrier counts is its accesses, and then the bytes that they land.
#include "import/ptx_step.h"

#include <string.h>

enum { BULK_ALIGNMENT = 16, TENSOR_ALIGNMENT = 128, TENSOR_MAP_BYTES = 128, RESPONSE_BYTES = 16 };

// `blocks` may be SMEM_NONE.
static smem_id build_sized(smem_builder *b, smem_op op, uint64_t imm, uint16_t flags,
                           smem_id address, smem_id bytes, smem_id blocks) {
  return smem_build_access(b, op, (smem_scalar){0, flags}, imm, blocks == SMEM_NONE ? 2 : 3,
                           (smem_id[]){address, bytes, blocks});
}

// Where the source after so many addresses is; the count of sources if there are fewer.
static uint32_t address_number(const smem_ptx_step *step, unsigned earlier) {
  uint64_t rest = step->in_brackets;
  while (earlier--) rest &= rest - 1;
  return rest ? (uint32_t)__builtin_ctzll(rest) : step->in_count;
}

static smem_id shared_source(const smem_ptx_step *step, uint32_t index) {
  return smem_build_pointer(step->b, step->in[index], true);
}

static smem_id bytes_of_copy(const smem_ptx_step *step, uint32_t global, uint32_t size) {
  smem_builder *b = step->b;
  if (!smem_ptx_has(step, "tensor")) return smem_ptx_source(step, size, 32);
  const bool is_tiled = !strstr(step->opcode, "im2col") && !strstr(step->opcode, "tile::");
  const smem_id map = smem_build_pointer(b, step->in[global], false);
  return smem_build(b, SMEM_OP_BOX, smem_integer(32),
                    (global ? 0 : SMEM_BOX_STORED) | (is_tiled ? 0 : SMEM_BOX_NOT_TILED), 1, &map);
}

static void need_alignment(const smem_ptx_step *step, smem_id access) {
  const uint64_t bytes = smem_ptx_has(step, "tensor") ? TENSOR_ALIGNMENT : BULK_ALIGNMENT;
  if (!step->b->exhausted) step->b->insts.items[access].alignment[0] = (uint8_t)bytes;
}

// A tensor's buffer is taken to be one of its own.
static bool store(smem_ptx_step *step, uint32_t source) {
  smem_builder *b = step->b;
  const smem_id bytes = bytes_of_copy(step, 0, source + 1);
  need_alignment(step, build_sized(b, SMEM_OP_BULK_READ, SMEM_QUEUE_STORES, 0,
                                   shared_source(step, source), bytes, SMEM_NONE));
  if (smem_ptx_has(step, "tensor")) {
    smem_build_outside(b, true);
    return true;
  }
  const smem_id operands[] = {smem_build_pointer(b, step->in[0], false),
                              smem_build_unknown(b, "a copied byte", smem_integer(8), 0, NULL),
                              smem_build_resize(b, bytes, 64, false)};
  smem_build_access(b, SMEM_OP_FILL, smem_integer(0), 0, 3, operands);
  return true;
}

bool smem_ptx_bulk_copy(smem_ptx_step *step, int reduces) {
  smem_builder *b = step->b;
  const uint32_t source = address_number(step, 1), barrier = address_number(step, 2);
  if (!(step->in_brackets & 1) || source + !smem_ptx_has(step, "tensor") >= step->in_count)
    return false;
  if (smem_ptx_has(step, "bulk_group")) return store(step, source);
  const bool multicasts = smem_ptx_has(step, "multicast::cluster");
  const uint32_t trailing = multicasts + smem_ptx_has(step, "L2::cache_hint");
  if (barrier + trailing >= step->in_count) return false;
  const smem_id bytes = bytes_of_copy(step, source, source + 1);
  smem_id blocks = SMEM_NONE;
  if (multicasts)
    blocks = smem_build_resize(b, smem_ptx_source(step, step->in_count - trailing, 16), 32, false);
  if (!smem_ptx_has(step, "global"))
    need_alignment(step, build_sized(b, SMEM_OP_BULK_READ, SMEM_QUEUE_LOADS, 0,
                                     shared_source(step, source), bytes, SMEM_NONE));
  need_alignment(step, build_sized(b, SMEM_OP_BULK_WRITE, SMEM_QUEUE_LOADS,
                                   reduces ? SMEM_ATOMIC_ACCESS : 0, shared_source(step, 0), bytes,
                                   blocks));
  const bool in_pairs = multicasts && smem_ptx_has(step, "cta_group::2");
  build_sized(b, SMEM_OP_MBARRIER_BYTES, in_pairs ? SMEM_BYTES_LANDED_IN_PAIRS : SMEM_BYTES_LANDED,
              0, shared_source(step, barrier), bytes, blocks);
  return true;
}

// Real code lets one lane release a stage for its warp with no more than the wait for a wgmma
// before it, so that counts as a warp barrier.
bool smem_ptx_queue_group(smem_ptx_step *step, int queue) {
  smem_builder *b = step->b;
  const bool waits = smem_ptx_has(step, "wait_group");
  uint64_t pending = 0;
  if (step->in_count != waits ||
      (waits && (!smem_built_constant(b, step->in[0], &pending) || pending > INT32_MAX)))
    return false;
  smem_build(b, waits ? SMEM_OP_QUEUE_WAIT : SMEM_OP_QUEUE_COMMIT, smem_integer(0), (uint64_t)queue,
             waits, (smem_id[]){smem_build_constant(b, 32, pending)});
  if (waits && queue == SMEM_QUEUE_MATRICES)
    smem_build(b, SMEM_OP_WARP_BARRIER, smem_integer(0), 0, 1,
               (smem_id[]){smem_build_constant(b, 32, UINT32_MAX)});
  return true;
}

static void send(const smem_ptx_step *step, smem_queue queue, uint16_t flags, uint64_t size,
                 smem_id blocks) {
  smem_builder *b = step->b;
  smem_id addresses[2];
  for (int i = 0; i < 2; i++)
    addresses[i] = smem_build_space(b, smem_ptx_address(step, i ? step->in_count - 1 : 0), true);
  const smem_id bytes = smem_build_constant(b, 32, size);
  build_sized(b, SMEM_OP_BULK_WRITE, queue, flags, addresses[0], bytes, blocks);
  build_sized(b, SMEM_OP_MBARRIER_BYTES, SMEM_BYTES_LANDED, 0, addresses[1], bytes, blocks);
}

// st.async and red.async
bool smem_ptx_message(smem_ptx_step *step, int reduces) {
  const unsigned bits = smem_ptx_type_of(step, 0).bits;
  if (step->in_count < 3 || bits < 32 || address_number(step, 1) != step->in_count - 1)
    return false;
  send(step, SMEM_QUEUE_MESSAGES, reduces ? SMEM_ATOMIC_ACCESS : 0,
       (uint64_t)(step->in_count - 2) * bits / 8, SMEM_NONE);
  return true;
}

bool smem_ptx_try_cancel(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  if (step->in_count != 2 || step->is_intrinsic) return false;
  smem_id blocks = SMEM_NONE;
  if (smem_ptx_has(step, "multicast::cluster::all")) {
    const smem_id past = smem_build_binary(b, SMEM_OP_SHL, smem_build_constant(b, 32, 1),
                                           smem_ptx_cluster_size(b), 0);
    blocks = smem_build_with(b, SMEM_OP_SUB, past, 1);
  }
  send(step, SMEM_QUEUE_LOADS, 0, RESPONSE_BYTES, blocks);
  return true;
}

bool smem_ptx_query_cancel(smem_ptx_step *step, int variant) {
  (void)variant;
  const int part =
      smem_ptx_choice(step, "is_canceled get_first_ctaid::x get_first_ctaid::y get_first_ctaid::z");
  if (step->in_count != 1) return false;
  for (uint32_t i = 0; i < step->out_count && i < (part < 0 ? 3U : 1U); i++) {
    const unsigned which = part < 0 ? 1 + i : (unsigned)part;
    step->out[i] = smem_build_function(step->b, (smem_function)(SMEM_FUNCTION_CANCELED + which),
                                       "the answer to a try_cancel", which ? 32 : 1, 1, step->in);
  }
  return true;
}

static void fill(smem_builder *b, smem_id address, smem_id byte, smem_id bytes) {
  smem_build_access(b, SMEM_OP_FILL, smem_integer(0), 0, 3,
                    (smem_id[]){smem_build_space(b, address, false), byte, bytes});
}

bool smem_ptx_bulk_zeros(smem_ptx_step *step, int variant) {
  (void)variant;
  if (step->in_count != 3) return false;
  fill(step->b, smem_ptx_address(step, 0), smem_build_constant(step->b, 8, 0),
       smem_ptx_source(step, 1, 64));
  return true;
}

// A kernel can change a map in shared or global memory, but none that is its parameter.
bool smem_ptx_tensor_map(smem_ptx_step *step, int replaces) {
  smem_builder *b = step->b;
  if (step->in_count < 2 || step->is_intrinsic) return false;
  const smem_id bytes = smem_build_constant(b, 64, TENSOR_MAP_BYTES);
  if (!replaces)
    smem_build_access(b, SMEM_OP_READ_ROWS, smem_integer(0), TENSOR_MAP_BYTES, 3,
                      (smem_id[]){shared_source(step, 1), bytes, smem_build_constant(b, 64, 1)});
  fill(b, replaces ? smem_ptx_address(step, 0) : smem_build_pointer(b, step->in[0], false),
       smem_build_unknown(b, "a byte of a tensor map", smem_integer(8), 0, NULL), bytes);
  return true;
}

bool smem_ptx_transaction(smem_ptx_step *step, int kind) {
  if (step->in_count != 2) return false;
  build_sized(step->b, SMEM_OP_MBARRIER_BYTES, (uint64_t)kind, 0, smem_ptx_address(step, 0),
              smem_ptx_source(step, 1, 32), SMEM_NONE);
  return true;
}

// A fence of all memory orders nothing without an atomic flag or a relaxed arrival, and no proof
// relies on those.
bool smem_ptx_fence(smem_ptx_step *step, int variant) {
  (void)variant;
  const bool of_proxy = smem_ptx_has(step, "proxy"), of_setup = smem_ptx_has(step, "mbarrier_init");
  const bool is_for_own_block = of_proxy && smem_ptx_choice(step, "shared::cta shared_cta") >= 0;
  step->b->has_fences |= !of_proxy && !of_setup;
  if (of_setup || (smem_ptx_choice(step, "async async::generic async_generic") >= 0 &&
                   !smem_ptx_has(step, "global")))
    smem_build(step->b, SMEM_OP_FENCE, (smem_scalar){0, is_for_own_block ? SMEM_OWN_BLOCK : 0},
               of_setup ? SMEM_FENCE_SETUP : SMEM_FENCE_PROXY, 0, NULL);
  return true;
}

bool smem_ptx_map_address(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  if (step->in_count != 2 || step->out_count != 1) return false;
  const smem_id given = smem_ptx_address(step, 0);
  const smem_id operands[] = {smem_build_space(b, given, true), smem_ptx_source(step, 1, 32)};
  const smem_id mapped = smem_build(
      b, SMEM_OP_IN_BLOCK, (smem_scalar){64, SMEM_POINTER | SMEM_SHARED_SPACE}, 0, 2, operands);
  step->out[0] = smem_build_space(b, mapped, smem_built_shared(b, given));
  return true;
}

bool smem_ptx_cluster_barrier(smem_ptx_step *step, int waits) {
  const smem_scalar type = {0, smem_ptx_has(step, "relaxed") ? SMEM_RELAXED : 0};
  if (step->in_count) return false;
  smem_build(step->b, SMEM_OP_CLUSTER_BARRIER, type, (uint64_t)waits, 0, NULL);
  return true;
}
