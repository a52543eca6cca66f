// LLVM's own intrinsics and libdevice. The integer functions are exact, the simple floating-point
// ones become SMEM_OP_FLOAT, and the rest are pure unknowns.
#include "import/known.h"
#include "import/ptx_step.h"

typedef struct {
  const char *names, *opcode;
  uint32_t sources; // further arguments only say which inputs give poison
} alias;

static const alias llvm_aliases[] = {
    {"smin", "min.s#", 2}, {"smax", "max.s#", 2},        {"umin", "min.u#", 2},
    {"umax", "max.u#", 2}, {"abs", "abs.s#", 1},         {"ctpop", "popc.b#", 1},
    {"ctlz", "clz.b#", 1}, {"bitreverse", "brev.b#", 1},
};

static const alias libdevice_aliases[] = {
    {"min llmin", "min.s#", 2},
    {"max llmax", "max.s#", 2},
    {"umin ullmin", "min.u#", 2},
    {"umax ullmax", "max.u#", 2},
    {"abs llabs", "abs.s#", 1},
    {"popc popcll", "popc.b#", 1},
    {"clz clzll", "clz.b#", 1},
    {"brev brevll", "brev.b#", 1},
    {"mul24", "mul24.lo.s32", 2},
    {"umul24", "mul24.lo.u32", 2},
    {"mulhi mul64hi", "mul.hi.s#", 2},
    {"umulhi umul64hi", "mul.hi.u#", 2},
    {"sad", "sad.s32", 3},
    {"usad", "sad.u32", 3},
    {"float_as_int float_as_uint int_as_float uint_as_float double_as_longlong longlong_as_double",
     "mov.b#", 1},
};

static const struct {
  const char *names;
  smem_float_op op;
  uint32_t sources;
} float_functions[] = {
    {"fmin fminf minnum minimumnum", SMEM_FLOAT_MIN, 2},
    {"fmax fmaxf maxnum maximumnum", SMEM_FLOAT_MAX, 2},
    {"fadd_rn dadd_rn", SMEM_FLOAT_ADD, 2},
    {"fsub_rn dsub_rn", SMEM_FLOAT_SUB, 2},
    {"fmul_rn dmul_rn", SMEM_FLOAT_MUL, 2},
    {"fdiv_rn ddiv_rn", SMEM_FLOAT_DIV, 2},
    {"sqrt sqrtf fsqrt_rn dsqrt_rn", SMEM_FLOAT_SQRT, 1},
    {"floor floorf", SMEM_FLOAT_FLOOR, 1},
    {"ceil ceilf", SMEM_FLOAT_CEIL, 1},
    {"log2 log2f", SMEM_FLOAT_LOG2, 1},
    {"exp2 exp2f", SMEM_FLOAT_EXP2, 1},
    {"int2float_rn ll2float_rn int2double_rn ll2double_rn", SMEM_FLOAT_FROM_SIGNED, 1},
    {"uint2float_rn ull2float_rn uint2double_rn ull2double_rn", SMEM_FLOAT_FROM_UNSIGNED, 1},
};

static bool build_alias(smem_builder *b, const smem_call *call, const char *name, size_t length,
                        const alias *aliases, size_t count) {
  const unsigned bits = smem_built_bits(b, call->arguments[0]);
  if (bits < 8 || __builtin_popcount(bits) != 1) return false; // PTX has no such type
  for (size_t i = 0; i < count; i++) {
    if (!smem_is_listed(aliases[i].names, name, length)) continue;
    smem_call trimmed = *call;
    if (trimmed.argument_count > aliases[i].sources) trimmed.argument_count = aliases[i].sources;
    smem_build_as_ptx(b, &trimmed, aliases[i].opcode, false);
    return true;
  }
  return false;
}

