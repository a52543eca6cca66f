// PTX's memory instructions as core operations: plain and atomic accesses, matrix fragments,
// asynchronous copies, mbarrier objects, and images.
#include "import/ptx_step.h"

#include <stdlib.h>
#include <string.h>

enum { MATRIX_ROW_BYTES = 16, MATRIX_ROWS = 8, MBARRIER_BYTES = 8 };

static bool names_shared(const smem_ptx_step *step) {
  return smem_ptx_choice(step, "shared shared::cta shared::cluster") >= 0;
}

// Whether there are that many sources, besides a cache policy.
static bool has_sources(const smem_ptx_step *step, uint32_t count) {
  return step->in_count == count + smem_ptx_has(step, "L2::cache_hint");
}

// An intrinsic's name need not give its space, since its pointer's type does.
// cuda::ptx gives cp.async.mbarrier.arrive a shared address of 32 bits without saying so.
smem_id smem_ptx_address(const smem_ptx_step *step, uint32_t index) {
  bool shared =
      names_shared(step) ||
      (smem_ptx_has(step, "mbarrier") && smem_built_bits(step->b, step->in[index]) == 32) ||
      (smem_built_shared(step->b, step->in[index]) && step->is_intrinsic);
  return smem_build_pointer(step->b, step->in[index], shared);
}

static smem_id address_of(const smem_ptx_step *step) { return smem_ptx_address(step, 0); }

// PTX needs each access to be aligned to its whole size.
static smem_id aligned(smem_builder *b, smem_id access, uint64_t bytes) {
  smem_build_alignment(b, access, 0, bytes, bytes);
  return access;
}

static smem_id advance(smem_builder *b, smem_id address, uint64_t bytes) {
  return smem_build_offset(b, address, smem_build_constant(b, 64, bytes), 0);
}

bool smem_ptx_convert_address(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  if (step->in_count != 1 || step->out_count != 1) return false;
  // A block's own window is part of the cluster's, and a global address is a generic one.
  if (names_shared(step)) {
    bool to_shared = smem_ptx_has(step, "to");
    step->out[0] = smem_build_space(b, smem_build_pointer(b, step->in[0], !to_shared), to_shared);
  } else if (smem_ptx_has(step, "global")) {
    step->out[0] = step->in[0];
  } else {
    step->out[0] = smem_build_rebased(b, smem_build_pointer(b, step->in[0], false));
  }
  return true;
}

// For an address that `mapa` has given, SMEM_OP_IS_SHARED may be either.
bool smem_ptx_in_space(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  if (step->in_count != 1 || step->out_count != 1) return false;
  smem_id address = smem_build_pointer(b, step->in[0], false);
  smem_id shared = smem_build(b, SMEM_OP_IS_SHARED, smem_integer(1), 0, 1, &address);
  if (names_shared(step)) {
    step->out[0] = shared;
    return true;
  }
  smem_id other = smem_build_unknown(b, step->opcode, (smem_scalar){1, SMEM_PURE}, 1, &address);
  step->out[0] = smem_build_binary(b, SMEM_OP_AND, other, smem_build_not(b, shared), 0);
  return true;
}

static uint16_t ordering_flags(const smem_ptx_step *step) {
  if (smem_ptx_choice(step, "relaxed acquire release") >= 0) return SMEM_ATOMIC_ACCESS;
  return smem_ptx_has(step, "volatile") ? SMEM_VOLATILE : 0;
}

static uint32_t vector_length(const smem_ptx_step *step) {
  return 1U << (smem_ptx_choice(step, "v2 v4 v8") + 1);
}

// A 128-bit value is moved as two halves, and is not followed.
static bool transfer(smem_ptx_step *step, smem_op op) {
  smem_builder *b = step->b;
  smem_ptx_type type = smem_ptx_type_of(step, 0);
  uint32_t length = vector_length(step);
  bool loads = op == SMEM_OP_LOAD, wide = type.bits > 64;
  if (type.bits < 8 || !smem_ptx_has_types(step, 1) || !has_sources(step, loads ? 1 : 1 + length) ||
      step->out_count != (loads ? length : 0))
    return false;
  unsigned bits = wide ? 64 : type.bits;
  uint32_t parts = wide ? 2 * length : length;
  smem_id base = address_of(step), operands[16][2];
  for (uint32_t i = 0; i < parts; i++) {
    operands[i][0] = advance(b, base, i * bits / 8);
    if (loads) continue;
    operands[i][1] = wide ? smem_build_unknown(b, "half of a 128-bit value", smem_integer(64), 1,
                                               &step->in[1 + i / 2])
                          : smem_ptx_source(step, 1 + i, bits);
  }
  for (uint32_t i = 0; i < parts; i++) {
    smem_scalar part = {loads ? (uint8_t)bits : 0, ordering_flags(step)};
    if (i) part.flags |= SMEM_CONTINUES;
    if (loads && type.kind == 'f') part.flags |= SMEM_FLOATING;
    smem_id access = smem_build_access(b, op, part, bits / 8, loads ? 1 : 2, operands[i]);
    if (i == 0) aligned(b, access, (uint64_t)parts * bits / 8);
    if (!loads) continue;
    if (!wide)
      step->out[i] = access;
    else if (i % 2)
      step->out[i / 2] = smem_build_function(b, SMEM_FUNCTION_JOINED, "a 128-bit value", 64, 2,
                                             (smem_id[]){access - 1, access});
  }
  step->out_signed = type.kind == 's';
  return true;
}

bool smem_ptx_load(smem_ptx_step *step, int variant) {
  (void)variant;
  return transfer(step, SMEM_OP_LOAD);
}

bool smem_ptx_store(smem_ptx_step *step, int variant) {
  (void)variant;
  return transfer(step, SMEM_OP_STORE);
}

static smem_atomic_op atomic_op(const smem_ptx_step *step, smem_ptx_type type) {
  static const smem_atomic_op ops[] = {SMEM_ATOMIC_EXCHANGE, SMEM_ATOMIC_COMPARE_EXCHANGE,
                                       SMEM_ATOMIC_ADD,      SMEM_ATOMIC_AND,
                                       SMEM_ATOMIC_OR,       SMEM_ATOMIC_XOR,
                                       SMEM_ATOMIC_INC,      SMEM_ATOMIC_DEC,
                                       SMEM_ATOMIC_UMIN,     SMEM_ATOMIC_UMAX};
  int choice = smem_ptx_choice(step, "exch cas add and or xor inc dec min max");
  if (choice < 0 || type.kind == 'x' || type.bits > 64) return SMEM_ATOMIC_OTHER;
  smem_atomic_op op = ops[choice];
  if (type.kind == 'f')
    return op == SMEM_ATOMIC_ADD && type.bits >= 32 ? SMEM_ATOMIC_FLOAT_ADD : SMEM_ATOMIC_OTHER;
  // The scoped intrinsics for min and max do not say whether they are signed.
  if (choice >= 8 && type.kind == 'b') return SMEM_ATOMIC_OTHER;
  if (choice >= 8 && type.kind == 's') return choice == 8 ? SMEM_ATOMIC_SMIN : SMEM_ATOMIC_SMAX;
  return op;
}

bool smem_ptx_atomic(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  smem_ptx_type type = smem_ptx_type_of(step, 0);
  smem_atomic_op op = atomic_op(step, type);
  bool wide = type.bits > 64, compares = op == SMEM_ATOMIC_COMPARE_EXCHANGE;
  uint32_t length = vector_length(step);
  if (type.bits < 8 || !smem_ptx_has_types(step, 1) ||
      !has_sources(step, 1 + length + smem_ptx_has(step, "cas")))
    return false;
  unsigned bits = wide ? 64 : type.bits;
  smem_id base = address_of(step);
  for (uint32_t i = 0; i < (wide ? 2 * length : length); i++) {
    smem_id operands[3] = {advance(b, base, i * bits / 8), SMEM_NONE, SMEM_NONE};
    operands[1] = smem_ptx_source(step, 1 + (wide ? 0 : i) + compares, bits);
    if (compares) operands[2] = smem_ptx_source(step, 1, bits);
    smem_scalar part = {(uint8_t)bits, i ? SMEM_CONTINUES : 0};
    smem_id old = smem_build_access(b, SMEM_OP_ATOMIC, part, op, 2 + compares, operands);
    if (i == 0) aligned(b, old, (uint64_t)length * type.bits / 8);
    if (!wide && i < step->out_count) step->out[i] = old;
  }
  return true;
}