static smem_id float_function(smem_builder *b, const smem_call *call, const char *name,
                              size_t length) {
  const smem_id *in = call->arguments;
  unsigned bits = call->result_types[0].bits;
  if (smem_is_listed("fabs fabsf", name, length) && call->argument_count == 1)
    return smem_build_with(b, SMEM_OP_AND, in[0], (UINT64_C(1) << (bits - 1)) - 1);
  for (size_t i = 0; i < SMEM_COUNT(float_functions); i++)
    if (call->argument_count == float_functions[i].sources &&
        smem_is_listed(float_functions[i].names, name, length))
      return smem_build_float(b, float_functions[i].op, bits, in[0],
                              call->argument_count == 2 ? in[1] : SMEM_NONE);
  return SMEM_NONE;
}

static smem_id apply(smem_builder *b, smem_op op, smem_id x, smem_id y) {
  return smem_build_binary(b, op, x, y, 0);
}

// `name` is "sadd", "umul" or the like. Returns whether the result wrapped.
static smem_id checked(smem_builder *b, const char *name, smem_id x, smem_id y, smem_id *result) {
  bool is_signed = name[0] == 's';
  unsigned bits = smem_built_bits(b, x);
  smem_op op = name[1] == 'a' ? SMEM_OP_ADD : name[1] == 's' ? SMEM_OP_SUB : SMEM_OP_MUL;
  *result = apply(b, op, x, y);
  if (op == SMEM_OP_MUL) {
    smem_id fitting = is_signed ? smem_build_with(b, SMEM_OP_ASHR, *result, bits - 1)
                                : smem_build_constant(b, bits, 0);
    return apply(b, SMEM_OP_NE, smem_ptx_multiply_high(b, x, y, is_signed), fitting);
  }
  smem_op less = is_signed ? SMEM_OP_SLT : SMEM_OP_ULT;
  smem_id backwards = op == SMEM_OP_ADD ? apply(b, less, *result, x) : apply(b, less, x, *result);
  if (!is_signed) return backwards;
  return apply(b, SMEM_OP_XOR, backwards, smem_build_with(b, SMEM_OP_SLT, y, 0));
}

static smem_id funnel(smem_builder *b, bool left, const smem_id *in) {
  unsigned bits = smem_built_bits(b, in[0]);
  smem_id by = smem_build_with(b, SMEM_OP_UREM, in[2], bits);
  smem_id rest = apply(b, SMEM_OP_SUB, smem_build_constant(b, bits, bits - 1), by);
  smem_id high = left ? in[0] : smem_build_with(b, SMEM_OP_SHL, in[0], 1);
  smem_id low = left ? smem_build_with(b, SMEM_OP_LSHR, in[1], 1) : in[1];
  high = apply(b, SMEM_OP_SHL, high, left ? by : rest);
  return apply(b, SMEM_OP_OR, high, apply(b, SMEM_OP_LSHR, low, left ? rest : by));
}

static smem_id swap_bytes(smem_builder *b, smem_id x) {
  unsigned bits = smem_built_bits(b, x);
  smem_id bytes[8];
  for (unsigned i = 0; i < bits / 8; i++)
    bytes[i] = smem_build_slice(b, 1, &x, bits - 8 * (i + 1), 8);
  return smem_build_slice(b, bits / 8, bytes, 0, bits);
}

static smem_id scalar_intrinsic(smem_builder *b, const smem_call *call, const char *name) {
  const smem_id *in = call->arguments;
  unsigned bits = call->result_types[0].bits;
  if (smem_after(name, "cttz.")) return smem_build_unary(b, SMEM_OP_CTTZ, in[0]);
  if (smem_after(name, "bswap.")) return swap_bytes(b, in[0]);
  if (smem_after(name, "fshl.") || smem_after(name, "fshr.")) return funnel(b, name[3] == 'l', in);
  if (smem_after(name, "uadd.sat.") || smem_after(name, "usub.sat.")) {
    smem_id result = SMEM_NONE, wrapped = checked(b, name, in[0], in[1], &result);
    smem_id limit = smem_build_constant(b, bits, name[1] == 'a' ? UINT64_MAX : 0);
    return smem_build_select(b, wrapped, limit, result);
  }
  if (smem_after(name, "ptrmask.")) {
    smem_id mask = smem_build_resize(b, in[1], 64, true);
    smem_id cleared = apply(b, SMEM_OP_AND, in[0], smem_build_not(b, mask));
    smem_id back = apply(b, SMEM_OP_SUB, smem_build_constant(b, 64, 0), cleared);
    return smem_build_offset(b, in[0], back, 0);
  }
  if (smem_after(name, "fmuladd.")) {
    smem_id product = smem_build_float(b, SMEM_FLOAT_MUL, bits, in[0], in[1]);
    return product == SMEM_NONE ? product
                                : smem_build_float(b, SMEM_FLOAT_ADD, bits, product, in[2]);
  }
  return float_function(b, call, name, strcspn(name, "."));
}