static smem_id build_rows(smem_builder *b, smem_op op, smem_id address, smem_id pitch,
                          unsigned rows, unsigned row_bytes) {
  smem_id operands[] = {address, pitch, smem_build_constant(b, 64, rows)};
  return smem_build_access(b, op, smem_integer(0), row_bytes, 3, operands);
}

// ldmatrix and stmatrix: each of the first 8, 16 or 32 lanes names one row of 16 bytes.
bool smem_ptx_matrix_rows(smem_ptx_step *step, int variant) {
  smem_builder *b = step->b;
  int log_matrices = smem_ptx_choice(step, "x1 x2 x4");
  if (log_matrices < 0 || !smem_ptx_has(step, "m8n8") || smem_ptx_type_of(step, 0).bits != 16 ||
      step->in_count != 1 + (variant == SMEM_OP_WRITE_ROWS ? 1U << log_matrices : 0))
    return false;
  smem_id outer = b->when;
  unsigned lanes = MATRIX_ROWS << log_matrices;
  if (lanes < SMEM_WARP_SIZE) {
    smem_id lane = smem_build(b, SMEM_OP_LANE, smem_integer(32), 0, 0, NULL);
    b->when = smem_build_with(b, SMEM_OP_ULT, lane, lanes);
    if (outer != SMEM_NONE) b->when = smem_build_binary(b, SMEM_OP_AND, outer, b->when, 0);
  }
  smem_id address = address_of(step);
  smem_id pitch = smem_build_constant(b, 64, MATRIX_ROW_BYTES);
  aligned(b, build_rows(b, (smem_op)variant, address, pitch, 1, MATRIX_ROW_BYTES),
          MATRIX_ROW_BYTES);
  b->when = outer;
  return true;
}

// Reads M, N and K from "m16n16k16".
static bool parse_shape(const char *opcode, unsigned long extents[3]) {
  for (const char *at = strstr(opcode, ".m"); at; at = strstr(at + 1, ".m")) {
    const char *next = at + 1;
    unsigned found = 0;
    for (; found < 3 && *next == "mnk"[found]; found++) {
      char *end = NULL;
      extents[found] = strtoul(next + 1, &end, 10);
      next = end;
    }
    if (found == 3) return extents[0] <= 256 && extents[1] <= 256 && extents[2] <= 256;
  }
  return false;
}

// wmma.load and wmma.store: A is M by K, B is K by N, and C and D are M by N. The stride counts
// elements, and is the length of a row or column unless it is given.
bool smem_ptx_fragment(smem_ptx_step *step, int variant) {
  smem_builder *b = step->b;
  unsigned long extents[3];
  int matrix = smem_ptx_choice(step, "a b c d"), by_columns = smem_ptx_choice(step, "row col");
  unsigned bits = smem_ptx_type_of(step, 0).bits;
  if (!step->in_count || matrix < 0 || by_columns < 0 || !smem_ptx_has_types(step, 1) ||
      !parse_shape(step->opcode, extents))
    return false;
  unsigned height = (unsigned)extents[matrix == 1 ? 2 : 0];
  unsigned width = (unsigned)extents[matrix == 0 ? 2 : 1];
  unsigned lines = by_columns ? width : height, line = by_columns ? height : width;
  bool strided = step->is_intrinsic ? smem_ptx_has(step, "stride")
                                    : step->in_count > 1 && !step->ends_in_vector;
  smem_id stride = smem_build_constant(b, 64, line);
  if (strided)
    stride = smem_build_resize(b, smem_ptx_source(step, step->in_count - 1, 32), 64, false);
  smem_id pitch = bits >= 8 ? smem_build_with(b, SMEM_OP_MUL, stride, bits / 8)
                            : smem_build_with(b, SMEM_OP_UDIV, stride, 8 / bits);
  build_rows(b, (smem_op)variant, address_of(step), pitch, lines, line * bits / 8);
  return true;
}

// However short the source is, all bytes of the destination are written: the rest with zeros.
bool smem_ptx_copy(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_builder *b = step->b;
  int log_words = smem_ptx_choice(step, "4 8 16"); // an intrinsic has the size in its name
  uint64_t bytes = log_words < 0 ? 0 : 4U << log_words;
  uint32_t required = bytes ? 2 : 3; // the source's size may follow
  if (!has_sources(step, required) && !has_sources(step, required + 1)) return false;
  if (!bytes && !smem_built_constant(b, step->in[2], &bytes)) return false;
  if (bytes != 4 && bytes != 8 && bytes != 16) return false;
  smem_id to = smem_build_pointer(b, step->in[0], true);
  smem_id from = smem_build_pointer(b, step->in[1], false);
  smem_id copy =
      smem_build_access(b, SMEM_OP_ASYNC_COPY, smem_integer(0), bytes, 2, (smem_id[]){to, from});
  aligned(b, copy, bytes);
  return true;
}

bool smem_ptx_copy_group(smem_ptx_step *step, int variant) {
  uint64_t pending = 0;
  if (step->in_count != smem_ptx_has(step, "wait_group") ||
      (step->in_count && !smem_built_constant(step->b, step->in[0], &pending)) ||
      pending > INT32_MAX)
    return false;
  if (smem_ptx_has(step, "wait_all"))
    smem_build(step->b, SMEM_OP_ASYNC_COMMIT, smem_integer(0), 0, 0, NULL);
  smem_build(step->b, (smem_op)variant, smem_integer(0), pending, 0, NULL);
  return true;
}

bool smem_ptx_barrier_object(smem_ptx_step *step, int initialises) {
  smem_builder *b = step->b;
  if (step->in_count != (initialises ? 2U : 1U)) return false;
  smem_id operands[] = {address_of(step), SMEM_NONE};
  if (initialises) {
    operands[1] = smem_ptx_source(step, 1, 32);
    aligned(b, smem_build_access(b, SMEM_OP_MBARRIER_INIT, smem_integer(0), 0, 2, operands),
            MBARRIER_BYTES);
  } else {
    operands[1] = smem_build_unknown(b, "an invalidated mbarrier", smem_integer(64), 0, NULL);
    smem_build_access(b, SMEM_OP_STORE, (smem_scalar){0, SMEM_ATOMIC_ACCESS | SMEM_INVALIDATES},
                      MBARRIER_BYTES, 2, operands);
  }
  return true;
}

static uint16_t relaxation(const smem_ptx_step *step) {
  return smem_ptx_has(step, "relaxed") ? SMEM_RELAXED : 0;
}

bool smem_ptx_arrive(smem_ptx_step *step, int variant) {
  smem_builder *b = step->b;
  if (!step->in_count || step->in_count > 2) return false;
  if (smem_ptx_has(step, "noinc")) variant = SMEM_ARRIVE_AFTER_COPIES_COUNTED;
  smem_id count =
      step->in_count == 2 ? smem_ptx_source(step, 1, 32) : smem_build_constant(b, 32, 1);
  if (smem_ptx_has(step, "expect_tx")) {
    if (step->in_count != 2 || !smem_ptx_transaction(step, SMEM_BYTES_EXPECTED)) return false;
    count = smem_build_constant(b, 32, 1);
  }
  smem_id token = smem_build_access(b, SMEM_OP_MBARRIER_ARRIVE, (smem_scalar){64, relaxation(step)},
                                    (uint64_t)variant, 2, (smem_id[]){address_of(step), count});
  if (step->out_count) step->out[0] = token;
  return true;
}

bool smem_ptx_test(smem_ptx_step *step, int takes_time_limit) {
  if (step->in_count < 2 || step->in_count > 2U + (unsigned)takes_time_limit ||
      step->out_count != 1)
    return false;
  bool parity = smem_ptx_has(step, "parity");
  smem_id phase = smem_ptx_source(step, 1, parity ? 32 : 64);
  step->out[0] =
      smem_build_access(step->b, SMEM_OP_MBARRIER_TEST, (smem_scalar){1, relaxation(step)}, parity,
                        2, (smem_id[]){address_of(step), phase});
  return true;
}

bool smem_ptx_image(smem_ptx_step *step, int writes) {
  smem_build_outside(step->b, writes);
  return true;
}

// The bytes are also those of other pointers into global memory, and which is not known.
bool smem_ptx_multimem(smem_ptx_step *step, int writes) {
  smem_builder *b = step->b;
  if (!step->in_count) return false;
  smem_id operands[] = {
      smem_build_unknown(b, step->opcode, (smem_scalar){64, SMEM_POINTER | SMEM_PURE}, 1, step->in),
      smem_build_unknown(b, step->opcode, smem_integer(8), step->in_count, step->in)};
  smem_build_access(b, writes ? SMEM_OP_STORE : SMEM_OP_LOAD, smem_integer(writes ? 0 : 8), 1,
                    writes ? 2 : 1, operands);
  return true;
}