static void build_block_transfer(smem_builder *b, const smem_call *call, smem_op op) {
  smem_id operands[3] = {smem_build_space(b, call->arguments[0], false), call->arguments[1]};
  if (op == SMEM_OP_COPY) operands[1] = smem_build_space(b, operands[1], false);
  operands[2] = smem_build_resize(b, call->arguments[2], 64, false);
  const smem_scalar type = {.flags = call->assigns_floats ? SMEM_OF_FLOAT : 0};
  const smem_id access = smem_build_access(b, op, type, 0, 3, operands);
  uint64_t bytes = 0;
  for (unsigned i = 0; i < smem_op_addresses(op) && smem_built_constant(b, operands[2], &bytes);
       i++)
    smem_build_alignment(b, access, i, call->alignments[i], bytes);
}

bool smem_build_llvm_intrinsic(smem_builder *b, const smem_call *call, const char *name) {
  size_t length = strcspn(name, ".");
  if (smem_is_listed("memcpy memmove memset", name, length)) {
    if (call->argument_count != 4 || strstr(name, ".pattern") || strstr(name, ".element"))
      return false;
    build_block_transfer(b, call, name[3] == 's' ? SMEM_OP_FILL : SMEM_OP_COPY);
    return true;
  }
  if (strcmp(name, "assume") == 0) {
    uint64_t holds = 0;
    if (!smem_built_constant(b, call->arguments[0], &holds) || !holds)
      smem_build(b, SMEM_OP_ASSUME, smem_integer(0), 0, 1, call->arguments);
    return true;
  }
  if (smem_is_listed("expect annotation ptr launder strip threadlocal arithmetic", name, length)) {
    for (uint32_t i = 0; i < call->result_count; i++) call->results[i] = call->arguments[i];
    return true;
  }
  if (smem_is_listed("lifetime dbg invariant var donothing sideeffect prefetch stacksave "
                     "stackrestore debugtrap readcyclecounter readsteadycounter fake instrprof",
                     name, length) ||
      smem_after(name, "experimental.noalias") || smem_after(name, "experimental.convergence"))
    return true;

  // What follows is for scalars, which a vector or an integer of several parts is not.
  const char *type = strrchr(name, '.');
  if (!type || type[1] == 'v' || !call->argument_count) return false;
  if (strstr(name, ".with.overflow.") && call->argument_count == 2 && call->result_count == 2) {
    unsigned bits = call->result_types[0].bits;
    if (bits > 32 && bits < 64) return false;
    call->results[1] = checked(b, name, call->arguments[0], call->arguments[1], &call->results[0]);
    return true;
  }
  if (call->result_count != 1) return false;
  if (build_alias(b, call, name, length, llvm_aliases, SMEM_COUNT(llvm_aliases))) return true;
  call->results[0] = scalar_intrinsic(b, call, name);
  return call->results[0] != SMEM_NONE;
}

// The halving additions: (x + y) / 2 rounded down, or up, without overflow.
static smem_id average(smem_builder *b, const char *name, const smem_id *in) {
  smem_id differing = apply(b, SMEM_OP_XOR, in[0], in[1]);
  smem_id half = smem_build_with(b, name[0] == 'u' ? SMEM_OP_LSHR : SMEM_OP_ASHR, differing, 1);
  if (strchr(name, 'r')) return apply(b, SMEM_OP_SUB, apply(b, SMEM_OP_OR, in[0], in[1]), half);
  return apply(b, SMEM_OP_ADD, apply(b, SMEM_OP_AND, in[0], in[1]), half);
}

static smem_id scalar_function(smem_builder *b, const smem_call *call, const char *name) {
  const smem_id *in = call->arguments;
  size_t length = strlen(name);
  if (call->argument_count == 1 && smem_is_listed("ffs ffsll", name, length)) {
    smem_id zeros = smem_build_resize(b, smem_build_unary(b, SMEM_OP_CTTZ, in[0]), 32, false);
    smem_id position = smem_build_with(b, SMEM_OP_ADD, zeros, 1);
    smem_id none = smem_build_with(b, SMEM_OP_EQ, in[0], 0);
    return smem_build_select(b, none, smem_build_constant(b, 32, 0), position);
  }
  if (call->argument_count == 2 && smem_is_listed("hadd rhadd uhadd urhadd", name, length))
    return average(b, name, in);
  if (call->argument_count == 1 && smem_is_listed("double2loint double2hiint", name, length))
    return smem_build_slice(b, 1, in, strstr(name, "hi") ? 32 : 0, 32);
  if (call->argument_count == 2 && strcmp(name, "hiloint2double") == 0)
    return smem_build_slice(b, 2, (smem_id[]){in[1], in[0]}, 0, 64);
  if (call->argument_count == 3 && strcmp(name, "byte_perm") == 0) {
    smem_id arguments[] = {in[0], in[1], smem_build_with(b, SMEM_OP_AND, in[2], 0x7777)};
    smem_call masked = *call;
    masked.arguments = arguments;
    smem_build_as_ptx(b, &masked, "prmt.b32", false);
    return call->results[0];
  }
  return float_function(b, call, name, length);
}

// The bytes that the function stores through each of its pointers, or 0.
static unsigned stored_bytes(const char *name) {
  size_t length = strlen(name);
  if (smem_is_listed("sincos sincospi modf", name, length)) return 8;
  return smem_is_listed("sincosf sincospif fast_sincosf modff frexp frexpf remquo remquof", name,
                        length)
             ? 4
             : 0;
}

static void build_with_pointers(smem_builder *b, const smem_call *call, const char *name) {
  unsigned bytes = stored_bytes(name);
  if (!bytes && !smem_is_listed("nan nanf", name, strlen(name))) {
    smem_build_unmodelled_call(b, call, smem_build_name(b, "a call to '", name, strlen(name), "'"));
    return;
  }
  smem_call inputs = *call;
  inputs.argument_count = !bytes ? 0 : smem_after(name, "remquo") ? 2 : 1;
  const char *shown = smem_build_name(b, "a further result of '", name, strlen(name), "'");
  for (uint32_t i = inputs.argument_count; bytes && i < call->argument_count; i++) {
    smem_id sources[] = {call->arguments[0], call->arguments[inputs.argument_count - 1],
                         smem_build_constant(b, 32, i)};
    smem_scalar type = {(uint8_t)(8 * bytes), SMEM_PURE};
    smem_id operands[] = {call->arguments[i], smem_build_unknown(b, shown, type, 3, sources)};
    smem_build_access(b, SMEM_OP_STORE, smem_integer(0), bytes, 2, operands);
  }
  smem_build_opaque_results(b, &inputs, bytes != 0);
}

// Each function of libdevice computes one value from others, or stores through a pointer.
bool smem_build_libdevice(smem_builder *b, const smem_call *call, const char *name) {
  if (call->has_pointers) {
    build_with_pointers(b, call, name);
    return true;
  }
  if (call->result_count != 1 || !call->argument_count) return false;
  if (!build_alias(b, call, name, strlen(name), libdevice_aliases, SMEM_COUNT(libdevice_aliases)))
    call->results[0] = scalar_function(b, call, name);
  smem_build_opaque_results(b, call, true);
  return true;
}
